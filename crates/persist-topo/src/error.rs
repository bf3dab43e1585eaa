/// Any error of this library, so that one function can use `?` on all of them.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// From [`topo_core`](crate::topo_core).
    #[error(transparent)]
    Core(#[from] crate::topo_core::Error),
    /// From [`lattice`](crate::lattice).
    #[error(transparent)]
    Lattice(#[from] crate::lattice::Error),
    /// From [`svg`](crate::svg).
    #[error(transparent)]
    Svg(#[from] crate::svg::Error),
    /// From [`tomato`](crate::tomato).
    #[error(transparent)]
    Tomato(#[from] crate::tomato::Error),
    /// From [`rips`](crate::rips).
    #[error(transparent)]
    Rips(#[from] crate::rips::Error),
    /// From [`smlm`](crate::smlm).
    #[error(transparent)]
    Smlm(#[from] crate::smlm::Error),
    /// From [`io`](crate::io).
    #[cfg(feature = "io")]
    #[error(transparent)]
    Io(#[from] crate::io::Error),
    /// From [`plot`](crate::plot).
    #[cfg(feature = "plot")]
    #[error(transparent)]
    Plot(#[from] crate::plot::Error),
}

/// A result with this library's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;
