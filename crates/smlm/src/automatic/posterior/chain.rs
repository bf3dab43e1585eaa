//! One Markov chain, which draws the molecules given the clusters and the clusters given the molecules.

use persist_topo_kernels::Stream;

use super::clusters::Clusters;
use super::molecules::{FIRST_LEARNING, Molecules};
use super::start::Start;
use crate::automatic::component::Component;
use crate::automatic::field::Field;
use crate::automatic::gaussian::{Gaussian, Moments};

/// The blinks that the geometric law counts for, beside those of the field. With more, bursts
/// among single detections pass for clusters.
const GEOMETRIC_WEIGHT: f64 = 300.0;
/// The share of a component's variance that is taken to be that of its molecules.
const MOLECULE_VARIANCE: f64 = 0.8;
/// The sweeps before the clusters change.
pub(super) const FIRST_JUMP: usize = 12;
/// The background keeps at least this share of its first detections, or wide clusters would replace it.
const MIN_KEPT: f64 = 0.7;
/// Where molecules overlap, the data say little of their number, and any error in the background's
/// level would carry it away. This is how firmly the blinks are then held near their first value.
const TETHER: f64 = 0.6;
/// The greatest share of the field's variance along an axis that may be error.
const MAX_BLUR: f64 = 0.08;
/// The sweeps for which the intensity at the detections is kept.
const REFRESH: usize = 3;

pub(super) struct Chain<'a, const D: usize> {
    start: &'a Start<D>,
    molecules: Molecules<'a, D>,
    clusters: Clusters<D>,
    /// The intensity of molecules at each slot.
    intensity: Vec<f64>,
    rng: Stream,
}

impl<'a, const D: usize> Chain<'a, D> {
    pub(super) fn new(start: &'a Start<D>, rng: Stream) -> Self {
        let Start { ref field, scale, ref gaussians, in_background, .. } = *start;
        let of_molecules = |gaussian: &Gaussian<D>| {
            gaussian.rescaled(gaussian.mass / scale.blinks(), gaussian.mean, MOLECULE_VARIANCE)
        };
        let gaussians = gaussians.iter().map(of_molecules);
        Self {
            start,
            molecules: Molecules::new(field, scale, GEOMETRIC_WEIGHT),
            clusters: Clusters::new(
                gaussians,
                field,
                scale.bandwidth,
                in_background / scale.blinks(),
            ),
            intensity: vec![0.0; field.len()],
            rng,
        }
    }

    /// Each cluster as its detections show it, though its mass is still in molecules.
    pub(super) fn gaussians(&self) -> impl ExactSizeIterator<Item = Gaussian<D>> {
        self.clusters.gaussians().map(|gaussian| gaussian.blurred(&self.molecules.variances))
    }

    /// Whether the errors make up so much of the field's depth or width that its detections do not
    /// show where molecules may be.
    pub(super) fn is_blurred(&self) -> bool {
        let Field { tree, bounds, .. } = &self.start.field;
        let mut moments = Moments::about(bounds.middle());
        tree.points.iter().for_each(|at| moments.add(&bounds.clamp(at), 1.0));
        let whole = moments.gaussian(&[0.0; D], 0.0).covariance;
        (0..D).any(|k| self.molecules.variances[k] > MAX_BLUR * whole[k][k])
    }

    fn update_intensity(&mut self) {
        let mut intensity = std::mem::take(&mut self.intensity);
        let typical = self.start.spread.iter().sum::<f64>() / self.start.spread.len() as f64;
        let crowding = self.clusters.in_background * typical * self.molecules.error_volume();
        let factor =
            (self.molecules.law.mean / self.start.scale.blinks()).powf(TETHER * crowding.min(1.0));
        for (level, density) in intensity.iter_mut().zip(&self.start.spread) {
            *level = factor * self.clusters.in_background * density;
        }
        let mut spare = Vec::new();
        for gaussian in self.gaussians() {
            let component = Component::new(gaussian, &self.start.field.tree, spare);
            component.entries().for_each(|(slot, value)| intensity[slot] += value);
            spare = component.reach;
        }
        self.intensity = intensity;
    }

    /// Draws everything once more, and gives each slot's chance of being background in that state.
    pub(super) fn sweep(&mut self, number: usize) -> impl Iterator<Item = f64> {
        if number.is_multiple_of(REFRESH) {
            self.update_intensity();
        }
        let Self { molecules, clusters, rng, .. } = self;
        molecules.reassign(&clusters.molecules, &self.intensity, rng);
        let (proposed, scatters) = molecules.propose(rng);
        let mut spread = vec![0.0; proposed.len()];
        molecules.of.iter().zip(&self.start.spread).for_each(|(&id, &at)| spread[id as usize] = at);
        clusters.place(&mut molecules.all, &proposed, &spread, rng);
        if number >= FIRST_JUMP {
            clusters.jump(molecules.variances[0], rng);
        }
        let shares = clusters.background_shares();
        if number >= FIRST_LEARNING {
            molecules.learn(&scatters, &shares);
        }
        if number >= FIRST_JUMP {
            let least = MIN_KEPT * self.start.in_background / molecules.law.mean;
            clusters.in_background = shares.iter().sum::<f64>().max(least);
        }
        molecules.of.iter().map(move |&id| shares[id as usize])
    }
}
