//! The whole workflow, from detections to measured clusters.

mod batch;
mod result;

use persist_topo_core::{Detections, Parameters, Progress};
use persist_topo_tomato::Labels;
use rayon::prelude::*;

pub use self::result::FieldResult;
use crate::blinking::burst_size;
use crate::edges::Edges;
use crate::error::required;
use crate::{
    Blinks, Clusterer, Clusters, Consensus, Correlation, CorrelationResult, Cut, Error, Filter,
    Merged, Radial, Score, ShapeTest, SizeFilter, Topology, fiducials, measure,
};

/// Every step in order: filter, merge blinks, cluster, measure, filter by size, and then, if asked,
/// find each cluster's topology and shape, and the radial profiles.
///
/// ```
/// use persist_topo::smlm::{Analysis, Clusterer, Scenario};
///
/// let analysis = Analysis::new(Clusterer::tomato(30.0, 10.0));
/// let load = |&dims: &usize| Ok(Scenario::HighSeparated.simulation(dims)?.run()?.detections);
/// let results: Vec<Result<_, persist_topo::smlm::Error>> = analysis.batch(&[2, 7, 3], load).collect();
/// assert!(results[1].is_err());
/// assert_eq!(results[2].as_ref().unwrap().stats.len(), 4);
/// ```
#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[must_use]
pub struct Analysis {
    filter: Filter,
    pool_channels: bool,
    blinks: Option<Blinks>,
    clusterer: Clusterer,
    noise_groups: Option<Vec<String>>,
    has_truth: bool,
    sizes: SizeFilter,
    topology: Option<Consensus>,
    shapes: Option<bool>,
    radial: Radial,
    #[cfg_attr(feature = "serde", serde(skip))]
    progress: Option<Progress>,
}

impl Default for Analysis {
    /// Finds the clusters with no parameter; see [`Automatic`](crate::Automatic).
    fn default() -> Self {
        Self::new(Clusterer::default())
    }
}

impl Analysis {
    /// Clusters all the detections with this method and measures the clusters.
    pub fn new(clusterer: Clusterer) -> Self {
        Self {
            filter: Filter::default(),
            pool_channels: false,
            blinks: None,
            clusterer,
            noise_groups: None,
            has_truth: false,
            sizes: SizeFilter::default(),
            topology: None,
            shapes: None,
            radial: Radial::default(),
            progress: None,
        }
    }

    /// Takes only the detections that pass. In 2D, Ripley's statistic is relative to the area of the
    /// filter's region, unless the clusterer states a field.
    pub fn filter(self, filter: Filter) -> Self {
        Self { filter, ..self }
    }

    /// Lets detections of several channels be clustered together. By default that is an error, as
    /// channels are usually different molecules.
    pub fn pool_channels(self, pool_channels: bool) -> Self {
        Self { pool_channels, ..self }
    }

    /// Merges blinks within this distance; see [`Blinks`].
    pub fn merge_blinks(self, distance: f64) -> Self {
        self.blinks(Blinks::new(distance))
    }

    /// Merges blinks with these settings.
    pub fn blinks(self, blinks: Blinks) -> Self {
        Self { blinks: Some(blinks), ..self }
    }

    /// Takes the detections' groups as the true clusters, and scores the result against them.
    pub fn truth(self, has_truth: bool) -> Self {
        Self { has_truth, ..self }
    }

    /// Names the groups that mean noise, in a [`truth`](Self::truth) or for [`Clusterer::Groups`].
    /// By default they are `0` and `-1` in a truth, and otherwise only the empty name.
    pub fn noise_groups(self, names: impl IntoIterator<Item: ToString>) -> Self {
        Self {
            noise_groups: Some(names.into_iter().map(|name| name.to_string()).collect()),
            ..self
        }
    }

    /// Makes noise of the clusters that do not pass.
    pub fn sizes(self, sizes: SizeFilter) -> Self {
        Self { sizes, ..self }
    }

    /// Also finds each cluster's topology, and the radial profiles.
    pub fn topology(self, consensus: Consensus) -> Self {
        Self { topology: Some(consensus), ..self }
    }

    /// Sets whether each cluster takes the [`ShapeTest`]. By default it does if the topology is asked
    /// for, or the clusters are automatic or given groups.
    pub fn shapes(self, shapes: bool) -> Self {
        Self { shapes: Some(shapes), ..self }
    }

