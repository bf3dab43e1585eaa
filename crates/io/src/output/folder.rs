use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use flate2::CrcWriter;
use persist_topo_core::Table;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::durable;
use super::listing::{self, MANIFEST, STALE, SUMMARY};
use super::manifest::{self, Record, Records};
use super::stored::FORMAT_VERSION;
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
/// Files that no run wrote, and those given to [`protect`](Self::protect), are never changed. Nor are
/// those of a run whose summary had another `command`, unless this one replaces one of its tables.
/// A result that has been edited is first copied to a name such as `features.edited.csv`.
///
/// ```
/// use persist_topo::topo_core::{Column, Table};
/// use persist_topo::io::{ResultFolder, StoredResults};
///
/// let folder = std::env::temp_dir().join("persist-topo-output-folder");
/// std::fs::create_dir_all(&folder)?;
/// let out = folder.join("results");
/// let table = Table::default().with("cluster", Column::counts([1, 2]))?;
/// let mut folder = ResultFolder::create(&out)?;
/// folder.write_table("clusters.csv", &table)?;
/// folder.write("figures/map.svg", "<svg/>")?;
/// folder.publish(&std::collections::BTreeMap::from([("clusters", 2)]))?;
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
    /// With their checksums.
    staged: BTreeMap<String, [u32; 2]>,
    earlier: Records,
    inputs: Vec<PathBuf>,
}

impl ResultFolder {
    /// Makes the folder if need be. Call it before a long computation, to learn early that the
    /// folder cannot be written.
    ///
    /// # Errors
    /// If the folder cannot be written, another run is writing to it, or it holds a `summary.json`
    /// that no run wrote.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let is_new = !listing::exists(path);
        let swap = Swap::new(path);
        if swap.staging.is_symlink() {
            return Err(Error::invalid(&swap.staging, "this link is in the way; remove it"));
        }
        fs::create_dir_all(&swap.staging).at(path)?;
        let Some(lock) = durable::lock(&swap.staging.join("lock")).at(path)? else {
            return Err(Error::invalid(path, "another run is writing to this folder"));
        };
        swap.settle()?;
        let (staged, earlier) = (BTreeMap::new(), manifest::earlier_files(path));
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
    ///
    /// # Errors
    /// If the file cannot be written, or would replace an input or a file that no run wrote.
    pub fn write(&mut self, name: &str, contents: impl AsRef<[u8]>) -> Result<()> {
        self.write_with(name, |out| out.write_all(contents.as_ref()))
    }

    /// Stages a table with [`write_csv`].
    ///
    /// # Errors
    /// As [`write`](Self::write).
    pub fn write_table(&mut self, name: &str, table: &Table) -> Result<()> {
        self.write_with(name, |out| write_csv(table, out))
    }

    /// Stages a file that `write` fills.
    ///
    /// # Errors
    /// As [`write`](Self::write).
    pub fn write_with(
        &mut self,
        name: &str,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        if !listing::is_inside(name) || [SUMMARY, MANIFEST, STALE].contains(&name) {
            let problem = format!("{} cannot be the name of a result", crate::error::shown(name));
            return Err(Error::invalid(self.path(), problem));
        }
        self.stage(name, write)
    }

