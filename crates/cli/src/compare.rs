//! The `compare` command.

use std::path::PathBuf;

use anyhow::Result;
use persist_topo::options::CompareOptions;
use persist_topo::results::Experiment;
use serde::Serialize;

use crate::run::{Output, Run};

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
    #[command(flatten)]
    #[serde(flatten)]
    options: CompareOptions,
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
        let samples = run.read(|| Ok(experiment.load()?))?;
        let found = run.compute("Comparing", |activity| {
            Ok(self.options.run(&samples, seed, activity.progress())?)
        })?;
        self.options.describe(&found, &mut run.writer);
        run.save(&found)
    }
}
