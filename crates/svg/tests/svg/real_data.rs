//! Checks against real sections, which `PERSIST_TOPO_DATA` points to.

use std::collections::HashMap;
use std::path::PathBuf;

use persist_topo_core::{Features, SparseMatrix, SpatialData, Table};
use persist_topo_io::{SpatialReader, read_csv};
use persist_topo_kernels::stream;
use persist_topo_lattice::{Alignment, Lattice};
use persist_topo_svg::{Calls, Coss, Cutoff, Method, Normalise, Section};
use rand::RngExt;
use rand_distr::{Distribution, Poisson};

use crate::{call, share_below};

fn path(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("PERSIST_TOPO_DATA").expect("PERSIST_TOPO_DATA is set"))
        .join(name)
}

fn section(name: &str) -> (Lattice, SpatialData) {
    let data = SpatialReader::new().read(path("spatial").join(name)).unwrap().data;
    let aligned = Alignment::new().apply(data).unwrap();
    (aligned.lattice, aligned.data)
}

fn expected(name: &str, text: &str) -> Table {
    read_csv(path("expected").join(name), &[text]).unwrap()
}

#[test]
#[ignore = "needs PERSIST_TOPO_DATA"]
fn scores_elbows_and_edges_match_the_reference() {
    for (file, mass, normalise, elbow, edges) in [
        ("placenta", 0.1, Normalise::Auto, 498, 7994),
        ("dlpfc", 0.1, Normalise::Auto, 306, 10292),
        ("olfactory_bulb.tsv.gz", 0.1, Normalise::Auto, 886, 479),
        ("bladder_msi.csv.gz", 0.01, Normalise::None, 26, 69286),
    ] {
        let (lattice, data) = section(file);
        let fitted = Lattice::fit(data.coordinates.view()).unwrap();
        assert_eq!((lattice.edges(), fitted.edges()), (edges, edges), "{file}");
        let reference =
            expected(&format!("{}.coss.csv", file.split('.').next().unwrap()), "feature");
        for lattice in [lattice, fitted] {
            let section = Section::normalised(lattice, &data.matrix, normalise).unwrap();
            let scores =
                Coss::new().mass(mass).p_values(false).score(&section, &data.matrix).unwrap();
            let calls = scores.call(Cutoff::default()).unwrap();
            assert_eq!(calls.elbow, Some(elbow), "{file}");
            let table = calls.to_table(&data.feature_names, &data.feature_ids).unwrap();
            for column in ["coss", "ratio", "score"] {
                let (found, wanted) =
                    (table.numbers(column).unwrap(), reference.numbers(column).unwrap());
                assert_eq!(found.len(), wanted.len());
                for (row, (found, wanted)) in found.iter().zip(wanted).enumerate() {
                    assert!(
                        (found - wanted).abs() <= 1e-6 * wanted,
                        "{file} {column} {row}: {found} {wanted}"
                    );
                }
            }
        }
    }
}

#[test]
#[ignore = "needs PERSIST_TOPO_DATA"]
fn single_wells_are_flagged() {
    let flagged = |file| {
        let (lattice, data) = section(file);
        let calls = call(&Coss::new().p_values(false), &lattice, &data.matrix);
        calls.single_wells().iter().map(|&f| data.feature_names[f].clone()).collect::<Vec<_>>()
    };
    assert_eq!(flagged("dlpfc"), ["NPY"]);
    assert_eq!(flagged("placenta").len(), 4);
}

#[test]
#[ignore = "needs PERSIST_TOPO_DATA"]
fn package_ranks_as_the_authors_software_does() {
    let (lattice, data) = section("dlpfc_crop.csv.gz");
    let calls = call(&Coss::new().method(Method::Package), &lattice, &data.matrix);
    let reference = expected("dlpfc_crop.package.csv", "gene");
    let theirs: HashMap<_, _> = reference
        .text("gene")
        .unwrap()
        .iter()
        .zip(reference.numbers("gene_rank").unwrap())
        .collect();
    let ranks = data.feature_names.iter().zip(&calls.features);
    let squares: f64 = ranks.map(|(name, call)| (call.rank as f64 - theirs[name]).powi(2)).sum();
    let n = theirs.len() as f64;
    let spearman = 1.0 - 6.0 * squares / (n * (n * n - 1.0));
    println!("Spearman {spearman}, knee {:?}", calls.elbow);
    assert!(spearman >= 0.98, "{spearman}");
}

