//! What the workflow finds in one field.

use persist_topo_core::{Detections, Parameters};
use persist_topo_tomato::ClusterId;

use crate::{
    ClusterStats, Clusterer, Clustering, RadialProfile, Score, ShapeCalls, ShapeProfile, Topology,
};

/// What an [`Analysis`](crate::Analysis) finds in one field.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct FieldResult {
    /// The number of detections in the input.
    pub input_detections: usize,
    /// The number that passed the filter, before blinks were merged.
    pub filtered_detections: usize,
    /// The detections that were clustered.
    pub detections: Detections,
    /// The method that clustered them.
    pub clusterer: Clusterer,
    /// Their clusters, after the size filter.
    pub clustering: Clustering,
    /// Each cluster's measurements.
    pub stats: Vec<ClusterStats>,
    /// Each cluster's topology, if it was asked for.
    pub topology: Option<Topology>,
    /// The radial profile of each configuration, if the topology was asked for.
    pub profiles: Vec<RadialProfile>,
    /// Whether each cluster is a ring, a shell or filled; see [`Analysis::shapes`](crate::Analysis::shapes).
    pub shapes: Option<ShapeCalls>,
    /// The radial profile of each of those shapes.
    pub shape_profiles: Vec<ShapeProfile>,
    /// The area in xy of the filter's region, or else of the detections' convex hull.
    pub area: f64,
    /// The mean number of detections of one molecule: in a burst of frames if there are frames, and
    /// otherwise as automatic clustering estimated it.
    pub blinking: Option<f64>,
    /// The number of clusters before the size filter.
    pub unfiltered_clusters: usize,
    /// If blinks were merged: each input row that passed the filter, and the position among
    /// `detections` of what it became.
    pub merged_rows: Option<Vec<(u32, u32)>>,
    /// The clusters' agreement with the truth, if the detections' groups are one.
    pub score: Option<Score>,
    /// The analysis's settings by name, with those that it chose filled in.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub parameters: Parameters,
}

impl FieldResult {
    /// One cluster's measurements.
    ///
    /// # Panics
    /// If there is no such cluster.
    pub fn stats_of(&self, cluster: ClusterId) -> &ClusterStats {
        &self.stats[cluster.index()]
    }
}
