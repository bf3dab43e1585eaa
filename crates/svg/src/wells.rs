//! A section's wells and counts, made ready for the workflow.

use persist_topo_core::{
    Error as Input, FeatureColumn, Features, LatticeKind, SparseMatrix, SpatialData,
};
use persist_topo_lattice::{Alignment, Bins, Error as LatticeError, Lattice, LatticeSource};

use crate::multiscale::{MIN_FEATURES_FOR_DEPTH, Recovery, planar};
use crate::pooling::{self, MAX_WELLS};
use crate::{Error, Method, Normalise, Section, SpatialAnalysis, Totals, Transform};

/// The wells that are tested. They are bins only if the caller chose a size, or a method that ranks
/// by CoSS met points on no lattice.
#[derive(Debug, Clone)]
pub(crate) struct Wells {
    pub(crate) data: SpatialData,
    pub(crate) totals: Totals,
    pub(crate) lattice: Option<Lattice>,
    /// The number of points in each well, if they are bins.
    pub(crate) points: Option<Vec<usize>>,
    /// What CoSS is taken on, unless that is `lattice`.
    pub(crate) bins: Option<Bins>,
    /// How `lattice` was found or, without one, the bins.
    pub(crate) source: LatticeSource,
    /// What had been done to the counts, and the way back if `data` does not hold them already.
    pub(crate) transform: Option<Transform>,
    pub(crate) recovery: Option<Recovery>,
}

impl Wells {
    pub(crate) fn prepare(
        analysis: &SpatialAnalysis,
        mut data: SpatialData,
    ) -> Result<Self, Error> {
        let (alignment, is_default) =
            (analysis.alignment(), analysis.coss.ranking() == Method::Multiscale);
        let find = || analysis.bin.map_or_else(|| alignment.find(&data), |_| Ok(None));
        let (found, totals) = rayon::join(find, || Totals::of(&data.matrix));
        let (found, mut totals) = (found.map_err(|cause| named(cause, &data.well_names))?, totals?);

        let mut recovery =
            analysis.coss.is_tested().then(|| Recovery::find(&data.matrix, &totals)).flatten();
        let mut transform = recovery.as_ref().map(|recovery| recovery.transform);
        // Where the totals are the depths, the counts can stand in for the values in every step.
        let is_normalised = match analysis.normalise {
            Normalise::Auto => {
                totals.features() >= MIN_FEATURES_FOR_DEPTH || analysis.bin.is_some()
            }
            chosen => chosen == Normalise::Total,
        };
        if let Some(recovery) = recovery.take_if(|_| is_default && is_normalised) {
            data.matrix = collect(&recovery.counts(&data.matrix))?;
            totals = Totals::of(&data.matrix)?;
        }

        let (mut points, mut bins) = (None, None);
        let (lattice, source) = match found {
            Some((lattice, source)) => {
                if is_default && lattice.wells() > MAX_WELLS {
                    bins = Some(pooling::bins(&data, Some(&lattice))?);
                }
                (Some(lattice), source)
            }
            None if is_default && analysis.bin.is_none() => {
                bins = Some(pooling::bins(&data, None)?);
                (None, LatticeSource::Binned(data.matrix.wells()))
            }
            None => {
                let automatic = || {
                    Ok::<_, Error>(
                        Alignment::new().bin(pooling::bins(&data, None)?.lattice().spacing()),
                    )
                };
                let alignment = analysis.bin.map_or_else(automatic, |_| Ok(alignment))?;
                let (names, progress) =
                    (std::mem::take(&mut data.well_names), analysis.coss.progress.clone());
                let aligned = alignment
                    .apply_with_progress(data, progress)
                    .map_err(|cause| named(cause, &names))?;
                (data, points) = (aligned.data, aligned.points);
                totals = Totals::of(&data.matrix)?;
                // Sums of transformed values cannot be undone.
                transform = transform.filter(|_| recovery.take().is_none());
                (Some(aligned.lattice), aligned.source)
            }
        };
        Ok(Self { data, totals, lattice, points, bins, source, transform, recovery })
    }

    /// The section that CoSS is taken on.
    pub(crate) fn section(&self, normalise: Normalise) -> Result<Section, Error> {
        let (lattice, totals, points) = match (&self.bins, &self.lattice) {
            (Some(bins), _) => (bins.lattice(), self.totals.pooled(bins), Some(bins.sizes())),
            (None, lattice) => (
                lattice.as_ref().expect("wells on no lattice have bins"),
                self.totals.clone(),
                self.points.clone(),
            ),
        };
        Section::untested(lattice.clone(), totals, normalise, points)
    }

    /// Where the wells are. Visium's array coordinates are no true picture of its hexagons, so the
    /// lattice's centres stand in for any coordinates that are far from them.
    pub(crate) fn places(&self) -> Result<Vec<[f64; 2]>, Input> {
        let given = &self.data.coordinates;
        let hexagons =
            self.lattice.as_ref().filter(|lattice| lattice.kind() == LatticeKind::Hexagonal);
        let centres = hexagons.map(|lattice| (lattice.centres(), lattice.spacing())).filter(
            |(centres, spacing)| {
                centres.iter().zip(given).any(|(centre, given)| (centre - given).abs() > *spacing)
            },
        );
        planar(centres.as_ref().map_or(given, |(centres, _)| centres))
    }
}

fn collect(values: &impl Features) -> Result<SparseMatrix, Input> {
    let (mut matrix, mut column) = (SparseMatrix::new(values.wells())?, FeatureColumn::default());
    for feature in 0..values.features() {
        values.read_feature(feature, &mut column);
        matrix.push_feature(column.iter())?;
    }
    Ok(matrix)
}

/// The lattice knows wells by index, and the caller knows them by name.
fn named(cause: LatticeError, names: &[String]) -> Error {
    let wells = match cause {
        LatticeError::SharedSite { first, second } => vec![first, second],
        LatticeError::Parity { well, .. } | LatticeError::TooFar { well, .. } => vec![well],
        _ => return cause.into(),
    };
    match wells.iter().map(|&well| names.get(well).cloned()).collect() {
        Some(names) => Error::Wells { names, cause },
        None => cause.into(),
    }
}
