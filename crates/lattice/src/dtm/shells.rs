//! What a search finds.

use super::tally::Tally;
use super::tiles::LANES;

/// The ball around each slot, without and with its boundary shell.
pub(super) struct Shells {
    /// The wells nearer than the shell.
    pub(super) inside: Vec<Tally>,
    /// Those and the shell, or as much of it as is taken heaviest first.
    pub(super) through: Vec<Tally>,
}

impl Shells {
    pub(super) fn new(slots: usize) -> Self {
        Self { inside: vec![Tally::ZERO; slots], through: vec![Tally::ZERO; slots] }
    }

    /// A tile's `inside` and `through`.
    #[inline(always)]
    pub(super) fn of_tile(&mut self, tile: usize) -> [&mut [Tally; LANES]; 2] {
        [&mut self.inside.as_chunks_mut().0[tile], &mut self.through.as_chunks_mut().0[tile]]
    }
}

/// The radii of one tile's balls, from which their wells are counted. Lanes are
/// [`transposed`](super::tiles::transposed).
#[derive(Clone, Copy, Default)]
pub(super) struct Radii {
    /// The squared radii, less `base`.
    pub(super) beyond: [i16; LANES],
    /// None if they do not fit 16 bits.
    pub(super) base: Option<u32>,
    /// A well on each boundary shell, if ranks are to count.
    pub(super) wells: [u16; LANES],
}
