//! What all the features of a section are tested against: its kernels and its wells' depths.

use std::collections::HashMap;

use persist_topo_core::{Error as Input, FeatureColumn, Features, Tracker};
use persist_topo_kernels::power_of_two_scale;

use super::counts::{Counts, Recovery};
use super::covariates::{Covariate, Covariates};
use super::kernels::Kernels;
use super::layout::Layout;
use super::residuals::Depths;
use super::score::ScalePrior;
use super::tail::Evidence;
use super::tester::{Measures, Tester};
use crate::parallel::{map_features, sum_by_well};
use crate::single_well::Exposure;
use crate::totals::{check_wells, drop_missing};
use crate::{Divisor, Error, Normalise, Totals};

/// Fewer features than this have no usable total.
pub(crate) const MIN_FEATURES_FOR_DEPTH: usize = 8;
/// Features count fully towards the depths below the first of these quantiles of evidence, and not
/// at all above the second. The ramp keeps one more feature from moving the depths much.
const QUIET: [f64; 2] = [0.4, 0.7];
const ABSENT: u32 = u32::MAX;

#[derive(Debug)]
pub(crate) struct Model {
    pub(super) kernels: Kernels,
    /// In the unit of the coordinates.
    pub(crate) spacing: f64,
    /// Each tested well's input row, and each input row's well.
    pub(super) rows: Vec<u32>,
    wells: Vec<u32>,
    pub(super) depths: Depths,
    pub(super) prior: ScalePrior,
    pub(super) covariates: Option<Covariates>,
    pub(crate) divisor: Option<Divisor>,
    /// Each input row's depth before any features were left out.
    pub(super) plain_depths: Vec<f64>,
    /// The share of a feature that the depths leave out, by fingerprint, where that is any. A
    /// feature so tests the same alone, in a block or in the whole matrix.
    left_out: HashMap<u64, f64>,
    pub(crate) recovery: Option<Recovery>,
    /// The smallest value above 0, which is taken as one count.
    pub(super) quantum: f64,
    /// The depths as the search for single wells takes them, if the values are counts.
    pub(super) exposure: Option<Exposure>,
}

/// How a section's depths are chosen.
#[derive(Debug, Clone, Copy)]
pub(crate) struct DepthRule<'a> {
    pub(crate) normalise: Normalise,
    /// The number of points in each well, if the wells are bins.
    pub(crate) points: Option<&'a [usize]>,
}

impl Model {
    /// From the whole matrix, whose `totals` these are. It reports each feature once.
    pub(crate) fn fit(
        points: &[[f64; 2]],
        values: &impl Features,
        totals: &Totals,
        rule: DepthRule<'_>,
        recovery: Option<Recovery>,
        covariates: &[Covariate],
        tracker: &Tracker<'_>,
    ) -> Result<Self, Error> {
        let recovered = recovery.as_ref().map(|r| Totals::of(&r.counts(values))).transpose()?;
        let mut model = Self::new(points, recovered.as_ref().unwrap_or(totals), rule, recovery)?;
        model.covariates = Covariates::new(covariates, &model.rows, &model.kernels)?;
        let screened = map_features(
            values.features(),
            || Tester::new(&model),
            |tester, feature| {
                let evidence = tester.screen(values, feature)?;
                tracker.advance(1)?;
                Ok((evidence, fingerprint(&tester.column)))
            },
        )?;
        model.prior.fit(screened.iter().filter_map(|(evidence, _)| evidence.as_ref()));
        if model.divisor == Some(Divisor::Total) {
            model.refine_depths(values, &screened)?;
        }
        Ok(model)
    }

    /// With the plain totals as depths.
    pub(crate) fn new(
        points: &[[f64; 2]],
        totals: &Totals,
        DepthRule { normalise, points: sizes }: DepthRule<'_>,
        recovery: Option<Recovery>,
    ) -> Result<Self, Error> {
        let sums = totals.finite()?;
        Input::check_shape("rows of the matrix, one for each well", points.len(), sums.len())?;
        let by_total = normalise == Normalise::Total
            || (normalise == Normalise::Auto && totals.features() >= MIN_FEATURES_FOR_DEPTH);
        let (divisor, depths) = match sizes {
            _ if by_total => (Some(Divisor::Total), sums.to_vec()),
            Some(sizes) if normalise == Normalise::Auto => {
                (Some(Divisor::Points), sizes.iter().map(|&size| size as f64).collect())
            }
            _ => (
                None,
                recovery.as_ref().and_then(Recovery::depths).unwrap_or(vec![1.0; sums.len()]),
            ),
        };
        if depths.iter().all(|&depth| depth == 0.0) {
            return Ok(Self::with_depths(points, totals, vec![1.0; sums.len()], None));
        }
        Ok(Self { recovery, ..Self::with_depths(points, totals, depths, divisor) })
    }

