use persist_topo_tomato::Labels;

use crate::matching::heaviest_matching;
use crate::{Error, Input};

/// How well labels agree with the truth. The four percentages are of all detections and sum to 100.
///
/// Clusters are matched one to one so that as many detections as possible are correct. The adjusted
/// Rand index is Hubert and Arabie's (1985), with noise as one more class.
///
/// ```
/// use persist_topo::smlm::Score;
///
/// let truth = [Some(1), Some(1), Some(2), Some(2), None].into_iter().collect();
/// let merged = [Some(1), Some(1), Some(1), None, None].into_iter().collect();
/// let score = Score::of(&merged, &truth)?;
/// assert_eq!((score.correct, score.wrong_cluster, score.false_negative), (60.0, 20.0, 20.0));
/// # Ok::<(), persist_topo::smlm::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Score {
    /// 1 for equal partitions, and near 0 for unrelated ones.
    pub adjusted_rand: f64,
    /// Noise called noise, and detections in the match of their true cluster.
    pub correct: f64,
    /// Noise put in a cluster.
    pub false_positive: f64,
    /// Members of a true cluster called noise.
    pub false_negative: f64,
    /// Members of a true cluster put in a cluster that is not its match.
    pub wrong_cluster: f64,
}

impl Score {
    /// Scores `labels` against `truth`. With no detections, nothing is wrong.
    ///
    /// # Errors
    /// If the two differ in length.
    pub fn of(labels: &Labels, truth: &Labels) -> Result<Self, Error> {
        Input::check_shape("true labels", labels.len(), truth.len())?;
        if labels.is_empty() {
            return Ok(Self { adjusted_rand: 1.0, correct: 100.0, ..Self::default() });
        }
        let pair = |(found, real): (usize, usize)| (real as u64) << 32 | found as u64;
        let mut pairs: Vec<u64> = labels.numbers().zip(truth.numbers()).map(pair).collect();
        pairs.sort_unstable();
        let mut found_sizes = vec![0; labels.clusters() + 1];
        let mut true_sizes = vec![0; truth.clusters() + 1];
        let mut overlaps = vec![Vec::new(); truth.clusters()];
        let (mut both_noise, mut together) = (0, 0);
        for cell in pairs.chunk_by(|a, b| a == b) {
            let (real, found) = ((cell[0] >> 32) as usize, cell[0] as u32 as usize);
            found_sizes[found] += cell.len();
            true_sizes[real] += cell.len();
            together += pairs_of(cell.len());
            match (real, found) {
                (0, 0) => both_noise = cell.len(),
                (0, _) | (_, 0) => {}
                _ => overlaps[real - 1].push((found - 1, cell.len() as i64)),
            }
        }
        let correct = both_noise + heaviest_matching(&overlaps, labels.clusters()) as usize;
        let (invented, missed) = (true_sizes[0] - both_noise, found_sizes[0] - both_noise);
        let percent = |count: usize| 100.0 * count as f64 / labels.len() as f64;

        // In whole numbers, so that equal partitions give exactly 1.
        let [a, b] = [found_sizes, true_sizes].map(|s| s.into_iter().map(pairs_of).sum::<i128>());
        let all = pairs_of(labels.len());
        let (above_chance, max) = (2 * (together * all - a * b), (a + b) * all - 2 * a * b);
        Ok(Self {
            adjusted_rand: if max == 0 { 1.0 } else { above_chance as f64 / max as f64 },
            correct: percent(correct),
            false_positive: percent(invented),
            false_negative: percent(missed),
            wrong_cluster: percent(labels.len() - correct - invented - missed),
        })
    }

    /// The mean of each figure, or `None` if there are no scores.
    pub fn mean(scores: &[Self]) -> Option<Self> {
        let mean = |of: fn(&Self) -> f64| scores.iter().map(of).sum::<f64>() / scores.len() as f64;
        (!scores.is_empty()).then(|| Self {
            adjusted_rand: mean(|score| score.adjusted_rand),
            correct: mean(|score| score.correct),
            false_positive: mean(|score| score.false_positive),
            false_negative: mean(|score| score.false_negative),
            wrong_cluster: mean(|score| score.wrong_cluster),
        })
    }
}

fn pairs_of(count: usize) -> i128 {
    count as i128 * (count as i128 - 1) / 2
}
