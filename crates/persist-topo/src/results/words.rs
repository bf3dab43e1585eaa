//! Phrases for findings.

use std::fmt::Display;

/// A few names, and how many more there are.
pub(super) fn some_of(names: impl ExactSizeIterator<Item: Display>) -> String {
    const SHOWN: usize = 8;
    let more = names.len().saturating_sub(SHOWN);
    let shown = names.take(SHOWN).map(|name| name.to_string()).collect::<Vec<_>>().join(", ");
    if more > 0 { format!("{shown} and {more} more") } else { shown }
}

/// A count with its noun, which takes an s unless the count is 1.
pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A length to two significant digits, or to the unit if it has more.
pub(super) fn length(length: f64, in_nanometres: bool) -> String {
    let rounded = if length >= 10.0 {
        length.round()
    } else {
        format!("{length:.1e}").parse().unwrap_or(length)
    };
    format!("{rounded}{}", if in_nanometres { " nm" } else { "" })
}
