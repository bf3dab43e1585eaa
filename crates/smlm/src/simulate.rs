//! Simulated dSTORM data with a known truth.

use std::f64::consts::TAU;

use ndarray::Array2;
use persist_topo_core::Detections;
use persist_topo_kernels::memory::tabulate;
use persist_topo_kernels::{Stream, stream};
use persist_topo_tomato::Labels;
use rand::RngExt;
use rand::seq::SliceRandom;
use rand_distr::StandardNormal;
use rayon::prelude::*;

use crate::cloud::{Point, even_direction};
use crate::error::check_dims;
use crate::{Error, Input};

/// The mean and standard deviation of the logarithm of a label's precision in nanometres.
const LOG_PRECISION: (f64, f64) = (2.8, 0.28);
/// The chance that a label bleaches before each blink, which makes one blink the mean.
const BLEACHING: f64 = 0.5;
/// The length of the acquisition.
const FRAMES: i64 = 20_000;
/// The labels of one molecule start within this many frames.
const ACTIVE_FRAMES: i64 = 1500;
/// The chance that a label's next blink is in each following frame, until it comes.
const RETURNING: f64 = 0.25;
/// The maximum number of molecules, and of labels.
const LIMIT: usize = 15_000_000;
/// Each block of this many labels draws from its own stream, so that threads can share them.
const BLOCK: usize = 1 << 17;

/// How a structure's molecules lie around its centre.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Pattern {
    /// Uniformly over the whole field. These belong to no cluster.
    Uniform {
        /// How many.
        molecules: usize,
    },
    /// Normally distributed.
    Gaussian {
        /// How many.
        molecules: usize,
        /// The standard deviation along each axis.
        sd: f64,
    },
    /// Evenly spaced on a circle, or in three dimensions on a sphere.
    Ring {
        /// How many.
        molecules: usize,
        /// Its radius.
        radius: f64,
    },
}

impl Pattern {
    /// A ring of 40 molecules with a radius of 60 nm.
    pub const RING: Self = Self::Ring { molecules: 40, radius: 60.0 };
    /// A Gaussian cluster of 40 molecules, about as wide as [`RING`](Self::RING).
    pub const GAUSSIAN: Self = Self::Gaussian { molecules: 40, sd: 40.0 };
    /// 40 molecules at random.
    pub const UNIFORM: Self = Self::Uniform { molecules: 40 };

    /// The number of molecules, and the standard deviation or radius.
    pub(crate) fn size(self) -> (usize, f64) {
        match self {
            Self::Uniform { molecules } => (molecules, 0.0),
            Self::Gaussian { molecules, sd: width } | Self::Ring { molecules, radius: width } => {
                (molecules, width)
            }
        }
    }
}

/// A simulation of dSTORM imaging, in nanometres, after Pike et al. 2020.
///
/// Labels are assigned to the molecules at random. Each has a log-normal precision and blinks a
/// geometric number of times, and each blink that is detected lands normally about the molecule.
/// A molecule's labels start within 1,500 of the 20,000 frames, and are dark for three frames between
/// blinks on average.
/// False detections are then added, and the rows are shuffled. A seed always gives the same field.
///
/// ```
/// use persist_topo::smlm::{Pattern, Simulation};
///
/// let blob = Pattern::Gaussian { molecules: 1000, sd: 20.0 };
/// let field = Simulation::new(&[500.0, 500.0]).with(blob, &[250.0, 250.0]).seed(3).run()?;
/// // Five labels a molecule, one blink a label, 70% detected and 10% more that are false.
/// assert!(field.detections.len().abs_diff(3850) < 300);
/// assert_eq!(field.truth.clusters(), 1);
/// # Ok::<(), persist_topo::smlm::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[must_use]
pub struct Simulation {
    field: Vec<f64>,
    structures: Vec<(Pattern, Vec<f64>)>,
    labels_per_molecule: f64,
    detection_rate: f64,
    false_rate: f64,
    seed: u64,
}

/// A simulated field and its truth.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Simulated {
    /// The detections, with their frames, and their precision as the uncertainty.
    pub detections: Detections,
    /// Each detection's molecule, counted from 0; none for a false detection.
    pub molecule: Vec<Option<u32>>,
    /// Each detection's structure. False detections and uniform molecules are noise.
    pub truth: Labels,
}

