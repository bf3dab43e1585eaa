//! The statistic and its moments, held to dense matrices that are built from their definitions.

use std::collections::BTreeMap;

use ndarray::{Array1, Array2};
use persist_topo_core::FeatureColumn;
use persist_topo_kernels::simd::for_each_level;
use persist_topo_kernels::stream;
use proptest::prelude::*;
use rand::RngExt;

use super::kernels::{Kernels, MAX_KERNELS};
use super::layout::Layout;
use super::residuals::{Depths, Rates};

/// Scattered points, a lattice full of ties, far cores, or repeated coordinates.
fn points(kind: u8, count: usize, seed: u64) -> Vec<[f64; 2]> {
    let mut rng = stream(seed, 0);
    let mut point = |at: usize| match (kind, rng.random::<[f64; 2]>()) {
        (0, point) => point,
        (1, _) => [(at % 13) as f64, (at / 13) as f64],
        (2, [x, y]) => [x + 1e3 * (at % 3) as f64, y - 40.0 * (at % 2) as f64],
        (_, point) => point.map(|v| (12.0 * v).floor()),
    };
    (0..count).map(&mut point).collect()
}

fn dense_finest(points: &[[f64; 2]]) -> Array2<f64> {
    let distance2 =
        |i: usize, j: usize| (0..2).map(|a| (points[i][a] - points[j][a]).powi(2)).sum();
    let ninth = |i: usize| {
        let mut all: Vec<f64> = (0..points.len()).map(|j| distance2(i, j)).collect();
        all.sort_by(f64::total_cmp);
        all[9]
    };
    let reach: Vec<f64> = (0..points.len()).map(ninth).collect();
    Array2::from_shape_fn((points.len(), points.len()), |(i, j)| {
        let share: f64 = distance2(i, j) / reach[i].min(reach[j]);
        if i != j && share < 1.0 { (1.0 - share).powi(2) } else { 0.0 }
    })
}

/// The finest kernel along a direction, for a small section.
fn dense_directed(points: &[[f64; 2]], direction: usize) -> Array2<f64> {
    let finest = dense_finest(points);
    let polar = |(i, j): (usize, usize)| {
        let [x, y] = [0, 1].map(|a| points[i][a] - points[j][a]);
        (y.atan2(x), (x * x + y * y) / (x * x + y * y + 0.01))
    };
    let [sin, cos] = [f64::sin, f64::cos].map(|part| {
        let term =
            |(pair, weight): (_, &f64)| weight * polar(pair).1.powi(2) * part(4.0 * polar(pair).0);
        finest.indexed_iter().map(term).sum::<f64>()
    });
    let first = if sin.hypot(cos) > 0.1 * finest.sum() { sin.atan2(cos) / 4.0 } else { 0.0 };
    let axis = first + (45.0 * direction as f64).to_radians();
    Array2::from_shape_fn(finest.dim(), |pair| {
        let (angle, apart) = polar(pair);
        finest[pair] * (apart * (2.0 * (angle - axis)).cos() - 0.2).max(0.0)
    })
}

fn dense_grid(points: &[[f64; 2]], step: f64) -> Array2<f64> {
    let spline = |t: f64| match t.abs() {
        t @ ..0.5 => 0.75 - t * t,
        t => 0.5 * (1.5 - t).max(0.0).powi(2),
    };
    let mut nodes: BTreeMap<[i64; 2], Vec<(usize, f64)>> = BTreeMap::new();
    for (well, point) in points.iter().enumerate() {
        for shift in (0..25).map(|at| [at / 5 - 2, at % 5 - 2]) {
            let node = [0, 1].map(|a| (point[a] / step) as i64 + shift[a]);
            let [x, y] = [0, 1].map(|a| spline(point[a] / step - node[a] as f64 - 0.5));
            nodes.entry(node).or_default().push((well, x * y));
        }
    }
    let mut kernel = Array2::zeros((points.len(), points.len()));
    for wells in nodes.values() {
        let total = wells.iter().map(|(_, weight)| weight).sum::<f64>() + 0.3 * step * step;
        for &(i, a) in wells {
            wells
                .iter()
                .filter(|(j, _)| *j != i)
                .for_each(|&(j, b)| kernel[[i, j]] += a * b / total);
        }
    }
    kernel
}

