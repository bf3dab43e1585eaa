//! The link algorithm.
//!
//! The *lune* of an edge is the common neighbours of its ends by earlier edges, and its *link* is
//! the flag complex that earlier edges span on the lune. The simplices that arrive with the edge
//! are the edge joined to those of its link, so the link's homology, two dimensions up, is all
//! that changes. Nearly every link is connected and has no loops, and no triangle is ever listed.

mod bits;
mod classes;
mod dense;
mod holes;
mod homology;
mod open_cycles;
mod shape;
mod voids;

use crate::Error;
use crate::filtration::{Edge, Filtration};
use crate::job::Job;
use crate::pairs::Intervals;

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

pub(crate) fn run(filtration: &Filtration, job: &Job) -> Result<Intervals, Error> {
    afford(filtration.points, filtration.edges.len(), filtration.edges.len(), job)?;
    dense::run(filtration, job)
}

/// The peak memory of a run, but for what grows with the classes.
pub(crate) fn bytes(points: usize, edges: usize, _job: &Job) -> usize {
    points.saturating_mul(points).saturating_mul(4).saturating_add(edges.saturating_mul(32))
}

/// Checks that a run on this many edges fits, when `held` of them are in memory already.
pub(crate) fn afford(points: usize, edges: usize, held: usize, job: &Job) -> Result<(), Error> {
    let needed = bytes(points, edges, job);
    job.afford(needed, needed - held * size_of::<Edge>())?;
    Ok(persist_topo_core::Error::check_limit("edges", edges, i32::MAX as usize)?)
}
