//! The link algorithm on neighbour lists.
//!
//! An edge's link lies among the neighbours of either end, so sets need only be as wide as the
//! smaller degree. That end *owns* the edge. All links are first screened owner by owner, in
//! parallel; the few that matter are then looked at again, in batches.

use super::batches::add_in_batches;
use super::homology::Homology;
use super::neighbours::Neighbours;
use super::screening::screen;
use crate::Error;
use crate::filtration::Filtration;
use crate::job::Job;
use crate::pairs::Intervals;

pub(super) fn run(filtration: &Filtration, job: &Job) -> Result<Intervals, Error> {
    let graph = Neighbours::new(filtration);
    let mut homology = Homology::new(&graph, filtration.points, job);
    let fixed = job.link_bytes(filtration.points, filtration.edges.len());
    add_in_batches(&screen(&graph, fixed, job)?, &graph, &mut homology, fixed, job)?;
    homology.finish(filtration.points, fixed, job)
}
