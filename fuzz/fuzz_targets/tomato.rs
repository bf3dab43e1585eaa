//! ToMATo agrees with its definition.

#![no_main]

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../crates/tomato/tests/tomato/oracle.rs"]
mod oracle;

use persist_topo::prelude::*;
use persist_topo_fuzz::points;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [style, levels, radius, bytes @ ..] = input else { return };
    let cloud = points(bytes, usize::from(1 + style % 3), 200, *levels);
    let (radius, threshold) = (f64::from(*radius) / 4.0 + 0.25, f64::from(style / 3) / 4.0);
    let neighbours = oracle::within(&cloud, radius);
    let density: Vec<f64> = neighbours.iter().map(|others| 1.0 + others.len() as f64).collect();

    let modes = Tomato::new(radius).fit(cloud.view()).unwrap();
    assert_eq!(modes.density(), density);
    assert_eq!(
        modes.cut(threshold).unwrap(),
        oracle::tomato(&cloud, &neighbours, &density, threshold).0
    );
    let diagram: Vec<_> =
        modes.diagram().bars().iter().map(|bar| (bar.birth, bar.death())).collect();
    assert_eq!(diagram, oracle::tomato(&cloud, &neighbours, &density, f64::INFINITY).1);
});
