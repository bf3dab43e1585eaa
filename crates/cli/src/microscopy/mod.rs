//! The `cluster` and `topology` commands.

mod correlation;
mod sweep;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use persist_topo::options::{ClusterOptions, LocalisationOptions, ShapeOptions};
use persist_topo::prelude::*;
use persist_topo::results::BatchInput;
use persist_topo::smlm::Filter;
use serde::Serialize;

pub(crate) use self::correlation::CorrelationCommand;
pub(crate) use self::sweep::SweepCommand;
use crate::batch::run_all;
use crate::run::{Output, Run};
use crate::terminal::Activity;

/// Cluster the detections of a localisation table, and measure the clusters
#[derive(Args, Serialize)]
#[command(
    allow_negative_numbers = true,
    after_help = "Examples:\n  persist-topo cluster cell1.csv\n  \
                  persist-topo cluster cell1.csv --radius 20 --prominence 10\n  \
                  persist-topo cluster fields/*.csv --method dbscan --radius 25 --min-points 10"
)]
pub(crate) struct Cluster {
    /// A localisation table from any common exporter; several each get a subfolder
    #[arg(required = true, value_name = "INPUT")]
    #[serde(skip)]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    #[serde(flatten)]
    options: ClusterOptions,
    #[command(flatten)]
    #[serde(skip)]
    output: Output,
}

/// Cluster detections, then tell rings and shells from filled clusters, and count their holes and voids
#[derive(Args, Serialize)]
#[command(
    allow_negative_numbers = true,
    about = "Cluster detections, then tell rings and shells from filled clusters, and count their holes and voids",
    after_help = "Examples:\n  persist-topo topology pores.csv\n  \
                  persist-topo topology picked.hdf5 --group-by group --dims 2 --draw 7"
)]
pub(crate) struct Topology {
    #[command(flatten)]
    #[serde(flatten)]
    cluster: Cluster,
    #[command(flatten)]
    #[serde(flatten)]
    shapes: ShapeOptions,
}

impl Topology {
    pub(crate) fn run(&self, seed: u64) -> Result<()> {
        self.cluster.run_fields("topology", self, Some(&self.shapes), seed)
    }
}

impl Cluster {
    pub(crate) fn run(&self, seed: u64) -> Result<()> {
        self.run_fields("cluster", self, None, seed)
    }

    fn run_fields(
        &self,
        command: &str,
        parameters: &impl Serialize,
        shapes: Option<&ShapeOptions>,
        seed: u64,
    ) -> Result<()> {
        // A wrong combination of options is reported once, before any file is read.
        let analysis = self.options.analysis(shapes, seed)?;
        let (reading, group) = (&self.options.reading, self.options.group());
        let inputs: Vec<_> = self.inputs.iter().map(BatchInput::new).collect();
        let region =
            &self.inputs.iter().filter_map(|path| reading.region_of(path)).collect::<Vec<_>>();
        let analysis = if inputs.len() > 1 {
            let _activity = Activity::new("Choosing the scale");
            analysis
                .shared_by(self.inputs.iter().filter_map(|path| preview(reading, path, group)))?
        } else {
            analysis
        };
        run_all(command, &self.output, seed, &inputs, region, |input, output| {
            let mut run = Run::start(command, output, parameters, seed)?;
            self.options.describe(shapes, &mut run.writer)?;
            let (detections, filter) = load(reading, &mut run, &input.path, group)?;
            let result = run.compute("Analysing", |activity| {
                let analysis = analysis.clone().filter(filter).progress(activity.progress());
                analysis.run(detections).with_context(|| input.path.display().to_string())
            })?;
            if self.options.annotate {
                let table = run.read(|| Ok(reading.reader()?.read_table(&input.path)?))?;
                run.writer.table("annotated", &result.annotate(table)?)?;
            }
            run.save(&result)
        })
    }
}

/// Reads a field, with the column `group` if one is named, and gives the filter with its region.
fn load(
    options: &LocalisationOptions,
    run: &mut Run,
    path: &Path,
    group: Option<&str>,
) -> Result<(Detections, Filter)> {
    run.writer.protect(options.region_of(path));
    let (field, filter) =
        run.read(|| Ok(options.load(path, group, |reader| reader.read(path))?))?;
    Ok((run.record_input(path, field)?, filter))
}

/// A field's detections that pass the filter, unless it cannot be read, or only once as a pipe can.
fn preview(options: &LocalisationOptions, path: &Path, group: Option<&str>) -> Option<Detections> {
    let read = || options.load(path, group, |reader| reader.read(path));
    let (field, filter) = path.is_file().then(read)?.ok()?;
    filter.apply(field.data).ok()
}
