//! How a cluster's detections are spread around a fitted centre.

use std::f64::consts::PI;
use std::sync::LazyLock;

use super::sphere::Sphere;
use crate::cloud::{Point, dot, even_direction, minus};

/// A detection's weight in the wall falls to 0 this many radii from it.
const HALF_WIDTH: f64 = 1.2;
/// The highest angular harmonic, in a plane and in space. These vary over about the length that a
/// hole does, so blur lessens their noise and the hole's alike.
const MAX_ORDER: [usize; 2] = [5, 4];
/// The directions in which a wall is looked for.
const PROBES: usize = 48;
/// A direction is covered if a cone of this share of all directions has this part of its even share.
const NARROW_CONE: Cone = Cone { size: 1.0 / 12.0, min_fill: 0.25 };
/// The centre is surrounded if no cone this wide is nearly empty.
const WIDE_CONE: Cone = Cone { size: 0.35, min_fill: 0.08 };

/// Blur narrows the gap of a half ring, which is then known by its coverage and the length of its mean
/// direction.
const MAX_ARC_COVERAGE: f64 = 0.75;
const MIN_ARC_RESULTANT: f64 = 0.4;
/// A shell's two polar caps, taken together, hold at least this.
const POLAR_CAPS: Cone = Cone { size: 0.2, min_fill: 0.4 };

static DIRECTIONS: LazyLock<[[Point; PROBES]; 2]> = LazyLock::new(|| {
    [2, 3].map(|dims| std::array::from_fn(|i| even_direction(dims, i, PROBES, 0.0)))
});

#[derive(Clone, Copy)]
struct Cone {
    size: f64,
    min_fill: f64,
}

#[derive(Clone, Copy)]
struct Polar {
    /// In fitted radii.
    distance: f64,
    direction: Point,
    weight: f64,
}

/// The detections in polar coordinates.
#[derive(Default)]
pub(super) struct Wall {
    points: Vec<Polar>,
    dims: usize,
}

/// How far detections are from independent.
pub(super) struct Clumping {
    /// The variance of a smooth sum over them, against that for independent detections.
    pub(super) overdispersion: f64,
    /// The number of independent detections that would be spread as unevenly around the centre.
    pub(super) clumps: f64,
}

impl Wall {
    pub(super) fn load(&mut self, points: &[Point], sphere: &Sphere, dims: usize) {
        self.dims = dims;
        self.points.clear();
        self.points.extend(points.iter().map(|&point| {
            let offset = minus(point, sphere.centre);
            let length = dot(offset, offset).sqrt();
            let (distance, inverse) =
                (length / sphere.radius, length.max(f64::MIN_POSITIVE).recip());
            let weight = (1.0 - ((distance - 1.0) / HALF_WIDTH).powi(2)).max(0.0).powi(2);
            Polar { distance, direction: offset.map(|v| v * inverse), weight }
        }));
    }

    /// In fitted radii.
    pub(super) fn distances(&self) -> impl Iterator<Item = f64> + Clone {
        self.points.iter().map(|point| point.distance)
    }

    fn sum(&self, term: impl Fn(&Polar) -> f64) -> f64 {
        self.points.iter().map(term).sum()
    }

    /// In a round cluster, hollow or not, the angular harmonics of the wall's weight and of its
    /// distance are pure noise. Clumps raise their power as they raise that of the radial profile.
    /// The first harmonic is left out, since fitting the centre removes it.
    pub(super) fn clumping(&self) -> Clumping {
        let total = self.sum(|point| point.weight);
        let middle = self.sum(|point| point.weight * point.distance) / total;
        let (planes, max_order) = (if self.dims == 2 { 1 } else { 3 }, MAX_ORDER[self.dims - 2]);
        let mut power = [0.0; 2];
        for plane in 0..planes {
            // For each order, for weight and for distance: the harmonic, and its power if independent.
            let mut sums = [[[0.0; 3]; 2]; MAX_ORDER[0] - 1];
            for point in &self.points {
                let (x, y) = (point.direction[plane], point.direction[(plane + 1) % 3]);
                let values = [point.weight, point.weight * (point.distance - middle)];
                let (mut real, mut imaginary) = (x, y);
                for sums in &mut sums[..max_order - 1] {
                    (real, imaginary) = (real * x - imaginary * y, real * y + imaginary * x);
                    for (sum, value) in sums.iter_mut().zip(values) {
                        let (a, b) = (value * real, value * imaginary);
                        *sum = [sum[0] + a, sum[1] + b, sum[2] + a * a + b * b];
                    }
                }
            }
            for sums in &sums[..max_order - 1] {
                for (power, [a, b, expected]) in power.iter_mut().zip(sums) {
                    *power += (a * a + b * b) / expected.max(f64::MIN_POSITIVE);
                }
            }
        }
        let [of_weight, of_distance] = power.map(|sum| sum / (planes * (max_order - 1)) as f64);
        let effective = total * total / self.sum(|point| point.weight.powi(2));
        Clumping {
            overdispersion: of_weight.midpoint(of_distance),
            clumps: effective / of_weight.max(1.0),
        }
    }

    /// In space, whether there is a wall at the ends of an axis.
    pub(super) fn has_poles(&self, axis: Point) -> bool {
        let is_polar = |point: &&Polar| dot(point.direction, axis).abs() > 1.0 - POLAR_CAPS.size;
        let held: f64 = self.points.iter().filter(is_polar).map(|point| point.weight).sum();
        held >= POLAR_CAPS.min_fill * POLAR_CAPS.size * self.sum(|point| point.weight)
    }

    /// The share of directions with a wall, and whether no wide gap opens the centre to the outside.
    pub(super) fn coverage(&self) -> (f64, bool) {
        let cones = [NARROW_CONE, WIDE_CONE];
        let min_cosines =
            cones.map(
                |cone| if self.dims == 2 { (PI * cone.size).cos() } else { 1.0 - 2.0 * cone.size },
            );
        let probes = &DIRECTIONS[self.dims - 2];
        let mut held = [[0.0; PROBES]; 2];
        for point in &self.points {
            let cosines: [f64; PROBES] = std::array::from_fn(|i| dot(probes[i], point.direction));
            for (held, min_cosine) in held.iter_mut().zip(min_cosines) {
                for (held, cosine) in held.iter_mut().zip(cosines) {
                    *held += if cosine > min_cosine { point.weight } else { 0.0 };
                }
            }
        }
        let total = self.sum(|point| point.weight);
        let [narrow, wide] = [0, 1].map(|i| {
            let needed = cones[i].min_fill * cones[i].size * total;
            held[i].iter().filter(|&&held| held >= needed).count()
        });
        let coverage = narrow as f64 / PROBES as f64;
        let mean = [0, 1, 2].map(|k| self.sum(|point| point.weight * point.direction[k]) / total);
        let is_arc = coverage < MAX_ARC_COVERAGE && dot(mean, mean).sqrt() > MIN_ARC_RESULTANT;
        (coverage, wide == PROBES && !is_arc)
    }
}
