//! One cluster's points, in a frame where arithmetic on them is safe.

use std::f64::consts::{PI, TAU};

use ndarray::Array2;
use persist_topo_kernels::kd_tree::distance2;
use persist_topo_kernels::power_of_two_scale;

pub(crate) type Point = [f64; 3];

/// A detection's position, with z at 0 if it has none.
#[inline]
pub(crate) fn position(coordinates: &Array2<f64>, row: u32) -> Point {
    let at = |axis| coordinates.get([row as usize, axis]).copied().unwrap_or(0.0);
    [at(0), at(1), at(2)]
}

#[inline]
pub(crate) fn minus(a: Point, b: Point) -> Point {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

#[inline]
pub(crate) fn dot(a: Point, b: Point) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// The origin if there are no points.
pub(crate) fn mean(points: impl Iterator<Item = Point>) -> Point {
    let add =
        |(sum, count): (Point, f64), p: Point| ([0, 1, 2].map(|k| sum[k] + p[k]), count + 1.0);
    let (sum, count) = points.fold(([0.0; 3], 0.0), add);
    sum.map(|sum| sum / count.max(1.0))
}

/// The `i`-th of `count` even directions: round a circle, or along a sphere's Fibonacci spiral.
pub(crate) fn even_direction(dims: usize, i: usize, count: usize, phase: f64) -> Point {
    let (i, count) = (i as f64, count as f64);
    let (step, z) = match dims {
        2 => (TAU / count, 0.0),
        _ => (PI * (3.0 - 5f64.sqrt()), 1.0 - (2.0 * i + 1.0) / count),
    };
    let ((sin, cos), across) = ((phase + i * step).sin_cos(), (1.0 - z * z).sqrt());
    [across * cos, across * sin, z]
}

/// Points as offsets from the first, in a unit near their extent, so that squares and cubes
/// neither overflow nor lose the digits that a large offset would take.
#[derive(Default)]
pub(crate) struct Cloud {
    pub(crate) points: Vec<Point>,
    pub(crate) origin: Point,
    pub(crate) unit: f64,
}

impl Cloud {
    /// Takes the given rows, of which there must be at least one, keeping the allocation.
    pub(crate) fn load(&mut self, coordinates: &Array2<f64>, rows: &[u32]) {
        self.origin = position(coordinates, rows[0]);
        self.points.clear();
        self.points.extend(rows.iter().map(|&row| minus(position(coordinates, row), self.origin)));
        let reach = self.points.as_flattened().iter().fold(0.0, |max: f64, v| max.max(v.abs()));
        let scale = power_of_two_scale(reach, 0);
        self.unit = scale.recip();
        self.points.as_flattened_mut().iter_mut().for_each(|v| *v *= scale);
    }

    pub(crate) fn mean(&self) -> Point {
        mean(self.points.iter().copied())
    }

    /// Each point's distance from the centroid, in the input's unit.
    pub(crate) fn radii(&self) -> impl Iterator<Item = f64> {
        let mean = self.mean();
        self.points.iter().map(move |point| distance2(point, &mean).sqrt() * self.unit)
    }

    /// Whether every two points are less than `length` apart, in the input's unit.
    pub(crate) fn is_narrower_than(&self, length: f64) -> bool {
        if self.radii().all(|radius| radius < 0.499 * length) {
            return true;
        }
        let limit = (length / self.unit).powi(2);
        let near_the_later =
            |(i, a): (usize, &Point)| self.points[i..].iter().all(|b| distance2(a, b) < limit);
        self.points.iter().enumerate().all(near_the_later)
    }
}
