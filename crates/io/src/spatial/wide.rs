//! A matrix as a text table: one row a well, or one row a feature if the names say so.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use rayon::prelude::*;

use super::assemble::{Counts, Parts};
use super::cosmx::CellKey;
use super::options::SpatialReader;
use super::vocabulary::{as_r_name, coordinates_in};
use super::well_columns::{Stated, WellColumns};
use super::wells::{Wells, name_columns};
use super::{non_features, positions};
use crate::Reading;
use crate::columns::{ColumnSource, Texts, Wanted};
use crate::entries::Entries;
use crate::error::{Error, Result, list};
use crate::names::{self, key};
use crate::text::{Matrix, TextTable};

/// Where the rows of a table get their names.
#[derive(Debug, Clone, Copy)]
enum RowNames {
    /// The column whose cells are in the positions file or hold coordinates.
    Column(usize),
    Cells(CellKey),
    Unknown,
}

pub(super) fn read(
    options: &SpatialReader,
    mut table: TextTable,
    positions: Option<&Path>,
    reading: &mut Reading,
) -> Result<Parts> {
    if reading.format.is_empty() {
        reading.format = "wide table";
    }
    let cell_key =
        positions.and_then(|_| CellKey::find(&table)).filter(|_| options.well_column.is_none());
    let positions =
        positions.map(|path| positions::read_keyed(options, path, cell_key.is_some(), reading));
    let positions = match (positions.transpose()?, cell_key) {
        (Some((wells, true)), Some(key)) => {
            return read_well_rows(options, &mut table, RowNames::Cells(key), Some(wells), reading);
        }
        (positions, _) => positions.map(|(wells, _)| wells),
    };
    let known: Option<HashSet<&str>> =
        positions.as_ref().and_then(|wells| wells.names.as_ref()).map(|n| n.iter().collect());
    let is_well = |name: &str| match &known {
        Some(known) => known.contains(name),
        None => coordinates_in(name).is_some(),
    };
    let chosen = options
        .well_column
        .as_ref()
        .and_then(|name| names::find(table.names(), name, table.path()).ok());
    let row_names = chosen.into_iter().chain(name_columns(&table)).chain([0]);
    let matches = |&column: &usize| table.sample(column).filter(|name| is_well(name)).count();
    let row_names = row_names.rev().max_by_key(matches).filter(|column| matches(column) > 0);
    if let Some(wells) = positions.as_ref().and_then(|wells| wells.names.as_ref())
        && row_names.is_none()
        && !table.names().iter().any(|name| is_well(name))
    {
        undo_r_names(&mut table, wells);
    }
    let named_wells = table.names().iter().filter(|name| is_well(name)).count();
    let has_coordinates = positions.is_none() && options.is_header(table.names());
    let wells_are_columns = named_wells > 0 && !has_coordinates;
    match (row_names, wells_are_columns, positions.as_ref()) {
        (Some(_), true, Some(_)) if named_wells * 2 > table.names().len() => {
            let problem = "both the rows and the columns have the wells' names; name the features";
            Err(Error::invalid(table.path(), problem))
        }
        (None, true, _) => read_feature_rows(&mut table, positions, reading),
        (None, false, Some(wells)) => {
            let some: Vec<_> = wells.names.iter().flat_map(Texts::iter).take(3).collect();
            let (other, some) = (wells.path.display(), list(&some));
            let problem = format!("no row or column is named like the wells of {other}: {some}");
            Err(Error::invalid(table.path(), problem))
        }
        _ => {
            let row_names = row_names.map_or(RowNames::Unknown, RowNames::Column);
            read_well_rows(options, &mut table, row_names, positions, reading)
        }
    }
}

/// Gives back their own names to columns that R renamed from those of the wells.
fn undo_r_names(table: &mut TextTable, wells: &Texts) {
    let originals: HashMap<_, _> = wells.iter().map(|name| (as_r_name(name), name)).collect();
    let original = |name: &String| originals.get(name).copied().unwrap_or(name).to_owned();
    table.rename(table.names().iter().map(original).collect());
}

