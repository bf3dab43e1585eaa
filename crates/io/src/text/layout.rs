//! Works out a table's separator, decimal mark and header from its first rows.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::path::Path;

use super::number::may_group_thousands;
use super::{Block, Cursor, Decimal, Dialect, decode};
use crate::error::{Error, Result};

/// The rows looked at: this many, or fewer (down to `MIN_SAMPLE_ROWS`) if they hold many cells.
const MAX_SAMPLE_ROWS: usize = 200;
pub(super) const MIN_SAMPLE_ROWS: usize = 8;
const MAX_SAMPLE_CELLS: usize = 50_000;
const MAX_COLUMNS: usize = 2_000_000;

struct Row<'a> {
    start: usize,
    end: usize,
    cells: Vec<Cow<'a, [u8]>>,
}

impl Row<'_> {
    fn filled(&self) -> impl Iterator<Item = &[u8]> {
        self.cells.iter().map(|cell| cell.trim_ascii()).filter(|cell| !cell.is_empty())
    }

    /// The number of cells, not counting empty ones at the end.
    fn width(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    fn lossy_names(&self) -> Vec<String> {
        self.cells.iter().map(|cell| String::from_utf8_lossy(cell).trim().to_owned()).collect()
    }
}

fn is_number(cell: &[u8]) -> bool {
    Decimal::Either.parse(cell).is_some()
}

pub(super) struct Layout {
    pub(super) dialect: Dialect,
    /// Each column's name. Without a header, its number from 1.
    pub(super) names: Vec<String>,
    pub(super) has_header: bool,
    /// The lines above the header.
    pub(super) preamble: Vec<String>,
    /// The cells of the first data rows.
    pub(super) sample: Vec<crate::columns::Texts>,
    pub(super) data_start: usize,
}

impl Layout {
    pub(super) fn find(
        head: &Block,
        path: &Path,
        is_header: &dyn Fn(&[String]) -> bool,
        named: bool,
    ) -> Result<Self> {
        let bytes = before_nul(&head.bytes, path)?;
        let (separator, mut rows) = split_best(bytes);
        if rows.iter().any(|row| row.cells.len() > MAX_COLUMNS) {
            return Err(Error::invalid(path, format!("more than {MAX_COLUMNS} columns")));
        }
        let Some(first) = rows.first_mut() else {
            return Err(Error::invalid(path, "the file has no rows"));
        };
        split_quoted_header(first, separator);
        if separator == b' ' {
            rejoin_units(first);
        }

        let recognised = rows.iter().position(|row| is_header(&row.lossy_names()));
        let top = recognised.unwrap_or_else(|| count_titles(&rows));
        let mut rows = rows.split_off(top);
        let mut preamble_end = rows[0].start;
        let mut data_start = rows[0].start;
        let commented =
            commented_header(&bytes[..data_start], separator, rows[0].width(), is_header);
        let header =
            if recognised.is_some() || looks_like_header(&rows) || (named && commented.is_none()) {
                data_start = rows[0].end;
                Some(rows.remove(0))
            } else {
                commented
            };
        let width = most_common(rows.iter().map(Row::width)).0;
        let names = match &header {
            Some(header) => {
                preamble_end = header.start;
                column_names(header, &rows, width, head, path)?
            }
            None => (1..=width).map(|column| column.to_string()).collect(),
        };
        let preamble = String::from_utf8_lossy(&bytes[..preamble_end]);
        let preamble = preamble.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty());
        let as_texts = |row: &Row<'_>| {
            row.cells.iter().map(|cell| String::from_utf8_lossy(cell.trim_ascii())).collect()
        };
        Ok(Self {
            dialect: Dialect { separator, decimal: decimal_mark(&rows, separator) },
            names,
            has_header: header.is_some(),
            preamble: preamble.map(str::to_owned).collect(),
            sample: rows.iter().map(as_texts).collect(),
            data_start,
        })
    }
}

/// Zeiss starts its footer with a NUL byte. One early on, within a line, shows that this is not text.
fn before_nul<'a>(bytes: &'a [u8], path: &Path) -> Result<&'a [u8]> {
    const EARLY: usize = 4096;
    let Some(nul) = memchr::memchr(0, bytes) else { return Ok(bytes) };
    match memchr::memrchr2(b'\n', b'\r', &bytes[..nul]) {
        Some(line_end) if line_end + 1 == nul || nul > EARLY => Ok(&bytes[..=line_end]),
        _ if nul < 2
            && bytes.iter().skip(nul).step_by(2).take(4).all(|&byte| byte == 0)
            && bytes.iter().skip(1 - nul).step_by(2).take(4).all(|&byte| byte >= b'\t') =>
        {
            let order = if nul == 0 { "be" } else { "le" };
            let problem = format!(
                "this looks like UTF-16 with no byte order mark; state the encoding utf-16{order}"
            );
            Err(Error::needs(path, problem, "encoding"))
        }
        _ => Err(Error::invalid(
            path,
            "it has NUL bytes, so it is a binary file or a damaged one; export it as CSV",
        )),
    }
}

