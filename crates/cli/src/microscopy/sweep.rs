//! The `sweep` command.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use persist_topo::options::{LocalisationOptions, MethodOptions, TruthOptions};
use persist_topo::prelude::*;
use persist_topo::smlm::Sweep;
use serde::Serialize;

use super::load;
use crate::run::{Output, Run};

/// Try a clustering method over a grid of parameters, and recommend a setting
#[derive(clap::Args, Serialize)]
#[command(
    allow_negative_numbers = true,
    after_help = "Example:\n  persist-topo sweep localisations.csv --radii 10,15,20,30 --thresholds 2,4,6,10 --truth true_cluster"
)]
pub(crate) struct SweepCommand {
    /// A localisation table, or several to average over
    #[arg(required = true, value_name = "INPUT")]
    #[serde(skip)]
    inputs: Vec<PathBuf>,
    /// The radii to try
    #[arg(long, value_name = "LENGTH,...", value_delimiter = ',', alias = "radius")]
    radii: Vec<f64>,
    /// The prominences, minimum numbers of points or density thresholds to try at each radius
    #[arg(long, value_name = "T,...", value_delimiter = ',', aliases = ["prominence", "min-points", "threshold"])]
    thresholds: Vec<f64>,
    #[command(flatten)]
    #[serde(flatten)]
    truth: TruthOptions,
    #[command(flatten)]
    #[serde(flatten)]
    family: MethodOptions,
    #[command(flatten)]
    #[serde(flatten)]
    reading: LocalisationOptions,
    #[command(flatten)]
    #[serde(skip)]
    output: Output,
}

impl SweepCommand {
    pub(crate) fn run(&self, seed: u64) -> Result<()> {
        ensure!(
            !self.radii.is_empty() || !self.thresholds.is_empty(),
            "give --radii, --thresholds or both"
        );
        let clusterers = self.clusterers()?;
        let analysis = self.truth.add_to(self.reading.analysis(clusterers[0].clone())).check()?;
        let mut run = Run::start("sweep", &self.output, self, seed)?;
        let mut fields = Vec::new();
        for path in &self.inputs {
            let (detections, filter) = load(&self.reading, &mut run, path, self.truth.column())?;
            fields.push((detections, Some(filter)));
        }
        run.writer.record(
            "inputs",
            self.inputs.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>(),
        )?;
        let result = run.compute("Sweeping", |activity| {
            let sweep = Sweep::new(clusterers).progress(activity.progress());
            Ok(analysis.sweep(sweep, fields)?)
        })?;
        run.save(&result)
    }

    fn clusterers(&self) -> persist_topo::Result<Vec<Clusterer>> {
        let or_none = |values: &[f64]| -> Vec<_> {
            values.iter().copied().map(Some).chain(values.is_empty().then_some(None)).collect()
        };
        let levels = or_none(&self.thresholds);
        let at = |radius| levels.iter().map(move |&level| self.family.clusterer(radius, level));
        or_none(&self.radii).into_iter().flat_map(at).collect()
    }
}
