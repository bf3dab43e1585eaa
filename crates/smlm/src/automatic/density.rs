//! A kernel density estimate on binned detections, and the places where it suggests a cluster.

use std::array::from_fn;
use std::ops::ControlFlow;

use persist_topo_kernels::GRAIN;
use persist_topo_kernels::kd_tree::{KdTree, Node};
use persist_topo_kernels::memory::tabulate;
use rayon::prelude::*;

use super::evidence::evidence;
use super::field::Field;
use super::gaussian::Gaussian;

/// The kernel's radius, in bandwidths. Its shape, (1 - d²)³, is close to a Gaussian's.
const SUPPORT: f64 = 3.0;
/// The side of a bin, in bandwidths.
const BIN: f64 = 0.8;
/// The most bins in a leaf, all of which take the kernel at once.
const LEAF: usize = 32;
/// The evidence that a seed needs, and the least distance between two in bandwidths.
const SEED_EVIDENCE: f64 = 2.5;
const SEED_SPACING: f64 = 2.5;

pub(super) struct Density<const D: usize> {
    /// The centroids of the occupied bins.
    pub(super) bins: KdTree<D>,
    /// Each point's bin, as a slot of `bins`.
    pub(super) bin_of: Vec<u32>,
    /// The kernel's sum at each bin, scaled to have the variance of a Poisson count.
    pub(super) counts: Vec<f64>,
    bandwidth: f64,
}

/// The centroid and the number of the points in each bin. It writes each point's bin to `bin_of`.
fn gather<const D: usize>(
    points: &[[f64; D]],
    side: f64,
    bin_of: &mut [u32],
) -> Vec<([f64; D], f64)> {
    let mut bins: Vec<([f64; D], f64)> = Vec::new();
    let mut seen = std::collections::HashMap::with_capacity(points.len());
    for (at, bin) in points.iter().zip(bin_of) {
        *bin = *seen.entry(at.map(|v| (v / side).floor() as i64)).or_insert(bins.len() as u32);
        if *bin as usize == bins.len() {
            bins.push((*at, 0.0));
        }
        let (centroid, count) = &mut bins[*bin as usize];
        *count += 1.0;
        *centroid = from_fn(|k| centroid[k] + (at[k] - centroid[k]) / *count);
    }
    bins
}

impl<const D: usize> Density<D> {
    /// The kernel's integral over that of its square.
    const PEAK: f64 = if D == 2 { 1.75 } else { 2.095 };
    /// The radius of the ball whose volume is the scaled kernel's integral, over the kernel's own.
    const EQUIVALENT_RADIUS: f64 = if D == 2 { 0.6614 } else { 0.6834 };

    /// The points must be in a k-d tree's order.
    pub(super) fn new(points: &[[f64; D]], bandwidth: f64) -> Self {
        // Bins are gathered within each block of points. A few are then split, which does no harm.
        let mut bin_of = vec![0u32; points.len()];
        let blocks = points.par_chunks(GRAIN).zip(bin_of.par_chunks_mut(GRAIN));
        let blocks: Vec<_> =
            blocks.map(|(points, bin_of)| gather(points, BIN * bandwidth, bin_of)).collect();
        let all = blocks.concat();
        let bins = KdTree::with_leaf_size(all.len(), LEAF, |row| all[row].0);
        let mut slot_of = vec![0; all.len()];
        bins.rows.iter().zip(0..).for_each(|(&row, slot)| slot_of[row as usize] = slot);
        let mut start = 0;
        for (block, bin_of) in blocks.iter().zip(bin_of.chunks_mut(GRAIN)) {
            bin_of.iter_mut().for_each(|bin| *bin = slot_of[start + *bin as usize]);
            start += block.len();
        }
        let weights =
            tabulate(all.len(), |slot| (Self::PEAK * all[bins.rows[slot] as usize].1) as f32);
        let counts = smooth(&bins, &weights, SUPPORT * bandwidth);
        Self { bins, bin_of, counts, bandwidth }
    }