/// Each gene's counts dealt to random wells.
fn shuffled(counts: &SparseMatrix, seed: u64) -> SparseMatrix {
    let (mut shuffled, mut rng) =
        (SparseMatrix::new(counts.wells()).unwrap(), stream(seed, u64::MAX));
    for feature in 0..counts.features() {
        let values = counts.feature(feature).1;
        let wells = rand::seq::index::sample(&mut rng, counts.wells(), values.len());
        shuffled.push_feature(wells.into_iter().zip(values.iter().copied())).unwrap();
    }
    shuffled
}

#[test]
#[ignore = "needs PERSIST_TOPO_DATA"]
fn shuffled_sections_are_calibrated_and_planted_genes_called() {
    for file in ["placenta", "dlpfc"] {
        let (lattice, data) = section(file);
        let run = |seed| call(&Coss::new().seed(seed), &lattice, &shuffled(&data.matrix, seed));
        let runs: Vec<Calls> = (0..5).map(run).collect();
        let [five, one] = [0.05, 0.01].map(|level| share_below(&runs, level, |_, _| true));
        let called = runs.iter().map(|calls| calls.called().len()).sum::<usize>() as f64 / 5.0;

        let total = |&feature: &usize| data.matrix.feature(feature).1.iter().sum::<f64>() as u64;
        let mut by_total: Vec<usize> =
            (0..data.matrix.features()).filter(|f| total(f) > 0).collect();
        by_total.sort_by_key(total);
        let fifths: Vec<f64> = (by_total.chunks(by_total.len().div_ceil(5)))
            .map(|fifth| share_below(&runs, 0.05, |_, feature| fifth.contains(&feature)))
            .collect();
        println!(
            "{file}: {five:.4} below 0.05, {one:.4} below 0.01, fifths {fifths:.3?}, {called} called"
        );
        assert!((0.04..=0.06).contains(&five) && (0.005..=0.015).contains(&one));
        assert!(fifths.iter().all(|&share| share <= 0.08) && called <= 2.0);

        let (mut planted, mut rng) = (shuffled(&data.matrix, 5), stream(6, 0));
        let centres = lattice.centres() / lattice.spacing();
        for _ in 0..10 {
            let middle = centres.row(rng.random_range(0..lattice.wells()));
            let near = |well: usize| {
                (centres[[well, 0]] - middle[0]).hypot(centres[[well, 1]] - middle[1]) <= 10.0
            };
            let count = |well| {
                (well, Poisson::new(if near(well) { 20.0 } else { 2.0 }).unwrap().sample(&mut rng))
            };
            planted.push_feature((0..lattice.wells()).map(count)).unwrap();
        }
        let calls = call(&Coss::new(), &lattice, &planted);
        assert!(calls.features[data.matrix.features()..].iter().all(|gene| gene.svg));
    }
}

#[test]
#[ignore = "needs PERSIST_TOPO_DATA"]
fn panels_of_real_genes_are_calibrated() {
    let (lattice, data) = section("placenta");
    for (size, panels) in [(20, 40), (1, 400)] {
        let panel = |seed| {
            let (mut panel, mut rng) =
                (SparseMatrix::new(lattice.wells()).unwrap(), stream(seed, 0));
            while panel.features() < size {
                let (wells, values) =
                    data.matrix.feature(rng.random_range(0..data.matrix.features()));
                if !wells.is_empty() {
                    panel
                        .push_feature(
                            wells.iter().map(|&well| well as usize).zip(values.iter().copied()),
                        )
                        .unwrap();
                }
            }
            call(&Coss::new().seed(seed), &lattice, &shuffled(&panel, seed))
        };
        let runs: Vec<Calls> = (0..panels).map(panel).collect();
        let share = share_below(&runs, 0.05, |_, _| true);
        println!("panels of {size}: {share:.4} below 0.05");
        assert!((share - 0.05).abs() < 3.0 * (0.05 * 0.95 / (size as f64 * panels as f64)).sqrt());
    }
}
