//! Which detections are blinks of one molecule, by Gibbs sampling.

use std::array::from_fn;
use std::f64::consts::TAU;
use std::ops::ControlFlow;

use persist_topo_kernels::Stream;
use persist_topo_kernels::kd_tree::{Bounds, KdTree, Node};
use rand::RngExt;
use rand_distr::ChiSquared;

use super::blink_law::BlinkLaw;
use super::nearby::Nearby;
use super::normal;
use crate::automatic::Scale;
use crate::automatic::field::Field;

/// The first guess of a detection's error, in bandwidths. Molecules split sooner than they join.
const FIRST_ERROR: f64 = 0.7;
/// The sweeps before the errors and the blinking are learnt.
pub(super) const FIRST_LEARNING: usize = 2;
/// Molecules differ in precision as much as variances with these degrees of freedom do.
const FREEDOM: f64 = 8.0;
/// A molecule that is less precise than this would pass for a small cluster.
const MIN_SHARPNESS: f64 = 0.3;
/// Repeated coordinates would shrink the errors to nothing.
const MIN_VARIANCE: f64 = 1e-24;
/// A detection's molecule is looked for within this many typical errors.
const MAX_ERROR: f64 = 4.5;
/// A search ends at this many molecules or leaves, which only a bead has.
const MAX_NEARBY: usize = 256;
const MAX_LEAVES: usize = 32;

#[derive(Clone, Copy)]
pub(super) struct Molecule<const D: usize> {
    pub(super) place: [f64; D],
    blinks: u32,
    /// The typical variance of an error over this molecule's.
    sharpness: f32,
}

pub(super) struct Molecules<'a, const D: usize> {
    detections: &'a KdTree<D>,
    pub(super) all: Vec<Molecule<D>>,
    /// The molecule of the detection in each slot.
    pub(super) of: Vec<u32>,
    /// The typical variances of a detection's error.
    pub(super) variances: [f64; D],
    pub(super) law: BlinkLaw,
}

