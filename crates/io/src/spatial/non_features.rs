//! Finds the columns of a wide table that are not features: first by name, then by their values.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;

use super::options::SpatialReader;
use super::vocabulary::{descriptor, is_metadata};
use crate::Reading;
use crate::columns::{ColumnSource, Wanted};
use crate::entries::{Entries, are_whole, has_fraction};
use crate::error::Result;
use crate::names;
use crate::row_numbers::{MIN_ROWS, is_row_number};
use crate::text::{MAX_SIGNED_COLUMNS, TextTable};

/// With fractions in more columns than this, the table holds estimated counts or intensities.
const MAX_MEASUREMENTS: usize = MAX_SIGNED_COLUMNS;
/// Fewer columns of whole numbers do not make a table one of counts.
const MIN_COUNT_COLUMNS: usize = 3;

/// The columns that the user named.
pub(super) fn named(table: &TextTable, chosen: &[String]) -> Result<HashSet<usize>> {
    let mut columns = HashSet::new();
    for name in chosen {
        match names::positions(table.names(), |other| other == name) {
            exact if exact.is_empty() => {
                columns.extend([names::find(table.names(), name, table.path())?])
            }
            exact => columns.extend(exact),
        }
    }
    Ok(columns)
}

/// Which columns are features, as far as their names and first cells tell.
pub(super) fn by_name(
    options: &SpatialReader,
    table: &TextTable,
    wanted: &Wanted,
    reading: &mut Reading,
) -> Result<Vec<bool>> {
    let names = table.names();
    let (excluded, included) = (named(table, &options.exclude)?, named(table, &options.include)?);
    let descriptors: Vec<_> = names.iter().map(|name| descriptor(name)).collect();
    let is_metadata: Vec<_> = names.iter().map(|name| is_metadata(name)).collect();
    let candidates = || descriptors.iter().zip(&is_metadata).filter(|&(_, &known)| !known);
    let mut uses = HashMap::new();
    candidates().filter_map(|(word, _)| *word).for_each(|word| *uses.entry(word).or_insert(0) += 1);
    // A word in most of the names, as in `Cluster_0001` or `PC 34:1 area`, names the features.
    let total = candidates().count();
    let describes = |word: &str| uses.get(word).is_none_or(|&count| 2 * count <= total);

    let reasons = ["columns excluded by name", "metadata columns", "text columns"];
    let mut left_out = reasons.map(|_| Vec::new());
    let mut is_feature = |column: usize| {
        let is_wanted = wanted.contains(column);
        let reason = match () {
            () if is_wanted && !wanted.optional.contains(&column) => return false,
            () if excluded.contains(&column) => 0,
            () if included.contains(&column) && !is_wanted => return true,
            () if is_metadata[column] => 1,
            () if table.is_text(column) => 2,
            () if is_wanted || descriptors[column].is_some_and(describes) => 1,
            () => return true,
        };
        left_out[reason].push(names[column].clone());
        false
    };
    let in_matrix = (0..names.len()).map(&mut is_feature).collect();
    reasons.into_iter().zip(left_out).for_each(|(why, names)| reading.leave_out_named(why, names));
    Ok(in_matrix)
}

/// The columns among `candidates` that hold row numbers. `samples` has each row's sample, because
/// numbers may restart in each; the first sample's rows decide.
pub(super) fn row_numbers(chunks: &[Entries], candidates: &[usize], samples: &[u32]) -> Vec<usize> {
    let runs = chunks.iter().flat_map(Entries::runs);
    let rows: Vec<_> =
        runs.filter(|(row, inner, _)| samples[*row] == 0 && !inner.is_empty()).collect();
    let is_numbering = |&column: &usize| {
        let values = rows.iter().map(|(_, inner, values)| {
            inner.binary_search(&(column as u32)).map_or(0.0, |at| values[at])
        });
        is_row_number(values, rows.len())
    };
    candidates.par_iter().copied().filter(is_numbering).collect()
}

/// The columns that hold measurements, such as distances or scores, in a table of counts: most
/// columns are whole numbers, and over a quarter of these ones' values are not.
pub(super) fn measurements(chunks: &[Entries], [rows, width]: [usize; 2]) -> Vec<usize> {
    let is_table_of_counts = |profile: &[[usize; 2]], max_per_count: usize| {
        let fractional = profile.iter().filter(|[_, fractions]| *fractions > 0).count();
        let whole = profile.iter().filter(|[values, _]| *values > 0).count() - fractional;
        fractional <= MAX_MEASUREMENTS
            && whole >= MIN_COUNT_COLUMNS
            && fractional < max_per_count * whole
    };
    // The first chunk settles a table of intensities. Rare genes may still be absent from it.
    if rows < MIN_ROWS
        || chunks.par_iter().all(|chunk| are_whole(&chunk.values))
        || !is_table_of_counts(&profile(&chunks[..1], width), 2)
    {
        return Vec::new();
    }
    let profile = profile(chunks, width);
    let is_measurement = |&column: &usize| 4 * profile[column][1] > profile[column][0];
    if is_table_of_counts(&profile, 1) {
        (0..width).filter(is_measurement).collect()
    } else {
        Vec::new()
    }
}

/// For each column, how many values are not 0, and how many have a fraction.
fn profile(chunks: &[Entries], width: usize) -> Vec<[usize; 2]> {
    let mut profile = vec![[0; 2]; width];
    for chunk in chunks {
        for (&column, &value) in chunk.inner.iter().zip(&chunk.values) {
            let [values, fractions] = &mut profile[column as usize];
            *values += usize::from(!value.is_nan());
            *fractions += usize::from(has_fraction(value));
        }
    }
    profile
}
