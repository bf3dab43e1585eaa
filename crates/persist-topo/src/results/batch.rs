//! Several inputs, each with a result folder of its own.

use std::fmt::Display;
use std::path::Path;

use rayon::prelude::*;

use super::subfolders::assign;
use super::words::counted;
use super::{BatchInput, ResultWriter, Save, StoredRun};
use crate::Result;
use crate::io::StoredResults;
use crate::svg::{Cohort, CombinedSections};
use crate::topo_core::{Column, Table};

/// Gives each input a subfolder, and lists them in `samples.csv`.
///
/// A subfolder is named after its input, and after the input's folders too where that is needed to
/// tell it from another. The batch's folder remembers its inputs: in every later batch, in any order
/// and company, each gets the same subfolder again, and no other input takes it.
///
/// ```no_run
/// use persist_topo::prelude::*;
/// use persist_topo::results::{Batch, BatchInput, ResultWriter};
///
/// let inputs = ["a1/outs", "a2/outs"].map(BatchInput::new);
/// let mut writer = ResultWriter::create("scored", "batch")?;
/// let failed = Batch::new(&writer, &inputs)?.run(&mut writer, |input, folder| {
///     SpatialAnalysis::new().run(SpatialReader::new().read(&input.path)?.data)?.save(folder)
/// })?;
/// writer.finish()?;
/// assert_eq!(failed, 0);
/// # Ok::<(), persist_topo::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Batch<'a> {
    inputs: &'a [BatchInput],
    subfolders: Vec<String>,
}

impl<'a> Batch<'a> {
    /// Assigns subfolders of the writer's folder.
    ///
    /// # Errors
    /// If an input is listed twice, or the folder's record of its inputs cannot be read or written.
    pub fn new(writer: &ResultWriter, inputs: &'a [BatchInput]) -> Result<Self> {
        Ok(Self { inputs, subfolders: assign(writer.folder.path(), inputs)? })
    }

    /// Each input's subfolder, by name.
    pub fn subfolders(&self) -> &[String] {
        &self.subfolders
    }

    /// Calls `analyse` with each input and its subfolder, and gives the number that failed. One that
    /// fails does not stop the rest. Any earlier results in its subfolder stay, but are marked as
    /// stale, so that they are not compared with the others.
    ///
    /// # Errors
    /// If `samples.csv` or such a mark cannot be written.
    pub fn run<T, E: Display>(
        &self,
        writer: &mut ResultWriter,
        mut analyse: impl FnMut(&BatchInput, &Path) -> Result<T, E>,
    ) -> Result<usize> {
        let (mut paths, mut statuses) = (Vec::new(), Vec::new());
        for (input, subfolder) in self.inputs.iter().zip(&self.subfolders) {
            let folder = writer.folder.path().join(subfolder);
            let failure = analyse(input, &folder).err().map(|error| error.to_string());
            if let (Some(cause), Ok(earlier)) = (&failure, StoredResults::open(&folder)) {
                earlier.mark_stale(cause)?;
            }
            paths.push(if failure.is_none() { subfolder.as_str() } else { "" });
            statuses.push(failure.unwrap_or_else(|| "ok".to_owned()));
        }
        let failed = paths.iter().filter(|path| path.is_empty()).count();
        let samples = Table::default()
            .with("path", Column::text(paths))?
            .with("input", Column::text(self.inputs))?
            .with("status", Column::Text(statuses))?;
        writer.show("samples", samples)?;
        writer.record("inputs", self.inputs.len())?;
        writer.record("failed", failed)?;
        writer.finding(format!(
            "Analysed {} of {}. To compare them, copy samples.csv within its folder, add a column `group` and run `compare` on that.",
            self.inputs.len() - failed,
            counted(self.inputs.len(), "input")
        ));
        Ok(failed)
    }

    /// After [`run`](Self::run) has analysed sections, adds their table of features by sections,
    /// `sections.csv`. Those that failed are left out. There is none for a batch of over 5 million
    /// features in all, which would need gigabytes to be read back.
    ///
    /// # Errors
    /// If the table cannot be written.
    pub fn combine_sections(&self, writer: &mut ResultWriter) -> Result<()> {
        const MAX_CELLS: u64 = 5_000_000;
        let root = writer.folder.path();
        let open = |name| Some((name, StoredRun::open(root.join(name)).ok()?));
        let runs: Vec<(&String, _)> = self.subfolders.iter().filter_map(open).collect();
        let cells = runs.iter().filter_map(|(_, run)| run.files().summary()["features"].as_u64());
        if cells.fold(0, u64::saturating_add) > MAX_CELLS || runs.len() > Cohort::LIMIT {
            writer.finding("The batch is too large for sections.csv.");
            return Ok(());
        }
        let samples: Vec<_> =
            runs.par_iter().filter_map(|(name, run)| run.section(name, "").ok()).collect();
        if samples.len() < 2 { Ok(()) } else { CombinedSections::new(&samples)?.write_to(writer) }
    }
}
