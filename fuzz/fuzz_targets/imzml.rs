//! An imzML file with its binary half is read or refused.

#![no_main]

use persist_topo::prelude::*;
use persist_topo_fuzz::{check_section, files};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let folder = files(&["image.imzML", "image.ibd"], input);
    if let Ok(read) = SpatialReader::new().read(folder.join("image.imzML")) {
        check_section(&read.data);
    }
});
