//! Barcodes, H0 persistence and the data types that the persist-topo crates share.
//!
//! | To | Use |
//! |---|---|
//! | measure a barcode | [`Barcode`], [`Norm`], [`Barcode::betti_curve`] |
//! | compare two barcodes | [`Barcode::bottleneck`], [`Barcode::wasserstein`], [`DiagramDistance`] |
//! | take H0 of a function on a graph or an image | [`graph_h0`], [`image_h0`] |
//! | pass a wells × features matrix | [`Features`], [`SparseMatrix`] |
//! | hold a file's contents | [`SpatialData`], [`AnnotatedData`], [`Detections`], [`RipsInput`] |
//! | mark out a part of the plane | [`Region`] |
//! | turn a result into rows and columns | [`Table`] |
//! | see whether results were made alike | [`Parameters`] |
//! | follow or cancel a long call | [`Progress`] |

#![forbid(unsafe_code)]

mod annotated;
mod barcode;
mod betti;
mod detections;
mod distance;
mod error;
mod features;
mod matching;
mod matrix;
mod parameters;
mod progress;
mod region;
mod rips_input;
mod spatial;
mod star;
mod summary;
mod sweep;
mod table;

pub use annotated::{AnnotatedData, TissueImage};
pub use barcode::{Bar, Barcode, Direction, End, Norm};
pub use betti::BettiCurve;
pub use detections::{Categories, Detections, points_to_f64};
pub use distance::DiagramDistance;
pub use error::Error;
pub use features::{FeatureColumn, Features, IntoMatrix};
pub use matrix::SparseMatrix;
pub use parameters::{Disagreement, Parameter, Parameters};
pub use progress::{Cancelled, Progress, Tracker};
pub use region::Region;
pub use rips_input::RipsInput;
pub use spatial::{LatticeKind, Sites, SpatialData};
pub use star::{graph_h0, image_h0};
pub use summary::MeanSd;
pub use sweep::{Sweep, VertexPair};
pub use table::{Column, Table};
