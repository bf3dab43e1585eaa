//! One run's folder, while it is written.

use std::borrow::Cow;
use std::path::Path;
use std::time::{Duration, Instant};

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::destination::Destination;
#[cfg(feature = "plot")]
use super::page::Page;
use super::summary::{Contents, Summary, facts, to_json};
use crate::Result;
use crate::io::{self, Reading, ResultFolder, StoredResults};
use crate::topo_core::{Parameters, Table};

/// A part of a run whose time the summary states. The rest counts as writing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// Reading the input.
    Read,
    /// The analysis.
    Compute,
}

/// Gathers a run's tables, figures and findings, and publishes them together.
///
/// ```no_run
/// use persist_topo::prelude::*;
/// use persist_topo::results::ResultWriter;
///
/// let mut writer = ResultWriter::create("results", "coss")?;
/// let loaded = SpatialReader::new().read("sample1/outs")?;
/// writer.input("sample1/outs", &loaded.reading)?;
/// writer.close_ups(["UMOD"]);
/// SpatialAnalysis::new().run(loaded.data)?.write_to(&mut writer)?;
/// println!("{}", writer.finish()?.findings[0]);
/// # Ok::<(), persist_topo::Error>(())
/// ```
#[derive(Debug)]
pub struct ResultWriter {
    pub(super) folder: Destination,
    command: String,
    pub(super) parameters: Map<String, Value>,
    records: Map<String, Value>,
    pub(super) choices: Map<String, Value>,
    pub(super) findings: Vec<String>,
    pub(super) close_ups: Vec<String>,
    pub(super) scales: Vec<f64>,
    pub(super) renders: bool,
    pub(super) in_nanometres: bool,
    pub(super) wants_report: bool,
    #[cfg(feature = "plot")]
    pub(super) page: Page,
    started: Instant,
    phases: [Duration; 2],
}

impl ResultWriter {
    /// Opens the folder. Call it first, so that a path that cannot be written fails before any work.
    ///
    /// # Errors
    /// If the folder cannot be written, or another run is writing to it.
    pub fn create(folder: impl AsRef<Path>, command: &str) -> Result<Self> {
        Ok(Self::new(Destination::Folder(ResultFolder::create(folder)?), command))
    }

    /// Has `fill` use a writer that touches no file, and gives what its folder would hold.
    ///
    /// # Errors
    /// If `fill` fails.
    ///
    /// ```
    /// use persist_topo::prelude::*;
    /// use persist_topo::results::ResultWriter;
    /// use persist_topo::svg::{Pattern, TissueSimulation};
    ///
    /// let tissue = TissueSimulation::new(12, 12).plant(Pattern::Focus, 3).run()?;
    /// let result = SpatialAnalysis::new().run(tissue.data)?;
    /// let contents = ResultWriter::gather("coss", |writer| result.write_to(writer))?;
    /// assert_eq!(contents.summary["features"], 3);
    /// assert_eq!(contents.tables[0], ("features".to_owned(), result.features_table()));
    /// # Ok::<(), persist_topo::Error>(())
    /// ```
    pub fn gather(command: &str, fill: impl FnOnce(&mut Self) -> Result<()>) -> Result<Contents> {
        let mut writer = Self::new(Destination::Memory(Vec::new()), command);
        fill(&mut writer)?;
        let summary = writer.summary();
        Ok(Contents {
            summary,
            findings: writer.findings,
            tables: if let Destination::Memory(tables) = writer.folder { tables } else { vec![] },
            #[cfg(feature = "plot")]
            figures: writer.page.figures,
        })
    }

    fn new(folder: Destination, command: &str) -> Self {
        Self {
            folder,
            command: command.to_owned(),
            parameters: Map::new(),
            records: Map::new(),
            choices: Map::new(),
            findings: Vec::new(),
            close_ups: Vec::new(),
            scales: Vec::new(),
            renders: false,
            in_nanometres: false,
            wants_report: cfg!(feature = "plot"),
            #[cfg(feature = "plot")]
            page: Page::new(format!("persist-topo {command}")),
            started: Instant::now(),
            phases: Default::default(),
        }
    }

    /// Writes no report, and no figures unless there are [`close_ups`](Self::close_ups).
    pub fn skip_report(&mut self) {
        self.wants_report = false;
    }

    /// Asks for a close look at these features or clusters, by name.
    pub fn close_ups(&mut self, names: impl IntoIterator<Item: ToString>) {
        self.close_ups = names.into_iter().map(|name| name.to_string()).collect();
    }

    /// Sets the edge lengths at which the filtration of each cluster among the close-ups is drawn.
    pub fn filtration_scales(&mut self, scales: &[f64]) {
        self.scales = scales.to_vec();
    }

    /// Asks for a field's rendered image.
    pub fn render(&mut self) {
        self.renders = true;
    }

    /// States whether lengths are nanometres, for figures and findings. [`input`](Self::input) does so too.
    pub fn nanometres(&mut self, in_nanometres: bool) {
        self.in_nanometres = in_nanometres;
    }

    /// Marks files that no result may replace.
    pub fn protect(&mut self, inputs: impl IntoIterator<Item: AsRef<Path>>) {
        if let Destination::Folder(folder) = &mut self.folder {
            folder.protect(inputs);
        }
    }