fn cursor(bytes: &[u8], separator: u8) -> Cursor<'_> {
    Cursor::new(bytes, Dialect { separator, decimal: Decimal::Either })
}

fn read_row<'a>(cursor: &mut Cursor<'a>) -> Row<'a> {
    let start = cursor.offset();
    let mut cells = Vec::new();
    while cursor.in_row() && cells.len() <= MAX_COLUMNS {
        cells.push(cursor.cell());
    }
    Row { start, end: cursor.offset(), cells }
}

/// A row that starts with a spreadsheet's error value is data with a bad cell, not a comment.
fn is_comment(line: &[u8]) -> bool {
    const ERRORS: [&str; 8] =
        ["N/A", "DIV/0!", "NAME?", "NULL!", "NUM!", "REF!", "VALUE!", "SPILL!"];
    line.strip_prefix(b"#")
        .is_some_and(|rest| !ERRORS.iter().any(|error| rest.starts_with(error.as_bytes())))
}

/// The first rows, after any comments.
fn split(bytes: &[u8], separator: u8) -> Vec<Row<'_>> {
    let mut cursor = cursor(bytes, separator);
    let (mut rows, mut cells) = (Vec::new(), 0);
    while rows.len() < MAX_SAMPLE_ROWS
        && (rows.len() < MIN_SAMPLE_ROWS || cells < MAX_SAMPLE_CELLS)
        && cells <= 2 * MAX_COLUMNS
        && cursor.next_row()
    {
        let line = { cursor }.line();
        if rows.is_empty() && (is_comment(line) || line.starts_with(b"sep=")) {
            cursor.line();
            continue;
        }
        let row = read_row(&mut cursor);
        cells += row.cells.len();
        cursor = cursor.in_table(row.cells.len());
        rows.push(row);
    }
    rows
}

/// The most common value and its count; of several, the largest.
fn most_common(values: impl Iterator<Item = usize>) -> (usize, usize) {
    let mut values: Vec<_> = values.collect();
    values.sort_unstable();
    let runs = values.chunk_by(|a, b| a == b).map(|run| (run[0], run.len()));
    runs.max_by_key(|&(_, count)| count).unwrap_or((0, 0))
}

/// How well a separator fits; the fields are in order of weight.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    percent_of_one_width: usize,
    /// More numbers, and then fewer other cells.
    contents: (usize, Reverse<usize>),
}

