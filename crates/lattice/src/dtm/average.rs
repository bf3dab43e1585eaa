//! From a boundary shell to the mean squared distance on the infinite lattice.

use fearless_simd::{f64x4, mask64x4, prelude::*};
use persist_topo_core::LatticeKind;

use super::shells::Shells;
use super::tally::Tally;
use super::tiles::{LANES, SIDE, Tiles};
use super::weights::Weights;
use crate::site::Geometry;

/// A disc of squared radius s holds at least about 3.1 s sites.
const MIN_SITES_PER_SQUARED_RADIUS: i64 = 3;
/// Added to the squared radius, for small discs that hold fewer.
const SMALL_DISC_MARGIN: i64 = 16;

/// For each whole k, the squared distance `d` of site k + 1, and `k * d` less the sum over the
/// first k sites. Between k and k + 1 the mean is then `d - shortfall / k`.
pub(super) struct Averages(Vec<[f64; 2]>);

impl Averages {
    pub(super) fn new(kind: LatticeKind, wells: usize) -> Self {
        let orbits = kind.orbits(wells as i64 / MIN_SITES_PER_SQUARED_RADIUS + SMALL_DISC_MARGIN);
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
    let tallies =
        shells.inside.as_chunks::<LANES>().0.iter().zip(shells.through.as_chunks::<LANES>().0);
    let levels = levels.as_chunks_mut::<LANES>().0.iter_mut().zip(&tiles.filled);
    let (target, packing) = (f64x4::splat(simd, weights.target), weights.packing);
    let min_share = f64::from(u8::from(weights.heaviest_first));
    let missing = f64x4::splat(simd, f64::INFINITY);
    for ((inside, through), (levels, &filled)) in tallies.zip(levels) {
        for row in 0..SIDE {
            let inside = Tally::load_row(simd, &inside.as_chunks().0[row]);
            let shell = Tally::load_row(simd, &through.as_chunks().0[row]) - inside;
            let (weight, count) = packing.unpack(simd, inside);
            let (shell_weight, shell_count) = packing.unpack(simd, shell);
            // Empty slots may hold no shell at all, so the divisor is kept above 0.
            let share = ((target - weight) / shell_weight.max(1.0)).min(1.0).max(min_share);
            let k = (count + shell_count * share).max(1.0);
            let filled = mask64x4::from_bitmask(simd, (filled >> (row * SIDE)).into());
            filled.select(k, missing).store_array(&mut levels.as_chunks_mut().0[row]);
        }
    }
}
