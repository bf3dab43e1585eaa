//! The relative neighbourhood graph: the Delaunay edges whose lune is empty.

use std::cell::Cell;
use std::ops::ControlFlow;
use std::sync::OnceLock;

use persist_topo_kernels::bits::{bits, mask};
use persist_topo_kernels::delaunay::{GHOST, Mesh};
use persist_topo_kernels::kd_tree::KdTree;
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

/// For each half-edge, whether it is the first half of an edge of the graph.
pub(super) fn empty_lunes(mesh: &Mesh, tree: &KdTree<2>) -> Vec<bool> {
    let lunes = Lunes { mesh, tree, oriented: OnceLock::new() };
    let mut are_empty = tabulate(mesh.twin.len(), |half| half < mesh.twin[half] as usize);
    let tasks = are_empty.par_chunks_mut(HALVES_PER_TASK).with_max_len(1).enumerate();
    tasks.for_each(|(task, are_empty)| {
        for (first, are_empty) in
            (task * HALVES_PER_TASK..).step_by(64).zip(are_empty.chunks_mut(64))
        {
            for offset in bits(mask(are_empty.iter().copied())) {
                are_empty[offset] = lunes.is_empty((first + offset) as u32);
            }
        }
    });
    are_empty
}

struct Lunes<'a> {
    mesh: &'a Mesh,
    tree: &'a KdTree<2>,
    /// A box for each node, made once a search needs them. They change only its speed.
    oriented: OnceLock<Vec<OrientedBox>>,
}

impl Lunes<'_> {
    fn is_empty(&self, half: u32) -> bool {
        let (mesh, tree, points) = (self.mesh, self.tree, &self.tree.points[..]);
        let [a, b, left] = mesh.corners(half);
        if a == GHOST || b == GHOST {
            return false;
        }
        let (a, b) = (points[a as usize], points[b as usize]);
        let limit = square(a, b) * SURELY_SHORTER;
        let is_inside = |&point: &[f64; 2]| (square(a, point) < limit) & (square(b, point) < limit);
        // The two facing corners settle most edges.
        let right = mesh.corners(mesh.twin[half as usize])[2];
        let (left, right) = (points.get(left as usize), points.get(right as usize));
        if left.is_some_and(is_inside) | right.is_some_and(is_inside) {
            return false;
        }
        // A corner of under 60° has a circumcircle, which is empty, around its half of the lune.
        let is_sharp = |&corner: &[f64; 2]| {
            let (from_a, from_b) = (square(a, corner), square(b, corner));
            let cosine_term = from_a + from_b - limit;
            (cosine_term > 0.0)
                & (cosine_term * cosine_term > 1.001 * from_a * from_b)
                & (from_a.min(from_b) > 1e-6 * limit)
        };
        if left.is_none_or(is_sharp) & right.is_none_or(is_sharp) {
            return true;
        }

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
        let found = tree.search(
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
