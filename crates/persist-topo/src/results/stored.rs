//! Stored folders as samples to compare.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde_json::Value;

use super::samples::{field_in, section_in};
use super::summary::from_json;
use super::{ResultWriter, Samples};
use crate::io::{self, SheetRow, StoredResults, read_sample_sheet};
use crate::smlm::FieldSample;
use crate::svg::Sample;
use crate::topo_core::Parameters;
use crate::{Error, Result};

/// Options that belong to one sample, or leave its numbers as they are.
const FREE_TO_DIFFER: &[&str] = &[
    "annotate",
    "render",
    "scales",
    "region_unit",
    "feature",
    "draw",
    "sample",
    "each_sample",
    "positions",
    "encoding",
    "region",
    "rectangle",
    "field_size",
    "annotations",
    "micrometres_per_unit",
];
/// Automatic choices that bear on the numbers as parameters do.
const CHOSEN: &[&str] = &["normalisation", "radius", "prominence", "persistence", "max_dim"];

/// A finished result folder; see [the module](super) for an example.
#[derive(Debug, Clone)]
pub struct StoredRun(StoredResults);

impl StoredRun {
    /// Opens a folder that any release wrote.
    ///
    /// # Errors
    /// If it is unfinished or damaged, or a later release wrote it in a newer format.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        Ok(Self(StoredResults::open(folder)?))
    }

    /// Its summary and tables.
    pub fn files(&self) -> &StoredResults {
        &self.0
    }

    /// The command that wrote it, such as `coss`.
    pub fn command(&self) -> &str {
        self.0.summary()["command"].as_str().unwrap_or_default()
    }

    /// Whether its lengths are known to be nanometres.
    pub fn is_in_nanometres(&self) -> bool {
        self.0.summary()["nanometres"] == true || self.0.summary()["input"]["nanometres"] == true
    }

    /// The settings that bear on its numbers, with those that were chosen automatically filled in.
    pub fn parameters(&self) -> Parameters {
        let summary = self.0.summary();
        let fields = |key: &str| summary[key].as_object().into_iter().flatten();
        let given =
            fields("parameters").filter(|(name, _)| !FREE_TO_DIFFER.contains(&name.as_str()));
        let chosen = fields("choices")
            .filter(|(name, value)| CHOSEN.contains(&name.as_str()) && !value.is_null());
        let unit = fields("input").filter(|(name, _)| *name == "nanometres");
        let all = given.chain(chosen).chain(unit);
        all.fold(Parameters::default(), |all, (name, value)| all.with(name, from_json(value)))
    }

    /// The results of `coss`, as a member of a cohort.
    ///
    /// # Errors
    /// If another command wrote the folder, it is stale, or its table of features is damaged.
    pub fn section(&self, name: &str, group: &str) -> Result<Sample> {
        self.check_comparable(&["coss"])?;
        let features = self.0.table("features.csv", &["feature", "id"])?;
        // Format 1 has no `coss_wells`: CoSS was always taken on the wells themselves.
        let wells = self.number("coss_wells").or_else(|_| self.number("wells"))? as usize;
        let depth = self.number("depth")?;
        let mut sample =
            Sample::new(name, group, wells, depth, &features)?.parameters(self.parameters());
        if self.has("effects.csv") {
            sample = sample.with_effects(&self.0.table("effects.csv", &["id"])?)?;
        }
        Ok(self
            .number("micrometres_per_unit")
            .into_iter()
            .fold(sample, Sample::micrometres_per_unit))
    }

    /// The results of `cluster` or `topology`, as a member of an experiment.
    ///
    /// # Errors
    /// If another command wrote the folder, it is stale, or its table of clusters is damaged.
    pub fn field(&self, name: &str, group: &str) -> Result<FieldSample> {
        self.check_comparable(&["cluster", "topology"])?;
        let clusters = self.0.table("clusters.csv", &["cluster"])?;
        let mut sample = FieldSample::new(name, group, &clusters)?.parameters(self.parameters());
        let number = |key: &str| self.0.summary()[key].as_f64();
        sample = number("detections")
            .into_iter()
            .fold(sample, |sample, n| sample.detections(n as usize));
        sample = number("area")
            .into_iter()
            .fold(sample, |sample, a| sample.area(a, self.is_in_nanometres()));
        sample = number("blinking").into_iter().fold(sample, FieldSample::blinking);
        if self.has("bars.csv") {
            sample = sample.bars(&self.0.table("bars.csv", &["cluster"])?)?;
        }
        for name in ["shape_radial.csv", "radial.csv"].into_iter().filter(|name| self.has(name)) {
            sample = sample.profiles(&self.0.table(name, &["shape"])?)?;
        }
        Ok(sample)
    }

    fn check_comparable(&self, allowed: &[&str]) -> Result<()> {
        self.0.check_current()?;
        if allowed.contains(&self.command()) {
            return Ok(());
        }
        Err(self.invalid(format!(
            "the folders must all come from coss, or all from cluster or topology, but this is from {:?}",
            self.command()
        )))
    }

    fn has(&self, name: &str) -> bool {
        self.0.summary()["files"].as_array().into_iter().flatten().any(|file| file == name)
    }

    fn number(&self, key: &str) -> Result<f64> {
        let number = self.0.summary().get(key).and_then(Value::as_f64);
        number.ok_or_else(|| self.invalid(format!("summary.json has no `{key}`")))
    }

    fn invalid(&self, problem: String) -> Error {
        io::Error::Invalid { path: self.0.path().to_owned(), problem }.into()
    }
}

