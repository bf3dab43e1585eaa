//! The analyses.

use std::path::Path;
use std::time::{Duration, Instant};

use persist_topo::io::{Array, Loaded, RipsReader, SheetRow};
use persist_topo::options::{ClusterOptions, CompareOptions, SectionOptions};
use persist_topo::prelude::*;
use persist_topo::results::{ResultWriter, Samples};
use persist_topo::svg::CombinedSections;
use persist_topo::{Error, Result};
use pyo3::prelude::*;

use crate::found::{Analysed, Found};
use crate::input::{Columns, Parts, Source};
use crate::options::{Keywords, Parsed};
use crate::run::Run;
use crate::table::{PackedTable, pack_table};

fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, Duration)> {
    let started = Instant::now();
    Ok((work()?, started.elapsed()))
}

/// The samples of a merged object.
#[pyfunction]
pub(crate) fn samples(
    py: Python<'_>,
    parts: Parts,
    options: Keywords,
    run: Run,
) -> PyResult<Vec<String>> {
    run.call(py, |_| {
        let (_, reader) = Parsed::new("coss", &options)?.get::<SectionOptions>()?.prepare(false)?;
        Ok(reader.samples_of(&parts.into_object())?)
    })
}

/// The result, the place in the input of each row of its table of features, and the same for its
/// table of wells unless those are bins.
#[pyfunction]
pub(crate) fn coss(
    py: Python<'_>,
    parts: Parts,
    options: Keywords,
    has_figures: bool,
    run: Run,
) -> PyResult<(Found, Vec<usize>, Option<Vec<usize>>)> {
    run.call(py, |progress| {
        let options: SectionOptions = Parsed::new("coss", &options)?.get()?;
        let (analysis, reader) = options.prepare(has_figures)?;
        let (name, reader) = (parts.name.clone(), reader.progress(progress.clone()));
        let (Loaded { data: section, reading }, read) =
            timed(|| Ok(reader.read_object(&parts.into_object())?))?;
        // A misspelt close-up is reported before the work.
        ResultWriter::gather("coss", |writer| {
            options.describe(writer);
            writer.chosen_features(&section.data).map(drop)
        })?;
        let (ids, given) = (section.data.feature_ids.clone(), identities(&section.data));
        let (result, compute) = timed(|| Ok(analysis.progress(progress).run(section)?))?;

        let features = places(&ids, &reading.kept_features, &result.data().feature_ids);
        let wells = places(&given, &reading.kept_wells, &identities(result.data()))
            .map(|places| result.wells().iter().map(|&row| places[row]).collect());
        let (analysed, input) =
            (Analysed::Section(Box::new((result, options))), Some((name, reading)));
        let found = Found { analysed, input, seed: run.seed, read, compute };
        Ok((found, features.expect("an analysis keeps its features' ids"), wells))
    })
}

/// Wells' names may repeat, so their coordinates help to tell them apart.
fn identities(data: &SpatialData) -> Vec<(String, [f64; 2])> {
    let points = data.coordinates.outer_iter().map(|point| [point[0], point[1]]);
    data.well_names.iter().cloned().zip(points).collect()
}

/// The place of each of `kept`, if they are a subsequence of `all`, which are at `places`.
fn places<T: PartialEq>(all: &[T], places: &[usize], kept: &[T]) -> Option<Vec<usize>> {
    let mut rest = all.iter().zip(places);
    kept.iter().map(|item| Some(*rest.find(|(other, _)| *other == item)?.1)).collect()
}

/// `cluster` or `topology`.
#[pyfunction]
pub(crate) fn field(
    py: Python<'_>,
    command: &str,
    name: String,
    columns: Columns,
    options: Keywords,
    run: Run,
) -> PyResult<Found> {
    run.call(py, |progress| {
        let parsed = Parsed::new(command, &options)?;
        let options: ClusterOptions = parsed.get()?;
        let shapes = (command == "topology").then(|| parsed.get()).transpose()?;
        let analysis = options.analysis(shapes.as_ref(), run.seed)?;
        let columns: Vec<_> =
            columns.iter().map(|(name, source)| (name.as_str(), source as &dyn Array)).collect();
        let read = |reader: &LocalisationReader| reader.read_columns(&name, &columns);
        let ((Loaded { data, reading }, filter), read) =
            timed(|| options.reading.load(Path::new(""), options.group(), read))?;
        let (result, compute) =
            timed(|| Ok(analysis.filter(filter).progress(progress).run(data)?))?;
        let analysed = Analysed::Field(Box::new((result, options, shapes)));
        Ok(Found { analysed, input: Some((name, reading)), seed: run.seed, read, compute })
    })
}

/// The table `dim,birth,death`.
#[pyfunction]
pub(crate) fn rips(
    py: Python<'_>,
    array: Source,
    format: Option<&str>,
    max_dim: usize,
    max_scale: f64,
    megabytes: Option<usize>,
    run: Run,
) -> PyResult<PackedTable> {
    run.call(py, |progress| {
        let format = format.map(str::parse).transpose()?;
        let reader = format.into_iter().fold(RipsReader::new(), RipsReader::format);
        let limit = megabytes.map(|limit| limit.saturating_mul(1 << 20));
        let rips = limit.into_iter().fold(Rips::new(max_dim), Rips::memory_limit);
        let rips = rips.max_scale(max_scale).progress(progress).check()?;
        Ok(pack_table(rips.compute(&reader.read_array("array", &array)?.data)?.to_table()?))
    })?
}

/// A sample's name and group, and its replicate, pair and batch.
type DesignRow = (String, String, [Option<String>; 3]);

#[pyfunction]
pub(crate) fn compare(
    py: Python<'_>,
    results: Vec<Py<Found>>,
    design: Vec<DesignRow>,
    options: Keywords,
    run: Run,
) -> PyResult<Found> {
    run.call(py, |progress| {
        let options: CompareOptions = Parsed::new("compare", &options)?.get()?;
        let sheet_row = |(name, group, optional): DesignRow| {
            let mut row = SheetRow::new(name, group);
            [row.replicate, row.pair, row.batch] = optional;
            row
        };
        let rows: Vec<_> = design.into_iter().map(sheet_row).collect();
        let sections: Vec<_> = results.iter().flat_map(|found| found.get().section()).collect();
        let fields: Vec<_> = results.iter().flat_map(|found| found.get().field()).collect();
        let samples = match results.len() {
            all if all == sections.len() => Samples::of_sections(&rows, &sections)?,
            all if all == fields.len() => Samples::of_fields(&rows, &fields)?,
            _ => {
                let problem =
                    "the results must all come from coss, or all from cluster or topology";
                return Err(Error::Options(problem.to_owned()));
            }
        };
        let (compared, compute) = timed(|| options.run(&samples, run.seed, progress))?;
        let analysed = Analysed::Comparison {
            found: Box::new((compared, options)),
            names: rows.into_iter().map(|row| row.name).collect(),
            nanometres: sections.is_empty() && fields.iter().all(|f| f.detections.nanometres),
        };
        Ok(Found { analysed, input: None, seed: run.seed, read: Duration::ZERO, compute })
    })
}

/// The table `sections` of these named sections.
#[pyfunction]
pub(crate) fn combine(
    py: Python<'_>,
    results: Vec<(String, Py<Found>)>,
    run: Run,
) -> PyResult<PackedTable> {
    let sample =
        |(name, found): &(String, Py<Found>)| Some(found.get().section()?.sample(name, ""));
    run.call(py, |_| {
        let samples: Vec<_> = results.iter().flat_map(sample).collect();
        Ok(pack_table(CombinedSections::new(&samples)?.to_table()?))
    })?
}
