//! Wildcards in inputs, which the shells of Windows leave to the program.

use std::ffi::OsString;
use std::path::Path;

use clap::ArgMatches;
use glob::{MatchOptions, Pattern};

/// The arguments, with each pattern among the inputs replaced by what it matches. Options keep
/// theirs: PowerShell drops the quotes of `--skip-features 'MT-*'`, which is no pattern of files.
pub(crate) fn arguments(parsed: &ArgMatches) -> Vec<OsString> {
    let inputs = parsed.subcommand().and_then(|(_, own)| own.try_get_raw("inputs").ok()?);
    let inputs: Vec<_> = inputs.into_iter().flatten().collect();
    let expand = |word: OsString| {
        let found = word.to_str().filter(|_| inputs.contains(&&*word)).and_then(matching);
        found.unwrap_or_else(|| vec![word])
    };
    std::env::args_os().flat_map(expand).collect()
}

fn matching(input: &str) -> Option<Vec<OsString>> {
    if !input.contains(['*', '?']) || Path::new(input).exists() {
        return None;
    }
    // Brackets are common in names, and are no wildcard on Windows.
    let pattern = Pattern::escape(input).replace("[*]", "*").replace("[?]", "?");
    let options = MatchOptions {
        case_sensitive: false,
        require_literal_separator: true,
        require_literal_leading_dot: true,
    };
    // A folder that cannot be read is listed too, so that it fails by name and is not left out.
    let paths = glob::glob_with(&pattern, options).ok()?;
    let paths = paths.map(|path| path.unwrap_or_else(|error| error.path().to_owned()).into());
    Some(Vec::from_iter(paths)).filter(|paths| !paths.is_empty())
}