fn dense_kernels(kernels: &Kernels) -> impl Iterator<Item = Array2<f64>> {
    let grids = kernels.grids.iter().map(|kernel| dense_grid(&kernels.points, kernel.grid.step));
    let directed = (0..4).map(|direction| dense_directed(&kernels.points, direction));
    directed.chain([dense_finest(&kernels.points)]).chain(grids)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 40,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_statistic_is_the_dense_quadratic_form(
        kind in 0..4u8, count in 12..400usize, share in 0.05..1.3f64, seed in any::<u64>(),
    ) {
        let kernels = Kernels::new(Layout::new(&points(kind, count, seed), &vec![1.0; count]));
        let mut rng = stream(seed, 1);
        let depths = Depths::new((0..count).map(|_| rng.random_range(-2.0..2f64).exp()).collect(), &kernels);
        let count_in = |well: usize| {
            let is_expressed = well == 0 || rng.random::<f64>() < share;
            if is_expressed { (3.0 * share * rng.random::<f64>()).exp().floor() } else { 0.0 }
        };
        let counts: Array1<f64> = (0..count).map(count_in).collect();
        let (mut column, mut rates) = (FeatureColumn::default(), Rates::default());
        column.fill(counts.iter().copied().enumerate());
        rates.load(&column, &depths, 0.0, 1.0);
        let r = rates.residuals(&column.wells, &depths, &kernels).unwrap();
        let undirected = || kernels.forms(r.contrast, MAX_KERNELS, &mut kernels.pyramid());
        let mut pyramid = kernels.pyramid();
        let directed = kernels.directed_forms(r.contrast, &mut pyramid);
        let best = kernels.forms(r.contrast, MAX_KERNELS, &mut pyramid);
        for_each_level(|| assert_eq!(undirected(), best));
        let forms = directed.into_iter().chain(best);

        let w: Array1<f64> = r.contrast.background.wells.iter().map(|[w, _]| f64::from(*w)).collect();
        let v = &counts / &Array1::from(depths.values.clone());
        let dense = &w * (&v - w.dot(&v) / w.sum());
        let dense = &dense / (dense.dot(&dense) / count as f64).sqrt();
        for (kernel, form) in dense_kernels(&kernels).zip(forms) {
            let (expected, sd) = (dense.dot(&kernel.dot(&dense)), kernel.pow2().sum().sqrt());
            let found = form / r.mean_square;
            prop_assert!((found - expected).abs() < 1e-4 * sd, "{found} is not {expected}");
        }
    }

    #[test]
    fn the_moments_are_the_dense_traces(kind in 0..4u8, count in 30..330usize, seed in any::<u64>()) {
        let kernels = Kernels::new(Layout::new(&points(kind, count, seed), &vec![1.0; count]));
        let (n, centring) = (count as f64, Array2::eye(count) - 1.0 / count as f64);
        let nulls = kernels.directions.cumulants.iter().chain(&kernels.cumulants);
        for (kernel, null) in dense_kernels(&kernels).zip(nulls) {
            // Among repeated coordinates, a direction may join no wells.
            if kernel.sum() < 1e-12 {
                prop_assert_eq!(null.variance, 0.0);
                continue;
            }
            let centred = centring.dot(&kernel).dot(&centring);
            let variance = 2.0 * (centred.pow2().sum() - centred.diag().sum().powi(2) / (n - 1.0));
            let third = 8.0 * (centred.dot(&centred) * &centred).sum();
            prop_assert!((null.mean * (n - 1.0) / kernel.sum() + 1.0).abs() < 1e-4);
            prop_assert!((null.variance / variance - 1.0).abs() < 1e-4);
            prop_assert!((null.third - third.max(0.0)).abs() < 1e-3 * variance.powf(1.5));
        }
    }
}
