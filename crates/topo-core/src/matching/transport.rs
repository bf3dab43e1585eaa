//! The best matching of any two diagrams, by shortest augmenting paths.
//!
//! Every point is first given partners or the diagonal from one side, and then from the other.
//! Equal bars move together, and no cost is stored, so memory is linear. With an infinite order a
//! path costs as much as its worst step, and prices stay 0.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::diagram::Diagram;
use super::metric::{Metric, Point};
use crate::{Cancelled, Tracker};

/// Diagrams with this many points start from the prices of coarser ones, which keeps paths short.
const MIN_POINTS_TO_COARSEN: usize = 256;
/// Higher prices to start from would take digits from the answer, which is at least 1.
const MAX_INITIAL_PRICE: f64 = 1e3;
/// Only the last few flows into a column are searched for one to add to.
const MERGED_FLOWS: usize = 16;
const ROWS_PER_REPORT: usize = 16;
const UNSEEN: (u32, u32) = (u32::MAX, 0);

/// A tracker, and the steps of it that some work stands for.
type Stage<'a> = (&'a Tracker<'a>, Range<usize>);

/// Both sides, and the flows into each point of the first.
type Solution<'a> = ([Side<'a>; 2], Vec<Vec<Flow>>);

/// The norm of the distances in a best matching.
pub(super) fn distance(
    diagrams: [&Diagram; 2],
    metric: Metric,
    stage: Stage,
) -> Result<f64, Cancelled> {
    let ([a, b], flows) = solve(diagrams, metric, stage)?;
    let mut moves = Vec::new();
    for (&point, flows) in a.diagram.points().iter().zip(&flows) {
        let to = |flow: &Flow| metric.between(point, b.diagram.points()[flow.row as usize]);
        moves.extend(flows.iter().map(|flow| (to(flow), flow.amount)));
    }
    for side in [a, b] {
        let unmatched = side.diagram.points().iter().map(|&point| metric.to_diagonal(point));
        moves.extend(unmatched.zip(side.unmatched));
    }
    let lengths =
        moves.iter().flat_map(|&(length, bars)| std::iter::repeat_n(length, bars as usize));
    Ok(metric.order.of(lengths))
}

fn solve<'a>(
    diagrams: [&'a Diagram; 2],
    metric: Metric,
    (tracker, steps): Stage,
) -> Result<Solution<'a>, Cancelled> {
    let middle = steps.start.midpoint(steps.end);
    let [mut a, mut b] = diagrams.map(Side::new);
    let is_large = diagrams.iter().all(|diagram| diagram.points().len() >= MIN_POINTS_TO_COARSEN);
    if is_large && metric.order.p().is_finite() {
        let coarser = diagrams.map(Diagram::coarser);
        let ([coarse, _], _) = solve([&coarser[0], &coarser[1]], metric, (tracker, 0..0))?;
        for (price, &point) in b.price.iter_mut().zip(b.diagram.points()) {
            let guess = coarse.highest_price(point, metric);
            *price = if guess.abs() < MAX_INITIAL_PRICE { guess } else { 0.0 };
        }
    }
    let into_b = vec![Vec::new(); b.price.len()];
    let (into_b, worst) =
        match_all(&mut a, &mut b, into_b, metric, 0.0, (tracker, steps.start..middle))?;
    let mut into_a = vec![Vec::new(); a.price.len()];
    for (row, flows) in (0..).zip(into_b) {
        flows.iter().for_each(|flow| into_a[flow.row as usize].push(Flow { row, ..*flow }));
    }
    let (into_a, _) =
        match_all(&mut b, &mut a, into_a, metric, worst, (tracker, middle..steps.end))?;
    a.refresh_top_prices();
    Ok(([a, b], into_a))
}

/// The bars of a row that are matched with those of some column.
#[derive(Clone, Copy)]
struct Flow {
    row: u32,
    amount: u32,
}

struct Side<'a> {
    diagram: &'a Diagram,
    /// How many of each point's bars have no partner.
    unmatched: Vec<u32>,
    /// The dual variables. Those of two points add up to at most their cost.
    price: Vec<f64>,
    /// Each node's highest price.
    top_price: Vec<f64>,
}

impl<'a> Side<'a> {
    fn new(diagram: &'a Diagram) -> Self {
        let (price, top_price) =
            (vec![0.0; diagram.points().len()], vec![0.0; diagram.tree.nodes.len()]);
        Self { diagram, unmatched: diagram.counts.clone(), price, top_price }
    }

    /// Gives whether it changed.
    fn refresh_top_price(&mut self, node: usize) -> bool {
        let children =
            self.diagram.tree.children(node).map(|both| both.map(|at| self.top_price[at]));
        let below = match &children {
            Some(tops) => &tops[..],
            None => &self.price[self.diagram.tree.nodes[node].slots()],
        };
        let top = below
            .iter()
            .fold(f64::NEG_INFINITY, |top, &price| if price > top { price } else { top });
        std::mem::replace(&mut self.top_price[node], top) != top
    }

