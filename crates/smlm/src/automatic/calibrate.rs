//! The scale and the blinking of a field, each of which helps to estimate the other.

use persist_topo_core::Tracker;
use persist_topo_kernels::median;
use rayon::prelude::*;

use super::Scale;
use super::field::Field;
use super::fit::Fit;
use super::posterior::has_excess_of_singles;
use super::profile::Profiles;
use crate::Error;

/// The width of a structure, in bandwidths.
const WIDTH: f64 = 3.0;
/// Blinking is measured in windows of at most this many detections, if the field has twice as many.
const WINDOW: usize = 12_000;
const MAX_ROUNDS: usize = 12;
/// The dispersion has settled once a round raises it by less than this factor.
const SETTLED: f64 = 1.07;
/// The scale allows for this power of the dispersion, so that faint structures keep a say in it.
const SCALE_POWER: f64 = 0.7;
/// The brightest molecules are set aside with the clusters, and this factor makes up for them.
const TRUNCATION: f64 = 1.25;
/// If the whole field has less than this many times the siblings of its background, what was set aside
/// is only its brightest molecules.
const ALIKE: f64 = 1.8;
/// A field of few molecules is allowed more, since a handful of bright ones hold many of its pairs.
const ALIKE_IF_FEW: f64 = 2.25;
const FEW_MOLECULES: f64 = 500.0;
/// Up to this many times, faint blinking that a probe found is put to a census of the molecules.
const NEARLY_ALIKE: f64 = 3.5;
/// Blinks are looked for within this many bandwidths.
const BLINK_REACH: f64 = 2.5;
/// Only detections that are this surely background have their neighbours counted.
const CLEAR: f64 = 0.9;
/// Crowded molecules may leave no clumps at a dispersion of 1, so this one is tried first. It is
/// kept at once if it leads to the second, which small clusters do not.
const PROBE: f64 = 1.7;
const PROBE_CONFIRMED: f64 = 2.8;
/// A burst of detections lasts at most this many frames.
const BURST: u64 = 20;
/// The detections whose bursts are counted, and the most neighbours that each may have.
const BURST_SAMPLE: usize = 2000;
const BURST_NEIGHBOURS: usize = 1000;
const GOLDEN_RATIO: f64 = 1.618_033_988_749_895;

/// The bandwidth and the dispersion, where they are not given.
pub(super) fn scale<const D: usize>(
    field: &Field<D>,
    frames: Option<&[i64]>,
    bandwidth: Option<f64>,
    dispersion: Option<f64>,
    tracker: &Tracker,
) -> Result<Scale, Error> {
    let profiles = std::cell::LazyCell::new(|| Profiles::new(field, &field.tree.points));
    let at = |dispersion: f64| {
        let own = || profiles.structure_width(dispersion.powf(SCALE_POWER)) / WIDTH;
        Scale { bandwidth: bandwidth.unwrap_or_else(own), dispersion }
    };
    if let Some(given) = dispersion {
        return Ok(at(given));
    }
    let in_bursts = |frames| 1.0 + burst_siblings(field, frames, BLINK_REACH * at(1.0).bandwidth);
    let least = frames.map_or(1.0, in_bursts);
    // The whole field's dispersion, if it has under so many times the siblings of this background.
    let of_all_if = |alike: f64, in_background: f64| {
        let siblings = profiles.siblings(BLINK_REACH * at(in_background).bandwidth);
        (siblings < alike * (in_background - 1.0)).then(|| in_background.max(1.0 + siblings))
    };
    let of_window = |window: &Field<D>| -> Result<f64, Error> {
        let from = |first| settle(window, first, least, &at, tracker);
        let probed = from(least.max(PROBE))?;
        let is_in_doubt = least < probed && probed < PROBE_CONFIRMED;
        let in_background = untruncated(if is_in_doubt { from(least)? } else { probed });
        let are_few = (field.len() as f64) < FEW_MOLECULES * in_background.midpoint(1.0);
        let alike = if are_few { ALIKE_IF_FEW } else { ALIKE };
        if let Some(in_all) = of_all_if(alike, in_background) {
            return Ok(in_all);
        }
        Ok(match is_in_doubt.then(|| of_all_if(NEARLY_ALIKE, untruncated(probed))) {
            Some(Some(in_all)) if !has_excess_of_singles(window, at(in_all), tracker)? => in_all,
            _ => in_background,
        })
    };
    let around = |sixths| of_window(&field.window(field.len() / 6 * sixths, WINDOW));
    Ok(at(match field.len() <= 2 * WINDOW {
        true => of_window(field)?,
        false => median(&mut [around(1)?, around(3)?, around(5)?]),
    }))
}

