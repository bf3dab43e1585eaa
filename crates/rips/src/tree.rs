//! A k-d tree whose nodes are ranges of a reordered cloud, so that leaves are scanned with vectors.

use std::ops::{ControlFlow, Range};

use persist_topo_kernels::bits::ordered_bits;
use persist_topo_kernels::memory::tabulate;

use crate::bounds::{extent, gap, widen};
use crate::cloud::Cloud;

/// The most points in a leaf that is to be scanned.
pub(crate) const LEAF: usize = 16;
const PARALLEL_POINTS: usize = 1 << 14;
/// This many points fit the cache.
const CACHED_POINTS: usize = 1 << 15;

/// Node 1 is the root, and node `i` halves its range between nodes `2i` and `2i + 1`.
pub(crate) struct Tree {
    /// The points, in the tree's order.
    pub cloud: Cloud,
    /// For each node and axis, the least and greatest coordinate.
    bounds: Vec<[f64; 2]>,
    /// The leaves are the nodes from this one to twice it.
    pub first_leaf: usize,
}

impl Tree {
    pub(crate) fn new(cloud: &Cloud, most_in_leaf: usize) -> Self {
        let first_leaf = cloud.len().div_ceil(most_in_leaf).next_power_of_two();
        let mut order = tabulate(cloud.len(), |point| (0, point as u32));
        let mut widths: Vec<_> = (0..cloud.dims).map(|axis| extent(cloud.axis(axis))).collect();
        split(cloud, &mut order, &mut widths, first_leaf);
        let cloud = cloud.select(order.len(), |place| order[place].1);
        let bounds = tabulate(2 * first_leaf * cloud.dims, |_| [0.0; 2]);
        let mut tree = Self { cloud, bounds, first_leaf };
        tree.fit_bounds(1, 0..order.len());
        tree
    }

    fn fit_bounds(&mut self, node: usize, points: Range<usize>) {
        let dims = self.cloud.dims;
        if node < self.first_leaf {
            let [left, right] = halves(&points);
            self.fit_bounds(2 * node, left);
            self.fit_bounds(2 * node + 1, right);
        }
        for axis in 0..dims {
            self.bounds[node * dims + axis] = if node < self.first_leaf {
                let children = [2 * node, 2 * node + 1].map(|child| self.bounds(child)[axis]);
                extent(children.as_flattened())
            } else {
                extent(&self.cloud.axis(axis)[points.clone()])
            };
        }
    }

    #[inline(always)]
    pub(crate) fn bounds(&self, node: usize) -> &[[f64; 2]] {
        &self.bounds[node * self.cloud.dims..][..self.cloud.dims]
    }

    /// The least scaled square between the boxes of two nodes.
    #[inline(always)]
    pub(crate) fn square_between(&self, a: usize, b: usize) -> f64 {
        let gaps = self.bounds(a).iter().zip(self.bounds(b)).map(|(&a, &b)| gap(a, b));
        gaps.map(|gap| gap * gap).sum()
    }

    /// Visits, in order, the leaves whose node and points pass `enter`, as their ancestors' do.
    #[inline(always)]
    pub(crate) fn search(
        &self,
        mut enter: impl FnMut(usize, &Range<usize>) -> bool,
        mut visit: impl FnMut(usize, Range<usize>) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        // A node's points start where those of the node visited before it end.
        let (mut node, mut points) = (1usize, 0..self.cloud.len());
        let mut ends = [0u32; 32];
        loop {
            if enter(node, &points) {
                if node < self.first_leaf {
                    node *= 2;
                    ends[node.ilog2() as usize] = points.end as u32;
                    [points, _] = halves(&points);
                    continue;
                }
                visit(node, points.clone())?;
            }
            node = (node + 1) >> node.trailing_ones();
            if node == 1 {
                return ControlFlow::Continue(());
            }
            points = points.end..ends[node.ilog2() as usize] as usize;
        }
    }
}

#[inline(always)]
fn halves(points: &Range<usize>) -> [Range<usize>; 2] {
    let middle = points.start + (points.end - points.start) / 2;
    [points.start..middle, middle..points.end]
}

/// Orders the points of a `cell` into `leaves` parts, by medians along its widest axis.
fn split(cloud: &Cloud, order: &mut [(i64, u32)], cell: &mut [[f64; 2]], leaves: usize) {
    if leaves == 1 {
        return;
    }
    if order.len() <= CACHED_POINTS && cloud.len() > 2 * CACHED_POINTS {
        // One scattered read of each point, in place of one for every level below.
        let points: Vec<u32> = order.iter().map(|&(_, point)| point).collect();
        order.iter_mut().zip(0..).for_each(|((_, point), place)| *point = place);
        split(&cloud.select(points.len(), |place| points[place]), order, cell, leaves);
        return order.iter_mut().for_each(|(_, place)| *place = points[*place as usize]);
    }
    let width = |axis: &usize| cell[*axis][1] - cell[*axis][0];
    let axis = (0..cell.len()).max_by(|a, b| width(a).total_cmp(&width(b))).unwrap_or(0);
    let (coordinates, whole) = (cloud.axis(axis), cell[axis]);
    let mut filled = [f64::INFINITY, f64::NEG_INFINITY];
    for (key, point) in order.iter_mut() {
        let value = coordinates[*point as usize];
        filled = widen(filled, [value; 2]);
        // Integers that order as the floats do are cheaper to compare.
        *key = ordered_bits(value);
    }
    let middle = order.len() / 2;
    let median = coordinates[order.select_nth_unstable_by_key(middle, |item| item.0).1.1 as usize];
    let (left, right) = order.split_at_mut(middle);
    let descend = |order: &mut [(i64, u32)], cell: &mut [[f64; 2]], bounds| {
        cell[axis] = bounds;
        split(cloud, order, cell, leaves / 2);
    };
    if middle < PARALLEL_POINTS {
        descend(left, cell, [filled[0], median]);
        descend(right, cell, [median, filled[1]]);
    } else {
        let mut copy = cell.to_vec();
        rayon::join(
            || descend(left, &mut copy, [filled[0], median]),
            || descend(right, cell, [median, filled[1]]),
        );
    }
    cell[axis] = whole;
}
