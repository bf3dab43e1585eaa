//! Holes and voids of each cluster, and the weighted bootstrap that tests them.

use std::cmp::Reverse;

use ndarray::Array2;
use persist_topo_core::{Detections, Parameters, Progress};
use persist_topo_kernels::{Stream, stream};
use persist_topo_rips::{Rips, Space};
use rand_distr::Distribution;
use rand_distr::weighted::WeightedAliasIndex;
use rayon::prelude::*;

use crate::cloud::Cloud;
use crate::{Agreements, Clusters, Configuration, Error, Input, Shape, Skipped, Topology, Vote};

/// The default persistence, in nanometres.
const DEFAULT_PERSISTENCE: f64 = 15.0;

const MOST_REPLICATES: usize = 1_000_000;

/// The fewest points that can enclose a hole.
const FEWEST_FOR_A_HOLE: usize = 4;

/// Replicates are drawn this many at a time, which bounds the memory of their masks.
const BATCH: usize = 128;

/// Counts each cluster's holes and voids, in all its detections and in resamples of them.
///
/// A replicate draws as many detections as the cluster has, with replacement. The most precise
/// detection is ten times as likely to be drawn as the least precise (Pike et al. 2020). Each cluster
/// has its own random stream, so the result is the same on any number of threads and whichever other
/// clusters are present.
///
/// ```
/// use ndarray::Array2;
/// use persist_topo_core::Detections;
/// use persist_topo_smlm::{Basis, Clusterer, Consensus};
///
/// let ring = Array2::from_shape_fn((60, 2), |(i, axis)| {
///     50.0 * (i as f64 * 6.0 + axis as f64 * 90.0).to_radians().cos()
/// });
/// let detections = Detections::new(ring.view())?;
/// let clusters = Clusterer::Components { radius: 10.0 }.run(&detections)?.clusters;
/// let topology = Consensus::new(15.0).seed(1).run(&detections, &clusters)?;
/// let shape = topology.shapes[0].as_ref().unwrap();
/// assert_eq!(shape.configuration(Basis::Confident).unwrap().holes, 1);
/// # Ok::<(), persist_topo_smlm::Error>(())
/// ```
#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[must_use]
pub struct Consensus {
    persistence: Option<f64>,
    max_dim: Option<usize>,
    max_scale: Option<f64>,
    replicates: usize,
    weighting: f64,
    max_points: usize,
    seed: u64,
    #[cfg_attr(feature = "serde", serde(skip))]
    progress: Progress,
}

/// A persistence of 15 nm. The run fails if that is more than most clusters' diameters, since the
/// coordinates are then unlikely to be in nanometres.
impl Default for Consensus {
    fn default() -> Self {
        Self {
            persistence: None,
            max_dim: None,
            max_scale: None,
            replicates: 100,
            weighting: std::f64::consts::LN_10,
            max_points: Self::DEFAULT_MAX_POINTS,
            seed: 0,
            progress: Progress::default(),
        }
    }
}

impl Consensus {
    /// By default, a cluster with more detections than this is skipped.
    pub const DEFAULT_MAX_POINTS: usize = 5_000;

    /// Counts the bars that are strictly longer than `persistence`, in edge length.
    pub fn new(persistence: f64) -> Self {
        Self { persistence: Some(persistence), ..Self::default() }
    }

    /// Sets the highest dimension of homology. The default is one less than the detections' own.
    pub fn max_dim(self, max_dim: usize) -> Self {
        Self { max_dim: Some(max_dim), ..self }
    }

    /// Stops the filtration at this edge length, which counts as the death of bars still open.
    /// By default there is no cap, because a cap changes answers.
    pub fn max_scale(self, max_scale: f64) -> Self {
        Self { max_scale: Some(max_scale), ..self }
    }

    /// Sets the number of replicates. The default is 100, the most is a million, and 0 gives the
    /// full diagrams alone.
    pub fn replicates(self, replicates: usize) -> Self {
        Self { replicates, ..self }
    }

    /// Sets `mu` in the sampling weight `exp(-mu w)`, where `w` is the uncertainty scaled to run from
    /// 0 to 1 in the cluster. The default is ln 10, and 0 gives equal weights.
    pub fn weighting(self, mu: f64) -> Self {
        Self { weighting: mu, ..self }
    }

