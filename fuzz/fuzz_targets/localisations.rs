//! A localisation table or a region is read or refused.

#![no_main]

use persist_topo::prelude::*;
use persist_topo_fuzz::file;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (path, reader) = (file("table.csv", input), LocalisationReader::new());
    let _ = reader.read_region(&path);
    for reader in [reader.clone(), reader.pixel_size(100.0).pool_channels(true).group_by("id")] {
        if let Ok(read) = reader.read(&path) {
            read.data.validate().unwrap();
        }
    }
});
