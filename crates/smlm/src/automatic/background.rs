//! The local intensity of the detections that are in no cluster.

use persist_topo_kernels::kd_tree::{KdTree, NearestSearch, Shortlist};
use rayon::prelude::*;

use super::Scale;
use super::depth::Depth;
use super::field::Field;
use super::gaussian::Moments;

/// The fewest detections in a neighbourhood, times this power of the dispersion.
const MIN_DETECTIONS: f64 = 150.0;
const DETECTIONS_POWER: f64 = 0.5;
/// The least radius of a neighbourhood, in bandwidths. A narrower one would take a cluster for background.
const MIN_RADIUS: f64 = 11.0;
/// The sampled detections that stand for a neighbourhood.
const NEIGHBOURS: usize = 24;
/// The variance of the log intensity that chance can give along one axis, and in all.
const CHANCE_SLOPE: f64 = 0.02;
const CHANCE_VARIANCE: f64 = 0.25;
/// A sample's covariance understates its volume, so the local intensity is high by about this factor.
const BIAS: f64 = 1.03;

/// One detection for every `step` of weight. The tree's order spreads them evenly.
fn thin<const D: usize>(points: &[[f64; D]], weights: &[f64], step: f64) -> KdTree<D> {
    let (mut sample, mut owed) = (Vec::new(), 0.5 * step);
    for (at, weight) in points.iter().zip(weights) {
        owed += weight;
        if owed >= step {
            owed -= step;
            sample.push(*at);
        }
    }
    KdTree::new(sample.len(), |row| sample[row])
}

/// The background's detections per area or volume at each slot, given the probability that each
/// detection belongs to it.
///
/// A neighbourhood's volume comes from its covariance and not its radius, so the estimate holds at
/// the edge of a cell and in a thin section. Within it, the intensity follows the density along z.
pub(super) fn intensity<const D: usize>(
    field: &Field<D>,
    weights: &[f64],
    scale: Scale,
) -> Vec<f64> {
    let (tree, total) = (&field.tree, weights.iter().sum::<f64>());
    let overall = total.max(1.0) / field.sides().iter().product::<f64>();
    let finest =
        (MIN_DETECTIONS * scale.dispersion.powf(DETECTIONS_POWER)).min(total) / NEIGHBOURS as f64;
    if finest < 1.0 {
        return vec![overall; field.len()];
    }
    let coarser =
        |&step: &f64| Some(4.0 * step).filter(|step| step * NEIGHBOURS as f64 <= 2.0 * total);
    let steps: Vec<f64> = std::iter::successors(Some(finest), coarser).collect();
    let samples: Vec<_> = steps.par_iter().map(|&step| thin(&tree.points, weights, step)).collect();
    let searches: Vec<_> = samples.iter().map(NearestSearch::new).collect();
    let (min_radius2, ridge) =
        ((MIN_RADIUS * scale.bandwidth).powi(2), field.variances(scale.bandwidth));

    let depth = Depth::new(&tree.points, |slot| weights[slot], &field.bounds);
    let around = |list: &mut Shortlist, at: &[f64; D]| {
        let wide_enough = |level: usize| {
            let nearest = searches[level].find(at, list);
            (nearest.last()?.distance2() >= min_radius2).then(|| {
                let (mut moments, mut layers) = (Moments::about(*at), 0.0);
                for point in nearest.iter().map(|near| &samples[level].points[near.slot()]) {
                    moments.add(point, 1.0);
                    layers += depth.at(point);
                }
                // A distant clump says nothing of the empty ball between here and there.
                let empty = field.ball_volume(at, nearest[0].distance2().sqrt());
                let volume = moments.gaussian(&ridge, 0.1).volume().max(empty);
                moments.mass * steps[level] / volume / (layers / moments.mass)
            })
        };
        (0..steps.len()).find_map(wide_enough).unwrap_or(overall)
    };
    let leaves: Vec<_> = tree.nodes.iter().filter(|node| node.is_leaf()).collect();
    let of_leaf = leaves.par_iter().map_init(
        || Shortlist::new(NEIGHBOURS),
        |list, leaf| around(list, &tree.points[leaf.slots().start + leaf.size() / 2]),
    );
    let mut intensity = Vec::with_capacity(field.len());
    for (leaf, value) in leaves.iter().zip(of_leaf.collect::<Vec<_>>()) {
        intensity.extend(tree.points[leaf.slots()].iter().map(|at| value * depth.at(at)));
    }
    intensity
}

/// The same `levels` with less of their sampling noise. They are drawn towards a steady slope across
/// the field, or towards an even level, as far as chance explains their departure from it.
pub(super) fn steadied<const D: usize>(
    field: &Field<D>,
    weights: &[f64],
    levels: &[f64],
) -> Vec<f64> {
    let (points, total) = (&field.tree.points, weights.iter().sum::<f64>());
    let mean = |value: &dyn Fn(usize) -> f64| {
        weights.iter().enumerate().map(|(slot, weight)| weight * value(slot)).sum::<f64>() / total
    };
    let beyond_chance =
        |variance: f64, by_chance: f64| (1.0 - (by_chance / variance).powi(2)).max(0.0);
    let logs: Vec<f64> = levels.iter().map(|level| level.ln()).collect();
    let mut trend = vec![mean(&|slot| logs[slot]); logs.len()];
    for k in 0..2 {
        // A slope must not be carried on to a distant stray.
        let place = |slot: usize| field.bounds.clamp(&points[slot])[k];
        let centre = mean(&place);
        let offset = |slot: usize| place(slot) - centre;
        let variance = mean(&|slot| offset(slot).powi(2)).max(f64::MIN_POSITIVE);
        let slope = mean(&|slot| offset(slot) * (logs[slot] - trend[slot])) / variance;
        let kept = slope * beyond_chance(slope * slope * variance, CHANCE_SLOPE);
        trend.iter_mut().enumerate().for_each(|(slot, log)| *log += kept * offset(slot));
    }
    let own = beyond_chance(mean(&|slot| (logs[slot] - trend[slot]).powi(2)), CHANCE_VARIANCE);
    let steady: Vec<f64> =
        trend.iter().zip(logs).map(|(trend, log)| (trend + own * (log - trend)).exp()).collect();
    // This keeps the expected number of detections as it was.
    let excess = mean(&|slot| steady[slot] / levels[slot]);
    steady.into_iter().map(|level| level / (BIAS * excess)).collect()
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;
    use persist_topo_kernels::stream;
    use rand::RngExt;

    use super::*;

    #[test]
    fn one_clump_of_strays_is_not_the_background_of_a_whole_field() {
        let mut rng = stream(1, 0);
        let side = |row| if row < 200 { 0.01 } else { 1.0 };
        let places = Array2::from_shape_fn((3000, 2), |(row, _)| side(row) * rng.random::<f64>());
        let field = Field::<2>::new(&places);
        let weights: Vec<f64> = field.tree.rows.iter().map(|&row| (row < 200).into()).collect();
        let levels = intensity(&field, &weights, Scale { bandwidth: 0.01, dispersion: 1.0 });
        let even = 200.0 / field.sides().iter().product::<f64>();
        let rows = field.tree.rows.iter().map(|&row| places.row(row as usize));
        let mut far = rows.zip(levels).filter(|(at, _)| at.sum() > 1.5).peekable();
        assert!(far.peek().is_some() && far.all(|(_, level)| level < 2.0 * even));
    }
}
