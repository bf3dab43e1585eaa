//! Simulated data, with their truth.

use super::words::counted;
use super::writer::write_and_draw;
use super::{ResultWriter, Save};
use crate::Result;
use crate::io::write_wide_table;
use crate::smlm::Simulated;
use crate::svg::{Pattern, SimulatedTissue};

impl Save for SimulatedTissue {
    fn command(&self) -> &'static str {
        "simulate tissue"
    }

    fn write_to(&self, writer: &mut ResultWriter) -> Result<()> {
        writer.finding(format!(
            "tissue.csv has {} and {}, of which {} have a pattern; truth.csv lists them.",
            counted(self.data.well_names.len(), "well"),
            counted(self.truth.len(), "gene"),
            self.truth.iter().filter(|pattern| **pattern != Pattern::Noise).count()
        ));
        let write = |writer: &mut ResultWriter| {
            writer.folder.write_with("tissue.csv", |out| write_wide_table(&self.data, out))?;
            writer.show("truth", self.truth_table()?)
        };
        write_and_draw!(writer, write, |_| crate::plot::simulated_tissue_figures(self)?)
    }
}

impl Save for Simulated {
    fn command(&self) -> &'static str {
        "simulate field"
    }

    fn write_to(&self, writer: &mut ResultWriter) -> Result<()> {
        let detections = counted(self.detections.len(), "detection");
        writer.finding(format!(
            "localisations.csv has {detections}, in nm, with the truth in `true_cluster`."
        ));
        let write = |writer: &mut ResultWriter| writer.table("localisations", &self.to_table());
        write_and_draw!(writer, write, |_| crate::plot::simulated_field_figures(self)?)
    }
}
