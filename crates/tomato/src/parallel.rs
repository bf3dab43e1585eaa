//! Filling, permuting and sorting arrays in parallel.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

pub(crate) use persist_topo_kernels::memory::tabulate;
use rayon::prelude::*;

use crate::GRAIN;

/// Calls `visit` with each index.
pub(crate) fn for_each_index(len: usize, visit: impl Fn(usize) + Sync + Send) {
    (0..len.div_ceil(GRAIN)).into_par_iter().for_each(|block| {
        for i in block * GRAIN..len.min((block + 1) * GRAIN) {
            visit(i);
        }
    });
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

/// A stable counting sort of the indices below `len`.
pub(crate) struct Buckets<F> {
    bucket_of: F,
    len: usize,
    /// The indices are dealt out in blocks of this many.
    block: usize,
    /// For each block, how many of its indices each bucket gets.
    shares: Vec<Vec<u32>>,
    /// Where each bucket starts, and where the last ends.
    pub(crate) starts: Vec<usize>,
}

impl<F: Fn(usize) -> usize + Sync> Buckets<F> {
    pub(crate) fn new(len: usize, buckets: usize, bucket_of: F) -> Self {
        let block = len.div_ceil(4 * rayon::current_num_threads()).max(GRAIN).max(16 * buckets);
        let count = |at: usize| {
            let mut shares = vec![0; buckets];
            (at * block..len.min((at + 1) * block)).for_each(|i| shares[bucket_of(i)] += 1);
            shares
        };
        let shares: Vec<Vec<u32>> = (0..len.div_ceil(block)).into_par_iter().map(count).collect();
        let mut starts = vec![0; buckets + 1];
        for bucket in 0..buckets {
            let size: u32 = shares.iter().map(|shares| shares[bucket]).sum();
            starts[bucket + 1] = starts[bucket] + size as usize;
        }
        Self { bucket_of, len, block, shares, starts }
    }

    /// The values of the indices, bucket by bucket.
    pub(crate) fn deal<T: Copy + Send + Sync>(
        &self,
        blank: T,
        value: impl Fn(usize) -> T + Sync,
    ) -> Vec<T> {
        let (mut values, buckets) = (tabulate(self.len, |_| blank), self.starts.len() - 1);
        let mut rest = &mut values[..];
        let mut places: Vec<_> = self.shares.iter().map(|_| Vec::with_capacity(buckets)).collect();
        for bucket in 0..buckets {
            for (places, shares) in places.iter_mut().zip(&self.shares) {
                let share = rest.split_off_mut(..shares[bucket] as usize);
                places.push(share.expect("the shares sum to the length").iter_mut());
            }
        }
        places.into_par_iter().enumerate().for_each(|(at, mut places)| {
            for i in at * self.block..self.len.min((at + 1) * self.block) {
                *places[(self.bucket_of)(i)].next().expect("each index was counted") = value(i);
            }
        });
        values
    }
}
