//! The binary, run as a user runs it.

mod commands;
mod folders;
#[cfg(target_os = "linux")]
mod memory;
mod real_data;
mod safety;
mod stored;
mod studies;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use persist_topo::io::read_csv;
use persist_topo::topo_core::Table;
use serde_json::Value;
use tempfile::TempDir;

const BINARY: &str = env!("CARGO_BIN_EXE_persist-topo");
/// The variable that names an emulator, for a binary that this machine cannot start by itself.
const RUNNER: &str = "PERSIST_TOPO_RUNNER";

fn binary() -> Command {
    let Some(runner) = std::env::var_os(RUNNER) else { return Command::new(BINARY) };
    let mut command = Command::new(runner);
    command.arg(BINARY);
    command
}

/// An empty working directory.
struct Bench(TempDir);

impl Bench {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn put(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// `words` are split at spaces, and `$DATA` stands for the folder of real data.
    fn run(&self, words: &str) -> Output {
        let data = std::env::var("PERSIST_TOPO_DATA").unwrap_or_default();
        let words = words.split(' ').map(|word| word.replace("$DATA", &data));
        binary().args(words).current_dir(self.0.path()).output().unwrap()
    }

    /// Runs a shell script, in which `"$0"` is the binary.
    #[cfg(unix)]
    fn shell(&self, script: &str) -> Output {
        let script = script.replace(r#""$0""#, &format!(r#"${RUNNER} "$0""#));
        Command::new("sh")
            .args(["-c", &script, BINARY])
            .current_dir(self.0.path())
            .output()
            .unwrap()
    }

    /// Standard output, then standard error, of a command that must succeed.
    fn ok(&self, words: &str) -> (String, String) {
        let output = self.run(words);
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(output.status.success(), "{words}: {err}");
        (out, err)
    }

    /// Checks that a command fails, without a panic, and says each of these things.
    fn fails(&self, words: &str, parts: &[&str]) {
        let output = self.run(words);
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "{words}: {message}");
        assert!(parts.iter().all(|part| message.contains(part)), "{words}: {message}");
    }

    fn table(&self, name: &str) -> Table {
        read_csv(self.path(name), &[]).unwrap()
    }

    fn summary(&self, folder: &str) -> Value {
        serde_json::from_str(&self.text(&format!("{folder}/summary.json"))).unwrap()
    }

    /// Every file under a folder, with the timings taken out of the summary.
    fn contents(&self, folder: &str) -> BTreeMap<PathBuf, String> {
        fn walk(folder: &Path) -> Vec<PathBuf> {
            let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
            entries.flat_map(|path| if path.is_dir() { walk(&path) } else { vec![path] }).collect()
        }
        let root = self.path(folder);
        let named = |path: PathBuf| {
            (path.strip_prefix(&root).unwrap().to_owned(), fs::read_to_string(&path).unwrap())
        };
        let mut files: BTreeMap<_, _> = walk(&root).into_iter().map(named).collect();
        let mut summary = self.summary(folder);
        summary["seconds"].take();
        files.insert("summary.json".into(), summary.to_string());
        files
    }
}
