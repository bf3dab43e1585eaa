//! Points in up to three dimensions, searched through a k-d tree.

use std::ops::ControlFlow;

use persist_topo_kernels::kd_tree::{Bounds, KdTree, NearestSearch, Shortlist, distance2};
use rayon::prelude::*;

use super::key::Key;
use super::metric::{Metric, Search, Survey};
use crate::Error;
use crate::cloud::Cloud;
use crate::job::{Job, LISTING};
use crate::simd::vectorised;

pub(super) const LEAF_SIZE: usize = 16;
const POINTS_PER_TASK: usize = 256;
/// So many neighbours nearly always surround a point.
const WITNESSES: usize = 16;
/// Far more than the relative rounding of the difference between two squared distances.
const ROUNDING: f64 = 1e-13;

/// Points are numbered by slot, and so must the tree's rows be, as they break its ties.
pub(super) struct Indexed<'a> {
    pub cloud: &'a Cloud,
    pub tree: &'a KdTree<3>,
    pub search: NearestSearch<'a, 3>,
}

impl Metric for Indexed<'_> {
    fn points(&self) -> usize {
        self.tree.points.len()
    }

    #[inline(always)]
    fn weight(&self, a: usize, b: usize) -> f64 {
        distance2(&self.tree.points[a], &self.tree.points[b])
    }

    fn length(&self, square: f64) -> f64 {
        self.cloud.length(square)
    }
}

impl Search for Indexed<'_> {
    fn nearest(&self, point: usize, count: usize) -> Vec<Key> {
        self.list(point, &mut Shortlist::new(count + 1))
    }

    fn survey(&self, limit: f64, job: &Job) -> Result<Survey, Error> {
        let mut lists = vec![Vec::new(); self.points()];
        let task = |(task, lists): (usize, &mut [Vec<Key>])| {
            let (mut shortlist, mut candidates) =
                (Shortlist::new(self.first_count() + 1), Vec::new());
            for (point, list) in (task * POINTS_PER_TASK..).zip(lists) {
                *list = self.list(point, &mut shortlist);
                self.add_candidates(point, list, limit, &mut candidates);
            }
            job.report(LISTING, task * POINTS_PER_TASK, self.points()).map(|()| candidates)
        };
        let tasks = lists.par_chunks_mut(POINTS_PER_TASK).enumerate();
        let candidates = tasks.map(task).collect::<Result<Vec<_>, _>>()?.concat();
        Ok(Survey { lists, candidates })
    }
}

impl Indexed<'_> {
    /// The nearest point of all is the point itself.
    fn list(&self, point: usize, shortlist: &mut Shortlist) -> Vec<Key> {
        let others = &self.search.find(&self.tree.points[point], shortlist)[1..];
        others.iter().map(|near| Key::edge(near.distance2(), point, near.slot())).collect()
    }

    /// Adds the edges to later points that have none of the nearest neighbours in their lune.
    fn add_candidates(&self, point: usize, list: &[Key], limit: f64, candidates: &mut Vec<Key>) {
        let points = &self.tree.points;
        let mut witnesses = Witnesses {
            origin: points[point],
            offsets: [[0.0; WITNESSES]; 3],
            squares: [f64::INFINITY; WITNESSES],
        };
        for (at, near) in list.iter().take(WITNESSES).enumerate() {
            witnesses.squares[at] = near.weight();
            let position = points[near.other_end(point)];
            for (axis, offsets) in witnesses.offsets.iter_mut().enumerate() {
                offsets[at] = position[axis] - witnesses.origin[axis];
            }
        }
        let _ = vectorised(
            #[inline(always)]
            || {
                self.tree.search(
                    #[inline(always)]
                    |_, node| node.slots().end > point + 1 && witnesses.miss(&node.bounds, limit),
                    #[inline(always)]
                    |_, leaf| {
                        let later = leaf.slots().start.max(point + 1)..leaf.slots().end;
                        for (other, &at) in later.clone().zip(&points[later]) {
                            if witnesses.miss(&Bounds { low: at, high: at }, limit) {
                                candidates.push(self.edge(point, other));
                            }
                        }
                        ControlFlow::Continue(())
                    },
                )
            },
        );
    }
}

/// The nearest neighbours of an origin, as seen from it.
struct Witnesses {
    origin: [f64; 3],
    offsets: [[f64; WITNESSES]; 3],
    squares: [f64; WITNESSES],
}

impl Witnesses {
    /// Whether the box is within `limit`, and no witness is in the lunes of all the edges to it. One
    /// is if it is nearer than the box, and the box lies beyond the plane halfway to it.
    #[inline(always)]
    fn miss(&self, bounds: &Bounds<3>, limit: f64) -> bool {
        let nearest = bounds.distance2(&self.origin);
        let margin = ROUNDING * bounds.farthest2(&Bounds { low: self.origin, high: self.origin });
        let mut products = [0.0; WITNESSES];
        for (axis, offsets) in self.offsets.iter().enumerate() {
            let [low, high] =
                [bounds.low[axis], bounds.high[axis]].map(|at| at - self.origin[axis]);
            for (product, offset) in products.iter_mut().zip(offsets) {
                let (low, high) = (low * offset, high * offset);
                *product += if low < high { low } else { high };
            }
        }
        let mut hits = 0u64;
        for (&product, &square) in products.iter().zip(&self.squares) {
            hits |= u64::from((square < nearest) & (2.0 * product - square > margin));
        }
        (hits == 0) & (nearest <= limit)
    }
}
