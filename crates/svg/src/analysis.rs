//! The whole workflow, from a section's counts to its calls and modules.

use std::sync::Arc;

use persist_topo_core::{AnnotatedData, Features, LatticeKind, Parameters, Progress};
use persist_topo_lattice::Alignment;

use crate::effects::Effects;
use crate::multiscale::{DepthRule, Model};
use crate::pooling::Pooled;
use crate::selection::keep_features;
use crate::wells::Wells;
use crate::{Coss, Cutoff, Error, Method, ModuleFinder, Normalise, Selection, SpatialResult};

/// Every step in order: test each feature, take its CoSS, call the spatial ones and group them into
/// modules. This is all that the `coss` command does.
///
/// The test runs on the wells as they are, be they spots, beads or cells. CoSS needs a lattice, so
/// it is taken on automatic bins where the wells lie on none or, by default, number over 15,000.
///
/// ```
/// use persist_topo::ndarray::Array2;
/// use persist_topo::topo_core::SpatialData;
/// use persist_topo::svg::SpatialAnalysis;
///
/// // Two genes on 20 × 20 wells: the first is high in one corner, and the second is scattered.
/// let coordinates = Array2::from_shape_fn((400, 2), |(well, axis)| [well % 20, well / 20][axis]);
/// let counts = Array2::from_shape_fn((400, 2), |(well, gene): (usize, _)| match gene {
///     0 if well % 20 < 5 && well / 20 < 5 => 9,
///     _ => well.pow(3) % 1009 % 3,
/// });
/// let data = SpatialData::new(&coordinates, &counts)?.with_feature_names(["corner", "speckle"])?;
/// let result = SpatialAnalysis::new().run(data)?;
/// assert_eq!(result.called_names(), ["corner"]);
/// # Ok::<(), persist_topo::svg::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct SpatialAnalysis {
    lattice: Option<LatticeKind>,
    pub(crate) bin: Option<f64>,
    pub(crate) normalise: Normalise,
    pub(crate) coss: Coss,
    cutoff: Cutoff,
    modules: ModuleFinder,
    selection: Selection,
    covariates: Vec<String>,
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

    /// Switches the multiscale test on or off; see [`Coss::p_values`].
    pub fn p_values(self, p_values: bool) -> Self {
        Self { coss: self.coss.p_values(p_values), ..self }
    }

    /// Sets which of the ranked features are called.
    pub fn cutoff(self, cutoff: Cutoff) -> Self {
        Self { cutoff, ..self }
    }

    /// Sets how the called features are grouped.
    pub fn modules(self, modules: ModuleFinder) -> Self {
        Self { modules, ..self }
    }

    /// Analyses only some wells or features.
    pub fn select(self, selection: Selection) -> Self {
        Self { selection, ..self }
    }

    /// Tests for patterns beyond what these [columns](AnnotatedData::columns) explain, such as a layer
    /// or a cell type. Effects, hotspots and modules are then those of what is left; CoSS is not.
    ///
    /// Text is a factor, and so are numbers with few distinct values. Other numbers enter as a
    /// piecewise linear curve. Wells that lack a value are left out.
    pub fn covariates(self, columns: impl IntoIterator<Item: ToString>) -> Self {
        Self { covariates: columns.into_iter().map(|name| name.to_string()).collect(), ..self }
    }

    /// The columns that the covariates and the selection need, for the reader to be asked for.
    pub fn columns(&self) -> Vec<String> {
        let all = self.covariates.iter().chain(self.selection.columns());
        all.cloned().collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }

    /// Reports each pass over each feature, and can cancel.
    pub fn progress(self, progress: Progress) -> Self {
        Self { coss: self.coss.progress(progress), ..self }
    }

    /// Checks the parameters, so that a mistake can be reported before anything is read.
    ///
    /// # Errors
    /// If one is out of range or NaN, or covariates come with bins or without p-values.
    pub fn check(self) -> Result<Self, Error> {
        self.cutoff.check()?;
        self.modules.check()?;
        self.alignment().check()?;
        if !self.covariates.is_empty() && (self.bin.is_some() || !self.coss.is_tested()) {
            return Err(Error::UnusedCovariates);
        }
        Ok(Self { coss: self.coss.check()?, selection: self.selection.check()?, ..self })
    }

    /// The settings, by name.
    pub fn parameters(&self) -> Parameters {
        (self.coss.parameters())
            .with("normalise", self.normalise.to_string())
            .with("lattice", self.lattice.map_or("auto".to_owned(), |kind| kind.to_string()))
            .with("bin", self.bin)
            .with("covariates", (!self.covariates.is_empty()).then(|| self.covariates.join(", ")))
            .join(self.selection.parameters())
            .join(self.cutoff.parameters())
            .join(self.modules.parameters())
    }

    /// Analyses one section, with or without annotations.
    ///
    /// # Errors
    /// If a parameter is out of range, a value is negative or infinite, several samples lie on one
    /// lattice, the wells do not fit the lattice that was asked for, a column is missing, the
    /// selection leaves nothing, or the call is cancelled.
    pub fn run(&self, section: impl Into<AnnotatedData>) -> Result<SpatialResult, Error> {
        // The result outlives the call, and should not keep its callback alive.
        let analysis = self.clone().check()?.progress(Progress::default());
        let annotated = section.into();
        annotated.validate()?;
        let AnnotatedData { data, columns, micrometres_per_unit, image, .. } = annotated;
        let given = [data.matrix.wells(), data.matrix.features()];
        let chosen = self.selection.features(&data)?;
        let (data, covariates) = self.selection.wells(data, &columns, &self.covariates)?;
        let features = chosen.as_ref().map_or(given[1], Vec::len);
        let unselected = [given[0] - data.matrix.wells(), given[1] - features];
        let mut wells = Wells::prepare(self, data)?;
        if !covariates.is_empty() && wells.points.is_some() {
            return Err(Error::UnusedCovariates);
        }
        let total = if self.coss.is_tested() { given[1] + 2 * features } else { features };
        let tracker = self.coss.progress.start(total);

        // Depths come from all the features, before any are left out.
        let mut section = wells.section(self.normalise)?;
        let (all, rule) = (
            &wells.data.matrix,
            DepthRule { normalise: self.normalise, points: wells.points.as_deref() },
        );
        let model = Arc::new(match self.coss.is_tested() {
            true => Model::fit(
                &wells.places()?,
                all,
                &wells.totals,
                rule,
                wells.recovery.clone(),
                &covariates,
                &tracker,
            )?,
            false => self.coss.tissue(&section).model(all)?,
        });
        if let Some(chosen) = chosen {
            keep_features(&mut wells.data, &chosen)?;
        }
        let (values, bins) = (&wells.data.matrix, &wells.bins);
        let mut scores = match bins {
            Some(bins) => {
                self.coss.barcodes(&section, &Pooled { values, bins }, features, &tracker)?
            }
            None => self.coss.barcodes(&section, values, features, &tracker)?,
        };
        if self.coss.is_tested() {
            scores.add_test(model.measure(values, &tracker)?, model.wells());
        }
        let effects = self.coss.is_tested().then(|| Effects::new(&model, &scores.measures));
        let rows = match bins {
            Some(_) => (0..values.wells()).collect(),
            None => self.coss.tissue(&section).wells().to_vec(),
        };
        if bins.is_none() && self.coss.is_tested() {
            section = section.with_model(Arc::clone(&model));
        }

        let calls = scores.call(self.cutoff)?;
        let mut best = calls.called();
        best.truncate(ModuleFinder::LIMIT);
        let nested = tracker.nested();
        let modules =
            self.modules.find_on(&model, values, &best, &rows, &nested.start(best.len()))?;
        Ok(SpatialResult {
            analysis,
            wells,
            rows,
            section,
            model,
            calls,
            modules,
            effects,
            unselected,
            micrometres_per_unit,
            image,
        })
    }

    pub(crate) fn alignment(&self) -> Alignment {
        let alignment = self.lattice.into_iter().fold(Alignment::new(), Alignment::kind);
        self.bin.into_iter().fold(alignment, Alignment::bin)
    }
}
