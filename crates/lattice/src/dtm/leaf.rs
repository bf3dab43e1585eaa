//! The tipping shells of one tile, from the few wells that the descent leaves in doubt.

use fearless_simd::{i16x16, prelude::*, u16x16};

use super::Shells;
use super::descent::InDoubt;
use super::ranks::Ranks;
use super::selection::Selection;
use super::tiles::{LANES, SIDE, Tiles, squared_lengths, transposed};
use super::tipping::{FARTHEST, Need, Seen, flatten};
use super::weights::Weights;

/// What is known of the balls of all sites in a disc.
#[derive(Clone, Copy)]
pub(super) struct Doubt {
    /// The word of the wells that are inside all of them.
    pub(super) inside: i64,
    /// Bounds on their radii.
    pub(super) least: f32,
    pub(super) most: f32,
}

/// Where a tile's shells lie, for counting their wells. Lanes are [`transposed`].
#[derive(Clone, Copy, Default)]
pub(super) struct Reach {
    /// The squared distances, less `base`.
    pub(super) beyond: [i16; LANES],
    /// None if they do not fit.
    pub(super) base: Option<u32>,
    /// A well on each shell, if [`Ranks`] are to count.
    pub(super) wells: [u16; LANES],
}

#[derive(Default)]
pub(super) struct LeafScratch {
    /// One for each tile.
    pub(super) reaches: Vec<Reach>,
    seen: Vec<Seen>,
    words: Vec<i64>,
    pub(super) selection: Selection,
}

pub(super) struct Leaves<'a> {
    tiles: &'a Tiles,
    pub(super) weights: &'a Weights,
    shells: &'a mut Shells,
    scratch: &'a mut LeafScratch,
    ranks: Option<&'a Ranks>,
    /// `q` and `r` of the step from a tile's corner to each transposed lane.
    steps: [[i16; LANES]; 2],
}

impl<'a> Leaves<'a> {
    pub(super) fn new(
        tiles: &'a Tiles,
        weights: &'a Weights,
        shells: &'a mut Shells,
        scratch: &'a mut LeafScratch,
        ranks: Option<&'a Ranks>,
    ) -> Self {
        scratch.reaches.resize(tiles.corners.len(), Reach::default());
        let steps: [_; LANES] = std::array::from_fn(|lane| tiles.step_to(transposed(lane)));
        let steps = [steps.map(|step| step.q as i16), steps.map(|step| step.r as i16)];
        Self { tiles, weights, shells, scratch, ranks, steps }
    }

    #[inline(always)]
    pub(super) fn settle<S: Simd>(
        &mut self,
        simd: S,
        tile: usize,
        doubt: Doubt,
        need: Need,
        wells: InDoubt<'_>,
    ) {
        // No well in doubt is further beyond the bounds than they are apart.
        let Doubt { inside, least, most } = doubt;
        let farthest = 2.0 * most - least;
        if farthest * farthest - least * least > f32::from(FARTHEST - 100) {
            return self.settle_by_selection(tile, inside, wells);
        }
        // What is left of a squared distance fits 16 bits, so it may wrap on the way.
        let base = (least * least) as i32;
        let corner = self.tiles.corners[tile];
        let lane_q = i16x16::load_array_ref(simd, &self.steps[0]) + corner.q as i16;
        let lane_r = i16x16::load_array_ref(simd, &self.steps[1]) + corner.r as i16;
        let kind = self.tiles.kind;
        if self.scratch.seen.len() < wells.most() {
            self.scratch.seen.resize(wells.most(), Seen::default());
        }
        let (seen, mut count) = (&mut self.scratch.seen[..], 0);
        wells.for_each(
            #[inline(always)]
            |source| {
                let [q, r] = source.site(simd);
                let distances =
                    (squared_lengths(kind, [lane_q - q, lane_r - r]) - base as i16).to_array();
                seen[count] = Seen { distances, source: *source };
                count += 1;
            },
        );
        let seen = &seen[..count];
        let tips = need.tips(simd, seen, ((most * most) as i32 - base) as i16);

        let mut on_shell = u16x16::splat(simd, 0);
        if let Some(ranks) = self.ranks {
            for seen in seen {
                let is_on = seen.distances(simd).simd_eq(tips.distances);
                on_shell = is_on.select(u16x16::splat(simd, seen.source.well as u16), on_shell);
            }
            ranks.prefetch(tile, on_shell.as_array());
        }
        let beyond = tips.distances.to_array();
        self.scratch.reaches[tile] =
            Reach { beyond, base: Some(base as u32), wells: on_shell.to_array() };
        let [stored_inside, stored_through] = self.shells.of_tile(tile);
        for row in 0..SIDE {
            (tips.nearer[row] + inside).store_array(&mut stored_inside.as_chunks_mut().0[row]);
            (tips.through[row] + inside).store_array(&mut stored_through.as_chunks_mut().0[row]);
        }
        if self.weights.heaviest_first {
            for (lane, nearer) in flatten(&tips.nearer).into_iter().enumerate() {
                let across = transposed(lane);
                let shell = seen.iter().filter(|seen| seen.distances[across] == beyond[across]);
                let shell = shell.map(|seen| seen.source.word);
                stored_through[lane] =
                    self.weights.take_heaviest(inside + nearer, shell, &mut self.scratch.words);
            }
        }
    }

    /// For radii of thousands of spacings.
    fn settle_by_selection(&mut self, tile: usize, inside: i64, wells: InDoubt<'_>) {
        let (tiles, selection) = (self.tiles, &mut self.scratch.selection);
        selection.wells.clear();
        wells.for_each(|source| {
            selection.wells.push((tiles.site(tiles.slot_of[source.well as usize]), source.word));
        });
        selection.settle(tiles, self.weights, tile, inside, self.shells);
        self.scratch.reaches[tile].base = None;
    }
}
