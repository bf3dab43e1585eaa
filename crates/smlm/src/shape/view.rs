//! The frames in which a cluster may look like a circle or a sphere.

use persist_topo_kernels::kd_tree::distance2;
use persist_topo_kernels::median;

use crate::cloud::{Point, dot, mean, minus};

/// Points beyond this many median radii do not count towards the centroid or the principal axes.
const MAX_RADII: f64 = 2.2;
/// The most that a view stretches one axis against another.
const MAX_ASPECT: f64 = 4.0;
/// Squarings of a matrix. They separate eigenvalues that differ by a part in a thousand.
const SQUARINGS: usize = 14;

const XYZ: [Point; 3] = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];

type Matrix = [Point; 3];

/// The centroid and covariance of a cluster without its strays.
pub(super) struct Spread {
    centroid: Point,
    covariance: Matrix,
    pub(super) stray_share: f64,
}

/// Coordinates along two or three orthogonal axes, each with its own scale.
#[derive(Clone, Copy)]
pub(super) struct View {
    pub(super) dims: usize,
    origin: Point,
    /// In a planar view the last is the plane's normal.
    pub(super) axes: Matrix,
    scales: Point,
}

impl Spread {
    pub(super) fn new(points: &[Point], scratch: &mut Vec<f64>) -> Self {
        // Two passes, since strays pull the first centroid.
        let mut centroid = mean(points.iter().copied());
        let mut limit = 0.0;
        for _ in 0..2 {
            scratch.clear();
            scratch.extend(points.iter().map(|point| distance2(point, &centroid)));
            limit = MAX_RADII.powi(2) * median(scratch);
            centroid = mean(points.iter().copied().filter(|p| distance2(p, &centroid) <= limit));
        }
        let offsets = points.iter().map(|&point| minus(point, centroid));
        let core = offsets.filter(|&offset| dot(offset, offset) <= limit);
        let row = |axis: usize| mean(core.clone().map(|offset| offset.map(|v| v * offset[axis])));
        let stray_share = 1.0 - core.clone().count() as f64 / points.len() as f64;
        Self { centroid, covariance: [0, 1, 2].map(row), stray_share }
    }

    pub(super) fn variance(&self, direction: Point) -> f64 {
        dot(direction, self.covariance.map(|row| dot(row, direction))).max(0.0)
    }

    /// The mean of the variances in x and y.
    pub(super) fn lateral_variance(&self) -> f64 {
        self.variance(XYZ[0]).midpoint(self.variance(XYZ[1]))
    }

    /// The variance by which z exceeds x and y. In a round object it is z's extra noise.
    pub(super) fn axial_excess(&self) -> f64 {
        (self.variance(XYZ[2]) - self.lateral_variance()).max(0.0)
    }

    /// The projection on x and y.
    pub(super) fn lateral(&self) -> View {
        View { dims: 2, origin: self.centroid, axes: XYZ, scales: [1.0, 1.0, 0.0] }
    }

    /// All three axes, with z shrunk to the spread of the others if it is wider.
    pub(super) fn spatial(&self) -> View {
        let shrink = (1.0 + self.axial_excess() / self.lateral_variance()).sqrt().recip();
        View { dims: 3, scales: [1.0, 1.0, shrink.max(MAX_ASPECT.recip())], ..self.lateral() }
    }

    /// The projection on the plane of the two greatest principal axes.
    pub(super) fn principal_plane(&self) -> View {
        let trace: f64 = XYZ.iter().map(|&axis| self.variance(axis)).sum();
        let reversed = [0, 1, 2].map(|i| minus(XYZ[i].map(|v| v * trace), self.covariance[i]));
        let normal = dominant_eigenvector(reversed);
        let least_parallel = XYZ[usize::from(normal[0].abs() > normal[1].abs())];
        let first = normalised(cross(least_parallel, normal));
        View { axes: [first, cross(normal, first), normal], ..self.lateral() }
    }

    /// The projection on x and y, stretched at equal area so that an ellipse becomes a circle.
    pub(super) fn whitened(&self) -> View {
        let [[xx, xy, _], [_, yy, _], _] = self.covariance;
        let (sin, cos) = (0.5 * (2.0 * xy).atan2(xx - yy)).sin_cos();
        let (long, short) = ([cos, sin, 0.0], [-sin, cos, 0.0]);
        let stretch = (self.variance(long) / self.variance(short)).sqrt().min(MAX_ASPECT).sqrt();
        View {
            axes: [long, short, XYZ[2]],
            scales: [stretch.recip(), stretch, 0.0],
            ..self.lateral()
        }
    }
}

impl View {
    /// The factor by which the second axis is stretched against the first.
    pub(super) fn aspect(&self) -> f64 {
        self.scales[1] / self.scales[0]
    }

    pub(super) fn project(&self, point: Point) -> Point {
        let offset = minus(point, self.origin);
        [0, 1, 2].map(|axis| dot(offset, self.axes[axis]) * self.scales[axis])
    }

    /// The point that projects to this one, in the plane through the centroid if there are several.
    pub(super) fn restore(&self, point: Point) -> Point {
        let along = |axis: usize, k: usize| self.axes[axis][k] * point[axis] / self.scales[axis];
        [0, 1, 2].map(|k| self.origin[k] + (0..self.dims).map(|axis| along(axis, k)).sum::<f64>())
    }
}

fn normalised(vector: Point) -> Point {
    let length = dot(vector, vector).sqrt();
    vector.map(|v| v / length)
}

fn cross(a: Point, b: Point) -> Point {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

/// By power iteration, for a positive semi-definite matrix that is not 0.
fn dominant_eigenvector(mut matrix: Matrix) -> Point {
    for _ in 0..SQUARINGS {
        let trace = matrix[0][0] + matrix[1][1] + matrix[2][2];
        let scaled = matrix.map(|row| row.map(|v| v / trace));
        matrix = scaled.map(|row| scaled.map(|column| dot(row, column)));
    }
    let longest = (0..3).max_by(|&i, &j| matrix[i][i].total_cmp(&matrix[j][j]));
    normalised(matrix[longest.unwrap_or(0)])
}
