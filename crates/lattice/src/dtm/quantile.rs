//! A weighted quantile of distances: the one at which some wells reach a target, from 16 centres
//! at once.
//!
//! Rounded 16-bit weights propose a distance for each lane, and exact sums confirm it.

use fearless_simd::{i16x16, i64x4, mask16x16, prelude::*, u16x16, u32x8};

use super::tally::Tally;
use super::tiles::{LANES, SIDE, transposed};

/// The largest distance that a lane may hold.
pub(super) const MAX_DISTANCE: i16 = 32_000;
/// Up to this many wells, trying each one's distance beats a bisection.
const MAX_LINEAR_SEARCH: usize = 7;
/// A target is rounded to this many bits, and the weights with it.
const ROUNDED_BITS: u32 = u16::BITS;

/// A well that carries a tally. 16-bit values are held duplicated, since 32 bits broadcast straight
/// from memory.
#[derive(Clone, Copy, Default)]
#[repr(C, align(32))]
pub(super) struct Source {
    pub(super) tally: Tally,
    pub(super) point: [f32; 2],
    /// The low bits of `q` and `r`.
    site: [u32; 2],
    /// The weight, as [`Target::round`] last left it.
    rounded: u32,
    pub(super) well: u32,
}

/// One well's distance from each lane's centre.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub(super) struct Distances {
    /// Anything that orders the wells as their distances do, in [`transposed`] lanes.
    pub(super) lanes: [i16; LANES],
    pub(super) source: Source,
}

/// The tally that is still to be reached.
#[derive(Clone, Copy)]
pub(super) struct Target {
    tally: Tally,
    /// The low bits that rounding drops.
    shift: u32,
}

/// Tallies for each lane, row by row: that is, not transposed.
pub(super) type TallyRows<S> = [i64x4<S>; SIDE];

/// In each lane, a distance, and the wells nearer than it and no further than it.
pub(super) struct Quantiles<S: Simd> {
    pub(super) distances: i16x16<S>,
    pub(super) nearer: TallyRows<S>,
    pub(super) through: TallyRows<S>,
}

impl Source {
    pub(super) fn new(well: u32, site: [i16; 2], point: [f32; 2], tally: Tally) -> Self {
        Self { tally, point, site: site.map(|axis| duplicated(axis as u16)), rounded: 0, well }
    }

    #[inline(always)]
    pub(super) fn site<S: Simd>(&self, simd: S) -> [i16x16<S>; 2] {
        [u32x8::splat(simd, self.site[0]).bitcast(), u32x8::splat(simd, self.site[1]).bitcast()]
    }
}

#[inline(always)]
fn duplicated(value: u16) -> u32 {
    u32::from(value) << u16::BITS | u32::from(value)
}

impl Distances {
    #[inline(always)]
    pub(super) fn load<S: Simd>(&self, simd: S) -> i16x16<S> {
        i16x16::load_array_ref(simd, &self.lanes)
    }

    #[inline(always)]
    fn rounded_nearer<S: Simd>(&self, simd: S, limit: i16x16<S>) -> u16x16<S> {
        let nearer = self.load(simd).simd_lt(limit).to_vector();
        (nearer.bitcast::<u32x8<S>>() & self.source.rounded).bitcast()
    }
}

impl Target {
    #[inline(always)]
    pub(super) fn new(tally: Tally) -> Self {
        Self { tally, shift: (tally.bits() | 1 << ROUNDED_BITS).ilog2() + 1 - ROUNDED_BITS }
    }

    /// What is left after `tally`, rounded as before.
    #[inline(always)]
    pub(super) fn less(self, tally: Tally) -> Self {
        Self { tally: self.tally - tally, ..self }
    }

    #[inline(always)]
    pub(super) fn round(self, source: &mut Source) {
        let nearest = ((source.tally.bits() >> (self.shift - 1)) + 1) >> 1;
        source.rounded = duplicated(nearest.min(u16::MAX.into()) as u16);
    }

    /// In each lane, the distance at which the wells reach the target. It is found fastest if it is
    /// from 0 to `max`.
    #[inline(always)]
    pub(super) fn quantiles<S: Simd>(self, simd: S, wells: &[Distances], max: i16) -> Quantiles<S> {
        let mut distances = self.propose(simd, wells, max);
        loop {
            let [nearer, through] = tallies_nearer(simd, wells, [distances, distances + 1]);
            // The sign is set where `nearer` is short of the target and `through` is not.
            let mut exact = i64x4::splat(simd, -1);
            for row in 0..SIDE {
                exact &= (nearer[row] - self.tally.bits()) & !(through[row] - self.tally.bits());
            }
            if exact.simd_lt(0).all_true() {
                return Quantiles { distances, nearer, through };
            }
            distances = self.correct(simd, wells, &Quantiles { distances, nearer, through });
        }
    }