impl Fit {
    fn of(rows: &[Row<'_>]) -> Self {
        let (_, alike) = most_common(rows.iter().map(|row| row.cells.len()).filter(|&n| n > 1));
        let cells = || rows.iter().flat_map(|row| row.filled().take(100));
        let numbers = cells().filter(|cell| is_number(cell)).count();
        let others = if numbers > 0 { cells().count() - numbers } else { 0 };
        let percent_of_one_width = (alike * 100).div_ceil(rows.len().max(1));
        Self { percent_of_one_width, contents: (numbers, Reverse(others)) }
    }
}

/// Splits by the separator that fits best.
fn split_best(bytes: &[u8]) -> (u8, Vec<Row<'_>>) {
    let (mut best, mut best_fit) = (None, Fit::default());
    for separator in [b'\t', b';', b',', b' '] {
        if memchr::memchr(separator, bytes).is_none() {
            continue;
        }
        let rows = split(bytes, separator);
        let fit = Fit::of(&rows);
        // Spaces are in titles and names too, so they beat a separator that fits most rows only if
        // that is a decimal comma.
        let is_decimal_comma = matches!(best, Some((b',', _))) && fit.contents > best_fit.contents;
        let may_win = separator != b' ' || best_fit.percent_of_one_width <= 50 || is_decimal_comma;
        if may_win && fit.percent_of_one_width > 0 && fit > best_fit {
            (best, best_fit) = (Some((separator, rows)), fit);
        }
    }
    best.unwrap_or_else(|| (b',', split(bytes, b',')))
}

/// Where spaces separate cells, they also part a name from its unit: `x [nm] y [nm]`.
fn rejoin_units(row: &mut Row<'_>) {
    row.cells.dedup_by(|unit, name| {
        let is_unit = matches!(**unit, [b'[', .., b']'] | [b'(', .., b')']) && !is_number(name);
        if is_unit {
            *name = Cow::Owned([&**name, b" ", &**unit].concat());
        }
        is_unit
    });
}

/// A spreadsheet that did not know the separator saves the whole header as one quoted cell.
fn split_quoted_header(row: &mut Row<'_>, separator: u8) {
    if row.width() == 1 && row.cells[0].contains(&b'"') {
        let mut cursor = cursor(&row.cells[0], separator);
        if cursor.next_row() {
            let cells = read_row(&mut cursor).cells;
            row.cells = cells.into_iter().map(|cell| Cow::Owned(cell.into_owned())).collect();
        }
    }
}

/// The number of rows at the top that are too empty to be the header, and are not data.
fn count_titles(rows: &[Row<'_>]) -> usize {
    let (usual, _) = most_common(rows.iter().map(|row| row.filled().count()));
    let is_title = |row: &&Row<'_>| {
        let filled = row.filled().count();
        let is_sparse = filled + 1 < usual || (usual > 1 && row.width() == 1);
        is_sparse && !row.filled().any(is_number)
    };
    rows.iter().take_while(is_title).count().min(rows.len() - 1)
}

/// A header has no numbers, or has no name above a column of row names. Any other row with some
/// numbers is data, so that a bad cell in the first row is an error and not a reason to drop it.
fn looks_like_header(rows: &[Row<'_>]) -> bool {
    let (first, below) = (&rows[0], &rows[1..]);
    let lacks_corner =
        first.cells[0].is_empty() || below.iter().all(|row| row.width() == first.cells.len() + 1);
    let names = || below.iter().map(|row| &*row.cells[0]);
    let is_counter = || {
        let numbers: Option<Vec<u64>> =
            names().map(|name| decode(name).ok()?.parse().ok()).collect();
        numbers.is_some_and(|numbers| numbers.is_sorted_by(|a, b| a < b))
    };
    let has_row_names = !below.is_empty() && (!names().any(is_number) || is_counter());
    (lacks_corner && has_row_names) || !first.filled().any(is_number)
}

fn is_row_name(cell: &[u8]) -> bool {
    cell.iter().all(u8::is_ascii_digit) || !is_number(cell)
}

/// NumPy writes its header as a comment.
fn commented_header<'a>(
    above: &'a [u8],
    separator: u8,
    width: usize,
    is_header: &dyn Fn(&[String]) -> bool,
) -> Option<Row<'a>> {
    let above = above.trim_ascii_end();
    let start = memchr::memrchr2(b'\n', b'\r', above).map_or(0, |end| end + 1);
    let mut cursor = cursor(above[start..].strip_prefix(b"#")?, separator);
    let mut row = cursor.next_row().then(|| Row { start, ..read_row(&mut cursor) })?;
    rejoin_units(&mut row);
    (row.width() == width && is_header(&row.lossy_names())).then_some(row)
}

fn column_names(
    header: &Row<'_>,
    rows: &[Row<'_>],
    width: usize,
    head: &Block,
    path: &Path,
) -> Result<Vec<String>> {
    let cells = header.cells.iter().take(header.width().max(width)).enumerate();
    let mut names = cells
        .map(|(column, cell)| match decode(cell) {
            Ok(name) => Ok(name.trim().to_owned()),
            Err(problem) => Err(head.error(path, header.start, column + 1, problem)),
        })
        .collect::<Result<Vec<_>>>()?;
    // R's `write.table` gives the row names no header cell.
    let (cells, _) = most_common(rows.iter().map(|row| row.cells.len()));
    if width > header.width()
        && cells == header.cells.len() + 1
        && rows.iter().all(|row| is_row_name(&row.cells[0]))
    {
        names.truncate(header.width());
        names.insert(0, String::new());
    }
    Ok(names)
}

fn decimal_mark(rows: &[Row<'_>], separator: u8) -> Decimal {
    let (mut points, mut commas) = (0, 0);
    for cell in rows.iter().flat_map(Row::filled).filter(|cell| cell.len() > 1) {
        if cell.contains(&b'.') {
            points += usize::from(is_number(cell));
        } else if cell.contains(&b',') && (separator == b';' || !may_group_thousands(cell)) {
            commas += usize::from(is_number(cell));
        }
    }
    match (points, commas) {
        (0, 0) if separator == b';' => Decimal::Either,
        (0, 0) => Decimal::Unknown,
        _ if commas > points => Decimal::Comma,
        _ => Decimal::Point,
    }
}
