//! Counts, recovered from values that were scaled well by well and perhaps logged.
//!
//! The mean of a logarithm follows depth, and scaled wells are still unequally noisy. But scaled
//! counts remain whole multiples of their well's unit, which gives back both counts and depths.

use std::f64::consts::{LN_2, LN_10};
use std::fmt;

use persist_topo_core::{FeatureColumn, Features};
use persist_topo_kernels::quantile;
use rayon::prelude::*;

use crate::Totals;

/// How many of a well's smallest distinct values its unit is found from.
const SMALLEST: usize = 6;
/// How far from a whole number a count may be, as values are often stored with a few digits.
const TOLERANCE: f64 = 0.03;
/// The same for logarithms that were rounded to two decimals, and the most that one count is then
/// taken to be. It would let chance fits through, so the wells' totals must first show the transform.
const ROUGH_FIT: (f64, u32) = (0.2, 2);
/// The totals of such values agree to within this factor once the logarithm is undone.
const ROUGHLY_EQUAL: f64 = 1.03;
/// The most counts that a well's smallest value may stand for.
const MAX_SMALLEST_COUNT: u32 = 64;
/// The share of wells that a transform must explain.
const MIN_EXPLAINED: f64 = 0.8;
/// The wells on which transforms are tried.
const SAMPLE: usize = 1000;
/// No logarithm of a scaled count is larger.
const MAX_LOGARITHM: f64 = 40.0;

/// What had been done to counts before they were given.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Transform {
    /// Each well was scaled, as in counts per million.
    Scaled,
    /// Then ln(1 + x) was taken, as by scanpy and Seurat.
    Log,
    /// Then log2(1 + x) was taken, as by scran.
    Log2,
    /// Then log10(1 + x) was taken.
    Log10,
}

impl fmt::Display for Transform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Scaled => "scaled counts",
            Self::Log => "ln(1 + scaled counts)",
            Self::Log2 => "log2(1 + scaled counts)",
            Self::Log10 => "log10(1 + scaled counts)",
        })
    }
}

impl Transform {
    fn undo(self, value: f64) -> f64 {
        match self {
            Self::Scaled => value,
            Self::Log => value.exp_m1(),
            Self::Log2 => (value * LN_2).exp_m1(),
            Self::Log10 => (value * LN_10).exp_m1(),
        }
    }
}

/// The way back from a matrix's values to its counts.
#[derive(Debug, Clone)]
pub(crate) struct Recovery {
    pub(crate) transform: Transform,
    /// What one count became in each well before the logarithm; none if only that can be undone.
    units: Option<Vec<f64>>,
}

impl Recovery {
    /// None if the values are not transformed counts. `totals` are theirs.
    pub(crate) fn find(values: &impl Features, totals: &Totals) -> Option<Self> {
        if totals.are_plain_counts() {
            return None;
        }
        let (smallest, largest) = smallest_values(values);
        let varied: Vec<_> = smallest.iter().filter(|values| values[1].is_finite()).collect();
        let sample: Vec<_> = varied.iter().step_by(varied.len() / SAMPLE + 1).collect();
        let error = |transform: Transform| {
            // Two values are multiples of some unit by chance, so few values must fit a large one.
            let fits = sample.iter().filter_map(|values| {
                let limit = [1, 8].get(values.partition_point(|v| v.is_finite()) - 2);
                unit(values, transform, (TOLERANCE, *limit.unwrap_or(&MAX_SMALLEST_COUNT)))
            });
            let errors: Vec<f64> = fits.map(|(_, error)| error).collect();
            let misses = sample.len() - errors.len();
            (errors.len() >= 10 && errors.len() as f64 >= MIN_EXPLAINED * sample.len() as f64)
                .then(|| errors.iter().sum::<f64>() + misses as f64 * TOLERANCE)
        };
        let all = [Transform::Scaled, Transform::Log, Transform::Log2, Transform::Log10];
        let possible = &all[..if largest <= MAX_LOGARITHM { all.len() } else { 1 }];
        let errors = possible.iter().filter_map(|&transform| Some((transform, error(transform)?)));
        let Some((transform, _)) = errors.min_by(|a, b| a.1.total_cmp(&b.1)) else {
            let mut logarithms =
                possible[1..].iter().map(|&transform| Self { transform, units: None });
            let found = logarithms.find(|recovery| recovery.gives_equal_totals(values))?;
            return Some(found.with_rough_units(&smallest));
        };

        let of_well = |values: &[f64; SMALLEST]| {
            unit(values, transform, (TOLERANCE, MAX_SMALLEST_COUNT))
                .map_or(transform.undo(values[0]), |fit| fit.0)
        };
        let units: Vec<f64> = smallest.par_iter().map(of_well).collect();
        // One unit for all wells is no normalisation.
        let is_uniform = transform == Transform::Scaled && mostly_equal(&units, 0.2, 1.001);
        (!is_uniform).then_some(Self { transform, units: Some(units) })
    }

