//! Parses the rows of one block of a text table.

use std::path::Path;

use super::layout::Layout;
use super::{Block, Cursor, decode};
use crate::columns::{Columns, Numbers, Rule, Texts, Wanted};
use crate::entries::{Entries, invalid_value};
use crate::error::{Error, Result, shown};

/// With negative values in more columns than this, a matrix is refused without reading on.
pub(crate) const MAX_SIGNED_COLUMNS: usize = 100;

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
pub(super) struct Part {
    pub(super) columns: Columns,
    pub(super) entries: Entries,
    /// Each column of the matrix that has a negative value, with the error for its first.
    pub(super) negatives: Vec<(usize, Error)>,
    pub(super) rows: usize,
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

pub(super) struct Parser<'a> {
    path: &'a Path,
    layout: &'a Layout,
    wanted: &'a Wanted,
    uses: Vec<Use>,
}

impl<'a> Parser<'a> {
    pub(super) fn new(
        path: &'a Path,
        layout: &'a Layout,
        wanted: &'a Wanted,
        in_matrix: &[bool],
    ) -> Self {
        Self { path, layout, wanted, uses: plan(layout.names.len(), wanted, in_matrix) }
    }

    pub(super) fn parse(&self, block: &Block) -> Result<Part> {
        let columns = Columns {
            numbers: self.wanted.numbers.iter().map(|_| Numbers::default()).collect(),
            texts: vec![Texts::default(); self.wanted.texts.len()],
        };
        let mut part =
            Part { columns, entries: Entries::default(), negatives: Vec::new(), rows: 0 };
        let mut cursor = Cursor::new(&block.bytes, self.layout.dialect).in_table(self.uses.len());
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
                        self.out_of_range(block, start, column, value, &mut part.negatives)?;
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

    /// A negative value is no error yet, because its column may turn out not to be a feature.
    #[cold]
    fn out_of_range(
        &self,
        block: &Block,
        start: usize,
        column: usize,
        value: f64,
        negatives: &mut Vec<(usize, Error)>,
    ) -> Result<()> {
        let error = || self.error(block, start, column, invalid_value(value));
        if value > 0.0 {
            return Err(error());
        }
        if negatives.iter().all(|&(signed, _)| signed != column) {
            negatives.push((column, error()));
        }
        if negatives.len() > MAX_SIGNED_COLUMNS { Err(negatives.swap_remove(0).1) } else { Ok(()) }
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
        let value = match cursor.number() {
            Ok(value) => value,
            Err(_) if self.wanted.optional.contains(&column) => f64::NAN,
            Err(problem) => return Err(self.error(block, start, column, problem)),
        };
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
        let text = match decode(&cell) {
            Ok(text) => text.into(),
            Err(_) if self.wanted.optional.contains(&column) => String::from_utf8_lossy(&cell),
            Err(problem) => return Err(self.error(block, start, column, problem)),
        };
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
