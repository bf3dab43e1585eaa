//! Showing from positions alone that an edge's link is a cone.
//!
//! The *spindle* of an edge is the points that see it at an angle of over 150°. It lies inside every
//! ball of the edge's length that holds both ends, so a point in it is joined to the whole lune.
//! In a dense cloud most edges have such a point, and it is near their middle.

use persist_topo_kernels::bits::{bits, mask};
use persist_topo_kernels::kd_tree::KdTree;
use rayon::prelude::*;

use crate::cloud::Cloud;
use crate::edge::{Edge, pair_count};
use crate::filtration::Filtration;

/// Points are tested this many at a time.
const GROUP: usize = 8;
const GROUPS_PER_CELL: usize = 4;
const POINTS_PER_LEAF: usize = 8;
/// With fewer edges for each point, spindles are mostly empty.
const MIN_EDGES_PER_POINT: usize = 64;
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

#[derive(Debug, Clone, Copy)]
enum Step {
    /// Past half of `twice` on the axis lies the `second` child, and before it the next node.
    Split {
        axis: u8,
        twice: f64,
        second: u32,
    },
    Cell(u32),
}

/// A division of space into cells, each with the points nearest to its centre.
#[derive(Debug, Clone)]
pub(super) struct Spindles {
    positions: Vec<[f64; 3]>,
    /// For each node of a k-d tree, how to go on towards a cell.
    steps: Vec<Step>,
    cells: Vec<[Group; GROUPS_PER_CELL]>,
    first_rank: usize,
}

impl Spindles {
    /// Gives `None` where they would save no time.
    pub(super) fn new(cloud: &Cloud, filtration: &Filtration) -> Option<Self> {
        let (points, edges) = (cloud.len(), &filtration.edges);
        // Subnormal lengths round too coarsely to order the edges as the positions do.
        let first_normal = edges.partition_point(|edge| edge.length < f64::MIN_POSITIVE);
        let first_rank = first_normal.max(MIN_EDGES_PER_POINT * points);
        if cloud.dims > 3 || edges.len() <= (2 * first_rank).max(pair_count(points) / 16) {
            return None;
        }
        let padded =
            |point: usize, axis| if axis < cloud.dims { cloud.axis(axis)[point] } else { 0.0 };
        let positions: Vec<_> =
            (0..points).map(|point| [0, 1, 2].map(|axis| padded(point, axis))).collect();
        let tree = KdTree::balanced(points, POINTS_PER_LEAF, |point| positions[point]);
        let (mut steps, mut centres) = (Vec::with_capacity(tree.nodes.len()), Vec::new());
        for (index, node) in tree.nodes.iter().enumerate() {
            let Some(children) = tree.children(index) else {
                steps.push(Step::Cell(centres.len() as u32));
                centres.push(node.bounds.middle());
                continue;
            };
            let [below, above] = children.map(|child| tree.nodes[child].bounds);
            let gap = |axis: &usize| above.low[*axis] - below.high[*axis];
            let axis = (0..cloud.dims).max_by(|a, b| gap(a).total_cmp(&gap(b))).unwrap_or(0);
            let (twice, second) = (below.high[axis] + above.low[axis], children[1] as u32);
            steps.push(Step::Split { axis: axis as u8, twice, second });
        }
        let cells = centres.into_par_iter().with_min_len(64);
        let cells = cells.map_init(Vec::new, |order, at| nearest(&positions, at, order)).collect();
        Some(Self { positions, steps, cells, first_rank })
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
        let (twice_middle, mut node) = ([a[0] + b[0], a[1] + b[1], a[2] + b[2]], 0);
        let cell = loop {
            match self.steps[node] {
                Step::Cell(cell) => break cell as usize,
                Step::Split { axis, twice, second } => {
                    let is_above = twice_middle[usize::from(axis)] > twice;
                    node = std::hint::select_unpredictable(is_above, second as usize, node + 1);
                }
            }
        };
        let side = minus(a, b);
        let margin = -NEAR_END * dot(side, side);
        for Group { axes: [x, y, z], points } in &self.cells[cell] {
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
