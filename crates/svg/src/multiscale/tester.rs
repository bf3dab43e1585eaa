//! From one feature's values to its evidence, effect and hotspots.

use persist_topo_core::{FeatureColumn, Features};

use super::covariates::Adjuster;
use super::hotspots::{Field, Peak};
use super::kernels::{Contrast, Kernels, MAX_KERNELS, PerKernel, Pyramid};
use super::model::Model;
use super::residuals::{EFFECT_KERNELS, Rates};
use super::tail::Evidence;
use crate::Error;

/// Only features with a p-value of at most this are searched for hotspots.
const PROMISING: f64 = 0.05;
/// A hotspot that covers less than this share of the wells may be a fold or a speck.
const ARTEFACT_SHARE: f64 = 0.02;
/// The least share of a feature's variance that is taken as noise, however smooth it is.
const MIN_NOISE: f64 = 0.05;

/// What is known of one feature before it is compared with the others.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Measures {
    pub(crate) is_detected: bool,
    pub(crate) wells_expressed: usize,
    pub(crate) ln_p: f64,
    pub(crate) score: f64,
    pub(crate) effect: f64,
    /// Its square for each kernel alone.
    pub(crate) squared_effects: PerKernel,
    /// The variance of the feature's mean, over that mean's square.
    pub(crate) mean_variance: f64,
    pub(crate) scale: f64,
    pub(crate) hotspots: usize,
    /// The same as `ln_p` without the main hotspot, if that is small.
    pub(crate) ln_p_elsewhere: Option<f64>,
    /// For counts, the chance of the most crowded well.
    pub(crate) single_well_tail: Option<f64>,
}

/// One thread's scratch space.
#[derive(Debug)]
pub(super) struct Tester<'a> {
    model: &'a Model,
    /// The feature last read.
    pub(super) column: FeatureColumn,
    left_out: f64,
    rates: Rates,
    pyramid: Pyramid,
    pub(super) field: Field<'a>,
    scaled: Vec<f32>,
    adjuster: Option<Adjuster<'a>>,
}

impl<'a> Tester<'a> {
    pub(super) fn new(model: &'a Model) -> Self {
        let (column, rates, scaled) = Default::default();
        let (pyramid, field) = (model.kernels.pyramid(), Field::new(&model.kernels));
        let adjuster =
            model.covariates.as_ref().map(|of| Adjuster::new(of, &model.kernels, &model.depths));
        Self { model, column, left_out: 0.0, rates, pyramid, field, scaled, adjuster }
    }

    pub(super) fn read(&mut self, values: &impl Features, feature: usize) -> Result<(), Error> {
        self.model.read(values, feature, &mut self.column)?;
        self.left_out = self.model.left_out(&self.column);
        self.rates.load(&self.column, &self.model.depths, self.left_out, self.model.quantum);
        Ok(())
    }

    /// None if the feature does not vary.
    pub(super) fn screen(
        &mut self,
        values: &impl Features,
        feature: usize,
    ) -> Result<Option<Evidence>, Error> {
        self.read(values, feature)?;
        Ok(self.evidence(|_| false))
    }

    pub(super) fn measure(
        &mut self,
        values: &impl Features,
        feature: usize,
    ) -> Result<Measures, Error> {
        self.read(values, feature)?;
        let model = self.model;
        let measures = Measures {
            wells_expressed: self.column.wells.len(),
            single_well_tail: model.exposure.as_ref().map(|exposure| exposure.tail(&self.column)),
            ..Measures::default()
        };
        let is_promising = |evidence: &Evidence| evidence.ln_p <= PROMISING.ln();
        let Some(evidence) = self.evidence(is_promising) else { return Ok(measures) };
        let peaks = if is_promising(&evidence) { self.field.peaks() } else { Vec::new() };
        let score = model.prior.score(&evidence, || {
            self.rates.take_logarithms(model.quantum);
            self.evidence(|_| false).unwrap_or(evidence)
        });
        let (effect, squared_effects, mean_variance) = self.effect();
        Ok(Measures {
            is_detected: true,
            ln_p: evidence.ln_p,
            score,
            effect,
            squared_effects,
            mean_variance,
            scale: model.kernels.width(evidence.kernel) * model.spacing,
            hotspots: peaks.len(),
            ln_p_elsewhere: peaks.first().and_then(|peak| self.ln_p_without(peak)),
            ..measures
        })
    }

    /// The test of the current rates. Fills the field too if `wants_field` says so.
    pub(super) fn evidence(&mut self, wants_field: impl Fn(&Evidence) -> bool) -> Option<Evidence> {
        if let Some(adjuster) = &mut self.adjuster {
            return adjuster.evidence(
                &self.column.wells,
                &self.rates,
                wants_field,
                &mut self.pyramid,
                &mut self.field,
            );
        }
        let Model { kernels, depths, .. } = self.model;
        let r = self.rates.residuals(&self.column.wells, depths, kernels)?;
        let forms = kernels.forms(r.contrast, MAX_KERNELS, &mut self.pyramid);
        let forms = forms.map(|form| form / r.mean_square);
        let directed = kernels.directed_forms(r.contrast, &mut self.pyramid);
        let directed = directed.iter().zip(&kernels.directions.cumulants);
        let directed: Vec<_> = directed.map(|(form, &null)| (form / r.mean_square, null)).collect();
        let evidence = Evidence::new(&forms, &kernels.cumulants, &directed, r.shape);
        if wants_field(&evidence) {
            let noise = noise_share(kernels, forms[0]) * r.mean_square;
            self.field.fill(evidence.kernel, &r, noise.sqrt(), &self.pyramid);
        }
        Some(evidence)
    }

