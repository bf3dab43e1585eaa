//! One command's result folder: its tables, figures, report and summary.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;
use persist_topo::io::{Loaded, ResultFolder};
use persist_topo::plot::{Figure, Order, Report};
use persist_topo::topo_core::Table;
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::terminal::{Activity, say};

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Output")]
pub(crate) struct Output {
    /// The folder for the results; those of an earlier run in it are replaced
    #[arg(long, short, value_name = "DIR", default_value = "results")]
    pub(crate) out: PathBuf,
    /// Write no report.html, and no figures unless a feature or cluster is named for drawing
    #[arg(long)]
    pub(crate) no_report: bool,
    /// Files that other jobs of the same call read.
    #[arg(skip)]
    pub(crate) protected: Vec<PathBuf>,
}

pub(crate) struct Run {
    folder: ResultFolder,
    title: String,
    wants_report: bool,
    summary: Map<String, Value>,
    findings: Vec<String>,
    input_facts: Vec<(String, String)>,
    choices: Map<String, Value>,
    figures: Vec<Figure>,
    shown_tables: Vec<(String, Table)>,
    started: Instant,
    reading: f64,
    computing: f64,
}

impl Run {
    /// Opens the folder first, so that a path that cannot be written fails before any work.
    pub(crate) fn start(
        command: &str,
        output: &Output,
        parameters: &impl Serialize,
        seed: u64,
    ) -> Result<Self> {
        let mut parameters = serde_json::to_value(parameters)?;
        parameters["seed"] = seed.into();
        let head = [
            ("version", json!(env!("CARGO_PKG_VERSION"))),
            ("command", json!(command)),
            ("parameters", parameters),
        ];
        let mut folder = ResultFolder::create(&output.out)?;
        folder.protect(&output.protected);
        Ok(Self {
            folder,
            title: format!("persist-topo {command}"),
            wants_report: !output.no_report,
            summary: head.into_iter().map(|(key, value)| (key.to_owned(), value)).collect(),
            findings: Vec::new(),
            input_facts: Vec::new(),
            choices: Map::new(),
            figures: Vec::new(),
            shown_tables: Vec::new(),
            started: Instant::now(),
            reading: 0.0,
            computing: 0.0,
        })
    }

    /// Times some reading, whose `files` no result may replace.
    pub(crate) fn read<T>(
        &mut self,
        files: &[PathBuf],
        read: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        self.folder.protect(files);
        let (_activity, started) = (Activity::new("Reading"), Instant::now());
        let read = read();
        self.reading += started.elapsed().as_secs_f64();
        read
    }

    /// Reads the main input, and says what the reader chose.
    pub(crate) fn load<T>(
        &mut self,
        path: &Path,
        read: impl FnOnce() -> Result<Loaded<T>>,
    ) -> Result<Loaded<T>> {
        let loaded = self.read(&[], read)?;
        self.folder.protect(&loaded.reading.files);
        let described = loaded.reading.to_string();
        say(&described);
        let facts = described.lines().filter_map(|line| line.split_once(": "));
        self.input_facts = vec![("Path".to_owned(), path.display().to_string())];
        self.input_facts.extend(facts.map(|(key, value)| (key.to_owned(), value.to_owned())));
        self.title += &format!(": {}", path.file_name().unwrap_or(path.as_os_str()).display());
        self.record("input", &loaded.reading)?;
        Ok(loaded)
    }

    pub(crate) fn compute<T>(
        &mut self,
        task: &'static str,
        work: impl FnOnce(&Activity) -> Result<T>,
    ) -> Result<T> {
        let started = Instant::now();
        let result = work(&Activity::new(task));
        self.computing += started.elapsed().as_secs_f64();
        result
    }

    /// Adds a field to summary.json.
    pub(crate) fn record(&mut self, key: &str, value: impl Serialize) -> Result<()> {
        self.summary.insert(key.to_owned(), serde_json::to_value(value)?);
        Ok(())
    }

    /// Notes a choice that the user left open.
    pub(crate) fn chose(&mut self, key: &str, value: impl Into<Value>) {
        self.choices.insert(key.to_owned(), value.into());
    }

