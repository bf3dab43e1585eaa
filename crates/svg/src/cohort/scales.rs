//! The same scales in sections of any spacing.

use std::f64::consts::PI;

use persist_topo_core::Error as Input;

use super::Sample;
use crate::Error;
use crate::effects::Effects;
use crate::multiscale::EFFECT_KERNELS;

/// Lengths within this factor of each other count as equal.
const TOLERANCE: f64 = 1.05;
/// The choice of depths and the placing of the grids move an effect by about the first of these
/// shares, and by up to the second between sections of unlike spacing.
const SYSTEMATIC_ERRORS: [f64; 2] = [0.02, 0.06];
/// The number of a section's own scales that a common one is interpolated from.
const POINTS: usize = 4;

/// How each section's effects at its own scales give its effect at the common ones.
pub(super) struct CommonScales<'a> {
    pub(super) widths: Vec<f64>,
    pub(super) is_in_micrometres: bool,
    systematic_error: f64,
    sections: Vec<Weighted<'a>>,
}

struct Weighted<'a> {
    effects: &'a Effects,
    weights: Vec<f64>,
    /// Its finest scale over the finest common one: noise averages out by that much.
    noise: f64,
}

/// One feature's squared effect in one section.
#[derive(Debug, Clone, Copy)]
pub(super) struct Estimate {
    /// Unbiased, and so below 0 for half of all noise.
    pub(super) square: f64,
    /// The part of its error that replicates share. An annulus is a difference, so this follows the
    /// size of its terms.
    pub(super) systematic_error: f64,
    /// Its variance if there is no pattern.
    pub(super) null_variance: f64,
    /// What each unit of the squared effect adds to that.
    pub(super) variance_per_square: f64,
}

impl<'a> CommonScales<'a> {
    pub(super) fn new(samples: &'a [Sample]) -> Result<Self, Error> {
        let is_in_micrometres = samples.iter().all(|s| s.micrometres_per_unit.is_some());
        let own = |sample: &'a Sample| {
            let effects = sample
                .effects
                .as_ref()
                .ok_or_else(|| Error::NoEffects { sample: sample.name.clone() })?;
            let unit = sample.micrometres_per_unit.filter(|_| is_in_micrometres).unwrap_or(1.0);
            Input::check_positive("the micrometres in a unit", unit)?;
            Ok((effects, effects.scales.iter().map(|scale| scale * unit).collect::<Vec<_>>()))
        };
        let own: Vec<(&Effects, Vec<f64>)> =
            samples.iter().map(own).collect::<Result<_, Error>>()?;
        let by = |key: fn(&[f64]) -> f64| {
            (0..own.len()).max_by(|&a, &b| key(&own[a].1).total_cmp(&key(&own[b].1))).unwrap_or(0)
        };
        let (coarsest, smallest) = (by(|scales| scales[0]), by(|scales| -scales[scales.len() - 1]));
        let (spacing, reach) = (own[coarsest].1[0], own[smallest].1[own[smallest].1.len() - 1]);
        let ratio = spacing / own[by(|scales| -scales[0])].1[0];
        let (is_even, [least, most]) = (ratio <= TOLERANCE, SYSTEMATIC_ERRORS);
        let systematic_error = least + (most - least) * (2.0 * ratio.ln()).min(1.0);
        let widths =
            own[coarsest].1.iter().copied().take(EFFECT_KERNELS).skip(usize::from(!is_even));
        let widths: Vec<f64> = widths.filter(|&width| width <= reach * TOLERANCE).collect();
        if widths.len() < 2 {
            let [coarse, small] = [coarsest, smallest].map(|at| samples[at].name.clone());
            return Err(Error::NoCommonScale { coarse, small });
        }
        let weighted = |(effects, scales): &(&'a Effects, Vec<f64>)| {
            let weights = match is_even {
                true => vec![(widths.len() as f64).recip(); widths.len()],
                false => annulus(scales, widths[0]),
            };
            Weighted { effects, weights, noise: scales[0] / widths[0] }
        };
        Ok(Self {
            sections: own.iter().map(weighted).collect(),
            widths,
            is_in_micrometres,
            systematic_error,
        })
    }

    pub(super) fn estimate(&self, sample: usize, row: usize) -> Estimate {
        let Weighted { effects, weights, noise } = &self.sections[sample];
        let terms =
            || effects.squares.iter().zip(weights).map(|(of_scale, weight)| of_scale[row] * weight);
        Estimate {
            square: terms().sum(),
            systematic_error: 2.0 * self.systematic_error * terms().map(f64::abs).sum::<f64>(),
            null_variance: (effects.square_errors[row] * noise).powi(2),
            variance_per_square: 4.0 * effects.mean_errors[row].powi(2),
        }
    }
}

/// The weights on a section's kernels that give an annulus: the kernel of twice this width, less a
/// quarter of that of this width.
///
/// No kernel joins a well to itself, so one on wide bins misses pairs that one on narrow bins holds,
/// and real patterns are strongest between just those. The annulus has no weight at its centre.
/// Between a section's own widths it is Lagrange's polynomial in the logarithm of the width.
fn annulus(scales: &[f64], width: f64) -> Vec<f64> {
    let offset = |at: usize| (scales[at] / width).ln();
    // Each kernel was scaled to a sum of 1 after it had lost its centre.
    let kept = |at: usize| 1.0 - (scales[0] / scales[at]).powi(2) / PI;
    let mut nearest: Vec<usize> = (1..scales.len() - 1).collect();
    nearest.sort_by(|&a, &b| offset(a).abs().total_cmp(&offset(b).abs()));
    nearest.truncate(POINTS);
    let mut weights = vec![0.0; scales.len()];
    for &at in &nearest {
        let others = nearest.iter().filter(|&&other| other != at);
        let share: f64 =
            others.map(|&other| offset(other) / (offset(other) - offset(at))).product();
        weights[at + 1] += share * kept(at + 1) * 4.0 / 3.0;
        weights[at] -= share * kept(at) / 3.0;
    }
    weights
}
