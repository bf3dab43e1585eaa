//! The imaged region, as a distribution of points that are spread at random over it.

use persist_topo_kernels::{Stream, UnionFind, median, quantile};
use rand::RngExt;

use crate::Region;
use crate::cloud::Point;

/// Cells along the longer side of the raster on which the region is estimated.
const RASTER: usize = 256;
/// The density is taken over squares that hold at least this many points on average.
const MIN_POINTS_PER_SQUARE: f64 = 100.0;
const DEPTH_BINS: usize = 32;

/// Where detections could have been: a part of the xy plane, and in 3D their own profile in z.
pub(super) struct Window<'a> {
    bounds: [[f64; 2]; 2],
    outline: Outline<'a>,
    depth: Option<Depth>,
}

enum Outline<'a> {
    /// With the origin and unit of the points, in the region's coordinates.
    Given(&'a Region, Point, f64),
    Estimated(Raster<bool>),
    Box,
}

impl<'a> Window<'a> {
    /// `points` are offsets from `origin` in this `unit`.
    pub(super) fn new(
        points: &[Point],
        dims: usize,
        given: Option<(&'a Region, Point, f64)>,
    ) -> Self {
        let bounds = [0, 1].map(|axis| range(points, axis));
        let outline = match given {
            Some((region, origin, unit)) => Outline::Given(region, origin, unit),
            None => estimate(points, bounds).map_or(Outline::Box, Outline::Estimated),
        };
        Self { bounds, outline, depth: (dims == 3).then(|| Depth::new(points)) }
    }

    pub(super) fn box_area(&self) -> f64 {
        self.bounds.iter().map(|[min, max]| max - min).product()
    }

    /// Whether there is room in every dimension.
    pub(super) fn has_extent(&self) -> bool {
        self.box_area() > 0.0 && self.depth.as_ref().is_none_or(|depth| depth.bin > 0.0)
    }

    #[inline]
    pub(super) fn contains(&self, [x, y, z]: Point) -> bool {
        let [across, down] = self.bounds.map(|[min, max]| min..=max);
        across.contains(&x)
            && down.contains(&y)
            && self.depth_density(z) > 0.0
            && match &self.outline {
                Outline::Given(region, origin, unit) => {
                    region.contains([origin[0] + x * unit, origin[1] + y * unit])
                }
                Outline::Estimated(mask) => mask.cells[mask.index([x, y])],
                Outline::Box => true,
            }
    }

    /// The probability density of z; 1 in the plane.
    #[inline]
    pub(super) fn depth_density(&self, z: f64) -> f64 {
        self.depth.as_ref().map_or(1.0, |depth| depth.density(z))
    }

    /// A point of the bounding box, which may lie outside the window.
    pub(super) fn propose(&self, rng: &mut Stream) -> Point {
        let [x, y] = self.bounds.map(|[min, max]| min + (max - min) * rng.random::<f64>());
        [x, y, self.depth.as_ref().map_or(0.0, |depth| depth.sample(rng))]
    }
}

/// The range of one coordinate, without a few strays far beyond the rest.
fn range(points: &[Point], axis: usize) -> [f64; 2] {
    let mut values: Vec<f64> = points.iter().map(|point| point[axis]).collect();
    let [low, high] = [0.01, 0.99].map(|share| quantile(&mut values, share));
    let usual = low - 0.25 * (high - low)..=high + 0.25 * (high - low);
    let kept = values.into_iter().filter(|value| usual.contains(value));
    kept.fold([low, high], |[min, max], value| [value.min(min), value.max(max)])
}

/// A histogram of z. Detections thin out away from the focal plane, which is not clustering.
struct Depth {
    bottom: f64,
    bin: f64,
    /// The share of the points up to the end of each bin.
    cumulative: [f64; DEPTH_BINS],
}

impl Depth {
    fn new(points: &[Point]) -> Self {
        let [bottom, top] = range(points, 2);
        let (bin, mut cumulative) = ((top - bottom) / DEPTH_BINS as f64, [0.0; DEPTH_BINS]);
        for point in points.iter().filter(|point| (bottom..=top).contains(&point[2])) {
            cumulative[(((point[2] - bottom) / bin) as usize).min(DEPTH_BINS - 1)] += 1.0;
        }
        (1..DEPTH_BINS).for_each(|at| cumulative[at] += cumulative[at - 1]);
        Self { bottom, bin, cumulative: cumulative.map(|sum| sum / cumulative[DEPTH_BINS - 1]) }
    }

    fn density(&self, z: f64) -> f64 {
        let place = (z - self.bottom) / self.bin;
        if !(0.0..=DEPTH_BINS as f64).contains(&place) {
            return 0.0;
        }
        let at = (place as usize).min(DEPTH_BINS - 1);
        (self.cumulative[at] - at.checked_sub(1).map_or(0.0, |below| self.cumulative[below]))
            / self.bin
    }

    fn sample(&self, rng: &mut Stream) -> f64 {
        let share = rng.random::<f64>();
        let at = self.cumulative.partition_point(|&sum| sum <= share);
        self.bottom + (at as f64 + rng.random::<f64>()) * self.bin
    }
}

struct Raster<T> {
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

/// The parts of the box that are at least half as dense as is usual, less a margin, so that they lie
/// wholly inside a cell that has little around it.
///
/// The density is taken over ever larger squares until those parts hang together. Otherwise each
/// cluster would be taken for a cell.
fn estimate(points: &[Point], bounds: [[f64; 2]; 2]) -> Option<Raster<bool>> {
    let sides = bounds.map(|[min, max]| max - min);
    let size = sides.map(|side| ((RASTER as f64 * side / sides[0].max(sides[1])) as usize).max(1));
    let (corner, cell) = (bounds.map(|[min, _]| min), [0, 1].map(|k| sides[k] / size[k] as f64));
    let mut counts = Raster { corner, cell, size, cells: vec![0.0; size[0] * size[1]] };
    let is_inside = |p: &&Point| (0..2).all(|k| (bounds[k][0]..=bounds[k][1]).contains(&p[k]));
    let places: Vec<_> =
        points.iter().filter(is_inside).map(|p| counts.index([p[0], p[1]])).collect();
    places.iter().for_each(|&at| counts.cells[at] += 1.0);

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
