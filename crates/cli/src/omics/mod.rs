//! The `coss` command.

mod options;
mod selection;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use persist_topo::io::ImageSize;
use persist_topo::results::BatchInput;
use serde::Serialize;

use self::options::{Reading, Scoring};
use self::selection::Choosing;
use crate::batch::run_all;
use crate::run::{Output, Run};

/// Find a tissue section's spatially variable features, with their scales, hotspots and CoSS
#[derive(clap::Args, Serialize)]
#[command(
    allow_negative_numbers = true,
    after_help = "Examples:\n  persist-topo coss sample1/outs --feature UMOD --out results/sample1\n  \
                  persist-topo coss beads1.h5ad beads2.h5ad --out results"
)]
pub(crate) struct CossCommand {
    /// A platform's folder, .h5, .h5ad, .imzML, or a wide or long table; several each get a subfolder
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
    choosing: Choosing,
    #[command(flatten)]
    #[serde(flatten)]
    reading: Reading,
    #[command(flatten)]
    #[serde(skip)]
    output: Output,
}

impl CossCommand {
    pub(crate) fn run(&self, seed: u64) -> Result<()> {
        // A wrong parameter is reported once, before any file is read.
        let (analysis, reader) =
            self.choosing.apply(self.scoring.analysis()?, self.reading.reader()?)?;
        let reader = reader.image(match self.feature[..] {
            [] if self.output.no_report => ImageSize::None,
            [] => ImageSize::Small,
            _ => ImageSize::Large,
        });
        let side_files: Vec<_> =
            self.reading.positions.iter().chain(self.choosing.files()).cloned().collect();
        run_all("coss", &self.output, seed, &self.batch()?, &side_files, |input, output| {
            let mut run = Run::start("coss", output, self, seed)?;
            run.writer.protect(&side_files);
            run.writer.close_ups(&self.feature);
            let sample = input.sample.as_ref().or(self.reading.sample.as_ref());
            let reader =
                sample.into_iter().fold(reader.clone(), |reader, name| reader.sample(name));
            let data = run.load(&input.path, || Ok(reader.read_annotated(&input.path)?))?;
            let file = || input.path.display().to_string();
            run.writer.chosen_features(&data.data).with_context(file)?;
            let result = run.compute("Scoring", |activity| {
                analysis.clone().progress(activity.progress()).run(data).with_context(file)
            })?;
            run.save(&result)
        })
    }

    fn batch(&self) -> Result<Vec<BatchInput>> {
        if !self.reading.each_sample {
            return Ok(self.inputs.iter().map(BatchInput::new).collect());
        }
        let mut inputs = Vec::new();
        for path in &self.inputs {
            let samples = self.reading.reader()?.samples(path)?;
            ensure!(
                !samples.is_empty(),
                "{}: no column names its samples; give --sample-column",
                path.display()
            );
            inputs.extend(samples.into_iter().map(|sample| BatchInput::new(path).sample(sample)));
        }
        Ok(inputs)
    }
}
