//! One input of a batch.

use std::fmt::Display;
use std::path::{Path, PathBuf};

/// One input of a batch: a file or folder, or one sample of a merged file.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct BatchInput {
    /// The file or folder.
    pub path: PathBuf,
    /// The sample to take from it.
    pub sample: Option<String>,
}

impl BatchInput {
    /// The whole of a file or folder.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), sample: None }
    }

    /// The file that goes with this input: `pattern`, with the input's path in place of `{}` and its
    /// name in place of `{name}`, both without the extension.
    ///
    /// ```
    /// use std::path::Path;
    /// use persist_topo::results::BatchInput;
    ///
    /// let input = BatchInput::new("ctrl/cell1.csv");
    /// assert_eq!(input.companion("{}_roi.csv"), Path::new("ctrl/cell1_roi.csv"));
    /// assert_eq!(input.companion("rois/{name}.roi"), Path::new("rois/cell1.roi"));
    /// ```
    pub fn companion(&self, pattern: impl AsRef<Path>) -> PathBuf {
        let Some(text) = pattern.as_ref().to_str() else { return pattern.as_ref().to_owned() };
        let is_packed = self.path.extension().is_some_and(|extension| extension == "gz");
        let bare = if is_packed { self.path.with_extension("") } else { self.path.clone() }
            .with_extension("");
        let name = bare.file_name().unwrap_or_default().to_string_lossy();
        let parts: Vec<_> = text.split("{}").map(|part| part.replace("{name}", &name)).collect();
        parts.join(&bare.to_string_lossy()).into()
    }

    /// Only this sample of it.
    #[must_use]
    pub fn sample(self, name: impl Into<String>) -> Self {
        Self { sample: Some(name.into()), ..self }
    }
}

impl Display for BatchInput {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.path.display().fmt(f)?;
        self.sample.iter().try_for_each(|sample| write!(f, ", sample {sample}"))
    }
}
