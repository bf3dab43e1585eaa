use std::process::Stdio;

use crate::{Bench, binary};

const GRID: &str = "x,y,a,b\n0,0,1,2\n1,0,0,3\n0,1,5,1\n1,1,2,2\n";

#[test]
fn bad_input_is_named_and_earlier_results_stay() {
    let bench = Bench::new();
    bench.put("grid.csv", GRID);
    bench.ok("coss grid.csv");
    let before = bench.contents("results");
    bench.put("nan.csv", &GRID.replace("1,0,0,3", "NaN,0,0,3"));
    bench.put("negative.csv", &GRID.replace("5,1", "-5,1"));
    bench.put("short.csv", &GRID.replace("5,1", "5"));
    bench.put("doubled.csv", &(GRID.to_owned() + &GRID[8..]));
    bench.put("pixels.csv", "x [px],y [px]\n1,2\n");
    bench.put("brackets.txt", "1,(2)\n2,(3)\n3,(5)\n");
    bench.put("namesakes.csv", &format!("x,y{}\n0,0{}\n", ",Y_RNA".repeat(13), ",1".repeat(13)));
    for (words, parts) in [
        ("coss nan.csv", &["nan.csv", "line 3"][..]),
        ("coss negative.csv", &["line 4", "-5"]),
        ("coss short.csv", &["line 4"]),
        ("coss doubled.csv", &["wells `", "one site"]),
        ("coss missing.csv", &["missing.csv"]),
        ("coss grid.csv --mass -0.1", &["mass is -0.1"]),
        ("coss grid.csv --mass 1e300", &["mass is 1e300,"]),
        ("coss grid.csv --mass NaN", &["mass is NaN"]),
        ("coss grid.csv --norm 0.5", &["norm is 0.5"]),
        ("coss grid.csv --sensitivity 0", &["sensitivity is 0"]),
        ("coss grid.csv --bin 0", &["bin size is 0"]),
        ("coss grid.csv --bin 0.5", &["bin size is 0.5", "spacing"]),
        ("coss grid.csv --method paper --fdr 0.1", &["--fdr"]),
        ("coss doubled.csv --bin 2", &["one site"]),
        ("coss grid.csv --feature c", &["`c`"]),
        ("coss namesakes.csv --feature Y_RNA", &["13 features", "id"]),
        ("cluster nan.csv --radius 1", &["line 3"]),
        ("cluster grid.csv --radius -1", &["radius is -1"]),
        ("cluster grid.csv --prominence 1", &["--radius"]),
        ("cluster grid.csv --blinks 0.5", &["blinks is 0.5"]),
        ("cluster grid.csv --radius 1 --min-points 3", &["--min-points has no effect"]),
        ("topology grid.csv --radius 2 --prominence 1", &["15 nm", "--unit"]),
        ("topology grid.csv --radius 2 --persistence NaN", &["persistence is NaN"]),
        ("cluster pixels.csv --radius 1", &["--pixel-size"]),
        ("rips grid.csv", &["--columns"]),
        ("rips brackets.txt", &["line 1", "(2)"]),
        ("rips grid.csv --columns x,y --max-dim 3", &["is 3"]),
        ("simulate tissue --rows 1000000000000", &["limit"]),
    ] {
        bench.fails(words, parts);
        assert_eq!(bench.contents("results"), before, "{words}");
    }
}

#[test]
fn output_is_the_same_on_any_number_of_threads() {
    let bench = Bench::new();
    bench.ok("simulate tissue --columns 14 --rows 14 --genes 60 --planted 2 --out tissue");
    bench.ok("simulate field --count 4 --dims 3 --out field");
    for words in [
        "coss tissue/tissue.csv",
        "topology field/localisations.csv --radius 50 --prominence 10 --replicates 20",
    ] {
        bench.ok(&format!("{words} --threads 1 --out one"));
        bench.ok(&format!("{words} --threads 3 --out three"));
        assert!(bench.contents("one") == bench.contents("three"), "{words}");
    }
}

