//! Clusters that the edge of the field may have cut.

use persist_topo_core::Detections;

use crate::cloud::{Cloud, position};
use crate::hull::planar_area;
use crate::{ClusterStats, Region};

/// The hull of this many points falls short of a square field by under half a per cent.
const HULL_POINTS: usize = 10_000;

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

    /// The area in xy: the region's, or else that of the convex hull of an even sample.
    pub(crate) fn area(&self) -> f64 {
        let count = self.detections.len() as u32;
        let rows: Vec<u32> = (0..count).step_by(count as usize / HULL_POINTS + 1).collect();
        if self.region.is_some() || rows.is_empty() {
            return self.region.map_or(0.0, Region::area);
        }
        let mut cloud = Cloud::default();
        cloud.load(&self.detections.coordinates, &rows);
        if cloud.unit.is_finite() {
            planar_area(&mut cloud.points) * cloud.unit * cloud.unit
        } else {
            0.0
        }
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
