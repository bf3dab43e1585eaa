//! Decides which columns to read and how to scale them, and turns them into detections.

use std::collections::BTreeMap;
use std::path::Path;

use persist_topo_core::Detections;

use super::header::{Exporter, Header};
use super::{LocalisationReader, Role, Unit, picasso};
use crate::Reading;
use crate::columns::{ColumnSource, Columns, Numbers, Rule, Wanted, categories, to_points};
use crate::error::{At, Error, Result, list, shown};

const LENGTHS: [Role; 4] = [Role::X, Role::Y, Role::Z, Role::Uncertainty];

pub(super) struct Plan {
    pub(super) wanted: Wanted,
    /// For each numeric role, the places and scales of the columns whose mean it is.
    numbers: BTreeMap<Role, Vec<(usize, f64)>>,
    channel: Option<usize>,
    group: Option<usize>,
    needs_z: bool,
}

impl Plan {
    pub(super) fn new(
        options: &LocalisationReader,
        table: &dyn ColumnSource,
        reading: &mut Reading,
    ) -> Result<Self> {
        let (names, path) = (table.names(), table.path());
        let header = Header::new(names, path);
        reading.format = header.exporter().name();
        let mut roles = find_roles(options, &header, table)?;
        let group = options.group_by.as_deref().map(|name| header.find_named(name)).transpose()?;
        if let Some(group) = group {
            reading.columns.insert("group", names[group].clone());
            // Grouping by channel keeps the channels apart already.
            if options.channel.is_none() && roles.get(&Role::Channel) == Some(&vec![group]) {
                roles.remove(&Role::Channel);
            }
        }

        let mut scales = Scales::new(options, &header, roles[&Role::X][0], table, reading)?;
        let mut wanted = Wanted::default();
        let (mut numbers, mut channel) = (BTreeMap::<_, Vec<_>>::new(), None);
        for (&role, columns) in &roles {
            let used: Vec<_> = columns.iter().map(|&column| names[column].as_str()).collect();
            reading.columns.insert(role.name(), used.join(" and "));
            for &column in columns {
                let rule = match role {
                    Role::Channel => {
                        channel = Some(wanted.text(column));
                        continue;
                    }
                    Role::Uncertainty => Rule::NotNegative,
                    Role::Frame => Rule::Whole,
                    _ => Rule::Finite,
                };
                let scale = scales.of(role, column, &names[column], reading)?;
                numbers.entry(role).or_default().push((wanted.number(column, rule), scale));
            }
        }
        let is_used = |c: usize| group == Some(c) || roles.values().any(|used| used.contains(&c));
        let unused = (0..names.len()).filter(|&c| !is_used(c) && !names[c].is_empty());
        reading.leave_out_named("columns not used", unused.map(|c| names[c].clone()).collect());
        let group = group.map(|column| wanted.text(column));
        Ok(Self { wanted, numbers, channel, group, needs_z: options.dims == Some(3) })
    }

    pub(super) fn detections(
        &self,
        mut columns: Columns,
        path: &Path,
        reading: &mut Reading,
    ) -> Result<Detections> {
        let mut take = |role: Role| -> Option<Numbers> {
            let parts = self.numbers.get(&role)?;
            let share = 1.0 / parts.len() as f64;
            let scaled = parts.iter().map(|&(place, scale)| {
                let mut part = columns.take_numbers(place);
                if scale * share != 1.0 {
                    part.values.iter_mut().for_each(|value| *value *= scale * share);
                }
                part
            });
            let mean = scaled.reduce(|mut sum, part| {
                sum.values.iter_mut().zip(part.values).for_each(|(sum, value)| *sum += value);
                Numbers { first_error: sum.first_error.or(part.first_error), ..sum }
            })?;
            let required = matches!(role, Role::X | Role::Y) || (role == Role::Z && self.needs_z);
            if !required && mean.is_blank() {
                let name = reading.columns.remove(role.name());
                reading.leave_out_named("columns that are empty", name.into_iter().collect());
                return None;
            }
            Some(mean)
        };
        let axes = [Role::X, Role::Y, Role::Z].into_iter().filter_map(&mut take);
        let axes = axes.map(Numbers::valid).collect::<Result<Vec<_>>>()?;
        let mut detections = Detections::from_coordinates(to_points(&axes, path)?).at(path)?;
        drop(axes);
        detections.uncertainty = take(Role::Uncertainty).map(Numbers::valid).transpose()?;
        let frames = take(Role::Frame).map(Numbers::valid).transpose()?;
        detections.frame = frames.map(|frames| frames.into_iter().map(|f| f as i64).collect());
        // No analysis needs a photon count, so a gap there is counted and not refused.
        detections.photons = take(Role::Photons).map(|photons| photons.values);
        reading.missing_values = detections.photons.iter().flatten().filter(|p| p.is_nan()).count();
        let labels = |place: usize| categories(columns.texts[place].iter());
        detections.channel = self.channel.map(labels);
        detections.group = self.group.map(labels);
        Ok(detections)
    }
}

