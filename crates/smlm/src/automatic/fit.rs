//! Clusters at a known scale: the mixture, its groups, and which of those are significant.

use persist_topo_core::{Barcode, Tracker};
use persist_topo_kernels::memory::tabulate;
use rayon::prelude::*;

use super::Scale;
use super::density::Density;
use super::evidence::discovery_threshold;
use super::field::Field;
use super::grouping::Grouping;
use super::members::members;
use super::mixture::Mixture;
use super::posterior::Posterior;
use super::shapes::{split_touching, without_specks};
use crate::Error;

/// Rounds of fitting, and steps of expectation-maximisation in each.
const ROUNDS: usize = 5;
const STEPS: usize = 3;
/// The number of times that a fit reports its progress.
pub(super) const STAGES: usize = ROUNDS + 2;

/// What is left unexplained is searched at these multiples of the bandwidth.
const FINE: f64 = 0.55;
const COARSE: f64 = 2.2;
/// The evidence that a component needs, and how much less for each factor of e in the dispersion.
const MIN_SUPPORT: f64 = 5.0;
const SUPPORT_SLOPE: f64 = 0.7;
/// The evidence that each component of a group after the first costs.
const COMPONENT_COST: f64 = 3.0;
/// Chance gives `trials * exp(-e)` groups with evidence above `e`. On simulated noise, the trials
/// are about this many a detection in 2D and 3D, over this power of the dispersion.
const TRIALS_2D: f64 = 1.8;
const TRIALS_3D: f64 = 5.0;
const TRIALS_POWER: f64 = 1.8;
/// While blinking is measured, a group is set aside if it has this evidence, at this power of the
/// dispersion, and more detections than these first and these more for each unit of dispersion.
const ASIDE_EVIDENCE: f64 = 3.0;
const ASIDE_POWER: f64 = 0.85;
const ASIDE_FIRST: f64 = 1.0;
const ASIDE_EACH: f64 = 2.5;

/// Reports a stage, and fails if the caller cancels.
type Report<'a> = &'a dyn Fn() -> Result<(), Error>;

pub(super) struct Fit<'a, const D: usize> {
    field: &'a Field<D>,
    mixture: Mixture<'a, D>,
    grouping: Grouping<D>,
    /// Each component's group.
    groups: Vec<Option<usize>>,
}

impl<'a, const D: usize> Fit<'a, D> {
    pub(super) fn new(field: &'a Field<D>, scale: Scale, report: Report) -> Result<Self, Error> {
        let density = Density::new(&field.tree.points, scale.bandwidth);
        let mut mixture = Mixture::new(field, scale);
        mixture.add(density.seeds(field, &mixture.background, scale.dispersion));
        report()?;
        for round in 0..ROUNDS {
            mixture.refine(STEPS);
            if round % 2 == 0 {
                mixture.update_background();
            }
            mixture.update_prior();
            mixture.merge();
            mixture.prune(MIN_SUPPORT - SUPPORT_SLOPE * scale.dispersion.min(10.0).ln());
            if let Some(factor) = [FINE, COARSE].get(round) {
                mixture.seed_the_rest(factor * scale.bandwidth);
            }
            report()?;
        }
        mixture.refine(STEPS);
        let grouping = Grouping::new(density, &mixture)?;
        let groups = grouping.groups(&mixture)?;
        report()?;
        Ok(Self { field, mixture, grouping, groups })
    }

    /// Each slot's probability of being background, once all that may be a cluster is set aside.
    pub(super) fn background_shares(
        field: &'a Field<D>,
        scale: Scale,
        report: Report,
    ) -> Result<Vec<f64>, Error> {
        let lenient = Scale { dispersion: scale.dispersion.powf(ASIDE_POWER), ..scale };
        let mut fit = Self::new(field, lenient, report)?;
        let masses = fit.sum_by_group(|index| fit.mixture.components[index].gaussian.mass);
        let (evidence, min_mass) = (fit.evidence(), ASIDE_FIRST + ASIDE_EACH * scale.dispersion);
        fit.retain(|group| evidence[group] >= ASIDE_EVIDENCE && masses[group] >= min_mass);
        Ok(tabulate(field.len(), |slot| fit.mixture.background_share(slot)))
    }

    fn sum_by_group(&self, of_component: impl Fn(usize) -> f64 + Sync + Send) -> Vec<f64> {
        let values: Vec<f64> = (0..self.groups.len()).into_par_iter().map(of_component).collect();
        let mut sums = vec![0.0; self.groups.iter().flatten().max().map_or(0, |last| last + 1)];
        for (group, value) in self.groups.iter().zip(values) {
            group.iter().for_each(|&group| sums[group] += value);
        }
        sums
    }

    /// Each group's evidence against the background alone.
    fn evidence(&self) -> Vec<f64> {
        let share =
            |index: usize| self.mixture.evidence(&self.mixture.components[index]) - COMPONENT_COST;
        let first_is_free = |sum: f64| if sum == 0.0 { 0.0 } else { sum + COMPONENT_COST };
        self.sum_by_group(share).into_iter().map(first_is_free).collect()
    }

    /// Drops the components of the other groups.
    fn retain(&mut self, keep: impl Fn(usize) -> bool) {
        let kept: Vec<bool> = self.groups.iter().map(|group| group.is_some_and(&keep)).collect();
        self.mixture.retain(&kept);
        self.groups.retain(|group| group.is_some_and(&keep));
    }

    /// The slots of each significant cluster.
    pub(super) fn clusters(mut self, tracker: &Tracker) -> Result<Vec<Vec<u32>>, Error> {
        let (evidence, len) = (self.evidence(), self.field.len());
        let each = if D == 2 { TRIALS_2D } else { TRIALS_3D };
        let trials = each * len as f64 / self.mixture.scale.dispersion.powf(TRIALS_POWER);
        let threshold = discovery_threshold(&evidence, trials);
        if threshold.is_none() {
            // Chains that start from no cluster do not stick on the brightest molecules.
            self.retain(|_| false);
            self.mixture.update_background();
        }
        let posterior = Posterior::sample(self.field, &self.mixture, tracker)?;
        self.retain(|group| threshold.is_some_and(|least| evidence[group] >= least));
        let groups: Vec<usize> = self.groups.iter().flatten().copied().collect();
        let clusters = members(self.field, &self.mixture, &groups, posterior);
        let points = &self.field.tree.points;
        Ok(split_touching(points, without_specks(self.grouping.close_rings(points, clusters)?)))
    }

    /// The kernel's count at each detection, in input order.
    pub(super) fn density_by_row(&self) -> Vec<f64> {
        let (density, mut by_row) = (&self.grouping.density, vec![0.0; self.field.len()]);
        for (&row, &bin) in self.field.tree.rows.iter().zip(&density.bin_of) {
            by_row[row as usize] = density.counts[bin as usize];
        }
        by_row
    }

    pub(super) fn diagram(&self) -> Barcode {
        self.grouping.diagram()
    }
}
