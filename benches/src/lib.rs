//! Inputs shared by the benchmarks.

pub mod clouds;
pub mod fields;
pub mod sections;
