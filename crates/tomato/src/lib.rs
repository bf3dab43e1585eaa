//! ToMATo: clustering by the prominence of density peaks, in any dimension.
//!
//! | To | Use |
//! |---|---|
//! | find the peaks of a point cloud | [`Tomato`] |
//! | choose another density or graph | [`Density`], [`Graph`] |
//! | find the peaks of values on your own graph | [`Modes::of_graph`] |
//! | turn peaks into clusters | [`Modes::cut`], [`Modes::cut_to`], [`Labels`] |
//! | choose a threshold | [`Modes::diagram`], [`Modes::suggest_threshold`] |
//! | follow or cancel a long call | [`Tomato::progress`], [`NeighbourGraph::with_progress`] |
//! | build another clusterer on the same search | [`NeighbourGraph`] |
//!
//! ```
//! use persist_topo::ndarray::array;
//! use persist_topo::tomato::Tomato;
//!
//! let points = array![[0, 0], [1, 0], [0, 1], [50, 50], [9, 9], [9, 8], [8, 9]];
//! let modes = Tomato::new(2.0).fit(points.view())?;
//! assert_eq!(modes.cut(2.0)?.numbers().collect::<Vec<_>>(), [1, 1, 1, 0, 2, 2, 2]);
//! # Ok::<(), persist_topo::tomato::Error>(())
//! ```

#![forbid(unsafe_code)]

mod adjacency;
mod basins;
mod density;
mod error;
mod graph;
mod labels;
mod modes;
mod nearest;
mod neighbour_graph;
mod order;
mod parallel;
mod points;
mod radius;
mod search;
mod stage;
mod tomato;
mod voronoi;

pub use density::Density;
pub use error::Error;
pub use graph::Graph;
pub use labels::{ClusterId, Labels};
pub use modes::Modes;
pub use neighbour_graph::NeighbourGraph;
use persist_topo_kernels::GRAIN;
pub use tomato::Tomato;

/// Stands for "no point" in arrays of indices.
const NONE: u32 = u32::MAX;
