//! AnnData's data frames: a group with an array, a categorical or a nullable array for each column.

use std::path::Path;

use persist_topo_core::{Error as CoreError, SparseMatrix};

use crate::columns::{ColumnSource, Columns, Numbers, Wanted, number_or_nan};
use crate::error::{At, Result};
use crate::names::key;
use crate::store::Store;

enum Place {
    Member {
        group: String,
        name: String,
    },
    /// A column of a 2D array.
    Axis {
        array: String,
        axis: usize,
        width: usize,
    },
}

pub(super) struct Frame<'a> {
    file: &'a dyn Store,
    pub(super) rows: usize,
    index: Place,
    names: Vec<String>,
    places: Vec<Place>,
}

impl<'a> Frame<'a> {
    pub(super) fn open(file: &'a dyn Store, group: &str) -> Result<Self> {
        let name = file.text_attribute(group, "_index").concat();
        let shape = |part: &str| file.shape(&format!("{group}/{name}{part}"));
        let Some(&[rows]) = ["", "/values", "/codes"].into_iter().find_map(shape).as_deref() else {
            return Err(file.error(group, &"it is damaged, or older than anndata 0.7"));
        };
        CoreError::check_limit("rows", rows, SparseMatrix::LIMIT).at(file.path())?;
        let member = |name: &String| Place::Member { group: group.to_owned(), name: name.clone() };
        let names = columns_of(file, group)?;
        Ok(Self {
            file,
            rows,
            index: member(&name),
            places: names.iter().map(member).collect(),
            names,
        })
    }

    /// Adds the columns of a data frame, or of an array with two or three, as `source/name`.
    /// Gives their own names.
    pub(super) fn add_columns(&mut self, source: &str) -> Result<Vec<String>> {
        let (names, places): (Vec<_>, Vec<_>) = match self.file.shape(source).as_deref() {
            Some(&[_, width @ (2 | 3)]) => (0..width)
                .map(|axis| {
                    (axis.to_string(), Place::Axis { array: source.to_owned(), axis, width })
                })
                .unzip(),
            None if !self.file.text_attribute(source, "_index").is_empty() => {
                columns_of(self.file, source)?
                    .into_iter()
                    .map(|name| (name.clone(), Place::Member { group: source.to_owned(), name }))
                    .unzip()
            }
            _ => return Ok(Vec::new()),
        };
        self.names.extend(names.iter().map(|name| format!("{source}/{name}")));
        self.places.extend(places);
        Ok(names)
    }

    pub(super) fn index(&self) -> Result<Vec<String>> {
        self.texts(&self.index)
    }

    /// The first column that has one of these keys, as text.
    pub(super) fn first_of(&self, keys: &[&str]) -> Result<Option<Vec<String>>> {
        let column =
            keys.iter().find_map(|&wanted| self.names.iter().position(|n| key(n) == wanted));
        column.map(|column| self.texts(&self.places[column])).transpose()
    }

    fn texts(&self, place: &Place) -> Result<Vec<String>> {
        self.values(place, &String::new(), |name, shape| self.file.texts(name, shape))
    }

    fn numbers(&self, place: &Place) -> Result<Vec<f64>> {
        self.values(place, &f64::NAN, |name, shape| {
            if self.file.holds_numbers(name) {
                return self.file.numbers(name, shape);
            }
            // Positions merged in from a table read without its header are stored as text.
            let texts = self.file.texts(name, shape)?;
            Ok(texts.iter().map(|text| number_or_nan(text)).collect())
        })
    }

    /// Undoes a column's encoding. `read` gives a dataset of a known shape.
    fn values<T: Clone>(
        &self,
        place: &Place,
        missing: &T,
        read: impl Fn(&str, &[usize]) -> Result<Vec<T>>,
    ) -> Result<Vec<T>> {
        let (file, rows) = (self.file, self.rows);
        let (group, name) = match place {
            Place::Member { group, name } => (group, name),
            Place::Axis { array, axis, width } => {
                return Ok(read(array, &[rows, *width])?
                    .into_iter()
                    .skip(*axis)
                    .step_by(*width)
                    .collect());
            }
        };
        let path = format!("{group}/{name}");
        let part = |part: &str| format!("{path}/{part}");
        let exists = |name: &str| file.is_group(name) || file.shape(name).is_some();
        // Before version 0.8 the categories were kept apart from their codes.
        let old_categories = format!("{group}/__categories/{name}");
        let (codes, mut categories) = if exists(&old_categories) {
            (path.clone(), old_categories)
        } else if !file.is_group(&path) {
            return read(&path, &[rows]);
        } else if exists(&part("codes")) {
            (part("codes"), part("categories"))
        } else {
            let masked = read(&part("values"), &[rows])?
                .into_iter()
                .zip(file.numbers(&part("mask"), &[rows])?);
            return Ok(masked
                .map(|(value, mask)| if mask == 0.0 { value } else { missing.clone() })
                .collect());
        };
        if file.is_group(&categories) {
            categories += "/values";
        }
        let count = file.shape(&categories).and_then(|shape| shape.first().copied()).unwrap_or(0);
        CoreError::check_limit("categories", count, rows.max(10_000_000)).at(file.path())?;
        let categories = read(&categories, &[count])?;
        let category = |code: f64| match categories.get(code as usize) {
            _ if code < 0.0 => Ok(missing.clone()),
            Some(category) => Ok(category.clone()),
            None => Err(file.error(&path, &format!("the code {code} has no category"))),
        };
        file.numbers(&codes, &[rows])?.into_iter().map(category).collect()
    }
}

/// The attribute gives the order, but is an empty array of numbers if there are no columns.
fn columns_of(file: &dyn Store, group: &str) -> Result<Vec<String>> {
    let mut names = file.text_attribute(group, "column-order");
    if names.is_empty() {
        let index = file.text_attribute(group, "_index").concat();
        names = file.members(group)?;
        names.retain(|name| *name != index && name != "__categories");
    }
    Ok(names)
}

impl ColumnSource for Frame<'_> {
    fn path(&self) -> &Path {
        self.file.path()
    }

    fn names(&self) -> &[String] {
        &self.names
    }

    /// The index names the rows, so no column needs to.
    fn is_text(&self, _column: usize) -> bool {
        false
    }

    /// A categorical column, or one of integers.
    fn may_hold_labels(&self, column: usize) -> bool {
        let Place::Member { group, name } = &self.places[column] else { return false };
        let parts = ["", "/codes", "/values"].map(|part| format!("{group}/{name}{part}"));
        group == "obs" && parts.iter().any(|part| self.file.holds_codes(part))
    }

    fn read(&mut self, wanted: &Wanted) -> Result<Columns> {
        wanted.read_each(
            |column, rule| {
                let values = self.numbers(&self.places[column])?;
                Ok(Numbers::checked(values, rule, &self.names[column], self.path()))
            },
            |column| Ok(self.texts(&self.places[column])?.into_iter().collect()),
        )
    }
}
