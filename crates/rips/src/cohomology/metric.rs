//! What cohomology asks of a space.

use super::key::Key;
use crate::Error;
use crate::job::Job;

/// The usual length of each point's first list of neighbours.
pub(super) const NEAREST: usize = 24;
/// A list is read this many neighbours at a time.
pub(super) const STRIDE: usize = 8;

/// Pairs of points with *weights*, which rise with their lengths.
pub(super) trait Metric: Sync {
    fn points(&self) -> usize;

    /// The same in both directions, to the last bit.
    fn weight(&self, a: usize, b: usize) -> f64;

    #[inline(always)]
    fn weights(&self, point: usize, others: [usize; STRIDE]) -> [f64; STRIDE] {
        std::array::from_fn(|at| self.weight(point, others[at]))
    }

    /// The length of each point's first list. It is longer where lengthening one costs more.
    fn first_count(&self) -> usize {
        NEAREST
    }

    fn length(&self, weight: f64) -> f64;

    #[inline(always)]
    fn edge(&self, a: usize, b: usize) -> Key {
        Key::edge(self.weight(a, b), a, b)
    }
}

/// A space in which neighbours can be found.
pub(super) trait Search: Metric {
    /// A point's first `count` edges in order, or all if they are fewer.
    fn nearest(&self, point: usize, count: usize) -> Vec<Key>;

    /// Looks at all the edges with a weight of at most `limit`, and keeps few.
    fn survey(&self, limit: f64, job: &Job) -> Result<Survey, Error>;
}

pub(super) struct Survey {
    /// Each point's first list.
    pub lists: Vec<Vec<Key>>,
    /// The edges with an empty lune, among others.
    pub candidates: Vec<Key>,
}

/// Whether a listed neighbour of one end of an edge is in its lune. `to_other` gives the edge from
/// a point to the other end.
#[inline(always)]
pub(super) fn any_in_lune(
    edge: Key,
    end: usize,
    list: &[Key],
    to_other: impl Fn(usize) -> Key,
) -> bool {
    list.iter().take_while(|&&near| near < edge).any(|near| to_other(near.other_end(end)) < edge)
}
