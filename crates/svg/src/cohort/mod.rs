//! Differences in spatial structure between groups of samples.

mod combined;
mod comparison;
mod coss;
mod design;
mod effects;
mod moderation;
mod permutation;
mod replicates;
mod sample;
mod scales;

use std::collections::HashMap;

use persist_topo_core::{Disagreement, Error as Input, MeanSd, Parameters, Progress};

pub use self::combined::{CombinedFeature, CombinedSections};
pub use self::comparison::{CohortComparison, FeatureDifference, GroupSummary, Quantity};
use self::replicates::Replicates;
pub use self::sample::Sample;
use self::scales::CommonScales;
use crate::fdr::q_values;
use crate::{Error, Method};

/// Tests which features differ in spatial structure between groups of sections.
///
/// It compares each feature's [`effect`](crate::FeatureTest::effect), which depends on neither depth
/// nor level, at the same scales in every section. Variances are moderated across features, so
/// three replicates a group are enough. Sections of one replicate are averaged first, and pairs and
/// batches enter the design. The features compared are those that are in every sample, expressed
/// in at least 50 wells of each, and called in at least one.
///
/// If a sample has no effects, CoSS per well is compared, as Boyle et al. do for acute and chronic
/// kidney disease. CoSS rises as depth falls, so groups of unlike depth are then refused.
///
/// ```
/// use persist_topo::svg::{Cohort, Pattern, Quantity, SpatialAnalysis, TissueSimulation};
///
/// let sample = |seed: u64| {
///     let (group, fold) = if seed < 3 { ("focal", 30.0) } else { ("diffuse", 1.5) };
///     let tissue = TissueSimulation::new(20, 20).seed(seed).folds(fold, fold).plant(Pattern::Foci, 1);
///     let result = SpatialAnalysis::new().run(tissue.run()?.data)?;
///     Ok(result.sample(&seed.to_string(), group))
/// };
/// let samples = (0..6).map(sample).collect::<Result<Vec<_>, persist_topo::svg::Error>>()?;
/// let found = Cohort::new().compare(&samples)?;
/// assert_eq!(found.quantity, Quantity::Effect);
/// assert_eq!(found.groups[found.features[0].higher].name, "focal");
/// assert!(found.features[0].q_value < 0.05);
/// # Ok::<(), persist_topo::svg::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Cohort {
    quantity: Option<Quantity>,
    min_wells: usize,
    seed: u64,
}

impl Default for Cohort {
    fn default() -> Self {
        Self { quantity: None, min_wells: Self::DEFAULT_MIN_WELLS, seed: 0 }
    }
}

/// The features to compare, and the sections that hold them.
struct Study<'a> {
    samples: &'a [Sample],
    replicates: Replicates<'a>,
    /// For each feature, its row in each sample.
    rows: Vec<Vec<usize>>,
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

    /// Sets what is compared. By default it is the effect if every sample has it, and otherwise CoSS.
    #[must_use]
    pub fn quantity(self, quantity: Quantity) -> Self {
        Self { quantity: Some(quantity), ..self }
    }

    /// Sets the number of wells of every sample in which a feature must be expressed.
    #[must_use]
    pub fn least_wells(self, min_wells: usize) -> Self {
        Self { min_wells, ..self }
    }

    /// Sets the seed of CoSS's relabellings, which are drawn at random when there are over 10,000.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Compares the samples' groups.
    ///
    /// # Errors
    /// If there are fewer than two groups, or pairs or batches account for their difference; if the
    /// samples were scored on different scales or share no feature; or, for CoSS, if the groups
    /// differ in depth.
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
        let has_effects = samples.iter().all(|sample| sample.effects.is_some());
        let default = if has_effects { Quantity::Effect } else { Quantity::Coss };
        let quantity = self.quantity.unwrap_or(default);
        let unlike = unlike_settings(samples, quantity)?;
        let replicates = Replicates::new(samples)?;
        let combined = CombinedSections::new(samples)?;
        let mut rows = shared_rows(samples)?;
        let shared = rows.len();
        rows.retain(|rows| {
            let measures = || samples.iter().zip(rows).map(|(sample, &row)| &sample.features[row]);
            measures().any(|m| m.called) && measures().all(|m| m.wells_expressed >= self.min_wells)
        });

        let (tracker, study) = (progress.start(rows.len()), Study { samples, replicates, rows });
        let scales = (quantity == Quantity::Effect).then(|| CommonScales::new(samples));
        let scales = scales.transpose()?;
        let (mut features, least_p_value) = match &scales {
            Some(scales) => effects::compare(&study, scales, &tracker)?,
            None => coss::compare(&study, self.seed, &tracker)?,
        };
        let q = q_values(&features.iter().map(|feature| feature.p_value).collect::<Vec<_>>());
        features.iter_mut().zip(q).for_each(|(feature, q)| feature.q_value = q);
        Ok(CohortComparison {
            groups: study.replicates.summaries(samples),
            features,
            shared,
            least_p_value,
            min_wells: self.min_wells,
            unlike,
            quantity,
            is_in_micrometres: scales.as_ref().is_some_and(|scales| scales.is_in_micrometres),
            scales: scales.map_or(Vec::new(), |scales| scales.widths),
            blocks: study.replicates.blocks.iter().map(|block| block.name.to_owned()).collect(),
            combined,
        })
    }
}

