use persist_topo_core::{Bar, Barcode, Column, Direction, FeatureColumn, Table};

use crate::scorer::{Dip, Scorer};
use crate::{Error, FeatureScore, Tissue};

/// One bar of a feature's barcode, and where it is.
///
/// Wells are numbered as in its [`FeatureDetail`].
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Hotspot {
    /// The well with the highest smoothed value.
    pub peak: usize,
    /// The smoothed value there.
    pub birth: f64,
    /// The smoothed value at which the hotspot joins a higher one, or at which the last bar of its
    /// connected component ends.
    pub death: f64,
    /// The wells connected to the peak above `death`, in order. These include any lesser hotspots
    /// that have joined it, so the main hotspot of CoSS covers nearly all of its component.
    pub wells: Vec<usize>,
    /// Those in the top half of the bar: the hotspot as the eye sees it.
    pub core: Vec<usize>,
}

/// How a feature was smoothed.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Smoothing {
    /// The largest distance to measure less the well's own, in squared spacings. Every bar is kept.
    DistanceToMeasure,
    /// By the kernel of the multiscale test that matches it best, in standard deviations of noise
    /// above its mean. Only a significant feature's bars are kept, and only those that outlast noise.
    Kernel {
        /// The kernel's width, in the unit of the coordinates.
        scale: f64,
    },
}

/// One feature in depth. From [`Coss::inspect`](crate::Coss::inspect) its wells are the [`Tissue`]'s,
/// and from a [`SpatialResult`](crate::SpatialResult) they are its [`wells`](crate::SpatialResult::wells).
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct FeatureDetail {
    /// The feature's measures.
    pub scores: FeatureScore,
    /// Each well's value; after normalisation, its share of the well's total.
    pub values: Vec<f64>,
    /// Each well's smoothed value.
    pub smoothed: Vec<f64>,
    /// What those values are.
    pub smoothing: Smoothing,
    /// The bars, longest first.
    pub hotspots: Vec<Hotspot>,
}

impl FeatureDetail {
    pub(crate) fn new(
        tissue: &Tissue,
        mut scorer: Scorer<'_>,
        values: Vec<f64>,
    ) -> Result<Self, Error> {
        let mut column = FeatureColumn::default();
        column.fill(values.iter().copied().enumerate());
        scorer.smoothed = Some(vec![0.0; values.len()]);
        let scores = scorer.score(&mut column)?;
        let dtm = scorer.smoothed.take().unwrap_or_default();
        let highest = dtm.iter().copied().fold(0.0, f64::max);

        let mut seen = vec![false; dtm.len()];
        let mut flood = |peak: usize, level: f64| {
            let (mut wells, mut next) = (vec![peak], 0);
            seen[peak] = true;
            while let Some(&well) = wells.get(next) {
                let around = tissue.lattice().neighbours(well).filter(|&other| dtm[other] < level);
                wells.extend(around.filter(|&other| !std::mem::replace(&mut seen[other], true)));
                next += 1;
            }
            wells.iter().for_each(|&well| seen[well] = false);
            wells.sort_unstable();
            wells
        };
        let length = |dip: &Dip| dip.end - dip.peak;
        scorer.dips.sort_by(|a, b| length(b).total_cmp(&length(a)).then(a.well.cmp(&b.well)));
        let hotspot = |dip: &Dip| Hotspot {
            peak: dip.well,
            birth: highest - dip.peak,
            death: highest - dip.end,
            wells: flood(dip.well, dip.end),
            core: flood(dip.well, dip.peak.sqrt().midpoint(dip.end.sqrt()).powi(2)),
        };
        let hotspots = scorer.dips.iter().map(hotspot).collect();
        let smoothed = dtm.iter().map(|d| highest - d).collect();
        Ok(Self { scores, values, smoothed, smoothing: Smoothing::DistanceToMeasure, hotspots })
    }

    /// H0 of the superlevel filtration of the smoothed values, in the order of `hotspots`.
    pub fn barcode(&self) -> Barcode {
        let bars = self.hotspots.iter().map(|hotspot| Bar::finite(0, hotspot.birth, hotspot.death));
        Barcode::new(Direction::Superlevel, bars.collect())
    }

    /// A row for each hotspot: `hotspot` (from 1, longest bar first), `birth`, `death`, the numbers of
    /// `wells` and `core_wells`, and the `well`, `x` and `y` of its peak from [`Tissue::to_table`].
    ///
    /// # Errors
    /// If `wells` is not the table of these wells.
    pub fn hotspots_table(&self, wells: &Table) -> Result<Table, Error> {
        persist_topo_core::Error::check_shape("wells", self.values.len(), wells.rows())?;
        let (names, x, y) = (wells.text("well")?, wells.numbers("x")?, wells.numbers("y")?);
        let hotspots = || self.hotspots.iter();
        Ok(Table::default()
            .with("hotspot", Column::counts(1..=self.hotspots.len()))?
            .with("birth", Column::floats(hotspots().map(|h| h.birth)))?
            .with("death", Column::floats(hotspots().map(|h| h.death)))?
            .with("wells", Column::counts(hotspots().map(|h| h.wells.len())))?
            .with("core_wells", Column::counts(hotspots().map(|h| h.core.len())))?
            .with("well", Column::text(hotspots().map(|h| &names[h.peak])))?
            .with("x", Column::floats(hotspots().map(|h| x[h.peak])))?
            .with("y", Column::floats(hotspots().map(|h| y[h.peak])))?)
    }

    /// A row for each well: `value`, `smoothed`, and `hotspot`, the number (from 1, longest bar
    /// first) of the smallest hotspot whose core holds the well.
    ///
    /// # Errors
    /// If `values` and `smoothed` differ in length.
    pub fn to_table(&self) -> Result<Table, Error> {
        let mut by_size: Vec<_> = (1..).zip(&self.hotspots).collect();
        by_size.sort_by_key(|(_, hotspot)| std::cmp::Reverse(hotspot.core.len()));
        let mut numbers = vec![None; self.values.len()];
        for (number, hotspot) in by_size {
            hotspot.core.iter().for_each(|&well| numbers[well] = Some(number));
        }
        Ok(Table::default()
            .with("value", Column::Float(self.values.clone()))?
            .with("smoothed", Column::Float(self.smoothed.clone()))?
            .with("hotspot", Column::Integer(numbers))?)
    }
}
