//! Several inputs in one call.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use persist_topo::results::{Batch, BatchInput};

use crate::run::{Output, Run};
use crate::terminal::{describe, say};

/// Runs a lone input in the output folder itself. Several each get a subfolder, and one that fails
/// does not stop the rest. `side_files` are those that the user named beside the inputs.
pub(crate) fn run_all(
    command: &str,
    output: &Output,
    seed: u64,
    inputs: &[BatchInput],
    side_files: &[PathBuf],
    mut run_one: impl FnMut(&BatchInput, &Output) -> Result<()>,
) -> Result<()> {
    if let [only] = inputs {
        return run_one(only, output);
    }
    // One job's input may be an earlier result in another's folder.
    let root = output.out.canonicalize();
    let is_within = |file: &PathBuf| root.as_ref().is_ok_and(|root| file.starts_with(root));
    let files = inputs.iter().map(|input| &input.path).chain(side_files);
    let protected = files.filter_map(|file| file.canonicalize().ok()).filter(is_within).collect();
    let output = &Output { protected, ..output.clone() };
    let mut run = Run::start("batch", output, &serde_json::json!({ "command": command }), seed)?;
    let mut number = 0;
    let batch = Batch::new(&run.writer, inputs)?;
    let failed = batch.run(&mut run.writer, |input, folder| {
        number += 1;
        say(format_args!("[{number}/{}] {input}", inputs.len()));
        let outcome = run_one(input, &Output { out: folder.to_owned(), ..output.clone() });
        outcome.map_err(describe).inspect_err(|why| say(format_args!("error: {why}")))
    })?;
    if command == "coss" {
        batch.combine_sections(&mut run.writer)?;
    }
    run.finish()?;
    ensure!(failed == 0, "{failed} of {} inputs failed; samples.csv says why", inputs.len());
    Ok(())
}
