//! What is known about the wells, from a positions file, a wide table's own columns or `obs`.

use std::path::{Path, PathBuf};

use super::options::SpatialReader;
use super::vocabulary::{self, COORDINATES, SAMPLES, SITE_COLUMNS, WELL_NAMES};
use crate::Reading;
use crate::columns::{ColumnSource, Columns, Rule, Texts, Wanted};
use crate::error::{Error, Result, list, shown};
use crate::names::{self, is_unnamed, key};
use crate::source::Kind;
use crate::table::open_table;
use crate::text::TextTable;

#[derive(Debug, Default)]
pub(super) struct Wells {
    pub(super) path: PathBuf,
    /// The names to join the matrix by. Without them, the wells are the matrix's own.
    pub(super) names: Option<Texts>,
    pub(super) coordinates: [Vec<f64>; 2],
    /// Columns and rows.
    pub(super) sites: Option<[Vec<f64>; 2]>,
    /// Whether the sites are square even if they form a checkerboard.
    pub(super) is_square: bool,
    pub(super) in_tissue: Option<Vec<bool>>,
    pub(super) samples: Option<Texts>,
}

/// Space Ranger before version 2 wrote these without a header.
const POSITIONS_LIST: [&str; 6] =
    ["barcode", "in_tissue", "array_row", "array_col", "pxl_row_in_fullres", "pxl_col_in_fullres"];

impl Wells {
    /// Reads a positions file.
    pub(super) fn read(
        options: &SpatialReader,
        path: &Path,
        reading: &mut Reading,
    ) -> Result<Self> {
        let source = options.open(path, reading)?;
        reading.choose("positions", path.file_name().unwrap_or_default().display());
        let is_header = |names: &[String]| options.is_header(names);
        let mut table = if source.kind == Kind::Text {
            let mut table = TextTable::open(source, &is_header)?;
            if !table.has_header() && options.coordinates.is_none() {
                match table.names().len() {
                    3 => table.rename(["barcode", "x", "y"].map(str::to_owned).into()),
                    6 => table.rename(POSITIONS_LIST.map(str::to_owned).into()),
                    _ => {}
                }
            }
            Box::new(table)
        } else {
            open_table(source, &is_header)?
        };
        let mut wanted = Wanted::default();
        let plan = WellColumns::find(options, table.as_ref(), None, &mut wanted, reading)?;
        plan.require_coordinates(table.as_ref())?;
        let name = match &options.well_column {
            Some(name) => names::find(table.names(), name, path)?,
            None => name_columns(table.as_ref()).first().copied().unwrap_or(0),
        };
        if wanted.numbers.iter().any(|&(column, _)| column == name) {
            return Err(Error::invalid(path, "no column names the wells, to join the matrix by"));
        }
        reading.columns.insert("well", table.names()[name].clone());
        let name = wanted.text(name);
        let mut columns = table.read(&wanted)?;
        let names = columns.take_texts(name);

        Ok(Self { names: Some(names), ..plan.wells(&mut columns, path)? })
    }

    /// Takes the coordinates from names such as `16.92x9.015`.
    pub(super) fn locate_by_names(&mut self, names: &Texts, reading: &mut Reading) -> Result<()> {
        for name in names.iter() {
            let [x, y] = vocabulary::coordinates_in(name).ok_or_else(|| {
                let problem = format!("the well {} is not named like `16.92x9.015`", shown(name));
                Error::invalid(&self.path, problem)
            })?;
            self.coordinates[0].push(x);
            self.coordinates[1].push(y);
        }
        reading.choose("coordinates", "from the wells' names");
        Ok(())
    }
}

/// The columns that may name the rows, best first.
pub(super) fn name_columns(table: &dyn ColumnSource) -> Vec<usize> {
    let rank = |(column, name): (usize, &String)| {
        let key = key(name);
        let rank = match WELL_NAMES.iter().position(|&known| known == key) {
            Some(rank) => rank,
            None if is_unnamed(name) => WELL_NAMES.len(),
            None if table.is_text(column) => WELL_NAMES.len() + 1,
            None => return None,
        };
        Some((rank, column))
    };
    let mut ranked: Vec<_> = table.names().iter().enumerate().filter_map(rank).collect();
    ranked.sort_unstable();
    ranked.into_iter().map(|(_, column)| column).collect()
}

/// The places, among the wanted columns, of those that describe the wells.
#[derive(Debug, Default)]
pub(super) struct WellColumns {
    coordinates: Option<[usize; 2]>,
    sites: Option<[usize; 2]>,
    in_tissue: Option<usize>,
    sample: Option<usize>,
}

impl WellColumns {
    /// `stated` are the columns that the format itself says are the coordinates.
    pub(super) fn find(
        options: &SpatialReader,
        table: &dyn ColumnSource,
        stated: Option<[usize; 2]>,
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
        let coordinates = match &options.coordinates {
            Some([x, y]) => {
                let chosen = [names::find(names, x, path)?, names::find(names, y, path)?];
                // Other coordinates were chosen, so the lattice is to come from them.
                sites = sites.filter(|sites| chosen.iter().all(|axis| sites.contains(axis)));
                Some(chosen)
            }
            None if stated.is_some() => stated,
            None => COORDINATES.iter().find_map(|&pair| find_pair(pair).transpose()).transpose()?,
        };
        let sample = match &options.sample_column {
            Some(name) => Some(names::find(names, name, path)?),
            None => SAMPLES.iter().find_map(|&wanted| keys.iter().position(|key| key == wanted)),
        };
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
            sample: sample.map(|column| wanted.text(record("sample", column))),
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
        Err(Error::invalid(table.path(), problem))
    }

    pub(super) fn wells(&self, columns: &mut Columns, path: &Path) -> Result<Wells> {
        let mut pair = |[x, y]: [usize; 2]| -> Result<_> {
            Ok([columns.take_numbers(x).valid()?, columns.take_numbers(y).valid()?])
        };
        let coordinates = self.coordinates.map(&mut pair).transpose()?.unwrap_or_default();
        // Sites that are not whole numbers are no sites; the lattice is then fitted.
        let fits = |sites: &[Vec<f64>; 2]| sites.iter().flatten().all(|site| site.abs() < 1e9);
        let sites = self.sites.and_then(|places| pair(places).ok()).filter(fits);
        let flags = self.in_tissue.map(|place| flags(&columns.texts[place], path)).transpose()?;
        Ok(Wells {
            path: path.to_owned(),
            coordinates,
            sites,
            in_tissue: flags,
            samples: self.sample.map(|place| columns.take_texts(place)),
            ..Wells::default()
        })
    }
}

fn flags(cells: &Texts, path: &Path) -> Result<Vec<bool>> {
    let flag = |(row, cell): (usize, &str)| match cell {
        "1" | "1.0" | "true" | "True" | "TRUE" => Ok(true),
        "0" | "0.0" | "false" | "False" | "FALSE" => Ok(false),
        _ => {
            let (row, cell) = (row + 1, shown(cell));
            Err(Error::invalid(path, format!("`in_tissue` of row {row} is {cell}, not 0 or 1")))
        }
    };
    cells.iter().enumerate().map(flag).collect()
}
