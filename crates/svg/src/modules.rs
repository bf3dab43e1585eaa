use ndarray::{Array2, Axis};
use persist_topo_core::{Column, Error as Input, Features, MeanSd, Parameters, Table};
use persist_topo_kernels::UnionFind;
use persist_topo_lattice::{Bins, Lattice};
use rayon::prelude::*;

use crate::{Error, Tissue};

/// Finer tissue is pooled to about this many bins, which bounds memory and lifts sparse counts.
const MAX_BINS: usize = 5000;
/// Rounds of averaging over neighbours, without which noise hides the likeness of two patterns.
const ROUNDS: usize = 2;
const ROWS_PER_TASK: usize = 64;

/// Groups features whose patterns lie together, by average-linkage hierarchical clustering.
///
/// A feature's pattern is the square root of its normalised values, averaged twice over each well's
/// neighbours; two features are as alike as their patterns' Pearson correlation.
///
/// ```
/// use ndarray::Array2;
/// use persist_topo_lattice::Lattice;
/// use persist_topo_svg::{Method, ModuleFinder, Section};
///
/// let row = Lattice::fit(Array2::from_shape_fn((30, 2), |(i, a)| [i, 0][a]).view())?;
/// let left_right_left = Array2::from_shape_fn((30, 3), |(well, gene)| u8::from((well < 15) != (gene == 1)));
/// let section = Section::new(row, &left_right_left)?;
/// let found = ModuleFinder::new().find(section.tissue(Method::default()), &left_right_left, &[0, 1, 2])?;
/// assert_eq!(found.modules[0].features, [0, 2]);
/// # Ok::<(), persist_topo_svg::Error>(())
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
    /// The mean of their standardised patterns, at each well of the [`Tissue`].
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
    /// The largest number of features. Time and memory grow with its square.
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
        if features.len() < 2 {
            return Ok(Modules { modules: Vec::new(), alone: features.to_vec() });
        }
        let factor = (tissue.wells().len() as f64 / MAX_BINS as f64).sqrt().ceil() as usize;
        // Only tissue in specks can lose all its edges, and that is small enough as it is.
        let bins = Bins::coarsen(tissue.lattice(), factor)
            .or_else(|_| Bins::coarsen(tissue.lattice(), 1))?;
        let mut patterns = Array2::zeros((features.len(), bins.lattice().wells()));
        let rows: Vec<_> = patterns.outer_iter_mut().zip(features).collect();
        let filled: Vec<_> = (rows.into_par_iter())
            .map(|(mut row, &feature)| {
                let pattern = pattern(&bins, &tissue.values(values, feature)?);
                row.iter_mut().zip(pattern).for_each(|(cell, value)| *cell = value as f32);
                Ok::<_, Error>(())
            })
            .collect();
        filled.into_iter().collect::<Result<(), _>>()?;

        let (groups, alone): (Vec<_>, Vec<_>) =
            self.groups(&patterns).into_iter().partition(|g| g.len() > 1);
        let module = |rows: Vec<usize>| {
            let sum = patterns.select(Axis(0), &rows).sum_axis(Axis(0));
            let at_well = |&bin: &u32| f64::from(sum[bin as usize]) / rows.len() as f64;
            let pattern = bins.bin_of().iter().map(at_well).collect();
            Module { features: rows.iter().map(|&row| features[row]).collect(), pattern }
        };
        Ok(Modules {
            modules: groups.into_iter().map(module).collect(),
            alone: alone.iter().map(|rows| features[rows[0]]).collect(),
        })
    }

    /// The rows of each group, largest group first.
    fn groups(&self, patterns: &Array2<f32>) -> Vec<Vec<usize>> {
        let (count, degrees) = (patterns.nrows(), (patterns.ncols() - 1) as f32);
        let upper_rows = |start: usize| {
            let block =
                patterns.slice_axis(Axis(0), (start..count.min(start + ROWS_PER_TASK)).into());
            let products = block.dot(&patterns.slice_axis(Axis(0), (start..).into()).t());
            let upper = products.indexed_iter().filter(|((row, column), _)| column > row);
            upper.map(|(_, product)| (1.0 - product / degrees).max(0.0)).collect::<Vec<_>>()
        };
        let mut distances: Vec<f32> =
            (0..count).into_par_iter().step_by(ROWS_PER_TASK).flat_map_iter(upper_rows).collect();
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
        let mut groups = vec![Vec::new(); count];
        (0..count).for_each(|row| groups[sets.find(row as u32) as usize].push(row));
        groups.retain(|rows| !rows.is_empty());
        groups.sort_by_key(|rows| std::cmp::Reverse(rows.len()));
        groups
    }
}

/// A feature's smoothed pattern over the bins, with mean 0 and standard deviation 1.
fn pattern(bins: &Bins, values: &[f64]) -> Vec<f64> {
    let lattice: &Lattice = bins.lattice();
    let mut pooled = vec![[0.0; 2]; lattice.wells()];
    for (&bin, value) in bins.bin_of().iter().zip(values) {
        let [sum, wells] = pooled[bin as usize];
        pooled[bin as usize] = [sum + value.sqrt(), wells + 1.0];
    }
    for _ in 0..ROUNDS {
        let add = |sum: [f64; 2], other: usize| [0, 1].map(|i| sum[i] + pooled[other][i]);
        pooled =
            (0..pooled.len()).map(|bin| lattice.neighbours(bin).fold(pooled[bin], add)).collect();
    }
    let means: Vec<f64> = pooled.iter().map(|[sum, wells]| sum / wells).collect();
    match MeanSd::of(means.iter().copied()) {
        Some(MeanSd { mean, sd: Some(sd), .. }) if sd > 1e-12 * mean => {
            means.iter().map(|value| (value - mean) / sd).collect()
        }
        _ => vec![0.0; means.len()],
    }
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
