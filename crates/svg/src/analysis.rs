//! The whole workflow, from a section's counts to its calls and modules.

use persist_topo_core::{LatticeKind, Parameters, Progress, SpatialData};
use persist_topo_lattice::{Aligned, Alignment, Error as LatticeError};

use crate::{Coss, Cutoff, Error, Method, ModuleFinder, Normalise, Section, SpatialResult};

/// Every step in order: put the wells on a lattice, normalise, score, call, and group the called
/// features into modules. This is all that the `coss` command does.
///
/// ```
/// use ndarray::Array2;
/// use persist_topo_core::SpatialData;
/// use persist_topo_svg::SpatialAnalysis;
///
/// // Two genes on 20 × 20 wells: the first is high in one corner, and the second is scattered.
/// let coordinates = Array2::from_shape_fn((400, 2), |(well, axis)| [well % 20, well / 20][axis]);
/// let counts = Array2::from_shape_fn((400, 2), |(well, gene)| match gene {
///     0 if well % 20 < 5 && well / 20 < 5 => 9,
///     _ => well * well % 7 % 3,
/// });
/// let data = SpatialData::new(&coordinates, &counts)?.with_feature_names(["corner", "speckle"])?;
/// let result = SpatialAnalysis::new().run(data)?;
/// assert_eq!(result.called_names(), ["corner"]);
/// # Ok::<(), persist_topo_svg::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct SpatialAnalysis {
    lattice: Option<LatticeKind>,
    bin: Option<f64>,
    normalise: Normalise,
    pub(crate) coss: Coss,
    cutoff: Cutoff,
    modules: ModuleFinder,
}

impl SpatialAnalysis {
    /// The default analysis.
    pub fn new() -> Self {
        Self::default()
    }

    /// Asks for this kind of lattice or bin; see [`Alignment::kind`].
    pub fn lattice(self, kind: LatticeKind) -> Self {
        Self { lattice: Some(kind), ..self }
    }

    /// Sums the wells into bins this far apart; see [`Alignment::bin`].
    pub fn bin(self, size: f64) -> Self {
        Self { bin: Some(size), ..self }
    }

    /// Sets whether wells are scaled to equal totals.
    pub fn normalise(self, normalise: Normalise) -> Self {
        Self { normalise, ..self }
    }

    /// Sets the definition of the score.
    pub fn method(self, method: Method) -> Self {
        Self { coss: self.coss.method(method), ..self }
    }

    /// Sets the share of a feature that smoothing gathers; see [`Coss::mass`].
    pub fn mass(self, mass: f64) -> Self {
        Self { coss: self.coss.mass(mass), ..self }
    }

    /// Sets p of the Lp norm over the bars; see [`Coss::norm`].
    pub fn norm(self, p: f64) -> Self {
        Self { coss: self.coss.norm(p), ..self }
    }

    /// Switches p-values on or off.
    pub fn p_values(self, p_values: bool) -> Self {
        Self { coss: self.coss.p_values(p_values), ..self }
    }

    /// Sets the seed of the shuffles behind the p-values.
    pub fn seed(self, seed: u64) -> Self {
        Self { coss: self.coss.seed(seed), ..self }
    }

    /// Sets which of the ranked features are called.
    pub fn cutoff(self, cutoff: Cutoff) -> Self {
        Self { cutoff, ..self }
    }

    /// Sets how the called features are grouped.
    pub fn modules(self, modules: ModuleFinder) -> Self {
        Self { modules, ..self }
    }

    /// Reports the features done, and can cancel.
    pub fn progress(self, progress: Progress) -> Self {
        Self { coss: self.coss.progress(progress), ..self }
    }

    /// Checks the parameters, so that a mistake can be reported before anything is read.
    ///
    /// # Errors
    /// If one is out of range or NaN.
    pub fn check(self) -> Result<Self, Error> {
        self.cutoff.check()?;
        self.modules.check()?;
        self.alignment().check()?;
        Ok(Self { coss: self.coss.check()?, ..self })
    }

    /// The settings, by name.
    pub fn parameters(&self) -> Parameters {
        (self.coss.parameters())
            .with("normalise", self.normalise.to_string())
            .with("lattice", self.lattice.map_or("auto".to_owned(), |kind| kind.to_string()))
            .with("bin", self.bin)
            .join(self.cutoff.parameters())
            .join(self.modules.parameters())
    }

    /// Analyses one section.
    ///
    /// # Errors
    /// If a parameter is out of range, a value is negative or infinite, the wells lie on no lattice
    /// and no bin size is set, or the call is cancelled.
    pub fn run(&self, data: SpatialData) -> Result<SpatialResult, Error> {
        // The result outlives the call, and should not keep its callback alive.
        let analysis = self.clone().check()?.progress(Progress::default());
        data.validate()?;
        let aligned = self.align(data)?;
        let (section, values) = (Section::aligned(&aligned, self.normalise)?, &aligned.data.matrix);
        let scores = self.coss.score(&section, values)?;
        let calls = scores.call(self.cutoff)?;
        let mut best = calls.called();
        best.truncate(ModuleFinder::LIMIT);
        let modules = self.modules.find(self.coss.tissue(&section), values, &best)?;
        let shuffles = scores.shuffles();
        Ok(SpatialResult { analysis, aligned, section, calls, modules, shuffles })
    }

    fn alignment(&self) -> Alignment {
        let alignment = self.lattice.into_iter().fold(Alignment::new(), Alignment::kind);
        self.bin.into_iter().fold(alignment, Alignment::bin)
    }

    /// The lattice knows wells by index, and the caller knows them by name.
    fn align(&self, data: SpatialData) -> Result<Aligned, Error> {
        let names = data.well_names.clone();
        self.alignment().apply_with_progress(data, self.coss.progress.clone()).map_err(|cause| {
            let wells = match cause {
                LatticeError::SharedSite { first, second } => vec![first, second],
                LatticeError::Parity { well, .. } | LatticeError::TooFar { well, .. } => vec![well],
                _ => return cause.into(),
            };
            match wells.iter().map(|&well| names.get(well).cloned()).collect() {
                Some(names) => Error::Wells { names, cause },
                None => cause.into(),
            }
        })
    }
}
