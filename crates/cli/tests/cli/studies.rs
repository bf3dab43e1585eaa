//! Covariates, selections and designs of sections.

use crate::Bench;

/// `band` follows the column `zone`, and `../MT 1` is high on the left.
fn section(bench: &Bench, name: &str, seed: usize) {
    let mut text = String::from("well,x,y,zone,band,../MT 1,mt-Co1\n");
    for well in 0..400 {
        let (x, y) = (well % 20, well / 20);
        let noise = |salt: usize| {
            ((well + 400 * seed + 7 * salt) as f64 * 12.9898).sin().abs() * 43758.5453 % 4.0
        };
        let [band, left, plain] = [(y < 8, 1), (x < 6, 2), (false, 3)]
            .map(|(high, salt)| noise(salt) as usize + 6 * usize::from(high));
        text += &format!(
            "w{well},{x},{y},{},{band},{left},{plain}\n",
            if y < 8 { "top" } else { "rest" }
        );
    }
    bench.put(name, &text);
}

#[test]
fn wells_and_features_are_chosen() {
    let bench = Bench::new();
    section(&bench, "a.csv", 0);
    let called = |options: &str| {
        bench.ok(&format!("coss a.csv --no-report {options}"));
        bench
            .table("results/features.csv")
            .flags("svg")
            .unwrap()
            .iter()
            .map(|svg| svg.unwrap())
            .collect::<Vec<_>>()
    };
    assert_eq!(called("--min-counts 0"), [true, true, false]);
    assert_eq!(called("--covariates zone"), [false, true, false]);
    assert_eq!(called("--where zone=rest --skip-features MT-*"), [false, true]);
    assert_eq!(bench.summary("results")["wells"], 240);
    bench.put("right.csv", "x,y\n9.5,-1\n30,-1\n30,30\n9.5,30\n");
    bench.put("list.txt", "\u{feff}BAND\r\n\"../MT 1\"\r\n");
    assert_eq!(called("--region right.csv --only-features-file list.txt"), [true, false]);
    let sides: String = (1..400).map(|well| format!("w{well},{}\n", well % 20 < 6)).collect();
    bench.put("sides.csv", &format!("Barcode,side\n{sides}"));
    assert_eq!(called("--annotations sides.csv --covariates side,zone"), [false; 3]);
    assert_eq!(bench.summary("results")["choices"]["wells_not_selected"], 1);
    bench.fails("coss a.csv --covariates layer", &["no single column `layer`", "`zone`"]);
    bench.fails("coss a.csv --where zone=L1", &["`top`"]);
}

#[test]
fn files_are_named_after_features_and_bars_are_in_micrometres() {
    let bench = Bench::new();
    section(&bench, "a.csv", 0);
    bench.put("a.csv", &bench.text("a.csv").replace("../MT 1", "../B").replace("mt-Co1", ".._b"));
    bench.ok("coss a.csv --feature ../B --feature band --micrometres-per-unit 50");
    for name in
        ["feature_.._B+2_wells.csv", "figures/feature-.._B+2.svg", "figures/levels-band.svg"]
    {
        assert!(bench.path("results").join(name).exists(), "{name}");
    }
    assert!(bench.text("results/figures/depth.svg").contains("200 µm"));
}

#[test]
fn a_batch_is_combined_and_compared_in_pairs() {
    let bench = Bench::new();
    (0..4).for_each(|seed| section(&bench, &format!("s{seed}.csv"), seed));
    bench.ok("coss s0.csv s1.csv s2.csv s3.csv --no-report --out all");
    assert_eq!(
        bench.table("all/sections.csv").numbers("sections_called").unwrap(),
        [4.0, 4.0, 0.0]
    );
    bench.put("sheet.csv", "path,group,pair\nall/s0,a,1\nall/s1,b,1\nall/s2,a,2\nall/s3,b,2\n");
    assert!(
        bench
            .ok("compare sheet.csv")
            .1
            .contains("Effects were compared, within each pair, at scales from 1 to 4")
    );
    let stored = bench.table("all/s0/features.csv").numbers("effect").unwrap()[0];
    assert!(
        bench.table("results/sections.csv").numbers("effect_all/s0").unwrap().contains(&stored)
    );
    assert!(bench.ok("compare sheet.csv --quantity coss").1.contains("CoSS per well was compared"));
    bench.put("sheet.csv", "path,group,batch\nall/s0,a,1\nall/s1,a,1\nall/s2,b,2\nall/s3,b,2\n");
    bench.fails("compare sheet.csv", &["cannot be told from their batch"]);
}