    /// Gaussians at the densest places that stand out from each point's `background`, well apart.
    pub(super) fn seeds(
        &self,
        field: &Field<D>,
        background: &[f64],
        dispersion: f64,
    ) -> Vec<Gaussian<D>> {
        let (places, mut levels) = (&self.bins.points, vec![0.0; self.counts.len()]);
        self.bin_of.iter().zip(background).for_each(|(&bin, &level)| levels[bin as usize] = level);
        let radius = Self::EQUIVALENT_RADIUS * SUPPORT * self.bandwidth;
        let expected = |bin: usize| levels[bin] * field.ball_volume(&places[bin], radius);
        // The detection at the kernel's centre counts only once, and one alone is never a seed.
        let stands_out = |&bin: &usize| {
            let count = self.counts[bin] - Self::PEAK + 1.0;
            count > 2.0 && evidence(count, expected(bin), dispersion) > SEED_EVIDENCE
        };
        let candidates = (0..places.len()).into_par_iter().filter(stands_out);
        let mut order: Vec<_> = candidates.map(|bin| (self.counts[bin].to_bits(), bin)).collect();
        // Sorting by blocks keeps the search in the cache, and changes only seeds at their borders.
        order.par_chunks_mut(GRAIN).for_each(|block| block.sort_unstable_by(|a, b| b.cmp(a)));
        let (variances, spacing2) =
            (field.variances(self.bandwidth), (SEED_SPACING * self.bandwidth).powi(2));
        let (mut covered, mut seeds) = (vec![false; places.len()], Vec::new());
        for (_, bin) in order {
            if !covered[bin] {
                self.bins.within(&places[bin], spacing2, |near, _| covered[near] = true);
                seeds.push(Gaussian::upright(
                    self.counts[bin] - expected(bin),
                    places[bin],
                    variances,
                ));
            }
        }
        seeds
    }
}

/// The weighted sum of the kernel at each point of a tree.
fn smooth<const D: usize>(tree: &KdTree<D>, weights: &[f32], radius: f64) -> Vec<f64> {
    let (radius2, inverse) = (radius * radius, radius.recip());
    let of_leaf = |leaf: &Node<D>| {
        // Offsets from the leaf's middle, in radii, keep their digits as 32-bit floats.
        let (here, middle) = (&tree.points[leaf.slots()], leaf.bounds.middle());
        let offset = |at: &[f64; D], k: usize| ((at[k] - middle[k]) * inverse) as f32;
        let axes: [[f32; LEAF]; D] =
            from_fn(|k| from_fn(|i| here.get(i).map_or(0.0, |at| offset(at, k))));
        let mut sums = [0f32; LEAF];
        let add = |_, other: &Node<D>| {
            for slot in
                other.slots().filter(|&slot| leaf.bounds.distance2(&tree.points[slot]) < radius2)
            {
                let (at, weight): ([f32; D], _) =
                    (from_fn(|k| offset(&tree.points[slot], k)), weights[slot]);
                for (i, sum) in sums.iter_mut().enumerate() {
                    let rest = (0..D).fold(1.0, |rest, k| rest - (axes[k][i] - at[k]).powi(2));
                    let rest = if rest > 0.0 { rest } else { 0.0 };
                    *sum += weight * rest * rest * rest;
                }
            }
            ControlFlow::Continue(())
        };
        let _ = tree.search(|_, node| node.bounds.nearest2(&leaf.bounds) < radius2, add);
        sums.into_iter().take(here.len()).map(f64::from)
    };
    tree.nodes.par_iter().filter(|node| node.is_leaf()).flat_map_iter(of_leaf).collect()
}

#[cfg(test)]
mod tests {
    use persist_topo_kernels::kd_tree::distance2;
    use persist_topo_kernels::stream;
    use rand::RngExt;

    use super::*;

    #[test]
    fn the_density_is_the_sum_over_all_pairs_but_for_the_binning() {
        let mut rng = stream(1, 0);
        let points: Vec<[f64; 3]> =
            (0..5000).map(|_| from_fn(|_| rng.random::<f64>().powi(2))).collect();
        let density = Density::new(&points, 0.05);
        for (&bin, own) in density.bin_of.iter().zip(&points).step_by(20) {
            let at = &density.bins.points[bin as usize];
            assert!(distance2(at, own) <= 3.0 * (BIN * 0.05).powi(2));
            let kernel = |other| (1.0 - distance2(at, other) / 0.15f64.powi(2)).max(0.0).powi(3);
            let exact = Density::<3>::PEAK * points.iter().map(kernel).sum::<f64>();
            approx::assert_relative_eq!(density.counts[bin as usize], exact, max_relative = 0.1);
        }
    }
}
