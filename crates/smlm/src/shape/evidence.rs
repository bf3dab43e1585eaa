//! One cluster's evidence of being hollow.

use persist_topo_core::Detections;
use persist_topo_kernels::median;

use super::calls::RingFit;
use super::profiles::Profiles;
use super::sphere::Sphere;
use super::view::{Spread, View};
use super::wall::Wall;
use crate::cloud::{Cloud, Point};

pub(super) const MIN_DETECTIONS: usize = 8;

/// An estimate of the overdispersion below this is luck.
const MIN_OVERDISPERSION: f64 = 0.9;
/// No cluster counts for more independent detections than this, since the profiles are only models.
const MAX_EFFECTIVE_DETECTIONS: f64 = 400.0;
/// A score of at most this is evidence of a filled cluster.
const FILLED_SCORE: f64 = -1.0;
/// With more strays than this, what looks filled may be one bright clump of something larger.
const MAX_FILLED_STRAYS: f64 = 0.15;
/// A cluster whose variance is under this many times that of the localisation error could be a ring
/// too small to resolve: one whose radius is under 2.5 times the error.
const MIN_RESOLVED_VARIANCE: f64 = 4.0;
/// A cluster is also seen as an ellipse if its axes differ by this factor.
const MIN_ASPECT: f64 = 1.25;
/// A cluster is too flat for a shell if its least variance is under this share of its lateral one.
const MIN_SHELL_VARIANCE: f64 = 0.25;
/// One of ring and shell fits far better if its score is this many times the other's.
const DECISIVE_RATIO: f64 = 1.5;
/// An oval is taken for a tilted circle unless its score is this many times higher.
const TILT_RATIO: f64 = 4.0;

/// How a view is fitted, and what it pays for its freedom to fit noise.
#[derive(Clone, Copy)]
struct Model {
    /// The distance from the wall, in radii, beyond which the fit takes every point for a stray.
    reach: f64,
    /// The clumps that the fit uses up. Any three lie on a circle.
    clumps: f64,
    /// Multiplies the score. Clumps mimic a shell less readily than a ring.
    gain: f64,
    /// Taken from the score, so that all of a cluster's views together keep the level.
    penalty: f64,
}

// Gains and penalties are set by simulating filled clusters, as the `shape_accuracy` example does.
const CIRCLE: Model = Model { reach: f64::INFINITY, clumps: 3.0, gain: 1.0, penalty: 0.0 };
const ELLIPSE: Model = Model { clumps: 5.0, penalty: 1.8, ..CIRCLE };
/// For a ring with a clump beside it, which would otherwise be taken into a wide wall.
const TRIMMED_CIRCLE: Model = Model { reach: 0.7, clumps: 5.0, penalty: 1.8, ..CIRCLE };
const LEVEL_CIRCLE: Model = Model { penalty: 0.8, ..CIRCLE };
const TILTED_CIRCLE: Model = Model { clumps: 5.0, penalty: 2.0, ..CIRCLE };
const SPHERE: Model = Model { clumps: 4.0, gain: 1.2, ..CIRCLE };

#[derive(Clone, Copy)]
pub(super) struct Evidence {
    pub(super) p: f64,
    /// The sphere if the cluster may be a shell, or else the circle that looks most hollow.
    pub(super) fit: RingFit,
    pub(super) is_filled: bool,
}

/// One view's fit.
#[derive(Clone, Copy)]
struct Trial {
    view: View,
    sphere: Sphere,
    /// The log-likelihood ratio of hollow to filled, in independent detections.
    score: f64,
    penalty: f64,
}

impl Trial {
    fn net_score(&self) -> f64 {
        self.score - self.penalty
    }
}

/// Scratch space for one cluster after another.
#[derive(Default)]
pub(super) struct Examiner {
    cloud: Cloud,
    projected: Vec<Point>,
    wall: Wall,
    values: Vec<f64>,
}

impl Examiner {
    /// Gives nothing if the detections are too few, or most of them coincide.
    pub(super) fn examine(&mut self, detections: &Detections, rows: &[u32]) -> Option<Evidence> {
        if rows.len() < MIN_DETECTIONS {
            return None;
        }
        self.cloud.load(&detections.coordinates, rows);
        let spread = Spread::new(&self.cloud.points, &mut self.values);
        let [level, oval, tilted, trimmed, shell] =
            views(&spread, detections.dims()).map(|view| self.fit(view?));
        let rings = [level, oval, tilted].into_iter().flatten();
        let worst_ring = rings.clone().map(|trial| trial.score).fold(f64::INFINITY, f64::min);
        let ring = rings.chain(trimmed).max_by(|a, b| a.net_score().total_cmp(&b.net_score()))?;
        let is_oval = ring.view.aspect() > 1.0;
        let (best, score) = match shell.filter(|shell| self.is_shell(shell, &ring)) {
            Some(shell) => (shell, shell.net_score().max(ring.net_score())),
            // A tilted ring looks oval from above, but has its true radius in its own plane.
            None => (
                tilted
                    .filter(|tilted| is_oval && tilted.score > ring.score / TILT_RATIO)
                    .unwrap_or(ring),
                ring.net_score(),
            ),
        };

        let (fit, is_surrounded) = self.measure(&best);
        let score = if is_surrounded { score } else { score.min(0.0) };
        let is_filled = score < 0.0
            && shell.map_or(worst_ring, |shell| shell.score) <= FILLED_SCORE
            && spread.stray_share <= MAX_FILLED_STRAYS
            && self.is_resolved(detections, rows, &spread);
        Some(Evidence { p: p_value(score), fit, is_filled })
    }

