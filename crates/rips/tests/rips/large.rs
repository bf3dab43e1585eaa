//! Inputs too large for the oracle, against holos-tda and each other.

use holos_tda::{DistanceMatrix, RipsParams, rips_persistence};
use ndarray::{Array2, array, s};
use persist_topo_kernels::simd::for_each_level;
use persist_topo_kernels::stream;
use persist_topo_rips::{Algorithm, Rips, Space};
use rand::RngExt;

use crate::shapes::{SHAPES, Shape, curve, distances, non_metric};
use crate::{assert_close, triples};

fn holos(matrix: &Array2<f64>, max_dim: usize, cap: f64) -> Vec<(usize, f64, f64)> {
    let lower = matrix.indexed_iter().filter(|((a, b), _)| b < a).map(|(_, &length)| length);
    let matrix = DistanceMatrix::from_condensed(lower.collect()).unwrap();
    let mut parameters = RipsParams::new(max_dim);
    parameters.threshold = cap.is_finite().then_some(cap);
    let diagram = rips_persistence(&matrix, &parameters).unwrap();
    diagram.bars.iter().map(|bar| (bar.dim, bar.birth, bar.death)).collect()
}

#[test]
fn clouds_match_holos() {
    let none = f64::INFINITY;
    let cases = [
        (300, 2, 1, none),
        (280, 3, 1, none),
        (90, 3, 2, none),
        (70, 6, 2, none),
        (600, 3, 2, 0.4),
    ];
    for (shape, (size, dims, max_dim, cap)) in
        SHAPES.iter().flat_map(|s| cases.map(|case| (s, case)))
    {
        // holos is slow where there are many duplicates.
        let points = shape.draw(if *shape == Shape::Cocircular { 40 } else { size }, dims, 1);
        let expected = holos(&distances(&points), max_dim, cap);
        for algorithm in [Algorithm::Auto, Algorithm::DenseLink, Algorithm::SparseLink] {
            let rips = Rips::new(max_dim).max_scale(cap).algorithm(algorithm);
            assert_close(&rips.compute(&points).unwrap(), &expected, 0.0);
        }
    }
}

#[test]
fn random_matrices_match_holos() {
    for (size, levels) in [(50, 5), (70, 100_000)] {
        let matrix = non_metric(size, levels, &mut stream(2, 0));
        for algorithm in [Algorithm::DenseLink, Algorithm::SparseLink] {
            let barcode = Rips::new(2).algorithm(algorithm).compute(Space::matrix(matrix.view()));
            assert_close(&barcode.unwrap(), &holos(&matrix, 2, 1e9), 0.0);
        }
    }
}

#[test]
fn the_widest_sets_and_the_tree_match_holos() {
    let points = Shape::Uniform.draw(2200, 3, 3);
    let expected = holos(&distances(&points), 2, 0.3);
    for algorithm in [Algorithm::DenseLink, Algorithm::SparseLink] {
        let rips = Rips::new(2).max_scale(0.3).algorithm(algorithm);
        for_each_level(|| assert_close(&rips.compute(&points).unwrap(), &expected, 0.0));
    }
}

#[test]
fn large_faces_match_the_link_algorithm() {
    for seed in 0..96 {
        let mut points = curve(100 + 3 * seed as usize, seed);
        if seed % 5 == 0 {
            points.mapv_inplace(|value| (value * 30.0).round());
        }
        let run = |algorithm| Rips::new(1).algorithm(algorithm).compute(&points).unwrap();
        let link = triples(&run(Algorithm::DenseLink));
        for_each_level(|| assert_close(&run(Algorithm::Planar), &link, 1e-14));
    }
}

#[test]
fn a_far_outlier_adds_only_its_own_bar() {
    let mut points = Shape::Shell.draw(2100, 3, 8);
    let expected = triples(&Rips::new(1).compute(points.slice(s![1.., ..])).unwrap());
    points[[0, 0]] = 1e12;
    for algorithm in [Algorithm::Cohomology, Algorithm::DenseLink] {
        let mut found = triples(&Rips::new(1).algorithm(algorithm).compute(&points).unwrap());
        assert_eq!(found.extract_if(.., |bar| (1e11..1e13).contains(&bar.2)).count(), 1);
        assert_eq!(found, expected);
    }
}

