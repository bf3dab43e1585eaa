//! The entry point: parameters, and the choice of algorithm.

use persist_topo_core::{Barcode, Error as CoreError, Progress};

use crate::cloud::Cloud;
use crate::euclidean::Plan;
use crate::filtration::Filtration;
use crate::job::{Job, Meter, STEPS};
use crate::pairs::Found;
use crate::space::Source;
use crate::{Algorithm, Error, Pairs, Space, cohomology, link};

/// Points and half-edges are numbered in 32 bits.
const MAX_POINTS: usize = 500_000_000;

/// Vietoris-Rips persistent homology. The scale is the length of an edge, not a ball's radius.
///
/// ```
/// use persist_topo::ndarray::array;
/// use persist_topo::topo_core::End;
/// use persist_topo::rips::Rips;
///
/// let rectangle = array![[0.0, 0.0], [4.0, 0.0], [4.0, 3.0], [0.0, 3.0]];
/// let barcode = Rips::new(1).max_scale(4.5).compute(rectangle.view())?;
/// assert!(barcode.in_dim(1).map(|bar| bar.end).eq([End::Censored(4.5)]));
/// # Ok::<(), persist_topo::rips::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Rips {
    max_dim: usize,
    max_scale: f64,
    cycles: bool,
    algorithm: Algorithm,
    memory_limit: usize,
    progress: Progress,
}

impl Rips {
    /// The memory limit unless another is set: 8 GiB.
    pub const DEFAULT_MEMORY_LIMIT: usize = (1usize << 30).saturating_mul(8);

    /// Computes dimensions 0 to `max_dim`, which is at most 2.
    pub fn new(max_dim: usize) -> Self {
        Self {
            max_dim,
            max_scale: f64::INFINITY,
            cycles: false,
            algorithm: Algorithm::Auto,
            memory_limit: Self::DEFAULT_MEMORY_LIMIT,
            progress: Progress::default(),
        }
    }

    /// Keeps only edges up to this length. Infinity, the default, keeps all.
    ///
    /// Bars still open at the cap are censored, but for one component, which is essential.
    pub fn max_scale(self, max_scale: f64) -> Self {
        Self { max_scale, ..self }
    }

    /// Makes [`pairs`](Self::pairs) give a cycle for each hole.
    ///
    /// The cycle holds the birth edge and no longer one, and is not a boundary before the bar's
    /// death, when it becomes one. It is usually one loop, but can be several.
    pub fn cycles(self, cycles: bool) -> Self {
        Self { cycles, ..self }
    }

    /// Overrides the choice of algorithm.
    pub fn algorithm(self, algorithm: Algorithm) -> Self {
        Self { algorithm, ..self }
    }

    /// Refuses a run whose threads together need more than this many bytes, with
    /// [`Error::MemoryLimit`].
    pub fn memory_limit(self, bytes: usize) -> Self {
        Self { memory_limit: bytes, ..self }
    }

    /// Reports each run's progress in thousandths, and lets the callback cancel it.
    pub fn progress(self, progress: Progress) -> Self {
        Self { progress, ..self }
    }

    /// Checks the parameters before there is any input. Every run checks them too.
    ///
    /// # Errors
    /// If `max_dim` is above 2, or the maximum scale is negative or NaN.
    pub fn check(self) -> Result<Self, Error> {
        self.check_parameters()?;
        Ok(self)
    }

