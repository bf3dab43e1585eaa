//! The commands on real files, which `PERSIST_TOPO_DATA` points to.

use std::path::PathBuf;

use persist_topo::prelude::*;
use persist_topo::topo_core::Table;

use crate::Bench;

fn data(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("PERSIST_TOPO_DATA").expect("PERSIST_TOPO_DATA is set"))
        .join(name)
}

fn expected(name: &str) -> Table {
    persist_topo::io::read_csv(data("expected").join(name), &[]).unwrap()
}

/// Checks that the command wrote these tables, byte for byte, and no others.
fn assert_wrote(bench: &Bench, tables: Vec<(&str, Table)>) {
    assert_eq!(bench.summary("results")["files"].as_array().unwrap().len(), tables.len() + 1);
    for (name, table) in tables {
        let mut csv = Vec::new();
        persist_topo::io::write_csv(&table, &mut csv).unwrap();
        assert!(
            table.rows() > 0 && bench.text(&format!("results/{name}.csv")).as_bytes() == csv,
            "{name}"
        );
    }
}

#[test]
#[ignore = "needs PERSIST_TOPO_DATA"]
fn one_library_call_gives_the_tables_of_coss() {
    let (bench, file) = (Bench::new(), "spatial/placenta/filtered_feature_bc_matrix.h5");
    bench.ok(&format!("coss $DATA/{file} --no-report"));
    let section = SpatialReader::new().read(data(file)).unwrap().data;
    assert_wrote(&bench, SpatialAnalysis::new().run(section).unwrap().tables());
}

#[test]
#[ignore = "needs PERSIST_TOPO_DATA"]
fn one_library_call_gives_the_tables_of_topology() {
    let (bench, file) = (Bench::new(), "smlm/pore_field.csv");
    bench.ok(&format!("topology $DATA/{file} --radius 60 --prominence 10 --no-report"));
    let field = LocalisationReader::new().read(data(file)).unwrap().data;
    let analysis = Analysis::new(Clusterer::tomato(60.0, 10.0)).topology(Consensus::default());
    assert_wrote(&bench, analysis.run(field).unwrap().tables());
}

#[test]
#[ignore = "needs PERSIST_TOPO_DATA"]
fn placenta_gives_the_same_table_from_h5_and_mtx() {
    let bench = Bench::new();
    bench.ok("coss $DATA/spatial/placenta/filtered_feature_bc_matrix.h5 --out h5");
    bench.ok("coss $DATA/spatial/placenta/filtered_feature_bc_matrix --no-report --out mtx");
    assert!(bench.text("h5/features.csv") == bench.text("mtx/features.csv"));
    let summary = bench.summary("h5");
    assert_eq!(
        [&summary["lattice"]["edges"], &summary["lattice"]["components"], &summary["elbow"]],
        [7994, 6, 498]
    );
    assert!(bench.text("h5/report.html").len() < 10_000_000);
}

#[test]
#[ignore = "needs PERSIST_TOPO_DATA"]
fn beads_run_with_or_without_bins_and_slices_compare() {
    let bench = Bench::new();
    bench.ok("coss $DATA/spatial/cerebellum_slideseq.tsv.gz --out unbinned");
    bench.ok("coss $DATA/spatial/cerebellum_slideseq.tsv.gz --bin 100 --no-report --out beads");
    assert!(bench.summary("beads")["called"].as_u64() > Some(10));

    let slices: Vec<_> =
        (1..=4).map(|n| format!("$DATA/spatial/breast_slices/slice{n}.csv.gz")).collect();
    bench.ok(&format!("coss {} --no-report", slices.join(" ")));
    bench.put(
        "results/sheet.csv",
        "path,group\nslice1,upper\nslice2,upper\nslice3,lower\nslice4,lower\n",
    );
    // Neighbouring slices of one tumour do not differ.
    assert!(bench.ok("compare results/sheet.csv --out compared").1.contains("; 0 have q at most"));
    assert!(bench.table("compared/differences.csv").rows() > 10);
}

#[test]
#[ignore = "needs PERSIST_TOPO_DATA"]
fn cluster_gives_rsmlms_labels_and_modes() {
    let bench = Bench::new();
    for (file, radius, prominence) in [
        ("blobs", 19, 6),
        ("rings", 30, 20),
        ("pore_field", 60, 10),
        ("origami", 40, 20),
        ("fgfr1/region1", 20, 10),
    ] {
        bench.ok(&format!(
            "cluster $DATA/smlm/{file}.csv --radius {radius} --prominence {prominence} --no-report"
        ));
        let reference = |kind| expected(&format!("{}.{kind}.csv", file.replace('/', "_")));
        assert!(
            bench.table("results/labels.csv").numbers("cluster")
                == reference("labels").numbers("cluster"),
            "{file}"
        );
        let modes = |table: Table| {
            let (births, deaths) =
                (table.numbers("birth").unwrap(), table.numbers("death").unwrap());
            let mut modes: Vec<_> =
                births.iter().zip(deaths).map(|(&b, d)| (b as i64, d.max(-1.0) as i64)).collect();
            modes.sort_unstable();
            modes
        };
        assert_eq!(modes(bench.table("results/modes.csv")), modes(reference("modes")), "{file}");
    }
}

#[test]
#[ignore = "needs PERSIST_TOPO_DATA"]
fn topology_and_rips_match_the_references() {
    let (bench, counts) = (Bench::new(), expected("nup107.counts.csv"));
    for (dims, columns) in
        [(2, &[("holes", "holes_xy")][..]), (3, &[("holes", "holes_xyz"), ("voids", "voids_xyz")])]
    {
        bench.ok(&format!(
            "topology $DATA/smlm/nup107.csv --group-by particle --dims {dims} --no-report"
        ));
        for (ours, theirs) in columns {
            assert_eq!(bench.table("results/clusters.csv").numbers(ours), counts.numbers(theirs));
        }
    }

    let long_bars = |table: Table| {
        let [dims, births, deaths] =
            ["dim", "birth", "death"].map(|column| table.numbers(column).unwrap());
        let bars = (0..table.rows()).map(|row| [dims[row], births[row], deaths[row].min(1e9)]);
        bars.filter(|bar| bar[2] - bar[1] > 1e-6).collect::<Vec<_>>()
    };
    for arguments in [
        "dragon1000.txt",
        "o3_1024.txt --max-dim 2 --max-scale 1.8",
        "projective_plane.lower_distance_matrix --max-dim 2",
        "sphere_3_192.lower_distance_matrix --max-dim 2",
    ] {
        bench.put("bars.csv", &bench.ok(&format!("rips $DATA/rips/{arguments}")).0);
        let mut ours = long_bars(bench.table("bars.csv"));
        for bar in
            long_bars(expected(&format!("{}.bars.csv", arguments.split('.').next().unwrap())))
        {
            let gap =
                |at: &usize| (0..3).map(|i| (ours[*at][i] - bar[i]).abs()).fold(0.0, f64::max);
            let near = (0..ours.len())
                .min_by(|a, b| gap(a).total_cmp(&gap(b)))
                .filter(|at| gap(at) <= 1e-6);
            ours.swap_remove(near.unwrap_or_else(|| panic!("{arguments}: {bar:?} is missing")));
        }
        assert_eq!(ours, [[0.0; 3]; 0], "{arguments}");
    }
}
