//! Permutations, and the order in which ToMATo takes points.

use std::cmp::Ordering;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use persist_topo_core::bits::ordered_bits;
use rayon::prelude::*;

use crate::GRAIN;

/// `value(0)`, `value(1)` and so on, in parallel.
pub(crate) fn tabulate<T: Send>(len: usize, value: impl Fn(usize) -> T + Sync + Send) -> Vec<T> {
    let mut values = crate::memory::with_capacity(len);
    (0..len).into_par_iter().with_min_len(GRAIN).map(value).collect_into_vec(&mut values);
    values
}

/// Calls `visit` with each index, in parallel.
pub(crate) fn for_each_index(len: usize, visit: impl Fn(usize) + Sync + Send) {
    (0..len).into_par_iter().with_min_len(GRAIN).for_each(visit);
}

/// The inverse of a permutation.
pub(crate) fn invert(len: usize, image: impl Fn(usize) -> u32 + Sync) -> Vec<u32> {
    let inverse = tabulate(len, |_| AtomicU32::new(0));
    for_each_index(len, |i| inverse[image(i) as usize].store(i as u32, Relaxed));
    inverse.into_iter().map(AtomicU32::into_inner).collect()
}

/// Sorts one part on each thread with the standard library's sort, which is faster than rayon's.
pub(crate) fn sort<T: Ord + Send>(items: &mut [T]) {
    fn in_parts<T: Ord + Send>(items: &mut [T], parts: usize) {
        if parts < 2 || items.len() < 4 * GRAIN {
            return items.sort_unstable();
        }
        let (low, _, high) = items.select_nth_unstable(items.len() / parts * (parts / 2));
        rayon::join(|| in_parts(low, parts / 2), || in_parts(high, parts - parts / 2));
    }
    in_parts(items, rayon::current_num_threads());
}

/// An integer that orders as the number does, with both zeros equal.
fn unsigned_key(value: f64) -> u64 {
    ordered_bits(value + 0.0) as u64 ^ 1 << 63
}

/// The slots by falling density, then by rising `x`, then by `tie_break`, which must agree with `x`.
pub(crate) fn by_falling_density(
    density: &[f64],
    x: impl Fn(usize) -> f64 + Sync,
    tie_break: impl Fn(usize, usize) -> Ordering + Sync,
) -> Vec<u32> {
    // One integer holds the density, the leading bits of x and the slot, so the sort follows no
    // pointers. Only the points that it cannot tell apart are compared in full.
    let slot_bits = density.len().next_power_of_two().ilog2();
    let slot = |key: u128| key as usize & ((1 << slot_bits) - 1);
    let mut keys = tabulate(density.len(), |slot| {
        let low = unsigned_key(x(slot)) >> slot_bits << slot_bits | slot as u64;
        u128::from(!unsigned_key(density[slot])) << 64 | u128::from(low)
    });
    sort(&mut keys);
    let settle = |tied: &mut [u128]| {
        tied.sort_unstable_by(|&a, &b| tie_break(slot(a), slot(b)));
    };
    let tied = |a: &u128, b: &u128| (a ^ b) >> slot_bits == 0;
    if keys.len() < GRAIN {
        keys.chunk_by_mut(tied).for_each(settle);
    } else {
        keys.par_chunk_by_mut(tied).for_each(settle);
    }
    tabulate(keys.len(), |rank| slot(keys[rank]) as u32)
}
