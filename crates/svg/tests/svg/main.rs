//! The crate's behaviour through its public API.

mod calibration;
mod cohorts;
mod covariates;
mod designs;
mod hotspots;
mod patterns;
mod real_data;
mod scores;
mod selection;

use ndarray::Array2;
use persist_topo_core::{Features, LatticeKind, SparseMatrix, SpatialData};
use persist_topo_lattice::Lattice;
use persist_topo_svg::{Calls, Coss, Cutoff, Section, SpatialAnalysis};

fn hexagons(columns: usize, rows: usize, keep: impl Fn(usize, usize) -> bool) -> Lattice {
    Lattice::rectangle(LatticeKind::Hexagonal, columns, rows, keep).unwrap()
}

fn call(coss: &Coss, lattice: &Lattice, values: &impl Features) -> Calls {
    let section = Section::new(lattice.clone(), values).unwrap();
    coss.score(&section, values).unwrap().call(Cutoff::default()).unwrap()
}

fn analyse(data: SpatialData) -> Calls {
    SpatialAnalysis::new().run(data).unwrap().calls().clone()
}

fn dense(matrix: &SparseMatrix) -> Array2<f64> {
    let mut dense = Array2::zeros((matrix.wells(), matrix.features()));
    for (feature, mut column) in dense.columns_mut().into_iter().enumerate() {
        let (wells, values) = matrix.feature(feature);
        wells.iter().zip(values).for_each(|(&well, &value)| column[well as usize] = value);
    }
    dense
}

/// The share of the detected features' p-values that are below `level`.
fn share_below(calls: &[Calls], level: f64, keep: impl Fn(&Calls, usize) -> bool) -> f64 {
    let of_run = |calls: &Calls| -> Vec<f64> {
        let kept = |&f: &usize| calls.features[f].scores.is_detected() && keep(calls, f);
        (0..calls.features.len()).filter(kept).map(|f| calls.features[f].p_value.unwrap()).collect()
    };
    let p: Vec<f64> = calls.iter().flat_map(of_run).collect();
    p.iter().filter(|&&p| p < level).count() as f64 / p.len() as f64
}
