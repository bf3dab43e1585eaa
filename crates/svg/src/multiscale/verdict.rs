//! From each feature's own measures to its place among the others.

use super::tester::Measures;
use crate::fdr::{DEFAULT_FDR, q_values};
use crate::single_well;

/// One feature's result in the [`Multiscale`](super::Multiscale) test.
///
/// A feature that is absent, or in proportion to the depths, has p-value 1 and no scale.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct FeatureTest {
    /// The evidence for a pattern, on the scale of -ln p. Noise scores under about 8, and any
    /// feature with a q-value of at most 0.05 scores more than all those without.
    pub score: f64,
    /// 1 for the highest score; ties are in input order.
    pub rank: usize,
    /// The chance of as much evidence, at any scale, if the feature only followed the wells' depths.
    pub p_value: f64,
    /// The p-value adjusted over the features that vary (Benjamini-Hochberg).
    pub q_value: f64,
    /// The pattern's standard deviation over the feature's mean. It does not grow with depth or
    /// level, so it can be compared between sections.
    pub effect: f64,
    /// The width of the kernel that matches the pattern best, in the unit of the coordinates.
    pub scale: Option<f64>,
    /// The number of peaks at that scale that outlast those of noise: at least 1 if the feature is
    /// significant, and otherwise 0.
    pub hotspots: usize,
    /// Whether it is significant, but would not be without one hotspot of under 2% of the wells.
    pub possible_artefact: bool,
    /// Whether one well holds far more than depth and the other wells' spread explain; none unless
    /// the values are counts.
    pub single_well: Option<bool>,
    /// The number of wells in which the feature is above 0.
    pub wells_expressed: usize,
}

/// The features are significant at this false discovery rate, in a section of this many wells.
pub(crate) fn judge(features: &[Measures], wells: usize, fdr: f64) -> Vec<FeatureTest> {
    let p_value = |measures: &Measures| measures.ln_p.exp().max(f64::MIN_POSITIVE);
    let detected: Vec<f64> = features.iter().filter(|m| m.is_detected).map(p_value).collect();
    let q_values = q_values(&detected);
    let significant = q_values.iter().filter(|&&q| q <= fdr).count();
    let threshold = fdr * significant as f64 / detected.len() as f64;
    let mut q_values = q_values.into_iter();
    let q_value = |measures: &Measures| {
        measures.is_detected.then(|| q_values.next()).flatten().unwrap_or(1.0)
    };
    let q_values: Vec<f64> = features.iter().map(q_value).collect();
    let scores = significant_first(features, &q_values);
    let ranks = ranks(&scores);
    let test = |(at, measures): (usize, &Measures)| {
        let (q_value, rank) = (q_values[at], ranks[at]);
        let is_significant = measures.is_detected && q_value <= fdr;
        let stands_out =
            |tail| measures.is_detected && single_well::stands_out(tail, wells, detected.len());
        FeatureTest {
            score: scores[at],
            rank,
            p_value: p_value(measures),
            q_value,
            effect: measures.effect,
            scale: measures.is_detected.then_some(measures.scale),
            hotspots: if is_significant { measures.hotspots } else { 0 },
            possible_artefact: is_significant
                && measures.ln_p_elsewhere.is_some_and(|ln_p| ln_p.exp() > threshold),
            single_well: measures.single_well_tail.map(stands_out),
            wells_expressed: measures.wells_expressed,
        }
    };
    features.iter().enumerate().map(test).collect()
}

/// The scores, with those of the features that are not significant shrunk, if need be, to below all
/// the others. The level is fixed, so that the ranking does not depend on the caller's.
fn significant_first(features: &[Measures], q_values: &[f64]) -> Vec<f64> {
    let all =
        || features.iter().zip(q_values).map(|(measures, &q)| (measures.score, q <= DEFAULT_FDR));
    let least =
        all().filter(|&(_, is_in)| is_in).fold(f64::INFINITY, |least, (score, _)| least.min(score));
    let most = all().filter(|&(_, is_in)| !is_in).fold(0.0, |most, (score, _)| score.max(most));
    // Only the upper half of their range is squeezed.
    let (knee, slope) = (least / 2.0, (0.49 * least / (most - least / 2.0)).min(1.0));
    all()
        .map(
            |(score, is_in)| {
                if is_in || score <= knee { score } else { knee + slope * (score - knee) }
            },
        )
        .collect()
}

/// 1 for the highest score; ties are in input order.
pub(crate) fn ranks(scores: &[f64]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..scores.len()).collect();
    order.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    let mut ranks = vec![0; scores.len()];
    (1..).zip(order).for_each(|(rank, feature)| ranks[feature] = rank);
    ranks
}
