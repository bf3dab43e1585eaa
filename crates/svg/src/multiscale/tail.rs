//! From each kernel's Q to one p-value. Chances are kept as logarithms, which do not underflow.

use std::f64::consts::{PI, SQRT_2, TAU};

use statrs::function::erf::{erfc, erfc_inv};

use super::directions::DIRECTIONS;
use super::kernels::{MAX_KERNELS, PerKernel};
use super::moments::Cumulants;
use super::residuals::Shape;

/// The null correlation of consecutive kernels' statistics: in the tail, where each has its own
/// extremes, and in the bulk.
const CORRELATION: f64 = 0.7;
const BULK_CORRELATION: f64 = 0.8;
/// A band stands out about as much at every scale above its width. So a pattern's kernel is the
/// finest at which Q is this near to its largest, in null standard deviations.
const NEARLY: f64 = 0.8;
/// The directions' share of the finest kernel's false positives. A straight band gains far more from
/// its direction than so small a share costs it, and other patterns lose little.
const DIRECTED_SHARE: f64 = 0.2;

/// How far a feature's residuals are from noise.
#[derive(Debug, Clone, Copy)]
pub(super) struct Evidence {
    /// The logarithm of each kernel's own p-value.
    pub(super) tails: PerKernel,
    /// The kernel that matches the pattern.
    pub(super) kernel: usize,
    /// The logarithm of the p-value.
    pub(super) ln_p: f64,
}

impl Evidence {
    /// `forms` and `directed` are those of residuals with a mean square of 1.
    pub(super) fn new(
        forms: &PerKernel,
        cumulants: &[Cumulants],
        directed: &[(f64, Cumulants)],
        shape: Shape,
    ) -> Self {
        let mut evidence = Self { tails: [0.0; MAX_KERNELS], kernel: 0, ln_p: 0.0 };
        let (mut tested, mut deviations) = (0, [f64::NEG_INFINITY; MAX_KERNELS]);
        for (kernel, null) in cumulants.iter().enumerate() {
            let Some(mut test) = Test::new(forms[kernel], null, shape) else { continue };
            if kernel == 0 {
                let along =
                    directed.iter().filter_map(|(form, null)| Test::new(*form, null, shape));
                test = test.or_directed(along);
            }
            evidence.tails[kernel] = test.tail;
            evidence.ln_p = evidence.ln_p.min(evidence.tails[kernel]);
            deviations[kernel] = test.deviation;
            tested += 1;
        }
        let highest = deviations.into_iter().fold(f64::NEG_INFINITY, f64::max);
        let is_match = |&deviation: &f64| deviation >= highest.min(NEARLY * highest);
        evidence.kernel = deviations.iter().position(is_match).unwrap_or(0);
        evidence.ln_p = ln_best_of(evidence.ln_p, tested);
        evidence
    }
}

/// One Q in null standard deviations, and the logarithm of its p-value.
#[derive(Debug, Clone, Copy)]
struct Test {
    deviation: f64,
    tail: f64,
}

impl Test {
    /// None for a kernel whose Q cannot vary.
    fn new(form: f64, null: &Cumulants, shape: Shape) -> Option<Self> {
        (null.variance > 0.0).then(|| {
            let sd = (shape.distinct * null.variance).sqrt();
            let deviation = (form - null.mean) / sd;
            let third = shape.distinct
                * (shape.distinct.sqrt() * null.third + shape.skewness2 * null.third_per_skew);
            Self { deviation, tail: ln_gamma_tail(deviation, third / sd.powi(3)) }
        })
    }

    /// The best of this test and the directions', by a weighted Bonferroni correction.
    fn or_directed(self, directed: impl Iterator<Item = Self>) -> Self {
        let Some(best) = directed.min_by(|a, b| a.tail.total_cmp(&b.tail)) else { return self };
        let own = self.tail - (1.0 - DIRECTED_SHARE).ln();
        let along = best.tail - (DIRECTED_SHARE / DIRECTIONS as f64).ln();
        let deviation = if along < own { best.deviation } else { self.deviation };
        // The tests are correlated: at level t, about ∛t of the directions' passes are this one's too.
        let least = own.min(along);
        let overlap = DIRECTED_SHARE * (least.min(0.0) / 3.0).exp();
        Self { deviation, tail: (least + (-overlap).ln_1p()).min(0.0) }
    }
}

