//! Bad, extreme and unusual input.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use ndarray::{Array2, array, s};
use persist_topo_core::{End, Progress, RipsInput};
use persist_topo_rips::{Algorithm, Error, Rips, Space};
use petgraph::graph::DiGraph;

use crate::shapes::Shape;
use crate::triples;

const CHOSEN: [Algorithm; 4] =
    [Algorithm::Planar, Algorithm::Cohomology, Algorithm::DenseLink, Algorithm::SparseLink];

#[track_caller]
fn assert_refused<'a>(rips: Rips, space: impl Into<Space<'a>>, words: &str) {
    let message = rips.compute(space).unwrap_err().to_string();
    assert!(message.contains(words), "{message}");
}

#[test]
fn errors_name_the_culprit() {
    let (rips, pair) = (|| Rips::new(1), array![[0.0, 0.0], [1.0, 1.0]]);
    assert_refused(Rips::new(3), &pair, "max_dim is 3");
    assert_refused(rips().max_scale(f64::NAN), &pair, "max_scale is NaN");
    assert_refused(rips().max_scale(-1.0), &pair, "max_scale is -1");
    assert_refused(Rips::new(2).algorithm(Algorithm::Planar), &pair, "planar");
    assert_refused(rips(), &array![[0.0, 0.0], [1.0, f64::NAN]], "index 1 is NaN");
    assert_refused(rips(), &array![[f64::INFINITY], [1.0]], "index 0 is inf");
    assert_refused(rips(), &Array2::<f64>::zeros((2, 0)), "number of coordinates");
    assert_refused(rips(), &array![[-1.7e308], [1.7e308]], "point 0");
    assert_refused(rips(), &array![[0.0], [1e-300], [1e300]], "point 2");
    assert_refused(rips(), Space::matrix(Array2::zeros((2, 3)).view()), "expected 2, found 3");
    assert_refused(rips(), Space::matrix(array![[0.0, 1.0], [2.0, 0.0]].view()), "both 1 and 2");
    assert_refused(rips(), Space::matrix(array![[0.0, 1.0], [f64::NAN, 0.0]].view()), "NaN");
    assert_refused(
        rips(),
        Space::matrix(array![[0.0, 1.0], [1.0, 1.0]].view()),
        "point 1 to itself",
    );
    assert_refused(rips(), Space::condensed(3, &[1.0; 4]), "expected 3, found 4");
    assert_refused(rips(), Space::condensed(3, &[1.0, 1.0, -2.0]), "points 1 and 2 is -2");
    assert_refused(rips(), Space::metric(2, |_, _| f64::NAN), "points 0 and 1 is NaN");
    assert_refused(rips(), Space::sparse(2, &[(0, 2, 1.0)]), "point 2 is out of range");
    assert_refused(rips(), Space::sparse(2, &[(0, 1, 1.0), (1, 0, 2.0)]), "both 1 and 2");
    assert_refused(rips(), Space::sparse(2, &[(1, 1, 3.0)]), "point 1 to itself");
    assert_refused(rips(), Space::sparse(usize::MAX, &[]), "more than the limit");

    let cohomology = || rips().algorithm(Algorithm::Cohomology);
    assert_refused(cohomology(), Space::condensed(3, &[1.0, 1.0, -2.0]), "points 1 and 2 is -2");
    assert_refused(cohomology(), Space::condensed(3, &[1.0; 4]), "expected 3, found 4");

    let mut subsets = rips().subsets(pair.view()).unwrap();
    assert!(subsets.count_above(&[vec![true]], 1.0).unwrap_err().to_string().contains("found 1"));
    assert!(subsets.count_above(&[], f64::NAN).unwrap_err().to_string().contains("threshold"));
}

