//! What the fuzz targets share.

use std::cell::LazyCell;
use std::path::PathBuf;

use ndarray::Array2;
use persist_topo::topo_core::{Features, SpatialData};
use tempfile::TempDir;

thread_local! {
    static FOLDER: LazyCell<TempDir> = LazyCell::new(|| tempfile::tempdir().unwrap());
}

/// Writes a file in this process's own folder, since the readers take paths.
pub fn file(name: &str, contents: &[u8]) -> PathBuf {
    let path = FOLDER.with(|folder| folder.path().join(name));
    std::fs::write(&path, contents).unwrap();
    path
}

/// Writes the parts of the input between form feeds to files of these names, and gives their folder.
pub fn files(names: &[&str], input: &[u8]) -> PathBuf {
    let mut parts = input.splitn(names.len(), |&byte| byte == 0x0c);
    for name in names {
        file(name, parts.next().unwrap_or_default());
    }
    FOLDER.with(|folder| folder.path().to_owned())
}

/// The readers turn a library's panic into an error, which libFuzzer's hook would not let them do.
/// A panic that escapes still ends the run.
pub fn allow_caught_panics() {
    drop(std::panic::take_hook());
}

/// Checks what every reader promises of a section.
pub fn check_section(data: &SpatialData) {
    let (wells, features) = (data.matrix.wells(), data.matrix.features());
    assert_eq!((data.coordinates.nrows(), data.well_names.len()), (wells, wells));
    assert_eq!((data.feature_names.len(), data.feature_ids.len()), (features, features));
    assert!(data.coordinates.iter().all(|value| value.is_finite()));
    let mut values = (0..features).flat_map(|feature| data.matrix.feature(feature).1);
    assert!(values.all(|&value| value > 0.0 && value.is_finite()));
}

/// At most `most` points with a byte for each coordinate. Few `levels` bring ties and duplicates.
pub fn points(bytes: &[u8], dims: usize, most: usize, levels: u8) -> Array2<f64> {
    let shape = ((bytes.len() / dims).min(most), dims);
    Array2::from_shape_fn(shape, |(row, axis)| f64::from(bytes[row * dims + axis] % levels.max(1)))
}
