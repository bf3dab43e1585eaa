//! The wells' own columns, the unit of length and the histology image.

use std::fs;

use persist_topo_io::{ImageSize, SpatialReader};

#[test]
fn columns_follow_the_wells_that_are_kept() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("section.csv");
    fs::write(
        &path,
        "x;y;in_tissue;Cell Type;depth;Mbp\n0;0;0;a;1,5;1\n1;0;1;NA;2,5;2\n2;0;1;b;;3\n",
    )
    .unwrap();
    let section =
        SpatialReader::new().columns(["cell_type", "depth"]).read_annotated(&path).unwrap().data;
    assert_eq!(section.data.feature_names, ["Mbp"]);
    assert_eq!(section.columns.text("cell_type").unwrap(), ["", "b"]);
    assert!(
        matches!(section.columns.numbers("depth").unwrap()[..], [2.5, missing] if missing.is_nan())
    );
    assert_eq!((section.micrometres_per_unit, section.image), (None, None));
}

#[test]
fn space_ranger_gives_its_unit_and_image() {
    let folder = tempfile::tempdir().unwrap();
    let put = |name: &str, contents: &[u8]| fs::write(folder.path().join(name), contents).unwrap();
    fs::create_dir(folder.path().join("spatial")).unwrap();
    put("matrix.mtx", b"%%MatrixMarket matrix coordinate integer general\n1 3 1\n1 2 5\n");
    put("features.tsv", b"g1\tMbp\n");
    put("barcodes.tsv", b"A\nB\nC\n");
    put("spatial/tissue_positions_list.csv", b"A,1,0,0,0,0\nB,1,0,2,0,200\nC,1,1,1,173,100\n");
    put(
        "spatial/scalefactors_json.json",
        br#"{"tissue_lowres_scalef": 0.01, "tissue_hires_scalef": 0.1}"#,
    );
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, 2, 1);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header().unwrap().write_image_data(&[1, 2, 3, 255, 4, 5, 6, 255]).unwrap();
    put("spatial/tissue_lowres_image.png", &bytes);

    let read = |size| SpatialReader::new().image(size).read_annotated(folder.path()).unwrap();
    let section = read(ImageSize::Large).data;
    assert!((section.micrometres_per_unit.unwrap() - 0.5).abs() < 1e-3);
    let image = section.image.unwrap();
    assert_eq!(
        (image.pixels(), image.pixels_per_unit()),
        (&ndarray::array![[[1, 2, 3], [4, 5, 6]]], 0.01)
    );
    assert_eq!(read(ImageSize::None).data.image, None);
    put("spatial/tissue_hires_image.png", &bytes[..30]);
    assert!(read(ImageSize::Large).reading.warnings[0].contains("tissue_hires_image.png"));
}
