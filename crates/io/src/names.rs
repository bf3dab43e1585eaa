//! Matching column names whatever their case, spacing and punctuation.

use std::path::Path;

use crate::error::{Error, Result, list, shown};

/// A name's letters and digits, in lower case: `X_Position ` and `x position` have the same key.
/// A leading sign or path is no mere spelling, so `-x` and `../x` are not `x`.
pub(crate) fn key(name: &str) -> String {
    let lead = name.trim_start().chars().take(1).filter(|&c| "./\\=+-@<".contains(c));
    let mut key = String::with_capacity(name.len());
    key.extend(lead);
    for letter in name.chars().filter(|c| c.is_alphanumeric()) {
        match letter.is_ascii() {
            true => key.push(letter.to_ascii_lowercase()),
            false => key.extend(letter.to_lowercase()),
        }
    }
    key
}

/// Whether this is what pandas, R or readr call an index column that had no name.
pub(crate) fn is_unnamed(name: &str) -> bool {
    name.is_empty() || name.starts_with("Unnamed: ") || name == "...1"
}

/// The column that the user named: as written if there is one, or else by its key.
pub(crate) fn find(names: &[String], wanted: &str, path: &Path) -> Result<usize> {
    let wanted_key = key(wanted);
    let mut found = positions(names, |name| name == wanted.trim());
    if found.is_empty() && !wanted_key.is_empty() {
        found = positions(names, |name| key(name) == wanted_key);
    }
    only(&found, names, path)?.ok_or_else(|| {
        let problem = format!("no column {}; the columns are {}", shown(wanted), list(names));
        Error::invalid(path, problem)
    })
}

pub(crate) fn positions(names: &[String], matches: impl Fn(&str) -> bool) -> Vec<usize> {
    (0..names.len()).filter(|&at| matches(&names[at])).collect()
}

/// The one column among `found`, if any. R's `read.csv` calls an index column `X`, so `x` beats it.
pub(crate) fn only(found: &[usize], names: &[String], path: &Path) -> Result<Option<usize>> {
    match *found {
        [] => Ok(None),
        [one] => Ok(Some(one)),
        [index, x] if names[index] == "X" && names[x] == "x" => Ok(Some(x)),
        [first, second, ..] => {
            let (a, b) = (shown(&names[first]), shown(&names[second]));
            let (first, second) = (first + 1, second + 1);
            let problem = format!(
                "columns {first} ({a}) and {second} ({b}) mean the same; choose or rename one"
            );
            Err(Error::invalid(path, problem))
        }
    }
}

/// Whether two labels are the same text or the same number, as `2` and `2.0` are.
pub(crate) fn same_label(a: &str, b: &str) -> bool {
    fn whole(label: &str) -> &str {
        label.strip_suffix(".0").filter(|rest| rest.parse::<i64>().is_ok()).unwrap_or(label)
    }
    whole(a.trim()) == whole(b.trim())
}
