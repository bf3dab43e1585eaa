//! One feature's residuals from the covariates, and what is measured on them.

use super::basis::solve;
use super::null::Powers;
use super::{Covariates, WEIGHTINGS, Weighted};
use crate::factor::dot;
use crate::multiscale::hotspots::Field;
use crate::multiscale::kernels::{Background, Contrast, Kernels, MAX_KERNELS, PerKernel, Pyramid};
use crate::multiscale::residuals::{Depths, Rates, Residuals, Shape};
use crate::multiscale::tail::Evidence;
use crate::multiscale::tester::noise_share;

/// Residuals that hold less than this share of a feature's sum of squares are lost in rounding.
const MIN_UNEXPLAINED: f64 = 1e-6;
/// For hotspots, no stratum's expected rate or variance counts as less than this share of the mean.
const MIN_LEVEL: f64 = 0.1;
/// The cumulants hold the feature's shape already.
const PLAIN: Shape = Shape { skewness2: 1.0, distinct: 1.0 };

/// One thread's scratch space.
#[derive(Debug)]
pub(in crate::multiscale) struct Adjuster<'a> {
    covariates: &'a Covariates,
    kernels: &'a Kernels,
    depths: &'a Depths,
    normal: Vec<f64>,
    coefficients: Vec<f64>,
    /// wXc, filled only at the feature's own wells and on the finest grid.
    fitted: Background,
    /// r + wXc at those wells.
    sparse: Vec<f32>,
    strata: Vec<Powers>,
}

impl<'a> Adjuster<'a> {
    pub(in crate::multiscale) fn new(
        covariates: &'a Covariates,
        kernels: &'a Kernels,
        depths: &'a Depths,
    ) -> Self {
        let (normal, coefficients, sparse, strata) = Default::default();
        let fitted = kernels.background(&vec![0.0; depths.values.len()]);
        Self { covariates, kernels, depths, normal, coefficients, fitted, sparse, strata }
    }

    /// Q for the `count` finest kernels; none if the covariates leave nothing.
    pub(in crate::multiscale) fn forms(
        &mut self,
        wells: &[u32],
        rates: &Rates,
        count: usize,
        pyramid: &mut Pyramid,
    ) -> Option<PerKernel> {
        let shared = self.depths.weights(self.kernels, rates.class);
        let entry = |at: usize| [rates.weights[at] * rates.rates[at], rates.weights[at]];
        self.fit(wells, entry, rates.class, shared).then(|| self.measure(wells, count, pyramid))
    }

    /// eᵀAe for every kernel, where e is the excess of `values` over the depths at the fitted rates,
    /// and eᵀe.
    pub(in crate::multiscale) fn excess(
        &mut self,
        wells: &[u32],
        values: &[f32],
        pyramid: &mut Pyramid,
    ) -> (PerKernel, f64) {
        let (depths, _) = self.depths.smoothed(self.kernels);
        let entry = |at: usize| [values[at], depths.wells[wells[at] as usize][0]].map(f64::from);
        self.fit(wells, entry, WEIGHTINGS - 1, depths);
        let (mut forms, null) = (self.measure(wells, MAX_KERNELS, pyramid), &self.covariates.null);
        // The fit takes up some noise, which would make shallow sections' effects smaller.
        let variances = null.variances(&self.strata);
        (0..self.kernels.cumulants.len())
            .for_each(|kernel| forms[kernel] -= null.mean(kernel, &variances));
        (forms, self.squares())
    }

    /// The test of these rates. Fills the field too if `wants_field` says so.
    pub(in crate::multiscale) fn evidence(
        &mut self,
        wells: &[u32],
        rates: &Rates,
        wants_field: impl Fn(&Evidence) -> bool,
        pyramid: &mut Pyramid,
        field: &mut Field<'_>,
    ) -> Option<Evidence> {
        let forms = self.forms(wells, rates, MAX_KERNELS, pyramid)?;
        let cumulants = self.covariates.null.cumulants(
            &self.kernels.cumulants,
            &self.strata,
            self.depths.clustering,
        );
        let evidence = Evidence::new(&forms, &cumulants, &[], PLAIN);
        if wants_field(&evidence) {
            self.fill(wells, rates.class, evidence.kernel, pyramid, field);
        }
        Some(evidence)
    }

    fn squares(&self) -> f64 {
        self.strata.iter().map(|sums| sums.squares).sum()
    }

    fn measure(&self, wells: &[u32], count: usize, pyramid: &mut Pyramid) -> PerKernel {
        let contrast =
            Contrast { wells, values: &self.sparse, background: &self.fitted, level: 1.0 };
        self.kernels.forms(contrast, count, pyramid)
    }

