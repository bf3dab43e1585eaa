use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

use persist_topo_core::{Column, Table};
use persist_topo_io::{
    Error, ResultFolder, SpatialReader, StoredResults, read_csv, write_csv, write_wide_table,
};
use proptest::prelude::*;
use serde_json::json;

use crate::support::*;

fn csv(table: &Table) -> String {
    let mut bytes = Vec::new();
    write_csv(table, &mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[test]
fn cells_are_written_as_documented() {
    let columns = [
        ("name", Column::text(["a\"b", "@x", "-1", " +A1"])),
        ("=n", Column::Integer(vec![Some(-3), None, Some(0), Some(1)])),
        ("f", Column::Float(vec![f64::INFINITY, f64::NAN, 1e-300, -f64::INFINITY])),
        ("b", Column::flags([Some(true), None, Some(false), None])),
    ];
    let table = columns.into_iter().fold(Table::default(), |t, (name, c)| t.with(name, c).unwrap());
    let expected = "name,\"'=n\",f,b\n\"a\"\"b\",-3,inf,true\n\"'@x\",,,\n\"-1\",0,1e-300,false\n\"' +A1\",1,-inf,\n";
    assert_eq!(csv(&table), expected);
}

#[test]
fn a_repeated_column_is_not_lost() {
    assert_refused(
        read_csv(Folder::new().file("t.csv", "a,b,a\n1,2,3\n"), &[]),
        &["two columns", "`a`"],
    );
}

#[test]
fn long_tables_are_the_same_at_any_thread_count() {
    let rows = 300_000;
    let table = Table::default().with("n", Column::counts(0..rows)).unwrap();
    let expected: String = (0..rows).map(|row| format!("{row}\n")).collect();
    for threads in [1, 3] {
        assert!(with_threads(threads, || csv(&table)) == format!("n\n{expected}"));
    }
    let full = write_csv(&table, &mut [0_u8; 100][..]).unwrap_err();
    assert_eq!(full.kind(), io::ErrorKind::WriteZero);
}

#[test]
fn a_written_section_reads_back() {
    let folder = Folder::new();
    folder.file("tissue_positions_list.csv", POSITIONS);
    let before = SpatialReader::new().read(folder.mtx("", "")).unwrap().data;
    let mut bytes = Vec::new();
    write_wide_table(&before, &mut bytes).unwrap();
    let after = SpatialReader::new().read(folder.file("wide.csv", bytes)).unwrap().data;
    assert_standard(&after);
    assert_eq!((after.sites, after.well_names), (before.sites, before.well_names));
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn tables_round_trip_exactly(
        rows in prop::collection::vec(
            ("['=+@,\"\r\n\t 1aé#-]{0,5}", prop::num::f64::NORMAL | prop::num::f64::SUBNORMAL, any::<i64>()),
            1..6,
        ),
    ) {
        let names = Table::default().with("id", Column::text(rows.iter().map(|row| &row.0))).unwrap();
        let all = names.clone()
            .with(format!("{}f", rows[0].0), Column::floats(rows.iter().map(|row| row.1))).unwrap()
            .with("n", Column::Integer(rows.iter().map(|row| Some(row.2)).collect())).unwrap();
        for table in [names, all] {
            prop_assert_eq!(read_csv(Folder::new().file("t.csv", csv(&table)), &["id"]).unwrap(), table);
        }
    }
}

/// Every file under a folder, with its contents.
fn snapshot(folder: &Path) -> BTreeMap<String, String> {
    let mut files = BTreeMap::new();
    for entry in folder.read_dir().unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if entry.path().is_dir() {
            files.extend(
                snapshot(&entry.path()).into_iter().map(|(n, text)| (format!("{name}/{n}"), text)),
            );
        } else {
            files.insert(name, fs::read_to_string(entry.path()).unwrap());
        }
    }
    files
}

fn run(out: &Path, inputs: &[&Path], names: &[&str], contents: &str) -> Result<(), Error> {
    let mut folder = ResultFolder::create(out)?;
    folder.protect(inputs);
    names.iter().try_for_each(|name| folder.write(name, contents))?;
    folder.publish(&json!({ "run": contents }))
}

#[test]
fn a_run_replaces_the_last_and_nothing_else() {
    let folder = Folder::new();
    let out = folder.path();
    folder.file("figures/mine.svg", "mine");
    run(out, &[], &["a.csv", "b.csv", "figures/a.svg", "more/deep/b.svg"], "1").unwrap();
    run(out, &[], &["a.csv", "c.csv"], "2").unwrap();
    let files = snapshot(out);
    let visible: Vec<_> = files.keys().filter(|name| !name.starts_with('.')).collect();
    assert_eq!(visible, ["a.csv", "c.csv", "figures/mine.svg", "summary.json"]);
    assert_eq!((&*files["a.csv"], out.join("more").exists()), ("2", false));
    let summary =
        json!({ "format_version": 2, "run": "2", "files": ["a.csv", "c.csv", "summary.json"] });
    assert_eq!(*StoredResults::open(out).unwrap().summary(), summary);

    assert_refused(
        run(out, &[], &["a.csv", "figures/mine.svg"], "3"),
        &["mine.svg", "no earlier run"],
    );
    assert_refused(run(out, &[&out.join("./c.csv")], &["c.csv"], "3"), &["c.csv", "this input"]);
    for name in ["../x", "/x", "", "summary.json"] {
        assert_refused(run(out, &[], &[name], "3"), &["cannot be the name"]);
    }
    assert_eq!(snapshot(out), files);

    // A workflow manager deletes the summary before a rerun; an earlier result may be the input.
    fs::remove_file(out.join("summary.json")).unwrap();
    run(out, &[&out.join("c.csv")], &["a.csv"], "3").unwrap();
    run(out, &[], &["a.csv"], "4").unwrap();
    assert_eq!(snapshot(out)["c.csv"], "2");
}

#[test]
fn a_failed_run_leaves_no_trace() {
    let folder = Folder::new();
    let out = folder.path().join("out");
    drop(ResultFolder::create(&out).unwrap());
    assert!(!out.exists());
    run(&out, &[], &["a.csv", "b.csv"], "1").unwrap();
    folder.file("out/z", "a file where a subfolder is wanted");
    let before = snapshot(&out);

    let mut second = ResultFolder::create(&out).unwrap();
    assert_refused(ResultFolder::create(&out), &["another run"]);
    second.write("a.csv", "2").unwrap();
    let full = second.write_with("b.csv", |_| Err(io::ErrorKind::StorageFull.into()));
    assert_refused(full, &["b.csv"]);
    drop(second);
    assert_eq!(snapshot(&out), before);

    // This one fails within the exchange.
    assert_refused(run(&out, &[], &["a.csv", "c.csv", "z/f.svg"], "2"), &["f.svg"]);
    assert_eq!(snapshot(&out), before);
}

#[test]
fn a_reader_does_not_mix_two_runs() {
    let folder = Folder::new();
    run(folder.path(), &[], &["a.csv"], "first").unwrap();
    let stored = StoredResults::open(folder.path()).unwrap();
    assert!(stored.table("a.csv", &[]).unwrap().column("first").is_some());
    run(folder.path(), &[], &["a.csv"], "second").unwrap();
    assert_refused(stored.table("a.csv", &[]), &["another run replaced"]);
}

#[test]
fn a_summary_is_not_trusted() {
    let folder = Folder::new();
    let (out, outside) = (folder.path().join("out"), folder.file("keep.txt", "mine"));
    folder.file("out/summary.json", r#"{"format_version": 3}"#);
    assert_refused(StoredResults::open(&out), &["`format_version` is 3"]);
    assert_refused(ResultFolder::create(&out), &["summary.json", "no earlier run"]);
    let files = json!({ "format_version": 1, "files": ["summary.json", "../keep.txt", outside] });
    folder.file("out/summary.json", files.to_string());
    run(&out, &[], &[], "1").unwrap();
    assert!(outside.exists());
}
