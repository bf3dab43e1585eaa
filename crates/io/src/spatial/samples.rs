//! Finds the sections in a merged file, so that they are never analysed as one unasked.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use persist_topo_core::Categories;

use super::options::SpatialReader;
use super::overlay::{Geometry, range};
use super::vocabulary::{SAMPLES, is_likely_sample, varies_within_sample};
use super::wells::Wells;
use crate::Reading;
use crate::columns::{ColumnSource, Columns, Rule, Wanted, categories, label};
use crate::error::{Error, Result, shown};
use crate::names;

/// A column with more labels than this is not taken for samples unless its name says so.
const MAX_SAMPLES: usize = 2000;
/// The fewest wells in a section that only its block of rows gives away.
pub(super) const MIN_BLOCK: usize = 10;
/// Tissue whose depth is more than this share of its width is no section.
const MAX_RELATIVE_DEPTH: f64 = 0.25;

/// What a column's name says about whether it holds samples.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Prior {
    /// It does.
    Certain,
    /// It does if its groups overlap.
    Likely,
    /// It does if its groups overlap and are stored one after another, or if wells that nearly
    /// coincide are in different groups.
    Unknown,
}

/// What the format or the coordinates say about the samples.
#[derive(Debug, Default)]
pub(super) struct SampleHints {
    /// A column that the file itself says holds them.
    pub(super) stated: Option<usize>,
    /// The third coordinate.
    pub(super) depth: Option<usize>,
    /// Whether the coordinates span all fields of view, which are then parts of one section.
    pub(super) is_global: bool,
    /// Whether only columns with telling names are examined.
    pub(super) named_only: bool,
}

/// The columns that may tell samples apart: each one's name and place among the wanted columns.
#[derive(Debug, Default)]
pub(super) struct SampleColumns {
    labels: Vec<(Prior, String, usize)>,
    depth: Option<(String, usize)>,
}

/// The samples so far, and the columns that they come from.
struct Partition {
    source: String,
    samples: Categories,
}

impl Partition {
    /// Splits the samples further by `other`. Names are joined only if neither would do alone.
    fn refine(self, other: Self) -> Self {
        let mut known = HashMap::new();
        let mut names = Vec::new();
        let pairs = self.samples.codes.iter().zip(&other.samples.codes);
        let code = |(&a, &b): (&u32, &u32)| {
            *known.entry([a, b]).or_insert_with(|| {
                names.push(format!(
                    "{}/{}",
                    self.samples.names[a as usize], other.samples.names[b as usize]
                ));
                names.len() as u32 - 1
            })
        };
        let codes = pairs.map(code).collect();
        match names.len() {
            count if count == self.samples.names.len() => self,
            count if count == other.samples.names.len() => other,
            _ => Self {
                source: format!("{}/{}", self.source, other.source),
                samples: Categories { names, codes },
            },
        }
    }

    fn add_to(self, so_far: Option<Self>) -> Option<Self> {
        Some(match so_far {
            Some(so_far) => so_far.refine(self),
            None => self,
        })
    }

    /// Whether the labels come in blocks, as they do when files are concatenated.
    fn is_concatenated(&self) -> bool {
        let Categories { names, codes } = &self.samples;
        codes.chunk_by(|a, b| a == b).count() <= 2 * names.len()
            && codes.len() >= MIN_BLOCK * names.len()
    }
}

impl SampleColumns {
    /// `keys` are those of the table's names.
    pub(super) fn find(
        options: &SpatialReader,
        table: &dyn ColumnSource,
        keys: &[String],
        hints: SampleHints,
        wanted: &mut Wanted,
    ) -> Result<Self> {
        let names = table.names();
        if let Some(name) = &options.sample_column {
            let column = names::find(names, name, table.path())?;
            let labels = vec![(Prior::Certain, names[column].clone(), wanted.text(column))];
            return Ok(Self { labels, depth: None });
        }
        let is_free = |&column: &usize| {
            wanted.numbers.iter().all(|&(used, _)| used != column)
                && !options.include.iter().any(|name| names::key(name) == keys[column])
        };
        let prior = |column: usize| match keys[column].as_str() {
            key if SAMPLES.contains(&key) => {
                SAMPLES.iter().position(|&known| known == key).map(|rank| (Prior::Certain, rank))
            }
            key if hints.is_global && (key.starts_with("fov") || hints.stated == Some(column)) => {
                None
            }
            _ if hints.stated == Some(column) => Some((Prior::Certain, SAMPLES.len())),
            key if is_likely_sample(key) => Some((Prior::Likely, 0)),
            key if hints.named_only
                || !table.may_hold_labels(column)
                || varies_within_sample(key) =>
            {
                None
            }
            _ => Some((Prior::Unknown, 0)),
        };
        let mut found: Vec<_> =
            (0..names.len()).filter_map(|column| Some((prior(column)?, column))).collect();
        found.retain(|(_, column)| is_free(column));
        found.sort_unstable();
        let depth = hints.depth.filter(is_free);
        let is_named = |at: usize| at == 0 && found[0].0.0 == Prior::Certain;
        wanted.optional.extend(
            (0..found.len()).filter(|&at| !is_named(at)).map(|at| found[at].1).chain(depth),
        );
        Ok(Self {
            labels: found
                .iter()
                .map(|&((prior, _), c)| (prior, names[c].clone(), wanted.text(c)))
                .collect(),
            depth: depth.map(|column| (names[column].clone(), wanted.number(column, Rule::Finite))),
        })
    }

