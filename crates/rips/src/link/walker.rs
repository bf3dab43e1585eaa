//! The graph at one moment of a filtration, as a set of neighbours for every point.

use super::bits::Bits;
use crate::edge::Edge;
use crate::filtration::Filtration;

/// Every thread replays all edges on its own walker, so more than these would gain little.
pub(super) const MAX_WALKERS: usize = 16;

/// The graph of the first `added` edges, which can move either way along the filtration.
/// It is aligned so that no two threads write to one cache line.
#[repr(align(128))]
pub(super) struct Walker<'a, B> {
    edges: &'a [Edge],
    added: usize,
    /// Each vertex with its neighbours.
    pub stars: Vec<B>,
}

impl<'a, B: Bits> Walker<'a, B> {
    pub(super) fn new(filtration: &'a Filtration) -> Self {
        let mut stars = vec![B::empty(filtration.points); filtration.points];
        stars.iter_mut().enumerate().for_each(|(vertex, star)| star.insert(vertex));
        Self { edges: &filtration.edges, added: 0, stars }
    }

    /// The size of a walker, which has a bit for each pair of points.
    pub(super) fn bytes(points: usize) -> usize {
        points * points.div_ceil(8)
    }

    /// Moves to just before the edge of this rank, and gives that edge's lune.
    #[inline(always)]
    pub(super) fn lune(&mut self, rank: usize) -> B {
        let [a, b] = self.stars_before(rank);
        a.and(b)
    }

    /// Moves to just before the edge of this rank, and gives the stars of its ends.
    #[inline(always)]
    pub(super) fn stars_before(&mut self, rank: usize) -> [&B; 2] {
        let stars = &mut self.stars[..];
        let mut toggle = |edge: &Edge| {
            let [a, b] = edge.indices();
            stars[a].toggle(b);
            stars[b].toggle(a);
        };
        if rank == self.added + 1 {
            toggle(&self.edges[self.added]);
        } else {
            self.edges[rank.min(self.added)..rank.max(self.added)].iter().for_each(toggle);
        }
        self.added = rank;
        let [a, b] = self.edges[rank].indices();
        [&self.stars[a], &self.stars[b]]
    }
}

/// One of `parts` nearly equal parts of a range.
pub(super) fn nth_part(
    range: &std::ops::Range<usize>,
    part: usize,
    parts: usize,
) -> std::ops::Range<usize> {
    let at = |part: usize| range.start + range.len() * part / parts;
    at(part)..at(part + 1)
}
