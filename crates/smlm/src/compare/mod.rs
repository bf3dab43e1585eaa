//! Differences between experimental conditions.

mod sample;

use persist_topo_core::{MeanSd, Parameters};

pub use self::sample::{Field, FieldSample};
use crate::{Error, Input, Test};

/// The maximum number of conditions, which keeps the number of pairs in hand.
const MAX_CONDITIONS: usize = 500;

/// One measure in one condition.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Condition {
    /// The condition's name.
    pub group: String,
    /// The value in each replicate that has one.
    pub values: Vec<f64>,
    /// Their mean and standard deviation, if there are any.
    pub summary: Option<MeanSd>,
}

/// Student's t-test between two conditions.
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
}

/// One quantity across the conditions.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Measure {
    /// What is measured; see [`Comparison`].
    pub name: String,
    /// The conditions, in order of first appearance.
    pub conditions: Vec<Condition>,
    /// One-way analysis of variance, if there are more than two conditions.
    pub anova: Option<Test>,
    /// Every pair of conditions.
    pub pairs: Vec<Pair>,
}

/// Each condition's mean and standard deviation over replicates, and tests of their differences.
///
/// The clusters of a replicate's fields are pooled, and the replicate is the unit of the tests, as in
/// Pike et al. 2020. The measures are `clusters` per field; the means of `detections`, `area`,
/// `volume`, `density` and `radius_of_gyration`; and the percentage of clusters with one hole and no
/// void, as `one_hole_full`, `one_hole_consensus` and `one_hole_confident`. A measure that no field
/// has is left out.
///
/// ```
/// use persist_topo_smlm::{Analysis, Clusterer, Comparison, Pattern, Simulation};
///
/// let field = |group: &str, rings: usize, seed: u64| {
///     let detections = Simulation::grid(Pattern::RING, rings, 2)?.seed(seed).run()?.detections;
///     let result = Analysis::new(Clusterer::tomato(50.0, 20.0)).run(detections)?;
///     Ok::<_, persist_topo_smlm::Error>(result.sample(&format!("cell {seed}"), group))
/// };
/// let fields = [field("control", 16, 1)?, field("control", 17, 2)?, field("drug", 4, 3)?, field("drug", 5, 4)?];
/// let comparison = Comparison::between(&fields)?;
/// let clusters = comparison.measure("clusters").unwrap();
/// assert_eq!(clusters.conditions[0].values, [16.0, 17.0]);
/// assert_eq!(clusters.differing(0.05).count(), 1);
/// # Ok::<(), persist_topo_smlm::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Comparison {
    /// The measures.
    pub measures: Vec<Measure>,
    /// The number of fields.
    pub fields: usize,
    /// How the fields' settings differ, as clauses. These may explain a difference.
    pub unlike: Vec<String>,
}

impl Comparison {
    /// Compares the conditions of fields that are given as tables, whose settings are unknown.
    ///
    /// # Errors
    /// As [`between`](Self::between), or if a table is not one of clusters.
    pub fn of(fields: &[Field]) -> Result<Self, Error> {
        let sample = |(number, field): (usize, &Field)| {
            let sample = FieldSample::new(&number.to_string(), &field.group, &field.clusters);
            let sample = sample.map_err(|error| Error::Field {
                field: number,
                group: field.group.clone(),
                problem: format!("cannot be used: {error}"),
            })?;
            Ok(field.replicate.iter().fold(sample, |sample, name| sample.replicate(name)))
        };
        Self::between(&(1..).zip(fields).map(sample).collect::<Result<Vec<_>, Error>>()?)
    }

