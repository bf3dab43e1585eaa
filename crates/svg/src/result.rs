//! What the workflow finds in one section.

use std::sync::Arc;

use ndarray::Array2;
use persist_topo_core::{Parameters, SpatialData, Table, TissueImage};
use persist_topo_lattice::{Lattice, LatticeSource};

use crate::effects::Effects;
use crate::multiscale::Model;
use crate::section::wells_table;
use crate::wells::Wells;
use crate::{
    Calls, Coss, Divisor, Error, FeatureDetail, Method, Modules, Section, SpatialAnalysis, Tissue,
    Transform,
};

/// What a [`SpatialAnalysis`] finds. It owns the section, so nothing need be passed to it again.
///
/// ```
/// use persist_topo::svg::{Pattern, SpatialAnalysis, TissueSimulation};
///
/// let tissue = TissueSimulation::new(20, 20).plant(Pattern::Focus, 1).plant(Pattern::Noise, 59).run()?;
/// let result = SpatialAnalysis::new().run(tissue.data)?;
/// let (name, features) = &result.tables()[0];
/// assert_eq!((*name, features.rows()), ("features", 60));
/// assert!(!result.feature("focus_1")?.hotspots.is_empty());
/// # Ok::<(), persist_topo::svg::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct SpatialResult {
    pub(crate) analysis: SpatialAnalysis,
    pub(crate) wells: Wells,
    pub(crate) rows: Vec<usize>,
    pub(crate) model: Arc<Model>,
    pub(crate) section: Section,
    pub(crate) calls: Calls,
    pub(crate) modules: Modules,
    pub(crate) effects: Option<Effects>,
    pub(crate) unselected: [usize; 2],
    pub(crate) micrometres_per_unit: Option<f64>,
    pub(crate) image: Option<TissueImage>,
}

/// A file's name holds at most this much of a feature's.
const MAX_LABEL: usize = 60;
const CONSISTENT: &str = "a result has a name for each well and feature";

fn in_words(divisor: Option<Divisor>) -> &'static str {
    match divisor {
        Some(Divisor::Total) => "total",
        Some(Divisor::Points) => "points in the bin",
        None => "none",
    }
}

impl SpatialResult {
    /// The section as it was tested, with its names. With a bin size, its wells are the bins.
    pub fn data(&self) -> &SpatialData {
        &self.wells.data
    }

    /// The numbers of wells and of features that were left out, by the selection or for a missing
    /// covariate.
    pub fn unselected(&self) -> [usize; 2] {
        self.unselected
    }

    /// The length of one unit of the coordinates, if it is known.
    pub fn micrometres_per_unit(&self) -> Option<f64> {
        self.micrometres_per_unit
    }

    /// The picture of the tissue, if there is one.
    pub fn image(&self) -> Option<&TissueImage> {
        self.image.as_ref()
    }

    /// The total of each of the [`wells`](Self::wells) over all features, chosen or not.
    pub fn totals(&self) -> Vec<f64> {
        self.rows.iter().map(|&row| self.wells.totals.by_well()[row]).collect()
    }

    /// A feature's name as part of a file's: ASCII letters, digits and `-_.`, with `_` for anything
    /// else. If another's is the same in any letter case, `+` and its row (from 1) follow.
    ///
    /// # Panics
    /// If the index is out of range.
    pub fn file_label(&self, feature: usize) -> String {
        let safe = |name: &String| -> String {
            let letter =
                |c: char| if c.is_ascii_alphanumeric() || "-.".contains(c) { c } else { '_' };
            name.chars().take(MAX_LABEL).map(letter).collect()
        };
        let names = &self.data().feature_names;
        let label = safe(&names[feature]);
        let alike = names.iter().filter(|name| safe(name).eq_ignore_ascii_case(&label)).count();
        if alike > 1 { format!("{label}+{}", feature + 1) } else { label }
    }

    /// Each feature's scores and verdict.
    pub fn calls(&self) -> &Calls {
        &self.calls
    }

    /// The names of the spatially variable features, best first.
    pub fn called_names(&self) -> Vec<&str> {
        self.calls.called().into_iter().map(|at| self.data().feature_names[at].as_str()).collect()
    }

    /// The groups among the called features, or among the best
    /// [`ModuleFinder::LIMIT`](crate::ModuleFinder::LIMIT) of them.
    pub fn modules(&self) -> &Modules {
        &self.modules
    }

    /// The rows of [`data`](Self::data) that fields, hotspots and module patterns are given at: all
    /// of them, but for any that normalising dropped from a lattice.
    pub fn wells(&self) -> &[usize] {
        &self.rows
    }

    /// The lattice of those wells, if they lie on one.
    pub fn lattice(&self) -> Option<&Lattice> {
        if self.is_pooled() { self.wells.lattice.as_ref() } else { Some(self.tissue().lattice()) }
    }

    /// `x` and `y` of each of those wells; on a lattice, of its site.
    pub fn centres(&self) -> Array2<f64> {
        self.lattice().map_or_else(|| self.data().coordinates.clone(), Lattice::centres)
    }

    /// The typical distance between those wells, in the unit of the coordinates.
    pub fn spacing(&self) -> f64 {
        self.lattice().map_or(self.model.spacing, Lattice::spacing)
    }

