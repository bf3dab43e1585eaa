use std::cmp::Reverse;

use ndarray::{Array1, Array2, Axis};
use persist_topo_core::{Column, Error as Input, Features, Parameters, Progress, Table, Tracker};
use persist_topo_kernels::UnionFind;
use rayon::prelude::*;

use crate::multiscale::{Model, Patterns, ranks};
use crate::{Error, Tissue};

/// The most features that the tree is built from. The others join the groups that it gives.
const MAX_SEEDS: usize = 400;
/// A group founds a module if it holds at least one in this many of the tree's features, and two.
const SEEDS_PER_MEMBER: usize = 100;
const ROWS_PER_TASK: usize = 64;

/// Groups features whose patterns lie together.
///
/// Two features are as alike as the correlation of their smoothed patterns, corrected for the noise
/// in each. The 400 clearest are clustered by average linkage. Every other feature, and those of
/// any group too small to read, then joins the module that it is most like.
///
/// ```
/// use persist_topo::ndarray::Array2;
/// use persist_topo::lattice::Lattice;
/// use persist_topo::svg::{Method, ModuleFinder, Section};
///
/// let row = Lattice::fit(Array2::from_shape_fn((30, 2), |(i, a)| [i, 0][a]).view())?;
/// let left_right_left = Array2::from_shape_fn((30, 3), |(well, gene)| u8::from((well < 15) != (gene == 1)));
/// let section = Section::new(row, &left_right_left)?;
/// let found = ModuleFinder::new().find(section.tissue(Method::default()), &left_right_left, &[0, 1, 2])?;
/// assert_eq!(found.modules[0].features, [0, 2]);
/// # Ok::<(), persist_topo::svg::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
pub struct ModuleFinder {
    correlation: f64,
    count: Option<usize>,
}

/// Features with one pattern.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Module {
    /// The features' indices, in the order that they were given.
    pub features: Vec<usize>,
    /// Their mean pattern, with mean 0 and standard deviation 1, at each well of the [`Tissue`] or
    /// of the [`SpatialResult`](crate::SpatialResult::wells).
    pub pattern: Vec<f64>,
}

/// The modules among some features.
#[derive(Debug, Clone, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Modules {
    /// The groups of two or more features, largest first.
    pub modules: Vec<Module>,
    /// The features that are like no other.
    pub alone: Vec<usize>,
}

impl Default for ModuleFinder {
    fn default() -> Self {
        Self { correlation: 0.5, count: None }
    }
}

impl ModuleFinder {
    /// The largest number of features. Each takes up to 16 kB.
    pub const LIMIT: usize = 5000;

    /// Joins groups while their mean correlation is at least 0.5.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the minimum mean correlation at which two groups are joined.
    #[must_use]
    pub fn correlation(self, correlation: f64) -> Self {
        Self { correlation, count: None }
    }

    /// Cuts the tree into this many groups instead, single features included.
    #[must_use]
    pub fn count(self, count: usize) -> Self {
        Self { count: Some(count), ..self }
    }

    /// Checks the parameters, so that a mistake can be reported before anything is scored.
    ///
    /// # Errors
    /// If a parameter is out of range or NaN.
    pub fn check(self) -> Result<Self, Error> {
        let correlation = self.correlation;
        Input::check(
            "the module correlation",
            correlation,
            correlation.abs() <= 1.0,
            "from -1 to 1",
        )?;
        Input::check("the number of modules", 0.0, self.count != Some(0), "at least 1")?;
        Ok(self)
    }

    pub(crate) fn parameters(&self) -> Parameters {
        Parameters::default()
            .with("module_correlation", self.correlation)
            .with("modules", self.count)
    }

    /// Groups these features of `values`, usually [`Calls::called`](crate::Calls::called).
    ///
    /// # Errors
    /// If a parameter or a feature is out of range, there are more features than
    /// [`LIMIT`](Self::LIMIT), or `values` has other wells than the tissue.
    pub fn find(
        &self,
        tissue: &Tissue,
        values: &impl Features,
        features: &[usize],
    ) -> Result<Modules, Error> {
        self.check()?;
        Input::check_limit("features to group", features.len(), Self::LIMIT)?;
        let (model, silent) = (tissue.model(values)?, Progress::default());
        self.find_on(&model, values, features, tissue.wells(), &silent.start(0))
    }

    /// With patterns at these input rows. It reports each feature once.
    pub(crate) fn find_on(
        &self,
        model: &Model,
        values: &impl Features,
        features: &[usize],
        rows: &[usize],
        tracker: &Tracker<'_>,
    ) -> Result<Modules, Error> {
        if features.len() < 2 {
            return Ok(Modules { modules: Vec::new(), alone: features.to_vec() });
        }
        let patterns = Patterns::new(model, values, features, tracker)?;
        let groups = self.groups(&patterns);
        let mut is_alone = vec![true; features.len()];
        groups.iter().flatten().for_each(|&at| is_alone[at] = false);
        let module = |members: &Vec<usize>| Module {
            features: members.iter().map(|&at| features[at]).collect(),
            pattern: patterns.at_rows(mean_row(&patterns.rows, members).view(), rows),
        };
        Ok(Modules {
            modules: groups.par_iter().map(module).collect(),
            alone: (0..features.len()).filter(|&at| is_alone[at]).map(|at| features[at]).collect(),
        })
    }

