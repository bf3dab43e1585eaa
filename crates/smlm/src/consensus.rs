//! Holes and voids of each cluster, and the weighted bootstrap that tests them.

use std::cmp::Reverse;

use ndarray::Array2;
use persist_topo_core::{Cancelled, Detections, Parameters, Progress};
use persist_topo_kernels::{Stream, map_within_budget, stream};
use persist_topo_rips::{self as rips, Rips, Space};
use rand_distr::Distribution;
use rand_distr::weighted::WeightedAliasIndex;

use crate::cloud::Cloud;
use crate::{Agreements, Clusters, Configuration, Error, Input, Shape, Skipped, Topology, Vote};

/// The default persistence, in nanometres.
const DEFAULT_PERSISTENCE: f64 = 15.0;

const MAX_REPLICATES: usize = 1_000_000;

/// The fewest points that can enclose a hole.
const MIN_POINTS_FOR_HOLE: usize = 4;

/// The bytes that all threads share.
const MEMORY_LIMIT: usize = Rips::DEFAULT_MEMORY_LIMIT;

/// A cluster of this size takes long enough to be cancelled part of the way through.
const MIN_POINTS_TO_INTERRUPT: usize = 1000;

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
/// use persist_topo::ndarray::Array2;
/// use persist_topo::topo_core::Detections;
/// use persist_topo::smlm::{Basis, Clusterer, Consensus};
///
/// let ring = Array2::from_shape_fn((60, 2), |(i, axis)| {
///     50.0 * (i as f64 * 6.0 + axis as f64 * 90.0).to_radians().cos()
/// });
/// let detections = Detections::new(ring.view())?;
/// let clusters = Clusterer::Components { radius: 10.0 }.run(&detections)?.clusters;
/// let topology = Consensus::new(15.0).seed(1).run(&detections, &clusters)?;
/// let shape = topology.shapes[0].as_ref().unwrap();
/// assert_eq!(shape.configuration(Basis::Confident).unwrap().holes, 1);
/// # Ok::<(), persist_topo::smlm::Error>(())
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

    /// Reports each cluster as it is done. During a large one the callback is also asked whether to
    /// go on.
    pub fn progress(self, progress: Progress) -> Self {
        Self { progress, ..self }
    }

    /// Checks the parameters before there are any clusters. [`run`](Self::run) checks them too.
    ///
    /// # Errors
    /// If a parameter is out of range or NaN.
    pub fn check(self) -> Result<Self, Error> {
        self.check_parameters()?;
        Ok(self)
    }

    /// Analyses every cluster, in parallel. One that cannot be done does not stop the others.
    ///
    /// The threads share one budget: 8 GiB, or less if the system has less to give. Fewer clusters
    /// run at once if they would not fit it together.
    ///
    /// # Errors
    /// As [`check`](Self::check); if the clusters are not of these detections; if the default
    /// persistence does not suit their unit; or if the callback asks to stop.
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
        self.check_parameters()?;
        let persistence = self.persistence.unwrap_or(DEFAULT_PERSISTENCE);
        let max_dim = self.max_dim.unwrap_or(detections.dims() - 1);
        if self.persistence.is_none() && !detections.nanometres {
            self.check_unit(detections, clusters)?;
        }
        let rips = Rips::new(max_dim).max_scale(self.max_scale.unwrap_or(f64::INFINITY));
        let needs: Vec<usize> = clusters.iter().map(|rows| self.need(rows.len())).collect();
        let tracker = self.progress.start(clusters.len());
        let analyse = |index: usize, bytes: usize| {
            let (rows, mut rips) = (clusters.members(index), rips.clone().memory_limit(bytes));
            if rows.len() >= MIN_POINTS_TO_INTERRUPT {
                rips = rips.progress(tracker.nested());
            }
            let is_alone = bytes == MEMORY_LIMIT;
            let shape = if is_fiducial(index) {
                Err(Skipped::Fiducial)
            } else if rows.len() > self.max_points {
                Err(Skipped::TooLarge { detections: rows.len(), limit: self.max_points })
            } else {
                match self.shape(&rips, persistence, detections, rows) {
                    Err(error) if error.is_cancelled() || error.lacks_memory() && !is_alone => {
                        return Err(error);
                    }
                    shape => shape.map_err(|error| Skipped::Failed(error.to_string())),
                }
            };
            tracker.advance(1)?;
            Ok(shape)
        };
        // A cluster that lacks memory runs again alone, so only a cancellation comes out of this.
        let shapes = map_within_budget(&needs, MEMORY_LIMIT, analyse, rips::Error::lacks_memory)
            .map_err(|_| Cancelled)?;
        Ok(Topology { shapes, persistence, max_dim, replicates: self.replicates })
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
        let usable = |value: f64| value >= 0.0 && value.is_finite();
        let persistence = self.persistence.unwrap_or(DEFAULT_PERSISTENCE);
        Input::check("the persistence", persistence, usable(persistence), "finite and at least 0")?;
        let mu = self.weighting;
        Input::check("the weighting", mu, usable(mu), "finite and at least 0")?;
        if let Some(dim) = self.max_dim {
            Input::check("the highest dimension", dim as f64, dim <= 2, "0, 1 or 2")?;
        }
        if let Some(cap) = self.max_scale {
            Input::check("the maximum scale", cap, cap > 0.0, "above 0")?;
        }
        Input::check_limit("replicates", self.replicates, MAX_REPLICATES)
    }

    /// The bytes to plan on for a cluster: those of a run in which every pair is an edge, and half
    /// as many again for the replicates' classes.
    fn need(&self, detections: usize) -> usize {
        if detections > self.max_points {
            return 0;
        }
        let complete = Space::metric(detections, |_, _| 0.0);
        let edges = Rips::new(1).memory_estimate(complete).unwrap_or(usize::MAX);
        edges.saturating_add(edges / 2).saturating_add(self.replicates * size_of::<[usize; 2]>())
    }

    /// Clusters too small for a hole at any scale say nothing about the unit, and are left out.
    fn check_unit(&self, detections: &Detections, clusters: &Clusters) -> Result<(), Error> {
        let (persistence, mut cloud) = (DEFAULT_PERSISTENCE, Cloud::default());
        let sizes = MIN_POINTS_FOR_HOLE..=self.max_points;
        let informative = clusters.iter().filter(|rows| sizes.contains(&rows.len()));
        let clusters = informative.clone().count();
        let is_small = |rows: &&[u32]| {
            cloud.load(&detections.coordinates, rows);
            cloud.is_narrower_than(persistence)
        };
        match informative.filter(is_small).count() {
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
    ) -> Result<Shape, rips::Error> {
        let points = Array2::from_shape_fn((rows.len(), detections.dims()), |(i, axis)| {
            detections.coordinates[[rows[i] as usize, axis]]
        });
        let barcode = rips.compute(Space::points(points.view()))?;
        let [holes, voids] = [1, 2].map(|dim| barcode.count_above(dim, persistence));
        let full = Configuration { holes, voids };

        let mut cloud = Cloud::default();
        cloud.load(&detections.coordinates, rows);
        let mut counts = Vec::with_capacity(self.replicates);
        if rows.len() < MIN_POINTS_FOR_HOLE || cloud.is_narrower_than(persistence) {
            // No bar outlives the diameter, so no replicate has one to count.
            counts.resize(self.replicates, [0, 0]);
        } else if self.replicates > 0 {
            let mut subsets = rips.subsets(points.view())?;
            let mut sampler = Sampler::new(self, detections, rows);
            let mut masks = vec![vec![false; rows.len()]; self.replicates.min(BATCH)];
            while counts.len() < self.replicates {
                masks.truncate(self.replicates - counts.len());
                masks.iter_mut().for_each(|mask| sampler.draw(mask));
                counts.extend(subsets.count_above(&masks, persistence)?);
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
        let min = rows.iter().map(half).fold(f64::INFINITY, f64::min);
        let range = rows.iter().map(half).fold(min, f64::max) - min;
        let scaled = |row| if range > 0.0 { (half(row) - min) / range } else { 0.0 };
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
    let mode = counts.chunk_by(|a, b| a == b).min_by_key(|run| Reverse(run.len()))?;
    let [holes, voids] = mode[0];
    let agreement = mode.len() as f64 / counts.len() as f64;
    let alone = |dim: usize| {
        counts.iter().filter(|count| count[dim] == mode[0][dim]).count() as f64
            / counts.len() as f64
    };
    let vote = Vote { configuration: Configuration { holes, voids }, agreement };
    Some((vote, Agreements { holes: alone(0), voids: alone(1) }))
}
