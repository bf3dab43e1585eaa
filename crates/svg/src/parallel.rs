//! Work on every feature, with results that do not depend on the number of threads.

use std::sync::atomic::{AtomicUsize, Ordering};

use persist_topo_core::FeatureColumn;
use rayon::prelude::*;

use crate::Error;

/// Features are summed in this many parts whatever the number of threads, so that rounding is fixed.
pub(crate) const PARTS: usize = 8;

/// `work` on each feature, in order, or its error for the earliest feature that has one.
///
/// Each thread makes its scratch space once, since that is as large as the section.
pub(crate) fn map_features<S, T: Send>(
    features: usize,
    scratch: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, usize) -> Result<T, Error> + Sync,
) -> Result<Vec<T>, Error> {
    let next = AtomicUsize::new(0);
    let worker = |_| {
        let (mut space, mut done) = (None, Vec::new());
        loop {
            let feature = next.fetch_add(1, Ordering::Relaxed);
            if feature >= features {
                return done;
            }
            let result = work(space.get_or_insert_with(&scratch), feature);
            if result.is_err() {
                next.store(features, Ordering::Relaxed);
            }
            done.push((feature, result));
        }
    };
    let workers = rayon::current_num_threads().min(features);
    let mut done: Vec<_> = (0..workers).into_par_iter().flat_map_iter(worker).collect();
    done.sort_unstable_by_key(|(feature, _)| *feature);
    done.into_iter().map(|(_, result)| result).collect()
}

/// What `add` adds to each well for each feature. It is lent a column to read into.
pub(crate) fn sum_by_well(
    wells: usize,
    features: usize,
    add: impl Fn(usize, &mut FeatureColumn, &mut [f64]) -> Result<(), Error> + Sync,
) -> Result<Vec<f64>, Error> {
    let parts = map_features(PARTS, FeatureColumn::default, |column, part| {
        let mut sums = vec![0.0; wells];
        (part..features).step_by(PARTS).try_for_each(|feature| add(feature, column, &mut sums))?;
        Ok(sums)
    })?;
    Ok((0..wells).map(|well| parts.iter().map(|sums| sums[well]).sum()).collect())
}
