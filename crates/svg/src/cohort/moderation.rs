//! Variances shrunk towards a trend over the features, by the empirical Bayes of Smyth (2004).

use statrs::function::gamma::digamma;

/// Fewer features than this say too little about each other.
const MIN_FEATURES: usize = 8;
/// The trend is a straight line through this share of the features, or this many if that is more.
const WINDOW: (f64, usize) = (0.25, 60);
/// The prior counts as no more degrees of freedom than this, so that a feature with one outlying
/// section keeps enough of its own variance not to be called for it.
const MAX_FREEDOM: f64 = 20.0;
/// Identical sections have no variance, which has no logarithm.
const MIN_VARIANCE: f64 = 1e-4;

/// A scaled inverse chi-squared distribution for each feature's variance.
#[derive(Debug)]
pub(super) struct Prior {
    pub(super) variances: Vec<f64>,
    pub(super) freedom: f64,
}

/// The mean of ln(χ² / d) for d degrees of freedom.
fn log_mean(freedom: f64) -> f64 {
    digamma(freedom / 2.0) - (freedom / 2.0).ln()
}

/// Its variance, the trigamma function at d / 2.
fn log_variance(freedom: f64) -> f64 {
    let (at, step) = (freedom / 2.0, 1e-4 * freedom);
    (digamma(at + step) - digamma(at - step)) / (2.0 * step)
}

impl Prior {
    /// From each feature's place along the trend and its variance, which should be of the order of 1
    /// and have this many degrees of freedom.
    pub(super) fn fit(features: &[[f64; 2]], freedom: f64) -> Self {
        if features.len() < MIN_FEATURES {
            return Self { variances: features.iter().map(|f| f[1]).collect(), freedom: 0.0 };
        }
        let point =
            |&[x, variance]: &[f64; 2]| [x, variance.max(MIN_VARIANCE).ln() - log_mean(freedom)];
        let points: Vec<_> = features.iter().map(point).collect();
        let trend = running_line(&points);
        let squares: f64 =
            points.iter().zip(&trend).map(|([_, y], trend)| (y - trend).powi(2)).sum();
        let excess = squares / (points.len() - 2) as f64 - log_variance(freedom);
        let (mut low, mut high) = (0.1, MAX_FREEDOM.min(points.len() as f64 / 4.0));
        while high - low > 1e-6 {
            let middle = f64::midpoint(low, high);
            *(if log_variance(middle) > excess { &mut low } else { &mut high }) = middle;
        }
        Self { variances: trend.iter().map(|y| (y + log_mean(low)).exp()).collect(), freedom: low }
    }
}

/// At each point, the least-squares line through the points nearest to it in rank.
fn running_line(points: &[[f64; 2]]) -> Vec<f64> {
    let count = points.len();
    let mut order: Vec<usize> = (0..count).collect();
    order.sort_by(|&a, &b| {
        points[a][0].total_cmp(&points[b][0]).then(points[a][1].total_cmp(&points[b][1]))
    });
    let mut sums = vec![[0.0; 4]];
    for [x, y] in order.iter().map(|&at| points[at]) {
        let [xs, ys, xx, xy] = sums[sums.len() - 1];
        sums.push([xs + x, ys + y, xx + x * x, xy + x * y]);
    }
    let window = ((WINDOW.0 * count as f64) as usize).max(WINDOW.1).min(count);
    let mut trend = vec![0.0; count];
    for (rank, &at) in order.iter().enumerate() {
        let first = rank.saturating_sub(window / 2).min(count - window);
        let [x, y, xx, xy] =
            [0, 1, 2, 3].map(|k| (sums[first + window][k] - sums[first][k]) / window as f64);
        trend[at] = y + (points[at][0] - x) * (xy - x * y) / (xx - x * x + 1e-3);
    }
    trend
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;
    use persist_topo_kernels::stream;
    use rand::RngExt;
    use rand_distr::ChiSquared;

    use super::*;

    #[test]
    fn a_planted_prior_and_trend_are_recovered() {
        let mut rng = stream(3, 0);
        let mut scaled = |freedom: f64| rng.sample(ChiSquared::new(freedom).unwrap()) / freedom;
        let truth = |x: f64| 1.0 + x * x;
        let places = (0..20_000).map(|at| f64::from(at) / 5000.0);
        let features: Vec<_> = places.map(|x| [x, truth(x) / scaled(6.0) * scaled(4.0)]).collect();
        let prior = Prior::fit(&features, 4.0);
        assert_relative_eq!(prior.freedom, 6.0, max_relative = 0.1);
        for at in [3000, 10_000, 19_999] {
            assert_relative_eq!(prior.variances[at], truth(features[at][0]), max_relative = 0.1);
        }
    }
}
