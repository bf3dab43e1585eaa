//! The relative neighbourhood graph, whose edges have an empty lune, and its faces.

use std::ops::{ControlFlow, Range};

use persist_topo_core::delaunay::{GHOST, Mesh, next, previous};
use rayon::prelude::*;

use super::square;
use crate::tree::{Tree, gap};

/// A point counts as inside a lune only if rounding cannot have put it there. An edge kept
/// for that reason adds at most a bar as short as the rounding.
const SURELY_SHORTER: f64 = 1.0 - 4.0 * f64::EPSILON;
const NO_FACE: u32 = u32::MAX;
/// The number of the unbounded face.
pub(super) const OUTSIDE: u32 = 0;

pub(super) struct Face {
    /// Its part of [`Graph::walks`].
    pub walk: Range<usize>,
    /// The square of the longest Delaunay edge in or around it.
    pub longest: f64,
}

pub(super) struct Graph {
    pub mesh: Mesh,
    /// One half-edge of each edge.
    pub edges: Vec<u32>,
    pub faces: Vec<Face>,
    /// The half-edges around each bounded face, in order. Dangling edges appear twice.
    pub walks: Vec<u32>,
    face_of_triangle: Vec<u32>,
}

impl Graph {
    pub(super) fn new(mesh: Mesh, points: &[[f64; 2]], tree: &Tree) -> Self {
        let halves = (0..mesh.twin.len() as u32).into_par_iter().with_min_len(1 << 14);
        let is_edge = |&half: &u32| {
            half < mesh.twin[half as usize] && has_empty_lune(half, &mesh, points, tree)
        };
        let edges: Vec<u32> = halves.filter(is_edge).collect();
        let mut is_wall = vec![false; mesh.twin.len()];
        for &half in &edges {
            is_wall[half as usize] = true;
            is_wall[mesh.twin[half as usize] as usize] = true;
        }
        let face_of_triangle = vec![NO_FACE; mesh.twin.len() / 3];
        let faces = vec![Face { walk: 0..0, longest: f64::INFINITY }];
        let walks = Vec::with_capacity(2 * edges.len());
        let mut graph = Self { mesh, edges, faces, walks, face_of_triangle };
        graph.mark_outside(&is_wall);
        graph.trace_faces(&is_wall, points);
        graph
    }

    /// The face on a half-edge's left.
    #[inline]
    pub(super) fn face(&self, half: u32) -> u32 {
        self.face_of_triangle[half as usize / 3]
    }

    #[inline]
    pub(super) fn ends(&self, half: u32) -> [u32; 2] {
        [self.mesh.origin[half as usize], self.mesh.origin[next(half) as usize]]
    }

    fn mark_outside(&mut self, is_wall: &[bool]) {
        let ghost = self.mesh.origin.iter().position(|&origin| origin == GHOST);
        let mut pending = Vec::from_iter(ghost.map(|half| half / 3));
        while let Some(triangle) = pending.pop() {
            if std::mem::replace(&mut self.face_of_triangle[triangle], OUTSIDE) == NO_FACE {
                let open = (3 * triangle..3 * triangle + 3).filter(|&half| !is_wall[half]);
                pending.extend(open.map(|half| self.mesh.twin[half] as usize / 3));
            }
        }
    }

    /// The graph is connected, so a face's triangles form a tree, whose leaves are its walls.
    fn trace_faces(&mut self, is_wall: &[bool], points: &[[f64; 2]]) {
        let mut pending = Vec::new();
        for triangle in 0..self.face_of_triangle.len() as u32 {
            if self.face(3 * triangle) != NO_FACE {
                continue;
            }
            let (face, start, mut longest) = (self.faces.len() as u32, self.walks.len(), 0.0f64);
            self.face_of_triangle[triangle as usize] = face;
            pending.extend([2, 1, 0].map(|side| 3 * triangle + side));
            while let Some(half) = pending.pop() {
                let [a, b] = self.ends(half);
                longest = longest.max(square(points[a as usize], points[b as usize]));
                if is_wall[half as usize] {
                    self.walks.push(half);
                } else {
                    let beyond = self.mesh.twin[half as usize];
                    self.face_of_triangle[beyond as usize / 3] = face;
                    pending.extend([previous(beyond), next(beyond)]);
                }
            }
            self.faces.push(Face { walk: start..self.walks.len(), longest });
        }
    }
}

fn has_empty_lune(half: u32, mesh: &Mesh, points: &[[f64; 2]], tree: &Tree) -> bool {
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
    let reaches = |bounds: &[[f64; 2]], [x, y]: [f64; 2]| {
        square([gap(bounds[0], [x; 2]), gap(bounds[1], [y; 2])], [0.0; 2]) < limit
    };
    let found = tree.search(
        |bounds, _| reaches(bounds, a) & reaches(bounds, b),
        |_, leaf| match points[leaf].iter().fold(false, |any, point| any | is_inside(point)) {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        },
    );
    found.is_continue()
}
