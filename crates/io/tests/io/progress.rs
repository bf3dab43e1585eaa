//! Every reader reports its progress, can be cancelled, and checks its settings.

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use persist_topo_core::Progress;
use persist_topo_io::{Error, LocalisationReader, RipsReader, SpatialReader};

use crate::support::*;

/// Cancels at each report in turn, until the read ends without one left. Gives their number.
fn cancel_everywhere<T>(read: impl Fn(Progress) -> Result<T, Error>) -> usize {
    let is_read = |&allowed: &usize| {
        let calls = Arc::new(AtomicUsize::new(0));
        let counter = Arc::clone(&calls);
        let result = read(Progress::new(move |done, total| {
            assert!(done <= total);
            match counter.fetch_add(1, Relaxed) < allowed {
                true => ControlFlow::Continue(()),
                false => ControlFlow::Break(()),
            }
        }));
        assert_eq!(result.is_ok(), calls.load(Relaxed) <= allowed);
        result.map_err(|error| assert!(error.is_cancelled(), "{error}")).is_ok()
    };
    (0..1000).find(is_read).unwrap()
}

fn cancel_section(path: &Path) -> usize {
    cancel_everywhere(|progress| SpatialReader::new().progress(progress).read(path))
}

#[test]
fn text_readers_can_be_cancelled() {
    let folder = Folder::new();
    let path = folder.file("t.csv.gz", "x,y,z\n1,2,3\n");
    assert!(cancel_everywhere(|p| LocalisationReader::new().progress(p).read(&path)) > 0);
    assert!(cancel_everywhere(|p| RipsReader::new().progress(p).read(&path)) > 0);
    folder.mtx("", "");
    folder.file("tissue_positions_list.csv", POSITIONS);
    assert!(cancel_section(folder.path()) > 3);
}

#[cfg(all(feature = "hdf5", feature = "imzml", feature = "parquet"))]
#[test]
fn binary_readers_can_be_cancelled() {
    let folder = Folder::new();
    folder.file("tissue_positions.parquet", fixture("positions.parquet"));
    assert!(cancel_section(&folder.file("matrix.h5", fixture("v3.h5"))) > 7);
    let (xml, ibd) = crate::imzml::pair(&[(&[100.0], &[1.0])]);
    folder.file("a.ibd", ibd);
    assert!(cancel_section(&folder.file("a.imzML", xml)) > 2);
}

#[test]
fn settings_are_checked_without_a_file() {
    assert_refused(SpatialReader::new().ppm(f64::NAN).check(), &["ppm is NaN"]);
    assert_refused(LocalisationReader::new().dims(4).check(), &["2 or 3"]);
    assert_refused(RipsReader::new().encoding("morse").check(), &["`morse`"]);
    assert!(LocalisationReader::new().pixel_size(100.0).check().is_ok());
}
