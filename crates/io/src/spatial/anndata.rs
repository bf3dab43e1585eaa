//! AnnData objects, and `.h5ad` files as anndata 0.7 and later write them.

use persist_topo_core::Progress;

use super::assemble::{Counts, Parts};
use super::frame::Frame;
use super::options::SpatialReader;
use super::vocabulary::COORDINATES;
use super::well_columns::{Stated, WellColumns};
use super::wells::Wells;
use super::{layers, positions};
use crate::Reading;
use crate::columns::{ColumnSource, Wanted};
use crate::entries::Entries;
use crate::error::{Error, Result, shown};
use crate::names::key;
use crate::store::Store;

/// The keys of `obsm` that hold coordinates, best first.
const SPATIAL_KEYS: [&str; 6] =
    ["spatial", "xspatial", "spatialcoords", "xspatialcoords", "global", "spatialfov"];
/// Where spatialdata-io and squidpy put CosMx's global coordinates; their `spatial` is local.
const GLOBAL_KEYS: [&str; 2] = ["global", "spatialfov"];
const ID_COLUMNS: [&str; 5] = ["geneids", "geneid", "featureid", "ensemblid", "ensembl"];
const SYMBOL_COLUMNS: [&str; 6] =
    ["featurename", "genesymbols", "genesymbol", "genename", "genenames", "symbol"];

#[cfg(feature = "hdf5")]
pub(super) fn is_anndata(file: &dyn Store) -> Result<bool> {
    Ok(file.members("/")?.iter().any(|name| name == "obs"))
}

pub(super) fn read(
    options: &SpatialReader,
    file: &dyn Store,
    reading: &mut Reading,
) -> Result<Parts> {
    reading.format = "AnnData";
    let obs = Frame::open(file, "obs")?;
    let ((layer, path), others) = layers::choose(file, options.layer.as_deref(), reading)?;
    let var = Frame::open(file, if path == "raw/X" { "raw/var" } else { "var" })?;
    let (chunks, by_well) = matrix(file, &path, [obs.rows, var.rows], &options.progress)?;
    if !others.is_empty()
        && chunks.iter().any(|chunk| chunk.values.iter().any(|&value| value < 0.0))
    {
        let problem = format!("{} has negative values, so it holds scaled data", shown(&layer));
        return Err(Error::choose(file.path(), problem, "layer", others));
    }
    reading.choose("layer", layer);
    reading.leave_out_named("other layers", others);

    let index = var.index()?;
    let (mut names, mut ids) = (index.clone(), var.first_of(&ID_COLUMNS)?);
    // CELLxGENE and others index by Ensembl id, and keep the symbol in a column.
    if index.first().is_some_and(|name| name.starts_with("ENS"))
        && let Some(symbols) = var.first_of(&SYMBOL_COLUMNS)?
    {
        (names, ids) = (symbols, None);
    }
    let or_index = |mut labels: Vec<String>| {
        let gaps = labels.iter_mut().zip(&index).filter(|(label, _)| label.is_empty());
        gaps.for_each(|(label, name)| label.clone_from(name));
        labels
    };
    let counts = Counts {
        ids: Some(ids.map_or_else(|| index.clone(), or_index)),
        types: var.first_of(&["featuretypes"])?,
        by_well,
        ..Counts::new(file.path(), obs.index()?.into_iter().collect(), or_index(names), chunks)
    };
    let wells = match &options.positions {
        Some(path) => positions::read(options, path, reading)?,
        None => wells(options, file, reading)?,
    };
    Ok(Parts { counts, wells })
}

/// The entries, and whether their outer index is the well.
fn matrix(
    file: &dyn Store,
    path: &str,
    shape @ [wells, features]: [usize; 2],
    progress: &Progress,
) -> Result<(Vec<Entries>, bool)> {
    if !file.is_group(path) {
        return Ok((file.dense(path, shape, progress)?, true));
    }
    let stated = file.matrix_shape(path, &file.number_attribute(path, "shape"))?;
    if stated != shape {
        return Err(
            file.error(path, &format!("its shape is {stated:?}, but its names make {shape:?}"))
        );
    }
    match file.text_attribute(path, "encoding-type").concat().as_str() {
        "csr_matrix" => Ok((file.compressed(path, wells, features, progress)?, true)),
        "csc_matrix" => Ok((file.compressed(path, features, wells, progress)?, false)),
        other => Err(file.error(path, &format!("the encoding {} is not a matrix", shown(other)))),
    }
}

/// Reads `obs`, with the coordinates in `obsm` as further columns such as `obsm/spatial/0`.
pub(super) fn wells(
    options: &SpatialReader,
    file: &dyn Store,
    reading: &mut Reading,
) -> Result<Wells> {
    let mut obs = Frame::open(file, "obs")?;
    let (mut found, mut stated) = (Vec::new(), Stated::default());
    for name in if file.is_group("obsm") { file.members("obsm")? } else { Vec::new() } {
        let first = obs.names().len();
        let keys: Vec<_> =
            obs.add_columns(&format!("obsm/{name}"))?.iter().map(|n| key(n)).collect();
        let place = |wanted: &str| keys.iter().position(|key| key == wanted);
        let named = COORDINATES.iter().find_map(|&[x, y]| Some([place(x)?, place(y)?]));
        let rank = SPATIAL_KEYS.iter().position(|&known| known == key(&name));
        if let Some(rank) = rank.filter(|_| keys.len() > 1) {
            let pair = named.unwrap_or([0, 1]).map(|column| first + column);
            let depth = place("z").or((named.is_none() && keys.len() == 3).then_some(2));
            found.push((rank, pair, depth.map(|column| first + column)));
            if GLOBAL_KEYS.contains(&SPATIAL_KEYS[rank]) {
                stated.global = Some(pair);
            }
        }
    }
    if let Some((_, pair, depth)) = found.into_iter().min() {
        (stated.coordinates, stated.depth) = (Some(pair), depth);
    }
    // SpatialData names the column that says which element each row annotates.
    let region_key = file.texts("uns/spatialdata_attrs/region_key", &[]).unwrap_or_default();
    stated.sample = obs.names().iter().position(|name| region_key.contains(name));
    let mut wanted = Wanted::default();
    let plan = WellColumns::find(options, &obs, stated, &mut wanted, reading)?;
    plan.require_coordinates(&obs)?;
    plan.wells(options, &mut obs.read(&wanted)?, file.path(), reading)
}
