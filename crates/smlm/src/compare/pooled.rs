//! Each condition's topology, pooled over its fields.

use std::collections::{BTreeMap, BTreeSet};

use persist_topo_core::{Bar, MeanSd};

use super::design::{Group, Replicate};
use super::sample::{FieldSample, Kind, Profile};
use crate::Configuration;

const PROFILE_BINS: usize = 40;
const MAX_PROFILES: usize = 3;

/// One condition's bars, configurations and radial profiles.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct PooledTopology {
    /// The condition's name.
    pub group: String,
    /// The holes and voids of all its clusters.
    pub bars: Vec<Bar>,
    /// Each configuration of any condition, with each replicate's percentage of clusters that have
    /// it: by consensus, or by the full diagram if there were no resamples.
    pub configurations: Vec<(Configuration, Vec<f64>)>,
    /// The profiles of the experiment's commonest kinds of cluster, in the same bins in each condition.
    pub profiles: Vec<MeanProfile>,
}

/// The radial profile of one kind of cluster, over a condition's replicates.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct MeanProfile {
    /// The clusters' shape, such as `ring`; for fields with no shapes, such as `holes 1, voids 0`.
    pub kind: String,
    /// The width of a bin. The first starts at 0.
    pub bin_width: f64,
    /// The share of a cluster's detections in each bin. It is empty if no cluster is of this kind.
    pub share: Vec<MeanSd>,
}

/// Nothing if no field has a topology or shapes.
pub(super) fn pool(fields: &[FieldSample], groups: &[Group]) -> Vec<PooledTopology> {
    let clusters = || fields.iter().flat_map(|field| &field.clusters);
    let basis = usize::from(clusters().any(|cluster| cluster.configurations[1].is_some()));
    let seen: BTreeSet<_> =
        clusters().filter_map(|cluster| cluster.configurations[basis]).collect();
    let kinds = commonest_kinds(fields);
    if seen.is_empty() && kinds.is_empty() {
        return Vec::new();
    }
    let percent = |replicate: &Replicate, wanted: Configuration| {
        let own = replicate.fields.iter().flat_map(|field| &field.clusters);
        let each = own.filter_map(|cluster| {
            Some(100.0 * f64::from(cluster.configurations[basis]? == wanted))
        });
        MeanSd::of(each).map(|summary| summary.mean)
    };
    let of_group = |group: &Group| PooledTopology {
        group: group.name.to_owned(),
        bars: group.fields().flat_map(|field| &field.bars).copied().collect(),
        configurations: (seen.iter())
            .map(|&one| (one, group.replicates.iter().filter_map(|r| percent(r, one)).collect()))
            .collect(),
        profiles: kinds.iter().map(|&(kind, width)| mean_profile(group, kind, width)).collect(),
    };
    groups.iter().map(of_group).collect()
}

/// The kinds with the most clusters, each with a bin width that spans nearly all their detections.
fn commonest_kinds(fields: &[FieldSample]) -> Vec<(Kind, f64)> {
    let is_shape = |profile: &Profile| matches!(profile.kind, Kind::Shape(_));
    let profiles = || fields.iter().flat_map(|field| &field.profiles);
    let by_shape = profiles().any(is_shape);
    let mut kinds = BTreeMap::<Kind, (usize, f64)>::new();
    for profile in profiles().filter(|&profile| is_shape(profile) == by_shape) {
        let within =
            profile.share.iter().scan(0.0, |sum, share| Some(std::mem::replace(sum, *sum + share)));
        let reach = within.take_while(|&before| before < 0.99).count() as f64 * profile.bin_width;
        let (clusters, total) = kinds.entry(profile.kind).or_default();
        *clusters = clusters.saturating_add(profile.clusters);
        *total += reach * profile.clusters as f64;
    }
    let mut kinds: Vec<_> = kinds.into_iter().filter(|(_, (clusters, _))| *clusters > 0).collect();
    kinds.sort_by_key(|&(_, (clusters, _))| std::cmp::Reverse(clusters));
    let width =
        |(clusters, total): (usize, f64)| 1.2 * total / clusters as f64 / PROFILE_BINS as f64;
    kinds.into_iter().take(MAX_PROFILES).map(|(kind, sums)| (kind, width(sums))).collect()
}

fn mean_profile(group: &Group, kind: Kind, bin_width: f64) -> MeanProfile {
    let of_replicate = |replicate: &Replicate| {
        let own =
            replicate.fields.iter().flat_map(|field| &field.profiles).filter(|p| p.kind == kind);
        let clusters: f64 = own.clone().map(|profile| profile.clusters as f64).sum();
        let within = |bin: usize| -> f64 {
            own.clone().map(|p| p.clusters as f64 * share_within(p, bin as f64 * bin_width)).sum()
        };
        (clusters > 0.0).then(|| {
            (0..PROFILE_BINS).map(|bin| (within(bin + 1) - within(bin)) / clusters).collect()
        })
    };
    let curves: Vec<Vec<f64>> = group.replicates.iter().filter_map(of_replicate).collect();
    MeanProfile {
        kind: match kind {
            Kind::Shape(shape) => shape.name().to_owned(),
            Kind::Configuration(Configuration { holes, voids }) => {
                format!("holes {holes}, voids {voids}")
            }
        },
        bin_width,
        share: (0..PROFILE_BINS)
            .filter_map(|bin| MeanSd::of(curves.iter().map(|curve| curve[bin])))
            .collect(),
    }
}

/// Fields have bins of their own, within which detections are taken to be spread evenly.
fn share_within(profile: &Profile, radius: f64) -> f64 {
    let bins = radius / profile.bin_width;
    let whole: f64 = profile.share.iter().take(bins as usize).sum();
    whole + profile.share.get(bins as usize).map_or(0.0, |share| share * bins.fract())
}
