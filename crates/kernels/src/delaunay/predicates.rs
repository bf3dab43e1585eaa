//! Exact signs, from estimates where those are beyond doubt.

use std::ops::{Add, Mul, Sub};

use robust::{Coord, incircle, orient2d};

fn coord([x, y]: [f64; 2]) -> Coord<f64> {
    Coord { x, y }
}

/// Positive if `point` is left of the line from `a` to `b`.
#[inline(always)]
pub(super) fn side(a: [f64; 2], b: [f64; 2], point: [f64; 2]) -> f64 {
    let (left, right) =
        ((a[0] - point[0]) * (b[1] - point[1]), (a[1] - point[1]) * (b[0] - point[0]));
    // The exact test starts with such a filter too, but its own branches on the sign.
    if (left - right).abs() > 4e-16 * (left.abs() + right.abs()) {
        return left - right;
    }
    orient2d(coord(a), coord(b), coord(point))
}

/// Whether `point` is strictly inside the circle through three corners, counter-clockwise.
#[inline(always)]
pub(super) fn in_circle(corners: [[f64; 2]; 3], point: [f64; 2]) -> bool {
    let (estimate, [uu, vv, ww]) = determinant::<f64>(corners, point);
    // Rounding is at most 1.2e-15 of the terms' sizes (Shewchuk 1997), which this sum bounds.
    let size = uu * vv + ww * (uu + vv);
    if estimate.abs() > 2e-15 * size {
        return estimate > 0.0;
    }
    in_nearly_same_circle(corners, point, estimate, size)
}

#[inline(never)]
fn in_nearly_same_circle(corners: [[f64; 2]; 3], point: [f64; 2], rough: f64, size: f64) -> bool {
    // Rounded points of one circle need twice the precision. Those of a grid tend to give exactly 0.
    if rough != 0.0 {
        let (Double(estimate, _), _) = determinant(corners, point);
        if estimate.abs() > 1e-28 * size + f64::MIN_POSITIVE {
            return estimate > 0.0;
        }
    }
    let [a, b, c] = corners.map(coord);
    incircle(a, b, c, coord(point)) > 0.0
}

/// The determinant that is positive inside the circle, and each corner's squared distance.
#[inline(always)]
fn determinant<T>([a, b, c]: [[f64; 2]; 3], point: [f64; 2]) -> (T, [T; 3])
where
    T: Copy + From<f64> + Add<Output = T> + Sub<Output = T> + Mul<Output = T>,
{
    let from_point =
        |[x, y]: [f64; 2]| [T::from(x) - point[0].into(), T::from(y) - point[1].into()];
    let cross = |a: [T; 2], b: [T; 2]| a[0] * b[1] - a[1] * b[0];
    let square = |[x, y]: [T; 2]| x * x + y * y;
    let (u, v, w) = (from_point(a), from_point(b), from_point(c));
    let (uu, vv, ww) = (square(u), square(v), square(w));
    (uu * cross(v, w) + vv * cross(w, u) + ww * cross(u, v), [uu, vv, ww])
}

/// A float and its rounding error (Dekker 1971). The difference of two floats is exact, and any other
/// operation errs by under 1e-30 of its operands' sizes.
#[derive(Clone, Copy)]
struct Double(f64, f64);

impl Double {
    #[inline(always)]
    fn sum(a: f64, b: f64) -> Self {
        let sum = a + b;
        let from_b = sum - a;
        Self(sum, (a - (sum - from_b)) + (b - from_b))
    }
}

impl From<f64> for Double {
    #[inline(always)]
    fn from(value: f64) -> Self {
        Self(value, 0.0)
    }
}

impl Add for Double {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        let Self(sum, error) = Self::sum(self.0, other.0);
        Self::sum(sum, error + (self.1 + other.1))
    }
}

impl Sub for Double {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        self.add(Self(-other.0, -other.1))
    }
}

impl Mul for Double {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        // Halves of 26 bits multiply exactly.
        let halves = |value: f64| {
            let spread = value * f64::from((1 << 27) + 1);
            let high = spread - (spread - value);
            (high, value - high)
        };
        let ((a, b), (c, d), product) = (halves(self.0), halves(other.0), self.0 * other.0);
        let error = a * c - product + a * d + b * c + b * d;
        Self(product, error + (self.0 * other.1 + self.1 * other.0))
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::stream;

    #[test]
    fn signs_are_exact_on_rounded_circles_lines_and_grids() {
        let shapes: [fn(f64) -> [f64; 2]; 4] = [
            |u| (7.0 * u).sin_cos().into(),
            |u| [1e3 + (u / 99.0).cos(), (u / 99.0).sin()],
            |u| [0.8 * u - 0.3, 0.6 * u],
            |u| [(4.0 * u).floor(), (16.0 * u).floor() % 4.0].map(|step| 0.1 * step - 0.17),
        ];
        let mut rng = stream(1, 0);
        for (shape, scale) in shapes.iter().flat_map(|s| [1e-40, 1.0, 1e56].map(|by| (s, by))) {
            for _ in 0..5000 {
                let points = [(); 4].map(|()| shape(rng.random()).map(|at| at * scale));
                let ([a, b, c, d], [p, q, r, s]) = (points, points.map(coord));
                assert_eq!(in_circle([a, b, c], d), incircle(p, q, r, s) > 0.0);
                assert_eq!(side(a, b, c).partial_cmp(&0.0), orient2d(p, q, r).partial_cmp(&0.0));
            }
        }
    }
}
