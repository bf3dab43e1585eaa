use persist_topo_core::{LatticeKind, Sites, SpatialData};
use persist_topo_io::{Error, Loaded, SpatialReader};

use crate::support::*;

fn read(path: impl AsRef<std::path::Path>) -> Result<SpatialData, Error> {
    Ok(SpatialReader::new().read(path)?.data)
}

const WIDE: &str = ",Mbp,pxl_col_in_fullres,pxl_row_in_fullres,Gfap,array_col,array_row,Mbp,\
                    total_counts,pct_counts_mt,kind,in_tissue\n\
                    a,5,10.5,20,0,0,0,1,6,0.1,glia,1\nb,,30.5,20,NA,2,0,2,2,0.2,glia,1\n\
                    off,9,50.5,20,9,4,0,9,27,0.2,none,0\n\
                    c,7,20.5,37,3,1,1,0,10,0.1,neuron,1\nd,0,40.5,37,300,3,1,0,300,0,neuron,1\n";

#[test]
fn a_wide_table_keeps_only_its_features_and_says_so() {
    let Loaded { data, reading } = read_section(SpatialReader::new(), WIDE).unwrap();
    assert_standard(&data);
    assert_eq!(data.well_names, ["a", "b", "c", "d"]);
    assert_eq!(data.feature_ids, ["Mbp", "Gfap", "Mbp-1"]);
    let positions = vec![[0, 0], [2, 0], [1, 1], [3, 1]];
    assert_eq!(data.sites, Some(Sites { kind: LatticeKind::Hexagonal, positions }));
    assert_eq!(reading.missing_values, 2);
    let left_out: Vec<_> = reading.left_out.iter().map(|part| (part.what, part.count)).collect();
    assert_eq!(
        left_out,
        [("metadata columns", 2), ("text columns", 1), ("wells outside the tissue", 1)]
    );
    assert_eq!(serde_json::to_value(&reading).unwrap()["columns"]["x"], "pxl_col_in_fullres");
}

#[test]
fn a_wide_tables_choices_can_be_overridden() {
    let reader = SpatialReader::new;
    let chosen =
        reader().exclude(["Mbp"]).include(["total_counts"]).all_wells(true).well_column("kind");
    let data = read_section(chosen.coordinates("pxl_row_in_fullres", "pxl_col_in_fullres"), WIDE)
        .unwrap()
        .data;
    assert_eq!(data.feature_names, ["Gfap", "total_counts"]);
    assert_eq!((data.coordinates[[2, 1]], &*data.well_names[2], data.sites), (50.5, "none", None));
    assert_refused(read_section(reader().exclude(["Mpb"]), WIDE), &["no column `Mpb`"]);
    assert_refused(read_section(reader().layer("raw"), WIDE), &["layer", "does not apply"]);
    assert_refused(read_section(reader(), "a,b\n1,2\n"), &["no coordinates"]);
    assert_refused(read_section(reader(), "x,y,g\n"), &["no wells"]);
    assert_refused(read_section(reader(), "x,y\n1,2\n"), &["no features"]);
    assert_refused(
        read_section(reader(), "x,y,g\n1,2,3\n2,2,-0.5\n"),
        &["line 3, column 3 (`g`)", "negative"],
    );
    assert_refused(
        read_section(reader(), "x,y,g\n1,2,?\n2,2,1\n3,2,1\n"),
        &["line 2, column 3 (`g`)"],
    );
    assert_refused(
        read_section(reader(), "x,y,f,g\n1,2,3,\"1,234.5\"\n"),
        &["line 2, column 4 (`g`)"],
    );
    let ids = read_section(reader(), "x,y,a,a,a-1\n0,0,1,2,3\n").unwrap().data.feature_ids;
    assert_eq!(ids, ["a", "a-2", "a-1"]);

    let merged = "x,y,sample,g\n0,0,s1,1\n0,0,s2,2\n";
    assert_refused(read_section(reader(), merged), &["choose a sample from: `s1`, `s2`"]);
    assert_eq!(dense(&read_section(reader().sample("s2"), merged).unwrap().data), [[2.0]]);
    assert_eq!(dense(&read_section(reader().sample("all"), merged).unwrap().data), [[1.0], [2.0]]);
}

