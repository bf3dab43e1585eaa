//! Counting long bars in many subsets of one cloud.

use std::sync::atomic::{AtomicUsize, Ordering};

use ndarray::ArrayView2;
use persist_topo_core::Error as CoreError;

use crate::close_pairs::ClosePairs;
use crate::cloud::Cloud;
use crate::edge::pair_count;
use crate::euclidean::Plan;
use crate::job::{Job, MAX_EDGES, SWEEPING, dense_bytes, planar_bytes};
use crate::link::{self, LANES, Table};
use crate::{Algorithm, Error, Rips, planar};

/// Planar subsets share a sweep while the cloud has at most this many points for each.
const MAX_PLANAR_POINTS_PER_MASK: usize = 8;

/// From this many points, their positions settle a shared edge sooner than its link does.
const MIN_POINTS_FOR_SPINDLES: usize = 500;

/// One cloud, prepared by [`Rips::subsets`] for counting the holes and voids of its subsets.
#[derive(Debug, Clone)]
pub struct Subsets {
    rips: Rips,
    cloud: Cloud,
    /// The cloud's sorted edges, from the first call that sweeps them.
    table: Option<Table>,
}

impl Rips {
    /// Prepares a cloud for [`Subsets::count_above`], as for a bootstrap.
    ///
    /// ```
    /// use persist_topo::ndarray::array;
    /// use persist_topo::rips::Rips;
    ///
    /// let rectangle_and_centre = array![[0., 0.], [4., 0.], [4., 3.], [0., 3.], [2., 1.5]];
    /// let mut subsets = Rips::new(1).subsets(rectangle_and_centre.view())?;
    /// let masks = [vec![true; 5], vec![true, true, true, true, false]];
    /// assert_eq!(subsets.count_above(&masks, 0.5)?, [[0, 0], [1, 0]]);
    /// # Ok::<(), persist_topo::rips::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`check`](Self::check), or if the coordinates are not finite, or are too many or too
    /// large.
    pub fn subsets(&self, points: ArrayView2<f64>) -> Result<Subsets, Error> {
        self.job(points.nrows())?;
        Ok(Subsets { rips: self.clone(), cloud: Cloud::new(points)?, table: None })
    }
}

impl Subsets {
    /// For each mask, `[holes, voids]` with persistence strictly above `threshold`.
    ///
    /// A mask says for each point whether it is in the subset. The counts are those of the subset's
    /// own barcode, with censored bars ending at the cap, but the subsets share most of the work:
    /// pass them all in one call. Those of a large cloud run in parallel, as many at once as the
    /// memory allows.
    ///
    /// ```
    /// use persist_topo::ndarray::array;
    /// use persist_topo::rips::Rips;
    ///
    /// // The rectangle's hole lives from 4 to 5.
    /// let rectangle = array![[0., 0.], [4., 0.], [4., 3.], [0., 3.]];
    /// let mut subsets = Rips::new(1).subsets(rectangle.view())?;
    /// assert_eq!(subsets.count_above(&[vec![true; 4]], 0.9)?, [[1, 0]]);
    /// assert_eq!(subsets.count_above(&[vec![true; 4]], 1.0)?, [[0, 0]]);
    /// # Ok::<(), persist_topo::rips::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the threshold is negative or NaN, a mask has the wrong length, memory runs short, or the
    /// callback asks to stop.
    pub fn count_above(
        &mut self,
        masks: &[Vec<bool>],
        threshold: f64,
    ) -> Result<Vec<[usize; 2]>, Error> {
        CoreError::check("threshold", threshold, threshold >= 0.0, "0 or more")?;
        let job = self.rips.job(self.cloud.point_of_row.len())?;
        masks.iter().try_for_each(|mask| {
            CoreError::check_shape("entries in a mask", job.points, mask.len())
        })?;
        if job.max_dim == 0 || masks.is_empty() {
            return Ok(vec![[0; 2]; masks.len()]);
        }
        if self.table.is_none() && may_share(&self.cloud, masks.len(), &job) {
            self.table = shared_table(&mut self.cloud, &job)?;
        }
        let cloud = &self.cloud;
        let counts = if let Some(table) = &self.table {
            let sweep = |masks: &[Vec<bool>]| {
                let members: Vec<_> = masks.iter().map(|mask| members(cloud, mask)).collect();
                link::count_in_subsets(table, &members, threshold, &job)
            };
            masks.chunks(LANES).map(sweep).collect::<Result<Vec<_>, _>>()?.concat()
        } else {
            let done = AtomicUsize::new(0);
            // A subset needs no more than the cloud, for which an estimate will do.
            let need = match planar::applies(cloud, &job) {
                true => planar_bytes(cloud.len()),
                false => {
                    let close = cloud.fraction_within(cloud.largest_square_within(job.cap));
                    job.link_bytes(cloud.len(), (close * pair_count(cloud.len()) as f64) as usize)
                }
            };
            job.map_parts(&vec![need; masks.len()], |mask, part| {
                job.report(SWEEPING, done.fetch_add(1, Ordering::Relaxed), masks.len())?;
                let members = members(cloud, &masks[mask]);
                count_separately(cloud.select(members.len(), |at| members[at]), threshold, part)
            })?
        };
        job.finish()?;
        Ok(counts)
    }
}

