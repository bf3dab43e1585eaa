//! Exchanges an earlier run's files for staged ones in a single step.
//!
//! A rename replaces only one file, and the folder itself cannot be replaced: it may hold the
//! user's files, or be a mount point or someone's working directory. So for the moment of the
//! exchange every name is a symbolic link that leads through one more, `current`:
//!
//! 1. Each earlier file gets a second name in `old`, and `current` leads there.
//! 2. Each name, earlier or new, becomes a link to itself under `current`.
//! 3. `next`, which leads to `new`, is renamed to `current`. Only this changes what a reader sees.
//! 4. Each link is replaced by the file that it leads to, or removed if there is none.
//!
//! Step 4 also tidies up after an interruption at any point. Where there are no symbolic links,
//! step 2 removes the names instead. `summary.json` leaves first and arrives last, so a folder that
//! has it is still complete.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::durable::sync;
use super::listing::{STAGING, SUMMARY, exists, listed, subfolders};
use crate::error::{At, Result};

const OLD: &str = "old";
const NEW: &str = "new";
const CURRENT: &str = "current";
const NEXT: &str = "next";
/// Lists the names being exchanged. It exists from the end of step 1 to the end of step 4.
const PLAN: &str = "plan.json";
/// Where a link is made, before a rename puts it in place.
const SPARE: &str = "spare";

#[derive(Debug)]
pub(super) struct Swap {
    pub(super) folder: PathBuf,
    pub(super) staging: PathBuf,
    pub(super) new: PathBuf,
}

impl Swap {
    pub(super) fn new(folder: &Path) -> Self {
        let staging = folder.join(STAGING);
        Self { folder: folder.to_owned(), new: staging.join(NEW), staging }
    }

    pub(super) fn run(&self, old: &BTreeSet<String>, new: &BTreeSet<String>) -> Result<()> {
        let [current, next, plan] = [CURRENT, NEXT, PLAN].map(|name| self.staging.join(name));
        old.iter().try_for_each(|name| self.keep(name).at(&self.folder.join(name)))?;
        let has_links = symlink(Path::new(OLD), &current).is_ok();
        if has_links { symlink(Path::new(NEW), &next) } else { fs::write(&next, "") }.at(&next)?;
        let names = old | new;
        fs::write(&plan, serde_json::json!({ "files": names }).to_string())
            .and_then(|()| sync(&fs::File::options().write(true).open(&plan)?))
            .at(&plan)?;

        for name in summary_last(&names).rev() {
            self.divert(name, has_links).at(&self.folder.join(name))?;
        }
        rename(&next, &current).at(&self.folder)?;
        // On network and FAT volumes, an earlier file cannot go while a reader has it open. The new
        // files are in place by then, so it is left for the next run to remove.
        self.put_in_place().map(|()| drop(self.clear()))
    }

    /// Leaves plain files, the new ones if step 3 was taken and otherwise the earlier ones, and
    /// empties the staging area. It can itself be interrupted and run again.
    pub(super) fn settle(&self) -> Result<()> {
        self.put_in_place().and_then(|()| self.clear())
    }

    fn put_in_place(&self) -> Result<()> {
        let side = self.staging.join(if exists(&self.staging.join(NEXT)) { OLD } else { NEW });
        let names = listed(&self.staging.join(PLAN), &self.folder);
        for name in summary_last(&names) {
            self.restore(name, &side).at(&self.folder.join(name))?;
        }
        for parent in names.iter().flat_map(|name| subfolders(name)) {
            // This fails, rightly, on a folder that still holds anything.
            let _ = fs::remove_dir(self.folder.join(parent));
        }
        let plan = self.staging.join(PLAN);
        remove(&plan).at(&plan)
    }

    fn clear(&self) -> Result<()> {
        let scraps = [NEXT, CURRENT, SPARE, NEW, OLD].map(|name| self.staging.join(name));
        scraps.iter().try_for_each(|path| remove(path).at(path))
    }

    fn keep(&self, name: &str) -> io::Result<()> {
        let (path, kept) = (self.folder.join(name), self.staging.join(OLD).join(name));
        make_parent(&kept)?;
        fs::hard_link(&path, &kept).or_else(|_| fs::copy(&path, &kept).map(drop))
    }

    fn divert(&self, name: &str, has_links: bool) -> io::Result<()> {
        let (path, spare) = (self.folder.join(name), self.staging.join(SPARE));
        make_parent(&path)?;
        if !has_links {
            return remove(&path);
        }
        symlink(&through_current(name), &spare)?;
        rename(&spare, &path)
    }

