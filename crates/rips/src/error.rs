use persist_topo_core::Cancelled;

/// Why a computation was refused or stopped. Points are counted from 0.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A bad parameter, shape, index or coordinate, or a cancelled run.
    #[error(transparent)]
    Core(#[from] persist_topo_core::Error),
    /// A distance is NaN or negative.
    #[error("the distance between points {a} and {b} is {value}, but must be 0 or more")]
    Distance {
        /// One point.
        a: usize,
        /// The other.
        b: usize,
        /// The distance given.
        value: f64,
    },
    /// One pair of points has two different distances.
    #[error("the distance between points {a} and {b} is given as both {first} and {second}")]
    Asymmetric {
        /// One point.
        a: usize,
        /// The other.
        b: usize,
        /// One distance.
        first: f64,
        /// The other.
        second: f64,
    },
    /// A point is not at distance 0 from itself.
    #[error("the distance from point {point} to itself is {value}, but must be 0")]
    Diagonal {
        /// The point.
        point: usize,
        /// The distance given.
        value: f64,
    },
    /// Distances between the points overflow or underflow.
    #[error(
        "point {point} has the coordinate {value:e}, which is too large for the distances between \
         all points to be computed in 64-bit floats; remove it or rescale the points"
    )]
    Range {
        /// The point with the largest coordinate.
        point: usize,
        /// That coordinate.
        value: f64,
    },
    /// The planar algorithm was asked for where it does not apply.
    #[error("the planar algorithm needs points with 2 coordinates and max_dim of at most 1")]
    NotPlanar,
    /// The run would pass [`Rips::memory_limit`](crate::Rips::memory_limit).
    #[error(
        "Rips homology of {points} points needs about {} MiB, but the memory limit is {} MiB; \
         lower the maximum scale, use fewer points or raise the limit",
        needed.div_ceil(1 << 20), limit >> 20
    )]
    MemoryLimit {
        /// The number of points.
        points: usize,
        /// Bytes needed, as far as is known when the run stops.
        needed: usize,
        /// Bytes allowed.
        limit: usize,
    },
    /// The system will not give the memory that the run needs.
    #[error(
        "Rips homology of {points} points needs about {} MiB, which the system cannot give; \
         lower the maximum scale or use fewer points",
        needed.div_ceil(1 << 20)
    )]
    OutOfMemory {
        /// The number of points.
        points: usize,
        /// Bytes needed.
        needed: usize,
    },
}

impl Error {
    /// Whether the progress callback asked to stop.
    pub fn is_cancelled(&self) -> bool {
        matches!(self, Self::Core(error) if error.is_cancelled())
    }

    /// Whether the run might succeed with a higher memory limit or more free memory.
    pub fn lacks_memory(&self) -> bool {
        matches!(self, Self::MemoryLimit { .. } | Self::OutOfMemory { .. })
    }
}

impl From<Cancelled> for Error {
    fn from(cancelled: Cancelled) -> Self {
        Self::Core(cancelled.into())
    }
}
