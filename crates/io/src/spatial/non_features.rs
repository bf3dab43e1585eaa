//! Finds the columns of a wide table that are not features: first by name, then by their values.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;

use super::options::SpatialReader;
use super::samples::MIN_BLOCK;
use super::vocabulary::{descriptor, is_metadata};
use crate::Reading;
use crate::columns::{ColumnSource, Wanted};
use crate::entries::{Entries, are_whole, has_fraction};
use crate::error::Result;
use crate::names;
use crate::row_numbers::{MIN_ROWS, is_row_number};
use crate::text::{MAX_SIGNED_COLUMNS, Matrix, TextTable};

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

/// The columns that are not features by their values, under each reason. `samples` has each row's
/// sample, and `labels` are the columns that were found to hold those.
pub(super) fn by_values(
    matrix: &Matrix,
    width: usize,
    samples: &[u32],
    labels: Vec<usize>,
) -> [(&'static str, Vec<usize>); 4] {
    let rows = rows(matrix);
    let (row_numbers, measurements) =
        (row_numbers(&rows, samples), measurements(&matrix.chunks, [matrix.rows, width]));
    let total = total(&rows, &[&labels[..], &row_numbers, &measurements].concat());
    [
        ("columns that number the samples", labels),
        ("columns of row numbers", row_numbers),
        ("measurements among counts", measurements),
        ("totals of the other columns", total.into_iter().collect()),
    ]
}

/// A row of the matrix: its columns that are not 0, in order, and their values.
type Row<'a> = (&'a [u32], &'a [f64]);

pub(super) fn rows(matrix: &Matrix) -> Vec<Row<'_>> {
    let mut rows = vec![(&[][..], &[][..]); matrix.rows];
    matrix
        .chunks
        .iter()
        .flat_map(Entries::runs)
        .for_each(|(row, inner, values)| rows[row] = (inner, values));
    rows
}

fn value((columns, values): &Row<'_>, column: usize) -> f64 {
    columns.binary_search(&(column as u32)).map_or(0.0, |at| values[at])
}

/// The columns that hold row numbers. They may restart in each sample, so the first sample's rows
/// decide.
fn row_numbers(rows: &[Row<'_>], samples: &[u32]) -> Vec<usize> {
    let rows: Vec<_> =
        rows.iter().zip(samples).filter(|&(_, &sample)| sample == 0).map(|(row, _)| row).collect();
    let [first, second, third, ..] = rows[..] else { return Vec::new() };
    // Only one row can be numbered 0, so the first two list every candidate.
    let from_zero = second.0.iter().filter(|&&column| value(first, column as usize) == 0.0);
    let is_numbering = |&column: &usize| {
        let [a, b, c] = [first, second, third].map(|row| value(row, column));
        a != b
            && b != c
            && a != c
            && is_row_number(rows.iter().map(|row| value(row, column)), rows.len())
    };
    let mut found: Vec<_> = first
        .0
        .iter()
        .chain(from_zero)
        .map(|&column| column as usize)
        .filter(is_numbering)
        .collect();
    found.sort_unstable();
    found
}

/// The column that is the sum of all the others but those `ignored`, if one is.
fn total(rows: &[Row<'_>], ignored: &[usize]) -> Option<usize> {
    let sum = |row: &Row<'_>| {
        row.1.iter().sum::<f64>() - ignored.iter().map(|&column| value(row, column)).sum::<f64>()
    };
    let is_half = |value: f64, sum: f64| (2.0 * value - sum).abs() <= 1e-6 * sum;
    let full = rows.iter().find(|row| row.0.len() > ignored.len() + MIN_COUNT_COLUMNS)?;
    let whole = sum(full);
    let column = *full.0.iter().zip(full.1).find(|&(_, &value)| is_half(value, whole))?.0 as usize;
    (rows.len() >= MIN_ROWS && rows.iter().all(|row| is_half(value(row, column), sum(row))))
        .then_some(column)
}

/// The columns that stay constant over long blocks of rows, as a section's number does, with their
/// values. Either the first or the last block is not 0.
pub(super) fn block_columns(rows: &[Row<'_>]) -> Vec<(usize, Vec<f64>)> {
    const MAX_FOUND: usize = 8;
    let ends = [rows.first_chunk::<MIN_BLOCK>(), rows.last_chunk()].into_iter().flatten();
    let mut columns = Vec::new();
    for block in ends {
        let entries = block[0].0.iter().map(|&column| column as usize).zip(block[0].1);
        let constant = entries
            .filter(|&(column, &first)| block[1..].iter().all(|row| value(row, column) == first));
        columns.extend(constant.map(|(column, _)| column));
    }
    columns.sort_unstable();
    columns.dedup();
    let has_long_blocks = |&column: &usize| {
        let mut blocks = rows.chunk_by(|a, b| value(a, column) == value(b, column));
        blocks.all(|block| (MIN_BLOCK..rows.len()).contains(&block.len()))
    };
    let with_values = |column| (column, rows.iter().map(|row| value(row, column)).collect());
    columns.into_iter().filter(has_long_blocks).take(MAX_FOUND).map(with_values).collect()
}

/// The columns that hold measurements, such as distances or scores, in a table of counts: most
/// columns are whole numbers, and over a quarter of these ones' values are not.
fn measurements(chunks: &[Entries], [rows, width]: [usize; 2]) -> Vec<usize> {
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
