//! The files and findings of a test for clustering.

use super::writer::write_and_draw;
use super::{ResultWriter, Save};
use crate::Result;
use crate::smlm::CorrelationResult;

impl Save for CorrelationResult {
    fn command(&self) -> &'static str {
        "correlation"
    }

    fn write_to(&self, writer: &mut ResultWriter) -> Result<()> {
        writer.add_parameters(&self.parameters);
        writer.record("clustered", self.is_clustered())?;
        writer.record("p_value", self.p_value)?;
        writer.record("peak_radius", self.peak_radius())?;
        writer.choice("detections_used", self.detections);
        writer.choice("region_area", self.area);
        writer.choice("max_radius", self.radii.last().copied());
        writer.choice("blinks_discounted", self.blinks_discounted);
        let (p, unit) = (
            ((1e5 * self.p_value).round() / 1e5) as f32,
            if writer.in_nanometres { " nm" } else { "" },
        );
        writer.finding(match (self.is_clustered(), self.peak_radius()) {
            (false, _) => format!("The field is no more clustered than random points (p = {p})."),
            (true, None) => format!("The field is clustered (p = {p})."),
            (true, Some(radius)) => {
                let digits = (2.0 - radius.log10().floor()).clamp(0.0, 15.0) as usize;
                format!("The field is clustered (p = {p}). Ripley's L − r peaks at {radius:.digits$}{unit}.")
            }
        });
        if self.is_clustered() && !self.blinks_discounted {
            writer.finding("Without frames that cover the field twice, a molecule's own blinks count as clustering.");
        }
        let write = |writer: &mut ResultWriter| writer.show("correlation", self.to_table());
        write_and_draw!(writer, write, |unit| crate::plot::correlation_figures(self, unit))
    }
}
