//! Differences in spatial structure between groups of samples.

mod permutation;
mod sample;

use std::collections::HashMap;

use persist_topo_core::{Column, Error as Input, MeanSd, Parameters, Progress, Table};
use rayon::prelude::*;

use self::permutation::Relabellings;
pub use self::sample::Sample;
use crate::fdr::q_values;
use crate::{Error, Method};

/// The features that are tested in one pass over the relabellings.
const LANES: usize = 16;

/// Scores that differ in any of these parameters are on different scales.
const SCALE_PARAMETERS: [&str; 4] = ["method", "mass", "norm", "normalisation"];

/// The default method gives the CoSS of `standardised`, so their sections compare.
fn of_coss(parameters: &Parameters) -> Parameters {
    match parameters.get("method") == Some(&Method::Multiscale.to_string().into()) {
        true => parameters.clone().with("method", Method::Standardised.to_string()),
        false => parameters.clone(),
    }
}

/// Ranks features by how much their CoSS differs between groups of samples, as Boyle et al. do for
/// acute and chronic kidney disease.
///
/// CoSS grows in proportion to the section, so it is divided by the number of wells. It is also
/// large for any sparse feature, so only those are compared that are in every sample, expressed in
/// at least 50 wells of each, and called in at least one. Sections of one replicate are averaged
/// first. P-values come from exchanging the replicates' groups.
///
/// Sections that differ in method, mass, norm or normalisation have scores on different scales, and
/// are refused.
///
/// ```
/// use persist_topo_svg::{Cohort, Pattern, SpatialAnalysis, TissueSimulation};
///
/// let sample = |group: &str, fold: f64, mass: f64| {
///     let tissue = TissueSimulation::new(20, 20).folds(fold, fold).plant(Pattern::Foci, 1).run()?;
///     SpatialAnalysis::new().mass(mass).run(tissue.data).map(|result| result.sample(group, group))
/// };
/// let focal = sample("focal", 30.0, 0.1)?;
/// let found = Cohort::new().compare(&[focal.clone(), sample("diffuse", 1.5, 0.1)?])?;
/// assert_eq!(found.groups[found.features[0].higher].name, "focal");
/// assert!(!found.can_be_significant());
/// assert!(Cohort::new().compare(&[focal, sample("diffuse", 1.5, 0.2)?]).is_err());
/// # Ok::<(), persist_topo_svg::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Cohort {
    min_wells: usize,
    seed: u64,
}

/// One group of a cohort. Its size and depth both affect the comparison, so check that they are alike.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct GroupSummary {
    /// The group's name.
    pub name: String,
    /// The number of sections.
    pub samples: usize,
    /// The number of independent replicates.
    pub replicates: usize,
    /// The sections' mean number of wells.
    pub wells: f64,
    /// The mean of the sections' median totals for a well.
    pub depth: f64,
}

/// One feature's structure in each group.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct FeatureDifference {
    /// The feature's name in the first sample.
    pub name: String,
    /// The id by which it was matched.
    pub id: String,
    /// For each group, each replicate's CoSS per well.
    pub values: Vec<Vec<f64>>,
    /// Each group's mean of those.
    pub means: Vec<f64>,
    /// The highest mean less the lowest.
    pub difference: f64,
    /// The group with the highest mean.
    pub higher: usize,
    /// The share of relabellings that give a difference as large.
    pub p_value: f64,
    /// The p-value adjusted over the compared features (Benjamini-Hochberg).
    pub q_value: f64,
}

/// The result of [`Cohort::compare`].
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct CohortComparison {
    /// The groups, in order of first appearance.
    pub groups: Vec<GroupSummary>,
    /// The compared features, largest difference first.
    pub features: Vec<FeatureDifference>,
    /// The number of features that are in every sample.
    pub shared: usize,
    /// The smallest p-value that groups of these sizes can give.
    pub least_p_value: f64,
    /// The number of wells of every sample in which a compared feature is expressed, at least.
    pub min_wells: usize,
    /// How the samples' other settings differ, as clauses. These may explain a difference.
    pub unlike: Vec<String>,
}

impl Default for Cohort {
    fn default() -> Self {
        Self { min_wells: Self::DEFAULT_MIN_WELLS, seed: 0 }
    }
}

