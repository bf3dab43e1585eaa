//! Any space, searched by reading the weights from a few points at a time to all the others.

use std::array::from_fn;

use fearless_simd::{dispatch, f64x8, prelude::*};
use persist_topo_kernels::bits::bits;
use persist_topo_kernels::simd::level;
use rayon::prelude::*;

use super::key::Key;
use super::metric::{Metric, Search, Survey, any_in_lune};
use crate::Error;
use crate::job::{Job, LISTING};

/// So many points are scanned together, each in one lane.
pub(super) const LANES: usize = 16;
/// The nearest neighbours that are tried in all lanes at once.
const WITNESSES: usize = 6;

/// Aligned so that no load straddles two cache lines.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Lanes(pub [f64; LANES]);

impl Lanes {
    const INFINITY: Self = Self([f64::INFINITY; LANES]);

    #[inline(always)]
    fn halves<S: Simd>(&self, simd: S) -> [f64x8<S>; 2] {
        [f64x8::from_slice(simd, &self.0[..8]), f64x8::from_slice(simd, &self.0[8..])]
    }

    /// Keeps the smaller value in each lane.
    #[inline(always)]
    fn lower<S: Simd>(&mut self, simd: S, other: &Self) {
        let ([a, b], [c, d]) = (self.halves(simd), other.halves(simd));
        a.min(c).store_slice(&mut self.0[..8]);
        b.min(d).store_slice(&mut self.0[8..]);
    }

    /// A bit for each lane that is at most the other's.
    #[inline(always)]
    fn at_most<S: Simd>(&self, simd: S, other: &Self) -> u64 {
        let ([a, b], [c, d]) = (self.halves(simd), other.halves(simd));
        a.simd_le(c).to_bitmask() | b.simd_le(d).to_bitmask() << 8
    }
}

/// A space that can be scanned. The provided methods take one weight at a time.
pub(super) trait Scan: Metric {
    /// The weights from one point to [`LANES`] others from `first` on. Any will do past the last.
    #[inline(always)]
    fn run(&self, point: usize, first: usize) -> [f64; LANES] {
        from_fn(|lane| self.weight(point, (first + lane).min(self.points() - 1)))
    }

    /// Writes the weights from every point to these.
    #[inline(always)]
    fn fill(&self, points: [usize; LANES], block: &mut [Lanes]) {
        for (other, weights) in block.iter_mut().enumerate() {
            weights.0 = points.map(|point| self.weight(point, other));
        }
    }
}

impl<S: Scan> Search for S {
    fn nearest(&self, point: usize, count: usize) -> Vec<Key> {
        let mut row = vec![Lanes::INFINITY; self.points().div_ceil(LANES)];
        let [list] = dispatch!(level(), simd => {
            for (at, weights) in row.iter_mut().enumerate() {
                weights.0 = self.run(point, at * LANES);
            }
            nearest(simd, &row, self.points(), [point], count)
        });
        list
    }

    /// A point's weights include those from the neighbours of every earlier point.
    fn survey(&self, limit: f64, job: &Job) -> Result<Survey, Error> {
        let points = self.points();
        let threads = job.threads(points / LANES, 0, size_of::<Lanes>() * points);
        let mut blocks = vec![vec![Lanes::INFINITY; points]; threads];
        let (mut lists, mut candidates) = (Vec::new(), Vec::new());
        for start in (0..points).step_by(threads * LANES) {
            job.report(LISTING, start, points)?;
            let held = size_of::<Key>() * candidates.capacity();
            job.check_memory(held, 2 * held)?;
            let firsts = (start..points).into_par_iter().step_by(LANES);
            lists.par_extend(firsts.clone().zip(&mut blocks).flat_map_iter(|(first, block)| {
                let own = from_fn(|lane| (first + lane) % points);
                dispatch!(level(), _simd => self.fill(own, block));
                dispatch!(level(), simd => nearest(simd, block, points, own, self.first_count()))
            }));
            lists.truncate(points);
            candidates.par_extend(firsts.zip(&blocks).flat_map_iter(|(first, block)| {
                dispatch!(level(), simd => to_earlier(simd, self, first, block, &lists, limit))
            }));
        }
        Ok(Survey { lists, candidates })
    }
}

/// The edges from the points of a block to earlier ones, but for those that are beyond `limit` or
/// have a listed neighbour in their lune.
#[inline(always)]
fn to_earlier<S: Simd>(
    simd: S,
    space: &impl Metric,
    first: usize,
    block: &[Lanes],
    lists: &[Vec<Key>],
    limit: f64,
) -> Vec<Key> {
    let (mut found, end) = (Vec::new(), block.len().min(first + LANES));
    for (other, (list, weights)) in lists[..end].iter().zip(block).enumerate() {
        let (mut sides, mut reach) = (Lanes::INFINITY, 0.0);
        for near in list.iter().take(WITNESSES) {
            sides.lower(simd, &block[near.other_end(other)]);
            reach = near.weight();
        }
        let missed = weights.at_most(simd, &sides) | weights.at_most(simd, &Lanes([reach; LANES]));
        for lane in bits(missed & weights.at_most(simd, &Lanes([limit; LANES]))) {
            let point = first + lane;
            let from_block = |near: usize| Key::edge(block[near].0[lane], point, near);
            let edge = from_block(other);
            if (other + 1..end).contains(&point)
                && !any_in_lune(edge, other, list, from_block)
                && !any_in_lune(edge, point, &lists[point], |near| space.edge(near, other))
            {
                found.push(edge);
            }
        }
    }
    found
}

/// The first `count` edges of `N` points. The block has their weights from each of `len` others in turn.
#[inline(always)]
fn nearest<S: Simd, const N: usize>(
    simd: S,
    block: &[Lanes],
    len: usize,
    points: [usize; N],
    count: usize,
) -> [Vec<Key>; N] {
    // The least weights of many groups, of which one is the point's own, give a close bound.
    let mut least = vec![Lanes::INFINITY; (3 * count * N).div_ceil(LANES)];
    for entries in block[..len * N / LANES].chunks(least.len()) {
        for (least, weights) in least.iter_mut().zip(entries) {
            least.lower(simd, weights);
        }
    }
    let at = |block: &[Lanes], index: usize| block[index / LANES].0[index % LANES];
    let bounds: [f64; N] = from_fn(|own| {
        let mut least: Vec<_> =
            (0..3 * count).map(|group| at(&least, group * N + own).to_bits()).collect();
        f64::from_bits(*least.select_nth_unstable(count).1)
    });
    let bounds = Lanes(from_fn(|lane| bounds[lane % N]));
    let mut lists: [_; N] = from_fn(|_| Vec::with_capacity(3 * count / 2));
    for (word, entries) in block.chunks(64 / LANES).enumerate() {
        let mut close = 0;
        for (entry, weights) in entries.iter().enumerate() {
            close |= weights.at_most(simd, &bounds) << (entry * LANES);
        }
        for index in bits(close).map(|bit| 64 * word + bit) {
            let (other, own) = (index / N, index % N);
            if other != points[own] && other < len {
                lists[own].push(Key::edge(at(block, index), points[own], other));
            }
        }
    }
    lists.map(|mut list| {
        list.sort_unstable();
        list[..count.min(list.len())].to_vec()
    })
}
