//! Every algorithm against the naive reduction, and the laws that barcodes obey.

use ndarray::{Array2, Axis};
use persist_topo_kernels::simd::for_each_level;
use persist_topo_kernels::stream;
use persist_topo_rips::{Algorithm, Rips, Space};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use rand::RngExt;

use crate::oracle::Oracle;
use crate::shapes::{SHAPES, Shape, distances, non_metric};
use crate::triples;

const GENERAL: [Algorithm; 4] =
    [Algorithm::Auto, Algorithm::Cohomology, Algorithm::DenseLink, Algorithm::SparseLink];

fn algorithms(dims: usize, max_dim: usize) -> impl Iterator<Item = Algorithm> {
    GENERAL.into_iter().chain((dims == 2 && max_dim < 2).then_some(Algorithm::Planar))
}

/// No cap for half the seeds, and else one of the distances, to test that it is kept.
fn cap(matrix: &Array2<f64>, seed: u64) -> f64 {
    let chosen = matrix.iter().nth((seed / 2) as usize % matrix.len().max(1));
    chosen.copied().filter(|_| seed % 2 == 1).unwrap_or(f64::INFINITY)
}

/// Checks the bars, their edges and their cycles.
fn check<'a>(
    rips: &Rips,
    space: impl Fn() -> Space<'a> + Sync,
    matrix: &Array2<f64>,
    oracle: &Oracle,
) {
    let run = || [false, true].map(|cycles| rips.clone().cycles(cycles).pairs(space()).unwrap());
    let both = run();
    for_each_level(|| assert_eq!(run(), both));
    let bars = oracle.bars();
    for (pairs, cycles) in both.iter().zip([false, true]) {
        assert_eq!(triples(&pairs.barcode()), bars, "{rips:?}");
        for (pair, &(dim, birth, death)) in pairs.as_slice().iter().zip(&bars) {
            assert_eq!(pair.birth_edge.map(|edge| matrix[edge]), (dim > 0).then_some(birth));
            assert_eq!(pair.death_edge.map_or(f64::INFINITY, |edge| matrix[edge]), death);
            assert_eq!(pair.cycle.is_some(), cycles && dim == 1);
        }
    }
    for (pair, (_, birth, death)) in both[1].as_slice().iter().zip(bars) {
        let Some(cycle) = &pair.cycle else { continue };
        let degree = |point| cycle.iter().filter(|edge| edge.contains(&point)).count();
        assert!(pair.cycle_points().into_iter().all(|point| degree(point) % 2 == 0));
        assert!(cycle.contains(&pair.birth_edge.unwrap()));
        assert!(cycle.iter().all(|&edge| matrix[edge] <= birth));
        assert_eq!(oracle.filled_at(cycle), death, "{rips:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn points_match_the_oracle(
        shape in select(&SHAPES), size in 0..=16usize, dims in 1..=4usize, max_dim in 0..=2usize, seed: u64,
    ) {
        let points = shape.draw(if max_dim == 2 { size } else { 2 * size }, dims, seed);
        let matrix = distances(&points);
        let oracle = Oracle::new(&matrix, max_dim, cap(&matrix, seed));
        for algorithm in algorithms(dims, max_dim) {
            let rips = Rips::new(max_dim).max_scale(cap(&matrix, seed)).algorithm(algorithm);
            check(&rips, || points.view().into(), &matrix, &oracle);
        }
    }

    #[test]
    fn planar_points_match_the_oracle(shape in select(&SHAPES), size in 0..30usize, seed: u64) {
        let points = shape.draw(size, 2, seed);
        let matrix = distances(&points);
        let rips = Rips::new(1).max_scale(cap(&matrix, seed)).algorithm(Algorithm::Planar);
        check(&rips, || points.view().into(), &matrix, &Oracle::new(&matrix, 1, cap(&matrix, seed)));
    }

    #[test]
    fn matrices_match_the_oracle(
        size in 0..=15usize, levels in select(&[3, 8, 1000]), max_dim in 0..=2usize, seed: u64,
    ) {
        let matrix = non_metric(size, levels, &mut stream(seed, 0));
        let oracle = Oracle::new(&matrix, max_dim, cap(&matrix, seed));
        let listed: Vec<_> = matrix.indexed_iter().map(|((a, b), &length)| (a, b, length)).collect();
        let condensed: Vec<_> = listed.iter().filter(|edge| edge.0 < edge.1).map(|edge| edge.2).collect();
        for algorithm in GENERAL {
            let rips = Rips::new(max_dim).max_scale(cap(&matrix, seed)).algorithm(algorithm);
            check(&rips, || Space::matrix(matrix.view()), &matrix, &oracle);
            check(&rips, || Space::condensed(size, &condensed), &matrix, &oracle);
            check(&rips, || Space::metric(size, |a, b| matrix[[a, b]]), &matrix, &oracle);
            check(&rips, || Space::sparse(size, &listed), &matrix, &oracle);
        }
    }

    #[test]
    fn moving_points_a_little_moves_bars_a_little(
        shape in select(&SHAPES), size in 1..100usize, dims in 2..=3usize,
        shake in select(&[1e-9, 0.01, 0.2]), seed: u64,
    ) {
        let points = shape.draw(size, dims, seed);
        let moved = &points + Shape::Uniform.draw(size, dims, !seed) * shake;
        let change = (distances(&points) - distances(&moved)).fold(0.0, |most: f64, by| most.max(by.abs()));
        let [before, after] = [points, moved].map(|points| Rips::new(dims - 1).compute(&points).unwrap());
        for dim in 0..dims {
            prop_assert!(before.bottleneck(&after, dim).unwrap() <= change + 1e-13);
        }
    }

    #[test]
    fn subsets_count_the_bars_of_their_own_barcodes(
        shape in select(&SHAPES), size in 0..90usize, dims in 2..=3usize, max_dim in 0..=2usize,
        threshold in select(&[0.0, 0.03, 0.1, 0.4, 1.0, f64::INFINITY]),
        replicates in select(&[0, 1, 5, 20, 20, 130]), seed: u64,
    ) {
        let points = shape.draw(size, dims, seed);
        let rips = Rips::new(max_dim).max_scale(cap(&distances(&points), seed));
        let rng = &mut stream(seed, 1);
        let mut mask = |share| (0..size).map(|_| rng.random_bool(share)).collect::<Vec<_>>();
        let masks: Vec<_> = [0.63, 0.1, 1.0, 0.63].into_iter().cycle().take(replicates).map(&mut mask).collect();
        let count = |mask: &Vec<bool>| {
            let rows: Vec<_> = (0..size).filter(|&row| mask[row]).collect();
            let barcode = rips.compute(&points.select(Axis(0), &rows)).unwrap();
            [1, 2].map(|dim| barcode.count_above(dim, threshold))
        };
        let expected: Vec<_> = masks.iter().map(count).collect();
        for algorithm in algorithms(dims, max_dim) {
            for_each_level(|| {
                let mut subsets = rips.clone().algorithm(algorithm).subsets(points.view()).unwrap();
                assert_eq!(subsets.count_above(&masks, threshold).unwrap(), expected);
            });
        }
    }
}
