//! Fields of hollow and filled bodies, for the shape test's tests and its benchmark.

use std::f64::consts::TAU;

use ndarray::Array2;
use persist_topo_core::Detections;
use persist_topo_kernels::{Stream, stream};
use persist_topo_smlm::{Clusters, Pattern, Simulation};
use persist_topo_tomato::Labels;
use rand::RngExt;
use rand_distr::StandardNormal;

/// Where molecules lie. In 3D a ring is a sphere and a disc is a ball.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Outline {
    Ring,
    /// A ring with axes in the ratio 1.7.
    Oval,
    /// A circle in 3D, tilted by 50 degrees.
    Tilted,
    /// Eight equally spaced corners.
    Octagon,
    HalfRing,
    Disc,
    /// A disc with axes in the ratio 1.7.
    Ellipse,
    /// Of standard deviation half the radius.
    Gaussian,
    /// Two Gaussians, 1.4 radii apart.
    Pair,
    Rod,
}

/// How a body is imaged, in nanometres.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Body {
    pub(crate) outline: Outline,
    pub(crate) dims: usize,
    pub(crate) radius: f64,
    pub(crate) molecules: usize,
    /// The mean of a molecule's geometric number of detections.
    pub(crate) blinks: f64,
    pub(crate) precision: f64,
    /// The error in z over that in x and y.
    pub(crate) axial: f64,
    /// Detections scattered within two radii, for each true one.
    pub(crate) strays: f64,
    /// The detections of one more molecule, and its distance from the centre in radii.
    pub(crate) bright: (usize, f64),
}

impl Body {
    /// 40 molecules of four blinks each, seen with a precision of 12 nm.
    pub(crate) fn blinking(outline: Outline, dims: usize) -> Self {
        let radius = 60.0;
        Self {
            outline,
            dims,
            radius,
            molecules: 40,
            blinks: 4.0,
            precision: 12.0,
            axial: 1.0,
            strays: 0.0,
            bright: (0, 0.0),
        }
    }

    /// 150 molecules, each seen once.
    pub(crate) fn single(outline: Outline, dims: usize) -> Self {
        Self { molecules: 150, blinks: 1.0, ..Self::blinking(outline, dims) }
    }

    /// A molecule's place, in radii.
    fn place(&self, rng: &mut Stream) -> [f64; 3] {
        let normal =
            [0, 1, 2].map(|k| if k < self.dims { rng.sample(StandardNormal) } else { 0.0 });
        let length = normal.iter().map(|v: &f64| v * v).sum::<f64>().sqrt();
        let (surface, share) = (normal.map(|v| v / length), rng.random::<f64>());
        let solid = surface.map(|v| v * share.powf(1.0 / self.dims as f64));
        let on_circle = |turns: f64| [(TAU * turns).cos(), (TAU * turns).sin(), 0.0];
        let stretched = |[x, y, z]: [f64; 3]| [1.3 * x, y / 1.3, z];
        match self.outline {
            Outline::Ring => surface,
            Outline::Oval => stretched(surface),
            Outline::Tilted => {
                let ([x, y, _], (sin, cos)) = (on_circle(share), 50f64.to_radians().sin_cos());
                [x, y * cos, y * sin]
            }
            Outline::Octagon => on_circle((8.0 * share).floor() / 8.0),
            Outline::HalfRing => on_circle(share / 2.0),
            Outline::Disc => solid,
            Outline::Ellipse => stretched(solid),
            Outline::Gaussian => normal.map(|v| v / 2.0),
            Outline::Pair => {
                [normal[0] / 4.0 + 0.7f64.copysign(share - 0.5), normal[1] / 4.0, normal[2] / 4.0]
            }
            Outline::Rod => [3.0 * share, normal[1] / 8.0, normal[2] / 8.0],
        }
    }

    /// So many bodies, each its own cluster.
    pub(crate) fn field(&self, count: usize, seed: u64) -> (Detections, Clusters) {
        let (rng, mut values, mut owners) = (&mut stream(seed, 0), Vec::new(), Vec::new());
        let errors = [1.0, 1.0, self.axial].map(|factor| factor * self.precision);
        let detect = |at: [f64; 3], rng: &mut Stream| {
            [0, 1, 2].map(|k| at[k] + errors[k] * rng.sample::<f64, _>(StandardNormal))
        };
        for body in 0..count {
            let mut points = Vec::new();
            for _ in 0..self.molecules {
                let at = self.place(rng).map(|v| v * self.radius);
                loop {
                    points.push(detect(at, rng));
                    if rng.random_bool(self.blinks.recip()) {
                        break;
                    }
                }
            }
            for _ in 0..(self.strays * points.len() as f64) as usize {
                points.push([(); 3].map(|()| self.radius * rng.random_range(-2.0..2.0)));
            }
            points.extend(
                (0..self.bright.0).map(|_| detect([self.bright.1 * self.radius, 0.0, 0.0], rng)),
            );
            values.extend(points.iter().flat_map(|point| &point[..self.dims]));
            owners.resize(owners.len() + points.len(), Some(body));
        }
        let coordinates = Array2::from_shape_vec((owners.len(), self.dims), values).unwrap();
        let mut detections = Detections::from_coordinates(coordinates).unwrap();
        detections.uncertainty = Some(vec![self.precision; owners.len()]);
        (detections, owners.into_iter().collect::<Labels>().into())
    }
}

/// The library's dSTORM simulation of a pattern, with its true clusters.
pub(crate) fn simulated(
    pattern: Pattern,
    dims: usize,
    count: usize,
    seed: u64,
) -> (Detections, Clusters) {
    let field = Simulation::grid(pattern, count, dims).unwrap().seed(seed).run().unwrap();
    (field.detections, field.truth.into())
}
