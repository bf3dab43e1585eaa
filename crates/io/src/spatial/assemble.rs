//! Joins a matrix to its wells, leaves out what is not wanted, and stores it feature by feature.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use ndarray::Array2;
use persist_topo_core::{
    AnnotatedData, Error as CoreError, LatticeKind, Sites, SparseMatrix, SpatialData,
};
use rayon::prelude::*;

use super::annotations;
use super::options::SpatialReader;
use super::transpose::to_matrix;
use super::wells::Wells;
use crate::Reading;
use crate::columns::{Rule, Texts, categories};
use crate::entries::{Entries, invalid_value};
use crate::error::{At, Error, Result, list, shown};
use crate::names::{key, same_label};

/// A matrix as its file stores it. Every index is in range.
pub(super) struct Counts {
    pub(super) path: PathBuf,
    pub(super) wells: Texts,
    pub(super) names: Vec<String>,
    pub(super) ids: Option<Vec<String>>,
    pub(super) types: Option<Vec<String>>,
    pub(super) chunks: Vec<Entries>,
    /// Whether the outer index is the well.
    pub(super) by_well: bool,
    /// Names that the user may exclude though no feature has them, as they are a table's columns.
    pub(super) columns: Vec<String>,
    /// The wells that only hold what lies between cells.
    pub(super) background: Vec<usize>,
}

pub(super) struct Parts {
    pub(super) counts: Counts,
    pub(super) wells: Wells,
}

impl Counts {
    pub(super) fn new(path: &Path, wells: Texts, names: Vec<String>, chunks: Vec<Entries>) -> Self {
        let path = path.to_owned();
        Self {
            path,
            wells,
            names,
            ids: None,
            types: None,
            chunks,
            by_well: true,
            columns: Vec::new(),
            background: Vec::new(),
        }
    }

    /// Every `(well, feature, value)`.
    fn entries(&self) -> impl Iterator<Item = (usize, usize, f64)> + Clone {
        let by_well = self.by_well;
        self.chunks.iter().flat_map(Entries::runs).flat_map(move |(outer, inner, values)| {
            inner.iter().zip(values).map(move |(&inner, &value)| match by_well {
                true => (outer, inner as usize, value),
                false => (inner as usize, outer, value),
            })
        })
    }

    /// Refuses negative and infinite values, and turns missing ones into 0, giving their number.
    fn clean_values(&mut self) -> Result<usize> {
        let is_bad = |value: f64| value < 0.0 || value == f64::INFINITY;
        let clean = |chunk: &mut Entries| {
            if chunk.values.iter().fold(true, |all, &value| all & Rule::NotNegative.allows(value)) {
                return Some(0);
            }
            let mut missing = 0;
            for value in chunk.values.iter_mut().filter(|value| value.is_nan()) {
                (*value, missing) = (0.0, missing + 1);
            }
            (!chunk.values.iter().any(|&value| is_bad(value))).then_some(missing)
        };
        let missing: Option<usize> = self.chunks.par_iter_mut().map(clean).sum();
        let bad = missing.is_none().then(|| self.entries().find(|entry| is_bad(entry.2)));
        let Some((well, feature, value)) = bad.flatten() else { return Ok(missing.unwrap_or(0)) };
        let (well, feature) = (shown(self.wells.get(well)), shown(&self.names[feature]));
        let problem = format!("well {well}, feature {feature}: {}", invalid_value(value));
        Err(Error::invalid(&self.path, problem))
    }

    fn kept_features(&self, options: &SpatialReader, reading: &mut Reading) -> Result<Vec<usize>> {
        let mut kept: Vec<_> = (0..self.names.len()).collect();
        let keeps_all = options.feature_types.iter().any(|name| name == "all");
        match &self.types {
            Some(types) if !keeps_all => {
                let types = categories(types.iter().map(String::as_str));
                let wanted = self.wanted_types(options, &types.names)?;
                kept.retain(|&feature| wanted[types.codes[feature] as usize]);
                let (used, others): (Vec<_>, Vec<_>) =
                    types.names.into_iter().zip(wanted).partition(|&(_, wanted)| wanted);
                let names = |types: Vec<(String, bool)>| types.into_iter().map(|t| t.0).collect();
                reading.leave_out(
                    "features of other types",
                    self.names.len() - kept.len(),
                    names(others),
                );
                reading.choose("feature type", names(used).join(" + "));
            }
            None if !keeps_all && !options.feature_types.is_empty() => {
                return Err(Error::invalid(
                    &self.path,
                    "the features have no types to choose from",
                ));
            }
            _ => {}
        }
        for name in options.exclude.iter().filter(|name| !self.columns.contains(name)) {
            let is_named = |feature: usize| {
                self.names[feature] == *name
                    || self.ids.as_ref().is_some_and(|ids| ids[feature] == *name)
            };
            if !(0..self.names.len()).any(is_named) {
                return Err(Error::invalid(
                    &self.path,
                    format!("no feature {} to exclude", shown(name)),
                ));
            }
            let before = kept.len();
            kept.retain(|&feature| !is_named(feature));
            reading.leave_out("features excluded by name", before - kept.len(), vec![name.clone()]);
        }
        let controls =
            kept.extract_if(.., |feature| options.leaves_out_control(&self.names[*feature]));
        reading
            .leave_out_named("control features", controls.map(|f| self.names[f].clone()).collect());
        if kept.is_empty() {
            return Err(Error::invalid(&self.path, "there are no features"));
        }
        Ok(kept)
    }

