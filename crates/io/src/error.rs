use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use persist_topo_core::Cancelled;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

pub(crate) const TRUNCATED: &str = "the file is truncated; copy or download it again";

/// Why a file could not be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The operating system refused, or a compressed stream is damaged.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// What went wrong.
        cause: std::io::Error,
    },
    /// A file is damaged, or does not hold what was asked for.
    #[error("{}: {problem}", path.display())]
    Invalid {
        /// The file or folder.
        path: PathBuf,
        /// What is wrong with it.
        problem: String,
    },
    /// A cell of a text file is wrong.
    #[error("{}, line {line}, column {column}: {problem}", path.display())]
    Cell {
        /// The file.
        path: PathBuf,
        /// The line, counted from 1 as editors do.
        line: usize,
        /// The column's number, counted from 1, and its name if it has one.
        column: String,
        /// What is wrong with the cell.
        problem: String,
    },
    /// The input offers several things, and none of them was chosen.
    #[error("{}: {problem}; choose a {setting} from: {}", path.display(), list(options))]
    Choose {
        /// The file or folder.
        path: PathBuf,
        /// Why a choice is needed.
        problem: String,
        /// What to choose, such as `channel`, `layer`, `sample` or `bin size`.
        setting: &'static str,
        /// What the input offers.
        options: Vec<String>,
    },
    /// The input cannot be read until a setting is stated.
    #[error("{}: {problem}", path.display())]
    Needs {
        /// The file.
        path: PathBuf,
        /// What is unknown.
        problem: String,
        /// What to state, such as `unit`, `pixel size` or `x column`.
        setting: String,
    },
    /// A setting's value is not one of those allowed.
    #[error("`{value}` is not a known {setting}; use {allowed}")]
    Setting {
        /// The setting's name.
        setting: &'static str,
        /// The value given.
        value: String,
        /// The values allowed, in words.
        allowed: &'static str,
    },
    /// A parameter is out of range, or the caller cancelled.
    #[error(transparent)]
    Core(#[from] persist_topo_core::Error),
}

impl From<Cancelled> for Error {
    fn from(cancelled: Cancelled) -> Self {
        Self::Core(cancelled.into())
    }
}

impl Error {
    /// Whether the progress callback asked to stop.
    pub fn is_cancelled(&self) -> bool {
        matches!(self, Self::Core(persist_topo_core::Error::Cancelled(_)))
    }

    pub(crate) fn needs(path: &Path, problem: impl ToString, setting: impl Into<String>) -> Self {
        Self::Needs { path: path.to_owned(), problem: problem.to_string(), setting: setting.into() }
    }

    pub(crate) fn invalid(path: &Path, problem: impl ToString) -> Self {
        Self::Invalid { path: path.to_owned(), problem: problem.to_string() }
    }

    pub(crate) fn choose(
        path: &Path,
        problem: impl ToString,
        setting: &'static str,
        options: Vec<String>,
    ) -> Self {
        Self::Choose { path: path.to_owned(), problem: problem.to_string(), setting, options }
    }

    #[cfg(not(all(feature = "hdf5", feature = "imzml", feature = "parquet")))]
    pub(crate) fn needs_feature(path: &Path, feature: &str) -> Self {
        Self::invalid(path, format!("reading this format needs the cargo feature `{feature}`"))
    }
}

/// Attaches a path to another crate's error.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> At<T> for std::io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| match cause.downcast::<Cancelled>() {
            Ok(cancelled) => cancelled.into(),
            Err(cause) if cause.kind() == ErrorKind::UnexpectedEof => {
                let cause = std::io::Error::new(cause.kind(), TRUNCATED);
                Error::Io { path: path.to_owned(), cause }
            }
            Err(cause) => Error::Io { path: path.to_owned(), cause },
        })
    }
}

impl<T> At<T> for Result<T, persist_topo_core::Error> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|error| Error::invalid(path, error))
    }
}

/// Quotes the user's text for a message: shortened, and with nothing that a terminal would act on.
pub(crate) fn shown(text: &str) -> String {
    const MAX_LENGTH: usize = 60;
    let mut shown = String::from("`");
    for (at, letter) in text.chars().take(MAX_LENGTH + 1).enumerate() {
        match letter {
            _ if at == MAX_LENGTH => shown.push('…'),
            _ if letter.is_control() => shown.extend(letter.escape_default()),
            _ => shown.push(letter),
        }
    }
    shown + "`"
}

/// Lists the first few names for a message.
pub(crate) fn list(names: &[impl AsRef<str>]) -> String {
    const MAX_NAMES: usize = 30;
    let first: Vec<_> = names.iter().take(MAX_NAMES).map(|name| shown(name.as_ref())).collect();
    match names.len() - first.len() {
        0 if first.is_empty() => "(none)".to_owned(),
        0 => first.join(", "),
        rest => format!("{} and {rest} more", first.join(", ")),
    }
}
