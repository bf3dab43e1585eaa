//! Space Ranger's GeoJSON outlines are read or refused.

#![no_main]

use persist_topo::prelude::*;
use persist_topo_fuzz::{check_section, file};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let counts = file("counts.csv", b"cell,g\ncellid_000000001-1,3\ncellid_000000002-1,0\n");
    let outlines = file("cell_segmentations.geojson", input);
    if let Ok(read) = SpatialReader::new().positions(outlines).read(counts) {
        check_section(&read.data);
    }
});
