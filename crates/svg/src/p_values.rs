//! P-values from shuffled features, pooled among features that vary alike.

use rayon::prelude::*;

use crate::{Error, FeatureScore};

/// The null scores that one feature is compared with.
const POOL: usize = 800;
/// Constant features are counted on but add no shuffles, so a pool is allowed to be short.
const MIN_POOL: usize = 100;
/// The null scores to aim for in all, so that a pool spans about a tenth of the features.
const NULLS: usize = 8000;
/// With fewer null scores at or above the feature's, the count is too coarse and a tail is fitted.
const MIN_COUNT: usize = 10;
/// The null scores that the exponential tail is fitted to.
const TAIL: usize = 40;

/// The score of one shuffle of a feature, and that feature's coefficient of variation.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Null {
    pub(crate) cv: f64,
    pub(crate) score: f64,
}

/// The number of features that are expressed in 1, 2 to 3, 4 to 7, ... wells.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Census([usize; 32]);

impl Census {
    pub(crate) fn count(&mut self, wells_expressed: usize) {
        if let Some(octave) = wells_expressed.checked_ilog2() {
            self.0[octave as usize] += 1;
        }
    }

    pub(crate) fn add(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(count, more)| *count += more);
    }

    /// How often every feature is shuffled.
    pub(crate) fn least_shuffles(&self) -> usize {
        (NULLS / self.0.iter().sum::<usize>().max(1)).clamp(1, POOL)
    }

    /// A feature with few others of like sparsity is shuffled more, to keep unlike ones out of its pool.
    pub(crate) fn shuffles(&self, wells_expressed: usize) -> usize {
        let octave = wells_expressed.max(1).ilog2() as usize;
        let alike: usize = self.0[octave.saturating_sub(2)..=octave + 2].iter().sum();
        self.least_shuffles().max(POOL.div_ceil(alike.max(1)))
    }
}

/// The p-value of each of these detected features.
pub(crate) fn p_values(features: &[FeatureScore], nulls: &[Null]) -> Result<Vec<f64>, Error> {
    if nulls.len() < MIN_POOL && !features.is_empty() {
        return Err(Error::TooFewNulls { found: nulls.len(), needed: MIN_POOL });
    }
    let mut nulls = nulls.to_vec();
    nulls.sort_by(|a, b| a.cv.total_cmp(&b.cv));
    let scores: Vec<f64> = nulls.iter().map(|null| null.score).collect();
    let size = POOL.min(nulls.len());
    let of_feature = |feature: &FeatureScore| {
        // The first window that would not get nearer by moving on.
        let (mut start, mut end) = (0, nulls.len() - size);
        while start < end {
            let middle = start.midpoint(end);
            if feature.cv - nulls[middle].cv > nulls[middle + size].cv - feature.cv {
                start = middle + 1;
            } else {
                end = middle;
            }
        }
        p_value(feature.score, &scores[start..start + size])
    };
    Ok(features.par_iter().map(of_feature).collect())
}

fn p_value(score: f64, pool: &[f64]) -> f64 {
    // Very sparse features have few possible scores, which rounding must not tell apart.
    let as_large = pool.iter().filter(|&&null| null >= score * (1.0 - 1e-9)).count();
    let counted = (1 + as_large) as f64 / (1 + pool.len()) as f64;
    if as_large >= MIN_COUNT {
        return counted;
    }
    let mut pool = pool.to_vec();
    let share = TAIL as f64 / pool.len() as f64;
    let (top, &mut base, _) = pool.select_nth_unstable_by(TAIL, |a, b| b.total_cmp(a));
    let excess = top.iter().map(|null| null - base).sum::<f64>() / TAIL as f64;
    if excess <= 1e-9 * base {
        return counted;
    }
    (share * (-(score - base) / excess).exp()).max(f64::MIN_POSITIVE)
}

/// Benjamini and Hochberg's (1995) adjusted p-values.
pub(crate) fn q_values(p_values: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..p_values.len()).collect();
    order.sort_unstable_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
    let (mut q_values, mut min) = (vec![1.0; p_values.len()], 1.0);
    for (rank, &at) in order.iter().enumerate().rev() {
        min = f64::min(min, p_values[at] * p_values.len() as f64 / (rank + 1) as f64);
        q_values[at] = min;
    }
    q_values
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    #[test]
    fn q_values_are_the_running_minimum() {
        let q = q_values(&[0.04, 0.01, 0.9, 0.03]);
        assert_relative_eq!(q[..], [0.16 / 3.0, 0.04, 0.9, 0.16 / 3.0][..]);
    }

    #[test]
    fn counting_gives_way_to_the_tail() {
        let pool: Vec<f64> = (1..=800).map(f64::from).collect();
        assert_eq!(p_value(701.0, &pool), 101.0 / 801.0);
        assert_relative_eq!(p_value(801.0, &pool), 0.05 * (-41.0f64 / 20.5).exp());
        assert_eq!(p_value(2.0, &[1.0; 800]), 1.0 / 801.0);
    }
}
