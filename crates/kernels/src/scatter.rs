//! The parallel scatter of items into buckets.

use std::ops::Range;

use rayon::prelude::*;

use crate::memory::tabulate;

/// Fewer indices are scattered sooner than another thread wakes.
const MIN_BLOCK: usize = 1 << 15;

/// A stable counting sort of the indices below a length, which must fit 32 bits.
///
/// ```
/// use persist_topo_kernels::Buckets;
///
/// let buckets = Buckets::new(100_000, 3, |index| index % 3);
/// assert_eq!(buckets.starts, [0, 33_334, 66_667, 100_000]);
/// let expected = (0..3).flat_map(|first| (first..100_000).step_by(3));
/// assert!(buckets.scatter(0, |index| index).into_iter().eq(expected));
/// ```
#[derive(Debug)]
pub struct Buckets<F> {
    bucket_of: F,
    len: usize,
    /// One task scatters this many indices.
    block: usize,
    /// For each block, how many of its indices each bucket gets.
    histograms: Vec<Vec<u32>>,
    /// Where each bucket starts, and where the last ends.
    pub starts: Vec<usize>,
}

impl<F: Fn(usize) -> usize + Sync> Buckets<F> {
    /// Counts the indices of each bucket.
    pub fn new(len: usize, buckets: usize, bucket_of: F) -> Self {
        let block = len.div_ceil(4 * rayon::current_num_threads()).max(MIN_BLOCK).max(16 * buckets);
        let count = |at: usize| {
            let mut counts = vec![0; buckets];
            (at * block..len.min((at + 1) * block)).for_each(|i| counts[bucket_of(i)] += 1);
            counts
        };
        let histograms: Vec<Vec<u32>> =
            (0..len.div_ceil(block)).into_par_iter().map(count).collect();
        let mut starts = vec![0; buckets + 1];
        for bucket in 0..buckets {
            let size: u32 = histograms.iter().map(|counts| counts[bucket]).sum();
            starts[bucket + 1] = starts[bucket] + size as usize;
        }
        Self { bucket_of, len, block, histograms, starts }
    }

    /// The number of indices in each bucket.
    pub fn sizes(&self) -> impl Iterator<Item = usize> + Clone {
        self.starts.windows(2).map(|ends| ends[1] - ends[0])
    }

    /// The values of the indices, bucket by bucket. Any `blank` will do; it is overwritten.
    pub fn scatter<T: Copy + Send + Sync>(
        &self,
        blank: T,
        value: impl Fn(usize) -> T + Sync,
    ) -> Vec<T> {
        let (mut values, buckets) = (tabulate(self.len, |_| blank), self.starts.len() - 1);
        // Each block fills its own stretch of every bucket.
        let blocks = self.histograms.len();
        let mut places: Vec<_> = (0..blocks).map(|_| Vec::with_capacity(buckets)).collect();
        let of_bucket =
            |bucket| self.histograms.iter().map(move |counts: &Vec<u32>| counts[bucket]);
        let lengths = (0..buckets).flat_map(of_bucket).map(|count: u32| count as usize);
        for (stretch, block) in split_lengths(&mut values, lengths).zip((0..blocks).cycle()) {
            places[block].push(stretch.iter_mut());
        }
        places.into_par_iter().enumerate().for_each(|(at, mut places)| {
            in_batches(
                at * self.block..self.len.min((at + 1) * self.block),
                |i| places[(self.bucket_of)(i)].next().expect("each index was counted"),
                |place, i| *place = value(i),
            );
        });
        values
    }
}

/// Consecutive parts of these lengths.
pub fn split_lengths<T>(
    mut items: &mut [T],
    lengths: impl IntoIterator<Item = usize>,
) -> impl Iterator<Item = &mut [T]> {
    lengths.into_iter().map(move |len| items.split_off_mut(..len).expect("the lengths fit"))
}

/// Calls `put(place(i), i)` for each index, but finds several places before it stores any, so that
/// the processor need not wait for one item's address to read the next one's counter.
#[inline(always)]
pub fn in_batches<P>(
    indices: Range<usize>,
    mut place: impl FnMut(usize) -> P,
    mut put: impl FnMut(P, usize),
) {
    let mut i = indices.start;
    while i + 4 <= indices.end {
        let places = (place(i), place(i + 1), place(i + 2), place(i + 3));
        put(places.0, i);
        put(places.1, i + 1);
        put(places.2, i + 2);
        put(places.3, i + 3);
        i += 4;
    }
    (i..indices.end).for_each(|i| put(place(i), i));
}
