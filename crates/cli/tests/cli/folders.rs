//! What one run does to the results of another.

use std::fs;

use crate::Bench;

const GRID: &str = "x,y,a,b\n0,0,1,2\n1,0,0,3\n0,1,5,1\n1,1,2,2\n";
const CLUSTER: &str = "--radius 40 --prominence 15 --no-report";

#[test]
fn an_edited_result_is_kept() {
    let bench = Bench::new();
    bench.put("grid.csv", GRID);
    bench.ok("coss grid.csv --feature a");
    let note = |name: &str| {
        let edited = bench.text(&format!("results/{name}")).replacen('w', "W", 1);
        bench.put(&format!("results/{name}"), &edited);
        edited
    };
    // One is replaced by the next run, and one has no successor. The length stays the same.
    let edited = ["features.csv", "feature_a_wells.csv", "summary.json"].map(note);
    assert!(bench.ok("coss grid.csv").1.contains("is kept as features.edited.csv"));
    let kept = ["features.edited.csv", "feature_a_wells.edited.csv", "summary.edited.json"];
    assert_eq!(kept.map(|name| bench.text(&format!("results/{name}"))), edited);
    assert!(!bench.path("results/feature_a_wells.csv").exists());

    let again = note("features.csv") + "more\n";
    bench.put("results/features.csv", &again);
    bench.ok("coss grid.csv");
    assert_eq!(bench.text("results/features.edited-2.csv"), again);
    assert_eq!(bench.text("results/features.edited.csv"), edited[0]);
    assert!(!bench.ok("coss grid.csv").1.contains("edited"));
}

#[test]
fn an_edited_result_without_a_checksum_is_known_by_its_time() {
    let bench = Bench::new();
    bench.put("grid.csv", GRID);
    bench.ok("coss grid.csv --no-report");
    bench.put("results/.persist-topo-files.json", &bench.summary("results").to_string());
    bench.put("results/wells.csv", "mine");
    let file = fs::File::options().write(true).open(bench.path("results/wells.csv")).unwrap();
    file.set_modified(std::time::SystemTime::now() + std::time::Duration::from_secs(60)).unwrap();
    bench.ok("simulate field --count 1 --no-report");
    bench.ok("coss grid.csv --no-report");
    assert_eq!(bench.text("results/wells.edited.csv"), "mine");
    assert!(!bench.path("results/features.edited.csv").exists());
}

#[test]
fn a_command_keeps_the_results_of_another_unless_it_replaces_them() {
    let bench = Bench::new();
    let simulate = "simulate tissue --columns 8 --rows 8 --genes 20 --planted 1";
    bench.ok(simulate);
    let truth = bench.text("results/truth.csv");
    bench.ok("coss results/tissue.csv");
    assert_eq!(bench.text("results/truth.csv"), truth);
    bench.ok(simulate);
    assert!(bench.path("results/features.csv").exists());

    // Bars of other clusters than those in clusters.csv would mislead.
    bench.ok("simulate field --count 2");
    bench.ok(&format!("topology results/localisations.csv {CLUSTER} --replicates 0"));
    bench.ok(&format!("cluster results/localisations.csv {CLUSTER}"));
    assert!(!bench.path("results/bars.csv").exists() && bench.path("results/truth.csv").exists());
}

