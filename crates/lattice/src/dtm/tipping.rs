//! The distance at which some weighted wells reach a mass, from 16 places at once.
//!
//! Rounded 16-bit weights propose a distance for each lane, and exact sums confirm it.

use fearless_simd::{i16x16, i64x4, mask16x16, prelude::*, u16x16, u32x8};

use super::tiles::{LANES, SIDE, transposed};

/// The largest distance that a lane may hold.
pub(super) const FARTHEST: i16 = 32_000;
/// Up to this many wells, trying each one's distance beats a bisection.
const FEW: usize = 7;

/// A well that carries a word. 16-bit values are held twice, since 32 bits broadcast straight
/// from memory.
#[derive(Clone, Copy, Default)]
#[repr(C, align(32))]
pub(super) struct Source {
    pub(super) word: i64,
    pub(super) point: [f32; 2],
    /// The low bits of `q` and `r`.
    site: [u32; 2],
    rounded: u32,
    pub(super) well: u32,
}

/// One well as seen from each lane's place.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub(super) struct Seen {
    /// Anything that orders the wells as their distances do, in [`transposed`] lanes.
    pub(super) distances: [i16; LANES],
    pub(super) source: Source,
}

/// The word that is still to be reached.
#[derive(Clone, Copy)]
pub(super) struct Need {
    word: i64,
    /// The low bits that rounding drops.
    shift: u32,
}

/// Words for each lane, row by row: that is, not transposed.
pub(super) type Words<S> = [i64x4<S>; SIDE];

pub(super) struct Tips<S: Simd> {
    pub(super) distances: i16x16<S>,
    pub(super) nearer: Words<S>,
    pub(super) through: Words<S>,
}

impl Source {
    pub(super) fn new(well: u32, site: [i16; 2], point: [f32; 2], word: i64) -> Self {
        Self { word, point, site: site.map(|axis| twice(axis as u16)), rounded: 0, well }
    }

    #[inline(always)]
    pub(super) fn site<S: Simd>(&self, simd: S) -> [i16x16<S>; 2] {
        [u32x8::splat(simd, self.site[0]).bitcast(), u32x8::splat(simd, self.site[1]).bitcast()]
    }
}

#[inline(always)]
fn twice(value: u16) -> u32 {
    u32::from(value) << 16 | u32::from(value)
}

impl Seen {
    #[inline(always)]
    pub(super) fn distances<S: Simd>(&self, simd: S) -> i16x16<S> {
        i16x16::load_array_ref(simd, &self.distances)
    }

    #[inline(always)]
    fn rounded_nearer<S: Simd>(&self, simd: S, limit: i16x16<S>) -> u16x16<S> {
        let nearer = self.distances(simd).simd_lt(limit).to_vector();
        (nearer.bitcast::<u32x8<S>>() & self.source.rounded).bitcast()
    }
}

impl Need {
    #[inline(always)]
    pub(super) fn new(word: i64) -> Self {
        Self { word, shift: (word | 1 << 16).ilog2() - 15 }
    }

    /// What is left after `word`, rounded as before.
    #[inline(always)]
    pub(super) fn less(self, word: i64) -> Self {
        Self { word: self.word - word, ..self }
    }

    #[inline(always)]
    pub(super) fn round(self, source: &mut Source) {
        let nearest = ((source.word >> (self.shift - 1)) + 1) >> 1;
        source.rounded = twice(nearest.min(u16::MAX.into()) as u16);
    }

    /// In each lane, the distance at which the wells reach the need. It is found fastest if it is
    /// from 0 to `most`.
    #[inline(always)]
    pub(super) fn tips<S: Simd>(self, simd: S, wells: &[Seen], most: i16) -> Tips<S> {
        let mut distances = self.propose(simd, wells, most);
        loop {
            let [nearer, through] = words_nearer(simd, wells, [distances, distances + 1]);
            let mut right = i64x4::splat(simd, -1);
            for row in 0..SIDE {
                right &= (nearer[row] - self.word) & !(through[row] - self.word);
            }
            if right.simd_lt(0).all_true() {
                return Tips { distances, nearer, through };
            }
            distances = self.correct(simd, wells, &Tips { distances, nearer, through });
        }
    }

