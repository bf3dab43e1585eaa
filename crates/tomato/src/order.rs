//! The order in which ToMATo takes points.

use std::cmp::Ordering;

use persist_topo_kernels::bits::sort_key;
use persist_topo_kernels::{Buckets, split_lengths};
use rayon::prelude::*;

use crate::GRAIN;
use crate::parallel::{scatter, sort};

/// The most buckets of the first pass, which writes to all of them at once.
const MAX_BUCKETS: usize = 4096;

/// The most slices of a level, and the size of the sample for each.
const SLICES: usize = 16;
const SAMPLE: usize = 16;

/// Runs this short are sorted by comparing their points in full.
const SHORT: usize = 8;

/// The density at each slot. Counts take half the room of other values.
pub(crate) enum Heights {
    Counts(Vec<u32>),
    Reals(Vec<f64>),
}

impl Heights {
    #[inline]
    pub(crate) fn at(&self, slot: usize) -> f64 {
        match self {
            Self::Counts(counts) => counts[slot].into(),
            Self::Reals(values) => values[slot],
        }
    }

    /// The slots by falling density, then as `tie_break` says, which must go by `x` first.
    pub(crate) fn order(
        &self,
        x: impl Fn(usize) -> f64 + Sync,
        tie_break: impl Fn(usize, usize) -> Ordering + Sync,
    ) -> Vec<u32> {
        let x = |slot| sort_key(x(slot));
        match self {
            Self::Counts(counts) => order_by(counts.len(), |s| (!counts[s]).into(), x, tie_break),
            Self::Reals(values) => order_by(values.len(), |s| !sort_key(values[s]), x, tie_break),
        }
    }

    /// Ranks the slots, given their [`order`](Self::order).
    pub(crate) fn into_ranking(self, order: Vec<u32>) -> Ranking {
        let density = match self {
            Self::Reals(values) => Lookup::BySlot(values),
            Self::Counts(counts) => {
                let (mut steps, mut end) = (Vec::new(), 0);
                while let Some(&first) = order.get(end) {
                    let count = counts[first as usize];
                    end += order[end..].partition_point(|&slot| counts[slot as usize] == count);
                    steps.push((end as u32, count));
                }
                Lookup::ByRank(steps)
            }
        };
        Ranking { rank: scatter(&order, |rank| rank as u32), density }
    }
}

/// Each slot's place in the order, and its density.
pub(crate) struct Ranking {
    pub(crate) rank: Vec<u32>,
    density: Lookup,
}

enum Lookup {
    BySlot(Vec<f64>),
    /// Each count that occurs, after the rank at which it ends. The ranks thus replace the counts.
    ByRank(Vec<(u32, u32)>),
}

impl Ranking {
    #[inline]
    pub(crate) fn density(&self, slot: usize) -> f64 {
        match &self.density {
            Lookup::BySlot(values) => values[slot],
            Lookup::ByRank(steps) => {
                let rank = self.rank[slot];
                steps[steps.partition_point(|&(end, _)| end <= rank)].1.into()
            }
        }
    }
}

