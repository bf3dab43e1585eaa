//! Weighted moments of points, and the Gaussian that has them.

use std::array::from_fn;
use std::f64::consts::TAU;

use persist_topo_kernels::kd_tree::{Bounds, distance2};

type Matrix<const D: usize> = [[f64; D]; D];

/// Sums over weighted points, taken about an origin near them so that no digits cancel.
#[derive(Debug, Clone, Copy)]
pub(super) struct Moments<const D: usize> {
    origin: [f64; D],
    pub(super) mass: f64,
    first: [f64; D],
    second: Matrix<D>,
}

impl<const D: usize> Moments<D> {
    pub(super) fn about(origin: [f64; D]) -> Self {
        Self { origin, mass: 0.0, first: [0.0; D], second: [[0.0; D]; D] }
    }

    #[inline]
    pub(super) fn add(&mut self, at: &[f64; D], weight: f64) {
        let offset: [f64; D] = from_fn(|k| at[k] - self.origin[k]);
        self.mass += weight;
        for i in 0..D {
            self.first[i] += weight * offset[i];
            for j in 0..=i {
                self.second[i][j] += weight * offset[i] * offset[j];
            }
        }
    }

    /// The Gaussian with these moments, its covariance drawn towards the variances `prior` as if
    /// by `weight` more points.
    pub(super) fn gaussian(&self, prior: &[f64; D], weight: f64) -> Gaussian<D> {
        let shift = self.first.map(|sum| sum / self.mass.max(f64::MIN_POSITIVE));
        let entry = |i: usize, j: usize| {
            let scatter = self.second[i.max(j)][i.min(j)] - self.mass * shift[i] * shift[j];
            (scatter + if i == j { weight * prior[i] } else { 0.0 }) / (self.mass + weight)
        };
        let mean = from_fn(|k| self.origin[k] + shift[k]);
        Gaussian::new(self.mass, mean, from_fn(|i| from_fn(|j| entry(i, j))))
    }
}

/// A Gaussian cloud of `mass` detections.
#[derive(Debug, Clone, Copy)]
pub(super) struct Gaussian<const D: usize> {
    pub(super) mass: f64,
    pub(super) mean: [f64; D],
    pub(super) covariance: Matrix<D>,
    /// The covariance's Cholesky factor, with the reciprocals of its diagonal.
    factor: Matrix<D>,
    /// Detections per area or volume at the mean.
    pub(super) peak: f64,
}

impl<const D: usize> Gaussian<D> {
    fn new(mass: f64, mean: [f64; D], covariance: Matrix<D>) -> Self {
        let (mut factor, mut peak) = ([[0.0; D]; D], mass);
        for i in 0..D {
            for j in 0..=i {
                let rest = (0..j).fold(covariance[i][j], |s, k| s - factor[i][k] * factor[j][k]);
                factor[i][j] = match i == j {
                    // Rounding can leave nothing of a nearly singular matrix's pivot.
                    true => rest.max(1e-12 * covariance[i][i]).max(1e-60).sqrt().recip(),
                    false => rest * factor[j][j],
                };
            }
            peak *= factor[i][i] / TAU.sqrt();
        }
        Self { mass, mean, covariance, factor, peak }
    }

    /// One whose axes are those of the coordinates.
    pub(super) fn upright(mass: f64, mean: [f64; D], variances: [f64; D]) -> Self {
        Self::new(mass, mean, from_fn(|i| from_fn(|j| if i == j { variances[i] } else { 0.0 })))
    }

    /// One of the same shape with another mass and mean, and its variances times a factor.
    pub(super) fn rescaled(&self, mass: f64, mean: [f64; D], factor: f64) -> Self {
        Self::new(mass, mean, self.covariance.map(|row| row.map(|entry| factor * entry)))
    }

    /// The same with errors of these variances.
    pub(super) fn blurred(&self, variances: &[f64; D]) -> Self {
        let entry = |i: usize, j| self.covariance[i][j] + if i == j { variances[i] } else { 0.0 };
        Self::new(self.mass, self.mean, from_fn(|i| from_fn(|j| entry(i, j))))
    }

