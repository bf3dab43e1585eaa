//! Finds the matrix and the positions in a platform's output folder.
//!
//! Files are known by the ends of their names, because GEO puts an accession number before them.

use std::path::{Path, PathBuf};

use super::options::SpatialReader;
use crate::Reading;
use crate::error::{At, Error, Result, list};

/// The names of positions files, best first.
const POSITIONS: [&str; 10] = [
    "tissue_positions.csv",
    "tissue_positions_list.csv",
    "tissue_positions_list.txt",
    "tissue_positions.parquet",
    "cells.csv",
    "cells.parquet",
    "cell_metadata.csv",
    "metadata_file.csv",
    "positions.csv",
    "positions.tsv",
];

/// The matrices that are text tables with their positions beside them, and their platforms.
const TABLES: [(&str, &str); 2] = [("cell_by_gene.csv", "MERSCOPE"), ("exprMat_file.csv", "CosMx")];
/// Space Ranger's matrix of segmented cells, after `filtered_` or `raw_`, and their outlines.
const CELL_MATRIX: &str = "feature_cell_matrix";
const CELL_OUTLINES: &str = "cell_segmentations.geojson";

/// A folder's entries in order of name, each with its name less any `.gz`.
struct Listing(Vec<(String, PathBuf)>);

impl Listing {
    /// A folder that is not there lists nothing.
    fn of(folder: &Path) -> Result<Self> {
        let here = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
        let mut entries = Vec::new();
        if here.is_dir() {
            for entry in here.read_dir().at(here)? {
                let path = folder.join(entry.at(here)?.file_name());
                entries.push((plain_name(&path), path));
            }
        }
        // macOS leaves a `._name` beside each file in an archive.
        entries.retain(|(name, _)| !name.starts_with('.'));
        entries.sort();
        entries.dedup_by(|gzipped, plain| gzipped.0 == plain.0);
        Ok(Self(entries))
    }

    /// The entries whose names end in `ending` as a word, each with what comes before it.
    fn ending(&self, ending: &str) -> Vec<(&str, &PathBuf)> {
        let all = self.0.iter().filter_map(|(name, path)| Some((name.strip_suffix(ending)?, path)));
        all.filter(|(prefix, _)| !prefix.ends_with(char::is_alphanumeric)).collect()
    }

    /// The file with one of these endings that belongs to the matrix called `matrix`: its prefix
    /// is the longest that starts that name.
    fn partner(&self, matrix: &str, endings: &[&str]) -> Option<PathBuf> {
        let all = endings.iter().flat_map(|ending| self.ending(ending));
        let fitting =
            all.filter(|(prefix, _)| matrix.starts_with(prefix.trim_end_matches("spatial_")));
        fitting.rev().max_by_key(|(prefix, _)| prefix.len()).map(|(_, path)| path.clone())
    }
}

fn plain_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.strip_suffix(".gz").unwrap_or(&name).to_owned()
}

/// The platform whose table of counts has this file's name.
pub(super) fn platform_of(table: &Path) -> Option<&'static str> {
    let name = plain_name(table);
    TABLES.iter().find(|(ending, _)| name.ends_with(ending)).map(|&(_, platform)| platform)
}

/// The matrix file in a folder.
pub(super) fn find(
    options: &SpatialReader,
    folder: &Path,
    reading: &mut Reading,
) -> Result<PathBuf> {
    let mut folder = folder.to_owned();
    for inner in ["outs", "binned_outputs", "segmented_outputs"] {
        if folder.join(inner).is_dir() {
            folder.push(inner);
        }
    }
    if let Some(bins) = choose_bins(options, &folder, reading)? {
        folder = bins;
    }
    let listing = Listing::of(&folder)?;
    let kinds = match options.layer.as_deref() {
        Some("filtered") => &["filtered"][..],
        Some("raw") => &["raw"],
        _ if options.all_wells => &["raw", "filtered"],
        _ => &["filtered", "raw"],
    };
    for kind in kinds {
        for stem in ["feature_bc_matrix", "gene_bc_matrices", "gene_bc_matrices_h5", CELL_MATRIX] {
            if let Some(matrix) = matrix_called(&listing, &format!("{kind}_{stem}"), &folder)? {
                if reading.format.is_empty() {
                    reading.format = "Space Ranger";
                }
                reading.choose("layer", kind);
                return Ok(matrix);
            }
        }
    }
    if let Some(matrix) = matrix_called(&listing, "cell_feature_matrix", &folder)? {
        reading.format = "Xenium";
        return Ok(matrix);
    }
    for (ending, _) in TABLES {
        if let Some(matrix) = only(&listing, ending, &folder)? {
            return Ok(matrix);
        }
    }
    match only(&listing, "matrix.mtx", &folder)? {
        Some(matrix) => Ok(matrix),
        None => {
            let problem = format!(
                "no {} matrix was found: expected `{}_feature_bc_matrix` as a folder or `.h5`, or \
                 `matrix.mtx`. For any other format, give the file itself",
                kinds.join(" or "),
                kinds[0]
            );
            Err(Error::invalid(&folder, problem))
        }
    }
}

