//! Fiducial markers, which shine on where molecules blink.

use persist_topo_core::Detections;
use persist_topo_kernels::{median, quantile};
use persist_topo_tomato::ClusterId;
use rayon::prelude::*;

use crate::cloud::Cloud;
use crate::{Blinks, Clusters};

/// A molecule does not stay on for this many frames, nor a marker for fewer.
const MIN_FRAMES: usize = 50;
/// A marker that bleaches, or drifts through several clusters, is still seen in this many.
const MIN_FRAMES_IF_BRIEF: usize = 500;
const MIN_STEADY_FRAMES: usize = 200;
/// One emitter gives one detection a frame. The margin is for strays and double fits.
const MIN_FRAMES_PER_DETECTION: f64 = 0.8;
/// The share of frames in which a marker is seen, from its first to its last.
const MIN_DUTY: f64 = 0.5;
/// A dim marker is missed in most frames, but is no wider than its precision.
const MIN_DUTY_IF_POINT: f64 = 0.1;

/// The detections without those of any spot that shines on for hundreds of frames, if there is such a
/// spot and enough else. It needs no clusters, so that markers can be kept out of the choice of scale.
pub(crate) fn without_steady_spots(detections: &Detections) -> Option<Detections> {
    let frames = span(detections.frame.as_ref()?.iter().copied());
    let sample: Vec<u32> =
        (0..detections.len() as u32).step_by(detections.len() / 10_000 + 1).collect();
    let extent = |axis: usize| {
        let mut values: Vec<f64> =
            sample.iter().map(|&row| detections.coordinates[[row as usize, axis]]).collect();
        quantile(&mut values, 0.999) - quantile(&mut values, 0.001)
    };
    // So close that a chain of unrelated detections soon ends.
    let per_frame = (detections.len() as f64 / frames).max(1.0);
    let distance = 0.05 * extent(0).max(extent(1)) / per_frame.sqrt();
    let chains = Blinks::new(distance).dark_frames(2).chains(detections).ok()?;
    let is_steady = |id: ClusterId| chains.members(id).len() >= MIN_STEADY_FRAMES;
    chains.ids().find(|&id| is_steady(id))?;
    let rest: Vec<usize> =
        (0..detections.len()).filter(|&at| !chains.labels()[at].is_some_and(is_steady)).collect();
    (rest.len() >= MIN_FRAMES).then(|| detections.select(&rest))
}

/// As [`find`], for clusters of merged blinks: a marker is known by the frames that were merged away.
pub(crate) fn find_merged(
    blinks: &Detections,
    merged_into: &[u32],
    clusters: &Clusters,
) -> Vec<bool> {
    let mut members = vec![Vec::new(); clusters.len()];
    for (blink, &merged) in (0..).zip(merged_into) {
        clusters.labels()[merged as usize]
            .into_iter()
            .for_each(|id| members[id.index()].push(blink));
    }
    find(blinks, members.len(), |index| &members[index])
}

/// Whether each of `count` clusters is a fiducial marker. Without frames, none is.
pub(crate) fn find<'a>(
    detections: &Detections,
    count: usize,
    members_of: impl Fn(usize) -> &'a [u32] + Sync,
) -> Vec<bool> {
    let candidates = (0..count).any(|index| members_of(index).len() >= MIN_FRAMES);
    let Some(frame) = detections.frame.as_deref().filter(|_| candidates) else {
        return vec![false; count];
    };
    let acquisition = span(frame.iter().copied());
    let is_marker = |index: usize| {
        let members = members_of(index);
        let own = || members.iter().map(|&at| frame[at as usize]);
        if members.len() < MIN_FRAMES || (members.len() as f64) < MIN_DUTY_IF_POINT * span(own()) {
            return false;
        }
        let mut frames: Vec<i64> = own().collect();
        frames.sort_unstable();
        frames.dedup();
        let (seen, lifetime) = (frames.len(), span(own()));
        let is_long = seen >= MIN_FRAMES_IF_BRIEF;
        // A table whose frames only number its rows, structure after structure, has no such overlap.
        let has_company = || {
            let during = frames[0]..=frames[seen - 1];
            frame.iter().filter(|frame| during.contains(frame)).nth(members.len()).is_some()
        };
        let duty = seen as f64 / lifetime;
        seen >= MIN_FRAMES
            && seen as f64 >= MIN_FRAMES_PER_DETECTION * members.len() as f64
            && (duty >= MIN_DUTY || is_long && is_point(detections, members))
            && (lifetime > 0.75 * acquisition || is_long && has_company())
    };
    (0..count).into_par_iter().with_min_len(64).map(is_marker).collect()
}

/// The number of frames from the first to the last.
fn span(frames: impl Iterator<Item = i64>) -> f64 {
    let (first, last) = frames.fold((i64::MAX, i64::MIN), |(a, b), at| (a.min(at), b.max(at)));
    last.abs_diff(first) as f64 + 1.0
}

/// Whether the detections' lateral scatter is about that of one emitter at their stated precision.
fn is_point(detections: &Detections, members: &[u32]) -> bool {
    let Some(uncertainty) = &detections.uncertainty else { return false };
    let mut cloud = Cloud::default();
    cloud.load(&detections.coordinates, members);
    let centre = cloud.mean();
    let offsets = cloud.points.iter().map(|p| (p[0] - centre[0]).hypot(p[1] - centre[1]));
    let scatter = median(&mut offsets.collect::<Vec<_>>()) * cloud.unit;
    scatter
        <= 2.0 * median(&mut members.iter().map(|&at| uncertainty[at as usize]).collect::<Vec<_>>())
}
