//! The null distribution of Q when the residuals are those of a fit, and noisier in some strata.

use rayon::prelude::*;

use super::basis::{Basis, solve};
use crate::factor::dot;
use crate::multiscale::kernels::Kernels;
use crate::multiscale::moments::Cumulants;
use crate::multiscale::residuals::MIN_DISTINCT;

/// Below this share of its variance, what is left of a kernel is too near to rounding.
const MIN_RETAINED: f64 = 0.1;

/// Sums over a stratum's residuals.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Powers {
    pub(super) squares: f64,
    pub(super) cubes: f64,
    pub(super) fourths: f64,
}

#[derive(Debug)]
pub(super) struct Null {
    /// Each stratum's number of wells, less what the fit uses of them.
    freedom: Vec<f64>,
    kernels: Vec<Strata>,
}

/// One kernel A between the strata.
#[derive(Debug)]
struct Strata {
    /// Each stratum's part of tr(AH), where H is the hat matrix. The fit takes that from Q's mean.
    absorbed: Vec<f64>,
    /// The share of A's weight that joins each two strata.
    joins: Vec<Vec<f64>>,
    /// The share of Q's variance that the fit leaves.
    retained: f64,
}

/// Ax for one kernel.
fn apply(kernels: &Kernels, kernel: usize, values: &[f64]) -> Vec<f64> {
    let Some(grid) = kernel.checked_sub(1) else {
        let sum = |well| {
            kernels.neighbours(well).iter().map(|(other, weight)| weight * values[other]).sum()
        };
        return (0..values.len()).map(sum).collect();
    };
    let (own, points) = (&kernels.grids[grid], &kernels.points);
    let mut nodes = own.grid.spread(points, values);
    nodes.iter_mut().zip(&own.scales).for_each(|(node, &scale)| *node *= f64::from(scale));
    let smoothed = own.grid.interpolate(points, &nodes).into_iter().enumerate();
    smoothed
        .map(|(well, sum)| sum - f64::from(kernels.diagonals(well)[grid]) * values[well])
        .collect()
}

impl Null {
    pub(super) fn new(basis: &Basis, kernels: &Kernels) -> Self {
        let (strata, size) = (&basis.strata, basis.columns);
        let mut gram = vec![0.0; size * size];
        (0..basis.wells()).for_each(|well| basis.add_outer([well; 2], 1.0, &mut gram));
        let inverse = |column: usize| {
            let mut unit: Vec<f64> =
                (0..size).map(|at| f64::from(u8::from(at == column))).collect();
            solve(&mut gram.clone(), &mut unit);
            unit
        };
        let inverse: Vec<_> = (0..size).into_par_iter().map(inverse).collect();
        let by_stratum = |value: &dyn Fn(usize) -> f64| {
            let mut sums = vec![0.0; strata.count];
            strata
                .levels
                .iter()
                .enumerate()
                .for_each(|(well, &stratum)| sums[stratum] += value(well));
            sums
        };
        let of_kernel = |kernel: usize| {
            let mut absorbed = vec![0.0; strata.count];
            // tr(HA²), and (XᵀX)⁻¹XᵀAX by columns, whose square has the trace of (HA)².
            let (mut along, mut within) = (0.0, Vec::new());
            let inverses = &inverse;
            for (column, inverse) in inverses.iter().enumerate() {
                let smoothed = apply(kernels, kernel, &basis.column(column));
                let dual: Vec<f64> =
                    (0..basis.wells()).map(|well| basis.predict(well, inverse)).collect();
                along += dot(&smoothed, &apply(kernels, kernel, &dual));
                let mut sums = vec![0.0; size];
                for (well, value) in smoothed.iter().enumerate() {
                    basis.row(well).for_each(|(at, weight)| sums[at] += weight * value);
                }
                within.push(inverses.iter().map(|row| dot(row, &sums)).collect::<Vec<_>>());
                let parts = by_stratum(&|well| smoothed[well] * dual[well]);
                absorbed.iter_mut().zip(parts).for_each(|(sum, part)| *sum += part);
            }
            let joins = |stratum| {
                let smoothed = apply(kernels, kernel, &strata.indicator(stratum));
                by_stratum(&|well| smoothed[well].max(0.0))
            };
            let mut joins: Vec<_> = (0..strata.count).map(joins).collect();
            let total = joins.iter().flatten().sum::<f64>().max(f64::MIN_POSITIVE);
            joins.iter_mut().flatten().for_each(|join| *join /= total);
            let square: f64 = (0..size * size)
                .map(|at| within[at / size][at % size] * within[at % size][at / size])
                .sum();
            // The plain variance allows for the mean already.
            let (sums, wells) =
                (apply(kernels, kernel, &vec![1.0; basis.wells()]), basis.wells() as f64);
            let by_mean =
                2.0 * dot(&sums, &sums) / wells - (sums.iter().sum::<f64>() / wells).powi(2);
            let lost = 2.0 * (2.0 * along - square - by_mean) / kernels.cumulants[kernel].variance;
            Strata { absorbed, joins, retained: (1.0 - lost.max(0.0)).max(MIN_RETAINED) }
        };
        let leverage = |well| {
            basis
                .row(well)
                .map(|(at, weight)| weight * basis.predict(well, &inverse[at]))
                .sum::<f64>()
        };
        Self {
            freedom: by_stratum(&|well| 1.0 - leverage(well))
                .into_iter()
                .map(|sum| sum.max(0.5))
                .collect(),
            kernels: (0..kernels.cumulants.len()).into_par_iter().map(of_kernel).collect(),
        }
    }

