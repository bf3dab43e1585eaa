//! Several inputs in one call, each with a result folder of its own.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use persist_topo::topo_core::{Column, Table};

use crate::run::{Output, Run};
use crate::terminal::{counted, describe, say};

/// One input of a batch.
pub(crate) struct Job<T> {
    pub(crate) input: T,
    /// What to call it in messages.
    pub(crate) label: String,
    /// What to name its folder after.
    pub(crate) stem: String,
}

impl<'a> Job<&'a Path> {
    pub(crate) fn of_path(path: &'a Path) -> Self {
        // Space Ranger's folders and files have the same names for every sample.
        let generic = |name: &str| {
            name == "outs" || name.contains("_feature_bc_matrix") && !name.contains("_filtered")
        };
        let mut names = path.iter().rev().map(|name| name.to_string_lossy());
        let name = names.find(|name| !generic(name)).unwrap_or_default();
        let stem = Path::new(name.trim_end_matches(".gz")).file_stem().filter(|_| !path.is_dir());
        let stem = stem.map_or(name.to_string(), |stem| stem.to_string_lossy().into_owned());
        Self { input: path, label: path.display().to_string(), stem }
    }
}

/// Runs a lone job in the output folder itself. Several each get a subfolder, and one that fails
/// does not stop the rest. `files` are all that the user named as input.
pub(crate) fn run_all<'a, T>(
    command: &str,
    output: &Output,
    seed: u64,
    jobs: &[Job<T>],
    files: impl Iterator<Item = &'a PathBuf>,
    mut run_one: impl FnMut(&T, &Output) -> Result<()>,
) -> Result<()> {
    if let [only] = jobs {
        return run_one(&only.input, output);
    }
    // One job's input may be an earlier result in another's folder.
    let root = output.out.canonicalize();
    let is_within = |file: &PathBuf| root.as_ref().is_ok_and(|root| file.starts_with(root));
    let protected = files.filter_map(|file| file.canonicalize().ok()).filter(is_within).collect();
    let output = &Output { protected, ..output.clone() };
    let mut batch = Run::start("batch", output, &serde_json::json!({ "command": command }), seed)?;
    let folders = folder_names(jobs.iter().map(|job| job.stem.as_str()));
    let mut statuses = Vec::new();
    for (number, (job, folder)) in (1..).zip(jobs.iter().zip(&folders)) {
        say(format_args!("[{number}/{}] {}", jobs.len(), job.label));
        let outcome =
            run_one(&job.input, &Output { out: output.out.join(folder), ..output.clone() });
        let failure = outcome.err().map(|error| describe(&error));
        failure.iter().for_each(|message| say(format_args!("error: {message}")));
        statuses.push(failure);
    }

    let failed = statuses.iter().flatten().count();
    // A failed input's folder may hold an earlier run, which must not be taken for this one.
    let written = |(folder, failure): (&String, &Option<String>)| {
        if failure.is_none() { folder.clone() } else { String::new() }
    };
    let samples = Table::default()
        .with("path", Column::text(folders.iter().zip(&statuses).map(written)))?
        .with("input", Column::text(jobs.iter().map(|job| &job.label)))?
        .with(
            "status",
            Column::text(statuses.iter().map(|failure| failure.as_deref().unwrap_or("ok"))),
        )?;
    batch.show("samples", samples)?;
    batch.record("inputs", jobs.len())?;
    batch.record("failed", failed)?;
    batch.found(format!(
        "Analysed {} of {}. To compare them, copy samples.csv within its folder, add a column `group` and run `compare` on that.",
        jobs.len() - failed,
        counted(jobs.len(), "input")
    ));
    batch.finish()?;
    ensure!(
        failed == 0,
        "{failed} of {} failed; samples.csv says why",
        counted(jobs.len(), "input")
    );
    Ok(())
}

/// Names that are safe as folders and differ even where case does not count.
fn folder_names<'a>(stems: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut taken = HashSet::from(["figures".to_owned()]);
    let name = |stem: &str| {
        let safe = |c: char| if c.is_alphanumeric() || c == '-' { c } else { '_' };
        let base: String = stem.chars().take(60).map(safe).collect();
        let base =
            Some(base.trim_matches(['_', '-'])).filter(|base| !base.is_empty()).unwrap_or("sample");
        let mut names = (1..).map(|n| if n == 1 { base.to_owned() } else { format!("{base}_{n}") });
        names.find(|name| taken.insert(name.to_lowercase())).unwrap_or_default()
    };
    stems.map(name).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folders_are_named_after_samples_and_never_escape() {
        let paths =
            ["a/S1/outs", "S2/outs/filtered_feature_bc_matrix.h5", "x/s1.v2.csv.gz", "y/s1.csv"];
        let jobs = paths.map(|path| Job::of_path(Path::new(path)));
        let stems = jobs.iter().map(|job| job.stem.as_str()).chain(["../x", ".."]);
        assert_eq!(folder_names(stems), ["S1", "S2", "s1_v2", "s1_2", "x", "sample"]);
    }
}
