//! Gaussian clusters of molecules, which are born, die and move by reversible jumps (Green 1995).

use std::array::from_fn;
use std::mem::{replace, take};

use persist_topo_kernels::Stream;
use persist_topo_kernels::kd_tree::{Bounds, KdTree};
use rand::RngExt;

use super::kinds::{self, Kind};
use super::molecules::Molecule;
use super::normal;
use crate::automatic::component::Component;
use crate::automatic::field::Field;
use crate::automatic::gaussian::Gaussian;

/// The jumps that a sweep tries for each molecule, unless they visit each this many times first.
const JUMPS: f64 = 0.6;
const MAX_VISITS: f64 = 20.0;
/// The shares of the jumps that are births and deaths. The rest are moves.
const BIRTHS: f64 = 0.6;
const DEATHS: f64 = 0.15;
/// A move changes a kind by about this much, over the root of the cluster's molecules.
const SIZE_STEP: f64 = 0.6;
const WIDTH_STEP: f64 = 0.35;
/// Beforehand, the number of clusters is negative binomial, with this shape and this ratio in its tail.
const NUMBER_SHAPE: f64 = 2.3;
const NUMBER_RATIO: f64 = 0.88;
/// A cluster has more molecules than this, and at its centre this many times the background's intensity.
const MIN_MOLECULES: f64 = 3.0;
const MIN_CONTRAST: f64 = 3.0;
/// Its standard deviation is at most this many bandwidths. One under this many errors would pass for
/// a molecule.
const MAX_WIDTH: f64 = 3.2;
const MIN_WIDTH: f64 = 1.2;
/// The most molecules in a leaf of their tree.
const LEAF: usize = 16;

pub(super) struct Clusters<const D: usize> {
    components: Vec<Component<D>>,
    kinds: Vec<Kind>,
    typical_variances: [f64; D],
    bounds: Bounds<D>,
    /// The expected number of molecules in the background.
    pub(super) in_background: f64,
    pub(super) molecules: KdTree<D>,
    /// The intensity at each slot of `molecules`, without the clusters and with them.
    background: Vec<f64>,
    total: Vec<f64>,
    /// The list of a component that was refused, for the next to use.
    spare: Vec<(u32, f32)>,
}

impl<const D: usize> Clusters<D> {
    pub(super) fn new(
        gaussians: impl Iterator<Item = Gaussian<D>>,
        field: &Field<D>,
        bandwidth: f64,
        in_background: f64,
    ) -> Self {
        let typical_variances = field.variances(bandwidth);
        let typical = Gaussian::upright(1.0, [0.0; D], typical_variances).volume();
        let with_kind = |gaussian: Gaussian<D>| {
            let kind = [gaussian.mass.ln(), (gaussian.volume() / typical).ln() / D as f64];
            (Component { gaussian, reach: Vec::new() }, kind)
        };
        let (components, kinds) = gaussians.map(with_kind).unzip();
        Self {
            components,
            kinds,
            typical_variances,
            bounds: field.bounds,
            in_background,
            molecules: KdTree::new(0, |_| [0.0; D]),
            background: Vec::new(),
            total: Vec::new(),
            spare: Vec::new(),
        }
    }

    pub(super) fn gaussians(&self) -> impl ExactSizeIterator<Item = Gaussian<D>> {
        self.components.iter().map(|component| component.gaussian)
    }

    /// Each molecule's chance of being background.
    pub(super) fn background_shares(&self) -> Vec<f64> {
        let mut shares = vec![0.0; self.total.len()];
        for (slot, &id) in self.molecules.rows.iter().enumerate() {
            shares[id as usize] = self.background[slot] / self.total[slot];
        }
        shares
    }

    /// Moves each molecule to its proposed place, by the odds of the intensity there. `spread` has
    /// the probability density of the background at each.
    pub(super) fn place(
        &mut self,
        molecules: &mut [Molecule<D>],
        proposed: &[[f64; D]],
        spread: &[f64],
        rng: &mut Stream,
    ) {
        self.molecules = KdTree::with_leaf_size(proposed.len(), LEAF, |id| proposed[id]);
        let level = |&id: &u32| self.in_background * spread[id as usize];
        self.background = self.molecules.rows.iter().map(level).collect();
        self.sum(|component, tree| {
            *component = Component::new(component.gaussian, tree, take(&mut component.reach))
        });
        let there = self.total.clone();
        // A step is short beside a cluster's reach, so the same tree and lists serve either place.
        let KdTree { points, rows, .. } = &mut self.molecules;
        points.iter_mut().zip(rows).for_each(|(at, id)| *at = molecules[*id as usize].place);
        self.sum(Component::update);
        for (slot, &id) in self.molecules.rows.iter().enumerate() {
            if rng.random::<f64>() * self.total[slot] < there[slot] {
                self.molecules.points[slot] = proposed[id as usize];
                molecules[id as usize].place = proposed[id as usize];
            }
        }
        self.sum(Component::update);
    }

    fn sum(&mut self, refresh: impl Fn(&mut Component<D>, &KdTree<D>)) {
        self.total.clone_from(&self.background);
        for index in 0..self.components.len() {
            refresh(&mut self.components[index], &self.molecules);
            self.add_to_total(index, 1.0);
        }
    }

    fn add_to_total(&mut self, index: usize, sign: f64) {
        for (slot, value) in self.components[index].entries() {
            self.total[slot] = (self.total[slot] + sign * value).max(self.background[slot]);
        }
    }