    fn restore(&self, name: &str, side: &Path) -> io::Result<()> {
        let (path, kept) = (self.folder.join(name), side.join(name));
        let is_diverted = path.read_link().is_ok_and(|target| target == through_current(name));
        if exists(&path) && !is_diverted {
            return Ok(());
        }
        if !exists(&kept) {
            return remove(&path);
        }
        // A reader that is just following the link needs the file to keep its name there too.
        let spare = self.staging.join(SPARE);
        remove(&spare)?;
        make_parent(&path)?;
        rename(if fs::hard_link(&kept, &spare).is_ok() { &spare } else { &kept }, &path)
    }
}

/// The link's target is relative, so that the folder can be moved or copied.
fn through_current(name: &str) -> PathBuf {
    subfolders(name).map(|_| "..").chain([STAGING, CURRENT, name]).collect()
}

fn summary_last(names: &BTreeSet<String>) -> impl DoubleEndedIterator<Item = &String> {
    names.iter().filter(|name| *name != SUMMARY).chain(names.get(SUMMARY))
}

fn make_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

fn rename(from: &Path, to: &Path) -> io::Result<()> {
    #[cfg(test)]
    tests::take_step()?;
    fs::rename(from, to)
}

/// Removes whatever is there, without following a link.
fn remove(path: &Path) -> io::Result<()> {
    #[cfg(test)]
    tests::take_step()?;
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}

#[cfg(unix)]
fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    #[cfg(test)]
    tests::allow_links()?;
    std::os::unix::fs::symlink(target, link)
}

#[cfg(not(unix))]
fn symlink(_target: &Path, _link: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    thread_local! {
        static STEPS_LEFT: Cell<usize> = const { Cell::new(usize::MAX) };
        static HAS_LINKS: Cell<bool> = const { Cell::new(true) };
    }

    /// Stops the work as a kill would: nothing in this module cleans up after an error.
    pub(super) fn take_step() -> io::Result<()> {
        STEPS_LEFT.set(STEPS_LEFT.get().checked_sub(1).ok_or(io::ErrorKind::Interrupted)?);
        Ok(())
    }

    #[cfg(unix)]
    pub(super) fn allow_links() -> io::Result<()> {
        HAS_LINKS.get().then_some(()).ok_or(io::ErrorKind::Unsupported.into())
    }

    const EARLIER: [&str; 4] = [SUMMARY, "both.csv", "figures/both.svg", "gone/a/old.svg"];
    const LATER: [&str; 4] = [SUMMARY, "both.csv", "figures/both.svg", "added/new.svg"];

    fn fill(folder: &Path, names: [&str; 4], text: &str) -> BTreeSet<String> {
        for path in names.map(|name| folder.join(name)) {
            make_parent(&path).and_then(|()| fs::write(path, text)).unwrap();
        }
        names.map(String::from).into()
    }

    /// The run whose files, and no others, a plain reader finds.
    fn whole_run(folder: &Path) -> Option<&'static str> {
        [("old", EARLIER), ("new", LATER)].into_iter().find_map(|(run, own)| {
            let is_right = |name: &&str| {
                let found = fs::read_to_string(folder.join(name)).ok();
                found.as_deref() == own.contains(name).then_some(run)
            };
            EARLIER.iter().chain(&LATER).all(is_right).then_some(run)
        })
    }

    #[test]
    fn a_kill_at_any_step_leaves_one_run_whole() {
        for has_links in [cfg!(unix), false] {
            HAS_LINKS.set(has_links);
            let mut outcomes = Vec::new();
            for steps in 0.. {
                let temporary = tempfile::tempdir().unwrap();
                let (folder, swap) = (temporary.path(), Swap::new(temporary.path()));
                let (old, new) = (fill(folder, EARLIER, "old"), fill(&swap.new, LATER, "new"));
                let mut seen = BTreeSet::new();
                let mut look = || match whole_run(folder) {
                    Some(run) => drop(seen.insert(run)),
                    None => assert!(!has_links && !exists(&folder.join(SUMMARY)), "step {steps}"),
                };
                STEPS_LEFT.set(steps);
                let succeeded = swap.run(&old, &new).is_ok();
                let finished = succeeded && STEPS_LEFT.get() > 0;
                assert!(!succeeded || whole_run(folder) == Some("new"), "step {steps}");
                // The runs that come to tidy up are killed too, each later than the last.
                for patience in 0.. {
                    look();
                    STEPS_LEFT.set(patience);
                    if swap.settle().is_ok() {
                        break;
                    }
                }
                let run = whole_run(folder).unwrap();
                assert!(seen.iter().all(|&earlier| earlier == run), "step {steps}");
                assert!(old.union(&new).all(|name| !folder.join(name).is_symlink()));
                assert_eq!(swap.staging.read_dir().unwrap().count(), 0);
                outcomes.push(run);
                if finished {
                    break;
                }
            }
            outcomes.dedup();
            assert_eq!(outcomes, ["old", "new"]);
        }
    }
}
