//! What the chains start from: the fitted mixture, without its beads.

use crate::automatic::component::Component;
use crate::automatic::field::Field;
use crate::automatic::gaussian::Gaussian;
use crate::automatic::mixture::Mixture;
use crate::automatic::{Scale, background};

/// Where a kernel holds more molecules than this, as on a bead, their places tell nothing and are
/// slow to draw.
const MAX_OVERLAP: f64 = 200.0;

pub(super) struct Start<const D: usize> {
    pub(super) field: Field<D>,
    pub(super) scale: Scale,
    pub(super) gaussians: Vec<Gaussian<D>>,
    /// For each slot here, that of the whole field.
    pub(super) slots: Vec<usize>,
    /// The expected number of detections in the background.
    pub(super) in_background: f64,
    /// The probability density of a background molecule at each slot.
    pub(super) spread: Vec<f64>,
}

impl<const D: usize> Start<D> {
    pub(super) fn new(whole: &Field<D>, mixture: &Mixture<D>) -> Self {
        let scale = mixture.scale;
        let bright = MAX_OVERLAP * scale.blinks();
        let max_peak = Gaussian::upright(bright, [0.0; D], whole.variances(scale.bandwidth)).peak;
        let (beads, others): (Vec<&Component<D>>, Vec<_>) =
            mixture.components.iter().partition(|one| one.gaussian.peak > max_peak);
        let mut on_beads = vec![0.0; whole.len()];
        beads.iter().flat_map(|bead| bead.entries()).for_each(|(slot, at)| on_beads[slot] += at);
        let kept: Vec<usize> =
            (0..whole.len()).filter(|&slot| on_beads[slot] < 0.5 * mixture.total[slot]).collect();
        let field =
            whole.part(&kept.iter().map(|&slot| whole.tree.points[slot]).collect::<Vec<_>>());
        let slots: Vec<usize> = field.tree.rows.iter().map(|&row| kept[row as usize]).collect();

        let first = |&slot: &usize| (mixture.background_share(slot), mixture.background[slot]);
        let (shares, levels): (Vec<_>, Vec<_>) = slots.iter().map(first).unzip();
        let in_background: f64 = shares.iter().sum();
        let mut spread = background::steadied(&field, &shares, &levels);
        spread.iter_mut().for_each(|level| *level /= in_background);
        let gaussians = others.iter().map(|one| one.gaussian).collect();
        Self { field, scale, gaussians, slots, in_background, spread }
    }
}
