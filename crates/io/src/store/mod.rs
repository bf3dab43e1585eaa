//! Named arrays in nested groups, whether a file holds them or the caller does.

mod matrix;
mod object;

use std::ops::Range;
use std::path::Path;

pub use object::{AnnDataObject, Compression};

use crate::error::{Error, Result, shown};

type ReadTile<'a> = dyn Fn(&[Range<usize>]) -> Result<Vec<f64>> + Sync + 'a;

/// An array of numbers that is read a part at a time.
pub(crate) struct Tiles<'a> {
    /// The shape of its chunks, if reading part of one costs as much as all of it.
    pub(crate) chunks: Vec<usize>,
    /// Takes a range along each axis, and gives the values row by row.
    pub(crate) read: Box<ReadTile<'a>>,
}

/// Callers say what shape they expect before anything is read, so that one damaged size cannot make
/// the reader allocate.
pub(crate) trait Store: Sync {
    /// What messages call it.
    fn path(&self) -> &Path;

    /// The names in a group, in order. Failing to list them is an error, not an empty group.
    fn members(&self, group: &str) -> Result<Vec<String>>;

    fn is_group(&self, name: &str) -> bool;

    /// An array's shape, or `None` if there is no such array.
    fn shape(&self, name: &str) -> Option<Vec<usize>>;

    fn holds_numbers(&self, name: &str) -> bool;

    /// Whether an array's values may stand for a few groups.
    fn holds_codes(&self, name: &str) -> bool;

    /// A group's text attribute; empty if it has none.
    fn text_attribute(&self, group: &str, name: &str) -> Vec<String>;

    /// A group's numeric attribute; empty if it has none.
    fn number_attribute(&self, group: &str, name: &str) -> Vec<f64>;

    fn tiles(&self, name: &str, shape: &[usize]) -> Result<Tiles<'_>>;

    /// A whole array of this shape, row by row.
    fn numbers(&self, name: &str, shape: &[usize]) -> Result<Vec<f64>>;

    /// A whole array of this shape as text, whether it holds strings or numbers.
    fn texts(&self, name: &str, shape: &[usize]) -> Result<Vec<String>>;

    fn error(&self, name: &str, problem: &dyn std::fmt::Display) -> Error {
        Error::invalid(self.path(), format!("cannot read {}: {problem}", shown(name)))
    }

    fn check_shape(&self, name: &str, found: &[usize], expected: &[usize]) -> Result<()> {
        if found == expected {
            return Ok(());
        }
        Err(self.error(name, &format!("its shape is {found:?}, but should be {expected:?}")))
    }
}
