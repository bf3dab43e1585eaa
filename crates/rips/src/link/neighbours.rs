//! A filtration as neighbour lists.

use super::{ABSENT, Complex};
use crate::filtration::{Edge, Filtration};

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Neighbour {
    pub vertex: u32,
    pub rank: u32,
}

pub(super) struct Neighbours<'a> {
    pub filtration: &'a Filtration,
    starts: Vec<u32>,
    by_rank: Vec<Neighbour>,
    by_vertex: Vec<Neighbour>,
}

impl<'a> Neighbours<'a> {
    pub(super) fn new(filtration: &'a Filtration) -> Self {
        let mut starts = vec![0; filtration.points + 1];
        for end in filtration.edges.iter().flat_map(|edge| edge.ends) {
            starts[end as usize + 1] += 1;
        }
        (1..starts.len()).for_each(|vertex| starts[vertex] += starts[vertex - 1]);
        let mut graph = Self { filtration, starts, by_rank: Vec::new(), by_vertex: Vec::new() };
        let ranked = (0..).zip(&filtration.edges);
        graph.by_rank = graph.lists(ranked.flat_map(|(rank, &Edge { ends: [a, b], .. })| {
            [(a, Neighbour { vertex: b, rank }), (b, Neighbour { vertex: a, rank })]
        }));
        graph.by_vertex = graph.lists((0..filtration.points as u32).flat_map(|vertex| {
            let neighbours = graph.by_rank(vertex).iter();
            neighbours.map(move |other| (other.vertex, Neighbour { vertex, rank: other.rank }))
        }));
        graph
    }

    /// Appends each neighbour to the list of the vertex given with it.
    fn lists(&self, entries: impl Iterator<Item = (u32, Neighbour)>) -> Vec<Neighbour> {
        let mut lists = vec![Neighbour::default(); 2 * self.filtration.edges.len()];
        let mut next = self.starts.clone();
        entries.for_each(|(vertex, neighbour)| {
            lists[next[vertex as usize] as usize] = neighbour;
            next[vertex as usize] += 1;
        });
        lists
    }

    #[inline]
    fn range(&self, vertex: u32) -> std::ops::Range<usize> {
        self.starts[vertex as usize] as usize..self.starts[vertex as usize + 1] as usize
    }

    #[inline]
    pub(super) fn by_rank(&self, vertex: u32) -> &[Neighbour] {
        &self.by_rank[self.range(vertex)]
    }

    /// The end with fewer neighbours.
    #[inline]
    pub(super) fn owner(&self, [a, b]: [u32; 2]) -> u32 {
        if (self.range(a).len(), a) < (self.range(b).len(), b) { a } else { b }
    }

    /// Each earlier neighbour of an edge's owner, in order, with its rank from the other end.
    fn sides(&self, rank: u32) -> impl Iterator<Item = (Neighbour, u32)> {
        let edge = self.filtration.edges[rank as usize];
        let owner = self.owner(edge.ends);
        let earlier = self.by_rank(owner).iter().take_while(move |near| near.rank < rank);
        earlier.map(move |&near| (near, self.rank(edge.other_end(owner), near.vertex)))
    }
}

impl Complex for &Neighbours<'_> {
    #[inline]
    fn edges(&self) -> &[Edge] {
        &self.filtration.edges
    }

    #[inline]
    fn rank(&self, a: u32, b: u32) -> u32 {
        let list = &self.by_vertex[self.range(a)];
        list.binary_search_by_key(&b, |neighbour| neighbour.vertex)
            .map_or(ABSENT, |at| list[at].rank)
    }

    fn apex(&self, rank: u32) -> Option<u32> {
        let (mut earliest, mut apex) = (rank, None);
        for (near, far) in Neighbours::sides(self, rank) {
            if near.rank > earliest {
                break;
            }
            if far < earliest {
                (earliest, apex) = (near.rank.max(far), Some(near.vertex));
            }
        }
        apex
    }

    fn lune(&self, rank: u32) -> Vec<u32> {
        let common = Neighbours::sides(self, rank).filter(|&(_, far)| far < rank);
        common.map(|(near, _)| near.vertex).collect()
    }
}
