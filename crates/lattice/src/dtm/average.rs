//! From a tipping shell to the mean squared distance on the infinite lattice.

use fearless_simd::{f64x4, i64x4, mask64x4, prelude::*};
use persist_topo_core::LatticeKind;

use super::Shells;
use super::tiles::{LANES, SIDE, Tiles};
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

    /// The sum of the squared distances of the k nearest sites, for each k.
    pub(super) fn sums(&self) -> Vec<i64> {
        (0..)
            .zip(&self.0)
            .map(|(k, &[squared, shortfall])| k * squared as i64 - shortfall as i64)
            .collect()
    }

    /// The mean of the squared distances of the k nearest sites. It rises with k from 1 on.
    #[inline]
    pub(super) fn mean(&self, k: f64) -> f64 {
        let [squared, shortfall] = self.0[k as usize];
        squared - shortfall / k
    }
}

/// Writes each slot's k: the wells inside its shell, and those that it takes from the shell.
#[inline(always)]
pub(super) fn write_k<S: Simd>(
    simd: S,
    tiles: &Tiles,
    weights: &Weights,
    shells: &Shells,
    levels: &mut [f64],
) {
    let words =
        shells.inside.as_chunks::<LANES>().0.iter().zip(shells.through.as_chunks::<LANES>().0);
    let levels = levels.as_chunks_mut::<LANES>().0.iter_mut().zip(&tiles.filled);
    let (target, count_bits) = (f64x4::splat(simd, weights.target), weights.count_bits);
    let least_share = f64::from(u8::from(weights.heaviest_first));
    let missing = f64x4::splat(simd, f64::INFINITY);
    for ((inside, through), (levels, &filled)) in words.zip(levels) {
        for row in 0..SIDE {
            let inside = i64x4::load_array_ref(simd, &inside.as_chunks().0[row]);
            let shell = i64x4::load_array_ref(simd, &through.as_chunks().0[row]) - inside;
            let (weight, count) = unpack(simd, inside, count_bits);
            let (shell_weight, shell_count) = unpack(simd, shell, count_bits);
            // Empty slots may hold no shell at all, so the divisor is kept above 0.
            let share = ((target - weight) / shell_weight.max(1.0)).min(1.0).max(least_share);
            let k = (count + shell_count * share).max(1.0);
            let filled = mask64x4::from_bitmask(simd, (filled >> (row * SIDE)).into());
            filled.select(k, missing).store_array(&mut levels.as_chunks_mut().0[row]);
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
