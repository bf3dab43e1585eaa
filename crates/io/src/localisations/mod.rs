//! Localisation tables from any exporter.

mod header;
mod open;
mod options;
mod picasso;
mod plan;
mod plausibility;
mod region;
mod scales;
mod unit;
mod verbatim;

use std::path::Path;

pub use header::Role;
pub use options::LocalisationReader;
use persist_topo_core::{Categories, Detections};
use plan::Plan;
pub use unit::Unit;

use crate::array::{Array, ArrayTable};
use crate::columns::ColumnSource;
use crate::error::{Error, Result, shown};
use crate::names::same_label;
use crate::source::Source;
use crate::text::is_missing;
use crate::{Loaded, Reading};

impl LocalisationReader {
    /// Reads a file.
    ///
    /// # Errors
    /// If a setting is invalid, the file is unreadable or has a bad cell, or it is ambiguous until
    /// a setting is stated ([`Error::Choose`], [`Error::Needs`]).
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Loaded<Detections>> {
        self.check_settings()?;
        let path = path.as_ref();
        let mut reading = Reading::default();
        reading.add_file(path);
        let source = Source::tracked(path, self.encoding.as_deref(), &self.progress)?;
        let mut table = self.open(source, &mut reading)?;
        self.detections(table.as_mut(), reading)
    }

    /// As [`read`](Self::read) would read a file with these columns. Messages call the table by `name`.
    ///
    /// # Errors
    /// As `read`, or if the columns differ in length.
    ///
    /// ```
    /// use persist_topo::ndarray::array;
    ///
    /// let (x, y) = (array![1.5], array![2.0]);
    /// let reader = persist_topo::io::LocalisationReader::new();
    /// let loaded = reader.read_columns("cell", &[("x [um]", &x), ("y [um]", &y)])?;
    /// assert_eq!(loaded.data.coordinates, array![[1500.0, 2000.0]]);
    /// # Ok::<(), persist_topo::io::Error>(())
    /// ```
    pub fn read_columns(
        &self,
        name: &str,
        columns: &[(&str, &dyn Array)],
    ) -> Result<Loaded<Detections>> {
        self.check_settings()?;
        self.detections(&mut ArrayTable::new(Path::new(name), columns)?, Reading::default())
    }

    fn detections(
        &self,
        table: &mut dyn ColumnSource,
        mut reading: Reading,
    ) -> Result<Loaded<Detections>> {
        let path = &table.path().to_owned();
        let plan = Plan::new(self, table, &mut reading)?;
        let all = plan.detections(&mut table.read(&plan.wanted)?, path, &mut reading)?;
        let mut data = self.select(all, path, &mut reading)?;

        if self.unit.is_none() && reading.scale == Unit::Metre.nanometres(None) {
            plausibility::check_metres(&data, path)?;
        }
        if self.dims.is_none() && data.dims() == 3 {
            plausibility::drop_flat_z(&mut data, &mut reading);
        }
        if data.dims() == 3 && self.z_unit.is_none() && self.z_scale.is_none() {
            plausibility::check_z(&data, plan.has_z_unit, path, &reading)?;
        }
        plausibility::note_whole_pixels(&data, &mut reading);
        reading.choose("dims", data.dims());
        Ok(Loaded { data, reading })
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
                return Err(Error::needs(
                    path,
                    "a channel was chosen, but no column has channels",
                    "channel column",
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
