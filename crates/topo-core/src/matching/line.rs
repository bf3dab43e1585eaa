//! Diagrams whose bars all have one birth, as in Rips H0.
//!
//! These make the longest augmenting paths. But they lie in order on a line, where a best matching
//! has no crossings.

use persist_topo_kernels::consecutive;

use super::metric::{Metric, Point};
use crate::{Cancelled, Norm, Tracker};

/// How far from a matching a better one is sought, at first and at most.
const BAND_WIDTH: [usize; 2] = [4, 32];
/// So few points start from no pairs at all.
const BASE_CASE: usize = 32;
/// Above this order, rounding hides all but the longest pairs from a round, which so gains little.
const HIGH_ORDER: f64 = 64.0;

/// A place in each diagram.
type Pair = [usize; 2];

/// The distance at a finite order.
pub(super) fn wasserstein(
    a: &[Point],
    b: &[Point],
    metric: Metric,
    tracker: &Tracker,
) -> Result<f64, Cancelled> {
    Ok(best_pairs(a, b, metric, tracker)?.1)
}

/// A best matching, in order, and its norm.
///
/// Matching is a linear programme, so one that is not the best has an improvement that moves each
/// pair by at most one place. Starting from that of every other point, or at a high order from
/// that of a lower one, few rounds are needed.
fn best_pairs(
    a: &[Point],
    b: &[Point],
    metric: Metric,
    tracker: &Tracker,
) -> Result<(Vec<Pair>, f64), Cancelled> {
    let mut pairs = Vec::new();
    if metric.order.p() > HIGH_ORDER
        && let Ok(order) = Norm::new(metric.order.p() / 4.0)
    {
        pairs = best_pairs(a, b, Metric { order, ..metric }, tracker)?.0;
    } else if a.len() + b.len() > BASE_CASE {
        let [half_a, half_b] =
            [a, b].map(|side| side.iter().copied().step_by(2).collect::<Vec<_>>());
        let doubled = |[i, j]: Pair| [[2 * i, 2 * j], [2 * i + 1, 2 * j + 1]];
        pairs
            .extend(best_pairs(&half_a, &half_b, metric, tracker)?.0.into_iter().flat_map(doubled));
        pairs.retain(|&[i, j]| i < a.len() && j < b.len());
    }
    let (mut least, mut width) = (norm(a, b, &pairs, metric), BAND_WIDTH[0]);
    while least > 0.0 {
        tracker.advance(0)?;
        // In units of the norm so far, the powers that matter neither overflow nor vanish.
        let metric = Metric { unit: least.min(f64::MAX), ..metric };
        let nearby = best_in_band(a, b, &band(a, b, &pairs, width), metric);
        let norm = norm(a, b, &nearby, metric);
        if norm >= least {
            break;
        }
        (pairs, least, width) = (nearby, norm, BAND_WIDTH[1].min(2 * width));
    }
    Ok((pairs, least))
}

fn norm(a: &[Point], b: &[Point], pairs: &[Pair], metric: Metric) -> f64 {
    let (mut lengths, mut from) = (Vec::with_capacity(a.len() + b.len()), [0, 0]);
    for &[i, j] in pairs.iter().chain([&[a.len(), b.len()]]) {
        let unmatched = a[from[0]..i].iter().chain(&b[from[1]..j]);
        lengths.extend(unmatched.map(|&point| metric.to_diagonal(point)));
        lengths.extend((i < a.len()).then(|| (a[i][1] - b[j][1]).abs()));
        from = [i + 1, j + 1];
    }
    metric.order.of(lengths.iter().copied())
}

/// For each number of points of `a`, the least and greatest number of points of `b` that are within
/// `width` of a path through the pairs. Between pairs the path takes the points in order of death,
/// which passes every pair of them that could be worth making.
fn band(a: &[Point], b: &[Point], pairs: &[Pair], width: usize) -> Vec<[usize; 2]> {
    // How many points of `b` the path has passed when it takes each of `a`.
    let (mut passed, mut j) = (Vec::with_capacity(a.len()), 0);
    for &[last_i, last_j] in pairs.iter().chain([&[a.len(), b.len()]]) {
        for point in &a[passed.len()..last_i] {
            j += b[j..last_j].iter().take_while(|other| other[1] < point[1]).count();
            passed.push(j);
        }
        passed.extend((last_i < a.len()).then_some(last_j));
        j = last_j + 1;
    }
    let row = |i: usize| {
        let least = i.checked_sub(width).map_or(0, |earlier| passed[earlier].saturating_sub(2));
        [least, passed.get(i + width).map_or(b.len(), |&later| b.len().min(later + 2))]
    };
    (0..=a.len()).map(row).collect()
}

