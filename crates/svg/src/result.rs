//! What the workflow finds in one section.

use persist_topo_core::{Parameters, SpatialData, Table};
use persist_topo_lattice::{Aligned, LatticeSource};

use crate::{
    Calls, Coss, Divisor, Error, FeatureDetail, Modules, Section, SpatialAnalysis, Tissue,
};

/// What a [`SpatialAnalysis`] finds. It owns the section, so nothing need be passed to it again.
///
/// ```
/// use persist_topo_svg::{Pattern, SpatialAnalysis, TissueSimulation};
///
/// let tissue = TissueSimulation::new(20, 20).plant(Pattern::Focus, 1).plant(Pattern::Noise, 59).run()?;
/// let result = SpatialAnalysis::new().run(tissue.data)?;
/// let (name, features) = &result.tables()[0];
/// assert_eq!((*name, features.rows()), ("features", 60));
/// assert!(!result.feature("focus_1")?.hotspots.is_empty());
/// # Ok::<(), persist_topo_svg::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct SpatialResult {
    pub(crate) analysis: SpatialAnalysis,
    pub(crate) aligned: Aligned,
    pub(crate) section: Section,
    pub(crate) calls: Calls,
    pub(crate) modules: Modules,
    pub(crate) shuffles: usize,
}

const CONSISTENT: &str = "a result has a name for each well and feature";

impl SpatialResult {
    /// The section as it was scored, with its names. After binning, its wells are the bins.
    pub fn data(&self) -> &SpatialData {
        &self.aligned.data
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

    /// The wells' totals.
    pub fn section(&self) -> &Section {
        &self.section
    }

    /// The wells that were scored, and their lattice.
    pub fn tissue(&self) -> &Tissue {
        self.coss().tissue(&self.section)
    }

    /// How the lattice was found.
    pub fn lattice_source(&self) -> LatticeSource {
        self.aligned.source
    }

    /// The scorer.
    pub fn coss(&self) -> &Coss {
        &self.analysis.coss
    }

    /// How often each feature was shuffled, at least, for the p-values; 0 if there are none.
    pub fn shuffles(&self) -> usize {
        self.shuffles
    }

    /// The settings that gave this result.
    pub fn analysis(&self) -> &SpatialAnalysis {
        &self.analysis
    }

    /// What each well's values were divided by: `total`, `points in the bin` or `none`.
    pub fn normalisation(&self) -> &'static str {
        match self.tissue().divisor() {
            Some(Divisor::Total) => "total",
            Some(Divisor::Points) => "points in the bin",
            None => "none",
        }
    }

    /// The analysis's parameters, and the `normalisation` that it chose.
    pub fn parameters(&self) -> Parameters {
        self.analysis.parameters().with("normalisation", self.normalisation())
    }

    /// Every table, with its name: `features`, `modules` and `wells`.
    pub fn tables(&self) -> Vec<(&'static str, Table)> {
        vec![
            ("features", self.features_table()),
            ("modules", self.modules_table()),
            ("wells", self.wells_table()),
        ]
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

    /// `well,x,y` for each scored well, and each module's mean pattern.
    pub fn wells_table(&self) -> Table {
        self.sites_table().join(self.modules.patterns_table().expect(CONSISTENT)).expect(CONSISTENT)
    }

    fn sites_table(&self) -> Table {
        self.tissue().to_table(&self.data().well_names).expect(CONSISTENT)
    }

    /// The smoothed field, barcode and hotspots of the feature with this name or id.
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
        self.coss().inspect(&self.section, &self.data().matrix, feature)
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
