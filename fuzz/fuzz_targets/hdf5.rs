//! A 10x, AnnData or Picasso file is read or refused.

#![no_main]

use persist_topo::prelude::*;
use persist_topo_fuzz::{allow_caught_panics, check_section, file};

libfuzzer_sys::fuzz_target!(init: {
    allow_caught_panics();
    file("tissue_positions_list.csv", b"AA-1,1,0,0,0,0\nAC-1,1,0,2,0,2\nAG-1,1,1,1,1,1\nAT-1,1,1,3,1,3\n");
}, |input: &[u8]| {
    // Anything else would be read as text, which has targets of its own.
    if !input.starts_with(b"\x89HDF") {
        return;
    }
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

// The file is full of addresses, so a change must not move what follows it.
libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, _most: usize, seed: u32| {
    let from = seed as usize % size.max(1);
    let start = (from..size).find(|&at| data[at] != 0).unwrap_or(0);
    let length = (size - start).min(16);
    if length > 0 {
        libfuzzer_sys::fuzzer_mutate(&mut data[start..start + length], length, length);
    }
    size
});