    /// `entry` gives wv and w at each of the feature's wells, and the other wells have the `shared`
    /// weights. Says whether any residual is left.
    fn fit(
        &mut self,
        wells: &[u32],
        entry: impl Fn(usize) -> [f64; 2],
        weighting: usize,
        shared: &Background,
    ) -> bool {
        let (basis, weighted) =
            (&self.covariates.basis, self.covariates.weighted(weighting, shared, self.kernels));
        let shared = |well: usize| f64::from(shared.wells[well][0]);
        let entries = || wells.iter().enumerate().map(|(at, &well)| (well as usize, entry(at)));
        let (coefficients, mut total) = (&mut self.coefficients, 0.0);
        self.normal.clone_from(&weighted.normal);
        *coefficients = vec![0.0; basis.columns];
        for (well, [value, weight]) in entries() {
            basis.row(well).for_each(|(column, x)| coefficients[column] += x * value);
            basis.add_outer([well; 2], weight - shared(well), &mut self.normal);
            total += value * value;
        }
        solve(&mut self.normal, coefficients);

        // For each stratum's zeros: their number, and the sums of w², w³ and w² times the fit.
        let whole = weighted.strata.iter().map(|all| {
            [all.powers[0], all.powers[1], all.powers[2], dot(&all.columns, coefficients)]
        });
        let mut zeros: Vec<[f64; 4]> = whole.collect();
        self.strata = vec![Powers::default(); zeros.len()];
        self.sparse.clear();
        for (well, [value, weight]) in entries() {
            let (fit, w, stratum) =
                (basis.predict(well, coefficients), shared(well), basis.strata.levels[well]);
            let (residual, sums) = (value - weight * fit, &mut self.strata[stratum]);
            sums.squares += residual.powi(2);
            sums.cubes += residual.powi(3);
            sums.fourths += residual.powi(4);
            zeros[stratum]
                .iter_mut()
                .zip([1.0, w * w, w * w * w, w * w * fit])
                .for_each(|(sum, own)| *sum -= own);
            let around = self.kernels.neighbours(well).iter();
            let around: f64 = around
                .map(|(other, a)| a * shared(other) * basis.predict(other, coefficients))
                .sum();
            self.fitted.wells[well] = [(w * fit) as f32, around as f32];
            self.sparse.push((residual + w * fit) as f32);
        }
        // The fit is constant over a stratum of factors, and nearly so over one of numbers.
        for (sums, [count, squares, cubes, fits]) in self.strata.iter_mut().zip(zeros) {
            if count > 0.0 && squares > 1e-9 {
                sums.squares += squares * (fits / squares).powi(2);
                sums.cubes -= cubes * (fits / squares).powi(3);
            }
        }
        self.mix(weighted);
        self.squares() > MIN_UNEXPLAINED * total
    }

    /// Sets the grid and the quadratic forms of wXc.
    fn mix(&mut self, weighted: &Weighted) {
        let (coefficients, fitted) = (&self.coefficients, &mut self.fitted);
        fitted.nodes[0].fill(0.0);
        for (column, &share) in
            weighted.nodes.iter().zip(coefficients).filter(|(_, share)| **share != 0.0)
        {
            fitted.nodes[0]
                .iter_mut()
                .zip(column)
                .for_each(|(node, value)| *node += share as f32 * value);
        }
        let form = |matrix: &Vec<f64>| {
            matrix
                .chunks(coefficients.len())
                .zip(coefficients)
                .map(|(row, share)| share * dot(row, coefficients))
                .sum()
        };
        fitted.neighbour_form = form(&weighted.forms[0]);
        fitted
            .diagonal_forms
            .iter_mut()
            .zip(&weighted.forms[1..])
            .for_each(|(own, matrix)| *own = form(matrix));
    }

    /// The field of the last residuals, each over its stratum's standard deviation, so that noise
    /// makes no hotspots where the feature is high.
    fn fill(
        &self,
        wells: &[u32],
        class: usize,
        kernel: usize,
        pyramid: &mut Pyramid,
        field: &mut Field<'_>,
    ) {
        let Covariates { basis, null, .. } = self.covariates;
        let (shared, count) = (&self.depths.weights(self.kernels, class).wells, basis.wells());
        let least = MIN_LEVEL * self.squares() / count as f64;
        let scales: Vec<f64> =
            null.variances(&self.strata).iter().map(|v| v.max(least).sqrt().recip()).collect();
        let scale = |well: usize| scales[basis.strata.levels[well]];
        let at_well = |well: usize| {
            let (weight, fit) =
                (scale(well) * f64::from(shared[well][0]), basis.predict(well, &self.coefficients));
            ((-weight * fit) as f32, (weight * fit.max(MIN_LEVEL)) as f32)
        };
        let (mut residuals, expected): (Vec<f32>, Vec<f32>) = (0..count).map(at_well).unzip();
        for (&well, value) in wells.iter().zip(&self.sparse) {
            residuals[well as usize] += scale(well as usize) as f32 * value;
        }
        let (all, background): (Vec<u32>, _) =
            ((0..count as u32).collect(), &self.kernels.background(&expected));
        let contrast = Contrast { wells: &all, values: &residuals, background, level: 0.0 };
        let mean_square = residuals.iter().map(|&r| f64::from(r * r)).sum::<f64>() / count as f64;
        let finest = self.kernels.forms(contrast, kernel + 1, pyramid)[0] / mean_square;
        let noise = (noise_share(self.kernels, finest) * mean_square).sqrt();
        field.fill(
            kernel,
            &Residuals { contrast, centre: 1.0, mean_square, shape: PLAIN },
            noise,
            pyramid,
        );
    }
}