#[test]
fn subsets_of_a_large_capped_cloud_match_their_own_runs() {
    let points = Shape::Grid.draw(3000, 3, 9);
    let mask = |step| (0..3000).map(|row| row % step > 0).collect();
    let masks: Vec<Vec<bool>> = (2..6).map(mask).collect();
    let [shared, alone] = [Algorithm::DenseLink, Algorithm::SparseLink].map(|algorithm| {
        let rips = Rips::new(2).max_scale(2.1).algorithm(algorithm);
        let mut subsets = rips.subsets(points.view()).unwrap();
        [0.1, 0.3].map(|threshold| subsets.count_above(&masks, threshold).unwrap())
    });
    assert!(shared[0].as_flattened().iter().all(|&count| count > 0));
    assert_eq!(shared, alone);
}

#[test]
fn a_hub_does_not_hide_its_links() {
    // Every spoke of a wheel arrives after its rim, whose hole the last one fills.
    let rim = 3000;
    let spokes = (0..rim).map(|point| (point, rim, 2.0 + point as f64));
    let edges: Vec<_> =
        (0..rim).map(|point| (point, (point + 1) % rim, 1.0)).chain(spokes).collect();
    let barcode = Rips::new(2).compute(Space::sparse(rim + 1, &edges)).unwrap();
    assert_eq!(triples(&barcode)[rim + 1..], [(1, 1.0, 1.0 + rim as f64)]);
}

#[test]
fn results_do_not_depend_on_the_number_of_threads() {
    let (plane, lattice) = (Shape::Grid.draw(150_000, 2, 4), Shape::Grid.draw(20_000, 3, 4));
    let (sparse, dense) = (Shape::Grid.draw(4000, 3, 5), Shape::Shell.draw(1100, 3, 6));
    let rng = &mut stream(7, 0);
    let masks: Vec<Vec<bool>> =
        (0..6).map(|_| (0..1100).map(|_| rng.random_bool(0.6)).collect()).collect();
    let run = || {
        let pairs = [
            Rips::new(1).cycles(true).pairs(&plane).unwrap(),
            Rips::new(0).pairs(&lattice).unwrap(),
            Rips::new(1).pairs(&sparse).unwrap(),
            Rips::new(1).pairs(&Shape::Grid.draw(700, 9, 5)).unwrap(),
            Rips::new(2).max_scale(2.0).cycles(true).pairs(&sparse).unwrap(),
            Rips::new(2).cycles(true).pairs(&dense).unwrap(),
        ];
        let mut subsets = Rips::new(2).max_scale(0.8).subsets(dense.view()).unwrap();
        let mut flat = Rips::new(1).max_scale(1.2).subsets(dense.view()).unwrap();
        (pairs, [&mut subsets, &mut flat].map(|subsets| subsets.count_above(&masks, 0.01).unwrap()))
    };
    let [one, three] = [1, 3].map(|threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(run)
    });
    assert!(one == three);
}

#[test]
fn two_hubs_with_many_shared_neighbours_match_the_table() {
    // The neighbours lie on short paths, and a few are joined to many others.
    let (hubs, mut edges) = ([2600, 2601], vec![(2600, 2601, 9.0)]);
    for point in 0..2600 {
        edges.extend(hubs.map(|hub| (point, hub, 2.0 + (point * hub % 7) as f64)));
        edges.extend((point % 50 > 0).then(|| (point - 1, point, 1.0)));
        edges.extend((point >= 2000).then_some((point % 3, point, 1.5)));
    }
    let [lists, table] = [Algorithm::SparseLink, Algorithm::DenseLink].map(|algorithm| {
        Rips::new(2).algorithm(algorithm).compute(Space::sparse(2602, &edges)).unwrap()
    });
    assert!((1..3).all(|dim| table.in_dim(dim).any(|bar| bar.death() == Some(9.0))));
    assert_eq!(lists, table);
}

#[test]
fn spanning_trees_match_the_link_algorithm() {
    for (shape, (size, dims)) in
        SHAPES.iter().flat_map(|s| [(900, 1), (2100, 3)].map(|case| (s, case)))
    {
        let points = shape.draw(size, dims, 10);
        for cap in [0.1, 1.0, f64::INFINITY] {
            let rips = Rips::new(0).max_scale(cap);
            let tree = rips.pairs(&points).unwrap();
            for_each_level(|| assert_eq!(rips.pairs(&points).unwrap(), tree));
            assert_eq!(
                tree.barcode(),
                rips.algorithm(Algorithm::DenseLink).compute(&points).unwrap()
            );
            for pair in tree.as_slice() {
                let length =
                    |[a, b]: [usize; 2]| (&points.row(a) - &points.row(b)).pow2().sum().sqrt();
                assert!(pair.death_edge.is_none_or(|edge| Some(length(edge)) == pair.bar.death()));
            }
        }
    }
}

