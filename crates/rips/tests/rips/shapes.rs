//! Seeded inputs, rich in ties.

use std::f64::consts::TAU;

use ndarray::Array2;
use persist_topo_kernels::{Stream, stream};
use rand::RngExt;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Shape {
    Uniform,
    /// Small integers, so with duplicates and many equal distances.
    Grid,
    /// Integer points on one circle, some of them repeated.
    Cocircular,
    Collinear,
    /// A noisy circle or sphere.
    Shell,
    /// Two shells far apart.
    Components,
}

pub(crate) const SHAPES: [Shape; 6] = [
    Shape::Uniform,
    Shape::Grid,
    Shape::Cocircular,
    Shape::Collinear,
    Shape::Shell,
    Shape::Components,
];

impl Shape {
    pub(crate) fn draw(self, points: usize, dims: usize, seed: u64) -> Array2<f64> {
        let rng = &mut stream(seed, 0);
        let side = (points as f64).powf(1.0 / dims as f64).ceil() + 1.0;
        let mut cloud = Array2::zeros((points, dims));
        for mut row in cloud.rows_mut() {
            row.mapv_inplace(|_| rng.random_range(-1.0..1.0f64));
            match self {
                Self::Uniform => {}
                Self::Grid => row.mapv_inplace(|value| (value * side / 2.0).floor()),
                Self::Cocircular => {
                    let corner =
                        [[0.0, 25.0], [7.0, 24.0], [15.0, 20.0f64]][rng.random_range(0..3)];
                    let swap = rng.random_range(0..2);
                    for (axis, value) in row.iter_mut().enumerate() {
                        *value = if axis < 2 { corner[axis ^ swap].copysign(*value) } else { 0.0 };
                    }
                }
                Self::Collinear => {
                    let along = (row[0] * points as f64).round();
                    row.iter_mut()
                        .zip(1..)
                        .for_each(|(value, axis)| *value = along * f64::from(axis));
                }
                Self::Shell | Self::Components => {
                    row /= row.dot(&row).sqrt() * rng.random_range(0.9..1.1);
                    row[0] += if self == Self::Components && rng.random() { 5.0 } else { 0.0 };
                }
            }
        }
        cloud
    }
}

/// A closed curve with lobes and noise, which bounds one large face.
pub(crate) fn curve(points: usize, seed: u64) -> Array2<f64> {
    let rng = &mut stream(seed, 1);
    let waves: [f64; 8] =
        std::array::from_fn(|_| rng.random_range(-0.25..0.25) * (seed % 3) as f64);
    let noise = [0.0, 0.01, 0.06, 0.2][seed as usize % 4];
    let point = |index: usize| {
        let angle = TAU * index as f64 / points as f64;
        let lobes: f64 =
            waves.iter().zip(1..).map(|(w, k)| w * (f64::from(k) * angle + 9.0 * w).cos()).sum();
        let radius = lobes.exp() + noise * rng.random::<f64>();
        [radius * angle.cos(), radius * angle.sin()]
    };
    (0..points).map(point).collect::<Vec<_>>().into()
}

pub(crate) fn distances(points: &Array2<f64>) -> Array2<f64> {
    Array2::from_shape_fn((points.nrows(), points.nrows()), |(a, b)| {
        points.row(a).iter().zip(points.row(b)).map(|(a, b)| (a - b) * (a - b)).sum::<f64>().sqrt()
    })
}

/// A symmetric matrix that is no metric, with about `levels` values, 0 and infinity among them.
pub(crate) fn non_metric(points: usize, levels: u32, rng: &mut Stream) -> Array2<f64> {
    let mut matrix = Array2::zeros((points, points));
    for (a, b) in (0..points).flat_map(|a| (0..a).map(move |b| (a, b))) {
        let level = rng.random_range(0..=levels);
        matrix[[a, b]] = if level == levels { f64::INFINITY } else { level.into() };
        matrix[[b, a]] = matrix[[a, b]];
    }
    matrix
}
