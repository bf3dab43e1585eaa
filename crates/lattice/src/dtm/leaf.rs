//! The boundary shells of one tile, from the few candidates that the descent leaves.

use fearless_simd::{i16x16, prelude::*, u16x16};

use super::candidates::{BallBounds, Candidates};
use super::quantile::{Distances, MAX_DISTANCE, Target, flatten};
use super::ranks::Ranks;
use super::selection::Selection;
use super::shells::{Radii, Shells};
use super::tally::Tally;
use super::tiles::{LANES, SIDE, Tiles, squared_lengths, transposed};
use super::weights::Weights;

/// The widest range of squared distances that the lanes take, with room for rounding.
const MAX_SQUARED_RANGE: i16 = MAX_DISTANCE - 100;

#[derive(Default)]
pub(super) struct LeafScratch {
    /// One for each tile.
    pub(super) radii: Vec<Radii>,
    distances: Vec<Distances>,
    shell: Vec<Tally>,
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
        scratch.radii.resize(tiles.corners.len(), Radii::default());
        let steps: [_; LANES] = std::array::from_fn(|lane| tiles.step_to(transposed(lane)));
        let steps = [steps.map(|step| step.q as i16), steps.map(|step| step.r as i16)];
        Self { tiles, weights, shells, scratch, ranks, steps }
    }

    /// Stores a tile's shells and radii.
    #[inline(always)]
    pub(super) fn solve_tile<S: Simd>(
        &mut self,
        simd: S,
        tile: usize,
        bounds: BallBounds,
        target: Target,
        wells: Candidates<'_>,
    ) {
        // No candidate is further beyond the bounds than they are apart.
        let BallBounds { inside, min_radius: min, max_radius: max } = bounds;
        let farthest = 2.0 * max - min;
        if farthest * farthest - min * min > f32::from(MAX_SQUARED_RANGE) {
            return self.solve_by_selection(tile, inside, wells);
        }
        // What is left of a squared distance fits 16 bits, so it may wrap on the way.
        let base = (min * min) as i32;
        let corner = self.tiles.corners[tile];
        let lane_q = i16x16::load_array_ref(simd, &self.steps[0]) + corner.q as i16;
        let lane_r = i16x16::load_array_ref(simd, &self.steps[1]) + corner.r as i16;
        let kind = self.tiles.kind;
        if self.scratch.distances.len() < wells.max_len() {
            self.scratch.distances.resize(wells.max_len(), Distances::default());
        }
        let (distances, mut count) = (&mut self.scratch.distances[..], 0);
        wells.for_each(
            #[inline(always)]
            |source| {
                let [q, r] = source.site(simd);
                let lanes =
                    (squared_lengths(kind, [lane_q - q, lane_r - r]) - base as i16).to_array();
                distances[count] = Distances { lanes, source: *source };
                count += 1;
            },
        );
        let distances = &distances[..count];
        let quantiles = target.quantiles(simd, distances, ((max * max) as i32 - base) as i16);

        let mut on_shell = u16x16::splat(simd, 0);
        if let Some(ranks) = self.ranks {
            for well in distances {
                let is_on = well.load(simd).simd_eq(quantiles.distances);
                on_shell = is_on.select(u16x16::splat(simd, well.source.well as u16), on_shell);
            }
            ranks.prefetch(tile, on_shell.as_array());
        }
        let beyond = quantiles.distances.to_array();
        self.scratch.radii[tile] =
            Radii { beyond, base: Some(base as u32), wells: on_shell.to_array() };
        let [stored_inside, stored_through] = self.shells.of_tile(tile);
        for row in 0..SIDE {
            Tally::store_row(
                quantiles.nearer[row] + inside.bits(),
                &mut stored_inside.as_chunks_mut().0[row],
            );
            Tally::store_row(
                quantiles.through[row] + inside.bits(),
                &mut stored_through.as_chunks_mut().0[row],
            );
        }
        if self.weights.heaviest_first {
            for (lane, nearer) in flatten(&quantiles.nearer).into_iter().enumerate() {
                let across = transposed(lane);
                let shell = distances.iter().filter(|well| well.lanes[across] == beyond[across]);
                let shell = shell.map(|well| well.source.tally);
                stored_through[lane] =
                    self.weights.take_heaviest(inside + nearer, shell, &mut self.scratch.shell);
            }
        }
    }

    /// For radii of thousands of spacings.
    fn solve_by_selection(&mut self, tile: usize, inside: Tally, wells: Candidates<'_>) {
        let (tiles, selection) = (self.tiles, &mut self.scratch.selection);
        selection.wells.clear();
        wells.for_each(|source| {
            selection.wells.push((tiles.site(tiles.slot_of[source.well as usize]), source.tally));
        });
        selection.solve_tile(tiles, self.weights, tile, inside, self.shells);
        self.scratch.radii[tile].base = None;
    }
}
