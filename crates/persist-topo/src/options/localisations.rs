//! The options that choose which detections are analysed.

use std::path::{Path, PathBuf};

use super::{region, require};
use crate::Result;
use crate::io::{self, Loaded, Role};
use crate::prelude::*;
use crate::results::BatchInput;
use crate::smlm::{Blinks, Filter, Region};
use clap::Args;
use serde::Serialize;

/// The options that read and filter localisations.
#[derive(Debug, Args, Serialize)]
#[command(next_help_heading = "Reading and filtering")]
pub struct LocalisationOptions {
    /// Use 2 or 3 coordinates [default: 3 if there is a z that varies]
    #[arg(long, value_parser = clap::value_parser!(u8).range(2..=3))]
    dims: Option<u8>,
    /// Analyse this channel
    #[arg(long, value_name = "NAME")]
    channel: Option<String>,
    /// Analyse all channels together
    #[arg(long, conflicts_with = "channel")]
    pool_channels: bool,
    /// The unit of the coordinates, if the file does not say: nm, um, mm, m or px
    #[arg(long)]
    unit: Option<String>,
    /// The camera's pixel size
    #[arg(long, value_name = "NM")]
    pixel_size: Option<f64>,
    /// The unit of z alone
    #[arg(long, value_name = "UNIT")]
    z_unit: Option<String>,
    /// Multiply z by this, as to undo a pixel size that was applied twice
    #[arg(long, value_name = "FACTOR")]
    z_scale: Option<f64>,
    /// The column of x coordinates
    #[arg(long, value_name = "COLUMN")]
    x_column: Option<String>,
    /// The column of y coordinates
    #[arg(long, value_name = "COLUMN")]
    y_column: Option<String>,
    /// The column of z coordinates
    #[arg(long, value_name = "COLUMN")]
    z_column: Option<String>,
    /// The column of localisation precisions
    #[arg(long, value_name = "COLUMN")]
    uncertainty_column: Option<String>,
    /// The column of frames
    #[arg(long, value_name = "COLUMN")]
    frame_column: Option<String>,
    /// The column of photon counts
    #[arg(long, value_name = "COLUMN")]
    photons_column: Option<String>,
    /// The column of channels
    #[arg(long, value_name = "COLUMN")]
    channel_column: Option<String>,
    /// The column that is 0 or false for rejected fits
    #[arg(long, value_name = "COLUMN")]
    valid_column: Option<String>,
    /// Leave these unread, even if the file has them
    #[arg(long, value_name = "ROLE,...", value_delimiter = ',', value_parser = ["uncertainty", "frame", "photons", "channel", "valid"])]
    ignore: Vec<String>,
    /// The text encoding, such as windows-1252 [default: UTF-8, or UTF-16 by its mark]
    #[arg(long, value_name = "LABEL")]
    encoding: Option<String>,
    /// Keep detections with at least this many photons
    #[arg(long, value_name = "N")]
    min_photons: Option<f64>,
    /// Keep detections with at most this uncertainty
    #[arg(long, value_name = "LENGTH")]
    max_uncertainty: Option<f64>,
    /// Keep detections from this frame on
    #[arg(long, value_name = "N")]
    first_frame: Option<i64>,
    /// Keep detections up to this frame
    #[arg(long, value_name = "N")]
    last_frame: Option<i64>,
    /// Keep detections in this rectangle
    #[arg(long, value_name = "X0,Y0,X1,Y1", value_delimiter = ',', allow_hyphen_values = true)]
    rectangle: Vec<f64>,
    /// Keep detections in these polygons: a table of vertices, Picasso picks, or an ImageJ .roi file or folder of them. For a region of each input, {} is its path and {name} its name, without the extension
    #[arg(long, value_name = "FILE", conflicts_with = "rectangle")]
    region: Option<PathBuf>,
    /// The unit of the region's coordinates
    #[arg(long, value_name = "UNIT", requires = "region")]
    region_unit: Option<String>,
    /// The pixel size of the image that the region was drawn on
    #[arg(long, value_name = "NM", requires = "region")]
    region_pixel_size: Option<f64>,
    /// Merge detections of consecutive frames within this distance
    #[arg(long, value_name = "LENGTH")]
    merge_blinks: Option<f64>,
    /// Let a molecule be dark for this many frames between merged detections [default: 0]
    #[arg(long, value_name = "N", requires = "merge_blinks")]
    dark_frames: Option<usize>,
}

