//! Columns as buffers that NumPy takes without another copy.

use persist_topo::topo_core::{Column, Table};
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyList};

/// A dtype's name, the values, and which are missing if any is.
pub(crate) type Packed = (&'static str, Py<PyAny>, Option<Py<PyAny>>);
pub(crate) type PackedTable = Vec<(String, Packed)>;

fn buffer<T, const N: usize>(
    py: Python<'_>,
    values: &[T],
    to_bytes: impl Fn(&T) -> [u8; N],
) -> PyResult<Py<PyAny>> {
    let fill = |bytes: &mut [u8]| {
        bytes.as_chunks_mut().0.iter_mut().zip(values).for_each(|(to, from)| *to = to_bytes(from));
        Ok(())
    };
    Ok(PyByteArray::new_with(py, N * values.len(), fill)?.into_any().unbind())
}

fn mask<T>(py: Python<'_>, values: &[Option<T>]) -> PyResult<Option<Py<PyAny>>> {
    let has_gaps = values.iter().any(Option::is_none);
    has_gaps.then(|| buffer(py, values, |value| [u8::from(value.is_none())])).transpose()
}

/// Call it on a worker: the allocator keeps what an analysis has freed for those threads, while
/// Python's own would take new memory.
pub(crate) fn pack(column: &Column) -> PyResult<Packed> {
    Python::attach(|py| {
        Ok(match column {
            Column::Text(all) => ("object", PyList::new(py, all)?.into_any().unbind(), None),
            Column::Float(all) => ("float64", buffer(py, all, |value| value.to_ne_bytes())?, None),
            Column::Integer(all) => (
                "int64",
                buffer(py, all, |value| value.unwrap_or(0).to_ne_bytes())?,
                mask(py, all)?,
            ),
            Column::Boolean(all) => {
                ("bool", buffer(py, all, |&flag| [u8::from(flag == Some(true))])?, mask(py, all)?)
            }
        })
    })
}

/// Each column is freed once it is packed, so the table is never held twice.
pub(crate) fn pack_table(table: Table) -> PyResult<PackedTable> {
    table.into_columns().into_iter().map(|(name, column)| Ok((name, pack(&column)?))).collect()
}
