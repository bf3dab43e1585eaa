//! Any coordinates give a sound lattice or an error, and a feature on it has a finite score.

#![no_main]

use ndarray::{Array1, Array2};
use persist_topo::lattice::Bins;
use persist_topo::prelude::*;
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

        let gene = Array1::from_shape_fn(lattice.wells(), |well| bytes[well] % 4);
        let section = Section::new(lattice, &gene).unwrap();
        let method =
            [Method::Standardised, Method::Paper, Method::Package][usize::from(levels % 3)];
        let detail = Coss::new().method(method).inspect(&section, &gene, 0).unwrap();
        assert!(detail.scores.score.is_finite() && detail.smoothed.iter().all(|z| z.is_finite()));
    }
});