    fn project(&mut self, view: &View) {
        self.projected.clear();
        self.projected.extend(self.cloud.points.iter().map(|&point| view.project(point)));
    }

    fn fit(&mut self, (view, model): (View, Model)) -> Option<Trial> {
        self.project(&view);
        let sphere = Sphere::fit(&self.projected, view.dims, model.reach, &mut self.values)?;
        self.wall.load(&self.projected, &sphere, view.dims);
        let clumping = self.wall.clumping();
        let model_error = self.projected.len() as f64 / MAX_EFFECTIVE_DETECTIONS;
        let overdispersion = clumping.overdispersion.max(MIN_OVERDISPERSION).max(model_error);
        let factor = model.gain * (1.0 - model.clumps / clumping.clumps).max(0.0);
        let score =
            factor * Profiles::of(view.dims).log_ratio(self.wall.distances()) / overdispersion;
        score.is_finite().then_some(Trial { view, sphere, score, penalty: model.penalty })
    }

    /// A sphere fits a ring too, and a shell's projection is a little hollow. Unless one fits far
    /// better, a wall on the ring's axis tells them apart.
    fn is_shell(&mut self, shell: &Trial, ring: &Trial) -> bool {
        if shell.score <= (ring.score / DECISIVE_RATIO).max(0.0) {
            return false;
        }
        self.project(&shell.view);
        self.wall.load(&self.projected, &shell.sphere, shell.view.dims);
        shell.score > DECISIVE_RATIO * ring.score || self.wall.has_poles(ring.view.axes[2])
    }

    /// The fit in the input's frame, and whether the wall surrounds its centre.
    fn measure(&mut self, Trial { view, sphere, .. }: &Trial) -> (RingFit, bool) {
        self.project(view);
        self.wall.load(&self.projected, sphere, view.dims);
        let (coverage, is_surrounded) = self.wall.coverage();
        let (radius, width) = Sphere::wall_moments(self.wall.distances(), &mut self.values);
        let (centre, Cloud { origin, unit, .. }) = (view.restore(sphere.centre), &self.cloud);
        let fit = RingFit {
            centre: [0, 1, 2].map(|k| origin[k] + unit * centre[k]),
            normal: (view.dims == 2).then_some(view.axes[2]),
            radius: radius * sphere.radius * unit,
            wall_width: width * sphere.radius * unit,
            coverage,
        };
        (fit, is_surrounded)
    }

    /// Whether a hollow body of the cluster's size would show through the localisation error.
    fn is_resolved(&mut self, detections: &Detections, rows: &[u32], spread: &Spread) -> bool {
        let lateral = detections.uncertainty.as_ref().map_or(0.0, |uncertainty| {
            self.values.clear();
            self.values.extend(rows.iter().map(|&row| uncertainty[row as usize]));
            median(&mut self.values) / self.cloud.unit
        });
        // The extra noise in z is shared among the three axes.
        let error = lateral * lateral + spread.axial_excess() / 3.0;
        spread.lateral_variance() >= MIN_RESOLVED_VARIANCE * error
    }
}

/// A circle in x and y, an ellipse there, a circle in the principal plane, a trimmed circle, and a sphere.
fn views(spread: &Spread, dims: usize) -> [Option<(View, Model)>; 5] {
    let (level, oval) = (spread.lateral(), spread.whitened());
    let oval = (oval.aspect() >= MIN_ASPECT).then_some((oval, ELLIPSE));
    let trimmed = Some((level, TRIMMED_CIRCLE));
    if dims == 2 {
        return [Some((level, CIRCLE)), oval, None, trimmed, None];
    }
    let tilted = spread.principal_plane();
    let is_thick =
        spread.variance(tilted.axes[2]) >= MIN_SHELL_VARIANCE * spread.lateral_variance();
    let shell = is_thick.then(|| (spread.spatial(), SPHERE));
    [Some((level, LEVEL_CIRCLE)), oval, Some((tilted, TILTED_CIRCLE)), trimmed, shell]
}

/// A log-likelihood ratio exceeds s with a chance that falls as exp(-s). For the filled clusters that
/// look most hollow, flat discs of a few tens of molecules, simulation puts its median near 0.
fn p_value(score: f64) -> f64 {
    let tail = 0.5 * (-score.abs()).exp();
    if score > 0.0 { tail } else { 1.0 - tail }
}
