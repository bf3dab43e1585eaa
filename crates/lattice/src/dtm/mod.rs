//! The network distance to measure.
//!
//! Smoothing a feature has two halves. First each well's *tipping shell* is found: the ring of
//! equidistant wells at which the weight around it reaches the mass. Every way of doing that is in
//! exact integer arithmetic, so the choice between them never changes a result:
//!
//! - [`rows`] sums balls from row prefix sums, for a feature in many wells of compact tissue;
//! - [`descent`] looks only at the expressing wells, and [`ranks`] or [`rings`] then counts the others;
//! - on thin or scattered tissue it looks at all the wells, and so needs no counting;
//! - [`selection`] takes a few far outliers one by one.
//!
//! Then [`average`] or [`expressing_sum`] turns the shell into a value.

mod average;
mod descent;
mod expressing_sum;
mod field;
mod grid;
mod leaf;
mod ranks;
mod rings;
mod rows;
mod selection;
mod smoother;
#[cfg(test)]
mod tests;
mod tiles;
mod tipping;
mod tree;
mod valleys;
mod weights;

use std::sync::OnceLock;

use persist_topo_core::Error as Input;

use self::{
    average::Averages,
    grid::Grid,
    ranks::Ranks,
    rings::Rings,
    tiles::{LANES, Tiles},
    tree::Tree,
};
pub use self::{field::Field, smoother::Smoother, valleys::Valley};
use crate::{Error, Lattice};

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
    // Only some features need these.
    tree: OnceLock<Tree>,
    rings: OnceLock<Rings>,
    ranks: OnceLock<Option<Ranks>>,
    sums: OnceLock<Vec<i64>>,
}

impl Plan {
    fn new(lattice: &Lattice) -> Self {
        let tiles = Tiles::new(lattice);
        let (grid, averages) = (Grid::new(&tiles), Averages::new(lattice.kind(), lattice.wells()));
        let (tree, rings, ranks, sums) = Default::default();
        Self { tiles, averages, grid, tree, rings, ranks, sums }
    }

    fn tree(&self) -> &Tree {
        self.tree.get_or_init(|| Tree::new(&self.tiles))
    }
}

/// The tipping shell of each slot. A *word* is a weight with a count of wells in its low bits.
struct Shells {
    /// The word of the wells nearer than the shell.
    inside: Vec<i64>,
    /// The word of those and the shell, or of as much of it as is taken heaviest first.
    through: Vec<i64>,
}

impl Shells {
    #[inline(always)]
    fn of_tile(&mut self, tile: usize) -> [&mut [i64; LANES]; 2] {
        [&mut self.inside.as_chunks_mut().0[tile], &mut self.through.as_chunks_mut().0[tile]]
    }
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
        let plan = lattice.wells.plan.get_or_init(|| Plan::new(lattice));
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
    /// and keeps tables (at most 72 MB) that speed up sparse features. Results do not change.
    #[must_use]
    pub fn expecting(self, features: usize) -> Self {
        let plan = self.plan;
        if features >= plan.tiles.occupied.len() / 8 && plan.ranks.get().is_none() {
            // Built outside the lock: its parallel loop may run a task that comes back here.
            let _ = plan.ranks.set(Ranks::new(&plan.tiles, plan.tree().diameter));
        }
        self
    }

    /// Scratch space for smoothing one feature after another. Make one for each thread.
    pub fn smoother(&self) -> Smoother<'a> {
        Smoother::new(*self)
    }
}
