//! Builds the tree: one pass deals the points into the cells of a grid, which stands for the top
//! levels, and each cell is then halved in the cache.

use std::sync::Mutex;

use persist_topo_kernels::bits::{bits, mask};

use super::{Bounds, LEAF, Node, Tree};
use crate::GRAIN;
use crate::order::rising_key;
use crate::parallel::{Buckets, tabulate};

/// Below this depth nodes split at the median, which bounds the depth whatever the spacing.
const MIDPOINT_DEPTH: usize = 48;

/// The mean number of points in a cell, and the most cells, all of which are written to at once.
const CELL: usize = 512;
const MOST_CELLS: usize = 4096;

/// The grid spans a sample of this many points less the outermost, so outliers do not stretch it.
const SAMPLE: usize = 256;

impl<const D: usize> Tree<D> {
    pub(crate) fn new(len: usize, at: impl Fn(usize) -> [f64; D] + Sync + Send) -> Self {
        let (mut points, mut rows, cells) = if len < GRAIN {
            ((0..len).map(at).collect(), (0..len as u32).collect(), vec![0, len])
        } else {
            let grid = Grid::new(len, &at);
            let cell = tabulate(len, |row| grid.cell(at(row)));
            let cells = Buckets::new(len, grid.cells, |row| cell[row].into());
            (cells.deal([0.0; D], at), cells.deal(0, |row| row as u32), cells.starts)
        };
        let nodes = Mutex::new(Vec::with_capacity(most_nodes(len)));
        Part { points: &mut points, rows: &mut rows, start: 0, depth: 0, cells: &cells }
            .grow_shared(&nodes);
        let mut nodes = nodes.into_inner().expect("no builder panicked");
        nodes.shrink_to_fit();
        Self { points, rows, nodes }
    }
}

/// A box halved again and again across its widest axis. Each halving gives a bit of a cell's number.
struct Grid<const D: usize> {
    cells: usize,
    low: [f64; D],
    steps_per_unit: [f64; D],
    /// For each axis, the bits that each step along it gives.
    bits: [Vec<u16>; D],
}

impl<const D: usize> Grid<D> {
    fn new(len: usize, at: impl Fn(usize) -> [f64; D]) -> Self {
        let mut sample: Vec<_> = (0..SAMPLE).map(|i| at(i * (len / SAMPLE))).collect();
        let mut cell = Bounds::<D>::EMPTY;
        for k in 0..D {
            sample.sort_unstable_by(|a, b| a[k].total_cmp(&b[k]));
            (cell.low[k], cell.high[k]) = (sample[1][k], sample[SAMPLE - 2][k]);
        }
        let levels = (len / CELL).min(MOST_CELLS).ilog2();
        let mut bits = std::array::from_fn(|_| vec![0]);
        for level in (0..levels).rev() {
            let k = cell.widest_axis();
            cell.high[k] = cell.middle()[k];
            bits[k] = bits[k].iter().flat_map(|&before| [before, before | 1 << level]).collect();
        }
        let steps_per_unit = std::array::from_fn(|k| (cell.high[k] - cell.low[k]).recip());
        Self { cells: 1 << levels, low: cell.low, steps_per_unit, bits }
    }

    /// A point outside the grid goes to the nearest cell. Only speed depends on the choice.
    #[inline]
    fn cell(&self, at: [f64; D]) -> u16 {
        (0..D).fold(0, |cell, k| {
            let step = ((at[k] - self.low[k]) * self.steps_per_unit[k]) as u32;
            cell | self.bits[k][(step as usize).min(self.bits[k].len() - 1)]
        })
    }
}

/// The slots of a node that is yet to be built.
struct Part<'a, const D: usize> {
    points: &'a mut [[f64; D]],
    rows: &'a mut [u32],
    start: usize,
    depth: usize,
    /// The slots at which its cells start, and at which the last ends.
    cells: &'a [usize],
}

