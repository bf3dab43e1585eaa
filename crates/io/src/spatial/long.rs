//! Long tables: a row for each molecule, or for each feature at each position. Stereo-seq's GEM
//! files and the transcripts of Xenium, MERSCOPE and CosMx are of this kind.

use persist_topo_core::{Categories, Error as CoreError, SparseMatrix};
use rayon::prelude::*;

use super::assemble::{Counts, Parts};
use super::options::SpatialReader;
use super::vocabulary::is_metadata;
use super::well_columns::{Stated, WellColumns};
use super::wells::Wells;
use crate::Reading;
use crate::columns::{ColumnSource, Rule, Texts, Wanted, categories};
use crate::entries::{Entries, are_whole};
use crate::error::{At, Error, Result, shown};
use crate::memory::check_memory;
use crate::names::{self, key};

/// The keys of the columns that name a row's feature, best first.
const FEATURES: &str =
    "genename featurename gene genes genesymbol symbol target feature geneid featureid";
const COUNTS: &str = "midcount midcounts umicount umicounts count counts umi umis value expression";
const GEM: &str = "Stereo-seq GEM";
/// A column that only one platform's long table has, and that table's name.
const SIGNATURES: [(&str, &str); 5] = [
    ("midcount", GEM),
    ("midcounts", GEM),
    ("qv", "Xenium transcripts"),
    ("barcodeid", "MERSCOPE transcripts"),
    ("cellcomp", "CosMx transcripts"),
];
/// With more columns of unexplained numbers than this, those are the features.
const MAX_OTHER_COLUMNS: usize = 5;
/// The threshold of Xenium's own matrices.
const DEFAULT_MIN_QUALITY: f64 = 20.0;
/// What a row takes while it is sorted, and as a well of its own with a name.
const BYTES_PER_ROW: usize = 150;

/// The columns that make a table a long one.
pub(super) struct LongColumns {
    format: &'static str,
    name: usize,
    id: Option<usize>,
    count: Option<usize>,
    quality: Option<usize>,
}

impl LongColumns {
    /// `None` if the table is wide.
    pub(super) fn find(options: &SpatialReader, table: &dyn ColumnSource) -> Result<Option<Self>> {
        const MAX_WIDTH: usize = 100;
        let (names, path) = (table.names(), table.path());
        let chosen = options
            .feature_column
            .as_ref()
            .map(|name| names::find(names, name, path))
            .transpose()?;
        if chosen.is_none() && (names.len() > MAX_WIDTH || !options.is_header(names)) {
            return Ok(None);
        }
        let keys: Vec<_> = names.iter().map(|name| key(name)).collect();
        let is_kept = |&c: &usize| !options.exclude.iter().any(|name| key(name) == keys[c]);
        let first_of = |known: &str, accepts: &dyn Fn(usize) -> bool| {
            known.split(' ').find_map(|wanted| {
                (0..keys.len()).filter(is_kept).find(|&c| keys[c] == wanted && accepts(c))
            })
        };
        let platform = SIGNATURES.iter().find(|(column, _)| keys.iter().any(|key| key == column));
        let is_label = |column| platform.is_some() || table.is_text(column);
        let is_number = |column| !table.is_text(column);
        let Some(name) = chosen.or_else(|| first_of(FEATURES, &is_label)) else {
            let texts = (0..names.len()).filter(is_kept).filter(|&column| table.is_text(column));
            let texts: Vec<_> = texts.map(|column| names[column].clone()).collect();
            let Some((_, format)) = platform.filter(|_| !texts.is_empty()) else { return Ok(None) };
            let problem =
                format!("this looks like {format}, but no column is known to name the genes");
            return Err(Error::choose(path, problem, "feature column", texts));
        };
        let id = first_of("geneid featureid", &|column| column != name);
        let count = match options.count_column.as_deref() {
            Some("none") => None,
            Some(name) => Some(names::find(names, name, path)?),
            None => first_of(COUNTS, &is_number),
        };
        let is_other = |&c: &usize| {
            ![Some(name), id, count].contains(&Some(c)) && is_number(c) && !is_metadata(&names[c])
        };
        let others: Vec<_> = (0..names.len()).filter(is_kept).filter(is_other).collect();
        if platform.is_none() && options.count_column.is_none() {
            if chosen.is_none() && others.len() > MAX_OTHER_COLUMNS {
                return Ok(None);
            }
            if count.is_none() && !others.is_empty() {
                let problem = format!(
                    "column {} names a feature in each row (exclude it if the table is wide), but \
                     it is not clear which column counts it",
                    shown(&names[name])
                );
                let columns = others.iter().map(|&c| names[c].clone()).chain(["none".to_owned()]);
                return Err(Error::choose(path, problem, "count column", columns.collect()));
            }
        }
        let format = platform.map_or("long table", |&(_, format)| format);
        Ok(Some(Self { format, name, id, count, quality: first_of("qv", &is_number) }))
    }