fn find_roles(
    options: &LocalisationReader,
    header: &Header<'_>,
    table: &dyn ColumnSource,
) -> Result<BTreeMap<Role, Vec<usize>>> {
    let mut roles = BTreeMap::new();
    for role in LENGTHS.into_iter().chain([Role::Frame, Role::Photons, Role::Channel]) {
        let columns = match options.columns.get(&role) {
            _ if role == Role::Z && options.dims == Some(2) => Vec::new(),
            Some(Some(name)) => vec![header.find_named(name)?],
            Some(None) => Vec::new(),
            None => match header.find(role)? {
                None if role == Role::Uncertainty => header.precision_pair()?,
                found => found.into_iter().collect(),
            },
        };
        if !columns.is_empty() {
            roles.insert(role, columns);
        } else if role <= Role::Y || (role == Role::Z && options.dims == Some(3)) {
            let (role, names) = (role.name(), list(table.names()));
            let problem = format!("no column is called `{role}`; choose its column from {names}");
            return Err(Error::needs(table.path(), problem, format!("{role} column")));
        }
    }
    Ok(roles)
}

/// Finds the nanometres in one unit of each length.
struct Scales<'a> {
    header: &'a Header<'a>,
    exporter: Exporter,
    path: &'a Path,
    /// The unit of `x` by the file, and the one in use.
    x_stated: Option<Unit>,
    x_used: Option<Unit>,
    overridden: bool,
    pixel_size: Option<f64>,
}

impl<'a> Scales<'a> {
    fn new(
        options: &LocalisationReader,
        header: &'a Header<'a>,
        x: usize,
        table: &'a dyn ColumnSource,
        reading: &mut Reading,
    ) -> Result<Self> {
        let (exporter, path) = (header.exporter(), table.path());
        let x_stated = header.unit(x).or(exporter.unit(Role::X));
        let x_used = options.unit.or(x_stated).or(options.pixel_size.map(|_| Unit::Pixel));
        reading.nanometres = x_used.is_some();
        reading.choose("unit", x_used.map_or("not stated".to_owned(), |unit| unit.to_string()));
        let mut pixel_size = options.pixel_size;
        if pixel_size.is_none() && exporter == Exporter::Picasso {
            pixel_size = picasso::pixel_size(path, reading)?.or_else(|| table.picasso_pixel_size());
        }
        let overridden = options.unit.is_some();
        Ok(Self { header, exporter, path, x_stated, x_used, overridden, pixel_size })
    }

    fn of(&mut self, role: Role, column: usize, name: &str, reading: &mut Reading) -> Result<f64> {
        if !LENGTHS.contains(&role) {
            return Ok(1.0);
        }
        if !self.overridden {
            self.header.check_unit(column)?;
        }
        let stated = self.header.unit(column).or(self.exporter.unit(role));
        let unit = if stated.is_none() || stated == self.x_stated { self.x_used } else { stated };
        let Some(unit) = unit else { return Ok(1.0) };
        if self.x_used.is_none() && unit != Unit::Nanometre {
            let problem = format!("column {} has a unit, but x has none; state it", shown(name));
            return Err(Error::invalid(self.path, problem));
        }
        let scale = unit.nanometres(self.pixel_size).ok_or_else(|| {
            let hint = match self.exporter {
                Exporter::Picasso => ", or put Picasso's YAML file with `Pixelsize` beside it",
                _ => "",
            };
            let name = shown(name);
            let problem = format!("column {name} is in pixels; state the pixel size in nm{hint}");
            Error::needs(self.path, problem, "pixel size")
        })?;
        if unit == Unit::Pixel {
            reading.choose("pixel size", format!("{scale} nm"));
        }
        Ok(scale)
    }
}
