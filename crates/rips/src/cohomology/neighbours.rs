//! Each point's edges in order, listed only as far as they are needed.

use super::key::Key;
use super::metric::{Search, any_in_lune};

/// A list that is too short is made again, this many times as long.
const GROWTH: usize = 3;

pub(super) struct Neighbours<'a, S> {
    pub space: &'a S,
    lists: Vec<Vec<Key>>,
    /// The weight at which each point's first list ended.
    sparseness: Vec<f64>,
    /// The edges added to the first lists.
    pub listed: usize,
}

impl<'a, S: Search> Neighbours<'a, S> {
    pub(super) fn new(space: &'a S, lists: Vec<Vec<Key>>) -> Self {
        let reach = |list: &Vec<Key>| list.last().map_or(0.0, |last| last.weight());
        Self { space, sparseness: lists.iter().map(reach).collect(), lists, listed: 0 }
    }

    /// The ends of an edge, first the one that is likely to have fewer neighbours.
    #[inline]
    pub(super) fn sparser_first(&self, edge: Key) -> [usize; 2] {
        let [a, b] = edge.ends();
        if self.sparseness[a] >= self.sparseness[b] { [a, b] } else { [b, a] }
    }

    /// A point's edges from the one at `place` on. Empty only if it has no more.
    #[inline]
    pub(super) fn from(&mut self, point: usize, place: usize) -> &[Key] {
        if place == self.lists[point].len() && place + 1 < self.lists.len() {
            self.lengthen(point);
        }
        &self.lists[point][place..]
    }

    /// If so, their triangle is the first on the edge, and the two make a bar of length 0.
    pub(super) fn is_first_in_lune(&mut self, edge: Key, vertex: usize) -> bool {
        let [end, other] = self.sparser_first(edge);
        while self.lists[end].last() < Some(&edge) {
            self.lengthen(end);
        }
        let nearer = self.lists[end].iter().take_while(|&&near| near < edge);
        let mut before = nearer.map(|near| near.other_end(end)).filter(|&near| near < vertex);
        !before.any(|near| self.space.edge(near, other) < edge)
    }

    pub(super) fn has_empty_lune(&mut self, edge: Key) -> bool {
        let (space, ends) = (self.space, self.sparser_first(edge));
        // A list that is too short may still hold a point of the lune.
        loop {
            for end in ends {
                let (list, other) = (&self.lists[end], edge.other_end(end));
                let is_empty = !any_in_lune(edge, end, list, |near| space.edge(near, other));
                if !is_empty || list.last() >= Some(&edge) {
                    return is_empty;
                }
            }
            self.lengthen(ends[usize::from(self.lists[ends[1]].len() < self.lists[ends[0]].len())]);
        }
    }

    #[cold]
    fn lengthen(&mut self, point: usize) {
        let longer = self.space.nearest(point, GROWTH * self.lists[point].len());
        self.listed += longer.len() - self.lists[point].len();
        self.lists[point] = longer;
    }
}
