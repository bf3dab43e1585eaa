//! Reading chosen columns of a table, whether it is text, Parquet or HDF5.

use std::collections::HashMap;
use std::path::Path;

use persist_topo_core::Categories;
use rayon::prelude::*;

use crate::error::{Error, Result, shown};
use crate::memory::check_memory;

/// What every number in a column should be.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Rule {
    Finite,
    NotNegative,
    Whole,
    /// A point's index.
    Index,
    /// Not negative, but perhaps infinite.
    Distance,
}

impl Rule {
    #[inline]
    pub(crate) fn allows(self, value: f64) -> bool {
        match self {
            Self::Finite => value.is_finite(),
            Self::NotNegative => (0.0..f64::INFINITY).contains(&value),
            Self::Whole => value.abs() < 9e15 && value as i64 as f64 == value,
            Self::Index => f64::from(value as u32) == value,
            Self::Distance => value >= 0.0,
        }
    }

    fn error(self, value: f64, row: usize, name: &str, path: &Path) -> Error {
        Error::invalid(
            path,
            format!("row {}, column {}: {}", row + 1, shown(name), self.violation(value)),
        )
    }

    pub(crate) fn violation(self, value: f64) -> String {
        let expected = match self {
            Self::Finite => "a finite number",
            Self::NotNegative => "a finite number that is not negative",
            Self::Whole => "a whole number",
            Self::Index => "a whole number from 0 to 4294967295",
            Self::Distance => "a distance of 0 or more",
        };
        if value.is_nan() {
            return format!("the value is missing or NaN, but must be {expected}");
        }
        format!("the value is {value:?}, but must be {expected}")
    }
}

/// A column of numbers, with NaN where one is missing.
#[derive(Debug, Default)]
pub(crate) struct Numbers {
    pub(crate) values: Vec<f64>,
    /// The first value that broke the column's rule. The caller decides whether that matters.
    pub(crate) first_error: Option<Error>,
}

impl Numbers {
    /// Checks a column of a binary file, which has rows but no lines.
    pub(crate) fn checked(values: Vec<f64>, rule: Rule, name: &str, path: &Path) -> Self {
        let first = values.iter().position(|&value| !rule.allows(value));
        Self { first_error: first.map(|row| rule.error(values[row], row, name, path)), values }
    }

    /// Keeps these rows, which are in order. A bad value in any other is no error.
    pub(crate) fn select(self, rows: &[u32], rule: Rule, name: &str, path: &Path) -> Self {
        let Self { values, first_error } = self;
        let first_error = first_error.and_then(|error| {
            let row =
                rows.iter().map(|&row| row as usize).find(|&row| !rule.allows(values[row]))?;
            let is_first = values[..row].iter().all(|&value| rule.allows(value));
            Some(if is_first { error } else { rule.error(values[row], row, name, path) })
        });
        Self { values: rows.iter().map(|&row| values[row as usize]).collect(), first_error }
    }

    pub(crate) fn valid(self) -> Result<Vec<f64>> {
        self.first_error.map_or(Ok(self.values), Err)
    }

    pub(crate) fn is_blank(&self) -> bool {
        !self.values.is_empty() && self.values.iter().all(|value| value.is_nan())
    }
}

/// A column of text in one allocation: a Visium HD slide lists eleven million barcodes.
#[derive(Debug, Default, Clone)]
pub(crate) struct Texts {
    joined: String,
    ends: Vec<usize>,
}

impl Texts {
    pub(crate) fn push(&mut self, text: &str) {
        self.joined.push_str(text);
        self.ends.push(self.joined.len());
    }

    pub(crate) fn append(&mut self, other: &Self) {
        self.ends.extend(other.ends.iter().map(|end| end + self.joined.len()));
        self.joined.push_str(&other.joined);
    }

    pub(crate) fn len(&self) -> usize {
        self.ends.len()
    }

    pub(crate) fn get(&self, row: usize) -> &str {
        &self.joined[row.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[row]]
    }

    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.len()).map(|row| self.get(row))
    }

    pub(crate) fn to_vec(&self) -> Vec<String> {
        self.iter().map(str::to_owned).collect()
    }
}

impl<S: AsRef<str>> FromIterator<S> for Texts {
    fn from_iter<I: IntoIterator<Item = S>>(items: I) -> Self {
        let mut texts = Self::default();
        items.into_iter().for_each(|text| texts.push(text.as_ref()));
        texts
    }
}

/// A stored number as a label, such as a channel's; empty if it is missing.
pub(crate) fn label(value: f64) -> String {
    match value {
        _ if value.is_nan() => String::new(),
        _ if Rule::Whole.allows(value) => itoa::Buffer::new().format(value as i64).to_owned(),
        _ => value.to_string(),
    }
}

/// A number that was stored as text.
pub(crate) fn number_or_nan(text: &str) -> f64 {
    text.trim().parse().unwrap_or(f64::NAN)
}

