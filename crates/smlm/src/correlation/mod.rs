//! Whether a field is clustered at all: pair correlation and Ripley's L, against simulation.

mod envelope;
mod outline;
mod pairs;
mod trials;
mod window;

use persist_topo_core::{Column, Detections, Parameters, Progress, Table};
use persist_topo_kernels::stream;
use rand::seq::SliceRandom;
use rayon::prelude::*;

pub use self::envelope::Envelope;
use self::pairs::{BINS, Curve, Probes, Shells};
use self::trials::Trials;
use self::window::Window;
use crate::cloud::{Cloud, Point};
use crate::{Error, Input, Region};

const MIN_DETECTIONS: usize = 20;
const MAX_SIMULATIONS: usize = 100_000;
/// Random thinning leaves the correlation as it is, and bounds the work by these.
const MAX_POINTS: usize = 60_000;
const MAX_PAIRS_BY_CHANCE: f64 = 1e6;
const MAX_PAIRS: f64 = 1e8;

/// The pair correlation `g` and Ripley's `L - r` of a field, and a test of complete spatial
/// randomness.
///
/// Both are taken inside the imaged region, so that a cell with empty space around it does not look
/// clustered. Where there are frames, only pairs of an early and a late detection count, so that
/// a molecule's own blinks do not either.
///
/// ```
/// use persist_topo::smlm::{Correlation, Pattern, Simulation};
///
/// let is_clustered = |pattern| {
///     let field = Simulation::grid(pattern, 9, 2)?.run()?;
///     Correlation::new().run(&field.detections).map(|found| found.is_clustered())
/// };
/// assert!(is_clustered(Pattern::GAUSSIAN)? && !is_clustered(Pattern::UNIFORM)?);
/// # Ok::<(), persist_topo::smlm::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Correlation {
    max_radius: Option<f64>,
    simulations: usize,
    pub(crate) region: Option<Region>,
    seed: u64,
    progress: Progress,
}

impl Default for Correlation {
    fn default() -> Self {
        Self {
            max_radius: None,
            simulations: 99,
            region: None,
            seed: 0,
            progress: Progress::default(),
        }
    }
}

/// What a [`Correlation`] finds. Each list has an entry for each of 40 bins of distance.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct CorrelationResult {
    /// The end of each bin. The first starts at 0.
    pub radii: Vec<f64>,
    /// The pairs in each bin, over the number that random points would give.
    pub pair_correlation: Envelope,
    /// Ripley's `L - r` at each radius, which is near 0 for random points.
    pub l_minus_r: Envelope,
    /// The chance that `L - r` rises as far above its mean, at any radius, for random points.
    pub p_value: f64,
    /// The number of detections that were used: those in the region, or a random sample of them.
    pub detections: usize,
    /// The area in xy of the region that was used.
    pub area: f64,
    /// Whether only pairs of an early and a late detection were counted.
    pub blinks_discounted: bool,
    /// The settings by name.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub parameters: Parameters,
}

impl Correlation {
    /// The default: 99 simulations, in a region and up to a radius that suit the field.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the largest distance. By default about 100 detections would lie within it by chance, but
    /// it is between a fiftieth and a sixth of the region's width.
    pub fn max_radius(self, radius: f64) -> Self {
        Self { max_radius: Some(radius), ..self }
    }

    /// Sets the number of simulations. The smallest p-value is one over one more than this.
    pub fn simulations(self, simulations: usize) -> Self {
        Self { simulations, ..self }
    }

    /// States the imaged region, which is otherwise estimated from the detections.
    pub fn region(self, region: Region) -> Self {
        Self { region: Some(region), ..self }
    }

    /// Sets the seed. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Reports each simulation as it is done, and can cancel.
    pub fn progress(self, progress: Progress) -> Self {
        Self { progress, ..self }
    }

    /// Checks the parameters, so that a mistake can be reported before anything is read.
    ///
    /// # Errors
    /// If one is out of range or NaN.
    pub fn check(self) -> Result<Self, Error> {
        self.check_parameters()?;
        Ok(self)
    }

    fn check_parameters(&self) -> Result<(), Input> {
        let count = self.simulations;
        Input::check("the number of simulations", count as f64, count >= 19, "at least 19")?;
        Input::check_limit("simulations", count, MAX_SIMULATIONS)?;
        self.max_radius.map_or(Ok(()), |radius| Input::check_positive("the maximum radius", radius))
    }

