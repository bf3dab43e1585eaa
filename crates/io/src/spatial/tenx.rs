//! The `.h5` matrices of Cell Ranger, Space Ranger and Xenium: CSC, with one column a barcode.

use super::assemble::Counts;
use super::options::SpatialReader;
use crate::Reading;
use crate::error::{Error, Result, list};
use crate::store::Store;

pub(super) fn read(
    options: &SpatialReader,
    file: &dyn Store,
    reading: &mut Reading,
) -> Result<Counts> {
    if reading.format.is_empty() {
        reading.format = "10x HDF5";
    }
    let group = matrix_group(options, file, reading)?;
    let at = |name: &str| format!("{group}/{name}");
    let [features, wells] = file.matrix_shape(&group, &file.numbers(&at("shape"), &[2])?)?;
    let labels = || -> Result<_> {
        let list = |name: &str| file.texts(&at(name), &[features]);
        let barcodes = file.texts(&at("barcodes"), &[wells])?.into_iter().collect();
        if !file.is_group(&at("features")) {
            return Ok((barcodes, list("gene_names")?, list("genes")?, None));
        }
        let has_types = file.members(&at("features"))?.iter().any(|name| name == "feature_type");
        let types = has_types.then(|| list("features/feature_type")).transpose()?;
        Ok((barcodes, list("features/name")?, list("features/id")?, types))
    };
    let (labels, chunks) =
        rayon::join(labels, || file.compressed(&group, wells, features, &options.progress));
    let (barcodes, names, ids, types) = labels?;
    Ok(Counts { ids: Some(ids), types, ..Counts::new(file.path(), barcodes, names, chunks?) })
}

/// `matrix` since Cell Ranger 3; before that, a group for each genome.
fn matrix_group(
    options: &SpatialReader,
    file: &dyn Store,
    reading: &mut Reading,
) -> Result<String> {
    let members = file.members("/")?;
    if members.iter().any(|name| name == "matrix") {
        return Ok("matrix".to_owned());
    }
    let mut genomes = members.clone();
    genomes.retain(|name| file.shape(&format!("{name}/indptr")).is_some());
    match (genomes.iter().find(|&name| options.layer.as_ref() == Some(name)), &genomes[..]) {
        (Some(chosen), _) => {
            reading.choose("layer", chosen);
            Ok(chosen.clone())
        }
        (None, [only]) => Ok(only.clone()),
        (None, []) => {
            let problem =
                format!("this is neither a 10x matrix nor AnnData; it holds {}", list(&members));
            Err(Error::invalid(file.path(), problem))
        }
        _ => Err(Error::choose(file.path(), "there is a matrix for each genome", "layer", genomes)),
    }
}
