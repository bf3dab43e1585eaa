//! The choice of algorithm for points.

use crate::close_pairs::ClosePairs;
use crate::cloud::Cloud;
use crate::job::{Job, MAX_EDGES, planar_bytes};
use crate::pairs::Intervals;
use crate::{Algorithm, Error, link, planar, spanning_tree};

/// From this many points the planar algorithm beats the link algorithm.
const MIN_POINTS_FOR_PLANAR: usize = 64;

#[expect(clippy::large_enum_variant, reason = "a run has one, on the stack")]
pub(crate) enum Plan<'a> {
    Planar,
    SpanningTree,
    Link(ClosePairs<'a>),
}

impl<'a> Plan<'a> {
    /// Counting edges stops once they need more than `budget` bytes.
    pub(crate) fn new(cloud: &'a Cloud, job: &Job, budget: usize) -> Result<Self, Error> {
        let points = cloud.len();
        let auto = matches!(job.algorithm, Algorithm::Auto | Algorithm::Cohomology);
        let is_planar = planar::applies(cloud, job);
        if job.algorithm == Algorithm::Planar && !is_planar {
            return Err(Error::NotPlanar);
        }
        if job.algorithm == Algorithm::Planar
            || (auto && is_planar && points >= MIN_POINTS_FOR_PLANAR)
        {
            return Ok(Self::Planar);
        }
        let h0_only = auto && job.max_dim == 0 && points > 0;
        if h0_only && spanning_tree::suits_tree(cloud) {
            return Ok(Self::SpanningTree);
        }
        let limit = cloud.lower_to_cone(cloud.largest_square_within(job.cap));
        if h0_only && cloud.fraction_within(limit) > 0.02 {
            return Ok(Self::SpanningTree);
        }
        let too_many = |edges| edges > MAX_EDGES || job.link_bytes(points, edges) > budget;
        let close = ClosePairs::count(cloud, limit, job, too_many)?;
        Ok(if h0_only && too_many(close.len()) { Self::SpanningTree } else { Self::Link(close) })
    }

    pub(crate) fn bytes(&self, cloud: &Cloud, job: &Job) -> usize {
        let points = cloud.len();
        let work = match self {
            Self::Planar => planar_bytes(points),
            Self::SpanningTree => job.link_bytes(points, 0),
            Self::Link(close) => job.link_bytes(points, close.len()),
        };
        work.saturating_add(2 * size_of::<f64>() * points * cloud.dims)
    }

    /// The intervals, and each of their points' row in the input.
    pub(crate) fn run(self, cloud: &Cloud, job: &Job) -> Result<(Intervals, Vec<u32>), Error> {
        match self {
            Self::Planar => planar::run(cloud, job, 0.0),
            Self::SpanningTree => spanning_tree::run(cloud, job),
            Self::Link(close) => {
                job.check_link(cloud.len(), close.len(), 0)?;
                Ok((
                    link::run(close.filtration(job)?, Some(close.cloud()), job)?,
                    close.cloud().rows.clone(),
                ))
            }
        }
    }
}