#[test]
fn coordinates_in_names_work_either_way_round() {
    let rows = "\tMbp\tGfap\tMbp\n10.5x20\t5\t0\t1\n30.5x20\t0\t0\t2\n20.5x37\t7\t3\t0\n40.5x37\t0\t300\t0\n";
    let columns =
        "gene,X10.5x20,X30.5x20,X20.5x37,X40.5x37\nMbp,5,0,7,0\nGfap,0,0,3,300\nMbp,1,2,0,0\n";
    for text in [rows, columns] {
        assert_standard(&read_section(SpatialReader::new(), text).unwrap().data);
    }
}

#[test]
fn a_table_is_joined_to_its_positions_by_name() {
    let folder = Folder::new();
    let positions =
        folder.file("p.csv", "x,y,spot\n40.5,37,AT-1\n20.5,37,AG-1\n10.5,20,AA-1\n30.5,20,AC-1\n");
    let reader = || SpatialReader::new().positions(&positions);
    let by_feature = "Mbp,5,0,7,0\nGfap,0,0,3,300\nMbp,1,2,0,0\n";
    let texts = [
        "Mbp,Gfap,Mbp,who\n5,0,1,AA-1\n0,0,2,AC-1\n7,3,0,AG-1\n0,300,0,AT-1\n".to_owned(),
        format!("gene,AA-1,AC-1,AG-1,AT-1\n{by_feature}"),
        format!("AA.1,AC.1,AG.1,AT.1\n{by_feature}"),
    ];
    for text in texts {
        assert_standard(&read_section(reader(), &text).unwrap().data);
    }
    assert_refused(
        read_section(reader(), "w,g\nAA-1,1\nCC-1,2\nGG-1,0\n"),
        &["1 of the 3 barcodes", "`CC-1`"],
    );
    assert_refused(read_section(reader(), "w,g\nAA-1,1\nAA-1,2\n"), &["`AA-1` is listed twice"]);
    assert_refused(read_section(reader(), "w,g\nq,1\n"), &["no row or column is named"]);
}

#[test]
fn space_ranger_layouts() {
    let with_header = format!("{POSITIONS_HEADER}{POSITIONS}");
    let layouts = [
        (
            "outs/filtered_feature_bc_matrix/",
            ".gz",
            "outs/spatial/tissue_positions.csv",
            &*with_header,
        ),
        ("raw_feature_bc_matrix/", "", "spatial/tissue_positions_list.csv", POSITIONS),
        ("filtered_gene_bc_matrices/mm10/", "", "spatial/tissue_positions_list.csv", POSITIONS),
        ("GSM1_A_", ".gz", "GSM1_A_tissue_positions_list.csv.gz", POSITIONS),
        ("V1_filtered_feature_bc_matrix/", "", "spatial/tissue_positions.csv", &with_header),
    ];
    for (prefix, suffix, positions, text) in layouts {
        let folder = Folder::new();
        let matrix = folder.mtx(prefix, suffix);
        folder.file(positions, text);
        for path in [folder.path(), matrix.parent().unwrap(), &matrix] {
            let data = read(path).unwrap();
            assert_standard(&data);
            assert_eq!(data.feature_ids, ["ENSG1", "ENSG2", "ENSG3"]);
            assert_eq!(data.sites.unwrap().kind, LatticeKind::Hexagonal);
        }
    }
}

