//! The default ranking and calls, held to their targets on the outside benchmarks.

use std::path::PathBuf;

use persist_topo_benches::outside::{NAMES, Set};
use persist_topo_svg::SpatialAnalysis;

#[test]
#[ignore = "needs PERSIST_TOPO_DATA"]
fn the_default_ranks_and_calls_the_true_genes() {
    let data =
        PathBuf::from(std::env::var_os("PERSIST_TOPO_DATA").expect("PERSIST_TOPO_DATA is set"));
    let (mut mean, mut rates) = (0.0, Vec::new());
    for name in NAMES {
        let set = Set::read(&data, name).unwrap();
        let result = SpatialAnalysis::new().normalise(set.normalise).run(set.data.clone()).unwrap();
        let scores: Vec<f64> =
            result.calls().features.iter().map(|gene| gene.scores.score).collect();
        mean += set.measure(&scores) / NAMES.len() as f64;
        rates.extend(set.power_and_fdr(result.calls()));
    }
    let [power, fdr] =
        [0, 1].map(|at| rates.iter().map(|rate| rate[at]).sum::<f64>() / rates.len() as f64);
    println!("mean {mean:.4}, power {power:.4}, false discovery rate {fdr:.4}");
    assert!(mean >= 0.89 && power >= 0.78 && fdr <= 0.06);
}
