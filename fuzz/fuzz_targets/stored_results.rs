//! Sample sheets and result files are read or refused, and written text reads back exactly.

#![no_main]

use persist_topo::io::{StoredResults, read_csv, read_sample_sheet, write_csv};
use persist_topo::topo_core::{Column, Table};
use persist_topo_fuzz::{file, files};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let folder = files(&["table.csv", "summary.json"], input);
    let _ = read_sample_sheet(folder.join("table.csv"), None);
    let _ = read_csv(folder.join("table.csv"), &[]);
    let _ = StoredResults::open(&folder);

    let names = Column::text(String::from_utf8_lossy(input).split('|'));
    let table = Table::default().with("feature", names.clone()).unwrap().with("id", names).unwrap();
    let mut written = Vec::new();
    write_csv(&table, &mut written).unwrap();
    assert_eq!(read_csv(file("written.csv", &written), &["feature", "id"]).unwrap(), table);
});
