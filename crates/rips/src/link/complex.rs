//! What the dense and the sparse form of a filtration both offer.

use crate::edge::Edge;

/// The rank of a pair that is never joined, and of a point with itself.
pub(super) const ABSENT: u32 = u32::MAX;

/// Random access to a filtration's graph.
pub(super) trait Complex: Copy {
    fn edges(&self) -> &[Edge];

    fn rank(&self, a: u32, b: u32) -> u32;

    /// The vertex that first becomes a neighbour of both ends, if that is before the edge.
    fn apex(&self, rank: u32) -> Option<u32>;

    fn lune(&self, rank: u32) -> Vec<u32>;

    #[inline]
    fn ends(&self, rank: u32) -> [u32; 2] {
        self.edges()[rank as usize].ends
    }
}
