//! The points of a planar run, and their distances.

use crate::cloud::Cloud;
use crate::edge::Edge;
use crate::job::Job;

/// A face's squared death is at least 3/4 of its longest squared Delaunay edge; less rounding.
pub(super) const MIN_DEATH_RATIO: f64 = 0.7499;

#[inline(always)]
pub(super) fn square(a: [f64; 2], b: [f64; 2]) -> f64 {
    (a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1])
}

pub(super) struct Plane<'a> {
    /// Gives lengths their scale. Its points are in another order.
    pub cloud: &'a Cloud,
    /// The scaled points, by slot.
    pub points: &'a [[f64; 2]],
    pub job: &'a Job<'a>,
}

impl Plane<'_> {
    #[inline]
    pub(super) fn edge(&self, ends: [u32; 2]) -> Edge {
        let (a, b) = (self.points[ends[0] as usize], self.points[ends[1] as usize]);
        Edge { length: self.cloud.length(square(a, b)), ends }
    }
}
