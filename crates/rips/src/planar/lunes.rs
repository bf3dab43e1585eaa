//! The relative neighbourhood graph: the Delaunay edges whose lune is empty.

use std::cell::Cell;
use std::ops::ControlFlow;
use std::sync::OnceLock;

use persist_topo_kernels::bits::{bits, mask};
use persist_topo_kernels::delaunay::{GHOST, Mesh};
use persist_topo_kernels::memory::tabulate;
use rayon::prelude::*;

use super::square;
use crate::bounds::{gap, widen};
use crate::tree::Tree;

/// A point counts as inside a lune only if rounding cannot have put it there. An edge kept
/// for that reason adds at most a bar as short as the rounding.
const SURELY_SHORTER: f64 = 1.0 - 4.0 * f64::EPSILON;
/// A search that meets this many leaves shows that upright boxes fit the points badly.
const MANY_LEAVES: usize = 32;
/// Far more than the relative rounding of a distance to a tilted box.
const TILTED_ROUNDING: f64 = 1e-13;
pub(super) const HALVES_PER_TASK: usize = 3 << 14;

/// For each half-edge, whether it is the first half of an edge of the graph.
pub(super) fn empty_lunes(mesh: &Mesh, points: &[[f64; 2]], tree: &Tree) -> Vec<bool> {
    let lunes = Lunes { mesh, points, tree, tilted: OnceLock::new() };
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
    points: &'a [[f64; 2]],
    tree: &'a Tree,
    /// A box for each node, made once a search needs them. They change only its speed.
    tilted: OnceLock<Vec<TiltedBox>>,
}

impl Lunes<'_> {
    fn is_empty(&self, half: u32) -> bool {
        let Self { mesh, points, tree, .. } = self;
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

        let (leaves, tilted) = (Cell::new(0), Cell::new(None::<&Vec<TiltedBox>>));
        let may_hold = |node: usize| {
            let reaches = |end| square_to_box(tree.bounds(node), end) < limit;
            let reaches_tilted = |boxes: &Vec<TiltedBox>, end| boxes[node].square_to(end) <= limit;
            reaches(a) & reaches(b)
                && tilted
                    .get()
                    .is_none_or(|boxes| reaches_tilted(boxes, a) & reaches_tilted(boxes, b))
        };
        let found = tree.search(
            |node, _| may_hold(node),
            |_, leaf| {
                leaves.set(leaves.get() + 1);
                match leaves.get() {
                    3 => tilted.set(self.tilted.get()),
                    MANY_LEAVES => {
                        tilted.set(Some(self.tilted.get_or_init(|| self.tilted_boxes())))
                    }
                    _ => {}
                }
                match points[leaf].iter().fold(false, |any, point| any | is_inside(point)) {
                    true => ControlFlow::Break(()),
                    false => ControlFlow::Continue(()),
                }
            },
        );
        found.is_continue()
    }

    #[cold]
    fn tilted_boxes(&self) -> Vec<TiltedBox> {
        let mut boxes = vec![TiltedBox::default(); 2 * self.tree.first_leaf];
        let _ = self.tree.search(
            |node, points| {
                boxes[node] = TiltedBox::around(&self.points[points.clone()]);
                true
            },
            |_, _| ControlFlow::Continue(()),
        );
        boxes
    }
}

#[inline(always)]
fn square_to_box(bounds: &[[f64; 2]], [x, y]: [f64; 2]) -> f64 {
    square([gap(bounds[0], [x; 2]), gap(bounds[1], [y; 2])], [0.0; 2])
}

/// A box along the points' own direction. Where they lie on a slanting line or a curve, the corners
/// of upright boxes poke into every lune that touches it.
#[derive(Clone, Copy, Default)]
struct TiltedBox {
    origin: [f64; 2],
    direction: [f64; 2],
    /// The least and greatest offset from the origin, along the direction and across it.
    bounds: [[f64; 2]; 2],
}

impl TiltedBox {
    /// There are two or more points.
    fn around(points: &[[f64; 2]]) -> Self {
        let origin = points[0];
        let (mut size, mut far) = (0.0, origin);
        for &point in points {
            if square(origin, point) > size {
                (size, far) = (square(origin, point), point);
            }
        }
        let size = size.sqrt();
        let direction = [0, 1].map(|axis| (far[axis] - origin[axis]) / size);
        let mut tilted = Self { origin, direction, bounds: [[0.0; 2]; 2] };
        for &point in points {
            let offsets = tilted.offsets(point);
            tilted.bounds = [0, 1].map(|axis| widen(tilted.bounds[axis], [offsets[axis]; 2]));
        }
        let margin = TILTED_ROUNDING * size;
        Self { bounds: tilted.bounds.map(|[low, high]| [low - margin, high + margin]), ..tilted }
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
        square_to_box(&self.bounds, self.offsets(point)) * (1.0 - TILTED_ROUNDING)
    }
}
