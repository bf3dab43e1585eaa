//! Exchanges an earlier run's files for staged ones, so that an interruption can be undone.
//!
//! `summary.json` leaves first and arrives last, so a folder that has it is complete. Nothing is
//! deleted before it has arrived.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Component, Path, PathBuf};

use super::stored::{SUMMARY, read_json};
use crate::error::{At, Result};

pub(super) const STAGING: &str = ".persist-topo-staging";
/// Lists a run's files, as the summary does: workflow managers delete the summary before a rerun.
pub(super) const MANIFEST: &str = ".persist-topo-files.json";
const PLAN: &str = "plan.json";

/// Whether a name stays inside the folder that it is joined to.
pub(super) fn is_inside(name: &str) -> bool {
    let mut parts = Path::new(name).components().peekable();
    parts.peek().is_some() && parts.all(|part| matches!(part, Component::Normal(n) if n != STAGING))
}

pub(super) fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// The names under `key` in a JSON file, leaving out any that could reach outside `folder`.
fn listed(file: &Path, key: &str, folder: &Path) -> BTreeSet<String> {
    let json = read_json(file).unwrap_or_default();
    let names = json[key].as_array().into_iter().flatten().filter_map(|name| name.as_str());
    names.filter(|name| is_inside(name) && !crosses_link(folder, name)).map(str::to_owned).collect()
}

pub(super) fn crosses_link(folder: &Path, name: &str) -> bool {
    subfolders(name).any(|parent| folder.join(parent).is_symlink())
}

fn subfolders(name: &str) -> impl Iterator<Item = &Path> {
    Path::new(name).ancestors().skip(1).filter(|parent| !parent.as_os_str().is_empty())
}

/// The files that an earlier run wrote and that are still there.
pub(super) fn earlier_files(folder: &Path) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for list in [SUMMARY, MANIFEST] {
        let listed = listed(&folder.join(list), "files", folder);
        // Each list names itself, which tells it from a user's file of that name.
        if listed.contains(SUMMARY) {
            names.extend(listed);
        }
    }
    names.insert(MANIFEST.to_owned());
    names.retain(|name| folder.join(name).symlink_metadata().is_ok_and(|file| !file.is_dir()));
    names
}

#[derive(Debug)]
pub(super) struct Swap {
    pub(super) folder: PathBuf,
    pub(super) staging: PathBuf,
    pub(super) new: PathBuf,
    old: PathBuf,
}

impl Swap {
    pub(super) fn new(folder: &Path) -> Self {
        let staging = folder.join(STAGING);
        Self {
            folder: folder.to_owned(),
            new: staging.join("new"),
            old: staging.join("old"),
            staging,
        }
    }

    pub(super) fn run(&self, old: &BTreeSet<String>, new: &BTreeSet<String>) -> Result<()> {
        let plan = self.staging.join(PLAN);
        let text = serde_json::json!({ "old": old, "new": new }).to_string();
        fs::write(&plan, text)
            .and_then(|()| fs::File::options().write(true).open(&plan)?.sync_all())
            .at(&plan)?;
        summary_last(old).rev().try_for_each(|name| move_file(name, &self.folder, &self.old))?;
        summary_last(new).try_for_each(|name| move_file(name, &self.new, &self.folder))?;
        for parent in old.iter().flat_map(|name| subfolders(name)) {
            // This fails, rightly, on a folder that still holds anything.
            let _ = fs::remove_dir(self.folder.join(parent));
        }
        Ok(())
    }

    /// Puts the earlier files back if a swap was begun and not finished, and empties the staging
    /// area. It can itself be interrupted and run again.
    pub(super) fn reset(&self) -> Result<()> {
        let plan = self.staging.join(PLAN);
        if exists(&self.new.join(SUMMARY)) {
            for name in listed(&plan, "new", &self.folder) {
                if !exists(&self.new.join(&name)) && exists(&self.folder.join(&name)) {
                    move_file(&name, &self.folder, &self.new)?;
                }
            }
            for name in summary_last(&listed(&plan, "old", &self.folder)) {
                if exists(&self.old.join(name)) {
                    move_file(name, &self.old, &self.folder)?;
                }
            }
        }
        if exists(&plan) {
            fs::remove_file(&plan).at(&plan)?;
        }
        [&self.new, &self.old]
            .into_iter()
            .filter(|f| exists(f))
            .try_for_each(|f| fs::remove_dir_all(f).at(f))
    }
}

fn summary_last(names: &BTreeSet<String>) -> impl DoubleEndedIterator<Item = &String> {
    names.iter().filter(|name| *name != SUMMARY).chain(names.get(SUMMARY))
}

fn move_file(name: &str, from: &Path, to: &Path) -> Result<()> {
    let target = to.join(name);
    fs::create_dir_all(target.parent().unwrap_or(to)).at(&target)?;
    fs::rename(from.join(name), &target).at(&target)
}
