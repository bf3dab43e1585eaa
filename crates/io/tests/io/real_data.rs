//! Real files, in the folder named by `PERSIST_TOPO_DATA`.

use std::path::PathBuf;

use persist_topo_core::{Features, SpatialData};
use persist_topo_io::{LocalisationReader, SpatialReader};

use crate::support::{assert_refused, dense};

fn data(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("PERSIST_TOPO_DATA").expect("set PERSIST_TOPO_DATA")).join(name)
}

fn section(name: &str) -> SpatialData {
    SpatialReader::new().read(data("spatial").join(name)).unwrap().data
}

#[test]
#[ignore = "needs PERSIST_TOPO_DATA"]
fn placenta_is_the_same_from_h5_and_mtx() {
    let h5 = section("placenta/filtered_feature_bc_matrix.h5");
    assert_eq!((h5.matrix.features(), h5.matrix.wells()), (19_465, 2_898));
    assert!(h5 == section("placenta/filtered_feature_bc_matrix"));
}

#[test]
#[ignore = "needs PERSIST_TOPO_DATA"]
fn every_anndata_file_gives_the_same_section() {
    let expected = section("formats/h5ad/expected.csv");
    let mut files = 0;
    for entry in data("spatial/formats/h5ad").read_dir().unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        let layers = if name.contains("scaled") { &["raw", "counts"][..] } else { &["X"] };
        for &layer in layers.iter().filter(|_| name.starts_with("anndata")) {
            let found = SpatialReader::new().layer(layer).read(entry.path()).unwrap().data;
            assert!(
                found.matrix == expected.matrix && found.coordinates == expected.coordinates,
                "{name}"
            );
            assert_eq!(found.feature_names, expected.feature_names);
        }
        files += usize::from(name.starts_with("anndata"));
    }
    assert_eq!(files, 22);
}

#[test]
#[ignore = "needs PERSIST_TOPO_DATA"]
fn sections_have_their_known_sizes() {
    let sizes = [
        ("cerebellum_slideseq.tsv.gz", 10_000, 19_130),
        ("formats/h5ad/squidpy.h5ad", 49, 1_999),
        ("formats/imzml/Example_Continuous.imzML", 9, 8_399),
        ("formats/imzml/spatial_DGMM_input.imzML", 400, 10),
        ("formats/spaceranger_hd/binned_outputs/square_008um", 1_368, 100),
        ("formats/spaceranger_v1", 100, 100),
        ("formats/spaceranger_v1_raw", 22, 49),
        ("formats/spaceranger_v2", 12, 5),
    ];
    for (name, wells, features) in sizes {
        let matrix = section(name).matrix;
        assert_eq!((matrix.wells(), matrix.features()), (wells, features), "{name}");
    }
    let coarse = SpatialReader::new().bin_size(16).read(data("spatial/formats/spaceranger_hd"));
    assert_refused(coarse, &["2047 of the 2695 barcodes"]);
    let peaks =
        |name| dense(&section(name)).concat().into_iter().filter(|&v| v > 0.0).collect::<Vec<_>>();
    assert!(
        peaks("formats/imzml/Example_Processed.imzML")
            == peaks("formats/imzml/Example_Continuous.imzML")
    );
}

#[test]
#[ignore = "needs PERSIST_TOPO_DATA"]
fn picasso_gives_the_origami_table() {
    let read = |name| LocalisationReader::new().read(data(name)).unwrap().data;
    let (found, expected) = (read("smlm/formats/picasso.hdf5"), read("smlm/origami.csv"));
    assert_eq!(found.frame, expected.frame);
    // The table has four decimals.
    let lengths = |d: &persist_topo_core::Detections| {
        [d.coordinates.flatten().to_vec(), d.uncertainty.clone().unwrap()].concat()
    };
    assert!(lengths(&found).iter().zip(lengths(&expected)).all(|(a, b)| (a - b).abs() < 1e-4));
}

#[test]
#[ignore = "needs PERSIST_TOPO_DATA"]
fn each_exporters_file_is_read_whole() {
    let files = [
        ("elyra.txt", "Zeiss Elyra", 2),
        ("minflux.csv", "MINFLUX", 3),
        ("nstorm_synthetic.txt", "Nikon N-STORM", 2),
        ("oni.csv", "ONI", 2),
        ("rapidstorm.txt", "rapidSTORM", 2),
        ("rapidstorm_beads.txt", "rapidSTORM", 2),
        ("smap.csv", "SMAP", 3),
        ("thunderstorm_3d.csv", "ThunderSTORM", 3),
        ("thunderstorm_resaved.csv", "ThunderSTORM", 2),
    ];
    for (name, format, dims) in files {
        let path = data("smlm/formats").join(name);
        let bytes = std::fs::read(&path).unwrap();
        let table = bytes.split(|&byte| byte == 0).next().unwrap().trim_ascii_end();
        let rows = table.split(|&byte| byte == b'\n').count() - 1;
        let loaded = LocalisationReader::new().pool_channels(true).read(path).unwrap();
        assert_eq!(
            (loaded.reading.format, loaded.data.dims(), loaded.data.len()),
            (format, dims, rows)
        );
        assert!(loaded.reading.nanometres);
    }
}