    /// Measures one field.
    ///
    /// # Errors
    /// If a parameter is out of range, fewer than 20 detections lie in the region, they lie on a line
    /// or (in 3D) in one level plane, or the call is cancelled.
    pub fn run(&self, detections: &Detections) -> Result<CorrelationResult, Error> {
        self.check_parameters()?;
        detections.validate()?;
        let enough = |count: usize| {
            let name = "the number of detections in the region";
            Input::check(name, count as f64, count >= MIN_DETECTIONS, "at least 20")
        };
        enough(detections.len())?;
        let rng = &mut stream(self.seed, 0);
        let mut rows: Vec<u32> = (0..detections.len() as u32).collect();
        rows.shuffle(rng);
        let (mut cloud, dims) = (Cloud::default(), detections.dims());
        cloud.load(&detections.coordinates, &rows);
        let given = self.region.as_ref().map(|region| (region, cloud.origin, cloud.unit));
        let window = Window::new(&cloud.points, dims, given);
        let name = "the extent of the detections along some axis";
        Input::check(name, 0.0, window.has_extent(), "above 0")?;
        let inside = cloud.points.iter().copied().zip(rows).filter(|&(at, _)| window.contains(at));
        let (mut points, rows): (Vec<Point>, Vec<u32>) = inside.unzip();
        enough(points.len())?;
        let probes = Probes::new(&window, |at| window.contains(at), rng);
        Input::check(
            "the share of its bounding box that the region fills",
            0.0,
            probes.area > 1e-3 * window.box_area(),
            "above 0.001",
        )?;

        let width = probes.area.sqrt();
        let usual = (100.0 * probes.area / points.len() as f64 / std::f64::consts::PI).sqrt();
        let default = usual.clamp(width / 50.0, width / 6.0);
        let shells =
            Shells { dims, max_radius: self.max_radius.map_or(default, |r| r / cloud.unit) };
        if let Some(radius) = self.max_radius {
            let allowed =
                "at most half the width of the imaged region, and at least a billionth of it";
            Input::check(
                "the maximum radius",
                radius,
                (1e-9..=0.5).contains(&(shells.max_radius / width)),
                allowed,
            )?;
        }
        let chances = probes.chances(&window, |at| window.contains(at), shells);
        points.truncate(affordable(&points, shells, &chances));

        let frames = detections.frame.as_ref().map(|frame| {
            rows[..points.len()].iter().map(|&row| frame[row as usize]).collect::<Vec<_>>()
        });
        let trials = Trials::new(&window, shells, width, chances, points, frames.as_deref());
        let tracker = self.progress.start(self.simulations + 1);
        let trial = |number: usize| {
            let curve = trials.run(number > 0, &mut stream(self.seed, 1 + number as u64));
            tracker.advance(1).map(|()| curve)
        };
        let curves: Vec<Curve> =
            (0..=self.simulations).into_par_iter().map(trial).collect::<Result<_, _>>()?;
        let in_unit = |curve: &Curve| shells.l_minus_r(curve).map(|length| length * cloud.unit);
        let (l_minus_r, p_value) = Envelope::of(&curves.iter().map(in_unit).collect::<Vec<_>>());
        Ok(CorrelationResult {
            radii: (1..=BINS).map(|bin| shells.radius(bin) * cloud.unit).collect(),
            pair_correlation: Envelope::of(&curves).0,
            l_minus_r,
            p_value,
            detections: trials.detections(),
            area: probes.area * cloud.unit * cloud.unit,
            blinks_discounted: trials.discounts_blinks(),
            parameters: (Parameters::default().with("max_radius", self.max_radius))
                .with("simulations", self.simulations)
                .with("seed", self.seed),
        })
    }
}

/// How many of the shuffled points to keep. A pilot sample shows how crowded they are.
fn affordable(points: &[Point], shells: Shells, chances: &Curve) -> usize {
    let pilot = &points[..points.len().min(2000)];
    let close = shells.count(pilot, pilot).iter().sum::<f64>() / (pilot.len() as f64).powi(2);
    let limits = [MAX_PAIRS_BY_CHANCE / chances.iter().sum::<f64>(), MAX_PAIRS / close];
    (limits[0].min(limits[1]).sqrt() as usize).min(MAX_POINTS)
}

impl CorrelationResult {
    /// Whether `L - r` rises above its envelope: with 99 simulations, a test at the level 1%.
    pub fn is_clustered(&self) -> bool {
        self.l_minus_r.observed.iter().zip(&self.l_minus_r.high).any(|(own, high)| own > high)
    }

    /// The radius at which `L - r` is highest, if the field is clustered and it falls again.
    pub fn peak_radius(&self) -> Option<f64> {
        let curve = self.radii.iter().zip(&self.l_minus_r.observed);
        let (&radius, _) = curve.max_by(|a, b| a.1.total_cmp(b.1))?;
        (self.is_clustered() && Some(&radius) != self.radii.last()).then_some(radius)
    }

    /// `radius,g,g_low,g_high,l_minus_r,l_minus_r_low,l_minus_r_high` for each bin.
    ///
    /// # Panics
    /// If the public lists have been changed to disagree in length.
    pub fn to_table(&self) -> Table {
        let (g, l) = (&self.pair_correlation, &self.l_minus_r);
        let columns = [
            ("radius", &self.radii),
            ("g", &g.observed),
            ("g_low", &g.low),
            ("g_high", &g.high),
            ("l_minus_r", &l.observed),
            ("l_minus_r_low", &l.low),
            ("l_minus_r_high", &l.high),
        ];
        crate::columns::table(columns.map(|(name, values)| (name, Column::Float(values.clone()))))
    }
}
