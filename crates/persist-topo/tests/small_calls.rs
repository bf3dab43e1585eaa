//! Waking a thread costs as much as a small call, so such calls stay on the caller's.
//! This is a program of its own because it takes over the global pool.

use std::sync::mpsc;
use std::time::Duration;

use persist_topo::ndarray::{Array1, Array2};
use persist_topo::prelude::*;

/// Runs `call` while the pool's only thread is held.
fn stays_on_this_thread(name: &str, call: impl FnOnce() -> persist_topo::Result<()>) {
    let (release, held) = mpsc::channel::<()>();
    // The thread gives up in the end, so that a call that waits for it fails and does not hang.
    rayon::spawn(move || _ = held.recv_timeout(Duration::from_secs(60)));
    call().unwrap();
    assert!(release.send(()).is_ok(), "{name} waited for the pool");
}

fn ring(dims: usize) -> Array2<f64> {
    Array2::from_shape_fn((100, dims), |(point, axis)| {
        let (angle, noise) = (point as f64, ((7 * point + 3 * axis) as f64).powi(2).sin());
        60.0 * [angle.cos(), angle.sin(), 0.0][axis] + 16.0 * noise
    })
}

#[test]
fn one_small_cluster_or_feature_needs_no_other_thread() {
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global().unwrap();
    for dims in [2, 3] {
        let points = ring(dims);
        for max_dim in 0..dims {
            stays_on_this_thread("Rips", || Ok(_ = Rips::new(max_dim).compute(&points)?));
        }
        stays_on_this_thread("ToMATo", || Ok(_ = Tomato::new(40.0).fit(&points)?.cut(5.0)?));
        let detections = Detections::from_coordinates(points).unwrap();
        let clusters = Clusterer::tomato(200.0, 5.0).run(&detections).unwrap().clusters;
        assert_eq!(clusters.len(), 1);
        stays_on_this_thread("the consensus", || {
            Ok(_ = Consensus::new(15.0).run(&detections, &clusters)?)
        });
    }

    let sites = Array2::from_shape_fn((900, 2), |(well, axis)| [well % 30, well / 30][axis]);
    let gene = Array1::from_shape_fn(900, |well| well * well % 7);
    let section = Section::new(Lattice::fit(&sites).unwrap(), &gene).unwrap();
    stays_on_this_thread("CoSS", || Ok(_ = Coss::new().p_values(false).score(&section, &gene)?));
}
