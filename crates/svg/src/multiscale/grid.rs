//! Square grids of quadratic B-splines that hold only the nodes near tissue.
//!
//! Node (row, column) lies at the centre of that cell. Nodes are stored in runs along rows. Each
//! run starts and ends at an even column, with a spare node that no well reaches, so filters can
//! pass over a whole grid as one array.

use std::ops::Range;
use std::sync::OnceLock;

/// A node that no well reaches. It stands for all those that are not stored.
pub(super) const SPARE: u32 = 0;
/// Shorter gaps in a row are stored, since a run costs more than that many nodes.
const MAX_GAP: i64 = 8;

/// `[row, column]`.
pub(super) type Cell = [i64; 2];

/// The cell of a point, and how far across it the point lies along x and y.
#[inline]
pub(super) fn locate(point: [f64; 2], step: f64) -> (Cell, [f64; 2]) {
    let scaled = point.map(|v| v / step);
    let [column, row] = scaled.map(|v| v as i64 - i64::from(v < (v as i64) as f64));
    ([row, column], [scaled[0] - column as f64, scaled[1] - row as f64])
}

/// The weights of the previous, own and next node at this fraction of a cell.
#[inline(always)]
pub(super) fn spline(fraction: f64) -> [f64; 3] {
    let rest = 1.0 - fraction;
    [0.5 * rest * rest, 0.5 + fraction * rest, 0.5 * fraction * fraction]
}

#[derive(Debug, Clone, Copy)]
struct Run {
    first: Cell,
    len: usize,
    start: usize,
}

#[derive(Debug)]
pub(super) struct Grid {
    /// The distance between nodes, in spacings.
    pub(super) step: f64,
    runs: Vec<Run>,
    /// The nodes in the previous and the next row.
    pub(super) across: Vec<[u32; 2]>,
    /// Nodes in order, each with consecutive wells that lie in its cell.
    members: OnceLock<Vec<(u32, Range<u32>)>>,
}

/// One run's share of the next coarser grid.
#[derive(Debug, Clone, Copy)]
pub(super) struct Restriction {
    start: usize,
    len: usize,
    /// Where it lands in the nearer coarse row, and in the farther.
    targets: [usize; 2],
}

impl Grid {
    /// The grid that holds the 3 x 3 nodes around each point.
    pub(super) fn covering(points: &[[f64; 2]], step: f64) -> Self {
        let mut cells: Vec<Cell> = points.iter().map(|&point| locate(point, step).0).collect();
        cells.dedup();
        cells.sort_unstable();
        let strips = cells.chunk_by(|a, b| a[0] == b[0] && b[1] - a[1] <= 1).flat_map(|strip| {
            let ([row, first], last) = (strip[0], strip[strip.len() - 1][1]);
            [-1, 0, 1].map(|shift| [row + shift, first - 1, last + 2])
        });
        Self::of_spans(strips.collect(), step)
    }

    /// The grid of twice the step, and how this one's values pass to it.
    pub(super) fn coarser(&self) -> (Self, Vec<Restriction>) {
        let images = |run: &Run| {
            let [row, column] = run.first;
            [row >> 1, (row >> 1) + 2 * (row & 1) - 1].map(|row| [row, column >> 1])
        };
        let spans = self.runs.iter().flat_map(|run| {
            images(run).map(|[row, column]| [row, column, column + run.len as i64 / 2])
        });
        let coarse = Self::of_spans(spans.collect(), 2.0 * self.step);
        let restriction = |run: &Run| Restriction {
            start: run.start / 2,
            len: run.len / 2,
            targets: images(run).map(|cell| coarse.node(cell) as usize),
        };
        let restrictions = self.runs.iter().map(restriction).collect();
        (coarse, restrictions)
    }

    /// From `[row, first column, end column]`, which may overlap.
    fn of_spans(mut spans: Vec<[i64; 3]>, step: f64) -> Self {
        spans.sort_unstable();
        let mut runs: Vec<Run> = Vec::new();
        for [row, first, end] in spans {
            let (first, end) = ((first - 1) & !1, (end + 2) & !1);
            match runs.last_mut() {
                Some(run)
                    if run.first[0] == row && first - run.first[1] <= run.len as i64 + MAX_GAP =>
                {
                    run.len = run.len.max((end - run.first[1]) as usize);
                }
                last => {
                    let start = last.map_or(0, |run| run.start + run.len);
                    runs.push(Run { first: [row, first], len: (end - first) as usize, start });
                }
            }
        }
        let mut grid = Self { step, runs, across: Vec::new(), members: OnceLock::new() };
        let cells = |run: &Run| {
            let [row, first] = run.first;
            (first..first + run.len as i64).map(move |column| [row, column])
        };
        let across = |[row, column]: Cell| [row - 1, row + 1].map(|row| grid.node([row, column]));
        grid.across = grid.runs.iter().flat_map(cells).map(across).collect();
        grid
    }

    pub(super) fn nodes(&self) -> usize {
        self.across.len()
    }

