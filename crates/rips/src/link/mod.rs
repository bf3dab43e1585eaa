//! The link algorithm.
//!
//! The *lune* of an edge is the common neighbours of its ends by earlier edges, and its *link* is
//! the flag complex that earlier edges span on the lune. The simplices that arrive with the edge
//! are the edge joined to those of its link, so the link's homology, two dimensions up, is all
//! that changes. Nearly every link is connected and has no loops, and no triangle is ever listed.

mod batches;
mod bits;
mod classes;
mod dense;
mod holes;
mod homology;
mod lists;
mod neighbours;
mod open_cycles;
mod replicates;
mod shape;
mod sparse;
mod spindles;
mod table;
mod voids;
mod walker;

pub(crate) use self::replicates::{LANES, count as count_in_subsets};
pub(crate) use self::table::Table;
use crate::cloud::Cloud;
use crate::filtration::{Edge, Filtration, pair_count};
use crate::job::Job;
use crate::pairs::Intervals;
use crate::{Algorithm, Error};

/// Ranks, and both directions of every edge, are numbered in 32 bits.
pub(crate) const MAX_EDGES: usize = i32::MAX as usize;
/// The rank of a pair that is never joined, and of a point with itself.
const ABSENT: u32 = u32::MAX;

/// Random access to a filtration's graph.
trait Complex: Copy {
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

/// `cloud` has the points, if the lengths are their distances.
pub(crate) fn run(
    filtration: Filtration,
    cloud: Option<&Cloud>,
    job: &Job,
) -> Result<Intervals, Error> {
    let (points, edges) = (filtration.points, filtration.edges.len());
    afford(points, edges, edges, job)?;
    if uses_table(points, edges, job) {
        dense::run(filtration, cloud, job)
    } else {
        sparse::run(&filtration, job)
    }
}

/// A table is the faster unless it would be nearly empty.
fn uses_table(points: usize, edges: usize, job: &Job) -> bool {
    match job.algorithm {
        Algorithm::DenseLink => true,
        Algorithm::SparseLink => false,
        _ => {
            let allowed = job.memory_limit.max(sparse_bytes(points, edges));
            edges >= pair_count(points) / 32 && dense_bytes(points, edges) <= allowed
        }
    }
}

/// The peak memory of a run, but for what grows with the classes.
pub(crate) fn bytes(points: usize, edges: usize, job: &Job) -> usize {
    if uses_table(points, edges, job) {
        dense_bytes(points, edges)
    } else {
        sparse_bytes(points, edges)
    }
}

/// The edges, and both directions of each in two orders.
fn sparse_bytes(points: usize, edges: usize) -> usize {
    (48.0 * edges as f64 + 128.0 * points as f64) as usize
}

/// Sorting holds the edges twice; the sweep holds them once, with the table and the stars.
pub(crate) fn dense_bytes(points: usize, edges: usize) -> usize {
    let (points, edges) = (points as f64, (edges as f64) * size_of::<Edge>() as f64);
    (edges + edges.max(4.5 * points * points) + 128.0 * points) as usize
}

/// Checks that a run on this many edges fits, when `held` of them are in memory already.
pub(crate) fn afford(points: usize, edges: usize, held: usize, job: &Job) -> Result<(), Error> {
    let needed = bytes(points, edges, job);
    job.afford(needed, needed - held * size_of::<Edge>())?;
    Ok(persist_topo_core::Error::check_limit("edges", edges, MAX_EDGES)?)
}
