//! Which names in a result folder belong to a run.

use std::collections::BTreeSet;
use std::path::{Component, Path};

use super::stored::{SUMMARY, read_json};

pub(super) const STAGING: &str = ".persist-topo-staging";
/// Lists a run's files, as the summary does: workflow managers delete the summary before a rerun.
pub(super) const MANIFEST: &str = ".persist-topo-files.json";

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

/// The files that an earlier run wrote and that are still there.
pub(super) fn earlier_files(folder: &Path) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for list in [SUMMARY, MANIFEST] {
        let listed = listed(&folder.join(list), folder);
        // Each list names itself, which tells it from a user's file of that name.
        if listed.contains(SUMMARY) {
            names.extend(listed);
        }
    }
    names.insert(MANIFEST.to_owned());
    names.retain(|name| folder.join(name).symlink_metadata().is_ok_and(|file| !file.is_dir()));
    names
}
