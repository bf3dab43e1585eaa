//! A cloud in the order of a k-d tree, so that leaves are scanned with vectors.

use persist_topo_kernels::kd_tree::KdTree;
use persist_topo_kernels::memory::tabulate;

use crate::bounds::{extent, gap, widen};
use crate::cloud::Cloud;

/// The nodes of a [`KdTree`], with boxes on all of a cloud's axes, however many those are.
pub(crate) struct Tree {
    /// The points, by slot.
    pub cloud: Cloud,
    pub index: KdTree<0>,
    /// For each node and axis, the least and greatest coordinate.
    bounds: Vec<[f64; 2]>,
}

impl Tree {
    pub(crate) fn new(cloud: &Cloud, leaf_size: usize) -> Self {
        let index = match cloud.dims {
            ..=2 => cloud.kd_tree::<2>(leaf_size).without_coordinates(),
            3 => cloud.kd_tree::<3>(leaf_size).without_coordinates(),
            _ => cloud.kd_tree::<8>(leaf_size).without_coordinates(),
        };
        let (dims, cloud) = (cloud.dims, cloud.select(cloud.len(), |slot| index.rows[slot]));
        let mut bounds = tabulate(index.nodes.len() * dims, |_| [0.0; 2]);
        for node in (0..index.nodes.len()).rev() {
            for axis in 0..dims {
                bounds[node * dims + axis] = match index.children(node) {
                    Some([a, b]) => widen(bounds[a * dims + axis], bounds[b * dims + axis]),
                    None => extent(&cloud.axis(axis)[index.nodes[node].slots()]),
                };
            }
        }
        Self { cloud, index, bounds }
    }

    #[inline(always)]
    pub(crate) fn bounds(&self, node: usize) -> &[[f64; 2]] {
        &self.bounds[node * self.cloud.dims..][..self.cloud.dims]
    }

    /// The least scaled squared distance between the boxes of two nodes.
    #[inline(always)]
    pub(crate) fn square_between(&self, a: usize, b: usize) -> f64 {
        let gaps = self.bounds(a).iter().zip(self.bounds(b)).map(|(&a, &b)| gap(a, b));
        gaps.map(|gap| gap * gap).sum()
    }
}
