//! CosMx's flat files are read or refused.

#![no_main]

use persist_topo::prelude::*;
use persist_topo_fuzz::{check_section, files};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let names = ["run_exprMat_file.csv", "run_metadata_file.csv"];
    if let Ok(read) = SpatialReader::new().read(files(&names, input)) {
        check_section(&read.data);
    }
});
