use std::fmt;

use persist_topo_core::{FeatureColumn, Features, Norm, Parameters, Progress, Tracker};
use persist_topo_lattice::{Dtm, ShellRule};

use crate::parallel::map_features;
use crate::scorer::Scorer;
use crate::scores::Settings;
use crate::totals::drop_missing;
use crate::{Error, FeatureDetail, Scores, Section, Tissue};

/// Which definition of the score to use.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Method {
    /// The evidence of the [`Multiscale`](crate::Multiscale) test, which ranks best. CoSS, its rank
    /// and its elbow come with it, as under `Standardised`.
    #[default]
    Multiscale,
    /// The paper's smoothing and barcode, with the bars measured against the feature's own noise.
    /// Its p-values are those of the multiscale test.
    Standardised,
    /// Equation (2) of the paper as written. Features seen in a few wells rank first.
    Paper,
    /// What the authors' `persist-spatial` computes, for comparison with published results.
    Package,
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Multiscale => "multiscale",
            Self::Standardised => "standardised",
            Self::Paper => "paper",
            Self::Package => "package",
        })
    }
}

/// The Coefficient of Spatial Structure (Boyle et al., *PersiST*), with the
/// [`Multiscale`](crate::Multiscale) test for its p-values and its default ranking.
///
/// Scores are in input order, and the same at any thread count. But for rounding, they do not depend
/// on the wells' order, rotation or unit, nor on which other features are scored in the same call.
///
/// ```
/// use persist_topo::lattice::Lattice;
/// use persist_topo::svg::{Coss, Cutoff, Pattern, Section, TissueSimulation};
///
/// let tissue = TissueSimulation::new(20, 20).plant(Pattern::Focus, 1).plant(Pattern::Noise, 99).run()?;
/// let counts = &tissue.data.matrix;
/// let section = Section::new(Lattice::fit(tissue.data.coordinates.view())?, counts)?;
/// let calls = Coss::new().score(&section, counts)?.call(Cutoff::default())?;
/// assert_eq!(calls.called()[0], 0);
/// # Ok::<(), persist_topo::svg::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Coss {
    method: Method,
    mass: f64,
    norm: f64,
    p_values: bool,
    pub(crate) progress: Progress,
}

impl Default for Coss {
    fn default() -> Self {
        Self {
            method: Method::default(),
            mass: 0.1,
            norm: 2.0,
            p_values: true,
            progress: Progress::default(),
        }
    }
}

impl Coss {
    /// The multiscale method, with CoSS at mass 0.1 and the L2 norm.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the definition of the score.
    #[must_use]
    pub fn method(self, method: Method) -> Self {
        Self { method, ..self }
    }

    /// Sets the share of a feature that smoothing gathers around each well. Lower it to see
    /// structures that each hold less than a tenth of the feature.
    #[must_use]
    pub fn mass(self, mass: f64) -> Self {
        Self { mass, ..self }
    }

    /// Sets p of the Lp norm over the bars: at least 1, or infinity. A higher p favours few, strong hotspots.
    #[must_use]
    pub fn norm(self, p: f64) -> Self {
        Self { norm: p, ..self }
    }

    /// Switches the multiscale test on or off. Without it there are no p-values, and the default
    /// method ranks as `Standardised` does.
    #[must_use]
    pub fn p_values(self, p_values: bool) -> Self {
        Self { p_values, ..self }
    }

    /// Has no effect: no result depends on a seed.
    #[must_use]
    #[deprecated(note = "nothing is shuffled; delete the call")]
    pub fn seed(self, _seed: u64) -> Self {
        self
    }

    /// Reports the features done, and can cancel.
    #[must_use]
    pub fn progress(self, progress: Progress) -> Self {
        Self { progress, ..self }
    }

    /// Checks the parameters, so that a mistake can be reported before anything is read.
    ///
    /// # Errors
    /// If a parameter is out of range or NaN.
    pub fn check(self) -> Result<Self, Error> {
        Dtm::check_mass(self.mass)?;
        Norm::new(self.norm)?;
        Ok(self)
    }

    pub(crate) fn parameters(&self) -> Parameters {
        Parameters::default()
            .with("method", self.ranking().to_string())
            .with("mass", self.mass)
            .with("norm", self.norm)
            .with("no_p_values", !self.p_values)
    }

