//! A folder's figures and report.

use super::ResultWriter;
use super::page::Page;
use super::summary::facts;
use crate::Result;
use crate::plot::{self, Figure, LengthUnit, Order, Report};

impl ResultWriter {
    /// Adds figures to `figures/` and to the report.
    pub fn figures(&mut self, figures: impl IntoIterator<Item = Figure>) {
        self.page.figures.extend(figures);
    }

    /// Draws while tables are written, as neither keeps every thread busy.
    pub(super) fn write_and_draw(
        &mut self,
        write: impl FnOnce(&mut Self) -> Result<()> + Send,
        draw: impl FnOnce(LengthUnit) -> Result<Vec<Figure>, plot::Error> + Send,
    ) -> Result<()> {
        if !self.wants_report && self.close_ups.is_empty() && !self.renders {
            return write(self);
        }
        let unit = if self.in_nanometres { LengthUnit::Nanometres } else { LengthUnit::Unknown };
        let (written, figures) = rayon::join(|| write(self), || draw(unit));
        written?;
        self.figures(figures?);
        Ok(())
    }

    pub(super) fn write_report(&mut self) -> Result<()> {
        let Page { title, input, figures, tables } = &self.page;
        for figure in figures {
            let name = format!("figures/{}.svg", figure.stem());
            self.folder.write_with(&name, |out| out.write_all(figure.to_svg().as_bytes()))?;
        }
        if !self.wants_report {
            return Ok(());
        }
        let report = (self.findings.iter().fold(Report::new(title), Report::finding))
            .facts("Parameters", facts(&self.parameters))
            .facts("Automatic choices", facts(&self.choices))
            .facts("Input", input.clone())
            .figures(figures);
        let report = tables.iter().fold(report, |report, (name, table)| {
            // A table that is cut short keeps its best rows; one with neither column keeps its order.
            match table.column("rank") {
                Some(_) => report.table_by(name, table, "rank", Order::Ascending),
                None => report.table_by(name, table, "detections", Order::Descending),
            }
        });
        self.folder.write_with("report.html", |out| out.write_all(report.to_html().as_bytes()))
    }
}
