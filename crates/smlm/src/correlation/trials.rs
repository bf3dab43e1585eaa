//! The observed pair correlation, and simulated ones that have no clusters.

use persist_topo_kernels::{Stream, quantile};
use rand::RngExt;

use super::pairs::{Curve, Probes, Shells};
use super::window::Window;
use crate::cloud::{Point, minus};

/// The early and the late detections are those before and after these quantiles of the frames. The
/// gap is for molecules that are blinking at the turn.
const HALVES: [f64; 2] = [0.45, 0.55];
const MIN_DETECTIONS_PER_HALF: usize = 8;

pub(super) struct Trials<'a> {
    window: &'a Window<'a>,
    shells: Shells,
    width: f64,
    chances: Curve,
    points: Points,
}

enum Points {
    /// Simulations spread as many points at random.
    All(Vec<Point>),
    /// Simulations shift the late detections against the early, which keeps each molecule's blinks
    /// together, and with them the variance that they add.
    Halves([Vec<Point>; 2]),
}

impl<'a> Trials<'a> {
    pub(super) fn new(
        window: &'a Window<'a>,
        shells: Shells,
        width: f64,
        chances: Curve,
        points: Vec<Point>,
        frames: Option<&[i64]>,
    ) -> Self {
        let halves = frames.map(|frames| halves(&points, frames)).filter(|[early, late]| {
            // Halves of a scan, or of a table that numbers its rows, cover different ground.
            let expected = chances.iter().sum::<f64>() * early.len() as f64 * late.len() as f64;
            early.len().min(late.len()) >= MIN_DETECTIONS_PER_HALF
                && shells.count(early, late).iter().sum::<f64>() >= 0.25 * expected
        });
        Self {
            window,
            shells,
            width,
            chances,
            points: halves.map_or(Points::All(points), Points::Halves),
        }
    }

    pub(super) fn discounts_blinks(&self) -> bool {
        matches!(self.points, Points::Halves(_))
    }

    pub(super) fn detections(&self) -> usize {
        match &self.points {
            Points::All(points) => points.len(),
            Points::Halves([early, late]) => early.len() + late.len(),
        }
    }

    /// The pair correlation of the field, or of a simulation.
    pub(super) fn run(&self, is_simulated: bool, rng: &mut Stream) -> Curve {
        match &self.points {
            Points::All(observed) => {
                let proposals = std::iter::repeat_with(|| self.window.point(rng.random()));
                let inside = proposals.filter(|&at| self.window.contains(at));
                let random = is_simulated.then(|| inside.take(observed.len()).collect());
                let points: &Vec<_> = random.as_ref().unwrap_or(observed);
                let pairs = points.len() as f64 * (points.len() - 1) as f64;
                ratio(self.shells.count(points, points), pairs, &self.chances)
            }
            Points::Halves(halves) => {
                // A shift that leaves little overlap is tried again, shorter.
                let mut reach = if is_simulated { self.width / 3.0 } else { 0.0 };
                loop {
                    let (angle, length) = (rng.random::<f64>(), rng.random_range(0.25..1.0_f64));
                    let (sin, cos) = (std::f64::consts::TAU * angle).sin_cos();
                    let shift = [cos, sin, 0.0].map(|part| part * reach * length.sqrt());
                    if let Some(curve) = self.shifted(halves, shift, rng) {
                        return curve;
                    }
                    reach = if reach > 1e-3 * self.width { 0.9 * reach } else { 0.0 };
                }
            }
        }
    }

    /// The cross-correlation where the window overlaps its shifted copy, if enough of it does.
    fn shifted(
        &self,
        [early, late]: &[Vec<Point>; 2],
        shift: Point,
        rng: &mut Stream,
    ) -> Option<Curve> {
        let contains =
            |at: Point| self.window.contains(at) && self.window.contains(minus(at, shift));
        let from: Vec<_> = early.iter().copied().filter(|&at| contains(at)).collect();
        let moved = late.iter().map(|at| [0, 1, 2].map(|k| at[k] + shift[k]));
        let to: Vec<_> = moved.filter(|&at| contains(at)).collect();
        if 3 * from.len() < early.len() || 3 * to.len() < late.len() {
            return None;
        }
        let chances =
            Probes::new(self.window, contains, rng).chances(self.window, contains, self.shells);
        Some(ratio(self.shells.count(&from, &to), from.len() as f64 * to.len() as f64, &chances))
    }
}

fn ratio(counts: Curve, pairs: f64, chances: &Curve) -> Curve {
    std::array::from_fn(|bin| counts[bin] / (pairs * chances[bin]))
}

fn halves(points: &[Point], frames: &[i64]) -> [Vec<Point>; 2] {
    let mut times: Vec<f64> = frames.iter().map(|&frame| frame as f64).collect();
    let [before, after] = HALVES.map(|share| quantile(&mut times, share));
    let during = |is_wanted: &dyn Fn(f64) -> bool| {
        let timed = points.iter().zip(frames);
        timed.filter(|&(_, &frame)| is_wanted(frame as f64)).map(|(&at, _)| at).collect()
    };
    [during(&|time| time < before), during(&|time| time > after)]
}
