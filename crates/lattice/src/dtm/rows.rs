//! Tipping shells from row prefix sums, for eight adjacent wells at a time.
//!
//! The weight in a ball is two loads for each of its rows. A group starts from a ball of its
//! neighbour's radius, and then adds or removes one orbit at a time until every well has tipped.

use fearless_simd::{i64x4, i64x8, prelude::*};

use super::Shells;
use super::grid::{Ball, GROUP, Grid, Group};
use super::tiles::{EMPTY, SIDE, Tiles};
use super::weights::Weights;
use crate::site::Geometry;

pub(super) struct RowSearch<'a> {
    pub(super) grid: &'a Grid,
    /// The word of each cell, for the feature last searched.
    pub(super) words: Vec<i64>,
    loaded: Vec<u32>,
    /// The sum of the words before each cell.
    prefix: Vec<i64>,
    /// The current group's words up to and including each orbit.
    sums: Vec<[i64; GROUP]>,
    /// The ball that each group passes on as a guess, or [`EMPTY`].
    guesses: Vec<u32>,
}

/// The surroundings of a group's two rows, indexed by biased offsets.
#[derive(Clone, Copy)]
struct Window<'a> {
    upper: &'a [i64],
    lower: &'a [i64],
}

impl<'a> Window<'a> {
    #[inline(always)]
    fn new(grid: &Grid, cells: &'a [i64], group: &Group) -> Self {
        let (start, len) = (group.cell as usize - grid.bias, 2 * grid.bias + SIDE);
        Self { upper: &cells[start..][..len], lower: &cells[start + grid.stride..][..len] }
    }

    #[inline(always)]
    fn load<S: Simd>(self, simd: S, offset: u32) -> i64x8<S> {
        debug_assert!(offset as usize + SIDE <= self.upper.len());
        // SAFETY: both slices hold `2 * bias + SIDE` cells, and `Grid::new` asserts that no offset
        // it tabulates is above `2 * bias`. Checking each load costs about a seventh of the time.
        let [upper, lower] = unsafe {
            let at = offset as usize;
            [&*self.upper.as_ptr().add(at).cast(), &*self.lower.as_ptr().add(at).cast()]
        };
        i64x4::load_array_ref(simd, upper).combine(i64x4::load_array_ref(simd, lower))
    }

    #[inline(always)]
    fn orbit<S: Simd, const DEGREE: usize>(self, simd: S, offsets: &[u32; 6]) -> i64x8<S> {
        let mut sum = self.load(simd, offsets[0]);
        for &offset in &offsets[1..DEGREE] {
            sum += self.load(simd, offset);
        }
        sum
    }
}

impl<'a> RowSearch<'a> {
    pub(super) fn new(grid: &'a Grid) -> Self {
        let mut words = vec![0; grid.cells];
        for &cell in grid.cell_of.iter().filter(|&&cell| cell != EMPTY) {
            words[cell as usize] = 1;
        }
        Self {
            grid,
            words,
            loaded: Vec::new(),
            prefix: vec![0; grid.cells],
            sums: vec![[0; GROUP]; grid.orbits.len()],
            guesses: vec![EMPTY; grid.groups.len()],
        }
    }

    /// Finds the shells within the grid's reach, and lists the slots of the others in `unreached`.
    #[inline(always)]
    pub(super) fn run<S: Simd>(
        &mut self,
        simd: S,
        tiles: &Tiles,
        weights: &Weights,
        shells: &mut Shells,
        unreached: &mut Vec<u32>,
    ) {
        self.load(weights);
        unreached.extend(&self.grid.remote);
        let threshold = i64x8::splat(simd, weights.threshold);
        for (index, group) in self.grid.groups.iter().enumerate() {
            let ball = match self.guesses.get(group.guide as usize) {
                Some(&ball) if ball != EMPTY => ball as usize,
                _ => self.bisect_balls(simd, group, threshold),
            };
            let tips = match tiles.kind.degree() {
                6 => self.tipping_orbits::<S, 6>(simd, group, ball, threshold),
                _ => self.tipping_orbits::<S, 4>(simd, group, ball, threshold),
            };
            self.guesses[index] = match tips {
                Some(tips) => self.record(group, tips, shells),
                None => {
                    let slots = group.slot..group.slot + GROUP as u32;
                    unreached.extend(slots.filter(|&slot| tiles.well_in[slot as usize] != EMPTY));
                    EMPTY
                }
            };
        }
    }

    fn load(&mut self, weights: &Weights) {
        for cell in self.loaded.drain(..) {
            self.words[cell as usize] = 1;
        }
        for (slot, word) in weights.iter() {
            let cell = self.grid.cell_of[slot];
            if cell != EMPTY {
                self.words[cell as usize] += word;
                self.loaded.push(cell);
            }
        }
        let (summed, mut sum) = (self.grid.summed.clone(), 0);
        for (prefix, word) in self.prefix[summed.clone()].iter_mut().zip(&self.words[summed]) {
            *prefix = sum;
            sum += word;
        }
    }