/// The distinct points of a mask's rows, in increasing order.
fn members(cloud: &Cloud, mask: &[bool]) -> Vec<u32> {
    let mut present = vec![false; cloud.len()];
    cloud
        .point_of_row
        .iter()
        .zip(mask)
        .for_each(|(&point, &is_in)| present[point as usize] |= is_in);
    // Writing every point and counting only those present avoids an unpredictable branch.
    let (mut members, mut count) = (vec![0; cloud.len()], 0);
    for (point, is_in) in (0..).zip(present) {
        members[count] = point;
        count += usize::from(is_in);
    }
    members.truncate(count);
    members
}

fn may_share(cloud: &Cloud, masks: usize, job: &Job) -> bool {
    match job.algorithm {
        Algorithm::DenseLink => true,
        Algorithm::SparseLink | Algorithm::Planar => false,
        _ if planar::applies(cloud, job) => {
            cloud.len() <= MAX_PLANAR_POINTS_PER_MASK * masks.clamp(8, LANES)
        }
        _ => masks > 2,
    }
}

/// The table of all the cloud's edges, unless it is too large or too sparse to save time. The whole
/// cloud's cone is no limit, as a subset may lack its apex.
fn shared_table(cloud: &mut Cloud, job: &Job) -> Result<Option<Table>, Error> {
    let points = cloud.len();
    let too_many = |edges| edges > MAX_EDGES || dense_bytes(points, edges) > job.memory_limit;
    let close = ClosePairs::count(cloud, cloud.largest_square_within(job.cap), job, too_many)?;
    let bytes = dense_bytes(points, close.len());
    let too_sparse =
        job.algorithm != Algorithm::DenseLink && close.len() < pair_count(points) / 256;
    if too_sparse || too_many(close.len()) || job.check_memory(bytes, bytes).is_err() {
        return Ok(None);
    }
    let (table, rows) = (
        Table::new(
            close.filtration(job)?,
            Some(close.cloud()).filter(|_| points >= MIN_POINTS_FOR_SPINDLES),
        ),
        close.cloud().rows.clone(),
    );
    if rows != cloud.rows {
        cloud.reorder(&rows);
    }
    Ok(Some(table))
}

fn count_separately(subset: Cloud, threshold: f64, job: &Job) -> Result<[usize; 2], Error> {
    let (intervals, _) = match Plan::new(&subset, job, job.memory_limit)? {
        Plan::Planar => planar::run(&subset, job, threshold)?,
        plan => plan.run(&subset, job)?,
    };
    Ok(intervals.count_above(threshold, job.cap))
}
