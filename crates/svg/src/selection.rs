//! Which of a section's wells and features are analysed.

use std::collections::HashSet;

use ndarray::Axis;
use persist_topo_core::{
    Column, Error as Input, Features, Parameters, Region, Sites, SparseMatrix, SpatialData, Table,
};

use crate::factor::Factor;
use crate::multiscale::Covariate;
use crate::{Error, Totals};

/// Chooses wells and features for a [`SpatialAnalysis`](crate::SpatialAnalysis). The default keeps all.
///
/// A well is kept if it meets every condition. Features that are not chosen still count towards the
/// wells' depths, so a chosen feature has the same p-value as in a run on all of them.
///
/// ```
/// use persist_topo::topo_core::Region;
/// use persist_topo::svg::{Pattern, Selection, SpatialAnalysis, TissueSimulation};
///
/// let tissue = TissueSimulation::new(20, 20).plant(Pattern::Layer, 2).plant(Pattern::Noise, 58).run()?;
/// let left = Region::rectangle([-1.0, -1.0], [9.7, 20.0])?;
/// let selection = Selection::new().region(left).min_counts(10.0).skip_features(["noise_*"]);
/// let result = SpatialAnalysis::new().select(selection).run(tissue.data)?;
/// assert_eq!(result.data().feature_names, ["layer_1", "layer_2"]);
/// assert!(result.wells().len() <= 200);
/// # Ok::<(), persist_topo::svg::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Selection {
    values: Vec<(String, Vec<String>)>,
    region: Option<Region>,
    min_counts: Option<f64>,
    max_counts: Option<f64>,
    only: Vec<String>,
    skipped: Vec<String>,
}

fn strings(items: impl IntoIterator<Item: ToString>) -> Vec<String> {
    items.into_iter().map(|item| item.to_string()).collect()
}

impl Selection {
    /// Every well and feature.
    pub fn new() -> Self {
        Self::default()
    }

    /// Keeps the wells that have one of these values in a column of the
    /// [annotations](persist_topo_core::AnnotatedData::columns).
    pub fn values(mut self, column: &str, values: impl IntoIterator<Item: ToString>) -> Self {
        match self.values.iter_mut().find(|(known, _)| known == column) {
            Some((_, known)) => known.extend(strings(values)),
            None => self.values.push((column.to_owned(), strings(values))),
        }
        self
    }

    /// Keeps the wells in this region, which is in the unit of the coordinates.
    pub fn region(self, region: Region) -> Self {
        Self { region: Some(region), ..self }
    }

    /// Keeps the wells whose total over all features is at least this.
    pub fn min_counts(self, total: f64) -> Self {
        Self { min_counts: Some(total), ..self }
    }

    /// Keeps the wells whose total is at most this.
    pub fn max_counts(self, total: f64) -> Self {
        Self { max_counts: Some(total), ..self }
    }

    /// Keeps the features whose name or id matches one of these, in any letter case. `*` stands for
    /// any text.
    pub fn only_features(mut self, patterns: impl IntoIterator<Item: ToString>) -> Self {
        self.only.extend(strings(patterns));
        self
    }

    /// Leaves out the features that match one of these, such as `MT-*`.
    pub fn skip_features(mut self, patterns: impl IntoIterator<Item: ToString>) -> Self {
        self.skipped.extend(strings(patterns));
        self
    }

    /// Checks the parameters.
    ///
    /// # Errors
    /// If a limit on the counts is negative or NaN, or the two are out of order.
    pub fn check(self) -> Result<Self, Error> {
        let (min, max) = self.count_range();
        Input::check("the least counts of a well", min, min >= 0.0, "0 or more")?;
        Input::check("the most counts of a well", max, max >= min, "at least the least counts")?;
        Ok(self)
    }

    fn count_range(&self) -> (f64, f64) {
        (self.min_counts.unwrap_or(0.0), self.max_counts.unwrap_or(f64::INFINITY))
    }

    pub(crate) fn columns(&self) -> impl Iterator<Item = &String> {
        self.values.iter().map(|(column, _)| column)
    }

