use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use persist_topo_core::Table;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::listing::{self, MANIFEST};
use super::stored::{FORMAT_VERSION, SUMMARY};
use super::swap::Swap;
use super::write_csv;
use crate::error::{At, Error, Result};

/// A folder of result files, which appear together or not at all.
///
/// Files are staged in a hidden subfolder, and [`publish`](Self::publish) exchanges them for all the
/// files of the run before in one step. After an error, a full disk or a kill, a reader finds either
/// the earlier files or the new ones, all whole. A kill during the exchange may leave them as
/// symbolic links into that subfolder, which the next [`create`](Self::create) turns back into files.
/// Where there are no such links, as on Windows, it may leave the folder without its `summary.json`
/// until then. Everywhere, a folder that has a `summary.json` is complete.
///
/// Files that no run wrote, and those given to [`protect`](Self::protect), are never changed.
///
/// ```
/// use persist_topo_core::{Column, Table};
/// use persist_topo_io::{ResultFolder, StoredResults};
///
/// # let temporary = tempfile::tempdir()?;
/// # let out = temporary.path().join("results");
/// let table = Table::default().with("cluster", Column::counts([1, 2]))?;
/// let mut folder = ResultFolder::create(&out)?;
/// folder.write_table("clusters.csv", &table)?;
/// folder.write("figures/map.svg", "<svg/>")?;
/// folder.publish(&serde_json::json!({ "clusters": 2 }))?;
///
/// let stored = StoredResults::open(&out)?;
/// assert_eq!(stored.summary()["clusters"], 2);
/// assert_eq!(stored.table("clusters.csv", &[])?, table);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct ResultFolder {
    swap: Swap,
    /// Held until the end, so that two runs do not write one folder at once.
    lock: Option<File>,
    is_new: bool,
    staged: BTreeSet<String>,
    earlier: BTreeSet<String>,
    inputs: Vec<PathBuf>,
}

impl ResultFolder {
    /// Makes the folder if need be. Call it before a long computation, to learn early that the
    /// folder cannot be written.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let is_new = !listing::exists(path);
        let swap = Swap::new(path);
        if swap.staging.is_symlink() {
            return Err(Error::invalid(&swap.staging, "this link is in the way; remove it"));
        }
        fs::create_dir_all(&swap.staging).at(path)?;
        let lock =
            File::options().append(true).create(true).open(swap.staging.join("lock")).at(path)?;
        // Some network file systems have no locks, which is no reason to refuse.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(Error::invalid(path, "another run is writing to this folder"));
        }
        swap.settle()?;
        let (staged, earlier) = (BTreeSet::new(), listing::earlier_files(path));
        let folder = Self { swap, lock: Some(lock), is_new, staged, earlier, inputs: Vec::new() };
        folder.check_replaceable(SUMMARY)?;
        Ok(folder)
    }

    /// The folder.
    pub fn path(&self) -> &Path {
        &self.swap.folder
    }

    /// Marks the run's inputs, such as [`Reading::files`](crate::Reading::files). They are not
    /// removed as stale, and a result that would replace one is an error.
    pub fn protect(&mut self, inputs: impl IntoIterator<Item: AsRef<Path>>) {
        self.inputs.extend(inputs.into_iter().filter_map(|path| path.as_ref().canonicalize().ok()));
    }

    /// Stages a file. `name` is a relative path, and may include subfolders.
    pub fn write(&mut self, name: &str, contents: impl AsRef<[u8]>) -> Result<()> {
        self.write_with(name, |out| out.write_all(contents.as_ref()))
    }

    /// Stages a table with [`write_csv`].
    pub fn write_table(&mut self, name: &str, table: &Table) -> Result<()> {
        self.write_with(name, |out| write_csv(table, out))
    }

    /// Stages a file that `write` fills.
    pub fn write_with(
        &mut self,
        name: &str,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        if !listing::is_inside(name) || [SUMMARY, MANIFEST].contains(&name) {
            let problem = format!("{} cannot be the name of a result", crate::error::shown(name));
            return Err(Error::invalid(self.path(), problem));
        }
        self.stage(name, write)
    }

    /// Writes `summary.json` and puts every staged file in place.
    ///
    /// `summary` must serialise to an object. It gains `format_version` and the list of `files`.
    pub fn publish(mut self, summary: &impl Serialize) -> Result<()> {
        let path = self.path().join(SUMMARY);
        let Value::Object(fields) =
            serde_json::to_value(summary).map_err(|e| Error::invalid(&path, e))?
        else {
            return Err(Error::invalid(&path, "the summary must be an object"));
        };
        let mut files = self.staged.clone();
        files.insert(SUMMARY.to_owned());
        let mut summary = Map::from_iter([("format_version".to_owned(), FORMAT_VERSION.into())]);
        summary.extend(fields.into_iter().filter(|(key, _)| key != "format_version"));
        summary.insert("files".to_owned(), json!(files));
        self.stage(MANIFEST, |out| writeln!(out, "{}", json!({ "files": files })))?;
        self.stage(SUMMARY, |out| writeln!(out, "{:#}", Value::Object(summary)))?;

        self.staged.iter().try_for_each(|name| self.check_replaceable(name))?;
        let mut stale = listing::earlier_files(self.path());
        stale.retain(|name| !self.is_input(name));
        self.swap.run(&stale, &self.staged)
    }

    fn stage(
        &mut self,
        name: &str,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        self.check_replaceable(name)?;
        self.staged.remove(name);
        let path = self.swap.new.join(name);
        let fill = || {
            fs::create_dir_all(path.parent().unwrap_or(&self.swap.new))?;
            let mut out = BufWriter::new(File::create(&path)?);
            write(&mut out)?;
            // A full disk or a lost server may show only when the data are forced out.
            out.into_inner()?.sync_all()
        };
        fill().at(&self.path().join(name))?;
        self.staged.insert(name.to_owned());
        Ok(())
    }

    fn is_input(&self, name: &str) -> bool {
        self.path().join(name).canonicalize().is_ok_and(|path| self.inputs.contains(&path))
    }

    fn check_replaceable(&self, name: &str) -> Result<()> {
        let path = self.path().join(name);
        let problem = if self.is_input(name) {
            "a result would replace this input; write to another folder"
        } else if listing::crosses_link(self.path(), name) {
            "this result's subfolder is a link; remove it, or write to another folder"
        } else if listing::exists(&path) && !self.earlier.contains(name) {
            "a result would replace this, which no earlier run wrote; move it, or write to another \
             folder"
        } else {
            return Ok(());
        };
        Err(Error::invalid(&path, problem))
    }
}

impl Drop for ResultFolder {
    fn drop(&mut self) {
        // If the files cannot be put in place now, they stay staged for the next run to do it.
        if self.swap.settle().is_ok() {
            drop(self.lock.take());
            let _ = fs::remove_dir_all(&self.swap.staging);
        }
        if self.is_new {
            // This succeeds only if nothing was published.
            let _ = fs::remove_dir(self.path());
        }
    }
}
