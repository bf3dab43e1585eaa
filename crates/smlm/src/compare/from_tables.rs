//! A field from the tables of a stored result.

use persist_topo_core::{Bar, Column, End, Table};

use super::sample::{AVERAGED, Cluster, FieldSample, Kind, Profile};
use crate::{Configuration, Error, Input, ShapeKind, Vote};

impl FieldSample {
    /// A field with this [clusters table](crate::FieldResult::clusters_table), as read back from a
    /// file. A table does not say how it was made, so give that with [`parameters`](Self::parameters).
    ///
    /// # Errors
    /// If the table has no `detections`, or a measurement is not a number.
    pub fn new(name: &str, group: &str, clusters: &Table) -> Result<Self, Error> {
        if clusters.rows() > 0 {
            clusters.numbers("detections")?;
        }
        let sizes =
            AVERAGED.iter().map(|name| numbers(clusters, name)).collect::<Result<Vec<_>, _>>()?;
        let full = configurations(clusters, ["holes", "voids"])?;
        let consensus = configurations(clusters, ["consensus_holes", "consensus_voids"])?;
        let (agreement, radii) =
            (numbers(clusters, "agreement")?, numbers(clusters, "ring_radius")?);
        let shapes = shapes(clusters);
        let cluster = |row: usize| Cluster {
            sizes: std::array::from_fn(|measure| sizes[measure][row]),
            configurations: [
                full[row],
                consensus[row],
                consensus[row].filter(|_| agreement[row] > Some(Vote::CONFIDENT)),
            ],
            shape: shapes[row],
            ring_radius: radii[row].filter(|_| shapes[row].is_some_and(ShapeKind::is_hollow)),
        };
        let flags = clusters.flags("fiducial").unwrap_or_default();
        let (markers, structures): (Vec<_>, Vec<_>) =
            (0..clusters.rows()).partition(|&row| flags.get(row) == Some(&Some(true)));
        let dims = 2 + usize::from(clusters.column("z").is_some());
        Ok(Self {
            fiducial_detections: markers.iter().filter_map(|&row| sizes[0][row]).sum::<f64>()
                as usize,
            ..Self::of(name, group, dims, structures.into_iter().map(cluster).collect())
        })
    }

    /// Adds the field's [bars table](crate::FieldResult::bars_table), for the pooled diagrams.
    ///
    /// # Errors
    /// If a dimension, birth or death is not a number.
    pub fn bars(mut self, bars: &Table) -> Result<Self, Error> {
        let (dims, births, deaths) =
            (numbers(bars, "dim")?, numbers(bars, "birth")?, numbers(bars, "death")?);
        let censored = bars.flags("censored").unwrap_or_default();
        let bar = |row: usize| {
            let mut bar = Bar::finite(dims[row]? as usize, births[row]?, deaths[row]?);
            if deaths[row]?.is_infinite() {
                bar.end = End::Essential;
            } else if censored.get(row) == Some(&Some(true)) {
                bar.end = End::Censored(deaths[row]?);
            }
            Some(bar).filter(|bar| (1..=2).contains(&bar.dim) && bar.birth.is_finite())
        };
        self.bars = (0..bars.rows()).filter_map(bar).collect();
        Ok(self)
    }

    /// Adds a table of radial profiles, [by shape](crate::FieldResult::shape_radial_table) or
    /// [by configuration](crate::FieldResult::radial_table).
    ///
    /// # Errors
    /// If a count, radius or share is not a number.
    pub fn profiles(mut self, table: &Table) -> Result<Self, Error> {
        let (clusters, radii) = (numbers(table, "clusters")?, numbers(table, "radius")?);
        let by_holes = configurations(table, ["holes", "voids"])?
            .into_iter()
            .map(|c| c.map(Kind::Configuration));
        let kinds =
            shapes(table).into_iter().zip(by_holes).map(|(shape, c)| shape.map(Kind::Shape).or(c));
        let (kinds, shares): (Vec<_>, _) = (kinds.collect(), numbers(table, "share")?);
        let profile = |bins: &[usize]| {
            let first = bins[0];
            Some(Profile {
                kind: kinds[first]?,
                clusters: clusters[first]? as usize,
                bin_width: Some(2.0 * radii[first]?)
                    .filter(|width| width.is_normal() && *width > 0.0)?,
                share: bins.iter().map(|&row| shares[row].unwrap_or(0.0)).collect(),
            })
        };
        let rows: Vec<_> = (0..table.rows()).collect();
        self.profiles.extend(rows.chunk_by(|&a, &b| kinds[a] == kinds[b]).filter_map(profile));
        Ok(self)
    }
}

fn configurations(
    table: &Table,
    [holes, voids]: [&str; 2],
) -> Result<Vec<Option<Configuration>>, Input> {
    let of = |(holes, voids): (Option<f64>, Option<f64>)| {
        Some(Configuration { holes: holes? as usize, voids: voids.unwrap_or(0.0) as usize })
    };
    Ok(numbers(table, holes)?.into_iter().zip(numbers(table, voids)?).map(of).collect())
}

fn shapes(table: &Table) -> Vec<Option<ShapeKind>> {
    let names = table.text("shape").unwrap_or_default();
    let kind = |name: &String| ShapeKind::ALL.into_iter().find(|kind| kind.name() == name);
    (0..table.rows()).map(|row| names.get(row).and_then(kind)).collect()
}

/// A column's numbers, all missing if it is absent or blank. A reader cannot type a blank column.
fn numbers(table: &Table, name: &str) -> Result<Vec<Option<f64>>, Input> {
    let is_blank = match table.column(name) {
        Some(Column::Text(cells)) => cells.iter().all(String::is_empty),
        Some(Column::Boolean(cells)) => cells.iter().all(Option::is_none),
        column => column.is_none(),
    };
    let numbers = if is_blank { vec![f64::NAN; table.rows()] } else { table.numbers(name)? };
    Ok(numbers.into_iter().map(|value| Some(value).filter(|value| !value.is_nan())).collect())
}
