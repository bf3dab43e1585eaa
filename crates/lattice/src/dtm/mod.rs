//! The network distance to measure.
//!
//! Smoothing a feature has two halves. First each well's *tipping shell* is found: the ring of
//! equidistant wells at which the weight around it reaches the mass. Three searches do that, all in
//! exact integer arithmetic, so the choice between them never changes a result:
//!
//! - [`rows`] sums balls from row prefix sums, and is the general one;
//! - [`sparse`] looks only at the expressing wells, on lattices small enough to tabulate;
//! - [`bisect`] takes the wells that the first cannot reach, such as far outliers.
//!
//! Then [`average`] or [`whole`] turns the shell into a value.

mod average;
mod bisect;
mod grid;
mod rows;
mod sparse;
mod tables;
#[cfg(test)]
mod tests;
mod tiles;
mod valleys;
mod weights;
mod whole;

use std::sync::OnceLock;

use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use persist_topo_core::{Error as Input, FeatureColumn};

pub use self::valleys::Valley;
use self::{
    average::Averages, grid::Grid, rows::RowSearch, sparse::SparseSearch, tables::Tables,
    tiles::Tiles, valleys::ValleyFinder, weights::Weights,
};
use crate::{Error, Lattice};

/// The most expressing wells for which the sparse search beats the row search.
const SPARSE_LIMIT: usize = 150;

/// How the wells of the shell at which the mass is reached are counted.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum ShellRule {
    /// In proportion to the share of the shell's weight that is needed, so that k is a fraction and
    /// no order among equidistant wells matters.
    #[default]
    Shared,
    /// Heaviest first, so that k is a whole number: equation (2) of Boyle et al.
    HeaviestFirst,
    /// Heaviest first, and the value is the sum (not the mean) of the squared distances at the
    /// positions that hold an expressing well, as in the authors' `persist-spatial`.
    ExpressingSum,
}

/// What smoothing needs to know about a lattice, whatever the feature or the mass.
pub(crate) struct Plan {
    tiles: Tiles,
    averages: Averages,
    grid: Option<Grid>,
    tables: OnceLock<Option<Tables>>,
}

/// The tipping shell of each slot. A *word* is a weight with a count of wells in its low bits.
struct Shells {
    /// The word of the wells nearer than the shell.
    inside: Vec<i64>,
    /// The word of those and the shell itself.
    through: Vec<i64>,
    /// The shell's squared distance.
    squared: Vec<i64>,
}

/// The network distance to measure of Boyle et al., *PersiST*: at each well, the mean squared
/// distance to the k nearest sites of the infinite lattice, where k real wells hold a share `mass`
/// of the feature. It is low where the feature is concentrated.
///
/// The cost for each well grows with the square root of `mass` times the number of wells.
///
/// ```
/// use ndarray::array;
/// use persist_topo_core::FeatureColumn;
/// use persist_topo_lattice::{Dtm, Lattice};
///
/// let row = Lattice::fit(array![[0, 0], [1, 0], [2, 0]].view())?;
/// let dtm = Dtm::new(&row, 1.0)?;
/// let at_one_end = FeatureColumn { wells: vec![0], values: vec![7.0] };
/// let smoothed = dtm.smoother().smooth(&at_one_end)?.to_vec();
/// assert_eq!(smoothed[0], 0.0);
/// assert!((smoothed[2] - 2.0 / 3.0).abs() < 1e-12);
/// # Ok::<(), persist_topo_lattice::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Dtm<'a> {
    plan: &'a Plan,
    mass: f64,
    rule: ShellRule,
}

impl<'a> Dtm<'a> {
    /// Smoothing on this lattice, with a mass from 1e-6 to 1.
    pub fn new(lattice: &'a Lattice, mass: f64) -> Result<Self, Error> {
        Self::check_mass(mass)?;
        let plan = lattice.wells.plan.get_or_init(|| {
            let tiles = Tiles::new(lattice);
            let averages = Averages::new(lattice.kind(), lattice.wells());
            Plan { grid: Grid::new(&tiles), tiles, averages, tables: OnceLock::new() }
        });
        Ok(Self { plan, mass, rule: ShellRule::default() })
    }

    /// Checks a mass as [`new`](Self::new) does, before there is a lattice.
    pub fn check_mass(mass: f64) -> Result<(), Error> {
        Ok(Input::check("mass", mass, (1e-6..=1.0).contains(&mass), "from 0.000001 to 1")?)
    }

    /// Sets how the last shell is counted.
    #[must_use]
    pub fn rule(self, rule: ShellRule) -> Self {
        Self { rule, ..self }
    }

