//! The best matching of two diagrams.

mod diagram;
mod line;
mod metric;
mod transport;

use self::diagram::Diagram;
use self::metric::Metric;
pub(crate) use self::metric::Point;
use crate::{Cancelled, Norm, Tracker};

/// From this order, the norm of millions of distances rounds to the largest.
const AS_INFINITE: f64 = 1e18;

/// Progress is reported in thousandths.
pub(crate) const STEPS: usize = 1000;

/// The `order` norm of the distances in a best matching, those to the diagonal among them.
pub(crate) fn best_matching(
    mut sides: [Vec<Point>; 2],
    order: Norm,
    ground: Norm,
    tracker: &Tracker,
) -> Result<f64, Cancelled> {
    for points in &mut sides {
        // Adding 0 turns -0 into 0, so that points with one birth end up in order.
        points.iter_mut().for_each(|point| point[0] += 0.0);
        points.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1])));
    }
    let metric = Metric { order, ground, unit: 1.0 };
    if sides.iter().flatten().map(|point| point[0]).is_sorted_by(|a, b| a == b) {
        let best = if order.p() < AS_INFINITE { line::wasserstein } else { line::bottleneck };
        return best(&sides[0], &sides[1], metric, tracker);
    }
    let [a, b] = sides.map(|points| {
        let equal = points.chunk_by(|a, b| a == b);
        Diagram::new(&equal.map(|equal| (equal[0], equal.len() as u32)).collect::<Vec<_>>())
    });
    let first_steps = if order.p() < AS_INFINITE { STEPS / 4 } else { STEPS };
    let bottleneck = transport::distance(
        [&a, &b],
        Metric { order: Norm::MAXIMUM, ..metric },
        (tracker, 0..first_steps),
    )?;
    if order.p() < AS_INFINITE && bottleneck > 0.0 && bottleneck.is_finite() {
        // In units of the bottleneck, the powers that matter neither overflow nor vanish.
        return transport::distance(
            [&a, &b],
            Metric { unit: bottleneck, ..metric },
            (tracker, first_steps..STEPS),
        );
    }
    Ok(bottleneck)
}
