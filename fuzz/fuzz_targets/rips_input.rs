//! Points or distances are read or refused, in each format.

#![no_main]

use persist_topo::io::RipsReader;
use persist_topo::topo_core::RipsInput;
use persist_topo_fuzz::file;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let path = file("space.txt", input);
    for format in ["points", "distance", "lower-distance", "upper-distance", "sparse"] {
        match RipsReader::new().format(format.parse().unwrap()).read(&path).map(|read| read.data) {
            Ok(RipsInput::Points(points)) => assert!(points.iter().all(|value| value.is_finite())),
            Ok(RipsInput::Condensed { points, distances }) => {
                assert_eq!(distances.len(), points * points.saturating_sub(1) / 2);
            }
            Ok(RipsInput::Sparse { points, edges }) => {
                assert!(edges.iter().all(|&(a, b, _)| a.max(b) < points));
            }
            Err(_) => {}
        }
    }
});
