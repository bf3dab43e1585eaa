//! A k-d tree with tight boxes, which every neighbour search shares.
//!
//! Building it sorts the points into *slots*, so that each node is a range of slots and points
//! that are close in space are close in memory. Its size depends on the number of points alone.

mod bounds;
mod build;

use std::ops::Range;

use rayon::prelude::*;

pub(crate) use self::bounds::{Bounds, distance2};
use crate::GRAIN;

/// The most points in a leaf, which must fit a bit mask.
pub(crate) const LEAF: usize = 64;

#[derive(Clone, Copy)]
pub(crate) struct Node<const D: usize> {
    pub(crate) bounds: Bounds<D>,
    start: u32,
    len: u32,
    /// How far ahead its children are stored, or zeros in a leaf.
    children: [u32; 2],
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
    pub(crate) points: Vec<[f64; D]>,
    /// Each slot's row in the input.
    pub(crate) rows: Vec<u32>,
    /// The root is node 0, and children come after their parent. Nothing may depend on the order
    /// beyond that, since threads add their nodes as they finish.
    pub(crate) nodes: Vec<Node<D>>,
}

impl<const D: usize> Tree<D> {
    #[inline(always)]
    pub(crate) fn children(&self, node: usize) -> Option<[usize; 2]> {
        let [first, second] = self.nodes[node].children;
        (first > 0).then_some([node + first as usize, node + second as usize])
    }

    /// Folds a value of each slot over every node.
    pub(crate) fn summarise<T: Copy + Send + Sync>(
        &self,
        empty: T,
        value: impl Fn(usize) -> T + Sync,
        merge: impl Fn(T, T) -> T + Sync,
    ) -> Vec<T> {
        let of_leaf = |node: &Node<D>| match node.children {
            [0, _] => node.slots().map(&value).fold(empty, &merge),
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
