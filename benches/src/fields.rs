//! Seeded localisation fields, in nanometres, with their rows shuffled.
//!
//! The field grows with the number of points, so that the work per point stays the same.

use ndarray::{Array2, Axis, concatenate};
use persist_topo_kernels::{Stream, stream};
use rand::RngExt;
use rand::seq::SliceRandom;
use rand_distr::StandardNormal;

/// The search radius that suits every field here.
pub const RADIUS: f64 = 20.0;

/// The prominence, and DBSCAN's least number of points, that suit every field here.
pub const THRESHOLD: usize = 10;

/// The depth of a three-dimensional field.
const DEPTH: f64 = 600.0;

/// Gaussian clusters of 100 points with a deviation of 20, among a fifth of uniform noise.
/// There are 1,000 points to a square micrometre.
pub fn clustered(len: usize, dims: usize, seed: u64) -> Array2<f64> {
    field(len, dims, seed, |_| (100, 20.0))
}

/// Uniform points, twelve within [`RADIUS`] of each on average, so that modes are many.
pub fn uniform(len: usize, dims: usize, seed: u64) -> Array2<f64> {
    let ball =
        std::f64::consts::PI * RADIUS.powi(dims as i32) * if dims == 3 { 4.0 / 3.0 } else { 1.0 };
    let side = (len as f64 * ball / 12.0).powf((dims as f64).recip());
    let mut rng = stream(seed, 0);
    Array2::from_shape_fn((len, dims), |_| side * rng.random::<f64>())
}

/// As [`clustered`], with sizes that follow a power law from 10 to 20,000 points.
pub fn uneven(len: usize, dims: usize, seed: u64) -> Array2<f64> {
    field(len, dims, seed, |rng| {
        let size = (10.0 / rng.random::<f64>()).min(20_000.0);
        (size as usize, 6.0 * size.powf(0.3))
    })
}

/// The points, and one more that is 1e15 away on every axis.
pub fn with_outlier(points: &Array2<f64>) -> Array2<f64> {
    concatenate![Axis(0), *points, Array2::from_elem((1, points.ncols()), 1e15)]
}

/// The points, and a fiducial marker of 50,000 more with a deviation of `sd` about the first.
pub fn with_fiducial(points: &Array2<f64>, sd: f64, seed: u64) -> Array2<f64> {
    let mut rng = stream(seed, 1);
    let marker = Array2::from_shape_fn((50_000, points.ncols()), |(_, axis)| {
        points[[0, axis]] + sd * rng.sample::<f64, _>(StandardNormal)
    });
    concatenate![Axis(0), *points, marker]
}

/// Fields of about `len` points that are unlike [`clustered`], each in one way, with their names.
pub fn awkward(len: usize, dims: usize, seed: u64) -> Vec<(&'static str, Array2<f64>)> {
    let usual = clustered(len, dims, seed);
    let rounded = |step: f64| usual.mapv(|v| (v / step).round() * step);
    let side = (len as f64).powf((dims as f64).recip()).ceil() as usize;
    let on_grid = |(row, axis): (usize, usize)| (row / side.pow(axis as u32) % side) as f64 * 10.0;
    // The field is cut into strips, which are laid end to end.
    let (mut thin, strip) = (usual.clone(), 5.0 * RADIUS);
    for mut point in thin.rows_mut() {
        point[0] += (point[1] / strip).floor() * (len as f64 * 1000.0).sqrt();
        point[1] = point[1].rem_euclid(strip);
    }
    vec![
        ("uniform", uniform(len, dims, seed)),
        ("uneven", uneven(len, dims, seed)),
        ("outlier", with_outlier(&usual)),
        ("tight fiducial", with_fiducial(&usual, 0.01, seed)),
        ("fiducial", with_fiducial(&usual, 3.0, seed)),
        ("wide fiducial", with_fiducial(&usual, 10.0, seed)),
        ("grid", Array2::from_shape_fn((len, dims), on_grid)),
        ("rounded", rounded(RADIUS)),
        ("duplicates", rounded(100.0 * RADIUS)),
        ("thin", thin),
    ]
}

/// Clusters whose size and deviation `cluster` draws, up to four fifths of the points, then noise.
fn field(
    len: usize,
    dims: usize,
    seed: u64,
    cluster: impl Fn(&mut Stream) -> (usize, f64),
) -> Array2<f64> {
    let rng = &mut stream(seed, 0);
    let side = (len as f64 * 1000.0).sqrt();
    let anywhere = |rng: &mut Stream| [side, side, DEPTH].map(|side| side * rng.random::<f64>());
    let (mut points, in_clusters) = (Vec::with_capacity(len), len * 4 / 5);
    while points.len() < in_clusters {
        let (centre, (size, sd)) = (anywhere(rng), cluster(rng));
        for _ in 0..size.min(in_clusters - points.len()) {
            points.push(centre.map(|v| v + sd * rng.sample::<f64, _>(StandardNormal)));
        }
    }
    points.resize_with(len, || anywhere(rng));
    points.shuffle(rng);
    Array2::from_shape_fn((len, dims), |(row, axis)| points[row][axis])
}