fn read_well_rows(
    options: &SpatialReader,
    table: &mut TextTable,
    row_names: RowNames,
    positions: Option<Wells>,
    reading: &mut Reading,
) -> Result<Parts> {
    let path = table.path().to_owned();
    let mut wanted = Wanted::default();
    let mut plan = match positions {
        Some(_) => WellColumns::default(),
        None => WellColumns::find(options, table, Stated::default(), &mut wanted, reading)?,
    };
    let chosen = options.well_column.as_ref().filter(|_| positions.is_none());
    let mut name_column = chosen.map(|name| names::find(table.names(), name, &path)).transpose()?;
    let mut key_places = None;
    match row_names {
        RowNames::Column(column) => name_column = name_column.or(Some(column)),
        RowNames::Cells(key) => key_places = Some(key.want(table, &mut wanted, reading)),
        RowNames::Unknown => {
            plan.require_coordinates(table)?;
            let is_free = |column: &usize| !wanted.texts.contains(column);
            name_column = name_column.or_else(|| name_columns(table).into_iter().find(is_free));
        }
    }
    if let Some(column) = name_column {
        reading.columns.entry("well").or_insert_with(|| table.names()[column].clone());
        wanted.optional.retain(|&optional| optional != column);
    }
    let name_place = name_column.map(|column| wanted.text(column));
    let mut in_matrix = non_features::by_name(options, table, &wanted, reading)?;

    let (mut columns, mut matrix) = table.read_with_matrix(&wanted, &in_matrix)?;
    let (well_names, background) = match (key_places, name_place) {
        (Some(places), _) => CellKey::names(places, &mut columns)?,
        (None, Some(place)) => (columns.take_texts(place), Vec::new()),
        (None, None) => ((1..=matrix.rows).map(|row| row.to_string()).collect(), Vec::new()),
    };
    let may_hide_samples = positions.is_none() && options.sample_column.is_none();
    let suspects = if may_hide_samples {
        non_features::block_columns(&non_features::rows(&matrix))
    } else {
        Vec::new()
    };
    for (column, values) in &suspects {
        plan.samples.add_suspect(&table.names()[*column], values, &mut columns);
    }
    let wells = match positions {
        Some(wells) => wells,
        None if plan.has_coordinates() => plan.wells(options, &mut columns, &path, reading)?,
        None => {
            let located = Wells::located_by_names(&well_names, &path, reading)?;
            plan.describe(located, options, &mut columns, reading)?
        }
    };
    let own_samples = wells.samples.as_ref().filter(|_| wells.names.is_none());
    let samples = own_samples.map_or_else(|| vec![0; matrix.rows], |samples| samples.codes.clone());
    let sources = reading.columns.get("sample").map_or("", String::as_str).split('/');
    let is_source = |column: &usize| sources.clone().any(|name| name == table.names()[*column]);
    let labels = suspects.into_iter().map(|(column, _)| column).filter(is_source).collect();
    let found = non_features::by_values(&matrix, in_matrix.len(), &samples, labels);
    leave_out(
        found,
        &non_features::named(table, &options.include)?,
        table,
        &mut matrix,
        &mut in_matrix,
        reading,
    );
    let (names, chunks) = renumber(table, &in_matrix, matrix)?;
    let columns = options.exclude.clone();
    let counts = Counts { columns, background, ..Counts::new(&path, well_names, names, chunks) };
    Ok(Parts { counts, wells })
}

/// Takes columns out of the matrix, each list for its reason, unless they are `included`.
fn leave_out(
    found: [(&'static str, Vec<usize>); 4],
    included: &HashSet<usize>,
    table: &TextTable,
    matrix: &mut Matrix,
    in_matrix: &mut [bool],
    reading: &mut Reading,
) {
    let mut has_changed = false;
    for (what, mut columns) in found {
        columns.retain(|&column| {
            !included.contains(&column) && std::mem::take(&mut in_matrix[column])
        });
        has_changed |= !columns.is_empty();
        reading.leave_out_named(what, columns.iter().map(|&c| table.names()[c].clone()).collect());
    }
    if has_changed {
        matrix.chunks.par_iter_mut().for_each(|chunk| chunk.retain(|column| in_matrix[column]));
    }
}

fn read_feature_rows(
    table: &mut TextTable,
    positions: Option<Wells>,
    reading: &mut Reading,
) -> Result<Parts> {
    reading.choose("orientation", "one row a feature");
    let names = table.names();
    let is_label = |&c: &usize| table.is_text(c) || names::is_unnamed(&names[c]);
    let mut labels: Vec<_> = (0..names.len()).filter(is_label).collect();
    if labels.is_empty() {
        // The features' names are numbers, such as m/z values.
        labels.push(0);
    }
    let is_id = |&column: &usize| key(&names[column]).ends_with("id");
    let name = labels.iter().copied().find(|c| !is_id(c) && table.is_text(*c)).unwrap_or(labels[0]);
    let id = labels.iter().copied().find(is_id).unwrap_or(name);
    let unused = labels.iter().filter(|&&c| c != name && c != id).map(|&c| names[c].clone());
    reading.leave_out_named("text columns", unused.collect());
    let mut in_matrix = vec![true; names.len()];
    labels.iter().for_each(|&column| in_matrix[column] = false);

    let wanted = Wanted { texts: vec![name, id], ..Wanted::default() };
    let (columns, matrix) = table.read_with_matrix(&wanted, &in_matrix)?;
    let (well_names, chunks) = renumber(table, &in_matrix, matrix)?;
    let well_names: Texts = well_names.into_iter().collect();
    let path = table.path();
    let wells =
        positions.map_or_else(|| Wells::located_by_names(&well_names, path, reading), Ok)?;
    let counts = Counts {
        ids: Some(columns.texts[1].to_vec()),
        by_well: false,
        ..Counts::new(path, well_names, columns.texts[0].to_vec(), chunks)
    };
    Ok(Parts { counts, wells })
}

/// Numbers the entries by the matrix's columns instead of the table's, and gives their names.
/// A negative value in one of them is an error.
fn renumber(
    table: &TextTable,
    in_matrix: &[bool],
    matrix: Matrix,
) -> Result<(Vec<String>, Vec<Entries>)> {
    let Matrix { mut chunks, negatives, .. } = matrix;
    if let Some((_, error)) = negatives.into_iter().find(|&(column, _)| in_matrix[column]) {
        return Err(error);
    }
    let mut names = Vec::new();
    let mut numbers = Vec::with_capacity(in_matrix.len());
    for (name, &included) in table.names().iter().zip(in_matrix) {
        numbers.push(names.len() as u32);
        names.extend(included.then(|| name.clone()));
    }
    chunks.par_iter_mut().for_each(|chunk| {
        chunk.inner.iter_mut().for_each(|column| *column = numbers[*column as usize])
    });
    Ok((names, chunks))
}
