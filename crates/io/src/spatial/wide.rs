//! A matrix as a text table: one row a well, or one row a feature if the names say so.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use rayon::prelude::*;

use super::assemble::{Counts, Parts};
use super::options::SpatialReader;
use super::vocabulary::{as_r_name, coordinates_in, is_metadata};
use super::wells::Wells;
use super::wells::{WellColumns, name_columns};
use crate::Reading;
use crate::columns::{ColumnSource, Texts, Wanted};
use crate::entries::Entries;
use crate::error::{Error, Result, list};
use crate::names::{self, key};
use crate::source::Source;
use crate::text::TextTable;

pub(super) fn read(
    options: &SpatialReader,
    source: Source,
    positions: Option<&Path>,
    reading: &mut Reading,
) -> Result<Parts> {
    let positions = positions.map(|path| Wells::read(options, path, reading)).transpose()?;
    let known: Option<HashSet<&str>> =
        positions.as_ref().and_then(|wells| wells.names.as_ref()).map(|n| n.iter().collect());
    let is_well = |name: &str| match &known {
        Some(known) => known.contains(name),
        None => coordinates_in(name).is_some(),
    };
    let is_header = |names: &[String]| options.is_header(names);
    let mut table = TextTable::open_named(source, &is_header)?;
    table.describe(reading);
    if reading.format.is_empty() {
        reading.format = "wide table";
    }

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
        _ => read_well_rows(options, &mut table, row_names, positions, reading),
    }
}

/// Gives back their own names to columns that R renamed from those of the wells.
fn undo_r_names(table: &mut TextTable, wells: &Texts) {
    let originals: HashMap<_, _> = wells.iter().map(|name| (as_r_name(name), name)).collect();
    let original = |name: &String| originals.get(name).copied().unwrap_or(name).to_owned();
    table.rename(table.names().iter().map(original).collect());
}

/// `row_names` is the column whose cells are in the positions file or hold coordinates.
fn read_well_rows(
    options: &SpatialReader,
    table: &mut TextTable,
    row_names: Option<usize>,
    positions: Option<Wells>,
    reading: &mut Reading,
) -> Result<Parts> {
    let path = table.path().to_owned();
    let mut wanted = Wanted::default();
    let plan = match positions {
        Some(_) => WellColumns::default(),
        None => WellColumns::find(options, table, None, &mut wanted, reading)?,
    };
    if row_names.is_none() {
        plan.require_coordinates(table)?;
    }
    let is_free = |column: &usize| !wanted.texts.contains(column);
    let row_names = match options.well_column.as_ref().filter(|_| positions.is_none()) {
        Some(name) => Some(names::find(table.names(), name, &path)?),
        None => row_names.or_else(|| name_columns(table).into_iter().find(is_free)),
    };
    if let Some(column) = row_names {
        reading.columns.entry("well").or_insert_with(|| table.names()[column].clone());
    }
    let name_place = row_names.map(|column| wanted.text(column));
    let in_matrix = feature_columns(options, table, &wanted, reading)?;

    let (mut columns, mut chunks) = table.read_with_matrix(&wanted, &in_matrix)?;
    let names = renumber(table, &in_matrix, &mut chunks);
    let well_names = name_place.map(|place| columns.take_texts(place));
    let mut wells = positions.map_or_else(|| plan.wells(&mut columns, &path), Ok)?;
    let well_names = well_names
        .unwrap_or_else(|| (1..=wells.coordinates[0].len()).map(|row| row.to_string()).collect());
    if wells.names.is_none() && !plan.has_coordinates() {
        wells.locate_by_names(&well_names, reading)?;
    }
    let counts = Counts { excluded: true, ..Counts::new(&path, well_names, names, chunks) };
    Ok(Parts { counts, wells })
}

/// Which columns are features.
fn feature_columns(
    options: &SpatialReader,
    table: &TextTable,
    wanted: &Wanted,
    reading: &mut Reading,
) -> Result<Vec<bool>> {
    let (names, path) = (table.names(), table.path());
    let named = |chosen: &[String]| -> Result<HashSet<usize>> {
        let mut columns = HashSet::new();
        for name in chosen {
            match names::positions(names, |other| other == name) {
                exact if exact.is_empty() => columns.extend([names::find(names, name, path)?]),
                exact => columns.extend(exact),
            }
        }
        Ok(columns)
    };
    let (excluded, included) = (named(&options.exclude)?, named(&options.include)?);
    let used: Vec<_> = wanted.numbers.iter().map(|n| n.0).chain(wanted.texts.clone()).collect();
    let reasons = ["columns excluded by name", "metadata columns", "text columns"];
    let mut left_out = reasons.map(|_| Vec::new());
    let mut is_feature = |column: usize| {
        let reason = match () {
            () if used.contains(&column) => return false,
            () if excluded.contains(&column) => 0,
            () if included.contains(&column) => return true,
            () if is_metadata(&names[column]) => 1,
            () if table.is_text(column) => 2,
            () => return true,
        };
        left_out[reason].push(names[column].clone());
        false
    };
    let in_matrix = (0..names.len()).map(&mut is_feature).collect();
    reasons.into_iter().zip(left_out).for_each(|(why, names)| reading.leave_out_named(why, names));
    Ok(in_matrix)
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
    let (columns, mut chunks) = table.read_with_matrix(&wanted, &in_matrix)?;
    let well_names: Texts = renumber(table, &in_matrix, &mut chunks).into_iter().collect();
    let path = table.path();
    let mut wells =
        positions.unwrap_or_else(|| Wells { path: path.to_owned(), ..Wells::default() });
    if wells.names.is_none() {
        wells.locate_by_names(&well_names, reading)?;
    }
    let counts = Counts {
        ids: Some(columns.texts[1].to_vec()),
        by_well: false,
        ..Counts::new(path, well_names, columns.texts[0].to_vec(), chunks)
    };
    Ok(Parts { counts, wells })
}

/// Numbers the entries by the matrix's columns instead of the table's, and gives their names.
fn renumber(table: &TextTable, in_matrix: &[bool], chunks: &mut [Entries]) -> Vec<String> {
    let mut names = Vec::new();
    let mut numbers = Vec::with_capacity(in_matrix.len());
    for (name, &included) in table.names().iter().zip(in_matrix) {
        numbers.push(names.len() as u32);
        names.extend(included.then(|| name.clone()));
    }
    chunks.par_iter_mut().for_each(|chunk| {
        chunk.inner.iter_mut().for_each(|column| *column = numbers[*column as usize])
    });
    names
}
