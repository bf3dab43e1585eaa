//! Spatially variable features, by the persistence of their hotspots.
//!
//! A multiscale test decides which features are spatial, on spots, beads or cells. Then each
//! feature (a gene, an m/z peak) is smoothed over the tissue, and the bars of its H0 barcode,
//! one for each hotspot, are summed into a Coefficient of Spatial Structure (CoSS). The method is
//! that of Boyle et al., *PersiST: Robust Identification of Spatially Variable Features in Spatial
//! Omics Datasets via Topological Data Analysis*.
//!
//! | To | Use |
//! |---|---|
//! | run every step on one section | [`SpatialAnalysis`], [`SpatialResult`] |
//! | test which features are spatial, on any points | [`Multiscale`] |
//! | fix a section's wells and totals | [`Section`] |
//! | score features | [`Coss::score`] |
//! | score a matrix that does not fit in memory | [`Totals`], [`Coss::score_block`] |
//! | rank features and call the spatial ones | [`Scores::call`], [`Cutoff`] |
//! | see where one feature's structure is | [`Coss::inspect`] |
//! | group co-localised features | [`ModuleFinder`] |
//! | choose wells and features, or look beyond layers and cell types | [`Selection`], [`SpatialAnalysis::covariates`] |
//! | combine several sections | [`CombinedSections`] |
//! | compare groups of samples | [`Cohort`] |
//! | make a tissue with known patterns | [`TissueSimulation`] |

#![forbid(unsafe_code)]

mod analysis;
mod calls;
mod cohort;
mod coss;
mod cutoff;
mod detail;
mod effects;
mod elbow;
mod error;
mod factor;
mod fdr;
mod modules;
mod multiscale;
mod parallel;
mod pooling;
mod result;
mod scorer;
mod scores;
mod section;
mod selection;
mod simulate;
mod single_well;
mod totals;
mod wells;

pub use analysis::SpatialAnalysis;
pub use calls::{Calls, FeatureCall};
pub use cohort::{
    Cohort, CohortComparison, CombinedFeature, CombinedSections, FeatureDifference, GroupSummary,
    Quantity, Sample,
};
pub use coss::{Coss, Method};
pub use cutoff::{Cutoff, Rule};
pub use detail::{FeatureDetail, Hotspot, Smoothing};
pub use error::Error;
pub use modules::{Module, ModuleFinder, Modules};
pub use multiscale::{FeatureTest, Multiscale, Transform};
pub use result::SpatialResult;
pub use scores::{FeatureScore, Scores};
pub use section::{Divisor, Normalise, Section, Tissue};
pub use selection::Selection;
pub use simulate::{Pattern, SimulatedTissue, TissueSimulation};
pub use totals::Totals;