#[test]
fn scale_and_offset_change_nothing() {
    let points = Shape::Grid.draw(120, 2, 1);
    for algorithm in CHOSEN {
        let bars = |points: &Array2<f64>, cap| {
            triples(&Rips::new(1).max_scale(cap).algorithm(algorithm).compute(points).unwrap())
        };
        let expected = bars(&points, 2.0);
        assert!(expected.iter().any(|bar| bar.0 == 1));
        assert_eq!(bars(&(&points + 1e9), 2.0), expected);
        assert_eq!(bars(&points.mapv(|value| value + 1e-300), 2.0), expected);
        assert_eq!(bars(&points.slice(s![..;-1, ..;-1]).to_owned(), 2.0), expected);
        for scale in [2f64.powi(997), 2f64.powi(-997)] {
            let scaled =
                expected.iter().map(|&(dim, birth, death)| (dim, birth * scale, death * scale));
            assert_eq!(bars(&(&points * scale), 2.0 * scale), scaled.collect::<Vec<_>>());
        }
    }
}

#[test]
fn holes_thirty_orders_of_magnitude_apart_are_both_found() {
    let square = |side: f64| {
        [[side, side], [2.0 * side, side], [2.0 * side, 2.0 * side], [side, 2.0 * side]]
    };
    let points = Array2::from([square(1e-15), square(1e15)].concat());
    for algorithm in CHOSEN {
        let barcode = Rips::new(1).algorithm(algorithm).compute(&points).unwrap();
        assert!(barcode.in_dim(1).map(|bar| bar.birth).eq([1e-15, 1e15]));
    }
}

#[test]
fn equal_points_are_one_point() {
    let points = Array2::from_elem((100_000, 3), -7.5);
    assert_eq!(triples(&Rips::new(2).compute(&points).unwrap()), [(0, 0.0, f64::INFINITY)]);
    assert_eq!(Rips::new(2).compute(&Array2::<f64>::zeros((0, 0))).unwrap().bars(), []);
}

#[test]
fn a_cap_censors_all_but_one_component() {
    let input = RipsInput::Sparse { points: 3, edges: vec![(0, 1, 5.0)] };
    let ends = |rips: Rips| {
        rips.compute(&input).unwrap().bars().iter().map(|bar| bar.end).collect::<Vec<_>>()
    };
    assert_eq!(ends(Rips::new(0)), [End::Finite(5.0), End::Essential, End::Essential]);
    assert_eq!(
        ends(Rips::new(0).max_scale(2.0)),
        [End::Censored(2.0), End::Censored(2.0), End::Essential]
    );
}

#[test]
fn a_graph_may_have_loops_and_parallel_edges() {
    let graph = DiGraph::<(), u8>::from_edges([(0, 1, 4), (1, 0, 3), (1, 1, 9)]);
    let barcode = Rips::new(1).compute(Space::graph(&graph)).unwrap();
    assert_eq!(triples(&barcode), [(0, 0.0, 3.0), (0, 0.0, f64::INFINITY)]);
}

#[test]
fn the_estimate_predicts_the_limit() {
    for (dims, cap) in [(2, f64::INFINITY), (3, 0.6), (3, 0.2)] {
        let (points, rips) = (Shape::Uniform.draw(2500, dims, 2), Rips::new(1).max_scale(cap));
        let estimate = rips.memory_estimate(&points).unwrap();
        assert!(rips.clone().memory_limit(2 * estimate).compute(&points).is_ok());
        assert_refused(rips.memory_limit(estimate / 8), &points, "memory limit");
    }
    let huge = Shape::Uniform.draw(100_000, 3, 3);
    assert_refused(Rips::new(2), &huge, "100000 points");
    assert_refused(Rips::new(1).max_scale(10.0).memory_limit(1 << 26), &huge, "100000 points");
    assert_refused(Rips::new(1), Space::sparse(400_000_000, &[]), "memory limit");
}

#[test]
fn the_limit_stops_an_input_with_very_many_bars() {
    // Three groups, joined only to each other, have 59³ voids on 10,800 edges.
    let space = Space::metric(180, |a, b| if a % 3 == b % 3 { f64::INFINITY } else { 1.0 });
    assert_refused(Rips::new(2).memory_limit(8 << 20), space, "memory limit");
}

