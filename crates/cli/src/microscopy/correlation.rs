//! The `correlation` command.

use std::path::PathBuf;

use anyhow::{Context, Result};
use persist_topo::options::LocalisationOptions;
use persist_topo::prelude::*;
use persist_topo::results::BatchInput;
use persist_topo::smlm::Correlation;
use serde::Serialize;

use super::load;
use crate::batch::run_all;
use crate::run::{Output, Run};

/// Test whether a field is clustered at all, by its pair correlation and Ripley's L
#[derive(clap::Args, Serialize)]
#[command(
    allow_negative_numbers = true,
    after_help = "Example:\n  persist-topo correlation cell1.csv --max-radius 300"
)]
pub(crate) struct CorrelationCommand {
    /// A localisation table; several each get a subfolder
    #[arg(required = true, value_name = "INPUT")]
    #[serde(skip)]
    inputs: Vec<PathBuf>,
    /// The largest distance [default: from the density and the size of the field]
    #[arg(long, value_name = "LENGTH")]
    max_radius: Option<f64>,
    /// Random fields that make the envelope
    #[arg(long, value_name = "N", default_value_t = 99)]
    simulations: usize,
    #[command(flatten)]
    #[serde(flatten)]
    reading: LocalisationOptions,
    #[command(flatten)]
    #[serde(skip)]
    output: Output,
}

impl CorrelationCommand {
    pub(crate) fn run(&self, seed: u64) -> Result<()> {
        let correlation = Correlation::new().simulations(self.simulations).seed(seed);
        let correlation =
            self.max_radius.into_iter().fold(correlation, Correlation::max_radius).check()?;
        let analysis = self.reading.analysis(Clusterer::default()).check()?;
        let inputs: Vec<_> = self.inputs.iter().map(BatchInput::new).collect();
        let region =
            &self.inputs.iter().filter_map(|path| self.reading.region_of(path)).collect::<Vec<_>>();
        run_all("correlation", &self.output, seed, &inputs, region, |input, output| {
            let mut run = Run::start("correlation", output, self, seed)?;
            let (detections, filter) = load(&self.reading, &mut run, &input.path, None)?;
            let result = run.compute("Simulating", |activity| {
                let correlation = correlation.clone().progress(activity.progress());
                let analysis = analysis.clone().filter(filter).progress(activity.progress());
                let found = analysis.correlation(correlation, detections);
                found.with_context(|| input.path.display().to_string())
            })?;
            run.save(&result)
        })
    }
}
