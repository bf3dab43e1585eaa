//! Results with their places in an experiment's design.

use crate::Result;
use crate::io::{SheetRow, check_sample_sheet};
use crate::smlm::{FieldResult, FieldSample};
use crate::svg::{Sample, SpatialResult};

/// What messages call rows that come from no file.
const SHEET: &str = "the samples";

/// The samples of an experiment, from [stored folders](super::Experiment::load) or from results.
#[derive(Debug, Clone)]
pub enum Samples {
    /// Tissue sections.
    Sections(Vec<Sample>),
    /// Fields of localisations.
    Fields(Vec<FieldSample>),
}

impl Samples {
    /// Pairs each row of a design with a section.
    ///
    /// # Errors
    /// As [`check_sample_sheet`], or if there is not one result for each row.
    pub fn of_sections(rows: &[SheetRow], results: &[&SpatialResult]) -> Result<Self> {
        pair(rows, results, |row, result| section_in(row, result.sample(&row.name, &row.group)))
            .map(Self::Sections)
    }

    /// Pairs each row of a design with a field.
    ///
    /// # Errors
    /// As [`of_sections`](Self::of_sections).
    pub fn of_fields(rows: &[SheetRow], results: &[&FieldResult]) -> Result<Self> {
        pair(rows, results, |row, result| field_in(row, result.sample(&row.name, &row.group)))
            .map(Self::Fields)
    }
}

fn pair<R, S>(rows: &[SheetRow], results: &[R], sample: fn(&SheetRow, &R) -> S) -> Result<Vec<S>> {
    check_sample_sheet(SHEET, rows)?;
    crate::topo_core::Error::check_shape("results", rows.len(), results.len())?;
    Ok(rows.iter().zip(results).map(|(row, result)| sample(row, result)).collect())
}

pub(super) fn section_in(row: &SheetRow, mut sample: Sample) -> Sample {
    sample = row.pair.iter().fold(sample, |sample, name| sample.pair(name));
    sample = row.batch.iter().fold(sample, |sample, name| sample.batch(name));
    row.replicate.iter().fold(sample, |sample, name| sample.replicate(name))
}

pub(super) fn field_in(row: &SheetRow, mut sample: FieldSample) -> FieldSample {
    let block = row.pair.as_ref().or(row.batch.as_ref());
    sample = block.into_iter().fold(sample, |sample, name| sample.block(name));
    // A pair's fields within one condition are one replicate, unless the sheet names others.
    let replicate = row.replicate.as_ref().or(row.pair.as_ref());
    replicate.into_iter().fold(sample, |sample, name| sample.replicate(name))
}
