//! A smoothed feature.

use std::fmt;

use fearless_simd::{dispatch, f64x8, prelude::*};
use persist_topo_kernels::simd;

use super::average::Averages;
use super::tiles::Tiles;
use super::valleys::{Valley, ValleyFinder};

/// One feature's smoothed values, in squared spacings.
pub struct Field<'a> {
    pub(super) tiles: &'a Tiles,
    /// Each slot's value or, if there are `averages`, its k. The value rises with k, so the barcode
    /// is found from k and only its bars' ends are converted.
    pub(super) levels: &'a [f64],
    pub(super) averages: Option<&'a Averages>,
    pub(super) valleys: &'a mut ValleyFinder,
}

impl Field<'_> {
    /// The value at one well.
    ///
    /// # Panics
    /// If `well` is out of range, as indexing does.
    #[inline]
    pub fn at(&self, well: usize) -> f64 {
        value(self.averages, self.levels[self.tiles.slot_of[well] as usize])
    }

    /// The value at each well.
    pub fn to_vec(&self) -> Vec<f64> {
        (0..self.tiles.slot_of.len()).map(|well| self.at(well)).collect()
    }

    /// The largest value.
    pub fn highest(&self) -> f64 {
        let level = dispatch!(simd::level(), simd => {
            let mut highest = f64x8::splat(simd, 0.0);
            for levels in self.levels.as_chunks().0 {
                let levels = f64x8::load_array_ref(simd, levels);
                highest = highest.max(levels.simd_lt(f64::INFINITY).select(levels, f64x8::splat(simd, 0.0)));
            }
            highest.reduce_max()
        });
        value(self.averages, level)
    }

    /// H0 of the sublevel filtration on the lattice's graph, without bars of length 0.
    /// A valley of the distance to measure is a hotspot of the feature.
    ///
    /// ```
    /// use persist_topo::topo_core::FeatureColumn;
    /// use persist_topo::lattice::{Dtm, Lattice, LatticeKind};
    ///
    /// let row = Lattice::rectangle(LatticeKind::Square, 9, 1, |_, _| true)?;
    /// let at_both_ends = FeatureColumn { wells: vec![0, 8], values: vec![1.0, 1.0] };
    /// let valleys = Dtm::new(&row, 0.1)?.smoother().smooth(&at_both_ends)?.valleys();
    /// assert_eq!((valleys.len(), valleys[0].bottom, valleys[1].spill), (2, 0.0, None));
    /// # Ok::<(), persist_topo::lattice::Error>(())
    /// ```
    pub fn valleys(&mut self) -> Vec<Valley> {
        self.valleys.find(self.tiles, self.levels, |level| value(self.averages, level))
    }
}

impl fmt::Debug for Field<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Field").field("wells", &self.tiles.slot_of.len()).finish_non_exhaustive()
    }
}

#[inline]
fn value(averages: Option<&Averages>, level: f64) -> f64 {
    averages.map_or(level, |averages| averages.mean(level))
}
