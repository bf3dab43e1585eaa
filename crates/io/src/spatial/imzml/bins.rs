//! Bins the peaks of all spectra into shared features.
//!
//! A fixed grid would split any peak that straddles a boundary. Instead, the most intense mass not
//! yet taken becomes a feature's centre and takes the free masses within the tolerance of it.

use persist_topo_kernels::memory::has_room;
use rayon::prelude::*;

use crate::entries::Entries;

/// Masses are held as `u32` steps of their logarithm, each about 0.007 ppm.
const STEPS_PER_E: f64 = (1 << 27) as f64;
const MIN_MASS: f64 = 1e-3;
const MAX_MASS: f64 = 1e8;
/// The histogram's cells in one tolerance.
const CELLS_PER_TOLERANCE: usize = 8;
const MAX_CELLS: usize = 100_000_000;
const FREE: u32 = 0;

/// A mass as a step, or `None` if no instrument could have measured it.
pub(super) fn step_of(mass: f64) -> Option<usize> {
    (MIN_MASS..=MAX_MASS)
        .contains(&mass)
        .then(|| ((mass / MIN_MASS).ln() * STEPS_PER_E).round() as usize)
}

/// Turns each entry's inner index from a step into a feature, and gives each feature's
/// intensity-weighted mass, in increasing order.
pub(super) fn bin_peaks(chunks: &mut [Entries], ppm: f64) -> Result<Vec<f64>, String> {
    let steps = || chunks.iter().flat_map(|chunk| chunk.inner.iter().copied());
    let (Some(lowest), Some(highest)) = (steps().min(), steps().max()) else {
        return Ok(Vec::new());
    };
    let cells_per_step = CELLS_PER_TOLERANCE as f64 / ((ppm * 1e-6).ln_1p() * STEPS_PER_E);
    let cell_of = |step: u32| (f64::from(step - lowest) * cells_per_step) as usize;
    let cells = cell_of(highest) + 1;
    if cells > MAX_CELLS {
        return Err(format!("{ppm} ppm is too fine for this range of masses"));
    }
    if !has_room(cells * (size_of::<[f64; 2]>() + size_of::<u32>())) {
        return Err(format!(
            "{ppm} ppm over this range of masses needs more memory than is allowed"
        ));
    }
    // Each cell's total intensity, and its sum of intensity times step.
    let mut sums = vec![[0.0; 2]; cells];
    let mut used = Vec::new();
    for chunk in chunks.iter() {
        for (&step, &value) in chunk.inner.iter().zip(&chunk.values) {
            // A value that is missing or will be refused still needs a feature.
            let weight = if value.is_finite() { value.max(1e-100) } else { 1e-100 };
            let [total, moment] = &mut sums[cell_of(step)];
            used.extend((*total == 0.0).then(|| cell_of(step)));
            *total += weight;
            *moment += weight * f64::from(step);
        }
    }

    used.par_sort_unstable_by(|&a, &b| sums[b][0].total_cmp(&sums[a][0]).then(a.cmp(&b)));
    let mut owners = vec![FREE; cells];
    for &centre in &used {
        if owners[centre] == FREE {
            let near = &mut owners[centre.saturating_sub(CELLS_PER_TOLERANCE)
                ..cells.min(centre + CELLS_PER_TOLERANCE + 1)];
            near.iter_mut()
                .filter(|owner| **owner == FREE)
                .for_each(|owner| *owner = centre as u32 + 1);
        }
    }

    used.par_sort_unstable();
    let features: Vec<_> = used.chunk_by(|&a, &b| owners[a] == owners[b]).collect();
    let mut masses = Vec::with_capacity(features.len());
    for members in features {
        members.iter().for_each(|&cell| owners[cell] = masses.len() as u32);
        let [total, moment] =
            [0, 1].map(|part| members.iter().map(|&cell| sums[cell][part]).sum::<f64>());
        masses.push(MIN_MASS * (moment / total / STEPS_PER_E).exp());
    }
    chunks
        .par_iter_mut()
        .for_each(|chunk| chunk.inner.iter_mut().for_each(|step| *step = owners[cell_of(*step)]));
    Ok(masses)
}
