//! Boundary shells from row prefix sums, for eight adjacent wells at a time.
//!
//! The weight in a ball is two loads for each of its rows. A group starts from a ball of its
//! neighbour's radius, and then adds or removes one orbit at a time until each has its boundary shell.

use bytemuck::must_cast_mut;
use fearless_simd::{i64x8, prelude::*};

use super::grid::{Ball, FIRST_ORBIT, GROUP, Grid, Group, MAX_DEGREE};
use super::shells::Shells;
use super::tally::Tally;
use super::tiles::{EMPTY, LANES, SIDE, Tiles};
use super::weights::Weights;
use super::window::{Offset, Window};
use crate::site::Geometry;

pub(super) struct RowSearch<'a> {
    pub(super) grid: &'a Grid,
    /// The tally of each cell, for the feature last searched.
    pub(super) tallies: Vec<Tally>,
    loaded: Vec<u32>,
    /// The sum of the tallies before each cell.
    prefix: Vec<Tally>,
    /// The current group's tallies up to and including each orbit.
    sums: Vec<[Tally; GROUP]>,
    /// The ball that each group passes on as a guess, or [`EMPTY`].
    guesses: Vec<u32>,
    shell: Vec<Tally>,
}

/// The surroundings of a group's two rows.
#[derive(Clone, Copy)]
struct Windows<'a>([Window<'a, Tally>; 2]);

impl<'a> Windows<'a> {
    #[inline(always)]
    fn new(grid: &Grid, cells: &'a [Tally], group: &Group) -> Self {
        let (layout, upper) = (grid.layout, group.cell as usize);
        Self([layout.window(cells, upper), layout.window(cells, upper + layout.stride())])
    }

    #[inline(always)]
    fn load<S: Simd>(self, simd: S, offset: Offset) -> i64x8<S> {
        let [upper, lower] = [self.0[0].at(offset), self.0[1].at(offset)];
        Tally::load_row(simd, upper).combine(Tally::load_row(simd, lower))
    }

    #[inline(always)]
    fn orbit<S: Simd, const DEGREE: usize>(
        self,
        simd: S,
        offsets: &[Offset; MAX_DEGREE],
    ) -> i64x8<S> {
        let mut sum = self.load(simd, offsets[0]);
        for &offset in &offsets[1..DEGREE] {
            sum += self.load(simd, offset);
        }
        sum
    }
}

#[inline(always)]
fn store<S: Simd>(bits: i64x8<S>, tallies: &mut [Tally; GROUP]) {
    bits.store_array(must_cast_mut(tallies));
}

impl<'a> RowSearch<'a> {
    pub(super) fn new(grid: &'a Grid) -> Self {
        let mut tallies = vec![Tally::ZERO; grid.cells];
        for &cell in grid.cell_of.iter().filter(|&&cell| cell != EMPTY) {
            tallies[cell as usize] = Tally::WELL;
        }
        Self {
            grid,
            tallies,
            loaded: Vec::new(),
            prefix: vec![Tally::ZERO; grid.cells],
            sums: vec![[Tally::ZERO; GROUP]; grid.orbits.len()],
            guesses: vec![EMPTY; grid.groups.len()],
            shell: Vec::new(),
        }
    }

    /// Finds the shells within the grid's largest ball, and marks the tiles of the others as `unreached`.
    #[inline(always)]
    pub(super) fn run<S: Simd>(
        &mut self,
        simd: S,
        tiles: &Tiles,
        weights: &Weights,
        shells: &mut Shells,
        unreached: &mut [bool],
    ) {
        self.load(weights);
        unreached.iter_mut().zip(&self.grid.corners).for_each(|(far, cell)| *far = cell.is_none());
        let threshold = i64x8::splat(simd, weights.threshold.bits());
        for (index, group) in self.grid.groups.iter().enumerate() {
            let ball = match self.guesses.get(group.guide as usize) {
                Some(&ball) if ball != EMPTY => ball as usize,
                _ => self.bisect_balls(simd, group, threshold),
            };
            let boundary = match tiles.kind.degree() {
                6 => self.boundary_orbits::<S, 6>(simd, group, ball, threshold),
                _ => self.boundary_orbits::<S, 4>(simd, group, ball, threshold),
            };
            let Some(boundary) = boundary else {
                unreached[group.slot as usize / LANES] = true;
                self.guesses[index] = EMPTY;
                continue;
            };
            self.guesses[index] = self.record(group, boundary, shells);
            if weights.heaviest_first {
                self.take_heaviest(group, boundary, tiles.kind.degree(), weights, shells);
            }
        }
    }

    fn load(&mut self, weights: &Weights) {
        for cell in self.loaded.drain(..) {
            self.tallies[cell as usize] = Tally::WELL;
        }
        for (slot, tally) in weights.iter() {
            let cell = self.grid.cell_of[slot];
            if cell != EMPTY {
                self.tallies[cell as usize] += tally;
                self.loaded.push(cell);
            }
        }
        let (summed, mut sum) = (self.grid.summed.clone(), Tally::ZERO);
        for (prefix, tally) in self.prefix[summed.clone()].iter_mut().zip(&self.tallies[summed]) {
            *prefix = sum;
            sum += *tally;
        }
    }

