//! Under a memory cap, a run works or is refused.

use std::fmt::Write;
use std::process::Output;

use crate::{Bench, RUNNER};

/// The address space that QEMU takes for itself, which counts against a cap too.
const EMULATOR_KILOBYTES: usize = 190_000;

/// Runs a shell command, in which `$0` is the binary, under a cap in kilobytes.
fn run_capped(bench: &Bench, cap: usize, command: &str) -> Output {
    let cap = cap + std::env::var_os(RUNNER).map_or(0, |_| EMULATOR_KILOBYTES);
    bench.shell(&format!("ulimit -v {cap}; {command}"))
}

fn assert_works(bench: &Bench, cap: usize, command: &str) {
    let output = run_capped(bench, cap, command);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

fn assert_refused(bench: &Bench, cap: usize, command: &str, cause: &str) {
    let output = run_capped(bench, cap, command);
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(1) && message.contains(cause), "{message}");
}

#[test]
fn an_endless_file() {
    let command =
        r#"yes 1,2,3,4,5,6,7,8 | "$0" rips /dev/stdin --format lower-distance --threads 2"#;
    assert_refused(&Bench::new(), 700_000, command, "too large for the memory");
}

#[test]
fn a_vast_cloud() {
    // There is no room for the edges, for the search for duplicates, or for the reader's copy.
    for (points, cause) in [
        (10_000_000, "memory limit"),
        (24_000_000, "cannot give"),
        (45_000_000, "too large for the memory"),
    ] {
        let command = format!(r#"seq {points} | "$0" rips /dev/stdin --threads 1"#);
        assert_refused(&Bench::new(), 900_000, &command, cause);
    }
}

#[test]
fn a_row_a_little_past_the_limit() {
    let row = r"(echo x,y; seq -f 1,%g 999; head -c 270000000 /dev/zero | tr '\0' 1; echo ,1)";
    let command = format!(r#"{row} | "$0" rips /dev/stdin --threads 1"#);
    assert_refused(&Bench::new(), 2_000_000, &command, "limit of 256 MB");
}

/// The file has 100 million rows with an `x` and `y` of 1.
#[test]
fn a_small_parquet_file_of_many_rows() {
    let bench = Bench::new();
    std::fs::write(bench.path("tall.parquet"), include_bytes!("../tall.parquet")).unwrap();
    let command = r#""$0" cluster tall.parquet --radius 1 --threads 1"#;
    assert_refused(&bench, 900_000, command, "too large for the memory");
}

#[test]
fn spectra_that_are_many_or_finely_gathered() {
    // Every spectrum has the same two arrays, which follow the file's 16-byte identifier.
    let write = |spectra: usize, peaks: usize| {
        let term =
            |id: &str, value: usize| format!(r#"<cvParam accession="{id}" value="{value}"/>"#);
        let array = |kind: &str, offset: usize| {
            let terms = [
                (kind, 0),
                ("MS:1000521", 0),
                ("IMS:1000102", offset),
                ("IMS:1000103", peaks),
                ("IMS:1000104", 4 * peaks),
            ];
            format!(
                "<binaryDataArray>{}</binaryDataArray>",
                terms.map(|(id, value)| term(id, value)).concat()
            )
        };
        let arrays = array("MS:1000514", 16) + &array("MS:1000515", 16 + 4 * peaks);
        let spectrum = |x| {
            format!(
                "<spectrum>{}{}{arrays}</spectrum>",
                term("IMS:1000050", x),
                term("IMS:1000051", 1)
            )
        };
        let bench = Bench::new();
        bench.put(
            "a.imzML",
            &format!("<mzML>{}</mzML>", (1..=spectra).map(spectrum).collect::<String>()),
        );
        let masses = (0..peaks).map(|at| 100.0 + 1900.0 * at as f32 / (peaks - 1) as f32);
        let values = [0.0; 4].into_iter().chain(masses).chain(std::iter::repeat_n(1.0, peaks));
        std::fs::write(bench.path("a.ibd"), values.flat_map(f32::to_le_bytes).collect::<Vec<_>>())
            .unwrap();
        // The reader wants room in the file for each spectrum's own values.
        let ibd = std::fs::File::options().write(true).open(bench.path("a.ibd")).unwrap();
        ibd.set_len((16 + 8 * spectra * peaks) as u64).unwrap();
        bench
    };
    let command = r#""$0" coss a.imzML --threads 1"#;
    assert_refused(&write(1000, 100_000), 900_000, command, "too large for the memory");
    assert_refused(&write(4, 2), 900_000, &format!("{command} --ppm 0.24"), "needs more memory");
}

/// Writes `field.csv`: groups of points that each fill a cube evenly.
fn cubes(groups: usize, points: usize) -> Bench {
    let mut text = String::from("x,y,z,cube\n");
    for row in 0..groups * points {
        let [x, y, z] = [2f64, 3.0, 5.0].map(|root| 100.0 * (row as f64 * root.sqrt()).fract());
        writeln!(text, "{x:.4},{y:.4},{z:.4},{}", row / points).unwrap();
    }
    let bench = Bench::new();
    bench.put("field.csv", &text);
    bench
}

/// Each cluster needs about 200 MB, and the eight together more than the cap.
#[test]
fn threads_share_one_budget_for_topology() {
    let bench = cubes(8, 3500);
    let words = "topology field.csv --group-by cube --max-dim 1 --replicates 3 --no-report";
    assert_works(&bench, 1_300_000, &format!(r#""$0" {words} --threads 8 --out capped"#));
    bench.ok(&format!("{words} --threads 1 --out free"));
    for table in ["clusters.csv", "bars.csv"] {
        assert!(bench.text(&format!("capped/{table}")) == bench.text(&format!("free/{table}")));
    }
}

#[test]
fn many_nearest_neighbours() {
    let bench = cubes(1, 100_000);
    let command = |neighbours| {
        format!(
            r#""$0" cluster field.csv --graph knn --neighbours {neighbours} --threads 1 --no-report"#
        )
    };
    assert_works(&bench, 330_000, &command(300));
    assert_refused(&bench, 330_000, &command(2000), "the neighbour graph of 100000 points needs");
}

#[test]
fn a_large_simulated_tissue() {
    let command = |side, genes| {
        let sizes = format!("--columns {side} --rows {side} --genes {genes}");
        format!(r#""$0" simulate tissue {sizes} --threads 1 --no-report"#)
    };
    let bench = Bench::new();
    assert_works(&bench, 400_000, &command(100, 3000));
    assert_refused(&bench, 2_000_000, &command(250, 16_000), "62500 wells and 16000 genes needs");
    assert_refused(&bench, 2_000_000, &command(4000, 18), "16000000 wells and 18 genes needs");
}