#[test]
fn users_text_stays_text() {
    let (bench, script) = (Bench::new(), "<script>alert(1)</script>");
    let row = |i: usize| format!("{},{},{},{},{}\n", i % 8, i / 8, i % 8, i / 8, i / 32);
    bench.put(
        "in.csv",
        &format!("x,y,{script},=1+1,../x\n{}", (0..64).map(row).collect::<String>()),
    );
    bench.ok(&format!(
        "coss in.csv --feature {script} --feature =1+1 --feature ../x --out deep/results"
    ));
    assert_eq!(std::fs::read_dir(bench.path("deep")).unwrap().count(), 1);
    for (name, text) in bench.contents("deep/results") {
        match name.extension().and_then(|extension| extension.to_str()) {
            Some("html" | "svg") => assert!(!text.contains(script), "{name:?}"),
            Some("csv") => assert!(!text.contains("\"=") && !text.contains("\n="), "{name:?}"),
            _ => {}
        }
    }
    let features =
        persist_topo::io::read_csv(bench.path("deep/results/features.csv"), &["feature"]).unwrap();
    assert_eq!(features.text("feature").unwrap(), [script, "=1+1", "../x"]);
}

#[test]
fn an_input_is_never_overwritten() {
    let bench = Bench::new();
    bench.put("grid.csv", GRID);
    bench.ok("cluster grid.csv --radius 2 --prominence 1");
    let before = bench.contents("results");
    bench.fails("cluster results/labels.csv --radius 3 --prominence 1", &["labels.csv"]);
    assert_eq!(bench.contents("results"), before);

    // In a batch, an input is neither removed as stale nor replaced by another job.
    let labels = bench.text("results/labels.csv");
    bench.ok("cluster grid.csv results/labels.csv --radius 2 --prominence 1");
    bench.fails(
        "cluster grid.csv results/grid/labels.csv --radius 0.5 --prominence 9",
        &["this input"],
    );
    assert!(
        ["results/labels.csv", "results/grid/labels.csv"]
            .iter()
            .all(|name| bench.text(name) == labels)
    );
}

#[test]
fn a_closed_pipe_is_no_error() {
    let bench = Bench::new();
    bench.put("line.txt", &(0..20_000).map(|i| format!("{i}.5 0\n")).collect::<String>());
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = binary();
    command.arg("rips").arg(bench.path("line.txt")).stdin(Stdio::null());
    assert!(command.stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap().success());
}

/// A limit on the size of files kills the process in mid-write, or else acts as a full disk does.
#[cfg(unix)]
#[test]
fn a_killed_run_or_a_full_disk_leaves_earlier_results_whole() {
    let bench = Bench::new();
    bench.ok("simulate field --count 1");
    let before = bench.contents("results");
    for trap in ["", "trap '' XFSZ;"] {
        let script = format!("{trap} ulimit -f 8; exec \"$0\" simulate field --count 100");
        let output = bench.shell(&script);
        assert_eq!(output.status.code(), (!trap.is_empty()).then_some(1));
        let mut after = bench.contents("results");
        after.retain(|name, _| {
            before.contains_key(name) || !name.to_string_lossy().starts_with('.')
        });
        assert!(after == before);
    }
    assert!(bench.contents("results") == before);
}

#[test]
fn the_scale_of_the_input_does_not_change_the_answer() {
    let bench = Bench::new();
    let section = |place: fn(f64) -> f64, scale: f64| {
        let row = |i: u8| {
            let ([x, y], value) =
                ([i % 8, i / 8].map(|at| place(at.into())), f64::from(i % 8 / 3 + i % 3));
            format!("{x:e},{y:e},{:e}\n", value * scale)
        };
        bench.put("in.csv", &format!("x,y,a\n{}", (0..64).map(row).collect::<String>()));
        bench.ok("coss in.csv --no-p-values");
        let holes = bench.ok("rips in.csv --columns x,y").0.matches("\n1,").count();
        (bench.table("results/features.csv").numbers("score").unwrap()[0], holes)
    };
    let (score, holes) = section(|at| at, 1.0);
    assert!(score > 0.0 && holes == 49);
    for found in [
        section(|at| at * 1e300, 1e-300),
        section(|at| at * 1e-300, 1e300),
        section(|at| at + 1e9, 1.0),
    ] {
        assert!((found.0 / score - 1.0).abs() < 1e-9 && found.1 == holes, "{found:?}");
    }
}
