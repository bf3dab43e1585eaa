//! Chooses and reads the columns of a table that describe the wells.

use std::path::Path;

use super::annotations::AnnotationColumns;
use super::options::SpatialReader;
use super::samples::{SampleColumns, SampleHints};
use super::vocabulary::{COORDINATES, SITE_COLUMNS};
use super::wells::Wells;
use crate::Reading;
use crate::columns::{ColumnSource, Columns, Rule, Texts, Wanted, flag};
use crate::error::{Error, Result, list, shown};
use crate::names::{self, key};

/// What the format says of its columns, beyond their names.
#[derive(Debug, Default)]
pub(super) struct Stated {
    pub(super) coordinates: Option<[usize; 2]>,
    pub(super) depth: Option<usize>,
    /// Coordinates that span all fields of view.
    pub(super) global: Option<[usize; 2]>,
    pub(super) sample: Option<usize>,
    /// Whether the rows are molecules, which have a depth and many labels within one section.
    pub(super) are_molecules: bool,
}

/// The places, among the wanted columns, of those that describe the wells.
#[derive(Debug, Default)]
pub(super) struct WellColumns {
    coordinates: Option<[usize; 2]>,
    sites: Option<[usize; 2]>,
    in_tissue: Option<usize>,
    /// Each global coordinate's name and place, if others were found first.
    global: Option<[(String, usize); 2]>,
    pub(super) samples: SampleColumns,
    annotations: AnnotationColumns,
}

impl WellColumns {
    pub(super) fn find(
        options: &SpatialReader,
        table: &dyn ColumnSource,
        stated: Stated,
        wanted: &mut Wanted,
        reading: &mut Reading,
    ) -> Result<Self> {
        let (names, path) = (table.names(), table.path());
        let keys: Vec<_> = names.iter().map(|name| key(name)).collect();
        let find =
            |wanted: &str| names::only(&names::positions(&keys, |k| k == wanted), names, path);
        let find_pair = |[x, y]: [&str; 2]| -> Result<_> {
            let both = [x, y].iter().all(|wanted| keys.iter().any(|key| key == wanted));
            Ok(if both { find(x)?.zip(find(y)?).map(<[usize; 2]>::from) } else { None })
        };
        let mut sites = find_pair(SITE_COLUMNS)?;
        let global =
            stated.global.or_else(|| global_pair(&keys)).filter(|_| options.coordinates.is_none());
        let coordinates = match &options.coordinates {
            Some([x, y]) => {
                let chosen = [names::find(names, x, path)?, names::find(names, y, path)?];
                // Other coordinates were chosen, so the lattice is to come from them.
                sites = sites.filter(|sites| chosen.iter().all(|axis| sites.contains(axis)));
                Some(chosen)
            }
            None if stated.coordinates.is_some() => stated.coordinates,
            None if stated.are_molecules && global.is_some() => global,
            None => COORDINATES
                .iter()
                .find_map(|&pair| find_pair(pair).transpose())
                .transpose()?
                .or(global),
        };
        let named_depth = |[x, _]: [usize; 2]| {
            let depths = [keys[x].replacen('x', "z", 1), "z".to_owned()];
            depths.iter().find_map(|z| keys.iter().position(|key| key == z && *key != keys[x]))
        };
        let has_depth = options.coordinates.is_none() && !stated.are_molecules;
        let hints = SampleHints {
            stated: stated.sample,
            depth: stated.depth.or_else(|| named_depth(coordinates?)).filter(|_| has_depth),
            is_global: global.is_some() || reading.format == "MERSCOPE",
            named_only: stated.are_molecules,
        };
        let global = global.filter(|&global| Some(global) != coordinates);
        wanted.optional.extend(global.iter().flatten());
        let mut record = |role, column: usize| {
            reading.columns.insert(role, names[column].clone());
            column
        };
        let mut pair = |columns: [usize; 2], roles: [&'static str; 2], rule| {
            [0, 1].map(|axis| wanted.number(record(roles[axis], columns[axis]), rule))
        };
        Ok(Self {
            coordinates: coordinates.map(|columns| pair(columns, ["x", "y"], Rule::Finite)),
            sites: sites.map(|columns| pair(columns, ["site column", "site row"], Rule::Whole)),
            in_tissue: find("intissue")?.map(|column| wanted.text(record("in tissue", column))),
            global: global
                .map(|pair| pair.map(|c| (names[c].clone(), wanted.number(c, Rule::Finite)))),
            samples: SampleColumns::find(options, table, &keys, hints, wanted)?,
            annotations: AnnotationColumns::find(options, table, wanted),
        })
    }

