//! Distances that the caller gives, which are their own weights.

use super::metric::Metric;
use super::scan::Scan;

pub(super) struct Given<F> {
    pub points: usize,
    /// The checked distance from a point to a later one.
    pub distance: F,
}

impl<F: Fn(usize, usize) -> f64 + Sync> Metric for Given<F> {
    fn points(&self) -> usize {
        self.points
    }

    #[inline(always)]
    fn weight(&self, a: usize, b: usize) -> f64 {
        // Adding 0 turns -0 into 0.
        if a == b { 0.0 } else { (self.distance)(a.min(b), a.max(b)) + 0.0 }
    }

    fn length(&self, weight: f64) -> f64 {
        weight
    }
}

impl<F: Fn(usize, usize) -> f64 + Sync> Scan for Given<F> {}
