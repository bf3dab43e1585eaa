use crate::multiscale::Measures;
use crate::{Error, Method};

/// One feature's measures of spatial structure. All are 0 for a constant or absent feature.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct FeatureScore {
    /// The norm of the bar lengths, in squared spacings. It grows with the section and with sparsity.
    pub coss: f64,
    /// What features are ranked by: under the default method the evidence of the multiscale test,
    /// [`FeatureTest::score`](crate::FeatureTest::score), and otherwise `coss_score`.
    pub score: f64,
    /// What the rank curve shows: the norm of the bars in root units over the feature's noise, which
    /// is about 1 to 1.4 without structure. Under `paper` and `package` it is `coss`.
    pub coss_score: f64,
    /// The longest bar over the sum of the bars.
    pub ratio: f64,
    /// The coefficient of variation of the normalised values.
    pub cv: f64,
    /// The number of wells in which the feature is above 0.
    pub wells_expressed: usize,
}

impl FeatureScore {
    /// Whether the feature varies between wells. Only such features take part in calling.
    pub fn is_detected(&self) -> bool {
        self.cv > 0.0
    }

    /// Whether one hotspot holds over 90% of the structure, as it may at a fold or a tear.
    pub fn is_possible_artefact(&self) -> bool {
        self.ratio > 0.9
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Settings {
    pub(crate) method: Method,
    pub(crate) mass: f64,
    pub(crate) norm: f64,
    pub(crate) wells: usize,
    /// The number of wells in the multiscale test, if it was made.
    pub(crate) tested_wells: Option<usize>,
}

/// Scored features, not yet ranked: see [`call`](Self::call). The default holds none.
#[derive(Debug, Clone, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "Unchecked"))]
pub struct Scores {
    pub(crate) settings: Settings,
    features: Vec<FeatureScore>,
    /// For whole-number counts, the chance of each feature's most crowded well.
    pub(crate) single_well_tails: Vec<Option<f64>>,
    /// Empty unless the features were tested.
    pub(crate) measures: Vec<Measures>,
}

#[cfg(feature = "serde")]
#[derive(serde::Deserialize)]
struct Unchecked {
    settings: Settings,
    features: Vec<FeatureScore>,
    single_well_tails: Vec<Option<f64>>,
    measures: Vec<Measures>,
}

#[cfg(feature = "serde")]
impl TryFrom<Unchecked> for Scores {
    type Error = persist_topo_core::Error;

    fn try_from(read: Unchecked) -> Result<Self, Self::Error> {
        let Unchecked { settings, features, single_well_tails, measures } = read;
        let tested = settings.tested_wells.map_or(0, |_| features.len());
        Self::Error::check_shape("single-well tails", features.len(), single_well_tails.len())?;
        Self::Error::check_shape("tested features", tested, measures.len())?;
        Ok(Self { settings, features, single_well_tails, measures })
    }
}

impl Scores {
    pub(crate) fn new(settings: Settings) -> Self {
        Self { settings, ..Self::default() }
    }

    pub(crate) fn push(&mut self, score: FeatureScore, tail: Option<f64>) {
        self.features.push(score);
        self.single_well_tails.push(tail);
    }

    /// Adds the test of the same features on this many wells, which may be finer than CoSS's.
    pub(crate) fn add_test(&mut self, measures: Vec<Measures>, wells: usize) {
        if self.settings.method == Method::Multiscale {
            for (scores, measures) in self.features.iter_mut().zip(&measures) {
                (scores.score, scores.wells_expressed) = (measures.score, measures.wells_expressed);
            }
        }
        (self.measures, self.settings.tested_wells) = (measures, Some(wells));
    }

    /// Each feature's scores, in input order.
    pub fn features(&self) -> &[FeatureScore] {
        &self.features
    }

    /// Adds the next block from [`Coss::score_block`](crate::Coss::score_block).
    ///
    /// # Errors
    /// If the block was scored with other settings.
    pub fn append(&mut self, block: Self) -> Result<(), Error> {
        if self.features.is_empty() {
            self.settings = block.settings;
        }
        if self.settings != block.settings {
            return Err(Error::MixedBlocks);
        }
        self.features.extend(block.features);
        self.single_well_tails.extend(block.single_well_tails);
        self.measures.extend(block.measures);
        Ok(())
    }
}
