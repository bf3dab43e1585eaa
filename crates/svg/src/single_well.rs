//! A feature that is high in one well, which no test of arrangement can see.

use persist_topo_core::FeatureColumn;
use statrs::function::beta::checked_beta_reg;

const MIN_COUNT: f64 = 10.0;
const MIN_SHARE: f64 = 0.1;
/// The chance of any false flag in a section.
const LEVEL: f64 = 0.05;
/// Added to the ratio of variance to mean, which a few counts tend to put too low.
const CLUMPING: f64 = 0.5;

/// Each well's share of any feature's counts, as its depth explains it.
#[derive(Debug, Clone)]
pub(crate) struct Exposure {
    shares: Vec<f64>,
    squares: f64,
}

impl Exposure {
    pub(crate) fn new(mut depths: Vec<f64>) -> Self {
        let total: f64 = depths.iter().sum();
        depths.iter_mut().for_each(|depth| *depth /= total);
        Self { squares: depths.iter().map(|share| share * share).sum(), shares: depths }
    }

    /// The least tail of any well that holds much of the feature; 1 if there is no such well.
    ///
    /// It is a negative binomial tail, with the mean and variance of the other wells. Their excess
    /// variance may be proportional to the mean, as when molecules come in clumps, or to its square.
    /// The larger is taken, and at least that of a geometric distribution.
    pub(crate) fn tail(&self, counts: &FeatureColumn) -> f64 {
        let limit = MIN_COUNT.max(MIN_SHARE * counts.values.iter().sum::<f64>());
        let shares = counts.iter().map(|(well, count)| (self.shares[well], count));
        let crowded: Vec<_> = shares.clone().filter(|&(_, count)| count >= limit).collect();
        if crowded.is_empty() {
            return 1.0;
        }
        let others = shares.filter(|&(_, count)| count < limit);
        let rest = others.clone().map(|(_, count)| count).sum::<f64>().max(1.0);
        let left =
            |all: f64, power| crowded.iter().fold(all, |left, (share, _)| left - share.powi(power));
        let rate = rest / left(1.0, 1);
        let mean_squares = rate * rate * left(self.squares, 2);
        let cross: f64 = others.map(|(share, count)| count * (count - 2.0 * rate * share)).sum();
        let excess = (cross + mean_squares - rest).max(0.0);
        let tail = |&(share, count): &(f64, f64)| {
            let mean = rate * share;
            let extra = CLUMPING + (excess / rest).max(mean * (excess / mean_squares).max(1.0));
            (mean / extra > 0.0)
                .then(|| checked_beta_reg(count, mean / extra, extra / (1.0 + extra)).ok())?
        };
        crowded.iter().filter_map(tail).fold(1.0, f64::min)
    }
}

/// Whether a feature's least tail is too small for chance among this many wells and features.
pub(crate) fn stands_out(tail: f64, wells: usize, features: usize) -> bool {
    tail * (wells as f64) * (features as f64) < LEVEL
}
