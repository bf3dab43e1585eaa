//! The conventions of the interface: checks, progress and serialisation.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use persist_topo_core::Progress;
use persist_topo_tomato::{ClusterId, Density, Error, Graph, NeighbourGraph, Tomato};

use crate::properties::cloud;

const POINTS: usize = 4500;

fn graphs() -> [Graph; 4] {
    let path = (1..POINTS).map(|row| [row - 1, row]).collect();
    [Graph::Radius(1.0), Graph::Nearest(3), Graph::Delaunay, Graph::Edges(path)]
}

fn densities() -> [Density; 6] {
    [
        Density::Count { radius: 1.0 },
        Density::Ripley { radius: 0.5, field: Some(1e4) },
        Density::Gaussian { bandwidth: 0.25 },
        Density::DistanceToMeasure { neighbours: 3 },
        Density::Voronoi { first_rank: true },
        Density::Given((0..POINTS).map(|row| (row % 7) as f64).collect()),
    ]
}

/// Checks that a call reports on its way and at its end, and stops when told to part of the way.
fn assert_follows_and_cancels<T>(call: impl Fn(Progress) -> Result<T, Error>) {
    let reports = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&reports);
    let follow = Progress::new(move |done, total| {
        log.lock().unwrap().push((done, total));
        ControlFlow::Continue(())
    });
    assert!(call(follow).is_ok());
    let reports = reports.lock().unwrap();
    assert!(reports.iter().all(|&(done, total)| done <= total));
    assert_eq!(reports.last(), Some(&(1000, 1000)));
    let stop_on_the_way = Progress::new(|done, total| match 0 < done && done < total {
        true => ControlFlow::Break(()),
        false => ControlFlow::Continue(()),
    });
    assert!(call(stop_on_the_way).is_err_and(|error| error.is_cancelled()));
}

#[test]
fn every_graph_and_density_can_be_followed_and_cancelled() {
    let points = cloud(1, POINTS, 2, None);
    for (graph, density) in graphs().into_iter().cycle().zip(densities()) {
        let tomato = Tomato::new(1.0).graph(graph.clone()).density(density.clone());
        assert_follows_and_cancels(|progress| tomato.clone().progress(progress).fit(&points));
        let prepare = |progress| NeighbourGraph::with_progress(&points, &graph, progress);
        let kept: Vec<bool> = (0..POINTS).map(|row| row % 3 > 0).collect();
        assert_follows_and_cancels(|progress| prepare(progress)?.components_with_border(&kept));
        if !matches!(density, Density::Given(_) | Density::DistanceToMeasure { .. }) {
            assert_follows_and_cancels(|progress| prepare(progress)?.density(&density));
        }
    }
}

#[test]
fn parameters_are_checked_without_points() {
    let with = |density| Tomato::new(1.0).density(density);
    for bad in [
        Tomato::new(f64::NAN),
        Tomato::nearest(0),
        Tomato::delaunay().graph(Graph::Radius(0.0)),
        with(Density::Count { radius: f64::INFINITY }),
        with(Density::Gaussian { bandwidth: f64::NAN }),
        with(Density::Ripley { radius: 1.0, field: Some(f64::NAN) }),
        with(Density::Given(vec![f64::NAN])),
    ] {
        let error = bad.clone().check().unwrap_err();
        assert!(!error.is_cancelled());
        assert_eq!(bad.fit(&cloud(1, 1, 2, None)).unwrap_err().to_string(), error.to_string());
    }
    assert_eq!(Tomato::nearest(3).check(), Ok(Tomato::nearest(3)));
}

#[test]
fn cluster_ids_end_at_32_bits() {
    let last = u32::MAX as usize;
    assert_eq!(ClusterId::from_number(last).map(ClusterId::index), Some(last - 1));
    assert_eq!([last, usize::MAX].map(ClusterId::from_index), [None; 2]);
}

#[cfg(feature = "serde")]
#[test]
fn settings_and_ids_come_back_from_json() {
    use serde_json::{from_str, to_string};

    for (graph, density) in graphs().into_iter().cycle().zip(densities()) {
        let tomato = Tomato::new(1.0).graph(graph).density(density);
        assert_eq!(from_str::<Tomato>(&to_string(&tomato).unwrap()).unwrap(), tomato);
    }
    let id = ClusterId::from_number(7).unwrap();
    assert_eq!(from_str::<ClusterId>(&to_string(&id).unwrap()).unwrap(), id);
    assert!(from_str::<ClusterId>("0").is_err());
}
