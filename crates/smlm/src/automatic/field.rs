//! Detections in a k-d tree, in a frame that does not depend on their unit or origin.

use std::array::from_fn;
use std::f64::consts::PI;

use ndarray::Array2;
use persist_topo_kernels::kd_tree::{Bounds, KdTree, Node};
use persist_topo_kernels::quantile;

/// About this many rows decide the frame.
const SAMPLE: usize = 4096;
/// Coordinates are clamped to this many units, so that their squares and cubes stay finite.
const MAX_COORDINATE: f64 = 1e12;

/// The least, median and greatest of values, leaving out those that lie far from all the rest.
fn span(mut values: Vec<f64>) -> [f64; 3] {
    let [low, middle, high] = [0.01, 0.5, 0.99].map(|share| quantile(&mut values, share));
    let margin = if high > low { 0.5 * (high - low) } else { f64::INFINITY };
    values.retain(|value| (low - margin..=high + margin).contains(value));
    [quantile(&mut values, 0.0), middle, quantile(&mut values, 1.0)]
}

/// Half of the [`span`] of an axis, as differences of halves cannot overflow.
pub(super) fn half_span(coordinates: &Array2<f64>, axis: usize) -> [f64; 3] {
    let step = coordinates.nrows().div_ceil(SAMPLE).max(1);
    span(coordinates.column(axis).iter().step_by(step).map(|value| 0.5 * value).collect())
}

pub(super) struct Field<const D: usize> {
    pub(super) tree: KdTree<D>,
    /// The box that holds all but the outliers.
    pub(super) bounds: Bounds<D>,
    /// The length, in the input's unit, that is 1 here.
    pub(super) unit: f64,
}

impl<const D: usize> Field<D> {
    /// The first `D` axes of the coordinates.
    pub(super) fn new(coordinates: &Array2<f64>) -> Self {
        let spans: [_; D] = from_fn(|axis| half_span(coordinates, axis));
        let widest = spans.iter().map(|[low, _, high]| high - low).fold(0.0, f64::max);
        let unit = if widest > 0.0 { widest } else { 1.0 };
        let place = |half: f64, k: usize| {
            (2.0 * ((half - spans[k][1]) / unit)).clamp(-MAX_COORDINATE, MAX_COORDINATE)
        };
        let at = |row| from_fn(|k| place(0.5 * coordinates[[row, k]], k));
        let [low, high] = [0, 2].map(|end| from_fn(|k| place(spans[k][end], k)));
        Self { tree: KdTree::new(coordinates.nrows(), at), bounds: Bounds { low, high }, unit }
    }

    /// The field of these points, in the same frame.
    pub(super) fn part(&self, points: &[[f64; D]]) -> Self {
        let spans: [_; D] = from_fn(|k| span(points.iter().map(|at| at[k]).collect()));
        let [low, high] = [0, 2].map(|end| from_fn(|k| spans[k][end]));
        let tree = KdTree::new(points.len(), |row| points[row]);
        Self { tree, bounds: Bounds { low, high }, unit: self.unit }
    }

    /// The field of the largest subtree that holds this slot and has at most `max_len` points.
    pub(super) fn window(&self, slot: usize, max_len: usize) -> Self {
        let holds = |node: &&Node<D>| node.size() <= max_len && node.slots().contains(&slot);
        let node = self.tree.nodes.iter().find(holds).expect("a leaf is small enough");
        self.part(&self.tree.points[node.slots()])
    }

    pub(super) fn len(&self) -> usize {
        self.tree.points.len()
    }

    /// The sides of the box. None is 0, so that points on a line have a density.
    pub(super) fn sides(&self) -> [f64; D] {
        from_fn(|k| (self.bounds.high[k] - self.bounds.low[k]).max(1e-9))
    }

    /// The variances of a kernel of this bandwidth, but no more than the box's own.
    pub(super) fn variances(&self, bandwidth: f64) -> [f64; D] {
        self.sides().map(|side| (bandwidth * bandwidth).min(side * side / 12.0))
    }

    /// About how much of a ball lies in the box. This is exact if only one axis cuts it, as z does
    /// in a thin section.
    pub(super) fn ball_volume(&self, centre: &[f64; D], radius: f64) -> f64 {
        // The share of a unit ball that lies between its centre and a plane at this distance.
        let share = |t: f64| match (t.min(1.0), D) {
            (1.0, _) => 0.5,
            (t, 2) => (t * (1.0 - t * t).sqrt() + t.asin()) / PI,
            (t, _) => 0.25 * t * (3.0 - t * t),
        };
        let (centre, sides) = (self.bounds.clamp(centre), self.sides());
        let inside = |k: usize| {
            let below = centre[k] - self.bounds.low[k];
            share(below / radius) + share((sides[k] - below) / radius)
        };
        let whole = if D == 2 { PI } else { 4.0 / 3.0 * PI } * radius.powi(D as i32);
        (whole * (0..D).map(inside).product::<f64>()).min(sides.iter().product())
    }
}
