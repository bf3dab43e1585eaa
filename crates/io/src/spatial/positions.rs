//! Reads the file that gives each named well's position.

use std::path::Path;

use super::cosmx::CellKey;
use super::geojson;
use super::options::SpatialReader;
use super::well_columns::{Stated, WellColumns};
use super::wells::{Wells, name_columns};
use crate::Reading;
use crate::columns::{ColumnSource, Wanted};
use crate::error::{Error, Result};
use crate::names;
use crate::source::Kind;
use crate::table::open_table;
use crate::text::TextTable;

/// Space Ranger before version 2 wrote these without a header.
const POSITIONS_LIST: [&str; 6] =
    ["barcode", "in_tissue", "array_row", "array_col", "pxl_row_in_fullres", "pxl_col_in_fullres"];

pub(super) fn read(options: &SpatialReader, path: &Path, reading: &mut Reading) -> Result<Wells> {
    Ok(read_keyed(options, path, false, reading)?.0)
}

/// With `by_field`, the wells are named by their [`CellKey`] if the file has one. Says whether so.
pub(super) fn read_keyed(
    options: &SpatialReader,
    path: &Path,
    by_field: bool,
    reading: &mut Reading,
) -> Result<(Wells, bool)> {
    let source = options.open(path, reading)?;
    reading.choose("positions", path.file_name().unwrap_or_default().display());
    let is_header = |names: &[String]| options.is_header(names);
    let mut table = match source.kind {
        Kind::Json => return Ok((geojson::read(source, reading)?, false)),
        Kind::Text => {
            let mut table = TextTable::open(source, &is_header)?;
            if !table.has_header() && options.coordinates.is_none() {
                match table.names().len() {
                    3 => table.rename(["barcode", "x", "y"].map(str::to_owned).into()),
                    6 => table.rename(POSITIONS_LIST.map(str::to_owned).into()),
                    _ => {}
                }
            }
            Box::new(table)
        }
        _ => open_table(source, &is_header)?,
    };
    let mut wanted = Wanted::default();
    let plan = WellColumns::find(options, table.as_ref(), Stated::default(), &mut wanted, reading)?;
    plan.require_coordinates(table.as_ref())?;
    let key = CellKey::find(table.as_ref()).filter(|_| by_field);
    let (names, mut columns);
    if let Some(key) = key {
        let places = key.want(table.as_ref(), &mut wanted, reading);
        columns = table.read(&wanted)?;
        names = CellKey::names(places, &mut columns)?.0;
    } else {
        let name = match &options.well_column {
            Some(name) => names::find(table.names(), name, path)?,
            None => name_columns(table.as_ref()).first().copied().unwrap_or(0),
        };
        if wanted.numbers.iter().any(|&(column, _)| column == name) {
            let problem = "no column names the wells, to join the matrix by";
            return Err(Error::invalid(path, problem));
        }
        reading.columns.insert("well", table.names()[name].clone());
        wanted.optional.retain(|&column| column != name);
        let place = wanted.text(name);
        columns = table.read(&wanted)?;
        names = columns.take_texts(place);
    }
    let wells = plan.wells(options, &mut columns, path, reading)?;
    Ok((Wells { names: Some(names), ..wells }, key.is_some()))
}
