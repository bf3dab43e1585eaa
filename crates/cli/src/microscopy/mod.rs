//! The `cluster` and `topology` commands.

mod correlation;
mod method;
mod reading;
mod sweep;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use persist_topo::prelude::*;
use persist_topo::results::BatchInput;
use persist_topo::smlm::{Radial, SizeFilter};
use serde::Serialize;

pub(crate) use self::correlation::CorrelationCommand;
use self::method::Setting;
use self::reading::Reading;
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
    /// Take the clusters from this column, such as picked particles, instead of finding them
    #[arg(long, value_name = "COLUMN", conflicts_with_all = ["truth", "method", "radius", "prominence", "blinks", "clusters", "min_points", "threshold", "graph", "density", "neighbours", "bandwidth", "first_rank", "field_size"])]
    group_by: Option<String>,
    /// Also write annotated.csv: the input with all its rows and columns, and a cluster for each row
    #[arg(long)]
    annotate: bool,
    /// Also draw the rendered image
    #[arg(long)]
    render: bool,
    #[command(flatten)]
    #[serde(flatten)]
    truth: Truth,
    #[command(flatten)]
    #[serde(flatten)]
    setting: Setting,
    #[command(flatten)]
    #[serde(flatten)]
    sizes: Sizes,
    #[command(flatten)]
    #[serde(flatten)]
    reading: Reading,
    #[command(flatten)]
    #[serde(skip)]
    output: Output,
}

#[derive(Args, Serialize)]
struct Truth {
    /// Score the result against the true clusters in this column
    #[arg(long, value_name = "COLUMN")]
    truth: Option<String>,
    /// The values of the --truth or --group-by column that mean noise [default: 0,-1 for a truth]
    #[arg(long, value_name = "VALUE,...", value_delimiter = ',', allow_hyphen_values = true)]
    noise: Vec<String>,
}

impl Truth {
    fn add_to(&self, analysis: Analysis) -> Analysis {
        let analysis = analysis.truth(self.truth.is_some());
        if self.noise.is_empty() { analysis } else { analysis.noise_groups(&self.noise) }
    }
}

#[derive(Args, Serialize)]
#[command(next_help_heading = "Keeping clusters")]
struct Sizes {
    /// Keep clusters with at least this many detections
    #[arg(long, value_name = "N")]
    min_detections: Option<usize>,
    /// Keep clusters with at most this many detections
    #[arg(long, value_name = "N")]
    max_detections: Option<usize>,
    /// Keep clusters with at least this hull area
    #[arg(long, value_name = "AREA")]
    min_area: Option<f64>,
    /// Keep clusters with at most this hull area
    #[arg(long, value_name = "AREA")]
    max_area: Option<f64>,
    /// Keep clusters with at least this hull volume
    #[arg(long, value_name = "VOLUME")]
    min_volume: Option<f64>,
    /// Keep clusters with at most this hull volume
    #[arg(long, value_name = "VOLUME")]
    max_volume: Option<f64>,
}

impl Sizes {
    fn filter(&self) -> SizeFilter {
        let range = |min: Option<f64>, max: Option<f64>| {
            min.or(max).map(|_| min.unwrap_or(0.0)..=max.unwrap_or(f64::INFINITY))
        };
        let counts = self.min_detections.unwrap_or(0)..=self.max_detections.unwrap_or(usize::MAX);
        let filter = SizeFilter::default().detections(counts);
        let filter = range(self.min_area, self.max_area).into_iter().fold(filter, SizeFilter::area);
        range(self.min_volume, self.max_volume).into_iter().fold(filter, SizeFilter::volume)
    }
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
    shapes: Shapes,
}

