//! The usual baseline.

use persist_topo_core::{Features, SparseMatrix};
use persist_topo_lattice::Lattice;
use persist_topo_svg::Section;
use rayon::prelude::*;

/// Moran's I over adjacent wells, of log(1 + counts scaled to the median depth); -1 for a constant gene.
pub(crate) fn of_log_counts(
    lattice: &Lattice,
    counts: &SparseMatrix,
    section: &Section,
) -> Vec<f64> {
    let (wells, totals, depth) = (lattice.wells(), section.totals().by_well(), section.depth());
    let of_gene = |gene| {
        let (expressing, values) = counts.feature(gene);
        let mut logs = vec![0.0; wells];
        for (&well, value) in expressing.iter().zip(values) {
            logs[well as usize] = (value * depth / totals[well as usize]).ln_1p();
        }
        let mean = logs.iter().sum::<f64>() / wells as f64;
        logs.iter_mut().for_each(|log| *log -= mean);
        let squares: f64 = logs.iter().map(|log| log * log).sum();
        let products: f64 = (0..wells)
            .map(|well| logs[well] * lattice.neighbours(well).map(|other| logs[other]).sum::<f64>())
            .sum();
        if squares > 0.0 {
            wells as f64 * products / (2 * lattice.edges()) as f64 / squares
        } else {
            -1.0
        }
    };
    (0..counts.features()).into_par_iter().map(of_gene).collect()
}
