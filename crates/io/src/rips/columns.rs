//! Chooses and reads the columns of a table of points or distances.

use std::path::Path;

use persist_topo_core::Error as CoreError;
use persist_topo_kernels::consecutive;

use super::matrix::{MAX_MATRIX_POINTS, is_distance_matrix};
use crate::Reading;
use crate::columns::{ColumnSource, Numbers, Rule, Wanted};
use crate::entries::are_whole;
use crate::error::{At, Error, Result, shown};
use crate::names::{self, is_unnamed, key};
use crate::row_numbers::{MIN_ROWS, is_row_number};
use crate::text::{Blocks, TextTable};

/// `chosen` are the columns that the user named, and `rule` gives that of each column read.
pub(super) fn read(
    blocks: Blocks,
    chosen: &[String],
    rule: impl Fn(usize) -> Rule,
    reading: &mut Reading,
) -> Result<Vec<Vec<f64>>> {
    let is_header =
        |names: &[String]| ["x", "y"].iter().all(|k| names.iter().any(|n| key(n) == *k));
    let mut table = TextTable::new(blocks, &is_header, false)?;
    table.describe(reading);
    let (names, path) = (table.names(), table.path());
    // R's `read.csv` calls an index column `X`.
    let has_x = names.iter().any(|name| name == "x");
    // A blank name marks an index only on the left; further on, it is a column like the others.
    let first_named = names.iter().position(|name| !name.is_empty()).unwrap_or(names.len());
    let is_index = |c: usize| match names[c].as_str() {
        "" => c < first_named,
        name => {
            is_unnamed(name) || (has_x && name == "X") || ["id", "index"].contains(&&*key(name))
        }
    };
    let used: Vec<_> = if chosen.is_empty() {
        let is_axis = |c: usize| ["x", "y", "z"].contains(&&*key(&names[c]));
        // Without a header, a column of misspelt numbers must not pass for labels.
        let is_numeric = |cell: &str| {
            cell.trim_start_matches(['(', '-']).starts_with(|c: char| c.is_ascii_digit())
        };
        let is_label =
            |c: usize| table.is_text(c) && (table.has_header() || !table.sample(c).any(is_numeric));
        let is_used = |&c: &usize| !is_index(c) && (is_axis(c) || !is_label(c));
        let used: Vec<_> = (0..names.len()).filter(is_used).collect();
        // The first word, so that a unit may follow it.
        let axis = |&c: &usize| {
            key(names[c].trim().split([' ', '[', '(', '_']).next().unwrap_or_default())
        };
        let axes: Vec<_> = used.iter().map(axis).collect();
        if ["x", "y"].iter().all(|&wanted| axes.iter().any(|axis| axis == wanted))
            && axes.iter().any(|axis| !["x", "y", "z", "w"].contains(&axis.as_str()))
            && rule(0) != Rule::Distance
        {
            let options = used.iter().map(|&c| names[c].clone()).collect();
            let problem = "only some of the columns look like coordinates".to_owned();
            return Err(Error::Choose {
                path: path.to_owned(),
                problem,
                setting: "set of columns",
                options,
            });
        }
        used
    } else {
        chosen.iter().map(|name| names::find(names, name, path)).collect::<Result<_>>()?
    };
    if used.is_empty() {
        return Err(Error::invalid(path, "no column holds numbers"));
    }
    if rule(0) == Rule::Distance {
        CoreError::check_limit("points in a distance matrix", used.len(), MAX_MATRIX_POINTS)
            .at(path)?;
    }
    if has_numbered_header(&table) {
        let problem = "the first row could be a point or the column numbers that pandas \
                       writes; remove it, or write it with decimals";
        return Err(Error::invalid(path, problem));
    }
    let mut unused: Vec<_> = names.iter().cloned().map(Some).collect();
    used.iter().for_each(|&column| unused[column] = None);
    reading.leave_out_named("columns not used", unused.into_iter().flatten().collect());
    // Separators that end each row are padding, or a last coordinate that is always missing.
    let padding = (names.len()..).take_while(|&c| table.sample(c).next().is_some()).count();
    reading.leave_out("empty columns at the end of the rows", padding, Vec::new());
    let numbers = used.iter().enumerate().map(|(at, &column)| (column, rule(at))).collect();
    let columns = table.read(&Wanted { numbers, ..Wanted::default() })?;
    let mut columns =
        columns.numbers.into_iter().map(Numbers::valid).collect::<Result<Vec<_>>>()?;
    let names: Vec<_> = used.iter().map(|&column| &table.names()[column]).collect();
    let row_numbers = match rule(0) {
        _ if !chosen.is_empty() => None,
        Rule::Index => None,
        _ if columns.len() == columns[0].len() + 1
            && counts_rows(&columns[0])
            && is_distance_matrix(&columns[1..]) =>
        {
            Some(0)
        }
        Rule::Distance => None,
        _ if is_distance_matrix(&columns) => None,
        _ => row_numbers_in_cloud(&columns, &names, table.has_header(), table.path())?,
    };
    if let Some(place) = row_numbers {
        reading.leave_out_named("columns of row numbers", vec![names[place].clone()]);
        columns.remove(place);
    }
    Ok(columns)
}

/// Whether the first row is `0,1,2` and every cell below it has decimals.
fn has_numbered_header(table: &TextTable) -> bool {
    let is_numbered = |column: usize| {
        let mut cells = table.sample(column);
        cells.next() == Some(&column.to_string())
            && cells.clone().count() > 3
            && cells.all(|cell| cell.contains(['.', 'e']))
    };
    !table.has_header() && table.names().len() > 1 && (0..table.names().len()).all(is_numbered)
}

/// Whether the values are 0, 1, 2, ... or 1, 2, 3, ...
fn counts_rows(values: &[f64]) -> bool {
    matches!(values, [0.0 | 1.0, ..]) && consecutive(values).all(|[a, b]| a + 1.0 == b)
}

/// The place of a column of row numbers among a cloud's. Without a header only the first can be one.
/// Among whole numbers, or beside just one other column, it could as well be a coordinate.
fn row_numbers_in_cloud(
    columns: &[Vec<f64>],
    names: &[&String],
    has_header: bool,
    path: &Path,
) -> Result<Option<usize>> {
    const MIN_COUNTED_ROWS: usize = 5;
    let rows = columns[0].len();
    let has_y = names.iter().any(|name| key(name) == "y");
    let is_axis = |at: usize| has_y && ["x", "y", "z", "w"].contains(&&*key(names[at]));
    let is_numbering = |&at: &usize| {
        let values = &columns[at];
        !is_axis(at)
            && ((rows >= MIN_COUNTED_ROWS && counts_rows(values))
                || is_row_number(values.iter().copied(), rows))
    };
    let Some(found) = (0..if has_header { columns.len() } else { 1 }).find(is_numbering) else {
        return Ok(None);
    };
    let mut others = (0..columns.len()).filter(|&at| at != found);
    if columns.len() > 2 && others.all(|at| !are_whole(&columns[at])) {
        return Ok(Some(found));
    }
    // Two bare columns are far more often a curve in the plane than numbered points on a line.
    if columns.len() <= if has_header { 1 } else { 2 } || rows < MIN_ROWS {
        return Ok(None);
    }
    let problem = format!("column {} could be row numbers or a coordinate", shown(names[found]));
    Err(Error::choose(
        path,
        problem,
        "set of columns",
        names.iter().map(|&name| name.clone()).collect(),
    ))
}