    /// Adds a sentence to the closing lines and to the head of the report.
    pub(crate) fn found(&mut self, sentence: String) {
        self.findings.push(sentence);
    }

    pub(crate) fn folder(&mut self) -> &mut ResultFolder {
        &mut self.folder
    }

    /// Writes `name`.csv.
    pub(crate) fn write(&mut self, name: &str, table: &Table) -> Result<()> {
        Ok(self.folder.write_table(&format!("{name}.csv"), table)?)
    }

    /// Writes `name`.csv, and shows it in the report.
    pub(crate) fn show(&mut self, name: &str, table: Table) -> Result<()> {
        self.write(name, &table)?;
        self.shown_tables.push((format!("{name}.csv"), table));
        Ok(())
    }

    /// Draws figures if there is to be a report, or if the user `asked` for one of them by name.
    pub(crate) fn draw(
        &mut self,
        asked: bool,
        draw: impl FnOnce() -> Result<Vec<Figure>> + Send,
    ) -> Result<()> {
        self.write_and_draw(|_| Ok(()), asked, draw)
    }

    /// Draws while long tables are written, as neither keeps every thread busy.
    pub(crate) fn write_and_draw(
        &mut self,
        write: impl FnOnce(&mut Self) -> Result<()> + Send,
        asked: bool,
        draw: impl FnOnce() -> Result<Vec<Figure>> + Send,
    ) -> Result<()> {
        if !self.wants_report && !asked {
            return write(self);
        }
        let _activity = Activity::new("Drawing");
        let (written, figures) = rayon::join(|| write(self), draw);
        written?;
        self.figures.extend(figures?);
        Ok(())
    }

    pub(crate) fn finish(mut self) -> Result<()> {
        for figure in &self.figures {
            self.folder.write(&format!("figures/{}.svg", figure.stem()), figure.to_svg())?;
        }
        let choices = facts(&self.choices);
        if self.wants_report {
            let parameters = self.summary["parameters"].as_object().map(facts).unwrap_or_default();
            let report = self.findings.iter().fold(Report::new(&self.title), Report::finding);
            let report =
                report.facts("Parameters", parameters).facts("Automatic choices", choices.clone());
            let report = report.facts("Input", self.input_facts).figures(&self.figures);
            let report = self.shown_tables.iter().fold(report, |report, (name, table)| {
                // A table that is cut short keeps its best rows; one with neither column keeps its order.
                match table.column("rank") {
                    Some(_) => report.table_by(name, table, "rank", Order::Ascending),
                    None => report.table_by(name, table, "detections", Order::Descending),
                }
            });
            self.folder.write("report.html", report.to_html())?;
        }

        let writing = self.started.elapsed().as_secs_f64() - self.reading - self.computing;
        self.summary.insert("choices".to_owned(), self.choices.into());
        let seconds = json!({ "read": self.reading, "compute": self.computing, "write": writing });
        self.summary.insert("seconds".to_owned(), seconds);
        let path = self.folder.path().to_owned();
        self.folder.publish(&self.summary)?;

        choices.iter().for_each(|(key, value)| say(format_args!("{key}: {value}")));
        self.findings.iter().for_each(say);
        let report = if self.wants_report { "; open report.html there" } else { "" };
        say(format_args!("Results are in {}{report}", path.display()));
        Ok(())
    }
}

/// The fields that are set, as words.
fn facts(fields: &Map<String, Value>) -> Vec<(String, String)> {
    fn words(value: &Value) -> String {
        match value {
            Value::Null | Value::Bool(false) => String::new(),
            Value::Bool(true) => "yes".to_owned(),
            Value::String(text) => text.clone(),
            Value::Array(items) => items.iter().map(words).collect::<Vec<_>>().join(", "),
            other => other.to_string().trim_end_matches(".0").to_owned(),
        }
    }
    let label = |key: &str| match key {
        "fdr" => "FDR".to_owned(),
        _ => key[..1].to_uppercase() + &key[1..].replace('_', " "),
    };
    let all = fields.iter().map(|(key, value)| (label(key), words(value)));
    all.filter(|(_, words)| !words.is_empty()).collect()
}
