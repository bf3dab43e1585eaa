//! How the number of neighbours grows with distance, and what that says of scale and blinking.

use persist_topo_kernels::kd_tree::{Bounds, KdTree, distance2};
use persist_topo_kernels::median;
use rayon::prelude::*;

use super::depth::Depth;
use super::evidence::evidence;
use super::field::Field;

/// The number of radii. They double every four steps, up to 4, which is twice a field's width.
const STEPS: usize = 88;
/// The bits of a squared distance that are dropped to leave its step: all but the exponent and one.
const SHIFT: u32 = 51;
const FIRST: u64 = (16f64.to_bits() >> SHIFT) - STEPS as u64 + 1;
/// The most detections whose neighbours are counted.
const SAMPLE: usize = 2000;

/// A ball stands out if it has this many times the count of its surroundings, and this evidence.
/// That count is raised by this many molecules, so that an empty shell does not prove too much.
const MIN_RATIO: f64 = 1.5;
const MIN_EVIDENCE: f64 = 2.0;
const PSEUDOCOUNT: f64 = 0.3;
/// No detection has more contrast than this, and no structure more say than this many detections.
const MAX_CONTRAST: f64 = 5.0;
const MAX_SAY: f64 = 500.0;
/// The least mean contrast that shows a scale, and that which does if it is of one large structure.
const MIN_PEAK: f64 = 0.002;
const MIN_LONE_PEAK: f64 = 0.05;
/// Chance alone can give a mean contrast of up to this much.
const CHANCE_PEAK: f64 = 0.03;
/// A lone structure is narrower than this, where the field is 2 wide. A wider one is a cell.
const MAX_LONE_WIDTH: f64 = 0.3;
/// A wider peak wins if it has this share of the highest: it is the whole, and the other its parts.
const WIDER_PEAK: f64 = 0.65;
/// With no peak, the width is the radius at which the median detection has this many molecules near.
const FALLBACK_NEIGHBOURS: f64 = 5.0;
/// Blinking needs an excess of this many standard errors, or of the second if it is of fewer siblings
/// than the third, as clusters that were missed give too. It also needs this many molecules to show it.
const MIN_BLINK_SCORE: f64 = 2.5;
const MIN_FAINT_BLINK_SCORE: f64 = 4.5;
const FAINT_SIBLINGS: f64 = 0.25;
const MIN_MOLECULES: f64 = 15.0;

fn radius(step: usize) -> f64 {
    f64::from_bits((FIRST + step as u64) << SHIFT).sqrt()
}

/// The first step whose radius is beyond a distance, or `STEPS` if none is.
#[inline]
fn step_of(distance2: f64) -> usize {
    (((distance2.to_bits() >> SHIFT) + 1).saturating_sub(FIRST) as usize).min(STEPS)
}

/// One detection's surroundings, at each radius.
struct Profile {
    /// The other detections in the ball.
    neighbours: [f64; STEPS],
    /// The ball's area or volume within the field, weighted by the density along z.
    volume: [f64; STEPS],
}

impl Profile {
    fn new<const D: usize>(field: &Field<D>, depth: &Depth<D>, at: &[f64; D]) -> Self {
        let mut shells = [0.0; STEPS + 1];
        count_shells(&field.tree, 0, at, &mut shells);
        let mut total = -1.0;
        let neighbours = std::array::from_fn(|step| {
            total += shells[step];
            total
        });
        let volume = |radius| field.ball_volume(at, radius) * depth.in_ball(at, radius);
        Self { neighbours, volume: std::array::from_fn(|step| volume(radius(step))) }
    }

    /// The neighbours that the ball would hold at the density of the shell `width` steps around it.
    fn expected(&self, step: usize, width: usize) -> f64 {
        let shell = self.volume[step + width] - self.volume[step];
        let around = self.neighbours[step + width] - self.neighbours[step];
        if shell > 0.0 { around * self.volume[step] / shell } else { 0.0 }
    }
}

