//! Tipping shells from the expressing wells alone, for a whole tile at a time.
//!
//! A radius changes by no more than its centre moves. So the radius at a tile's centre splits the
//! expressing wells into those inside all of the tile's balls, those outside all, and a few
//! *candidates*. A bisection on rounded 16-bit weights then proposes each well's shell among the
//! candidates, and exact sums confirm it.

use fearless_simd::{f32x16, i16x16, i32x16, i64x4, mask16x16, prelude::*, u16x16};

use super::Shells;
use super::tables::{STEPS_PER_SPACING, Tables};
use super::tiles::{LANES, Tiles};
use super::weights::Weights;
use crate::site::Geometry;

/// The bits of a rounded weight that the mass takes up, which leaves room to saturate above it.
const ROUNDED_BITS: u32 = 15;
/// Bisection steps that cover any distance to a tile's centre.
const CENTRE_STEPS: u32 = 9;
/// More steps than the rounding error of two single-precision distances.
const SLACK: f64 = 0.01;
/// The tiles of work between asking for a tile's counts and reading them.
const LAG: usize = 4;

#[derive(Default)]
pub(super) struct SparseSearch {
    /// The expressing wells.
    sources: Vec<Source>,
    /// For each eight sources, the sum of the words of each subset.
    subset_words: Vec<[i64; 256]>,
    /// The sources as seen from [`LANES`] tile centres.
    from_centres: Vec<Seen>,
    /// For each [`LANES`] sources and each tile: a bit for those inside, and for the candidates.
    classes: Vec<[[u16; LANES]; 2]>,
    /// The candidates as seen from one tile's sites.
    candidates: Vec<Seen>,
    /// Each slot's tipping shell, as a row of its tile's counts.
    count_rows: Vec<[u16; LANES]>,
}

#[derive(Clone, Copy)]
struct Source {
    site: [i16; 2],
    rounded: u16,
    word: i64,
}

#[derive(Clone, Copy)]
#[repr(align(32))]
struct Seen {
    distances: [i16; LANES],
    /// The weight, rounded up, in every lane.
    rounded: [u16; LANES],
    word: [i64; 4],
}

impl Source {
    #[inline(always)]
    fn seen(&self, distances: [i16; LANES]) -> Seen {
        Seen { distances, rounded: [self.rounded; LANES], word: [self.word; 4] }
    }
}

impl Seen {
    #[inline(always)]
    fn rounded_nearer<S: Simd>(&self, simd: S, limit: i16x16<S>) -> u16x16<S> {
        let nearer = i16x16::load_array_ref(simd, &self.distances).simd_lt(limit);
        u16x16::load_array_ref(simd, &self.rounded) & nearer.to_vector().cast_unsigned()
    }
}

