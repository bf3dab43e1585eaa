use persist_topo_kernels::UnionFind;
use persist_topo_kernels::bits::ordered_bits;

const UNKNOWN: u32 = u32::MAX;

/// One component of a sublevel filtration, by the vertices at which it begins and ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct VertexPair {
    /// The component's lowest vertex.
    pub birth: u32,
    /// The vertex at which it joins a deeper component; none for the oldest of a connected component.
    pub death: Option<u32>,
}

/// The H0 sweep over a function on a graph, with scratch space for repeated use.
///
/// Most callers want [`graph_h0`](crate::graph_h0) or [`image_h0`](crate::image_h0). This is the
/// engine under them, for graphs whose structure tells cheaply where components can meet: only
/// those places are followed down to their minima, sorted and merged.
///
/// ```
/// use persist_topo::topo_core::{Sweep, VertexPair};
///
/// // The path 0 - 1 - 2, on which vertex 1 drains to 0 and also touches 2.
/// let mut sweep = Sweep::default();
/// let pairs = sweep.run(&[0.0, 5.0, 1.0], &[0, 2], [(1, 2)], |_| 0);
/// assert_eq!(pairs[0], VertexPair { birth: 2, death: Some(1) });
/// ```
#[derive(Debug, Clone, Default)]
pub struct Sweep {
    trail: Vec<u32>,
    trail_basins: Vec<u32>,
    meetings: Vec<Meeting>,
    sets: UnionFind,
    lowest: Vec<u32>,
    pairs: Vec<VertexPair>,
}

#[derive(Debug, Clone, Copy)]
struct Meeting {
    level: i64,
    vertex: u32,
    basins: [u32; 2],
}

impl Sweep {
    /// Pairs each minimum with the vertex at which its component ends, by the elder rule.
    ///
    /// Vertices are ordered by `levels`, with ties broken in any fixed way. `minima` are those with
    /// no earlier neighbour, and `down` gives an earlier neighbour of any other. `junctions` are
    /// pairs of a vertex and an earlier neighbour; a pair may be left out if that neighbour is
    /// already connected, by earlier vertices, to `down` of the vertex or to a listed neighbour.
    ///
    /// # Panics
    /// If a vertex is out of range, as indexing does.
    pub fn run(
        &mut self,
        levels: &[f64],
        minima: &[u32],
        junctions: impl IntoIterator<Item = (u32, u32)>,
        down: impl Fn(u32) -> u32,
    ) -> &[VertexPair] {
        self.trail.clear();
        self.trail.resize(levels.len(), UNKNOWN);
        self.trail_basins.clear();
        for (basin, &vertex) in (0..).zip(minima) {
            self.trail[vertex as usize] = basin;
            self.trail_basins.push(basin);
        }
        self.meetings.clear();
        for (vertex, neighbour) in junctions {
            let basins = [self.basin_of(vertex, &down), self.basin_of(neighbour, &down)];
            if basins[0] != basins[1] {
                let level = ordered_bits(levels[vertex as usize]);
                self.meetings.push(Meeting { level, vertex, basins });
            }
        }
        self.meetings.sort_unstable_by_key(|meeting| meeting.level);
        self.merge(levels, minima);
        &self.pairs
    }

    #[inline]
    fn basin_of(&mut self, mut vertex: u32, down: &impl Fn(u32) -> u32) -> u32 {
        // The vertices passed join a new trail, whose basin is filled in at its end.
        let trail = self.trail_basins.len() as u32;
        let start = vertex;
        while self.trail[vertex as usize] == UNKNOWN {
            self.trail[vertex as usize] = trail;
            vertex = down(vertex);
        }
        let basin = self.trail_basins[self.trail[vertex as usize] as usize];
        if vertex != start {
            self.trail_basins.push(basin);
        }
        basin
    }

    fn merge(&mut self, levels: &[f64], minima: &[u32]) {
        self.sets.reset(minima.len());
        minima.clone_into(&mut self.lowest);
        self.pairs.clear();
        for &Meeting { vertex, basins: [a, b], .. } in &self.meetings {
            let Some((kept, gone)) = self.sets.union(a, b) else { continue };
            let (a, b) = (self.lowest[kept as usize], self.lowest[gone as usize]);
            let (elder, younger) =
                if levels[b as usize] < levels[a as usize] { (b, a) } else { (a, b) };
            self.lowest[kept as usize] = elder;
            self.pairs.push(VertexPair { birth: younger, death: Some(vertex) });
        }
        for basin in 0..minima.len() as u32 {
            if self.sets.find(basin) == basin {
                self.pairs.push(VertexPair { birth: self.lowest[basin as usize], death: None });
            }
        }
    }
}
