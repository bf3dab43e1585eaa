/// Disjoint sets whose representative is always the smallest member.
///
/// Number items from oldest to youngest and [`union`](Self::union) is the elder rule.
///
/// ```
/// use persist_topo_kernels::UnionFind;
///
/// let mut sets = UnionFind::new(3);
/// assert_eq!(sets.union(2, 1), Some((1, 2)));
/// assert_eq!(sets.union(1, 2), None);
/// assert_eq!(sets.find(2), 1);
/// ```
#[derive(Debug, Clone, Default)]
pub struct UnionFind {
    parent: Vec<u32>,
}

impl UnionFind {
    /// Puts each of `len` items in a set of its own.
    pub fn new(len: usize) -> Self {
        let mut sets = Self::default();
        sets.reset(len);
        sets
    }

    /// Starts again with `len` items, keeping the allocation.
    pub fn reset(&mut self, len: usize) {
        self.parent.clear();
        self.parent.extend(0..len as u32);
    }

    /// The smallest member of the item's set.
    #[inline]
    pub fn find(&mut self, mut item: u32) -> u32 {
        loop {
            let parent = self.parent[item as usize];
            let grandparent = self.parent[parent as usize];
            if parent == grandparent {
                return parent;
            }
            self.parent[item as usize] = grandparent;
            item = grandparent;
        }
    }

    /// Joins two items' sets. Gives the representative that stays and the one that goes, if they differ.
    #[inline]
    pub fn union(&mut self, a: u32, b: u32) -> Option<(u32, u32)> {
        let (a, b) = (self.find(a), self.find(b));
        let (elder, younger) = (a.min(b), a.max(b));
        self.parent[younger as usize] = elder;
        (a != b).then_some((elder, younger))
    }
}
