use std::path::{Path, PathBuf};

use persist_topo_core::Table;
use serde_json::Value;

use super::read_csv;
use crate::error::{At, Error, Result};
use crate::source::read_metadata;

/// The version of the layout of result folders, which `summary.json` states.
pub const FORMAT_VERSION: u64 = 1;
pub(super) const SUMMARY: &str = "summary.json";

/// A finished result folder, as [`ResultFolder`](crate::ResultFolder) publishes it; see there for an
/// example.
#[derive(Debug, Clone)]
pub struct StoredResults {
    path: PathBuf,
    summary: Value,
}

pub(super) fn read_json(path: &Path) -> Result<Value> {
    let bytes = read_metadata(std::fs::File::open(path).at(path)?, path)?;
    serde_json::from_slice(&bytes).map_err(|error| Error::invalid(path, error))
}

impl StoredResults {
    /// Opens a folder, refusing one that is unfinished or has another [`FORMAT_VERSION`].
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        let folder = folder.as_ref();
        let path = folder.join(SUMMARY);
        folder.metadata().at(folder)?;
        if !path.is_file() {
            let problem = format!("this is not a finished result folder: it has no `{SUMMARY}`");
            return Err(Error::invalid(folder, problem));
        }
        let summary = read_json(&path)?;
        if summary["format_version"] != FORMAT_VERSION {
            let found =
                summary.get("format_version").map_or("missing".to_owned(), Value::to_string);
            let problem =
                format!("`format_version` is {found}, but this version reads {FORMAT_VERSION}");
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

    /// Reads one of the folder's tables with [`read_csv`]. It is an error if another run has
    /// changed the summary since the folder was opened, as the table may then be that run's.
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
