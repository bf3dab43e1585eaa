//! Delaunay edges by divide and conquer (Guibas and Stolfi 1985), cutting across the wider axis.
//!
//! Predicates are exact, the halves run in parallel, and the time is O(n log n) even for the lines
//! and thin strips on which sweeping and insertion take quadratic time.

use robust::{Coord, incircle, orient2d};

use crate::order::tabulate;
use crate::{GRAIN, NONE};

/// The most sites, so that six half-edges for each can be numbered in 32 bits.
pub(crate) const MOST_SITES: usize = 700_000_000;

/// A distinct position, and the first row that has it.
#[derive(Clone, Copy)]
pub(crate) struct Site {
    pub(crate) at: Coord<f64>,
    pub(crate) row: u32,
}

/// One direction of an edge. Half-edge `e ^ 1` is the other.
#[derive(Clone, Copy)]
struct HalfEdge {
    /// The site it leaves, or `NONE` if it is not in use.
    origin: u32,
    /// The next half-edge anticlockwise about the origin, or the next one not in use.
    next: u32,
    previous: u32,
}

/// Appends the edges between the sites, as pairs of rows.
pub(crate) fn triangulate(sites: &mut [Site], edges: &mut Vec<[u32; 2]>) {
    if sites.len() < 2 {
        return;
    }
    let unused = |e: usize| HalfEdge { origin: NONE, next: e as u32 + 2, previous: NONE };
    let mut halves = tabulate(6 * sites.len(), unused);
    solve(sites, &mut halves, 0);
    let used = halves.chunks_exact(2).filter(|edge| edge[0].origin != NONE);
    edges.extend(used.map(|edge| [0, 1].map(|end| sites[edge[end].origin as usize].row)));
}

/// Triangulates the sites from number `first` on, in the half-edges from `6 * first` on. Gives an
/// anticlockwise edge of their hull, and the first half-edge not in use.
fn solve(sites: &mut [Site], halves: &mut [HalfEdge], first: u32) -> (u32, u32) {
    let width = |of: fn(&Site) -> f64| {
        let sample = sites.iter().step_by(sites.len().div_ceil(16)).map(of);
        sample.clone().fold(f64::MIN, f64::max) - sample.fold(f64::MAX, f64::min)
    };
    // A quarter turn keeps every orientation, so one merge serves cuts across either axis.
    let turned = width(|site| site.at.y) > width(|site| site.at.x);
    let key = |at: Coord<f64>| if turned { (at.y, -at.x) } else { (at.x, at.y) };
    let order = |a: &Site, b: &Site| key(a.at).partial_cmp(&key(b.at)).expect("sites are finite");
    if sites.len() <= 3 {
        sites.sort_unstable_by(order);
        let mut patch = Patch { sites, halves, first, unused: 6 * first };
        return (patch.join_few(), patch.unused);
    }
    let half = sites.len() / 2;
    sites.select_nth_unstable_by(half, order);
    let ((left, right), (left_halves, right_halves)) =
        (sites.split_at_mut(half), halves.split_at_mut(6 * half));
    let mut solve_left = || solve(left, left_halves, first);
    let mut solve_right = || solve(right, right_halves, first + half as u32);
    let ((left, unused), (right, more_unused)) = match half > GRAIN {
        true => rayon::join(solve_left, solve_right),
        false => (solve_left(), solve_right()),
    };
    // A plane graph has fewer than three edges a site, so each part's last edge is never taken.
    halves[6 * half - 2].next = more_unused;
    let mut patch = Patch { sites, halves, first, unused };
    let left = patch.best_on_hull(left, |e, best| key(patch.to(e)) > key(patch.to(best)));
    let right = patch.best_on_hull(right, |e, best| key(patch.from(e)) < key(patch.from(best)));
    (patch.merge(left ^ 1, right), patch.unused)
}

struct Patch<'a> {
    sites: &'a [Site],
    halves: &'a mut [HalfEdge],
    first: u32,
    unused: u32,
}

