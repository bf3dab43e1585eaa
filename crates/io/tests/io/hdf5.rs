use ndarray::{arr2, array};
use persist_topo_core::LatticeKind;
use persist_topo_io::{LocalisationReader, SpatialReader};

use crate::support::*;

#[test]
fn tenx_files_of_both_versions() {
    for name in ["v3.h5", "v2.h5"] {
        let folder = Folder::new();
        let file = folder.file("filtered_feature_bc_matrix.h5", fixture(name));
        folder.file("spatial/tissue_positions_list.csv", POSITIONS);
        for path in [folder.path(), &file] {
            let data = SpatialReader::new().read(path).unwrap().data;
            assert_standard(&data);
            assert_eq!(data.feature_ids, ["ENSG1", "ENSG2", "ENSG3"]);
        }
    }
}

#[test]
fn anndata_layers_and_samples() {
    let folder = Folder::new();
    let path = folder.file("a.h5ad", fixture("scaled.h5ad"));
    let layer = |name: &str| SpatialReader::new().layer(name);
    assert_eq!(SpatialReader::new().read(&path).unwrap().reading.choices["layer"], "raw");
    assert_refused(layer("X").read(&path), &["scaled", "`raw`, `csc`, `csr`, `dense`"]);
    assert_refused(layer("counts").read(&path), &["no `counts`", "`X`, `raw`"]);
    for name in ["csr", "csc", "dense"] {
        let data = layer(name).read(&path).unwrap().data;
        assert_standard(&data);
        assert_eq!(data.feature_ids, ["ENSG1", "ENSG2", "ENSG3"]);
        assert_eq!(data.sites.unwrap().kind, LatticeKind::Hexagonal);
    }
    let raw = layer("raw").read(&path).unwrap().data;
    assert_eq!(dense(&raw), [[0.0], [0.0], [3.0], [300.0]]);
    assert_eq!((&*raw.feature_names[0], &*raw.feature_ids[0]), ("Gfap", "ENSG2"));

    assert_eq!(SpatialReader::new().sample_column("mouse").samples(&path).unwrap(), ["m2", "m1"]);
    let data = layer("csc").sample_column("mouse").sample("m1").read(&path).unwrap().data;
    assert_eq!(
        (dense(&data), data.coordinates),
        (vec![COUNTS[2].to_vec(), COUNTS[3].to_vec()], arr2(&XY[2..]))
    );
    let data = layer("csr").coordinates("array_row", "obsm/spatial/0").read(&path).unwrap().data;
    assert_eq!(data.coordinates.row(3), array![1.0, 40.5]);
}

#[test]
fn anndata_with_lzf_and_a_frame_of_coordinates() {
    let data =
        SpatialReader::new().read(Folder::new().file("a", fixture("lzf.h5ad"))).unwrap().data;
    assert_eq!(dense(&data).iter().map(|row| &row[..3]).collect::<Vec<_>>(), COUNTS);
    assert_eq!((data.matrix.non_zeros(), data.coordinates), (6, arr2(&XY)));
    assert_eq!(data.feature_ids[..3], ["Mbp", "Gfap", "Mbp-1"]);
}

#[test]
fn picasso_has_pixels_across_and_nanometres_in_depth() {
    let folder = Folder::new();
    let path = folder.file("locs.hdf5", fixture("picasso.hdf5"));
    let reader = LocalisationReader::new().group_by("group");
    assert_eq!(reader.read(&path).unwrap().data.coordinates[[0, 0]], 1.5 * 130.0);
    folder.file("locs.yaml", "Frames: 5\n---\nPixelsize: 100\n");
    let data = reader.read(&path).unwrap().data;
    assert_eq!(data.coordinates, array![[150.0, 200.0, -40.0], [250.0, 400.0, 60.0]]);
    assert_eq!((data.uncertainty, data.frame), (Some(vec![18.75, 50.0]), Some(vec![3, 4])));
    assert_eq!(data.group.unwrap().names, ["7", "9"]);
    assert_eq!(reader.pixel_size(10.0).read(&path).unwrap().data.coordinates[[0, 0]], 15.0);
    assert_refused(SpatialReader::new().read(&path), &["neither", "`locs`"]);

    // The last document counts, so the start of a long file is no answer.
    let yaml = std::fs::File::options().write(true).open(path.with_extension("yaml")).unwrap();
    yaml.set_len(65 << 20).unwrap();
    assert_refused(LocalisationReader::new().read(&path), &["locs.yaml", "limit of 64 MB"]);
}

#[test]
fn anndata_with_zstd_gives_its_counts_at_their_global_positions() {
    let (folder, whole) = (Folder::new(), fixture("zstd.h5ad"));
    let path = folder.file("a.h5ad", &whole);
    let loaded = SpatialReader::new().read(&path).unwrap();
    assert_standard(&loaded.data);
    assert!(loaded.reading.to_string().contains("`original`, reason for the layer = `X does not"));
    assert_eq!(dense(&SpatialReader::new().layer("X").read(&path).unwrap().data)[1][2], 3_f64.ln());
    for length in [20, 500, whole.len() / 2, whole.len() - 1] {
        assert_refused(
            SpatialReader::new().read(folder.file("a.h5ad", &whole[..length])),
            &["truncated"],
        );
    }
}

#[test]
fn anndata_sections_are_found_wherever_they_are_told_apart() {
    let folder = Folder::new();
    let path = folder.file("a.h5ad", fixture("merged.h5ad"));
    assert_asks(SpatialReader::new().read(&path), "sample", &["8 samples"]);
    let reader = SpatialReader::new();
    let mut values = Vec::new();
    for sample in reader.samples(&path).unwrap() {
        let rows = dense(&reader.clone().sample(sample).read(&path).unwrap().data);
        assert_eq!(rows, vec![rows[0].clone(); 9]);
        values.push(rows[0][0]);
    }
    assert_eq!(values, [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0]);
}
