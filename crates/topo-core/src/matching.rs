//! The best matching of two diagrams, by shortest augmenting paths.
//!
//! Every point is first given a partner or the diagonal from one side, and then from the other.
//! No cost is negative and none is stored, so precision is relative to the answer and memory is
//! linear. With an infinite order a path costs as much as its worst step, and prices stay 0.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::Norm;

type Point = [f64; 2];

/// Points in compact blocks, so that a search can pass over most of them.
pub(crate) struct Diagram {
    points: Vec<Point>,
    block_len: usize,
    /// Each block's least and greatest corner.
    bounds: Vec<[Point; 2]>,
}

impl Diagram {
    pub(crate) fn new(mut points: Vec<Point>) -> Self {
        let block_len = (points.len().isqrt() / 2).max(8);
        let strip = block_len * (points.len() / block_len).isqrt().max(1);
        let by = |axis: usize| move |a: &Point, b: &Point| a[axis].total_cmp(&b[axis]);
        // Adding 0 turns -0 into 0, so that points with one birth end up in order.
        points.iter_mut().for_each(|point| point[0] += 0.0);
        points.sort_unstable_by(|a, b| by(0)(a, b).then(by(1)(a, b)));
        points.chunks_mut(strip).for_each(|strip| strip.sort_by(by(1)));
        let corner = |block: &[Point], pick: fn(f64, f64) -> f64| {
            [0, 1].map(|axis| block.iter().map(|point| point[axis]).fold(f64::NAN, pick))
        };
        let blocks = points.chunks(block_len);
        let bounds =
            blocks.map(|block| [corner(block, f64::min), corner(block, f64::max)]).collect();
        Self { points, block_len, bounds }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Metric {
    pub order: Norm,
    pub ground: Norm,
    /// The distance whose cost is 1.
    pub unit: f64,
}

impl Metric {
    #[inline]
    fn between(self, a: Point, b: Point) -> f64 {
        let [x, y] = [(a[0] - b[0]).abs(), (a[1] - b[1]).abs()];
        if self.ground.p().is_infinite() { x.max(y) } else { self.ground.of([x, y].into_iter()) }
    }

    fn to_diagonal(self, [birth, death]: Point) -> f64 {
        self.between([birth / 2.0; 2], [death / 2.0; 2])
    }

    /// The length of a path after one more step, between points whose prices add up to `prices`.
    #[inline]
    fn extend(self, path: f64, distance: f64, prices: f64) -> f64 {
        let cost = match self.order.p() {
            f64::INFINITY => return path.max(distance),
            1.0 => distance / self.unit,
            2.0 => (distance / self.unit).powi(2),
            order => (distance / self.unit).powf(order),
        };
        path + (cost - prices).max(0.0)
    }
}

struct Side<'a> {
    diagram: &'a Diagram,
    partner: Vec<Option<usize>>,
    /// The dual variables. Those of two points add up to at most their cost.
    price: Vec<f64>,
    /// Each block's highest price.
    top_price: Vec<f64>,
}

impl Side<'_> {
    fn update_top_price(&mut self, block: usize) {
        let prices =
            self.price[block * self.diagram.block_len..].iter().take(self.diagram.block_len);
        self.top_price[block] = prices.copied().fold(f64::NEG_INFINITY, f64::max);
    }
}