    /// Compares the fields' conditions.
    ///
    /// # Errors
    /// If there is no field, there are over 500 conditions, or 2D and 3D fields are mixed.
    pub fn between(fields: &[FieldSample]) -> Result<Self, Error> {
        Input::check("the number of fields", 0.0, !fields.is_empty(), "at least 1")?;
        if let Some(at) = fields.iter().position(|field| field.dims != fields[0].dims) {
            let FieldSample { name, group, dims, .. } = &fields[at];
            let problem = format!(
                "differs from the first in its number of dimensions: `{name}` is {dims}D, and `{}` is {}D",
                fields[0].name, fields[0].dims
            );
            return Err(Error::Field { field: at + 1, group: group.clone(), problem });
        }
        let settings: Vec<_> = fields.iter().map(|f| (f.name.as_str(), &f.parameters)).collect();
        let unlike = Parameters::disagreements(&settings).iter().map(ToString::to_string).collect();
        let values: Vec<_> = fields.iter().map(FieldSample::values).collect();
        let design = design(fields)?;
        let measure = |at: usize| {
            let pooled = |replicate: &Vec<usize>| {
                let all = replicate.iter().flat_map(|&field| &values[field][at].1).copied();
                MeanSd::of(all).map(|summary| summary.mean)
            };
            let condition = |(group, replicates): &(&str, Vec<Vec<usize>>)| {
                let values: Vec<f64> = replicates.iter().filter_map(pooled).collect();
                let summary = MeanSd::of(values.iter().copied());
                Condition { group: group.to_string(), values, summary }
            };
            Measure::test(values[0][at].0, design.iter().map(condition).collect())
        };
        let has_values = |measure: &Measure| measure.conditions.iter().any(|c| c.summary.is_some());
        let measures = (0..values[0].len()).map(measure).filter(has_values).collect();
        Ok(Self { measures, fields: fields.len(), unlike })
    }

    /// The measure with this name.
    pub fn measure(&self, name: &str) -> Option<&Measure> {
        self.measures.iter().find(|measure| measure.name == name)
    }
}

impl Measure {
    /// The pairs of conditions that differ at this level of significance, with their corrected
    /// p-values. Among more than two conditions, the ANOVA must find a difference too.
    pub fn differing(&self, level: f64) -> impl Iterator<Item = (&Pair, f64)> {
        let any = self.anova.is_none_or(|anova| anova.p_value < level);
        let tested = self.pairs.iter().filter_map(|pair| Some((pair, pair.bonferroni?)));
        tested.filter(move |&(_, p)| any && p < level)
    }

    fn test(name: &str, conditions: Vec<Condition>) -> Self {
        let mut pairs = Vec::new();
        for (at, a) in conditions.iter().enumerate() {
            pairs.extend(conditions[at + 1..].iter().map(|b| Pair {
                groups: [a.group.clone(), b.group.clone()],
                test: a.summary.zip(b.summary).and_then(|(a, b)| Test::student(a, b)),
                bonferroni: None,
            }));
        }
        let tested = pairs.iter().filter(|pair| pair.test.is_some()).count() as f64;
        for pair in &mut pairs {
            pair.bonferroni = pair.test.map(|test| (test.p_value * tested).min(1.0));
        }
        let summaries: Vec<MeanSd> = conditions.iter().filter_map(|c| c.summary).collect();
        let anova = Test::anova(&summaries).filter(|_| summaries.len() > 2);
        Self { name: name.to_owned(), conditions, anova, pairs }
    }
}

/// Each condition's name, and the fields of each of its replicates.
type Design<'a> = Vec<(&'a str, Vec<Vec<usize>>)>;

fn design(fields: &[FieldSample]) -> Result<Design<'_>, Input> {
    let mut design = Design::new();
    for (at, field) in fields.iter().enumerate() {
        let group = design.iter().position(|known| known.0 == field.group).unwrap_or(design.len());
        if group == design.len() {
            design.push((&field.group, Vec::new()));
            Input::check_limit("conditions", design.len(), MAX_CONDITIONS)?;
        }
        let named = field.replicate.as_ref().filter(|name| !name.is_empty());
        let is_its = |known: &&mut Vec<usize>| fields[known[0]].replicate.as_ref() == named;
        match named.and_then(|_| design[group].1.iter_mut().find(is_its)) {
            Some(replicate) => replicate.push(at),
            None => design[group].1.push(vec![at]),
        }
    }
    Ok(design)
}
