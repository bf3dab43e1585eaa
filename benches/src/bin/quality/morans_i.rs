//! The usual baseline.

use persist_topo_benches::outside::to_median_depth;
use persist_topo_core::{Features, SpatialData};
use persist_topo_kernels::kd_tree::{KdTree, NearestSearch, Shortlist};
use rayon::prelude::*;

const NEIGHBOURS: usize = 6;

/// Moran's I over six neighbours of log(1 + counts), scaled to the median depth if `normalised`;
/// -1 for a constant gene.
pub(crate) fn of_log_counts(data: &SpatialData, normalised: bool) -> Vec<f64> {
    let (counts, wells) = (&data.matrix, data.matrix.wells());
    let point = |well: usize| [0, 1].map(|axis| data.coordinates[[well, axis]]);
    let tree = KdTree::new(wells, point);
    let (search, mut list) = (NearestSearch::new(&tree), Shortlist::new(1 + NEIGHBOURS));
    let nearest =
        |well| search.find(&point(well), &mut list)[1..].iter().map(|near| near.row()).collect();
    let nearest: Vec<Vec<usize>> = (0..wells).map(nearest).collect();
    let factors = if normalised { to_median_depth(counts) } else { vec![1.0; wells] };
    let of_gene = |gene| {
        let (expressing, values) = counts.feature(gene);
        let mut logs = vec![0.0; wells];
        for (&well, value) in expressing.iter().zip(values) {
            logs[well as usize] = (value * factors[well as usize]).ln_1p();
        }
        let mean = logs.iter().sum::<f64>() / wells as f64;
        logs.iter_mut().for_each(|log| *log -= mean);
        let squares: f64 = logs.iter().map(|log| log * log).sum();
        let around =
            nearest.iter().map(|others| others.iter().map(|&other| logs[other]).sum::<f64>());
        let products: f64 = logs.iter().zip(around).map(|(log, around)| log * around).sum();
        if squares > 0.0 { products / NEIGHBOURS as f64 / squares } else { -1.0 }
    };
    (0..counts.features()).into_par_iter().map(of_gene).collect()
}
