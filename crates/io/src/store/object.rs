//! An AnnData object that the caller holds, seen as its file would be.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};

use super::{Store, Tiles};
use crate::array::{Array, ArrayKind, all_numbers, all_texts};
use crate::error::Result;

const INDEX: &str = "_index";

/// Which axis of a sparse matrix is compressed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Compression {
    /// CSR.
    Rows,
    /// CSC.
    Columns,
}

/// The parts of an AnnData object, for [`SpatialReader::read_object`](crate::SpatialReader::read_object).
///
/// Each has the path that it would have in an `.h5ad` file: `X`, `obs`, `var`, `raw/X`, `raw/var`,
/// `layers/NAME`, `obsm/NAME` or one under `uns`. Only those that the reader chooses are read.
///
/// ```
/// use persist_topo::io::{AnnDataObject, SpatialReader};
/// use persist_topo::ndarray::array;
///
/// let names = |names: [&str; 2]| Box::new(names.map(String::from).to_vec());
/// let object = AnnDataObject::new("slide")
///     .frame("obs", names(["a", "b"]), vec![("in_tissue".into(), Box::new(array![0.0, 1.0]))])
///     .frame("var", names(["Mbp", "Gfap"]), Vec::new())
///     .array("obsm/spatial", Box::new(array![[0.0, 0.0], [1.0, 0.0]]))
///     .array("X", Box::new(array![[0.0, 0.7], [1.4, 0.7]]))
///     .array("layers/counts", Box::new(array![[0.0, 1.0], [3.0, 1.0]]));
/// let loaded = SpatialReader::new().read_object(&object)?;
/// assert_eq!(loaded.data.data.matrix.feature(0).1, [3.0]);
/// assert_eq!(loaded.reading.kept_wells, [1]);
/// # Ok::<(), persist_topo::io::Error>(())
/// ```
#[must_use]
pub struct AnnDataObject<'a> {
    name: PathBuf,
    arrays: BTreeMap<String, Box<dyn Array + 'a>>,
    /// By group and name.
    attributes: BTreeMap<(String, &'static str), Vec<String>>,
}

impl<'a> AnnDataObject<'a> {
    /// An object with no parts. Messages call it by this name.
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), arrays: BTreeMap::new(), attributes: BTreeMap::new() }
    }

    /// Adds a dense array.
    pub fn array(mut self, path: &str, array: Box<dyn Array + 'a>) -> Self {
        self.arrays.insert(path.to_owned(), array);
        self
    }

    /// Adds a data frame.
    pub fn frame(
        self,
        path: &str,
        index: Box<dyn Array + 'a>,
        columns: Vec<(String, Box<dyn Array + 'a>)>,
    ) -> Self {
        let names = columns.iter().map(|(name, _)| name.clone()).collect();
        (self.attribute(path, INDEX, vec![INDEX.to_owned()]))
            .attribute(path, "column-order", names)
            .group(path, columns.into_iter().chain([(INDEX.to_owned(), index)]))
    }

    /// Adds a sparse matrix, from SciPy's `indptr`, `indices` and `data`. Indices may be in any
    /// order, and repeated ones are added.
    pub fn sparse(
        self,
        path: &str,
        compression: Compression,
        shape: [usize; 2],
        parts: [Box<dyn Array + 'a>; 3],
    ) -> Self {
        let encoding = if compression == Compression::Rows { "csr_matrix" } else { "csc_matrix" };
        (self.attribute(path, "encoding-type", vec![encoding.to_owned()]))
            .attribute(path, "shape", shape.map(|len| len.to_string()).to_vec())
            .group(path, ["indptr", "indices", "data"].map(String::from).into_iter().zip(parts))
    }

    fn attribute(mut self, group: &str, name: &'static str, values: Vec<String>) -> Self {
        self.attributes.insert((group.to_owned(), name), values);
        self
    }

    fn group(self, path: &str, parts: impl Iterator<Item = (String, Box<dyn Array + 'a>)>) -> Self {
        parts.fold(self, |object, (name, array)| object.array(&format!("{path}/{name}"), array))
    }

    /// The paths within a group, from that group.
    fn within(&self, group: &str) -> impl Iterator<Item = &str> {
        let prefix = format!("{group}/");
        self.arrays.range(prefix.clone()..).map_while(move |(path, _)| path.strip_prefix(&prefix))
    }

    fn kind(&self, name: &str) -> Option<ArrayKind> {
        self.arrays.get(name).map(|array| array.kind())
    }

    fn shaped(&self, name: &str, shape: &[usize]) -> Result<&dyn Array> {
        let array = self.arrays.get(name).ok_or_else(|| self.error(name, &"it is missing"))?;
        self.check_shape(name, &array.shape(), shape).map(|()| array.as_ref())
    }
}

impl fmt::Debug for AnnDataObject<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AnnDataObject").field("arrays", &self.arrays.keys()).finish_non_exhaustive()
    }
}

impl Store for AnnDataObject<'_> {
    fn path(&self) -> &Path {
        &self.name
    }

    fn members(&self, group: &str) -> Result<Vec<String>> {
        let names: BTreeSet<_> =
            self.within(group).flat_map(|path| path.split('/').next()).collect();
        Ok(names.into_iter().map(String::from).collect())
    }

    /// A column called `CD4/CD8` does not make a group of the column `CD4`.
    fn is_group(&self, name: &str) -> bool {
        !self.arrays.contains_key(name) && self.within(name).next().is_some()
    }

    fn shape(&self, name: &str) -> Option<Vec<usize>> {
        self.arrays.get(name).map(|array| array.shape())
    }

    fn holds_numbers(&self, name: &str) -> bool {
        self.kind(name).is_some_and(|kind| kind != ArrayKind::Text)
    }

    /// Text counts, as anndata makes categories of it when it writes a file.
    fn holds_codes(&self, name: &str) -> bool {
        self.kind(name).is_some_and(|kind| kind != ArrayKind::Real)
    }

    fn text_attribute(&self, group: &str, name: &str) -> Vec<String> {
        let found = self.attributes.iter().find(|(key, _)| key.0 == group && key.1 == name);
        found.map(|(_, values)| values.clone()).unwrap_or_default()
    }

    fn number_attribute(&self, group: &str, name: &str) -> Vec<f64> {
        self.text_attribute(group, name).iter().flat_map(|text| text.parse()).collect()
    }

    fn tiles(&self, name: &str, shape: &[usize]) -> Result<Tiles<'_>> {
        let (array, name) = (self.shaped(name, shape)?, name.to_owned());
        let read = move |ranges: &[_]| {
            crate::array::tile(array, ranges).map_err(|cause| self.error(&name, &cause))
        };
        Ok(Tiles { chunks: array.chunks(), read: Box::new(read) })
    }

    fn numbers(&self, name: &str, shape: &[usize]) -> Result<Vec<f64>> {
        all_numbers(self.shaped(name, shape)?).map_err(|cause| self.error(name, &cause))
    }

    fn texts(&self, name: &str, shape: &[usize]) -> Result<Vec<String>> {
        let texts = all_texts(self.shaped(name, shape)?);
        Ok(texts.map_err(|cause| self.error(name, &cause))?.to_vec())
    }
}
