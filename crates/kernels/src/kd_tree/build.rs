//! Builds the tree: one pass scatters the points into the cells of a grid, which stands for the top
//! levels, and each cell is then halved in the cache.

use super::bounds::Bounds;
use super::tree::{KdTree, MAX_LEAF, Node};
use crate::bits::{bits, mask, sort_key};
use crate::memory::tabulate;
use crate::{Buckets, GRAIN};

/// Below this depth nodes split at the median, which bounds the depth whatever the spacing.
const MAX_MIDPOINT_SPLITS: usize = 48;

/// The mean number of points in a cell, and the most cells, all of which are written to at once.
const CELL: usize = 512;
const MAX_CELLS: usize = 4096;

/// The grid spans a sample of this many points less the outermost, so outliers do not stretch it.
const SAMPLE: usize = 256;

impl<const D: usize> KdTree<D> {
    /// The tree of `at(0)`, `at(1)` and so on, with the largest leaves.
    pub fn new(len: usize, at: impl Fn(usize) -> [f64; D] + Sync + Send) -> Self {
        Self::with_leaf_size(len, MAX_LEAF, at)
    }

    /// The tree of points with any number of coordinates, on their `D` widest axes. `width` gives an
    /// axis's extent, and `at` a row's coordinate on an axis. Missing axes are 0.
    ///
    /// Distance in the tree never exceeds the whole distance, so it prunes correctly.
    pub fn on_widest_axes(
        [len, dims]: [usize; 2],
        leaf_size: usize,
        width: impl Fn(usize) -> f64,
        at: impl Fn(usize, usize) -> f64 + Sync + Send,
    ) -> Self {
        let mut axes: Vec<usize> = (0..dims).collect();
        if dims > D {
            let widths: Vec<f64> = (0..dims).map(width).collect();
            axes.sort_by(|&a, &b| widths[b].total_cmp(&widths[a]));
            axes.truncate(D);
            // Summing in the same order as the whole distance keeps the bound true after rounding.
            axes.sort_unstable();
        }
        Self::with_leaf_size(len, leaf_size, |row| {
            std::array::from_fn(|k| axes.get(k).map_or(0.0, |&axis| at(row, axis)))
        })
    }

    /// As [`new`](Self::new), with leaves of at most `leaf_size` points, from 1 to [`MAX_LEAF`].
    pub fn with_leaf_size(
        len: usize,
        leaf_size: usize,
        at: impl Fn(usize) -> [f64; D] + Sync + Send,
    ) -> Self {
        Self::build(len, leaf_size, MAX_MIDPOINT_SPLITS, at)
    }

    /// As [`with_leaf_size`](Self::with_leaf_size), but every node splits at its median. The tree
    /// takes longer to build and has the least midpoint_splits, which suits many descents among few points.
    pub fn balanced(
        len: usize,
        leaf_size: usize,
        at: impl Fn(usize) -> [f64; D] + Sync + Send,
    ) -> Self {
        Self::build(len, leaf_size, 0, at)
    }

    fn build(
        len: usize,
        leaf_size: usize,
        midpoint_splits: usize,
        at: impl Fn(usize) -> [f64; D] + Sync + Send,
    ) -> Self {
        debug_assert!((1..=MAX_LEAF).contains(&leaf_size));
        let (mut points, mut rows, cells) = if len < GRAIN || midpoint_splits == 0 {
            ((0..len).map(at).collect(), (0..len as u32).collect(), vec![0, len])
        } else {
            let grid = Grid::new(len, &at);
            let cell = tabulate(len, |row| grid.cell(at(row)));
            let cells = Buckets::new(len, grid.cells, |row| cell[row].into());
            (cells.scatter([0.0; D], at), cells.scatter(0, |row| row as u32), cells.starts)
        };
        let whole = Part {
            points: &mut points,
            rows: &mut rows,
            start: 0,
            midpoint_splits,
            leaf_size,
            cells: &cells,
        };
        let mut runs = whole.grow_in_parallel();
        let nodes = if runs.len() == 1 { runs.remove(0) } else { runs.concat() };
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
        let levels = (len / CELL).min(MAX_CELLS).ilog2();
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
    /// How many more levels may split at the midpoint.
    midpoint_splits: usize,
    leaf_size: usize,
    /// The slots at which its cells start, and at which the last ends.
    cells: &'a [usize],
}

impl<'a, const D: usize> Part<'a, D> {
    /// The subtree's nodes in preorder, in runs that are yet to be joined.
    fn grow_in_parallel(self) -> Vec<Vec<Node<D>>> {
        if self.rows.len() <= 2 * GRAIN {
            // This is enough unless leaves are unusually empty.
            let mut nodes = Vec::with_capacity(4 * self.rows.len() / self.leaf_size + 1);
            self.grow(&mut nodes);
            return vec![nodes];
        }
        let [a, b] = self.split();
        let (first, second) = rayon::join(|| a.grow_in_parallel(), || b.grow_in_parallel());
        let parent = vec![parent_of(&first[0][0], &second[0][0])];
        [parent].into_iter().chain(first).chain(second).collect()
    }

    /// Appends the subtree, and gives the index of its root.
    fn grow(self, nodes: &mut Vec<Node<D>>) -> usize {
        let (here, start, len) = (nodes.len(), self.start as u32, self.rows.len() as u32);
        nodes.push(Node { bounds: Bounds::EMPTY, start, len, second: 0, subtree: 1 });
        if self.rows.len() <= self.leaf_size {
            nodes[here].bounds = Bounds::of(self.points);
        } else {
            let [first, second] = self.split().map(|part| part.grow(nodes));
            nodes[here] = parent_of(&nodes[first], &nodes[second]);
        }
        here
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

    /// Splits the points across the middle of their widest axis, which keeps clusters in compact boxes.
    /// Near the leaves their mean does instead, which leaves fewer and fuller ones.
    fn halve(&mut self) -> usize {
        let bounds = Bounds::of(self.points);
        let (axis, len) = (bounds.widest_axis(), self.rows.len());
        if self.midpoint_splits > 0 {
            let mean = || self.points.iter().map(|at| at[axis]).sum::<f64>() / len as f64;
            let middle = if len <= 4 * self.leaf_size { mean() } else { bounds.middle()[axis] };
            let below = self.move_to_front(|at, _| at[axis] < middle);
            if 0 < below && below < len {
                return below;
            }
        }
        let key = |at: &[f64; D], row: u32| (sort_key(at[axis]), row);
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
        let (start, leaf_size) = (self.start, self.leaf_size);
        let midpoint_splits = self.midpoint_splits.saturating_sub(1);
        [
            Self {
                points: points.0,
                rows: rows.0,
                start,
                midpoint_splits,
                leaf_size,
                cells: cells[0],
            },
            Self {
                points: points.1,
                rows: rows.1,
                start: start + cut,
                midpoint_splits,
                leaf_size,
                cells: cells[1],
            },
        ]
    }
}

fn parent_of<const D: usize>(first: &Node<D>, second: &Node<D>) -> Node<D> {
    Node {
        bounds: first.bounds.with(second.bounds),
        start: first.start,
        len: first.len + second.len,
        second: 1 + first.subtree,
        subtree: 1 + first.subtree + second.subtree,
    }
}