    /// Skips clusters with more detections than this.
    pub fn max_points(self, max_points: usize) -> Self {
        Self { max_points, ..self }
    }

    /// Sets the seed. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Reports each cluster as it is done.
    pub fn progress(self, progress: Progress) -> Self {
        Self { progress, ..self }
    }

    /// Analyses every cluster, in parallel. One that cannot be done does not stop the others.
    ///
    /// # Errors
    /// If a parameter is out of range, the clusters are of other detections, the default
    /// persistence does not suit the unit, or the call is cancelled.
    pub fn run(&self, detections: &Detections, clusters: &Clusters) -> Result<Topology, Error> {
        self.run_except(detections, clusters, |_| false)
    }

    pub(crate) fn run_except(
        &self,
        detections: &Detections,
        clusters: &Clusters,
        is_fiducial: impl Fn(usize) -> bool + Sync,
    ) -> Result<Topology, Error> {
        clusters.check(detections)?;
        let persistence = self.persistence.unwrap_or(DEFAULT_PERSISTENCE);
        let max_dim = self.max_dim.unwrap_or(detections.dims() - 1);
        self.check_parameters()?;
        if self.persistence.is_none() && !detections.nanometres {
            self.check_unit(detections, clusters)?;
        }
        let rips = Rips::new(max_dim);
        let rips = match self.max_scale {
            Some(cap) => rips.max_scale(cap),
            None => rips,
        };
        // Cost grows steeply with size, so threads take clusters from one queue, largest first.
        let mut queue: Vec<usize> = (0..clusters.len()).collect();
        queue.sort_by_key(|&index| Reverse(clusters.members(index).len()));
        let tracker = self.progress.start(queue.len());
        let analyse = |index| {
            let shape = match is_fiducial(index) {
                true => Err(Skipped::Fiducial),
                false => self.shape(&rips, persistence, detections, clusters.members(index)),
            };
            tracker.advance(1).map(|()| (index, shape))
        };
        let mut shapes: Vec<_> = match queue[..] {
            [only] => vec![analyse(only)?],
            _ => queue.into_iter().par_bridge().map(analyse).collect::<Result<_, _>>()?,
        };
        shapes.sort_unstable_by_key(|(index, _)| *index);
        let shapes = shapes.into_iter().map(|(_, shape)| shape).collect();
        Ok(Topology { shapes, persistence, max_dim, replicates: self.replicates })
    }

    /// Checks the parameters, so that a mistake can be reported before anything is read.
    ///
    /// # Errors
    /// If one is out of range or NaN.
    pub fn check(self) -> Result<Self, Error> {
        self.check_parameters()?;
        Ok(self)
    }

    pub(crate) fn parameters(&self) -> Parameters {
        Parameters::default()
            .with("persistence", self.persistence)
            .with("max_dim", self.max_dim)
            .with("max_scale", self.max_scale)
            .with("replicates", self.replicates)
            .with("weighting", self.weighting)
            .with("size_limit", self.max_points)
            .with("seed", self.seed)
    }

    fn check_parameters(&self) -> Result<(), Input> {
        let persistence = self.persistence.unwrap_or(DEFAULT_PERSISTENCE);
        let max_dim = self.max_dim.unwrap_or(0);
        let usable = |value: f64| value >= 0.0 && value.is_finite();
        Input::check("the persistence", persistence, usable(persistence), "finite and at least 0")?;
        let mu = self.weighting;
        Input::check("the weighting", mu, usable(mu), "finite and at least 0")?;
        Input::check("the highest dimension", max_dim as f64, max_dim <= 2, "0, 1 or 2")?;
        if let Some(cap) = self.max_scale {
            Input::check("the maximum scale", cap, cap > 0.0, "above 0")?;
        }
        Input::check_limit("replicates", self.replicates, MOST_REPLICATES)
    }

