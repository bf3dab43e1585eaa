//! Picasso keeps the camera's pixel size in a YAML file beside the localisations.

use std::path::Path;

use crate::Reading;
use crate::error::{Error, Result, shown};
use crate::source::{Source, read_metadata};

/// The last top-level `Pixelsize` in any document of the YAML file: each step appends a document.
pub(super) fn pixel_size(table: &Path, reading: &mut Reading) -> Result<Option<f64>> {
    let path = table.with_extension("yaml");
    if !path.is_file() {
        return Ok(None);
    }
    reading.add_file(&path);
    let bytes = read_metadata(Source::open(&path, None)?.bytes, &path)?;
    let text = String::from_utf8_lossy(&bytes);
    let values = text.lines().filter_map(|line| line.strip_prefix("Pixelsize:"));
    let mut values = values.map(|value| value.split('#').next().unwrap_or(value).trim());
    let Some(value) = values.rfind(|&value| value != "null") else { return Ok(None) };
    match value.trim_matches(['\'', '"']).parse::<f64>() {
        Ok(size) if size > 0.0 && size.is_finite() => Ok(Some(size)),
        _ => Err(Error::invalid(&path, format!("`Pixelsize` is {}, not a length", shown(value)))),
    }
}