/// The distinct keys in order of first appearance, each with the positions that have it.
fn gather<K: PartialEq>(keys: impl Iterator<Item = K>) -> Vec<(K, Vec<usize>)> {
    let mut sets: Vec<(K, Vec<usize>)> = Vec::new();
    for (at, key) in keys.enumerate() {
        match sets.iter_mut().find(|set| set.0 == key) {
            Some(set) => set.1.push(at),
            None => sets.push((key, vec![at])),
        }
    }
    sets
}

fn mean(values: impl Iterator<Item = f64> + Clone) -> f64 {
    MeanSd::of(values).map_or(f64::NAN, |summary| summary.mean)
}

impl Cohort {
    /// The largest number of samples.
    pub const LIMIT: usize = 5000;

    /// The default for [`least_wells`](Self::least_wells).
    pub const DEFAULT_MIN_WELLS: usize = 50;

    /// The default comparison.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the number of wells of every sample in which a feature must be expressed.
    #[must_use]
    pub fn least_wells(self, min_wells: usize) -> Self {
        Self { min_wells, ..self }
    }

    /// Sets the seed of the relabellings, which are drawn at random when there are over 10,000.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Compares the samples' groups.
    ///
    /// # Errors
    /// If there are fewer than two groups, the samples were scored on different scales or share
    /// no feature.
    pub fn compare(&self, samples: &[Sample]) -> Result<CohortComparison, Error> {
        self.compare_with_progress(samples, Progress::default())
    }

    /// As [`compare`](Self::compare), reporting the features tested.
    ///
    /// # Errors
    /// As `compare`, or if the call is cancelled.
    pub fn compare_with_progress(
        &self,
        samples: &[Sample],
        progress: Progress,
    ) -> Result<CohortComparison, Error> {
        Input::check_limit("samples", samples.len(), Self::LIMIT)?;
        let parameters: Vec<_> = samples.iter().map(|s| of_coss(&s.parameters)).collect();
        let settings: Vec<_> = samples.iter().map(|s| s.name.as_str()).zip(&parameters).collect();
        let unlike = Parameters::disagreements(&settings);
        if let Some(cause) = unlike.iter().find(|d| SCALE_PARAMETERS.contains(&&*d.parameter)) {
            return Err(Error::Unlike(Box::new(cause.clone())));
        }
        let groups = gather(samples.iter().map(|sample| &sample.group));
        if groups.len() < 2 {
            return Err(Error::TooFewGroups { groups: groups.len() });
        }
        let key = |(at, s): (usize, &'_ Sample)| (s.group.clone(), s.replicate.clone().ok_or(at));
        let replicates = gather(samples.iter().enumerate().map(key));
        let members = gather(replicates.iter().map(|((group, _), _)| group));
        let sizes: Vec<usize> = members.iter().map(|(_, members)| members.len()).collect();
        let relabellings = Relabellings::new(&sizes, self.seed);

        let shared = shared_rows(samples)?;
        let compare = |rows: &Vec<usize>| {
            let measures = || samples.iter().zip(rows).map(|(sample, &row)| &sample.features[row]);
            if !measures().any(|m| m.called)
                || measures().any(|m| m.wells_expressed < self.min_wells)
            {
                return None;
            }
            let per_well =
                |&at: &usize| samples[at].features[rows[at]].coss / samples[at].wells as f64;
            let of_replicate =
                |&replicate: &usize| mean(replicates[replicate].1.iter().map(per_well));
            let values: Vec<Vec<f64>> =
                members.iter().map(|m| m.1.iter().map(of_replicate).collect()).collect();
            let means: Vec<f64> = values.iter().map(|group| mean(group.iter().copied())).collect();
            let higher = (0..means.len()).rev().max_by(|&a, &b| means[a].total_cmp(&means[b]))?;
            let difference = means[higher] - means.iter().copied().fold(f64::INFINITY, f64::min);
            let first = &samples[0].features[rows[0]];
            Some(FeatureDifference {
                name: first.name.clone(),
                id: first.id.clone(),
                p_value: 1.0,
                q_value: 1.0,
                values,
                means,
                difference,
                higher,
            })
        };
        let mut features: Vec<_> = shared.par_iter().filter_map(compare).collect();
        let tracker = progress.start(features.len());
        features.par_chunks_mut(LANES).try_for_each(|features| {
            test(&relabellings, features);
            tracker.advance(features.len())
        })?;
        features.sort_by(|a, b| b.difference.total_cmp(&a.difference));
        let q = q_values(&features.iter().map(|feature| feature.p_value).collect::<Vec<_>>());
        features.iter_mut().zip(q).for_each(|(feature, q)| feature.q_value = q);

        let summary =
            |((name, of_group), &replicates): ((&String, Vec<usize>), &usize)| GroupSummary {
                name: name.clone(),
                samples: of_group.len(),
                replicates,
                wells: mean(of_group.iter().map(|&at| samples[at].wells as f64)),
                depth: mean(of_group.iter().map(|&at| samples[at].depth)),
            };
        Ok(CohortComparison {
            groups: groups.into_iter().zip(&sizes).map(summary).collect(),
            features,
            shared: shared.len(),
            least_p_value: relabellings.least_p_value(),
            min_wells: self.min_wells,
            unlike: unlike.iter().map(ToString::to_string).collect(),
        })
    }
}

/// Sets the p-values of up to [`LANES`] features.
fn test(relabellings: &Relabellings, features: &mut [FeatureDifference]) {
    let mut values = vec![[0.0; LANES]; features[0].values.iter().map(Vec::len).sum()];
    let mut observed = [0.0; LANES];
    for (lane, feature) in features.iter().enumerate() {
        let own = feature.values.iter().flatten();
        values.iter_mut().zip(own).for_each(|(values, &value)| values[lane] = value);
        observed[lane] = feature.difference;
    }
    let p_values = relabellings.p_values(&values, observed);
    features.iter_mut().zip(p_values).for_each(|(feature, p)| feature.p_value = p);
}

/// For each feature that every sample has, its row in each.
fn shared_rows(samples: &[Sample]) -> Result<Vec<Vec<usize>>, Error> {
    let first = &samples[0].features;
    let mut shared: Vec<(&str, Vec<usize>)> =
        first.iter().map(|f| (f.id.as_str(), Vec::new())).collect();
    for sample in samples {
        let mut row_of = HashMap::with_capacity(sample.features.len());
        for (row, feature) in sample.features.iter().enumerate() {
            if row_of.insert(feature.id.as_str(), row).is_some() {
                return Err(Error::RepeatedId {
                    sample: sample.name.clone(),
                    id: feature.id.clone(),
                });
            }
        }
        shared.retain_mut(|(id, rows)| row_of.get(id).map(|&row| rows.push(row)).is_some());
        if shared.is_empty() {
            return Err(Error::NoSharedFeatures { sample: sample.name.clone() });
        }
    }
    Ok(shared.into_iter().map(|(_, rows)| rows).collect())
}

impl CohortComparison {
    /// Whether the groups are large enough for any p-value to be 0.05 or less.
    pub fn can_be_significant(&self) -> bool {
        self.least_p_value <= 0.05
    }

