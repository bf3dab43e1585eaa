//! A k-d tree with tight boxes, which every neighbour search shares.
//!
//! Building it sorts the points into *slots*, so that each node is a range of slots and points
//! that are close in space are close in memory. Its size depends on the number of points alone.

use std::ops::Range;

use persist_topo_core::bits::{bits, mask};
use rayon::prelude::*;

use crate::GRAIN;

/// The most points in a leaf, which must fit a bit mask.
pub(crate) const LEAF: usize = 64;

/// Below this depth nodes split at the median, which bounds the depth whatever the spacing.
const MIDPOINT_DEPTH: usize = 48;

#[derive(Clone, Copy)]
pub(crate) struct Item<const D: usize> {
    pub(crate) at: [f64; D],
    pub(crate) row: u32,
}

/// An axis-aligned box. Its distances round as those between points do, so they are exact bounds.
#[derive(Clone, Copy)]
pub(crate) struct Bounds<const D: usize> {
    pub(crate) low: [f64; D],
    pub(crate) high: [f64; D],
}

// Unlike `f64::max` and `f64::min`, these spend no instructions on NaN.
#[inline(always)]
fn larger(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

#[inline(always)]
fn smaller(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

#[inline(always)]
fn sum_of_squares<const D: usize>(along: impl Fn(usize) -> f64) -> f64 {
    let square = |axis| along(axis) * along(axis);
    (1..D).fold(square(0), |sum, axis| sum + square(axis))
}

#[inline(always)]
pub(crate) fn distance2<const D: usize>(a: &[f64; D], b: &[f64; D]) -> f64 {
    sum_of_squares::<D>(|k| a[k] - b[k])
}

impl<const D: usize> Bounds<D> {
    fn of(items: &[Item<D>]) -> Self {
        let mut bounds = Self { low: [f64::INFINITY; D], high: [f64::NEG_INFINITY; D] };
        for item in items {
            for k in 0..D {
                bounds.low[k] = smaller(bounds.low[k], item.at[k]);
                bounds.high[k] = larger(bounds.high[k], item.at[k]);
            }
        }
        bounds
    }

    /// The squared distance to a point.
    #[inline(always)]
    pub(crate) fn distance2(&self, at: &[f64; D]) -> f64 {
        sum_of_squares::<D>(|k| at[k] - smaller(larger(at[k], self.low[k]), self.high[k]))
    }

    /// The least squared distance between points of the two boxes.
    #[inline(always)]
    pub(crate) fn nearest2(&self, other: &Self) -> f64 {
        sum_of_squares::<D>(|k| {
            larger(larger(self.low[k] - other.high[k], other.low[k] - self.high[k]), 0.0)
        })
    }

    /// The greatest squared distance between points of the two boxes.
    #[inline(always)]
    pub(crate) fn farthest2(&self, other: &Self) -> f64 {
        sum_of_squares::<D>(|k| larger(self.high[k] - other.low[k], other.high[k] - self.low[k]))
    }

    fn widest_axis(&self) -> usize {
        let width = |k: usize| self.high[k] - self.low[k];
        (1..D).fold(0, |best, k| if width(k) > width(best) { k } else { best })
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Node<const D: usize> {
    pub(crate) bounds: Bounds<D>,
    start: u32,
    len: u32,
    /// How far ahead the second child is stored, or 0 in a leaf. The first child comes next.
    second: u32,
}

impl<const D: usize> Node<D> {
    #[inline(always)]
    pub(crate) fn slots(&self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }

    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.len as usize
    }
}

pub(crate) struct Tree<const D: usize> {
    pub(crate) items: Vec<Item<D>>,
    /// In preorder; the root is node 0.
    pub(crate) nodes: Vec<Node<D>>,
}

impl<const D: usize> Tree<D> {
    pub(crate) fn new(len: usize, at: impl Fn(usize) -> [f64; D] + Sync) -> Self {
        let mut items = crate::order::tabulate(len, |row| Item { at: at(row), row: row as u32 });
        let mut nodes = Vec::with_capacity(4 * len / LEAF + 1);
        grow(&mut items, 0, 0, &mut nodes);
        Self { items, nodes }
    }

    #[inline(always)]
    pub(crate) fn children(&self, node: usize) -> Option<[usize; 2]> {
        let second = self.nodes[node].second as usize;
        (second > 0).then_some([node + 1, node + second])
    }

    /// Folds a value of each slot over every node.
    pub(crate) fn summarise<T: Copy + Send + Sync>(
        &self,
        empty: T,
        value: impl Fn(usize) -> T + Sync,
        merge: impl Fn(T, T) -> T + Sync,
    ) -> Vec<T> {
        let of_leaf = |node: &Node<D>| match node.second {
            0 => node.slots().map(&value).fold(empty, &merge),
            _ => empty,
        };
        let mut all: Vec<T> = self.nodes.par_iter().with_min_len(GRAIN / 8).map(of_leaf).collect();
        for node in (0..all.len()).rev() {
            if let Some([first, second]) = self.children(node) {
                all[node] = merge(all[first], all[second]);
            }
        }
        all
    }
}

fn grow<const D: usize>(items: &mut [Item<D>], start: u32, depth: usize, nodes: &mut Vec<Node<D>>) {
    let (here, len, bounds) = (nodes.len(), items.len(), Bounds::of(items));
    nodes.push(Node { bounds, start, len: len as u32, second: 0 });
    if len <= LEAF {
        return;
    }
    let cut = split(items, &bounds, depth);
    let (first, second) = items.split_at_mut(cut);
    let second_start = start + cut as u32;
    if len > 8 * GRAIN {
        let mut later = Vec::with_capacity(4 * second.len() / LEAF);
        rayon::join(
            || grow(first, start, depth + 1, nodes),
            || grow(second, second_start, depth + 1, &mut later),
        );
        nodes[here].second = (nodes.len() - here) as u32;
        nodes.append(&mut later);
    } else {
        grow(first, start, depth + 1, nodes);
        nodes[here].second = (nodes.len() - here) as u32;
        grow(second, second_start, depth + 1, nodes);
    }
}

/// Parts the items across the middle of their widest axis, which keeps clusters in compact boxes.
fn split<const D: usize>(items: &mut [Item<D>], bounds: &Bounds<D>, depth: usize) -> usize {
    let axis = bounds.widest_axis();
    if depth < MIDPOINT_DEPTH {
        let middle = 0.5 * bounds.low[axis] + 0.5 * bounds.high[axis];
        let mut below = 0;
        for start in (0..items.len()).step_by(64) {
            let block = &items[start..items.len().min(start + 64)];
            for i in bits(mask(block.iter().map(|item| item.at[axis] < middle))) {
                items.swap(start + i, below);
                below += 1;
            }
        }
        if 0 < below && below < items.len() {
            return below;
        }
    }
    let half = items.len() / 2;
    items.select_nth_unstable_by(half, |a, b| {
        a.at[axis].total_cmp(&b.at[axis]).then(a.row.cmp(&b.row))
    });
    half
}
