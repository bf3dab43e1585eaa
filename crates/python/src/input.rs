//! Python's arrays as the readers' input. Workers copy what they need under the GIL, a part at a
//! time, so no buffer is shared while Python runs.

use std::ops::Range;

use persist_topo::io::{AnnDataObject, Array, ArrayError, ArrayKind, Compression};
use persist_topo::topo_core::Categories;
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;

/// `_inputs.Source`.
#[derive(FromPyObject)]
pub(crate) struct Source {
    shape: Vec<usize>,
    kind: String,
    chunks: Vec<usize>,
    numbers: Py<PyAny>,
    labels: Py<PyAny>,
}

impl Array for Source {
    fn shape(&self) -> Vec<usize> {
        self.shape.clone()
    }

    fn kind(&self) -> ArrayKind {
        match self.kind.as_str() {
            "real" => ArrayKind::Real,
            "integer" => ArrayKind::Integer,
            _ => ArrayKind::Text,
        }
    }

    fn numbers(&self, ranges: &[Range<usize>]) -> Result<Vec<f64>, ArrayError> {
        let ranges: Vec<_> = ranges.iter().map(|range| (range.start, range.end)).collect();
        Ok(Python::attach(|py| {
            PyBuffer::get(&self.numbers.bind(py).call1((ranges,))?)?.to_vec(py)
        })?)
    }

    fn labels(&self) -> Result<Categories, ArrayError> {
        Ok(Python::attach(|py| {
            let (names, codes): (_, Bound<PyAny>) = self.labels.bind(py).call0()?.extract()?;
            PyResult::Ok(Categories { names, codes: PyBuffer::get(&codes)?.to_vec(py)? })
        })?)
    }

    fn chunks(&self) -> Vec<usize> {
        self.chunks.clone()
    }
}

pub(crate) type Columns = Vec<(String, Source)>;

/// `_inputs.Parts`.
#[derive(FromPyObject)]
pub(crate) struct Parts {
    pub(crate) name: String,
    arrays: Columns,
    frames: Vec<(String, Source, Columns)>,
    /// Each one's path, format, shape and arrays.
    sparse: Vec<(String, String, [usize; 2], [Source; 3])>,
}

impl Parts {
    pub(crate) fn into_object(self) -> AnnDataObject<'static> {
        let boxed = |source| Box::new(source) as Box<dyn Array>;
        let mut object = AnnDataObject::new(&self.name);
        for (path, source) in self.arrays {
            object = object.array(&path, boxed(source));
        }
        for (path, index, columns) in self.frames {
            let columns = columns.into_iter().map(|(name, source)| (name, boxed(source)));
            object = object.frame(&path, boxed(index), columns.collect());
        }
        for (path, format, shape, parts) in self.sparse {
            let compression =
                if format == "csr" { Compression::Rows } else { Compression::Columns };
            object = object.sparse(&path, compression, shape, parts.map(boxed));
        }
        object
    }
}
