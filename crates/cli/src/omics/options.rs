//! The options of `coss`, and the library's builders that they set.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use persist_topo::prelude::*;
use persist_topo::svg::ModuleFinder;
use serde::{Serialize, Serializer};

const FDR: f64 = 0.05;

#[derive(Clone, Copy, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
enum MethodName {
    /// The evidence for a pattern at any scale, with CoSS beside it
    Multiscale,
    /// The paper's barcode, measured against each feature's noise
    #[value(alias = "standardized")]
    Standardised,
    /// Equation (2) of the paper as written
    Paper,
    /// What persist-spatial computes
    Package,
}

#[derive(Clone, Copy, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
enum NormaliseName {
    Auto,
    Total,
    None,
}

#[derive(Clone, Copy, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
enum LatticeName {
    Auto,
    Hex,
    Square,
}

#[derive(Args, Serialize)]
#[command(next_help_heading = "Scoring")]
pub(super) struct Scoring {
    /// What ranks the features
    #[arg(long, value_enum, default_value = "multiscale")]
    method: MethodName,
    /// The share of a feature that CoSS's smoothing gathers; lower it to see finer structure
    #[arg(long, default_value_t = 0.1)]
    mass: f64,
    /// p of the Lp norm over the bars: at least 1, or inf
    #[arg(long, default_value_t = 2.0, value_name = "P")]
    #[serde(serialize_with = "finite_or_text")]
    norm: f64,
    /// Scale wells to equal totals; auto does so for 8 or more features in the test, and 50 in CoSS
    #[arg(long, alias = "normalize", value_enum, default_value = "auto")]
    normalise: NormaliseName,
    /// The kind of lattice, or of bin
    #[arg(long, value_enum, default_value = "auto")]
    lattice: LatticeName,
    /// First sum the wells into bins this far apart, in the unit of the coordinates
    #[arg(long, value_name = "SIZE")]
    bin: Option<f64>,
    /// Skip the test: rank as standardised does, and call by the elbow alone
    #[arg(long)]
    no_p_values: bool,
    /// Call only CoSS ranks up to this multiple of the elbow [default without p-values: 1]
    #[arg(long, conflicts_with_all = ["top", "min_score"])]
    sensitivity: Option<f64>,
    /// Call only the best N ranks
    #[arg(long, value_name = "N", conflicts_with = "min_score")]
    top: Option<usize>,
    /// Call only scores of at least this
    #[arg(long, value_name = "SCORE")]
    min_score: Option<f64>,
    /// The largest q-value to call
    #[arg(long, default_value_t = FDR, value_name = "Q")]
    fdr: f64,
    /// Join called features into modules while their mean correlation is at least this
    #[arg(long, default_value_t = 0.5, value_name = "R")]
    module_correlation: f64,
    /// Cut the called features into this many groups instead
    #[arg(long, value_name = "N", conflicts_with = "module_correlation")]
    modules: Option<usize>,
}

/// JSON has no infinity.
fn finite_or_text<S: Serializer>(value: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    if value.is_finite() { serializer.serialize_f64(*value) } else { serializer.collect_str(value) }
}

impl Scoring {
    fn normalise(&self) -> Normalise {
        match self.normalise {
            NormaliseName::Auto => Normalise::Auto,
            NormaliseName::Total => Normalise::Total,
            NormaliseName::None => Normalise::None,
        }
    }

    fn method(&self) -> Method {
        match self.method {
            MethodName::Multiscale => Method::Multiscale,
            MethodName::Standardised => Method::Standardised,
            MethodName::Paper => Method::Paper,
            MethodName::Package => Method::Package,
        }
    }

    pub(super) fn analysis(&self) -> Result<SpatialAnalysis> {
        let tested =
            matches!(self.method(), Method::Multiscale | Method::Standardised) && !self.no_p_values;
        ensure!(tested || self.fdr == FDR, "--fdr has no effect without p-values");
        let cutoff = self.top.map(Cutoff::top).or(self.min_score.map(Cutoff::score));
        let finder = ModuleFinder::new().correlation(self.module_correlation);
        let analysis = SpatialAnalysis::new()
            .method(self.method())
            .mass(self.mass)
            .norm(self.norm)
            .normalise(self.normalise())
            .p_values(!self.no_p_values)
            .cutoff(
                cutoff.or(self.sensitivity.map(Cutoff::elbow)).unwrap_or_default().fdr(self.fdr),
            )
            .modules(self.modules.into_iter().fold(finder, ModuleFinder::count));
        let analysis = match self.lattice {
            LatticeName::Auto => analysis,
            LatticeName::Hex => analysis.lattice(LatticeKind::Hexagonal),
            LatticeName::Square => analysis.lattice(LatticeKind::Square),
        };
        Ok(self.bin.into_iter().fold(analysis, SpatialAnalysis::bin).check()?)
    }
}

