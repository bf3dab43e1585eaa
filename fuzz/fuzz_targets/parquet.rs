//! A Parquet file of positions, transcripts or localisations is read or refused.

#![no_main]

use persist_topo::prelude::*;
use persist_topo_fuzz::{allow_caught_panics, check_section, file};

libfuzzer_sys::fuzz_target!(init: {
    allow_caught_panics();
    file("counts.csv", b"barcode,Mbp\nAA-1,1\nAC-1,2\nAG-1,3\nAT-1,4\n");
}, |input: &[u8]| {
    // Anything else would be read as text, which has targets of its own.
    if !input.starts_with(b"PAR1\x15") {
        return;
    }
    let path = file("table.parquet", input);
    if let Ok(read) = SpatialReader::new().positions(&path).read(path.with_file_name("counts.csv")) {
        check_section(&read.data);
    } else if let Ok(read) = SpatialReader::new().read(&path) {
        check_section(&read.data);
    } else if let Ok(read) = LocalisationReader::new().group_by("id").read(&path) {
        read.data.validate().unwrap();
    }
});