    #[inline(always)]
    fn ball<S: Simd>(&self, simd: S, group: &Group, ball: &Ball) -> i64x8<S> {
        let window = Windows::new(self.grid, &self.prefix, group);
        let mut sum = i64x8::splat(simd, 0);
        for &[start, end] in self.grid.chords(ball, group.row..group.row + 2) {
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
    fn boundary_orbits<S: Simd, const DEGREE: usize>(
        &mut self,
        simd: S,
        group: &Group,
        ball: usize,
        threshold: i64x8<S>,
    ) -> Option<[i64; GROUP]> {
        let ball = &self.grid.balls[ball];
        let start = self.ball(simd, group, ball);
        let window = Windows::new(self.grid, &self.tallies, group);
        let orbits = &self.grid.orbits[..];
        let sums = &mut self.sums[..orbits.len()];
        store(start, &mut sums[ball.orbit]);
        let mut boundary = i64x8::splat(simd, ball.orbit as i64);

        // Outwards, for the wells that are short. A true comparison is -1.
        // Each walk takes two orbits a turn, and then ends its shell.
        let (mut at, mut sum) = (ball.orbit, start);
        let steps =
            orbits[at + 1..].as_chunks::<2>().0.iter().zip(sums[at + 1..].as_chunks_mut::<2>().0);
        for (pair, stored) in steps {
            if sum.simd_lt(threshold).all_false() {
                break;
            }
            for (orbit, stored) in pair.iter().zip(stored) {
                boundary -= sum.simd_lt(threshold).to_vector();
                sum += window.orbit::<S, DEGREE>(simd, &orbit.offsets);
                store(sum, stored);
            }
            at += 2;
        }
        if sum.simd_lt(threshold).any_true() {
            return None;
        }
        for at in at + 1..orbits[at].last as usize + 1 {
            sum += window.orbit::<S, DEGREE>(simd, &orbits[at].offsets);
            store(sum, &mut sums[at]);
        }

        // Inwards, for the others.
        let (mut at, mut sum) = (ball.orbit, start);
        while (at > FIRST_ORBIT) & sum.simd_lt(threshold).any_false() {
            for (orbit, stored) in orbits[at - 1..=at].iter().zip(&mut sums[at - 2..at]).rev() {
                sum -= window.orbit::<S, DEGREE>(simd, &orbit.offsets);
                store(sum, stored);
                boundary += (!sum.simd_lt(threshold)).to_vector();
            }
            at -= 2;
        }
        let whole = at > FIRST_ORBIT && orbits[at].last as usize == at;
        let first = if whole { at } else { orbits[at].before as usize };
        for at in (first.max(1)..at).rev() {
            sum -= window.orbit::<S, DEGREE>(simd, &orbits[at + 1].offsets);
            store(sum, &mut sums[at]);
            boundary += (!sum.simd_lt(threshold)).to_vector();
        }
        Some(boundary.to_array())
    }

    /// Stores the group's shells, and gives the ball to start its neighbours from.
    #[inline(always)]
    fn record(&self, group: &Group, boundary: [i64; GROUP], shells: &mut Shells) -> u32 {
        let slots = group.slot as usize..group.slot as usize + GROUP;
        let inside = &mut shells.inside[slots.clone()];
        let through = &mut shells.through[slots];
        for (lane, at) in boundary.into_iter().enumerate() {
            let orbit = &self.grid.orbits[at as usize];
            inside[lane] = self.sums[orbit.before as usize][lane];
            through[lane] = self.sums[orbit.last as usize][lane];
        }
        // The mean of the lower row, which is next to the groups that follow.
        self.grid.orbits[boundary[SIDE..].iter().sum::<i64>() as usize / SIDE].ball
    }

    fn take_heaviest(
        &mut self,
        group: &Group,
        boundary: [i64; GROUP],
        degree: usize,
        weights: &Weights,
        shells: &mut Shells,
    ) {
        let windows = Windows::new(self.grid, &self.tallies, group).0;
        for (lane, slot) in (group.slot as usize..).take(GROUP).enumerate() {
            let orbit = &self.grid.orbits[boundary[lane] as usize];
            let sites = if orbit.squared == 0 { 1 } else { degree };
            let orbits = &self.grid.orbits[orbit.before as usize + 1..=orbit.last as usize];
            let offsets = orbits.iter().flat_map(|orbit| &orbit.offsets[..sites]);
            let shell = offsets.map(|&offset| windows[lane / SIDE].at(offset)[lane % SIDE]);
            shells.through[slot] =
                weights.take_heaviest(shells.inside[slot], shell, &mut self.shell);
        }
    }
}
