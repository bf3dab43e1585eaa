//! H1: rewriting a loop in terms of the edges at which holes were born.

use rustc_hash::FxHashMap;

use super::classes::{Chain, Classes, Sum};
use super::complex::Complex;

/// A map of the edges met starts with room for this many, which spares a small cloud its growth.
pub(super) const INITIAL_CAPACITY: usize = 100;

/// What an edge equals, in terms of earlier ones.
#[derive(Debug, Clone, Copy)]
enum Step {
    /// The other two sides of a triangle.
    Around([u32; 2]),
    /// It joined two components, so no loop depends on it.
    Tree,
    Birth(u32),
}

/// The ranks of the loop that joins both ends of an edge to two vertices of its link.
#[inline]
pub(super) fn loop_around(
    rank: u32,
    [first, second]: [u32; 2],
    complex: &impl Complex,
) -> [u32; 4] {
    let [a, b] = complex.ends(rank);
    [
        complex.rank(a, first),
        complex.rank(b, first),
        complex.rank(a, second),
        complex.rank(b, second),
    ]
}

#[derive(Debug, Default)]
pub(super) struct LoopRewriter {
    /// The edges met so far.
    steps: FxHashMap<u32, Step>,
    chain: Chain<u32>,
}

impl LoopRewriter {
    /// Adds to `sum` the holes that the loop with these edges goes round.
    pub(super) fn rewrite(
        &mut self,
        sides: [u32; 4],
        holes: &Classes,
        complex: &impl Complex,
        sum: &mut Sum,
    ) {
        let Some(horizon) = holes.horizon() else { return };
        if self.steps.is_empty() {
            self.steps.reserve(INITIAL_CAPACITY);
        }
        sides.into_iter().filter(|&side| side >= horizon).for_each(|side| self.chain.add(side));
        while let Some(rank) = self.chain.pop() {
            match self.step(rank, holes, complex) {
                Step::Around(sides) => {
                    for side in sides.into_iter().filter(|&side| side >= horizon) {
                        self.chain.add(side);
                    }
                }
                Step::Tree => {}
                Step::Birth(class) => sum.add(class),
            }
        }
    }

    /// Shrinks the loop that killed `class` to one whose longest edge is the class's birth.
    /// `cycles` holds the result of this for every hole that died before.
    pub(super) fn shrink(
        &mut self,
        sides: [u32; 4],
        class: u32,
        holes: &Classes,
        cycles: &[Vec<u32>],
        complex: &impl Complex,
    ) -> Vec<u32> {
        let birth = holes.birth(class);
        let mut cycle = Vec::new();
        sides.into_iter().for_each(|side| self.chain.add(side));
        while let Some(rank) = self.chain.pop() {
            if rank <= birth {
                cycle.push(rank);
                continue;
            }
            match self.step(rank, holes, complex) {
                Step::Around(sides) => sides.into_iter().for_each(|side| self.chain.add(side)),
                Step::Birth(dead) => {
                    cycles[dead as usize][1..].iter().for_each(|&side| self.chain.add(side));
                }
                Step::Tree => unreachable!("the longest edge of a cycle joins no components"),
            }
        }
        cycle
    }

    #[inline]
    fn step(&mut self, rank: u32, holes: &Classes, complex: &impl Complex) -> Step {
        *self.steps.entry(rank).or_insert_with(|| {
            let sides = |apex| complex.ends(rank).map(|end| complex.rank(end, apex));
            match complex.apex(rank) {
                Some(apex) => Step::Around(sides(apex)),
                None => holes.born_at(rank).map_or(Step::Tree, Step::Birth),
            }
        })
    }

    pub(super) fn bytes(&self) -> usize {
        20 * self.steps.capacity()
    }
}
