//! Result folders of each format version, which every later release must open.

use crate::Bench;

fn with_fixtures(names: [&str; 2]) -> Bench {
    let bench = Bench::new();
    for name in names {
        std::fs::create_dir(bench.path(name)).unwrap();
        let version = if name == "section_c" { 2 } else { 1 };
        let fixture = format!("{}/tests/format_{version}/{name}", env!("CARGO_MANIFEST_DIR"));
        for file in std::fs::read_dir(fixture).unwrap().map(Result::unwrap) {
            std::fs::copy(file.path(), bench.path(name).join(file.file_name())).unwrap();
        }
    }
    bench.put("sheet.csv", &format!("path,group\n{},first\n{},second\n", names[0], names[1]));
    bench
}

#[test]
fn stored_sections_compare() {
    let bench = with_fixtures(["section_a", "section_b"]);
    let (_, messages) = bench.ok("compare sheet.csv");
    assert!(messages.contains("too small for any p-value to be significant"), "{messages}");
    let differences = bench.table("results/differences.csv");
    let stored = bench.table("section_a/features.csv");
    let row = stored
        .text("id")
        .unwrap()
        .iter()
        .position(|id| *id == differences.text("id").unwrap()[0])
        .unwrap();
    assert_eq!(
        differences.numbers("mean_first").unwrap()[0],
        stored.numbers("coss").unwrap()[row] / 100.0
    );

    let summary = bench.text("section_b/summary.json");
    bench.put("section_b/summary.json", &summary.replace("\"mass\": 0.1", "\"mass\": 0.2"));
    bench.fails("compare sheet.csv", &["mass is 0.1 for `section_a` but 0.2 for `section_b`"]);
    bench.put(
        "section_b/summary.json",
        &summary.replace("\"format_version\": 1", "\"format_version\": 99"),
    );
    bench.fails("compare sheet.csv", &["section_b", "99"]);
}

#[test]
fn sections_of_both_formats_compare() {
    let bench = with_fixtures(["section_a", "section_c"]);
    bench.ok("compare sheet.csv");
    let (differences, stored) =
        (bench.table("results/differences.csv"), bench.table("section_c/features.csv"));
    let first = &differences.text("id").unwrap()[0];
    let row = stored.text("id").unwrap().iter().position(|id| id == first).unwrap();
    assert_eq!(
        differences.numbers("mean_second").unwrap()[0],
        stored.numbers("coss").unwrap()[row] / 100.0
    );
}

#[test]
fn stored_fields_compare() {
    let bench = with_fixtures(["field_a", "field_b"]);
    assert!(!bench.ok("compare sheet.csv").1.contains("not analysed alike"));
    bench.fails("compare sheet.csv --min-wells 50", &["--min-wells has no effect"]);
    let summary = bench.text("field_b/summary.json");
    bench.put("field_b/summary.json", &summary.replace("\"min_area\": null", "\"min_area\": 5"));
    bench.fails("compare sheet.csv", &["not analysed alike: min_area"]);
    bench
        .put("field_b/summary.json", &summary.replace("\"x_column\": null", "\"x_column\": \"u\""));
    assert!(bench.ok("compare sheet.csv").1.contains("not analysed alike: x_column"));
    assert!(bench.path("results/figures/condition-profiles.svg").exists());
    let conditions = bench.table("results/conditions.csv");
    assert_eq!(conditions.text("measure").unwrap()[0], "clusters");
    assert_eq!(conditions.numbers("mean").unwrap()[..2], [1.0, 2.0]);
}
