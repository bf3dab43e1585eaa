//! Trying many parameters on the same fields.

use persist_topo_core::{Detections, Progress};
use persist_topo_tomato::Labels;
use rayon::prelude::*;

use crate::{Clusterer, Clusters, Error, Input, Region, Score};

/// Runs many clusterers on the same fields. Neighbours in the list that differ only in their
/// threshold share one fit of each field.
///
/// ```
/// use persist_topo::smlm::{Clusterer, Scenario, Sweep};
///
/// let field = Scenario::HighSeparated.simulation(2)?.run()?;
/// let sweep = Sweep::grid(&[2.0, 30.0], &[5.0, 10.0, 500.0], Clusterer::tomato);
/// let result = sweep.run(&[(&field.detections, Some(&field.truth))])?;
/// let best = result.best().unwrap();
/// assert_eq!((best.clusterer.radius(), best.clusters), (Some(30.0), 4.0));
/// # Ok::<(), persist_topo::smlm::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Sweep {
    clusterers: Vec<Clusterer>,
    /// That of each field, where it is known.
    pub(crate) regions: Vec<Option<Region>>,
    progress: Progress,
}

/// One clusterer's outcome, averaged over the fields.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Trial {
    /// The method and its parameters.
    pub clusterer: Clusterer,
    /// The number of clusters.
    pub clusters: f64,
    /// The percentage of detections that are noise.
    pub noise: f64,
    /// The score over the fields that have a truth, if any do.
    pub score: Option<Score>,
    /// If none does, the adjusted Rand index against the [automatic](crate::Automatic) clusters.
    #[cfg_attr(feature = "serde", serde(default))]
    pub agreement: Option<f64>,
}

/// The outcome of a [`Sweep`].
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct SweepResult {
    /// One trial for each clusterer, in order.
    pub trials: Vec<Trial>,
}

impl SweepResult {
    /// The [`best`](Self::best) trial if there was a truth, and otherwise the first that agrees best
    /// with the automatic clusters. There is none if that is a trial with no cluster, or no trial agrees.
    pub fn recommended(&self) -> Option<&Trial> {
        let rated = self.trials.iter().filter_map(|trial| Some((trial, trial.agreement?)));
        let best = rated.min_by(|a, b| b.1.total_cmp(&a.1));
        self.best().or(best
            .filter(|&(trial, index)| trial.clusters > 0.0 && index > 0.0)
            .map(|(trial, _)| trial))
    }

    /// The first trial with the most detections correct, if there was a truth.
    pub fn best(&self) -> Option<&Trial> {
        self.best_by(|score| score.correct)
    }

    /// The first trial with the highest value of some figure, if there was a truth.
    pub fn best_by(&self, figure: impl Fn(&Score) -> f64) -> Option<&Trial> {
        let scored = self.trials.iter().filter_map(|t| Some((t, figure(t.score.as_ref()?))));
        scored.min_by(|a, b| b.1.total_cmp(&a.1)).map(|(trial, _)| trial)
    }
}

impl Sweep {
    /// Tries these clusterers.
    pub fn new(clusterers: impl IntoIterator<Item = Clusterer>) -> Self {
        Self {
            clusterers: clusterers.into_iter().collect(),
            regions: Vec::new(),
            progress: Progress::default(),
        }
    }

    /// Tries every threshold at every radius, with one fit for each radius.
    pub fn grid<R: Copy, T: Copy>(
        radii: &[R],
        thresholds: &[T],
        clusterer: impl Fn(R, T) -> Clusterer,
    ) -> Self {
        let pairs = radii.iter().flat_map(|&r| thresholds.iter().map(move |&t| (r, t)));
        Self::new(pairs.map(|(radius, threshold)| clusterer(radius, threshold)))
    }

    /// Reports each clusterer as it is done.
    pub fn progress(self, progress: Progress) -> Self {
        Self { progress, ..self }
    }

