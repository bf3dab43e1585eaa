//! The death of each hole, from the coboundary of the edge at which it is born.

use std::array::from_fn;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use persist_topo_kernels::bits::bits;
use rustc_hash::FxHashMap;

use super::coboundary::{Coboundary, pop_unless_twice};
use super::key::Key;
use super::metric::{STRIDE, Search};
use super::neighbours::Neighbours;

/// How the life of a hole ends.
pub(super) enum Fate {
    Dies(Key),
    Survives,
    /// It still lives at this edge, and the steps are used up.
    Unknown(Key),
}

/// The triangles on an edge that are yet to be listed: those of the neighbours from `place` on.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Cursor {
    /// All of them come after this.
    after: Key,
    edge: Key,
    place: usize,
}

pub(super) struct Reduction<'a, S> {
    pub neighbours: Neighbours<'a, S>,
    /// The largest weight of an edge.
    limit: f64,
    /// By the triangle that ends it, the place of each finished cocycle in `edges`.
    cocycles: FxHashMap<Key, Range<usize>>,
    edges: Vec<Key>,
    growing: Vec<Key>,
    /// The coboundary of the growing cocycle, as far as it is listed, and the rest of it.
    triangles: Coboundary,
    cursors: BinaryHeap<Reverse<Cursor>>,
    triangles_seen: usize,
}

impl<'a, S: Search> Reduction<'a, S> {
    pub(super) fn new(neighbours: Neighbours<'a, S>, limit: f64) -> Self {
        let (cocycles, edges, growing, triangles, cursors, triangles_seen) = Default::default();
        Self { neighbours, limit, cocycles, edges, growing, triangles, cursors, triangles_seen }
    }

    /// Starts a cocycle. Births must come from the youngest to the oldest.
    pub(super) fn start(&mut self, birth: Key) {
        self.triangles.clear();
        self.cursors.clear();
        self.add(birth, birth);
    }

    /// Grows the cocycle until it meets a triangle that no younger edge can cancel.
    pub(super) fn follow(&mut self, max_steps: usize) -> Fate {
        while self.steps() <= max_steps {
            let first = self.triangles.first();
            let is_due = |next: &Reverse<Cursor>| first.is_none_or(|first| next.0.after <= first);
            if self.cursors.peek().is_some_and(is_due) {
                pop_unless_twice(&mut self.cursors).into_iter().for_each(|due| self.advance(due));
                continue;
            } else if first.is_none() {
                self.growing.clear();
                return Fate::Survives;
            }
            let Some(pivot) = self.triangles.take() else { continue };
            let (edge, vertex) = pivot.split();
            if let Some(younger) = self.cocycles.get(&pivot) {
                younger.clone().for_each(|at| self.add(self.edges[at], pivot));
            } else if self.neighbours.is_first_in_lune(edge, vertex) {
                self.add(edge, pivot);
            } else {
                self.store(pivot);
                return Fate::Dies(edge);
            }
        }
        Fate::Unknown(*self.growing.iter().max().expect("a cocycle holds its birth"))
    }

    /// A measure of the time taken so far, which depends on the input alone.
    pub(super) fn steps(&self) -> usize {
        self.triangles_seen + self.neighbours.listed
    }

    pub(super) fn bytes(&self) -> usize {
        let keys = self.neighbours.listed + self.edges.capacity() + self.triangles.capacity();
        let entries = self.cursors.capacity() + self.cocycles.capacity();
        size_of::<Key>() * keys + size_of::<Cursor>() * entries
    }

    /// Adds an edge to the cocycle. The triangles up to `pivot` are known to cancel.
    fn add(&mut self, edge: Key, pivot: Key) {
        self.growing.push(edge);
        self.advance(Cursor { after: pivot, edge, place: 0 });
    }

    /// Lists a cursor's triangles, until those that are left come after a later edge.
    fn advance(&mut self, Cursor { after, edge, mut place }: Cursor) {
        let (space, [end, other]) = (self.neighbours.space, self.neighbours.sparser_first(edge));
        loop {
            let list = self.neighbours.from(end, place);
            let Some(last) = list.len().min(STRIDE).checked_sub(1) else { return };
            let near: [Key; STRIDE] = from_fn(|at| list[at.min(last)]);
            let vertices: [usize; STRIDE] = from_fn(|at| near[at].other_end(end));
            let weights = space.weights(other, vertices);
            let (mut triangles, mut wanted) = ([edge; STRIDE], 0);
            for (at, &vertex) in vertices.iter().enumerate() {
                let far = Key::edge(weights[at], vertex, other).with_vertex(end);
                let triangle = far.max(near[at].with_vertex(other)).max(edge.with_vertex(vertex));
                let exists = (at <= last) & (vertex != other) & (triangle.weight() <= self.limit);
                wanted |= u64::from(exists & (triangle > after)) << at;
                triangles[at] = triangle;
            }
            bits(wanted).for_each(|at| self.triangles.add(triangles[at]));
            (place, self.triangles_seen) = (place + last + 1, self.triangles_seen + STRIDE);
            if near[last].weight() > self.limit {
                return;
            } else if near[last] > after {
                return self.cursors.push(Reverse(Cursor { after: near[last], edge, place }));
            }
        }
    }

    /// Keeps the edges that were added an odd number of times.
    fn store(&mut self, pivot: Key) {
        self.growing.sort_unstable();
        let odd = self.growing.chunk_by(Key::eq).filter(|equal| equal.len() % 2 == 1);
        let start = self.edges.len();
        self.edges.extend(odd.map(|equal| equal[0]));
        self.cocycles.insert(pivot, start..self.edges.len());
        self.growing.clear();
    }
}
