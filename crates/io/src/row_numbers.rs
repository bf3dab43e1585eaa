//! Recognises a column that numbers the rows, whatever it is called.

use std::collections::HashSet;

/// In fewer rows, data could look like row numbers by chance.
pub(crate) const MIN_ROWS: usize = 12;
/// Shuffled row numbers are recognised if at least one row in this many was kept.
const MAX_THINNING: f64 = 16.0;
/// Whole numbers that never repeat are identifiers if chance would give this many repeats.
const MIN_EXPECTED_REPEATS: f64 = 12.0;

/// Whether a column of `rows` values holds row numbers, perhaps filtered or shuffled since: whole
/// numbers that are strictly monotonic, or that fill their range densely without a repeat.
pub(crate) fn is_row_number(values: impl Iterator<Item = f64>, rows: usize) -> bool {
    let max_range =
        (rows as f64 * MAX_THINNING).min((rows as f64).powi(2) / 2.0 / MIN_EXPECTED_REPEATS);
    let (mut min, mut max) = (f64::INFINITY, f64::NEG_INFINITY);
    let (mut rises, mut falls, mut seen) = (true, true, HashSet::new());
    for value in values {
        (rises, falls) = (rises && value > max, falls && value < min);
        (min, max) = (min.min(value), max.max(value));
        let is_ordered_or_dense = rises || falls || max - min <= max_range;
        if value as u64 as f64 != value || !is_ordered_or_dense || !seen.insert(value as u64) {
            return false;
        }
    }
    seen.len() >= MIN_ROWS
}
