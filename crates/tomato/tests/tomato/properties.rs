use ndarray::{Array2, Axis};
use persist_topo_core::End;
use persist_topo_kernels::simd::for_each_level;
use persist_topo_kernels::stream;
use persist_topo_tomato::{Density, Graph, Modes, NeighbourGraph, Tomato};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::RngExt;

use crate::oracle::{self, Lists};

/// Blobs of uneven width in a field 40 wide. Rounding to `step` brings ties and duplicates.
pub(crate) fn cloud(seed: u64, len: usize, dims: usize, step: Option<f64>) -> Array2<f64> {
    let mut rng = stream(seed, 0);
    let centres = Array2::from_shape_fn((6, dims), |_| rng.random_range(-20.0..20.0));
    let widths: Vec<f64> = (0..6).map(|_| 40.0 * rng.random::<f64>().powi(3)).collect();
    Array2::from_shape_fn((len, dims), |(row, axis)| {
        let spread = rng.random::<f64>() - rng.random::<f64>();
        let value = centres[[row % 6, axis]] + widths[row % 6] * spread;
        step.map_or(value, |step| (value / step).round() * step)
    })
}

fn clouds(dims: impl Strategy<Value = usize>) -> impl Strategy<Value = Array2<f64>> {
    let steps = prop_oneof![Just(None), Just(Some(1.0)), Just(Some(4.0))];
    (any::<u64>(), prop_oneof![1 => 0..3usize, 6 => 3..400usize], dims, steps)
        .prop_map(|(seed, len, dims, step)| cloud(seed, len, dims, step))
}

fn radii() -> impl Strategy<Value = f64> {
    prop_oneof![3 => (1..9).prop_map(f64::from), 1 => 0.1..70.0]
}

fn assert_modes(modes: &Modes, points: &Array2<f64>, lists: &Lists) {
    let density = modes.density();
    let diagram = modes.diagram();
    let found: Vec<_> = diagram.bars().iter().map(|bar| (bar.birth, bar.death())).collect();
    assert_eq!(found, oracle::tomato(points, lists, density, f64::INFINITY).1);
    let prominences = modes.prominences();
    let exact = prominences.iter().copied().filter(|&p| p >= 0.0).take(4);
    for threshold in exact.chain([0.0, 1.0, 2.5]) {
        let labels = modes.cut(threshold).unwrap();
        assert_eq!(labels, oracle::tomato(points, lists, density, threshold).0, "at {threshold}");
        assert_eq!(labels.clusters(), prominences.iter().filter(|&&p| p >= threshold).count());
        // Below the floor, modes that are noise at one threshold can merge at a higher one.
        if labels.clusters() > 0 && density.iter().all(|&d| d >= 0.0) {
            assert_eq!(modes.cut_to(labels.clusters()).unwrap(), labels);
        }
    }
    for count in 1..=prominences.iter().filter(|&&p| p >= 0.0).count().min(30) {
        assert_eq!(modes.cut_to(count).unwrap().clusters(), count);
    }
}

fn assert_components(graph: &Graph, points: &Array2<f64>, lists: &Lists, share: f64) {
    let mut rng = stream(1, 1);
    let kept: Vec<bool> = (0..points.nrows()).map(|_| rng.random_bool(share)).collect();
    let graph = NeighbourGraph::new(points.view(), graph).unwrap();
    let found = [graph.components(&kept), graph.components_with_border(&kept)].map(Result::unwrap);
    assert_eq!(found, oracle::components(points, lists, &kept));
}

