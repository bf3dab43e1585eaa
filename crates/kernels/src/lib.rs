//! Low-level routines that the persist-topo crates share.
//!
//! This crate is internal: its interface may change in any release, and its callers check the input.
//! Depend on [persist-topo](https://docs.rs/persist-topo) instead.

pub mod bits;
pub mod delaunay;
pub mod memory;
mod random;
mod union_find;

pub use random::{Stream, stream};
pub use union_find::UnionFind;