    fn refresh_top_prices(&mut self) {
        (0..self.top_price.len()).rev().for_each(|node| _ = self.refresh_top_price(node));
    }

    /// Lowers `best` by `visit` on the points whose `value`, of a distance from `point` and a price,
    /// is below it. The value must not fall as the distance grows or the price falls. `pending` is
    /// scratch space.
    #[inline]
    fn search(
        &self,
        (point, metric): (Point, Metric),
        pending: &mut Vec<(f64, usize)>,
        mut best: f64,
        value: impl Fn(f64, f64) -> f64,
        mut visit: impl FnMut(usize, f64) -> Option<f64>,
    ) -> f64 {
        let tree = &self.diagram.tree;
        let bound = |node: usize| {
            let nearest = tree.nodes[node].bounds.clamp(&point);
            (value(metric.between(point, nearest), self.top_price[node]), node)
        };
        pending.clear();
        pending.push(bound(0));
        while let Some((mut least, mut node)) = pending.pop() {
            while least < best
                && let Some([first, second]) = tree.children(node)
            {
                let (first, second) = (bound(first), bound(second));
                let farther;
                ((least, node), farther) =
                    if first.0 <= second.0 { (first, second) } else { (second, first) };
                pending.push(farther);
            }
            if least < best {
                for other in tree.nodes[node].slots() {
                    let value = value(metric.between(point, tree.points[other]), self.price[other]);
                    if value < best {
                        best = visit(other, value).unwrap_or(best);
                    }
                }
            }
        }
        best
    }

    /// The highest price that a point of the other side can have, at a finite order.
    fn highest_price(&self, point: Point, metric: Metric) -> f64 {
        let dropped = metric.cost(metric.to_diagonal(point));
        let value = |distance, price| metric.cost(distance) - price;
        self.search((point, metric), &mut Vec::with_capacity(16), dropped, value, |_, value| {
            Some(value)
        })
    }
}

/// Finds the best match for each bar of the rows that has no partner. With an infinite order, steps
/// up to `worst` are free, and the new worst is returned.
fn match_all(
    rows: &mut Side,
    columns: &mut Side,
    flows: Vec<Vec<Flow>>,
    metric: Metric,
    mut worst: f64,
    (tracker, steps): Stage,
) -> Result<(Vec<Vec<Flow>>, f64), Cancelled> {
    let mut waiting: Vec<_> =
        rows.unmatched.iter().copied().enumerate().filter(|&(_, bars)| bars > 0).collect();
    // Long bars have the fewest choices, and settle a bottleneck soonest.
    waiting.sort_by_cached_key(|&(row, _)| {
        Reverse(metric.to_diagonal(rows.diagram.points()[row]).to_bits())
    });
    columns.refresh_top_prices();
    let mut search = Search {
        metric,
        flows,
        reached: vec![(f64::INFINITY, 0); columns.price.len()],
        entered: vec![UNSEEN; rows.price.len()],
        touched: Vec::new(),
        visited: Vec::new(),
        queue: BinaryHeap::new(),
        pending: Vec::new(),
    };
    let has_prices = metric.order.p().is_finite();
    for (done, &(row, mut bars)) in waiting.iter().enumerate() {
        if done % ROWS_PER_REPORT == 0 {
            tracker.advance_to(steps.start + steps.len() * done / waiting.len())?;
        }
        if has_prices {
            rows.price[row] = columns.highest_price(rows.diagram.points()[row], metric);
        }
        while bars > 0 {
            let (length, end) = search.shortest_path(row, worst, rows, columns);
            if has_prices {
                search.update_prices(length, rows, columns);
            } else {
                worst = length;
            }
            bars -= search.augment(row, bars, end, rows, columns);
        }
    }
    Ok((search.flows, worst))
}

/// Where an augmenting path stops.
#[derive(Clone, Copy)]
enum PathEnd {
    FreeColumn(usize),
    RowToDiagonal(usize),
}

struct Search {
    metric: Metric,
    /// The flows into each column.
    flows: Vec<Vec<Flow>>,
    /// For each column, the shortest path so far and the row that it comes from.
    reached: Vec<(f64, usize)>,
    /// For each row, the column by which the path comes, and which of that column's flows.
    entered: Vec<(u32, u32)>,
    touched: Vec<usize>,
    /// The rows in order of their paths' lengths, with those.
    visited: Vec<(usize, f64)>,
    /// Lengths are not negative, so their bits order as they do.
    queue: BinaryHeap<Reverse<(u64, usize)>>,
    /// Scratch: the nodes that a search of the tree has yet to open, each after its lower bound.
    pending: Vec<(f64, usize)>,
}