fn ln_normal_tail(z: f64) -> f64 {
    if z < 30.0 { (0.5 * erfc(z / SQRT_2)).ln() } else { -0.5 * z * z - (z * TAU.sqrt()).ln() }
}

/// The upper tail of a standardised gamma of this skewness, by its saddlepoint.
///
/// For a very sparse feature Q counts a few close pairs, and the gamma's shape is far below 1. The
/// exact gamma tail is then several times too small at the first pair, while this one is not.
fn ln_gamma_tail(deviation: f64, skewness: f64) -> f64 {
    let excess = deviation * skewness / 2.0;
    if excess < 1e-6 {
        return ln_normal_tail(deviation);
    }
    let root = (2.0 * (excess - excess.ln_1p())).sqrt() * 2.0 / skewness;
    ln_normal_tail(root) + (root / deviation).ln()
}

/// The chance that the least of `count` p-values is this small, in a chain of correlated tests.
///
/// Each further test adds only the chance that it passes while the one before does not (Hunter
/// 1976), which for normal scores is twice Owen's T function.
fn ln_best_of(ln_p: f64, count: usize) -> f64 {
    if count < 2 || ln_p == 0.0 {
        return ln_p;
    }
    let p = ln_p.exp();
    let z = SQRT_2 * erfc_inv(2.0 * p.max(1e-200));
    let bulk = ((p - 0.05) / 0.2).clamp(0.0, 1.0);
    let correlation = CORRELATION + bulk * (BULK_CORRELATION - CORRELATION);
    let (limit, steps) = (((1.0 - correlation) / (1.0 + correlation)).sqrt(), 8);
    let density = |step: i32| {
        let x = limit * (f64::from(step) + 0.5) / f64::from(steps);
        (-0.5 * z * z * (1.0 + x * x)).exp() / (1.0 + x * x)
    };
    let added = (0..steps).map(density).sum::<f64>() * limit / (PI * f64::from(steps));
    let tests = 1.0 + (count - 1) as f64 * added / p.max(1e-200);
    if p < 1e-12 { ln_p + tests.ln() } else { (-(tests * (-p).ln_1p()).exp_m1()).ln() }
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;
    use persist_topo_kernels::stream;
    use rand::RngExt;
    use rand_distr::StandardNormal;
    use statrs::function::gamma::gamma_ur;

    use super::*;

    #[test]
    fn the_saddlepoint_is_near_the_gamma_tail_and_never_far_below_it() {
        for shape in [0.01f64, 0.3, 3.0, 30.0, 3000.0] {
            for deviation in [2.0, 4.0, 10.0] {
                let exact = gamma_ur(shape, shape + deviation * shape.sqrt());
                let ratio = ln_gamma_tail(deviation, 2.0 / shape.sqrt()).exp() / exact;
                assert!(
                    ratio > 0.98 && (ratio < 1.15 || shape < 3.0),
                    "{shape} {deviation}: {ratio}"
                );
            }
        }
        assert_relative_eq!(ln_normal_tail(29.999_999), ln_normal_tail(30.0), epsilon = 0.01);
    }

    #[test]
    fn the_best_of_a_chain_of_scores_is_uniform() {
        let (mut rng, trials) = (stream(1, 0), 40_000);
        let mut trial = || {
            let mut z: f64 = rng.sample(StandardNormal);
            let mut best = z;
            for _ in 1..6 {
                z = CORRELATION * z
                    + (1.0 - CORRELATION.powi(2)).sqrt() * rng.sample::<f64, _>(StandardNormal);
                best = best.max(z);
            }
            ln_best_of(ln_normal_tail(best), 6)
        };
        let share = (0..trials).filter(|_| trial() < 0.05f64.ln()).count() as f64 / trials as f64;
        assert_relative_eq!(share, 0.05, epsilon = 0.005);
    }
}
