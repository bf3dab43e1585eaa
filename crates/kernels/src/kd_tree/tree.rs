//! The layout of the tree, and its traversals.

use std::ops::{ControlFlow, Range};

use rayon::prelude::*;

use super::bounds::{Bounds, distance2};
use crate::GRAIN;

/// The most points in a leaf, so that they fit a bit mask.
pub const MAX_LEAF: usize = 64;

/// A range of slots and the tight box around their points.
#[derive(Debug, Clone, Copy)]
pub struct Node<const D: usize> {
    /// The box.
    pub bounds: Bounds<D>,
    pub(super) start: u32,
    pub(super) len: u32,
    /// How far ahead its second child is stored, or 0 in a leaf.
    pub(super) second: u32,
    /// The number of nodes in its subtree, itself included.
    pub(super) subtree: u32,
}

impl<const D: usize> Node<D> {
    /// The slots of its points.
    #[inline(always)]
    pub fn slots(&self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }

    /// The number of its points.
    #[inline(always)]
    pub fn size(&self) -> usize {
        self.len as usize
    }

    /// Whether it has no children.
    #[inline(always)]
    pub fn is_leaf(&self) -> bool {
        self.second == 0
    }
}

/// A k-d tree of fewer than 2³² finite points.
#[derive(Debug, Clone)]
pub struct KdTree<const D: usize> {
    /// Each slot's point.
    pub points: Vec<[f64; D]>,
    /// Each slot's row in the input.
    pub rows: Vec<u32>,
    /// The nodes in preorder: the root is node 0, and a first child follows its parent.
    pub nodes: Vec<Node<D>>,
}

impl<const D: usize> KdTree<D> {
    /// A node's two children, unless it is a leaf.
    #[inline(always)]
    pub fn children(&self, node: usize) -> Option<[usize; 2]> {
        let second = self.nodes[node].second as usize;
        (second > 0).then_some([node + 1, node + second])
    }

    /// Folds a value of each slot over every node.
    pub fn summarise<T: Copy + Send + Sync>(
        &self,
        empty: T,
        value: impl Fn(usize) -> T + Sync,
        merge: impl Fn(T, T) -> T + Sync,
    ) -> Vec<T> {
        let of_leaf = |node: &Node<D>| match node.is_leaf() {
            true => node.slots().map(&value).fold(empty, &merge),
            false => empty,
        };
        let mut all: Vec<T> = self.nodes.par_iter().with_min_len(GRAIN / 8).map(of_leaf).collect();
        for node in (0..all.len()).rev() {
            if let Some([first, second]) = self.children(node) {
                all[node] = merge(all[first], all[second]);
            }
        }
        all
    }

    /// Visits, in order, the leaves that pass `enter`, as their ancestors do. Both closures are
    /// given a node's index and the node.
    #[inline(always)]
    pub fn search(
        &self,
        enter: impl FnMut(usize, &Node<D>) -> bool,
        visit: impl FnMut(usize, &Node<D>) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        self.search_below(0, enter, visit)
    }

    /// As [`search`](Self::search), in the subtree of one node.
    #[inline(always)]
    pub fn search_below(
        &self,
        root: usize,
        mut enter: impl FnMut(usize, &Node<D>) -> bool,
        mut visit: impl FnMut(usize, &Node<D>) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let (mut index, nodes) = (root, &self.nodes[..root + self.nodes[root].subtree as usize]);
        while let Some(node) = nodes.get(index) {
            if !enter(index, node) {
                index += node.subtree as usize;
                continue;
            }
            if node.is_leaf() {
                visit(index, node)?;
            }
            index += 1;
        }
        ControlFlow::Continue(())
    }

    /// Calls `visit` with the slot and squared distance of each point whose squared distance from
    /// `at` is at most `radius2`, in order of slots.
    #[inline]
    pub fn within(&self, at: &[f64; D], radius2: f64, mut visit: impl FnMut(usize, f64)) {
        let scan = |_, leaf: &Node<D>| {
            for slot in leaf.slots() {
                let distance2 = distance2(at, &self.points[slot]);
                if distance2 <= radius2 {
                    visit(slot, distance2);
                }
            }
            ControlFlow::Continue(())
        };
        let _ = self.search(|_, node| node.bounds.distance2(at) <= radius2, scan);
    }

    /// The same slots and nodes without coordinates, for a caller that keeps those its own way.
    pub fn without_coordinates(self) -> KdTree<0> {
        let bare = |&Node { start, len, second, subtree, .. }: &Node<D>| Node {
            bounds: Bounds::EMPTY,
            start,
            len,
            second,
            subtree,
        };
        let nodes = self.nodes.iter().map(bare).collect();
        KdTree { points: vec![[]; self.rows.len()], rows: self.rows, nodes }
    }
}