    pub(super) fn node(&self, cell: Cell) -> u32 {
        let before = &self.runs[..self.runs.partition_point(|run| run.first <= cell)];
        match before.last() {
            Some(run) if run.first[0] == cell[0] && cell[1] - run.first[1] < run.len as i64 => {
                (run.start + (cell[1] - run.first[1]) as usize) as u32
            }
            _ => SPARE,
        }
    }

    /// The first of the three nodes in each of the three rows around an occupied cell.
    pub(super) fn block(&self, cell: Cell) -> [usize; 3] {
        let centre = self.node(cell);
        let [previous, next] = self.across[centre as usize];
        [previous, centre, next].map(|node| node as usize - 1)
    }

    /// Calls `visit` with each block, and the first well and the spline weights along x and y of
    /// some consecutive wells that lie in it.
    pub(super) fn for_each_block(
        &self,
        points: &[[f64; 2]],
        mut visit: impl FnMut([usize; 3], usize, &[[[f64; 3]; 2]]),
    ) {
        const MAX_BATCH: usize = 256;
        let (mut batch, mut current) = (Vec::new(), [0; 2]);
        for (well, &point) in points.iter().enumerate() {
            let (cell, fractions) = locate(point, self.step);
            if !batch.is_empty() && (cell != current || batch.len() == MAX_BATCH) {
                visit(self.block(current), well - batch.len(), &batch);
                batch.clear();
            }
            current = cell;
            batch.push(fractions.map(spline));
        }
        if !batch.is_empty() {
            visit(self.block(current), points.len() - batch.len(), &batch);
        }
    }

    /// The wells that lie in these nodes' cells.
    pub(super) fn wells_in(&self, nodes: &[u32], points: &[[f64; 2]]) -> Vec<u32> {
        let members = self.members.get_or_init(|| {
            let mut members = Vec::new();
            self.for_each_block(points, |block, first, splines| {
                members.push((block[1] as u32 + 1, first as u32..(first + splines.len()) as u32));
            });
            members.sort_by_key(|&(node, _)| node);
            members
        });
        let of_node = |&node: &u32| {
            let from = &members[members.partition_point(|&(other, _)| other < node)..];
            from.iter()
                .take_while(move |(other, _)| *other == node)
                .flat_map(|(_, wells)| wells.clone())
        };
        nodes.iter().flat_map(of_node).collect()
    }

    /// A function on the nodes, at each point.
    pub(super) fn interpolate(&self, points: &[[f64; 2]], values: &[f64]) -> Vec<f64> {
        let mut at_points = Vec::with_capacity(points.len());
        self.for_each_block(points, |block, _, splines| {
            let rows = block.map(|first| [0, 1, 2].map(|column| values[first + column]));
            at_points.extend(splines.iter().map(|[x, y]| dot(*y, rows.map(|row| dot(*x, row)))));
        });
        at_points
    }

    /// The transpose of [`interpolate`](Self::interpolate).
    pub(super) fn spread(&self, points: &[[f64; 2]], values: &[f64]) -> Vec<f64> {
        let mut at_nodes = vec![0.0; self.nodes()];
        self.for_each_block(points, |block, first, splines| {
            let mut sums = [[0.0; 3]; 3];
            for ([x, y], value) in splines.iter().zip(&values[first..]) {
                for (row, y) in sums.iter_mut().zip(y) {
                    row.iter_mut().zip(x).for_each(|(sum, x)| *sum += value * y * x);
                }
            }
            for (first, row) in block.into_iter().zip(sums) {
                at_nodes[first..].iter_mut().zip(row).for_each(|(node, sum)| *node += sum);
            }
        });
        at_nodes
    }
}

#[inline(always)]
pub(super) fn dot(a: [f64; 3], b: [f64; 3]) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// Sums a grid into the next coarser one. A coarse spline is exactly (1, 3, 3, 1) / 4 of four fine
/// ones along each axis, so this equals spreading the wells on the coarse grid.
#[inline(always)]
pub(super) fn restrict(runs: &[Restriction], fine: &[f32], halved: &mut [f32], coarse: &mut [f32]) {
    let (pairs, last) = (fine.as_chunks::<2>().0, fine.len() / 2 - 1);
    let inner = halved[1..last].iter_mut().zip(pairs).zip(&pairs[1..]).zip(&pairs[2..]);
    for (((sum, before), own), after) in inner {
        *sum = 0.75 * (own[0] + own[1]) + 0.25 * (before[1] + after[0]);
    }
    halved[0] = 0.75 * pairs[0][1] + 0.25 * pairs[1][0];
    halved[last] = 0.75 * pairs[last][0] + 0.25 * pairs[last - 1][1];
    coarse.fill(0.0);
    for run in runs {
        let source = &halved[run.start..][..run.len];
        for (target, share) in run.targets.into_iter().zip([0.75, 0.25]) {
            let sums = coarse[target..][..run.len].iter_mut();
            sums.zip(source).for_each(|(sum, value)| *sum += share * value);
        }
    }
}
