//! Seeded point clouds for Rips homology, one row for each point.

use std::f64::consts::TAU;

use ndarray::Array2;
use persist_topo_kernels::stream;
use rand::RngExt;
use rand_distr::StandardNormal;

/// The radius of the rings and spheres.
pub const RADIUS: f64 = 60.0;
/// The standard deviation of their noise, on every axis.
pub const NOISE: f64 = 16.0;
/// The maximum scale at which they are timed.
pub const CAP: f64 = 75.0;

/// A noisy ring in the plane of the first two of `dims` axes.
pub fn ring(points: usize, dims: usize, seed: u64) -> Array2<f64> {
    shell(points, 2, dims, seed)
}

/// A noisy sphere in three dimensions.
pub fn sphere(points: usize, seed: u64) -> Array2<f64> {
    shell(points, 3, 3, seed)
}

fn shell(points: usize, round_dims: usize, dims: usize, seed: u64) -> Array2<f64> {
    let mut rng = stream(seed, 0);
    let mut normal = || rng.sample::<f64, _>(StandardNormal);
    let mut cloud = Array2::zeros((points, dims));
    for mut row in cloud.rows_mut() {
        row.iter_mut().take(round_dims).for_each(|value| *value = normal());
        let scale = RADIUS / row.dot(&row).sqrt();
        row.mapv_inplace(|value| value * scale + NOISE * normal());
    }
    cloud
}

/// Evenly spaced points on a circle without noise: one face with every point on it.
pub fn circle(points: usize) -> Array2<f64> {
    Array2::from_shape_fn((points, 2), |(point, axis)| {
        let angle = TAU * point as f64 / points as f64;
        RADIUS * [angle.cos(), angle.sin()][axis]
    })
}

/// Uniform points in the unit square or cube.
pub fn uniform(points: usize, dims: usize, seed: u64) -> Array2<f64> {
    let mut rng = stream(seed, 0);
    Array2::from_shape_simple_fn((points, dims), || rng.random())
}

/// A Gaussian bead, whose deviation is [`NOISE`]: in three dimensions, nearly all pairs are edges.
pub fn bead(points: usize, dims: usize, seed: u64) -> Array2<f64> {
    let mut rng = stream(seed, 0);
    Array2::from_shape_simple_fn((points, dims), || NOISE * rng.sample::<f64, _>(StandardNormal))
}

/// Uniform points on two slanting lines of length 1, which are 3 apart.
pub fn slanting_lines(points: usize, seed: u64) -> Array2<f64> {
    let along = uniform(points, 1, seed);
    Array2::from_shape_fn((points, 2), |(point, axis)| {
        along[[point, 0]] * [0.8, 0.6][axis] + (point % 2 * 3) as f64 * [-0.6, 0.8][axis]
    })
}

/// Bootstrap replicates as masks: each holds the points drawn in `points` draws, about 63%.
pub fn replicates(points: usize, count: usize, seed: u64) -> Vec<Vec<bool>> {
    let mut rng = stream(seed, 1);
    let mut masks = vec![vec![false; points]; count];
    for mask in &mut masks {
        (0..points).for_each(|_| mask[rng.random_range(0..points)] = true);
    }
    masks
}