#[test]
fn the_limit_counts_the_cycles_of_open_holes() {
    // A long path, and ever longer bridges over its middle, each closing a loop with the one before.
    // Only the holes' cycles, of 200 edges each, take the run past the limit.
    let (len, step) = (20_000, 100);
    let path = (1..len).map(|point| (point - 1, point, 1.0));
    let bridge = |k: usize| (len / 2 - k * step, len / 2 + k * step, 1.0 + k as f64);
    let edges: Vec<_> = path.chain((1..len / 2 / step).map(bridge)).collect();
    let space = || Space::sparse(len, &edges);
    let rips = Rips::new(1).memory_limit(Rips::new(1).memory_estimate(space()).unwrap() + 200_000);
    assert_eq!(rips.pairs(space()).unwrap().in_dim(1).count(), 99);
    assert!(matches!(rips.cycles(true).pairs(space()), Err(Error::MemoryLimit { .. })));
}

#[test]
fn progress_reaches_its_total_and_can_cancel() {
    let points = Shape::Shell.draw(200, 2, 4);
    for algorithm in CHOSEN {
        let rips = Rips::new(1).algorithm(algorithm);
        let seen = Arc::new(Mutex::new(Vec::new()));
        let log = Arc::clone(&seen);
        let follow = Progress::new(move |done, total| {
            log.lock().unwrap().push((done, total));
            ControlFlow::Continue(())
        });
        rips.clone().progress(follow).compute(&points).unwrap();
        assert!(seen.lock().unwrap().len() > 1);
        assert_eq!(seen.lock().unwrap().last(), Some(&(1000, 1000)));

        let rips = rips.progress(Progress::new(|_, _| ControlFlow::Break(())));
        let cancelled = Error::from(persist_topo_core::Cancelled);
        assert_eq!(rips.compute(&points).unwrap_err(), cancelled);
        assert!(cancelled.is_cancelled() && !cancelled.lacks_memory());
        let masks = [vec![true; 200]];
        assert_eq!(rips.subsets(points.view()).unwrap().count_above(&masks, 0.0), Err(cancelled));
    }
}

#[test]
fn parameters_are_checked_without_input() {
    for bad in [Rips::new(3), Rips::new(1).max_scale(f64::NAN), Rips::new(1).max_scale(-1.0)] {
        assert!(bad.check().is_err_and(|error| !error.is_cancelled()));
    }
    assert!(Rips::new(2).max_scale(0.0).check().is_ok());
}

#[test]
fn a_limit_that_suits_one_subset_suits_any_number_of_threads() {
    let points = Shape::Shell.draw(300, 2, 4);
    let mask = |step| (0..300).map(|row| row % step > 0).collect();
    let masks: Vec<Vec<bool>> = (2..20).map(mask).collect();
    let count = |limit, threads| {
        let rips = Rips::new(1).algorithm(Algorithm::SparseLink).memory_limit(limit);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| rips.subsets(points.view())?.count_above(&masks, 0.0))
    };
    let unlimited = count(usize::MAX, 1).unwrap();
    for (limit, threads) in [(3 << 20, 1), (3 << 20, 8), (9 << 20, 8)] {
        assert_eq!(count(limit, threads).unwrap(), unlimited);
    }
    assert!(count(1 << 16, 8).unwrap_err().lacks_memory());
}

#[cfg(feature = "serde")]
#[test]
fn pairs_come_back_from_json_only_in_order() {
    use persist_topo_rips::Pairs;

    let points = Shape::Shell.draw(60, 3, 4);
    for cap in [0.3, f64::INFINITY] {
        let pairs = Rips::new(2).max_scale(cap).cycles(true).pairs(&points).unwrap();
        let mut json = serde_json::to_value(&pairs).unwrap();
        assert_eq!(serde_json::from_str::<Pairs>(&json.to_string()).unwrap(), pairs);
        json.as_array_mut().unwrap().reverse();
        assert!(cap.is_finite() || serde_json::from_value::<Pairs>(json).is_err());
    }
}