    /// Says how many features are to come. If they are enough to repay it, a small lattice builds
    /// and keeps tables (at most 50 MB) that speed up sparse features. Results do not change.
    #[must_use]
    pub fn expecting(self, features: usize) -> Self {
        let plan = self.plan;
        if features >= plan.tiles.occupied.len() / 8 && plan.tables.get().is_none() {
            // Built outside the lock: its parallel loop may run a task that comes back here.
            let _ = plan.tables.set(Tables::new(&plan.tiles));
        }
        self
    }

    /// Scratch space for smoothing one feature after another. Make one for each thread.
    pub fn smoother(&self) -> Smoother<'a> {
        let slots = self.plan.tiles.slots();
        Smoother {
            dtm: *self,
            weights: Weights::default(),
            shells: Shells {
                inside: vec![0; slots],
                through: vec![0; slots],
                squared: vec![0; slots],
            },
            rows: None,
            sparse: SparseSearch::default(),
            unreached: Vec::new(),
            // Empty slots stay infinite, and so does one more tile that stands for any missing one.
            levels: vec![f64::INFINITY; slots + tiles::LANES],
            valleys: ValleyFinder::default(),
        }
    }
}

/// Computes a [`Dtm`] for one feature at a time, without allocating.
pub struct Smoother<'a> {
    dtm: Dtm<'a>,
    weights: Weights,
    shells: Shells,
    rows: Option<RowSearch<'a>>,
    sparse: SparseSearch,
    unreached: Vec<u32>,
    levels: Vec<f64>,
    valleys: ValleyFinder,
}

impl Smoother<'_> {
    /// Smooths a feature, given by the wells in which it is not 0, in any order and each once.
    pub fn smooth(&mut self, feature: &FeatureColumn) -> Result<Field<'_>, Error> {
        let Self { dtm: Dtm { plan, mass, rule }, weights, shells, unreached, levels, .. } = self;
        weights.set(&plan.tiles, feature, *mass)?;
        let tables = (plan.tables.get().and_then(Option::as_ref))
            .filter(|_| weights.slots.len() <= SPARSE_LIMIT);
        unreached.clear();
        match (tables, &plan.grid) {
            (Some(tables), _) => dispatch!(Level::new(), simd => {
                self.sparse.run(simd, &plan.tiles, tables, weights, shells);
            }),
            (None, Some(grid)) => {
                let rows = self.rows.get_or_insert_with(|| RowSearch::new(grid));
                dispatch!(Level::new(), simd => rows.run(simd, &plan.tiles, weights, shells, unreached));
            }
            (None, None) => unreached.extend(&plan.tiles.occupied),
        }
        bisect::run(&plan.tiles, weights, unreached, shells);
        match *rule {
            ShellRule::Shared => {
                dispatch!(Level::new(), simd => plan.averages.shared(simd, &plan.tiles, weights, shells, levels));
            }
            rule => whole::run(plan, rule, weights, (tables, self.rows.as_ref()), shells, levels),
        }
        Ok(Field { tiles: &plan.tiles, levels, valleys: &mut self.valleys })
    }
}

/// One feature's smoothed values, in squared spacings.
pub struct Field<'a> {
    tiles: &'a Tiles,
    levels: &'a [f64],
    valleys: &'a mut ValleyFinder,
}

impl Field<'_> {
    /// The value at one well.
    ///
    /// # Panics
    /// If `well` is out of range, as indexing does.
    #[inline]
    pub fn at(&self, well: usize) -> f64 {
        self.levels[self.tiles.slot_of[well] as usize]
    }

    /// The value at each well.
    pub fn to_vec(&self) -> Vec<f64> {
        (0..self.tiles.slot_of.len()).map(|well| self.at(well)).collect()
    }

    /// The largest value.
    pub fn highest(&self) -> f64 {
        dispatch!(Level::new(), simd => {
            let mut highest = f64x8::splat(simd, 0.0);
            for levels in self.levels.as_chunks().0 {
                let levels = f64x8::load_array_ref(simd, levels);
                highest = highest.max(levels.simd_lt(f64::INFINITY).select(levels, f64x8::splat(simd, 0.0)));
            }
            highest.reduce_max()
        })
    }

    /// H0 of the sublevel filtration on the lattice's graph, without bars of length 0.
    /// A valley of the distance to measure is a hotspot of the feature.
    pub fn valleys(&mut self) -> Vec<Valley> {
        self.valleys.find(self.tiles, self.levels)
    }
}
