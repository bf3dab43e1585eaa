//! Every Rips algorithm agrees with the naive reduction.

#![no_main]

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../crates/rips/tests/rips/oracle.rs"]
mod oracle;

use ndarray::Array2;
use persist_topo::prelude::*;
use persist_topo::rips::{Algorithm, Space};
use persist_topo_fuzz::points;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [style, levels, cap, bytes @ ..] = input else { return };
    let (dims, max_dim) = (usize::from(style % 5), usize::from(style / 5 % 3));
    let cap = if cap % 2 == 0 { f64::INFINITY } else { f64::from(*cap) / 4.0 };
    let most = if max_dim == 2 { 13 } else { 24 };
    // With no dimensions, the bytes are the distances themselves.
    let cloud = points(bytes, if dims == 0 { most } else { dims }, most, *levels);
    let matrix = Array2::from_shape_fn((cloud.nrows(), cloud.nrows()), |(a, b)| match dims {
        0 if a != b => cloud[[a.max(b), a.min(b)]],
        _ => (&cloud.row(a) - &cloud.row(b)).mapv(|gap| gap * gap).sum().sqrt(),
    });
    let expected = oracle::Oracle::new(&matrix, max_dim, cap).bars();

    let planar = (dims == 2 && max_dim < 2).then_some(Algorithm::Planar);
    let general =
        [Algorithm::Auto, Algorithm::Cohomology, Algorithm::DenseLink, Algorithm::SparseLink];
    for algorithm in general.into_iter().chain(planar) {
        let space =
            if dims == 0 { Space::matrix(matrix.view()) } else { Space::points(cloud.view()) };
        let barcode =
            Rips::new(max_dim).max_scale(cap).algorithm(algorithm).compute(space).unwrap();
        let death =
            |bar: &Bar| if let End::Finite(death) = bar.end { death } else { f64::INFINITY };
        let found: Vec<_> =
            barcode.bars().iter().map(|bar| (bar.dim, bar.birth, death(bar))).collect();
        assert_eq!(found, expected, "{algorithm:?}");

        if dims > 0 && algorithm == Algorithm::Auto {
            let mut subsets = Rips::new(max_dim).max_scale(cap).subsets(cloud.view()).unwrap();
            let counts = subsets.count_above(&[vec![true; cloud.nrows()]], 0.3).unwrap();
            assert_eq!(counts, [[1, 2].map(|dim| barcode.count_above(dim, 0.3))]);
        }
    }
});