fn go_on_if(condition: bool) -> ControlFlow<()> {
    if condition { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
}

impl<'a, const D: usize> Molecules<'a, D> {
    /// No detection has a molecule yet. The geometric law counts for `geometric_weight` blinks.
    pub(super) fn new(field: &'a Field<D>, scale: Scale, geometric_weight: f64) -> Self {
        Self {
            detections: &field.tree,
            all: Vec::new(),
            of: vec![u32::MAX; field.len()],
            variances: field.variances(FIRST_ERROR * scale.bandwidth),
            law: BlinkLaw::geometric(scale.blinks(), geometric_weight),
        }
    }

    /// By how many standard errors more molecules are seen once than in a geometric law of their mean.
    pub(super) fn excess_of_singles(&self) -> f64 {
        let expected = self.all.len() as f64 / self.law.mean;
        let singles = self.all.iter().filter(|molecule| molecule.blinks == 1).count() as f64;
        (singles - expected) / (expected.sqrt() * (1.0 - self.law.mean.recip())).max(1.0)
    }

    /// The area or volume over which a typical molecule's blinks spread.
    pub(super) fn error_volume(&self) -> f64 {
        self.variances.iter().map(|variance| (TAU * variance).sqrt()).product()
    }

    /// Gives each detection in turn to a molecule, or to a new one by the intensity at its slot.
    /// The tree holds the molecules.
    pub(super) fn reassign(&mut self, tree: &KdTree<D>, intensity: &[f64], rng: &mut Stream) {
        let volume = self.error_volume();
        let Self { detections, all, of, law, .. } = self;
        let errors = self.variances.map(f64::sqrt);
        let per_error = errors.map(f64::recip);
        let anew = law.once() * volume;
        let pulls: [f64; 64] = from_fn(|blinks| law.pull(blinks as u32));
        let peak = |&Molecule { blinks, sharpness, .. }: &Molecule<D>| {
            let pull = pulls.get(blinks as usize).copied().unwrap_or_else(|| law.pull(blinks));
            pull as f32 * sharpness * if D == 2 { 1.0 } else { sharpness.sqrt() }
        };
        let mut nearby = Nearby::new(all.len() + of.len());
        // The tree lacks the molecules that each leaf starts. Unless later leaves can join those,
        // crowded molecules fall apart.
        let mut started = vec![0..0; detections.nodes.len()];
        for (index, leaf) in detections.nodes.iter().enumerate().filter(|node| node.1.is_leaf()) {
            let middle = leaf.bounds.middle();
            let offset = |at: &[f64; D]| from_fn(|k| ((at[k] - middle[k]) * per_error[k]) as f32);
            let set = |nearby: &mut Nearby<D>, id: u32, molecule: &Molecule<D>| {
                nearby.set(id, peak(molecule), || (offset(&molecule.place), molecule.sharpness));
            };
            let around = Bounds {
                low: from_fn(|k| leaf.bounds.low[k] - MAX_ERROR * errors[k]),
                high: from_fn(|k| leaf.bounds.high[k] + MAX_ERROR * errors[k]),
            };
            nearby.clear();
            let is_near = |node: &Node<D>| node.bounds.nearest2(&around) == 0.0;
            let holds = |at: &[f64; D]| around.distance2(at) == 0.0;
            let _ = tree.search(
                |_, node| is_near(node),
                |_, node| {
                    for slot in node.slots().filter(|&slot| holds(&tree.points[slot])) {
                        set(&mut nearby, tree.rows[slot], &all[tree.rows[slot] as usize]);
                    }
                    go_on_if(nearby.len() < MAX_NEARBY)
                },
            );
            let mut leaves = 0;
            let _ = detections.search(
                |other, node| other < index && is_near(node),
                |other, _| {
                    for id in started[other].clone().filter(|&id| holds(&all[id].place)) {
                        set(&mut nearby, id as u32, &all[id]);
                    }
                    leaves += 1;
                    go_on_if(leaves < MAX_LEAVES)
                },
            );
            let first = all.len();
            for slot in leaf.slots() {
                let (at, own) = (&detections.points[slot], of[slot]);
                let was_alone = all.get_mut(own as usize).is_some_and(|molecule| {
                    molecule.blinks -= 1;
                    set(&mut nearby, own, molecule);
                    molecule.blinks == 0
                });
                let chosen =
                    nearby.choose(offset(at), (anew * intensity[slot]) as f32, rng.random());
                of[slot] = chosen.or(was_alone.then_some(own)).unwrap_or_else(|| {
                    let place = from_fn(|k| at[k] + errors[k] * normal(rng));
                    all.push(Molecule { place, blinks: 0, sharpness: 1.0 });
                    all.len() as u32 - 1
                });
                let molecule = &mut all[of[slot] as usize];
                molecule.blinks += 1;
                set(&mut nearby, of[slot], molecule);
            }
            started[index] = first..all.len();
        }
        self.drop_the_unseen();
    }

    /// A sweep with no clusters to move the molecules. Gives their sums of squares.
    pub(super) fn sweep_alone(&mut self, intensity: &[f64], rng: &mut Stream) -> Vec<[f64; D]> {
        self.reassign(&KdTree::new(self.all.len(), |id| self.all[id].place), intensity, rng);
        let (places, scatters) = self.propose(rng);
        self.all.iter_mut().zip(places).for_each(|(molecule, at)| molecule.place = at);
        scatters
    }

    fn drop_the_unseen(&mut self) {
        let mut kept = 0;
        let rename = |molecule: &Molecule<D>| {
            kept += u32::from(molecule.blinks > 0);
            kept.wrapping_sub(1)
        };
        let renamed: Vec<u32> = self.all.iter().map(rename).collect();
        self.of.iter_mut().for_each(|id| *id = renamed[*id as usize]);
        self.all.retain(|molecule| molecule.blinks > 0);
    }

    /// Draws each molecule's precision. Gives a place for it that is drawn from its blinks alone, and
    /// their sums of squares as if it were of typical precision.
    pub(super) fn propose(&mut self, rng: &mut Stream) -> (Vec<[f64; D]>, Vec<[f64; D]>) {
        let mut sums = vec![[[0.0; D]; 2]; self.all.len()];
        for (at, &id) in self.detections.points.iter().zip(&self.of) {
            let (place, [first, second]) = (self.all[id as usize].place, &mut sums[id as usize]);
            for k in 0..D {
                first[k] += at[k] - place[k];
                second[k] += (at[k] - place[k]).powi(2);
            }
        }
        let variances = self.variances;
        let draw = |(molecule, [first, second]): (&mut Molecule<D>, [[f64; D]; 2])| {
            let blinks = f64::from(molecule.blinks);
            let shift = first.map(|sum| sum / blinks);
            let scatter: [f64; D] = from_fn(|k| (second[k] - first[k] * shift[k]).max(0.0));
            let freedom = FREEDOM + D as f64 * (blinks - 1.0);
            let squares = FREEDOM + (0..D).map(|k| scatter[k] / variances[k]).sum::<f64>();
            let sharpness = rng.sample(ChiSquared::new(freedom).expect("it is positive")) / squares;
            let sharpness = sharpness.max(MIN_SHARPNESS);
            molecule.sharpness = sharpness as f32;
            let error = |k: usize| (variances[k] / (sharpness * blinks)).sqrt();
            let place = from_fn(|k| molecule.place[k] + shift[k] + error(k) * normal(rng));
            (place, scatter.map(|sum| sum * freedom / squares))
        };
        self.all.iter_mut().zip(sums).map(draw).unzip()
    }

    /// Learns the errors and the blinking from the background, where molecules are least crowded.
    pub(super) fn learn(&mut self, scatters: &[[f64; D]], background_shares: &[f64]) {
        let weighted =
            self.all.iter().map(|molecule| molecule.blinks).zip(background_shares.iter().copied());
        self.law.learn(weighted.clone());
        let (mut sums, mut freedom) = (self.variances, 1.0);
        for ((blinks, share), scatter) in weighted.zip(scatters) {
            (0..D).for_each(|k| sums[k] += share * scatter[k]);
            freedom += share * f64::from(blinks - 1);
        }
        let lateral = sums[0].midpoint(sums[1]);
        let variance = |k: usize| if k < 2 { lateral } else { sums[k] } / freedom;
        self.variances = from_fn(|k| variance(k).max(MIN_VARIANCE));
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;
    use persist_topo_kernels::stream;

    use super::*;

    #[test]
    fn crowded_molecules_keep_their_blinks() {
        let (rng, mut points) = (&mut stream(1, 0), Vec::new());
        for _ in 0..1500 {
            let place: [f64; 2] = from_fn(|_| rng.random());
            for _ in 0..(1..).find(|_| rng.random_bool(0.5)).unwrap() {
                points.push(place.map(|v| (v + 0.012 * normal(rng)).rem_euclid(1.0)));
            }
        }
        let field = Field::<2>::new(&Array2::from(points));
        let scale = Scale { bandwidth: 0.012 / FIRST_ERROR / field.unit, dispersion: 3.0 };
        let mut molecules = Molecules::new(&field, scale, 1.0);
        let intensity = vec![1500.0 * field.unit * field.unit; field.len()];
        (0..40).for_each(|_| drop(molecules.sweep_alone(&intensity, rng)));
        approx::assert_relative_eq!(molecules.all.len() as f64, 1500.0, max_relative = 0.04);
    }
}
