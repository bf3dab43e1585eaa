//! The options of `compare`.

use clap::{Args, ValueEnum};
use serde::Serialize;

use super::require;
use crate::Result;
use crate::results::{ResultWriter, Samples, Save};
use crate::smlm::Comparison;
use crate::svg::{Cohort, CohortComparison, Quantity};
use crate::topo_core::Progress;

#[derive(Debug, Clone, Copy, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
enum QuantityName {
    /// A pattern's standard deviation over the feature's mean, whatever the depth
    Effect,
    /// CoSS per well, as in the paper
    Coss,
}

/// The options of `compare`.
#[derive(Debug, Args, Serialize)]
pub struct CompareOptions {
    /// Sections: what to compare [default: effect, or coss if a folder has no effects]
    #[arg(long, value_enum)]
    quantity: Option<QuantityName>,
    /// Sections: compare features that are expressed in at least this many wells of every sample [default: 50]
    #[arg(long, value_name = "N")]
    min_wells: Option<usize>,
}

/// The differences between groups of [`Samples`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Compared {
    /// Those between tissue sections.
    Sections(CohortComparison),
    /// Those between fields of localisations.
    Fields(Comparison),
}

impl CompareOptions {
    /// Compares the samples' groups.
    ///
    /// # Errors
    /// As [`Cohort::compare`] and [`Comparison::between`], or if an option for sections is given for fields.
    pub fn run(&self, samples: &Samples, seed: u64, progress: Progress) -> Result<Compared> {
        match samples {
            Samples::Sections(sections) => {
                let cohort = Cohort::new().seed(seed);
                let cohort = self.min_wells.into_iter().fold(cohort, Cohort::least_wells);
                let cohort = match self.quantity {
                    Some(QuantityName::Effect) => cohort.quantity(Quantity::Effect),
                    Some(QuantityName::Coss) => cohort.quantity(Quantity::Coss),
                    None => cohort,
                };
                Ok(Compared::Sections(cohort.compare_with_progress(sections, progress)?))
            }
            Samples::Fields(fields) => {
                let unused = "has no effect on the results of cluster or topology";
                require(self.quantity.is_none(), format!("--quantity {unused}"))?;
                require(self.min_wells.is_none(), format!("--min-wells {unused}"))?;
                Ok(Compared::Fields(Comparison::between(fields)?))
            }
        }
    }

    /// Records what these options left to be chosen.
    pub fn describe(&self, found: &Compared, writer: &mut ResultWriter) {
        if let Compared::Sections(found) = found {
            writer.choice("min_wells", self.min_wells.is_none().then_some(found.min_wells));
        }
    }
}

impl Save for Compared {
    fn command(&self) -> &'static str {
        "compare"
    }

    fn write_to(&self, writer: &mut ResultWriter) -> Result<()> {
        match self {
            Self::Sections(found) => found.write_to(writer),
            Self::Fields(found) => found.write_to(writer),
        }
    }
}
