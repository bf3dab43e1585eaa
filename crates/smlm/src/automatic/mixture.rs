//! Gaussians over a smooth background, fitted by expectation-maximisation.

use persist_topo_kernels::kd_tree::{KdTree, NearestSearch, Shortlist};
use persist_topo_kernels::memory::tabulate;
use rayon::prelude::*;

use super::component::{Component, falloff};
use super::density::Density;
use super::evidence::evidence;
use super::field::Field;
use super::gaussian::{Gaussian, Moments};
use super::prior::Prior;
use super::{Scale, background};

/// The background starts at this share of the local mean, which includes the clusters.
const FIRST_BACKGROUND: f64 = 0.75;
/// Two components are tried as one within this squared separation, and merge if that costs less
/// than this much evidence.
const MERGE_SEPARATION2: f64 = 10.0;
const MERGE_LOSS: f64 = 4.0;
/// A component's cost for each factor of e by which it is narrower than one background molecule's room.
const PLACE_COST: f64 = 0.7;

pub(super) struct Mixture<'a, const D: usize> {
    field: &'a Field<D>,
    pub(super) scale: Scale,
    pub(super) components: Vec<Component<D>>,
    /// The background's intensity at each slot.
    pub(super) background: Vec<f64>,
    /// The intensity of the background and the components together.
    pub(super) total: Vec<f64>,
    prior: Prior<D>,
}

impl<'a, const D: usize> Mixture<'a, D> {
    /// The background alone.
    pub(super) fn new(field: &'a Field<D>, scale: Scale) -> Self {
        let mut background = background::intensity(field, &vec![1.0; field.len()], scale);
        background.iter_mut().for_each(|level| *level *= FIRST_BACKGROUND);
        let prior = Prior::new(field.variances(scale.bandwidth), scale.dispersion);
        Self { field, scale, components: Vec::new(), total: background.clone(), background, prior }
    }

    /// The probability that the detection in a slot is background.
    pub(super) fn background_share(&self, slot: usize) -> f64 {
        self.background[slot] / self.total[slot]
    }

    pub(super) fn add(&mut self, seeds: Vec<Gaussian<D>>) {
        let tree = &self.field.tree;
        self.components
            .par_extend(seeds.into_par_iter().map(|seed| Component::new(seed, tree, Vec::new())));
        self.sum();
    }

    /// Adds components where the detections that are more likely background stand out at a bandwidth.
    pub(super) fn seed_the_rest(&mut self, bandwidth: f64) {
        let rest = (0..self.field.len()).filter(|&slot| self.background_share(slot) > 0.5);
        let (points, levels): (Vec<_>, Vec<_>) =
            rest.map(|slot| (self.field.tree.points[slot], self.background[slot])).unzip();
        self.add(Density::new(&points, bandwidth).seeds(
            self.field,
            &levels,
            self.scale.dispersion,
        ));
    }

    /// Keeps the components that are marked.
    pub(super) fn retain(&mut self, kept: &[bool]) {
        let mut kept = kept.iter();
        self.components.retain(|_| kept.next() == Some(&true));
        self.sum();
    }

    /// Works out the total. Each thread takes a range of slots, so every sum has the same order.
    fn sum(&mut self) {
        let share = self.total.len().div_ceil(rayon::current_num_threads()).max(1 << 16);
        self.total.par_chunks_mut(share).enumerate().for_each(|(part, total)| {
            let (start, end) = (part * share, part * share + total.len());
            total.copy_from_slice(&self.background[start..end]);
            for Component { gaussian, reach } in &self.components {
                let [from, to] = [start, end]
                    .map(|slot| reach.partition_point(|entry| (entry.0 as usize) < slot));
                for &(slot, value) in &reach[from..to] {
                    total[slot as usize - start] += gaussian.peak * f64::from(value);
                }
            }
        });
    }

    pub(super) fn update_background(&mut self) {
        let weights = tabulate(self.field.len(), |slot| self.background_share(slot));
        self.background = background::intensity(self.field, &weights, self.scale);
        self.sum();
    }

    /// The moments of a component's share of the detections.
    fn moments(&self, component: &Component<D>) -> Moments<D> {
        let mut moments = Moments::about(component.gaussian.mean);
        for (slot, value) in component.entries() {
            moments.add(&self.field.tree.points[slot], value / self.total[slot]);
        }
        moments
    }

    pub(super) fn update_prior(&mut self) {
        let moments: Vec<_> =
            self.components.par_iter().map(|component| self.moments(component)).collect();
        self.prior.learn(&moments);
    }

    /// Takes steps of expectation-maximisation. The last finds each component's reach afresh.
    pub(super) fn refine(&mut self, steps: usize) {
        let tree = &self.field.tree;
        for step in 1..=steps {
            let mut components = std::mem::take(&mut self.components);
            components.par_iter_mut().for_each(|component| {
                let gaussian = self.prior.fit(&self.moments(component));
                if step == steps {
                    *component =
                        Component::new(gaussian, tree, std::mem::take(&mut component.reach));
                } else {
                    component.gaussian = gaussian;
                    component.update(tree);
                }
            });
            self.components = components;
            self.sum();
        }
    }