    /// The exact barcode, ordered by dimension, birth and death, without bars of length 0.
    ///
    /// Takes a view of coordinates, a [`RipsInput`](persist_topo_core::RipsInput) or any
    /// [`Space`]. The link algorithm extends the reduced Rips filtration of Koyama, Mémoli, Robins
    /// and Turner (arXiv:2307.16333) to voids. The planar one follows Clémot, Digne and Tierny,
    /// "Topological Autoencoders++", and cohomology pairs edges with triangles as Bauer's Ripser does.
    ///
    /// ```
    /// use persist_topo::ndarray::{Array2, Axis, concatenate};
    /// use persist_topo::topo_core::Bar;
    /// use persist_topo::rips::Rips;
    ///
    /// let octahedron = concatenate![Axis(0), Array2::<f64>::eye(3), -Array2::<f64>::eye(3)];
    /// let barcode = Rips::new(2).compute(octahedron.view())?;
    /// assert!(barcode.in_dim(2).eq(&[Bar::finite(2, 2f64.sqrt(), 2.0)]));
    /// # Ok::<(), persist_topo::rips::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`check`](Self::check); if the input is not a valid [`Space`] or does not suit the chosen
    /// algorithm; if the run needs more than the memory limit or the system gives; or if the
    /// callback asks to stop.
    pub fn compute<'a>(&self, space: impl Into<Space<'a>>) -> Result<Barcode, Error> {
        Ok(self.run(&space.into(), false)?.0.into_barcode(self.cap()))
    }

    /// The bars of [`compute`](Self::compute), each with the edges that start and end it.
    ///
    /// Of equal points, the first stands for all.
    ///
    /// ```
    /// use persist_topo::ndarray::array;
    /// use persist_topo::rips::Rips;
    ///
    /// let points = array![[9.0, 9.0], [0.0, 0.0], [4.0, 0.0], [4.5, 3.0], [0.0, 3.0]];
    /// let pairs = Rips::new(1).cycles(true).pairs(points.view())?;
    /// let hole = pairs.in_dim(1).next().unwrap();
    /// assert_eq!((hole.birth_edge, hole.death_edge), (Some([3, 4]), Some([2, 4])));
    /// assert_eq!(hole.cycle_points(), [1, 2, 3, 4]);
    /// # Ok::<(), persist_topo::rips::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`compute`](Self::compute).
    pub fn pairs<'a>(&self, space: impl Into<Space<'a>>) -> Result<Pairs, Error> {
        let (intervals, rows) = self.run(&space.into(), self.cycles)?;
        Ok(intervals.into_pairs(self.cap(), rows.as_deref()))
    }

    /// About how many bytes [`compute`](Self::compute) would need, beside its input.
    ///
    /// This counts the edges without storing them. H1 needs far less if no hole lasts long, and
    /// can then succeed although the estimate is over the limit. The estimate cannot foresee inputs
    /// with far more bars than points; the memory limit is checked for those as they run.
    ///
    /// ```
    /// use persist_topo::rips::{Error, Rips, Space};
    ///
    /// let line = || Space::metric(100_000, |a, b| (b - a) as f64);
    /// assert!(Rips::new(1).memory_estimate(line())? > Rips::DEFAULT_MEMORY_LIMIT);
    /// assert!(matches!(Rips::new(1).compute(line()), Err(Error::MemoryLimit { .. })));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`compute`](Self::compute), but for the memory of the edges, which are not stored.
    pub fn memory_estimate<'a>(&self, space: impl Into<Space<'a>>) -> Result<usize, Error> {
        let space = space.into();
        let job = self.job(space.len())?;
        match &space.0 {
            Source::Points(points) => {
                let cloud = Cloud::new(points.view())?;
                Ok(Plan::new(&cloud, &job, usize::MAX)?.bytes(&cloud, &job))
            }
            Source::Distances(points, distances) => {
                Ok(job.link_bytes(*points, distances.count_edges(&job)?))
            }
        }
    }

    fn cap(&self) -> Option<f64> {
        self.max_scale.is_finite().then_some(self.max_scale)
    }

    fn check_parameters(&self) -> Result<(), CoreError> {
        CoreError::check("max_dim", self.max_dim as f64, self.max_dim <= 2, "0, 1 or 2")?;
        CoreError::check("max_scale", self.max_scale, self.max_scale >= 0.0, "0 or more")
    }

    /// Checks the parameters and starts a run.
    pub(crate) fn job(&self, points: usize) -> Result<Job<'_>, Error> {
        self.check_parameters()?;
        CoreError::check_limit("points", points, MAX_POINTS)?;
        Ok(Job {
            points,
            max_dim: self.max_dim,
            cap: self.max_scale.min(f64::MAX),
            cycles: false,
            memory_limit: self.memory_limit,
            algorithm: self.algorithm,
            meter: Meter::Whole(self.progress.start(STEPS)),
        })
    }

    fn run(&self, space: &Space, cycles: bool) -> Result<Found, Error> {
        let mut job = Job { cycles, ..self.job(space.len())? };
        let found = match &space.0 {
            Source::Points(points) => {
                let cloud = Cloud::new(points.view())?;
                cohomology::of_cloud(&cloud, &job)?.or_else(&mut job, |job| {
                    let (intervals, rows) =
                        Plan::new(&cloud, job, job.memory_limit)?.run(&cloud, job)?;
                    Ok((intervals, Some(rows)))
                })?
            }
            Source::Distances(..) if self.algorithm == Algorithm::Planar => {
                return Err(Error::NotPlanar);
            }
            Source::Distances(points, distances) => cohomology::of_distances(distances, &job)?
                .or_else(&mut job, |job| {
                    Ok((
                        link::run(Filtration::new(*points, distances.edges(job)?), None, job)?,
                        None,
                    ))
                })?,
        };
        job.finish()?;
        Ok(found)
    }
}
