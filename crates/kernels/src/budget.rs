//! Parallel work on items that together may need more memory than there is.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;

use crate::memory::has_room;

/// Threads plan on this fraction of the free memory. The rest is for the allocator's arenas and
/// for what the estimates miss.
const PLANNED_FRACTION: usize = 2;

/// Calls `work(index, bytes)` on each item, in parallel, and gives the results in order.
///
/// Items run from the largest of their `needs` down, and only as many at once as fit both `limit`
/// and the system's free memory. `bytes` is what an item may use: its share, or `limit` if it runs
/// alone. One that fails within a share, with an error that `lacks_memory`, is run again alone, so
/// the results do not depend on the number of threads. No thread ever waits for a lock.
///
/// ```
/// use persist_topo_kernels::map_within_budget;
///
/// let fits = |item: usize, bytes| if bytes < 10 * item { Err("no room") } else { Ok(item) };
/// assert_eq!(map_within_budget(&[1; 9], 80, fits, |_| true), Ok((0..9).collect()));
/// assert_eq!(map_within_budget(&[1; 9], 79, fits, |_| true), Err("no room"));
/// ```
///
/// # Errors
/// The first other error of `work`, after which no item is started.
pub fn map_within_budget<T: Send, E: Send>(
    needs: &[usize],
    limit: usize,
    work: impl Fn(usize, usize) -> Result<T, E> + Sync,
    lacks_memory: impl Fn(&E) -> bool + Sync,
) -> Result<Vec<T>, E> {
    if needs.len() < 2 {
        return (0..needs.len()).map(|item| work(item, limit)).collect();
    }
    let mut order: Vec<usize> = (0..needs.len()).collect();
    order.sort_by_key(|&item| Reverse(needs[item]));
    let threads = rayon::current_num_threads();
    let wanted = order.iter().take(threads).fold(0usize, |sum, &i| sum.saturating_add(needs[i]));
    let budget = budget(wanted.min(limit), limit);
    let fitting = |item: usize| (budget / needs[item].max(1)).clamp(1, threads);

    let (mut results, mut waiting) = (Vec::with_capacity(needs.len()), &order[..]);
    while let Some(&largest) = waiting.first() {
        // A wave ends where its items are small enough for twice the workers.
        let workers = fitting(largest);
        let more = (2 * workers).min(threads).max(workers + 1);
        let len = waiting.partition_point(|&item| fitting(item) < more).max(workers);
        let wave;
        (wave, waiting) = waiting.split_at(len.min(waiting.len()));
        let workers = workers.min(wave.len());
        let share = if workers == 1 { limit } else { budget / workers };
        let attempt = |item| match work(item, share) {
            Err(error) if workers > 1 && lacks_memory(&error) => Ok(None),
            outcome => outcome.map(Some),
        };
        for (item, result) in run_wave(wave, workers, attempt)? {
            results.push((item, result.map_or_else(|| work(item, limit), Ok)?));
        }
    }
    results.sort_unstable_by_key(|&(item, _)| item);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}

/// `limit`, if the system has ample room for the `wanted` bytes, or else as much as it has.
fn budget(wanted: usize, limit: usize) -> usize {
    let has_ample_room = |bytes: &usize| has_room(bytes.saturating_mul(PLANNED_FRACTION));
    let mut falling = std::iter::successors(Some(wanted), |bytes| Some(bytes / 8 * 7));
    falling.find(has_ample_room).filter(|&bytes| bytes < wanted).unwrap_or(limit)
}

/// The workers take the items from one queue.
fn run_wave<T: Send, E: Send>(
    items: &[usize],
    workers: usize,
    work: impl Fn(usize) -> Result<T, E> + Sync,
) -> Result<Vec<(usize, T)>, E> {
    let next = AtomicUsize::new(0);
    let worker = |_| {
        let mut done = Vec::new();
        while let Some(&item) = items.get(next.fetch_add(1, Relaxed)) {
            done.push((item, work(item).inspect_err(|_| next.store(items.len(), Relaxed))?));
        }
        Ok(done)
    };
    let done = (0..workers).into_par_iter().with_max_len(1).map(worker);
    Ok(done.collect::<Result<Vec<_>, E>>()?.into_iter().flatten().collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_items_under_way_never_pass_the_limit_together() {
        let needs: Vec<usize> =
            (0..200).map(|item| 1 + (item * 37 % 101) * (item % 5) / 4).collect();
        for threads in [1, 3, 16] {
            let (held, runs) = (AtomicUsize::new(0), AtomicUsize::new(0));
            let work = |item: usize, bytes: usize| {
                assert!(needs[item] <= bytes && held.fetch_add(bytes, Relaxed) + bytes <= 150);
                runs.fetch_add(1, Relaxed);
                std::thread::yield_now();
                held.fetch_sub(bytes, Relaxed);
                Ok::<_, ()>(item)
            };
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let results = pool.install(|| map_within_budget(&needs, 150, work, |()| true));
            assert_eq!((results, runs.into_inner()), (Ok((0..200).collect()), 200));
        }
    }
}
