//! Graphs whose edges are stored.

use rayon::prelude::*;

use crate::basins::{Ascent, Contact, Links, ranked};
use crate::parallel::tabulate;
use crate::points::Points;
use crate::{GRAIN, NONE};

/// The most threads that build one graph, since each reads every edge.
const MOST_BUILDERS: usize = 8;

/// Each slot's neighbours, in compressed rows. A neighbour may be listed twice.
pub(crate) struct Adjacency {
    starts: Vec<usize>,
    targets: Vec<u32>,
    /// Each slot's row in the input.
    pub(crate) rows: Vec<u32>,
}

impl Adjacency {
    /// Stores each edge between slots in both directions.
    pub(crate) fn new(
        rows: Vec<u32>,
        edges: impl Iterator<Item = [u32; 2]> + Clone + Sync,
    ) -> Self {
        // Each thread takes the ends in its own range of slots.
        let builders = rayon::current_num_threads().min(MOST_BUILDERS);
        let share = (rows.len() + 1).div_ceil(builders).max(GRAIN);
        let mut starts = tabulate(rows.len() + 1, |_| 0);
        starts.par_chunks_mut(share).enumerate().for_each(|(part, degrees)| {
            edges.clone().flatten().for_each(|end| {
                if let Some(degree) = degrees.get_mut((end as usize).wrapping_sub(part * share)) {
                    *degree += 1;
                }
            });
        });
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut targets = tabulate(total, |_| 0);
        let (mut parts, mut rest) = (Vec::new(), &mut targets[..]);
        for ends in starts.chunks_mut(share) {
            let offset = total - rest.len();
            let own = rest.split_off_mut(..ends[ends.len() - 1] - offset);
            parts.push((ends, offset, own.expect("the degrees sum to the total")));
        }
        // Filling each list from its back leaves `starts` pointing at the fronts.
        parts.into_par_iter().enumerate().for_each(|(part, (ends, offset, targets))| {
            edges.clone().for_each(|[a, b]| {
                for (from, to) in [(a, b), (b, a)] {
                    if let Some(end) = ends.get_mut((from as usize).wrapping_sub(part * share)) {
                        *end -= 1;
                        targets[*end - offset] = to;
                    }
                }
            });
        });
        Self { starts, targets, rows }
    }

    #[inline]
    pub(crate) fn of(&self, point: usize) -> impl Iterator<Item = usize> + Clone {
        self.targets[self.starts[point]..self.starts[point + 1]].iter().map(|&to| to as usize)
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
        Self { edges, points, scale: points.roomy_scale() }
    }

    fn distance2(&self, a: usize, b: usize) -> f64 {
        let [a, b] = [a, b].map(|slot| self.edges.rows[slot] as usize);
        self.points.distance2(a, b, self.scale)
    }
}

impl Links for Embedded<'_> {
    fn uphill(&self, rank: &[u32], _: Ascent) -> Vec<u32> {
        let near = |p: usize| self.edges.of(p).map(|q| ranked(rank, q));
        tabulate(rank.len(), |p| near(p).fold(ranked(rank, p), u64::min) as u32)
    }

    fn contacts(&self, rank: &[u32], peak: &[u32]) -> Vec<Vec<Contact>> {
        let of_block = |block: usize| {
            let mut contacts = Vec::new();
            for p in (block * GRAIN..rank.len()).take(GRAIN).filter(|&p| rank[p] != NONE) {
                let mut last = peak[p];
                for q in self.edges.of(p) {
                    if (peak[q] != peak[p]) & (peak[q] != last) & (rank[q] < rank[p]) {
                        last = peak[q];
                        contacts.push(Contact::new(p, last, peak));
                    }
                }
            }
            Contact::keep_earliest(&mut contacts, rank);
            contacts
        };
        (0..rank.len().div_ceil(GRAIN)).into_par_iter().map(of_block).collect()
    }

    fn neighbours(&self, slot: usize, visit: &mut dyn FnMut(usize, f64)) {
        self.edges.of(slot).for_each(|q| visit(q, self.distance2(slot, q)));
    }

    fn nearest_kept(&self, kept: &[bool]) -> Vec<u32> {
        tabulate(kept.len(), |p| {
            let near = self.edges.of(p).filter(|&q| !kept[p] && kept[q]);
            let keyed = near.map(|q| (self.distance2(p, q).to_bits(), self.edges.rows[q], q));
            keyed.min().map_or(NONE, |(.., q)| q as u32)
        })
    }
}
