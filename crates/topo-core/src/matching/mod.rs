//! The best matching of two diagrams.

mod diagram;
mod line;
mod transport;

use self::diagram::Diagram;
use crate::Norm;

/// From this order, the norm of millions of distances rounds to the largest.
const AS_INFINITE: f64 = 1e18;

/// A birth and a death.
pub(crate) type Point = [f64; 2];

/// The `order` norm of the distances in a best matching, those to the diagonal among them.
pub(crate) fn best_matching(mut sides: [Vec<Point>; 2], order: Norm, ground: Norm) -> f64 {
    for points in &mut sides {
        // Adding 0 turns -0 into 0, so that points with one birth end up in order.
        points.iter_mut().for_each(|point| point[0] += 0.0);
        points.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1])));
    }
    let metric = Metric { order, ground, unit: 1.0 };
    if sides.iter().flatten().map(|point| point[0]).is_sorted_by(|a, b| a == b) {
        let best = if order.p() < AS_INFINITE { line::wasserstein } else { line::bottleneck };
        return best(&sides[0], &sides[1], metric);
    }
    let [a, b] = sides.map(|points| {
        let equal = points.chunk_by(|a, b| a == b);
        Diagram::new(equal.map(|equal| (equal[0], equal.len() as u32)).collect())
    });
    let largest = Norm::new(f64::INFINITY).unwrap_or(order);
    let bottleneck = transport::distance([&a, &b], Metric { order: largest, ..metric });
    if order.p() < AS_INFINITE && bottleneck > 0.0 && bottleneck.is_finite() {
        // In units of the bottleneck, the powers that matter neither overflow nor vanish.
        return transport::distance([&a, &b], Metric { unit: bottleneck, ..metric });
    }
    bottleneck
}

#[derive(Clone, Copy)]
struct Metric {
    order: Norm,
    ground: Norm,
    /// The distance whose cost is 1.
    unit: f64,
}

impl Metric {
    #[inline]
    fn between(self, a: Point, b: Point) -> f64 {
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

    fn to_diagonal(self, [birth, death]: Point) -> f64 {
        self.between([birth / 2.0; 2], [death / 2.0; 2])
    }

    /// What a distance adds to the sum that a finite order minimises.
    #[inline]
    fn cost(self, distance: f64) -> f64 {
        match self.order.p() {
            1.0 => distance / self.unit,
            2.0 => (distance / self.unit).powi(2),
            order => (distance / self.unit).powf(order),
        }
    }
}