    /// Whether CoSS was taken on automatic bins, while the test ran on the wells themselves.
    pub fn is_pooled(&self) -> bool {
        self.wells.bins.is_some()
    }

    /// The section that CoSS was taken on.
    pub fn section(&self) -> &Section {
        &self.section
    }

    /// The wells or bins that CoSS was taken on, and their lattice.
    pub fn tissue(&self) -> &Tissue {
        self.coss().tissue(&self.section)
    }

    /// How the wells' lattice was found or, without one, the bins.
    pub fn lattice_source(&self) -> LatticeSource {
        self.wells.source
    }

    /// What had been done to the counts, if the test had to undo it.
    pub fn transform(&self) -> Option<Transform> {
        self.wells.transform
    }

    /// What the [`values`](FeatureDetail::values) of a feature in depth are divided by.
    pub fn divisor(&self) -> Option<Divisor> {
        if self.is_multiscale() { self.model.divisor } else { self.tissue().divisor() }
    }

    /// Where the test's depths came from, if it was made: `total`, `points in the bin` or `none`.
    pub fn depths(&self) -> Option<&'static str> {
        self.coss().is_tested().then(|| in_words(self.model.divisor))
    }

    fn is_multiscale(&self) -> bool {
        self.coss().ranking() == Method::Multiscale
    }

    /// The scorer.
    pub fn coss(&self) -> &Coss {
        &self.analysis.coss
    }

    /// The settings that gave this result.
    pub fn analysis(&self) -> &SpatialAnalysis {
        &self.analysis
    }

    /// What each well's values were divided by for CoSS: `total`, `points in the bin` or `none`.
    pub fn normalisation(&self) -> &'static str {
        in_words(self.tissue().divisor())
    }

    /// The analysis's parameters, and the `normalisation` that it chose.
    pub fn parameters(&self) -> Parameters {
        self.analysis.parameters().with("normalisation", self.normalisation())
    }

    /// Every table, with its name: `features`, `modules`, `wells` and, with p-values, `effects`.
    pub fn tables(&self) -> Vec<(&'static str, Table)> {
        let mut tables = vec![
            ("features", self.features_table()),
            ("modules", self.modules_table()),
            ("wells", self.wells_table()),
        ];
        tables.extend(self.effects_table().map(|table| ("effects", table)));
        tables
    }

    /// What a [`Cohort`](crate::Cohort) needs of each feature, if the test was made: its `id`; the
    /// relative standard error of its mean, `mean_error`; its squared effect at each scale,
    /// `square_at_SCALE`, which noise can take below 0; and the standard error of that, `square_error`.
    pub fn effects_table(&self) -> Option<Table> {
        Some(self.effects.as_ref()?.to_table(&self.data().feature_ids).expect(CONSISTENT))
    }

    /// A row for each feature, in input order; see [`Calls::to_table`].
    pub fn features_table(&self) -> Table {
        let data = self.data();
        self.calls.to_table(&data.feature_names, &data.feature_ids).expect(CONSISTENT)
    }

    /// A row for each called feature; see [`Modules::to_table`].
    pub fn modules_table(&self) -> Table {
        let data = self.data();
        self.modules.to_table(&data.feature_names, &data.feature_ids).expect(CONSISTENT)
    }

    /// `well,x,y` for each of the [`wells`](Self::wells), and each module's mean pattern.
    pub fn wells_table(&self) -> Table {
        self.sites_table().join(self.modules.patterns_table().expect(CONSISTENT)).expect(CONSISTENT)
    }

    fn sites_table(&self) -> Table {
        wells_table(&self.data().well_names, &self.rows, &self.centres()).expect(CONSISTENT)
    }

    /// The smoothed field, barcode and hotspots of the feature with this name or id. They are at its
    /// own scale under the default method, and otherwise those of CoSS.
    ///
    /// # Errors
    /// If no feature has that name, or several do.
    pub fn feature(&self, name: &str) -> Result<FeatureDetail, Error> {
        match self.data().find_features(name)?[..] {
            [only] => self.inspect(only),
            ref several => Err(Error::Namesakes { name: name.to_owned(), count: several.len() }),
        }
    }

    /// As [`feature`](Self::feature), by index.
    ///
    /// # Errors
    /// If the index is out of range.
    pub fn inspect(&self, feature: usize) -> Result<FeatureDetail, Error> {
        let (values, calls) = (&self.data().matrix, &self.calls.features);
        persist_topo_core::Error::check_index("feature", feature, calls.len())?;
        if self.is_multiscale() {
            return self.model.inspect(values, feature, &calls[feature], &self.rows);
        }
        self.coss().inspect(&self.section, values, feature)
    }

    /// One feature in depth as tables, with their names: `wells`, whose columns are
    /// `well,x,y,value,smoothed,hotspot`, and `hotspots`.
    ///
    /// # Errors
    /// If `detail` is of another section.
    pub fn feature_tables(
        &self,
        detail: &FeatureDetail,
    ) -> Result<Vec<(&'static str, Table)>, Error> {
        let sites = self.sites_table();
        let hotspots = detail.hotspots_table(&sites)?;
        Ok(vec![("wells", sites.join(detail.to_table()?)?), ("hotspots", hotspots)])
    }
}
