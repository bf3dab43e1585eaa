//! Exact Vietoris-Rips persistent homology in dimensions 0 to 2, with Z/2 coefficients.
//!
//! | To | Use |
//! |---|---|
//! | get the barcode of points | [`Rips::compute`] |
//! | start from distances, a metric or a graph | [`Space`] |
//! | see which points make each bar | [`Rips::pairs`], [`Rips::cycles`] |
//! | count holes and voids in many subsets of one cloud | [`Rips::subsets`] |
//! | bound, follow or cancel a run | [`Rips::memory_estimate`], [`Rips::memory_limit`], [`Rips::progress`] |
//!
//! ```
//! use persist_topo::ndarray::array;
//! use persist_topo::topo_core::Bar;
//! use persist_topo::rips::Rips;
//!
//! let rectangle = array![[0.0, 0.0], [4.0, 0.0], [4.0, 3.0], [0.0, 3.0]];
//! let barcode = Rips::new(1).compute(rectangle.view())?;
//! assert!(barcode.in_dim(1).eq(&[Bar::finite(1, 4.0, 5.0)]));
//! # Ok::<(), persist_topo::rips::Error>(())
//! ```

#![forbid(unsafe_code)]

mod algorithm;
mod bounds;
mod close_pairs;
mod cloud;
mod cohomology;
mod edge;
mod error;
mod euclidean;
mod filtration;
mod job;
mod link;
mod pairs;
mod planar;
mod rips;
mod simd;
mod sort;
mod space;
mod spanning_tree;
mod subsets;
mod table;
mod tree;

pub use algorithm::Algorithm;
pub use error::Error;
pub use pairs::{Pair, Pairs};
pub use rips::Rips;
pub use space::Space;
pub use subsets::Subsets;