fn assert_close(found: &[f64], expected: impl Iterator<Item = f64>) {
    let expected: Vec<f64> = expected.collect();
    assert_eq!(found.len(), expected.len());
    for (a, b) in found.iter().zip(expected) {
        assert!((a - b).abs() <= 1e-11 * b.abs().max(1.0), "{a} is not {b}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 20,
        ..ProptestConfig::default()
    })]

    #[test]
    fn radius_graph_matches_the_definition(
        points in clouds(1..4usize),
        radius in radii(),
        share in 0.0..1.0,
    ) {
        let lists = oracle::within(&points, radius);
        let fit = || Tomato::new(radius).fit(points.view()).unwrap();
        let modes = fit();
        let counts: Vec<f64> = lists.iter().map(|list| 1.0 + list.len() as f64).collect();
        assert_eq!(modes.density(), counts);
        assert_modes(&modes, &points, &lists);
        for_each_level(|| {
            assert_eq!(fit(), modes);
            assert_components(&Graph::Radius(radius), &points, &lists, share);
        });
    }

    #[test]
    fn other_densities_match_their_definitions(points in clouds(2..4usize), radius in radii()) {
        let lists = oracle::within(&points, radius);
        let fit = |density| Tomato::new(radius).density(density).fit(points.view()).unwrap();

        let ripley = fit(Density::Ripley { radius, field: Some(2000.0) });
        let l_minus_r = |list: &Vec<usize>| {
            let k = list.len() as f64 * 2000.0 / (lists.len() - 1).max(1) as f64;
            let k = k / std::f64::consts::PI;
            if points.ncols() == 2 { k.sqrt() - radius } else { (0.75 * k).cbrt() - radius }
        };
        assert_close(ripley.density(), lists.iter().map(l_minus_r));
        assert_modes(&ripley, &points, &lists);

        let gaussian = || fit(Density::Gaussian { bandwidth: 2.0 });
        let kernel = |a, b| (-oracle::distance2(&points, a, b) / 8.0).exp();
        let sum = |(a, list): (usize, Vec<usize>)| list.iter().map(|&b| kernel(a, b)).sum::<f64>();
        let sums = oracle::within(&points, 8.0).into_iter().enumerate().map(sum);
        let sums: Vec<f64> = sums.map(|sum| sum + 1.0).collect();
        for_each_level(|| assert_close(gaussian().density(), sums.iter().copied()));
        assert_modes(&gaussian(), &points, &lists);
    }

    #[test]
    fn nearest_graph_matches_the_definition(points in clouds(1..13usize), k in 1..12usize) {
        let nearest = oracle::nearest(&points, k);
        let modes = Tomato::nearest(k).fit(points.view()).unwrap();
        let highest = modes.density().iter().copied().fold(0.0, f64::max);
        let inverse_rms = |(a, list): (usize, &Vec<usize>)| {
            let squares: f64 = list.iter().map(|&b| oracle::distance2(&points, a, b)).sum();
            if squares > 0.0 { (list.len() as f64 / squares).sqrt() } else { highest }
        };
        assert_close(modes.density(), nearest.iter().enumerate().map(inverse_rms));
        let lists = oracle::symmetric(&nearest);
        assert_modes(&modes, &points, &lists);
        assert_components(&Graph::Nearest(k), &points, &lists, 0.6);
    }

    #[test]
    fn delaunay_graph_matches_the_definition(seed: u64, len in 3..40usize) {
        let mut rng = stream(seed, 0);
        let points = Array2::from_shape_fn((len, 2), |_| rng.random::<f64>());
        let lists = oracle::delaunay(&points);
        assert_modes(&Tomato::delaunay().fit(points.view()).unwrap(), &points, &lists);
        assert_components(&Graph::Delaunay, &points, &lists, 0.4);
    }

    #[test]
    fn voronoi_tiles_fill_the_widened_box(points in clouds(Just(2))) {
        let range = |axis| {
            let column = points.column(axis);
            column.fold(f64::MIN, |a, &b| a.max(b)) - column.fold(f64::MAX, |a, &b| a.min(b))
        };
        prop_assume!(points.nrows() > 1 && range(0) > 0.0 && range(1) > 0.0);
        let graph = NeighbourGraph::new(points.view(), &Graph::Delaunay).unwrap();
        let density = graph.density(&Density::Voronoi { first_rank: false }).unwrap();
        let covered: f64 = density.iter().map(|d| d.recip()).sum();
        assert_close(&[covered], [1.44 * range(0) * range(1)].into_iter());
    }

    #[test]
    fn a_callers_graph_matches_the_definition(
        density in prop::collection::vec((-2..9).prop_map(f64::from), 1..60),
        ends in prop::collection::vec((0..60usize, 0..60usize), 0..120),
    ) {
        let mut graph = petgraph::graph::DiGraph::<(), ()>::new();
        let nodes: Vec<_> = density.iter().map(|_| graph.add_node(())).collect();
        let mut lists = vec![Vec::new(); nodes.len()];
        for (a, b) in ends.into_iter().map(|(a, b)| (a % nodes.len(), b % nodes.len())) {
            graph.add_edge(nodes[a], nodes[b], ());
            lists[a].push(b);
        }
        let modes = Modes::of_graph(&graph, &density).unwrap();
        assert_modes(&modes, &Array2::zeros((nodes.len(), 0)), &oracle::symmetric(&lists));
        assert!(modes.with_floor(f64::NEG_INFINITY).unwrap().cut(99.0).unwrap().iter().all(Option::is_some));
    }
}

