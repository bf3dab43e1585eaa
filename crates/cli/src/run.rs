//! A result folder, with progress and messages on the terminal.

use std::path::{Path, PathBuf};

use anyhow::Result;
use persist_topo::io::Loaded;
use persist_topo::results::{Phase, ResultWriter, Save};
use serde::Serialize;

use crate::terminal::{Activity, say};

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Output")]
pub(crate) struct Output {
    /// The folder for the results; those of an earlier run of the command in it are replaced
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
    pub(crate) writer: ResultWriter,
}

impl Run {
    pub(crate) fn start(
        command: &str,
        output: &Output,
        options: &impl Serialize,
        seed: u64,
    ) -> Result<Self> {
        let mut writer = ResultWriter::create(&output.out, command)?;
        writer.options(options)?;
        writer.options(&serde_json::json!({ "seed": seed }))?;
        writer.protect(&output.protected);
        if output.no_report {
            writer.skip_report();
        }
        Ok(Self { writer })
    }

    pub(crate) fn read<T>(&mut self, read: impl FnOnce() -> Result<T>) -> Result<T> {
        let _activity = Activity::new("Reading");
        self.writer.timed(Phase::Read, read)
    }

    /// Says and records what the reader chose for the main input.
    pub(crate) fn record_input<T>(&mut self, path: &Path, loaded: Loaded<T>) -> Result<T> {
        say(&loaded.reading);
        self.writer.input(path, &loaded.reading)?;
        Ok(loaded.data)
    }

    pub(crate) fn compute<T>(
        &mut self,
        task: &'static str,
        work: impl FnOnce(&Activity) -> Result<T>,
    ) -> Result<T> {
        self.writer.timed(Phase::Compute, || work(&Activity::new(task)))
    }

    pub(crate) fn add(&mut self, result: &impl Save) -> Result<()> {
        let _activity = Activity::new("Writing");
        Ok(result.write_to(&mut self.writer)?)
    }

    /// Adds the result, and finishes.
    pub(crate) fn save(mut self, result: &impl Save) -> Result<()> {
        self.add(result)?;
        self.finish()
    }

    pub(crate) fn finish(self) -> Result<()> {
        let summary = self.writer.finish()?;
        summary.choices.iter().for_each(|(key, value)| say(format_args!("{key}: {value}")));
        summary.findings.iter().for_each(say);
        let report = if summary.has_report { "; open report.html there" } else { "" };
        say(format_args!("Results are in {}{report}", summary.folder.display()));
        Ok(())
    }
}