    /// A row for each feature: `feature`, `id`, `rank`, `difference`, `higher` (a group's name),
    /// `p_value`, `q_value`, and `mean_NAME` for each group.
    ///
    /// # Errors
    /// Only if the public lists have been changed to disagree in length.
    pub fn to_table(&self) -> Result<Table, Error> {
        let features = || self.features.iter();
        let table = Table::default()
            .with("feature", Column::text(features().map(|f| &f.name)))?
            .with("id", Column::text(features().map(|f| &f.id)))?
            .with("rank", Column::counts(1..=self.features.len()))?
            .with("difference", Column::floats(features().map(|f| f.difference)))?
            .with("higher", Column::text(features().map(|f| &self.groups[f.higher].name)))?
            .with("p_value", Column::floats(features().map(|f| f.p_value)))?
            .with("q_value", Column::floats(features().map(|f| f.q_value)))?;
        Ok(self.groups.iter().enumerate().try_fold(table, |table, (at, group)| {
            table.with(
                format!("mean_{}", group.name),
                Column::floats(features().map(|f| f.means[at])),
            )
        })?)
    }

    /// A row for each group: `group`, `samples`, `replicates`, `wells` and `depth`.
    ///
    /// # Errors
    /// Only if the public lists have been changed to disagree in length.
    pub fn groups_table(&self) -> Result<Table, Error> {
        let groups = || self.groups.iter();
        Ok(Table::default()
            .with("group", Column::text(groups().map(|g| &g.name)))?
            .with("samples", Column::counts(groups().map(|g| g.samples)))?
            .with("replicates", Column::counts(groups().map(|g| g.replicates)))?
            .with("wells", Column::floats(groups().map(|g| g.wells)))?
            .with("depth", Column::floats(groups().map(|g| g.depth)))?)
    }
}
