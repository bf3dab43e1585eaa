//! An estimate of where in the plane a field was imaged.

use persist_topo_kernels::{UnionFind, median};

use crate::cloud::Point;

/// Cells along the longer side of the raster on which the region is estimated.
const RASTER: usize = 256;
/// The density is taken over squares that hold at least this many points on average.
const MIN_POINTS_PER_SQUARE: f64 = 100.0;
/// Directions in which the convex hull is bounded, and the most points from which it is taken.
const HULL_DIRECTIONS: usize = 128;
const HULL_POINTS: usize = 50_000;

pub(super) struct Raster<T> {
    corner: [f64; 2],
    cell: [f64; 2],
    size: [usize; 2],
    cells: Vec<T>,
}

impl<T> Raster<T> {
    #[inline]
    fn index(&self, at: [f64; 2]) -> usize {
        let [column, row] = [0, 1]
            .map(|k| (((at[k] - self.corner[k]) / self.cell[k]) as usize).min(self.size[k] - 1));
        row * self.size[0] + column
    }

    fn map<U>(&self, value: impl Fn(&T) -> U) -> Raster<U> {
        let Self { corner, cell, size, .. } = *self;
        Raster { corner, cell, size, cells: self.cells.iter().map(value).collect() }
    }
}

impl Raster<bool> {
    #[inline]
    pub(super) fn at(&self, point: [f64; 2]) -> bool {
        self.cells[self.index(point)]
    }

    /// Keeps the cells that lie wholly inside the points' convex hull.
    fn clip_to_hull(&mut self, points: &[[f64; 2]]) {
        let width = self.size[0];
        for turn in 0..HULL_DIRECTIONS {
            let (sin, cos) =
                (std::f64::consts::TAU * turn as f64 / HULL_DIRECTIONS as f64).sin_cos();
            let along = |[x, y]: [f64; 2]| (x - self.corner[0]) * cos + (y - self.corner[1]) * sin;
            let support = points.iter().copied().map(along).fold(f64::MIN, f64::max);
            let steps = [self.cell[0] * cos, self.cell[1] * sin];
            let limit = support - steps[0].max(0.0) - steps[1].max(0.0);
            for (row, cells) in self.cells.chunks_mut(width).enumerate() {
                let start = row as f64 * steps[1];
                for (column, is_inside) in cells.iter_mut().enumerate() {
                    *is_inside &= start + column as f64 * steps[0] <= limit;
                }
            }
        }
    }
}

impl Raster<f64> {
    /// The mean over the square within `reach` cells of each, as far as it lies on the raster.
    fn blurred(&self, reach: usize) -> Self {
        let mut blurred = self.map(|&value| value);
        for (len, step, lines, stride) in [
            (self.size[0], 1, self.size[1], self.size[0]),
            (self.size[1], self.size[0], self.size[0], 1),
        ] {
            for start in (0..lines).map(|line| line * stride) {
                let mut sums = vec![0.0; len + 1];
                (0..len).for_each(|at| sums[at + 1] = sums[at] + blurred.cells[start + at * step]);
                for at in 0..len {
                    let (from, to) = (at.saturating_sub(reach), len.min(at + reach + 1));
                    blurred.cells[start + at * step] = (sums[to] - sums[from]) / (to - from) as f64;
                }
            }
        }
        blurred
    }
}

/// The dense part of the convex hull of the shuffled points that are within these bounds.
pub(super) fn estimate(points: &[Point], bounds: [[f64; 2]; 2]) -> Raster<bool> {
    let sides = bounds.map(|[min, max]| max - min);
    let size = sides
        .map(|side| ((RASTER as f64 * side / sides[0].max(sides[1])) as usize).max(RASTER / 8));
    let (corner, cell) = (bounds.map(|[min, _]| min), [0, 1].map(|k| sides[k] / size[k] as f64));
    let mut counts = Raster { corner, cell, size, cells: vec![0.0; size[0] * size[1]] };
    let is_inside = |p: &&Point| (0..2).all(|k| (bounds[k][0]..=bounds[k][1]).contains(&p[k]));
    let inside = || points.iter().filter(is_inside).map(|p| [p[0], p[1]]);
    let places: Vec<_> = inside().map(|at| counts.index(at)).collect();
    places.iter().for_each(|&at| counts.cells[at] += 1.0);
    let mut mask = dense_part(&counts, &places).unwrap_or_else(|| counts.map(|_| true));
    mask.clip_to_hull(&inside().take(HULL_POINTS).collect::<Vec<_>>());
    mask
}

/// The parts of the box that are at least half as dense as is usual, less a margin, so that they lie
/// wholly inside a cell that has little around it.
///
/// The density is taken over ever larger squares until those parts hang together. Otherwise each
/// cluster would be taken for a cell.
fn dense_part(counts: &Raster<f64>, places: &[usize]) -> Option<Raster<bool>> {
    let square = (MIN_POINTS_PER_SQUARE * counts.cells.len() as f64 / places.len() as f64).sqrt();
    let first = ((square / 2.0) as usize).max(RASTER / 32);
    let reaches = std::iter::successors(Some(first), |reach| Some(reach * 3 / 2));
    reaches.take_while(|&reach| reach <= RASTER / 4).find_map(|reach| {
        let density = counts.blurred(reach);
        let usual = median(&mut places.iter().map(|&at| density.cells[at]).collect::<Vec<_>>());
        let sparse = density.map(|&value| f64::from(value < 0.5 * usual));
        let mask = sparse.blurred(reach / 2).map(|&share| share < 1e-9);
        let kept: f64 =
            (counts.cells.iter().zip(&mask.cells)).map(|(n, &is)| n * f64::from(is)).sum();
        let is_tissue = kept >= 0.5 * places.len() as f64;
        (is_tissue && largest_component(&mask, &counts.cells) >= 0.4 * kept).then_some(mask)
    })
}

/// The largest number of points in one connected component of the mask.
fn largest_component(mask: &Raster<bool>, counts: &[f64]) -> f64 {
    let (width, mut sets) = (mask.size[0], UnionFind::new(counts.len()));
    let inside = || (0..counts.len()).filter(|&at| mask.cells[at]);
    for at in inside() {
        let before = [(at % width > 0).then(|| at - 1), at.checked_sub(width)];
        for other in before.into_iter().flatten().filter(|&other| mask.cells[other]) {
            sets.union(at as u32, other as u32);
        }
    }
    let mut totals = vec![0.0; counts.len()];
    inside().for_each(|at| totals[sets.find(at as u32) as usize] += counts[at]);
    totals.into_iter().fold(0.0, f64::max)
}
