use persist_topo_core::{Categories, Column, Detections};
use persist_topo_tomato::{ClusterId, Labels};

use crate::{Error, Input};

/// What picks out a cluster: a [`ClusterId`], or its index, counted from 0.
pub trait ClusterIndex: Copy {
    /// The index.
    fn cluster_index(self) -> usize;
}

impl ClusterIndex for usize {
    fn cluster_index(self) -> usize {
        self
    }
}

impl ClusterIndex for ClusterId {
    fn cluster_index(self) -> usize {
        self.index()
    }
}

/// A partition of detections: each one's label, and each cluster's members and name.
///
/// Clusters are indexed from 0 here and in every list of results. Cluster `i` has number `i + 1`.
/// A [`ClusterId`], from [`ids`](Self::ids), a label or a number, cannot be taken for the wrong one.
///
/// ```
/// use persist_topo::topo_core::Categories;
/// use persist_topo::smlm::Clusters;
///
/// let groups = Categories { names: vec!["0".into(), "pore".into()], codes: vec![0, 1, 1] };
/// let clusters = Clusters::from_groups(&groups, &["0"]);
/// assert_eq!((clusters.name(0).as_str(), clusters.members(0)), ("pore", &[1, 2][..]));
/// let of_last_detection = clusters.labels()[2].unwrap();
/// assert_eq!(clusters.members(of_last_detection), [1, 2]);
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Clusters {
    labels: Labels,
    names: Option<Vec<String>>,
    /// The noise, then each cluster's members.
    #[cfg_attr(feature = "serde", serde(skip))]
    members: Vec<u32>,
    /// Where the noise and each cluster end in `members`.
    #[cfg_attr(feature = "serde", serde(skip))]
    ends: Vec<u32>,
}

impl From<Labels> for Clusters {
    fn from(labels: Labels) -> Self {
        let sizes = labels.sizes();
        // Each entry starts at its list's front and is advanced to its end.
        let mut ends = vec![0; sizes.len() + 1];
        let mut start = labels.len() - sizes.iter().sum::<usize>();
        for (end, size) in ends[1..].iter_mut().zip(sizes) {
            *end = start as u32;
            start += size;
        }
        let mut members = vec![0; labels.len()];
        for (number, position) in labels.numbers().zip(0..) {
            members[ends[number] as usize] = position;
            ends[number] += 1;
        }
        Self { labels, names: None, members, ends }
    }
}

impl Clusters {
    /// One cluster for each group, under the group's name. Groups named in `noise` are noise.
    pub fn from_groups(groups: &Categories, noise: &[&str]) -> Self {
        let all = Self::from(Labels::from_codes(&groups.codes, groups.names.len()));
        let name =
            |members: &[u32]| groups.names[groups.codes[members[0] as usize] as usize].clone();
        let named = Self { names: Some(all.iter().map(name).collect()), ..all };
        named.retain(|index| !noise.contains(&named.name(index).as_str()))
    }

    /// Each detection's cluster.
    pub fn labels(&self) -> &Labels {
        &self.labels
    }

    /// The number of clusters.
    pub fn len(&self) -> usize {
        self.labels.clusters()
    }

    /// Whether there are no clusters.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Every cluster, in order.
    pub fn ids(&self) -> impl ExactSizeIterator<Item = ClusterId> + Clone + use<> {
        self.labels.ids()
    }

    /// The cluster with this [`name`](Self::name), as tables and figures give it.
    pub fn find(&self, name: &str) -> Option<ClusterId> {
        self.ids().find(|&id| self.name(id) == name)
    }

    /// The positions of a cluster's detections, in rising order.
    ///
    /// # Panics
    /// If the index is out of range.
    #[inline]
    pub fn members(&self, cluster: impl ClusterIndex) -> &[u32] {
        let index = cluster.cluster_index();
        &self.members[self.ends[index] as usize..self.ends[index + 1] as usize]
    }

    /// The positions of the detections that are in no cluster.
    pub fn noise(&self) -> &[u32] {
        &self.members[..self.ends[0] as usize]
    }

    /// Each cluster's members.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u32]> + Clone {
        (0..self.len()).map(|index| self.members(index))
    }

    /// A cluster's group name if it has one, or else its number.
    pub fn name(&self, cluster: impl ClusterIndex) -> String {
        let index = cluster.cluster_index();
        self.names.as_ref().map_or_else(|| (index + 1).to_string(), |names| names[index].clone())
    }

    /// As [`retain_ids`](Self::retain_ids), given each cluster's index.
    #[must_use]
    pub fn retain(&self, mut keep: impl FnMut(usize) -> bool) -> Self {
        self.retain_ids(|id| keep(id.index()))
    }

    /// Makes noise of the clusters that `keep` refuses. The rest keep their order and their group
    /// names, and are renumbered.
    #[must_use]
    pub fn retain_ids(&self, keep: impl FnMut(ClusterId) -> bool) -> Self {
        let kept: Vec<bool> = self.ids().map(keep).collect();
        let names = self.names.as_ref().map(|names| {
            names.iter().zip(&kept).filter(|(_, kept)| **kept).map(|(n, _)| n.clone()).collect()
        });
        Self { names, ..self.labels.retain(|index| kept[index]).into() }
    }

    /// A `cluster` column for these indices. Noise is 0 among numbers, and empty among names,
    /// where 0 may be a name.
    pub(crate) fn column(&self, indices: impl Iterator<Item = Option<usize>>) -> Column {
        match &self.names {
            Some(names) => Column::text(indices.map(|index| index.map_or("", |i| &names[i]))),
            None => Column::counts(indices.map(|index| index.map_or(0, |i| i + 1))),
        }
    }

    /// Checks that these are clusters of `detections`.
    pub(crate) fn check(&self, detections: &Detections) -> Result<(), Error> {
        detections.validate()?;
        Ok(Input::check_shape("labels", detections.len(), self.labels.len())?)
    }
}
