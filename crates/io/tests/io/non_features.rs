//! Columns and features that must not be analysed as genes.

use persist_topo_io::SpatialReader;

use crate::support::*;

const GENES: [&str; 4] = ["Mbp", "BBOX1", "blanks", "Id2"];

/// A table of counts with one more column.
fn with_column(name: &str, cell: impl Fn(usize) -> String) -> String {
    table(&format!("{name},x,y,{}", GENES.join(",")), 200, |row| {
        let counts = [0, 1, 2, 3].map(|gene| ((noise(row, gene) * 6.0) as u8).to_string());
        format!("{},{},{},{}", cell(row), row % 20, row / 20, counts.join(","))
    })
}

#[track_caller]
fn assert_left_out(name: &str, why: &str, cell: impl Fn(usize) -> String) {
    let clean = read_section(SpatialReader::new(), &with_column("z", |_| "0".into())).unwrap().data;
    let loaded = read_section(SpatialReader::new(), &with_column(name, cell)).unwrap();
    assert_eq!(loaded.data.feature_names, GENES);
    assert_eq!(left_out(&loaded.reading, why), [name]);
    assert_eq!(loaded.data.matrix, clean.matrix);
}

#[test]
fn row_numbers_of_any_name_and_order() {
    let numberings: [fn(usize) -> usize; 5] =
        [|row| row, |row| row + 1, |row| 5000 - row, |row| row * row + 7, |row| row * 77 % 401];
    for number in numberings {
        assert_left_out("V1", "columns of row numbers", |row| number(row).to_string());
    }
    let merged =
        table("n,sample,x,y,g", 40, |row| format!("{},s{},{},0,1", row % 20, row / 20, row % 20));
    assert_eq!(
        read_section(SpatialReader::new().sample("s1"), &merged).unwrap().data.feature_names,
        ["g"]
    );
}

#[test]
fn measurements_among_counts() {
    let why = "measurements among counts";
    assert_left_out("to_tumour", why, |row| format!("{:.1}", noise(row, 9) * 300.0));
    assert_left_out("PC_1", why, |row| (noise(row, 9) - 0.5).to_string());
    assert_left_out("rare", why, |row| if row > 190 { "0.25" } else { "0" }.into());
    let text = with_column("CD3", |row| noise(row, 9).to_string());
    assert_eq!(
        read_section(SpatialReader::new().include(["CD3"]), &text).unwrap().data.feature_names[0],
        "CD3"
    );
    let stray = with_column("g", |row| if row == 7 { "-3" } else { "2" }.into());
    assert_refused(read_section(SpatialReader::new(), &stray), &["line 9, column 1", "negative"]);
}

#[test]
fn a_total_of_any_name() {
    let total = |row| (0..4).map(|gene| (noise(row, gene) * 6.0) as u8).sum::<u8>().to_string();
    assert_left_out("reads", "totals of the other columns", total);
}

#[test]
fn intensities_and_odd_genes_stay() {
    let features =
        |text: &str| read_section(SpatialReader::new(), text).unwrap().data.feature_names.len();
    assert_eq!(
        features(&with_column("bright", |row| ((noise(row, 9) * 1e7) as u32).to_string())),
        5
    );
    assert_eq!(features(&with_column("gradient", |row| (row / 3).to_string())), 5);
    assert_eq!(
        features(&with_column("imputed", |row| if row == 7 { "2.5" } else { "2" }.into())),
        5
    );
    let peaks = table("x,y,Cluster_1,Cluster_2,Cluster_3,Cluster_4", 50, |row| {
        format!("{row},0,{},{},{},3", noise(row, 0), noise(row, 1), noise(row, 2))
    });
    assert_eq!(features(&peaks), 4);
}

#[test]
fn clusterings_and_shapes_by_name() {
    let names = "res.0.8 BayesSpace SCT_snn_res.0.8 wsnn_res.1 leiden_0.5 louvain_r1 res2_leiden kmeans10 banksy_cluster \
                 MajorAxisLength axis_minor_length Extent euler_number bbox-2 moments_hu-0 nucleus_area_px patient";
    for name in names.split(' ') {
        assert_left_out(name, "metadata columns", |row| (row / 100).to_string());
    }
}

#[test]
fn controls_are_left_out_unless_asked_for() {
    let names = "Blank-12 BLANK_0006 NegPrb3 Negative10 SystemControl7 NegControlProbe_00042 UnassignedCodeword_0003 antisense_PROKR2";
    for name in names.split(' ') {
        assert_left_out(name, "control features", |row| (row % 2).to_string());
        for reader in
            [SpatialReader::new().include([name]), SpatialReader::new().feature_types(["all"])]
        {
            let text = with_column(name, |row| (row % 2).to_string());
            assert_eq!(read_section(reader, &text).unwrap().data.feature_names[0], name);
        }
    }
}