    /// Clusters too small for a hole at any scale say nothing about the unit, and are left out.
    fn check_unit(&self, detections: &Detections, clusters: &Clusters) -> Result<(), Error> {
        let (persistence, mut cloud) = (DEFAULT_PERSISTENCE, Cloud::default());
        let sizes = FEWEST_FOR_A_HOLE..=self.max_points;
        let telling = clusters.iter().filter(|rows| sizes.contains(&rows.len()));
        let clusters = telling.clone().count();
        let is_small = |rows: &&[u32]| {
            cloud.load(&detections.coordinates, rows);
            cloud.is_narrower_than(persistence)
        };
        match telling.filter(is_small).count() {
            small if 2 * small > clusters => {
                Err(Error::UnitUnknown { persistence, small, clusters })
            }
            _ => Ok(()),
        }
    }

    fn shape(
        &self,
        rips: &Rips,
        persistence: f64,
        detections: &Detections,
        rows: &[u32],
    ) -> Result<Shape, Skipped> {
        if rows.len() > self.max_points {
            return Err(Skipped::TooLarge { detections: rows.len(), limit: self.max_points });
        }
        let failed = |error: persist_topo_rips::Error| Skipped::Failed(error.to_string());
        let points = Array2::from_shape_fn((rows.len(), detections.dims()), |(i, axis)| {
            detections.coordinates[[rows[i] as usize, axis]]
        });
        let barcode = rips.compute(Space::points(points.view())).map_err(failed)?;
        let [holes, voids] = [1, 2].map(|dim| barcode.count_above(dim, persistence));
        let full = Configuration { holes, voids };

        let mut cloud = Cloud::default();
        cloud.load(&detections.coordinates, rows);
        let mut counts = Vec::with_capacity(self.replicates);
        if rows.len() < FEWEST_FOR_A_HOLE || cloud.is_narrower_than(persistence) {
            // No bar outlives the diameter, so no replicate has one to count.
            counts.resize(self.replicates, [0, 0]);
        } else if self.replicates > 0 {
            let mut subsets = rips.subsets(points.view()).map_err(failed)?;
            let mut sampler = Sampler::new(self, detections, rows);
            let mut masks = vec![vec![false; rows.len()]; self.replicates.min(BATCH)];
            while counts.len() < self.replicates {
                masks.truncate(self.replicates - counts.len());
                masks.iter_mut().for_each(|mask| sampler.draw(mask));
                counts.extend(subsets.count_above(&masks, persistence).map_err(failed)?);
            }
        }
        let (consensus, agreements) = vote(counts).unzip();
        Ok(Shape { barcode, full, consensus, agreements })
    }
}

/// Draws replicates of one cluster. Repeats change no barcode, so a replicate is a subset.
struct Sampler {
    weights: WeightedAliasIndex<f64>,
    rng: Stream,
}

impl Sampler {
    fn new(consensus: &Consensus, detections: &Detections, rows: &[u32]) -> Self {
        // Halving keeps the range finite.
        let half =
            |&row: &u32| detections.uncertainty.as_ref().map_or(0.0, |u| 0.5 * u[row as usize]);
        let least = rows.iter().map(half).fold(f64::INFINITY, f64::min);
        let range = rows.iter().map(half).fold(least, f64::max) - least;
        let scaled = |row| if range > 0.0 { (half(row) - least) / range } else { 0.0 };
        let weights = rows.iter().map(|row| (-consensus.weighting * scaled(row)).exp()).collect();
        Self {
            weights: WeightedAliasIndex::new(weights).expect("weights are in [0, 1], and one is 1"),
            rng: stream(consensus.seed, detections.rows[rows[0] as usize].into()),
        }
    }

    fn draw(&mut self, mask: &mut [bool]) {
        mask.fill(false);
        for _ in 0..mask.len() {
            mask[self.weights.sample(&mut self.rng)] = true;
        }
    }
}

fn vote(mut counts: Vec<[usize; 2]>) -> Option<(Vote, Agreements)> {
    counts.sort_unstable();
    let commonest = counts.chunk_by(|a, b| a == b).min_by_key(|run| Reverse(run.len()))?;
    let [holes, voids] = commonest[0];
    let agreement = commonest.len() as f64 / counts.len() as f64;
    let alone = |dim: usize| {
        counts.iter().filter(|count| count[dim] == commonest[0][dim]).count() as f64
            / counts.len() as f64
    };
    let vote = Vote { configuration: Configuration { holes, voids }, agreement };
    Some((vote, Agreements { holes: alone(0), voids: alone(1) }))
}
