/// Why wells or values were refused. Wells are counted from 0, in input order.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A parameter, a shape or a coordinate is wrong, or the call was cancelled.
    #[error(transparent)]
    Input(#[from] persist_topo_core::Error),
    /// Two wells have the same site.
    #[error(
        "the wells at index {first} and {second} lie on one site: if the input holds several \
         samples, choose one; if it holds cells or beads, bin them"
    )]
    SharedSite {
        /// The earlier well.
        first: usize,
        /// The later well.
        second: usize,
    },
    /// No two wells are neighbours.
    #[error("no two of the {wells} wells are adjacent, so there is no tissue to analyse")]
    NoEdges {
        /// The number of wells.
        wells: usize,
    },
    /// The points are scattered.
    #[error(
        "the points lie on no {} lattice: bin them (a bin size of {bin_size} holds about 10 \
         points), or give pixel indices if the pixels are not square",
        match kind {
            None => "hexagonal or square",
            Some(crate::LatticeKind::Hexagonal) => "hexagonal",
            Some(crate::LatticeKind::Square) => "square",
        }
    )]
    NoLattice {
        /// The kind of lattice that was asked for, if one was.
        kind: Option<crate::LatticeKind>,
        /// A size for [`Bins::new`](crate::Bins::new), in the unit of the coordinates.
        bin_size: f64,
    },
    /// Whole numbers in a checkerboard whose ranges do not show which axis holds the columns.
    #[error(
        "the coordinates form a checkerboard, as Visium's array does, but either could be the \
         column: name them array_col and array_row, or ask for a hexagonal lattice if x is the column"
    )]
    Checkerboard,
    /// Bins are too small to join up into tissue.
    #[error(
        "with a bin size of {size}, most bins touch no other: the size is in the unit of the \
         coordinates, and should be well above the distance between points"
    )]
    SmallBins {
        /// The size given.
        size: f64,
    },
    /// A hexagonal site's column and row break the alternation of the others.
    #[error(
        "the well at index {well} is at column {column}, row {row}, which is not a hexagonal \
         site: column + row must be even for all wells or odd for all"
    )]
    Parity {
        /// The well.
        well: usize,
        /// Its column.
        column: i32,
        /// Its row.
        row: i32,
    },
    /// A well is too far from the others for its site to be numbered.
    #[error("the well at index {well} is more than {limit} spacings from the others")]
    TooFar {
        /// The well.
        well: usize,
        /// The largest distance allowed.
        limit: i32,
    },
    /// A value is negative or infinite.
    #[error(
        "the well at index {well} has the value {value}, but values must be finite and not negative"
    )]
    Value {
        /// The well.
        well: usize,
        /// Its value.
        value: f64,
    },
    /// A feature has no weight to smooth.
    #[error("the feature is 0 in every well")]
    NoWeight,
}

impl Error {
    /// Whether the progress callback asked to stop.
    pub fn is_cancelled(&self) -> bool {
        matches!(self, Self::Input(persist_topo_core::Error::Cancelled(_)))
    }
}
