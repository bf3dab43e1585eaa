//! One table of features by sections.

use std::collections::HashMap;

use persist_topo_core::{Column, Error as Input, Table};
use persist_topo_kernels::make_unique;
use statrs::function::gamma::checked_gamma_ur;

use super::{Cohort, Sample};
use crate::Error;
use crate::fdr::q_values;

/// One feature over several sections.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct CombinedFeature {
    /// Its name in the first section that has it.
    pub name: String,
    /// The id by which it was matched.
    pub id: String,
    /// The number of sections that express it.
    pub expressed: usize,
    /// The number that call it.
    pub called: usize,
    /// Fisher's combination of their p-values: the chance of as much evidence if it were spatial in
    /// none. None if no section tested it.
    pub p_value: Option<f64>,
    /// That p-value adjusted over the features (Benjamini-Hochberg).
    pub q_value: Option<f64>,
    /// Its p-value in each section that expresses and tested it.
    pub p_values: Vec<Option<f64>>,
    /// Its effect in each of those, at the section's own scales.
    pub effects: Vec<Option<f64>>,
}

/// Every feature of any of several sections, matched by id. Groups play no part.
///
/// ```
/// use persist_topo::svg::{CombinedSections, Pattern, SpatialAnalysis, TissueSimulation};
///
/// let sample = |seed: u64| {
///     let tissue = TissueSimulation::new(20, 20).seed(seed).plant(Pattern::Noise, 59).plant(Pattern::Layer, 1);
///     SpatialAnalysis::new().run(tissue.run()?.data).map(|result| result.sample(&seed.to_string(), ""))
/// };
/// let combined = CombinedSections::new(&[sample(1)?, sample(2)?])?;
/// assert_eq!((&*combined.features[0].name, combined.features[0].called), ("layer_60", 2));
/// # Ok::<(), persist_topo::svg::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct CombinedSections {
    /// The sections' names.
    pub sections: Vec<String>,
    /// The features, most often called first, and then by their combined evidence.
    pub features: Vec<CombinedFeature>,
}

impl CombinedSections {
    /// Combines these sections.
    ///
    /// # Errors
    /// If one lists an id twice, or there are over [`Cohort::LIMIT`].
    pub fn new(samples: &[Sample]) -> Result<Self, Error> {
        Input::check_limit("samples", samples.len(), Cohort::LIMIT)?;
        let mut features: Vec<CombinedFeature> = Vec::new();
        // Each id's place in `features`, and the last section that had it.
        let mut places: HashMap<&str, (usize, Option<usize>)> = HashMap::new();
        for (section, sample) in samples.iter().enumerate() {
            for measure in &sample.features {
                let (place, last) = places.entry(&measure.id).or_insert((features.len(), None));
                if last.replace(section) == Some(section) {
                    return Err(Error::RepeatedId {
                        sample: sample.name.clone(),
                        id: measure.id.clone(),
                    });
                }
                if *place == features.len() {
                    features.push(CombinedFeature::absent(
                        &measure.name,
                        &measure.id,
                        samples.len(),
                    ));
                }
                let (feature, is_expressed) = (&mut features[*place], measure.wells_expressed > 0);
                let known = |value: f64| (is_expressed && value >= 0.0).then_some(value);
                feature.expressed += usize::from(is_expressed);
                feature.called += usize::from(measure.called);
                (feature.p_values[section], feature.effects[section]) =
                    (known(measure.p_value), known(measure.effect));
            }
        }
        features.iter_mut().for_each(CombinedFeature::combine);
        let mut q =
            q_values(&features.iter().filter_map(|f| f.p_value).collect::<Vec<_>>()).into_iter();
        features
            .iter_mut()
            .for_each(|feature| feature.q_value = feature.p_value.and_then(|_| q.next()));
        // Combined p-values underflow, so the evidence itself breaks their ties.
        features.sort_by_cached_key(|feature| {
            let p_value = feature.p_value.map_or(u64::MAX, f64::to_bits);
            (usize::MAX - feature.called, p_value, u64::MAX - feature.evidence().abs().to_bits())
        });
        Ok(Self { sections: samples.iter().map(|sample| sample.name.clone()).collect(), features })
    }

    /// A row for each feature: `feature`, `id`, `sections_expressed`, `sections_called`, `p_value`,
    /// `q_value`, and `p_value_NAME` and `effect_NAME` for each section.
    ///
    /// # Errors
    /// Only if the public lists have been changed to disagree in length.
    pub fn to_table(&self) -> Result<Table, Error> {
        let features = || self.features.iter();
        let mut table = Table::default()
            .with("feature", Column::text(features().map(|f| &f.name)))?
            .with("id", Column::text(features().map(|f| &f.id)))?
            .with("sections_expressed", Column::counts(features().map(|f| f.expressed)))?
            .with("sections_called", Column::counts(features().map(|f| f.called)))?
            .with("p_value", Column::floats(features().map(|f| f.p_value)))?
            .with("q_value", Column::floats(features().map(|f| f.q_value)))?;
        for (at, name) in make_unique(self.sections.clone()).iter().enumerate() {
            let p_values = features().filter_map(|f| f.p_values.get(at).copied());
            let effects = features().filter_map(|f| f.effects.get(at).copied());
            table = table
                .with(format!("p_value_{name}"), Column::floats(p_values))?
                .with(format!("effect_{name}"), Column::floats(effects))?;
        }
        Ok(table)
    }
}

impl CombinedFeature {
    fn absent(name: &str, id: &str, sections: usize) -> Self {
        let (name, id, p_values, effects) =
            (name.into(), id.into(), vec![None; sections], vec![None; sections]);
        Self { name, id, expressed: 0, called: 0, p_value: None, q_value: None, p_values, effects }
    }

    /// The sum of -ln p, which has a gamma distribution for noise.
    fn evidence(&self) -> f64 {
        self.p_values.iter().flatten().map(|p| -p.max(f64::MIN_POSITIVE).ln()).sum()
    }

    fn combine(&mut self) {
        let tests = self.p_values.iter().flatten().count();
        let tail = || checked_gamma_ur(tests as f64, self.evidence()).unwrap_or(1.0);
        self.p_value = (tests > 0).then(|| tail().max(f64::MIN_POSITIVE));
    }
}
