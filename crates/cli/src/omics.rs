//! The `coss` command.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use persist_topo::io::SpatialReader;
use persist_topo::options::SectionOptions;
use persist_topo::results::BatchInput;
use serde::Serialize;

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
    #[command(flatten)]
    #[serde(flatten)]
    options: SectionOptions,
    #[command(flatten)]
    #[serde(skip)]
    output: Output,
}

impl CossCommand {
    pub(crate) fn run(&self, seed: u64) -> Result<()> {
        // A wrong parameter is reported once, before any file is read.
        let (analysis, reader) = self.options.prepare(!self.output.no_report)?;
        let (inputs, side_files) = (self.batch(&reader)?, self.options.files());
        run_all("coss", &self.output, seed, &inputs, &side_files, |input, output| {
            let mut run = Run::start("coss", output, self, seed)?;
            self.options.describe(&mut run.writer);
            let reader = input.sample.iter().fold(reader.clone(), SpatialReader::sample);
            let loaded = run.read(|| Ok(reader.read_annotated(&input.path)?))?;
            let data = run.record_input(&input.path, loaded)?;
            let file = || input.path.display().to_string();
            run.writer.chosen_features(&data.data).with_context(file)?;
            let result = run.compute("Scoring", |activity| {
                analysis.clone().progress(activity.progress()).run(data).with_context(file)
            })?;
            run.save(&result)
        })
    }

    fn batch(&self, reader: &SpatialReader) -> Result<Vec<BatchInput>> {
        if !self.options.each_sample() {
            return Ok(self.inputs.iter().map(BatchInput::new).collect());
        }
        let mut inputs = Vec::new();
        for path in &self.inputs {
            let samples = reader.samples(path)?;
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
