//! Graphs whose edges are stored.

use persist_topo_core::Cancelled;
use rayon::prelude::*;

use crate::basins::{Ascent, Contact, Links, ranked};
use crate::parallel::{map_slots, tabulate};
use crate::points::Points;
use crate::stage::Stage;
use crate::{Error, GRAIN, NONE};

/// The most threads that build one graph, since each reads every edge.
const MAX_BUILDERS: usize = 8;

/// Each slot's neighbours: a list of fixed length, and then a compressed row. A neighbour may be
/// listed twice.
pub(crate) struct Adjacency {
    lists: Vec<u32>,
    list_len: usize,
    starts: Vec<usize>,
    targets: Vec<u32>,
    /// Each slot's row in the input.
    pub(crate) rows: Vec<u32>,
}

impl Adjacency {
    /// Stores each edge between slots in both directions.
    pub(crate) fn of_edges(
        rows: Vec<u32>,
        edges: impl Iterator<Item = [u32; 2]> + Clone + Sync,
    ) -> Result<Self, Error> {
        Self::of_arcs(rows, edges.flat_map(|[a, b]| [[a, b], [b, a]]))
    }

    /// Stores each arc from its first slot to its second.
    pub(crate) fn of_arcs(
        rows: Vec<u32>,
        arcs: impl Iterator<Item = [u32; 2]> + Clone + Sync,
    ) -> Result<Self, Error> {
        // Each thread takes the arcs from its own range of slots.
        let builders = rayon::current_num_threads().min(MAX_BUILDERS);
        let share = (rows.len() + 1).div_ceil(builders).max(GRAIN);
        let mut starts = tabulate(rows.len() + 1, |_| 0);
        starts.par_chunks_mut(share).enumerate().for_each(|(part, degrees)| {
            arcs.clone().for_each(|[from, _]| {
                if let Some(degree) = degrees.get_mut((from as usize).wrapping_sub(part * share)) {
                    *degree += 1;
                }
            });
        });
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        Error::check_memory(rows.len(), total * size_of::<u32>())?;
        let mut targets = tabulate(total, |_| 0);
        let (mut parts, mut rest) = (Vec::new(), &mut targets[..]);
        for ends in starts.chunks_mut(share) {
            let offset = total - rest.len();
            let own = rest.split_off_mut(..ends[ends.len() - 1] - offset);
            parts.push((ends, offset, own.expect("the degrees sum to the total")));
        }
        // Filling each list from its back leaves `starts` pointing at the fronts.
        parts.into_par_iter().enumerate().for_each(|(part, (ends, offset, targets))| {
            arcs.clone().for_each(|[from, to]| {
                if let Some(end) = ends.get_mut((from as usize).wrapping_sub(part * share)) {
                    *end -= 1;
                    targets[*end - offset] = to;
                }
            });
        });
        Ok(Self { lists: Vec::new(), list_len: 0, starts, targets, rows })
    }

    /// Adds `list_len` more arcs from each slot.
    pub(crate) fn with_lists(self, lists: Vec<u32>, list_len: usize) -> Self {
        Self { lists, list_len, ..self }
    }

    #[inline]
    pub(crate) fn of(&self, slot: usize) -> impl Iterator<Item = usize> + Clone {
        let list = &self.lists[slot * self.list_len..][..self.list_len];
        let row = &self.targets[self.starts[slot]..self.starts[slot + 1]];
        list.iter().chain(row).map(|&to| to as usize)
    }
}

/// A stored graph with the points that give its edges their lengths.
pub(crate) struct Embedded<'a> {
    edges: &'a Adjacency,
    points: &'a Points<'a>,
    scale: f64,
}

impl<'a> Embedded<'a> {
    pub(crate) fn new(edges: &'a Adjacency, points: &'a Points<'a>) -> Self {
        Self { edges, points, scale: points.distance_scale() }
    }

    fn distance2(&self, a: usize, b: usize) -> f64 {
        let [a, b] = [a, b].map(|slot| self.edges.rows[slot] as usize);
        self.points.distance2(a, b, self.scale)
    }
}

impl Links for Embedded<'_> {
    fn uphill(&self, rank: &[u32], _: Ascent, stage: &Stage) -> Result<Vec<u32>, Cancelled> {
        let near = |p: usize| self.edges.of(p).map(|q| ranked(rank, q));
        map_slots(rank.len(), stage, |p| near(p).fold(ranked(rank, p), u64::min) as u32)
    }

    fn contacts(
        &self,
        rank: &[u32],
        peak: &[u32],
        stage: &Stage,
    ) -> Result<Vec<Vec<Contact>>, Cancelled> {
        let of_block = |block: usize| {
            let (mut contacts, slots) = (Vec::new(), (block * GRAIN..rank.len()).take(GRAIN));
            for p in slots.clone().filter(|&p| rank[p] != NONE) {
                let mut last = peak[p];
                self.edges.of(p).for_each(|q| {
                    if (peak[q] != peak[p]) & (peak[q] != last) & (rank[q] < rank[p]) {
                        last = peak[q];
                        contacts.push(Contact::new(p, last, peak));
                    }
                });
            }
            Contact::keep_earliest(&mut contacts, rank);
            stage.advance(slots.len(), rank.len()).map(|()| contacts)
        };
        (0..rank.len().div_ceil(GRAIN)).into_par_iter().map(of_block).collect()
    }

    fn neighbours(&self, slot: usize, visit: &mut dyn FnMut(usize, f64)) {
        self.edges.of(slot).for_each(|q| visit(q, self.distance2(slot, q)));
    }

    fn nearest_kept(&self, kept: &[bool], stage: &Stage) -> Result<Vec<u32>, Cancelled> {
        map_slots(kept.len(), stage, |p| {
            let near = self.edges.of(p).filter(|&q| !kept[p] && kept[q]);
            let keyed = near.map(|q| (self.distance2(p, q).to_bits(), self.edges.rows[q], q));
            keyed.min().map_or(NONE, |(.., q)| q as u32)
        })
    }
}