/// The norm of the distances in a best matching, those to the diagonal among them.
pub(crate) fn best_matching(diagrams: [&Diagram; 2], metric: Metric) -> f64 {
    let points = diagrams.iter().flat_map(|diagram| &diagram.points);
    if points.map(|point| point[0]).is_sorted_by(|a, b| a == b) {
        let best = if metric.order.p().is_finite() { best_in_order } else { bottleneck_in_order };
        return best(&diagrams[0].points, &diagrams[1].points, metric);
    }
    let [mut a, mut b] = diagrams.map(|diagram| Side {
        diagram,
        partner: vec![None; diagram.points.len()],
        price: vec![0.0; diagram.points.len()],
        top_price: vec![0.0; diagram.bounds.len()],
    });
    let worst = place_all(&mut a, &mut b, metric, 0.0);
    (0..a.top_price.len()).for_each(|block| a.update_top_price(block));
    place_all(&mut b, &mut a, metric, worst);

    let from_a = a.diagram.points.iter().zip(&a.partner).map(|(&point, partner)| match partner {
        Some(partner) => metric.between(point, b.diagram.points[*partner]),
        None => metric.to_diagonal(point),
    });
    let alone = b.diagram.points.iter().zip(&b.partner).filter(|(_, partner)| partner.is_none());
    metric.order.of(from_a.chain(alone.map(|(&point, _)| metric.to_diagonal(point))))
}

/// Points with one birth, as in Rips H0, make the longest augmenting paths. But they lie in order
/// on a line, where a best matching has no crossings, so the recurrence of an edit distance holds.
fn best_in_order(a: &[Point], b: &[Point], metric: Metric) -> f64 {
    let alone: Vec<f64> = b.iter().map(|&point| metric.to_diagonal(point)).collect();
    // The least cost of the points of `a` so far with each number of points of `b`.
    let mut costs = vec![0.0; b.len() + 1];
    (0..b.len()).for_each(|j| costs[j + 1] = metric.extend(costs[j], alone[j], 0.0));
    for &point in a {
        let own = metric.to_diagonal(point);
        let mut before = costs[0];
        costs[0] = metric.extend(before, own, 0.0);
        for (j, other) in b.iter().enumerate() {
            let paired = metric.extend(before, (point[1] - other[1]).abs(), 0.0);
            before = costs[j + 1];
            let best = paired.min(metric.extend(before, own, 0.0));
            costs[j + 1] = best.min(metric.extend(costs[j], alone[j], 0.0));
        }
    }
    metric.unit * costs[b.len()].powf(metric.order.p().recip())
}