impl SparseSearch {
    #[inline(always)]
    pub(super) fn run<S: Simd>(
        &mut self,
        simd: S,
        tiles: &Tiles,
        tables: &Tables,
        weights: &Weights,
        shells: &mut Shells,
    ) {
        let shift = weights.threshold.ilog2() + 1 - ROUNDED_BITS.min(weights.threshold.ilog2() + 1);
        self.load(tables, weights, shift);
        let steps: [_; LANES] = std::array::from_fn(|lane| tiles.step_to(lane));
        let lane_q = i16x16::load_array(simd, steps.map(|step| step.q as i16));
        let lane_r = i16x16::load_array(simd, steps.map(|step| step.r as i16));
        let skew = i16x16::splat(simd, -(tiles.kind.skew() as i16));

        self.count_rows.resize(tiles.corners.len(), [0; LANES]);
        for (batch, centres) in tables.centres.iter().enumerate() {
            let [near, far] = self.classify(simd, tables, weights, centres, shift);
            for tile in batch * LANES..tiles.corners.len().min((batch + 1) * LANES) {
                let [corner_q, corner_r] = tables.sites[tile * LANES];
                let (site_q, site_r) = (lane_q + corner_q, lane_r + corner_r);
                let (lane, mut inside) = (tile % LANES, 0);
                self.candidates.clear();
                for (chunk, [inner, unsure]) in self.classes.iter().enumerate() {
                    let [low, high] = inner[lane].to_le_bytes().map(usize::from);
                    inside +=
                        self.subset_words[2 * chunk][low] + self.subset_words[2 * chunk + 1][high];
                    let mut bits = unsure[lane];
                    while bits != 0 {
                        let source = &self.sources[chunk * LANES + bits.trailing_zeros() as usize];
                        let (q, r) = (site_q - source.site[0], site_r - source.site[1]);
                        self.candidates
                            .push(source.seen((q * (q + (r & skew)) + r * r).to_array()));
                        bits &= bits - 1;
                    }
                }

                let least = ((f64::from(near[lane]) - SLACK) / STEPS_PER_SPACING
                    - tables.tile_radius)
                    .max(0.0);
                let most = f64::from(far[lane] + 1) / STEPS_PER_SPACING + tables.tile_radius;
                let least = (least * least) as i32;
                let most = ((most * most) as i32).min(tables.shell_of.len() as i32);
                let needed = weights.threshold - inside;
                let steps = ((most - least) | 1).ilog2() + 1;
                let proposed =
                    bisect(simd, &self.candidates, (needed >> shift) as u16, least as i16, steps);
                let (squared, nearer, through) = confirm(simd, &self.candidates, proposed, needed);
                let slots = tile * LANES..(tile + 1) * LANES;
                shells.squared[slots.clone()]
                    .iter_mut()
                    .zip(squared)
                    .for_each(|(stored, found)| *stored = found.into());
                let (stored_inside, stored_through) =
                    (&mut shells.inside[slots.clone()], &mut shells.through[slots]);
                let (rows, counts) =
                    (&mut self.count_rows[tile], &tables.counts[tile * tables.shells..]);
                for lane in 0..LANES {
                    stored_inside[lane] = inside + nearer[lane];
                    stored_through[lane] = inside + through[lane];
                    rows[lane] = tables.shell_of[squared[lane] as usize];
                    prefetch(counts, usize::from(rows[lane]));
                }
                if let Some(asked) = tile.checked_sub(LAG / 2) {
                    // Half of the next rows came with those, and asking for all at once stalls.
                    let counts = &tables.counts[asked * tables.shells..];
                    self.count_rows[asked]
                        .iter()
                        .for_each(|&row| prefetch(counts, usize::from(row) + 1));
                }
                if let Some(arrived) = tile.checked_sub(LAG) {
                    self.add_counts(tables, arrived, shells);
                }
            }
        }
        for tile in tiles.corners.len().saturating_sub(LAG)..tiles.corners.len() {
            self.add_counts(tables, tile, shells);
        }
    }

    #[inline(always)]
    fn add_counts(&self, tables: &Tables, tile: usize, shells: &mut Shells) {
        let counts = &tables.counts[tile * tables.shells..];
        let inside = &mut shells.inside[tile * LANES..][..LANES];
        let through = &mut shells.through[tile * LANES..][..LANES];
        for (lane, row) in self.count_rows[tile].into_iter().enumerate() {
            through[lane] += i64::from(counts[usize::from(row) + 1][lane]);
            inside[lane] += i64::from(counts[usize::from(row)][lane]);
        }
    }

    #[inline(always)]
    fn load(&mut self, tables: &Tables, weights: &Weights, shift: u32) {
        self.sources.clear();
        self.sources.extend(weights.iter().map(|(slot, word)| Source {
            site: tables.sites[slot],
            rounded: ((word >> shift) + 1).min(u16::MAX.into()) as u16,
            word,
        }));
        self.subset_words.resize(2 * self.sources.len().div_ceil(LANES), [0; 256]);
        for (words, sums) in weights.words.chunks(8).zip(&mut self.subset_words) {
            for (bit, word) in words.iter().enumerate() {
                let (without, with) = sums.split_at_mut(1 << bit);
                with.iter_mut().zip(without).for_each(|(with, without)| *with = *without + word);
            }
        }
    }

