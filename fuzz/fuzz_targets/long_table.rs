//! A GEM file or a table of transcripts is read or refused.

#![no_main]

use persist_topo::prelude::*;
use persist_topo_fuzz::{check_section, file};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Ok(read) = SpatialReader::new().read(file("transcripts.csv", input)) {
        check_section(&read.data);
    }
});