/// The one entry with this ending. Several mean that the folder holds several samples.
fn only(listing: &Listing, ending: &str, folder: &Path) -> Result<Option<PathBuf>> {
    match listing.ending(ending)[..] {
        [] => Ok(None),
        [(_, path)] | [("", path), ..] => Ok(Some(path.clone())),
        ref several => {
            let names = several.iter().map(|(_, path)| path.file_name().unwrap_or_default());
            let names = list(&names.map(|name| name.to_string_lossy()).collect::<Vec<_>>());
            let problem = format!(
                "the folder holds several matrices; give one of them in its place: {names}"
            );
            Err(Error::invalid(folder, problem))
        }
    }
}

/// `stem.h5`, or the Matrix Market file in the folder `stem`.
fn matrix_called(listing: &Listing, stem: &str, folder: &Path) -> Result<Option<PathBuf>> {
    let h5 = only(listing, &format!("{stem}.h5"), folder)?;
    if h5.is_some() && cfg!(feature = "hdf5") {
        return Ok(h5);
    }
    let Some(mut inner) = only(listing, stem, folder)? else { return Ok(h5) };
    // Cell Ranger 2 adds a folder for the genome.
    if let [(_, genome)] = &Listing::of(&inner)?.0[..]
        && genome.is_dir()
    {
        inner = genome.clone();
    }
    Ok(only(&Listing::of(&inner)?, "matrix.mtx", &inner)?.or(h5))
}

/// The Visium HD folder of the chosen bin size, if this folder holds such folders.
fn choose_bins(
    options: &SpatialReader,
    folder: &Path,
    reading: &mut Reading,
) -> Result<Option<PathBuf>> {
    let size = |name: &str| name.strip_prefix("square_")?.strip_suffix("um")?.parse::<u32>().ok();
    let entries = match size(&plain_name(folder)) {
        Some(_) => vec![(plain_name(folder), folder.to_owned())],
        None => Listing::of(folder)?.0,
    };
    let sizes: Vec<_> =
        entries.into_iter().filter_map(|(name, path)| Some((size(&name)?, path))).collect();
    let chosen = match (options.bin_size, &sizes[..]) {
        (_, []) => return Ok(None),
        (None, [only]) => Ok(only),
        (None, _) if folder.with_file_name("segmented_outputs").is_dir() => Err(
            "there are several bin sizes (in um); for cells, give the folder `segmented_outputs`"
                .to_owned(),
        ),
        (None, _) => Err("there are several bin sizes (in um)".to_owned()),
        (Some(wanted), _) => {
            sizes.iter().find(|(size, _)| *size == wanted).ok_or(format!("no bins are {wanted} um"))
        }
    };
    let (size, path) = chosen.map_err(|problem| {
        Error::choose(folder, problem, "bin size", sizes.iter().map(|s| s.0.to_string()).collect())
    })?;
    reading.format = "Visium HD";
    reading.choose("bin size", format!("{size} um"));
    Ok(Some(path.clone()))
}

/// The file with this ending that goes with a positions file.
pub(super) fn beside(positions: &Path, ending: &str) -> Result<Option<PathBuf>> {
    let listing = Listing::of(positions.parent().unwrap_or(positions))?;
    Ok(listing.partner(&plain_name(positions), &[ending]))
}

/// The lists of features and of barcodes that go with a Matrix Market file.
pub(super) fn lists_beside(matrix: &Path) -> Result<[PathBuf; 2]> {
    let listing = Listing::of(matrix.parent().unwrap_or(matrix))?;
    let find = |endings: &[&str]| {
        listing.partner(&plain_name(matrix), endings).ok_or_else(|| {
            Error::invalid(matrix, format!("there is no `{}` beside the matrix", endings[0]))
        })
    };
    Ok([
        find(&["features.tsv", "genes.tsv", "features.txt", "genes.txt"])?,
        find(&["barcodes.tsv", "barcodes.txt"])?,
    ])
}

/// The positions file beside a matrix or in `spatial`; for an mtx folder, also beside that folder.
pub(super) fn positions_near(matrix: &Path) -> Result<PathBuf> {
    let absolute = std::path::absolute(matrix).at(matrix)?;
    let levels = match absolute.ancestors().nth(2).map(plain_name) {
        _ if !plain_name(matrix).ends_with(".mtx") => 1,
        Some(above_genome) if above_genome.ends_with("gene_bc_matrices") => 3,
        _ => 2,
    };
    // Paths stay as the user wrote them, as far up as they go.
    let written = matrix.ancestors().skip(1);
    let folders = written.chain(absolute.ancestors().skip(matrix.ancestors().count()));
    for (folder, owner) in folders.zip(absolute.ancestors().map(plain_name)).take(levels) {
        let listing = Listing::of(folder)?;
        let spatial =
            listing.partner(&owner, &["spatial"]).map(|path| Listing::of(&path)).transpose()?;
        let mut listings = spatial.iter().chain([&listing]);
        let endings = if owner.contains(CELL_MATRIX) { &[CELL_OUTLINES][..] } else { &POSITIONS };
        if let Some(path) = listings.find_map(|listing| listing.partner(&owner, endings)) {
            return Ok(path);
        }
    }
    let example = match platform_of(matrix) {
        Some("CosMx") => "metadata_file.csv",
        Some(_) => "cell_metadata.csv",
        None if matrix.to_string_lossy().contains(CELL_MATRIX) => CELL_OUTLINES,
        None => "spatial/tissue_positions.csv",
    };
    let problem = format!("no positions were found, such as `{example}`; give a positions file");
    Err(Error::needs(matrix, problem, "positions"))
}
