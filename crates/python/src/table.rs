//! Columns as buffers that NumPy takes without another copy.

use persist_topo::topo_core::{Column, Table};
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyList};

/// A dtype's name, the values, and which are missing if any is.
pub(crate) type Packed<'py> = (&'static str, Bound<'py, PyAny>, Option<Bound<'py, PyAny>>);

fn buffer<'py, T, const N: usize>(
    py: Python<'py>,
    values: &[T],
    to_bytes: impl Fn(&T) -> [u8; N],
) -> PyResult<Bound<'py, PyAny>> {
    let fill = |bytes: &mut [u8]| {
        bytes.as_chunks_mut().0.iter_mut().zip(values).for_each(|(to, from)| *to = to_bytes(from));
        Ok(())
    };
    Ok(PyByteArray::new_with(py, N * values.len(), fill)?.into_any())
}

fn mask<'py, T>(py: Python<'py>, values: &[Option<T>]) -> PyResult<Option<Bound<'py, PyAny>>> {
    let has_gaps = values.iter().any(Option::is_none);
    has_gaps.then(|| buffer(py, values, |value| [u8::from(value.is_none())])).transpose()
}

pub(crate) fn pack<'py>(py: Python<'py>, column: &Column) -> PyResult<Packed<'py>> {
    Ok(match column {
        Column::Text(all) => ("object", PyList::new(py, all)?.into_any(), None),
        Column::Float(all) => ("float64", buffer(py, all, |value| value.to_ne_bytes())?, None),
        Column::Integer(all) => {
            ("int64", buffer(py, all, |value| value.unwrap_or(0).to_ne_bytes())?, mask(py, all)?)
        }
        Column::Boolean(all) => {
            ("bool", buffer(py, all, |&flag| [u8::from(flag == Some(true))])?, mask(py, all)?)
        }
    })
}

pub(crate) type PackedTable<'py> = Vec<(String, Packed<'py>)>;

pub(crate) fn pack_table<'py>(py: Python<'py>, table: &Table) -> PyResult<PackedTable<'py>> {
    table.columns().iter().map(|(name, column)| Ok((name.clone(), pack(py, column)?))).collect()
}
