//! H0 and H1 without listing the edges.
//!
//! Components merge and holes are born only at edges with an empty lune, which each point's nearest
//! neighbours single out. A hole's death is found by growing a cocycle from its birth, as in Bauer's
//! Ripser: every other edge is paired with the first triangle of its lune, and joins the cocycle
//! when that triangle has to cancel. A hole that is soon filled touches a few edges near it. One that
//! lasts touches many, and is better left to the link algorithm, which is then told where to stop.

mod attempt;
mod coboundary;
mod given;
mod key;
mod metric;
mod neighbours;
mod points;
mod reduction;
mod scan;
mod tree;

use persist_topo_kernels::kd_tree::NearestSearch;

use self::attempt::{Outcome, attempt};
use self::given::Given;
use self::key::MAX_POINTS;
use self::points::Points;
use self::tree::{Indexed, LEAF_SIZE};
use crate::cloud::Cloud;
use crate::edge::pair_count;
use crate::job::Job;
use crate::space::Distances;
use crate::{Algorithm, Error, planar};

/// With fewer edges for each point, the link algorithm takes too little time to risk an attempt.
const MIN_EDGES_PER_POINT: usize = 400;
/// In more than three dimensions, it takes longer over each edge.
const MIN_EDGES_PER_POINT_IN_MANY_DIMS: usize = 200;
/// A scan of all pairs of more points would take minutes.
const MAX_SCANNED: usize = 200_000;

fn is_wanted(points: usize, edges: usize, min_per_point: usize, job: &Job) -> bool {
    let is_chosen = match job.algorithm {
        Algorithm::Auto => edges / min_per_point >= points,
        algorithm => algorithm == Algorithm::Cohomology,
    };
    is_chosen && job.max_dim == 1 && (2..=MAX_POINTS).contains(&points)
}

pub(crate) fn of_cloud(cloud: &Cloud, job: &Job) -> Result<Outcome, Error> {
    let (points, pairs, has_tree) = (cloud.len(), pair_count(cloud.len()), cloud.dims <= 3);
    let min = if has_tree { MIN_EDGES_PER_POINT } else { MIN_EDGES_PER_POINT_IN_MANY_DIMS };
    let is_planar = job.algorithm == Algorithm::Auto && planar::applies(cloud, job);
    if !is_wanted(points, pairs, min, job) || is_planar || (!has_tree && points > MAX_SCANNED) {
        return Ok(Outcome::Cap(job.cap));
    }
    let limit = cloud.largest_square_within(job.cap);
    let edges = (cloud.fraction_within(limit) * pairs as f64) as usize;
    if !is_wanted(points, edges, min, job) {
        return Ok(Outcome::Cap(job.cap));
    }
    if !has_tree {
        let outcome = attempt(&Points::new(cloud), limit, edges, job)?;
        return Ok(outcome.with_rows(cloud.rows.iter().copied()));
    }
    let mut tree = cloud.kd_tree(LEAF_SIZE);
    let order = std::mem::replace(&mut tree.rows, (0..points as u32).collect());
    let space = Indexed { cloud, tree: &tree, search: NearestSearch::new(&tree) };
    let outcome = attempt(&space, limit, edges, job)?;
    Ok(outcome.with_rows(order.iter().map(|&point| cloud.rows[point as usize])))
}

/// Only stored distances can be read again and again.
pub(crate) fn of_distances(distances: &Distances, job: &Job) -> Result<Outcome, Error> {
    let (points, pairs) = (job.points, pair_count(job.points));
    let is_wanted = |edges| is_wanted(points, edges, MIN_EDGES_PER_POINT, job);
    let is_stored = matches!(distances, Distances::Matrix(_) | Distances::Condensed(_));
    if !is_stored || !is_wanted(pairs) {
        return Ok(Outcome::Cap(job.cap));
    }
    let edges = distances.count_within_cap(job)?;
    match *distances {
        Distances::Matrix(matrix) if is_wanted(edges) => {
            attempt(&Given { points, distance: |a, b| matrix[[a, b]] }, job.cap, edges, job)
        }
        Distances::Condensed(all) if is_wanted(edges) => {
            let distance = |a, b| all[pairs - pair_count(points - a) + b - a - 1];
            attempt(&Given { points, distance }, job.cap, edges, job)
        }
        _ => Ok(Outcome::Cap(job.cap)),
    }
}