#[derive(Args, Serialize)]
#[command(next_help_heading = "Reading")]
pub(super) struct Reading {
    /// The matrix: X, raw or a layer of an .h5ad; filtered or raw in a Space Ranger folder [default: the counts]
    #[arg(long, value_name = "NAME")]
    layer: Option<String>,
    /// Analyse this sample of a merged file
    #[arg(long, value_name = "NAME")]
    pub(super) sample: Option<String>,
    /// Analyse every sample of a merged file, each into its own folder
    #[arg(long, conflicts_with = "sample")]
    pub(super) each_sample: bool,
    /// The column that tells a merged file's samples apart
    #[arg(long, value_name = "COLUMN")]
    sample_column: Option<String>,
    /// Take the coordinates from this table, joined by well name
    #[arg(long, value_name = "FILE")]
    pub(super) positions: Option<PathBuf>,
    /// The column of x coordinates
    #[arg(long, value_name = "COLUMN", requires = "y_column")]
    x_column: Option<String>,
    /// The column of y coordinates
    #[arg(long, value_name = "COLUMN", requires = "x_column")]
    y_column: Option<String>,
    /// The column of well names
    #[arg(long, value_name = "COLUMN")]
    well_column: Option<String>,
    /// The column that names each row's feature in a long table
    #[arg(long, value_name = "COLUMN")]
    feature_column: Option<String>,
    /// The column of counts in a long table, or none to count each row once
    #[arg(long, value_name = "COLUMN")]
    count_column: Option<String>,
    /// Keep transcripts whose qv is at least this [default: 20]
    #[arg(long, value_name = "QV")]
    min_quality: Option<f64>,
    /// Leave out these columns or features
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    exclude: Vec<String>,
    /// Keep these as features, though they look like metadata, measurements or controls
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    include: Vec<String>,
    /// Keep these types of feature, or all [default: Gene Expression]
    #[arg(long, value_name = "TYPE,...", value_delimiter = ',')]
    feature_type: Vec<String>,
    /// Keep the wells outside the tissue too
    #[arg(long)]
    all_wells: bool,
    /// Which of a Visium HD folder's bin sizes to read, in micrometres
    #[arg(long, value_name = "UM")]
    hd_bin: Option<u32>,
    /// Bin mass spectra with this tolerance
    #[arg(long)]
    ppm: Option<f64>,
    /// Scale each mass spectrum
    #[arg(long, value_parser = ["none", "tic", "rms"])]
    spectrum_norm: Option<String>,
    /// The length of one unit of the coordinates [default: what a Visium, Xenium or MERSCOPE file tells]
    #[arg(long, value_name = "UM")]
    micrometres_per_unit: Option<f64>,
    /// The text encoding, such as windows-1252 [default: UTF-8, or UTF-16 by its mark]
    #[arg(long, value_name = "LABEL")]
    encoding: Option<String>,
}

impl Reading {
    pub(super) fn reader(&self) -> Result<SpatialReader> {
        let mut reader = SpatialReader::new()
            .exclude(&self.exclude)
            .include(&self.include)
            .all_wells(self.all_wells);
        reader = self.layer.iter().fold(reader, SpatialReader::layer);
        reader = self.sample_column.iter().fold(reader, SpatialReader::sample_column);
        reader = self.positions.iter().fold(reader, SpatialReader::positions);
        reader = self.well_column.iter().fold(reader, SpatialReader::well_column);
        reader = self.feature_column.iter().fold(reader, SpatialReader::feature_column);
        reader = self.count_column.iter().fold(reader, SpatialReader::count_column);
        reader = self.min_quality.into_iter().fold(reader, SpatialReader::min_quality);
        reader = self.hd_bin.into_iter().fold(reader, SpatialReader::bin_size);
        reader = self.ppm.into_iter().fold(reader, SpatialReader::ppm);
        reader =
            self.micrometres_per_unit.into_iter().fold(reader, SpatialReader::micrometres_per_unit);
        reader = self.encoding.iter().fold(reader, SpatialReader::encoding);
        if let (Some(x), Some(y)) = (&self.x_column, &self.y_column) {
            reader = reader.coordinates(x, y);
        }
        if !self.feature_type.is_empty() {
            reader = reader.feature_types(&self.feature_type);
        }
        if let Some(norm) = &self.spectrum_norm {
            reader = reader.spectrum_norm(norm.parse()?);
        }
        Ok(reader)
    }
}
