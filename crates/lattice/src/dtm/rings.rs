//! Counting a shell's wells on the [`Grid`], for a whole tile at a time.
//!
//! Counts need so few bits that one load covers a tile, and they are the same for every feature.
//! A tile starts from a ball within its smallest shell and adds orbits up to its largest.

use fearless_simd::{prelude::*, u8x16, u16x16, u32x16};

use super::grid::{Ball, Grid};
use super::shells::{Radii, Shells};
use super::tally::Tally;
use super::tiles::{EMPTY, LANES, SIDE, Tiles, transposed};
use super::tree::Tree;
use crate::site::Geometry;

/// The longest chords of a ball that 16 bits can sum.
const CHORDS_PER_SUM: usize = 24;

pub(super) struct Rings {
    /// For each cell, whether the first column of a tile with its corner there holds wells.
    columns: Vec<[u8; SIDE]>,
    /// The sum of the columns before each cell, wrapping.
    prefix: Vec<[u16; SIDE]>,
    /// An orbit at each squared distance that has one.
    orbit_at: Vec<u32>,
}

impl Rings {
    pub(super) fn new(tiles: &Tiles, grid: &Grid) -> Self {
        let mut columns = vec![[0; SIDE]; grid.cells];
        let steps = [0, 1, 2, 3].map(|row| tiles.step_to(row * SIDE));
        for &cell in grid.cell_of.iter().filter(|&&cell| cell != EMPTY) {
            for (row, step) in steps.iter().enumerate() {
                columns[cell as usize - grid.layout.displacement(*step) as usize][row] = 1;
            }
        }
        let (mut prefix, mut sum) = (vec![[0; SIDE]; grid.cells], [0u16; SIDE]);
        for cell in grid.summed.clone() {
            prefix[cell] = sum;
            sum = std::array::from_fn(|row| sum[row].wrapping_add(columns[cell][row].into()));
        }
        let mut orbit_at = vec![0; grid.orbits[grid.orbits.len() - 1].squared as usize + 1];
        (0..).zip(&grid.orbits).for_each(|(at, orbit)| orbit_at[orbit.squared as usize] = at);
        Self { columns, prefix, orbit_at }
    }
}

/// One thread's counting of one feature's shells.
pub(super) struct RingCount<'a> {
    pub(super) tiles: &'a Tiles,
    pub(super) grid: &'a Grid,
    pub(super) rings: &'a Rings,
    /// Whether the shell's own wells are counted.
    pub(super) with_shell: bool,
    /// A tile's wells from its ball up to each orbit.
    pub(super) sums: &'a mut Vec<[u16; LANES]>,
}

impl RingCount<'_> {
    /// Adds the wells to `shells`, and marks the tiles with a shell beyond the grid's largest ball.
    #[inline(always)]
    pub(super) fn run<S: Simd>(
        &mut self,
        simd: S,
        tree: &Tree,
        radii: &[Radii],
        shells: &mut Shells,
        unreached: &mut [bool],
    ) {
        // In this order a tile's rings are mostly in the cache from the tile before.
        for tile in tree.order.iter().map(|&tile| tile as usize) {
            unreached[tile] = self.count(simd, tile, &radii[tile], shells).is_none();
        }
    }

    #[inline(always)]
    fn count<S: Simd>(
        &mut self,
        simd: S,
        tile: usize,
        radii: &Radii,
        shells: &mut Shells,
    ) -> Option<()> {
        let (grid, corner, base) = (self.grid, self.grid.corners[tile]?, radii.base?);
        let (mut spans, mut first, mut last) = ([[0; 2]; LANES], u32::MAX, 0);
        for lane in self.tiles.filled_lanes(tile) {
            let squared = base.wrapping_add_signed(radii.beyond[transposed(lane)].into());
            let orbit = &grid.orbits[*self.rings.orbit_at.get(squared as usize)? as usize];
            spans[lane] = [orbit.before, orbit.last];
            (first, last) = (first.min(orbit.before), last.max(orbit.last));
        }
        let nearest = &grid.balls[..=grid.orbits[first as usize].ball as usize];
        let ball = nearest.iter().rfind(|ball| ball.orbit <= first as usize).unwrap_or(&nearest[0]);

        let in_ball = self.ball(simd, corner, self.tiles.corners[tile].r, ball).to_array();
        match self.tiles.kind.degree() {
            6 => self.add_orbits::<S, 6>(simd, corner, ball.orbit, last as usize),
            _ => self.add_orbits::<S, 4>(simd, corner, ball.orbit, last as usize),
        }
        let [inside, through] = shells.of_tile(tile);
        for lane in self.tiles.filled_lanes(tile) {
            let across = transposed(lane);
            // Only the empty orbit comes before the smallest ball.
            let [nearer, within] = spans[lane].map(|orbit| {
                let beyond = (orbit as usize).checked_sub(ball.orbit);
                Tally::wells(
                    beyond.map_or(0, |at| in_ball[across] + u32::from(self.sums[at][across])),
                )
            });
            inside[lane] += nearer;
            through[lane] += if self.with_shell { within } else { nearer };
        }
        Some(())
    }

    #[inline(always)]
    fn ball<S: Simd>(&self, simd: S, corner: u32, row: i32, ball: &Ball) -> u32x16<S> {
        let window = self.grid.layout.window(&self.rings.prefix, corner as usize);
        let load = |offset| u16x16::from_slice(simd, window.at(offset).as_flattened());
        let mut total = u32x16::splat(simd, 0);
        for chords in self.grid.chords(ball, row..row + SIDE as i32).chunks(CHORDS_PER_SUM) {
            let mut sum = u16x16::splat(simd, 0);
            for &[start, end] in chords {
                sum += load(end) - load(start);
            }
            let (low, high) = sum.widen();
            total += low.combine(high);
        }
        total
    }

    /// Fills `sums` for the orbits from `first`, which is not counted, to `last`.
    #[inline(always)]
    fn add_orbits<S: Simd, const DEGREE: usize>(
        &mut self,
        simd: S,
        corner: u32,
        first: usize,
        last: usize,
    ) {
        let window = self.grid.layout.window(&self.rings.columns, corner as usize);
        let load = |offset| u8x16::from_slice(simd, window.at(offset).as_flattened());
        if self.sums.len() <= last - first {
            self.sums.resize(last - first + 1, [0; LANES]);
        }
        let mut sum = u16x16::splat(simd, 0);
        for (orbit, stored) in self.grid.orbits[first + 1..last + 1].iter().zip(&mut self.sums[1..])
        {
            let mut wells = load(orbit.offsets[0]);
            for &offset in &orbit.offsets[1..DEGREE] {
                wells += load(offset);
            }
            let (low, high) = wells.widen();
            sum += low.combine(high);
            sum.store_array(stored);
        }
    }
}
