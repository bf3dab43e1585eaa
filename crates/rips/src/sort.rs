//! A radix sort of edges by length. The order of ties does not depend on the threads.

use std::ops::Range;

use persist_topo_kernels::{Buckets, in_batches, split_lengths};
use rayon::prelude::*;

use crate::edge::Edge;

/// Other numbers of edges are sorted by comparison.
const RADIX: Range<usize> = 96..1 << 21;
/// More edges are first scattered into buckets that fit the cache.
const MIN_EDGES_FOR_BUCKETS: usize = 1 << 14;
const BUCKET_LEN: usize = 1 << 10;
const MAX_BUCKETS: usize = 1 << 11;
const EDGES_PER_TASK: usize = 1 << 16;

pub(crate) fn sorted(mut edges: Vec<Edge>) -> Vec<Edge> {
    if edges.len() < MIN_EDGES_FOR_BUCKETS {
        sort(None, &mut edges, &mut Vec::new());
        return edges;
    }
    let buckets = (edges.len() / BUCKET_LEN).min(MAX_BUCKETS);
    let ranges = edges.par_chunks(EDGES_PER_TASK).map(range);
    let scale =
        Scale::new(ranges.reduce(|| range(&[]), |a, b| [a[0].min(b[0]), a[1].max(b[1])]), buckets);
    let (mut scattered, sizes) = {
        let counted = Buckets::new(edges.len(), buckets, |at| scale.key(&edges[at]));
        (counted.scatter(Edge::START, |at| edges[at]), counted.sizes().collect::<Vec<_>>())
    };

    // Ending where they began frees the newer allocation, which the next one can then grow from.
    let min_per_task = EDGES_PER_TASK * buckets / edges.len();
    let homes = split_lengths(&mut edges, sizes.iter().copied());
    let buckets: Vec<_> = split_lengths(&mut scattered, sizes.iter().copied()).zip(homes).collect();
    let buckets = buckets.into_par_iter().with_min_len(min_per_task).with_max_len(16);
    buckets.for_each_init(Vec::new, |spare, (bucket, home)| sort(Some(bucket), home, spare));
    edges
}

/// The least and greatest length, as bits.
fn range(edges: &[Edge]) -> [u64; 2] {
    let bits = edges.iter().map(|edge| edge.length.to_bits());
    bits.fold([u64::MAX, 0], |[least, greatest], bits| [least.min(bits), greatest.max(bits)])
}

/// Rounds a range of lengths to a number of keys, keeping their order.
#[derive(Clone, Copy)]
struct Scale {
    least: f64,
    factor: f64,
}

impl Scale {
    fn new(range: [u64; 2], keys: usize) -> Self {
        let (least, greatest) = (f64::from_bits(range[0]), f64::from_bits(range[1]));
        Self { least, factor: ((keys - 1) as f64 / (greatest - least)).min(f64::MAX) }
    }

    #[inline(always)]
    fn key(self, edge: &Edge) -> usize {
        // Adding 2^52 leaves the nearest integer in the low bits, which is cheaper than a cast.
        ((edge.length - self.least) * self.factor + (1u64 << 52) as f64).to_bits() as u32 as usize
    }
}

/// Two passes on a rounded length, and then the few edges that it does not tell apart. The
/// edges are sorted where they are, unless they come from a `bucket`.
fn sort(bucket: Option<&[Edge]>, edges: &mut [Edge], spare: &mut Vec<Edge>) {
    let (exact, from) = (|edge: &Edge| edge.length.to_bits(), bucket.unwrap_or(edges));
    if !RADIX.contains(&from.len()) || from.is_sorted_by_key(exact) {
        if let Some(bucket) = bucket {
            edges.copy_from_slice(bucket);
        }
        // Only a bucket made large by outliers is too long, and sorting in place spares its memory.
        return if edges.len() < RADIX.end {
            edges.sort_by_key(exact)
        } else {
            edges.par_sort_unstable_by_key(|edge| (exact(edge), edge.ends))
        };
    }
    let bits = from.len().ilog2() / 2 + 3;
    let (scale, low_bits) = (Scale::new(range(from), 1 << (2 * bits)), (1 << bits) - 1);
    let mut counts = vec![0u32; 2 << bits];
    let (low, high) = counts.split_at_mut(1 << bits);
    for key in from.iter().map(|edge| scale.key(edge)) {
        low[key & low_bits] += 1;
        high[key >> bits] += 1;
    }
    spare.resize(spare.len().max(from.len()), Edge::START);
    let spare = &mut spare[..from.len()];
    scatter(from, spare, low, |edge| scale.key(edge) & low_bits);
    scatter(spare, edges, high, |edge| scale.key(edge) >> bits);

    let mut next = 1;
    while let Some(found) = edges[next - 1..].windows(2).position(|w| w[0].length > w[1].length) {
        let at = next + found;
        let same_key = |edge: &&Edge| scale.key(edge) == scale.key(&edges[at]);
        let start = at - edges[..at].iter().rev().take_while(same_key).count();
        next = at + edges[at..].iter().take_while(same_key).count();
        edges[start..next].sort_by_key(exact);
    }
}

/// One pass of a radix sort, given how many edges have each digit.
#[inline(always)]
fn scatter(from: &[Edge], to: &mut [Edge], counts: &mut [u32], digit: impl Fn(&Edge) -> usize) {
    let mut start = 0;
    for count in counts.iter_mut() {
        start += std::mem::replace(count, start);
    }
    in_batches(
        0..from.len(),
        |at| {
            let count = &mut counts[digit(&from[at])];
            *count += 1;
            *count as usize - 1
        },
        |place, at| to[place] = from[at],
    );
}