    /// For each of the file's types, whether it is kept.
    fn wanted_types(&self, options: &SpatialReader, types: &[String]) -> Result<Vec<bool>> {
        let chosen = match options.feature_types.as_slice() {
            [] if types.len() < 2 => return Ok(vec![true; types.len()]),
            [] => &["Gene Expression".to_owned()],
            chosen => chosen,
        };
        if let Some(absent) = chosen.iter().find(|c| types.iter().all(|t| key(t) != key(c))) {
            let problem = format!("no feature has the type {}", shown(absent));
            return Err(Error::choose(&self.path, problem, "feature type", types.to_vec()));
        }
        Ok(types.iter().map(|t| chosen.iter().any(|c| key(c) == key(t))).collect())
    }
}

impl Parts {
    pub(super) fn assemble(
        mut self,
        options: &SpatialReader,
        reading: &mut Reading,
    ) -> Result<AnnotatedData> {
        let stored = self.counts.chunks.iter().map(|chunk| chunk.values.len()).sum();
        let path = &self.counts.path;
        CoreError::check_limit("stored values", stored, Entries::LIMIT).at(path)?;
        CoreError::check_limit("wells", self.counts.wells.len(), SparseMatrix::LIMIT).at(path)?;
        reading.missing_values = self.counts.clean_values()?;
        let features = self.counts.kept_features(options, reading)?;
        let kept = self.kept_wells(options, reading)?;

        let Self { counts, mut wells } = self;
        // Visium HD calls its bins `s_008um_00301_00321-1`.
        wells.is_square |= counts.wells.get(0).starts_with("s_0") || reading.format == "Visium HD";
        if wells.sites.is_none() {
            reading.columns.retain(|role, _| !role.starts_with("site"));
        }
        let shape = [counts.wells.len(), counts.names.len()];
        let places: Vec<_> = kept.iter().map(|&(well, _)| well).collect();
        let kept_axes = [&places[..], &features];
        let matrix = to_matrix(counts.chunks, counts.by_well, shape, kept_axes, &counts.path)?;
        let pick = |all: &[String]| features.iter().map(|&f| all[f].clone()).collect::<Vec<_>>();
        let data = SpatialData {
            coordinates: Array2::from_shape_fn((kept.len(), 2), |(well, axis)| {
                wells.coordinates[axis][kept[well].1]
            }),
            sites: sites(&wells, &kept),
            well_names: kept.iter().map(|&(well, _)| counts.wells.get(well).to_owned()).collect(),
            feature_names: pick(&counts.names),
            feature_ids: Vec::new(),
            matrix,
        };
        let ids = pick(counts.ids.as_ref().unwrap_or(&counts.names));
        let mut section = AnnotatedData::from(data.with_feature_ids(ids)?);
        if !options.columns.is_empty() {
            let (rows, names): (Vec<_>, _) =
                (kept.iter().map(|&(_, row)| row).collect(), &section.data.well_names);
            section.columns = annotations::gather(options, &wells, &rows, names, reading)?;
        }
        (reading.kept_wells, reading.kept_features) = (places, features);
        Ok(section)
    }

    /// Each well to keep: its place in the matrix, and among the positions.
    fn kept_wells(
        &self,
        options: &SpatialReader,
        reading: &mut Reading,
    ) -> Result<Vec<(usize, usize)>> {
        let mut kept = match &self.wells.names {
            Some(names) => self.join(names, reading)?,
            None => (0..self.counts.wells.len()).map(|well| (well, well)).collect(),
        };
        if let Some(in_tissue) = self.wells.in_tissue.as_ref().filter(|_| !options.all_wells) {
            let before = kept.len();
            kept.retain(|&(_, row)| in_tissue[row]);
            reading.leave_out("wells outside the tissue", before - kept.len(), Vec::new());
            if kept.is_empty() && before > 0 {
                return Err(Error::needs(
                    &self.wells.path,
                    "`in_tissue` is 0 for every well",
                    "all wells",
                ));
            }
        }
        self.keep_one_sample(&mut kept, options, reading)?;
        if kept.is_empty() {
            return Err(Error::invalid(&self.counts.path, "there are no wells"));
        }
        Ok(kept)
    }

