use crate::Bench;

fn header(bench: &Bench, name: &str) -> String {
    bench.text(name).lines().next().unwrap().replace('"', "")
}

#[test]
fn the_demo_recovers_what_it_plants() {
    let bench = Bench::new();
    let (out, _) = bench.ok("demo");
    let pairs: Vec<Vec<f64>> = (out.lines().filter(|line| line.starts_with("  ")))
        .map(|line| line.split_whitespace().rev().take(2).map(|n| n.parse().unwrap()).collect())
        .collect();
    assert_eq!(pairs.len(), 11, "{out}");
    let (false_calls, radius) = (pairs[6][0], &pairs[10]);
    assert!(pairs[..6].iter().chain(&pairs[7..10]).all(|pair| pair[0] == pair[1]), "{out}");
    // A false discovery rate of 5% expects one false call beside 18 true ones.
    assert!(false_calls <= 2.0 && (radius[0] - radius[1]).abs() <= 5.0, "{out}");
    assert!(bench.text("results/report.html").contains("<svg"));
}

#[test]
fn coss_writes_the_documented_files() {
    let bench = Bench::new();
    bench.ok("simulate tissue --columns 16 --rows 16 --genes 80 --planted 1 --out sim");
    let (out, err) = bench.ok("coss sim/tissue.csv --feature LAYER_3 --out a");
    assert!(out.is_empty() && err.contains("Results are in a") && !err.contains('\u{1b}'), "{err}");
    assert_eq!(
        header(&bench, "a/features.csv"),
        "feature,id,coss,score,ratio,rank,p_value,q_value,svg,single_well,possible_artefact,wells_expressed,\
         effect,scale,hotspots,coss_score,coss_rank,above_elbow"
    );
    assert_eq!(bench.table("a/features.csv").flags("svg").unwrap()[2], Some(true));
    assert_eq!(bench.table("a/feature_layer_3_wells.csv").rows(), 256);
    let summary = bench.summary("a");
    assert_eq!(
        (&summary["format_version"], &summary["wells"], &summary["features"]),
        (&2.into(), &256.into(), &80.into())
    );
    assert_eq!(summary["lattice"]["edges"], 16 * 15 + 15 * 31);
    assert_eq!(summary["choices"]["normalisation"], "total");
    assert!(
        ["read", "compute", "write"]
            .iter()
            .all(|step| summary["seconds"][step].as_f64() >= Some(0.0))
    );

    bench.ok("coss sim/tissue.csv --method package --norm inf --bin 2 --no-report --out a");
    assert_eq!(bench.summary("a")["choices"]["normalisation"], "none");
    assert!(
        !bench.path("a/report.html").exists()
            && !bench.path("a/feature_layer_3_wells.csv").exists()
    );
}

#[test]
fn every_clusterer_finds_separated_clusters() {
    let bench = Bench::new();
    bench.ok("simulate field --scenario high-separated --no-report --out sim");
    for method in [
        "--radius 30 --prominence 20",
        "--radius 30 --clusters 4",
        "--radius 30 --density gaussian --bandwidth 15 --prominence 10",
        "--radius 30 --density ripley --prominence 40",
        "--graph knn --neighbours 25 --clusters 4",
        "--graph delaunay --clusters 4",
        "--method dbscan --radius 25 --min-points 15",
        "--method ripley --radius 25 --threshold 20",
        "--method voronoi --threshold 0.002 --first-rank",
        "--method components --radius 15",
    ] {
        bench.ok(&format!("cluster sim/localisations.csv {method} --min-detections 50 --truth true_cluster --no-report"));
        let summary = bench.summary("results");
        assert_eq!(summary["clusters"], 4, "{method}");
        assert!(
            summary["score"]["correct"].as_f64() > Some(80.0),
            "{method}: {}",
            summary["score"]
        );
    }
    bench
        .ok("sweep sim/localisations.csv --radii 10,30 --thresholds 2,20,500 --truth true_cluster");
    assert_eq!(bench.table("results/sweep.csv").numbers("clusters").unwrap()[4..], [4.0, 0.0]);
}

#[test]
fn a_simulated_field_states_its_unit() {
    let bench = Bench::new();
    bench.ok("simulate field --count 1 --dims 3 --no-report --out sim");
    assert_eq!(
        header(&bench, "sim/localisations.csv"),
        "x_nm,y_nm,z_nm,uncertainty_nm,molecule,true_cluster,frame"
    );
    bench.ok("cluster sim/localisations.csv --radius 50 --no-report");
    let input = &bench.summary("results")["input"];
    assert_eq!(
        (&input["nanometres"], &input["format"]),
        (&true.into(), &"localisation table".into())
    );
    assert_eq!(input["columns"]["uncertainty"], "uncertainty_nm");
}

