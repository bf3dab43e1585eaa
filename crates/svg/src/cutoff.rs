//! Which features are called.

use std::fmt;

use persist_topo_core::{Error as Input, Parameters};

use crate::Error;
use crate::fdr::DEFAULT_FDR;

/// Which features to call spatially variable.
///
/// By default they are all those whose q-value is at most 0.05. [`elbow`](Self::elbow),
/// [`top`](Self::top) and [`score`](Self::score) narrow that. Without p-values they decide alone,
/// and the default is the elbow.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Cutoff {
    pub(crate) limit: Option<Limit>,
    pub(crate) fdr: f64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Limit {
    Elbow(f64),
    Top(usize),
    Score(f64),
}

impl Default for Cutoff {
    fn default() -> Self {
        Self { limit: None, fdr: DEFAULT_FDR }
    }
}

impl Cutoff {
    /// Only CoSS ranks up to `sensitivity` times the elbow of the rank curve.
    pub fn elbow(sensitivity: f64) -> Self {
        Self { limit: Some(Limit::Elbow(sensitivity)), ..Self::default() }
    }

    /// Only the best `count` ranks.
    pub fn top(count: usize) -> Self {
        Self { limit: Some(Limit::Top(count)), ..Self::default() }
    }

    /// Only scores of at least `min`.
    pub fn score(min: f64) -> Self {
        Self { limit: Some(Limit::Score(min)), ..Self::default() }
    }

    /// Sets the largest q-value that is called.
    #[must_use]
    pub fn fdr(self, fdr: f64) -> Self {
        Self { fdr, ..self }
    }

    /// Checks the parameters, so that a mistake can be reported before anything is scored.
    ///
    /// # Errors
    /// If a parameter is out of range or NaN.
    pub fn check(self) -> Result<Self, Error> {
        let is_rate = self.fdr > 0.0 && self.fdr <= 1.0;
        Input::check("the false discovery rate", self.fdr, is_rate, "above 0 and at most 1")?;
        match self.limit {
            Some(Limit::Elbow(sensitivity)) => Input::check_positive("sensitivity", sensitivity)?,
            Some(Limit::Score(min)) => {
                Input::check("the minimum score", min, min >= 0.0, "at least 0")?
            }
            Some(Limit::Top(_)) | None => {}
        }
        Ok(self)
    }

    pub(crate) fn parameters(&self) -> Parameters {
        let (sensitivity, top, min_score) = match self.limit {
            None => (None, None, None),
            Some(Limit::Elbow(sensitivity)) => (Some(sensitivity), None, None),
            Some(Limit::Top(count)) => (None, Some(count), None),
            Some(Limit::Score(min_score)) => (None, None, Some(min_score)),
        };
        Parameters::default()
            .with("sensitivity", sensitivity)
            .with("top", top)
            .with("min_score", min_score)
            .with("fdr", self.fdr)
    }
}

/// The rule that decided the calls. It displays as a sentence fragment.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Rule {
    /// The worst rank that could be called, if rank was part of the rule. The elbow's is a CoSS rank.
    pub last_rank: Option<usize>,
    /// The largest q-value that could be called, if there were any.
    pub fdr: Option<f64>,
    pub(crate) limit: Option<Limit>,
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const NO_ELBOW: &str = "as the rank curve has no elbow";
        match (self.limit, self.last_rank, self.fdr) {
            (None, _, Some(fdr)) => return write!(f, "q at most {fdr}"),
            (_, None, Some(fdr)) => return write!(f, "q at most {fdr} alone, {NO_ELBOW}"),
            (None, ..) | (_, None, _) => return write!(f, "none, {NO_ELBOW}"),
            (Some(Limit::Elbow(_)), Some(rank), _) => {
                write!(f, "CoSS rank at most {rank}, from the elbow")?
            }
            (Some(Limit::Top(_)), Some(rank), _) => write!(f, "rank at most {rank}")?,
            (Some(Limit::Score(min)), ..) => write!(f, "score at least {min}")?,
        }
        self.fdr.map_or(Ok(()), |fdr| write!(f, ", and q at most {fdr}"))
    }
}