    #[inline(always)]
    fn ball<S: Simd>(&self, simd: S, group: &Group, ball: &Ball) -> i64x8<S> {
        let window = Window::new(self.grid, &self.prefix, group);
        let above = ball.half_height.min(group.row - self.grid.rows.start) as usize;
        let below = ball.half_height.min(self.grid.rows.end - 1 - group.row) as usize;
        let mut sum = i64x8::splat(simd, 0);
        for &[start, end] in &self.grid.chords[ball.middle - above..ball.middle + below + 1] {
            sum += window.load(simd, end) - window.load(simd, start);
        }
        sum
    }

    /// The first ball in which any of the group's wells reaches the mass, or else the last.
    #[inline(always)]
    fn bisect_balls<S: Simd>(&self, simd: S, group: &Group, threshold: i64x8<S>) -> usize {
        let (mut low, mut high) = (0, self.grid.balls.len() - 1);
        while low < high {
            let middle = low.midpoint(high);
            if self.ball(simd, group, &self.grid.balls[middle]).simd_lt(threshold).all_true() {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        low
    }

    /// The first orbit at which each well reaches the mass, with `sums` filled in around those.
    #[inline(always)]
    fn tipping_orbits<S: Simd, const DEGREE: usize>(
        &mut self,
        simd: S,
        group: &Group,
        ball: usize,
        threshold: i64x8<S>,
    ) -> Option<[i64; GROUP]> {
        let ball = &self.grid.balls[ball];
        let start = self.ball(simd, group, ball);
        let window = Window::new(self.grid, &self.words, group);
        let orbits = &self.grid.orbits[..];
        let sums = &mut self.sums[..orbits.len()];
        start.store_array(&mut sums[ball.orbit]);
        let mut tips = i64x8::splat(simd, ball.orbit as i64);

        // A true comparison is -1. Each walk takes two orbits a turn, and then ends its shell.
        let (mut at, mut sum) = (ball.orbit, start);
        let steps =
            orbits[at + 1..].as_chunks::<2>().0.iter().zip(sums[at + 1..].as_chunks_mut::<2>().0);
        for (pair, stored) in steps {
            if sum.simd_lt(threshold).all_false() {
                break;
            }
            for (orbit, stored) in pair.iter().zip(stored) {
                tips -= sum.simd_lt(threshold).to_vector();
                sum += window.orbit::<S, DEGREE>(simd, &orbit.offsets);
                sum.store_array(stored);
            }
            at += 2;
        }
        if sum.simd_lt(threshold).any_true() {
            return None;
        }
        for at in at + 1..orbits[at].last as usize + 1 {
            sum += window.orbit::<S, DEGREE>(simd, &orbits[at].offsets);
            sum.store_array(&mut sums[at]);
        }

        let (mut at, mut sum) = (ball.orbit, start);
        while (at > 2) & sum.simd_lt(threshold).any_false() {
            for (orbit, stored) in orbits[at - 1..=at].iter().zip(&mut sums[at - 2..at]).rev() {
                sum -= window.orbit::<S, DEGREE>(simd, &orbit.offsets);
                sum.store_array(stored);
                tips += (!sum.simd_lt(threshold)).to_vector();
            }
            at -= 2;
        }
        let whole = at > 2 && orbits[at].last as usize == at;
        let first = if whole { at } else { orbits[at].before as usize };
        for at in (first.max(1)..at).rev() {
            sum -= window.orbit::<S, DEGREE>(simd, &orbits[at + 1].offsets);
            sum.store_array(&mut sums[at]);
            tips += (!sum.simd_lt(threshold)).to_vector();
        }
        Some(tips.to_array())
    }

    /// Stores the group's shells, and gives the ball to start its neighbours from.
    #[inline(always)]
    fn record(&self, group: &Group, tips: [i64; GROUP], shells: &mut Shells) -> u32 {
        let slots = group.slot as usize..group.slot as usize + GROUP;
        let inside = &mut shells.inside[slots.clone()];
        let through = &mut shells.through[slots.clone()];
        let squared = &mut shells.squared[slots];
        for lane in 0..GROUP {
            let orbit = &self.grid.orbits[tips[lane] as usize];
            inside[lane] = self.sums[orbit.before as usize][lane];
            through[lane] = self.sums[orbit.last as usize][lane];
            squared[lane] = orbit.squared.into();
        }
        self.grid.orbits[tips[SIDE..].iter().sum::<i64>() as usize / SIDE].ball
    }
}
