//! One Gaussian of the mixture, and the detections that it reaches.

use std::array::from_fn;
use std::ops::ControlFlow;

use persist_topo_kernels::kd_tree::{Bounds, KdTree, Node};

use super::gaussian::Gaussian;

/// A component is taken as 0 beyond this Mahalanobis distance.
const REACH: f64 = 4.2;

/// A Gaussian, with its intensity at each detection within its reach.
pub(super) struct Component<const D: usize> {
    pub(super) gaussian: Gaussian<D>,
    /// The slots in rising order, and the intensity at each over the Gaussian's peak.
    pub(super) reach: Vec<(u32, f32)>,
}

impl<const D: usize> Component<D> {
    pub(super) fn new(gaussian: Gaussian<D>, tree: &KdTree<D>, mut reach: Vec<(u32, f32)>) -> Self {
        let half: [f64; D] = from_fn(|k| REACH * gaussian.covariance[k][k].sqrt());
        let [low, high] = [-1.0, 1.0].map(|side| from_fn(|k| gaussian.mean[k] + side * half[k]));
        reach.clear();
        let scan = |_, leaf: &Node<D>| {
            let distances =
                leaf.slots().map(|slot| (slot as u32, gaussian.distance2(&tree.points[slot])));
            reach.extend(
                distances
                    .filter(|near| near.1 < REACH * REACH)
                    .map(|near| (near.0, falloff(near.1))),
            );
            ControlFlow::Continue(())
        };
        let _ = tree.search(|_, node| node.bounds.nearest2(&Bounds { low, high }) == 0.0, scan);
        Self { gaussian, reach }
    }

    /// Works out the intensity afresh at the same slots.
    pub(super) fn update(&mut self, tree: &KdTree<D>) {
        for (slot, value) in &mut self.reach {
            *value = falloff(self.gaussian.distance2(&tree.points[*slot as usize]));
        }
    }

    /// The slots in reach, with the intensity at each.
    pub(super) fn entries(&self) -> impl Iterator<Item = (usize, f64)> {
        self.reach
            .iter()
            .map(|&(slot, value)| (slot as usize, self.gaussian.peak * f64::from(value)))
    }
}

/// A Gaussian's intensity over its peak, at this squared Mahalanobis distance.
#[inline]
pub(super) fn falloff(distance2: f64) -> f32 {
    (-0.5 * distance2 as f32).exp()
}
