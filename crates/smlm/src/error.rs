/// Why an analysis could not be done.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A parameter, a size or a value was refused, or the caller cancelled.
    #[error(transparent)]
    Input(#[from] persist_topo_core::Error),
    /// The detections could not be clustered.
    #[error(transparent)]
    Clustering(#[from] persist_topo_tomato::Error),
    /// A step needs a column that the detections lack.
    #[error("{step} needs the {column} of each detection, which this input does not have")]
    MissingColumn {
        /// The step asked for.
        step: &'static str,
        /// The column that it needs.
        column: &'static str,
    },
    /// A filter leaves no detection.
    #[error("none of the {detections} detections passes {filter}")]
    NothingKept {
        /// The number of detections before it.
        detections: usize,
        /// The filter, with the range of the values that it tests.
        filter: String,
    },
    /// No channel has the name asked for.
    #[error("there is no channel `{name}`; the channels are {}", quoted(known))]
    UnknownChannel {
        /// The name asked for.
        name: String,
        /// The input's channels.
        known: Vec<String>,
    },
    /// Detections of several channels would be clustered as one.
    #[error("the detections are of several channels ({}); choose one or pool them", quoted(known))]
    SeveralChannels {
        /// The channels that have detections.
        known: Vec<String>,
    },
    /// The default persistence threshold, which is in nanometres, does not suit these coordinates.
    #[error(
        "the default persistence of {persistence} nm is more than the diameter of {small} of \
         {clusters} clusters, so the coordinates may not be in nm; give their unit or a persistence"
    )]
    UnitUnknown {
        /// The default threshold.
        persistence: f64,
        /// The number of clusters that are narrower.
        small: usize,
        /// The number of clusters with enough detections to have a hole.
        clusters: usize,
    },
    /// A cluster is too wide or too narrow for its size to be held in floating point.
    #[error(
        "the size of cluster {cluster} is outside the range of floating point; express the \
         coordinates in another unit"
    )]
    Range {
        /// The cluster's name or number.
        cluster: String,
    },
    /// A detection has so many partners in the next frame that the frames cannot be a camera's.
    #[error(
        "the detection at index {row} has more than {limit} others close by in one later frame"
    )]
    CrowdedFrame {
        /// The detection's input row.
        row: u32,
        /// The maximum number of partners allowed.
        limit: usize,
    },
    /// Two fields of a comparison were analysed with different settings, which could make the difference.
    #[error(
        "the fields were not analysed alike: {0}; analyse them in one batch, or give all the same value"
    )]
    Unlike(Box<persist_topo_core::Disagreement>),
    /// One field of a comparison cannot be used.
    #[error("field {field} (group `{group}`) {problem}")]
    Field {
        /// The field's place in the list, counted from 1.
        field: usize,
        /// Its group.
        group: String,
        /// What is wrong with it.
        problem: String,
    },
}

impl Error {
    /// Whether the progress callback asked to stop.
    pub fn is_cancelled(&self) -> bool {
        match self {
            Self::Input(error) => error.is_cancelled(),
            Self::Clustering(error) => error.is_cancelled(),
            _ => false,
        }
    }
}

impl From<persist_topo_core::Cancelled> for Error {
    fn from(cancelled: persist_topo_core::Cancelled) -> Self {
        Self::Input(cancelled.into())
    }
}

fn quoted(names: &[String]) -> String {
    const SHOWN: usize = 10;
    let shown: Vec<String> = names.iter().take(SHOWN).map(|name| format!("`{name}`")).collect();
    shown.join(", ") + if names.len() > SHOWN { ", ..." } else { "" }
}

/// A column that `step` cannot do without.
pub(crate) fn required<'a, T>(
    values: &'a Option<T>,
    step: &'static str,
    column: &'static str,
) -> Result<&'a T, Error> {
    values.as_ref().ok_or(Error::MissingColumn { step, column })
}

pub(crate) fn check_dims(dims: usize) -> Result<(), crate::Input> {
    crate::Input::check("the number of dimensions", dims as f64, matches!(dims, 2 | 3), "2 or 3")
}
