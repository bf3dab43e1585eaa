//! Counting long bars in many subsets of one cloud.

use ndarray::ArrayView2;
use persist_topo_core::Error as CoreError;
use rayon::prelude::*;

use crate::cloud::Cloud;
use crate::euclidean::Plan;
use crate::filtration::{Filtration, pair_count};
use crate::job::{Job, SWEEPING};
use crate::link::{self, LANES, Table};
use crate::{Algorithm, Error, Rips, planar};

/// Planar subsets share a sweep while the cloud has at most this many points for each.
const SHARED_PLANAR_POINTS: usize = 12;
/// From this many points, a sweep is worth splitting between threads.
const PARALLEL_FROM: usize = 500;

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
    /// use ndarray::array;
    /// use persist_topo_rips::Rips;
    ///
    /// let rectangle_and_centre = array![[0., 0.], [4., 0.], [4., 3.], [0., 3.], [2., 1.5]];
    /// let mut subsets = Rips::new(1).subsets(rectangle_and_centre.view())?;
    /// let masks = [vec![true; 5], vec![true, true, true, true, false]];
    /// assert_eq!(subsets.count_above(&masks, 0.5)?, [[0, 0], [1, 0]]);
    /// # Ok::<(), persist_topo_rips::Error>(())
    /// ```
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
    /// pass them all in one call. Those of a large cloud run in parallel, and the memory limit is
    /// for each thread.
    pub fn count_above(
        &mut self,
        masks: &[Vec<bool>],
        threshold: f64,
    ) -> Result<Vec<[usize; 2]>, Error> {
        CoreError::check("threshold", threshold, threshold >= 0.0, "0 or more")?;
        let (cloud, rows) = (&self.cloud, self.cloud.point_of_row.len());
        let job = self.rips.job(rows)?;
        let masks = masks.iter().map(|mask| {
            CoreError::check_shape("entries in a mask", rows, mask.len())?;
            let mut present = vec![false; cloud.len()];
            (cloud.point_of_row.iter().zip(mask))
                .for_each(|(&point, &is_in)| present[point as usize] |= is_in);
            Ok(present)
        });
        let masks = masks.collect::<Result<Vec<_>, Error>>()?;
        let counts = if job.max_dim == 0 || masks.is_empty() {
            vec![[0; 2]; masks.len()]
        } else if sharing_pays(cloud, masks.len(), &job)? {
            let table = match &mut self.table {
                Some(table) => table,
                empty => empty
                    .insert(Table::new(Filtration::new(cloud.len(), cloud.all_pairs(&job)?.edges))),
            };
            let threads =
                if cloud.len() < PARALLEL_FROM { 1 } else { rayon::current_num_threads() };
            let groups = masks.len().div_ceil(LANES).next_multiple_of(threads);
            let sweeps = masks
                .par_chunks(masks.len().div_ceil(groups))
                .with_min_len(if threads == 1 { groups } else { 1 });
            sweeps
                .map(|masks| link::count_in_subsets(table, masks, threshold, &job))
                .collect::<Result<Vec<_>, _>>()?
                .concat()
        } else {
            let count = |(index, mask): (usize, &Vec<bool>)| {
                job.report(SWEEPING, index, masks.len())?;
                count_alone(cloud, mask, threshold, &job.part())
            };
            masks.par_iter().enumerate().map(count).collect::<Result<_, _>>()?
        };
        job.finish()?;
        Ok(counts)
    }
}

fn sharing_pays(cloud: &Cloud, masks: usize, job: &Job) -> Result<bool, Error> {
    let points = cloud.len();
    Ok(match job.algorithm {
        Algorithm::DenseLink => true,
        Algorithm::SparseLink | Algorithm::Planar => false,
        Algorithm::Auto if planar::applies(cloud, job) => {
            points <= SHARED_PLANAR_POINTS * masks.clamp(5, LANES)
        }
        Algorithm::Auto => {
            let edges = match Plan::new(cloud, job, job.memory_limit)? {
                Plan::ClosePairs(close) => close.len(),
                _ => pair_count(points),
            };
            // With a cap, a table's wide sets still pay at a lower density than for one subset.
            let fits = link::dense_bytes(points, edges) <= job.memory_limit;
            fits && masks > 2 && edges >= pair_count(points) / 256
        }
    })
}

fn count_alone(
    cloud: &Cloud,
    mask: &[bool],
    threshold: f64,
    job: &Job,
) -> Result<[usize; 2], Error> {
    let subset = cloud.select((0..mask.len() as u32).filter(|&point| mask[point as usize]));
    let (intervals, _) = match Plan::new(&subset, job, job.memory_limit)? {
        Plan::Planar => planar::run(subset, job, threshold)?,
        plan => plan.run(subset, job)?,
    };
    Ok(intervals.count_above(threshold, job.cap))
}
