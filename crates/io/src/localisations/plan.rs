//! Decides which columns to read and how to scale them, and turns them into detections.

use std::collections::BTreeMap;
use std::path::Path;

use persist_topo_core::Detections;

use super::header::{Header, Role};
use super::options::LocalisationReader;
use super::scales::Scales;
use crate::Reading;
use crate::columns::{
    ColumnSource, Columns, Numbers, Rule, Texts, Wanted, categories, flag, to_points,
};
use crate::entries::are_whole;
use crate::error::{At, Error, Result, list, shown};

const LENGTHS: [Role; 4] = [Role::X, Role::Y, Role::Z, Role::Uncertainty];
/// The channel in which N-STORM puts the molecules whose `z` it could not fit.
const REJECTED_CHANNEL: &str = "Z Rejected";

/// Where a flag is among the wanted columns.
#[derive(Debug, Clone, Copy)]
enum Flag {
    Number(usize),
    Text(usize),
}

pub(super) struct Plan {
    pub(super) wanted: Wanted,
    /// Whether the file states a unit for `z`, and the unit of `x` is known.
    pub(super) has_z_unit: bool,
    /// For each numeric role, the places and scales of the columns whose mean it is.
    numbers: BTreeMap<Role, Vec<(usize, f64)>>,
    channel: Option<usize>,
    group: Option<usize>,
    valid: Option<Flag>,
    /// The place of the channels, unless the rejected ones were asked for.
    rejecting_channel: Option<usize>,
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
        let groups_by_channel =
            group.is_some_and(|group| roles.get(&Role::Channel) == Some(&vec![group]));
        if let Some(group) = group {
            reading.columns.insert("group", names[group].clone());
            // Grouping by channel keeps the channels apart already.
            if options.channel.is_none() && groups_by_channel {
                roles.remove(&Role::Channel);
            }
        }

        let scales = Scales::new(options, &header, roles[&Role::X][0], table, reading)?;
        let mut wanted = Wanted::default();
        let (mut numbers, mut channel, mut valid) = (BTreeMap::<_, Vec<_>>::new(), None, None);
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
                    Role::Valid => {
                        valid = Some(match table.is_text(column) {
                            true => Flag::Text(wanted.text(column)),
                            false => Flag::Number(wanted.number(column, Rule::Finite)),
                        });
                        continue;
                    }
                    _ => Rule::Finite,
                };
                let scale = if LENGTHS.contains(&role) {
                    scales.of(role, column, &names[column], reading)?
                } else {
                    1.0
                };
                numbers.entry(role).or_default().push((wanted.number(column, rule), scale));
            }
        }
        let is_used = |c: usize| group == Some(c) || roles.values().any(|used| used.contains(&c));
        let unused = (0..names.len()).filter(|&c| !is_used(c) && !names[c].is_empty());
        reading.leave_out_named("columns not used", unused.map(|c| names[c].clone()).collect());
        let group = group.map(|column| wanted.text(column));
        let wants_rejected = options.channel.as_deref() == Some(REJECTED_CHANNEL);
        Ok(Self {
            wanted,
            has_z_unit: reading.nanometres
                && roles.get(&Role::Z).is_some_and(|z| scales.stated(Role::Z, z[0]).is_some()),
            numbers,
            channel,
            group,
            valid,
            rejecting_channel: channel
                .or(group.filter(|_| groups_by_channel))
                .filter(|_| !wants_rejected),
            needs_z: options.dims == Some(3),
        })
    }

    /// The rows to keep, if the exporter rejected some.
    fn accepted(
        &self,
        columns: &Columns,
        path: &Path,
        reading: &mut Reading,
    ) -> Result<Option<Vec<u32>>> {
        let channels = self.rejecting_channel.map(|place| &columns.texts[place]);
        let is_invalid = |row: usize| match self.valid {
            Some(Flag::Number(place)) => columns.numbers[place].values[row] == 0.0,
            Some(Flag::Text(place)) => flag(columns.texts[place].get(row)) == Some(false),
            None => false,
        };
        let is_rejected =
            |row| is_invalid(row) || channels.is_some_and(|c| c.get(row) == REJECTED_CHANNEL);
        let rows = columns.numbers[0].values.len();
        if (self.valid.is_none() && channels.is_none()) || !(0..rows).any(is_rejected) {
            return Ok(None);
        }
        if (0..rows).all(is_invalid) {
            let name = shown(&reading.columns["valid"]);
            let problem = format!("column {name} rejects every row; to keep them, ignore `valid`");
            return Err(Error::needs(path, problem, "ignore"));
        }
        let kept: Vec<_> =
            (0..rows).filter(|&row| !is_rejected(row)).map(|row| row as u32).collect();
        if kept.is_empty() {
            return Err(Error::choose(
                path,
                "every fit was rejected",
                "channel",
                vec![REJECTED_CHANNEL.to_owned()],
            ));
        }
        reading.leave_out("fits that the exporter rejected", rows - kept.len(), Vec::new());
        Ok(Some(kept))
    }

    pub(super) fn detections(
        &self,
        columns: &mut Columns,
        path: &Path,
        reading: &mut Reading,
    ) -> Result<Detections> {
        let accepted = self.accepted(columns, path, reading)?;
        let mut take = |role: Role| -> Option<Numbers> {
            let parts = self.numbers.get(&role)?;
            let share = 1.0 / parts.len() as f64;
            let scaled = parts.iter().map(|&(place, scale)| {
                let mut part = columns.take_numbers(place);
                if let Some(rows) = &accepted {
                    part = part.select(
                        rows,
                        self.wanted.numbers[place].1,
                        &reading.columns[role.name()],
                        path,
                    );
                }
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
        // A merged blink or a cluster's centre has the mean of its frames.
        let are_means = frames.as_ref().is_some_and(|frames| !are_whole(frames));
        let nearest = |frame: f64| if are_means { frame.round() as i64 } else { frame as i64 };
        detections.frame = frames.map(|frames| frames.into_iter().map(nearest).collect());
        // No analysis needs a photon count, so a gap there is counted and not refused.
        detections.photons = take(Role::Photons).map(|photons| photons.values);
        reading.missing_values = detections.photons.iter().flatten().filter(|p| p.is_nan()).count();
        detections.nanometres = reading.nanometres;
        if are_means {
            reading.choose("frames", "rounded to whole numbers");
        }
        let labels = |texts: &Texts| match &accepted {
            Some(rows) => categories(rows.iter().map(|&row| texts.get(row as usize))),
            None => categories(texts.iter()),
        };
        let labels = |place: usize| labels(&columns.texts[place]);
        detections.channel = self.channel.map(labels);
        detections.group = self.group.map(labels);
        if let Some(rows) = accepted {
            detections.rows = rows;
        }
        Ok(detections)
    }
}

fn find_roles(
    options: &LocalisationReader,
    header: &Header<'_>,
    table: &dyn ColumnSource,
) -> Result<BTreeMap<Role, Vec<usize>>> {
    let mut roles = BTreeMap::new();
    for role in LENGTHS.into_iter().chain([Role::Frame, Role::Photons, Role::Channel, Role::Valid])
    {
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