    pub(crate) fn parameters(&self) -> Parameters {
        Parameters::default()
            .with("min_counts", self.min_counts)
            .with("max_counts", self.max_counts)
    }

    /// The chosen wells that have a value for each of the `covariates`, and those values.
    pub(crate) fn wells(
        &self,
        data: SpatialData,
        columns: &Table,
        covariates: &[String],
    ) -> Result<(SpatialData, Vec<Covariate>), Error> {
        let mut rows: Vec<usize> = (0..data.matrix.wells()).collect();
        let mut keep = |condition: &str, meets: &dyn Fn(usize) -> bool| {
            let wells = rows.len();
            rows.retain(|&row| meets(row));
            if rows.is_empty() {
                Err(Error::NoWells { wells, condition: condition.to_owned() })
            } else {
                Ok(())
            }
        };
        for (name, values) in &self.values {
            let column = Annotation::of(columns, name)?;
            if let Some(absent) =
                values.iter().find(|value| !(0..columns.rows()).any(|row| column.is(row, value)))
            {
                return Err(Error::UnknownValue {
                    column: name.clone(),
                    value: absent.clone(),
                    known: column.some_values(),
                });
            }
            keep(&format!("has a chosen value of `{name}`"), &|row| {
                values.iter().any(|value| column.is(row, value))
            })?;
        }
        if let Some(region) = &self.region {
            let place = |row: usize| [0, 1].map(|axis| data.coordinates[[row, axis]]);
            keep("lies in the region, which must be in the unit of their coordinates", &|row| {
                region.contains(place(row))
            })?;
        }
        if self.min_counts.or(self.max_counts).is_some() {
            let (totals, (min, max)) = (Totals::of(&data.matrix)?, self.count_range());
            keep("has a total within the limits", &|row| {
                (min..=max).contains(&totals.by_well()[row])
            })?;
        }
        let found = covariates
            .iter()
            .map(|name| Annotation::of(columns, name))
            .collect::<Result<Vec<_>, _>>()?;
        for (name, column) in covariates.iter().zip(&found) {
            keep(&format!("has a value of `{name}`"), &|row| column.is_known(row))?;
        }
        let covariates = found.iter().map(|column| column.covariate(&rows)).collect();
        Ok((
            if rows.len() < data.matrix.wells() { at_rows(data, &rows)? } else { data },
            covariates,
        ))
    }

    /// The chosen features, unless that is all of them.
    pub(crate) fn features(&self, data: &SpatialData) -> Result<Option<Vec<usize>>, Error> {
        if self.only.is_empty() && self.skipped.is_empty() {
            return Ok(None);
        }
        let [only, skipped] = [&self.only, &self.skipped].map(|patterns| Patterns::new(patterns));
        let is_chosen = |&at: &usize| {
            let labels =
                [&data.feature_names[at], &data.feature_ids[at]].map(|label| label.to_lowercase());
            let is_in = |patterns: &Patterns| labels.iter().any(|label| patterns.matches(label));
            (self.only.is_empty() || is_in(&only)) && !is_in(&skipped)
        };
        let chosen: Vec<usize> = (0..data.matrix.features()).filter(is_chosen).collect();
        match chosen.is_empty() {
            true => Err(Error::NoFeatures {
                example: data.feature_names.first().cloned().unwrap_or_default(),
            }),
            false => Ok(Some(chosen)),
        }
    }
}

/// A column of the annotations.
enum Annotation {
    Labels(Vec<String>),
    Numbers(Vec<f64>),
}

impl Annotation {
    fn of(columns: &Table, name: &str) -> Result<Self, Input> {
        Ok(match columns.column(name) {
            Some(Column::Text(labels)) => Self::Labels(labels.clone()),
            Some(Column::Boolean(flags)) => Self::Labels(
                flags.iter().map(|flag| flag.map_or(String::new(), |f| f.to_string())).collect(),
            ),
            Some(_) => Self::Numbers(columns.numbers(name)?),
            None => {
                return Err(Input::Column { name: name.to_owned(), kind: "a value for each well" });
            }
        })
    }

