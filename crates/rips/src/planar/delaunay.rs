//! A Delaunay triangulation by Bowyer-Watson insertion, with exact predicates.

use robust::{Coord, incircle, orient2d};

use crate::Error;
use crate::job::{Job, LISTING};

/// The vertex at infinity. Joining the hull to it gives every half-edge a twin.
pub(super) const GHOST: u32 = u32::MAX;

/// Triangle `t` has the half-edges `3t`, `3t + 1` and `3t + 2`, counter-clockwise.
pub(super) struct Mesh {
    /// Where each half-edge starts.
    pub origin: Vec<u32>,
    pub twin: Vec<u32>,
}

#[inline(always)]
pub(super) fn next(half: u32) -> u32 {
    half + 1 - 3 * u32::from(half % 3 == 2)
}

#[inline(always)]
pub(super) fn previous(half: u32) -> u32 {
    half + 3 * u32::from(half.is_multiple_of(3)) - 1
}

impl Mesh {
    /// Triangulates distinct points, given so that neighbours in the list are near each other.
    /// Gives `None` if they are all on one line.
    pub(super) fn new(points: &[[f64; 2]], job: &Job) -> Result<Option<Self>, Error> {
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
        let rounds = points.len().ilog2() / 2;
        for round in (0..=rounds).rev() {
            for point in (0..points.len() as u32).step_by(1 << (2 * round)) {
                if point < 2 || point == third || point.trailing_zeros() / 2 > round {
                    continue;
                }
                start = builder.insert(point, start);
                done += 1;
                if done.is_multiple_of(1 << 14) {
                    job.report(LISTING, done, points.len())?;
                }
            }
        }
        Ok(Some(builder.mesh))
    }

    /// A half-edge's two ends, and the third corner of its triangle.
    #[inline(always)]
    pub(super) fn corners(&self, half: u32) -> [u32; 3] {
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
