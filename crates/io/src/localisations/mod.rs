//! Localisation tables from any exporter.

mod header;
mod picasso;
mod plan;
mod region;
mod unit;

use std::collections::BTreeMap;
use std::path::Path;

pub use header::Role;
use header::{Exporter, Header};
use persist_topo_core::{Categories, Detections, Error as CoreError};
use plan::Plan;
pub use unit::Unit;

use crate::columns::{ColumnSource, open_table};
use crate::error::{Error, Result, shown};
use crate::names::same_label;
use crate::source::{Kind, Source};
use crate::text::{TextTable, is_missing};
use crate::{Loaded, Reading};

/// Reads a localisation table: plain, ThunderSTORM, Picasso, N-STORM, Elyra, ONI, SMAP, MINFLUX or
/// rapidSTORM. The exporter is recognised from the contents.
///
/// Lengths with a known unit are converted to nanometres. Detections stay in input order and keep
/// their row numbers, and any row that is left out is counted in the [`Reading`].
///
/// ```
/// use persist_topo_io::LocalisationReader;
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("cell.csv");
/// std::fs::write(&path, "X (um);Y (um);Channel\n1,5;2,25;red\n3,5;4;green\n")?;
/// let loaded = LocalisationReader::new().channel("green").read(&path)?;
/// assert_eq!(loaded.data.coordinates, ndarray::array![[3500.0, 4000.0]]);
/// assert_eq!(loaded.data.rows, [1]);
/// assert!(loaded.reading.nanometres);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct LocalisationReader {
    /// `None` leaves the role unread.
    columns: BTreeMap<Role, Option<String>>,
    unit: Option<Unit>,
    pixel_size: Option<f64>,
    channel: Option<String>,
    pool_channels: bool,
    group_by: Option<String>,
    dims: Option<usize>,
    encoding: Option<String>,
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

    /// Reads this column as [`Detections::group`]. Rows where it is missing are left out.
    pub fn group_by(mut self, column: impl Into<String>) -> Self {
        self.group_by = Some(column.into());
        self
    }

    /// Asks for 2 or 3 coordinates. By default there are 3 if a `z` column is not all zero.
    pub fn dims(mut self, dims: usize) -> Self {
        self.dims = Some(dims);
        self
    }

    /// States the text encoding, such as `windows-1252`. By default it is UTF-8, or UTF-16 by BOM.
    pub fn encoding(mut self, label: impl Into<String>) -> Self {
        self.encoding = Some(label.into());
        self
    }

    /// Reads a file.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Loaded<Detections>> {
        let path = path.as_ref();
        if let Some(size) = self.pixel_size {
            CoreError::check_positive("the pixel size", size)?;
        }
        if let Some(dims) = self.dims {
            CoreError::check("dims", dims as f64, matches!(dims, 2 | 3), "2 or 3")?;
        }
        let mut reading = Reading::default();
        reading.add_file(path);
        let mut table = self.open(path, &mut reading)?;
        let plan = Plan::new(self, table.as_ref(), &mut reading)?;
        let columns = table.read(&plan.wanted)?;
        let all = plan.detections(columns, path, &mut reading)?;
        let mut data = self.select(all, path, &mut reading)?;

        let coordinates = &data.coordinates;
        if self.dims.is_none()
            && data.dims() == 3
            && coordinates.column(2).iter().all(|&z| z == 0.0)
        {
            data.coordinates = coordinates.slice_axis(ndarray::Axis(1), (..2).into()).to_owned();
            let name = reading.columns.remove("z");
            reading.leave_out_named("columns that are all zero", name.into_iter().collect());
        }
        reading.choose("dims", data.dims());
        Ok(Loaded { data, reading })
    }

    fn open(&self, path: &Path, reading: &mut Reading) -> Result<Box<dyn ColumnSource>> {
        let source = Source::open(path, self.encoding.as_deref())?;
        let chosen_x = self.columns.get(&Role::X).and_then(Option::as_deref);
        let is_header = |names: &[String]| match chosen_x.filter(|x| x.parse::<f64>().is_err()) {
            Some(x) => Header::new(names, path).find_named(x).is_ok(),
            None => Header::recognises(names),
        };
        match source.kind {
            #[cfg(feature = "hdf5")]
            Kind::Hdf5 => Ok(Box::new(crate::hdf5::Records::open(path)?)),
            #[cfg(not(feature = "hdf5"))]
            Kind::Hdf5 => Err(Error::needs_feature(path, "hdf5")),
            Kind::Parquet => open_table(source, &is_header),
            _ => {
                let mut table = TextTable::open(source, &is_header)?;
                let first_line = table.preamble().first().map_or("", String::as_str);
                match header::rapidstorm_names(first_line, path)? {
                    Some(names) => table.rename(names),
                    None => table.describe(reading),
                }
                if table.names() == ["1", "2"] {
                    table.rename(vec!["x".to_owned(), "y".to_owned()]);
                }
                if Header::new(table.names(), path).exporter() == Exporter::Elyra {
                    table.end_at_nul();
                }
                Ok(Box::new(table))
            }
        }
    }

    /// The code of the one channel to keep, or `None` to keep every row.
    fn chosen_channel(&self, channels: &Categories, path: &Path) -> Result<Option<u32>> {
        let names = &channels.names;
        let problem = match &self.channel {
            Some(wanted) => {
                let exact = names.iter().position(|name| name == wanted);
                match exact.or_else(|| names.iter().position(|name| same_label(name, wanted))) {
                    Some(code) => return Ok(Some(code as u32)),
                    None => format!("there is no channel {}", shown(wanted)),
                }
            }
            None if names.len() < 2 || self.pool_channels => return Ok(None),
            None => format!("there are {} channels", names.len()),
        };
        Err(Error::choose(path, problem, "channel", names.clone()))
    }

    /// Leaves out other channels and rows with no group.
    fn select(&self, all: Detections, path: &Path, reading: &mut Reading) -> Result<Detections> {
        let mut kept: Option<Vec<usize>> = None;
        let mut keep = |what, keeps: &dyn Fn(usize) -> bool, reading: &mut Reading| {
            let rows = kept.get_or_insert_with(|| (0..all.len()).collect());
            let before = rows.len();
            rows.retain(|&row| keeps(row));
            reading.leave_out(what, before - rows.len(), Vec::new());
        };
        match &all.channel {
            Some(channels) => match self.chosen_channel(channels, path)? {
                Some(code) => {
                    reading.choose("channel", &channels.names[code as usize]);
                    keep("rows of other channels", &|row| channels.codes[row] == code, reading);
                }
                None => reading.choose("channel", channels.names.join(" + ")),
            },
            None if self.channel.is_some() => {
                return Err(Error::invalid(
                    path,
                    "a channel was chosen, but no column has channels",
                ));
            }
            None => {}
        }
        if let Some(groups) = &all.group {
            let named: Vec<_> = groups.names.iter().map(|n| !is_missing(n.as_bytes())).collect();
            if named.contains(&false) {
                keep("rows with no group", &|row| named[groups.codes[row] as usize], reading);
            }
        }
        let Some(rows) = kept.filter(|rows| rows.len() < all.len()) else { return Ok(all) };
        let mut some = all.select(&rows);
        // Names that no row has any more would become empty clusters.
        for labels in some.channel.iter_mut().chain(&mut some.group) {
            let used = labels.codes.iter().map(|&code| labels.names[code as usize].as_str());
            *labels = crate::columns::categories(used);
        }
        Ok(some)
    }
}