#[test]
fn a_large_lattice_is_joined_by_its_sides() {
    let point =
        |(row, axis): (usize, usize)| (row * 7919 % 125_000 / [1, 50, 2500][axis] % 50) as f64;
    let barcode = Rips::new(0).compute(&Array2::from_shape_fn((125_000, 3), point)).unwrap();
    assert_eq!(triples(&barcode)[..124_999], vec![(0, 0.0, 1.0); 124_999]);
    assert_eq!(barcode.bars().len(), 125_000);
}

/// A matrix has no positions, so it takes none of the short cuts that they allow.
#[test]
fn dense_clouds_match_their_matrices() {
    let rng = &mut stream(11, 0);
    let mut bead = Array2::from_shape_simple_fn((2100, 3), || rng.random::<f64>().powi(3));
    bead.slice_mut(s![..300, ..]).mapv_inplace(|value| (value * 8.0).round() / 8.0);
    let (rips, matrix) = (Rips::new(2).max_scale(0.45), distances(&bead));
    assert_eq!(rips.compute(&bead).unwrap(), rips.compute(Space::matrix(matrix.view())).unwrap());

    let (part, rows) = (bead.slice(s![..800, ..]), Vec::from_iter(0..800));
    let masks: Vec<Vec<bool>> =
        (0..4).map(|_| rows.iter().map(|_| rng.random_bool(0.6)).collect()).collect();
    let rips = Rips::new(2).max_scale(0.9);
    let counts = rips.subsets(part).unwrap().count_above(&masks, 0.0).unwrap();
    for (mask, counts) in masks.iter().zip(counts) {
        let kept: Vec<usize> = rows.iter().copied().filter(|&row| mask[row]).collect();
        let own =
            rips.compute(Space::metric(kept.len(), |a, b| matrix[[kept[a], kept[b]]])).unwrap();
        assert_eq!(counts, [1, 2].map(|dim| own.in_dim(dim).count()));
    }
}

#[test]
fn a_large_plane_matches_the_link_algorithm() {
    let points = Shape::Uniform.draw(70_000, 2, 12);
    let [planar, link] = [Algorithm::Planar, Algorithm::SparseLink].map(|algorithm| {
        Rips::new(1).max_scale(0.014).algorithm(algorithm).compute(&points).unwrap()
    });
    assert!(planar.in_dim(1).count() > 5000);
    assert!(planar == link);
}

#[test]
fn two_slanting_lines_match_the_link_algorithm() {
    let rng = &mut stream(13, 0);
    let mut points = Array2::zeros((3000, 2));
    for (row, mut point) in points.rows_mut().into_iter().enumerate() {
        let (along, across) = (rng.random::<f64>(), (row % 2 * 400) as f64);
        point.assign(&array![0.8 * along - 0.6 * across, 0.6 * along + 0.8 * across]);
    }
    let [planar, link] = [Algorithm::Planar, Algorithm::DenseLink]
        .map(|algorithm| Rips::new(1).algorithm(algorithm).compute(&points).unwrap());
    assert!(link.count_above(1, 1e-11) > 300);
    assert_close(&planar, &triples(&link), 1e-12);
}

#[test]
fn a_cloud_in_many_dimensions_matches_its_distances() {
    let points = Shape::Shell.draw(520, 6, 3);
    let distance =
        |a, b| (&points.row(a) - &points.row(b)).iter().map(|d| d * d).sum::<f64>().sqrt();
    let rips = Rips::new(1).algorithm(Algorithm::DenseLink);
    let pairs = rips.pairs(&points).unwrap();
    for_each_level(|| assert_eq!(rips.pairs(&points).unwrap(), pairs));
    assert_eq!(pairs.barcode(), rips.compute(Space::metric(520, distance)).unwrap());
    assert!(pairs.in_dim(1).count() > 0);
    for (pair, [a, b]) in pairs.in_dim(1).map(|pair| (pair, pair.birth_edge.unwrap())) {
        assert_eq!(pair.bar.birth, distance(a, b));
    }
    let masks: Vec<Vec<bool>> =
        (2..5).map(|step| (0..520).map(|row| row % step > 0).collect()).collect();
    let counts = rips.subsets(points.view()).unwrap().count_above(&masks, 0.0).unwrap();
    let odd = rips.compute(points.slice(ndarray::s![1..;2, ..])).unwrap();
    assert_eq!(counts[0], [odd.count_above(1, 0.0), 0]);
}
