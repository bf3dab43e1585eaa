//! Whether small clumps are molecules that blink, or clusters among molecules that do not.

use persist_topo_core::Tracker;
use persist_topo_kernels::stream;

use super::molecules::{FIRST_LEARNING, Molecules};
use crate::Error;
use crate::automatic::field::Field;
use crate::automatic::{Scale, background};

/// The sweeps before the counting, and those that are counted.
const BURN_IN: usize = 30;
const COUNTED: usize = 90;
/// The standard errors by which single detections must exceed those of a geometric law.
const MIN_EXCESS: f64 = 2.0;
/// The blinks that the geometric law counts for, for each detection. It is weak, so that an excess grows.
const GEOMETRIC_WEIGHT: f64 = 0.1;
/// With no clump set aside, the local intensity is high by about this factor.
const BIAS: f64 = 1.12;

/// Whether too many detections are alone for all the clumps to be molecules of this scale.
pub(in crate::automatic) fn has_excess_of_singles<const D: usize>(
    field: &Field<D>,
    scale: Scale,
    tracker: &Tracker,
) -> Result<bool, Error> {
    let all = vec![1.0; field.len()];
    let levels = background::steadied(field, &all, &background::intensity(field, &all, scale));
    let mut molecules = Molecules::new(field, scale, GEOMETRIC_WEIGHT * field.len() as f64);
    let (mut excess, rng) = (0.0, &mut stream(0, 0));
    for sweep in 0..BURN_IN + COUNTED {
        tracker.advance(0)?;
        let per_molecule = BIAS * molecules.law.mean;
        let intensity: Vec<f64> = levels.iter().map(|level| level / per_molecule).collect();
        let scatters = molecules.sweep_alone(&intensity, rng);
        if sweep >= FIRST_LEARNING {
            molecules.learn(&scatters, &all);
        }
        if sweep >= BURN_IN {
            excess += molecules.excess_of_singles() / COUNTED as f64;
        }
    }
    Ok(excess > MIN_EXCESS)
}