/// Counts a node's points by their step. One that is small for its distance is spread evenly over
/// the steps that it spans, so the work grows only with the logarithm of the number of points.
fn count_shells<const D: usize>(tree: &KdTree<D>, node: usize, at: &[f64; D], shells: &mut [f64]) {
    let here = &tree.nodes[node];
    let point = Bounds { low: *at, high: *at };
    let (near, far) = (step_of(here.bounds.distance2(at)), step_of(here.bounds.farthest2(&point)));
    if near == far {
        shells[near] += here.size() as f64;
    } else if far - near <= 4 && here.size() > 64 {
        let stride = here.size() / 16;
        let sample = tree.points[here.slots()].iter().skip(stride / 2).step_by(stride);
        let weight = here.size() as f64 / sample.len() as f64;
        sample.for_each(|other| shells[step_of(distance2(at, other))] += weight);
    } else if let Some(children) = tree.children(node) {
        children.into_iter().for_each(|child| count_shells(tree, child, at, shells));
    } else {
        tree.points[here.slots()].iter().for_each(|p| shells[step_of(distance2(at, p))] += 1.0);
    }
}

/// The profiles of an even sample of some of a field's detections.
pub(super) struct Profiles {
    sample: Vec<Profile>,
    detections: f64,
    mean_density: f64,
}

impl Profiles {
    pub(super) fn new<const D: usize>(field: &Field<D>, centres: &[[f64; D]]) -> Self {
        let sample = centres.par_iter().step_by(centres.len().div_ceil(SAMPLE).max(1));
        let depth = Depth::new(&field.tree.points, |_| 1.0, &field.bounds);
        let detections = field.len() as f64;
        Self {
            sample: sample.map(|at| Profile::new(field, &depth, at)).collect(),
            detections,
            mean_density: detections / field.sides().iter().product::<f64>(),
        }
    }

    fn mean(&self, value: impl Fn(&Profile) -> f64) -> f64 {
        self.sample.iter().map(value).sum::<f64>() / self.sample.len().max(1) as f64
    }

    /// At each step, how far a detection's ball stands out from its surroundings: the gain in log
    /// likelihood for each detection in it.
    fn contrasts(&self, profile: &Profile, dispersion: f64, max_lone_width: f64) -> [f64; STEPS] {
        let mut contrasts = [0.0; STEPS];
        for (step, contrast) in contrasts[..STEPS - 4].iter_mut().enumerate() {
            // Detections at the very same place show only that coordinates were rounded.
            let count = profile.neighbours[step] - profile.neighbours[0];
            let even = self.mean_density * profile.volume[step];
            let expected = profile.expected(step, 2).max(even) + PSEUDOCOUNT * dispersion;
            if count > MIN_RATIO * expected {
                let sure = (1.0 - MIN_EVIDENCE / evidence(count, expected, dispersion)).max(0.0);
                *contrast = sure * (evidence(count, expected, 1.0) / count).min(MAX_CONTRAST);
            }
        }
        // A ball with this many is a cell or a fiducial, and so are those on the slope up to it.
        let max_count = (self.detections / 10.0).clamp(1000.0, 5000.0);
        let mut above = 0.0;
        for (step, contrast) in contrasts.iter_mut().enumerate().rev() {
            let is_region = profile.neighbours[step] > max_count && radius(step) > max_lone_width;
            above = if is_region || *contrast < above { std::mem::take(contrast) } else { 0.0 };
        }
        contrasts
    }

    /// The mean contrast at each step. Unless lone structures count, it is less what one structure
    /// gives, so that a chance clump or a group of clusters loses.
    fn curve(&self, dispersion: f64, lone: bool) -> [f64; STEPS] {
        let max_lone_width = if lone { MAX_LONE_WIDTH } else { 0.0 };
        let contrasts =
            self.sample.par_iter().map(|p| self.contrasts(p, dispersion, max_lone_width));
        let contrasts: Vec<_> = contrasts.collect();
        std::array::from_fn(|step| {
            let (mut total, mut weighted) = (0.0, 0.0);
            for (profile, contrasts) in self.sample.iter().zip(&contrasts) {
                let count = profile.neighbours[step].max(1.0);
                let contrast = contrasts[step] * (MAX_SAY / count).min(1.0);
                total += contrast;
                weighted += contrast * contrast * count;
            }
            let mean = total / self.sample.len().max(1) as f64;
            if lone || total == 0.0 {
                mean
            } else {
                (mean - weighted / total / self.detections).max(0.15 * mean)
            }
        })
    }

