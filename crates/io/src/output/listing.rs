//! The names in a result folder.

use std::collections::BTreeSet;
use std::path::{Component, Path};

use serde_json::Value;

use crate::error::{At, Error, Result};
use crate::source::read_metadata;

pub(super) const SUMMARY: &str = "summary.json";
/// Marks results whose input has failed since.
pub(super) const STALE: &str = "STALE-RESULTS.txt";
pub(super) const STAGING: &str = ".persist-topo-staging";
/// Lists a run's files, as the summary does: workflow managers delete the summary before a rerun.
pub(super) const MANIFEST: &str = ".persist-topo-files.json";

pub(super) fn read_json(path: &Path) -> Result<Value> {
    let bytes = read_metadata(std::fs::File::open(path).at(path)?, path)?;
    serde_json::from_slice(&bytes).map_err(|error| Error::invalid(path, error))
}

/// Whether a name stays inside the folder that it is joined to.
pub(super) fn is_inside(name: &str) -> bool {
    let mut parts = Path::new(name).components().peekable();
    parts.peek().is_some() && parts.all(|part| matches!(part, Component::Normal(n) if n != STAGING))
}

pub(super) fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// The names under `files` in a JSON file, leaving out any that could reach outside `folder`.
pub(super) fn listed(file: &Path, folder: &Path) -> BTreeSet<String> {
    let json = read_json(file).unwrap_or_default();
    let names = json["files"].as_array().into_iter().flatten().filter_map(|name| name.as_str());
    names.filter(|name| is_inside(name) && !crosses_link(folder, name)).map(str::to_owned).collect()
}

pub(super) fn crosses_link(folder: &Path, name: &str) -> bool {
    subfolders(name).any(|parent| folder.join(parent).is_symlink())
}

pub(super) fn subfolders(name: &str) -> impl Iterator<Item = &Path> {
    Path::new(name).ancestors().skip(1).filter(|parent| !parent.as_os_str().is_empty())
}
