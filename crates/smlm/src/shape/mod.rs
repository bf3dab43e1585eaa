//! Whether each cluster is a ring, a shell or filled.
//!
//! 1. [`view`] gives the frames in which the cluster may be round: a plane or all of space.
//! 2. In each, [`sphere`] fits a circle or a sphere.
//! 3. [`profiles`] gives the likelihood ratio of hollow against filled for the distances from its centre.
//! 4. [`wall`] measures, from the directions, how clumped the detections are and whether they
//!    surround the centre. Blinks of one molecule are not independent evidence.
//! 5. [`evidence`] makes a p-value of those, and [`borderline`] settles the near misses.

mod borderline;
mod calls;
mod evidence;
mod profiles;
mod sphere;
mod view;
mod wall;

use persist_topo_core::{Detections, Progress};
use rayon::prelude::*;

pub use self::calls::{RingFit, ShapeCall, ShapeCalls, ShapeKind};
use self::evidence::Examiner;
use crate::{Clusters, Error};

/// Tells rings and shells from filled clusters, and measures them. It has no parameter and no unit.
///
/// The distances of a cluster's detections from a fitted centre are compared with the best hollow and
/// the best filled profile. The likelihood ratio is divided by the cluster's own overdispersion, so
/// blinking does not pass for structure. Gaps in the wall, strays, elongation and a z less precise
/// than x and y are allowed for. The time is linear in the number of detections.
///
/// ```
/// use persist_topo::smlm::{Pattern, ShapeKind, ShapeTest, Simulation};
///
/// let field = Simulation::grid(Pattern::RING, 9, 2)?.run()?;
/// let shapes = ShapeTest::new().run(&field.detections, &field.truth.into())?;
/// assert_eq!(shapes.count(ShapeKind::Ring), 9);
/// assert!((shapes.median_radius(ShapeKind::Ring).unwrap() - 60.0).abs() < 4.0);
/// # Ok::<(), persist_topo::smlm::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct ShapeTest {
    progress: Progress,
}

impl ShapeTest {
    /// A cluster with fewer detections is not tested.
    pub const MIN_DETECTIONS: usize = evidence::MIN_DETECTIONS;

    /// A cluster with a p-value of at most this is hollow.
    pub const LEVEL: f64 = calls::LEVEL;

    /// The test.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reports each cluster as it is done, and lets the run be cancelled.
    pub fn progress(self, progress: Progress) -> Self {
        Self { progress }
    }

    /// Tests every cluster, in parallel. A p-value depends on its own cluster alone.
    ///
    /// # Errors
    /// If the clusters are not those of these detections, or the run is cancelled.
    pub fn run(&self, detections: &Detections, clusters: &Clusters) -> Result<ShapeCalls, Error> {
        self.run_except(detections, clusters, |_| false)
    }

    /// As [`run`](Self::run), leaving the fiducial markers untested and uncounted.
    pub(crate) fn run_except(
        &self,
        detections: &Detections,
        clusters: &Clusters,
        is_fiducial: impl Fn(usize) -> bool + Sync,
    ) -> Result<ShapeCalls, Error> {
        clusters.check(detections)?;
        let tracker = self.progress.start(clusters.len());
        let examine = |examiner: &mut Examiner, index| {
            let rows = if is_fiducial(index) { &[] } else { clusters.members(index) };
            let evidence = examiner.examine(detections, rows);
            tracker.advance(1).map(|()| evidence)
        };
        let each = (0..clusters.len()).into_par_iter().map_init(Examiner::default, examine);
        let shapes = borderline::call(&each.collect::<Result<Vec<_>, _>>()?);
        Ok(ShapeCalls {
            fiducials: (0..clusters.len()).filter(|&index| is_fiducial(index)).count(),
            ..shapes
        })
    }
}
