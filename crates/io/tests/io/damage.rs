//! Damaged input gives a result or an error that names the file, and never a panic.

use std::path::Path;

use persist_topo_io::{
    Error, LocalisationReader, RipsFormat, RipsReader, SpatialReader, read_csv, read_sample_sheet,
};
use proptest::prelude::*;

use crate::support::*;

#[track_caller]
fn check<T>(result: Result<T, Error>, folder: &Folder) {
    if let Err(error) = result {
        assert!(error.to_string().contains(folder.path().to_str().unwrap()), "{error}");
    }
}

/// Cuts a file short, which must be refused, and changes bytes all over it.
fn damage<T>(folder: &Folder, name: &str, whole: &[u8], read: impl Fn(&Path) -> Result<T, Error>) {
    let path = folder.path().join(name);
    let with = |bytes: &[u8]| {
        std::fs::write(&path, bytes).unwrap();
        read(&path)
    };
    for tenths in 1..10 {
        let result = with(&whole[..whole.len() * tenths / 10]);
        assert!(result.is_err(), "{name} was read from {tenths} tenths of it");
        check(result, folder);
    }
    let tries = 150;
    for attempt in 0..tries {
        let mut bytes = whole.to_vec();
        for hit in 0..1 + whole.len() / 4000 {
            bytes[(attempt * 7919 + hit * 104_729) % whole.len()] ^= [0xff, 0x40, 1][attempt % 3];
        }
        check(with(&bytes), folder);
    }
    assert!(with(whole).is_ok());
}

#[test]
fn gzip_streams() {
    let folder = Folder::new();
    let rows: String = (0..200).map(|row| format!("{row},{}\n", row * row)).collect();
    damage(&folder, "t.gz", &gzip(rows.as_bytes()), |path| LocalisationReader::new().read(path));
    folder.mtx("", ".gz");
    folder.file("tissue_positions_list.csv", POSITIONS);
    damage(&folder, "matrix.mtx.gz", &gzip(MATRIX.as_bytes()), |path| {
        SpatialReader::new().read(path)
    });
}

#[cfg(feature = "hdf5")]
#[test]
fn hdf5_files() {
    let folder = Folder::new();
    folder.file("tissue_positions_list.csv", POSITIONS);
    for name in ["v2.h5", "v3.h5", "lzf.h5ad", "zstd.h5ad"] {
        damage(&folder, name, &fixture(name), |path| SpatialReader::new().read(path));
    }
    let layer = SpatialReader::new().layer("csr");
    damage(&folder, "a.h5ad", &fixture("scaled.h5ad"), |path| layer.read(path));
    damage(&folder, "p.hdf5", &fixture("picasso.hdf5"), |path| {
        LocalisationReader::new().read(path)
    });
}

#[cfg(feature = "parquet")]
#[test]
fn parquet_files() {
    let folder = Folder::new();
    let matrix = folder.mtx("", "");
    let read = |path: &Path| SpatialReader::new().positions(path).read(&matrix);
    damage(&folder, "p.parquet", &fixture("positions.parquet"), read);
}

#[cfg(feature = "parquet")]
#[test]
fn a_parquet_page_cannot_state_billions_of_values() {
    let folder = Folder::new();
    let read = |bytes: &[u8]| {
        LocalisationReader::new().group_by("id").read(folder.file("t.parquet", bytes))
    };
    let billions = [0xfe, 0xff, 0xff, 0xff, 0x0f];
    for name in ["deltas_v1.parquet", "deltas_v2.parquet"] {
        let whole = fixture(name);
        let data = read(&whole).unwrap().data;
        assert_eq!((data.len(), &*data.group.unwrap().names[2]), (139, "pick9"));
        assert_eq!(data.channel.unwrap().names, ["red"]);

        // Each list of lengths starts with its block size, 128, and its 4 miniblocks.
        let lists: Vec<_> =
            (0..whole.len()).filter(|&at| whole[at..].starts_with(&[0x80, 1, 4])).collect();
        assert_eq!(lists.len(), 3);
        for at in lists {
            let bytes = [&whole[..at + 3], &billions, &whole[at + 8..]].concat();
            assert_refused(read(&bytes), &["more values than it holds"]);
            // Miniblocks this wide run past the page's end.
            let bytes = [&whole[..at + 7], &[32; 4], &whole[at + 11..]].concat();
            assert_refused(read(&bytes), &["more values than it holds"]);
        }
        // Bytes 7 and 12 are the first page's size, and the number of entries in its dictionary.
        let bytes = [&whole[..7], &billions, &whole[8..]].concat();
        assert_refused(read(&bytes), &["limit of 256 MB"]);
        let bytes = [&whole[..12], &billions, &whole[13..]].concat();
        assert_refused(read(&bytes), &["more values than it holds"]);
    }
}

#[cfg(feature = "hdf5")]
#[test]
fn a_small_hdf5_file_cannot_state_a_billion_values() {
    let folder = Folder::new();
    let read = SpatialReader::new().read(folder.file("hollow.h5", fixture("hollow.h5")));
    assert_refused(read, &["mm10/indices", "too small"]);
}

#[cfg(feature = "imzml")]
#[test]
fn imzml_files() {
    let folder = Folder::new();
    let (xml, ibd) = crate::imzml::pair(&[(&[100.0, 101.0], &[1.0, 2.0]), (&[100.5], &[3.0])]);
    let path = folder.file("a.imzML", &xml);
    damage(&folder, "a.ibd", &ibd, |_| SpatialReader::new().read(&path));
    damage(&folder, "a.imzML", xml.as_bytes(), |path| SpatialReader::new().read(path));
}

const TOKENS: [&str; 26] = [
    "x",
    "y",
    "x,y",
    "x,y,g\n",
    "path,group\n",
    "0",
    "1",
    "-2.5",
    "1e999",
    "1x2",
    "NA",
    ",",
    ",",
    ";",
    "\t",
    " ",
    "\n",
    "\n",
    "\r",
    "\"",
    "\"\"",
    "#",
    "\0",
    "é",
    "[nm]",
    "0,0,0,0,0,",
];

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn any_text(tokens in prop::collection::vec(prop::sample::select(&TOKENS[..]), 0..24)) {
        use RipsFormat::*;
        let folder = Folder::new();
        let path = folder.file("t", tokens.concat());
        check(LocalisationReader::new().read(&path), &folder);
        check(SpatialReader::new().read(&path), &folder);
        check(SpatialReader::new().positions(&path).read(&path), &folder);
        check(read_sample_sheet(&path, None), &folder);
        check(read_csv(&path, &["x"]), &folder);
        for format in [Points, Distance, LowerDistance, UpperDistance, Sparse] {
            check(RipsReader::new().format(format).read(&path), &folder);
        }
    }
}
