use std::collections::HashSet;

use crate::Error;

/// One column of a [`Table`]. `None` is a missing value.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Column {
    /// Text, often the user's own.
    Text(Vec<String>),
    /// Whole numbers.
    Integer(Vec<Option<i64>>),
    /// Real numbers, with NaN for a missing value.
    Float(#[cfg_attr(feature = "serde", serde(deserialize_with = "null_as_nan"))] Vec<f64>),
    /// Flags.
    Boolean(Vec<Option<bool>>),
}

/// JSON has no NaN, and writes `null` for it. Binary formats write the number itself.
#[cfg(feature = "serde")]
fn null_as_nan<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Vec<f64>, D::Error> {
    use serde::Deserialize;

    if !input.is_human_readable() {
        return Vec::deserialize(input);
    }
    let values = Vec::<Option<f64>>::deserialize(input)?;
    Ok(values.into_iter().map(|value| value.unwrap_or(f64::NAN)).collect())
}

impl Column {
    /// A column of counts or indices, none of them missing.
    pub fn counts(values: impl IntoIterator<Item = usize>) -> Self {
        Self::Integer(values.into_iter().map(|v| Some(v as i64)).collect())
    }

    /// A column of real numbers, given as `f64` or `Option<f64>`.
    pub fn floats<T: Into<Option<f64>>>(values: impl IntoIterator<Item = T>) -> Self {
        Self::Float(values.into_iter().map(|v| v.into().unwrap_or(f64::NAN)).collect())
    }

    /// A column of flags, given as `bool` or `Option<bool>`.
    pub fn flags<T: Into<Option<bool>>>(values: impl IntoIterator<Item = T>) -> Self {
        Self::Boolean(values.into_iter().map(Into::into).collect())
    }

    /// A column of text.
    pub fn text<T: ToString>(values: impl IntoIterator<Item = T>) -> Self {
        Self::Text(values.into_iter().map(|v| v.to_string()).collect())
    }

    fn rows(&self) -> usize {
        match self {
            Self::Text(values) => values.len(),
            Self::Integer(values) => values.len(),
            Self::Float(values) => values.len(),
            Self::Boolean(values) => values.len(),
        }
    }
}

/// Named columns of equal length: what results convert into, and what writers and reports take.
///
/// ```
/// use persist_topo::topo_core::{Column, Table};
///
/// let table = Table::default()
///     .with("feature", Column::text(["MBP", "GFAP"]))?
///     .with("score", Column::floats([9.5, 9.25]))?;
/// assert_eq!(table.rows(), 2);
/// assert_eq!(table.numbers("score")?, [9.5, 9.25]);
/// # Ok::<(), persist_topo::topo_core::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Table {
    columns: Vec<(String, Column)>,
}

impl Table {
    /// A table of these columns, which must have different names and one length.
    ///
    /// # Errors
    /// If two names are equal or two lengths differ.
    pub fn from_columns(columns: Vec<(String, Column)>) -> Result<Self, Error> {
        let table = Self { columns };
        let mut names = HashSet::new();
        for (name, column) in &table.columns {
            table.check_length(name, column)?;
            if !names.insert(name) {
                return Err(Error::RepeatedColumn { name: name.clone() });
            }
        }
        Ok(table)
    }

    fn check_length(&self, name: &str, column: &Column) -> Result<(), Error> {
        Error::check_shape(&format!("rows in column `{name}`"), self.rows(), column.rows())
    }

    /// Appends a column, or replaces the one of that name. Its length must be that of the others.
    ///
    /// # Errors
    /// If its length differs.
    pub fn with(mut self, name: impl Into<String>, column: Column) -> Result<Self, Error> {
        let name = name.into();
        if !self.columns.is_empty() {
            self.check_length(&name, &column)?;
        }
        match self.columns.iter_mut().find(|(other, _)| *other == name) {
            Some((_, old)) => *old = column,
            None => self.columns.push((name, column)),
        }
        Ok(self)
    }

    /// Adds each of another table's columns, as [`with`](Self::with) does.
    ///
    /// # Errors
    /// If the tables differ in their number of rows.
    pub fn join(self, other: Self) -> Result<Self, Error> {
        other.columns.into_iter().try_fold(self, |table, (name, column)| table.with(name, column))
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, |(_, column)| column.rows())
    }

    /// The columns with their names, in order.
    pub fn columns(&self) -> &[(String, Column)] {
        &self.columns
    }

    /// The same, without a copy.
    pub fn into_columns(self) -> Vec<(String, Column)> {
        self.columns
    }

    /// The column of this name.
    pub fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|(other, _)| other == name).map(|(_, column)| column)
    }

    /// A numeric column as floats, with NaN where a value is missing.
    ///
    /// # Errors
    /// If there is no column of numbers by this name.
    pub fn numbers(&self, name: &str) -> Result<Vec<f64>, Error> {
        match self.column(name) {
            Some(Column::Float(values)) => Ok(values.clone()),
            Some(Column::Integer(values)) => {
                Ok(values.iter().map(|v| v.map_or(f64::NAN, |v| v as f64)).collect())
            }
            _ => Err(missing(name, "numbers")),
        }
    }

    /// A text column.
    ///
    /// # Errors
    /// If there is no column of text by this name.
    pub fn text(&self, name: &str) -> Result<&[String], Error> {
        match self.column(name) {
            Some(Column::Text(values)) => Ok(values),
            _ => Err(missing(name, "text")),
        }
    }

    /// A column of flags.
    ///
    /// # Errors
    /// If there is no column of flags by this name.
    pub fn flags(&self, name: &str) -> Result<&[Option<bool>], Error> {
        match self.column(name) {
            Some(Column::Boolean(values)) => Ok(values),
            _ => Err(missing(name, "true or false")),
        }
    }
}

fn missing(name: &str, kind: &'static str) -> Error {
    Error::Column { name: name.to_owned(), kind }
}
