//! A diagram's distinct points in a k-d tree, so that a search can pass over most of them.

use std::ops::Range;

use super::Point;

const LEAF: usize = 16;
/// This many points make one of a coarser diagram.
const GROUP: usize = 4;

/// Node 1 is the root, and node `i` has the children `2i` and `2i + 1`. The last leaves are empty.
pub(super) struct Diagram {
    pub points: Vec<Point>,
    /// How many bars each point stands for.
    pub counts: Vec<u32>,
    pub first_leaf: usize,
    /// Each node's least and greatest corner.
    bounds: Vec<[Point; 2]>,
}

impl Diagram {
    pub(super) fn new(mut counted: Vec<(Point, u32)>) -> Self {
        let first_leaf = counted.len().div_ceil(LEAF).next_power_of_two();
        split(&mut counted, first_leaf * LEAF);
        let mut bounds = vec![corners([]); 2 * first_leaf];
        for (bounds, leaf) in bounds[first_leaf..].iter_mut().zip(counted.chunks(LEAF)) {
            *bounds = corners(leaf.iter().map(|&(point, _)| [point; 2]));
        }
        for node in (1..first_leaf).rev() {
            bounds[node] = corners([bounds[2 * node], bounds[2 * node + 1]]);
        }
        let (points, counts) = counted.into_iter().unzip();
        Self { points, counts, first_leaf, bounds }
    }

    /// The same bars, with each few neighbours moved to their mean.
    pub(super) fn coarser(&self) -> Self {
        let merge = |(points, counts): (&[Point], &[u32])| {
            let share = |axis: usize| points.iter().map(|p| p[axis] / points.len() as f64).sum();
            ([0, 1].map(share), counts.iter().sum())
        };
        Self::new(self.points.chunks(GROUP).zip(self.counts.chunks(GROUP)).map(merge).collect())
    }

    pub(super) fn leaf_of(&self, point: usize) -> usize {
        self.first_leaf + point / LEAF
    }

    #[inline]
    pub(super) fn in_leaf(&self, leaf: usize) -> Range<usize> {
        let at = |leaf: usize| self.points.len().min((leaf - self.first_leaf) * LEAF);
        at(leaf)..at(leaf + 1)
    }

    /// The place in a node's box that is nearest to a point. It is infinite if the node is empty.
    #[inline]
    pub(super) fn nearest(&self, node: usize, point: Point) -> Point {
        let [least, greatest] = self.bounds[node];
        let raised =
            [0, 1].map(|axis| if point[axis] > least[axis] { point[axis] } else { least[axis] });
        [0, 1].map(|axis| if raised[axis] < greatest[axis] { raised[axis] } else { greatest[axis] })
    }
}

/// The box around some boxes.
fn corners(boxes: impl IntoIterator<Item = [Point; 2]>) -> [Point; 2] {
    boxes.into_iter().fold(
        [[f64::INFINITY; 2], [f64::NEG_INFINITY; 2]],
        |[low, high], [least, greatest]| {
            [
                [0, 1].map(|axis| low[axis].min(least[axis])),
                [0, 1].map(|axis| high[axis].max(greatest[axis])),
            ]
        },
    )
}

/// Orders the points of a node that has `room` for a power of 2.
fn split(counted: &mut [(Point, u32)], room: usize) {
    if counted.len() <= GROUP {
        return;
    }
    if counted.len() > room / 2 {
        let [low, high] = corners(counted.iter().map(|&(point, _)| [point; 2]));
        let axis = usize::from(high[1] - low[1] > high[0] - low[0]);
        counted.select_nth_unstable_by(room / 2, |a, b| a.0[axis].total_cmp(&b.0[axis]));
    }
    counted.chunks_mut(room / 2).for_each(|half| split(half, room / 2));
}
