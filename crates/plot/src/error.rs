/// Why a figure could not be drawn.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A cluster was asked for by a name or number that none has.
    #[error("there is no cluster {name:?} to draw among the {clusters} found")]
    UnknownCluster {
        /// The name asked for.
        name: String,
        /// The number of clusters.
        clusters: usize,
    },
    /// The inputs do not belong together, or a parameter is out of range.
    #[error(transparent)]
    Input(#[from] persist_topo_core::Error),
    /// A simulated tissue's wells are on no lattice.
    #[error(transparent)]
    Lattice(#[from] persist_topo_lattice::Error),
    /// A feature could not be smoothed.
    #[error(transparent)]
    Spatial(#[from] persist_topo_svg::Error),
    /// The holes of a complex could not be found.
    #[error(transparent)]
    Rips(#[from] persist_topo_rips::Error),
}
