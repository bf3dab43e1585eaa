//! The `coss` command.

mod options;
mod section;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use self::options::Reading;
pub(crate) use self::options::Scoring;
pub(crate) use self::section::analyse;
use crate::batch::{Job, run_all};
use crate::run::{Output, Run};

/// Score each feature of a tissue section by its hotspots, and call the spatially variable ones
#[derive(clap::Args, Serialize)]
#[command(
    allow_negative_numbers = true,
    after_help = "Examples:\n  persist-topo coss sample1/outs --feature UMOD --out results/sample1\n  \
                  persist-topo coss beads1.h5ad beads2.h5ad --bin 50 --out results"
)]
pub(crate) struct CossCommand {
    /// A Space Ranger folder, .h5, .h5ad, .imzML or wide table; several each get a subfolder
    #[arg(required = true, value_name = "INPUT")]
    #[serde(skip)]
    inputs: Vec<PathBuf>,
    /// Also draw this feature, by name or id, and write its field and hotspots; may be repeated
    #[arg(long, value_name = "NAME")]
    feature: Vec<String>,
    #[command(flatten)]
    #[serde(flatten)]
    scoring: Scoring,
    #[command(flatten)]
    #[serde(flatten)]
    reading: Reading,
    #[command(flatten)]
    #[serde(skip)]
    output: Output,
}

/// A file, and the sample to take from it.
type Source<'a> = (&'a Path, Option<String>);

impl CossCommand {
    pub(crate) fn run(&self, seed: u64) -> Result<()> {
        // A wrong parameter is reported once, before any file is read.
        self.scoring.checked(seed)?;
        let reader = self.reading.reader()?;
        let files = self.inputs.iter().chain(&self.reading.positions);
        run_all("coss", &self.output, seed, &self.jobs()?, files, |(path, sample), output| {
            let mut run = Run::start("coss", output, self, seed)?;
            let reader = sample.iter().fold(reader.clone(), |reader, name| reader.sample(name));
            let data = run.load(path, || Ok(reader.read(path)?))?.data;
            analyse(&mut run, data, &self.scoring, &self.feature, seed)
                .with_context(|| path.display().to_string())?;
            run.finish()
        })
    }

    fn jobs(&self) -> Result<Vec<Job<Source<'_>>>> {
        let mut jobs = Vec::new();
        for Job { input: path, label, stem } in self.inputs.iter().map(|path| Job::of_path(path)) {
            if !self.reading.each_sample {
                jobs.push(Job { input: (path, self.reading.sample.clone()), label, stem });
                continue;
            }
            let samples = self.reading.reader()?.samples(path)?;
            ensure!(
                !samples.is_empty(),
                "{label}: no column names its samples; give --sample-column"
            );
            jobs.extend(samples.into_iter().map(|sample| Job {
                label: format!("{label}, sample {sample}"),
                stem: if self.inputs.len() == 1 {
                    sample.clone()
                } else {
                    format!("{stem}_{sample}")
                },
                input: (path, Some(sample)),
            }));
        }
        Ok(jobs)
    }
}
