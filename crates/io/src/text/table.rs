//! Reads the rows of a text table into columns and, for a wide table, a sparse matrix.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::layout::{Layout, MIN_SAMPLE_ROWS};
use super::number::is_meant_as_number;
use super::{Block, Blocks, Cursor, Decimal, decode, is_missing};
use crate::Reading;
use crate::columns::{ColumnSource, Columns, Numbers, Rule, Texts, Wanted};
use crate::entries::{Entries, invalid_value};
use crate::error::{Error, Result, shown};
use crate::memory::check_memory;
use crate::source::{Kind, Source};

pub(crate) struct TextTable {
    path: PathBuf,
    layout: Layout,
    blocks: Blocks,
}

/// What becomes of one column's cells.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Use {
    Skip,
    Number(usize, Rule),
    /// Text, or wanted more than once.
    Several,
    /// Part of the matrix, as are all columns before `until`.
    Matrix {
        until: usize,
    },
}

/// What one block holds.
struct Part {
    columns: Columns,
    entries: Entries,
    rows: usize,
}

impl TextTable {
    /// `is_header` recognises the row of names; if it accepts none, the rows' shapes decide.
    pub(crate) fn open(source: Source, is_header: &dyn Fn(&[String]) -> bool) -> Result<Self> {
        Self::new(source, is_header, false)
    }

    /// As [`open`](Self::open), for a table that must have a header, even one of numbers.
    pub(crate) fn open_named(
        source: Source,
        is_header: &dyn Fn(&[String]) -> bool,
    ) -> Result<Self> {
        Self::new(source, is_header, true)
    }

    fn new(source: Source, is_header: &dyn Fn(&[String]) -> bool, named: bool) -> Result<Self> {
        let path = source.path.clone();
        if matches!(source.kind, Kind::Hdf5 | Kind::Parquet | Kind::Xml) {
            return Err(Error::invalid(&path, "this is not a text table"));
        }
        let mut blocks = Blocks::new(source);
        let layout = Layout::find(&blocks.head(MIN_SAMPLE_ROWS)?, &path, is_header, named)?;
        blocks.skip(layout.data_start);
        let blocks = blocks.quoted(layout.dialect.separator);
        Ok(Self { path, layout, blocks })
    }

    pub(crate) fn has_header(&self) -> bool {
        self.layout.has_header
    }

    pub(crate) fn preamble(&self) -> &[String] {
        &self.layout.preamble
    }

    /// Names the columns of a format that has no header row.
    pub(crate) fn rename(&mut self, names: Vec<String>) {
        self.layout.names = names;
    }

    pub(crate) fn end_at_nul(&mut self) {
        self.blocks.ends_at_nul = true;
    }

    /// A column's cells in the first rows.
    pub(crate) fn sample(&self, column: usize) -> impl Iterator<Item = &str> + Clone {
        let rows = self.layout.sample.iter();
        rows.filter(move |row| column < row.len()).map(move |row| row.get(column))
    }

    /// Records what is unusual about the file.
    pub(crate) fn describe(&self, reading: &mut Reading) {
        if self.layout.dialect.decimal == Decimal::Comma {
            reading.choose("decimal mark", "comma");
        }
        reading.leave_out("lines above the table", self.preamble().len(), Vec::new());
    }

    /// Reads the wanted columns, and those marked `in_matrix` as entries indexed by row and column.
    pub(crate) fn read_with_matrix(
        &mut self,
        wanted: &Wanted,
        in_matrix: &[bool],
    ) -> Result<(Columns, Vec<Entries>)> {
        let uses = plan(self.layout.names.len(), wanted, in_matrix);
        let parser = Parser { path: &self.path, layout: &self.layout, wanted, uses };
        let mut parts = self.blocks.parse(|block| parser.parse(block))?;

        let mut rows = 0;
        let mut chunks = Vec::new();
        let mut numbers: Vec<Vec<Numbers>> = wanted.numbers.iter().map(|_| Vec::new()).collect();
        let mut texts = vec![Texts::default(); wanted.texts.len()];
        for mut part in parts.drain(..) {
            part.entries.runs.iter_mut().for_each(|run| run.0 = run.0.saturating_add(rows as u32));
            rows += part.rows;
            chunks.push(part.entries);
            numbers.iter_mut().zip(part.columns.numbers).for_each(|(all, new)| all.push(new));
            texts.iter_mut().zip(&part.columns.texts).for_each(|(all, new)| all.append(new));
        }
        check_memory(&self.path, rows * numbers.len() * size_of::<f64>())?;
        let join = |parts: Vec<Numbers>| {
            let mut all = Numbers { values: Vec::with_capacity(rows), first_error: None };
            for part in parts {
                all.values.extend(part.values);
                all.first_error = all.first_error.or(part.first_error);
            }
            all
        };
        let numbers = match chunks.len() {
            0 | 1 => numbers.into_iter().map(join).collect(),
            _ => numbers.into_par_iter().map(join).collect(),
        };
        Ok((Columns { numbers, texts }, chunks))
    }
}

impl ColumnSource for TextTable {
    fn path(&self) -> &Path {
        &self.path
    }

    fn names(&self) -> &[String] {
        &self.layout.names
    }

    /// Decided by most of the first rows, so that one bad cell does not hide a column of numbers.
    fn is_text(&self, column: usize) -> bool {
        let cells = self.sample(column).filter(|cell| !is_missing(cell.as_bytes()));
        cells.map(|cell| if is_meant_as_number(cell) { -1 } else { 1 }).sum::<i32>() > 0
    }

