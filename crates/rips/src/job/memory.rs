//! The memory model: the peak of each algorithm, and the checks against the limit and the system.
//!
//! The peaks leave out what grows with the number of classes or with a very large face, which is
//! checked as it grows.

use persist_topo_kernels::map_within_budget;
use persist_topo_kernels::memory::has_room;

use super::run::Job;
use crate::edge::{Edge, pair_count};
use crate::{Algorithm, Error};

/// Ranks, and both directions of every edge, are numbered in 32 bits.
pub(crate) const MAX_EDGES: usize = i32::MAX as usize;

pub(crate) fn planar_bytes(points: usize) -> usize {
    points.saturating_mul(260)
}

/// The edges, and both directions of each in two orders.
fn sparse_bytes(points: usize, edges: usize) -> usize {
    (48.0 * edges as f64 + 128.0 * points as f64) as usize
}

/// Sorting holds the edges twice; the sweep holds them once, with the table and a few walkers.
pub(crate) fn dense_bytes(points: usize, edges: usize) -> usize {
    let (points, edges) = (points as f64, (edges as f64) * size_of::<Edge>() as f64);
    (edges + edges.max(4.5 * points * points) + 128.0 * points) as usize
}

impl Job<'_> {
    /// Checks that the run may hold `needed` bytes, of which it has yet to allocate `more`.
    pub(crate) fn check_memory(&self, needed: usize, more: usize) -> Result<(), Error> {
        let (points, limit) = (self.points, self.memory_limit);
        if needed > limit {
            return Err(Error::MemoryLimit { points, needed, limit });
        }
        has_room(more).then_some(()).ok_or(Error::OutOfMemory { points, needed })
    }

    /// Whether the link algorithm uses a table, which is the faster unless it would be nearly empty.
    pub(crate) fn uses_table(&self, points: usize, edges: usize) -> bool {
        match self.algorithm {
            Algorithm::DenseLink => true,
            Algorithm::SparseLink => false,
            _ => {
                let allowed = self.memory_limit.max(sparse_bytes(points, edges));
                edges >= pair_count(points) / 32 && dense_bytes(points, edges) <= allowed
            }
        }
    }

    /// The peak of the link algorithm.
    pub(crate) fn link_bytes(&self, points: usize, edges: usize) -> usize {
        if self.uses_table(points, edges) {
            dense_bytes(points, edges)
        } else {
            sparse_bytes(points, edges)
        }
    }

    /// Checks that the link algorithm fits on this many edges, when `held` of them are stored already.
    pub(crate) fn check_link(&self, points: usize, edges: usize, held: usize) -> Result<(), Error> {
        let needed = self.link_bytes(points, edges);
        self.check_memory(needed, needed - held * size_of::<Edge>())?;
        Ok(persist_topo_core::Error::check_limit("edges", edges, MAX_EDGES)?)
    }

    /// How many threads, from 1 to `wanted`, can have scratch space of `each` bytes beside the
    /// `held` ones. The first thread's is among those.
    pub(crate) fn threads(&self, wanted: usize, held: usize, each: usize) -> usize {
        let spare = self.memory_limit.saturating_sub(held) / each.max(1);
        let extra = (wanted.min(rayon::current_num_threads()).max(1) - 1).min(spare);
        // Twice the room leaves some for the classes.
        1 + (1..=extra).rev().find(|extra| has_room(2 * extra * each)).unwrap_or(0)
    }

    /// Runs parts of this job in parallel, as many at once as their `needs` let share its memory.
    /// Their progress does not count.
    pub(crate) fn map_parts<T: Send>(
        &self,
        needs: &[usize],
        work: impl Fn(usize, &Job) -> Result<T, Error> + Sync,
    ) -> Result<Vec<T>, Error> {
        let run = |part, memory_limit| work(part, &Job { memory_limit, ..self.part() });
        map_within_budget(needs, self.memory_limit, run, Error::lacks_memory)
    }
}