struct Blink {
    at: Point,
    precision: f64,
    molecule: Option<u32>,
    frame: i64,
}

impl Simulation {
    /// An empty field that reaches from the origin to these two or three lengths.
    pub fn new(field: &[f64]) -> Self {
        let (field, structures) = (field.to_vec(), Vec::new());
        Self {
            field,
            structures,
            labels_per_molecule: 5.0,
            detection_rate: 0.7,
            false_rate: 0.1,
            seed: 0,
        }
    }

    /// Adds a structure at `centre`, which has as many coordinates as the field.
    pub fn with(mut self, pattern: Pattern, centre: &[f64]) -> Self {
        self.structures.push((pattern, centre.to_vec()));
        self
    }

    /// Sets the mean number of labels on a molecule. The default is 5.
    pub fn labels_per_molecule(self, labels_per_molecule: f64) -> Self {
        Self { labels_per_molecule, ..self }
    }

    /// Sets the share of blinks that are detected. The default is 0.7.
    pub fn detection_rate(self, detection_rate: f64) -> Self {
        Self { detection_rate, ..self }
    }

    /// Sets the number of false detections for each true one. The default is 0.1.
    pub fn false_rate(self, false_rate: f64) -> Self {
        Self { false_rate, ..self }
    }

    /// Sets the seed. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The field's area or volume.
    pub fn field_size(&self) -> f64 {
        self.field.iter().product()
    }

    /// Simulates one field.
    ///
    /// # Errors
    /// As [`check`](Self::check).
    pub fn run(&self) -> Result<Simulated, Error> {
        let labels = self.checked_labels()?;
        let rng = &mut stream(self.seed, 0);
        let molecules = self.place_molecules(rng);
        let mut clock = self.clock(0);
        let starts: Vec<_> =
            molecules.iter().map(|_| clock.random_range(1..=FRAMES - ACTIVE_FRAMES)).collect();
        let of_block = |(block, rng): (usize, &mut Stream)| {
            self.blink(
                (&molecules, &starts),
                BLOCK.min(labels - block * BLOCK),
                rng,
                &mut self.clock(1 + block),
            )
        };
        let mut later: Vec<_> =
            (1..labels.div_ceil(BLOCK)).map(|at| stream(self.seed, at as u64)).collect();
        let streams: Vec<_> = std::iter::once(&mut *rng).chain(&mut later).collect();
        let mut parts: Vec<Vec<Blink>> =
            streams.into_par_iter().with_max_len(1).enumerate().map(of_block).collect();
        let extra = self.false_rate * parts.iter().map(Vec::len).sum::<usize>() as f64;
        let stray = |_| Blink {
            at: self.anywhere(rng),
            precision: precision(rng),
            molecule: None,
            frame: clock.random_range(1..=FRAMES),
        };
        parts.push((0..extra.round() as usize).map(stray).collect());
        // References move faster than blinks do.
        let mut blinks: Vec<&Blink> = parts.iter().flatten().collect();
        blinks.shuffle(rng);

        let (rows, dims) = (blinks.len(), self.field.len());
        let coordinates = tabulate(rows * dims, |cell| blinks[cell / dims].at[cell % dims]);
        let coordinates = Array2::from_shape_vec((rows, dims), coordinates);
        let mut detections =
            Detections::from_coordinates(coordinates.expect("each cell has a value"))?;
        detections.uncertainty = Some(tabulate(rows, |row| blinks[row].precision));
        detections.nanometres = true;
        detections.frame = Some(tabulate(rows, |row| blinks[row].frame));
        let molecule = tabulate(rows, |row| blinks[row].molecule);
        let codes =
            tabulate(rows, |row| molecule[row].map_or(u32::MAX, |m| molecules[m as usize].1));
        Ok(Simulated {
            detections,
            molecule,
            truth: Labels::from_codes(&codes, self.structures.len()),
        })
    }

    /// Checks the parameters without simulating.
    ///
    /// # Errors
    /// If one is out of range or NaN, or the field would be past the limit of 15 million.
    pub fn check(self) -> Result<Self, Error> {
        self.checked_labels()?;
        Ok(self)
    }

