//! The number that features are ranked by.

use super::tail::Evidence;

/// A kernel's p-value counts as a likelihood ratio of (1 - a) p^-a, with this a.
const SHARPNESS: f64 = 0.7;
const ROUNDS: usize = 20;
/// Between these levels of evidence, the logarithms of the values take over the ranking.
const HANDOVER: [f64; 2] = [1.5, 7.0];

/// How common patterns of each kernel's scale are in a section. It weighs the kernels for the score
/// alone: p-values do not depend on it.
#[derive(Debug, Clone)]
pub(super) struct ScalePrior(Vec<f64>);

impl ScalePrior {
    pub(super) fn even(kernels: usize) -> Self {
        Self(vec![(kernels as f64).recip(); kernels])
    }

    /// Fits a mixture of noise and one class for each kernel, by expectation maximisation. Each
    /// class starts with one imagined feature, so that no scale is ruled out.
    pub(super) fn fit<'a>(&mut self, features: impl Iterator<Item = &'a Evidence>) {
        let kernels = self.0.len();
        let mut likelihoods = Vec::new();
        for Evidence { tails, .. } in features {
            let least = tails.iter().copied().fold(0.0, f64::min);
            let ratio = |tail: &f64| (SHARPNESS * (least - tail)).exp();
            likelihoods.extend(tails[..kernels].iter().map(|tail| (1.0 - SHARPNESS) * ratio(tail)));
            likelihoods.push(ratio(&0.0));
        }
        let mut counts = vec![1.0; kernels + 1];
        for _ in 0..ROUNDS {
            let mut next = vec![1.0; kernels + 1];
            for feature in likelihoods.chunks(kernels + 1) {
                let joint = || feature.iter().zip(&counts).map(|(ratio, count)| ratio * count);
                let scale = joint().sum::<f64>().recip();
                next.iter_mut().zip(joint()).for_each(|(count, joint)| *count += joint * scale);
            }
            counts = next;
        }
        let spatial: f64 = counts[..kernels].iter().sum();
        self.0 = counts[..kernels].iter().map(|count| count / spatial).collect();
    }

    /// A weighted soft maximum of the kernels' -ln p.
    pub(super) fn weigh(&self, Evidence { tails, .. }: &Evidence) -> f64 {
        let least = tails.iter().copied().fold(0.0, f64::min);
        let terms = self
            .0
            .iter()
            .zip(tails)
            .map(|(share, tail)| share * (SHARPNESS * (least - tail)).exp());
        (terms.sum::<f64>().ln() / SHARPNESS - least).max(0.0)
    }

    /// Logarithms rank strong patterns better, since a few high wells do not sway them. But they
    /// follow depth a little, so they count only as far as the plain values show a pattern.
    pub(super) fn score(&self, plain: &Evidence, logged: impl FnOnce() -> Evidence) -> f64 {
        let ([start, end], plain) = (HANDOVER, self.weigh(plain));
        if plain <= start {
            return plain;
        }
        plain.min(end) + self.weigh(&logged()) * ((plain - start) / (end - start)).min(1.0)
    }
}