    /// The rows of each group of two or more, largest group first.
    fn groups(&self, Patterns { rows, reliability, .. }: &Patterns<'_>) -> Vec<Vec<usize>> {
        let (clarity, limit) = (ranks(reliability), MAX_SEEDS.max(self.count.unwrap_or(0)));
        let seeds: Vec<usize> = (0..rows.nrows()).filter(|&row| clarity[row] <= limit).collect();
        let (min_size, min_correlation) = match self.count {
            Some(_) => (1, f64::NEG_INFINITY),
            None => (seeds.len().div_ceil(SEEDS_PER_MEMBER).max(2), self.correlation),
        };
        let mut groups = self.cut_tree(&rows.select(Axis(0), &seeds));
        groups.retain(|members| members.len() >= min_size);
        groups.iter_mut().flatten().for_each(|member| *member = seeds[*member]);

        // A feature's product with a mean row is its mean correlation with the members.
        let mut means = Array2::zeros((groups.len(), rows.ncols()));
        let mut is_placed = vec![false; rows.nrows()];
        for (mut mean, members) in means.outer_iter_mut().zip(&groups) {
            mean.assign(&mean_row(rows, members));
            members.iter().for_each(|&row| is_placed[row] = true);
        }
        for (row, likeness) in products(rows, &means).into_iter().enumerate() {
            let best = likeness.into_iter().enumerate().max_by(|a, b| a.1.total_cmp(&b.1));
            if let Some((group, _)) =
                best.filter(|&(_, r)| !is_placed[row] && f64::from(r) >= min_correlation)
            {
                groups[group].push(row);
            }
        }
        groups.retain(|members| members.len() > 1);
        groups.iter_mut().for_each(|members| members.sort_unstable());
        groups.sort_by_key(|members| (Reverse(members.len()), members[0]));
        groups
    }

    fn cut_tree(&self, rows: &Array2<f32>) -> Vec<Vec<usize>> {
        let count = rows.nrows();
        let upper = products(rows, rows)
            .into_iter()
            .zip(1..)
            .flat_map(|(row, next)| row.into_iter().skip(next));
        let mut distances: Vec<f32> =
            upper.map(|correlation| (1.0 - correlation).max(0.0)).collect();
        let tree = kodama::linkage(&mut distances, count, kodama::Method::Average);
        let near =
            |step: &kodama::Step<f32>| f64::from(step.dissimilarity) <= 1.0 - self.correlation;
        let joins = self
            .count
            .map_or_else(|| tree.steps().partition_point(near), |k| count.saturating_sub(k));

        // The tree numbers the group made by step i as count + i.
        let mut sets = UnionFind::new(count + joins);
        for (made, step) in (count as u32..).zip(&tree.steps()[..joins]) {
            sets.union(made, step.cluster1 as u32);
            sets.union(made, step.cluster2 as u32);
        }
        let mut groups = vec![Vec::new(); count + joins];
        (0..count).for_each(|row| groups[sets.find(row as u32) as usize].push(row));
        groups
    }
}

fn mean_row(rows: &Array2<f32>, members: &[usize]) -> Array1<f32> {
    let sum = members.iter().fold(Array1::zeros(rows.ncols()), |sum, &row| sum + rows.row(row));
    sum / members.len() as f32
}

/// Each row's product with each of the others.
fn products(rows: &Array2<f32>, others: &Array2<f32>) -> Vec<Vec<f32>> {
    let blocks: Vec<_> = rows.axis_chunks_iter(Axis(0), ROWS_PER_TASK).collect();
    let blocks: Vec<_> = blocks.into_par_iter().map(|block| block.dot(&others.t())).collect();
    blocks.iter().flat_map(|block| block.outer_iter().map(|row| row.to_vec())).collect()
}

impl Modules {
    /// A row for each feature: `feature`, `id` and `module`, counted from 1 and empty for one alone.
    ///
    /// # Errors
    /// If a feature has no name or id.
    pub fn to_table(&self, names: &[String], ids: &[String]) -> Result<Table, Error> {
        let grouped = (1..)
            .zip(&self.modules)
            .flat_map(|(n, m)| m.features.iter().map(move |&f| (f, Some(n))));
        let (features, numbers): (Vec<_>, Vec<_>) =
            grouped.chain(self.alone.iter().map(|&f| (f, None))).unzip();
        features
            .iter()
            .try_for_each(|&f| Input::check_index("feature", f, names.len().min(ids.len())))?;
        Ok(Table::default()
            .with("feature", Column::text(features.iter().map(|&f| &names[f])))?
            .with("id", Column::text(features.iter().map(|&f| &ids[f])))?
            .with("module", Column::Integer(numbers))?)
    }

    /// A row for each well, and a column `module_1`, `module_2`, ... for each mean pattern.
    ///
    /// # Errors
    /// If the patterns differ in length.
    pub fn patterns_table(&self) -> Result<Table, Error> {
        Ok((1..).zip(&self.modules).try_fold(
            Table::default(),
            |table, (number, module): (usize, _)| {
                table.with(format!("module_{number}"), Column::Float(module.pattern.clone()))
            },
        )?)
    }
}
