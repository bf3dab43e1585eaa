//! The options of `cluster` and `topology`.

use clap::Args;
use serde::Serialize;
use serde_json::json;

use super::clustering::Setting;
use super::{LocalisationOptions, require};
use crate::Result;
use crate::prelude::*;
use crate::results::ResultWriter;
use crate::smlm::{Radial, SizeFilter};

/// The options of `cluster`, which `topology` has too.
#[derive(Debug, Args, Serialize)]
pub struct ClusterOptions {
    /// Take the clusters from this column, such as picked particles, instead of finding them
    #[arg(long, value_name = "COLUMN", conflicts_with_all = ["truth", "method", "radius", "prominence", "blinks", "clusters", "min_points", "threshold", "graph", "density", "neighbours", "bandwidth", "first_rank", "field_size"])]
    group_by: Option<String>,
    /// Also write annotated.csv: the input with all its rows and columns, and a cluster for each row
    #[arg(long)]
    pub annotate: bool,
    /// Also draw the rendered image
    #[arg(long)]
    render: bool,
    #[command(flatten)]
    #[serde(flatten)]
    truth: TruthOptions,
    #[command(flatten)]
    #[serde(flatten)]
    setting: Setting,
    #[command(flatten)]
    #[serde(flatten)]
    sizes: Sizes,
    /// Those that choose the detections.
    #[command(flatten)]
    #[serde(flatten)]
    pub reading: LocalisationOptions,
}

impl ClusterOptions {
    /// The analysis, but for the region that [`LocalisationOptions::load`] adds to its filter.
    ///
    /// # Errors
    /// If an option is out of range or has no effect, or the method lacks one.
    pub fn analysis(&self, shapes: Option<&ShapeOptions>, seed: u64) -> Result<Analysis> {
        let clusterer =
            if self.group_by.is_some() { Clusterer::Groups } else { self.setting.clusterer()? };
        let mut analysis = self.reading.analysis(clusterer).sizes(self.sizes.filter());
        if let Some(shapes) = shapes {
            let radial = shapes.radial_bin.into_iter().fold(Radial::default(), Radial::bin_width);
            analysis = analysis.topology(shapes.consensus(seed)).radial(radial);
        }
        let analysis = self.truth.add_to(analysis).check()?;
        let has_labels = self.group().is_some();
        require(has_labels || self.truth.noise.is_empty(), "--noise needs --truth or --group-by")?;
        Ok(analysis)
    }

    /// The column of given or true clusters.
    pub fn group(&self) -> Option<&str> {
        self.group_by.as_deref().or(self.truth.column())
    }

    /// Asks for the figures that the options name. Call it once they are
    /// [recorded](ResultWriter::options).
    ///
    /// # Errors
    /// As [`ResultWriter::options`].
    pub fn describe(&self, shapes: Option<&ShapeOptions>, writer: &mut ResultWriter) -> Result<()> {
        if let Some(shapes) = shapes {
            writer.close_ups(&shapes.draw);
            writer.filtration_scales(&shapes.scales);
        }
        if self.render {
            writer.render();
        }
        // With given groups, the default method plays no part.
        self.group_by.iter().try_for_each(|_| writer.options(&json!({ "method": null })))
    }
}

/// The options that score clusters against a truth.
#[derive(Debug, Args, Serialize)]
pub struct TruthOptions {
    /// Score the result against the true clusters in this column
    #[arg(long, value_name = "COLUMN")]
    truth: Option<String>,
    /// The values of the --truth or --group-by column that mean noise [default: 0,-1 for a truth]
    #[arg(long, value_name = "VALUE,...", value_delimiter = ',', allow_hyphen_values = true)]
    noise: Vec<String>,
}

impl TruthOptions {
    /// The column of true clusters.
    pub fn column(&self) -> Option<&str> {
        self.truth.as_deref()
    }

    /// Has the analysis score its clusters, if there is a truth.
    pub fn add_to(&self, analysis: Analysis) -> Analysis {
        let analysis = analysis.truth(self.truth.is_some());
        if self.noise.is_empty() { analysis } else { analysis.noise_groups(&self.noise) }
    }
}

#[derive(Debug, Args, Serialize)]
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

/// The options that `topology` adds to those of `cluster`.
#[derive(Debug, Args, Serialize)]
#[command(next_help_heading = "Topology")]
pub struct ShapeOptions {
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

impl ShapeOptions {
    fn consensus(&self, seed: u64) -> Consensus {
        let consensus = self.persistence.map_or_else(Consensus::default, Consensus::new);
        let consensus = self.max_dim.into_iter().fold(consensus, Consensus::max_dim);
        let consensus = self.max_scale.into_iter().fold(consensus, Consensus::max_scale);
        consensus.replicates(self.replicates).max_points(self.size_limit).seed(seed)
    }
}