#[derive(Args, Serialize)]
#[command(next_help_heading = "Topology")]
struct Shapes {
    /// Count holes and voids that last longer than this [default: 15 nm]
    #[arg(long, value_name = "LENGTH")]
    persistence: Option<f64>,
    /// The highest dimension of homology [default: one less than the coordinates]
    #[arg(long, value_name = "D")]
    max_dim: Option<usize>,
    /// Stop at this edge length; a cap changes answers [default: none]
    #[arg(long, value_name = "LENGTH")]
    max_scale: Option<f64>,
    /// Resamples of each cluster; 0 gives the full diagrams alone
    #[arg(long, value_name = "N", default_value_t = 100)]
    replicates: usize,
    /// Skip clusters with more detections than this, such as fiducials
    #[arg(long, value_name = "N", default_value_t = Consensus::DEFAULT_MAX_POINTS)]
    size_limit: usize,
    /// The width of the radial profiles' bins [default: from the clusters' size]
    #[arg(long, value_name = "LENGTH")]
    radial_bin: Option<f64>,
    /// Also draw this cluster, by number or group name; may be repeated
    #[arg(long, value_name = "CLUSTER")]
    draw: Vec<String>,
    /// Draw those clusters' filtrations at these edge lengths [default: four over the life of a hole]
    #[arg(long, value_name = "LENGTH,...", value_delimiter = ',', requires = "draw")]
    scales: Vec<f64>,
}

impl Shapes {
    fn consensus(&self, seed: u64) -> Consensus {
        let consensus = self.persistence.map_or_else(Consensus::default, Consensus::new);
        let consensus = self.max_dim.into_iter().fold(consensus, Consensus::max_dim);
        let consensus = self.max_scale.into_iter().fold(consensus, Consensus::max_scale);
        consensus.replicates(self.replicates).max_points(self.size_limit).seed(seed)
    }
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
        shapes: Option<&Shapes>,
        seed: u64,
    ) -> Result<()> {
        // A wrong combination of options is reported once, before any file is read.
        let analysis = self.analysis(shapes, seed)?;
        let has_labels = self.group_by.is_some() || self.truth.truth.is_some();
        ensure!(has_labels || self.truth.noise.is_empty(), "--noise needs --truth or --group-by");
        let mut parameters = serde_json::to_value(parameters)?;
        if self.group_by.is_some() {
            // The default method plays no part.
            parameters["method"].take();
        }
        let inputs: Vec<_> = self.inputs.iter().map(BatchInput::new).collect();
        let region =
            &self.inputs.iter().filter_map(|path| self.reading.region_of(path)).collect::<Vec<_>>();
        let group = self.group_by.as_ref().or(self.truth.truth.as_ref());
        let analysis = if inputs.len() > 1 {
            let _activity = Activity::new("Choosing the scale");
            analysis.shared_by(
                self.inputs.iter().filter_map(|path| self.reading.preview(path, group)),
            )?
        } else {
            analysis
        };
        run_all(command, &self.output, seed, &inputs, region, |input, output| {
            let mut run = Run::start(command, output, &parameters, seed)?;
            run.writer.close_ups(shapes.iter().flat_map(|shapes| &shapes.draw));
            run.writer.filtration_scales(shapes.map_or(&[], |shapes| &shapes.scales));
            if self.render {
                run.writer.render();
            }
            let (detections, filter) = self.reading.load(&mut run, &input.path, group)?;
            let result = run.compute("Analysing", |activity| {
                let analysis = analysis.clone().filter(filter).progress(activity.progress());
                analysis.run(detections).with_context(|| input.path.display().to_string())
            })?;
            if self.annotate {
                let table = run.read(|| Ok(self.reading.reader()?.read_table(&input.path)?))?;
                run.writer.table("annotated", &result.annotate(table)?)?;
            }
            run.save(&result)
        })
    }

    fn analysis(&self, shapes: Option<&Shapes>, seed: u64) -> Result<Analysis> {
        let clusterer =
            if self.group_by.is_some() { Clusterer::Groups } else { self.setting.clusterer()? };
        let mut analysis = self.reading.analysis(clusterer).sizes(self.sizes.filter());
        if let Some(shapes) = shapes {
            let radial = shapes.radial_bin.into_iter().fold(Radial::default(), Radial::bin_width);
            analysis = analysis.topology(shapes.consensus(seed)).radial(radial);
        }
        Ok(self.truth.add_to(analysis).check()?)
    }
}
