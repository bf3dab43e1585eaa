//! The boundaries of merging regions, which are the cycles of holes.

use persist_topo_kernels::UnionFind;

use crate::edge::Edge;

/// For each region, the edges around it with the face beyond each. An edge that a merge puts inside
/// is dropped when next met, so nested holes cost no more than their cycles are long.
pub(super) struct Boundaries(Vec<Vec<([u32; 2], u32)>>);

impl Boundaries {
    /// `sides` has the two faces of each edge.
    pub(super) fn new(edges: &[Edge], sides: &[[u32; 2]], faces: usize) -> Self {
        let mut boundaries = vec![Vec::new(); faces];
        for (edge, &[left, right]) in edges.iter().zip(sides).filter(|(_, [a, b])| a != b) {
            boundaries[left as usize].push((edge.ends, right));
            boundaries[right as usize].push((edge.ends, left));
        }
        Self(boundaries)
    }

    /// The edges between a region and the others.
    pub(super) fn cycle(&mut self, region: u32, regions: &mut UnionFind) -> Vec<[u32; 2]> {
        let boundary = &mut self.0[region as usize];
        boundary.retain(|&(_, beyond)| regions.find(beyond) != region);
        boundary.iter().map(|&(ends, _)| ends).collect()
    }

    pub(super) fn merge(&mut self, kept: u32, gone: u32) {
        let (mut other, kept) =
            (std::mem::take(&mut self.0[gone as usize]), &mut self.0[kept as usize]);
        if kept.len() < other.len() {
            std::mem::swap(kept, &mut other);
        }
        kept.extend(other);
    }
}