    /// Records how the input was read, and protects its files.
    ///
    /// # Errors
    /// If the record cannot be written as JSON.
    #[cfg_attr(not(feature = "plot"), allow(unused_variables))]
    pub fn input(&mut self, path: impl AsRef<Path>, reading: &Reading) -> Result<()> {
        self.protect(&reading.files);
        self.nanometres(reading.nanometres);
        #[cfg(feature = "plot")]
        self.page.describe_input(path.as_ref(), reading);
        self.record("input", reading)
    }

    /// Records the fields of `options` as parameters, such as those that the input was read with.
    /// A result adds those of its own that are not among them.
    ///
    /// # Errors
    /// If `options` cannot be written as a JSON object.
    pub fn options(&mut self, options: &impl Serialize) -> Result<()> {
        let fields = serde_json::to_value(options).and_then(serde_json::from_value::<Map<_, _>>);
        self.parameters.extend(fields.map_err(|error| self.not_json(&error))?);
        Ok(())
    }

    /// Adds a field to `summary.json`.
    ///
    /// # Errors
    /// If the value cannot be written as JSON.
    pub fn record(&mut self, key: &str, value: impl Serialize) -> Result<()> {
        let value = serde_json::to_value(value).map_err(|error| self.not_json(&error))?;
        self.records.insert(key.to_owned(), value);
        Ok(())
    }

    /// Notes a choice that the user left open. `None` is recorded, but not shown.
    pub fn choice(&mut self, key: &str, value: impl Into<crate::topo_core::Parameter>) {
        self.choices.insert(key.to_owned(), to_json(&value.into()));
    }

    /// Adds a sentence to the findings.
    pub fn finding(&mut self, sentence: impl Into<String>) {
        self.findings.push(sentence.into());
    }

    /// Writes `name`.csv.
    ///
    /// # Errors
    /// If it cannot be written, or would replace an input or a file that no run wrote.
    pub fn table(&mut self, name: &str, table: &Table) -> Result<()> {
        self.folder.table(name, Cow::Borrowed(table))
    }

    /// Writes `name`.csv, and shows it in the report.
    ///
    /// # Errors
    /// As [`table`](Self::table).
    pub fn show(&mut self, name: &str, table: Table) -> Result<()> {
        self.table(name, &table)?;
        #[cfg(feature = "plot")]
        self.page.tables.push((format!("{name}.csv"), table));
        Ok(())
    }

    /// Does some work, and counts its time towards a phase.
    pub fn timed<T>(&mut self, phase: Phase, work: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let result = work();
        self.phases[phase as usize] += started.elapsed();
        result
    }

    /// Counts time that passed before this writer was made towards a phase.
    pub fn add_time(&mut self, phase: Phase, time: Duration) {
        self.phases[phase as usize] += time;
        self.started = self.started.checked_sub(time).unwrap_or(self.started);
    }

    /// Writes the report and the summary, and puts every file in place.
    ///
    /// # Errors
    /// If a file cannot be written. Earlier results then stay whole.
    pub fn finish(mut self) -> Result<Summary> {
        #[cfg(feature = "plot")]
        self.write_report()?;
        let (summary, choices) = (self.summary(), facts(&self.choices));
        let folder = self.folder.path().to_owned();
        if let Destination::Folder(staged) = self.folder {
            staged.publish(&summary)?;
        }
        let stored = StoredResults::open(&folder)?;
        for kept in stored.summary()["edited_files_kept"].as_array().into_iter().flatten() {
            let name = kept.as_str().unwrap_or_default();
            self.findings
                .push(format!("An earlier result had been edited, and is kept as {name}."));
        }
        Ok(Summary { folder, findings: self.findings, choices, has_report: self.wants_report })
    }

    fn summary(&self) -> Map<String, Value> {
        let [read, compute] = self.phases.map(|phase| phase.as_secs_f64());
        let write = self.started.elapsed().as_secs_f64() - read - compute;
        let mut json = Map::new();
        json.insert("version".to_owned(), env!("CARGO_PKG_VERSION").into());
        json.insert("command".to_owned(), self.command.as_str().into());
        json.insert("parameters".to_owned(), self.parameters.clone().into());
        json.extend(self.records.clone());
        json.insert("choices".to_owned(), self.choices.clone().into());
        json.insert(
            "seconds".to_owned(),
            json!({ "read": read, "compute": compute, "write": write }),
        );
        json
    }

    /// Records a result's own parameters, but for those that the caller has given.
    pub(super) fn add_parameters(&mut self, parameters: &Parameters) {
        for (name, value) in parameters.iter() {
            self.parameters.entry(name).or_insert_with(|| to_json(value));
        }
    }

    fn not_json(&self, error: &serde_json::Error) -> io::Error {
        io::Error::Invalid { path: self.folder.path().to_owned(), problem: error.to_string() }
    }
}

/// Runs `write`, and with the feature `plot` draws `figures` meanwhile, in which `unit` is the unit of length.
macro_rules! write_and_draw {
    ($writer:expr, $write:expr, |$unit:pat_param| $figures:expr) => {{
        #[cfg(feature = "plot")]
        let done = $writer.write_and_draw($write, |$unit| Ok($figures));
        #[cfg(not(feature = "plot"))]
        let done = {
            let write: &dyn Fn(&mut ResultWriter) -> Result<()> = &$write;
            write($writer)
        };
        done
    }};
}
pub(super) use write_and_draw;
