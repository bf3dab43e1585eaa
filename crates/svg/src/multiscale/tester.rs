//! From one feature's values to its evidence, effect and hotspots.

use persist_topo_core::{FeatureColumn, Features};

use super::hotspots::{Field, Peak};
use super::kernels::{Contrast, MAX_KERNELS, Pyramid};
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
}

impl<'a> Tester<'a> {
    pub(super) fn new(model: &'a Model) -> Self {
        let (column, rates, scaled) = Default::default();
        let (pyramid, field) = (model.kernels.pyramid(), Field::new(&model.kernels));
        Self { model, column, left_out: 0.0, rates, pyramid, field, scaled }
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
        Ok(Measures {
            is_detected: true,
            ln_p: evidence.ln_p,
            score,
            effect: self.effect(),
            scale: model.kernels.width(evidence.kernel) * model.spacing,
            hotspots: peaks.len(),
            ln_p_elsewhere: peaks.first().and_then(|peak| self.ln_p_without(peak)),
            ..measures
        })
    }

    /// The test of the current rates. Fills the field too if `wants_field` says so.
    pub(super) fn evidence(&mut self, wants_field: impl Fn(&Evidence) -> bool) -> Option<Evidence> {
        let Model { kernels, depths, .. } = self.model;
        let r = self.rates.residuals(&self.column.wells, depths, kernels)?;
        let forms = kernels.forms(r.contrast, MAX_KERNELS, &mut self.pyramid);
        let forms = forms.map(|form| form / r.mean_square);
        let evidence = Evidence::new(&forms, &kernels.cumulants, r.shape);
        if wants_field(&evidence) {
            // What neighbours share is pattern, and the rest is noise.
            let all_pairs = -kernels.cumulants[0].mean * depths.values.len() as f64;
            let shared = if all_pairs > 0.0 { forms[0] / all_pairs } else { 0.0 };
            let noise = (1.0 - shared).clamp(MIN_NOISE, 1.0) * r.mean_square;
            self.field.fill(evidence.kernel, &r, noise.sqrt(), &self.pyramid);
        }
        Some(evidence)
    }

    /// Bs on one grid for the residuals s of the logarithms, and sᵀAs.
    pub(super) fn smoothed_logarithms(&mut self, grid: usize) -> Option<(&[f32], f64)> {
        let Model { kernels, depths, quantum, .. } = self.model;
        self.rates.take_logarithms(*quantum);
        let r = self.rates.residuals(&self.column.wells, depths, kernels)?;
        let forms = kernels.forms(r.contrast, grid + 2, &mut self.pyramid);
        Some((&self.pyramid.nodes[grid], forms[grid + 1]))
    }

    /// The root of eᵀAe / dᵀAd, where e is each value's excess over its depth d. No kernel joins a
    /// well to itself, so counting noise adds nothing to it.
    fn effect(&mut self) -> f64 {
        let Model { kernels, depths, .. } = self.model;
        let per_rate = depths.sum() / self.column.values.iter().sum::<f64>();
        self.scaled.clear();
        self.scaled.extend(self.column.values.iter().map(|value| (value * per_rate) as f32));
        let (background, pairs) = depths.smoothed(kernels);
        let excess =
            Contrast { wells: &self.column.wells, values: &self.scaled, background, level: 1.0 };
        let forms = kernels.forms(excess, EFFECT_KERNELS, &mut self.pyramid);
        let ratios = forms.iter().zip(pairs).filter(|(_, pairs)| **pairs > 0.0);
        let (sum, count) =
            ratios.fold((0.0, 0.0), |(sum, n), (form, pairs)| (sum + form / pairs, n + 1.0));
        if sum > 0.0 { (sum / count).sqrt() } else { 0.0 }
    }

    /// Tests the feature again with a small hotspot levelled to the rate of the other wells.
    fn ln_p_without(&mut self, peak: &Peak) -> Option<f64> {
        let Model { depths, quantum, .. } = self.model;
        let mut inside = self.field.footprint(peak, ARTEFACT_SHARE * depths.values.len() as f64)?;
        inside.sort_unstable();
        let outside =
            self.column.iter().filter(|&(well, _)| inside.binary_search(&(well as u32)).is_err());
        let mut entries: Vec<_> = outside.collect();
        let depth_inside: f64 = inside.iter().map(|&well| depths.values[well as usize]).sum();
        let rate =
            entries.iter().map(|(_, value)| value).sum::<f64>() / (depths.sum() - depth_inside);
        entries.extend(
            inside.iter().map(|&well| (well as usize, rate * depths.values[well as usize])),
        );
        self.column.fill(entries);
        self.rates.load(&self.column, depths, self.left_out, *quantum);
        Some(self.evidence(|_| false).map_or(0.0, |evidence| evidence.ln_p))
    }
}