#[test]
fn space_ranger_choices() {
    let folder = Folder::new();
    folder.mtx("filtered_feature_bc_matrix/", "");
    assert_refused(read(folder.path()), &["no positions"]);
    folder.file("spatial/tissue_positions_list.csv", POSITIONS.replace("AC-1,1", "AC-1,0"));
    folder.mtx("raw_feature_bc_matrix/", "");
    folder.file("raw_feature_bc_matrix/matrix.mtx", MATRIX.replace("300", "301"));
    let with = |reader: SpatialReader| reader.read(folder.path()).map(|loaded| dense(&loaded.data));
    let reader = SpatialReader::new;
    assert_eq!(with(reader()).unwrap(), [COUNTS[0], COUNTS[2], COUNTS[3]]);
    assert_eq!(with(reader().layer("raw")).unwrap()[2][1], 301.0);
    assert_eq!(with(reader().layer("filtered").all_wells(true)).unwrap(), COUNTS);
    assert_eq!(with(reader().feature_types(["antibody capture"])).unwrap()[0], [900.0]);
    assert_eq!(
        with(reader().feature_types(["all"]).exclude(["ENSG1"])).unwrap()[0],
        [0.0, 1.0, 900.0]
    );
    assert_refused(
        with(reader().feature_types(["Peaks"])),
        &["`Gene Expression`, `Antibody Capture`"],
    );
}

#[test]
fn samples_in_one_geo_folder_keep_their_own_files() {
    let folder = Folder::new();
    let first = folder.mtx("GSM1_", ".gz");
    let second = folder.mtx("GSM10_", ".gz");
    folder.file("GSM1_tissue_positions_list.csv", POSITIONS);
    assert_standard(&read(first).unwrap());
    assert_refused(read(second), &["no positions"]);
    assert_refused(read(folder.path()), &["`GSM10_matrix.mtx.gz`, `GSM1_matrix.mtx.gz`"]);
}

#[test]
fn visium_hd_needs_one_bin_size_and_is_square() {
    let folder = Folder::new();
    for bins in ["square_008um", "square_016um"] {
        folder.mtx(&format!("outs/binned_outputs/{bins}/filtered_feature_bc_matrix/"), "");
        folder.file(&format!("outs/binned_outputs/{bins}/spatial/tissue_positions.csv"), POSITIONS);
    }
    assert_refused(read(folder.path()), &["choose a bin size from: `8`, `16`"]);
    assert_refused(SpatialReader::new().bin_size(2).read(folder.path()), &["no bins are 2 um"]);
    let data = SpatialReader::new().bin_size(16).read(folder.path()).unwrap().data;
    assert_standard(&data);
    assert_eq!(data.sites.unwrap().kind, LatticeKind::Square);
}

#[test]
fn xenium_and_merscope_folders() {
    let xenium = Folder::new();
    xenium.mtx("cell_feature_matrix/", ".gz");
    let cells = "AA-1,10.5,20,6\nAC-1,30.5,20,2\nAG-1,20.5,37,10\nAT-1,40.5,37,300\n";
    xenium.file("cells.csv.gz", format!("cell_id,x_centroid,y_centroid,total_counts\n{cells}"));
    assert_standard(&read(xenium.path()).unwrap());

    // These identifiers differ only past the precision of a float.
    let merscope = Folder::new();
    let long = |text: &str| text.replace('#', "110883424764611924");
    merscope.file(
        "cell_by_gene.csv",
        long("cell,Mbp,Gfap,Mbp\n#1,5,0,1\n#2,0,0,2\n#3,7,3,0\n#4,0,300,0\n"),
    );
    let cells = "#4,0,9,40.5,37\n#3,0,9,20.5,37\n#2,1,9,30.5,20\n#1,1,9,10.5,20\n";
    merscope.file(
        "cell_metadata.csv",
        long(&format!("EntityID,fov,volume,center_x,center_y\n{cells}")),
    );
    assert_standard(&read(merscope.path()).unwrap());
}