    #[inline(always)]
    fn propose<S: Simd>(self, simd: S, wells: &[Seen], most: i16) -> i16x16<S> {
        let rounded = u16x16::splat(simd, (self.word >> self.shift) as u16);
        if wells.len() <= FEW {
            let mut found = i16x16::splat(simd, FARTHEST);
            for trial in wells.iter().map(|seen| seen.distances(simd)) {
                let short = rounded_nearer(simd, wells, trial + 1).simd_lt(rounded);
                found = short.select(found, found.min(trial));
            }
            return found;
        }
        let mut found = i16x16::splat(simd, 0);
        for step in (0..=(most | 1).ilog2()).rev() {
            let trial = found + (1 << step);
            found = rounded_nearer(simd, wells, trial).simd_lt(rounded).select(trial, found);
        }
        found.min(FARTHEST)
    }

    /// Moves each wrong lane to the next well's distance, inwards or outwards.
    #[inline(always)]
    fn correct<S: Simd>(self, simd: S, wells: &[Seen], tips: &Tips<S>) -> i16x16<S> {
        let at = tips.distances;
        let (mut last, mut next) = (i16x16::splat(simd, i16::MIN), i16x16::splat(simd, FARTHEST));
        for distances in wells.iter().map(|seen| seen.distances(simd)) {
            last = distances.simd_lt(at).select(last.max(distances), last);
            next = distances.simd_gt(at).select(next.min(distances), next);
        }
        let inwards = self.short(simd, &tips.nearer).select(at, last);
        self.short(simd, &tips.through).select(next, inwards)
    }

    #[inline(always)]
    fn short<S: Simd>(self, simd: S, words: &Words<S>) -> mask16x16<S> {
        let mut bits = 0;
        for (lane, word) in flatten(words).into_iter().enumerate() {
            bits |= u64::from(word < self.word) << transposed(lane);
        }
        mask16x16::from_bitmask(simd, bits)
    }
}

#[inline(always)]
pub(super) fn flatten<S: Simd>(words: &Words<S>) -> [i64; LANES] {
    let mut flat = [0; LANES];
    for (row, words) in flat.as_chunks_mut().0.iter_mut().zip(words) {
        words.store_array(row);
    }
    flat
}

/// In each lane, the rounded weight of the wells nearer than `limit`.
#[inline(always)]
fn rounded_nearer<S: Simd>(simd: S, wells: &[Seen], limit: i16x16<S>) -> u16x16<S> {
    // Two sums, so that each addition need not wait for the last.
    let (pairs, odd) = wells.as_chunks::<2>();
    let (mut sum, mut other) = (u16x16::splat(simd, 0), u16x16::splat(simd, 0));
    for [a, b] in pairs {
        sum = sum.saturating_add(a.rounded_nearer(simd, limit));
        other = other.saturating_add(b.rounded_nearer(simd, limit));
    }
    for seen in odd {
        sum = sum.saturating_add(seen.rounded_nearer(simd, limit));
    }
    sum.saturating_add(other)
}

/// For each limit, the exact sums of the words of the wells nearer than it.
#[inline(always)]
pub(super) fn words_nearer<S: Simd, const N: usize>(
    simd: S,
    wells: &[Seen],
    limits: [i16x16<S>; N],
) -> [Words<S>; N] {
    let mut sums = [[i64x4::splat(simd, 0); SIDE]; N];
    for seen in wells {
        for (limit, sums) in limits.iter().zip(&mut sums) {
            let nearer = seen.distances(simd).simd_lt(*limit).to_vector();
            for (row, sum) in sums.iter_mut().enumerate() {
                *sum += spread(nearer, row) & seen.source.word;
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
