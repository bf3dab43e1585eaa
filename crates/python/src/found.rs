//! A finished analysis, from which tables, figures and the folder are made on demand.

use std::path::PathBuf;
use std::time::Duration;

use persist_topo::Result;
use persist_topo::io::Reading;
use persist_topo::options::{
    ClusterOptions, CompareOptions, Compared, SectionOptions, ShapeOptions,
};
use persist_topo::results::{Phase, ResultWriter, Save};
use persist_topo::smlm::FieldResult;
use persist_topo::svg::SpatialResult;
use persist_topo::topo_core::{Column, Table};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use serde_json::json;

use crate::run::Run;
use crate::table::{Packed, PackedTable, pack, pack_table};

pub(crate) enum Analysed {
    Section(Box<(SpatialResult, SectionOptions)>),
    Field(Box<(FieldResult, ClusterOptions, Option<ShapeOptions>)>),
    Comparison { found: Box<(Compared, CompareOptions)>, names: Vec<String>, nanometres: bool },
}

#[pyclass(frozen, module = "persist_topo._native")]
pub(crate) struct Found {
    pub(crate) analysed: Analysed,
    /// What the input is called, and how it was read.
    pub(crate) input: Option<(String, Reading)>,
    pub(crate) seed: u64,
    pub(crate) read: Duration,
    pub(crate) compute: Duration,
}

/// The summary as JSON, the findings and the named tables.
type PackedContents = (String, Vec<String>, Vec<(String, Option<PackedTable>)>);
/// A figure's stem, title, caption and SVG.
type Drawing = (String, String, String, String);

impl Found {
    pub(crate) fn section(&self) -> Option<&SpatialResult> {
        if let Analysed::Section(section) = &self.analysed { Some(&section.0) } else { None }
    }

    pub(crate) fn field(&self) -> Option<&FieldResult> {
        if let Analysed::Field(field) = &self.analysed { Some(&field.0) } else { None }
    }

    fn command(&self) -> &'static str {
        match &self.analysed {
            Analysed::Section(section) => section.0.command(),
            Analysed::Field(field) => field.0.command(),
            Analysed::Comparison { found, .. } => found.0.command(),
        }
    }

    fn write_to(&self, writer: &mut ResultWriter) -> Result<()> {
        writer.add_time(Phase::Read, self.read);
        writer.add_time(Phase::Compute, self.compute);
        self.input.iter().try_for_each(|(name, reading)| writer.input(name, reading))?;
        let seed = json!({ "seed": self.seed });
        match &self.analysed {
            Analysed::Section(section) => {
                let (result, options) = &**section;
                writer.options(options)?;
                writer.options(&seed)?;
                options.describe(writer);
                result.write_to(writer)
            }
            Analysed::Field(field) => {
                let (result, options, shapes) = &**field;
                writer.options(options)?;
                shapes.iter().try_for_each(|shapes| writer.options(shapes))?;
                writer.options(&seed)?;
                options.describe(shapes.as_ref(), writer)?;
                writer.protect(options.reading.region_of("".as_ref()));
                result.write_to(writer)
            }
            Analysed::Comparison { found, names, nanometres } => {
                let (result, options) = &**found;
                writer.options(options)?;
                writer.options(&seed)?;
                writer.nanometres(*nanometres);
                writer.record("samples", names)?;
                options.describe(result, writer);
                result.write_to(writer)
            }
        }
    }
}

#[pymethods]
impl Found {
    /// What the reader chose, in words, and its warnings.
    fn reading(&self) -> (String, Vec<String>) {
        let reading = self.input.as_ref().map(|(_, reading)| reading);
        reading.map(|reading| (reading.to_string(), reading.warnings.clone())).unwrap_or_default()
    }

    /// The table that is called `skipped` is only named.
    fn contents(&self, py: Python<'_>, skipped: &str, run: Run) -> PyResult<PackedContents> {
        run.call(py, |_| {
            let contents = ResultWriter::gather(self.command(), |writer| {
                writer.skip_report();
                self.write_to(writer)
            })?;
            let pack = |(name, table): (String, _)| {
                let packed = (name != skipped).then(|| pack_table(table)).transpose()?;
                Ok((name, packed))
            };
            let tables: PyResult<_> = contents.tables.into_iter().map(pack).collect();
            Ok(tables
                .map(|tables| (json!(contents.summary).to_string(), contents.findings, tables)))
        })?
    }

    fn figures(&self, py: Python<'_>, run: Run) -> PyResult<Vec<Drawing>> {
        run.call(py, |_| {
            let figures = ResultWriter::gather(self.command(), |w| self.write_to(w))?.figures;
            let drawings = figures.iter().map(|figure| {
                (
                    figure.stem().into(),
                    figure.title().into(),
                    figure.caption().into(),
                    figure.to_svg(),
                )
            });
            Ok(drawings.collect())
        })
    }

    fn save(&self, py: Python<'_>, folder: PathBuf, run: Run) -> PyResult<()> {
        run.call(py, |_| {
            let mut writer = ResultWriter::create(folder, self.command())?;
            self.write_to(&mut writer)?;
            writer.finish().map(drop)
        })
    }

    /// The cluster of each of a field's input `rows`.
    fn labels(&self, py: Python<'_>, rows: usize, run: Run) -> PyResult<Packed> {
        let field = self.field().ok_or_else(|| PyTypeError::new_err("only a field has labels"))?;
        run.call(py, |_| {
            let input = Table::default().with("row", Column::Boolean(vec![None; rows]))?;
            Ok(pack(field.annotate(input)?.column("cluster").expect("annotating adds it")))
        })?
    }
}
