//! Clusters that the edge of the field may have cut.

use persist_topo_core::Detections;

use crate::cloud::position;
use crate::{ClusterStats, Region};

/// The part of the plane in which detections could be kept: their bounding box, within any region.
pub(crate) struct Edges<'a> {
    detections: &'a Detections,
    bounds: [[f64; 2]; 2],
    region: Option<&'a Region>,
}

impl<'a> Edges<'a> {
    pub(crate) fn new(detections: &'a Detections, region: Option<&'a Region>) -> Self {
        let range = |axis: usize| {
            let values = detections.coordinates.column(axis);
            values.fold([f64::MAX, f64::MIN], |[min, max], &v| [v.min(min), v.max(max)])
        };
        Self { detections, bounds: [0, 1].map(range), region }
    }

    /// The area in xy: the region's, or else the bounding box's.
    pub(crate) fn area(&self) -> f64 {
        let sides = self.bounds.map(|[min, max]| (max - min).max(0.0));
        self.region.map_or(sides[0] * sides[1], Region::area)
    }

    /// Whether a detection is nearer to the edge than to its neighbours in the cluster, roughly.
    pub(crate) fn touch(&self, members: &[u32], stats: &ClusterStats) -> bool {
        let margin = 2.5 * stats.radius_of_gyration / (members.len() as f64).sqrt();
        let is_outside = |at: [f64; 2]| match self.region {
            Some(region) => !region.contains(at),
            None => (0..2).any(|k| at[k] <= self.bounds[k][0] || at[k] >= self.bounds[k][1]),
        };
        // No detection is farther from the centroid than this.
        let reach = stats.radius_of_gyration * (members.len() as f64).sqrt() + margin;
        let around = |[x, y, _]: [f64; 3], step: f64| {
            [[x - step, y], [x + step, y], [x, y - step], [x, y + step]].into_iter().any(is_outside)
        };
        (self.region.is_some() || around(stats.centroid, reach))
            && members.iter().any(|&at| around(position(&self.detections.coordinates, at), margin))
    }
}
