//! The molecules around one leaf of detections, side by side, so that all are weighed at once.

use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use persist_topo_kernels::simd;

const LANES: usize = 16;
/// A Gaussian is taken as this many squarings of a parabola, and as 0 beyond this squared distance.
const SQUARINGS: u32 = 6;
const MAX_DISTANCE2: f32 = 38.0;

/// Lengths are in typical errors, from the leaf's middle.
#[derive(Clone, Copy)]
struct Block<const D: usize> {
    axes: [[f32; LANES]; D],
    sharpness: [f32; LANES],
    peaks: [f32; LANES],
    /// Each lane's weight up to and with this block.
    running: [f32; LANES],
}

pub(super) struct Nearby<const D: usize> {
    blocks: Vec<Block<D>>,
    ids: Vec<u32>,
    /// Where each molecule is in `ids`, if it is there.
    index_of: Vec<u32>,
    level: Level,
}

impl<const D: usize> Nearby<D> {
    /// For molecules whose ids are below this.
    pub(super) fn new(ids: usize) -> Self {
        Self { blocks: Vec::new(), ids: Vec::new(), index_of: vec![0; ids], level: simd::level() }
    }

    pub(super) fn len(&self) -> usize {
        self.ids.len()
    }

    pub(super) fn clear(&mut self) {
        self.blocks.clear();
        self.ids.clear();
    }

    /// Sets a molecule's weight at its own place. If it is not here yet, `shape` gives that place
    /// and its sharpness.
    #[inline]
    pub(super) fn set(&mut self, id: u32, peak: f32, shape: impl FnOnce() -> ([f32; D], f32)) {
        let mut index = self.index_of[id as usize] as usize;
        if self.ids.get(index) != Some(&id) {
            index = self.ids.len();
            self.ids.push(id);
            self.index_of[id as usize] = index as u32;
            if index.is_multiple_of(LANES) {
                let none = [0.0; LANES];
                let empty = Block { axes: [none; D], sharpness: none, peaks: none, running: none };
                self.blocks.push(empty);
            }
            let (block, (place, sharpness)) = (&mut self.blocks[index / LANES], shape());
            (0..D).for_each(|k| block.axes[k][index % LANES] = place[k]);
            block.sharpness[index % LANES] = sharpness;
        }
        self.blocks[index / LANES].peaks[index % LANES] = peak;
    }

    /// The molecule that a uniform number picks, each by its weight at a place, or `None` by `other`.
    #[inline]
    pub(super) fn choose(&mut self, at: [f32; D], other: f32, uniform: f32) -> Option<u32> {
        let (level, blocks) = (self.level, &mut self.blocks[..]);
        dispatch!(level, simd => weigh(simd, blocks, at));
        let (sums, mut total) = (self.blocks.last()?.running, 0.0);
        let ends = sums.map(|sum| {
            total += sum;
            total
        });
        let drawn = uniform * (total + other);
        let lane = ends.iter().filter(|&&end| end <= drawn).count();
        let before = ends.get(lane.wrapping_sub(1)).unwrap_or(&0.0);
        // Rounding must not carry the draw past the lane's last weight.
        let within = (drawn - before).min(sums.get(lane)?.next_down());
        let block = self.blocks.iter().filter(|block| block.running[lane] <= within).count();
        self.ids.get(LANES * block + lane).copied()
    }
}

#[inline(always)]
fn weigh<S: Simd, const D: usize>(simd: S, blocks: &mut [Block<D>], at: [f32; D]) {
    let [zero, one] = [f32x16::splat(simd, 0.0), f32x16::splat(simd, 1.0)];
    let mut sums = zero;
    for block in blocks {
        let mut distance2 = zero;
        for (axis, &at) in block.axes.iter().zip(&at) {
            let offset = f32x16::from_slice(simd, axis) - at;
            distance2 += offset * offset;
        }
        distance2 *= f32x16::from_slice(simd, &block.sharpness);
        let step = distance2 * (0.5 / (1 << SQUARINGS) as f32);
        let parabola = one - step * (one - step * 0.5);
        let mut value =
            distance2.simd_lt(f32x16::splat(simd, MAX_DISTANCE2)).select(parabola, zero);
        for _ in 0..SQUARINGS {
            value *= value;
        }
        sums += value * f32x16::from_slice(simd, &block.peaks);
        sums.store_slice(&mut block.running);
    }
}

#[cfg(test)]
mod tests {
    use persist_topo_kernels::stream;
    use rand::RngExt;

    use super::*;

    #[test]
    fn each_molecule_is_chosen_as_often_as_its_weight_says() {
        simd::for_each_level(|| {
            let (mut rng, mut nearby, mut weights) =
                (stream(1, 0), Nearby::<3>::new(40), Vec::new());
            for id in 0..40 {
                let place: [f32; 3] = std::array::from_fn(|_| rng.random_range(-2.0..2.0));
                let (peak, sharpness) = ((id % 4) as f32, rng.random_range(0.5..2.0));
                nearby.set(id, 9.0, || (place, sharpness));
                nearby.set(id, peak, || unreachable!());
                let distance2: f32 = place.iter().map(|v| (v - 0.5) * (v - 0.5)).sum();
                weights.push(peak * (-0.5 * sharpness * distance2).exp());
            }
            weights.push(2.0);
            let (mut counts, draws) = ([0; 41], 20_000);
            for draw in 0..draws {
                let chosen = nearby.choose([0.5; 3], 2.0, draw as f32 / draws as f32);
                counts[chosen.unwrap_or(40) as usize] += 1;
            }
            let scale = draws as f32 / weights.iter().sum::<f32>();
            for (count, weight) in counts.into_iter().zip(weights) {
                let allowed = if weight > 0.0 { 1.5 + 2e-3 * count as f32 } else { 0.0 };
                assert!((count as f32 - scale * weight).abs() <= allowed, "{count}, {weight}");
            }
        });
    }
}
