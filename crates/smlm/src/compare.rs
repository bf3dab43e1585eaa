//! Differences between experimental conditions.

use persist_topo_core::{Column, MeanSd, Table};

use crate::{Error, Input, Test, Vote};

/// The most conditions, which keeps the number of pairs in hand.
const MOST_CONDITIONS: usize = 500;

/// The columns of a clusters table whose means are compared.
const AVERAGED: [&str; 5] = ["detections", "area", "volume", "density", "radius_of_gyration"];

/// One analysed field and its place in the experiment.
#[derive(Debug, Clone, PartialEq)]
pub struct Field {
    /// Its condition.
    pub group: String,
    /// Its biological replicate within the condition. Without one, it is a replicate of its own.
    pub replicate: Option<String>,
    /// Its [clusters table](crate::FieldResult::clusters_table).
    pub clusters: Table,
}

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
/// use persist_topo_core::{Column, Table};
/// use persist_topo_smlm::{Comparison, Field};
///
/// let field = |(group, area): (&str, f64)| {
///     let table = Table::default().with("detections", Column::counts([9])).unwrap();
///     let clusters = table.with("area", Column::floats([area])).unwrap();
///     Field { group: group.into(), replicate: None, clusters }
/// };
/// let fields = [("control", 90.0), ("control", 92.0), ("drug", 50.0), ("drug", 53.0)].map(field);
/// let comparison = Comparison::of(&fields)?;
/// let area = comparison.measure("area").unwrap();
/// assert_eq!(area.conditions[0].summary.unwrap().mean, 91.0);
/// assert!(area.pairs[0].bonferroni.unwrap() < 0.01);
/// assert_eq!(area.differing(0.01).count(), 1);
/// # Ok::<(), persist_topo_smlm::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Comparison {
    /// The measures.
    pub measures: Vec<Measure>,
}

/// For each measure, its name and one field's values.
type Values = Vec<(&'static str, Vec<f64>)>;

impl Comparison {
    /// Compares the fields' conditions.
    pub fn of(fields: &[Field]) -> Result<Self, Error> {
        Input::check("the number of fields", 0.0, !fields.is_empty(), "at least 1")?;
        let is_solid = |field: &Field| field.clusters.column("z").is_some();
        let read = |(at, field): (usize, &Field)| {
            let refuse =
                |problem| Error::Field { field: at + 1, group: field.group.clone(), problem };
            if is_solid(field) != is_solid(&fields[0]) {
                return Err(refuse("differs from the first in its number of dimensions".into()));
            }
            values(&field.clusters).map_err(|error| refuse(format!("cannot be used: {error}")))
        };
        let values: Vec<Values> = fields.iter().enumerate().map(read).collect::<Result<_, _>>()?;
        let design = design(fields)?;
        let measure = |at: usize| {
            let pooled = |replicate: &Vec<usize>| {
                let all = replicate.iter().flat_map(|&field| &values[field][at].1).copied();
                MeanSd::of(all.filter(|value| !value.is_nan())).map(|summary| summary.mean)
            };
            let condition = |(group, replicates): &(&str, Vec<Vec<usize>>)| {
                let values: Vec<f64> = replicates.iter().filter_map(pooled).collect();
                let summary = MeanSd::of(values.iter().copied());
                Condition { group: group.to_string(), values, summary }
            };
            Measure::test(values[0][at].0, design.iter().map(condition).collect())
        };
        let has_values = |measure: &Measure| measure.conditions.iter().any(|c| c.summary.is_some());
        Ok(Self { measures: (0..values[0].len()).map(measure).filter(has_values).collect() })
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

fn design(fields: &[Field]) -> Result<Design<'_>, Input> {
    let mut design = Design::new();
    for (at, field) in fields.iter().enumerate() {
        let group = design.iter().position(|known| known.0 == field.group).unwrap_or(design.len());
        if group == design.len() {
            design.push((&field.group, Vec::new()));
            Input::check_limit("conditions", design.len(), MOST_CONDITIONS)?;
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

fn values(table: &Table) -> Result<Values, Input> {
    if table.rows() > 0 {
        table.numbers("detections")?;
    }
    let mut values = vec![("clusters", vec![table.rows() as f64])];
    for name in AVERAGED {
        values.push((name, optional_numbers(table, name)?));
    }
    let one_hole = |holes: &str, voids: &str| -> Result<Vec<f64>, Input> {
        let counts =
            optional_numbers(table, holes)?.into_iter().zip(optional_numbers(table, voids)?);
        let percent =
            |h: f64, v: f64| if h == 1.0 && (v == 0.0 || v.is_nan()) { 100.0 } else { 0.0 };
        Ok(counts.map(|(h, v)| if h.is_nan() { h } else { percent(h, v) }).collect())
    };
    let consensus = one_hole("consensus_holes", "consensus_voids")?;
    let with_agreement = consensus.iter().zip(optional_numbers(table, "agreement")?);
    let confident = with_agreement.filter(|(_, a)| *a > Vote::CONFIDENT).map(|(&v, _)| v).collect();
    values.push(("one_hole_full", one_hole("holes", "voids")?));
    values.extend([("one_hole_consensus", consensus), ("one_hole_confident", confident)]);
    Ok(values)
}

/// A column's numbers, all missing if it is absent or blank. A reader cannot type a blank column.
fn optional_numbers(table: &Table, name: &str) -> Result<Vec<f64>, Input> {
    let is_blank = match table.column(name) {
        Some(Column::Text(cells)) => cells.iter().all(String::is_empty),
        Some(Column::Boolean(cells)) => cells.iter().all(Option::is_none),
        column => column.is_none(),
    };
    if is_blank { Ok(vec![f64::NAN; table.rows()]) } else { table.numbers(name) }
}
