//! Benchmarks of `rips`, and of distances between its barcodes.

#![expect(missing_docs, reason = "criterion_group! makes a public function")]

use criterion::{BenchmarkId, Criterion, criterion_group, criterion_main};
use ndarray::Array2;
use persist_topo_benches::clouds::{
    CAP, bead, circle, replicates, ring, slanting_lines, sphere, uniform,
};
use persist_topo_core::{Bar, Barcode, Direction, Norm};
use persist_topo_rips::{Rips, Space};

/// Times `run` on the input that `make` gives for each size.
fn over_sizes<I, O>(
    c: &mut Criterion,
    name: &str,
    sizes: &[usize],
    make: impl Fn(usize) -> I,
    run: impl Fn(&I) -> O,
) {
    let mut group = c.benchmark_group(format!("rips/{name}"));
    group.sample_size(10);
    for &size in sizes {
        // Inputs are made on first use, so that filtering out a large one costs nothing.
        let mut input = None;
        group.bench_function(BenchmarkId::from_parameter(size), |bencher| {
            let input = input.get_or_insert_with(|| make(size));
            bencher.iter(|| run(input));
        });
    }
}

/// A grid whose cells grow towards one corner, so that its holes nest.
fn stretched_grid(points: usize) -> Array2<f64> {
    let side = points.isqrt();
    Array2::from_shape_fn((points, 2), |(point, axis)| {
        let step = [point / side, point % side][axis] as f64;
        step + 0.2 * step * step / side as f64
    })
}

fn barcodes(c: &mut Criterion) {
    let mut time = |name, sizes: &[usize], rips: Rips, make: fn(usize) -> Array2<f64>| {
        over_sizes(c, name, sizes, make, |points| rips.compute(points).unwrap());
    };
    let (usual, capped) = ([10, 100, 300, 1000], |max_dim| Rips::new(max_dim).max_scale(CAP));
    time("ring_2d", &usual, capped(1), |size| ring(size, 2, 1));
    time("ring_3d", &usual, capped(1), |size| ring(size, 3, 1));
    time("sphere", &usual, capped(2), |size| sphere(size, 1));
    time("circle", &[1000, 10_000], Rips::new(1), circle);
    time("square", &[10_000, 100_000, 1_000_000], Rips::new(1), |size| uniform(size, 2, 1));
    time("cube", &[1000, 10_000], Rips::new(1).max_scale(0.12), |size| uniform(size, 3, 1));

    time("sparse_cube", &[100_000], Rips::new(2).max_scale(0.04), |size| uniform(size, 3, 1));
    time("cube_h0", &[1000, 100_000], Rips::new(0), |size| uniform(size, 3, 1));
    time("bead", &[1000, 5000], capped(2), |size| bead(size, 3, 1));
    time("whole_cube", &[1000, 15_000], Rips::new(1), |size| uniform(size, 3, 1));
    time("whole_bead", &[1000, 15_000], Rips::new(1), |size| bead(size, 3, 1));
    time("whole_ring", &[1000, 15_000], Rips::new(1), |size| ring(size, 3, 1));
    time("bead_50d", &[500, 2000], Rips::new(1), |size| bead(size, 50, 1));
    time("slanting_lines", &[10_000, 100_000], Rips::new(1), |size| slanting_lines(size, 1));

    let with_cycles = |points: &Array2<f64>| Rips::new(1).cycles(true).pairs(points).unwrap();
    over_sizes(c, "grid_cycles", &[10_000, 100_000], stretched_grid, with_cycles);

    let of_matrix = |matrix: &Array2<f64>| {
        Rips::new(1).compute(Space::metric(matrix.nrows(), |a, b| matrix[[a, b]])).unwrap()
    };
    over_sizes(c, "random_matrix", &[50, 500], |size| uniform(size, size, 1), of_matrix);
}

fn subsets(c: &mut Criterion) {
    for (name, dims) in [("replicates_2d", 2), ("replicates_3d", 3)] {
        let make = |size| (ring(size, dims, 1), replicates(size, 100, 1));
        over_sizes(c, name, &[10, 100, 1000], make, |(points, masks)| {
            Rips::new(dims - 1).subsets(points.view()).unwrap().count_above(masks, 15.0).unwrap()
        });
    }
    let make = |size| (bead(size, 3, 1), replicates(size, 100, 1));
    over_sizes(c, "replicates_bead", &[2000], make, |(points, masks)| {
        Rips::new(2)
            .max_scale(CAP)
            .subsets(points.view())
            .unwrap()
            .count_above(masks, 15.0)
            .unwrap()
    });
}

fn distances(c: &mut Criterion) {
    let make = |size| [1, 2].map(|seed| Rips::new(1).compute(&uniform(size, 2, seed)).unwrap());
    let (sizes, two) = ([100, 3000, 30_000], Norm::default());
    over_sizes(c, "bottleneck", &sizes, make, |[a, b]| a.bottleneck(b, 1).unwrap());
    over_sizes(c, "wasserstein", &sizes, make, |[a, b]| a.wasserstein(b, 1, two, two).unwrap());

    let sizes = [100, 10_000, 100_000];
    over_sizes(c, "wasserstein_h0", &sizes, make, |[a, b]| a.wasserstein(b, 0, two, two).unwrap());
    let on_grid = |size, seed| {
        let values = (uniform(size, 2, seed) * 6.0).ceil();
        let bars = values.rows().into_iter().map(|row| Bar::finite(1, row[0], row[0] + row[1]));
        Barcode::new(Direction::Sublevel, bars.collect())
    };
    let make = |size| [1, 2].map(|seed| on_grid(size, seed));
    over_sizes(c, "wasserstein_equal_bars", &sizes, make, |[a, b]| {
        a.wasserstein(b, 1, two, two).unwrap()
    });
}

criterion_group!(benches, barcodes, subsets, distances);
criterion_main!(benches);
