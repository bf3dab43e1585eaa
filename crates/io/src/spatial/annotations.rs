//! Named columns that describe the wells, such as a layer or a cell type.

use std::collections::HashMap;
use std::path::Path;

use persist_topo_core::{Column, Table};

use super::options::SpatialReader;
use super::wells::{Wells, name_columns};
use crate::Reading;
use crate::columns::{ColumnSource, Columns, Texts, Wanted};
use crate::error::{At, Error, Result, list, shown};
use crate::names;
use crate::table::open_table;
use crate::text::is_missing;

/// Where one table has the columns that were asked for.
#[derive(Debug, Default)]
pub(super) struct AnnotationColumns {
    /// Each name as it was asked for, and its place among the wanted text columns.
    places: Vec<(String, usize)>,
    has_decimal_comma: bool,
    others: Vec<String>,
}

/// Those columns, with a cell for each row of the table.
#[derive(Debug, Default)]
pub(super) struct Annotations {
    columns: Vec<(String, Texts)>,
    has_decimal_comma: bool,
    /// All the table's names, to offer in place of one that it lacks.
    others: Vec<String>,
}

impl AnnotationColumns {
    pub(super) fn find(
        options: &SpatialReader,
        table: &dyn ColumnSource,
        wanted: &mut Wanted,
    ) -> Self {
        if options.columns.is_empty() {
            return Self::default();
        }
        let place = |name: &String| {
            let column = names::find(table.names(), name, table.path()).ok()?;
            Some((name.clone(), wanted.text(column)))
        };
        Self {
            places: options.columns.iter().filter_map(place).collect(),
            has_decimal_comma: table.parse_number("0,5") == Some(0.5),
            others: table.names().to_vec(),
        }
    }

    pub(super) fn take(&self, columns: &mut Columns) -> Annotations {
        let take = |(name, place): &(String, usize)| (name.clone(), columns.take_texts(*place));
        let (has_decimal_comma, others) = (self.has_decimal_comma, self.others.clone());
        Annotations { columns: self.places.iter().map(take).collect(), has_decimal_comma, others }
    }
}

impl Annotations {
    pub(super) fn select(mut self, rows: &[usize]) -> Self {
        for (_, cells) in &mut self.columns {
            *cells = rows.iter().map(|&row| cells.get(row)).collect();
        }
        self
    }

    /// One column at these rows: numbers if all its cells are, and otherwise text.
    fn column(&self, name: &str, rows: &[Option<usize>]) -> Option<Column> {
        let (_, cells) = self.columns.iter().find(|(known, _)| known == name)?;
        let cell = |row: &Option<usize>| {
            row.map(|row| cells.get(row).trim()).filter(|cell| !is_missing(cell.as_bytes()))
        };
        let number = |cell: &str| match self.has_decimal_comma {
            true => cell.replacen(',', ".", 1).parse().ok(),
            false => cell.parse().ok(),
        };
        let numbers: Option<Vec<f64>> =
            rows.iter().map(|row| cell(row).map_or(Some(f64::NAN), number)).collect();
        Some(numbers.map_or_else(
            || Column::text(rows.iter().map(|row| cell(row).unwrap_or(""))),
            Column::Float,
        ))
    }
}

/// The columns asked for, at these `rows` of the wells' own table or else, by `names`, from the file
/// of annotations.
pub(super) fn gather(
    options: &SpatialReader,
    wells: &Wells,
    rows: &[usize],
    names: &[String],
    reading: &mut Reading,
) -> Result<Table> {
    let mut sources = Vec::new();
    if let Some(path) = &options.annotations {
        sources.push(read_file(options, path, names, reading)?);
    }
    let own = (&wells.annotations, rows.iter().copied().map(Some).collect::<Vec<_>>());
    let sources = || sources.iter().map(|(found, rows)| (found, rows)).chain([(own.0, &own.1)]);
    options.columns.iter().try_fold(Table::default(), |table, name| {
        let column =
            sources().find_map(|(found, rows)| found.column(name, rows)).ok_or_else(|| {
                let known: Vec<_> = sources().flat_map(|(found, _)| &found.others).collect();
                let problem = format!(
                    "the wells have no single column {}; their columns are {}",
                    shown(name),
                    list(&known)
                );
                Error::invalid(options.annotations.as_ref().unwrap_or(&wells.path), problem)
            })?;
        table.with(name, column).at(&wells.path)
    })
}

/// A table of annotations, and each named well's row in it.
fn read_file(
    options: &SpatialReader,
    path: &Path,
    wells: &[String],
    reading: &mut Reading,
) -> Result<(Annotations, Vec<Option<usize>>)> {
    let is_header = |found: &[String]| {
        options.columns.iter().any(|name| names::find(found, name, path).is_ok())
    };
    let mut table = open_table(options.open(path, reading)?, &is_header)?;
    let mut wanted = Wanted::default();
    let plan = AnnotationColumns::find(options, table.as_ref(), &mut wanted);
    let named = name_columns(table.as_ref()).into_iter().find(|&column| !wanted.contains(column));
    let place = wanted.text(named.unwrap_or(0));
    let mut columns = table.read(&wanted)?;
    let names = columns.take_texts(place);
    let mut row_of = HashMap::with_capacity(names.len());
    if let Some((_, name)) =
        names.iter().enumerate().find(|&(row, name)| row_of.insert(name, row).is_some())
    {
        return Err(Error::invalid(path, format!("the well {} is listed twice", shown(name))));
    }
    let rows: Vec<_> = wells.iter().map(|well| row_of.get(well.as_str()).copied()).collect();
    if rows.iter().all(Option::is_none) {
        let some = list(&wells[..wells.len().min(3)]);
        return Err(Error::invalid(path, format!("no row is named like the wells: {some}")));
    }
    Ok((plan.take(&mut columns), rows))
}
