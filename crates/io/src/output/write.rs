use std::io::{self, Write};

use persist_topo_core::{Column, Features, SpatialData, Table};
use rayon::prelude::*;

use super::guard::push_quoted;

/// Cells formatted by one task.
const CHUNK_CELLS: usize = 1 << 15;

/// Writes a table as CSV that pandas and R load with their default options.
///
/// Flags are `true` and `false`, a missing value is empty, infinity is `inf`, and floats have the
/// fewest digits that read back exactly. Text is quoted; if a spreadsheet would run it as a
/// formula it gets a leading apostrophe, which [`read_csv`](crate::read_csv) removes again. Rows
/// are formatted in parallel, and `out` needs no buffer.
///
/// ```
/// use persist_topo::topo_core::{Column, Table};
///
/// let table = Table::default()
///     .with("feature", Column::text(["Mbp", "=1+1"]))?
///     .with("score", Column::floats([Some(0.1), None]))?;
/// let mut csv = Vec::new();
/// persist_topo::io::write_csv(&table, &mut csv)?;
/// assert_eq!(csv, b"feature,score\n\"Mbp\",0.1\n\"'=1+1\",\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If `out` cannot be written.
pub fn write_csv(table: &Table, mut out: impl Write) -> io::Result<()> {
    let columns = table.columns();
    write_header(columns.iter().map(|(name, _)| name.as_str()), &mut out)?;
    write_rows(table.rows(), columns.len(), &mut out, |rows, text| {
        for row in rows {
            let start = text.len();
            for (_, column) in columns {
                push_cell(text, column, row);
                text.push(b',');
            }
            text.pop();
            // Readers skip blank lines, which would lose a lone missing value.
            if text.len() == start {
                text.extend_from_slice(b"\"\"");
            }
            text.push(b'\n');
        }
    })
}

/// Writes a section as a wide table that [`SpatialReader`](crate::SpatialReader) reads: the columns
/// `well`, `x`, `y`, then `array_col` and `array_row` if it has sites, then one for each feature.
///
/// ```
/// use persist_topo::io::{SpatialReader, write_wide_table};
///
/// let folder = std::env::temp_dir().join("persist-topo-output-write2");
/// std::fs::create_dir_all(&folder)?;
/// let path = folder.join("section.csv");
/// std::fs::write(&path, "x,y,Mbp\n0,0.5,3\n1,0.5,0\n")?;
/// let mut csv = Vec::new();
/// write_wide_table(&SpatialReader::new().read(&path)?.data, &mut csv)?;
/// assert_eq!(csv, b"well,x,y,Mbp\n\"1\",0.0,0.5,3\n\"2\",1.0,0.5,0\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If `out` cannot be written, or the parts of the section disagree in size.
pub fn write_wide_table(data: &SpatialData, mut out: impl Write) -> io::Result<()> {
    let (wells, features) = (data.matrix.wells(), data.matrix.features());
    let sites = data.sites.as_ref().map(|sites| &sites.positions);
    if data.coordinates.dim() != (wells, 2)
        || (data.well_names.len(), data.feature_names.len()) != (wells, features)
        || sites.is_some_and(|sites| sites.len() != wells)
    {
        let problem = "the section's coordinates, sites and names do not fit its matrix";
        return Err(io::Error::new(io::ErrorKind::InvalidInput, problem));
    }
    let fixed =
        &["well", "x", "y", "array_col", "array_row"][..if sites.is_some() { 5 } else { 3 }];
    write_header(
        fixed.iter().copied().chain(data.feature_names.iter().map(String::as_str)),
        &mut out,
    )?;
    // A chunk of at least 32 rows repays the search for its first well in every feature.
    write_rows(wells, features.min(CHUNK_CELLS / 32), &mut out, |rows, text| {
        let rest = |feature| {
            let (wells, values) = data.matrix.feature(feature);
            let first = wells.partition_point(|&well| (well as usize) < rows.start);
            wells[first..].iter().zip(&values[first..]).peekable()
        };
        let mut entries: Vec<_> = (0..features).map(rest).collect();
        for row in rows.clone() {
            push_quoted(text, &data.well_names[row]);
            for &coordinate in data.coordinates.row(row) {
                text.push(b',');
                push_float(text, coordinate);
            }
            for &site in sites.iter().flat_map(|sites| &sites[row]) {
                text.push(b',');
                push_integer(text, site.into());
            }
            for feature in &mut entries {
                text.push(b',');
                match feature.next_if(|&(&well, _)| well as usize == row) {
                    None => text.push(b'0'),
                    Some((_, &count)) if f64::from(count as u32) == count => {
                        push_integer(text, count as i64)
                    }
                    Some((_, &value)) => push_float(text, value),
                }
            }
            text.push(b'\n');
        }
    })
}

fn write_header<'a>(names: impl Iterator<Item = &'a str>, out: &mut impl Write) -> io::Result<()> {
    let mut text = Vec::new();
    for name in names {
        if !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        {
            text.extend_from_slice(name.as_bytes());
        } else {
            push_quoted(&mut text, name);
        }
        text.push(b',');
    }
    text.pop();
    text.push(b'\n');
    out.write_all(&text)
}

/// Formats batches of rows in parallel, writing each batch while the next is formatted.
fn write_rows(
    rows: usize,
    width: usize,
    out: &mut impl Write,
    format: impl Fn(std::ops::Range<usize>, &mut Vec<u8>) + Sync,
) -> io::Result<()> {
    let chunk = (CHUNK_CELLS / width.max(1)).max(1);
    if rows <= chunk {
        let mut text = Vec::new();
        format(0..rows, &mut text);
        return out.write_all(&text).and_then(|()| out.flush());
    }
    let batch = 4 * rayon::current_num_threads();
    let (mut ready, mut next) = (vec![Vec::new(); batch], vec![Vec::new(); batch]);
    // One round more than there are batches, to write the last.
    for first in (0..rows + chunk * batch).step_by(chunk * batch) {
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| {
                next.par_iter_mut().enumerate().for_each(|(at, text)| {
                    let start = rows.min(first + at * chunk);
                    text.clear();
                    format(start..rows.min(start + chunk), text);
                });
            });
            ready.iter().try_for_each(|text| out.write_all(text))
        })?;
        std::mem::swap(&mut ready, &mut next);
    }
    out.flush()
}

#[inline]
fn push_cell(text: &mut Vec<u8>, column: &Column, row: usize) {
    match column {
        Column::Text(values) if values[row].is_empty() => {}
        Column::Text(values) => push_quoted(text, &values[row]),
        Column::Integer(values) => values[row].into_iter().for_each(|v| push_integer(text, v)),
        Column::Float(values) => push_float(text, values[row]),
        Column::Boolean(values) => text.extend_from_slice(match values[row] {
            Some(true) => b"true",
            Some(false) => b"false",
            None => b"",
        }),
    }
}

#[inline]
fn push_integer(text: &mut Vec<u8>, value: i64) {
    text.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
}

#[inline]
fn push_float(text: &mut Vec<u8>, value: f64) {
    if !value.is_nan() {
        text.extend_from_slice(zmij::Buffer::new().format(value).as_bytes());
    }
}
