//! A Delaunay triangulation by Bowyer-Watson insertion, with exact predicates.
//!
//! Points go in by rounds of ever larger random samples (Amenta, Choi and Rote 2003), so lines,
//! strips and circles take about as long as scattered points. The draws are the same in every run.

use robust::{Coord, incircle, orient2d};

/// The most points, so that six half-edges for each can be numbered in 32 bits.
pub const MOST_POINTS: usize = 700_000_000;

/// The vertex at infinity. Joining the hull to it gives every half-edge a twin.
pub const GHOST: u32 = u32::MAX;

/// Triangle `t` has the half-edges `3t`, `3t + 1` and `3t + 2`, counter-clockwise.
pub struct Mesh {
    /// Where each half-edge starts.
    pub origin: Vec<u32>,
    /// The half-edge that runs the other way.
    pub twin: Vec<u32>,
}

/// The half-edge that follows in the same triangle.
#[inline(always)]
pub fn next(half: u32) -> u32 {
    half + 1 - 3 * u32::from(half % 3 == 2)
}

/// The half-edge that comes before in the same triangle.
#[inline(always)]
pub fn previous(half: u32) -> u32 {
    half + 3 * u32::from(half.is_multiple_of(3)) - 1
}

/// One quarter of a block of `4^level` consecutive points, as a block of the level below.
/// A fixed quarter could keep to one side of a strip, and the other would take quadratic time.
#[inline(always)]
fn drawn_quarter(level: u32, block: u32) -> u32 {
    let stir = |bits: u64| (bits ^ bits >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    4 * block + (stir(stir(u64::from(block) << 5 | u64::from(level))) >> 62) as u32
}

impl Mesh {
    /// Triangulates distinct points, given so that neighbours in the list are near each other.
    /// Gives `None` if they are all on one line. `report` is now and then told how many are done.
    ///
    /// The caller keeps to [`MOST_POINTS`], and scales the points so that products of four
    /// coordinate differences neither overflow nor underflow.
    ///
    /// ```
    /// use persist_topo_core::delaunay::Mesh;
    ///
    /// let kite = [[-2.0, 0.0], [2.0, 0.0], [0.0, 1.0], [0.0, -1.0]];
    /// let mesh = Mesh::new(&kite, |_| Ok::<_, ()>(())).unwrap().unwrap();
    /// assert_eq!(mesh.edges().count(), 5);
    /// assert!(mesh.edges().any(|edge| edge == [2, 3]));
    /// ```
    pub fn new<E>(
        points: &[[f64; 2]],
        mut report: impl FnMut(usize) -> Result<(), E>,
    ) -> Result<Option<Self>, E> {
        let mesh = Self { origin: Vec::new(), twin: Vec::new() };
        let mut builder =
            Builder { mesh, points, pending: Vec::new(), rim: Vec::new(), freed: Vec::new() };
        let Some(third) = (2..points.len() as u32).find(|&third| builder.side(0, 1, third) != 0.0)
        else {
            return Ok(None);
        };
        let [a, b] = if builder.side(0, 1, third) > 0.0 { [0, 1] } else { [1, 0] };
        builder.mesh.origin.reserve_exact(6 * points.len());
        builder.mesh.twin.reserve_exact(6 * points.len());
        builder.mesh.origin.extend([a, b, third, b, a, GHOST, third, b, GHOST, a, third, GHOST]);
        builder.mesh.twin.extend([3, 6, 9, 0, 11, 7, 1, 5, 10, 2, 8, 4]);

        // Ever finer samples keep cavities small, while each sample's order keeps walks short.
        let (mut start, mut done) = (0, 0usize);
        let top = points.len().ilog2() / 2 + 1;
        for level in (1..=top).rev() {
            for block in 0..points.len().div_ceil(1 << (2 * level)) as u32 {
                // A coarser sample has already taken a point from the drawn quarter.
                let taken = (level < top).then(|| drawn_quarter(level, block));
                for quarter in (4 * block..4 * block + 4).filter(|&part| Some(part) != taken) {
                    let point = (1..level).rev().fold(quarter, |part, at| drawn_quarter(at, part));
                    if point < 2 || point == third || point as usize >= points.len() {
                        continue;
                    }
                    start = builder.insert(point, start);
                    done += 1;
                    if done.is_multiple_of(1 << 14) {
                        report(done)?;
                    }
                }
            }
        }
        Ok(Some(builder.mesh))
    }

    /// Each edge between two points, once, with the lower number first.
    pub fn edges(&self) -> impl Iterator<Item = [u32; 2]> {
        let triangles = self.origin.as_chunks::<3>().0.iter();
        let sides = triangles.flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
        sides.filter(|&[a, b]| a < b && b != GHOST)
    }

    /// A half-edge's two ends, and the third corner of its triangle.
    #[inline(always)]
    pub fn corners(&self, half: u32) -> [u32; 3] {
        let origin = |half: u32| self.origin[half as usize];
        [origin(half), origin(next(half)), origin(previous(half))]
    }
}

struct Builder<'a> {
    mesh: Mesh,
    points: &'a [[f64; 2]],
    pending: Vec<u32>,
    /// The cavity's boundary in order: each side's start, and the half-edge outside it.
    rim: Vec<(u32, u32)>,
    /// The first half-edges of the cavity's triangles.
    freed: Vec<u32>,
}

