//! A sum of triangles over Z/2 that gives up its terms from the first on.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::key::Key;

/// When the heap is empty, it is given about one in this many of the later triangles.
const SHARE: usize = 8;

/// Most triangles come after the hole's death and are never taken, so few are put in order.
#[derive(Default)]
pub(super) struct Coboundary {
    /// The triangles up to `horizon`.
    soon: BinaryHeap<Reverse<Key>>,
    horizon: Option<Key>,
    later: Vec<Key>,
}

impl Coboundary {
    pub(super) fn clear(&mut self) {
        self.soon.clear();
        self.later.clear();
        self.horizon = None;
    }

    #[inline(always)]
    pub(super) fn add(&mut self, triangle: Key) {
        if Some(triangle) <= self.horizon {
            self.soon.push(Reverse(triangle));
        } else {
            self.later.push(triangle);
        }
    }

    /// The first triangle added, even if it has cancelled.
    #[inline]
    pub(super) fn first(&mut self) -> Option<Key> {
        if self.soon.is_empty() && !self.later.is_empty() {
            let last = self.later.len() / SHARE;
            let horizon = *self.later.select_nth_unstable(last).1;
            self.soon.extend(self.later.extract_if(.., |next| *next <= horizon).map(Reverse));
            self.horizon = Some(horizon);
        }
        self.soon.peek().map(|first| first.0)
    }

    /// Removes the [`first`](Self::first) triangle, and gives it unless it had cancelled.
    #[inline]
    pub(super) fn take(&mut self) -> Option<Key> {
        pop_unless_twice(&mut self.soon)
    }

    pub(super) fn capacity(&self) -> usize {
        self.soon.capacity() + self.later.capacity()
    }
}

/// Removes the least item and gives it, or removes two equal ones.
#[inline]
pub(super) fn pop_unless_twice<T: Ord>(heap: &mut BinaryHeap<Reverse<T>>) -> Option<T> {
    let least = heap.pop()?;
    if heap.peek() == Some(&least) {
        heap.pop();
        return None;
    }
    Some(least.0)
}
