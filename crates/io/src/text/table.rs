//! Reads the rows of a text table into columns and, for a wide table, a sparse matrix.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::layout::{Layout, MIN_SAMPLE_ROWS};
use super::number::is_meant_as_number;
use super::rows::Parser;
use super::{Blocks, Decimal, is_missing};
use crate::Reading;
use crate::columns::{ColumnSource, Columns, Numbers, Texts, Wanted};
use crate::entries::Entries;
use crate::error::{Error, Result};
use crate::memory::check_memory;
use crate::source::Source;

/// The cells of a table that form a matrix, indexed by the table's rows and columns.
#[derive(Default)]
pub(crate) struct Matrix {
    pub(crate) rows: usize,
    pub(crate) chunks: Vec<Entries>,
    /// Each column that has a negative value, with the error for its first, in file order.
    pub(crate) negatives: Vec<(usize, Error)>,
}

pub(crate) struct TextTable {
    path: PathBuf,
    layout: Layout,
    blocks: Blocks,
}

impl TextTable {
    /// `is_header` recognises the row of names; if it accepts none, the rows' shapes decide.
    pub(crate) fn open(source: Source, is_header: &dyn Fn(&[String]) -> bool) -> Result<Self> {
        Self::new(Blocks::of_text(source)?, is_header, false)
    }

    /// As [`open`](Self::open), for a table that must have a header, even one of numbers.
    pub(crate) fn open_named(
        source: Source,
        is_header: &dyn Fn(&[String]) -> bool,
    ) -> Result<Self> {
        Self::new(Blocks::of_text(source)?, is_header, true)
    }

    /// `named` says that the table must have a header.
    pub(crate) fn new(
        mut blocks: Blocks,
        is_header: &dyn Fn(&[String]) -> bool,
        named: bool,
    ) -> Result<Self> {
        let path = blocks.path().to_owned();
        let layout = Layout::find(&blocks.head(MIN_SAMPLE_ROWS)?, &path, is_header, named)?;
        blocks.skip(layout.data_start);
        blocks.width = layout.names.len();
        let blocks = blocks.quoted(layout.dialect.separator);
        Ok(Self { path, layout, blocks })
    }

    pub(crate) fn has_header(&self) -> bool {
        self.layout.has_header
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
    ) -> Result<(Columns, Matrix)> {
        let parser = Parser::new(&self.path, &self.layout, wanted, in_matrix);
        let mut parts = self.blocks.parse(|block| parser.parse(block))?;

        let mut rows = 0;
        let mut matrix = Matrix::default();
        let mut is_signed = vec![false; in_matrix.len()];
        let mut numbers: Vec<Vec<Numbers>> = wanted.numbers.iter().map(|_| Vec::new()).collect();
        let mut texts = vec![Texts::default(); wanted.texts.len()];
        for mut part in parts.drain(..) {
            part.entries.runs.iter_mut().for_each(|run| run.0 = run.0.saturating_add(rows as u32));
            rows += part.rows;
            matrix.chunks.push(part.entries);
            part.negatives.retain(|&(column, _)| !std::mem::replace(&mut is_signed[column], true));
            matrix.negatives.extend(part.negatives);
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
        let numbers = match matrix.chunks.len() {
            0 | 1 => numbers.into_iter().map(join).collect(),
            _ => numbers.into_par_iter().map(join).collect(),
        };
        Ok((Columns { numbers, texts }, Matrix { rows, ..matrix }))
    }
}

impl ColumnSource for TextTable {
    fn path(&self) -> &Path {
        &self.path
    }

    fn names(&self) -> &[String] {
        &self.layout.names
    }

    fn parse_number(&self, cell: &str) -> Option<f64> {
        self.layout.dialect.decimal.parse(cell.as_bytes())
    }

    fn preamble(&self) -> &[String] {
        &self.layout.preamble
    }

    /// Decided by most of the first rows, so that one bad cell does not hide a column of numbers.
    fn is_text(&self, column: usize) -> bool {
        let cells = self.sample(column).filter(|cell| !is_missing(cell.as_bytes()));
        cells.map(|cell| if is_meant_as_number(cell) { -1 } else { 1 }).sum::<i32>() > 0
    }

    /// Text of which the first rows repeat some.
    fn may_hold_labels(&self, column: usize) -> bool {
        let cells = self.sample(column);
        cells.clone().take(3).any(|cell| cell.contains(char::is_alphabetic))
            && self.is_text(column)
            && cells.clone().collect::<HashSet<_>>().len() < cells.count()
    }

    fn read(&mut self, wanted: &Wanted) -> Result<Columns> {
        Ok(self.read_with_matrix(wanted, &[])?.0)
    }
}