    /// The quantiles of the rounded weights.
    #[inline(always)]
    fn propose<S: Simd>(self, simd: S, wells: &[Distances], max: i16) -> i16x16<S> {
        let rounded = u16x16::splat(simd, (self.tally.bits() >> self.shift) as u16);
        if wells.len() <= MAX_LINEAR_SEARCH {
            let mut found = i16x16::splat(simd, MAX_DISTANCE);
            for trial in wells.iter().map(|well| well.load(simd)) {
                let short = rounded_nearer(simd, wells, trial + 1).simd_lt(rounded);
                found = short.select(found, found.min(trial));
            }
            return found;
        }
        let mut found = i16x16::splat(simd, 0);
        for step in (0..=(max | 1).ilog2()).rev() {
            let trial = found + (1 << step);
            found = rounded_nearer(simd, wells, trial).simd_lt(rounded).select(trial, found);
        }
        found.min(MAX_DISTANCE)
    }

    /// Moves each wrong lane to the next well's distance, inwards or outwards.
    #[inline(always)]
    fn correct<S: Simd>(self, simd: S, wells: &[Distances], found: &Quantiles<S>) -> i16x16<S> {
        let at = found.distances;
        let (mut last, mut next) =
            (i16x16::splat(simd, i16::MIN), i16x16::splat(simd, MAX_DISTANCE));
        for distances in wells.iter().map(|well| well.load(simd)) {
            last = distances.simd_lt(at).select(last.max(distances), last);
            next = distances.simd_gt(at).select(next.min(distances), next);
        }
        let inwards = self.short(simd, &found.nearer).select(at, last);
        self.short(simd, &found.through).select(next, inwards)
    }

    /// The lanes that fall short of the target.
    #[inline(always)]
    fn short<S: Simd>(self, simd: S, tallies: &TallyRows<S>) -> mask16x16<S> {
        let mut bits = 0;
        for (lane, tally) in flatten(tallies).into_iter().enumerate() {
            bits |= u64::from(tally < self.tally) << transposed(lane);
        }
        mask16x16::from_bitmask(simd, bits)
    }
}

#[inline(always)]
pub(super) fn flatten<S: Simd>(tallies: &TallyRows<S>) -> [Tally; LANES] {
    let mut flat = [Tally::ZERO; LANES];
    for (row, tallies) in flat.as_chunks_mut().0.iter_mut().zip(tallies) {
        Tally::store_row(*tallies, row);
    }
    flat
}

/// In each lane, the rounded weight of the wells nearer than `limit`.
#[inline(always)]
fn rounded_nearer<S: Simd>(simd: S, wells: &[Distances], limit: i16x16<S>) -> u16x16<S> {
    // Two sums, so that each addition need not wait for the last.
    let (pairs, odd) = wells.as_chunks::<2>();
    let (mut sum, mut other) = (u16x16::splat(simd, 0), u16x16::splat(simd, 0));
    for [a, b] in pairs {
        sum = sum.saturating_add(a.rounded_nearer(simd, limit));
        other = other.saturating_add(b.rounded_nearer(simd, limit));
    }
    for well in odd {
        sum = sum.saturating_add(well.rounded_nearer(simd, limit));
    }
    sum.saturating_add(other)
}

/// For each limit, the exact sums of the tallies of the wells nearer than it.
#[inline(always)]
pub(super) fn tallies_nearer<S: Simd, const N: usize>(
    simd: S,
    wells: &[Distances],
    limits: [i16x16<S>; N],
) -> [TallyRows<S>; N] {
    let mut sums = [[i64x4::splat(simd, 0); SIDE]; N];
    for well in wells {
        for (limit, sums) in limits.iter().zip(&mut sums) {
            let nearer = well.load(simd).simd_lt(*limit).to_vector();
            for (row, sum) in sums.iter_mut().enumerate() {
                *sum += spread(nearer, row) & well.source.tally.bits();
            }
        }
    }
    sums
}

/// One row's lanes in 64 bits each, filled out with their low bytes. Lanes are transposed so that
/// this is one shuffle.
#[inline(always)]
pub(super) fn spread<S: Simd>(lanes: i16x16<S>, row: usize) -> i64x4<S> {
    let bytes: [u8; 32] =
        std::array::from_fn(|byte| ((byte & 8) + usize::from(byte % 8 == 1) + 2 * row) as u8);
    lanes.swizzle_dyn_within_blocks(bytes).bitcast()
}
