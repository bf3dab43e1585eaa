//! A wide table, alone or with a positions file, is read or refused.

#![no_main]

use persist_topo::prelude::*;
use persist_topo_fuzz::{check_section, files};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let folder = files(&["table.csv", "places.csv"], input);
    let positions = input.contains(&0x0c).then(|| folder.join("places.csv"));
    let reader = positions.into_iter().fold(SpatialReader::new(), SpatialReader::positions);
    if let Ok(read) = reader.read(folder.join("table.csv")) {
        check_section(&read.data);
    }
});