    /// Checks the clusterers' parameters, so that a mistake can be reported before anything is read.
    ///
    /// # Errors
    /// If one is out of range or NaN.
    pub fn check(self) -> Result<Self, Error> {
        self.clusterers.iter().try_for_each(Clusterer::check_parameters).map(|()| self)
    }

    /// Runs every clusterer on every field. A field is its detections and, if known, their truth.
    ///
    /// # Errors
    /// If there is no field, a clusterer fails on one, or the call is cancelled.
    pub fn run(&self, fields: &[(&Detections, Option<&Labels>)]) -> Result<SweepResult, Error> {
        Input::check("the number of fields", 0.0, !fields.is_empty(), "at least 1")?;
        fields.iter().try_for_each(|(detections, _)| detections.validate())?;
        self.clusterers.iter().try_for_each(Clusterer::check_parameters)?;
        let dims = fields[0].0.dims();
        fields.iter().try_for_each(|(field, _)| {
            Input::check_shape("dimensions of every field", dims, field.dims())
        })?;
        let tracker = self.progress.start(self.clusterers.len());
        let mut trials = Vec::with_capacity(self.clusterers.len());
        let has_truth = fields.iter().any(|(_, truth)| truth.is_some());
        let automatic = |(detections, _): &(&Detections, _)| {
            let found = (!has_truth)
                .then(|| Clusterer::default().run_with_progress(detections, tracker.nested()));
            Ok(found.transpose()?.map(|found| found.clusters))
        };
        let references = in_order(fields.par_iter().map(automatic))?;
        let within = |clusterer: &Clusterer, field: usize| {
            clusterer
                .within(self.regions.get(field).and_then(Option::as_ref), fields[field].0.dims())
        };
        for sharing in self.clusterers.chunk_by(|a, b| a.search() == b.search()) {
            let on_field =
                |(field, &(detections, truth)): (usize, &(&Detections, Option<&Labels>))| {
                    let fit = within(&sharing[0], field)
                        .search()
                        .fit(detections, Some(tracker.nested()))?;
                    let reference = truth.or(references[field].as_ref().map(Clusters::labels));
                    in_order(sharing.par_iter().map(|c| Outcome::of(&c.cut(&fit)?.0, reference)))
                };
            let outcomes = in_order(fields.par_iter().enumerate().map(on_field))?;
            trials.extend(sharing.iter().enumerate().map(|(at, clusterer)| {
                let own = || outcomes.iter().map(|of_field| &of_field[at]);
                let mean =
                    |of: fn(&Outcome) -> f64| own().map(of).sum::<f64>() / fields.len() as f64;
                let score =
                    Score::mean(&own().filter_map(|outcome| outcome.score).collect::<Vec<_>>());
                Trial {
                    clusterer: if fields.len() == 1 {
                        within(clusterer, 0)
                    } else {
                        clusterer.clone()
                    },
                    clusters: mean(|outcome| outcome.clusters),
                    noise: mean(|outcome| outcome.noise),
                    score: score.filter(|_| has_truth),
                    agreement: score.filter(|_| !has_truth).map(|score| score.adjusted_rand),
                }
            }));
            tracker.advance(sharing.len())?;
        }
        Ok(SweepResult { trials })
    }
}

/// Collects so that the error, if there is one, is the first in the list and not the first in time.
fn in_order<T: Send>(
    results: impl ParallelIterator<Item = Result<T, Error>>,
) -> Result<Vec<T>, Error> {
    results.collect::<Vec<_>>().into_iter().collect()
}

struct Outcome {
    clusters: f64,
    noise: f64,
    score: Option<Score>,
}

impl Outcome {
    fn of(labels: &Labels, truth: Option<&Labels>) -> Result<Self, Error> {
        let noise = labels.iter().filter(|id| id.is_none()).count();
        Ok(Self {
            clusters: labels.clusters() as f64,
            noise: 100.0 * noise as f64 / labels.len().max(1) as f64,
            score: truth.map(|truth| Score::of(labels, truth)).transpose()?,
        })
    }
}
