use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Serialize, Serializer};

use crate::error::{list, shown};

/// What a reader gives: the data, and the record of how they were read.
#[derive(Debug, Clone, PartialEq)]
pub struct Loaded<T> {
    /// The file's contents.
    pub data: T,
    /// What was chosen and what was left out.
    pub reading: Reading,
}

/// What a reader chose and what it left out. `Display` gives a few lines for a terminal.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Reading {
    /// The format that was recognised, such as `Space Ranger` or `ThunderSTORM`.
    pub format: &'static str,
    /// Every file that was read.
    #[serde(serialize_with = "paths_as_text")]
    pub files: Vec<PathBuf>,
    /// The column used for each role, such as `x` or `uncertainty`.
    pub columns: BTreeMap<&'static str, String>,
    /// Every other choice, such as `unit`, `layer`, `channel` or `sample`.
    pub choices: BTreeMap<&'static str, String>,
    /// Whether the lengths in the data are known to be nanometres.
    pub nanometres: bool,
    /// The rows, wells, columns and features that are in the input but not in the data.
    pub left_out: Vec<LeftOut>,
    /// The number of missing values. In a matrix they are read as 0.
    pub missing_values: usize,
    /// What is odd about the data, though they were read as the file states them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// Each of a section's wells' place in the input's matrix, counted from 0.
    #[serde(skip)]
    pub kept_wells: Vec<usize>,
    /// The same for its features.
    #[serde(skip)]
    pub kept_features: Vec<usize>,
    /// The nanometres in one unit of the file's `x`, if that is known.
    #[serde(skip)]
    pub(crate) scale: Option<f64>,
    /// The camera's pixel size in nanometres, if that is known.
    #[serde(skip)]
    pub(crate) pixel_size: Option<f64>,
}

/// A part of the input that is not in the data.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct LeftOut {
    /// What was left out and why, such as `wells outside the tissue`.
    pub what: &'static str,
    /// How many.
    pub count: usize,
    /// Their names or kinds, where those help.
    pub names: Vec<String>,
}

fn paths_as_text<S: Serializer>(paths: &[PathBuf], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(paths.iter().map(|path| path.to_string_lossy()))
}

impl Reading {
    pub(crate) fn add_file(&mut self, path: &Path) {
        self.files.push(path.to_owned());
    }

    pub(crate) fn choose(&mut self, setting: &'static str, value: impl ToString) {
        self.choices.insert(setting, value.to_string());
    }

    pub(crate) fn leave_out(&mut self, what: &'static str, count: usize, names: Vec<String>) {
        if count > 0 {
            self.left_out.push(LeftOut { what, count, names });
        }
    }

    pub(crate) fn leave_out_named(&mut self, what: &'static str, names: Vec<String>) {
        self.leave_out(what, names.len(), names);
    }
}

impl fmt::Display for Reading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Format: {}", self.format)?;
        for (title, entries) in [("Columns", &self.columns), ("Chosen", &self.choices)] {
            let entry = |(key, value): (_, &String)| match value.as_str() {
                "" => format!("{key} = (unnamed)"),
                value => format!("{key} = {}", shown(value)),
            };
            let entries: Vec<_> = entries.iter().map(entry).collect();
            if !entries.is_empty() {
                write!(f, "\n{title}: {}", entries.join(", "))?;
            }
        }
        for LeftOut { what, count, names } in &self.left_out {
            write!(f, "\nLeft out, {what}: {count}")?;
            if !names.is_empty() {
                write!(f, " ({})", list(names))?;
            }
        }
        if self.missing_values > 0 {
            write!(f, "\nMissing values: {}", self.missing_values)?;
        }
        self.warnings.iter().try_for_each(|warning| write!(f, "\nWarning: {warning}"))
    }
}
