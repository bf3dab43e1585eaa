//! Pairs of points by distance, against the number that chance would give.

use std::f64::consts::{PI, TAU};

use persist_topo_kernels::Stream;
use persist_topo_kernels::kd_tree::KdTree;
use rand::RngExt;

use super::window::Window;
use crate::cloud::Point;

pub(super) const BINS: usize = 40;
/// Points of the window from which the edge correction is estimated, and from which its area is.
const PROBES: usize = 1000;
const AREA_PROBES: usize = 6000;
/// The most points of the bounding box that are tried for those.
const MAX_PROPOSALS: usize = 100_000;
/// The steps of a sequence that fills five dimensions far more evenly than random numbers do: the
/// fractional parts of the roots of 2, 3, 5, 7 and 11.
const STEPS: [f64; 5] =
    [0.414_213_562_373, 0.732_050_807_569, 0.236_067_977_5, 0.645_751_311_065, 0.316_624_790_355];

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
        // In a tree's order, successive searches share their nodes.
        if std::ptr::eq(from, to) {
            tree.points.iter().for_each(add);
            counts[0] -= to.len() as u64;
        } else {
            KdTree::new(from.len(), |row| at(&from[row])).points.iter().for_each(add);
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

/// Points that are spread evenly over a window, or over a part of it.
pub(super) struct Probes {
    /// Each with two numbers from 0 to 1, which give it a direction.
    points: Vec<(Point, [f64; 2])>,
    /// Its area in xy.
    pub(super) area: f64,
}

impl Probes {
    pub(super) fn new(window: &Window, contains: impl Fn(Point) -> bool, rng: &mut Stream) -> Self {
        let (mut shares, mut points) = (rng.random::<[f64; 5]>(), Vec::new());
        let (mut proposed, mut inside) = (0, 0);
        while inside < AREA_PROBES && proposed < MAX_PROPOSALS {
            for (share, step) in shares.iter_mut().zip(STEPS) {
                *share += step;
                *share -= f64::from(*share >= 1.0);
            }
            let [x, y, turn, z, tilt] = shares;
            let at = window.point([x, y, z]);
            let is_inside = contains(at);
            if is_inside && inside < PROBES {
                points.push((at, [turn, tilt]));
            }
            proposed += 1;
            inside += usize::from(is_inside);
        }
        Self { points, area: window.box_area() * inside as f64 / proposed as f64 }
    }

    /// The chance that two random points lie at a distance in each bin. It allows for the edges by
    /// the window's isotropised set covariance (Ohser and Stoyan 1981).
    pub(super) fn chances(
        &self,
        window: &Window,
        contains: impl Fn(Point) -> bool,
        shells: Shells,
    ) -> Curve {
        let mut densities = [0.0; BINS];
        let radii: Curve =
            std::array::from_fn(|bin| shells.radius(bin).midpoint(shells.radius(bin + 1)));
        for &(probe, [turn, tilt]) in &self.points {
            let rise = if shells.dims == 2 { 0.0 } else { 2.0 * tilt - 1.0 };
            let ((sin, cos), run) = ((TAU * turn).sin_cos(), (1.0 - rise * rise).sqrt());
            let direction = [run * cos, run * sin, rise];
            for (radius, density) in radii.iter().zip(&mut densities) {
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

    use super::*;

    #[test]
    fn the_chances_in_a_square_are_those_of_its_set_covariance() {
        let corners = [[0.0; 3], [1.0, 1.0, 0.0]].repeat(10);
        let region = crate::Region::rectangle([-1.0; 2], [2.0; 2]).unwrap();
        let window = Window::new(&corners, 2, Some((&region, [0.0; 3], 1.0)));
        // The overlap of a window with its shifted copy is a smaller one.
        let contains = |at: Point| window.contains(at) && at[0] < 0.7 && at[1] < 0.7;
        let shells = Shells { dims: 2, max_radius: 0.15 };
        for seed in 0..10 {
            let probes = Probes::new(&window, contains, &mut stream(seed, 0));
            approx::assert_relative_eq!(probes.area, 0.49, max_relative = 0.004);
            for (bin, chance) in probes.chances(&window, contains, shells).into_iter().enumerate() {
                let side = shells.radius(bin).midpoint(shells.radius(bin + 1)) / 0.7;
                let exact = shells.volume(bin) / 0.49 * (1.0 - side * (4.0 - side) / PI);
                approx::assert_relative_eq!(chance, exact, max_relative = 0.025);
            }
        }
    }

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
