//! The k-d tree that every neighbour search shares.
//!
//! Building it sorts the points into *slots*, so that each node is a range of slots and points
//! that are close in space are close in memory. Its size depends on the number of points alone, and
//! nothing in it on the number of threads.
//!
//! ```
//! use persist_topo_kernels::kd_tree::{KdTree, NearestSearch, Shortlist};
//!
//! let points = [[0.0, 0.0], [9.0, 0.0], [1.0, 0.0], [0.0, 2.0]];
//! let tree = KdTree::new(points.len(), |row| points[row]);
//! let mut rows = Vec::new();
//! tree.within(&[9.0, 1.0], 1.0, |slot, _| rows.push(tree.rows[slot]));
//! assert_eq!(rows, [1]);
//!
//! let (search, mut list) = (NearestSearch::new(&tree), Shortlist::new(3));
//! let nearest = search.find(&points[0], &mut list).iter().map(|near| (near.row(), near.distance2()));
//! assert!(nearest.eq([(0, 0.0), (2, 1.0), (3, 4.0)]));
//! ```

mod bounds;
mod build;
mod nearest;

use std::ops::{ControlFlow, Range};

use rayon::prelude::*;

pub use self::bounds::{Bounds, distance2};
pub use self::nearest::{NearestSearch, Neighbour, Shortlist};
use crate::GRAIN;

/// The most points in a leaf, so that they fit a bit mask.
pub const MAX_LEAF: usize = 64;

/// A range of slots and the tight box around their points.
#[derive(Debug, Clone, Copy)]
pub struct Node<const D: usize> {
    /// The box.
    pub bounds: Bounds<D>,
    start: u32,
    len: u32,
    /// How far ahead its second child is stored, or 0 in a leaf.
    second: u32,
    /// The number of nodes in its subtree, itself included.
    subtree: u32,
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
        mut enter: impl FnMut(usize, &Node<D>) -> bool,
        mut visit: impl FnMut(usize, &Node<D>) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let mut index = 0;
        while let Some(node) = self.nodes.get(index) {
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

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::stream;

    /// Scattered points, a coarse grid full of ties, and spacings that halve again and again.
    fn clouds(len: usize) -> [Vec<[f64; 3]>; 3] {
        let mut rng = stream(1, 0);
        let shapes: [fn(f64) -> f64; 3] = [|u| u, |u| (4.0 * u).floor(), |u| (-300.0 * u).exp2()];
        shapes.map(|shape| (0..len).map(|_| [(); 3].map(|()| shape(rng.random()))).collect())
    }

    #[test]
    fn queries_agree_with_a_scan_of_all_points() {
        for (len, leaf) in [(0, 64), (1, 64), (70, 1), (500, 16), (10_000, 64)] {
            for points in clouds(len) {
                let tree = KdTree::with_leaf_size(len, leaf, |row| points[row]);
                assert!(tree.nodes.iter().all(|node| node.is_leaf() == (node.size() <= leaf)));
                let search = NearestSearch::new(&tree);
                for at in points.iter().take(10).chain(&[[0.5, -1.0, 0.25]]) {
                    let mut all: Vec<_> =
                        points.iter().map(|p| distance2(at, p)).zip(0..).collect();
                    all.sort_by(|a, b| a.0.total_cmp(&b.0));
                    for k in [0, 1, 7, 100] {
                        let mut list = Shortlist::new(k);
                        let found = search.find(at, &mut list).iter();
                        assert!(
                            found.map(|n| (n.distance2(), n.row())).eq(all.iter().copied().take(k))
                        );
                    }
                    let (radius2, mut found) = (all.get(len / 9).map_or(1.0, |p| p.0), Vec::new());
                    tree.within(at, radius2, |slot, d2| found.push((d2, tree.rows[slot] as usize)));
                    found.sort_by(|a, b| a.partial_cmp(b).unwrap());
                    all.retain(|near| near.0 <= radius2);
                    assert_eq!(found, all);
                }
            }
        }
    }

    #[test]
    fn the_tree_is_the_same_on_any_number_of_threads() {
        for points in clouds(30_000) {
            let [one, three] = [1, 3].map(|threads| {
                let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
                pool.install(|| KdTree::new(points.len(), |row| points[row]))
            });
            assert!(one.rows == three.rows);
            assert!(one.nodes.iter().map(Node::slots).eq(three.nodes.iter().map(Node::slots)));
        }
    }
}