impl Patch<'_> {
    fn edge(&self, e: u32) -> HalfEdge {
        self.halves[(e - 6 * self.first) as usize]
    }

    fn edge_mut(&mut self, e: u32) -> &mut HalfEdge {
        &mut self.halves[(e - 6 * self.first) as usize]
    }

    fn from(&self, e: u32) -> Coord<f64> {
        self.sites[(self.edge(e).origin - self.first) as usize].at
    }

    fn to(&self, e: u32) -> Coord<f64> {
        self.from(e ^ 1)
    }

    /// Positive if the point is to the left of the edge, and negative if to the right.
    fn side(&self, e: u32, point: Coord<f64>) -> f64 {
        orient2d(self.from(e), self.to(e), point)
    }

    /// Joins the rings of two half-edges about their origins, or parts them if they are one ring.
    fn splice(&mut self, a: u32, b: u32) {
        for (e, next) in [(a, self.edge(b).next), (b, self.edge(a).next)] {
            self.edge_mut(e).next = next;
            self.edge_mut(next).previous = e;
        }
    }

    fn add(&mut self, from: u32, to: u32) -> u32 {
        let new = self.unused;
        self.unused = self.edge(new).next;
        for (e, origin) in [(new, from), (new ^ 1, to)] {
            *self.edge_mut(e) = HalfEdge { origin, next: e, previous: e };
        }
        new
    }

    /// Adds an edge from the end of `a` to the start of `b`, across the face to their left.
    fn connect(&mut self, a: u32, b: u32) -> u32 {
        let new = self.add(self.edge(a ^ 1).origin, self.edge(b).origin);
        self.splice(new, self.edge(a ^ 1).previous);
        self.splice(new ^ 1, b);
        new
    }

    fn remove(&mut self, e: u32) {
        self.splice(e, self.edge(e).previous);
        self.splice(e ^ 1, self.edge(e ^ 1).previous);
        *self.edge_mut(e & !1) = HalfEdge { origin: NONE, next: self.unused, previous: NONE };
        self.unused = e & !1;
    }

    /// Joins two or three sorted sites, and gives an anticlockwise edge of their hull.
    fn join_few(&mut self) -> u32 {
        let a = self.add(self.first, self.first + 1);
        if self.sites.len() == 2 {
            return a;
        }
        let b = self.add(self.first + 1, self.first + 2);
        self.splice(a ^ 1, b);
        let side = self.side(a, self.to(b));
        if side != 0.0 {
            self.connect(b, a);
        }
        if side < 0.0 { a ^ 1 } else { a }
    }

    fn best_on_hull(&self, start: u32, is_better: impl Fn(u32, u32) -> bool) -> u32 {
        let (mut best, mut e) = (start, self.edge(start ^ 1).next);
        while e != start {
            best = if is_better(e, best) { e } else { best };
            e = self.edge(e ^ 1).next;
        }
        best
    }

    /// Zips two triangulations together from the bottom up, and gives the bottom edge of their hull.
    /// `left` and `right` are the hull edges that leave the sites nearest the cut, downwards.
    fn merge(&mut self, mut left: u32, mut right: u32) -> u32 {
        loop {
            if self.side(left, self.from(right)) > 0.0 {
                left = self.edge(left ^ 1).previous;
            } else if self.side(right, self.from(left)) < 0.0 {
                right = self.edge(right ^ 1).next;
            } else {
                break;
            }
        }
        let bottom = self.connect(right ^ 1, left);
        let mut base = bottom;
        loop {
            let left = self.candidate(base, base ^ 1, |edge| edge.next);
            let right = self.candidate(base, base, |edge| edge.previous);
            base = match (left, right) {
                (Some(l), Some(r)) if self.encloses(base, l, r) => self.connect(r, base ^ 1),
                (Some(l), _) => self.connect(base ^ 1, l ^ 1),
                (None, Some(r)) => self.connect(r, base ^ 1),
                (None, None) => return bottom ^ 1,
            };
        }
    }

    /// Whether the circle through `base` and the end of `on` holds the end of `other`.
    fn encloses(&self, base: u32, on: u32, other: u32) -> bool {
        incircle(self.to(base), self.from(base), self.to(on), self.to(other)) > 0.0
    }

    /// Turning from `start`, one direction of `base`, removes the edges that are no longer Delaunay
    /// and gives the first that is, if it leads above the base.
    fn candidate(&mut self, base: u32, start: u32, turn: impl Fn(HalfEdge) -> u32) -> Option<u32> {
        let mut e = turn(self.edge(start));
        if self.side(base, self.to(e)) >= 0.0 {
            return None;
        }
        loop {
            let following = turn(self.edge(e));
            if following == start || !self.encloses(base, e, following) {
                return (self.side(base, self.to(e)) < 0.0).then_some(e);
            }
            self.remove(e);
            e = following;
        }
    }
}
