//! Adding one point to a triangulation that other threads are adding to as well.
//!
//! An inserter *owns* a range of points. It replaces only triangles whose corners it all owns, and
//! crosses only edges of which it owns an end. So it never reads what another writes: the atomics
//! order nothing, and the mesh does not depend on timing.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::half_edge::{GHOST, next, previous};
use super::predicates::{in_circle, side};
use crate::memory::tabulate;

/// A mesh under construction. Point `p` brings the six half-edges that end before `6p`.
pub(super) struct Draft<'a> {
    points: &'a [[f64; 2]],
    pub origin: Vec<AtomicU32>,
    pub twin: Vec<AtomicU32>,
    /// The point that makes the first triangle with points 0 and 1.
    third: u32,
}

impl<'a> Draft<'a> {
    /// The first triangle and its three ghosts, unless all points are on one line.
    pub(super) fn new(points: &'a [[f64; 2]]) -> Option<Self> {
        let side = |point: u32| side(points[0], points[1], points[point as usize]);
        let third = (2..points.len() as u32).find(|&third| side(third) != 0.0)?;
        let [a, b] = if side(third) > 0.0 { [0, 1] } else { [1, 0] };
        let [origin, twin] =
            [(); 2].map(|()| tabulate(6 * points.len() - 6, |_| AtomicU32::new(0)));
        let origins = [a, b, third, b, a, GHOST, third, b, GHOST, a, third, GHOST];
        let place = |half: usize| if half < 6 { half } else { 6 * third as usize + half - 12 };
        for (half, other) in [3, 6, 9, 0, 11, 7, 1, 5, 10, 2, 8, 4].into_iter().enumerate() {
            origin[place(half)].store(origins[half], Relaxed);
            twin[place(half)].store(place(other) as u32, Relaxed);
        }
        Some(Self { points, origin, twin, third })
    }

    pub(super) fn len(&self) -> usize {
        self.points.len()
    }

    /// Whether this is a point, and not one of the first triangle.
    #[inline]
    pub(super) fn is_uninserted(&self, point: u32) -> bool {
        point >= 2 && point != self.third && (point as usize) < self.points.len()
    }
}

/// What an inserter sees of a draft.
#[derive(Clone, Copy)]
struct View<'a> {
    points: &'a [[f64; 2]],
    origin: &'a [AtomicU32],
    twin: &'a [AtomicU32],
    /// The first point owned, and how many follow it.
    owned: (u32, u32),
}

impl View<'_> {
    #[inline(always)]
    fn owns(self, point: u32) -> bool {
        point.wrapping_sub(self.owned.0) <= self.owned.1
    }

    #[inline(always)]
    fn twin(self, half: u32) -> u32 {
        self.twin[half as usize].load(Relaxed)
    }

    #[inline(always)]
    fn origin(self, half: u32) -> u32 {
        self.origin[half as usize].load(Relaxed)
    }

    #[inline(always)]
    fn corners(self, half: u32) -> [u32; 3] {
        [self.origin(half), self.origin(next(half)), self.origin(previous(half))]
    }

    /// Positive if `point` is left of the line from `a` to `b`.
    #[inline(always)]
    fn side(self, a: u32, b: u32, point: u32) -> f64 {
        side(self.points[a as usize], self.points[b as usize], self.points[point as usize])
    }

    /// Whether `point` is strictly inside the circumcircle of a triangle.
    #[inline(always)]
    fn conflicts(self, corners: [u32; 3], point: u32) -> bool {
        let at = |point: u32| self.points[point as usize];
        match corners {
            [a, b, GHOST] | [b, GHOST, a] | [GHOST, a, b] => {
                let side = self.side(a, b, point);
                let before = |a: u32, b: u32| self.points[a as usize] < self.points[b as usize];
                side > 0.0 || (side == 0.0 && before(a, point) == before(point, b))
            }
            [a, b, c] => in_circle([at(a), at(b), at(c)], at(point)),
        }
    }

    /// Walks from a half-edge of a real triangle to one of a triangle that conflicts, unless others
    /// own the way. Leaves `start` in the last real triangle.
    #[inline(always)]
    fn locate(self, point: u32, start: &mut u32) -> Option<u32> {
        let cross = |half, a, b| (self.owns(a) | self.owns(b)).then(|| self.twin(half));
        let [a, b, _] = self.corners(*start);
        let mut half = if self.side(a, b, point) < 0.0 { cross(*start, a, b)? } else { *start };
        loop {
            let [a, b, c] = self.corners(half);
            if c == GHOST {
                return Some(half);
            }
            *start = half;
            half = if self.side(b, c, point) < 0.0 {
                cross(next(half), b, c)?
            } else if self.side(c, a, point) < 0.0 {
                cross(previous(half), c, a)?
            } else {
                return Some(half);
            };
        }
    }
}