    fn is(&self, row: usize, value: &str) -> bool {
        match self {
            Self::Labels(labels) => labels[row] == value,
            Self::Numbers(numbers) => value.parse() == Ok(numbers[row]),
        }
    }

    fn is_known(&self, row: usize) -> bool {
        match self {
            Self::Labels(labels) => !labels[row].is_empty(),
            Self::Numbers(numbers) => numbers[row].is_finite(),
        }
    }

    fn some_values(&self) -> Vec<String> {
        let (mut seen, mut values) = (
            HashSet::new(),
            match self {
                Self::Labels(labels) => labels.clone(),
                Self::Numbers(numbers) => strings(numbers),
            },
        );
        values.retain(|value| !value.is_empty() && seen.len() < 12 && seen.insert(value.clone()));
        values
    }

    fn covariate(&self, rows: &[usize]) -> Covariate {
        match self {
            Self::Labels(labels) => {
                Covariate::Factor(Factor::new(rows.iter().map(|&row| &labels[row])))
            }
            Self::Numbers(numbers) => {
                Covariate::Number(rows.iter().map(|&row| numbers[row]).collect())
            }
        }
    }
}

/// In lower case. A list may hold thousands of plain names, so those are looked up.
struct Patterns {
    names: HashSet<String>,
    wildcards: Vec<String>,
}

impl Patterns {
    fn new(patterns: &[String]) -> Self {
        let (wildcards, names): (Vec<_>, Vec<_>) =
            patterns.iter().map(|p| p.to_lowercase()).partition(|p| p.contains('*'));
        Self { names: names.into_iter().collect(), wildcards }
    }

    fn matches(&self, label: &str) -> bool {
        let rest = |pattern: &String| {
            let mut parts = pattern.split('*');
            let inner = label.strip_prefix(parts.next()?)?.strip_suffix(parts.next_back()?)?;
            parts.try_fold(inner, |rest, part| Some(rest.split_once(part)?.1))
        };
        self.names.contains(label) || self.wildcards.iter().any(|pattern| rest(pattern).is_some())
    }
}

fn pick<T: Clone>(all: &[T], chosen: &[usize]) -> Vec<T> {
    chosen.iter().map(|&at| all[at].clone()).collect()
}

fn at_rows(data: SpatialData, rows: &[usize]) -> Result<SpatialData, Input> {
    let (mut matrix, mut places) =
        (SparseMatrix::new(rows.len())?, vec![None; data.matrix.wells()]);
    rows.iter().enumerate().for_each(|(place, &row)| places[row] = Some(place));
    for feature in 0..data.matrix.features() {
        let (wells, values) = data.matrix.feature(feature);
        matrix.push_feature(
            wells
                .iter()
                .zip(values)
                .filter_map(|(&row, &value)| Some((places[row as usize]?, value))),
        )?;
    }
    Ok(SpatialData {
        coordinates: data.coordinates.select(Axis(0), rows),
        sites: data.sites.map(|sites| Sites { positions: pick(&sites.positions, rows), ..sites }),
        well_names: pick(&data.well_names, rows),
        matrix,
        ..data
    })
}

/// Leaves only these features.
pub(crate) fn keep_features(data: &mut SpatialData, features: &[usize]) -> Result<(), Input> {
    let mut matrix = SparseMatrix::new(data.matrix.wells())?;
    for (wells, values) in features.iter().map(|&feature| data.matrix.feature(feature)) {
        matrix.push_feature(wells.iter().map(|&well| well as usize).zip(values.iter().copied()))?;
    }
    data.matrix = matrix;
    data.feature_names = pick(&data.feature_names, features);
    data.feature_ids = pick(&data.feature_ids, features);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_stands_for_any_text() {
        let patterns = Patterns::new(&strings(["MT-*", "RP*L*1", "ab*ba", "Actb"]));
        assert!(
            ["mt-", "mt-co1", "rpl1", "rpsl31", "abba", "actb"]
                .iter()
                .all(|name| patterns.matches(name))
        );
        assert!(
            !["mt1", "xmt-a", "rp1l", "aba", "actb2"].iter().any(|name| patterns.matches(name))
        );
    }
}