impl LocalisationOptions {
    /// The file that holds this input's region, if there is one.
    pub fn region_of(&self, input: &Path) -> Option<PathBuf> {
        self.region.as_ref().map(|pattern| BatchInput::new(input).companion(pattern))
    }

    /// Has `read` read the field called `input`, with the column `group` if one is named, and gives
    /// the filter with its region.
    ///
    /// # Errors
    /// If an option is invalid, or the field or its region cannot be read.
    pub fn load(
        &self,
        input: &Path,
        group: Option<&str>,
        read: impl FnOnce(&LocalisationReader) -> Result<Loaded<Detections>, io::Error>,
    ) -> Result<(Loaded<Detections>, Filter)> {
        let reader = group.into_iter().fold(self.reader()?, LocalisationReader::group_by);
        let mut within = self.rectangle()?;
        let field = read(&reader)?;
        if let Some(path) = &self.region_of(input) {
            within = Some(region(reader.read_polygons(path, &field)?.data, path)?);
        }
        Ok((field, within.into_iter().fold(self.filter(), Filter::region)))
    }

    /// An analysis with the blink merging set, and the filter but for its region.
    pub fn analysis(&self, clusterer: Clusterer) -> Analysis {
        let analysis =
            Analysis::new(clusterer).filter(self.filter()).pool_channels(self.pool_channels);
        let blinks = self
            .merge_blinks
            .map(|distance| Blinks::new(distance).dark_frames(self.dark_frames.unwrap_or(0)));
        blinks.into_iter().fold(analysis, Analysis::blinks)
    }

    fn filter(&self) -> Filter {
        let mut filter = self.min_photons.into_iter().fold(Filter::default(), Filter::min_photons);
        filter = self.max_uncertainty.into_iter().fold(filter, Filter::max_uncertainty);
        if self.first_frame.or(self.last_frame).is_some() {
            filter = filter
                .frames(self.first_frame.unwrap_or(i64::MIN)..=self.last_frame.unwrap_or(i64::MAX));
        }
        filter
    }

    /// The reader.
    ///
    /// # Errors
    /// If a unit is unknown.
    pub fn reader(&self) -> Result<LocalisationReader> {
        let mut reader = LocalisationReader::new().pool_channels(self.pool_channels);
        reader = self.dims.map(usize::from).into_iter().fold(reader, LocalisationReader::dims);
        reader = self.channel.iter().fold(reader, LocalisationReader::channel);
        reader = self.pixel_size.into_iter().fold(reader, LocalisationReader::pixel_size);
        reader = self.encoding.iter().fold(reader, LocalisationReader::encoding);
        reader = self.z_scale.into_iter().fold(reader, LocalisationReader::z_scale);
        reader =
            self.region_pixel_size.into_iter().fold(reader, LocalisationReader::region_pixel_size);
        let parse = |unit: &Option<String>| unit.as_deref().map(str::parse).transpose();
        reader = parse(&self.unit)?.into_iter().fold(reader, LocalisationReader::unit);
        reader = parse(&self.z_unit)?.into_iter().fold(reader, LocalisationReader::z_unit);
        reader =
            parse(&self.region_unit)?.into_iter().fold(reader, LocalisationReader::region_unit);
        for (role, name, column) in [
            (Role::X, "x", &self.x_column),
            (Role::Y, "y", &self.y_column),
            (Role::Z, "z", &self.z_column),
            (Role::Uncertainty, "uncertainty", &self.uncertainty_column),
            (Role::Frame, "frame", &self.frame_column),
            (Role::Photons, "photons", &self.photons_column),
            (Role::Channel, "channel", &self.channel_column),
            (Role::Valid, "valid", &self.valid_column),
        ] {
            if let Some(column) = column {
                reader = reader.column(role, column);
            } else if self.ignore.iter().any(|ignored| ignored == name) {
                reader = reader.ignore(role);
            }
        }
        Ok(reader)
    }

    fn rectangle(&self) -> Result<Option<Region>> {
        if let [x0, y0, x1, y1] = self.rectangle[..] {
            return Ok(Some(Region::rectangle([x0, y0], [x1, y1])?));
        }
        require(self.rectangle.is_empty(), "--rectangle takes four numbers, X0,Y0,X1,Y1")?;
        Ok(None)
    }
}
