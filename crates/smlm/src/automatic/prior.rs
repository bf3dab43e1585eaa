//! What a field's components are like, learnt from them all, to steady those with few detections.

use std::array::from_fn;

use persist_topo_kernels::median;

use super::gaussian::{Gaussian, Moments};

/// The molecules that the prior's size and shape count for before anything is learnt.
const FIRST_SIZE_WEIGHT: f64 = 6.0;
const FIRST_SHAPE_WEIGHT: f64 = 15.0;
/// Afterwards each is a constant over the variance between components, which has a least value.
const SIZE_WEIGHT: f64 = 0.5;
const MIN_SIZE_VARIANCE: f64 = 0.04;
const SHAPE_WEIGHT: f64 = 0.7;
const MIN_SHAPE_VARIANCE: f64 = 0.025;
/// The share of sampling variance that is left in moments that were weighted by an earlier fit.
const SAMPLING: f64 = 0.7;
/// A component has no more say for having more molecules than this.
const MAX_SAY: f64 = 15.0;
/// The least typical variance, over the kernel's. It stops a fit to noise from shrinking onto pairs.
const MIN_VARIANCE: f64 = 0.5;

pub(super) struct Prior<const D: usize> {
    /// A typical component's variances. Those of x and y are equal, but z is often less precise.
    variances: [f64; D],
    least: [f64; D],
    /// How many molecules the typical size, and the typical shape, count for.
    size_weight: f64,
    shape_weight: f64,
    dispersion: f64,
}

impl<const D: usize> Prior<D> {
    pub(super) fn new(variances: [f64; D], dispersion: f64) -> Self {
        let least = variances.map(|variance| MIN_VARIANCE * variance);
        Self {
            variances,
            least,
            size_weight: FIRST_SIZE_WEIGHT,
            shape_weight: FIRST_SHAPE_WEIGHT,
            dispersion,
        }
    }

    /// A Gaussian's mean variance, over the typical.
    fn size(&self, gaussian: &Gaussian<D>) -> f64 {
        (0..D).map(|k| gaussian.covariance[k][k] / self.variances[k]).sum::<f64>() / D as f64
    }

    /// The Gaussian with these moments, drawn towards the typical size and then the typical shape.
    pub(super) fn fit(&self, moments: &Moments<D>) -> Gaussian<D> {
        let sized = moments.gaussian(&self.variances, self.size_weight * self.dispersion);
        let (size, weight) = (self.size(&sized), self.shape_weight * self.dispersion);
        sized.towards(
            &self.variances.map(|variance| size * variance),
            weight / (weight + moments.mass),
        )
    }

    /// Takes the typical variances from these components, and trusts them as far as those agree.
    pub(super) fn learn(&mut self, components: &[Moments<D>]) {
        if components.len() < 3 {
            return;
        }
        let fitted: Vec<_> =
            components.iter().map(|moments| self.fit(moments).covariance).collect();
        let typical = |i: usize, j: usize| {
            median(&mut fitted.iter().map(|c| c[i][i].midpoint(c[j][j])).collect::<Vec<_>>())
        };
        self.variances =
            from_fn(|k| if k < 2 { typical(0, 1) } else { typical(k, k) }.max(self.least[k]));

        let (mut sizes, mut shapes, mut total) = (0.0, 0.0, 0.0);
        for moments in components {
            let own = moments.gaussian(&self.variances, 0.5);
            let (size, molecules) = (self.size(&own), (own.mass / self.dispersion).max(1.0));
            let deviation = |(i, j): (usize, usize)| {
                own.covariance[i][j] / (self.variances[i] * self.variances[j]).sqrt() / size
                    - f64::from(i == j)
            };
            let shape: f64 =
                (0..D * D).map(|entry| deviation((entry / D, entry % D)).powi(2)).sum();
            let say = molecules.min(MAX_SAY);
            sizes += say * (size.ln().powi(2) - SAMPLING * 2.0 / D as f64 / molecules);
            shapes += say * (shape / ((D + 2) * (D - 1)) as f64 - SAMPLING / (molecules + 2.0));
            total += say;
        }
        self.size_weight = SIZE_WEIGHT / ((sizes / total).max(0.0) + MIN_SIZE_VARIANCE);
        self.shape_weight = SHAPE_WEIGHT / ((shapes / total).max(0.0) + MIN_SHAPE_VARIANCE);
    }
}
