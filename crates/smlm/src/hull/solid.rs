//! Hulls in space. Which side of a face a point is on is decided exactly, so grids and other
//! coplanar points cannot tangle the surface.

use persist_topo_kernels::kd_tree::distance2;
use robust::{Coord3D, orient3d};

use crate::cloud::{Point, dot, minus};

const NONE: u32 = u32::MAX;

/// Coordinates are below 2, so a height computed in plain arithmetic errs by less than this.
const HEIGHT_ERROR: f64 = 1e-12;

struct Face {
    /// Anticlockwise from outside.
    corners: [u32; 3],
    /// The face across the side from each corner to the next.
    across: [u32; 3],
    base: Point,
    normal: Point,
    /// The head of a linked list of points outside this face; it is the farthest of them.
    outside: u32,
    farthest: f64,
    alive: bool,
}

/// Scratch space for building hulls.
#[derive(Default)]
pub(crate) struct Solid {
    faces: Vec<Face>,
    /// The links of the faces' lists.
    next: Vec<u32>,
    /// For each point on the horizon, the new face whose horizon side starts there.
    starting_at: Vec<u32>,
    seen: Vec<u32>,
}

fn cross(a: Point, b: Point) -> Point {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

impl Face {
    fn new(points: &[Point], corners: [u32; 3], across: [u32; 3]) -> Self {
        let [base, b, c] = corners.map(|corner| points[corner as usize]);
        let normal = cross(minus(b, base), minus(c, base));
        Self { corners, across, base, normal, outside: NONE, farthest: 0.0, alive: true }
    }

    /// The point's height outside the face, times twice the face's area. Its sign is exact.
    #[inline]
    fn height(&self, points: &[Point], point: u32) -> f64 {
        let height = dot(self.normal, minus(points[point as usize], self.base));
        if height.abs() > HEIGHT_ERROR { height } else { self.exact_height(points, point) }
    }

    #[cold]
    fn exact_height(&self, points: &[Point], point: u32) -> f64 {
        let [a, b, c] = self.corners;
        let at = |i: u32| points[i as usize];
        let [a, b, c, d] = [a, b, c, point].map(at).map(|[x, y, z]| Coord3D { x, y, z });
        -orient3d(a, b, c, d)
    }
}

impl Solid {
    /// The hull's surface area and volume, or zeros if the points are coplanar.
    /// Coordinates must be below 2 in size; those below 1e-60 are set to 0.
    pub(crate) fn measure(&mut self, points: &mut [Point]) -> (f64, f64) {
        // The exact predicate is exact only if none of its products underflows.
        points
            .as_flattened_mut()
            .iter_mut()
            .for_each(|v| *v = if v.abs() < 1e-60 { 0.0 } else { *v });
        let Some([a, b, c, d]) = tetrahedron(points) else { return (0.0, 0.0) };
        self.faces.clear();
        self.next.resize(points.len(), NONE);
        self.starting_at.resize(points.len(), NONE);
        let corners = [[a, b, c], [b, a, d], [c, b, d], [a, c, d]];
        let across = [[1, 2, 3], [0, 3, 2], [0, 1, 3], [0, 2, 1]];
        self.faces.extend((0..4).map(|i| Face::new(points, corners[i], across[i])));
        (0..points.len() as u32).for_each(|point| self.assign(points, point, 0));
        let mut face = 0;
        while face < self.faces.len() {
            if self.faces[face].alive && self.faces[face].outside != NONE {
                self.add_farthest(points, face);
            }
            face += 1;
        }
        let on_hull = points[a as usize];
        let alive = self.faces.iter().filter(|face| face.alive);
        let area: f64 = alive.clone().map(|face| dot(face.normal, face.normal).sqrt()).sum();
        let volume: f64 = alive.map(|face| dot(face.normal, minus(face.base, on_hull))).sum();
        (area / 2.0, volume / 6.0)
    }

    /// Lists the point under the first face from `first` on that it is outside, if there is one.
    fn assign(&mut self, points: &[Point], point: u32, first: usize) {
        for face in &mut self.faces[first..] {
            let height = face.height(points, point);
            if height > face.farthest {
                face.farthest = height;
                self.next[point as usize] = std::mem::replace(&mut face.outside, point);
                return;
            } else if height > 0.0 {
                let second = std::mem::replace(&mut self.next[face.outside as usize], point);
                self.next[point as usize] = second;
                return;
            }
        }
    }

    /// Replaces the faces that the farthest point outside `start` can see with a cone to that point.
    fn add_farthest(&mut self, points: &[Point], start: usize) {
        let (apex, first_new) = (self.faces[start].outside, self.faces.len());
        self.faces[start].alive = false;
        self.seen.clear();
        self.seen.push(start as u32);
        let mut visited = 0;
        while let Some(&face) = self.seen.get(visited) {
            visited += 1;
            let Face { corners, across, .. } = self.faces[face as usize];
            for (side, other) in across.into_iter().enumerate() {
                let new = self.faces.len() as u32;
                let neighbour = &mut self.faces[other as usize];
                if !neighbour.alive {
                    continue;
                }
                if neighbour.height(points, apex) > 0.0 {
                    neighbour.alive = false;
                    self.seen.push(other);
                    continue;
                }
                let (from, to) = (corners[side], corners[(side + 1) % 3]);
                let back = neighbour.corners.iter().position(|&corner| corner == to);
                neighbour.across[back.expect("adjacent faces share a side")] = new;
                self.starting_at[from as usize] = new;
                self.faces.push(Face::new(points, [from, to, apex], [other, NONE, NONE]));
            }
        }
        for face in first_new..self.faces.len() {
            let following = self.starting_at[self.faces[face].corners[1] as usize];
            self.faces[face].across[1] = following;
            self.faces[following as usize].across[2] = face as u32;
        }
        for at in 0..self.seen.len() {
            let mut point = self.faces[self.seen[at] as usize].outside;
            while point != NONE {
                let following = self.next[point as usize];
                if point != apex {
                    self.assign(points, point, first_new);
                }
                point = following;
            }
        }
    }
}

/// Four far-flung points, of which the last is inside the face of the first three.
fn tetrahedron(points: &[Point]) -> Option<[u32; 4]> {
    fn best(len: usize, score: impl Fn(usize) -> f64) -> usize {
        let scores = (0..len).map(|i| (i, score(i)));
        scores.fold((0, 0.0), |best, new| if new.1 > best.1 { new } else { best }).0
    }
    let a = best(points.len(), |i| distance2(&points[i], &points[0]));
    let b = best(points.len(), |i| distance2(&points[i], &points[a]));
    let c = best(points.len(), |i| {
        let normal = cross(minus(points[b], points[a]), minus(points[i], points[a]));
        dot(normal, normal)
    });
    let [a, b, c] = [a, b, c].map(|i| i as u32);
    let face = Face::new(points, [a, b, c], [NONE; 3]);
    let d = best(points.len(), |i| face.height(points, i as u32).abs()) as u32;
    let height = face.height(points, d);
    (height != 0.0).then_some(if height < 0.0 { [a, b, c, d] } else { [b, a, c, d] })
}