    /// Rows at one position are one well, named by its first row from 1. Wells are in order of `y`, then `x`.
    pub(super) fn read(
        &self,
        options: &SpatialReader,
        table: &mut dyn ColumnSource,
        reading: &mut Reading,
    ) -> Result<Parts> {
        reading.format = self.format;
        let path = table.path().to_owned();
        let mut wanted = Wanted::default();
        let stated = Stated { are_molecules: true, ..Stated::default() };
        let plan = WellColumns::find(options, table, stated, &mut wanted, reading)?;
        plan.require_coordinates(table)?;
        let mut record = |role, column: usize| {
            reading.columns.insert(role, table.names()[column].clone());
            column
        };
        let name = wanted.text(record("feature", self.name));
        wanted.filled.push(self.id.unwrap_or(self.name));
        let id = self.id.map(|column| wanted.text(record("feature id", column)));
        let count =
            self.count.map(|column| wanted.number(record("count", column), Rule::NotNegative));
        let quality =
            self.quality.map(|column| wanted.number(record("quality", column), Rule::Finite));
        let used = |column: &usize| !wanted.optional.contains(column) && wanted.contains(*column);
        let unused = (0..table.names().len()).filter(|column| !used(column));
        let unused =
            unused.map(|column| table.names()[column].clone()).filter(|name| !name.is_empty());
        reading.leave_out_named("columns not used", unused.collect());

        let mut columns = table.read(&wanted)?;
        let rows = plan.wells(options, &mut columns, &path, reading)?;
        let is_on_chip = rows.coordinates.iter().all(|axis| are_whole(axis));
        if self.format == GEM && !is_on_chip && options.coordinates.is_none() {
            let problem = "a GEM file's coordinates are whole numbers, so a point in these may group \
                           thousands; remove it or, if they do have fractions, name the x and y columns";
            return Err(Error::needs(&path, problem, "x column"));
        }
        let (features, names) =
            features(columns.take_texts(name), id.map(|place| columns.take_texts(place)));
        let mut numbers = |place: Option<usize>| {
            place.map(|place| columns.take_numbers(place).valid()).transpose()
        };
        let (counts, qualities) = (numbers(count)?, numbers(quality)?);
        CoreError::check_limit("rows", features.codes.len(), Entries::LIMIT).at(&path)?;
        check_memory(&path, features.codes.len() * BYTES_PER_ROW)?;

        let mut kept: Vec<u32> = (0..features.codes.len() as u32).collect();
        if let Some(qualities) = qualities {
            let threshold = options.min_quality.unwrap_or(DEFAULT_MIN_QUALITY);
            kept.retain(|&row| qualities[row as usize] >= threshold);
            reading.choose("minimum quality", threshold);
            reading.leave_out(
                "transcripts of low quality",
                qualities.len() - kept.len(),
                Vec::new(),
            );
            if kept.is_empty() && !qualities.is_empty() {
                let problem = format!("no transcript has a quality of {threshold} or more");
                return Err(Error::needs(&path, problem, "min quality"));
            }
        }
        // A position that has only controls is not to become an empty well.
        let is_control: Vec<_> =
            names.iter().map(|name| options.leaves_out_control(name)).collect();
        kept.retain(|&row| !is_control[features.codes[row as usize] as usize]);

        let (firsts, entries) = sum_by_position(&rows, &kept, &features.codes, counts.as_deref());
        CoreError::check_limit("wells", firsts.len(), SparseMatrix::LIMIT).at(&path)?;
        let mut well_names = Texts::default();
        firsts.iter().for_each(|&row| well_names.push(itoa::Buffer::new().format(row + 1)));
        let counts = Counts {
            ids: Some(features.names),
            ..Counts::new(&path, well_names, names, vec![entries])
        };
        Ok(Parts {
            counts: Counts { columns: table.names().to_vec(), ..counts },
            wells: rows.select(&firsts),
        })
    }
}

/// Each row's feature, told apart by its id if there is one, and each feature's name.
fn features(names: Texts, ids: Option<Texts>) -> (Categories, Vec<String>) {
    let features = categories(ids.as_ref().unwrap_or(&names).iter());
    let mut own = Vec::with_capacity(features.names.len());
    for (name, &code) in names.iter().zip(&features.codes) {
        if code as usize == own.len() {
            own.push(
                if name.is_empty() { &features.names[code as usize] } else { name }.to_owned(),
            );
        }
    }
    (features, own)
}

/// The first row at each position of each sample, and the entries of those wells.
fn sum_by_position(
    rows: &Wells,
    kept: &[u32],
    features: &[u32],
    counts: Option<&[f64]>,
) -> (Vec<usize>, Entries) {
    let [xs, ys] = &rows.coordinates;
    let sample = |row: usize| rows.samples.as_ref().map_or(0, |samples| samples.codes[row]);
    // Adding 0 turns -0 into 0.
    let place =
        |&row: &u32| (sample(row as usize), ys[row as usize] + 0.0, xs[row as usize] + 0.0, row);
    let mut places: Vec<_> = kept.par_iter().map(place).collect();
    places.par_sort_unstable_by(|a, b| {
        a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)).then(a.2.total_cmp(&b.2)).then(a.3.cmp(&b.3))
    });
    let (mut firsts, mut entries) = (Vec::new(), Entries::default());
    for well in places.chunk_by(|a, b| (a.0, a.1, a.2) == (b.0, b.1, b.2)) {
        for row in well.iter().map(|place| place.3 as usize) {
            entries.push(features[row] as usize, counts.map_or(1.0, |counts| counts[row]));
        }
        entries.end_run(firsts.len());
        firsts.push(well[0].3 as usize);
    }
    (firsts, entries)
}