    /// Each stratum's variance.
    pub(super) fn variances(&self, strata: &[Powers]) -> Vec<f64> {
        strata.iter().zip(&self.freedom).map(|(sums, freedom)| sums.squares / freedom).collect()
    }

    /// The mean of one kernel's Q, for these variances of the strata.
    pub(super) fn mean(&self, kernel: usize, variances: &[f64]) -> f64 {
        -dot(&self.kernels[kernel].absorbed, variances)
    }

    /// The cumulants of each Q, from the `plain` ones of even noise. `clustering` raises the
    /// products of neighbours' skewnesses.
    ///
    /// A feature confined to one layer has all its pairs there, so its Q varies far more than its
    /// mean square suggests. Those sums run over the squares of a kernel's entries, for which the
    /// next finer kernel stands in.
    pub(super) fn cumulants(
        &self,
        plain: &[Cumulants],
        strata: &[Powers],
        clustering: f64,
    ) -> Vec<Cumulants> {
        let variances = self.variances(strata);
        let skews: Vec<f64> =
            strata.iter().zip(&self.freedom).map(|(sums, freedom)| sums.cubes / freedom).collect();
        let of_kernel = |(kernel, plain): (usize, &Cumulants)| {
            let [mut pairs, mut same_well, mut triples, mut skewness] = [0.0; 4];
            for (stratum, joins) in self.kernels[kernel.saturating_sub(1)].joins.iter().enumerate()
            {
                let (around, weight) = (dot(joins, &variances), joins.iter().sum::<f64>());
                pairs += variances[stratum] * around;
                same_well +=
                    joins[stratum] * strata[stratum].fourths / self.freedom[stratum].powi(2);
                triples += variances[stratum] * around * around / weight.max(f64::MIN_POSITIVE);
                skewness += skews[stratum] * dot(joins, &skews);
            }
            let distinct = (1.0 - same_well / pairs).max(MIN_DISTINCT);
            let retained = self.kernels[kernel].retained;
            Cumulants {
                mean: self.mean(kernel, &variances),
                variance: plain.variance * retained * pairs * distinct,
                third: plain.third * retained * triples * distinct.powf(1.5),
                third_per_skew: plain.third_per_skew
                    * retained
                    * clustering
                    * skewness.max(0.0)
                    * distinct,
            }
        };
        plain.iter().enumerate().map(of_kernel).collect()
    }
}
