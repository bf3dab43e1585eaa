//! Each detection's chance of being background, with molecules as the unit in place of detections.
//!
//! A count cannot tell one bright molecule from several faint ones, but their places can. So Markov
//! chains draw the molecules behind the detections, and the clusters behind the molecules.

mod blink_law;
mod census;
mod chain;
mod clusters;
mod kinds;
mod molecules;
mod nearby;
mod start;

use persist_topo_core::Tracker;
use persist_topo_kernels::{Stream, stream};
use rand::RngExt;
use rand_distr::StandardNormal;
use rayon::prelude::*;

pub(super) use self::census::has_excess_of_singles;
use self::chain::{Chain, FIRST_JUMP};
use self::start::Start;
use super::field::Field;
use super::gaussian::Gaussian;
use super::mixture::Mixture;
use crate::Error;

/// Fewer blinks than this do not show where molecules are, and less background leaves little doubt.
const MIN_BLINKS: f64 = 2.5;
const MIN_BACKGROUND: f64 = 0.1;
/// The largest field gets the fewest sweeps, over all its chains. A smaller one has less to average
/// over, and gets more by this power of its size, so that the time still falls.
const MAX_LEN: usize = 100_000;
const MIN_SWEEPS: f64 = 128.0;
const MAX_SWEEPS: f64 = 2560.0;
const SWEEPS_POWER: f64 = -0.75;
/// There are four chains if each then has this many sweeps, and else two.
const LONG_CHAIN: usize = 128;
/// On noise, the chains keep more clusters than this in about three small fields of a hundred.
const BY_CHANCE: f64 = 5.0;

pub(super) struct Posterior<const D: usize> {
    /// The probability that the detection in each slot is background.
    pub(super) background_shares: Vec<f64>,
    /// The mean of 1 / (clusters + 1)², in which the states with few clusters weigh most.
    emptiness: f64,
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
        if mixture.scale.blinks() < MIN_BLINKS || field.len() > MAX_LEN {
            return Ok(None);
        }
        let start = Start::new(field, mixture);
        let len = start.field.len();
        if start.in_background <= MIN_BACKGROUND * len as f64 {
            return Ok(None);
        }
        let more = (len as f64 / MAX_LEN as f64).powf(SWEEPS_POWER);
        let all_sweeps = (MIN_SWEEPS * more).min(MAX_SWEEPS) as usize;
        let chains = if all_sweeps >= 4 * LONG_CHAIN { 4 } else { 2 };
        let (sweeps, burn_in) = (all_sweeps / chains, all_sweeps / chains / 4);
        let weight = ((chains * (sweeps - burn_in)) as f64).recip();
        let run = |number: usize| {
            let mut chain = Chain::new(&start, stream(0, number as u64));
            // What is on a bead is not sampled, and keeps a share of 0.
            let (mut sums, mut emptiness) = (vec![0.0; field.len()], 0.0);
            for sweep in 0..sweeps {
                tracker.advance(0)?;
                if sweep == FIRST_JUMP && chain.is_blurred() {
                    return Ok(None);
                }
                let shares = chain.sweep(sweep);
                if sweep >= burn_in {
                    shares
                        .zip(&start.slots)
                        .for_each(|(share, &slot)| sums[slot] += weight * share);
                    emptiness += weight / (chain.gaussians().len() as f64 + 1.0).powi(2);
                }
            }
            let gaussians = chain.gaussians().collect();
            Ok(Some(Self { background_shares: sums, emptiness, gaussians }))
        };
        let runs =
            (0..chains).into_par_iter().map(run).collect::<Result<Option<Vec<_>>, Error>>()?;
        Ok(runs.into_iter().flatten().reduce(|mut all, other| {
            let pairs = all.background_shares.iter_mut().zip(other.background_shares);
            pairs.for_each(|(sum, share)| *sum += share);
            all.emptiness += other.emptiness;
            all
        }))
    }

    /// Whether the chains hardly ever do with as few clusters as chance gives.
    pub(super) fn is_clustered(&self) -> bool {
        self.emptiness < (BY_CHANCE + 1.0).powi(-2)
    }
}

fn normal(rng: &mut Stream) -> f64 {
    rng.sample(StandardNormal)
}
