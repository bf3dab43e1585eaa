//! The comparison of effects: an analysis of variance for each feature, with moderated variances.

use persist_topo_core::Tracker;
use rayon::prelude::*;
use statrs::distribution::{ContinuousCDF, FisherSnedecor};

use super::design::{Design, Fit};
use super::moderation::Prior;
use super::scales::CommonScales;
use super::{FeatureDifference, Study, mean};
use crate::Error;
use crate::factor::dot;

/// Squared effects are tested as they are up to this many standard errors, and by their roots beyond.
const LINEAR_RANGE: f64 = 4.0;

/// One feature, before the others are consulted about its variance.
struct Analysis {
    fit: Fit,
    /// What noise alone would give each replicate as its variance.
    noise: Vec<f64>,
    /// The logarithm of 1 plus the mean squared effect in standard errors.
    strength: f64,
    /// The error of a group's mean that replicates do not reduce.
    systematic_error: f64,
}

/// The features, smallest p-value first, and the smallest p-value possible.
pub(super) fn compare(
    study: &Study<'_>,
    scales: &CommonScales<'_>,
    tracker: &Tracker<'_>,
) -> Result<(Vec<FeatureDifference>, f64), Error> {
    let design = Design::new(&study.replicates)?;
    let analyse =
        |rows: &Vec<usize>| tracker.advance(1).map(|()| analyse(study, scales, &design, rows));
    let (mut features, analyses): (Vec<_>, Vec<_>) =
        study.rows.par_iter().map(analyse).collect::<Result<_, _>>()?;
    let [_, freedom] = design.freedom();
    if freedom > 0.0 {
        let point =
            |of: &Analysis| [of.strength, of.fit.residual / dot(&design.residual, &of.noise)];
        let prior = Prior::fit(&analyses.iter().map(point).collect::<Vec<_>>(), freedom);
        for ((feature, analysis), &variance) in
            features.iter_mut().zip(&analyses).zip(&prior.variances)
        {
            feature.p_value = analysis.p_value(&design, variance, prior.freedom);
        }
    }
    features.sort_by(|a, b| {
        a.p_value.total_cmp(&b.p_value).then(b.difference.total_cmp(&a.difference))
    });
    Ok((features, if freedom > 0.0 { 0.0 } else { 1.0 }))
}

fn analyse(
    study: &Study<'_>,
    scales: &CommonScales<'_>,
    design: &Design,
    rows: &[usize],
) -> (FeatureDifference, Analysis) {
    let replicates = &study.replicates;
    let estimates: Vec<_> =
        rows.iter().enumerate().map(|(sample, &row)| scales.estimate(sample, row)).collect();
    let squares = replicates.means(|at| estimates[at].square);
    let square = mean(squares.iter().copied()).max(0.0);
    let error =
        mean(replicates.variances(|at| estimates[at].null_variance).into_iter()).sqrt().max(1e-12);

    // The root steadies the variance of strong patterns. But the mean root of noise grows as depth
    // falls, so near 0 the scale must be linear.
    let knee = LINEAR_RANGE * error;
    let steadied = |square: f64| square / square.hypot(knee).sqrt();
    let slope = (square * square / 2.0 + knee * knee) / square.hypot(knee).powf(2.5);
    let variance =
        |at: usize| estimates[at].null_variance + square * estimates[at].variance_per_square;
    let analysis = Analysis {
        fit: design.fit(&squares.iter().map(|&square| steadied(square)).collect::<Vec<_>>()),
        noise: replicates.variances(|at| (slope * slope * variance(at)).max(1e-24)),
        strength: (square / error).ln_1p(),
        systematic_error: slope * mean(estimates.iter().map(|estimate| estimate.systematic_error)),
    };
    let effects: Vec<f64> = squares.iter().map(|square| square.max(0.0).sqrt()).collect();
    (study.difference(rows, &effects, design.fit(&effects).means), analysis)
}

impl Analysis {
    /// `prior` is the variance of features like this one, as a multiple of their noise.
    ///
    /// Shallow sections are noisier. That leaves a balanced F-test about right, and any other is
    /// corrected by what each replicate adds to the two sums of squares.
    fn p_value(&self, design: &Design, prior: f64, prior_freedom: f64) -> f64 {
        let biological = (prior - 1.0).max(0.0) * mean(self.noise.iter().copied());
        let variances: Vec<f64> = self.noise.iter().map(|noise| noise + biological).collect();
        let [between, residual] =
            [&design.between, &design.residual].map(|shares| dot(shares, &variances));
        // Satterthwaite's degrees of freedom.
        let squares: f64 =
            design.residual.iter().zip(&variances).map(|(share, v)| share * v * v).sum();
        let own_freedom = residual * residual / squares;
        let freedom = own_freedom + prior_freedom;
        let expected = prior * dot(&design.residual, &self.noise);
        let moderated = (own_freedom * self.fit.residual + prior_freedom * expected) / freedom;

        let [contrasts, _] = design.freedom();
        let group_size = self.noise.len() as f64 / (contrasts + 1.0);
        let systematic = contrasts * group_size * self.systematic_error.powi(2);
        let ratio = self.fit.between / (moderated * between / residual + systematic);
        match FisherSnedecor::new(contrasts, freedom) {
            Ok(null) if ratio.is_finite() => null.sf(ratio).max(f64::MIN_POSITIVE),
            _ => 1.0,
        }
    }
}