impl Study<'_> {
    /// A feature that is yet to be tested, from each replicate's value and each group's mean.
    fn difference(&self, rows: &[usize], values: &[f64], means: Vec<f64>) -> FeatureDifference {
        let higher = (0..means.len()).rev().max_by(|&a, &b| means[a].total_cmp(&means[b]));
        let (higher, first) = (higher.unwrap_or(0), &self.samples[0].features[rows[0]]);
        FeatureDifference {
            name: first.name.clone(),
            id: first.id.clone(),
            values: self.replicates.by_group(values).map(<[f64]>::to_vec).collect(),
            difference: means[higher] - means.iter().copied().fold(f64::INFINITY, f64::min),
            means,
            higher,
            p_value: 1.0,
            q_value: 1.0,
        }
    }
}

/// How the samples' settings differ, as clauses, unless that puts them on different scales.
fn unlike_settings(samples: &[Sample], quantity: Quantity) -> Result<Vec<String>, Error> {
    let (decisive, harmless): (&[&str], &[&str]) = match quantity {
        Quantity::Effect => (&["normalisation", "covariates"], &["mass", "norm", "bin", "hd_bin"]),
        Quantity::Coss => (&["method", "mass", "norm", "normalisation"], &[]),
    };
    let parameters: Vec<_> = samples.iter().map(|s| of_coss(&s.parameters)).collect();
    let settings: Vec<_> = samples.iter().map(|s| s.name.as_str()).zip(&parameters).collect();
    let is_in = |names: &[&str], found: &Disagreement| names.contains(&found.parameter.as_str());
    let unlike = Parameters::disagreements(&settings);
    match unlike.iter().find(|found| is_in(decisive, found)) {
        Some(cause) => Err(Error::Unlike(Box::new(cause.clone()))),
        None => {
            Ok(unlike.iter().filter(|d| !is_in(harmless, d)).map(ToString::to_string).collect())
        }
    }
}

/// The default method gives the CoSS of `standardised`, so their sections compare.
fn of_coss(parameters: &Parameters) -> Parameters {
    match parameters.get("method") == Some(&Method::Multiscale.to_string().into()) {
        true => parameters.clone().with("method", Method::Standardised.to_string()),
        false => parameters.clone(),
    }
}

/// For each feature that every sample has, its row in each.
fn shared_rows(samples: &[Sample]) -> Result<Vec<Vec<usize>>, Error> {
    let first = &samples[0].features;
    let mut shared: Vec<(&str, Vec<usize>)> =
        first.iter().map(|f| (f.id.as_str(), Vec::new())).collect();
    for sample in samples {
        let row_of: HashMap<_, _> =
            sample.features.iter().map(|f| f.id.as_str()).zip(0..).collect();
        shared.retain_mut(|(id, rows)| row_of.get(id).map(|&row| rows.push(row)).is_some());
        if shared.is_empty() {
            return Err(Error::NoSharedFeatures { sample: sample.name.clone() });
        }
    }
    Ok(shared.into_iter().map(|(_, rows)| rows).collect())
}
