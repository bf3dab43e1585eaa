//! The link algorithm.
//!
//! The *lune* of an edge is the common neighbours of its ends by earlier edges, and its *link* is
//! the flag complex that earlier edges span on the lune. The simplices that arrive with the edge
//! are the edge joined to those of its link, so the link's homology, two dimensions up, is all
//! that changes. Nearly every link is connected and has no loops, and no triangle is ever listed.

mod batches;
mod bits;
mod classes;
mod complex;
mod dense;
mod holes;
mod homology;
mod lists;
mod neighbours;
mod open_cycles;
mod replicates;
mod screening;
mod shape;
mod sparse;
mod spindles;
mod table;
mod voids;
mod walker;

pub(crate) use self::replicates::{LANES, count as count_in_subsets};
pub(crate) use self::table::Table;
use crate::Error;
use crate::cloud::Cloud;
use crate::filtration::Filtration;
use crate::job::Job;
use crate::pairs::Intervals;

/// `cloud` has the points, if the lengths are their distances.
pub(crate) fn run(
    filtration: Filtration,
    cloud: Option<&Cloud>,
    job: &Job,
) -> Result<Intervals, Error> {
    let (points, edges) = (filtration.points, filtration.edges.len());
    job.check_link(points, edges, edges)?;
    if job.uses_table(points, edges) {
        dense::run(filtration, cloud, job)
    } else {
        sparse::run(&filtration, job)
    }
}
