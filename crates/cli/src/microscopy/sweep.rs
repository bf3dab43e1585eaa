//! The `sweep` command.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use persist_topo::plot;
use persist_topo::prelude::*;
use persist_topo::smlm::Sweep;
use serde::Serialize;

use super::Truth;
use super::method::Family;
use super::reading::Reading;
use crate::run::{Output, Run};
use crate::terminal::counted;

/// Try a clustering method over a grid of parameters, with one fit for each radius
#[derive(clap::Args, Serialize)]
#[command(
    allow_negative_numbers = true,
    after_help = "Example:\n  persist-topo sweep localisations.csv --radii 10,15,20,30 --thresholds 2,4,6,10 --truth true_cluster"
)]
pub(crate) struct SweepCommand {
    /// A localisation table
    #[serde(skip)]
    input: PathBuf,
    /// The radii to try
    #[arg(long, value_name = "LENGTH,...", value_delimiter = ',', alias = "radius")]
    radii: Vec<f64>,
    /// The prominences, least numbers of points or density thresholds to try at each radius
    #[arg(long, value_name = "T,...", value_delimiter = ',', aliases = ["prominence", "min-points", "threshold"])]
    thresholds: Vec<f64>,
    #[command(flatten)]
    #[serde(flatten)]
    truth: Truth,
    #[command(flatten)]
    #[serde(flatten)]
    family: Family,
    #[command(flatten)]
    #[serde(flatten)]
    reading: Reading,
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
        let mut run = Run::start("sweep", &self.output, self, seed)?;
        let field = self.reading.load(&mut run, &self.input, self.truth.truth.as_ref())?;
        let clusterers = self.clusterers(field.area())?;
        let analysis = self.reading.analysis(&field, clusterers[0].clone());
        let nanometres = field.loaded.reading.nanometres;
        let result = run.compute("Sweeping", |activity| {
            let detections = analysis.prepare(field.loaded.data)?;
            let truth = self.truth.labels(&detections);
            Ok(Sweep::new(clusterers)
                .progress(activity.progress())
                .run(&[(&detections, truth.as_ref())])?)
        })?;

        let counts = || result.trials.iter().map(|trial| trial.clusters as usize);
        let (fewest, most) = (counts().min().unwrap_or(0), counts().max().unwrap_or(0));
        run.found(format!(
            "Tried {}, which gave {fewest} to {most} clusters.",
            counted(result.trials.len(), "setting")
        ));
        if let Some((best, score)) =
            result.best().and_then(|best| Some((&best.clusterer, best.score?)))
        {
            let parts = [("radius", best.radius()), ("threshold", best.threshold())];
            let parts: Vec<_> = parts
                .iter()
                .filter_map(|&(name, value)| Some(format!("{name} {}", value?)))
                .collect();
            run.found(format!(
                "The best is {}, with {:.1}% of detections right.",
                parts.join(" and "),
                score.correct
            ));
        }
        run.show("sweep", result.to_table())?;
        run.draw(false, || Ok(plot::sweep_figures(&result, super::length_unit(nanometres))))?;
        run.finish()
    }

    fn clusterers(&self, area: Option<f64>) -> Result<Vec<Clusterer>> {
        let or_none = |values: &[f64]| -> Vec<_> {
            values.iter().copied().map(Some).chain(values.is_empty().then_some(None)).collect()
        };
        let levels = or_none(&self.thresholds);
        let at =
            |radius| levels.iter().map(move |&level| self.family.clusterer(radius, level, area));
        or_none(&self.radii).into_iter().flat_map(at).collect()
    }
}
