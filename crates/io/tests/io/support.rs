use std::fmt::Debug;
use std::io::Write;
use std::path::{Path, PathBuf};

use persist_topo_core::{Detections, Features, SpatialData};
use persist_topo_io::{Error, Loaded, LocalisationReader, Reading, SpatialReader};
use proptest::test_runner::{Config, RngSeed};

/// A temporary folder.
pub(crate) struct Folder(tempfile::TempDir);

impl Folder {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn path(&self) -> &Path {
        self.0.path()
    }

    /// Writes a file, gzipped if its name says so.
    pub(crate) fn file(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        let packed = name.ends_with(".gz").then(|| gzip(contents.as_ref()));
        std::fs::write(&path, packed.as_deref().unwrap_or(contents.as_ref())).unwrap();
        path
    }

    /// Writes the standard section's three Matrix Market files, with an antibody added.
    pub(crate) fn mtx(&self, prefix: &str, suffix: &str) -> PathBuf {
        self.file(&format!("{prefix}features.tsv{suffix}"), FEATURES);
        self.file(&format!("{prefix}barcodes.tsv{suffix}"), "AA-1\nAC-1\nAG-1\nAT-1\n");
        self.file(&format!("{prefix}matrix.mtx{suffix}"), MATRIX)
    }
}

pub(crate) fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[cfg(any(feature = "hdf5", feature = "parquet"))]
pub(crate) fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)).unwrap()
}

/// The standard section, one row a well.
pub(crate) const COUNTS: [[f64; 3]; 4] =
    [[5.0, 0.0, 1.0], [0.0, 0.0, 2.0], [7.0, 3.0, 0.0], [0.0, 300.0, 0.0]];
pub(crate) const XY: [[f64; 2]; 4] = [[10.5, 20.0], [30.5, 20.0], [20.5, 37.0], [40.5, 37.0]];
const FEATURES: &str = "ENSG1\tMbp\tGene Expression\nENSG2\tGfap\tGene Expression\n\
                        ENSG3\tMbp\tGene Expression\nCD3\tCD3\tAntibody Capture\n";
pub(crate) const MATRIX: &str = "%%MatrixMarket matrix coordinate integer general\n%a comment\n\
                                 4 4 7\n3 1 1\n1 1 5\n4 1 900\n3 2 2\n1 3 7\n2 3 3\n2 4 300\n";
pub(crate) const POSITIONS_HEADER: &str =
    "barcode,in_tissue,array_row,array_col,pxl_row_in_fullres,pxl_col_in_fullres\n";
/// Not in the matrix's order, and with a spot that the matrix lacks.
pub(crate) const POSITIONS: &str = "AT-1,1,1,3,37,40.5\nTT-1,0,0,4,20,50.5\nAG-1,1,1,1,37,20.5\n\
                                    AA-1,1,0,0,20,10.5\nAC-1,1,0,2,20,30.5\n";

pub(crate) fn dense(data: &SpatialData) -> Vec<Vec<f64>> {
    let mut rows = vec![vec![0.0; data.matrix.features()]; data.matrix.wells()];
    for (feature, (wells, values)) in
        (0..data.matrix.features()).map(|f| (f, data.matrix.feature(f)))
    {
        wells.iter().zip(values).for_each(|(&well, &value)| rows[well as usize][feature] = value);
    }
    rows
}

#[track_caller]
pub(crate) fn assert_standard(data: &SpatialData) {
    assert_eq!(dense(data), COUNTS);
    assert_eq!(data.coordinates, ndarray::arr2(&XY));
    assert_eq!(data.feature_names, ["Mbp", "Gfap", "Mbp"]);
}

#[track_caller]
pub(crate) fn assert_refused<T: Debug>(result: Result<T, Error>, parts: &[&str]) {
    let message = result.unwrap_err().to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message:?} lacks one of {parts:?}");
}

/// Asserts that the reader asks for this setting, by the name that its option has.
#[track_caller]
pub(crate) fn assert_asks<T: Debug>(result: Result<T, Error>, wanted: &str, parts: &[&str]) {
    match &result {
        Err(Error::Choose { setting, .. }) => assert_eq!(*setting, wanted),
        Err(Error::Needs { setting, .. }) => assert_eq!(setting, wanted),
        Err(error) => panic!("{error} asks for nothing"),
        Ok(_) => panic!("it was read with no question"),
    }
    assert_refused(result, parts);
}

/// The names of what was left out for this reason.
pub(crate) fn left_out<'a>(reading: &'a Reading, what: &str) -> &'a [String] {
    reading.left_out.iter().find(|part| part.what == what).map_or(&[], |part| &part.names)
}

/// A header, and a line for each row.
pub(crate) fn table(header: &str, rows: usize, row: impl FnMut(usize) -> String) -> String {
    std::iter::once(header.to_owned()).chain((0..rows).map(row)).map(|line| line + "\n").collect()
}

/// A number from 0 to 1 that looks random, and is fixed by its row and its stream.
pub(crate) fn noise(row: usize, stream: usize) -> f64 {
    let mix = |bits: u64| (bits ^ bits >> 31).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    (mix(mix(mix(row as u64 * 1009 + stream as u64 + 1))) >> 11) as f64 / (1_u64 << 53) as f64
}

pub(crate) fn read_section(
    reader: SpatialReader,
    text: &str,
) -> Result<Loaded<SpatialData>, Error> {
    reader.read(Folder::new().file("t.csv", text))
}

pub(crate) fn read_field(
    reader: LocalisationReader,
    text: impl AsRef<[u8]>,
) -> Result<Loaded<Detections>, Error> {
    reader.read(Folder::new().file("t.txt", text))
}

pub(crate) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub(crate) fn with_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}
