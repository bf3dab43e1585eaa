//! Cluster analysis and topology for single-molecule localisation microscopy.
//!
//! | To | Use |
//! |---|---|
//! | run every step on one field or a batch | [`Analysis`], [`FieldResult`] |
//! | choose detections | [`Filter`], [`Region`], [`Blinks`] |
//! | test whether a field is clustered at all | [`Correlation`] |
//! | find clusters | [`Clusterer`], [`Automatic`], [`Clustering`], [`Clusters`] |
//! | measure and filter them | [`measure`], [`ClusterStats`], [`SizeFilter`] |
//! | tell rings and shells from filled clusters | [`ShapeTest`], [`ShapeCalls`] |
//! | count their holes and voids | [`Consensus`], [`Topology`], [`Shares`] |
//! | average their shapes | [`Radial`], [`RadialProfile`] |
//! | compare conditions | [`Comparison`] |
//! | choose parameters against a truth | [`Score`], [`Sweep`] |
//! | make test data | [`Simulation`], [`Scenario`] |
//!
//! ```
//! use persist_topo::smlm::{Analysis, Clusterer, Configuration, Consensus, Pattern, Simulation};
//!
//! let field = Simulation::grid(Pattern::RING, 4, 2)?.seed(1).run()?;
//! let analysis = Analysis::new(Clusterer::tomato(40.0, 15.0)).topology(Consensus::new(15.0));
//! let result = analysis.run(field.detections)?;
//! assert_eq!(result.stats.len(), 4);
//! let commonest = result.topology.unwrap().shares().commonest();
//! assert_eq!(commonest, Some(Configuration { holes: 1, voids: 0 }));
//! # Ok::<(), persist_topo::smlm::Error>(())
//! ```
//!
//! The methods are those of Pike et al., "Topological data analysis quantifies biological
//! nano-structure from single molecule localization microscopy", Bioinformatics 2020.

#![forbid(unsafe_code)]

mod analysis;
mod automatic;
mod blinking;
mod blinks;
mod cloud;
mod clusterer;
mod clusters;
mod columns;
mod compare;
mod consensus;
mod correlation;
mod edges;
mod error;
mod fiducials;
mod filter;
mod hull;
mod matching;
mod parameters;
mod radial;
mod scenario;
mod score;
mod shape;
mod significance;
mod simulate;
mod stats;
mod sweep;
mod tables;
mod topology;

pub use analysis::{Analysis, FieldResult};
pub use automatic::{Automatic, Estimates};
pub use blinks::{Blinks, Merged, merge_blinks};
pub use clusterer::{Clusterer, Clustering, Cut};
pub use clusters::{ClusterIndex, Clusters};
pub use compare::{
    Comparison, Condition, Field, FieldSample, MeanProfile, Measure, Pair, PooledTopology,
};
pub use consensus::Consensus;
pub use correlation::{Correlation, CorrelationResult, Envelope};
pub use error::Error;
pub use filter::Filter;
pub use persist_topo_core::Region;
pub use radial::{Radial, RadialProfile, ShapeProfile};
pub use scenario::Scenario;
pub use score::Score;
pub use shape::{RingFit, ShapeCall, ShapeCalls, ShapeKind, ShapeTest};
pub use significance::Test;
pub use simulate::{Pattern, Simulated, Simulation};
pub use stats::{ClusterStats, SizeFilter, measure};
pub use sweep::{Sweep, SweepResult, Trial};
pub use topology::{Agreements, Basis, Configuration, Shape, Shares, Skipped, Topology, Vote};

use persist_topo_core::Error as Input;
