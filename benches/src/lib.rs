//! Inputs shared by the benchmarks.

pub mod clouds;
pub mod fields;
pub mod outside;
pub mod ranking;
pub mod sections;
