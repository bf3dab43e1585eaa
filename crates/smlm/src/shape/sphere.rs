//! A robust fit of a blurred circle or sphere.

use persist_topo_kernels::kd_tree::distance2;
use persist_topo_kernels::median;
use statrs::statistics::Statistics;

use crate::cloud::{Point, dot, minus};

const MAX_ITERATIONS: usize = 30;
/// The fit stops when the centre and the wall's width change by less than this share of that width.
const TOLERANCE: f64 = 0.02;
/// The wall's standard deviation over the radius: at the start, and its bounds. Without the upper one
/// the fit to a filled cluster would shrink to a point.
const FIRST_WIDTH: f64 = 0.33;
const MIN_WIDTH: f64 = 0.005;
const MAX_WIDTH: f64 = 0.4;
/// A point this many standard deviations from the wall is as likely a stray as not.
const STRAY_DEVIATIONS: f64 = 3.0;
/// The median absolute deviation of a normal distribution, in standard deviations.
const MEDIAN_DEVIATION: f64 = 0.6745;
/// Expectation-maximisation moves the centre only part of the way, so its steps are lengthened.
const OVER_RELAXATION: f64 = 1.6;

/// A circle or sphere whose points are blurred by normal noise.
#[derive(Clone, Copy)]
pub(super) struct Sphere {
    pub(super) centre: Point,
    pub(super) radius: f64,
    /// The noise's standard deviation.
    pub(super) sd: f64,
}

impl Sphere {
    /// Fits points around the origin, by expectation-maximisation: what is hidden is each point's
    /// place on the sphere, and whether it is a stray. Unlike least squares, this does not
    /// run off to a huge circle on a filled or elongated cluster. Points over `reach` radii from the wall
    /// are strays however wide it is. Gives nothing if most of the points coincide.
    pub(super) fn fit(
        points: &[Point],
        dims: usize,
        reach: f64,
        scratch: &mut Vec<f64>,
    ) -> Option<Self> {
        scratch.clear();
        scratch.extend(points.iter().map(|&point| dot(point, point)));
        let radius = Some(median(scratch).sqrt()).filter(|radius| radius.is_normal())?;
        let mut fitted = Self { centre: [0.0; 3], radius, sd: FIRST_WIDTH * radius };
        for _ in 0..MAX_ITERATIONS {
            let last = fitted;
            fitted = last.improve(points, dims as f64, reach);
            let change =
                distance2(&last.centre, &fitted.centre).sqrt() + (last.sd - fitted.sd).abs();
            if change < TOLERANCE * fitted.sd {
                break;
            }
        }
        fitted.radius.is_normal().then_some(fitted)
    }

    /// The mean and standard deviation of the distances from the centre, without the strays.
    pub(super) fn wall_moments(
        distances: impl Iterator<Item = f64> + Clone,
        scratch: &mut Vec<f64>,
    ) -> (f64, f64) {
        scratch.clear();
        scratch.extend(distances.clone());
        let middle = median(scratch);
        scratch.iter_mut().for_each(|distance| *distance = (*distance - middle).abs());
        let limit = STRAY_DEVIATIONS * median(scratch) / MEDIAN_DEVIATION;
        let kept = distances.filter(|distance| (distance - middle).abs() <= limit);
        (kept.clone().mean(), kept.population_std_dev())
    }

    fn improve(self, points: &[Point], dims: f64, reach: f64) -> Self {
        let (per_stray, concentration) = (
            (STRAY_DEVIATIONS * self.sd).min(reach * self.radius).recip(),
            self.radius / self.sd.powi(2),
        );
        let (mut total, mut shift, mut along, mut squares) = (0.0, [0.0; 3], 0.0, 0.0);
        for &point in points {
            let offset = minus(point, self.centre);
            let squared = dot(offset, offset);
            let distance = squared.sqrt();
            let weight = (1.0 + ((distance - self.radius) * per_stray).powi(8)).recip();
            // The mean cosine between the point's direction and its source's, over the distance:
            // Amos's bound on the ratio of Bessel functions.
            let root = ((concentration * distance).powi(2) + (0.5 * dims + 0.5).powi(2)).sqrt();
            let cosine = concentration / (0.5 * dims - 0.5 + root);
            let residual = weight * (1.0 - self.radius * cosine);
            shift = [0, 1, 2].map(|k| shift[k] + residual * offset[k]);
            total += weight;
            along += weight * cosine * squared;
            squares += weight * squared;
        }
        let radius = along / total;
        let sd = ((squares / total - radius * radius) / dims).max(0.0).sqrt();
        Self {
            centre: [0, 1, 2].map(|k| self.centre[k] + OVER_RELAXATION * shift[k] / total),
            radius,
            sd: sd.max(MIN_WIDTH * radius).min(MAX_WIDTH * radius),
        }
    }
}
