//! Localisation tables from any exporter.

mod header;
mod options;
mod picasso;
mod plan;
mod region;
mod unit;

use std::path::Path;

pub use header::Role;
use header::{Exporter, Header};
pub use options::LocalisationReader;
use persist_topo_core::{Categories, Detections};
use plan::Plan;
pub use unit::Unit;

use crate::columns::ColumnSource;
use crate::error::{Error, Result, shown};
use crate::names::same_label;
use crate::source::{Kind, Source};
use crate::table::open_table;
use crate::text::{TextTable, is_missing};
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
        let source = Source::tracked(path, self.encoding.as_deref(), &self.progress)?;
        let chosen_x = self.columns.get(&Role::X).and_then(Option::as_deref);
        let is_header = |names: &[String]| match chosen_x.filter(|x| x.parse::<f64>().is_err()) {
            Some(x) => Header::new(names, path).find_named(x).is_ok(),
            None => Header::recognises(names),
        };
        match source.kind {
            #[cfg(feature = "hdf5")]
            Kind::Hdf5 => Ok(Box::new(crate::hdf5::Records::open(path, &self.progress)?)),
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