    /// The width of the field's structures: the radius at which a ball about one of their
    /// detections holds them whole, and little else.
    pub(super) fn structure_width(&self, dispersion: f64) -> f64 {
        let [many, lone] = [false, true].map(|lone| self.curve(dispersion, lone));
        let [top, lone_top] = [many, lone].map(|curve| curve.into_iter().fold(0.0, f64::max));
        let of_many = (top > MIN_PEAK).then(|| peak_radius(&many));
        let of_lone = (lone_top > MIN_LONE_PEAK && top < CHANCE_PEAK).then(|| peak_radius(&lone));
        // A narrow structure is found at a wide scale, but not the other way round.
        if let Some(width) = of_many.into_iter().chain(of_lone).reduce(f64::max) {
            return width;
        }
        let has_enough = |&step: &usize| {
            let mut counts: Vec<f64> = self.sample.iter().map(|p| p.neighbours[step]).collect();
            median(&mut counts) >= FALLBACK_NEIGHBOURS * dispersion
        };
        radius((0..STEPS).find(has_enough).unwrap_or(STEPS - 1))
    }

    /// The mean number of other detections from a detection's own molecule, if these are molecules
    /// at random whose blinks lie within about `max_radius`. It is 0 unless it is significant.
    pub(super) fn siblings(&self, max_radius: f64) -> f64 {
        let expected = |step: usize| self.mean(|p| p.expected(step, 3));
        let excess = |step: usize| self.mean(|p| p.neighbours[step]) - expected(step);
        let clarity = |step: usize| (step, excess(step) / (expected(step) + 0.5).sqrt());
        let steps = 0..=step_of(max_radius * max_radius).min(STEPS - 8);
        let (clearest, _) =
            steps.map(clarity).max_by(|a, b| a.1.total_cmp(&b.1)).expect("there is a step");
        // The clearest radius holds about two thirds of the siblings, and three steps more the rest.
        let siblings = (clearest..=clearest + 3).map(excess).fold(0.0, f64::max);
        // Each pair is counted from both ends, and the shell is uncertain too.
        let sampled = self.sample.len() as f64;
        let error = (2.5 * (expected(clearest) + 2.0 / sampled) / sampled).sqrt();
        let min_score =
            if siblings < FAINT_SIBLINGS { MIN_FAINT_BLINK_SCORE } else { MIN_BLINK_SCORE };
        let is_clear = excess(clearest) > min_score * error;
        if is_clear && self.detections >= MIN_MOLECULES * siblings { siblings } else { 0.0 }
    }
}

/// The radius of a curve's highest peak, or of one that is a little wider and nearly as high.
fn peak_radius(curve: &[f64; STEPS]) -> f64 {
    let highest =
        (0..STEPS).max_by(|&a, &b| curve[a].total_cmp(&curve[b])).expect("there is a step");
    let is_peak = |&step: &usize| {
        curve[step] >= curve[step - 1].max(curve[step + 1]).max(WIDER_PEAK * curve[highest])
    };
    let peak = (highest + 1..STEPS - 1).take(6).rfind(is_peak).unwrap_or(highest);
    // The centroid of the peak's top is steadier than its highest step.
    let above = |step: usize| (curve[step] - 0.8 * curve[peak], radius(step).ln());
    let left = (0..peak).rev().take(3).map(above).take_while(|step| step.0 > 0.0);
    let right = (peak..STEPS).take(4).map(above).take_while(|step| step.0 > 0.0);
    let (weight, sum) =
        left.chain(right).fold((0.0, 0.0), |all, step| (all.0 + step.0, all.1 + step.0 * step.1));
    (sum / weight).exp()
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;
    use persist_topo_kernels::stream;
    use rand::RngExt;

    use super::*;

    #[test]
    fn neighbours_are_counted_exactly_nearby_and_closely_far_away() {
        let mut rng = stream(1, 0);
        let field = Field::<2>::new(&Array2::from_shape_fn((20_000, 2), |_| rng.random::<f64>()));
        let depth = Depth::new(&field.tree.points, |_| 1.0, &field.bounds);
        for at in field.tree.points.iter().step_by(2000) {
            let profile = Profile::new(&field, &depth, at);
            for step in 0..STEPS {
                let within = |other: &&[f64; 2]| distance2(at, other) < radius(step).powi(2);
                let exact = field.tree.points.iter().filter(within).count() as f64 - 1.0;
                let tolerance = if exact < 30.0 { 0.0 } else { 0.1 * exact };
                assert!((profile.neighbours[step] - exact).abs() <= tolerance, "{step}");
            }
        }
    }
}