/// The indices below `len` by `first`, then by `tie_break`, which must go by `second` first.
///
/// They are scattered into buckets by the leading bits of `first`. Only the buckets being sorted need
/// room for keys.
pub(crate) fn order_by(
    len: usize,
    first: impl Fn(usize) -> u64 + Sync,
    second: impl Fn(usize) -> u64 + Sync,
    tie_break: impl Fn(usize, usize) -> Ordering + Sync,
) -> Vec<u32> {
    let keys = (0..len).into_par_iter().with_min_len(GRAIN).map(|i| (first(i), first(i)));
    let extremes = keys.reduce_with(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    let Some((least, greatest)) = extremes else { return Vec::new() };
    let first = |i| first(i) - least;
    let width = u64::BITS - (greatest - least).leading_zeros();
    let max_buckets = (len / 16).clamp(2, MAX_BUCKETS);
    let shift = width.saturating_sub(max_buckets.ilog2());
    let levels = ((greatest - least) >> shift) as usize + 1;
    // If `first` leaves buckets to spare, quantiles of `second` divide each level further.
    let slices = if shift == 0 { (max_buckets / levels).min(len / GRAIN).min(SLICES) } else { 0 };
    let cuts = splitters(len, slices, &second);
    let count = levels * (cuts.len() + 1);
    let slice = |i| {
        let key = if cuts.is_empty() { 0 } else { second(i) };
        cuts.partition_point(|&cut| cut <= key)
    };
    let buckets =
        Buckets::new(len, count, |i| (first(i) >> shift) as usize * (cuts.len() + 1) + slice(i));
    let mut order = buckets.scatter(0, |i| i as u32);

    let index_bits = len.next_power_of_two().ilog2();
    let digits = Digits { len, index_bits, first: &first, second: &second, tie_break };
    // Skips the digits that are the same throughout a bucket.
    let digit = if shift == 0 { 2 } else { usize::from(shift + index_bits <= u64::BITS) };
    let runs: Vec<_> = split_lengths(&mut order, buckets.sizes()).collect();
    let together = if len < GRAIN { count } else { 1 };
    runs.into_par_iter().with_min_len(together).with_max_len(together).for_each(|run| {
        let mut keys: Vec<u64> = run.iter().map(|&i| i.into()).collect();
        digits.sort(&mut keys, digit);
        run.iter_mut().zip(keys).for_each(|(i, key)| *i = digits.index(key) as u32);
    });
    order
}

/// The keys that divide a sample of the indices into equal slices.
fn splitters(len: usize, slices: usize, key: impl Fn(usize) -> u64) -> Vec<u64> {
    let size = SAMPLE * slices;
    let mut sample: Vec<u64> = (0..size).map(|i| key(i * (len / size))).collect();
    sample.sort_unstable();
    sample.into_iter().step_by(SAMPLE).skip(1).collect()
}

/// Sorts integers that hold an index under one digit of its key, so that no pointers are followed.
struct Digits<F, S, T> {
    len: usize,
    index_bits: u32,
    first: F,
    second: S,
    tie_break: T,
}

impl<F, S, T> Digits<F, S, T>
where
    F: Fn(usize) -> u64 + Sync,
    S: Fn(usize) -> u64 + Sync,
    T: Fn(usize, usize) -> Ordering + Sync,
{
    #[inline]
    fn index(&self, key: u64) -> usize {
        (key & ((1 << self.index_bits) - 1)) as usize
    }

    /// A tight loop, so that many of its scattered reads are under way at once.
    fn load(&self, keys: &mut [u64], digit: impl Fn(usize) -> u64) {
        for key in keys {
            let index = self.index(*key);
            *key = digit(index) << self.index_bits | index as u64;
        }
    }

    /// Sorts keys that agree before `digit`. The digits are the top of `first`, its bottom, and the
    /// top of `second`.
    fn sort(&self, keys: &mut [u64], digit: usize) {
        let bits = self.index_bits;
        if keys.len() <= SHORT || digit > 2 {
            return keys.sort_unstable_by(|&a, &b| {
                let (a, b) = (self.index(a), self.index(b));
                (self.first)(a).cmp(&(self.first)(b)).then_with(|| (self.tie_break)(a, b))
            });
        }
        let load = |keys: &mut [u64]| match digit {
            0 => self.load(keys, |index| (self.first)(index) >> bits),
            1 => self.load(keys, &self.first),
            _ => self.load(keys, |index| (self.second)(index) >> bits),
        };
        let tied = |a: &u64, b: &u64| (a ^ b) >> bits == 0;
        let refine = |run: &mut [u64]| {
            if run.len() > 1 {
                self.sort(run, digit + 1);
            }
        };
        // A run is sorted in parallel only if it is much of the whole.
        let threads = rayon::current_num_threads();
        let parts = (2 * threads * keys.len()).div_ceil(self.len).min(threads);
        if parts > 1 && keys.len() > GRAIN {
            keys.par_chunks_mut(GRAIN).for_each(load);
            sort(keys, parts);
            keys.par_chunk_by_mut(tied).for_each(refine);
        } else {
            load(keys);
            keys.sort_unstable();
            keys.chunk_by_mut(tied).for_each(refine);
        }
    }
}

#[cfg(test)]
mod tests {
    use persist_topo_kernels::stream;
    use rand::RngExt;

    use super::*;

    #[test]
    fn the_order_is_that_of_a_plain_sort() {
        let mut rng = stream(1, 0);
        // Masks leave few distinct keys, which differ in high bits, low bits or both.
        let masks = [0, 7, 0xffff, 3 << 62 | 3, 1 << 63 | 0xf << 46 | 1, u64::MAX];
        for len in [0, 1, 2, 100, 20_000] {
            for (first, second) in masks.into_iter().flat_map(|a| masks.map(|b| (a, b))) {
                let mut draw = |mask: u64| rng.random::<u64>() & mask;
                let keys: Vec<_> = (0..len).map(|i| (draw(first), draw(second), !i)).collect();
                let mut expected: Vec<u32> = (0..len as u32).collect();
                expected.sort_unstable_by_key(|&i| keys[i as usize]);
                let tie_break = |a: usize, b: usize| keys[a].cmp(&keys[b]);
                assert!(order_by(len, |i| keys[i].0, |i| keys[i].1, tie_break) == expected);
            }
        }
    }
}
