//! The `compare` command.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use persist_topo::results::Experiment;
use persist_topo::smlm::Comparison;
use persist_topo::svg::{Cohort, Quantity};
use serde::Serialize;

use crate::run::{Output, Run};

#[derive(Clone, Copy, clap::ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
enum QuantityName {
    /// A pattern's standard deviation over the feature's mean, whatever the depth
    Effect,
    /// CoSS per well, as in the paper
    Coss,
}

/// Compare groups of result folders from coss, cluster or topology
#[derive(clap::Args, Serialize)]
#[command(
    after_help = "Example, with sheet.csv holding the lines `path,group`, `results/a,acute`, ...:\n  \
                        persist-topo compare sheet.csv --out comparison"
)]
pub(crate) struct Compare {
    /// A table with the columns path, group and optionally replicate, pair or batch; paths start from its folder
    #[serde(skip)]
    sheet: PathBuf,
    /// Sections: what to compare [default: effect, or coss if a folder has no effects]
    #[arg(long, value_enum)]
    quantity: Option<QuantityName>,
    /// Sections: compare features that are expressed in at least this many wells of every sample [default: 50]
    #[arg(long, value_name = "N")]
    min_wells: Option<usize>,
    /// The sheet's text encoding, such as windows-1252 [default: UTF-8, or UTF-16 by its mark]
    #[arg(long, value_name = "LABEL")]
    encoding: Option<String>,
    #[command(flatten)]
    #[serde(skip)]
    output: Output,
}

impl Compare {
    pub(crate) fn run(&self, seed: u64) -> Result<()> {
        let experiment = Experiment::open(&self.sheet, self.encoding.as_deref())?;
        let mut run = Run::start("compare", &self.output, self, seed)?;
        experiment.describe(&mut run.writer)?;
        if experiment.has_sections() {
            let samples = run.read(|| Ok(experiment.sections()?))?;
            let min_wells = self.min_wells.unwrap_or(Cohort::DEFAULT_MIN_WELLS);
            run.writer.choice("min_wells", self.min_wells.is_none().then_some(min_wells));
            let cohort = Cohort::new().least_wells(min_wells).seed(seed);
            let cohort = match self.quantity {
                Some(QuantityName::Effect) => cohort.quantity(Quantity::Effect),
                Some(QuantityName::Coss) => cohort.quantity(Quantity::Coss),
                None => cohort,
            };
            let found = run.compute("Comparing", |activity| {
                Ok(cohort.compare_with_progress(&samples, activity.progress())?)
            })?;
            return run.save(&found);
        }
        let fields = run.read(|| Ok(experiment.fields()?))?;
        ensure!(
            self.quantity.is_none(),
            "--quantity has no effect on the results of cluster or topology"
        );
        ensure!(
            self.min_wells.is_none(),
            "--min-wells has no effect on the results of cluster or topology"
        );
        let found = run.compute("Comparing", |_| Ok(Comparison::between(&fields)?))?;
        run.save(&found)
    }
}