#[test]
fn fields_compare_only_if_they_share_their_automatic_setting() {
    let bench = Bench::new();
    for (seed, name) in ["a", "b"].iter().enumerate() {
        bench.ok(&format!("simulate field --count 4 --seed {seed} --no-report --out sim"));
        bench.put(&format!("{name}.csv"), &bench.text("sim/localisations.csv"));
        bench.put(
            &format!("{name}_roi.csv"),
            &format!("x,y\n0,0\n600,0\n600,{0}\n0,{0}\n", 600 - 300 * seed),
        );
        bench.ok(&format!("cluster {name}.csv --no-report --out results/{name}"));
    }
    bench.put("sheet.csv", "path,group\nresults/a,one\nresults/b,two\n");
    bench.fails("compare sheet.csv --out compared", &["radius is", "one batch"]);
    bench.ok("cluster a.csv b.csv --region {}_roi.csv --no-report");
    bench.ok("compare sheet.csv --out compared --no-report");
    let values = bench.table("compared/replicates.csv");
    let of = |measure: &str| {
        let rows = values.text("measure").unwrap().iter().zip(values.numbers("value").unwrap());
        rows.filter(|(name, _)| *name == measure)
            .map(|(_, value)| value.round())
            .collect::<Vec<_>>()
    };
    assert_eq!([of("clusters"), of("clusters_per_um2")], [[4.0, 2.0], [11.0, 11.0]]);
    assert!(
        bench
            .ok("sweep a.csv b.csv --radii 10,45 --thresholds 15")
            .1
            .contains("setting is radius 45")
    );
}

#[test]
fn a_batch_never_swaps_or_compares_stale_subfolders() {
    let bench = Bench::new();
    for (seed, (name, count)) in
        [("ctrl/a", 2), ("ctrl/b", 3), ("drug/a", 6), ("drug/b", 7)].iter().enumerate()
    {
        bench.ok(&format!("simulate field --count {count} --seed {seed} --no-report --out sim"));
        fs::create_dir_all(bench.path(name).parent().unwrap()).unwrap();
        bench.put(&format!("{name}.csv"), &bench.text("sim/localisations.csv"));
    }
    let rows =
        "path,group\nresults/ctrl_a,c\nresults/ctrl_b,c\nresults/drug_a,d\nresults/drug_b,d\n";
    bench.put("sheet.csv", rows);
    let means = |inputs: &str| {
        bench.ok(&format!("cluster {inputs} {CLUSTER}"));
        bench.ok("compare sheet.csv --no-report");
        assert!(bench.path("results/samples.csv").exists());
        bench.table("results/conditions.csv").numbers("mean").unwrap()[..2].to_vec()
    };
    assert_eq!(means("ctrl/a.csv ctrl/b.csv drug/a.csv drug/b.csv"), [2.5, 6.5]);
    assert_eq!(means("drug/b.csv drug/a.csv ctrl/b.csv ctrl/a.csv"), [2.5, 6.5]);
    means("drug/a.csv ctrl/b.csv");
    assert_eq!(bench.table("results/samples.csv").text("path").unwrap(), ["drug_a", "ctrl_b"]);

    let (field, clusters) = (bench.text("drug/a.csv"), bench.text("results/drug_a/clusters.csv"));
    bench.put("drug/a.csv", "x,y\n1,oops\n");
    bench.fails(&format!("cluster drug/a.csv drug/b.csv {CLUSTER}"), &["1 of 2"]);
    bench.fails("compare sheet.csv", &["drug_a", "stale"]);
    assert_eq!(bench.text("results/drug_a/clusters.csv"), clusters);
    bench.put("drug/a.csv", &field);
    assert_eq!(means("drug/a.csv drug/b.csv"), [2.5, 6.5]);
}

#[cfg(windows)]
#[test]
fn wildcards_are_expanded_in_inputs_alone() {
    let bench = Bench::new();
    fs::create_dir(bench.path("day[1]")).unwrap();
    for name in ["day[1]/p.csv", "day[1]/q.CSV", "day[1]/._p.csv", "day[1]/r.txt", "a.csv"] {
        bench.put(name, GRID);
    }
    bench.ok("coss day[1]/*.csv --skip-features a* --no-report");
    assert_eq!(bench.table("results/samples.csv").text("path").unwrap(), ["p", "q"]);
    assert_eq!(bench.table("results/p/features.csv").text("feature").unwrap(), ["b"]);
    bench.fails("coss *.h5ad", &["*.h5ad"]);
}
