//! CosMx's flat files and Space Ranger's segmented cells.

use persist_topo_io::SpatialReader;

use crate::support::*;

#[test]
fn cosmx_cells_are_keyed_by_field_and_number() {
    let folder = Folder::new();
    let counts = "fov,cell_ID,Mbp,Gfap,Mbp,NegPrb1\n1,0,90,90,90,9\n1,1,5,0,1,1\n2,1,0,0,2,0\n1,2,7,3,0,0\n2,2,0,300,0,0\n";
    let matrix = folder.file("run 1_exprMat_file.csv.gz", counts);
    assert_asks(SpatialReader::new().read(&matrix), "positions", &["metadata_file.csv"]);
    let cells = "cell_id,fov,cell_ID,CenterX_local_px,CenterY_local_px,CenterX_global_px,CenterY_global_px\n\
                 c_1_2_2,2,2,1,2,40.5,37\nc_1_1_2,1,2,1,2,20.5,37\nc_1_2_1,2,1,1,1,30.5,20\nc_1_1_1,1,1,1,1,10.5,20\n";
    folder.file("run 1_metadata_file.csv", cells);
    folder.file("run 1_fov_positions_file.csv", "fov,x_global_px,y_global_px\n1,0,0\n");
    for path in [folder.path(), &matrix] {
        let loaded = SpatialReader::new().read(path).unwrap();
        assert_standard(&loaded.data);
        assert_eq!(loaded.data.well_names, ["1_1", "1_2", "2_1", "2_2"]);
        assert!(loaded.reading.to_string().contains("transcripts in no cell: 1"));
    }
    folder.file("run 1_metadata_file.csv", cells.replace("c_1_2_2,2", "c_1_2_2,3"));
    assert_refused(SpatialReader::new().read(&matrix), &["1 of the 5", "`2_2`"]);
}

#[test]
fn segmented_cells_lie_at_the_centroids_of_their_outlines() {
    let geometries = [
        // Vertices crowd on one side, so their mean is not the centre.
        r#""Polygon","coordinates":[[[9.5,19],[11.5,19],[11.5,19.5],[11.5,20],[11.5,21],[9.5,21],[9.5,19]]]"#,
        r#""Point","coordinates":[30.5,20]"#,
        r#""MultiPolygon","coordinates":[[[[17.5,36],[20.5,36],[17.5,39]]],[[[21.5,36],[21.5,39],[24.5,36]]]]"#,
        // A hole takes away the right half.
        r#""Polygon","coordinates":[[[39.5,36],[43.5,36],[43.5,38],[39.5,38]],[[41.5,36],[43.5,36],[43.5,38],[41.5,38]]]"#,
    ];
    let feature = |cell: usize| {
        format!(
            r#"{{"geometry":{{"type":{}}},"properties":{{"cell_id":{},"other":[1]}}}}"#,
            geometries[cell],
            cell + 1
        )
    };
    let outlines = format!(
        r#"{{"type":"FeatureCollection","features":[{}]}}"#,
        [3, 0, 2, 1].map(feature).join(",")
    );
    let folder = Folder::new();
    let matrix = folder.mtx("outs/segmented_outputs/filtered_feature_cell_matrix/", "");
    let barcodes: String = (1..=4).map(|cell| format!("cellid_00000000{cell}-1\n")).collect();
    folder.file("outs/segmented_outputs/filtered_feature_cell_matrix/barcodes.tsv", barcodes);
    assert_asks(
        SpatialReader::new().read(folder.path()),
        "positions",
        &["cell_segmentations.geojson"],
    );
    let path = folder.file("outs/segmented_outputs/cell_segmentations.geojson", &outlines);
    for input in [folder.path(), &matrix] {
        assert_standard(&SpatialReader::new().read(input).unwrap().data);
    }
    for size in ["008", "016"] {
        folder.mtx(&format!("outs/binned_outputs/square_{size}um/filtered_feature_bc_matrix/"), "");
    }
    assert_asks(SpatialReader::new().read(folder.path()), "bin size", &["`segmented_outputs`"]);
    assert_standard(&SpatialReader::new().read(path.parent().unwrap()).unwrap().data);

    std::fs::write(&path, &outlines[..200]).unwrap();
    assert_refused(SpatialReader::new().read(&matrix), &["geojson", "truncated"]);
    std::fs::write(&path, outlines.replace("cell_id", "name")).unwrap();
    assert_refused(SpatialReader::new().read(&matrix), &["geojson", "`cell_id`"]);
}
