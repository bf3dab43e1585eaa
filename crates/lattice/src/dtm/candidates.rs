//! What the descent passes from a node to each child.

use fearless_simd::{i16x16, prelude::*};

use super::quantile::{Distances, Source};
use super::tally::Tally;
use super::tiles::LANES;

/// The 16-bit masks that are read as one `u64`.
const MASKS: usize = (u64::BITS / u16::BITS) as usize;

/// What holds for the balls of all sites in a disc.
#[derive(Clone, Copy)]
pub(super) struct BallBounds {
    /// The wells that are inside all of them.
    pub(super) inside: Tally,
    pub(super) min_radius: f32,
    pub(super) max_radius: f32,
}

/// For each child of a node, a bit for each of the node's wells that is a candidate.
#[derive(Default)]
pub(super) struct CandidateMasks(Vec<[[u16; LANES]; MASKS]>);

impl CandidateMasks {
    /// Marks, in each lane, the wells whose distance is from `inner` to `outer`.
    #[inline(always)]
    pub(super) fn mark<S: Simd>(
        &mut self,
        simd: S,
        wells: &[Distances],
        [inner, outer]: [i16x16<S>; 2],
    ) {
        self.0.clear();
        self.0.resize(wells.len().div_ceil(u64::BITS as usize), [[0; LANES]; MASKS]);
        for (chunk, masks) in wells.chunks(u16::BITS as usize).zip(self.0.as_flattened_mut()) {
            let mut decided = i16x16::splat(simd, -1);
            for distances in chunk.iter().rev().map(|well| well.load(simd)) {
                let known = distances.simd_lt(inner) | distances.simd_gt(outer);
                // A true comparison is -1, so this shifts in one bit.
                decided = decided + decided - known.to_vector();
            }
            (!decided).cast_unsigned().store_array(masks);
        }
    }

    /// One lane's candidates among the `wells` last marked.
    #[inline(always)]
    pub(super) fn of_lane<'a>(&'a self, wells: &'a [Distances], lane: usize) -> Candidates<'a> {
        Candidates { wells, masks: &self.0, lane }
    }
}

/// The wells that may lie on the boundary shell of some site in one child's disc.
#[derive(Clone, Copy)]
pub(super) struct Candidates<'a> {
    wells: &'a [Distances],
    masks: &'a [[[u16; LANES]; MASKS]],
    lane: usize,
}

impl Candidates<'_> {
    /// An upper bound on their number.
    pub(super) fn max_len(self) -> usize {
        self.wells.len()
    }

    #[inline(always)]
    pub(super) fn for_each(self, mut visit: impl FnMut(&Source)) {
        for (chunk, masks) in self.masks.iter().enumerate() {
            let masks = masks.iter().rev().map(|masks| u64::from(masks[self.lane % LANES]));
            let mut bits = masks.fold(0, |bits, mask| bits << u16::BITS | mask);
            while bits != 0 {
                let well = chunk * u64::BITS as usize + bits.trailing_zeros() as usize;
                visit(&self.wells[well].source);
                bits &= bits - 1;
            }
        }
    }
}
