//! Which files in a result folder a run wrote, and whether they are still as it wrote them.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::Path;
use std::time::Duration;

use flate2::{Crc, CrcWriter};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::listing::{MANIFEST, STALE, SUMMARY, crosses_link, is_inside, listed, read_json};

/// One file that a run wrote.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) command: String,
    /// The CRC-32 and the length modulo 2³². Folders of release 0.1.0 have none.
    pub(super) checksum: Option<[u32; 2]>,
}

pub(super) type Records = BTreeMap<String, Record>;

pub(super) fn checksum(crc: &Crc) -> [u32; 2] {
    [crc.sum(), crc.amount()]
}

/// Leaves the times out, so that the manifest is the same on every run.
pub(super) fn summary_checksum(summary: &Value) -> [u32; 2] {
    let mut crc = Crc::new();
    let fields = summary.as_object().into_iter().flatten().filter(|(key, _)| *key != "seconds");
    fields.for_each(|(key, value)| crc.update(format!("{key}{value}").as_bytes()));
    checksum(&crc)
}

/// The files that earlier runs wrote and that are still there.
pub(super) fn earlier_files(folder: &Path) -> Records {
    let summary = read_json(&folder.join(SUMMARY)).unwrap_or_default();
    let command = summary["command"].as_str().unwrap_or_default();
    let mut records = Records::new();
    for list in [SUMMARY, MANIFEST] {
        let listed = listed(&folder.join(list), folder);
        // Each list names the summary, which tells it from a user's file of that name.
        if listed.contains(SUMMARY) {
            let unverified = |name| (name, Record { command: command.to_owned(), checksum: None });
            records.extend(listed.into_iter().map(unverified));
        }
    }
    let mut manifest = read_json(&folder.join(MANIFEST)).unwrap_or_default();
    let recorded = manifest.get_mut("records").map(Value::take).unwrap_or_default();
    records.extend(serde_json::from_value::<Records>(recorded).unwrap_or_default());
    records.retain(|name, _| {
        let is_file = folder.join(name).symlink_metadata().is_ok_and(|file| !file.is_dir());
        is_file
            && is_inside(name)
            && !crosses_link(folder, name)
            && ![MANIFEST, STALE].contains(&&**name)
    });
    records
}

/// Whether a file may have changed since its run. In doubt, it has.
pub(super) fn is_edited(folder: &Path, name: &str, record: &Record) -> bool {
    match record.checksum {
        Some(recorded) => current_checksum(folder, name) != Some(recorded),
        None => !predates_manifest(folder, name),
    }
}

/// A checksum for a file that was recorded without one: its own, or a false one if it is edited.
pub(super) fn vouched_checksum(folder: &Path, name: &str) -> [u32; 2] {
    current_checksum(folder, name).filter(|_| predates_manifest(folder, name)).unwrap_or([1, 0])
}

/// A run writes its tables, then its manifest, and its summary a moment later.
fn predates_manifest(folder: &Path, name: &str) -> bool {
    let modified = |name: &str| folder.join(name).metadata().and_then(|file| file.modified());
    let slack = Duration::from_secs(if name == SUMMARY { 2 } else { 0 });
    let finished = modified(MANIFEST).or_else(|_| modified(SUMMARY));
    matches!((modified(name), finished), (Ok(own), Ok(run)) if own <= run + slack)
}

fn current_checksum(folder: &Path, name: &str) -> Option<[u32; 2]> {
    let path = folder.join(name);
    if name == SUMMARY {
        return Some(summary_checksum(&read_json(&path).ok()?));
    }
    let mut sink = CrcWriter::new(io::sink());
    io::copy(&mut File::open(path).ok()?, &mut sink).ok()?;
    Some(checksum(sink.crc()))
}