/// The value of a flag as pandas, R, MATLAB and spreadsheets write it.
pub(crate) fn flag(cell: &str) -> Option<bool> {
    match cell {
        "1" | "1.0" | "true" | "True" | "TRUE" => Some(true),
        "0" | "0.0" | "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}

/// Numbers the distinct labels in order of first appearance.
pub(crate) fn categories<'a>(labels: impl Iterator<Item = &'a str>) -> Categories {
    let mut names = Vec::new();
    let mut known = HashMap::new();
    let mut last = None;
    let code = |label: &'a str| match last {
        Some((same, code)) if same == label => code,
        _ => {
            let code = *known.entry(label).or_insert_with(|| {
                names.push(label.to_owned());
                names.len() as u32 - 1
            });
            last = Some((label, code));
            code
        }
    };
    let codes = labels.map(code).collect();
    Categories { names, codes }
}

/// The columns to read, each in the order given. A column may be wanted more than once.
#[derive(Debug, Default)]
pub(crate) struct Wanted {
    pub(crate) numbers: Vec<(usize, Rule)>,
    pub(crate) texts: Vec<usize>,
    /// The text columns in which an empty cell is an error.
    pub(crate) filled: Vec<usize>,
    /// Columns that are only inspected, so that a bad cell or an unknown type in them is no error.
    /// What cannot be read comes back as NaN, as replacement characters or with no rows.
    pub(crate) optional: Vec<usize>,
}

impl Wanted {
    #[cfg(any(feature = "hdf5", feature = "parquet"))]
    pub(crate) fn len(&self) -> usize {
        self.numbers.len() + self.texts.len()
    }

    pub(crate) fn contains(&self, column: usize) -> bool {
        self.texts.contains(&column) || self.numbers.iter().any(|&(wanted, _)| wanted == column)
    }

    /// Asks for a column of numbers, and gives its place in [`Columns::numbers`].
    pub(crate) fn number(&mut self, column: usize, rule: Rule) -> usize {
        self.numbers.push((column, rule));
        self.numbers.len() - 1
    }

    /// Asks for a column of text, and gives its place in [`Columns::texts`].
    pub(crate) fn text(&mut self, column: usize) -> usize {
        self.texts.push(column);
        self.texts.len() - 1
    }

    /// Reads the columns of a binary file, each on its own and in parallel.
    pub(crate) fn read_each(
        &self,
        numbers: impl Fn(usize, Rule) -> Result<Numbers> + Sync,
        texts: impl Fn(usize) -> Result<Texts> + Sync,
    ) -> Result<Columns> {
        fn or_empty<T: Default>(read: Result<T>, is_optional: bool) -> Result<T> {
            read.or_else(
                |e| if is_optional && !e.is_cancelled() { Ok(T::default()) } else { Err(e) },
            )
        }
        let texts = |&c: &usize| or_empty(texts(c), self.optional.contains(&c));
        let numbers = |&(c, rule): &_| or_empty(numbers(c, rule), self.optional.contains(&c));
        let (texts, numbers): (Vec<_>, Vec<_>) = rayon::join(
            || self.texts.par_iter().map(texts).collect(),
            || self.numbers.par_iter().map(numbers).collect(),
        );
        Ok(Columns {
            numbers: numbers.into_iter().collect::<Result<_>>()?,
            texts: texts.into_iter().collect::<Result<_>>()?,
        })
    }
}

#[derive(Debug, Default)]
pub(crate) struct Columns {
    pub(crate) numbers: Vec<Numbers>,
    pub(crate) texts: Vec<Texts>,
}

impl Columns {
    pub(crate) fn take_numbers(&mut self, place: usize) -> Numbers {
        std::mem::take(&mut self.numbers[place])
    }

    pub(crate) fn take_texts(&mut self, place: usize) -> Texts {
        std::mem::take(&mut self.texts[place])
    }
}

/// A table whose names are known and whose rows have not been read yet.
pub(crate) trait ColumnSource {
    fn path(&self) -> &Path;

    fn names(&self) -> &[String];

    fn is_text(&self, column: usize) -> bool;

    /// Whether the column may sort the rows into a few groups.
    fn may_hold_labels(&self, column: usize) -> bool {
        self.is_text(column)
    }

    fn read(&mut self, wanted: &Wanted) -> Result<Columns>;

    /// The number in a cell that was read as text, or NaN if it is missing.
    fn parse_number(&self, cell: &str) -> Option<f64> {
        if cell.is_empty() { Some(f64::NAN) } else { cell.parse().ok() }
    }

    /// The lines above a text table's header.
    fn preamble(&self) -> &[String] {
        &[]
    }

    /// The pixel size, if the table's own file states it.
    fn picasso_pixel_size(&self) -> Option<f64> {
        None
    }
}

/// Interleaves columns of equal length into one row for each point.
pub(crate) fn to_points(axes: &[Vec<f64>], path: &Path) -> Result<ndarray::Array2<f64>> {
    let rows = axes.first().map_or(0, Vec::len);
    check_memory(path, rows * axes.len() * size_of::<f64>())?;
    let mut points = ndarray::Array2::zeros((rows, axes.len()));
    let cells = points.as_slice_mut().unwrap_or_default();
    let fill = |(row, point): (usize, &mut [f64])| {
        point.iter_mut().zip(axes).for_each(|(cell, axis)| *cell = axis[row])
    };
    cells.par_chunks_mut(axes.len().max(1)).enumerate().with_min_len(1 << 15).for_each(fill);
    Ok(points)
}
