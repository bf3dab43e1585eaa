//! The settings of the localisation reader.

use std::collections::BTreeMap;

use persist_topo_core::{Error as CoreError, Progress};

use super::header::Role;
use super::unit::Unit;
use crate::error::Result;
use crate::source::check_encoding;

/// Reads a localisation table: plain, ThunderSTORM, Picasso, N-STORM, Elyra, ONI, SMAP, MINFLUX,
/// rapidSTORM, DECODE or Vutara. The exporter is recognised from the contents.
///
/// Lengths with a known unit are converted to nanometres. Detections stay in input order and keep
/// their row numbers, and any row that is left out is counted in the [`Reading`](crate::Reading).
///
/// ```
/// use persist_topo::io::LocalisationReader;
///
/// let folder = std::env::temp_dir().join("persist-topo-localisations-options");
/// std::fs::create_dir_all(&folder)?;
/// let path = folder.join("cell.csv");
/// std::fs::write(&path, "X (um);Y (um);Channel\n1,5;2,25;red\n3,5;4;green\n")?;
/// let loaded = LocalisationReader::new().channel("green").read(&path)?;
/// assert_eq!(loaded.data.coordinates, persist_topo::ndarray::array![[3500.0, 4000.0]]);
/// assert_eq!(loaded.data.rows, [1]);
/// assert!(loaded.reading.nanometres);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct LocalisationReader {
    /// `None` leaves the role unread.
    pub(super) columns: BTreeMap<Role, Option<String>>,
    pub(super) unit: Option<Unit>,
    pub(super) pixel_size: Option<f64>,
    /// Serves columns that are stated to be in pixels, without making others so.
    pub(super) default_pixel_size: Option<f64>,
    pub(super) z_unit: Option<Unit>,
    pub(super) z_scale: Option<f64>,
    pub(super) region_unit: Option<Unit>,
    pub(super) region_pixel_size: Option<f64>,
    pub(super) channel: Option<String>,
    pub(super) pool_channels: bool,
    pub(super) group_by: Option<String>,
    pub(super) dims: Option<usize>,
    pub(super) encoding: Option<String>,
    pub(super) progress: Progress,
}

impl LocalisationReader {
    /// A reader that makes every choice from the file.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes a role from this column. Columns without a header are called `1`, `2` and so on.
    pub fn column(mut self, role: Role, name: impl Into<String>) -> Self {
        self.columns.insert(role, Some(name.into()));
        self
    }

    /// Leaves an optional role unread, even if a column has its name.
    pub fn ignore(mut self, role: Role) -> Self {
        self.columns.insert(role, None);
        self
    }

    /// States the unit of `x`, and of every length that the file gives in the same unit or in none.
    pub fn unit(mut self, unit: Unit) -> Self {
        self.unit = Some(unit);
        self
    }

    /// States the camera's pixel size in nanometres. Lengths with no unit are then pixels.
    pub fn pixel_size(mut self, nanometres: f64) -> Self {
        self.pixel_size = Some(nanometres);
        self
    }

    /// States the unit of `z` alone. Its spread is then not questioned.
    pub fn z_unit(mut self, unit: Unit) -> Self {
        self.z_unit = Some(unit);
        self
    }

    /// Multiplies `z` by this as well as by its unit, as when an export applied the pixel size to a
    /// `z` that was in nanometres already. Its spread is then not questioned.
    pub fn z_scale(mut self, factor: f64) -> Self {
        self.z_scale = Some(factor);
        self
    }

    /// States the unit of a region's coordinates.
    pub fn region_unit(mut self, unit: Unit) -> Self {
        self.region_unit = Some(unit);
        self
    }

    /// States the pixel size, in nanometres, of the image that a region was drawn on.
    pub fn region_pixel_size(mut self, nanometres: f64) -> Self {
        self.region_pixel_size = Some(nanometres);
        self
    }

    /// Keeps only this channel.
    pub fn channel(mut self, name: impl Into<String>) -> Self {
        self.channel = Some(name.into());
        self
    }

    /// Keeps all channels together, where by default several channels are an error.
    pub fn pool_channels(mut self, pool: bool) -> Self {
        self.pool_channels = pool;
        self
    }

    /// Reads this column as [`Detections::group`](persist_topo_core::Detections::group). Rows where it is missing are left out.
    pub fn group_by(mut self, column: impl Into<String>) -> Self {
        self.group_by = Some(column.into());
        self
    }

    /// Asks for 2 or 3 coordinates. By default there are 3 if there is a `z` that varies.
    pub fn dims(mut self, dims: usize) -> Self {
        self.dims = Some(dims);
        self
    }

    /// States the text encoding, such as `windows-1252`. By default it is UTF-8, or UTF-16 by BOM.
    pub fn encoding(mut self, label: impl Into<String>) -> Self {
        self.encoding = Some(label.into());
        self
    }

    /// Reports how much of the file has been read, and lets the caller cancel.
    pub fn progress(mut self, progress: Progress) -> Self {
        self.progress = progress;
        self
    }

    /// Checks the settings, as [`read`](Self::read) does.
    ///
    /// # Errors
    /// If a pixel size, the scale of `z` or the number of coordinates is out of range, or the encoding is unknown.
    pub fn check(self) -> Result<Self> {
        self.check_settings().map(|()| self)
    }

    pub(super) fn check_settings(&self) -> Result<()> {
        let factors = [
            ("the pixel size", self.pixel_size),
            ("the scale of z", self.z_scale),
            ("the region's pixel size", self.region_pixel_size),
        ];
        for (name, factor) in factors {
            factor.map(|factor| CoreError::check_positive(name, factor)).transpose()?;
        }
        if let Some(dims) = self.dims {
            CoreError::check("dims", dims as f64, matches!(dims, 2 | 3), "2 or 3")?;
        }
        check_encoding(self.encoding.as_deref())
    }
}
