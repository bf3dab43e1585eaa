//! The relative neighbourhood graph: the Delaunay edges whose lune is empty.

use std::array::from_fn;
use std::cell::Cell;
use std::hint::select_unpredictable;
use std::ops::ControlFlow;
use std::sync::OnceLock;

use persist_topo_kernels::bits::bits;
use persist_topo_kernels::delaunay::{GHOST, Mesh, next, previous};
use persist_topo_kernels::kd_tree::{Bounds, KdTree};
use persist_topo_kernels::memory::tabulate;
use rayon::prelude::*;

use super::plane::square;
use crate::bounds::{gap, widen};

/// A point counts as inside a lune only if rounding cannot have put it there. An edge kept
/// for that reason adds at most a bar as short as the rounding.
const SURELY_SHORTER: f64 = 1.0 - 4.0 * f64::EPSILON;
/// A search that meets this many leaves shows that axis-aligned boxes fit the points badly.
const MANY_LEAVES: usize = 32;
/// Far more than the relative rounding of a distance to an oriented box.
const ORIENTED_ROUNDING: f64 = 1e-13;
pub(super) const HALVES_PER_TASK: usize = 3 << 14;

/// What the corner that faces a half-edge shows about its side of the lune. The larger of an edge's
/// two holds for the whole lune.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Empty,
    Unknown,
    Occupied,
}

/// For each half-edge, whether it is the first half of an edge of the graph.
pub(super) fn empty_lunes(mesh: &Mesh, tree: &KdTree<2>) -> Vec<bool> {
    let triangles = mesh.origin.as_chunks().0;
    let sides = tabulate(triangles.len(), |at| sides(triangles[at], &tree.points));
    let sides = sides.as_flattened();
    let lunes = Lunes { mesh, tree, sides, oriented: OnceLock::new() };
    let mut are_empty = tabulate(sides.len(), |_| false);
    let tasks = are_empty.par_chunks_mut(HALVES_PER_TASK).with_max_len(1).enumerate();
    tasks.for_each(|(task, are_empty)| {
        let mut path = Vec::new();
        for (first, are_empty) in
            (task * HALVES_PER_TASK..).step_by(64).zip(are_empty.chunks_mut(64))
        {
            let mut unknown = 0;
            for (half, is_empty) in (first..).zip(are_empty.iter_mut()) {
                let twin = mesh.twin[half] as usize;
                let whole = (sides[half] as u8).max(sides[twin] as u8);
                *is_empty = (half < twin) & (whole == Side::Empty as u8);
                unknown |=
                    u64::from((half < twin) & (whole == Side::Unknown as u8)) << (half - first);
            }
            for offset in bits(unknown) {
                are_empty[offset] = lunes.is_empty((first + offset) as u32, &mut path);
            }
        }
    });
    are_empty
}

/// The sides of a triangle's half-edges. An edge to the ghost is never in the graph.
#[inline(always)]
fn sides(corners: [u32; 3], points: &[[f64; 2]]) -> [Side; 3] {
    if corners.contains(&GHOST) {
        let is_real = |half: usize| corners[(half + 2) % 3] == GHOST;
        return from_fn(|half| if is_real(half) { Side::Empty } else { Side::Occupied });
    }
    let at = |corner: usize| points[corners[corner] as usize];
    let (a, b, c) = (at(0), at(1), at(2));
    let side = |own: f64, from_a: f64, from_b: f64| {
        let limit = own * SURELY_SHORTER;
        // A corner of under 60° has a circumcircle, which is empty, around its half of the lune.
        let cosine_term = from_a + from_b - limit;
        let is_sharp = (cosine_term > 0.0)
            & (cosine_term * cosine_term > 1.001 * from_a * from_b)
            & (from_a > 1e-6 * limit)
            & (from_b > 1e-6 * limit);
        let otherwise = select_unpredictable(is_sharp, Side::Empty, Side::Unknown);
        select_unpredictable((from_a < limit) & (from_b < limit), Side::Occupied, otherwise)
    };
    let (ab, bc, ca) = (square(a, b), square(b, c), square(c, a));
    [side(ab, bc, ca), side(bc, ca, ab), side(ca, ab, bc)]
}

struct Lunes<'a> {
    mesh: &'a Mesh,
    tree: &'a KdTree<2>,
    sides: &'a [Side],
    /// A box for each node, made once a search needs them. They change only its speed.
    oriented: OnceLock<Vec<OrientedBox>>,
}

