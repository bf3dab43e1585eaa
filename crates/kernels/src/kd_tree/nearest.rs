//! Exact k nearest neighbours. Of equally distant points, the first in the input is the nearer.

use super::bounds::distance2;
use super::tree::{KdTree, MAX_LEAF};
use crate::bits::{bits, mask};

/// A point as a neighbour: its squared distance, row and slot, in one integer that orders by those.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Neighbour(u128);

impl Neighbour {
    #[inline]
    fn new(distance2: f64, row: u32, slot: usize) -> Self {
        Self(u128::from(distance2.to_bits()) << 64 | u128::from(row) << 32 | slot as u128)
    }

    /// Its squared distance from the query.
    #[inline]
    pub fn distance2(self) -> f64 {
        f64::from_bits((self.0 >> 64) as u64)
    }

    /// Its row in the input.
    #[inline]
    pub fn row(self) -> usize {
        (self.0 >> 32) as u32 as usize
    }

    /// Its slot in the tree.
    #[inline]
    pub fn slot(self) -> usize {
        self.0 as u32 as usize
    }
}

/// One thread's scratch space for queries: the nearest points found so far. They are trimmed to
/// `k` only now and then, so that taking one in costs the same whatever `k` is.
#[derive(Debug, Clone)]
pub struct Shortlist {
    k: usize,
    found: Vec<Neighbour>,
    /// No point past this one is among the nearest.
    limit: Neighbour,
}

impl Shortlist {
    /// Room for queries that ask for `k` neighbours.
    pub fn new(k: usize) -> Self {
        Self { k, found: Vec::new(), limit: Neighbour(0) }
    }

    fn trim(&mut self) {
        self.limit = *self.found.select_nth_unstable(self.k - 1).1;
        self.found.truncate(self.k);
    }
}

/// A tree prepared for nearest-neighbour queries. They are fastest in the order of its slots.
#[derive(Debug)]
pub struct NearestSearch<'a, const D: usize> {
    tree: &'a KdTree<D>,
    /// Each node's least row, which makes its bound strict among duplicates. All would tie otherwise.
    first_row: Vec<u32>,
}

impl<'a, const D: usize> NearestSearch<'a, D> {
    /// Takes one pass over the tree.
    pub fn new(tree: &'a KdTree<D>) -> Self {
        Self { tree, first_row: tree.summarise(u32::MAX, |slot| tree.rows[slot], u32::min) }
    }

    /// The list's `k` points nearest to `at`, or all if those are fewer, nearest first. A point of
    /// the tree that lies at `at` is among them.
    pub fn find<'l>(&self, at: &[f64; D], list: &'l mut Shortlist) -> &'l [Neighbour] {
        self.find_by(at, list, |_, distance2| Some(distance2))
    }

    /// As [`find`](Self::find), by the squared distance that `refine` gives for a slot and its
    /// squared distance in the tree. It must not be less than that, and `None` leaves the point out.
    #[inline]
    pub fn find_by<'l>(
        &self,
        at: &[f64; D],
        list: &'l mut Shortlist,
        refine: impl Fn(usize, f64) -> Option<f64>,
    ) -> &'l [Neighbour] {
        list.found.clear();
        list.limit = Neighbour::new(f64::INFINITY, u32::MAX, 0);
        if list.k > 0 {
            self.visit(0, at, list, &refine);
        }
        list.found.sort_unstable();
        list.found.truncate(list.k);
        &list.found
    }

    /// Adds the points of `node` that may be among the nearest.
    fn visit(
        &self,
        node: usize,
        query: &[f64; D],
        list: &mut Shortlist,
        refine: &impl Fn(usize, f64) -> Option<f64>,
    ) {
        let KdTree { points, rows, nodes } = self.tree;
        if let Some(children) = self.tree.children(node) {
            let [a, b] = children.map(|child| {
                Neighbour::new(nodes[child].bounds.distance2(query), self.first_row[child], child)
            });
            for bound in [a.min(b), a.max(b)] {
                if bound < list.limit {
                    self.visit(bound.slot(), query, list, refine);
                }
            }
            return;
        }
        let (slots, before) = (nodes[node].slots(), list.found.len());
        let (mut squares, radius2) = ([0.0; MAX_LEAF], list.limit.distance2());
        let squares = &mut squares[..slots.len()];
        for (square, at) in squares.iter_mut().zip(&points[slots.clone()]) {
            *square = distance2(query, at);
        }
        for at in bits(mask(squares.iter().map(|&square| square <= radius2))) {
            let slot = slots.start + at;
            let new = refine(slot, squares[at]).map(|d2| Neighbour::new(d2, rows[slot], slot));
            if let Some(new) = new.filter(|&new| new < list.limit) {
                list.found.push(new);
            }
        }
        let now = list.found.len();
        if now > list.k + list.k / 2 || (before < list.k && list.k <= now) {
            list.trim();
        }
    }
}
