//! From a tipping shell to the mean squared distance on the infinite lattice.

use fearless_simd::{f64x2, f64x4, i64x4, mask64x4, prelude::*};
use persist_topo_core::LatticeKind;

use super::Shells;
use super::tiles::Tiles;
use super::weights::Weights;
use crate::site::Geometry;

/// Adding this to a float from 0 to 2^52 leaves its whole part in the low bits.
const WHOLE: f64 = (1u64 << 52) as f64;

/// For each whole k, the squared distance `d` of site k + 1, and `k * d` less the sum over the
/// first k sites. Between k and k + 1 the mean is then `d - shortfall / k`.
pub(super) struct Averages(Vec<[f64; 2]>);

impl Averages {
    pub(super) fn new(kind: LatticeKind, wells: usize) -> Self {
        // A disc of squared radius s holds at least about 3.1 s sites.
        let orbits = kind.orbits(wells as i64 / 3 + 16);
        let distances = orbits.iter().flat_map(|orbit| std::iter::repeat_n(orbit.0, kind.degree()));
        let mut sum = 0;
        let entry = |(k, squared): (i64, i64)| {
            let shortfall = k * squared - sum;
            sum += squared;
            [squared as f64, shortfall as f64]
        };
        Self((0..=wells as i64).zip(std::iter::once(0).chain(distances)).map(entry).collect())
    }

    /// The sum of the squared distances of the k nearest sites.
    #[inline]
    pub(super) fn sum(&self, k: i64) -> f64 {
        let [squared, shortfall] = self.0[k as usize];
        k as f64 * squared - shortfall
    }

    /// Writes each slot's value, with the tipping shell shared in proportion.
    #[inline(always)]
    pub(super) fn shared<S: Simd>(
        &self,
        simd: S,
        tiles: &Tiles,
        weights: &Weights,
        shells: &Shells,
        levels: &mut [f64],
    ) {
        let levels = levels[..tiles.slots()].as_chunks_mut::<4>().0;
        let words = shells.inside.as_chunks::<4>().0.iter().zip(shells.through.as_chunks::<4>().0);
        let (target, count_bits) = (f64x4::splat(simd, weights.target), weights.count_bits);
        for ((inside, through), k) in words.zip(&mut *levels) {
            let inside = i64x4::load_array_ref(simd, inside);
            let (weight, count) = unpack(simd, inside, count_bits);
            let (shell_weight, shell_count) =
                unpack(simd, i64x4::load_array_ref(simd, through) - inside, count_bits);
            // Empty slots may hold no shell at all, so the divisor is kept above 0.
            let share = (target - weight) / shell_weight.max(1.0);
            (count + shell_count * share.min(1.0)).max(1.0).store_array(k);
        }
        // A second pass, so that the two divisions and the look-up do not wait on one another.
        let Some(last) = self.0.len().checked_sub(1) else { return };
        let (entries, missing) = (&self.0[..=last], f64x4::splat(simd, f64::INFINITY));
        for (quarter, levels) in levels.iter_mut().enumerate() {
            let floors = (f64x4::load_array_ref(simd, levels).floor() + WHOLE).to_bits().to_array();
            let entry = |lane: usize| &entries[(floors[lane] as u32 as usize).min(last)];
            let first = f64x2::load_array_ref(simd, entry(0))
                .combine(f64x2::load_array_ref(simd, entry(1)));
            let second = f64x2::load_array_ref(simd, entry(2))
                .combine(f64x2::load_array_ref(simd, entry(3)));
            let (squared, shortfall) = first.deinterleave(second);
            let filled = mask64x4::from_bitmask(
                simd,
                (tiles.filled[quarter / 4] >> (quarter % 4 * 4)).into(),
            );
            filled
                .select(squared - shortfall / f64x4::load_array_ref(simd, levels), missing)
                .store_array(levels);
        }
    }
}

/// The weights and the counts of four words.
#[inline(always)]
fn unpack<S: Simd>(simd: S, words: i64x4<S>, count_bits: u32) -> (f64x4<S>, f64x4<S>) {
    let whole = f64x4::splat(simd, WHOLE);
    let words = words.cast_unsigned();
    let bits = WHOLE.to_bits();
    let weight = ((words >> count_bits) | bits).bitcast::<f64x4<S>>() - whole;
    let count = ((words & ((1 << count_bits) - 1)) | bits).bitcast::<f64x4<S>>() - whole;
    (weight, count)
}
