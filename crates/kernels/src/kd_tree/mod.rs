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
mod tree;

pub use self::bounds::{Bounds, distance2};
pub use self::nearest::{NearestSearch, Neighbour, Shortlist};
pub use self::tree::{KdTree, MAX_LEAF, Node};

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
            for (points, is_balanced) in clouds(len).iter().flat_map(|c| [(c, false), (c, true)]) {
                let build = if is_balanced { KdTree::balanced } else { KdTree::with_leaf_size };
                let tree = build(len, leaf, |row| points[row]);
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
