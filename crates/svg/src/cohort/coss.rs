//! The paper's comparison: CoSS per well, with p-values from exchanging the replicates' groups.

use persist_topo_core::Tracker;
use rayon::prelude::*;

use super::permutation::Relabellings;
use super::{FeatureDifference, Study};
use crate::Error;
use crate::factor::Factor;

/// The features that are tested in one pass over the relabellings.
const LANES: usize = 16;
/// Groups may differ in depth by the second of these factors, or by only the first if their
/// replicates do so consistently: the test would then find what depth does to every feature.
const MAX_DEPTH_RATIOS: [f64; 2] = [1.05, 1.75];
const SIGNIFICANCE: f64 = 0.05;

/// The features, largest difference first, and the smallest p-value possible.
pub(super) fn compare(
    study: &Study<'_>,
    seed: u64,
    tracker: &Tracker<'_>,
) -> Result<(Vec<FeatureDifference>, f64), Error> {
    let Study { samples, replicates, rows } = study;
    let whole = Factor::new(vec![(); replicates.len()]);
    let strata = replicates.blocks.iter().fold(whole, |all, block| all.crossed(&block.factor));
    if strata.crossed(&replicates.groups).count == strata.count {
        return Err(replicates.confounded());
    }
    let relabellings = Relabellings::new(&replicates.sizes, &strata.members(), seed);
    check_depths(study, &relabellings)?;

    let difference = |rows: &Vec<usize>| {
        let values =
            replicates.means(|at| samples[at].features[rows[at]].coss / samples[at].wells as f64);
        study.difference(rows, &values, replicates.group_means(&values))
    };
    let mut features: Vec<_> = rows.par_iter().map(difference).collect();
    features.par_chunks_mut(LANES).try_for_each(|features| {
        test(&relabellings, features);
        tracker.advance(features.len())
    })?;
    features.sort_by(|a, b| b.difference.total_cmp(&a.difference));
    Ok((features, relabellings.least_p_value()))
}

fn check_depths(study: &Study<'_>, relabellings: &Relabellings) -> Result<(), Error> {
    let Study { samples, replicates, .. } = study;
    let logarithms = replicates.means(|at| samples[at].depth.ln());
    let mut groups: Vec<_> = replicates
        .group_means(&logarithms)
        .into_iter()
        .zip(replicates.summaries(samples))
        .collect();
    groups.sort_by(|a, b| a.0.total_cmp(&b.0));
    let [(low, shallow), (high, deep)] = [&groups[0], &groups[groups.len() - 1]];
    let values: Vec<_> = logarithms.into_iter().map(|value| [value]).collect();
    let is_consistent = relabellings.p_values(&values, [high - low])[0] <= SIGNIFICANCE;
    let ratio = (high - low).exp();
    if ratio > MAX_DEPTH_RATIOS[usize::from(!is_consistent)] {
        return Err(Error::UnlikeDepths {
            deep: deep.name.clone(),
            shallow: shallow.name.clone(),
            ratio,
        });
    }
    Ok(())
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
