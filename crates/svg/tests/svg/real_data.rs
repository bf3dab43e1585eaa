//! Checks against real sections, which `PERSIST_TOPO_DATA` points to.

use std::collections::HashMap;
use std::path::PathBuf;

use ndarray::Axis;
use persist_topo_core::{SpatialData, Table};
use persist_topo_io::{SpatialReader, read_csv};
use persist_topo_kernels::stream;
use persist_topo_lattice::{Alignment, Lattice};
use persist_topo_svg::{
    Coss, Cutoff, Method, Normalise, Pattern, Section, SpatialAnalysis, TissueSimulation,
};
use rand::seq::SliceRandom;

use crate::calibration::{assert_calibrated, changed, moved, normalised, worst_rank_when_starved};
use crate::{analyse, call, dense};

pub(crate) fn path(name: &str) -> PathBuf {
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
    let flagged = |file: &str| {
        let (lattice, data) = section(file);
        let calls = call(&Coss::new(), &lattice, &data.matrix);
        println!("{file}: {} flagged", calls.single_wells().len());
        calls.single_wells().iter().map(|&f| data.feature_names[f].clone()).collect::<Vec<_>>()
    };
    assert_eq!(flagged("dlpfc"), ["NPY"]);
    assert!((1..=4).all(|slice| flagged(&format!("breast_slices/slice{slice}.csv.gz")).len() <= 5));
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

pub(crate) fn read(name: &str) -> SpatialData {
    SpatialReader::new().read(path(name)).unwrap().data
}

#[test]
#[ignore = "needs PERSIST_TOPO_DATA"]
fn noise_at_real_depths_is_calibrated() {
    for file in ["placenta", "dlpfc", "olfactory_bulb.tsv.gz"] {
        let (lattice, data) = section(file);
        let depths = dense(&data.matrix).sum_axis(Axis(1)).to_vec();
        let noise = TissueSimulation::on(lattice)
            .depths(depths)
            .means(0.003, 10.0)
            .plant(Pattern::Noise, 3000);
        let counts: Vec<_> =
            (0..3).map(|seed| noise.clone().seed(seed).run().unwrap().data).collect();
        let runs: Vec<_> = counts.iter().cloned().map(analyse).collect();
        assert_calibrated(file, &runs);
        assert!(analyse(normalised(&counts[0], 1e4, f64::ln_1p)) == runs[0]);
        assert!(analyse(normalised(&counts[0], 1e6, |v| v)) == runs[0]);
    }
}

#[test]
#[ignore = "needs PERSIST_TOPO_DATA"]
fn shuffled_cells_are_calibrated() {
    let cells = read("benchmarks/genes/real_xenium.h5ad");
    let (logged, plain) = (normalised(&cells, 1e4, f64::ln_1p), SpatialAnalysis::new);
    for (what, cells, analysis) in [
        ("cells", &cells, plain()),
        ("bins of 15", &cells, plain().bin(15.0)),
        ("bins of 40", &cells, plain().bin(40.0)),
        ("logged cells", &logged, plain()),
        (
            "unscaled counts per million",
            &normalised(&cells, 1e6, |v| v),
            plain().normalise(Normalise::None),
        ),
    ] {
        let run = |seed| {
            let mut order: Vec<usize> = (0..cells.well_names.len()).collect();
            order.shuffle(&mut stream(seed, 0));
            let coordinates = cells.coordinates.select(Axis(0), &order);
            analysis.run(SpatialData { coordinates, ..cells.clone() }).unwrap().calls().clone()
        };
        assert_calibrated(what, &(0..12).map(run).collect::<Vec<_>>());
    }
}

#[test]
#[ignore = "needs PERSIST_TOPO_DATA"]
fn real_calls_are_stable() {
    for file in
        ["spatial/dlpfc", "benchmarks/genes/real_breast.h5ad", "benchmarks/genes/real_starmap.h5ad"]
    {
        let data = read(file);
        let before = analyse(data.clone());
        assert_eq!(changed(&before, &analyse(moved(&data))), 0.0, "{file}");
        let counts = dense(&data.matrix);
        let first = |genes: usize| {
            analyse(
                SpatialData::new(&data.coordinates, &counts.slice_axis(Axis(1), (..genes).into()))
                    .unwrap(),
            )
        };
        let (change, worst) =
            (changed(&first(999), &first(1000)), worst_rank_when_starved(&data, &before));
        println!(
            "{file}: one more gene changes {change:.4}; starved, the top 100 are within {worst}"
        );
        assert!(change <= 0.02 && worst <= 300);
    }
}

#[test]
#[ignore = "needs PERSIST_TOPO_DATA"]
fn the_cortex_gives_its_layer_markers_and_readable_modules() {
    let result = SpatialAnalysis::new().run(read("spatial/dlpfc")).unwrap();
    let called = result.called_names();
    assert!(["CUX2", "LAMP5", "RELN", "CALB1"].iter().all(|marker| called.contains(marker)));
    assert!((1..=4).contains(&result.feature("PCP4").unwrap().hotspots.len()));
    assert!(
        result.calls().called()[..50]
            .iter()
            .all(|&at| !result.calls().features[at].possible_artefact)
    );
    let modules = result.modules();
    assert!(modules.modules.iter().all(|module| module.features.len() >= 4));
    assert!(modules.modules.len() <= 14 && 4 * modules.alone.len() < called.len());
}

#[test]
#[ignore = "needs PERSIST_TOPO_DATA"]
fn cells_and_beads_run_with_no_option() {
    for file in [
        "benchmarks/genes/real_xenium.h5ad",
        "benchmarks/genes/real_osmfish.h5ad",
        "spatial/cerebellum_slideseq.tsv.gz",
    ] {
        let result = SpatialAnalysis::new().run(read(file)).unwrap();
        assert!(result.is_pooled() && result.calls().called().len() >= 20, "{file}");
        assert_eq!(result.wells_table().rows(), result.data().well_names.len());
    }
}
