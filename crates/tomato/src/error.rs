use persist_topo_core::Cancelled;

/// Why points could not be clustered.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A parameter, a size or a coordinate was refused, memory ran short, or the call was cancelled.
    #[error(transparent)]
    Input(#[from] persist_topo_core::Error),
    /// The method does not work in this many dimensions.
    #[error("{method} takes points with {allowed} coordinates, but these have {found}")]
    Dimensions {
        /// The density or graph asked for.
        method: &'static str,
        /// The dimensions that it takes, in words.
        allowed: &'static str,
        /// The dimension of the points.
        found: usize,
    },
    /// A number cannot be held in floating point at the scale of these coordinates.
    #[error(
        "{what} is outside the range of floating point; express the coordinates in another unit"
    )]
    Range {
        /// The number.
        what: &'static str,
    },
    /// Ripley's density needs the size of the field, and the points' bounding box has none.
    #[error("every point has the same coordinate on axis {axis}; give the field's area or volume")]
    FlatField {
        /// The axis without extent, counted from 0.
        axis: usize,
    },
    /// A cut asked for more clusters than there are modes.
    #[error("{wanted} clusters were asked for, but the density has only {modes} modes")]
    TooFewModes {
        /// The number of clusters asked for.
        wanted: usize,
        /// The number of modes that can be clusters.
        modes: usize,
    },
}

impl Error {
    /// Whether the progress callback asked to stop.
    pub fn is_cancelled(&self) -> bool {
        matches!(self, Self::Input(error) if error.is_cancelled())
    }

    /// Checks that there is room for `needed` more bytes, and for the passes over the points that
    /// follow any step.
    pub(crate) fn check_memory(points: usize, needed: usize) -> Result<(), Self> {
        const PASS_BYTES_PER_POINT: usize = 24;
        let needed = needed.saturating_add(points.saturating_mul(PASS_BYTES_PER_POINT));
        let what = format_args!("the neighbour graph of {points} points");
        Ok(persist_topo_core::Error::check_memory(what, needed)?)
    }
}

impl From<Cancelled> for Error {
    fn from(cancelled: Cancelled) -> Self {
        Self::Input(cancelled.into())
    }
}
