//! The choice of algorithm for points.

use crate::close_pairs::ClosePairs;
use crate::cloud::Cloud;
use crate::filtration::{Edge, Filtration, pair_count};
use crate::job::{Job, SWEEPING};
use crate::pairs::Intervals;
use crate::tree::Tree;
use crate::{Algorithm, Error, link, planar};

/// From this many points the planar algorithm beats the link algorithm.
const PLANAR_FROM: usize = 64;
/// From this many points a tree finds the pairs within a cap sooner than trying all.
const TREE_FROM: usize = 2048;

pub(crate) enum Plan {
    Planar,
    SpanningTree,
    AllPairs,
    ClosePairs(ClosePairs),
}

impl Plan {
    /// Counting edges stops once they need more than `budget` bytes.
    pub(crate) fn new(cloud: &Cloud, job: &Job, budget: usize) -> Result<Self, Error> {
        let (points, auto) = (cloud.len(), job.algorithm == Algorithm::Auto);
        let is_planar = planar::applies(cloud, job);
        if job.algorithm == Algorithm::Planar && !is_planar {
            return Err(Error::NotPlanar);
        }
        if job.algorithm == Algorithm::Planar || (auto && is_planar && points >= PLANAR_FROM) {
            return Ok(Self::Planar);
        }
        let all = if auto && job.max_dim == 0 { Self::SpanningTree } else { Self::AllPairs };
        if job.cap == f64::MAX || (points < TREE_FROM && job.algorithm != Algorithm::SparseLink) {
            return Ok(all);
        }
        let too_many = |edges| edges > link::MAX_EDGES || link::bytes(points, edges, job) > budget;
        let close = ClosePairs::count(Tree::new(cloud), job, too_many)?;
        // Trying all pairs also finds the scale at which the complex becomes a cone.
        let most = close.len() > pair_count(points) / 2;
        if (most && !too_many(pair_count(points)))
            || (too_many(close.len()) && auto && job.max_dim == 0)
        {
            return Ok(all);
        }
        Ok(Self::ClosePairs(close))
    }

    pub(crate) fn bytes(&self, cloud: &Cloud, job: &Job) -> usize {
        let points = cloud.len();
        let work = match self {
            Self::Planar => planar::bytes(points),
            Self::SpanningTree => link::bytes(points, 0, job),
            Self::AllPairs => link::bytes(points, pair_count(points), job),
            Self::ClosePairs(close) => link::bytes(points, close.len(), job),
        };
        work.saturating_add(2 * 8 * points * cloud.dims)
    }

    /// The intervals, and each of their points' row in the input.
    pub(crate) fn run(self, cloud: Cloud, job: &Job) -> Result<(Intervals, Vec<u32>), Error> {
        let (edges, rows) = match self {
            Self::Planar => return planar::run(cloud, job, 0.0),
            Self::SpanningTree => return Ok((spanning_tree(&cloud, job)?, cloud.rows)),
            Self::AllPairs => (cloud.all_pairs(job)?.until_cone(job.cap), cloud.rows),
            Self::ClosePairs(close) => {
                link::afford(cloud.len(), close.len(), 0, job)?;
                (close.list(job)?, close.tree.cloud.rows)
            }
        };
        Ok((link::run(Filtration::new(rows.len(), edges), job)?, rows))
    }
}

/// H0 by Prim's algorithm, which stores no edges.
fn spanning_tree(cloud: &Cloud, job: &Job) -> Result<Intervals, Error> {
    let mut intervals = Intervals::default();
    let mut squares = vec![0.0; cloud.len()];
    let unreached = |point| Edge { length: f64::INFINITY, ends: [point; 2] };
    let mut outside: Vec<Edge> = (0..cloud.len() as u32).map(unreached).collect();
    let mut nearest = 0;
    while !outside.is_empty() {
        let Edge { length: square, ends } = outside.swap_remove(nearest);
        let edge = Edge { length: cloud.length(square), ends };
        intervals.push(0, Edge::START, if edge.length <= job.cap { edge } else { Edge::NEVER }, 0);
        cloud.squares(ends[0] as usize, 0, &mut squares);
        let mut least = f64::INFINITY;
        for (index, edge) in outside.iter_mut().enumerate() {
            let square = squares[edge.ends[0] as usize];
            if square < edge.length {
                (edge.length, edge.ends[1]) = (square, ends[0]);
            }
            if edge.length < least {
                (least, nearest) = (edge.length, index);
            }
        }
        job.report(SWEEPING, cloud.len() - outside.len(), cloud.len())?;
    }
    Ok(intervals)
}
