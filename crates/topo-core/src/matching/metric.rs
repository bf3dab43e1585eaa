//! The costs of a matching.

use crate::Norm;

/// A birth and a death.
pub(crate) type Point = [f64; 2];

#[derive(Clone, Copy)]
pub(crate) struct Metric {
    pub order: Norm,
    pub ground: Norm,
    /// The distance whose cost is 1.
    pub unit: f64,
}

impl Metric {
    #[inline]
    pub(super) fn between(self, a: Point, b: Point) -> f64 {
        let [x, y] = [(a[0] - b[0]).abs(), (a[1] - b[1]).abs()];
        match self.ground.p() {
            f64::INFINITY => {
                if x > y {
                    x
                } else {
                    y
                }
            }
            1.0 => x + y,
            2.0 if (x * x + y * y).is_normal() => (x * x + y * y).sqrt(),
            _ => self.ground.of([x, y].into_iter()),
        }
    }

    pub(super) fn to_diagonal(self, [birth, death]: Point) -> f64 {
        self.between([birth / 2.0; 2], [death / 2.0; 2])
    }

    /// What a distance adds to the sum that a finite order minimises.
    #[inline]
    pub(super) fn cost(self, distance: f64) -> f64 {
        match self.order.p() {
            1.0 => distance / self.unit,
            2.0 => (distance / self.unit).powi(2),
            order => (distance / self.unit).powf(order),
        }
    }
}