    /// Writes `summary.json` and puts every staged file in place.
    ///
    /// `summary` must serialise to an object. It gains `format_version` and the list of `files`,
    /// and lists any copies of edited results as `edited_files_kept`.
    ///
    /// # Errors
    /// If the summary is not an object, or a file cannot be put in place. The earlier files then
    /// stay.
    pub fn publish(mut self, summary: &impl Serialize) -> Result<()> {
        let path = self.path().join(SUMMARY);
        let Value::Object(fields) =
            serde_json::to_value(summary).map_err(|e| Error::invalid(&path, e))?
        else {
            return Err(Error::invalid(&path, "the summary must be an object"));
        };
        let command = fields.get("command").and_then(Value::as_str).unwrap_or_default().to_owned();
        let files: BTreeSet<_> = self.staged.keys().cloned().chain([SUMMARY.to_owned()]).collect();
        files.iter().try_for_each(|name| self.check_replaceable(name))?;
        let (mut outgoing, mut records) = self.split_earlier(&command, &files);
        outgoing.retain(|name, _| !self.is_input(name));
        let edited =
            outgoing.iter().filter(|(n, record)| manifest::is_edited(self.path(), n, record));
        let copies = edited.map(|(name, _)| self.keep_copy(name)).collect::<Result<Vec<_>>>()?;

        let mut summary = Map::from_iter([("format_version".to_owned(), FORMAT_VERSION.into())]);
        summary.extend(fields.into_iter().filter(|(key, _)| key != "format_version"));
        summary
            .extend((!copies.is_empty()).then(|| ("edited_files_kept".to_owned(), json!(copies))));
        summary.insert("files".to_owned(), json!(files));
        let summary = Value::Object(summary);
        let own = self.staged.iter().map(|(name, &checksum)| (name.as_str(), checksum));
        for (name, checksum) in own.chain([(SUMMARY, manifest::summary_checksum(&summary))]) {
            let record = Record { command: command.clone(), checksum: Some(checksum) };
            records.insert(name.to_owned(), record);
        }
        self.stage(MANIFEST, |out| {
            writeln!(out, "{}", json!({ "files": files, "records": records }))
        })?;
        self.stage(SUMMARY, |out| writeln!(out, "{summary:#}"))?;

        let own_files = [MANIFEST, STALE].map(String::from);
        let own_files =
            own_files.into_iter().filter(|name| listing::exists(&self.path().join(name)));
        let outgoing = outgoing.into_keys().chain(own_files).collect();
        self.swap.run(&outgoing, &self.staged.keys().cloned().collect())
    }

    /// The earlier files that a run of `command` with these `files` supersedes, and those that stay.
    /// A run's tables refer to each other, so they go together.
    fn split_earlier(&self, command: &str, files: &BTreeSet<String>) -> (Records, Records) {
        let earlier = manifest::earlier_files(self.path());
        let replaced =
            earlier.iter().filter(|(name, _)| name.ends_with(".csv") && files.contains(*name));
        let mut superseded: BTreeSet<_> =
            replaced.map(|(_, record)| record.command.clone()).collect();
        superseded.insert(command.to_owned());
        let (outgoing, mut staying): (Records, Records) =
            (earlier.into_iter()).partition(|(name, record)| {
                files.contains(name) || superseded.contains(&record.command)
            });
        // The manifest's time, which vouched for files without a checksum, is about to change.
        for (name, record) in staying.iter_mut().filter(|(_, record)| record.checksum.is_none()) {
            record.checksum = Some(manifest::vouched_checksum(self.path(), name));
        }
        (outgoing, staying)
    }

    /// Copies a file to an unused name beside it, which is returned.
    fn keep_copy(&self, name: &str) -> Result<String> {
        let (stem, extension) = name.split_at(name.rfind('.').unwrap_or(name.len()));
        let mut copy = format!("{stem}.edited{extension}");
        for number in 2.. {
            if !listing::exists(&self.path().join(&copy)) && !self.staged.contains_key(&copy) {
                break;
            }
            copy = format!("{stem}.edited-{number}{extension}");
        }
        let path = self.path().join(&copy);
        let fill = || {
            let mut out = File::create_new(&path)?;
            io::copy(&mut File::open(self.path().join(name))?, &mut out)?;
            durable::sync(&out)
        };
        fill().at(&path).map(|()| copy)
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
            let mut out = BufWriter::new(CrcWriter::new(File::create(&path)?));
            write(&mut out)?;
            let out = out.into_inner()?;
            durable::sync(out.get_ref()).map(|()| manifest::checksum(out.crc()))
        };
        let checksum = fill().at(&self.path().join(name))?;
        self.staged.insert(name.to_owned(), checksum);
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
        } else if listing::exists(&path) && name != MANIFEST && !self.earlier.contains_key(name) {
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