    /// Sets how the radial profiles are made.
    pub fn radial(self, radial: Radial) -> Self {
        Self { radial, ..self }
    }

    /// Reports the work done in each long step in turn, and can cancel.
    pub fn progress(self, progress: Progress) -> Self {
        Self { progress: Some(progress), ..self }
    }

    /// Checks the parameters, so that a mistake can be reported before anything is read.
    ///
    /// # Errors
    /// If one is out of range or NaN.
    pub fn check(self) -> Result<Self, Error> {
        Ok(Self {
            filter: self.filter.check()?,
            clusterer: self.clusterer.check()?,
            blinks: self.blinks.map(Blinks::check).transpose()?,
            sizes: self.sizes.check()?,
            radial: self.radial.check()?,
            topology: self.topology.map(Consensus::check).transpose()?,
            ..self
        })
    }

    /// The settings, by name.
    pub fn parameters(&self) -> Parameters {
        (self.clusterer.parameters())
            .join(self.sizes.parameters())
            .with("pool_channels", self.pool_channels)
            .join(self.filter.parameters())
            .with("merge_blinks", self.blinks.map(|blinks| blinks.distance))
            .with("dark_frames", self.blinks.map(|blinks| blinks.dark_frames).filter(|&n| n > 0))
            .join(self.topology.as_ref().map(Consensus::parameters).unwrap_or_default())
    }

    /// Only the steps before clustering, such as for a [`Sweep`](crate::Sweep).
    ///
    /// ```
    /// use persist_topo::topo_core::Detections;
    /// use persist_topo::smlm::{Analysis, Clusterer, Filter};
    ///
    /// let analysis = Analysis::new(Clusterer::tomato(30.0, 10.0)).filter(Filter::default().dims(2));
    /// assert_eq!(analysis.prepare(Detections::new(&persist_topo::ndarray::array![[1, 2, 3]])?)?.dims(), 2);
    /// # Ok::<(), persist_topo::smlm::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a limit is out of range or leaves nothing, a step needs a column that the detections lack, or they are of
    /// several channels that are not to be pooled.
    pub fn prepare(&self, detections: Detections) -> Result<Detections, Error> {
        let detections = self.select(detections)?;
        Ok(self.merge(&detections)?.map_or(detections, |merged| merged.detections))
    }

    fn merge(&self, detections: &Detections) -> Result<Option<Merged>, Error> {
        self.blinks.map(|blinks| blinks.merge(detections)).transpose()
    }

    fn select(&self, detections: Detections) -> Result<Detections, Error> {
        let detections = self.filter.select(detections, false)?;
        if let Some(channel) = detections.channel.as_ref().filter(|_| !self.pool_channels)
            && self.clusterer != Clusterer::Groups
            && channel.codes.iter().any(|&code| code != channel.codes[0])
        {
            let mut used = vec![false; channel.names.len()];
            channel.codes.iter().for_each(|&code| used[code as usize] = true);
            let names = channel.names.iter().zip(used).filter(|(_, used)| *used);
            return Err(Error::SeveralChannels { known: names.map(|(n, _)| n.clone()).collect() });
        }
        Ok(detections)
    }

