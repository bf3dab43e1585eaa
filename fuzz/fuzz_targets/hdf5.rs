//! A 10x, AnnData or Picasso file is read or refused.

#![no_main]

use persist_topo::prelude::*;
use persist_topo_fuzz::{allow_caught_panics, check_section, file};

libfuzzer_sys::fuzz_target!(init: {
    allow_caught_panics();
    file("tissue_positions_list.csv", b"AA-1,1,0,0,0,0\nAC-1,1,0,2,0,2\nAG-1,1,1,1,1,1\nAT-1,1,1,3,1,3\n");
}, |input: &[u8]| {
    let path = file("matrix.h5", input);
    let layers = ["csr", "csc", "dense", "raw"];
    let layer = SpatialReader::new().layer(layers[input.iter().fold(0, |all, byte| all ^ byte) as usize % 4]);
    match SpatialReader::new().read(&path).or_else(|_| layer.sample_column("mouse").sample("all").read(&path)) {
        Ok(read) => check_section(&read.data),
        Err(_) => {
            if let Ok(read) = LocalisationReader::new().group_by("group").read(&path) {
                read.data.validate().unwrap();
            }
        }
    }
});
