//! The small files beside the data are used or refused: Picasso's YAML, a sample sheet,
//! and the lists that an earlier or a killed run left in a result folder.

#![no_main]

use persist_topo::io::{ResultFolder, read_sample_sheet};
use persist_topo::prelude::*;
use persist_topo_fuzz::file;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&kind, text)) = input.split_first() else { return };
    match kind % 3 {
        1 => {
            file("locs.yaml", text);
            let locs = include_bytes!("../../crates/io/tests/fixtures/picasso.hdf5");
            if let Ok(read) = LocalisationReader::new().read(file("locs.hdf5", locs)) {
                read.data.validate().unwrap();
            }
        }
        2 => {
            for row in read_sample_sheet(file("sheet.csv", text), None).unwrap_or_default() {
                assert!(!row.name.is_empty() && !row.group.is_empty());
            }
        }
        _ => {
            let outside = file("outside.txt", b"mine");
            let out = outside.with_file_name("out");
            std::fs::create_dir_all(out.join(".persist-topo-staging")).unwrap();
            for name in ["summary.json", "a.csv", ".persist-topo-staging/plan.json"] {
                std::fs::write(out.join(name), text).unwrap();
            }
            let _ = ResultFolder::create(&out)
                .and_then(|folder| folder.publish(&std::collections::BTreeMap::from([("run", 1)])));
            assert_eq!(std::fs::read(outside).unwrap(), b"mine");
            std::fs::remove_dir_all(out).unwrap();
        }
    }
});
