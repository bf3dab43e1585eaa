//! Which cluster each point is in.

use std::collections::HashMap;
use std::fmt;
use std::hash::Hash;
use std::num::NonZeroU32;
use std::ops::Deref;

use crate::parallel::tabulate;

/// One cluster. It tells a *number*, counted from 1 as in tables and figures, from an *index*,
/// counted from 0 as in lists.
///
/// ```
/// use persist_topo::tomato::ClusterId;
///
/// let third = ClusterId::from_number(3).unwrap();
/// assert_eq!((third.get(), third.index()), (3, 2));
/// assert_eq!(ClusterId::from_index(2), Some(third));
/// assert_eq!(ClusterId::from_number(0), None);
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct ClusterId(NonZeroU32);

impl ClusterId {
    /// The cluster with this number, counted from 1. Noise, which is 0, has none, and nor has a
    /// number past `u32::MAX`.
    #[inline]
    pub fn from_number(number: usize) -> Option<Self> {
        NonZeroU32::new(number.try_into().ok()?).map(Self)
    }

    /// The cluster with this index, counted from 0, unless its number would be past `u32::MAX`.
    #[inline]
    pub fn from_index(index: usize) -> Option<Self> {
        Self::from_number(index.checked_add(1)?)
    }

    /// The number, counted from 1.
    #[inline]
    pub fn get(self) -> usize {
        self.0.get() as usize
    }

    /// The cluster's place in lists that have an entry for each cluster, counted from 0.
    #[inline]
    pub fn index(self) -> usize {
        self.get() - 1
    }
}

impl fmt::Display for ClusterId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Each point's cluster, or `None` for noise; it dereferences to a slice of those.
///
/// Clusters are numbered in order of first appearance, so equal partitions are equal `Labels`.
///
/// ```
/// use persist_topo::tomato::Labels;
///
/// let labels: Labels = [Some("b"), None, Some("a"), Some("b")].into_iter().collect();
/// assert_eq!(labels.numbers().collect::<Vec<_>>(), [1, 0, 2, 1]);
/// assert_eq!((labels.clusters(), labels.sizes()), (2, vec![2, 1]));
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Labels {
    ids: Vec<Option<ClusterId>>,
    clusters: usize,
}

/// Assigns cluster numbers as codes are first seen.
pub(crate) struct Numbering {
    ids: Vec<Option<ClusterId>>,
    clusters: u32,
}

impl Numbering {
    pub(crate) fn new(codes: usize) -> Self {
        Self { ids: vec![None; codes], clusters: 0 }
    }

    /// The code's number. A code past the end is noise.
    #[inline]
    pub(crate) fn id(&mut self, code: u32) -> Option<ClusterId> {
        let id = self.ids.get_mut(code as usize)?;
        if id.is_none() {
            self.clusters += 1;
            *id = NonZeroU32::new(self.clusters).map(ClusterId);
        }
        *id
    }

    pub(crate) fn finish(self, ids: Vec<Option<ClusterId>>) -> Labels {
        Labels { ids, clusters: self.clusters as usize }
    }
}

impl Labels {
    /// Points with the same code form a cluster, and those with a code of `count` or more are noise.
    pub fn from_codes(codes: &[u32], count: usize) -> Self {
        let mut numbering = Numbering::new(count);
        let ids = codes.iter().map(|&code| numbering.id(code)).collect();
        numbering.finish(ids)
    }

    /// The number of clusters.
    pub fn clusters(&self) -> usize {
        self.clusters
    }

    /// Every cluster, in order.
    pub fn ids(&self) -> impl ExactSizeIterator<Item = ClusterId> + Clone + use<> {
        (0..self.clusters as u32).map(|index| ClusterId(NonZeroU32::MIN.saturating_add(index)))
    }

    /// Each point's cluster number, with 0 for noise.
    pub fn numbers(&self) -> impl ExactSizeIterator<Item = usize> + Clone {
        self.ids.iter().map(|id| id.map_or(0, ClusterId::get))
    }

    /// The number of points in each cluster.
    pub fn sizes(&self) -> Vec<usize> {
        let mut sizes = vec![0; self.clusters + 1];
        self.numbers().for_each(|number| sizes[number] += 1);
        sizes.remove(0);
        sizes
    }

    /// As [`retain_ids`](Self::retain_ids), given each cluster's index.
    #[must_use]
    pub fn retain(&self, mut keep: impl FnMut(usize) -> bool) -> Self {
        self.retain_ids(|id| keep(id.index()))
    }

    /// Makes noise of the clusters that `keep` refuses, and renumbers the rest.
    ///
    /// ```
    /// use persist_topo::tomato::Labels;
    ///
    /// let labels = Labels::from_codes(&[0, 1, 1, 2], 3);
    /// let rest = labels.retain_ids(|id| Some(id) != labels[1]);
    /// assert_eq!(rest.numbers().collect::<Vec<_>>(), [1, 0, 0, 2]);
    /// ```
    #[must_use]
    pub fn retain_ids(&self, mut keep: impl FnMut(ClusterId) -> bool) -> Self {
        let mut numbering = Numbering::new(self.clusters);
        let renumber =
            |id: ClusterId| if keep(id) { numbering.id(id.index() as u32) } else { None };
        let new: Vec<_> = self.ids().map(renumber).collect();
        numbering.finish(tabulate(self.len(), |point| new[self.ids[point]?.index()]))
    }
}

impl Deref for Labels {
    type Target = [Option<ClusterId>];

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.ids
    }
}

/// Points with equal keys form a cluster, and `None` is noise.
impl<K: Hash + Eq> FromIterator<Option<K>> for Labels {
    fn from_iter<I: IntoIterator<Item = Option<K>>>(keys: I) -> Self {
        let mut seen = HashMap::new();
        let mut code = |key| {
            let next = seen.len() as u32;
            *seen.entry(key).or_insert(next)
        };
        let codes: Vec<u32> = keys.into_iter().map(|k| k.map_or(crate::NONE, &mut code)).collect();
        Self::from_codes(&codes, seen.len())
    }
}
