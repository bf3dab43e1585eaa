//! The workflow on several fields.

use persist_topo_core::Detections;
use persist_topo_kernels::median;

use crate::{Analysis, Clusterer, Cut, Error, FieldResult, Filter, Sweep, SweepResult};

impl Analysis {
    /// Runs a sweep's clusterers in place of this analysis's own, after its filter and blink merging.
    /// A field may have a filter of its own, as for its region.
    ///
    /// # Errors
    /// As [`prepare`](Self::prepare) and [`Sweep::run`].
    pub fn sweep(
        &self,
        mut sweep: Sweep,
        fields: impl IntoIterator<Item = (Detections, Option<Filter>)>,
    ) -> Result<SweepResult, Error> {
        let mut prepared = Vec::new();
        sweep.regions.clear();
        for (detections, filter) in fields {
            let own = filter.into_iter().fold(self.clone(), Self::filter);
            let detections = own.prepare(detections)?;
            prepared.push((self.true_labels(&detections)?, detections));
            sweep.regions.push(own.filter.region);
        }
        sweep
            .run(&prepared.iter().map(|(truth, field)| (field, truth.as_ref())).collect::<Vec<_>>())
    }

    /// This analysis with one radius for all these fields, so that their results can be compared;
    /// see [`Automatic::shared_by`](crate::Automatic::shared_by). A field that fails has no say.
    /// [`Cut::Gap`] becomes their median prominence. With nothing to choose, no field is read.
    ///
    /// ```
    /// use persist_topo::smlm::{Analysis, Pattern, Simulation};
    ///
    /// let rings = Simulation::grid(Pattern::RING, 9, 2)?;
    /// let [a, b] = [1, 2].map(|seed| rings.clone().seed(seed).run().unwrap().detections);
    /// let analysis = Analysis::default().shared_by([a.clone(), b.clone()])?;
    /// assert_eq!(analysis.run(a)?.parameters, analysis.run(b)?.parameters);
    /// # Ok::<(), persist_topo::smlm::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the call is cancelled.
    pub fn shared_by(self, fields: impl IntoIterator<Item = Detections>) -> Result<Self, Error> {
        let is_open = match &self.clusterer {
            Clusterer::Automatic(_) => self.clusterer.radius().is_none(),
            Clusterer::Tomato { cut, .. } => *cut == Cut::Gap,
            _ => false,
        };
        let (mut estimates, mut thresholds) = (Vec::new(), Vec::new());
        for detections in is_open.then_some(fields).into_iter().flatten() {
            let cluster = |field| self.clusterer.run_tracked(&field, self.progress.clone());
            match self.prepare(detections).and_then(cluster) {
                Ok(clustering) => {
                    estimates.extend(clustering.estimates);
                    thresholds.extend(clustering.threshold);
                }
                Err(error) if error.is_cancelled() => return Err(error),
                Err(_) => {}
            }
        }
        let clusterer = match self.clusterer {
            Clusterer::Automatic(automatic) => {
                Clusterer::Automatic(automatic.shared_by(&estimates))
            }
            Clusterer::Tomato { tomato, .. } if !thresholds.is_empty() => {
                Clusterer::Tomato { tomato, cut: Cut::Prominence(median(&mut thresholds)) }
            }
            given => given,
        };
        Ok(Self { clusterer, ..self })
    }

    /// Loads and analyses each field in turn. One that fails does not stop the rest.
    ///
    /// If the radius is to be chosen, this call first loads every field once, to choose one that is
    /// [`shared_by`](Self::shared_by) all. The rest is done as the iterator is read, so only one field
    /// need be in memory at a time, and dropping it cancels the batch.
    ///
    /// # Errors
    /// Each item is an error if `load` or [`run`](Self::run) fails on its field.
    pub fn batch<S: Clone, E: From<Error>>(
        &self,
        sources: impl IntoIterator<Item = S>,
        mut load: impl FnMut(S) -> Result<Detections, E>,
    ) -> impl Iterator<Item = Result<FieldResult, E>> {
        let sources: Vec<S> = sources.into_iter().collect();
        let fields = sources.iter().filter_map(|source| load(source.clone()).ok());
        let (analysis, mut cancelled) = match self.clone().shared_by(fields) {
            Ok(analysis) => (Some(analysis), None),
            Err(error) => (None, Some(error)),
        };
        sources.into_iter().map_while(move |source| match &analysis {
            Some(analysis) => Some(load(source).and_then(|field| Ok(analysis.run(field)?))),
            None => Some(Err(cancelled.take()?.into())),
        })
    }
}