#[derive(Clone, Copy)]
enum Step {
    Pair,
    DropA,
    DropB,
}

/// The recurrence of an edit distance, on the cells of a band.
fn best_in_band(a: &[Point], b: &[Point], band: &[[usize; 2]], metric: Metric) -> Vec<Pair> {
    let dropped = |&point: &Point| metric.cost(metric.to_diagonal(point));
    let drop_b: Vec<f64> = b.iter().map(dropped).collect();
    // The least cost of the points of `a` so far with each number of points of `b`.
    let mut costs = vec![f64::INFINITY; b.len() + 1];
    costs[0] = 0.0;
    (0..band[0][1]).for_each(|j| costs[j + 1] = costs[j] + drop_b[j]);
    let (mut steps, mut starts) = (Vec::new(), Vec::with_capacity(a.len()));
    for (point, [[above, _], [least, greatest]]) in a.iter().zip(consecutive(band)) {
        starts.push(steps.len());
        let (drop_a, mut before) = (dropped(point), costs[least]);
        let paired = |j: usize| metric.cost((point[1] - b[j][1]).abs());
        let first =
            if least > above { costs[least - 1] + paired(least - 1) } else { f64::INFINITY };
        steps.push(if first < before + drop_a { Step::Pair } else { Step::DropA });
        let mut left = first.min(before + drop_a);
        costs[least] = left;
        steps.extend((least..greatest).map(|j| {
            let pair = std::mem::replace(&mut before, costs[j + 1]) + paired(j);
            let (without_a, without_b) = (before + drop_a, left + drop_b[j]);
            let (best, step) =
                if pair < without_a { (pair, Step::Pair) } else { (without_a, Step::DropA) };
            left = if best < without_b { best } else { without_b };
            costs[j + 1] = left;
            if best < without_b { step } else { Step::DropB }
        }));
    }
    let (mut pairs, mut i, mut j) = (Vec::new(), a.len(), b.len());
    while i > 0 {
        match steps[starts[i - 1] + j - band[i][0]] {
            Step::Pair => {
                (i, j) = (i - 1, j - 1);
                pairs.push([i, j]);
            }
            Step::DropA => i -= 1,
            Step::DropB => j -= 1,
        }
    }
    pairs.reverse();
    pairs
}

/// The bottleneck, by bisection on its bits. A distance is enough if on
/// each side the points farther than that from the diagonal can all have partners: two such
/// matchings can always be merged into one (Mendelsohn and Dulmage 1958).
pub(super) fn bottleneck(
    a: &[Point],
    b: &[Point],
    metric: Metric,
    tracker: &Tracker,
) -> Result<f64, Cancelled> {
    let [diagonal_a, diagonal_b] =
        [a, b].map(|side| side.iter().map(|&point| metric.to_diagonal(point)).collect::<Vec<_>>());
    let can_match = |points: &[Point], diagonal: &[f64], others: &[Point], radius: f64| {
        let mut free = others.iter();
        points.iter().zip(diagonal).filter(|&(_, &distance)| distance > radius).all(|(point, _)| {
            let lowest = free.find(|other| point[1] - other[1] <= radius);
            lowest.is_some_and(|other| other[1] - point[1] <= radius)
        })
    };
    let (mut low, mut high) = (0, f64::INFINITY.to_bits());
    while low < high {
        tracker.advance(0)?;
        let middle = u64::midpoint(low, high);
        let radius = f64::from_bits(middle);
        if can_match(a, &diagonal_a, b, radius) && can_match(b, &diagonal_b, a, radius) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    Ok(f64::from_bits(high))
}