    /// Analyses one field.
    ///
    /// # Errors
    /// As [`prepare`](Self::prepare), [`Clusterer::run`] and [`Consensus::run`].
    pub fn run(&self, detections: Detections) -> Result<FieldResult, Error> {
        let _checked = self.clone().check()?;
        let input_detections = detections.len();
        let filtered = self.select(detections)?;
        let (filtered_detections, merged) = (filtered.len(), self.merge(&filtered)?);
        let (detections, unmerged) = match merged {
            Some(Merged { detections, merged_into }) => (detections, Some((filtered, merged_into))),
            None => (filtered, None),
        };
        let clusterer = self.clusterer.within(self.filter.region.as_ref(), detections.dims());
        let mut clustering = clusterer.run_tracked(&detections, self.progress.clone())?;
        let clusters = &mut clustering.clusters;
        if let (Clusterer::Groups, Some(noise)) = (&clusterer, &self.noise_groups) {
            *clusters = clusters.retain(|index| !noise.contains(&clusters.name(index)));
        }
        let mut stats = measure(&detections, clusters)?;
        let unfiltered_clusters = stats.len();
        self.sizes.apply(clusters, &mut stats)?;
        let markers = match &unmerged {
            Some((blinks, merged_into)) => fiducials::find_merged(blinks, merged_into, clusters),
            None => fiducials::find(&detections, clusters.len(), |index| clusters.members(index)),
        };
        let edges = Edges::new(&detections, self.filter.region.as_ref());
        stats.par_iter_mut().with_min_len(64).enumerate().for_each(|(index, stats)| {
            stats.fiducial = markers[index];
            stats.on_edge = edges.touch(clusters.members(index), stats);
        });
        let area = edges.area();
        let bursts =
            detections.frame.as_ref().and_then(|frame| burst_size(frame, clusters, &stats));
        let consensus = self
            .topology
            .clone()
            .map(|c| self.progress.iter().cloned().fold(c, Consensus::progress));
        let topology = consensus
            .map(|consensus| consensus.run_except(&detections, clusters, |index| markers[index]))
            .transpose()?;
        let profiles = match &topology {
            Some(topology) => self.radial.run(&detections, clusters, topology)?,
            None => Vec::new(),
        };
        let by_default =
            topology.is_some() || matches!(clusterer, Clusterer::Automatic(_) | Clusterer::Groups);
        let test = ShapeTest::new().progress(self.progress.clone().unwrap_or_default());
        let shapes = self
            .shapes
            .unwrap_or(by_default)
            .then(|| test.run_except(&detections, clusters, |index| markers[index]))
            .transpose()?;
        let shape_profiles = match &shapes {
            Some(shapes) => self.radial.run_by_shape(&detections, clusters, shapes)?,
            None => Vec::new(),
        };
        let truth = self.true_labels(&detections)?;
        let score = truth.map(|truth| Score::of(clusters.labels(), &truth)).transpose()?;
        let mut parameters = self.parameters().with("dimensions", detections.dims());
        if let Some(estimates) = clustering.estimates {
            parameters = parameters.with("radius", estimates.radius);
        }
        if let Clusterer::Tomato { cut: Cut::Gap | Cut::Clusters(_), .. } = clusterer {
            parameters = parameters.with("prominence", clustering.threshold);
        }
        if let Some(Topology { persistence, max_dim, .. }) = topology {
            parameters = parameters.with("persistence", persistence).with("max_dim", max_dim);
        }
        let blinking = bursts.or(clustering.estimates.map(|estimates| estimates.blinks));
        Ok(FieldResult {
            input_detections,
            filtered_detections,
            detections,
            clusterer,
            clustering,
            stats,
            topology,
            profiles,
            shapes,
            shape_profiles,
            score,
            area,
            blinking,
            unfiltered_clusters,
            merged_rows: unmerged.map(|(blinks, into)| blinks.rows.into_iter().zip(into).collect()),
            parameters,
        })
    }

    /// Tests whether the field is clustered, after this analysis's filter and blink merging, and
    /// within the filter's region. Fiducial markers among this analysis's clusters are left out.
    ///
    /// # Errors
    /// As [`prepare`](Self::prepare) and [`Correlation::run`].
    pub fn correlation(
        &self,
        mut correlation: Correlation,
        detections: Detections,
    ) -> Result<CorrelationResult, Error> {
        correlation.region = correlation.region.or_else(|| self.filter.region.clone());
        if detections.frame.is_none() {
            return correlation.run(&self.prepare(detections)?);
        }
        let plain = Self {
            sizes: SizeFilter::default(),
            topology: None,
            shapes: Some(false),
            ..self.clone()
        };
        let FieldResult { detections, clustering, stats, .. } = plain.run(detections)?;
        let labels = clustering.clusters.labels();
        let is_molecule = |&at: &usize| labels[at].is_none_or(|id| !stats[id.index()].fiducial);
        correlation
            .run(&detections.select(&(0..labels.len()).filter(is_molecule).collect::<Vec<_>>()))
    }

    fn true_labels(&self, detections: &Detections) -> Result<Option<Labels>, Error> {
        if !self.has_truth {
            return Ok(None);
        }
        let groups = required(&detections.group, "scoring against a truth", "group")?;
        let noise = match &self.noise_groups {
            Some(names) => names.iter().map(String::as_str).collect(),
            None => vec!["0", "-1"],
        };
        Ok(Some(Clusters::from_groups(groups, &noise).labels().clone()))
    }
}
