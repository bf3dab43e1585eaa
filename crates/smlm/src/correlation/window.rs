//! The imaged region, as a distribution of points that are spread at random over it.

use persist_topo_kernels::quantile;

use super::outline::{self, Raster};
use crate::Region;
use crate::cloud::Point;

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
            None => Outline::Estimated(outline::estimate(points, bounds)),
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
                Outline::Estimated(mask) => mask.at([x, y]),
            }
    }

    /// The probability density of z; 1 in the plane.
    #[inline]
    pub(super) fn depth_density(&self, z: f64) -> f64 {
        self.depth.as_ref().map_or(1.0, |depth| depth.density(z))
    }

    /// The point at these shares of the bounding box's sides and of the profile in z. It may lie
    /// outside the window.
    #[inline]
    pub(super) fn point(&self, [across, down, up]: [f64; 3]) -> Point {
        let along = |[min, max]: [f64; 2], share: f64| min + (max - min) * share;
        let z = self.depth.as_ref().map_or(0.0, |depth| depth.quantile(up));
        [along(self.bounds[0], across), along(self.bounds[1], down), z]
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

    /// The share of the points before a bin, and in it.
    fn shares(&self, bin: usize) -> [f64; 2] {
        let before = bin.checked_sub(1).map_or(0.0, |below| self.cumulative[below]);
        [before, self.cumulative[bin] - before]
    }

    fn density(&self, z: f64) -> f64 {
        let place = (z - self.bottom) / self.bin;
        if !(0.0..=DEPTH_BINS as f64).contains(&place) {
            return 0.0;
        }
        self.shares((place as usize).min(DEPTH_BINS - 1))[1] / self.bin
    }

    /// The share must be below 1.
    fn quantile(&self, share: f64) -> f64 {
        let bin = self.cumulative.partition_point(|&sum| sum <= share);
        let [before, within] = self.shares(bin);
        self.bottom + (bin as f64 + (share - before) / within) * self.bin
    }
}
