//! Clusters with no parameter: the scale and the blinking are estimated from the field itself.

mod background;
mod calibrate;
mod component;
mod density;
mod depth;
mod evidence;
mod field;
mod fit;
mod gaussian;
mod grouping;
mod lone;
mod members;
mod mixture;
mod posterior;
mod prior;
mod profile;
mod shapes;

use persist_topo_core::{Detections, Progress, Tracker};
use persist_topo_kernels::median;
use persist_topo_tomato::Labels;

use self::field::{Field, half_span};
use self::fit::Fit;
use crate::fiducials::without_steady_spots;
use crate::{Clustering, Clusters, Error, Input};

/// The radius in bandwidths of the density's kernel.
const RADIUS: f64 = 1.5;

/// ToMATo that chooses its own scale, and keeps only what the background cannot explain.
///
/// It measures the width of the field's structures and how often a molecule is seen, models the
/// detections as Gaussians over an uneven background, and groups the Gaussians by the modes of the
/// density. A group is a cluster if molecules at random, blinking as these do, would rarely give it.
/// In a field of up to 100,000 detections that blink, Markov chains over the molecules themselves
/// then settle each detection, and add faint clusters where chance does not explain them.
/// They have a fixed seed, and nothing depends on the unit of length or the number of threads.
///
/// ```
/// use persist_topo::smlm::{Automatic, Clusterer, Pattern, Simulation};
///
/// let rings = Simulation::grid(Pattern::RING, 9, 2)?.run()?.detections;
/// assert_eq!(Clusterer::default().run(&rings)?.clusters.len(), 9);
///
/// let at_a_given_scale = Clusterer::Automatic(Automatic::default().radius(40.0));
/// let random = Simulation::grid(Pattern::UNIFORM, 25, 2)?.run()?.detections;
/// assert!(at_a_given_scale.run(&random)?.estimates.unwrap().looks_random);
/// # Ok::<(), persist_topo::smlm::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[must_use]
pub struct Automatic {
    pub(crate) radius: Option<f64>,
    pub(crate) blinks: Option<f64>,
}

/// What [`Automatic`] worked with in one field. Given its radius and blinks, it finds the same clusters.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Estimates {
    /// The scale, about half the width of the field's structures.
    pub radius: f64,
    /// The mean detections of a molecule in the background. It is 1 if none blinks.
    pub blinks: f64,
    /// Whether molecules at random explain the whole field, which then has no clusters.
    pub looks_random: bool,
}

/// The two numbers that a fit rests on, in a [`Field`]'s frame.
#[derive(Debug, Clone, Copy)]
struct Scale {
    /// The standard deviation of the density's kernel.
    bandwidth: f64,
    /// The variance of a count of background detections over its mean.
    dispersion: f64,
}

impl Scale {
    /// The mean detections of a molecule.
    fn blinks(self) -> f64 {
        self.dispersion.midpoint(1.0)
    }
}

impl Automatic {
    /// Sets the scale, about half the width of the structures.
    pub fn radius(self, radius: f64) -> Self {
        Self { radius: Some(radius), ..self }
    }

    /// Sets the mean number of detections of one molecule, such as from a sparsely labelled control.
    pub fn blinks(self, blinks: f64) -> Self {
        Self { blinks: Some(blinks), ..self }
    }

    /// Checks the parameters.
    ///
    /// # Errors
    /// If the radius is not positive and finite, or the blinks are not from 1 to a million.
    pub fn check(self) -> Result<Self, Error> {
        self.radius.map_or(Ok(()), |radius| Input::check_positive("the radius", radius))?;
        let blinks = self.blinks.unwrap_or(1.0);
        let usable = (1.0..=1e6).contains(&blinks);
        Input::check("the number of blinks", blinks, usable, "from 1 to a million")?;
        Ok(self)
    }

    /// This with one radius for several fields: the median of their own, leaving out the fields that
    /// look random unless all do. Blinking, like the background, is still measured in each.
    pub fn shared_by(self, fields: &[Estimates]) -> Self {
        let all_random = fields.iter().all(|field| field.looks_random);
        let voters = fields.iter().filter(|field| all_random || !field.looks_random);
        let mut radii: Vec<f64> = voters.map(|field| field.radius).collect();
        if radii.is_empty() { self } else { self.radius(median(&mut radii)) }
    }

    /// Clusters valid detections.
    pub(crate) fn run(
        self,
        detections: &Detections,
        progress: &Progress,
    ) -> Result<Clustering, Error> {
        let is_open = self.radius.is_none() || self.blinks.is_none();
        // A few markers can hold most of the detections, and would set the scale.
        if let Some(rest) = is_open.then(|| without_steady_spots(detections)).flatten()
            && let Some(chosen) = self.run_all(&rest, progress)?.estimates
        {
            let mut found =
                self.radius(chosen.radius).blinks(chosen.blinks).run_all(detections, progress)?;
            found.estimates = Some(chosen);
            return Ok(found);
        }
        self.run_all(detections, progress)
    }

    fn run_all(self, detections: &Detections, progress: &Progress) -> Result<Clustering, Error> {
        let tracker = progress.start(fit::STAGES + 1);
        let has_depth = || {
            let [low, _, high] = half_span(&detections.coordinates, 2);
            low < high
        };
        if detections.dims() == 3 && has_depth() {
            self.run_in::<3>(detections, &tracker)
        } else {
            self.run_in::<2>(detections, &tracker)
        }
    }

    fn run_in<const D: usize>(
        self,
        detections: &Detections,
        tracker: &Tracker,
    ) -> Result<Clustering, Error> {
        let field = Field::<D>::new(&detections.coordinates);
        let bandwidth = |radius: f64| (radius / field.unit / RADIUS).clamp(1e-9, 1e3);
        let dispersion = |blinks: f64| 2.0 * blinks - 1.0;
        let chosen = calibrate::scale(
            &field,
            detections.frame.as_deref(),
            self.radius.map(bandwidth),
            self.blinks.map(dispersion),
            tracker,
        )?;
        tracker.advance(1)?;

        // Going through the reported numbers makes a run with them given the same to the last bit.
        let own_radius =
            (RADIUS * chosen.bandwidth * field.unit).clamp(f64::MIN_POSITIVE, f64::MAX);
        let radius = self.radius.unwrap_or(own_radius);
        let blinks = self.blinks.unwrap_or(chosen.blinks());
        let scale = Scale { bandwidth: bandwidth(radius), dispersion: dispersion(blinks) };
        let fit = Fit::new(&field, scale, &|| Ok(tracker.advance(1)?))?;
        let (density, diagram) = (fit.density_by_row(), fit.diagram());
        let clusters = fit.clusters(tracker)?;

        let mut codes = vec![u32::MAX; field.len()];
        for (slots, code) in clusters.iter().zip(0..) {
            slots.iter().for_each(|&slot| codes[field.tree.rows[slot as usize] as usize] = code);
        }
        let mut clusters = Clusters::from(Labels::from_codes(&codes, clusters.len()));
        if field.sides()[0] < lone::MAX_WIDTH * scale.bandwidth {
            clusters = lone::as_one_ring(detections, clusters)?;
        }
        let looks_random = clusters.is_empty();
        Ok(Clustering {
            clusters,
            density: Some(density),
            diagram: Some(diagram),
            threshold: None,
            estimates: Some(Estimates { radius, blinks, looks_random }),
        })
    }
}