fn untruncated(dispersion: f64) -> f64 {
    1.0 + TRUNCATION * (dispersion - 1.0)
}

/// The mean number of other detections near one and within a few frames of it, less the number in as
/// many frames further off. It misses a molecule's later blinks, so it is only a lower bound.
fn burst_siblings<const D: usize>(field: &Field<D>, frames: &[i64], radius: f64) -> f64 {
    let tree = &field.tree;
    let (first, last) =
        frames.iter().fold((i64::MAX, i64::MIN), |span, &f| (span.0.min(f), span.1.max(f)));
    let burst = BURST.min(first.abs_diff(last) / 100);
    let excess = |slot: usize| {
        let (mut neighbours, mut excess) = (0, 0.0);
        tree.within(&tree.points[slot], radius * radius, |other, _| {
            let apart =
                frames[tree.rows[slot] as usize].abs_diff(frames[tree.rows[other] as usize]);
            neighbours += 1;
            excess += f64::from((1..=burst).contains(&apart))
                - f64::from((burst + 1..=2 * burst).contains(&apart));
        });
        (neighbours <= BURST_NEIGHBOURS).then_some(excess)
    };
    let slots = (0..field.len()).into_par_iter().step_by(field.len().div_ceil(BURST_SAMPLE).max(1));
    let excesses: Vec<f64> = slots.filter_map(excess).collect();
    let (sum, squares) = excesses.iter().fold((0.0, 0.0), |sums, e| (sums.0 + e, sums.1 + e * e));
    // Four standard errors, with each pair counted from both ends.
    if sum > 4.0 * (2.0 * squares).sqrt() { sum / excesses.len() as f64 } else { 0.0 }
}

/// The dispersion that agrees with the background that it leaves, from a first guess.
///
/// With too low a dispersion, bright molecules pass for clusters. But the faint ones that are left
/// are clumped too, so each round raises it. Clusters over single detections leave no such clumps.
fn settle<const D: usize>(
    field: &Field<D>,
    mut dispersion: f64,
    least: f64,
    at: &impl Fn(f64) -> Scale,
    tracker: &Tracker,
) -> Result<f64, Error> {
    for _ in 0..MAX_ROUNDS {
        let next = least.max(of_background(field, at(dispersion), tracker)?);
        if next < SETTLED * std::mem::replace(&mut dispersion, next) {
            break;
        }
    }
    Ok(dispersion)
}

/// The dispersion of the background that a fit at this scale leaves.
fn of_background<const D: usize>(
    field: &Field<D>,
    scale: Scale,
    tracker: &Tracker,
) -> Result<f64, Error> {
    let shares = Fit::background_shares(field, scale, &|| Ok(tracker.advance(0)?))?;
    // Thinning by probability, with an even sequence, leaves no holes where the clusters were.
    let is_kept = |&slot: &usize| shares[slot] > (slot as f64 * GOLDEN_RATIO).fract();
    let kept_above = |least: f64| -> Vec<[f64; D]> {
        let slots = (0..field.len()).filter(is_kept).filter(|&slot| shares[slot] > least);
        slots.map(|slot| field.tree.points[slot]).collect()
    };
    let profiles = Profiles::new(&field.part(&kept_above(0.0)), &kept_above(CLEAR));
    Ok(1.0 + profiles.siblings(BLINK_REACH * scale.bandwidth))
}
