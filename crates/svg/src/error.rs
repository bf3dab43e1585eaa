/// Why an analysis was refused. Wells and features are counted from 0, in input order.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A parameter or a shape is wrong, or the call was cancelled.
    #[error(transparent)]
    Input(#[from] persist_topo_core::Error),
    /// The wells do not make a lattice.
    #[error(transparent)]
    Lattice(#[from] persist_topo_lattice::Error),
    /// Some wells do not fit the lattice.
    #[error("{} `{}`: {cause}", if names.len() == 1 { "well" } else { "wells" }, names.join("` and `"))]
    Wells {
        /// Their names.
        names: Vec<String>,
        /// What is wrong with them.
        cause: persist_topo_lattice::Error,
    },
    /// A name does not single out a feature.
    #[error("{count} features are called `{name}`; give the id of one")]
    Namesakes {
        /// The name asked for.
        name: String,
        /// The number of features that have it.
        count: usize,
    },
    /// A value is negative or infinite.
    #[error(
        "the feature at index {feature} is {value} in the well at index {well}, but values must be \
         finite and not negative: if the data were scaled, use the counts (in AnnData, a layer or raw)"
    )]
    Value {
        /// The feature.
        feature: usize,
        /// The well.
        well: usize,
        /// The value.
        value: f64,
    },
    /// Per-well normalisation would leave no wells.
    #[error("every well's total is 0, so there is nothing to normalise")]
    NoCounts,
    /// Per-well normalisation leaves no two adjacent wells.
    #[error(
        "without the {empty} wells whose total is 0, no two are adjacent: bin the wells, or do not normalise"
    )]
    EmptyWells {
        /// The number of wells left out.
        empty: usize,
    },
    /// Blocks of scores were made with different settings.
    #[error("these blocks were scored with different settings or on different sections")]
    MixedBlocks,
    /// A cohort has nothing to compare.
    #[error("a comparison needs at least two groups, but there are {groups}")]
    TooFewGroups {
        /// The number of groups.
        groups: usize,
    },
    /// Two samples' scores are on different scales.
    #[error("the sections were not scored alike: {0}")]
    Unlike(Box<persist_topo_core::Disagreement>),
    /// Effects were to be compared, but a sample has none.
    #[error(
        "sample `{sample}` has no effects of its features; analyse it again with p-values, or compare CoSS"
    )]
    NoEffects {
        /// The sample.
        sample: String,
    },
    /// No scale was measured in every section.
    #[error(
        "the wells of `{coarse}` are too far apart for any scale that fits in `{small}`; are their coordinates in one unit?"
    )]
    NoCommonScale {
        /// The section with the widest spacing.
        coarse: String,
        /// The smallest section.
        small: String,
    },
    /// Groups differ so much in depth that their CoSS would differ for that reason alone.
    #[error(
        "group `{deep}` is {ratio:.2} times as deep as `{shallow}`, which alone changes CoSS; compare \
         effects instead, analysing the sections again if they have none"
    )]
    UnlikeDepths {
        /// The deepest group.
        deep: String,
        /// The shallowest.
        shallow: String,
        /// The ratio of their geometric mean depths.
        ratio: f64,
    },
    /// Only some samples have a pair, or a batch.
    #[error("sample `{sample}` has no {block}, though other samples have one")]
    MissingBlock {
        /// The first that has none.
        sample: String,
        /// `pair` or `batch`.
        block: &'static str,
    },
    /// A difference between groups cannot be told from one between pairs or batches.
    #[error(
        "the groups cannot be told from their {blocks}: each must share one with another group"
    )]
    Confounded {
        /// `pair`, `batch` or both.
        blocks: String,
    },
    /// A selection leaves no well.
    #[error("none of the {wells} wells {condition}")]
    NoWells {
        /// The number of wells before this condition.
        wells: usize,
        /// The condition.
        condition: String,
    },
    /// A selection leaves no feature.
    #[error("no feature is chosen; they have names such as `{example}`")]
    NoFeatures {
        /// One feature's name.
        example: String,
    },
    /// A selection asks for a value that no well has.
    #[error("no well has `{value}` in the column `{column}`, whose values include `{}`", known.join("`, `"))]
    UnknownValue {
        /// The column.
        column: String,
        /// The value asked for.
        value: String,
        /// Some that it holds.
        known: Vec<String>,
    },
    /// Covariates were given to an analysis that cannot use them.
    #[error(
        "covariates need the test of the wells as they are: no bins, and a method with p-values"
    )]
    UnusedCovariates,
    /// A sample lists one feature twice.
    #[error("sample `{sample}` has the feature id `{id}` more than once")]
    RepeatedId {
        /// The sample.
        sample: String,
        /// The id.
        id: String,
    },
    /// No feature is in every sample.
    #[error("sample `{sample}` shares no feature id with the samples before it")]
    NoSharedFeatures {
        /// The first sample that leaves no feature in common.
        sample: String,
    },
}

impl Error {
    /// Whether the progress callback asked to stop.
    pub fn is_cancelled(&self) -> bool {
        match self {
            Self::Input(error) => error.is_cancelled(),
            Self::Lattice(error) => error.is_cancelled(),
            _ => false,
        }
    }
}

impl From<persist_topo_core::Cancelled> for Error {
    fn from(cancelled: persist_topo_core::Cancelled) -> Self {
        Self::Input(cancelled.into())
    }
}