impl<'a, const D: usize> Part<'a, D> {
    /// Adds the subtree to `nodes` and gives its root. Threads hold only small subtrees of their own.
    fn grow_shared(self, nodes: &Mutex<Vec<Node<D>>>) -> usize {
        let lock = || nodes.lock().expect("no builder panicked");
        let append = |new: &[Node<D>]| {
            let mut nodes = lock();
            nodes.extend_from_slice(new);
            nodes.len() - new.len()
        };
        if self.rows.len() <= 2 * GRAIN {
            let mut own = Vec::with_capacity(most_nodes(self.rows.len()));
            self.grow(&mut own);
            return append(&own);
        }
        let (here, [a, b]) = (append(&[self.node(Bounds::EMPTY)]), self.split());
        let children = rayon::join(|| a.grow_shared(nodes), || b.grow_shared(nodes));
        adopt(&mut lock(), here, children.into());
        here
    }

    fn grow(self, nodes: &mut Vec<Node<D>>) -> usize {
        let here = nodes.len();
        if self.rows.len() <= LEAF {
            nodes.push(self.node(Bounds::of(self.points)));
        } else {
            nodes.push(self.node(Bounds::EMPTY));
            let children = self.split().map(|part| part.grow(nodes));
            adopt(nodes, here, children);
        }
        here
    }

    fn node(&self, bounds: Bounds<D>) -> Node<D> {
        Node { bounds, start: self.start as u32, len: self.rows.len() as u32, children: [0; 2] }
    }

    /// Two parts, neither empty.
    fn split(mut self) -> [Self; 2] {
        while self.cells.len() > 2 {
            let half = self.cells.len() / 2;
            let halves = [&self.cells[..=half], &self.cells[half..]];
            match self.cells[half] - self.start {
                0 => self.cells = halves[1],
                cut if cut == self.rows.len() => self.cells = halves[0],
                cut => return self.split_at(cut, halves),
            }
        }
        let cut = self.halve();
        self.split_at(cut, [&[]; 2])
    }

    /// Parts the points across the middle of their widest axis, which keeps clusters in compact boxes.
    /// Near the leaves their mean does instead, which leaves fewer and fuller ones.
    fn halve(&mut self) -> usize {
        let bounds = Bounds::of(self.points);
        let (axis, len) = (bounds.widest_axis(), self.rows.len());
        if self.depth < MIDPOINT_DEPTH {
            let mean = || self.points.iter().map(|at| at[axis]).sum::<f64>() / len as f64;
            let middle = if len <= 4 * LEAF { mean() } else { bounds.middle()[axis] };
            let below = self.move_to_front(|at, _| at[axis] < middle);
            if 0 < below && below < len {
                return below;
            }
        }
        let key = |at: &[f64; D], row: u32| (rising_key(at[axis]), row);
        let mut keys: Vec<_> = (0..len).map(|i| key(&self.points[i], self.rows[i])).collect();
        let median = *keys.select_nth_unstable(len / 2).1;
        self.move_to_front(|at, row| key(at, row) < median)
    }

    /// Moves the points that pass to the front, and counts them.
    fn move_to_front(&mut self, passes: impl Fn(&[f64; D], u32) -> bool) -> usize {
        let (points, mut front) = (&mut *self.points, 0);
        let rows = &mut self.rows[..points.len()];
        for start in (0..points.len()).step_by(64) {
            let block = start..points.len().min(start + 64);
            let block = points[block.clone()].iter().zip(&rows[block]);
            for i in bits(mask(block.map(|(at, &row)| passes(at, row)))) {
                points.swap(start + i, front);
                rows.swap(start + i, front);
                front += 1;
            }
        }
        front
    }

    fn split_at(self, cut: usize, cells: [&'a [usize]; 2]) -> [Self; 2] {
        let (points, rows) = (self.points.split_at_mut(cut), self.rows.split_at_mut(cut));
        let (start, depth) = (self.start, self.depth + 1);
        [
            Self { points: points.0, rows: rows.0, start, depth, cells: cells[0] },
            Self { points: points.1, rows: rows.1, start: start + cut, depth, cells: cells[1] },
        ]
    }
}

/// Room for the nodes over `len` points, unless leaves are unusually empty.
fn most_nodes(len: usize) -> usize {
    8 * len / LEAF + 1
}

fn adopt<const D: usize>(nodes: &mut [Node<D>], parent: usize, children: [usize; 2]) {
    nodes[parent].bounds = nodes[children[0]].bounds.with(nodes[children[1]].bounds);
    nodes[parent].children = children.map(|child| (child - parent) as u32);
}
