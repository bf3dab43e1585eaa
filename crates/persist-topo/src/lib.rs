//! Find and measure shape in spatial biology data with persistent homology.
//!
//! | To | Use |
//! |---|---|
//! | find the spatially variable genes of a tissue section | [`svg::SpatialAnalysis`], or step by step [`svg::Coss`] |
//! | compare groups of sections | [`svg::Cohort`] |
//! | go from localisations to clusters with their holes and voids | [`smlm::Analysis`] |
//! | cluster any points by density | [`tomato::Tomato`] |
//! | take Rips homology of points, distances or a graph | [`rips::Rips`] |
//! | take H0 of an image or a graph, or compare barcodes | [`topo_core`] |
//! | save a result folder, and compare stored ones | `results`, behind the feature `io` |
//! | read files, draw figures | `io` and `plot`, behind the features of those names |
//! | follow a tutorial | `guide`, with both of those features |
//!
//! # Spatial omics
//!
//! ```
//! use persist_topo::prelude::*;
//! use persist_topo::svg::{Pattern, TissueSimulation};
//!
//! let tissue = TissueSimulation::new(20, 20).plant(Pattern::Focus, 1).plant(Pattern::Noise, 99).run()?;
//! let (coordinates, counts) = (tissue.data.coordinates, tissue.data.matrix); // or your own arrays
//!
//! let result = SpatialAnalysis::new().run(SpatialData::new(&coordinates, &counts)?)?;
//! assert_eq!(result.calls().called()[0], 0);
//! # Ok::<(), persist_topo::Error>(())
//! ```
//!
//! # Localisation microscopy
//!
//! ```
//! use persist_topo::prelude::*;
//! use persist_topo::smlm::{Pattern, Simulation};
//!
//! let detections = Simulation::grid(Pattern::RING, 4, 2)?.seed(1).run()?.detections; // or Detections::new
//!
//! let modes = Tomato::new(40.0).fit(&detections.coordinates)?;
//! let clusters = Clusters::from(modes.cut(15.0)?);
//! let topology = Consensus::new(15.0).run(&detections, &clusters)?;
//! assert_eq!(clusters.len(), 4);
//! assert_eq!(topology.shares().commonest().map(|shape| shape.holes), Some(1));
//! # Ok::<(), persist_topo::Error>(())
//! ```
//!
//! # Conventions
//!
//! Rows, wells and features are indexed from 0, and results are in input order. Work runs in the
//! caller's rayon pool, with the same result at any thread count. Bad input is an [`Error`] that
//! names the culprit. Long calls take a [`Progress`](topo_core::Progress) callback that can cancel.
//!
//! | Cargo feature | Adds |
//! |---|---|
//! | `io` | readers for text formats and Space Ranger's mtx folders; result folders |
//! | `hdf5`, `parquet`, `imzml` | readers for those formats |
//! | `plot` | SVG figures and HTML reports |
//! | `options` | the commands' options, for `clap` |
//! | `serde` | `Serialize` for results |
//! | `sprs` | that crate's sparse matrices as input |

#![forbid(unsafe_code)]

mod error;
#[cfg(all(feature = "io", feature = "plot"))]
pub mod guide;
#[cfg(feature = "options")]
pub mod options;
#[cfg(feature = "io")]
pub mod results;

pub use error::{Error, Result};
#[cfg(feature = "io")]
pub use persist_topo_io as io;
#[cfg(feature = "plot")]
pub use persist_topo_plot as plot;
pub use {
    ndarray, persist_topo_core as topo_core, persist_topo_lattice as lattice,
    persist_topo_rips as rips, persist_topo_smlm as smlm, persist_topo_svg as svg,
    persist_topo_tomato as tomato, petgraph,
};

/// The types that most programs need.
pub mod prelude {
    #[cfg(feature = "io")]
    pub use crate::io::{LocalisationReader, SpatialReader};
    pub use crate::lattice::{Alignment, Lattice, LatticeKind};
    #[cfg(feature = "plot")]
    pub use crate::plot::Figures;
    #[cfg(feature = "io")]
    pub use crate::results::Save;
    pub use crate::rips::Rips;
    pub use crate::smlm::{Analysis, Basis, Clusterer, Clusters, Consensus};
    pub use crate::svg::{Coss, Cutoff, Method, Multiscale, Normalise, Section, SpatialAnalysis};
    pub use crate::tomato::{ClusterId, Tomato};
    pub use crate::topo_core::{
        Bar, Barcode, Detections, End, Features, SparseMatrix, SpatialData,
    };
}
