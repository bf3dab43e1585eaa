//! Showing from positions alone that an edge's link is a cone.
//!
//! The *spindle* of an edge is the points that see it at an angle of over 150°. It lies inside every
//! ball of the edge's length that holds both ends, so a point in it is joined to the whole lune.
//! In a dense cloud most edges have such a point, and it is near their middle.

use persist_topo_kernels::bits::{bits, mask};
use rayon::prelude::*;

use crate::cloud::Cloud;
use crate::filtration::{Edge, Filtration, pair_count};
use crate::tree::Tree;

/// Points are tested this many at a time.
const GROUP: usize = 8;
const GROUPS_PER_CELL: usize = 4;
const POINTS_PER_LEAF: usize = 8;
/// With fewer edges for each point, spindles are mostly empty.
const LEAST_EDGES_PER_POINT: usize = 64;
/// The squared cosine of 150° is 3/4. The rest is a margin for rounding.
const SQUARED_COSINE: f64 = 0.76;
/// Points that are nearer to an end than this share of the edge leave no such margin.
const NEAR_END: f64 = 1e-3;

#[derive(Debug, Clone)]
#[repr(align(32))]
struct Group {
    axes: [[f64; GROUP]; 3],
    points: [u32; GROUP],
}

/// A division of space into cells, each with the points nearest to its centre.
#[derive(Debug, Clone)]
pub(super) struct Spindles {
    positions: Vec<[f64; 3]>,
    /// For each inner node of a [`Tree`], the axis and twice the coordinate that part its children.
    splits: Vec<(usize, f64)>,
    cells: Vec<[Group; GROUPS_PER_CELL]>,
    first_rank: usize,
}

impl Spindles {
    /// Gives `None` where they would not pay.
    pub(super) fn new(cloud: &Cloud, filtration: &Filtration) -> Option<Self> {
        let (points, edges) = (cloud.len(), &filtration.edges);
        // Subnormal lengths round too coarsely to order the edges as the positions do.
        let first_normal = edges.partition_point(|edge| edge.length < f64::MIN_POSITIVE);
        let first_rank = first_normal.max(LEAST_EDGES_PER_POINT * points);
        if cloud.dims > 3 || edges.len() <= (2 * first_rank).max(pair_count(points) / 16) {
            return None;
        }
        let padded = |along: &dyn Fn(usize) -> f64| {
            [0, 1, 2].map(|axis| if axis < cloud.dims { along(axis) } else { 0.0 })
        };
        let positions: Vec<_> =
            (0..points).map(|point| padded(&|axis| cloud.axis(axis)[point])).collect();
        let tree = Tree::new(cloud, POINTS_PER_LEAF);
        let split = |node: usize| {
            let sides =
                |axis: usize| (tree.bounds(2 * node)[axis][1], tree.bounds(2 * node + 1)[axis][0]);
            let gap = |axis: &usize| sides(*axis).1 - sides(*axis).0;
            let axis = (0..cloud.dims).max_by(|a, b| gap(a).total_cmp(&gap(b))).unwrap_or(0);
            (axis, sides(axis).0 + sides(axis).1)
        };
        let cell = |order: &mut Vec<(u64, u32)>, leaf: usize| {
            let centre = padded(&|axis| {
                f64::midpoint(tree.bounds(leaf)[axis][0], tree.bounds(leaf)[axis][1])
            });
            nearest(&positions, centre, order)
        };
        let cells = (tree.first_leaf..2 * tree.first_leaf).into_par_iter().with_min_len(64);
        let cells = cells.map_init(Vec::new, cell).collect();
        Some(Self {
            splits: (0..tree.first_leaf).map(split).collect(),
            cells,
            positions,
            first_rank,
        })
    }

    /// Whether `is_enough` holds for one of the points found in the spindle of an edge.
    #[inline(always)]
    pub(super) fn any(
        &self,
        rank: usize,
        edge: &Edge,
        mut is_enough: impl FnMut(usize) -> bool,
    ) -> bool {
        if rank < self.first_rank {
            return false;
        }
        let (a, b) = (self.positions[edge.ends[0] as usize], self.positions[edge.ends[1] as usize]);
        let (twice_middle, mut node) = ([a[0] + b[0], a[1] + b[1], a[2] + b[2]], 1);
        while let Some(&(axis, split)) = self.splits.get(node) {
            node = 2 * node + usize::from(twice_middle[axis] > split);
        }
        let side = minus(a, b);
        let margin = -NEAR_END * dot(side, side);
        for Group { axes: [x, y, z], points } in &self.cells[node - self.splits.len()] {
            let mut inside = [false; GROUP];
            for at in 0..GROUP {
                let (to_a, to_b) =
                    (minus(a, [x[at], y[at], z[at]]), minus(b, [x[at], y[at], z[at]]));
                let (product, squares) = (dot(to_a, to_b), dot(to_a, to_a) * dot(to_b, to_b));
                inside[at] = (product < margin) & (product * product > SQUARED_COSINE * squares);
            }
            for at in bits(mask(inside.into_iter())) {
                if is_enough(points[at] as usize) {
                    return true;
                }
            }
        }
        false
    }
}

/// The points nearest to `centre`, the nearest first. `order` is scratch space.
fn nearest(
    positions: &[[f64; 3]],
    centre: [f64; 3],
    order: &mut Vec<(u64, u32)>,
) -> [Group; GROUPS_PER_CELL] {
    let square = |&at: &[f64; 3]| dot(minus(at, centre), minus(at, centre)).to_bits();
    order.clear();
    order.extend(positions.iter().map(square).zip(0..));
    let (near, ..) = order.select_nth_unstable_by_key(GROUP * GROUPS_PER_CELL, |item| item.0);
    near.sort_unstable();
    std::array::from_fn(|group| {
        let points = std::array::from_fn(|at| near[GROUP * group + at].1);
        Group {
            axes: [0, 1, 2].map(|axis| points.map(|point| positions[point as usize][axis])),
            points,
        }
    })
}

#[inline(always)]
fn minus(a: [f64; 3], b: [f64; 3]) -> [f64; 3] {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

#[inline(always)]
fn dot(a: [f64; 3], b: [f64; 3]) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}
