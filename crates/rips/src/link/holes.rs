//! H1: rewriting a loop in terms of the edges at which holes were born.

use rustc_hash::FxHashMap;

use super::Complex;
use super::classes::{Chain, Classes};

/// What an edge equals, in terms of earlier ones.
#[derive(Debug, Clone, Copy)]
enum Step {
    /// The other two sides of a triangle.
    Around([u32; 2]),
    /// It joined two components, so no loop depends on it.
    Tree,
    Birth(u32),
}

#[derive(Debug, Default)]
pub(super) struct Holes {
    pub classes: Classes,
    /// Births, and the other edges as they are first met.
    steps: FxHashMap<u32, Step>,
    chain: Chain<u32>,
}

impl Holes {
    pub(super) fn create(&mut self, rank: u32) {
        self.steps.insert(rank, Step::Birth(self.classes.create(rank)));
    }

    /// Fills the loop with these edges. Gives the hole that dies, if one does.
    pub(super) fn fill(&mut self, sides: [u32; 4], complex: &impl Complex) -> Option<u32> {
        let horizon = self.classes.horizon()?;
        sides.into_iter().filter(|&side| side >= horizon).for_each(|side| self.chain.add(side));
        while let Some(rank) = self.chain.pop() {
            match self.step(rank, complex) {
                Step::Around(sides) => {
                    for side in sides.into_iter().filter(|&side| side >= horizon) {
                        self.chain.add(side);
                    }
                }
                Step::Tree => {}
                Step::Birth(class) => self.classes.add(class),
            }
        }
        self.classes.kill()
    }

    /// Shrinks the loop that killed `class` to one whose longest edge is the class's birth.
    /// `cycles` holds the result of this for every hole that died before.
    pub(super) fn shrink(
        &mut self,
        sides: [u32; 4],
        class: u32,
        cycles: &[Vec<u32>],
        complex: &impl Complex,
    ) -> Vec<u32> {
        let birth = self.classes.birth(class);
        let mut cycle = Vec::new();
        sides.into_iter().for_each(|side| self.chain.add(side));
        while let Some(rank) = self.chain.pop() {
            if rank <= birth {
                cycle.push(rank);
                continue;
            }
            match self.step(rank, complex) {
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
    fn step(&mut self, rank: u32, complex: &impl Complex) -> Step {
        *self.steps.entry(rank).or_insert_with(|| {
            let sides = |apex| complex.ends(rank).map(|end| complex.rank(end, apex));
            complex.apex(rank).map_or(Step::Tree, |apex| Step::Around(sides(apex)))
        })
    }

    pub(super) fn bytes(&self) -> usize {
        self.classes.bytes() + 20 * self.steps.capacity()
    }
}