#[test]
fn a_cloud_of_many_tasks_matches_the_definition() {
    let points = cloud(5, 5000, 2, Some(0.125));
    let lists = oracle::within(&points, 0.5);
    for_each_level(|| {
        assert_modes(&Tomato::new(0.5).fit(points.view()).unwrap(), &points, &lists);
        assert_components(&Graph::Radius(0.5), &points, &lists, 0.5);
    });
}

#[test]
fn dense_spots_have_the_gaussian_density_of_the_definition() {
    for dims in [2, 3] {
        // The blobs run from far narrower than the bandwidth to wider than its reach.
        let mut points = cloud(7, 12_000, dims, None) * 0.25;
        let spot = cloud(8, 4000, dims, None) * 0.02;
        points.append(Axis(0), spot.view()).unwrap();
        let graph = NeighbourGraph::new(points.view(), &Graph::Radius(8.0)).unwrap();
        for_each_level(|| {
            let found = graph.density(&Density::Gaussian { bandwidth: 2.0 }).unwrap();
            for a in (0..points.nrows()).step_by(97) {
                let squares = (0..points.nrows()).map(|b| oracle::distance2(&points, a, b));
                let sum: f64 = squares.filter(|&d| d <= 64.0).map(|d| (-d / 8.0).exp()).sum();
                assert!((found[a] / sum - 1.0).abs() < 1e-12, "{} is not {sum}", found[a]);
            }
        });
    }
}

#[test]
fn stored_graphs_of_many_tasks_match_the_definition() {
    let points = cloud(6, 4500, 2, Some(0.125));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    let lists = oracle::symmetric(&oracle::nearest(&points, 40));
    pool.install(|| {
        assert_modes(&Tomato::nearest(40).fit(points.view()).unwrap(), &points, &lists);
        assert_components(&Graph::Nearest(40), &points, &lists, 0.1);
    });
}

#[test]
fn threads_and_row_order_change_nothing() {
    let points = cloud(2, 70_000, 3, Some(0.125));
    let fit = |threads, points: &Array2<f64>| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| Tomato::new(0.5).fit(points.view()).unwrap())
    };
    let modes = fit(1, &points);
    assert_eq!(modes, fit(3, &points));
    let mut reversed = points.clone();
    reversed.invert_axis(Axis(0));
    let again = fit(2, &reversed);
    assert_eq!(modes.diagram(), again.diagram());
    assert_eq!(modes.cut(3.0).unwrap(), again.cut(3.0).unwrap().iter().rev().copied().collect());
    assert!(modes.diagram().bars().iter().any(|bar| bar.end != End::Essential));
}
