//! A folder's figures and report.

use std::path::Path;

use super::ResultWriter;
use super::summary::facts;
use crate::Result;
use crate::io::Reading;
use crate::plot::{self, Figure, LengthUnit, Order, Report};
use crate::topo_core::Table;

/// What only the report shows.
#[derive(Debug, Default)]
pub(super) struct Page {
    title: String,
    input: Vec<(String, String)>,
    figures: Vec<Figure>,
    pub(super) tables: Vec<(String, Table)>,
}

impl Page {
    pub(super) fn new(title: String) -> Self {
        Self { title, ..Self::default() }
    }

    pub(super) fn describe_input(&mut self, path: &Path, reading: &Reading) {
        let described = reading.to_string();
        let facts = described.lines().filter_map(|line| line.split_once(": "));
        self.input.push(("Path".to_owned(), path.display().to_string()));
        self.input.extend(facts.map(|(key, value)| (key.to_owned(), value.to_owned())));
        let joint = if self.title.contains(':') { "," } else { ":" };
        self.title +=
            &format!("{joint} {}", path.file_name().unwrap_or(path.as_os_str()).display());
    }
}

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
            self.folder.write(&format!("figures/{}.svg", figure.stem()), figure.to_svg())?;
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
        Ok(self.folder.write("report.html", report.to_html())?)
    }
}