    /// Checks the parameters and gives the number of labels.
    fn checked_labels(&self) -> Result<usize, Input> {
        check_dims(self.field.len())?;
        self.field
            .iter()
            .try_for_each(|&side| Input::check_positive("a side of the field", side))?;
        let mut total = 0usize;
        for (pattern, centre) in &self.structures {
            Input::check_shape("coordinates of a centre", self.field.len(), centre.len())?;
            centre
                .iter()
                .try_for_each(|&v| Input::check("a centre", v, v.is_finite(), "finite"))?;
            let (molecules, width) = pattern.size();
            let usable = width >= 0.0 && width.is_finite();
            Input::check("a structure's sd or radius", width, usable, "finite and at least 0")?;
            total = total.saturating_add(molecules);
        }
        let (each, detected, extra) =
            (self.labels_per_molecule, self.detection_rate, self.false_rate);
        Input::check_positive("the number of labels on a molecule", each)?;
        Input::check(
            "the detection rate",
            detected,
            (0.0..=1.0).contains(&detected),
            "from 0 to 1",
        )?;
        Input::check(
            "the false rate",
            extra,
            extra >= 0.0 && extra.is_finite(),
            "finite and at least 0",
        )?;
        let labels = (each * total as f64).round();
        Input::check_limit("molecules", total, LIMIT)?;
        Input::check_limit("labels", labels as usize, LIMIT)?;
        Input::check_limit(
            "expected detections",
            (labels * detected * (1.0 + extra)) as usize,
            LIMIT,
        )?;
        Ok(labels as usize)
    }

    /// Each molecule's position, and its structure's index or `u32::MAX`.
    fn place_molecules(&self, rng: &mut Stream) -> Vec<(Point, u32)> {
        let mut placed = Vec::new();
        for ((pattern, centre), index) in self.structures.iter().zip(0..) {
            let centre = [0, 1, 2].map(|axis| centre.get(axis).copied().unwrap_or(0.0));
            let (molecules, phase) = (pattern.size().0, TAU * rng.random::<f64>());
            placed.extend((0..molecules).map(|i| match *pattern {
                Pattern::Uniform { .. } => (self.anywhere(rng), u32::MAX),
                Pattern::Gaussian { sd, .. } => (self.scatter(centre, sd, rng), index),
                Pattern::Ring { radius, .. } => {
                    let direction = even_direction(self.field.len(), i, molecules, phase);
                    ([0, 1, 2].map(|k| centre[k] + radius * direction[k]), index)
                }
            }));
        }
        placed
    }

    /// Frames have streams of their own, apart from those of the positions.
    fn clock(&self, number: usize) -> Stream {
        stream(self.seed, u64::MAX - number as u64)
    }

    /// The detected blinks of labels on random molecules.
    fn blink(
        &self,
        (molecules, starts): (&[(Point, u32)], &[i64]),
        labels: usize,
        rng: &mut Stream,
        clock: &mut Stream,
    ) -> Vec<Blink> {
        let mut blinks = Vec::with_capacity(labels);
        for _ in 0..labels {
            let (molecule, precision) =
                (rng.random_range(0..molecules.len() as u32), precision(rng));
            let mut frame = starts[molecule as usize] + clock.random_range(0..ACTIVE_FRAMES);
            while !rng.random_bool(BLEACHING) {
                let dark = std::iter::repeat_with(|| clock.random_bool(RETURNING));
                frame += 1 + dark.take_while(|returns| !returns).count() as i64;
                if !rng.random_bool(self.detection_rate) {
                    continue;
                }
                let at = self.scatter(molecules[molecule as usize].0, precision, rng);
                if self.field.iter().zip(at).all(|(&side, v)| (0.0..=side).contains(&v)) {
                    blinks.push(Blink { at, precision, molecule: Some(molecule), frame });
                }
            }
        }
        blinks
    }

    fn anywhere(&self, rng: &mut Stream) -> Point {
        [0, 1, 2].map(|axis| self.field.get(axis).map_or(0.0, |side| side * rng.random::<f64>()))
    }

    fn scatter(&self, mut at: Point, sd: f64, rng: &mut Stream) -> Point {
        at[..self.field.len()].iter_mut().for_each(|v| *v += sd * normal(rng));
        at
    }
}

fn precision(rng: &mut Stream) -> f64 {
    (LOG_PRECISION.0 + LOG_PRECISION.1 * normal(rng)).exp()
}

fn normal(rng: &mut Stream) -> f64 {
    rng.sample(StandardNormal)
}