    /// The wells of a section that this method scores.
    pub fn tissue<'a>(&self, section: &'a Section) -> &'a Tissue {
        section.tissue(self.method)
    }

    /// Scores one feature, some or all of a section's, in parallel.
    /// The rows of `values` are the wells that the section was made with.
    ///
    /// # Errors
    /// If a parameter is out of range, `values` has other wells than the section, a value is
    /// negative or infinite, or the call is cancelled.
    pub fn score(&self, section: &Section, values: &impl Features) -> Result<Scores, Error> {
        self.run(section, values, values.features())
    }

    /// Scores one block of a matrix that is read in blocks. [`Scores::append`] all of the section's
    /// blocks and the result is that of [`score`](Self::score) on the whole matrix, p-values included.
    ///
    /// ```
    /// use persist_topo::ndarray::{Array2, Axis};
    /// use persist_topo::lattice::Lattice;
    /// use persist_topo::svg::{Coss, Normalise, Scores, Section, Totals};
    ///
    /// let lattice = Lattice::fit(Array2::from_shape_fn((36, 2), |(i, a)| [i % 6, i / 6][a]).view())?;
    /// let counts = Array2::from_shape_fn((36, 60), |(well, gene)| (well * gene + well / 7) % 5);
    /// let blocks = || counts.axis_chunks_iter(Axis(1), 25); // in practice, read from disk
    ///
    /// let mut totals = Totals::new(36);
    /// blocks().try_for_each(|block| totals.add(&block))?;
    /// let section = Section::from_totals(lattice, totals, Normalise::Auto)?;
    /// let mut scores = Scores::default();
    /// for block in blocks() {
    ///     scores.append(Coss::new().score_block(&section, &block)?)?;
    /// }
    /// assert_eq!(scores, Coss::new().score(&section, &counts)?);
    /// # Ok::<(), persist_topo::svg::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`score`](Self::score).
    pub fn score_block(&self, section: &Section, block: &impl Features) -> Result<Scores, Error> {
        self.run(section, block, section.totals().features())
    }

    /// One feature's distance to measure, and the barcode whose norm is its CoSS. For the hotspots of
    /// the multiscale test, see [`SpatialResult::inspect`](crate::SpatialResult::inspect).
    ///
    /// ```
    /// use persist_topo::ndarray::{Array1, Array2};
    /// use persist_topo::lattice::Lattice;
    /// use persist_topo::svg::{Coss, Section};
    ///
    /// let row = Lattice::fit(Array2::from_shape_fn((20, 2), |(i, a)| [i, 0][a]).view())?;
    /// let gene = Array1::from_shape_fn(20, |well| u8::from(well == 3 || well == 15));
    /// let detail = Coss::new().inspect(&Section::new(row, &gene)?, &gene, 0)?;
    /// let peaks: Vec<_> = detail.hotspots.iter().map(|hotspot| hotspot.peak).collect();
    /// assert_eq!(peaks, [3, 15]);
    /// # Ok::<(), persist_topo::svg::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`score`](Self::score), or if `feature` is out of range.
    pub fn inspect(
        &self,
        section: &Section,
        values: &impl Features,
        feature: usize,
    ) -> Result<FeatureDetail, Error> {
        let tissue = section.tissue(self.method);
        let scorer = Scorer::new(tissue, self.dtm(section)?, self.method, Norm::new(self.norm)?);
        FeatureDetail::new(tissue, scorer, tissue.values(values, feature)?)
    }

    fn dtm<'a>(&self, section: &'a Section) -> Result<Dtm<'a>, Error> {
        Ok(Dtm::new(section.tissue(self.method).lattice(), self.mass)?.rule(match self.method {
            Method::Multiscale | Method::Standardised => ShellRule::Shared,
            Method::Paper => ShellRule::HeaviestFirst,
            Method::Package => ShellRule::ExpressingSum,
        }))
    }

    pub(crate) fn is_tested(&self) -> bool {
        self.p_values && matches!(self.method, Method::Multiscale | Method::Standardised)
    }

    /// The method that ranks the features.
    pub(crate) fn ranking(&self) -> Method {
        match self.method {
            Method::Multiscale if !self.p_values => Method::Standardised,
            method => method,
        }
    }

    /// `expected` is the number of features that will be scored on this section.
    fn run(
        &self,
        section: &Section,
        values: &impl Features,
        expected: usize,
    ) -> Result<Scores, Error> {
        let tracker = self.progress.start(values.features() * (1 + usize::from(self.is_tested())));
        let mut scores = self.barcodes(section, values, expected, &tracker)?;
        if self.is_tested() {
            let model = section.model()?;
            scores.add_test(model.measure(values, &tracker)?, model.wells());
        }
        Ok(scores)
    }

    /// CoSS alone. It reports each feature once.
    pub(crate) fn barcodes(
        &self,
        section: &Section,
        values: &impl Features,
        expected: usize,
        tracker: &Tracker<'_>,
    ) -> Result<Scores, Error> {
        let (tissue, norm) = (section.tissue(self.method), Norm::new(self.norm)?);
        let dtm = self.dtm(section)?.expecting(expected);
        tissue.check_rows(values)?;
        let exposure = section.exposure().filter(|_| !self.is_tested());
        let scratch = || (Scorer::new(tissue, dtm, self.method, norm), FeatureColumn::default());
        let scored = map_features(values.features(), scratch, |(scorer, column), feature| {
            values.read_feature(feature, column);
            drop_missing(column, feature)?;
            let tail = exposure.as_ref().map(|exposure| exposure.tail(column));
            tissue.normalise(column);
            let score = scorer.score(column)?;
            tracker.advance(1)?;
            Ok((score, tail))
        })?;
        let (method, wells) = (self.ranking(), tissue.wells().len());
        let settings =
            Settings { method, mass: self.mass, norm: self.norm, wells, tested_wells: None };
        let mut scores = Scores::new(settings);
        scored.into_iter().for_each(|(score, tail)| scores.push(score, tail));
        Ok(scores)
    }
}
