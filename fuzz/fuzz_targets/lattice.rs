//! Any coordinates give a sound lattice or an error. A feature on it has a finite score, and smooths
//! to the same values by every search.

#![no_main]

use ndarray::{Array1, Array2};
use persist_topo::lattice::{Bins, Dtm, ShellRule};
use persist_topo::prelude::*;
use persist_topo::topo_core::FeatureColumn;
use persist_topo_fuzz::points;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [style, levels, bytes @ ..] = input else { return };
    let mut coordinates = points(bytes, 2, 200, *levels);
    match style % 4 {
        0 => {}
        1 => coordinates = coordinates.dot(&ndarray::array![[1.0, 0.0], [0.5, 0.866]]),
        2 => coordinates.mapv_inplace(|value| value.powi(i32::from(style / 4) - 8)),
        _ => {
            let floats: Vec<_> =
                bytes.as_chunks().0.iter().map(|&b| f64::from_le_bytes(b)).collect();
            coordinates = Array2::from(floats.as_chunks::<2>().0.to_vec());
        }
    }
    let binned = Bins::new(coordinates.view(), LatticeKind::Hexagonal, f64::from(style / 16));
    let fitted = Lattice::fit(coordinates.view());
    for lattice in fitted.into_iter().chain(binned.map(|bins| bins.lattice().clone())) {
        let ends = (0..lattice.wells()).flat_map(|well| lattice.neighbours(well)).count();
        assert_eq!(ends, 2 * lattice.edges());
        assert_eq!(lattice.piece_sizes().iter().sum::<usize>(), lattice.wells());

        searches_agree(&lattice, bytes, *levels);
        let gene = Array1::from_shape_fn(lattice.wells(), |well| bytes[well] % 4);
        let section = Section::new(lattice, &gene).unwrap();
        let method =
            [Method::Standardised, Method::Paper, Method::Package][usize::from(levels % 3)];
        let detail = Coss::new().method(method).inspect(&section, &gene, 0).unwrap();
        assert!(detail.scores.score.is_finite() && detail.smoothed.iter().all(|z| z.is_finite()));
    }
});

fn searches_agree(lattice: &Lattice, bytes: &[u8], choice: u8) {
    let rules = [ShellRule::Shared, ShellRule::HeaviestFirst, ShellRule::ExpressingSum];
    let (rule, mass) = (rules[usize::from(choice % 3)], f64::from(choice / 3 + 1) / 86.0);
    let weights = bytes.iter().rev().map(|&byte| f64::from(byte.saturating_sub(250)));
    let mut gene = FeatureColumn::default();
    gene.fill(weights.take(lattice.wells()).enumerate());
    let smooth = |features| {
        let fresh = lattice.select(&(0..lattice.wells()).collect::<Vec<_>>()).unwrap();
        let dtm = Dtm::new(&fresh, mass).unwrap().rule(rule);
        let dtm = if features > 0 { dtm.expecting(features) } else { dtm };
        dtm.smoother().smooth(&gene).map(|field| field.to_vec())
    };
    assert_eq!(smooth(0), smooth(usize::MAX));
}
