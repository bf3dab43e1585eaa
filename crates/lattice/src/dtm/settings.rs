//! The parameters of smoothing.

use std::fmt;

use persist_topo_core::Error as Input;

use super::plan::Plan;
use super::rule::ShellRule;
use super::smoother::Smoother;
use crate::{Error, Lattice};

/// Below this the fixed-point weights are too coarse.
const MIN_MASS: f64 = 1e-6;
/// A table of ranks repays its making with one feature for this many wells.
const WELLS_PER_FEATURE: usize = 8;

/// The network distance to measure of Boyle et al., *PersiST*: at each well, the mean squared
/// distance to the k nearest sites of the infinite lattice, where k real wells hold a share `mass`
/// of the feature. It is low where the feature is concentrated.
///
/// The cost for each well grows with the square root of `mass` times the number of wells.
///
/// ```
/// use persist_topo::ndarray::array;
/// use persist_topo::topo_core::FeatureColumn;
/// use persist_topo::lattice::{Dtm, Lattice};
///
/// let row = Lattice::fit(array![[0, 0], [1, 0], [2, 0]].view())?;
/// let dtm = Dtm::new(&row, 1.0)?;
/// let at_one_end = FeatureColumn { wells: vec![0], values: vec![7.0] };
/// let smoothed = dtm.smoother().smooth(&at_one_end)?.to_vec();
/// assert_eq!(smoothed[0], 0.0);
/// assert!((smoothed[2] - 2.0 / 3.0).abs() < 1e-12);
/// # Ok::<(), persist_topo::lattice::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Dtm<'a> {
    plan: &'a Plan,
    mass: f64,
    rule: ShellRule,
}

impl<'a> Dtm<'a> {
    /// Smoothing on this lattice, with a mass from 1e-6 to 1.
    ///
    /// # Errors
    /// If the mass is outside that range.
    pub fn new(lattice: &'a Lattice, mass: f64) -> Result<Self, Error> {
        Self::check_mass(mass)?;
        let plan =
            lattice.wells.plan.get_or_init(|| Plan::new(lattice.kind(), &lattice.wells.sites));
        Ok(Self { plan, mass, rule: ShellRule::default() })
    }

    /// Checks a mass as [`new`](Self::new) does, before there is a lattice.
    ///
    /// # Errors
    /// If the mass is not from 1e-6 to 1.
    pub fn check_mass(mass: f64) -> Result<(), Error> {
        Ok(Input::check("mass", mass, (MIN_MASS..=1.0).contains(&mass), "from 0.000001 to 1")?)
    }

    /// Sets how the shell at which the mass is reached is counted.
    #[must_use]
    pub fn rule(self, rule: ShellRule) -> Self {
        Self { rule, ..self }
    }

    /// Says how many features are to come. If they are enough to repay it, a small lattice builds
    /// and keeps tables (at most 72 MB) that speed up sparse features. Results do not change.
    #[must_use]
    pub fn expecting(self, features: usize) -> Self {
        if features >= self.plan.tiles.occupied.len() / WELLS_PER_FEATURE {
            self.plan.build_ranks();
        }
        self
    }

    /// Scratch space for smoothing one feature after another. Make one for each thread.
    pub fn smoother(&self) -> Smoother<'a> {
        Smoother::new(self.plan, self.mass, self.rule)
    }
}

impl fmt::Debug for Dtm<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut dtm = f.debug_struct("Dtm");
        dtm.field("mass", &self.mass).field("rule", &self.rule).finish_non_exhaustive()
    }
}