pub(super) struct Inserter<'a> {
    view: View<'a>,
    /// A half-edge of a real triangle with an owned corner.
    pub start: u32,
    /// Half-edges on the far side of the cavity's, whose triangles are yet to be tested.
    pending: Vec<u32>,
    /// The cavity's boundary in order: each side's start, and the half-edge outside it.
    boundary: Vec<(u32, u32)>,
    /// The first half-edges of the cavity's triangles.
    freed: Vec<u32>,
}

impl<'a> Inserter<'a> {
    /// Owns every point, and the ghost.
    pub(super) fn whole(draft: &'a Draft) -> Self {
        Self::new(draft, (0, GHOST))
    }

    /// Owns some points. Its `start` must be set before it inserts any.
    pub(super) fn part(draft: &'a Draft, points: Range<u32>) -> Self {
        Self::new(draft, (points.start, points.len() as u32 - 1))
    }

    fn new(Draft { points, origin, twin, .. }: &'a Draft, owned: (u32, u32)) -> Self {
        let view = View { points, origin, twin, owned };
        Self { view, start: 0, pending: Vec::new(), boundary: Vec::new(), freed: Vec::new() }
    }

    /// A start for the owner of a point that is in the mesh. It stays one whatever the parts
    /// insert, as only that owner can replace its triangle, and only by one of its own.
    pub(super) fn find(&mut self, point: u32) -> u32 {
        self.view.locate(point, &mut self.start);
        self.start
    }

    /// Replaces the triangles that conflict with a fan. Gives false, and changes nothing, if it
    /// does not own them all.
    pub(super) fn insert(&mut self, point: u32) -> bool {
        let view = self.view;
        let Some(found) = view.locate(point, &mut self.start) else { return false };
        if !view.corners(found).iter().all(|&corner| view.owns(corner)) {
            return false;
        }
        self.boundary.clear();
        self.freed.clear();
        self.freed.push(found - found % 3);
        // The cavity has no inner vertex, so this walks a tree, and meets the boundary in order.
        self.pending.extend([view.twin(previous(found)), view.twin(next(found))]);
        let mut outside = view.twin(found);
        loop {
            let corners = view.corners(outside);
            if !view.conflicts(corners, point) {
                self.boundary.push((corners[1], outside));
                let Some(following) = self.pending.pop() else { break };
                outside = following;
            } else if view.owns(corners[2]) {
                self.freed.push(outside - outside % 3);
                self.pending.push(view.twin(previous(outside)));
                outside = view.twin(next(outside));
            } else {
                self.pending.clear();
                return false;
            }
        }
        self.freed.extend([6 * point - 6, 6 * point - 3]);
        self.fill_cavity(point);
        true
    }

    #[inline(always)]
    fn fill_cavity(&mut self, point: u32) {
        let View { points, origin, twin, .. } = self.view;
        let ([x, y], mut largest) = (points[point as usize], f64::NEG_INFINITY);
        let last = self.boundary.len() - 1;
        let ((mut begin, mut outside), mut half) = (self.boundary[last], self.freed[last]);
        for (&(end, beyond), &following) in self.boundary.iter().zip(&self.freed) {
            for (origin, corner) in origin[half as usize..][..3].iter().zip([begin, end, point]) {
                origin.store(corner, Relaxed);
            }
            twin[half as usize].store(outside, Relaxed);
            twin[outside as usize].store(half, Relaxed);
            twin[half as usize + 1].store(following + 2, Relaxed);
            twin[following as usize + 2].store(half + 1, Relaxed);
            // A walk that starts in a sliver along a line can leave it far from any new point.
            if let (Some(a), Some(b)) = (points.get(begin as usize), points.get(end as usize)) {
                let area = (a[0] - x) * (b[1] - y) - (a[1] - y) * (b[0] - x);
                self.start = if area > largest { half } else { self.start };
                largest = if area > largest { area } else { largest };
            }
            (begin, outside, half) = (end, beyond, following);
        }
    }
}
