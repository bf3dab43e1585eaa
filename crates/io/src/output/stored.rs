use std::path::{Path, PathBuf};

use persist_topo_core::Table;
use serde_json::Value;

use super::listing::{STALE, SUMMARY, exists, read_json};
use super::read_csv;
use crate::error::{At, Error, Result};

/// The version of the layout of result folders, which `summary.json` states. Folders of every
/// earlier version open too.
pub const FORMAT_VERSION: u64 = 2;

/// A finished result folder, as [`ResultFolder`](crate::ResultFolder) publishes it; see there for an
/// example.
#[derive(Debug, Clone)]
pub struct StoredResults {
    path: PathBuf,
    summary: Value,
}

impl StoredResults {
    /// Opens a folder, refusing one that is unfinished or has a later [`FORMAT_VERSION`].
    ///
    /// # Errors
    /// If the folder has no readable summary of a known format.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        let folder = folder.as_ref();
        let path = folder.join(SUMMARY);
        folder.metadata().at(folder)?;
        if !path.is_file() {
            let problem = format!("this is not a finished result folder: it has no `{SUMMARY}`");
            return Err(Error::invalid(folder, problem));
        }
        let summary = read_json(&path)?;
        if !summary["format_version"]
            .as_u64()
            .is_some_and(|found| (1..=FORMAT_VERSION).contains(&found))
        {
            let found =
                summary.get("format_version").map_or("missing".to_owned(), Value::to_string);
            let problem = format!(
                "`format_version` is {found}, but this version reads 1 to {FORMAT_VERSION}"
            );
            return Err(Error::invalid(&path, problem));
        }
        Ok(Self { path: folder.to_owned(), summary })
    }

    /// The folder.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The contents of `summary.json`.
    pub fn summary(&self) -> &Value {
        &self.summary
    }

    /// Marks these results as out of date, because a later run on their input failed for this
    /// reason. They stay whole, and the next run that finishes in the folder removes the mark.
    ///
    /// # Errors
    /// If the folder cannot be written.
    pub fn mark_stale(&self, reason: &str) -> Result<()> {
        let path = self.path.join(STALE);
        let note =
            format!("These results are from an earlier run. The last one failed:\n{reason}\n");
        std::fs::write(&path, note).at(&path)
    }

    /// Checks that the results are not [marked as stale](Self::mark_stale).
    ///
    /// # Errors
    /// If they are.
    pub fn check_current(&self) -> Result<()> {
        if !exists(&self.path.join(STALE)) {
            return Ok(());
        }
        let problem = format!(
            "these results are stale, as the last run on their input failed; `{STALE}` there says why. \
             Run it again, or delete that file to use them all the same"
        );
        Err(Error::invalid(&self.path, problem))
    }

    /// Reads one of the folder's tables with [`read_csv`].
    ///
    /// # Errors
    /// If it cannot be read, or another run has changed the summary since the folder was opened, as
    /// the table may then be that run's.
    pub fn table(&self, name: &str, text_columns: &[&str]) -> Result<Table> {
        let table = read_csv(self.path.join(name), text_columns);
        if Self::open(&self.path)?.summary != self.summary {
            return Err(Error::invalid(
                &self.path,
                "another run replaced these results while they were read",
            ));
        }
        table
    }
}
