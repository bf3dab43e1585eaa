use crate::p_values::Null;
use crate::{Error, Method};

/// One feature's measures of spatial structure. All are 0 for a constant or absent feature.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct FeatureScore {
    /// The norm of the bar lengths, in squared spacings. It grows with the section and with sparsity.
    pub coss: f64,
    /// What features are ranked by. Under the default method it is the norm of the bars in root
    /// units over the feature's noise, and about 1 to 1.4 without structure; otherwise it is `coss`.
    pub score: f64,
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
    pub(crate) shuffles: usize,
    pub(crate) wells: usize,
}

/// Scored features, not yet ranked: see [`call`](Self::call). The default holds none.
#[derive(Debug, Clone, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Scores {
    pub(crate) settings: Settings,
    features: Vec<FeatureScore>,
    /// For whole-number counts, the chance of each feature's most crowded well.
    pub(crate) single_well_tails: Vec<Option<f64>>,
    pub(crate) nulls: Vec<Null>,
}

impl Scores {
    pub(crate) fn new(settings: Settings) -> Self {
        Self { settings, ..Self::default() }
    }

    pub(crate) fn push(&mut self, score: FeatureScore, tail: Option<f64>, nulls: Vec<Null>) {
        self.features.push(score);
        self.single_well_tails.push(tail);
        self.nulls.extend(nulls);
    }

    /// Each feature's scores, in input order.
    pub fn features(&self) -> &[FeatureScore] {
        &self.features
    }

    /// How often each feature was shuffled, at least, for the p-values; 0 if there are none.
    pub fn shuffles(&self) -> usize {
        self.settings.shuffles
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
        self.nulls.extend(block.nulls);
        Ok(())
    }
}
