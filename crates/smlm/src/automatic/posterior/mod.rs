//! Each detection's chance of being background, with molecules as the unit in place of detections.
//!
//! A count cannot tell one bright molecule from several faint ones, but their places can. So Markov
//! chains draw the molecules behind the detections, and the clusters behind the molecules.

mod blink_law;
mod chain;
mod clusters;
mod kinds;
mod molecules;
mod nearby;

use std::ops::RangeInclusive;

use persist_topo_core::Tracker;
use persist_topo_kernels::{Stream, stream};
use rand::RngExt;
use rand_distr::StandardNormal;
use rayon::prelude::*;

use self::chain::{Chain, FIRST_JUMP};
use super::background;
use super::field::Field;
use super::gaussian::Gaussian;
use super::mixture::Mixture;
use crate::Error;

/// Fewer blinks than this do not show where molecules are, and less background leaves little doubt.
const MIN_BLINKS: f64 = 2.5;
const MIN_BACKGROUND: f64 = 0.1;
/// A larger field gets fewer chains, and then shorter ones, so that all draw at most this many detections.
const MAX_DRAWS: usize = 12_800_000;
const CHAINS: RangeInclusive<usize> = 2..=4;
const SWEEPS: RangeInclusive<usize> = 64..=160;

pub(super) struct Posterior<const D: usize> {
    /// The probability that the detection in each slot is background.
    pub(super) background_shares: Vec<f64>,
    /// The clusters of the first chain's last state, as clouds of detections.
    pub(super) gaussians: Vec<Gaussian<D>>,
}

impl<const D: usize> Posterior<D> {
    /// Samples from this start, or gives `None` for a field that has no need of it, or is too large or too flat.
    pub(super) fn sample(
        field: &Field<D>,
        mixture: &Mixture<D>,
        tracker: &Tracker,
    ) -> Result<Option<Self>, Error> {
        let (len, all_sweeps) = (field.len(), MAX_DRAWS / field.len().max(1));
        let chains =
            if all_sweeps >= CHAINS.end() * SWEEPS.end() { *CHAINS.end() } else { *CHAINS.start() };
        let sweeps = (all_sweeps / chains).min(*SWEEPS.end());
        if mixture.scale.blinks() < MIN_BLINKS || !SWEEPS.contains(&sweeps) {
            return Ok(None);
        }
        let first: Vec<f64> = (0..len).map(|slot| mixture.background_share(slot)).collect();
        let in_background: f64 = first.iter().sum();
        if in_background <= MIN_BACKGROUND * len as f64 {
            return Ok(None);
        }
        let mut spread = background::steadied(field, &first, &mixture.background);
        spread.iter_mut().for_each(|level| *level /= in_background);
        let run = |number: usize| {
            let mut chain =
                Chain::new(field, mixture, &spread, in_background, stream(0, number as u64));
            let (mut sums, burn_in) = (vec![0.0; len], sweeps / 4);
            for sweep in 0..sweeps {
                tracker.advance(0)?;
                if sweep == FIRST_JUMP && chain.is_blurred() {
                    return Ok(None);
                }
                let shares = chain.sweep(sweep);
                if sweep >= burn_in {
                    sums.iter_mut().zip(shares).for_each(|(sum, share)| *sum += share);
                }
            }
            sums.iter_mut().for_each(|sum| *sum /= (chains * (sweeps - burn_in)) as f64);
            Ok(Some(Self { background_shares: sums, gaussians: chain.gaussians().collect() }))
        };
        let runs =
            (0..chains).into_par_iter().map(run).collect::<Result<Option<Vec<_>>, Error>>()?;
        Ok(runs.into_iter().flatten().reduce(|mut all, other| {
            let pairs = all.background_shares.iter_mut().zip(other.background_shares);
            pairs.for_each(|(sum, share)| *sum += share);
            all
        }))
    }
}

fn normal(rng: &mut Stream) -> f64 {
    rng.sample(StandardNormal)
}