    /// A component's gain in log likelihood as evidence: less its own mass, discounted for blinking,
    /// and less the cost of having been free to choose its place.
    fn as_evidence(&self, component: &Component<D>, gain: impl Fn((usize, f64)) -> f64) -> f64 {
        let Some((slot, _)) = component.entries().next() else { return f64::NEG_INFINITY };
        let (mass, dispersion) = (component.gaussian.mass, self.scale.dispersion);
        let expected = self.background[slot] * component.gaussian.volume();
        let [blinking, single] = [dispersion, 1.0].map(|d| evidence(expected + mass, expected, d));
        let discount = if single > 1e-6 { blinking / single } else { dispersion.recip() };
        let place = PLACE_COST * (expected / dispersion).clamp(1e-3, 3.0).ln();
        (component.entries().map(gain).sum::<f64>() - mass) * discount + place
    }

    /// A component's share of the evidence against the background alone.
    pub(super) fn evidence(&self, component: &Component<D>) -> f64 {
        self.as_evidence(component, |(slot, value)| {
            let excess = (self.total[slot] / self.background[slot] - 1.0).max(1e-9);
            value / self.background[slot] * excess.ln_1p() / excess
        })
    }

    /// The intensity at a slot without this much of it.
    fn without(&self, slot: usize, value: f64) -> f64 {
        (self.total[slot] - value).max(self.background[slot])
    }

    /// The evidence for a component, given all the others.
    fn support(&self, component: &Component<D>) -> f64 {
        self.as_evidence(component, |(slot, value)| {
            (self.total[slot] / self.without(slot, value)).ln()
        })
    }

    /// Drops the components that explain too little, the weakest first.
    pub(super) fn prune(&mut self, min_support: f64) {
        let supports = self.components.par_iter().map(|component| self.support(component));
        let mut weak: Vec<_> = supports.enumerate().filter(|weak| weak.1 < min_support).collect();
        weak.sort_by(|a, b| a.1.total_cmp(&b.1));
        let mut kept = vec![true; self.components.len()];
        for (index, _) in weak {
            // One that repeated a dropped neighbour may be needed now.
            if self.support(&self.components[index]) < min_support {
                kept[index] = false;
                for (slot, value) in self.components[index].entries() {
                    self.total[slot] = self.without(slot, value);
                }
            }
        }
        self.retain(&kept);
    }

    /// The one Gaussian that stands for two components, and the log likelihood that this loses.
    fn union(&self, pair: [&Component<D>; 2]) -> (Gaussian<D>, f64) {
        let union = pair[0].gaussian.union(&pair[1].gaussian);
        let mut entries: Vec<_> = pair.iter().flat_map(|component| component.entries()).collect();
        entries.sort_by_key(|entry| entry.0);
        let loss = |same: &[(usize, f64)]| {
            let (slot, both) = (same[0].0, same.iter().map(|entry| entry.1).sum::<f64>());
            let own =
                union.peak * f64::from(falloff(union.distance2(&self.field.tree.points[slot])));
            (self.total[slot] / (self.without(slot, both) + own)).ln()
        };
        (union, entries.chunk_by(|a, b| a.0 == b.0).map(loss).sum())
    }

    /// The pairs of components that overlap.
    pub(super) fn neighbours(&self) -> Vec<[usize; 2]> {
        let gaussian = |index: usize| &self.components[index].gaussian;
        let means = KdTree::new(self.components.len(), |index| gaussian(index).mean);
        let search = NearestSearch::new(&means);
        let around = |list: &mut Shortlist, &a: &u32| -> Vec<[usize; 2]> {
            let a = a as usize;
            let near = search.find(&gaussian(a).mean, list).iter().map(|near| near.row());
            let overlaps =
                |&b: &usize| b != a && gaussian(a).separation2(gaussian(b)) < MERGE_SEPARATION2;
            near.filter(overlaps).map(|b| [a.min(b), a.max(b)]).collect()
        };
        let lists = means.rows.par_iter().map_init(|| Shortlist::new(2 * D + 1), around);
        let mut pairs: Vec<_> = lists.flatten_iter().collect();
        pairs.sort_unstable();
        pairs.dedup();
        pairs
    }

    /// Replaces pairs of neighbours by one Gaussian where that fits nearly as well.
    pub(super) fn merge(&mut self) {
        let union =
            |pair: [usize; 2]| (pair, self.union(pair.map(|index| &self.components[index])));
        let unions = self.neighbours().into_par_iter().map(union);
        let max_loss = MERGE_LOSS * self.scale.dispersion;
        let mut unions: Vec<_> = unions.filter(|(_, (_, loss))| *loss < max_loss).collect();
        unions.sort_by(|a, b| a.1.1.total_cmp(&b.1.1));
        let (mut kept, mut merged) = (vec![true; self.components.len()], Vec::new());
        for ([a, b], (union, _)) in unions {
            if kept[a] && kept[b] {
                (kept[a], kept[b]) = (false, false);
                merged.push(union);
            }
        }
        self.retain(&kept);
        self.add(merged);
    }
}