    /// Bs on one grid for the residuals s of the logarithms, and sᵀAs.
    pub(super) fn smoothed_logarithms(&mut self, grid: usize) -> Option<(&[f32], f64)> {
        let Model { kernels, depths, quantum, .. } = self.model;
        self.rates.take_logarithms(*quantum);
        let (wells, pyramid) = (&self.column.wells, &mut self.pyramid);
        let forms = match &mut self.adjuster {
            Some(adjuster) => adjuster.forms(wells, &self.rates, grid + 2, pyramid)?,
            None => kernels.forms(
                self.rates.residuals(wells, depths, kernels)?.contrast,
                grid + 2,
                pyramid,
            ),
        };
        Some((&self.pyramid.nodes[grid], forms[grid + 1]))
    }

    /// The root of eᵀAe / dᵀAd, where e is each value's excess over its depth d. No kernel joins a
    /// well to itself, so counting noise adds nothing to it. With it come that ratio for each
    /// kernel alone, and the relative variance of the feature's mean.
    fn effect(&mut self) -> (f64, PerKernel, f64) {
        let Model { kernels, depths, .. } = self.model;
        let per_rate = depths.sum() / self.column.values.iter().sum::<f64>();
        self.scaled.clear();
        self.scaled.extend(self.column.values.iter().map(|value| (value * per_rate) as f32));
        let (background, pairs) = depths.smoothed(kernels);
        let (wells, values) = (&self.column.wells[..], &self.scaled[..]);
        let (forms, squares) = match &mut self.adjuster {
            Some(adjuster) => adjuster.excess(wells, values, &mut self.pyramid),
            None => {
                let excess = Contrast { wells, values, background, level: 1.0 };
                let own = |(&well, &value): (&u32, &f32)| {
                    f64::from(value) * (f64::from(value) - 2.0 * depths.values[well as usize])
                };
                let squares = depths.squares() + wells.iter().zip(values).map(own).sum::<f64>();
                (kernels.forms(excess, MAX_KERNELS, &mut self.pyramid), squares.max(0.0))
            }
        };
        let ratios: PerKernel =
            std::array::from_fn(|at| if pairs[at] > 0.0 { forms[at] / pairs[at] } else { 0.0 });
        let count = pairs[..EFFECT_KERNELS].iter().filter(|&&pairs| pairs > 0.0).count();
        let sum: f64 = ratios[..EFFECT_KERNELS].iter().sum();
        (
            if sum > 0.0 { (sum / count as f64).sqrt() } else { 0.0 },
            ratios,
            squares / depths.sum().powi(2),
        )
    }

    /// Tests the feature again with a small hotspot levelled to the rate of the other wells.
    fn ln_p_without(&mut self, peak: &Peak) -> Option<f64> {
        let Model { depths, quantum, .. } = self.model;
        let limit = ARTEFACT_SHARE * depths.values.len() as f64;
        let mut inside = self.field.footprint(peak, limit)?;
        inside.sort_unstable();
        let (mut entries, mut values_inside) = (Vec::new(), vec![0.0; inside.len()]);
        for (well, value) in self.column.iter() {
            match inside.binary_search(&(well as u32)) {
                Ok(at) => values_inside[at] = value,
                Err(_) => entries.push((well, value)),
            }
        }
        let depth_inside: f64 = inside.iter().map(|&well| depths.values[well as usize]).sum();
        let rate =
            entries.iter().map(|(_, value)| value).sum::<f64>() / (depths.sum() - depth_inside);
        // Noise breaks a thin band into small cores, but many wells still share its excess.
        let excess = inside
            .iter()
            .zip(values_inside)
            .map(|(&well, value)| (value - rate * depths.values[well as usize]) / quantum);
        let (sum, squares) =
            excess.fold((0.0, 0.0), |(sum, squares), e| (sum + e, squares + e * e));
        if sum * sum > limit * squares {
            return None;
        }
        entries.extend(
            inside.iter().map(|&well| (well as usize, rate * depths.values[well as usize])),
        );
        self.column.fill(entries);
        self.rates.load(&self.column, depths, self.left_out, *quantum);
        Some(self.evidence(|_| false).map_or(0.0, |evidence| evidence.ln_p))
    }
}

/// What neighbours share is pattern, and the rest is noise. `finest` is the finest kernel's Q for
/// residuals with a mean square of 1.
pub(super) fn noise_share(kernels: &Kernels, finest: f64) -> f64 {
    let all_pairs = -kernels.cumulants[0].mean * kernels.points.len() as f64;
    let shared = if all_pairs > 0.0 { finest / all_pairs } else { 0.0 };
    (1.0 - shared).clamp(MIN_NOISE, 1.0)
}
