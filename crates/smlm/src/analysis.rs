//! The whole workflow, from detections to measured clusters.

use persist_topo_core::Detections;

use crate::{
    ClusterStats, Clusterer, Clustering, Consensus, Error, Filter, Radial, RadialProfile,
    SizeFilter, Topology, measure, merge_blinks,
};

/// Every step in order: filter, merge blinks, cluster, measure, filter by size, and then, if asked,
/// find each cluster's topology and the radial profiles.
///
/// ```
/// use persist_topo_smlm::{Analysis, Clusterer, Scenario};
///
/// let analysis = Analysis::new(Clusterer::tomato(30.0, 10.0));
/// let load = |&dims: &usize| Ok(Scenario::HighSeparated.simulation(dims)?.run()?.detections);
/// let results: Vec<Result<_, persist_topo_smlm::Error>> = analysis.batch(&[2, 7, 3], load).collect();
/// assert!(results[1].is_err());
/// assert_eq!(results[2].as_ref().unwrap().stats.len(), 4);
/// ```
#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[must_use]
pub struct Analysis {
    filter: Filter,
    pool_channels: bool,
    blink_distance: Option<f64>,
    clusterer: Clusterer,
    sizes: SizeFilter,
    topology: Option<Consensus>,
    radial: Radial,
}

/// What an [`Analysis`] finds in one field.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct FieldResult {
    /// The number of detections in the input.
    pub input_detections: usize,
    /// The number that passed the filter, before blinks were merged.
    pub filtered_detections: usize,
    /// The detections that were clustered.
    pub detections: Detections,
    /// The method that clustered them.
    pub clusterer: Clusterer,
    /// Their clusters, after the size filter.
    pub clustering: Clustering,
    /// Each cluster's measurements.
    pub stats: Vec<ClusterStats>,
    /// Each cluster's topology, if it was asked for.
    pub topology: Option<Topology>,
    /// The radial profile of each configuration, if the topology was asked for.
    pub profiles: Vec<RadialProfile>,
}

impl Analysis {
    /// Clusters all the detections with this method and measures the clusters.
    pub fn new(clusterer: Clusterer) -> Self {
        Self {
            filter: Filter::default(),
            pool_channels: false,
            blink_distance: None,
            clusterer,
            sizes: SizeFilter::default(),
            topology: None,
            radial: Radial::default(),
        }
    }

    /// Takes only the detections that pass.
    pub fn filter(self, filter: Filter) -> Self {
        Self { filter, ..self }
    }

    /// Lets detections of several channels be clustered together. By default that is an error, as
    /// channels are usually different molecules.
    pub fn pool_channels(self, pool_channels: bool) -> Self {
        Self { pool_channels, ..self }
    }

    /// Merges blinks within this distance; see [`merge_blinks`].
    pub fn merge_blinks(self, distance: f64) -> Self {
        Self { blink_distance: Some(distance), ..self }
    }

    /// Makes noise of the clusters that do not pass.
    pub fn sizes(self, sizes: SizeFilter) -> Self {
        Self { sizes, ..self }
    }

    /// Also finds each cluster's topology, and the radial profiles.
    pub fn topology(self, consensus: Consensus) -> Self {
        Self { topology: Some(consensus), ..self }
    }

    /// Sets how the radial profiles are made.
    pub fn radial(self, radial: Radial) -> Self {
        Self { radial, ..self }
    }

    /// Only the steps before clustering, such as for a [`Sweep`](crate::Sweep).
    ///
    /// ```
    /// use persist_topo_core::Detections;
    /// use persist_topo_smlm::{Analysis, Clusterer, Filter};
    ///
    /// let analysis = Analysis::new(Clusterer::tomato(30.0, 10.0)).filter(Filter::default().dims(2));
    /// assert_eq!(analysis.prepare(Detections::new(&ndarray::array![[1, 2, 3]])?)?.dims(), 2);
    /// # Ok::<(), persist_topo_smlm::Error>(())
    /// ```
    pub fn prepare(&self, detections: Detections) -> Result<Detections, Error> {
        self.merge(self.filter.apply(detections)?)
    }

    fn merge(&self, detections: Detections) -> Result<Detections, Error> {
        if let Some(channel) = detections.channel.as_ref().filter(|_| !self.pool_channels)
            && self.clusterer != Clusterer::Groups
            && channel.codes.iter().any(|&code| code != channel.codes[0])
        {
            let mut used = vec![false; channel.names.len()];
            channel.codes.iter().for_each(|&code| used[code as usize] = true);
            let names = channel.names.iter().zip(used).filter(|(_, used)| *used);
            return Err(Error::SeveralChannels { known: names.map(|(n, _)| n.clone()).collect() });
        }
        match self.blink_distance {
            Some(distance) => merge_blinks(&detections, distance),
            None => Ok(detections),
        }
    }

    /// Analyses one field.
    pub fn run(&self, detections: Detections) -> Result<FieldResult, Error> {
        let input_detections = detections.len();
        let detections = self.filter.apply(detections)?;
        let filtered_detections = detections.len();
        let detections = self.merge(detections)?;
        let mut clustering = self.clusterer.run(&detections)?;
        let clusters = &mut clustering.clusters;
        let mut stats = measure(&detections, clusters)?;
        self.sizes.apply(clusters, &mut stats)?;
        let topology = self.topology.as_ref().map(|c| c.run(&detections, clusters)).transpose()?;
        let profiles = match &topology {
            Some(topology) => self.radial.run(&detections, clusters, topology)?,
            None => Vec::new(),
        };
        Ok(FieldResult {
            input_detections,
            filtered_detections,
            detections,
            clusterer: self.clusterer.clone(),
            clustering,
            stats,
            topology,
            profiles,
        })
    }

    /// Loads and analyses each field in turn. One that fails does not stop the rest.
    ///
    /// The work is done as the iterator is read, so only one field need be in memory at a time, and
    /// dropping it cancels the batch.
    pub fn batch<S, E: From<Error>>(
        &self,
        sources: impl IntoIterator<Item = S>,
        mut load: impl FnMut(S) -> Result<Detections, E>,
    ) -> impl Iterator<Item = Result<FieldResult, E>> {
        sources.into_iter().map(move |source| Ok(self.run(load(source)?)?))
    }
}
