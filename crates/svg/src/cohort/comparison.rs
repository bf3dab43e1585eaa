//! What a comparison of groups finds.

use std::fmt;

use persist_topo_core::{Column, Table};

use super::CombinedSections;
use crate::Error;

/// What is compared between groups.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Quantity {
    /// A pattern's standard deviation over the feature's mean, by a moderated F-test.
    Effect,
    /// CoSS per well, as in the paper, by exchanging the replicates' groups.
    Coss,
}

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Effect => "effect",
            Self::Coss => "CoSS per well",
        })
    }
}

/// One group of a cohort.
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
    /// For each group, each replicate's effect, or CoSS per well.
    pub values: Vec<Vec<f64>>,
    /// Each group's mean of those. Effects are adjusted for unbalanced pairs and batches.
    pub means: Vec<f64>,
    /// The highest mean less the lowest.
    pub difference: f64,
    /// The group with the highest mean.
    pub higher: usize,
    /// The chance of as large a difference between like groups.
    pub p_value: f64,
    /// The p-value adjusted over the compared features (Benjamini-Hochberg).
    pub q_value: f64,
}

/// The result of [`Cohort::compare`](crate::Cohort::compare).
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct CohortComparison {
    /// The groups, in order of first appearance.
    pub groups: Vec<GroupSummary>,
    /// The compared features: smallest p-value first or, for CoSS, largest difference first.
    pub features: Vec<FeatureDifference>,
    /// The number of features that are in every sample.
    pub shared: usize,
    /// The smallest p-value that groups of these sizes can give.
    pub least_p_value: f64,
    /// The number of wells of every sample in which a compared feature is expressed, at least.
    pub min_wells: usize,
    /// How the samples' other settings differ, as clauses. These may explain a difference.
    pub unlike: Vec<String>,
    /// What was compared.
    pub quantity: Quantity,
    /// The scales at which every section's effect was taken; none for CoSS.
    pub scales: Vec<f64>,
    /// Whether those are in micrometres, and not in the unit of the coordinates.
    pub is_in_micrometres: bool,
    /// Those of `pair` and `batch` that entered the design.
    pub blocks: Vec<String>,
    /// The evidence for each feature over all the sections, whatever their group.
    pub combined: CombinedSections,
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