    fn join(&self, names: &Texts, reading: &mut Reading) -> Result<Vec<(usize, usize)>> {
        let twice = |path: &Path, name: &str| {
            Error::invalid(path, format!("the well {} is listed twice", shown(name)))
        };
        let wells = &self.counts.wells;
        let mut places = HashMap::with_capacity(wells.len());
        for (well, name) in wells.iter().enumerate() {
            if places.insert(name, well).is_some() {
                return Err(twice(&self.counts.path, name));
            }
        }
        let mut rows = vec![None; wells.len()];
        for (row, name) in names.iter().enumerate() {
            if places.get(name).is_some_and(|&well| rows[well].replace(row).is_some()) {
                return Err(twice(&self.wells.path, name));
            }
        }
        let background = &self.counts.background;
        background.iter().for_each(|&well| rows[well] = None);
        let joined: Vec<_> =
            rows.iter().enumerate().filter_map(|(well, row)| Some((well, (*row)?))).collect();
        if joined.len() < wells.len() {
            let mut has_counts = vec![false; wells.len()];
            self.counts.entries().for_each(|(well, _, value)| has_counts[well] |= value != 0.0);
            background.iter().for_each(|&well| has_counts[well] = false);
            let lost = (0..wells.len()).filter(|&well| has_counts[well] && rows[well].is_none());
            let lost: Vec<_> = lost.map(|well| wells.get(well)).collect();
            if !lost.is_empty() {
                let (count, all, some) =
                    (lost.len(), wells.len(), list(&lost[..lost.len().min(3)]));
                let problem = format!(
                    "{count} of the {all} barcodes in {} have counts but no position, such as {some}",
                    self.counts.path.display()
                );
                return Err(Error::invalid(&self.wells.path, problem));
            }
        }
        reading.leave_out("rows of transcripts in no cell", background.len(), Vec::new());
        let empty = wells.len() - joined.len() - background.len();
        reading.leave_out("empty wells with no position", empty, Vec::new());
        reading.leave_out(
            "positions that are not in the matrix",
            names.len() - joined.len(),
            Vec::new(),
        );
        Ok(joined)
    }

    fn keep_one_sample(
        &self,
        kept: &mut Vec<(usize, usize)>,
        options: &SpatialReader,
        reading: &mut Reading,
    ) -> Result<()> {
        let path = &self.wells.path;
        let Some(samples) = &self.wells.samples else {
            return match options.sample.as_deref() {
                None | Some("all") if options.sample_column.is_none() => Ok(()),
                _ => Err(Error::needs(
                    path,
                    "no column is known to hold samples; name it",
                    "sample column",
                )),
            };
        };
        let sample_of = |row: usize| samples.names[samples.codes[row] as usize].as_str();
        let names = categories(kept.iter().map(|&(_, row)| sample_of(row))).names;
        let column = shown(reading.columns.get("sample").map_or("", String::as_str));
        let Some(wanted) = &options.sample else {
            if names.len() < 2 {
                return Ok(());
            }
            let problem =
                format!("column {column} has {} samples (`all` keeps them together)", names.len());
            return Err(Error::choose(path, problem, "sample", names));
        };
        if wanted == "all" && !names.contains(wanted) {
            reading.choose("sample", wanted);
            return Ok(());
        }
        let exact = names.iter().find(|name| *name == wanted);
        let Some(sample) = exact.or_else(|| names.iter().find(|name| same_label(name, wanted)))
        else {
            let problem = format!("column {column} has no sample {}", shown(wanted));
            return Err(Error::choose(path, problem, "sample", names));
        };
        let before = kept.len();
        kept.retain(|&(_, row)| sample_of(row) == sample);
        reading.choose("sample", sample);
        reading.leave_out("wells of other samples", before - kept.len(), Vec::new());
        Ok(())
    }
}

fn sites(wells: &Wells, kept: &[(usize, usize)]) -> Option<Sites> {
    let [columns, rows] = wells.sites.as_ref()?;
    // Every listed position counts: a few wells of a square lattice may be a checkerboard by chance.
    let mut parities = columns.iter().zip(rows).map(|(column, row)| (column + row) as i64 & 1);
    let first = parities.next()?;
    let is_hexagonal = !wells.is_square && parities.all(|parity| parity == first);
    Some(Sites {
        kind: if is_hexagonal { LatticeKind::Hexagonal } else { LatticeKind::Square },
        positions: kept.iter().map(|&(_, at)| [columns[at] as i32, rows[at] as i32]).collect(),
    })
}
