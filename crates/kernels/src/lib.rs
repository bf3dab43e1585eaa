//! Low-level routines that the persist-topo crates share.
//!
//! This crate is internal: its interface may change in any release, and its callers check the input.
//! Depend on [persist-topo](https://docs.rs/persist-topo) instead.

#![deny(unsafe_code)]

pub mod bits;
mod budget;
#[cfg(target_os = "linux")]
mod cgroup;
mod consecutive;
pub mod delaunay;
pub mod kd_tree;
pub mod memory;
mod quantile;
mod random;
mod rescale;
mod scatter;
pub mod simd;
mod union_find;
mod unique;

pub use budget::map_within_budget;
pub use consecutive::consecutive;
pub use quantile::{median, quantile};
pub use random::{Stream, stream};
pub use rescale::power_of_two_scale;
pub use scatter::{Buckets, in_batches, split_lengths};
pub use union_find::UnionFind;
pub use unique::make_unique;

/// The fewest items worth a parallel task, so that a small call never waits for the thread pool.
pub const GRAIN: usize = 4096;
