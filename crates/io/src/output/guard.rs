//! Keeps a spreadsheet from running the user's text as a formula, in a way that can be undone.

/// Whether a spreadsheet could run this text once its leading apostrophes are gone. Counting those
/// makes the guard reversible: `'=a` is written as `''=a`. A plain number such as `-1` is harmless.
fn needs_guard(text: &str) -> bool {
    let bare = text.trim_start_matches('\'');
    let is_number = || bare.ends_with(|c: char| c.is_ascii_digit()) && bare.parse::<f64>().is_ok();
    bare.starts_with(['\t', '\r'])
        || (bare.trim_start().starts_with(['=', '+', '-', '@']) && !is_number())
}

/// Appends a quoted, guarded cell.
pub(super) fn push_quoted(out: &mut Vec<u8>, text: &str) {
    out.push(b'"');
    if needs_guard(text) {
        out.push(b'\'');
    }
    for part in text.split_inclusive('"') {
        out.extend_from_slice(part.as_bytes());
        if part.ends_with('"') {
            out.push(b'"');
        }
    }
    out.push(b'"');
}

/// The text that a cell was written from.
pub(super) fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| needs_guard(rest)).unwrap_or(cell)
}
