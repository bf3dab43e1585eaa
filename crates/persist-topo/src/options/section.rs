//! The options of `coss`.

use std::path::PathBuf;

use clap::Args;
use serde::Serialize;

use super::scoring::Scoring;
use super::selection::Choosing;
use crate::Result;
use crate::io::ImageSize;
use crate::prelude::*;
use crate::results::ResultWriter;

/// The options of `coss`; see [the module](super) for an example.
#[derive(Debug, Args, Serialize)]
pub struct SectionOptions {
    /// Also draw this feature, by name or id, and write its field and hotspots; may be repeated
    #[arg(long, value_name = "NAME")]
    feature: Vec<String>,
    #[command(flatten)]
    #[serde(flatten)]
    scoring: Scoring,
    #[command(flatten)]
    #[serde(flatten)]
    choosing: Choosing,
    #[command(flatten)]
    #[serde(flatten)]
    reading: Reading,
}

impl SectionOptions {
    /// The analysis, and the reader of its input, which takes the histology image that figures need.
    ///
    /// # Errors
    /// If an option is out of range or has no effect, or a file that one names cannot be read.
    pub fn prepare(&self, has_report: bool) -> Result<(SpatialAnalysis, SpatialReader)> {
        let (analysis, reader) =
            self.choosing.apply(self.scoring.analysis()?, self.reading.reader()?)?;
        let image = match self.feature[..] {
            [] if has_report => ImageSize::Small,
            [] => ImageSize::None,
            _ => ImageSize::Large,
        };
        Ok((analysis, reader.image(image)))
    }

    /// Whether every sample of a merged input is to be analysed.
    pub fn each_sample(&self) -> bool {
        self.reading.each_sample
    }

    /// The files that the options name.
    pub fn files(&self) -> Vec<PathBuf> {
        self.reading.positions.iter().chain(self.choosing.files()).cloned().collect()
    }

    /// Asks for the close-ups, and protects those files.
    pub fn describe(&self, writer: &mut ResultWriter) {
        writer.protect(self.files());
        writer.close_ups(&self.feature);
    }
}

#[derive(Debug, Args, Serialize)]
#[command(next_help_heading = "Reading")]
struct Reading {
    /// The matrix: X, raw or a layer of an .h5ad; filtered or raw in a Space Ranger folder [default: the counts]
    #[arg(long, value_name = "NAME")]
    layer: Option<String>,
    /// Analyse this sample of a merged file
    #[arg(long, value_name = "NAME")]
    sample: Option<String>,
    /// Analyse every sample of a merged file, each into its own folder
    #[arg(long, conflicts_with = "sample")]
    each_sample: bool,
    /// The column that tells a merged file's samples apart
    #[arg(long, value_name = "COLUMN")]
    sample_column: Option<String>,
    /// Take the coordinates from this table, joined by well name
    #[arg(long, value_name = "FILE")]
    positions: Option<PathBuf>,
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
    fn reader(&self) -> Result<SpatialReader> {
        let mut reader = SpatialReader::new()
            .exclude(&self.exclude)
            .include(&self.include)
            .all_wells(self.all_wells);
        reader = self.layer.iter().fold(reader, SpatialReader::layer);
        reader = self.sample.iter().fold(reader, SpatialReader::sample);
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
