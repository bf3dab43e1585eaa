//! Wells pooled into bins for CoSS, which needs a lattice and slows on a large one.

use persist_topo_core::{FeatureColumn, Features, SpatialData};
use persist_topo_lattice::{Bins, Lattice};

use crate::Error;

/// CoSS is taken on a lattice of up to this many wells as it is.
pub(crate) const MAX_WELLS: usize = 15_000;
/// Any other wells are pooled into at most about this many bins.
const MAX_BINS: usize = 4000;

/// Whole blocks of a lattice's sites, or else hexagons.
pub(crate) fn bins(data: &SpatialData, lattice: Option<&Lattice>) -> Result<Bins, Error> {
    let blocks = |lattice: &Lattice| {
        let side = (lattice.wells() as f64 / MAX_BINS as f64).sqrt().ceil();
        Bins::coarsen(lattice, side as usize)
            .ok()
            .filter(|bins| bins.lattice().wells() <= MAX_WELLS)
    };
    Ok(lattice.and_then(blocks).map_or_else(|| Bins::automatic(data, MAX_BINS), Ok)?)
}

/// A matrix that is summed into bins as it is read, so that the sums are never all held.
#[derive(Debug)]
pub(crate) struct Pooled<'a, F> {
    pub(crate) values: &'a F,
    pub(crate) bins: &'a Bins,
}

impl<F: Features> Features for Pooled<'_, F> {
    fn wells(&self) -> usize {
        self.bins.lattice().wells()
    }

    fn features(&self) -> usize {
        self.values.features()
    }

    fn read_feature(&self, feature: usize, column: &mut FeatureColumn) {
        self.values.read_feature(feature, column);
        let (mut sums, bin_of) = (vec![0.0; self.wells()], self.bins.bin_of());
        // `max` turns a missing value into 0.
        column.iter().for_each(|(well, value)| sums[bin_of[well] as usize] += value.max(0.0));
        column.fill(sums.into_iter().enumerate());
    }
}
