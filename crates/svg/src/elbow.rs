//! Where a descending curve of scores flattens, after Kneedle (Satopää et al. 2011).

/// How far each point lies below the chord from the first to the last, with both axes scaled to
/// [0, 1]. Nothing if the curve is flat or has no inner point.
fn sag(descending: &[f64]) -> Option<Vec<f64>> {
    let [top, _, .., bottom] = *descending else { return None };
    let last = (descending.len() - 1) as f64;
    let below =
        |(at, score): (usize, &f64)| 1.0 - (score - bottom) / (top - bottom) - at as f64 / last;
    (top > bottom).then(|| descending.iter().enumerate().map(below).collect())
}

/// The rank at which the curve sags most.
pub(crate) fn deepest(descending: &[f64]) -> Option<usize> {
    let sag = sag(descending)?;
    let at = (0..sag.len()).rev().max_by(|&a, &b| sag[a].total_cmp(&sag[b]))?;
    (sag[at] > 1e-12).then_some(at + 1)
}

/// The rank of the first local maximum from which the sag falls by more than one step of rank
/// before it turns again: Kneedle's first knee, with sensitivity 1.
pub(crate) fn first(descending: &[f64]) -> Option<usize> {
    let sag = sag(descending)?;
    let step = 1.0 / (sag.len() - 1) as f64;
    let mut candidate = None;
    for at in 0..sag.len() - 1 {
        let beside = [sag[at.saturating_sub(1)], sag[at + 1]];
        if beside.iter().all(|&other| sag[at] <= other) {
            candidate = None;
        } else if beside.iter().all(|&other| sag[at] >= other) {
            candidate = Some(at);
        }
        if let Some(knee) = candidate.filter(|&knee| sag[at + 1] < sag[knee] - step) {
            return Some(knee + 1);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_knee_can_precede_the_deepest() {
        let two_steps = [10.0, 6.0, 6.0, 6.0, 1.0, 0.9, 0.8, 0.5, 0.3, 0.2, 0.0];
        assert_eq!((first(&two_steps), deepest(&two_steps)), (Some(2), Some(5)));
    }

    #[test]
    #[ignore = "needs PERSIST_TOPO_DATA"]
    fn the_first_knee_is_that_of_the_authors_software() {
        let data = std::path::PathBuf::from(std::env::var_os("PERSIST_TOPO_DATA").unwrap());
        let table =
            persist_topo_io::read_csv(data.join("expected/dlpfc_crop.package.csv"), &["gene"]);
        let mut scores = table.unwrap().numbers("CoSS").unwrap();
        scores.sort_by(|a, b| b.total_cmp(a));
        assert_eq!(first(&scores), Some(27));
    }

    #[test]
    fn flat_straight_and_bulging_curves_have_no_elbow() {
        for curve in [&[][..], &[2.0, 1.0], &[1.0; 5], &[3.0, 2.0, 1.0], &[3.0, 2.9, 1.0]] {
            assert_eq!(deepest(curve), None);
        }
    }
}