    /// About how much of the mass lies in a box, with a logistic curve for the normal one.
    pub(super) fn mass_within(&self, bounds: &Bounds<D>) -> f64 {
        let share = |k: usize| {
            let beyond = |gap: f64| match gap / self.covariance[k][k].sqrt() {
                3.0.. => 0.0,
                deviations => 1.0 / (1.0 + (1.7 * deviations).exp()),
            };
            1.0 - beyond(self.mean[k] - bounds.low[k]) - beyond(bounds.high[k] - self.mean[k])
        };
        self.mass * (0..D).map(share).product::<f64>()
    }

    /// The same with its covariance moved this share of the way to these variances.
    pub(super) fn towards(&self, variances: &[f64; D], share: f64) -> Self {
        let entry = |i: usize, j: usize| {
            (1.0 - share) * self.covariance[i][j] + if i == j { share * variances[i] } else { 0.0 }
        };
        Self::new(self.mass, self.mean, from_fn(|i| from_fn(|j| entry(i, j))))
    }

    /// The squared Mahalanobis distance from the mean.
    #[inline]
    pub(super) fn distance2(&self, at: &[f64; D]) -> f64 {
        let mut white = [0.0; D];
        for i in 0..D {
            let rest = (0..i).fold(at[i] - self.mean[i], |s, k| s - self.factor[i][k] * white[k]);
            white[i] = rest * self.factor[i][i];
        }
        white.iter().map(|w| w * w).sum()
    }

    /// The one Gaussian with the moments of both.
    pub(super) fn union(&self, other: &Self) -> Self {
        let (mass, apart): (_, [f64; D]) =
            (self.mass + other.mass, from_fn(|k| other.mean[k] - self.mean[k]));
        let share = other.mass / mass.max(f64::MIN_POSITIVE);
        let entry = |i: usize, j: usize| {
            (1.0 - share) * (self.covariance[i][j] + share * apart[i] * apart[j])
                + share * other.covariance[i][j]
        };
        Self::new(
            mass,
            from_fn(|k| self.mean[k] + share * apart[k]),
            from_fn(|i| from_fn(|j| entry(i, j))),
        )
    }

    /// The squared distance between the means, in units of the two spreads together.
    pub(super) fn separation2(&self, other: &Self) -> f64 {
        let both = from_fn(|i| from_fn(|j| self.covariance[i][j] + other.covariance[i][j]));
        Self::new(1.0, self.mean, both).distance2(&other.mean)
    }

    /// The direction of greatest variance, and that variance.
    pub(super) fn major_axis(&self) -> ([f64; D], f64) {
        let dot = |a: &[f64; D], b: &[f64; D]| (0..D).map(|k| a[k] * b[k]).sum::<f64>();
        let longest = self.covariance.iter().max_by(|a, b| dot(a, a).total_cmp(&dot(b, b)));
        let (mut axis, mut variance) = (*longest.expect("there is an axis"), 0.0);
        // The power method is slow only where the two greatest variances are nearly equal.
        for _ in 0..12 {
            axis = self.covariance.map(|row| dot(&row, &axis));
            variance = dot(&axis, &axis).sqrt().max(f64::MIN_POSITIVE);
            axis = axis.map(|v| v / variance);
        }
        (axis, variance)
    }

    /// The squared cosine between the major axis and the way to a place.
    pub(super) fn pointing_at(&self, at: &[f64; D]) -> f64 {
        let (axis, _) = self.major_axis();
        let along: f64 = (0..D).map(|k| axis[k] * (at[k] - self.mean[k])).sum();
        along * along / distance2(at, &self.mean)
    }

    /// The greatest variance over the geometric mean of all: in 2D, the ratio of length to width.
    pub(super) fn elongation(&self) -> f64 {
        12.0 * self.major_axis().1 / self.volume().powf(2.0 / D as f64)
    }

    /// The area or volume of the box that, evenly filled, has this covariance. A disc's, a half
    /// disc's or a triangle's is within a sixth of the truth.
    pub(super) fn volume(&self) -> f64 {
        (0..D).map(|k| 12f64.sqrt() / self.factor[k][k]).product()
    }
}