    fn with_rough_units(self, smallest: &[[f64; SMALLEST]]) -> Self {
        let fits: Vec<_> =
            smallest.iter().map(|values| unit(values, self.transform, ROUGH_FIT)).collect();
        let filled = smallest.iter().filter(|values| values[0].is_finite()).count();
        let is_counts = fits.iter().flatten().count() as f64 >= MIN_EXPLAINED * filled as f64;
        let units = fits
            .iter()
            .zip(smallest)
            .map(|(fit, values)| fit.map_or(self.transform.undo(values[0]), |fit| fit.0));
        Self { units: is_counts.then(|| units.collect()), ..self }
    }

    fn gives_equal_totals(&self, values: &impl Features) -> bool {
        let totals = Totals::of(&self.counts(values));
        values.features() > 1
            && totals.is_ok_and(|totals| mostly_equal(totals.by_well(), 0.05, ROUGHLY_EQUAL))
    }

    /// Each well's depth as the normalisation took it, up to a factor; 0 for an empty well.
    pub(crate) fn depths(&self) -> Option<Vec<f64>> {
        Some(self.units.as_ref()?.iter().map(|unit| unit.recip()).collect())
    }

    pub(crate) fn counts<'a, F: Features>(&'a self, values: &'a F) -> Counts<'a, F> {
        Counts { values, recovery: Some(self) }
    }
}

/// Whether the positive, finite values are equal to within a factor, but for this share at either end.
fn mostly_equal(values: &[f64], share: f64, factor: f64) -> bool {
    let mut values: Vec<f64> = values.iter().copied().filter(|v| v.is_normal()).collect();
    quantile(&mut values, 1.0 - share) < factor * quantile(&mut values, share)
}

/// Each well's smallest distinct values, padded with infinity, and the largest value of all.
fn smallest_values(values: &impl Features) -> (Vec<[f64; SMALLEST]>, f64) {
    let mut smallest = vec![[f64::INFINITY; SMALLEST]; values.wells()];
    let (mut column, mut largest) = (FeatureColumn::default(), 0.0);
    for feature in 0..values.features() {
        values.read_feature(feature, &mut column);
        for (well, value) in column.iter() {
            let kept = &mut smallest[well];
            largest = value.max(largest);
            if value < kept[SMALLEST - 1] && !kept.contains(&value) {
                kept[SMALLEST - 1] = value;
                kept.sort_unstable_by(f64::total_cmp);
            }
        }
    }
    (smallest, largest)
}

/// The largest unit of which these values are distinct whole multiples, and the worst miss.
fn unit(
    values: &[f64; SMALLEST],
    transform: Transform,
    (tolerance, max_count): (f64, u32),
) -> Option<(f64, f64)> {
    let scaled = values.map(|value| transform.undo(value));
    let scaled = &scaled[..values.partition_point(|value| value.is_finite())];
    (1..=max_count).find_map(|count| {
        let (unit, mut previous, mut worst) = (scaled.first()? / f64::from(count), 0.0, 0.0);
        for multiple in scaled.iter().map(|value| value / unit) {
            let miss = (multiple - multiple.round()).abs();
            (miss <= tolerance && multiple.round() > previous).then_some(())?;
            (previous, worst) = (multiple.round(), miss.max(worst));
        }
        // The largest value has the most digits.
        Some((scaled.last()? / previous, worst))
    })
}

/// A matrix read through its recovery, if it has one.
#[derive(Debug)]
pub(crate) struct Counts<'a, F> {
    pub(crate) values: &'a F,
    pub(crate) recovery: Option<&'a Recovery>,
}

impl<F: Features> Features for Counts<'_, F> {
    fn wells(&self) -> usize {
        self.values.wells()
    }

    fn features(&self) -> usize {
        self.values.features()
    }

    fn read_feature(&self, feature: usize, column: &mut FeatureColumn) {
        self.values.read_feature(feature, column);
        let Some(Recovery { transform, units }) = self.recovery else { return };
        for (&well, value) in column.wells.iter().zip(&mut column.values).filter(|(_, v)| **v > 0.0)
        {
            let scaled = transform.undo(*value);
            *value = units
                .as_ref()
                .map_or(scaled, |units| (scaled / units[well as usize]).round().max(1.0));
        }
    }
}
