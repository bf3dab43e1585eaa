use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering};

use persist_topo_core::{FeatureColumn, Features, Norm, Parameters, Progress};
use persist_topo_lattice::{Dtm, ShellRule};
use rayon::prelude::*;

use crate::p_values::{Census, Null};
use crate::scorer::Scorer;
use crate::scores::Settings;
use crate::totals::drop_missing;
use crate::{Error, FeatureDetail, Scores, Section, Tissue, Totals, single_well};

/// Which definition of the score to use.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Method {
    /// The paper's smoothing and barcode, with the bars measured against the feature's own noise.
    /// It ranks best, and is the only method with p-values.
    #[default]
    Standardised,
    /// Equation (2) of the paper as written. Features seen in a few wells rank first.
    Paper,
    /// What the authors' `persist-spatial` computes, for comparison with published results.
    Package,
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Standardised => "standardised",
            Self::Paper => "paper",
            Self::Package => "package",
        })
    }
}

/// The Coefficient of Spatial Structure (Boyle et al., *PersiST*).
///
/// Scores are exact, in input order, and the same at any thread count. They do not depend on the
/// wells' order, rotation or unit, nor on which other features are scored in the same call.
///
/// ```
/// use persist_topo_lattice::Lattice;
/// use persist_topo_svg::{Coss, Cutoff, Pattern, Section, TissueSimulation};
///
/// let tissue = TissueSimulation::new(20, 20).plant(Pattern::Focus, 1).plant(Pattern::Noise, 99).run()?;
/// let counts = &tissue.data.matrix;
/// let section = Section::new(Lattice::fit(tissue.data.coordinates.view())?, counts)?;
/// let calls = Coss::new().score(&section, counts)?.call(Cutoff::default())?;
/// assert_eq!(calls.called()[0], 0);
/// # Ok::<(), persist_topo_svg::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Coss {
    method: Method,
    mass: f64,
    norm: f64,
    p_values: bool,
    seed: u64,
    pub(crate) progress: Progress,
}

impl Default for Coss {
    fn default() -> Self {
        Self {
            method: Method::default(),
            mass: 0.1,
            norm: 2.0,
            p_values: true,
            seed: 0,
            progress: Progress::default(),
        }
    }
}

impl Coss {
    /// The standardised method with mass 0.1, the L2 norm, and p-values from seed 0.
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

    /// Switches p-values on or off. They double the time for a whole transcriptome, and cost about
    /// as much as 8,000 features for a smaller panel (800 for a single feature).
    #[must_use]
    pub fn p_values(self, p_values: bool) -> Self {
        Self { p_values, ..self }
    }

    /// Sets the seed of the shuffles behind the p-values.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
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
            .with("method", self.method.to_string())
            .with("mass", self.mass)
            .with("norm", self.norm)
            .with("no_p_values", !self.p_values)
            .with("seed", self.seed)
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
        let mut own = Totals::new(values.wells());
        if self.is_tested() {
            own.add(values)?;
        }
        self.run(section, values, own.census, values.features())
    }

    /// Scores one block of a matrix that is read in blocks. [`Scores::append`] all of the section's
    /// blocks and the result is that of [`score`](Self::score) on the whole matrix, p-values included.
    ///
    /// ```
    /// use ndarray::{Array2, Axis};
    /// use persist_topo_lattice::Lattice;
    /// use persist_topo_svg::{Coss, Normalise, Scores, Section, Totals};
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
    /// # Ok::<(), persist_topo_svg::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`score`](Self::score).
    pub fn score_block(&self, section: &Section, block: &impl Features) -> Result<Scores, Error> {
        self.run(section, block, section.totals().census, section.totals().features())
    }

    /// One feature's smoothed field, barcode and hotspots.
    ///
    /// ```
    /// use ndarray::{Array1, Array2};
    /// use persist_topo_lattice::Lattice;
    /// use persist_topo_svg::{Coss, Section};
    ///
    /// let row = Lattice::fit(Array2::from_shape_fn((20, 2), |(i, a)| [i, 0][a]).view())?;
    /// let gene = Array1::from_shape_fn(20, |well| u8::from(well == 3 || well == 15));
    /// let detail = Coss::new().inspect(&Section::new(row, &gene)?, &gene, 0)?;
    /// let peaks: Vec<_> = detail.hotspots.iter().map(|hotspot| hotspot.peak).collect();
    /// assert_eq!(peaks, [3, 15]);
    /// # Ok::<(), persist_topo_svg::Error>(())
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
            Method::Standardised => ShellRule::Shared,
            Method::Paper => ShellRule::HeaviestFirst,
            Method::Package => ShellRule::ExpressingSum,
        }))
    }

    fn is_tested(&self) -> bool {
        self.method == Method::Standardised && self.p_values
    }

    /// `census` and `features` are of all that will share a pool of shuffles: these, or the section.
    fn run(
        &self,
        section: &Section,
        values: &impl Features,
        census: Census,
        features: usize,
    ) -> Result<Scores, Error> {
        let (tissue, norm, dtm) =
            (section.tissue(self.method), Norm::new(self.norm)?, self.dtm(section)?);
        tissue.check_rows(values)?;
        let shuffles = if self.is_tested() { census.least_shuffles() } else { 0 };
        let dtm = dtm.expecting(features * (1 + shuffles));

        let tracker = self.progress.start(values.features());
        let next = AtomicUsize::new(0);
        // One scorer for each thread, since its scratch space is as large as the lattice.
        let work = |_| {
            let (mut scorer, mut column, mut done) = (None, FeatureColumn::default(), Vec::new());
            loop {
                let feature = next.fetch_add(1, Ordering::Relaxed);
                if feature >= values.features() {
                    return done;
                }
                let scorer =
                    scorer.get_or_insert_with(|| Scorer::new(tissue, dtm, self.method, norm));
                values.read_feature(feature, &mut column);
                let scored = drop_missing(&mut column, feature).and_then(|_| {
                    let tail = single_well::tail(section, &column);
                    tissue.normalise(&mut column);
                    let score = scorer.score(&mut column)?;
                    let times =
                        if self.is_tested() { census.shuffles(score.wells_expressed) } else { 0 };
                    let nulls = scorer.shuffled(&mut column, &score, times, self.seed)?;
                    tracker.advance(1)?;
                    Ok((score, tail, nulls))
                });
                if scored.is_err() {
                    next.store(values.features(), Ordering::Relaxed);
                }
                done.push((feature, scored));
            }
        };
        let workers = rayon::current_num_threads().min(values.features());
        let mut done: Vec<_> = (0..workers).into_par_iter().flat_map_iter(work).collect();
        done.sort_unstable_by_key(|(feature, _)| *feature);

        let wells = tissue.wells().len();
        let mut scores = Scores::new(Settings {
            method: self.method,
            mass: self.mass,
            norm: self.norm,
            shuffles,
            wells,
        });
        for (_, scored) in done {
            let (score, tail, nulls): (_, _, Vec<Null>) = scored?;
            scores.push(score, tail, nulls);
        }
        Ok(scores)
    }
}
