//! How surprising a count is, and how much surprise makes a discovery.

/// The evidence that a field needs of having more candidates than chance gives.
const FIELD_EVIDENCE: f64 = 4.5;
/// Candidates with this many times less evidence than all the stronger ones are of another kind.
const GAP: f64 = 1.7;

/// Minus the log probability, to leading order, of `count` or more detections where `expected` are.
///
/// Molecules are Poisson, and each is seen a geometric number of times. `dispersion` is the variance
/// of such a count over its mean: 1 without blinking, and `2m - 1` for `m` detections a molecule.
pub(super) fn evidence(count: f64, expected: f64, dispersion: f64) -> f64 {
    if count <= expected {
        return 0.0;
    }
    let blinks = 0.5 * (dispersion + 1.0);
    let again = 1.0 - blinks.recip();
    // Chernoff's bound is least at the tilt that solves tilt = ratio (1 - again tilt)².
    let ratio = count / expected * blinks * blinks;
    let stop = 2.0 / (1.0 + (1.0 + 4.0 * ratio * again).sqrt());
    let tilt = ratio * stop * stop;
    count * tilt.ln() - expected / blinks * (tilt / (blinks * stop) - 1.0)
}

/// The least evidence of a cluster among these candidates, or `None` if chance explains them all.
///
/// Chance gives about `trials * exp(-e)` candidates with evidence above `e`. If at some level there
/// are clearly more, the threshold is the level at which they most outnumber those. Strong clusters
/// do not vouch for far weaker candidates, which must clearly outnumber those of chance themselves.
pub(super) fn discovery_threshold(candidates: &[f64], trials: f64) -> Option<f64> {
    let mut falling = candidates.to_vec();
    falling.sort_unstable_by(|a, b| b.total_cmp(a));
    let by_chance = |level: f64| (trials * (-level).exp()).max(1e-100);
    let are_clustered = |levels: &[f64]| {
        (1..).zip(levels).any(|(found, &level)| {
            evidence(f64::from(found), by_chance(level), 1.0) > FIELD_EVIDENCE
        })
    };
    let net = |rank: usize| rank as f64 - by_chance(falling[rank]);
    let best = (0..falling.len()).max_by(|&a, &b| net(a).total_cmp(&net(b)))?;
    let is_last_cluster = |&rank: &usize| {
        falling[rank] > GAP * falling[rank + 1] && !are_clustered(&falling[rank + 1..])
    };
    are_clustered(&falling).then(|| falling[(0..best).find(is_last_cluster).unwrap_or(best)])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strong_clusters_do_not_vouch_for_weak_ones() {
        let (strong, by_chance) = ([60.0, 55.0, 50.0], [9.8, 8.4, 8.2]);
        assert_eq!(discovery_threshold(&by_chance, 8000.0), None);
        assert_eq!(discovery_threshold(&[strong, by_chance].concat(), 8000.0), Some(50.0));
        assert_eq!(discovery_threshold(&[strong, [14.0, 13.0, 12.0]].concat(), 8000.0), Some(12.0));
    }

    #[test]
    fn evidence_is_the_greatest_of_chernoffs_bounds() {
        for (count, expected, dispersion) in [(9.0, 2.0, 1.0), (40.0, 3.0, 7.0), (500.0, 0.1, 30.0)]
        {
            let blinks: f64 = 0.5 * (dispersion + 1.0);
            let bound = |tilt: f64| {
                let stop = 1.0 - (1.0 - blinks.recip()) * tilt;
                let generating = if stop > 0.0 { tilt / blinks / stop } else { f64::INFINITY };
                count * tilt.ln() - expected / blinks * (generating - 1.0)
            };
            let best =
                (0..400_000).map(|step| bound(1.0 + f64::from(step) * 1e-5)).fold(0.0, f64::max);
            approx::assert_relative_eq!(
                evidence(count, expected, dispersion),
                best,
                max_relative = 1e-5
            );
        }
    }
}
