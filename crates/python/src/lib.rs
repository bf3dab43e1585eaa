//! The native half of the Python package: conversions and calls, and no analysis.
//! `python/persist_topo/_native.pyi` describes it to Python.

#![forbid(unsafe_code)]

mod calls;
mod found;
mod input;
mod options;
mod run;
mod table;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::calls::{combine, compare, coss, field, rips, samples};
    #[pymodule_export]
    use crate::found::Found;
    #[pymodule_export]
    use crate::options::option_names;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
