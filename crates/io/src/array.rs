//! Arrays and tables that the caller holds, such as another language's.

use std::ops::Range;
use std::path::Path;

use ndarray::{Dimension, Slice};
use persist_topo_core::{Categories, Error as CoreError};

use crate::columns::{
    ColumnSource, Columns, Numbers, Texts, Wanted, categories, label, number_or_nan,
};
use crate::error::{At, Error, Result, shown};

/// Why an [`Array`] could not give its values.
pub type ArrayError = Box<dyn std::error::Error + Send + Sync>;

/// What an [`Array`] holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ArrayKind {
    /// Real numbers or flags.
    Real,
    /// Whole numbers, which may also be labels.
    Integer,
    /// Text or categories.
    Text,
}

/// An array that a reader takes in place of a file's. It is asked only for what is needed, a large
/// matrix a part at a time, and from any thread.
///
/// See [`AnnDataObject`](crate::AnnDataObject) and
/// [`LocalisationReader::read_columns`](crate::LocalisationReader::read_columns) for examples.
pub trait Array: Sync {
    /// Its length along each axis.
    fn shape(&self) -> Vec<usize>;

    /// What it holds.
    fn kind(&self) -> ArrayKind;

    /// The values within a range along each axis, row by row, with NaN for a missing one.
    ///
    /// # Errors
    /// If they are not numbers, or cannot be fetched.
    fn numbers(&self, ranges: &[Range<usize>]) -> Result<Vec<f64>, ArrayError>;

    /// All the values as labels, with an empty one for a missing value. It is not asked of real numbers.
    ///
    /// # Errors
    /// If they cannot be fetched.
    fn labels(&self) -> Result<Categories, ArrayError> {
        Err("it does not hold labels".into())
    }

    /// The shape of the blocks that are best read whole, if there are any.
    fn chunks(&self) -> Vec<usize> {
        Vec::new()
    }
}

impl<D: Dimension> Array for ndarray::Array<f64, D> {
    fn shape(&self) -> Vec<usize> {
        self.raw_dim().slice().to_vec()
    }

    fn kind(&self) -> ArrayKind {
        ArrayKind::Real
    }

    fn numbers(&self, ranges: &[Range<usize>]) -> Result<Vec<f64>, ArrayError> {
        let part = self.slice_each_axis(|axis| Slice::from(ranges[axis.axis.0].clone()));
        Ok(part.iter().copied().collect())
    }
}

impl Array for Vec<String> {
    fn shape(&self) -> Vec<usize> {
        vec![self.len()]
    }

    fn kind(&self) -> ArrayKind {
        ArrayKind::Text
    }

    fn numbers(&self, _: &[Range<usize>]) -> Result<Vec<f64>, ArrayError> {
        Err("it does not hold numbers".into())
    }

    fn labels(&self) -> Result<Categories, ArrayError> {
        Ok(categories(self.iter().map(String::as_str)))
    }
}

pub(crate) fn tile(array: &dyn Array, ranges: &[Range<usize>]) -> Result<Vec<f64>, ArrayError> {
    let values = array.numbers(ranges)?;
    CoreError::check_shape("values", ranges.iter().map(Range::len).product(), values.len())?;
    Ok(values)
}

pub(crate) fn all_numbers(array: &dyn Array) -> Result<Vec<f64>, ArrayError> {
    if array.kind() == ArrayKind::Text {
        return Ok(all_texts(array)?.iter().map(number_or_nan).collect());
    }
    tile(array, &array.shape().into_iter().map(|len| 0..len).collect::<Vec<_>>())
}

pub(crate) fn all_texts(array: &dyn Array) -> Result<Texts, ArrayError> {
    if array.kind() == ArrayKind::Real {
        return Ok(all_numbers(array)?.into_iter().map(label).collect());
    }
    let Categories { names, codes } = array.labels()?;
    CoreError::check_shape("labels", array.shape().iter().product(), codes.len())?;
    let name = |&code: &u32| names.get(code as usize).ok_or("a code has no label");
    Ok(codes.iter().map(name).collect::<Result<_, _>>()?)
}

/// Named arrays of one length.
pub(crate) struct ArrayTable<'a> {
    path: &'a Path,
    names: Vec<String>,
    columns: Vec<&'a dyn Array>,
}

impl<'a> ArrayTable<'a> {
    pub(crate) fn new(path: &'a Path, columns: &[(&str, &'a dyn Array)]) -> Result<Self> {
        let lengths = columns.iter().map(|(_, column)| column.shape().iter().product());
        let rows = lengths.clone().next().unwrap_or(0);
        for ((name, _), length) in columns.iter().zip(lengths) {
            let what = format!("rows in column {}", shown(name));
            CoreError::check_shape(&what, rows, length).at(path)?;
        }
        let (names, columns) =
            columns.iter().map(|&(name, array)| (name.to_owned(), array)).unzip();
        Ok(Self { path, names, columns })
    }

    fn error(&self, column: usize, cause: &ArrayError) -> Error {
        Error::invalid(self.path, format!("column {}: {cause}", shown(&self.names[column])))
    }
}

impl ColumnSource for ArrayTable<'_> {
    fn path(&self) -> &Path {
        self.path
    }

    fn names(&self) -> &[String] {
        &self.names
    }

    fn is_text(&self, column: usize) -> bool {
        self.columns[column].kind() == ArrayKind::Text
    }

    fn read(&mut self, wanted: &Wanted) -> Result<Columns> {
        wanted.read_each(
            |column, rule| {
                let values =
                    all_numbers(self.columns[column]).map_err(|e| self.error(column, &e))?;
                Ok(Numbers::checked(values, rule, &self.names[column], self.path))
            },
            |column| all_texts(self.columns[column]).map_err(|e| self.error(column, &e)),
        )
    }
}
