//! How often a molecule is detected, from the frames of clustered detections.

use crate::{ClusterStats, Clusters};

/// A longer dark time than this ends a burst.
const MAX_GAP: u64 = 20;
/// Enough for a per cent or two.
const MAX_DETECTIONS: usize = 20_000;

/// The mean number of detections in a burst of frames, or `None` if bursts overlap too much to count.
pub(crate) fn burst_size(
    frame: &[i64],
    clusters: &Clusters,
    stats: &[ClusterStats],
) -> Option<f64> {
    let (mut detections, mut bursts) = (0, 0.0);
    let step = (frame.len() - clusters.noise().len()) / MAX_DETECTIONS + 1;
    for (members, _) in
        clusters.iter().zip(stats).step_by(step).filter(|(_, stats)| !stats.fiducial)
    {
        let mut frames: Vec<i64> = members.iter().map(|&at| frame[at as usize]).collect();
        frames.sort_unstable();
        let gaps = frames.windows(2).map(|pair| pair[1].abs_diff(pair[0]));
        let beyond: Vec<f64> =
            gaps.filter(|&gap| gap > MAX_GAP).map(|gap| (gap - MAX_GAP) as f64).collect();
        // Bursts start at random, so the long gaps tell how many short ones lie between two bursts.
        let short = MAX_GAP as f64 * beyond.len() as f64 / beyond.iter().sum::<f64>();
        if short < 1.0 {
            detections += members.len();
            bursts += 1.0 + beyond.len() as f64 * short.exp();
        }
    }
    (detections > 0).then(|| (detections as f64 / bursts).max(1.0))
}
