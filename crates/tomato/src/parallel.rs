//! Filling, permuting and sorting arrays in parallel.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use persist_topo_core::Cancelled;
pub(crate) use persist_topo_kernels::memory::tabulate;
use rayon::prelude::*;

use crate::GRAIN;
use crate::stage::Stage;

/// Calls `visit` with each index.
pub(crate) fn for_each_index(len: usize, visit: impl Fn(usize) + Sync + Send) {
    (0..len.div_ceil(GRAIN)).into_par_iter().for_each(|block| {
        for i in block * GRAIN..len.min((block + 1) * GRAIN) {
            visit(i);
        }
    });
}

/// `value(0)`, `value(1)` and so on, as one stage.
pub(crate) fn map_slots(
    len: usize,
    stage: &Stage,
    value: impl Fn(usize) -> u32 + Sync,
) -> Result<Vec<u32>, Cancelled> {
    let mut values = tabulate(len, |_| 0);
    values.par_chunks_mut(GRAIN).enumerate().try_for_each(|(block, values)| {
        values.iter_mut().zip(block * GRAIN..).for_each(|(place, slot)| *place = value(slot));
        stage.advance(values.len(), len)
    })?;
    Ok(values)
}

/// The array that has `value(i)` at `places[i]`, which must be a permutation.
pub(crate) fn scatter(places: &[u32], value: impl Fn(usize) -> u32 + Sync) -> Vec<u32> {
    let values = tabulate(places.len(), |_| AtomicU32::new(0));
    for_each_index(places.len(), |i| values[places[i] as usize].store(value(i), Relaxed));
    values.into_iter().map(AtomicU32::into_inner).collect()
}

/// As [`scatter`], for real numbers.
pub(crate) fn scatter_reals(places: &[u32], value: impl Fn(usize) -> f64 + Sync) -> Vec<f64> {
    let values = tabulate(places.len(), |_| AtomicU64::new(0));
    for_each_index(places.len(), |i| values[places[i] as usize].store(value(i).to_bits(), Relaxed));
    values.into_iter().map(|bits| f64::from_bits(bits.into_inner())).collect()
}

/// Sorts `parts` parts at once with the standard library's sort, which is faster than rayon's.
pub(crate) fn sort<T: Ord + Send>(items: &mut [T], parts: usize) {
    if parts < 2 || items.len() < 4 * GRAIN {
        return items.sort_unstable();
    }
    let (low, _, high) = items.select_nth_unstable(items.len() / parts * (parts / 2));
    rayon::join(|| sort(low, parts / 2), || sort(high, parts - parts / 2));
}
