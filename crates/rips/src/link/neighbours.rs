//! A filtration as neighbour lists.

use super::complex::{ABSENT, Complex};
use super::lists::{Lists, Neighbour};
use crate::edge::Edge;
use crate::filtration::Filtration;

pub(super) struct Neighbours<'a> {
    pub filtration: &'a Filtration,
    by_rank: Lists,
    by_vertex: Lists,
}

impl<'a> Neighbours<'a> {
    pub(super) fn new(filtration: &'a Filtration) -> Self {
        let by_rank = Lists::by_rank(filtration.points, &filtration.edges);
        Self { filtration, by_vertex: by_rank.by_vertex(), by_rank }
    }

    #[inline]
    pub(super) fn by_rank(&self, vertex: u32) -> &[Neighbour] {
        self.by_rank.of(vertex)
    }

    /// The end with fewer neighbours.
    #[inline]
    pub(super) fn owner(&self, [a, b]: [u32; 2]) -> u32 {
        if (self.by_rank.degree(a), a) < (self.by_rank.degree(b), b) { a } else { b }
    }

    /// An edge's owner, and its other end.
    #[inline]
    fn owner_first(&self, rank: u32) -> [u32; 2] {
        let edge = self.filtration.edges[rank as usize];
        let owner = self.owner(edge.ends);
        [owner, edge.other_end(owner)]
    }
}

impl Complex for &Neighbours<'_> {
    #[inline]
    fn edges(&self) -> &[Edge] {
        &self.filtration.edges
    }

    #[inline]
    fn rank(&self, a: u32, b: u32) -> u32 {
        let list = self.by_vertex.of(a);
        list.binary_search_by_key(&b, |neighbour| neighbour.vertex)
            .map_or(ABSENT, |at| list[at].rank)
    }

    fn apex(&self, rank: u32) -> Option<u32> {
        let [owner, other] = self.owner_first(rank);
        self.by_rank.apex(owner, rank, |vertex| self.rank(other, vertex))
    }

    fn lune(&self, rank: u32) -> Vec<u32> {
        let [owner, other] = self.owner_first(rank);
        self.by_rank.lune(owner, rank, |vertex| self.rank(other, vertex))
    }
}