    pub(super) fn has_coordinates(&self) -> bool {
        self.coordinates.is_some()
    }

    pub(super) fn require_coordinates(&self, table: &dyn ColumnSource) -> Result<()> {
        if self.has_coordinates() {
            return Ok(());
        }
        let problem = format!(
            "no coordinates were found; name the x and y columns, or give a positions file. The \
             columns are {}",
            list(table.names())
        );
        Err(Error::needs(table.path(), problem, "x column"))
    }

    pub(super) fn wells(
        &self,
        options: &SpatialReader,
        columns: &mut Columns,
        path: &Path,
        reading: &mut Reading,
    ) -> Result<Wells> {
        let mut pair = |places| take_pair(columns, places);
        let mut coordinates: [_; 2] =
            self.coordinates.map(&mut pair).transpose()?.unwrap_or_default();
        if let Some([(x_name, x), (y_name, y)]) = &self.global
            && let Ok(global) = pair([*x, *y])
            && global.iter().all(|axis| axis.len() == coordinates[0].len())
            && !global.iter().zip(&coordinates).all(|(a, b)| are_collinear(a, b))
        {
            coordinates = global;
            reading.columns.extend([("x", x_name.clone()), ("y", y_name.clone())]);
        }
        let located = Wells { path: path.to_owned(), coordinates, ..Wells::default() };
        self.describe(located, options, columns, reading)
    }

    /// Adds what the columns say to wells that have their coordinates.
    pub(super) fn describe(
        &self,
        mut wells: Wells,
        options: &SpatialReader,
        columns: &mut Columns,
        reading: &mut Reading,
    ) -> Result<Wells> {
        // Sites that are not whole numbers are no sites; the lattice is then fitted.
        let fits = |sites: &[Vec<f64>; 2]| sites.iter().flatten().all(|site| site.abs() < 1e9);
        wells.sites = self.sites.and_then(|places| take_pair(columns, places).ok()).filter(fits);
        wells.in_tissue =
            self.in_tissue.map(|place| flags(&columns.texts[place], &wells.path)).transpose()?;
        wells.annotations = self.annotations.take(columns);
        wells.samples = self.samples.samples(options, columns, &wells, reading)?;
        Ok(wells)
    }
}

fn take_pair(columns: &mut Columns, [x, y]: [usize; 2]) -> Result<[Vec<f64>; 2]> {
    Ok([columns.take_numbers(x).valid()?, columns.take_numbers(y).valid()?])
}

/// The first `x` and `y` that are called global, such as `global_x` or `CenterX_global_px`.
fn global_pair(keys: &[String]) -> Option<[usize; 2]> {
    let mut xs = (0..keys.len()).filter(|&c| keys[c].contains("global") && keys[c].contains('x'));
    xs.find_map(|x| {
        let y = keys[x].replacen('x', "y", 1);
        Some([x, keys.iter().position(|key| *key == y)?])
    })
}

/// Whether one coordinate is the other in another unit or from another origin. One that restarts in
/// each field of view is not.
fn are_collinear(a: &[f64], b: &[f64]) -> bool {
    let [mean_a, mean_b] = [a, b].map(|axis| axis.iter().sum::<f64>() / axis.len() as f64);
    let (mut aa, mut ab, mut bb) = (0.0, 0.0, 0.0);
    for (a, b) in a.iter().zip(b).map(|(a, b)| (a - mean_a, b - mean_b)) {
        (aa, ab, bb) = (aa + a * a, ab + a * b, bb + b * b);
    }
    (aa > 0.0) == (bb > 0.0) && ab * ab >= 0.9999 * aa * bb
}

fn flags(cells: &Texts, path: &Path) -> Result<Vec<bool>> {
    let flag = |(row, cell): (usize, &str)| {
        flag(cell).ok_or_else(|| {
            let (row, cell) = (row + 1, shown(cell));
            Error::invalid(path, format!("`in_tissue` of row {row} is {cell}, not 0 or 1"))
        })
    };
    cells.iter().enumerate().map(flag).collect()
}