/// The bottleneck of points with one birth, by bisection on its bits. A distance is enough if on
/// each side the points farther than that from the diagonal can all have partners: two such
/// matchings can always be merged into one (Mendelsohn and Dulmage 1958).
fn bottleneck_in_order(a: &[Point], b: &[Point], metric: Metric) -> f64 {
    let [alone_a, alone_b] =
        [a, b].map(|side| side.iter().map(|&point| metric.to_diagonal(point)).collect::<Vec<_>>());
    let can_place = |points: &[Point], alone: &[f64], others: &[Point], reach: f64| {
        let mut free = others.iter();
        points.iter().zip(alone).filter(|&(_, &alone)| alone > reach).all(|(point, _)| {
            let lowest = free.find(|other| point[1] - other[1] <= reach);
            lowest.is_some_and(|other| other[1] - point[1] <= reach)
        })
    };
    let (mut low, mut high) = (0, f64::INFINITY.to_bits());
    while low < high {
        let middle = u64::midpoint(low, high);
        let reach = f64::from_bits(middle);
        if can_place(a, &alone_a, b, reach) && can_place(b, &alone_b, a, reach) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    f64::from_bits(high)
}

/// Finds the best place for each row without a partner. With an infinite order, steps up to
/// `worst` are free, and the new worst is returned.
fn place_all(rows: &mut Side, columns: &mut Side, metric: Metric, mut worst: f64) -> f64 {
    let mut waiting: Vec<usize> =
        (0..rows.partner.len()).filter(|&row| rows.partner[row].is_none()).collect();
    // Long bars have the fewest choices, and settle a bottleneck soonest.
    waiting
        .sort_by_cached_key(|&row| Reverse(metric.to_diagonal(rows.diagram.points[row]).to_bits()));
    let reached = vec![(f64::INFINITY, 0); columns.partner.len()];
    let mut search = Search { metric, reached, touched: Vec::new(), queue: BinaryHeap::new() };
    for row in waiting {
        let (length, end) = search.shortest_path(row, worst, rows, columns);
        if metric.order.p().is_finite() {
            search.update_prices(row, length, rows, columns);
        } else {
            worst = length;
        }
        search.flip_path(end, rows, columns);
    }
    worst
}

/// Where an augmenting path stops.
#[derive(Clone, Copy)]
enum PathEnd {
    FreeColumn(usize),
    RowToDiagonal(usize),
}

struct Search {
    metric: Metric,
    /// For each column, the shortest path so far and the row that it comes from.
    reached: Vec<(f64, usize)>,
    touched: Vec<usize>,
    /// Lengths are not negative, so their bits order as they do.
    queue: BinaryHeap<Reverse<(u64, usize)>>,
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
        let (metric, diagram) = (self.metric, columns.diagram);
        let (mut best, mut end) = (f64::INFINITY, PathEnd::RowToDiagonal(source));
        let mut next = Some((start, source));
        while let Some((path, row)) = next {
            let (point, price) = (rows.diagram.points[row], rows.price[row]);
            let dropped = metric.extend(path, metric.to_diagonal(point), price);
            if dropped < best {
                (best, end) = (dropped, PathEnd::RowToDiagonal(row));
            }
            for (block, [least, greatest]) in diagram.bounds.iter().enumerate() {
                if best <= path {
                    return (best, end);
                }
                let nearest = [0, 1].map(|axis| point[axis].max(least[axis]).min(greatest[axis]));
                let prices = price + columns.top_price[block];
                if metric.extend(path, metric.between(point, nearest), prices) >= best {
                    continue;
                }
                for column in
                    (block * diagram.block_len..diagram.points.len()).take(diagram.block_len)
                {
                    let distance = metric.between(point, diagram.points[column]);
                    let length = metric.extend(path, distance, price + columns.price[column]);
                    if length < best && length < self.reached[column].0 {
                        self.touched.extend(self.reached[column].0.is_infinite().then_some(column));
                        self.reached[column] = (length, row);
                        match columns.partner[column] {
                            Some(_) => self.queue.push(Reverse((length.to_bits(), column))),
                            None => (best, end) = (length, PathEnd::FreeColumn(column)),
                        }
                    }
                }
            }
            let nearest = self.pop().filter(|&(length, _)| length < best);
            next = nearest.and_then(|(length, column)| Some((length, columns.partner[column]?)));
        }
        (best, end)
    }

    fn pop(&mut self) -> Option<(f64, usize)> {
        std::iter::from_fn(|| self.queue.pop())
            .map(|Reverse((bits, column))| (f64::from_bits(bits), column))
            .find(|&(length, column)| length == self.reached[column].0)
    }

    /// Makes every step of the shortest path cost exactly its two prices.
    fn update_prices(&self, source: usize, length: f64, rows: &mut Side, columns: &mut Side) {
        rows.price[source] += length;
        let mut blocks = Vec::new();
        for &column in &self.touched {
            let slack = length - self.reached[column].0;
            if let Some(row) = columns.partner[column].filter(|_| slack > 0.0) {
                rows.price[row] += slack;
                columns.price[column] -= slack;
                blocks.push(column / columns.diagram.block_len);
            }
        }
        blocks.sort_unstable();
        blocks.dedup();
        blocks.into_iter().for_each(|block| columns.update_top_price(block));
    }

    fn flip_path(&self, end: PathEnd, rows: &mut Side, columns: &mut Side) {
        let mut freed = match end {
            PathEnd::FreeColumn(column) => Some(column),
            PathEnd::RowToDiagonal(row) => rows.partner[row].take(),
        };
        while let Some(column) = freed {
            let row = self.reached[column].1;
            columns.partner[column] = Some(row);
            freed = rows.partner[row].replace(column);
        }
    }
}