impl Builder<'_> {
    #[inline(always)]
    fn at(&self, point: u32) -> Coord<f64> {
        let [x, y] = self.points[point as usize];
        Coord { x, y }
    }

    /// Positive if `point` is left of the line from `a` to `b`.
    #[inline(always)]
    fn side(&self, a: u32, b: u32, point: u32) -> f64 {
        orient2d(self.at(a), self.at(b), self.at(point))
    }

    /// Whether `point` is strictly inside the circumcircle of a half-edge's triangle.
    #[inline(always)]
    fn conflicts(&self, half: u32, point: u32) -> bool {
        let first = (half - half % 3) as usize;
        let corners = &self.mesh.origin[first..first + 3];
        match [corners[0], corners[1], corners[2]] {
            [a, b, GHOST] | [b, GHOST, a] | [GHOST, a, b] => {
                let side = self.side(a, b, point);
                let before = |a: u32, b: u32| self.points[a as usize] < self.points[b as usize];
                side > 0.0 || (side == 0.0 && before(a, point) == before(point, b))
            }
            [a, b, c] => incircle(self.at(a), self.at(b), self.at(c), self.at(point)) > 0.0,
        }
    }

    /// Walks from a half-edge of a real triangle to one of a triangle that conflicts.
    #[inline(always)]
    fn locate(&self, point: u32, mut half: u32) -> u32 {
        let [a, b, _] = self.mesh.corners(half);
        if self.side(a, b, point) < 0.0 {
            half = self.mesh.twin[half as usize];
        }
        loop {
            let [a, b, c] = self.mesh.corners(half);
            let exit = match c {
                GHOST => return half,
                _ if self.side(b, c, point) < 0.0 => next(half),
                _ if self.side(c, a, point) < 0.0 => previous(half),
                _ => return half,
            };
            half = self.mesh.twin[exit as usize];
        }
    }

    /// Replaces the triangles that conflict with a fan. Gives a half-edge of a real new triangle.
    fn insert(&mut self, point: u32, start: u32) -> u32 {
        let found = self.locate(point, start);
        self.rim.clear();
        self.freed.clear();
        self.freed.push(found - found % 3);
        // The cavity has no inner vertex, so this walks a tree, and meets the rim in order.
        self.pending.extend([previous(found), next(found), found]);
        while let Some(half) = self.pending.pop() {
            let outside = self.mesh.twin[half as usize];
            if self.conflicts(outside, point) {
                self.freed.push(outside - outside % 3);
                self.pending.extend([previous(outside), next(outside)]);
            } else {
                self.rim.push((self.mesh.origin[half as usize], outside));
            }
        }

        let Mesh { origin, twin } = &mut self.mesh;
        self.freed.extend([origin.len() as u32, origin.len() as u32 + 3]);
        origin.extend([0; 6]);
        twin.extend([0; 6]);
        let (mut before, mut real) = (self.rim.len() - 1, 0);
        for (index, &(end, _)) in self.rim.iter().enumerate() {
            let ((begin, outside), half, following) =
                (self.rim[before], self.freed[before], self.freed[index]);
            origin[half as usize..][..3].copy_from_slice(&[begin, end, point]);
            twin[half as usize] = outside;
            twin[outside as usize] = half;
            twin[half as usize + 1] = following + 2;
            twin[following as usize + 2] = half + 1;
            if begin != GHOST && end != GHOST {
                real = half;
            }
            before = index;
        }
        real
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn awkward_shapes_get_a_full_triangulation_with_empty_circles() {
        let shapes: [fn(u32) -> [f64; 2]; 5] = [
            |i| [i / 2, i % 2].map(f64::from),
            |i| [i / 7, i % 7].map(f64::from),
            |i| [i, u32::from(i == 2)].map(f64::from),
            |i| [i, i * i % 101].map(f64::from),
            |i| (f64::from(i) / 50.0).sin_cos().into(),
        ];
        for (shape, len) in shapes.iter().flat_map(|s| [3, 4, 5, 16, 63, 300].map(|n| (s, n))) {
            let points: Vec<_> = (0..len).map(shape).collect();
            let Ok(Some(mesh)) = Mesh::new(&points, |_| Err(())) else {
                assert_eq!(orient2d(at(points[0]), at(points[1]), at(points[2])), 0.0);
                assert!(len <= 5);
                continue;
            };
            // With the ghost, the triangles cover a sphere.
            assert_eq!(mesh.origin.len(), 6 * (points.len() - 1));
            for corners in mesh.origin.as_chunks::<3>().0.iter().filter(|c| !c.contains(&GHOST)) {
                let [a, b, c] = corners.map(|corner| at(points[corner as usize]));
                assert!(orient2d(a, b, c) > 0.0);
                assert!(points.iter().all(|&point| incircle(a, b, c, at(point)) <= 0.0));
            }
        }
    }

    fn at([x, y]: [f64; 2]) -> Coord<f64> {
        Coord { x, y }
    }
}