    /// Wells of depth 0 take no part.
    pub(crate) fn with_depths(
        points: &[[f64; 2]],
        totals: &Totals,
        depths: Vec<f64>,
        divisor: Option<Divisor>,
    ) -> Self {
        let (sums, kept) = (totals.by_well(), (0..depths.len()).filter(|&row| depths[row] > 0.0));
        let kept: Vec<usize> = kept.collect();
        let unit = power_of_two_scale(sums.iter().copied().fold(0.0, f64::max), 0);
        let (places, weights): (Vec<_>, Vec<_>) =
            kept.iter().map(|&row| (points[row], sums[row] * unit)).unzip();
        let layout = Layout::new(&places, &weights);
        let rows: Vec<u32> = layout.rows.iter().map(|&at| kept[at as usize] as u32).collect();
        let mut wells = vec![ABSENT; points.len()];
        (0..).zip(&rows).for_each(|(well, &row)| wells[row as usize] = well);
        let (spacing, kernels) = (layout.spacing, Kernels::new(layout));
        let in_order: Vec<f64> = rows.iter().map(|&row| depths[row as usize]).collect();
        Self {
            spacing,
            prior: ScalePrior::even(kernels.cumulants.len()),
            exposure: totals.whole_numbers.then(|| Exposure::new(in_order.clone())),
            depths: Depths::new(in_order, &kernels),
            kernels,
            rows,
            wells,
            divisor,
            plain_depths: depths,
            left_out: HashMap::new(),
            recovery: None,
            covariates: None,
            quantum: totals.smallest,
        }
    }

    /// Tests each feature, and reports it.
    pub(crate) fn measure(
        &self,
        values: &impl Features,
        tracker: &Tracker<'_>,
    ) -> Result<Vec<Measures>, Error> {
        self.check_rows(values)?;
        map_features(
            values.features(),
            || Tester::new(self),
            |tester, feature| {
                let measures = tester.measure(values, feature)?;
                tracker.advance(1)?;
                Ok(measures)
            },
        )
    }

    /// Each kernel's width, in the unit of the coordinates.
    pub(crate) fn scales(&self) -> Vec<f64> {
        (0..self.kernels.cumulants.len())
            .map(|kernel| self.kernels.width(kernel) * self.spacing)
            .collect()
    }

    /// The number of wells that are tested.
    pub(crate) fn wells(&self) -> usize {
        self.rows.len()
    }

    /// A few strong patterns make the totals spatial, and with them every other feature. So the
    /// depths become the sums of the features with the least evidence of a pattern.
    fn refine_depths(
        &mut self,
        values: &impl Features,
        screened: &[(Option<Evidence>, u64)],
    ) -> Result<(), Error> {
        let evidence: Vec<_> =
            screened.iter().map(|(e, _)| e.map(|e| self.prior.weigh(&e))).collect();
        let mut sorted: Vec<f64> = evidence.iter().flatten().copied().collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let left_out = |evidence: f64| {
            let place =
                sorted.partition_point(|&other| other < evidence) as f64 / sorted.len() as f64;
            ((place - QUIET[0]) / (QUIET[1] - QUIET[0])).clamp(0.0, 1.0)
        };
        let shares: Vec<f64> = evidence.iter().map(|e| e.map_or(0.0, left_out)).collect();
        let sums = sum_by_well(self.rows.len(), values.features(), |feature, column, sums| {
            if shares[feature] < 1.0 {
                self.read(values, feature, column)?;
                column
                    .iter()
                    .for_each(|(well, value)| sums[well] += (1.0 - shares[feature]) * value);
            }
            Ok(())
        })?;
        self.depths = Depths::new(sums, &self.kernels);
        self.covariates.iter_mut().for_each(Covariates::forget_weights);
        let keys = screened.iter().map(|&(_, fingerprint)| fingerprint);
        self.left_out = keys.zip(shares).filter(|&(_, share)| share > 0.0).collect();
        Ok(())
    }

    pub(crate) fn counts<'a, F: Features>(&'a self, values: &'a F) -> Counts<'a, F> {
        Counts { values, recovery: self.recovery.as_ref() }
    }

    pub(crate) fn check_rows(&self, values: &impl Features) -> Result<(), Input> {
        check_wells(self.wells.len(), values)
    }

    /// One feature's positive counts in the tested wells, by their numbers here, in input order.
    pub(super) fn read(
        &self,
        values: &impl Features,
        feature: usize,
        column: &mut FeatureColumn,
    ) -> Result<(), Error> {
        self.counts(values).read_feature(feature, column);
        drop_missing(column, feature)?;
        column.wells.iter_mut().for_each(|well| *well = self.wells[*well as usize]);
        if column.wells.contains(&ABSENT) {
            column.fill(column.clone().iter().filter(|&(well, _)| well != ABSENT as usize));
        }
        Ok(())
    }

    /// The share of this feature that the depths do not hold.
    pub(super) fn left_out(&self, column: &FeatureColumn) -> f64 {
        if self.left_out.is_empty() {
            return 0.0;
        }
        self.left_out.get(&fingerprint(column)).copied().unwrap_or(0.0)
    }

    /// Values at the tested wells, taken at these input rows. A row that is not tested has 0.
    pub(super) fn at_rows(&self, values: &[f64], rows: &[usize]) -> Vec<f64> {
        rows.iter()
            .map(|&row| values.get(self.wells[row] as usize).copied().unwrap_or(0.0))
            .collect()
    }
}

fn fingerprint(column: &FeatureColumn) -> u64 {
    let mix = |(well, value): (usize, f64)| {
        let bits =
            (value.to_bits().rotate_left(32) ^ well as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        (bits ^ bits >> 29).wrapping_mul(0xBF58_476D_1CE4_E5B9)
    };
    column.iter().map(mix).fold(0, u64::wrapping_add)
}
