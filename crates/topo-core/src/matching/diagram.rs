//! A diagram's distinct points in a k-d tree, so that a search can prune most of them.

use persist_topo_kernels::kd_tree::KdTree;

use super::metric::Point;

const LEAF_SIZE: usize = 16;
/// At most this many points make one of a coarser diagram.
const MAX_GROUP: usize = 5;

/// The points are numbered by their slots in the tree.
pub(super) struct Diagram {
    pub tree: KdTree<2>,
    /// Each point's multiplicity.
    pub counts: Vec<u32>,
    /// Each point's leaf.
    leaves: Vec<u32>,
    /// Each node's parent. The root is its own.
    parents: Vec<u32>,
}

impl Diagram {
    pub(super) fn new(counted: &[(Point, u32)]) -> Self {
        let tree = KdTree::with_leaf_size(counted.len(), LEAF_SIZE, |row| counted[row].0);
        let counts = tree.rows.iter().map(|&row| counted[row as usize].1).collect();
        let (mut leaves, mut parents) = (vec![0; counted.len()], vec![0; tree.nodes.len()]);
        for node in 0..tree.nodes.len() {
            match tree.children(node) {
                Some(children) => children.into_iter().for_each(|at| parents[at] = node as u32),
                None => leaves[tree.nodes[node].slots()].fill(node as u32),
            }
        }
        Self { tree, counts, leaves, parents }
    }

    #[inline]
    pub(super) fn points(&self) -> &[Point] {
        &self.tree.points
    }

    /// The same bars, with each few neighbours moved to their mean.
    pub(super) fn coarser(&self) -> Self {
        let groups = KdTree::with_leaf_size(self.counts.len(), MAX_GROUP, |at| self.points()[at]);
        let merged = groups.nodes.iter().filter(|node| node.is_leaf()).map(|group| {
            let (points, members) = (&groups.points[group.slots()], &groups.rows[group.slots()]);
            let mean = |axis: usize| points.iter().map(|p| p[axis] / points.len() as f64).sum();
            ([0, 1].map(mean), members.iter().map(|&at| self.counts[at as usize]).sum())
        });
        Self::new(&merged.collect::<Vec<_>>())
    }

    /// The nodes that hold a point, from its leaf up to the root.
    #[inline]
    pub(super) fn ancestors(&self, point: usize) -> impl Iterator<Item = usize> {
        let parent = |&node: &usize| (node > 0).then(|| self.parents[node] as usize);
        std::iter::successors(Some(self.leaves[point] as usize), parent)
    }
}
