use std::path::Path;

use persist_topo_core::{Column, Table};

use super::guard::unguarded;
use crate::columns::Texts;
use crate::error::{At, Error, Result};
use crate::source::Source;
use crate::text::{Block, Blocks, Cursor, Decimal, Dialect, decode};

const CSV: Dialect = Dialect { separator: b',', decimal: Decimal::Point };

/// Reads back a table that [`write_csv`](crate::write_csv) wrote.
///
/// The columns named in `text_columns` stay text, exactly as they were before writing, even if they
/// look like numbers. Any other column is whole numbers, floats or flags if every cell that is not
/// empty is one, and otherwise text. A column with no values at all is floats.
///
/// ```
/// let folder = std::env::temp_dir().join("persist-topo-output-read");
/// std::fs::create_dir_all(&folder)?;
/// let path = folder.join("features.csv");
/// std::fs::write(&path, "id,score,svg\n\"007\",0.5,true\n\"'=A1\",,false\n")?;
/// let table = persist_topo::io::read_csv(&path, &["id"])?;
/// assert_eq!(table.text("id")?, ["007", "=A1"]);
/// assert_eq!(table.flags("svg")?, [Some(true), Some(false)]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If the file cannot be read, is not UTF-8, or has rows of different lengths.
pub fn read_csv(path: impl AsRef<Path>, text_columns: &[&str]) -> Result<Table> {
    let path = path.as_ref();
    let mut blocks = Blocks::new(Source::open(path, None)?).quoted(CSV.separator);
    let head = blocks.head(1)?;
    let mut cursor = Cursor::new(&head.bytes, CSV);
    if !cursor.next_line() {
        return Err(Error::invalid(path, "the file has no rows"));
    }
    let mut names = Texts::default();
    while cursor.in_row() {
        push_cell(&mut cursor, &head, path, names.len(), &mut names)?;
    }
    blocks.skip(cursor.offset());

    let parts = blocks.parse(|block| {
        let mut columns = vec![Texts::default(); names.len()];
        let mut cursor = Cursor::new(&block.bytes, CSV);
        while cursor.next_line() {
            let mut cells = 0;
            while cursor.in_row() && cells < columns.len() {
                push_cell(&mut cursor, block, path, cells, &mut columns[cells])?;
                cells += 1;
            }
            if cursor.in_row() || cells < columns.len() {
                let problem = format!("the row does not have {} columns", columns.len());
                return Err(block.error(path, cursor.offset(), cells + 1, problem));
            }
        }
        Ok(columns)
    })?;
    let column = |(at, name): (usize, &str)| {
        let cells = parts.iter().flat_map(|part| part[at].iter());
        let column = if text_columns.contains(&name) { None } else { typed(cells.clone()) };
        (name.to_owned(), column.unwrap_or_else(|| Column::text(cells)))
    };
    Table::from_columns(names.iter().enumerate().map(column).collect()).at(path)
}

fn push_cell(
    cursor: &mut Cursor<'_>,
    block: &Block,
    path: &Path,
    column: usize,
    to: &mut Texts,
) -> Result<()> {
    let start = cursor.offset();
    let cell = cursor.cell();
    let text = std::str::from_utf8(&cell).or_else(|_| decode(&cell));
    to.push(unguarded(text.map_err(|problem| block.error(path, start, column + 1, problem))?));
    Ok(())
}

fn typed<'a>(cells: impl Iterator<Item = &'a str> + Clone) -> Option<Column> {
    fn all<'a, T>(
        cells: impl Iterator<Item = &'a str>,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Option<Vec<Option<T>>> {
        cells.map(|cell| if cell.is_empty() { Some(None) } else { parse(cell).map(Some) }).collect()
    }
    let has_values = cells.clone().any(|cell| !cell.is_empty());
    let integers = all(cells.clone(), |cell| cell.parse().ok()).filter(|_| has_values);
    integers
        .map(Column::Integer)
        .or_else(|| {
            all(cells.clone(), |cell| fast_float2::parse::<f64, _>(cell).ok()).map(Column::floats)
        })
        .or_else(|| all(cells, |cell| cell.to_lowercase().parse().ok()).map(Column::Boolean))
}
