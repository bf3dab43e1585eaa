//! The multiscale test: whether a feature is spatial, at what scale, and in how many hotspots.
//!
//! A feature's residuals r from the wells' depths are measured by Q = rᵀAr for a ladder of kernels
//! A. The null moments of each Q are known, so nothing is shuffled; and r is a sparse vector less a
//! multiple of a shared one, so only the non-zeros are visited.

mod counts;
mod covariates;
mod directions;
mod grid;
mod hotspots;
mod inspect;
mod kernels;
mod layout;
mod model;
mod moments;
#[cfg(test)]
mod oracle;
mod patterns;
mod residuals;
mod score;
mod tail;
mod tester;
mod verdict;

use ndarray::{AsArray, Ix2};
use num_traits::ToPrimitive;
use persist_topo_core::{Error as Input, Features, Progress, points_to_f64};

pub(crate) use self::counts::Recovery;
pub use self::counts::Transform;
pub(crate) use self::covariates::Covariate;
pub(crate) use self::model::{DepthRule, MIN_FEATURES_FOR_DEPTH, Model};
pub(crate) use self::patterns::Patterns;
pub(crate) use self::residuals::EFFECT_KERNELS;
pub(crate) use self::tester::Measures;
pub use self::verdict::FeatureTest;
pub(crate) use self::verdict::{judge, ranks};
use crate::fdr::DEFAULT_FDR;
use crate::{Cutoff, Error, Normalise, Totals};

/// Tests which features are spatial, on any points: spots, bins, beads or cells.
///
/// It draws no random numbers and needs no lattice, and its time is linear in the non-zeros. The
/// results are the same at any thread count and, but for rounding, in any order, unit or orientation
/// of the wells. Counts that were scaled or log-normalised are recovered first.
///
/// ```
/// use persist_topo::svg::{Multiscale, Pattern, TissueSimulation};
///
/// let data = TissueSimulation::new(20, 20).plant(Pattern::Focus, 1).plant(Pattern::Noise, 59).run()?.data;
/// let tests = Multiscale::new().run(&data.coordinates, &data.matrix)?;
/// assert_eq!((tests[0].rank, tests[0].hotspots), (1, 1));
/// assert!(tests[0].q_value < 1e-6);
/// # Ok::<(), persist_topo::svg::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Multiscale {
    normalise: Normalise,
    fdr: f64,
    progress: Progress,
}

impl Default for Multiscale {
    fn default() -> Self {
        Self { normalise: Normalise::Auto, fdr: DEFAULT_FDR, progress: Progress::default() }
    }
}

impl Multiscale {
    /// The test with automatic depths, at a false discovery rate of 0.05.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets whether depths come from the wells' totals. By default they do for 8 or more features.
    pub fn normalise(self, normalise: Normalise) -> Self {
        Self { normalise, ..self }
    }

    /// Sets the largest q-value at which a feature's hotspots are counted.
    pub fn fdr(self, fdr: f64) -> Self {
        Self { fdr, ..self }
    }

    /// Reports each feature twice, once for the depths and once for the test, and can cancel.
    pub fn progress(self, progress: Progress) -> Self {
        Self { progress, ..self }
    }

    /// Checks the parameters, so that a mistake can be reported before anything is read.
    ///
    /// # Errors
    /// If the false discovery rate is not above 0 and at most 1.
    pub fn check(self) -> Result<Self, Error> {
        Cutoff::default().fdr(self.fdr).check()?;
        Ok(self)
    }

    /// Tests every feature of a wells × features matrix. `coordinates` holds each well's x and y.
    ///
    /// # Errors
    /// If a parameter is out of range, the shapes disagree, a coordinate is not finite, a value is
    /// negative or infinite, or the call is cancelled.
    pub fn run<'a, T: ToPrimitive + 'a>(
        &self,
        coordinates: impl AsArray<'a, T, Ix2>,
        values: &impl Features,
    ) -> Result<Vec<FeatureTest>, Error> {
        let Self { normalise, fdr, progress } = self.clone().check()?;
        let (points, totals) = (planar(coordinates)?, Totals::of(values)?);
        let tracker = progress.start(2 * values.features());
        let rule = DepthRule { normalise, points: None };
        let model = Model::fit(
            &points,
            values,
            &totals,
            rule,
            Recovery::find(values, &totals),
            &[],
            &tracker,
        )?;
        Ok(judge(&model.measure(values, &tracker)?, model.wells(), fdr))
    }
}

pub(crate) fn planar<'a, T: ToPrimitive + 'a>(
    coordinates: impl AsArray<'a, T, Ix2>,
) -> Result<Vec<[f64; 2]>, Input> {
    let coordinates = points_to_f64(coordinates.into())?;
    Input::check_shape("coordinates of a well", 2, coordinates.ncols())?;
    Input::check("the number of wells", 0.0, coordinates.nrows() > 0, "at least 1")?;
    Ok(coordinates.rows().into_iter().map(|point| [point[0], point[1]]).collect())
}