#[test]
fn matrix_market_forms_and_faults() {
    let folder = Folder::new();
    folder.file("genes.tsv", "g1\tA\ng2\tB\n");
    folder.file("positions.csv", "a,0,0\nb,1,0\nc,2,0\n");
    let matrix = |barcodes: &str, text: &str| {
        folder.file("barcodes.tsv", barcodes);
        let path = folder.file("matrix.mtx", format!("%%MatrixMarket matrix {text}"));
        read(path).map(|data| dense(&data))
    };
    let general = |text: &str| matrix("a\nb\nc\n", &format!("coordinate real general\n{text}"));
    assert_eq!(general("2 3 2\n2 3 1.5e0\n2 3 1\n").unwrap(), [[0.0, 0.0], [0.0, 0.0], [0.0, 2.5]]);
    assert_eq!(general("3 2 1\n3 1 4\n").unwrap(), [[0.0, 0.0], [0.0, 0.0], [4.0, 0.0]]);
    let symmetric = matrix("a\nb\n", "coordinate pattern symmetric\n2 2 2\n1 1\n2 1\n");
    assert_eq!(symmetric.unwrap(), [[1.0, 1.0], [1.0, 0.0]]);

    assert_refused(general("2 3 2\n1 1 1\n"), &["matrix.mtx", "expected 2, found 1"]);
    assert_refused(general("2 3 1999999999\n1 1 1\n"), &["found 1"]);
    assert_refused(general("2 3 99999999999999\n"), &["limit"]);
    assert_refused(general("99999999 99999999 1\n1 1 1\n"), &["2 features and 3 barcodes"]);
    assert_refused(general("2 3 1\n3 1 1\n"), &["line 3, column 1", "from 1 to 2"]);
    assert_refused(general("2 3 1\n1 0 1\n"), &["line 3, column 2"]);
    assert_refused(general("2 3 1\n1 1 -1\n"), &["line 3, column 3", "negative"]);
    assert_refused(general("2 3 1\n1 1"), &["truncated"]);
    assert_refused(matrix("a\n", "array real general\n2 1\n1\n2\n"), &["coordinate format"]);
}

#[cfg(feature = "parquet")]
#[test]
fn positions_in_parquet() {
    let folder = Folder::new();
    folder.mtx("filtered_feature_bc_matrix/", "");
    folder.file("spatial/tissue_positions.parquet", fixture("positions.parquet"));
    let data = read(folder.path()).unwrap();
    assert_standard(&data);
    assert_eq!(data.sites.unwrap().positions, [[0, 0], [2, 0], [1, 1], [3, 1]]);
}

#[test]
fn a_large_matrix_is_the_same_either_way_round_at_any_thread_count() {
    let (wells, features) = (700, 400);
    let value = |well: usize, feature: usize| (well * 31 + feature * feature) % (feature % 5 + 1);
    let line = |name: String, cells: Vec<String>| format!("{name},{}\n", cells.join(","));
    let (well_name, feature_name) = (|well| format!("{well}x0"), |feature| format!("g{feature}"));
    let mut by_well = line(String::new(), (0..features).map(feature_name).collect());
    let mut by_feature = line(String::new(), (0..wells).map(well_name).collect());
    for w in 0..wells {
        by_well += &line(well_name(w), (0..features).map(|f| value(w, f).to_string()).collect());
    }
    for f in 0..features {
        by_feature += &line(feature_name(f), (0..wells).map(|w| value(w, f).to_string()).collect());
    }
    let kept = |well| (0..features).filter(|&f| f != 9).map(|f| value(well, f) as f64).collect();
    let expected: Vec<Vec<f64>> = (0..wells).map(kept).collect();
    for (text, threads) in [(&by_well, 1), (&by_well, 3), (&by_feature, 1), (&by_feature, 3)] {
        let loaded =
            with_threads(threads, || read_section(SpatialReader::new().exclude(["g9"]), text));
        assert!(dense(&loaded.unwrap().data) == expected);
    }
}
