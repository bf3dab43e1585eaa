use persist_topo_smlm::{Comparison, CorrelationResult, FieldResult, SweepResult};
use persist_topo_svg::{CohortComparison, SpatialResult};

use crate::{
    Error, Figure, LengthUnit, cohort_figures, condition_figures, correlation_figures,
    field_figures, section_figures, sweep_figures,
};

/// A result that draws its own figures. To state a unit of length, or to take a close look at chosen
/// features or clusters, call the function for that result, such as [`field_figures`].
///
/// ```
/// use persist_topo::plot::Figures;
/// use persist_topo::svg::{Pattern, SpatialAnalysis, TissueSimulation};
///
/// let tissue = TissueSimulation::new(12, 12).plant(Pattern::Focus, 3).run()?;
/// let figures = SpatialAnalysis::new().run(tissue.data)?.figures()?;
/// assert!(figures.iter().any(|figure| figure.stem() == "top-features"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait Figures {
    /// The figures of this result's report.
    ///
    /// # Errors
    /// If the result's public lists have been changed to disagree in length.
    fn figures(&self) -> Result<Vec<Figure>, Error>;
}

impl Figures for SpatialResult {
    fn figures(&self) -> Result<Vec<Figure>, Error> {
        section_figures(self, &[])
    }
}

impl Figures for CohortComparison {
    fn figures(&self) -> Result<Vec<Figure>, Error> {
        Ok(cohort_figures(self))
    }
}

impl Figures for FieldResult {
    fn figures(&self) -> Result<Vec<Figure>, Error> {
        let is_known = self.detections.nanometres;
        field_figures(
            self,
            if is_known { LengthUnit::Nanometres } else { LengthUnit::Unknown },
            &[],
        )
    }
}

impl Figures for SweepResult {
    fn figures(&self) -> Result<Vec<Figure>, Error> {
        Ok(sweep_figures(self, LengthUnit::Unknown))
    }
}

impl Figures for Comparison {
    fn figures(&self) -> Result<Vec<Figure>, Error> {
        Ok(condition_figures(self, LengthUnit::Unknown))
    }
}

impl Figures for CorrelationResult {
    fn figures(&self) -> Result<Vec<Figure>, Error> {
        Ok(correlation_figures(self, LengthUnit::Unknown))
    }
}