#[test]
fn topology_keeps_group_names_and_input_rows() {
    let bench = Bench::new();
    let ring = |i: u8| {
        format!(
            "ring,{},{}\n",
            60.0 * (f64::from(i) / 6.4).cos(),
            60.0 * (f64::from(i) / 6.4).sin()
        )
    };
    let line = |i: u8| format!("line,{i},0\n");
    bench.put(
        "in.csv",
        &format!("pick,x,y\n{}", (0..40).map(|i| ring(i) + &line(i)).collect::<String>()),
    );
    bench.ok("topology in.csv --group-by pick --draw ring");
    let clusters = bench.table("results/clusters.csv");
    assert_eq!(clusters.text("cluster").unwrap(), ["ring", "line"]);
    assert_eq!(clusters.numbers("consensus_holes").unwrap(), [1.0, 0.0]);
    assert_eq!(header(&bench, "results/bars.csv"), "cluster,dim,birth,death,censored");
    bench.ok("cluster in.csv --group-by pick --noise line");
    assert_eq!(bench.summary("results")["noise"], 40);
    assert!(bench.summary("results")["parameters"]["method"].is_null());
    bench.ok("cluster in.csv --radius 20 --prominence 1 --rectangle 38.5,-1,39.5,1");
    assert_eq!(bench.table("results/labels.csv").numbers("row").unwrap(), [79.0]);
}

#[test]
fn rips_prints_bars() {
    let bench = Bench::new();
    bench.put("points.txt", "0 0\n4 0\n4 3\n0 3\n");
    bench.put("lower.txt", "4\n5,3\n3,5,4\n");
    for (arguments, death) in [
        ("points.txt", 5.0),
        ("lower.txt --format lower-distance", 5.0),
        ("points.txt --max-scale 4.5", f64::INFINITY),
    ] {
        bench.put("bars.csv", &bench.ok(&format!("rips {arguments}")).0);
        assert_eq!(header(&bench, "bars.csv"), "dim,birth,death");
        assert_eq!(
            bench.table("bars.csv").numbers("death").unwrap(),
            [3.0, 3.0, 4.0, f64::INFINITY, death]
        );
    }
    assert!(bench.ok("rips points.txt --cycles").0.contains("0 1 2 3"));
}

#[test]
fn a_batch_goes_on_past_a_bad_file_and_can_be_compared() {
    let bench = Bench::new();
    let mut sheet = "path,group\n".to_owned();
    for (seed, pattern) in (0..).zip(["ring", "ring", "gaussian", "gaussian"]) {
        bench.ok(&format!(
            "simulate field --pattern {pattern} --count 6 --seed {seed} --no-report --out sim"
        ));
        bench.put(&format!("f{seed}.csv"), &bench.text("sim/localisations.csv"));
        sheet += &format!("results/f{seed},{pattern}\n");
    }
    bench.put("bad.csv", "x,y\n1,2\n3,oops\n");
    bench.fails(
        "topology f0.csv bad.csv f1.csv f2.csv f3.csv --radius 40 --prominence 15 --no-report",
        &["bad.csv, line 3", "1 of 5"],
    );
    let statuses = bench.table("results/samples.csv");
    assert_eq!(statuses.text("status").unwrap().iter().filter(|status| *status == "ok").count(), 4);

    assert_eq!(statuses.text("path").unwrap()[..2], ["f0", ""]);

    bench.put("sheet.csv", &sheet);
    bench.ok("compare sheet.csv --out compared");
    assert_eq!(
        bench.table("compared/conditions.csv").text("group").unwrap()[..2],
        ["ring", "gaussian"]
    );
    bench.fails("compare sheet.csv --out results/f0", &["input"]);
}

#[test]
fn the_input_comes_back_whole_with_its_clusters() {
    let bench = Bench::new();
    let rows = "0;0;1;900;007\n0,001;0;2;900;b\n0,002;0;9;900;c\n5;5;3;900;d\n0;0;4;1;e\n";
    bench.put("in.csv", &format!("x [um];y [um];frame;photons;note\n{rows}"));
    let options =
        "--method components --radius 5 --min-photons 10 --merge-blinks 5 --dark-frames 2";
    bench.ok(&format!("cluster in.csv {options} --annotate --no-report"));
    assert_eq!(bench.table("results/labels.csv").rows(), 3);
    let table = persist_topo::io::read_csv(bench.path("results/annotated.csv"), &["note"]).unwrap();
    assert_eq!(table.numbers("x [um]").unwrap(), [0.0, 0.001, 0.002, 5.0, 0.0]);
    assert_eq!(table.text("note").unwrap()[0], "007");
    let clusters = table.numbers("cluster").unwrap();
    assert!(clusters[..4] == [1.0, 1.0, 1.0, 0.0] && clusters[4].is_nan());
    bench.fails("cluster in.csv --radius 5 --min-photons 1000", &["none of the 5", "1 to 900"]);
}

#[test]
fn correlation_tells_clusters_from_blinking_noise() {
    let bench = Bench::new();
    for (pattern, is_clustered) in [("gaussian", true), ("uniform", false)] {
        bench.ok(&format!("simulate field --pattern {pattern} --count 9 --no-report --out sim"));
        bench.ok("correlation sim/localisations.csv");
        let summary = bench.summary("results");
        assert!(
            summary["clustered"] == is_clustered && summary["choices"]["blinks_discounted"] == true
        );
        assert_eq!(bench.table("results/correlation.csv").rows(), 40);
    }
}

#[test]
fn each_command_has_an_example() {
    for command in [
        "demo",
        "coss",
        "cluster",
        "topology",
        "correlation",
        "sweep",
        "rips",
        "simulate",
        "compare",
    ] {
        let (help, _) = Bench::new().ok(&format!("{command} --help"));
        assert!(
            help.contains("Example") && help.contains(&format!("  persist-topo {command} ")),
            "{help}"
        );
    }
}
