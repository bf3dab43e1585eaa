//! Pairs of points by distance, against the number that chance would give.

use std::f64::consts::PI;

use persist_topo_kernels::Stream;
use persist_topo_kernels::kd_tree::KdTree;
use rand_distr::{Distribution, UnitCircle, UnitSphere};

use super::window::Window;
use crate::cloud::Point;

pub(super) const BINS: usize = 40;
/// Points of the window from which the edge correction is estimated.
const PROBES: usize = 4000;
/// Points of the bounding box from which the window's area is.
const PROPOSALS: usize = 100_000;

pub(super) type Curve = [f64; BINS];

/// Equal bins of distance from 0.
#[derive(Clone, Copy)]
pub(super) struct Shells {
    pub(super) dims: usize,
    pub(super) max_radius: f64,
}

impl Shells {
    /// The radius at which a bin starts.
    pub(super) fn radius(self, bin: usize) -> f64 {
        self.max_radius * bin as f64 / BINS as f64
    }

    pub(super) fn ball(self, radius: f64) -> f64 {
        if self.dims == 2 { PI * radius.powi(2) } else { 4.0 / 3.0 * PI * radius.powi(3) }
    }

    fn volume(self, bin: usize) -> f64 {
        self.ball(self.radius(bin + 1)) - self.ball(self.radius(bin))
    }

    /// The pairs of a point of `from` and one of `to` in each bin.
    pub(super) fn count(self, from: &[Point], to: &[Point]) -> Curve {
        if self.dims == 2 { self.count_in::<2>(from, to) } else { self.count_in::<3>(from, to) }
    }

    fn count_in<const D: usize>(self, from: &[Point], to: &[Point]) -> Curve {
        let at = |point: &Point| -> [f64; D] { std::array::from_fn(|axis| point[axis]) };
        let tree = KdTree::new(to.len(), |row| at(&to[row]));
        let (mut counts, per_length) = ([0_u64; BINS], BINS as f64 / self.max_radius);
        let add = |query: &[f64; D]| {
            tree.within(query, self.max_radius.powi(2), |_, distance2| {
                counts[((distance2.sqrt() * per_length) as usize).min(BINS - 1)] += 1;
            });
        };
        if std::ptr::eq(from, to) {
            // In the tree's order, successive searches share their nodes.
            tree.points.iter().for_each(add);
            counts[0] -= to.len() as u64;
        } else {
            from.iter().map(at).collect::<Vec<_>>().iter().for_each(add);
        }
        counts.map(|count| count as f64)
    }

    /// Ripley's `L - r` at the end of each bin, from the pair correlation.
    pub(super) fn l_minus_r(self, correlation: &Curve) -> Curve {
        let mut k = 0.0;
        std::array::from_fn(|bin| {
            k += correlation[bin] * self.volume(bin);
            (k / self.ball(1.0)).powf((self.dims as f64).recip()) - self.radius(bin + 1)
        })
    }
}

/// Random points of a window, or of a part of it.
pub(super) struct Probes {
    points: Vec<Point>,
    /// Its area in xy.
    pub(super) area: f64,
}

impl Probes {
    pub(super) fn new(window: &Window, contains: impl Fn(Point) -> bool, rng: &mut Stream) -> Self {
        let mut points: Vec<_> =
            (0..PROPOSALS).map(|_| window.propose(rng)).filter(|&at| contains(at)).collect();
        let area = window.box_area() * points.len() as f64 / PROPOSALS as f64;
        points.truncate(PROBES);
        Self { points, area }
    }

    /// The chance that two random points lie at a distance in each bin. It allows for the edges by
    /// the window's isotropised set covariance (Ohser and Stoyan 1981).
    pub(super) fn chances(
        &self,
        window: &Window,
        contains: impl Fn(Point) -> bool,
        shells: Shells,
        rng: &mut Stream,
    ) -> Curve {
        let mut densities = [0.0; BINS];
        for probe in &self.points {
            let direction: Point = match shells.dims {
                2 => {
                    let [x, y] = UnitCircle.sample(rng);
                    [x, y, 0.0]
                }
                _ => UnitSphere.sample(rng),
            };
            for (bin, density) in densities.iter_mut().enumerate() {
                let radius = shells.radius(bin).midpoint(shells.radius(bin + 1));
                let other = [0, 1, 2].map(|k| probe[k] + radius * direction[k]);
                *density += if contains(other) { window.depth_density(other[2]) } else { 0.0 };
            }
        }
        let samples = self.points.len() as f64;
        std::array::from_fn(|bin| {
            shells.volume(bin) * densities[bin].max(0.5) / samples / self.area
        })
    }
}

#[cfg(test)]
mod tests {
    use persist_topo_kernels::kd_tree::distance2;
    use persist_topo_kernels::stream;
    use rand::RngExt;

    use super::*;

    #[test]
    fn counts_are_those_of_all_pairs() {
        let mut rng = stream(1, 0);
        for dims in [2, 3] {
            let point = |_| [0, 1, 2].map(|axis| if axis < dims { rng.random() } else { 0.0 });
            let all: Vec<Point> = (0..500).map(point).collect();
            let (shells, (early, late)) = (Shells { dims, max_radius: 0.3 }, all.split_at(200));
            for (from, to) in [(early, late), (late, late)] {
                let mut expected = [0.0; BINS];
                for (a, b) in from.iter().flat_map(|a| to.iter().map(move |b| (a, b))) {
                    let bin = (distance2(a, b).sqrt() / 0.3 * BINS as f64) as usize;
                    expected.get_mut(bin).filter(|_| a != b).into_iter().for_each(|n| *n += 1.0);
                }
                assert_eq!(shells.count(from, to), expected);
            }
        }
    }
}
