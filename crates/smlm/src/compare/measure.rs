//! One quantity across the conditions, and the tests of its differences.

use persist_topo_core::MeanSd;
use statrs::function::erf::erfc;

use super::design::Group;
use super::values::{Definition, Value};
use crate::Test;

/// One measure in one condition.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Condition {
    /// The condition's name.
    pub group: String,
    /// The value in each replicate that has one.
    pub values: Vec<f64>,
    /// Those replicates' names; that of the field, for one that has none.
    #[cfg_attr(feature = "serde", serde(default))]
    pub replicates: Vec<String>,
    /// Their mean and standard deviation, if there are any.
    pub summary: Option<MeanSd>,
}

/// Student's t-test between two conditions, within pairs or batches if there are any.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Pair {
    /// The conditions' names.
    pub groups: [String; 2],
    /// The test, if the replicates allow one.
    pub test: Option<Test>,
    /// The p-value times the number of pairs tested, at most 1.
    pub bonferroni: Option<f64>,
    /// The p-value adjusted over all the measures and pairs of the comparison (Holm). It is never
    /// below what the sampling of so many clusters gives, however well a few replicates agree.
    #[cfg_attr(feature = "serde", serde(default))]
    pub adjusted: Option<f64>,
}

/// One quantity across the conditions.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Measure {
    /// What is measured; see [`Comparison`](crate::Comparison).
    pub name: String,
    /// The conditions, in order of first appearance.
    pub conditions: Vec<Condition>,
    /// One-way analysis of variance, if there are more than two conditions and no pairs or batches.
    pub anova: Option<Test>,
    /// Every pair of conditions.
    pub pairs: Vec<Pair>,
}

/// A replicate's block, and its value.
type Observation = (usize, Value);

impl Measure {
    /// The pairs of conditions that differ in this measure alone at this level of significance, with
    /// their Bonferroni p-values. Among more than two conditions, the ANOVA must find a difference too.
    pub fn differing(&self, level: f64) -> impl Iterator<Item = (&Pair, f64)> {
        let any = self.anova.is_none_or(|anova| anova.p_value < level);
        let tested = self.pairs.iter().filter_map(|pair| Some((pair, pair.bonferroni?)));
        tested.filter(move |&(_, p)| any && p < level)
    }

    /// None if no field has the measure. The pairs' `adjusted` p-values are not yet adjusted.
    pub(super) fn new((name, of): &Definition, groups: &[Group]) -> Option<Self> {
        let (mut conditions, mut observations) = (Vec::new(), Vec::new());
        for group in groups {
            let found = group
                .replicates
                .iter()
                .filter_map(|one| Some((one.name, (one.block, of(&one.fields)?))));
            let (names, own): (Vec<_>, Vec<Observation>) = found.unzip();
            let values: Vec<f64> = own.iter().map(|(_, found)| found.value).collect();
            conditions.push(Condition {
                group: group.name.to_owned(),
                replicates: names.into_iter().map(str::to_owned).collect(),
                summary: MeanSd::of(values.iter().copied()),
                values,
            });
            observations.push(own);
        }
        let mut pairs = Vec::new();
        for a in 0..groups.len() {
            for b in a + 1..groups.len() {
                let (test, adjusted) = contrast([&observations[a], &observations[b]]);
                let groups = [a, b].map(|at| groups[at].name.to_owned());
                pairs.push(Pair { groups, test, bonferroni: None, adjusted });
            }
        }
        let tested = pairs.iter().filter(|pair| pair.test.is_some()).count() as f64;
        for pair in &mut pairs {
            pair.bonferroni = pair.test.map(|test| (test.p_value * tested).min(1.0));
        }
        let summaries: Vec<MeanSd> = conditions.iter().filter_map(|c| c.summary).collect();
        let is_blocked = observations.iter().flatten().any(|&(block, _)| block > 0);
        let anova = Test::anova(&summaries).filter(|_| summaries.len() > 2 && !is_blocked);
        (!summaries.is_empty()).then(|| Self { name: (*name).to_owned(), conditions, anova, pairs })
    }
}

/// The least-squares test of the first side less the second, with a mean for each block; and the
/// larger of its p-value and the one that the replicates' own errors give.
fn contrast(sides: [&[Observation]; 2]) -> (Option<Test>, Option<f64>) {
    let side =
        |at: usize| sides[at].iter().map(move |&(block, found)| (block, 1.0 - at as f64, found));
    let mut rows: Vec<_> = side(0).chain(side(1)).collect();
    rows.sort_by_key(|row| row.0);
    // Each as (indicator, value, error), the first two less their block's mean.
    let mut centred = Vec::new();
    for block in rows.chunk_by(|a, b| a.0 == b.0) {
        let mean = |values: Vec<f64>| MeanSd::of(values).map_or(0.0, |summary| summary.mean);
        let x = mean(block.iter().map(|row| row.1).collect());
        let y = mean(block.iter().map(|row| row.2.value).collect());
        centred.extend(block.iter().map(|row| [row.1 - x, row.2.value - y, row.2.error]));
    }
    let blocks = rows.chunk_by(|a, b| a.0 == b.0).count();
    // In units of the largest deviation, squares neither overflow nor underflow.
    let unit = centred.iter().map(|row| row[1].abs()).fold(0.0, f64::max);
    let sum = |term: &dyn Fn(f64, f64, f64) -> f64| -> f64 {
        centred.iter().map(|&[x, y, error]| term(x, y / unit, error / unit)).sum()
    };
    let (weight, freedom) = (sum(&|x, _, _| x * x), rows.len().saturating_sub(blocks + 1));
    if !(unit > 0.0 && weight > 0.0 && freedom > 0) {
        return (None, None);
    }
    let difference = sum(&|x, y, _| x * y) / weight;
    let residual = sum(&|x, y, _| (y - difference * x).powi(2));
    let explained = difference * difference * weight;
    // Replicates that agree exactly leave only rounding.
    let test =
        (residual > 1e-24).then(|| Test::of_squares([explained, residual], [1, freedom])).flatten();
    let test = test.map(|test| test.signed(difference));
    let sampling = sum(&|x, _, error| (x * error).powi(2)).sqrt() / weight;
    let floor =
        (sampling > 0.0).then(|| erfc(difference.abs() / sampling / std::f64::consts::SQRT_2));
    (test, test.map(|test| test.p_value).into_iter().chain(floor).reduce(f64::max))
}

/// Holm's step-down adjustment of every pair's `adjusted` p-value.
pub(super) fn adjust(measures: &mut [Measure]) {
    let pairs = measures.iter_mut().flat_map(|measure| &mut measure.pairs);
    let mut p_values: Vec<&mut f64> = pairs.filter_map(|pair| pair.adjusted.as_mut()).collect();
    p_values.sort_by(|a, b| a.total_cmp(b));
    let (count, mut highest) = (p_values.len(), 0.0_f64);
    for (before, p) in p_values.into_iter().enumerate() {
        highest = highest.max((*p * (count - before) as f64).min(1.0));
        *p = highest;
    }
}