/// The result folders that a sample sheet lists.
///
/// ```no_run
/// use persist_topo::prelude::*;
/// use persist_topo::results::Experiment;
/// use persist_topo::svg::Cohort;
///
/// let samples = Experiment::open("sheet.csv", None)?.sections()?;
/// Cohort::new().compare(&samples)?.save("compared")?;
/// # Ok::<(), persist_topo::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Experiment {
    sheet: PathBuf,
    samples: Vec<(SheetRow, StoredRun)>,
}

impl Experiment {
    /// Reads a sheet with [`read_sample_sheet`], and opens each of its folders.
    ///
    /// # Errors
    /// If the sheet or one of the folders cannot be read.
    pub fn open(sheet: impl AsRef<Path>, encoding: Option<&str>) -> Result<Self> {
        let rows = read_sample_sheet(&sheet, encoding)?;
        let open = |row: SheetRow| StoredRun::open(&row.path).map(|run| (row, run));
        let samples = rows.into_iter().map(open).collect::<Result<_>>()?;
        Ok(Self { sheet: sheet.as_ref().to_owned(), samples })
    }

    /// Each row of the sheet, with its folder. There is at least one.
    pub fn samples(&self) -> &[(SheetRow, StoredRun)] {
        &self.samples
    }

    /// Records the samples and their unit in a comparison's folder, and protects the sheet and the
    /// samples' own folders from it.
    ///
    /// # Errors
    /// If the record cannot be written as JSON.
    pub fn describe(&self, writer: &mut ResultWriter) -> Result<()> {
        let summaries = self.samples.iter().map(|(row, _)| row.path.join("summary.json"));
        writer.protect(summaries.chain([self.sheet.clone()]));
        writer.nanometres(self.samples.iter().all(|(_, run)| run.is_in_nanometres()));
        writer.record("samples", self.samples.iter().map(|(row, _)| &row.name).collect::<Vec<_>>())
    }

    /// Whether the first folder holds a tissue section, rather than a field of localisations.
    pub fn has_sections(&self) -> bool {
        self.samples[0].1.command() == "coss"
    }

    /// The samples, for [`Cohort::compare`](crate::svg::Cohort::compare).
    ///
    /// # Errors
    /// As [`StoredRun::section`], naming the first sample that fails.
    pub fn sections(&self) -> Result<Vec<Sample>> {
        self.read_each(|row, run| Ok(section_in(row, run.section(&row.name, &row.group)?)))
    }

    /// The samples, for [`Comparison::between`](crate::smlm::Comparison::between).
    ///
    /// # Errors
    /// As [`StoredRun::field`], naming the first sample that fails.
    pub fn fields(&self) -> Result<Vec<FieldSample>> {
        self.read_each(|row, run| Ok(field_in(row, run.field(&row.name, &row.group)?)))
    }

    /// The [`sections`](Self::sections) or the [`fields`](Self::fields), whichever the folders hold.
    ///
    /// # Errors
    /// As those.
    pub fn load(&self) -> Result<Samples> {
        match self.has_sections() {
            true => self.sections().map(Samples::Sections),
            false => self.fields().map(Samples::Fields),
        }
    }

    fn read_each<T: Send>(&self, read: fn(&SheetRow, &StoredRun) -> Result<T>) -> Result<Vec<T>> {
        let named = |(row, run): &(SheetRow, StoredRun)| {
            read(row, run)
                .map_err(|cause| Error::Sample { name: row.name.clone(), cause: cause.into() })
        };
        // Collected whole, so that the error is the first in the sheet and not the first in time.
        self.samples.par_iter().map(named).collect::<Vec<_>>().into_iter().collect()
    }
}