    fn read(&mut self, wanted: &Wanted) -> Result<Columns> {
        Ok(self.read_with_matrix(wanted, &[])?.0)
    }
}

fn plan(width: usize, wanted: &Wanted, in_matrix: &[bool]) -> Vec<Use> {
    let mut uses = vec![Use::Skip; width];
    for (place, &(column, rule)) in wanted.numbers.iter().enumerate() {
        let is_first = uses[column] == Use::Skip;
        uses[column] = if is_first { Use::Number(place, rule) } else { Use::Several };
    }
    wanted.texts.iter().for_each(|&column| uses[column] = Use::Several);
    let mut until = in_matrix.len();
    for (column, &included) in in_matrix.iter().enumerate().rev() {
        if included {
            uses[column] = Use::Matrix { until };
        } else {
            until = column;
        }
    }
    uses
}

struct Parser<'a> {
    path: &'a Path,
    layout: &'a Layout,
    wanted: &'a Wanted,
    uses: Vec<Use>,
}

impl Parser<'_> {
    fn parse(&self, block: &Block) -> Result<Part> {
        let columns = Columns {
            numbers: self.wanted.numbers.iter().map(|_| Numbers::default()).collect(),
            texts: vec![Texts::default(); self.wanted.texts.len()],
        };
        let mut part = Part { columns, entries: Entries::default(), rows: 0 };
        let mut cursor = Cursor::new(&block.bytes, self.layout.dialect);
        let mut last_row = None;
        while cursor.next_row() {
            last_row = Some(cursor);
            self.parse_row(block, &mut cursor, &mut part)?;
            part.rows += 1;
        }
        if let Some(mut row) = last_row.filter(|_| self.reads_numbers()) {
            let start = row.offset();
            if row.cell().eq_ignore_ascii_case(b"total") {
                return Err(self.error(
                    block,
                    start,
                    0,
                    "this row of totals is not data; remove it",
                ));
            }
        }
        part.entries.shrink_to_fit();
        Ok(part)
    }

    fn reads_numbers(&self) -> bool {
        self.uses.iter().any(|used| matches!(used, Use::Number(..) | Use::Matrix { .. }))
    }

    #[inline]
    fn parse_row(&self, block: &Block, cursor: &mut Cursor<'_>, part: &mut Part) -> Result<()> {
        let width = self.uses.len();
        let stored = part.entries.values.len();
        let mut column = 0;
        while column < width {
            let start = cursor.offset();
            if !cursor.in_row() {
                let problem = format!("the row ends after {column} of {width} columns");
                return Err(self.error(block, start, column, problem));
            }
            match self.uses[column] {
                Use::Skip => cursor.skip_cell(),
                Use::Number(place, rule) => {
                    self.number(block, cursor, column, rule, &mut part.columns.numbers[place])?;
                }
                Use::Several => self.several(block, cursor, column, &mut part.columns)?,
                Use::Matrix { until } => {
                    column += cursor.skip_zeros(until - column - 1);
                    let value = cursor.number().map_err(|e| self.error(block, start, column, e))?;
                    if value < 0.0 || value == f64::INFINITY {
                        let problem = invalid_value(value);
                        return Err(self.error(block, start, column, problem));
                    }
                    if value != 0.0 {
                        part.entries.push(column, value);
                    }
                }
            }
            column += 1;
        }
        while cursor.in_row() {
            let start = cursor.offset();
            if !cursor.cell().is_empty() {
                let problem = format!("the row has more than the table's {width} columns");
                return Err(self.error(block, start, column, problem));
            }
            column += 1;
        }
        if part.entries.values.len() > stored {
            part.entries.end_run(part.rows);
        }
        Ok(())
    }

    #[inline(always)]
    fn number(
        &self,
        block: &Block,
        cursor: &mut Cursor<'_>,
        column: usize,
        rule: Rule,
        numbers: &mut Numbers,
    ) -> Result<()> {
        let start = cursor.offset();
        let value = cursor.number().map_err(|problem| self.error(block, start, column, problem))?;
        if !rule.allows(value) && numbers.first_error.is_none() {
            numbers.first_error = Some(self.error(block, start, column, rule.violation(value)));
        }
        numbers.values.push(value);
        Ok(())
    }

    fn several(
        &self,
        block: &Block,
        cursor: &mut Cursor<'_>,
        column: usize,
        columns: &mut Columns,
    ) -> Result<()> {
        for (&(wanted, rule), numbers) in self.wanted.numbers.iter().zip(&mut columns.numbers) {
            if wanted == column {
                self.number(block, &mut { *cursor }, column, rule, numbers)?;
            }
        }
        let start = cursor.offset();
        let cell = cursor.cell();
        let text = decode(&cell).map_err(|problem| self.error(block, start, column, problem))?;
        if text.trim().is_empty() && self.wanted.filled.contains(&column) {
            return Err(self.error(block, start, column, "the cell is empty"));
        }
        for (&wanted, texts) in self.wanted.texts.iter().zip(&mut columns.texts) {
            if wanted == column {
                texts.push(text.trim());
            }
        }
        Ok(())
    }

    #[cold]
    fn error(&self, block: &Block, offset: usize, column: usize, problem: impl ToString) -> Error {
        let name = self.layout.names.get(column).filter(|_| self.layout.has_header);
        let label = match name.filter(|name| !name.is_empty()) {
            Some(name) => format!("{} ({})", column + 1, shown(name)),
            None => (column + 1).to_string(),
        };
        block.error(self.path, offset, label, problem)
    }
}
