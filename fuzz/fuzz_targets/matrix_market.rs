//! A Space Ranger folder is read or refused.

#![no_main]

use persist_topo::prelude::*;
use persist_topo_fuzz::{check_section, files};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let names = ["matrix.mtx", "features.tsv", "barcodes.tsv", "tissue_positions.csv"];
    if let Ok(read) = SpatialReader::new().read(files(&names, input)) {
        check_section(&read.data);
    }
});