impl Search {
    /// Dijkstra's algorithm, which never follows a path as long as the best that has an end.
    fn shortest_path(
        &mut self,
        source: usize,
        start: f64,
        rows: &Side,
        columns: &Side,
    ) -> (f64, PathEnd) {
        self.queue.clear();
        self.touched.drain(..).for_each(|column| self.reached[column].0 = f64::INFINITY);
        self.visited.drain(..).for_each(|(row, _)| self.entered[row] = UNSEEN);
        self.visited.push((source, start));
        self.entered[source] = (0, 0);
        let (metric, mut next) = (self.metric, 0);
        let (mut best, mut end) = (f64::INFINITY, PathEnd::RowToDiagonal(source));
        while let Some((row, path)) = self.row(next, best) {
            next += 1;
            let (point, own_price) = (rows.diagram.points()[row], rows.price[row]);
            let extend = |distance: f64, price: f64| match metric.order.p() {
                f64::INFINITY => path.max(distance),
                _ => path + (metric.cost(distance) - (own_price + price)).max(0.0),
            };
            let dropped = extend(metric.to_diagonal(point), 0.0);
            if dropped < best {
                (best, end) = (dropped, PathEnd::RowToDiagonal(row));
            }
            best = columns.search(
                (point, metric),
                &mut self.pending,
                best,
                extend,
                |column, length| {
                    if length >= self.reached[column].0 {
                        return None;
                    }
                    self.touched.extend(self.reached[column].0.is_infinite().then_some(column));
                    self.reached[column] = (length, row);
                    if columns.unmatched[column] == 0 {
                        self.queue.push(Reverse((length.to_bits(), column)));
                        return None;
                    }
                    end = PathEnd::FreeColumn(column);
                    Some(length)
                },
            );
        }
        (best, end)
    }

    /// The row with this place in the order of paths, unless its path is as long as `best`.
    fn row(&mut self, place: usize, best: f64) -> Option<(usize, f64)> {
        while place == self.visited.len() {
            let Reverse((bits, column)) =
                self.queue.pop().filter(|top| top.0.0 < best.to_bits())?;
            if bits != self.reached[column].0.to_bits() {
                continue;
            }
            for (index, flow) in (0..).zip(&self.flows[column]) {
                if self.entered[flow.row as usize] == UNSEEN {
                    self.entered[flow.row as usize] = (column as u32, index);
                    self.visited.push((flow.row as usize, f64::from_bits(bits)));
                }
            }
        }
        Some(self.visited[place]).filter(|&(_, path)| path < best)
    }

    /// Makes every step of the shortest path cost exactly its two prices.
    fn update_prices(&mut self, length: f64, rows: &mut Side, columns: &mut Side) {
        self.visited.iter().for_each(|&(row, path)| rows.price[row] += (length - path).max(0.0));
        for &column in self.touched.iter().filter(|&&column| self.reached[column].0 < length) {
            let (diagram, before) = (columns.diagram, columns.price[column]);
            columns.price[column] -= length - self.reached[column].0;
            for node in diagram.ancestors(column) {
                if before != columns.top_price[node] || !columns.refresh_top_price(node) {
                    break;
                }
            }
        }
    }

    /// Moves as many of the source's `bars` along the path as it has room for, and gives how many.
    fn augment(
        &mut self,
        source: usize,
        bars: u32,
        end: PathEnd,
        rows: &mut Side,
        columns: &mut Side,
    ) -> u32 {
        let (last_row, room) = match end {
            PathEnd::FreeColumn(column) => {
                (self.reached[column].1, bars.min(columns.unmatched[column]))
            }
            PathEnd::RowToDiagonal(row) => (row, bars),
        };
        let entry = |row: usize| {
            (row != source).then(|| (self.entered[row].0 as usize, self.entered[row].1 as usize))
        };
        let path =
            || std::iter::successors(entry(last_row), |&(column, _)| entry(self.reached[column].1));
        let amount =
            path().fold(room, |room, (column, index)| room.min(self.flows[column][index].amount));
        let add = |flows: &mut Vec<Flow>, row: usize| match flows
            .iter_mut()
            .rev()
            .take(MERGED_FLOWS)
            .find(|flow| flow.row as usize == row)
        {
            Some(flow) => flow.amount += amount,
            None => flows.push(Flow { row: row as u32, amount }),
        };
        for (column, index) in path() {
            let flows = &mut self.flows[column];
            flows[index].amount -= amount;
            if flows[index].amount == 0 {
                flows.swap_remove(index);
            }
            add(flows, self.reached[column].1);
        }
        match end {
            PathEnd::FreeColumn(column) => {
                add(&mut self.flows[column], last_row);
                columns.unmatched[column] -= amount;
            }
            PathEnd::RowToDiagonal(row) => rows.unmatched[row] += amount,
        }
        rows.unmatched[source] -= amount;
        amount
    }
}
