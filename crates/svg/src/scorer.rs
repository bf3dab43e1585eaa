//! From one feature's values to its bars and scores.

use persist_topo_core::{FeatureColumn, Norm};
use persist_topo_lattice::{Dtm, Field, Smoother};

use crate::{Error, FeatureScore, Method, Tissue};

/// Values this close, relatively, differ only by the rounding of their normalisation.
const CONSTANT: f64 = 1e-12;

/// A hotspot's bar, in units of the distance to measure, where the peak is the lower end.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Dip {
    pub(crate) well: usize,
    pub(crate) peak: f64,
    pub(crate) end: f64,
}

/// One thread's scratch space.
pub(crate) struct Scorer<'a> {
    tissue: &'a Tissue,
    smoother: Smoother<'a>,
    method: Method,
    norm: Norm,
    /// The bars of the feature last scored.
    pub(crate) dips: Vec<Dip>,
    /// If there is one, it receives the smoothed values of that feature.
    pub(crate) smoothed: Option<Vec<f64>>,
    lengths: Vec<f64>,
    /// All 0 between calls.
    dense: Vec<f64>,
}

impl<'a> Scorer<'a> {
    pub(crate) fn new(tissue: &'a Tissue, dtm: Dtm<'a>, method: Method, norm: Norm) -> Self {
        let wells = tissue.wells().len();
        Self {
            tissue,
            smoother: dtm.smoother(),
            method,
            norm,
            dips: Vec::new(),
            smoothed: None,
            lengths: Vec::new(),
            dense: vec![0.0; wells],
        }
    }

    /// Scores positive, normalised values, which it rescales so that the largest is 1.
    pub(crate) fn score(&mut self, column: &mut FeatureColumn) -> Result<FeatureScore, Error> {
        self.dips.clear();
        let (wells, expressed) = (self.dense.len(), column.values.len());
        let largest = column.values.iter().copied().fold(0.0, f64::max);
        column.values.iter_mut().for_each(|value| *value /= largest);
        let constant =
            expressed == wells && column.values.iter().all(|value| 1.0 - value <= CONSTANT);
        if expressed == 0 || constant {
            return Ok(FeatureScore { wells_expressed: expressed, ..FeatureScore::default() });
        }

        let mean = self.mean(column);
        let squares: f64 = column.values.iter().map(|value| (value - mean).powi(2)).sum();
        let sd = ((squares + (wells - expressed) as f64 * mean * mean) / wells as f64).sqrt();
        let cv = sd / mean;
        self.find_dips(column)?;
        self.measure(|dip| dip.end - dip.peak);
        let coss = self.norm.of(self.lengths.iter().copied());
        let (longest, sum) =
            self.lengths.iter().fold((0.0, 0.0), |(max, sum), &l| (l.max(max), sum + l));
        let ratio = if sum > 0.0 { longest / sum } else { 0.0 };
        let score = match self.method {
            Method::Multiscale | Method::Standardised => self.standardised(column, cv),
            Method::Paper | Method::Package => coss,
        };
        Ok(FeatureScore { coss, score, coss_score: score, ratio, cv, wells_expressed: expressed })
    }

    fn mean(&self, column: &FeatureColumn) -> f64 {
        column.values.iter().sum::<f64>() / self.dense.len() as f64
    }

    fn measure(&mut self, length: impl Fn(&Dip) -> f64) {
        self.lengths.clear();
        self.lengths.extend(self.dips.iter().map(length));
    }

    fn find_dips(&mut self, column: &FeatureColumn) -> Result<(), Error> {
        let mut field = self.smoother.smooth(column)?;
        let (valleys, highest) = (field.valleys(), field.highest());
        self.smoothed.iter_mut().for_each(|smoothed| *smoothed = field.to_vec());
        let last_end = |field: &Field<'_>, well: usize| {
            let fragment = &self.tissue.fragments[self.tissue.lattice().pieces()[well] as usize];
            fragment.iter().map(|&well| field.at(well)).reduce(f64::max).unwrap_or(highest)
        };
        self.dips.clear();
        for valley in valleys {
            let end = match valley.spill {
                Some(spill) => spill,
                None if self.method == Method::Package => continue,
                None => last_end(&field, valley.well),
            };
            if end > valley.bottom {
                self.dips.push(Dip { well: valley.well, peak: valley.bottom, end });
            }
        }
        Ok(())
    }

    /// The norm of the current bars in root units, over the feature's noise.
    fn standardised(&mut self, column: &FeatureColumn, cv: f64) -> f64 {
        self.measure(|dip| dip.end.sqrt() - dip.peak.sqrt());
        let noise = (self.roughness(column) / self.mean(column)).max(cv / 2.0);
        self.norm.of(self.lengths.iter().copied()) / noise
    }

    /// The root of half the mean squared difference between adjacent wells.
    fn roughness(&mut self, column: &FeatureColumn) -> f64 {
        let lattice = self.tissue.lattice();
        column.iter().for_each(|(well, value)| self.dense[well] = value);
        let mut squares = 0.0;
        for (well, value) in column.iter() {
            let around = lattice.neighbours(well).map(|other| self.dense[other]);
            // An edge between two expressing wells is met from both ends, so one to a 0 counts twice.
            squares += around
                .map(|other| (value - other).powi(2) * f64::from(1 + u8::from(other == 0.0)))
                .sum::<f64>();
        }
        column.wells.iter().for_each(|&well| self.dense[well as usize] = 0.0);
        (squares / (4 * lattice.edges()) as f64).sqrt()
    }
}