    /// Adds a column that was read as a feature, but whose values look like labels.
    pub(super) fn add_suspect(&mut self, name: &str, values: &[f64], columns: &mut Columns) {
        self.labels.push((Prior::Unknown, name.to_owned(), columns.texts.len()));
        columns.texts.push(values.iter().map(|&value| label(value)).collect());
    }

    /// Each well's sample, if any column tells.
    pub(super) fn samples(
        &self,
        options: &SpatialReader,
        columns: &mut Columns,
        Wells { coordinates, sites, path, .. }: &Wells,
        reading: &mut Reading,
    ) -> Result<Option<Categories>> {
        let wells = coordinates[0].len();
        let (mut found, mut suspects) = (None, Vec::new());
        for (prior, source, place) in &self.labels {
            let samples = categories(columns.take_texts(*place).iter());
            let (count, is_whole) = (samples.names.len(), samples.codes.len() == wells);
            let partition = Partition { source: source.clone(), samples };
            match prior {
                Prior::Certain if is_whole => found = partition.add_to(found),
                Prior::Unknown if 2 * count > wells => {}
                _ if is_whole && (2..=MAX_SAMPLES).contains(&count) => {
                    suspects.push((*prior, partition))
                }
                _ => {}
            }
        }
        suspects.sort_by_key(|(prior, partition)| (*prior, partition.samples.names.len()));
        let mut geometry = None;
        for (prior, suspect) in suspects {
            let so_far =
                || found.as_ref().map_or_else(|| vec![0; wells], |p| p.samples.codes.clone());
            let layout = geometry
                .get_or_insert_with(|| Geometry::new(coordinates, sites.as_ref(), so_far()));
            let labels = &suspect.samples.codes;
            if layout.close_wells_differ_in(&suspect.samples)
                || ((prior == Prior::Likely || suspect.is_concatenated())
                    && layout.interleaves(labels))
            {
                (found, geometry) = (suspect.add_to(found), None);
            }
        }
        if let Some((source, place)) = &self.depth
            && let Some(depths) =
                columns.take_numbers(*place).valid().ok().filter(|z| z.len() == wells)
        {
            let is_split = found.as_ref().is_some_and(|p| p.samples.names.len() > 1);
            match planes(&depths).or_else(|| if is_split { None } else { slabs(&depths) }) {
                Some(samples) if samples.names.len() > 1 => {
                    found = Partition { source: source.clone(), samples }.add_to(found);
                }
                None if !is_split && options.sample.is_none() => {
                    check_thin(&depths, coordinates, source, path)?
                }
                _ => {}
            }
        }
        Ok(found.map(|Partition { source, samples }| {
            reading.columns.insert("sample", source);
            samples
        }))
    }
}

/// The wells by their depth, if each depth has more wells on average than there are depths.
fn planes(depths: &[f64]) -> Option<Categories> {
    let mut distinct = HashSet::new();
    let are_few = depths
        .iter()
        .all(|z| !distinct.insert(z.to_bits()) || distinct.len().pow(2) <= depths.len());
    are_few.then(|| {
        let labels: Vec<_> = depths.iter().map(|&z| label(z)).collect();
        categories(labels.iter().map(String::as_str))
    })
}

/// The wells by the slab that they lie in, numbered upwards from 1, if wide gaps part the depths.
fn slabs(depths: &[f64]) -> Option<Categories> {
    let mut sorted = depths.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let count = sorted.len();
    let min_gap = range(depths) * (30.0 / count as f64).max(0.04);
    // Outliers make no slab of their own.
    let margin = (count / 100).max(10);
    let gaps =
        (margin..count.saturating_sub(margin)).filter(|&at| sorted[at] - sorted[at - 1] > min_gap);
    let floors: Vec<_> = gaps.map(|at| sorted[at]).collect();
    let names: Vec<_> = (1..=floors.len() + 1).map(|slab| slab.to_string()).collect();
    let slab = |z: &f64| names[floors.partition_point(|floor| floor <= z)].as_str();
    (!floors.is_empty()).then(|| categories(depths.iter().map(slab)))
}

fn check_thin(depths: &[f64], [xs, ys]: &[Vec<f64>; 2], name: &str, path: &Path) -> Result<()> {
    let (depth, width) = (range(depths), range(xs).max(range(ys)));
    if depth <= MAX_RELATIVE_DEPTH * width {
        return Ok(());
    }
    let problem = format!(
        "the wells fill a volume: {} spans {depth:.0} and the section {width:.0}. To analyse \
         their projection, choose the sample `all`",
        shown(name)
    );
    Err(Error::needs(path, problem, "sample"))
}