    /// Tries a sweep's jumps, where a detection's error has this variance on x.
    pub(super) fn jump(&mut self, error_variance: f64, rng: &mut Stream) {
        let min_width = (MIN_WIDTH * (error_variance / self.typical_variances[0]).sqrt()).ln();
        let molecules = self.total.len() as f64;
        let mut visits = 0;
        for _ in 0..(JUMPS * molecules) as usize {
            // A jump is taken if its log odds clear this bar.
            let (choice, bar) = (rng.random::<f64>(), rng.random::<f64>().ln());
            if choice < BIRTHS {
                visits += self.try_birth(bar, min_width, rng);
            } else if !self.kinds.is_empty() {
                let index = rng.random_range(0..self.kinds.len());
                visits += self.components[index].reach.len();
                self.add_to_total(index, -1.0);
                if choice >= BIRTHS + DEATHS {
                    self.try_move(index, bar, min_width, rng);
                } else if bar < -self.birth_odds(&self.components[index], self.kinds.len() - 1) {
                    self.components.swap_remove(index);
                    self.kinds.swap_remove(index);
                    continue;
                }
                self.add_to_total(index, 1.0);
            }
            if visits as f64 > MAX_VISITS * molecules {
                break;
            }
        }
    }

    /// Proposes a cluster near a molecule that is picked at random, and gives the molecules in its reach.
    fn try_birth(&mut self, bar: f64, min_width: f64, rng: &mut Stream) -> usize {
        let (kind, slot) = (kinds::draw(&self.kinds, rng), rng.random_range(0..self.total.len()));
        let variances = self.typical_variances.map(|variance| variance * (2.0 * kind[1]).exp());
        let mean = from_fn(|k| self.molecules.points[slot][k] + variances[k].sqrt() * normal(rng));
        let gaussian = Gaussian::upright(kind[0].exp(), mean, variances);
        let Some(new) = self.component(gaussian, kind, min_width, slot) else { return 0 };
        let visits = new.reach.len();
        if bar < self.birth_odds(&new, self.kinds.len()) {
            self.components.push(new);
            self.kinds.push(kind);
            self.add_to_total(self.kinds.len() - 1, 1.0);
        } else {
            self.spare = new.reach;
        }
        visits
    }

    /// Proposes a small change to a cluster that is out of the total.
    fn try_move(&mut self, index: usize, bar: f64, min_width: f64, rng: &mut Stream) {
        let Component { gaussian: old, ref reach } = self.components[index];
        let Some(&(slot, _)) = reach.first() else { return };
        let mut step = |scale: f64| scale * normal(rng) / old.mass.sqrt();
        let steps = [SIZE_STEP, WIDTH_STEP].map(&mut step);
        let kind = from_fn(|k| self.kinds[index][k] + steps[k]);
        let mean = from_fn(|k| old.mean[k] + step(old.covariance[k][k].sqrt()));
        let gaussian = old.rescaled(kind[0].exp(), mean, (2.0 * steps[1]).exp());
        let Some(mut new) = self.component(gaussian, kind, min_width, slot as usize) else {
            return;
        };
        let [before, after] =
            [self.kinds[index], kind].map(|kind| kinds::chance(&self.kinds, index, kind));
        if bar < self.gain(&new) - self.gain(&self.components[index]) + (after / before).ln() {
            new = replace(&mut self.components[index], new);
            self.kinds[index] = kind;
        }
        self.spare = new.reach;
    }

    /// This Gaussian's component, if it may be a cluster near the molecule in a slot.
    fn component(
        &mut self,
        gaussian: Gaussian<D>,
        kind: Kind,
        min_width: f64,
        slot: usize,
    ) -> Option<Component<D>> {
        let is_allowed = gaussian.mass > MIN_MOLECULES
            && gaussian.peak > MIN_CONTRAST * self.background[slot]
            && (min_width..MAX_WIDTH.ln()).contains(&kind[1])
            && gaussian.distance2(&self.bounds.clamp(&gaussian.mean)) < 1.0;
        is_allowed.then(|| Component::new(gaussian, &self.molecules, take(&mut self.spare)))
    }

    /// The gain in log likelihood from a component that is out of the total.
    fn gain(&self, component: &Component<D>) -> f64 {
        let (mut log, mut product) = (0.0, 1.0);
        for (slot, value) in component.entries() {
            product *= 1.0 + value / self.total[slot];
            if product > 1e100 {
                log += replace(&mut product, 1.0).ln();
            }
        }
        log + product.ln() - component.gaussian.mass_within(&self.bounds)
    }

    /// The log odds of adding a component to this many others. Clusters are expected where the
    /// background is, and proposed where the molecules are.
    fn birth_odds(&self, component: &Component<D>, others: usize) -> f64 {
        let Some((slot, _)) = component.entries().next() else { return f64::NEG_INFINITY };
        let sum: f64 = component.entries().map(|entry| entry.1).sum();
        let proposed = sum / component.gaussian.mass / self.total.len() as f64;
        let expected = self.background[slot] / self.in_background;
        let one_more = NUMBER_RATIO * (others as f64 + NUMBER_SHAPE) / (others as f64 + 1.0);
        self.gain(component) + (one_more * expected / proposed * DEATHS / BIRTHS).ln()
    }
}