impl Lunes<'_> {
    /// Whether empty circles cover the side of a lune whose facing corner is not in it. It leaves its
    /// triangle's circle only across the longest edge, and lies in that edge's circle of 60°.
    #[inline(always)]
    fn is_covered(&self, half: u32) -> bool {
        let side = |half: u32| self.sides[half as usize];
        let is_longest_and_covered = |other: u32| {
            (side(other) == Side::Occupied) & (side(self.mesh.twin[other as usize]) == Side::Empty)
        };
        (side(half) == Side::Empty)
            | is_longest_and_covered(next(half))
            | is_longest_and_covered(previous(half))
    }

    /// `path` is as for [`enclosing_node`](Self::enclosing_node).
    fn is_empty(&self, half: u32, path: &mut Vec<usize>) -> bool {
        if self.is_covered(half) & self.is_covered(self.mesh.twin[half as usize]) {
            return true;
        }
        let (tree, points) = (self.tree, &self.tree.points[..]);
        let [a, b, _] = self.mesh.corners(half);
        let (a, b) = (points[a as usize], points[b as usize]);
        let limit = square(a, b) * SURELY_SHORTER;
        let is_inside = |&point: &[f64; 2]| (square(a, point) < limit) & (square(b, point) < limit);
        let reach = 1.001 * limit.sqrt();
        let around = Bounds {
            low: from_fn(|axis| a[axis].max(b[axis]) - reach),
            high: from_fn(|axis| a[axis].min(b[axis]) + reach),
        };
        let (leaves, oriented) = (Cell::new(0), Cell::new(None::<&Vec<OrientedBox>>));
        let may_hold = |node: usize| {
            let meets = |end| tree.nodes[node].bounds.distance2(&end) < limit;
            let meets_oriented =
                |boxes: &Vec<OrientedBox>, end| boxes[node].square_to(end) <= limit;
            meets(a) & meets(b)
                && oriented
                    .get()
                    .is_none_or(|boxes| meets_oriented(boxes, a) & meets_oriented(boxes, b))
        };
        let found = tree.search_below(
            self.enclosing_node(&around, path),
            |node, _| may_hold(node),
            |_, leaf| {
                leaves.set(leaves.get() + 1);
                match leaves.get() {
                    3 => oriented.set(self.oriented.get()),
                    MANY_LEAVES => {
                        oriented.set(Some(self.oriented.get_or_init(|| self.oriented_boxes())))
                    }
                    _ => {}
                }
                match points[leaf.slots()].iter().fold(false, |any, point| any | is_inside(point)) {
                    true => ControlFlow::Break(()),
                    false => ControlFlow::Continue(()),
                }
            },
        );
        found.is_continue()
    }

    /// The smallest node whose box surrounds a region, and so has all its points, or else the root.
    /// `path` leads from below the root to the last such node, which is usually near.
    fn enclosing_node(&self, region: &Bounds<2>, path: &mut Vec<usize>) -> usize {
        let surrounds = |node: usize| {
            let Bounds { low, high } = &self.tree.nodes[node].bounds;
            let along =
                |axis: usize| (low[axis] < region.low[axis]) & (region.high[axis] < high[axis]);
            along(0) & along(1)
        };
        while path.pop_if(|node| !surrounds(*node)).is_some() {}
        loop {
            let node = path.last().copied().unwrap_or(0);
            match self.tree.children(node).into_iter().flatten().find(|&child| surrounds(child)) {
                Some(child) => path.push(child),
                None => return node,
            }
        }
    }

    #[cold]
    fn oriented_boxes(&self) -> Vec<OrientedBox> {
        let KdTree { points, nodes, .. } = self.tree;
        nodes.iter().map(|node| OrientedBox::around(&points[node.slots()])).collect()
    }
}

#[inline(always)]
fn square_to_box(bounds: &[[f64; 2]], [x, y]: [f64; 2]) -> f64 {
    square([gap(bounds[0], [x; 2]), gap(bounds[1], [y; 2])], [0.0; 2])
}

/// A box along the points' own direction. Where they lie on a slanting line or a curve, the corners
/// of axis-aligned boxes intersect every lune that touches it.
#[derive(Clone, Copy)]
struct OrientedBox {
    origin: [f64; 2],
    direction: [f64; 2],
    /// The least and greatest offset from the origin, along the direction and across it.
    bounds: [[f64; 2]; 2],
}

impl OrientedBox {
    fn around(points: &[[f64; 2]]) -> Self {
        let origin = points[0];
        let (mut size, mut far) = (0.0, origin);
        for &point in points {
            if square(origin, point) > size {
                (size, far) = (square(origin, point), point);
            }
        }
        let size = size.sqrt();
        let along = |axis: usize| (far[axis] - origin[axis]) / size;
        let direction = if size > 0.0 { [0, 1].map(along) } else { [1.0, 0.0] };
        let mut oriented = Self { origin, direction, bounds: [[0.0; 2]; 2] };
        for &point in points {
            let offsets = oriented.offsets(point);
            oriented.bounds = [0, 1].map(|axis| widen(oriented.bounds[axis], [offsets[axis]; 2]));
        }
        let margin = ORIENTED_ROUNDING * size;
        Self {
            bounds: oriented.bounds.map(|[low, high]| [low - margin, high + margin]),
            ..oriented
        }
    }

    #[inline(always)]
    fn offsets(&self, point: [f64; 2]) -> [f64; 2] {
        let ([x, y], [cos, sin]) =
            ([point[0] - self.origin[0], point[1] - self.origin[1]], self.direction);
        [x * cos + y * sin, y * cos - x * sin]
    }

    /// At most the square from `point` to any point in the box, however that rounds.
    #[inline(always)]
    fn square_to(&self, point: [f64; 2]) -> f64 {
        square_to_box(&self.bounds, self.offsets(point)) * (1.0 - ORIENTED_ROUNDING)
    }
}