    /// Bounds the radius at each of [`LANES`] tile centres, and sorts the sources into `classes`.
    #[inline(always)]
    fn classify<S: Simd>(
        &mut self,
        simd: S,
        tables: &Tables,
        weights: &Weights,
        [xs, ys]: &[[f32; LANES]; 2],
        shift: u32,
    ) -> [[i16; LANES]; 2] {
        self.from_centres.clear();
        for (source, &slot) in self.sources.iter().zip(&weights.slots) {
            let [x, y] = tables.points[slot as usize];
            let (x, y) =
                (f32x16::load_array_ref(simd, xs) - x, f32x16::load_array_ref(simd, ys) - y);
            let (low, high) = (x * x + y * y).sqrt().to_int::<i32x16<S>>().split();
            self.from_centres.push(source.seen(low.relaxed_narrow(high).to_array()));
        }
        // Rounding adds at most 1 for each source.
        let needed = (weights.threshold >> shift) as u16;
        let near = bisect(simd, &self.from_centres, needed, 0, CENTRE_STEPS);
        let certain = needed + self.sources.len() as u16 + 1;
        let far = bisect(simd, &self.from_centres, certain, 0, CENTRE_STEPS);
        let margin = (2.0 * tables.tile_radius * STEPS_PER_SPACING + SLACK) as i16 + 1;

        self.classes.clear();
        for chunk in self.from_centres.chunks(LANES) {
            let (mut inner, mut within) = (i16x16::splat(simd, 0), i16x16::splat(simd, 0));
            for seen in chunk.iter().rev() {
                let distances = i16x16::load_array_ref(simd, &seen.distances);
                inner = inner + inner - distances.simd_lt(near - margin).to_vector();
                within = within + within - distances.simd_lt(far + margin + 1).to_vector();
            }
            self.classes.push([
                inner.cast_unsigned().to_array(),
                (within ^ inner).cast_unsigned().to_array(),
            ]);
        }
        [near.to_array(), far.to_array()]
    }
}

/// In each lane, the least distance from `least` on within which the rounded weights reach
/// `needed`. Weights are rounded up, so this is never past the true distance.
#[inline(always)]
fn bisect<S: Simd>(simd: S, sources: &[Seen], needed: u16, least: i16, steps: u32) -> i16x16<S> {
    let mut found = i16x16::splat(simd, least);
    for step in (0..steps).rev() {
        let trial = found + (1 << step);
        found = rounded_nearer(simd, sources, trial).simd_lt(needed).select(trial, found);
    }
    found
}

/// In each lane, the rounded weight of the sources nearer than `limit`.
#[inline(always)]
fn rounded_nearer<S: Simd>(simd: S, sources: &[Seen], limit: i16x16<S>) -> u16x16<S> {
    // Two sums, so that each addition need not wait for the last.
    let (pairs, odd) = sources.as_chunks::<2>();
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

/// Moves each lane outwards until its exact weight reaches `needed`, which it nearly always does at
/// once. Gives the squared distances, and the words nearer than and up to them.
#[inline(always)]
fn confirm<S: Simd>(
    simd: S,
    candidates: &[Seen],
    mut squared: i16x16<S>,
    needed: i64,
) -> ([i16; LANES], [i64; LANES], [i64; LANES]) {
    loop {
        let through = words_nearer(simd, candidates, squared + 1);
        let mut short = 0;
        for (quarter, words) in through.as_chunks::<4>().0.iter().enumerate() {
            short |=
                i64x4::load_array_ref(simd, words).simd_lt(needed).to_bitmask() << (4 * quarter);
        }
        if short == 0 {
            return (squared.to_array(), words_nearer(simd, candidates, squared), through);
        }
        let mut next = i16x16::splat(simd, i16::MAX);
        for seen in candidates {
            let distances = i16x16::load_array_ref(simd, &seen.distances);
            next = distances.simd_gt(squared).select(next.min(distances), next);
        }
        squared = mask16x16::from_bitmask(simd, short).select(next, squared);
    }
}

/// In each lane, the exact sum of the words of the candidates nearer than `limit`.
#[inline(always)]
fn words_nearer<S: Simd>(simd: S, candidates: &[Seen], limit: i16x16<S>) -> [i64; LANES] {
    let mut sums = [i64x4::splat(simd, 0); 4];
    for seen in candidates {
        let nearer = i16x16::load_array_ref(simd, &seen.distances).simd_lt(limit).to_vector();
        let word = i64x4::load_array_ref(simd, &seen.word);
        for (part, sum) in sums.iter_mut().enumerate() {
            // Spreads lanes part, part + 4, part + 8 and part + 12 over 64 bits each.
            let spread: [u8; 32] = std::array::from_fn(|byte| ((byte & 8) + 2 * part) as u8);
            *sum += word & nearer.swizzle_dyn_within_blocks(spread).bitcast::<i64x4<S>>();
        }
    }
    let mut words = [0; LANES];
    for (part, sum) in sums.iter().enumerate() {
        for (quarter, word) in sum.to_array().into_iter().enumerate() {
            words[4 * quarter + part] = word;
        }
    }
    words
}

/// Starts loading a row of counts, which is rarely in the cache.
#[inline(always)]
fn prefetch(counts: &[[u16; LANES]], row: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE, and a prefetch cannot fault at any address.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(counts.as_ptr().wrapping_add(row).cast());
    }
    let _ = (counts, row);
}
