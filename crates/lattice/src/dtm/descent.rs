//! Tipping shells from a list of wells, down the [`Tree`].
//!
//! A radius changes by no more than its centre moves. So the radius at the centre of a disc splits
//! the list into wells inside the balls of all the disc's sites, wells outside all, and a few in
//! doubt. Only those are passed down.

use std::ops::Range;

use fearless_simd::{f32x16, i16x16, i32x16, prelude::*};

use super::leaf::{Doubt, Leaves};
use super::tiles::{LANES, Tiles, transposed};
use super::tipping::{FARTHEST, Need, Seen, Source, flatten, words_nearer};
use super::tree::{Node, ROUNDING, Tree};

/// Distances to a disc's centre are counted in steps of this fraction of its radius.
const STEPS_PER_RADIUS: i16 = 8;
/// The most steps searched at once. A wider range takes coarser steps first.
const MOST_STEPS: f32 = 4095.0;
/// The 16-bit words of [`Doubts`] that are read as one.
const WORDS: usize = 4;

/// For each child, a bit for each of 64 sources that is still in doubt.
type Doubts = [[u16; LANES]; WORDS];

#[derive(Default)]
pub(super) struct Descent {
    /// The wells in doubt for each pending node.
    sources: Vec<Source>,
    pending: Vec<Pending>,
    seen: Vec<Seen>,
    doubts: Vec<Doubts>,
}

struct Pending {
    node: usize,
    sources: Range<usize>,
    doubt: Doubt,
}

impl Descent {
    /// Takes the slots and words of the wells to search among.
    pub(super) fn load(
        &mut self,
        tiles: &Tiles,
        tree: &Tree,
        words: impl Iterator<Item = (usize, i64)>,
    ) {
        self.sources.clear();
        self.sources.extend(words.map(|(slot, word)| {
            Source::new(tiles.well_in[slot], tiles.wrapped[slot], tree.points[slot], word)
        }));
    }

    /// Finds the shells of the `wanted` tiles, or of all. They count only the wells last loaded.
    #[inline(always)]
    pub(super) fn run<S: Simd>(
        &mut self,
        simd: S,
        tree: &Tree,
        wanted: Option<&[bool]>,
        leaves: &mut Leaves<'_>,
    ) {
        let is_wanted = |run: Range<usize>| {
            wanted.is_none_or(|wanted| tree.order[run].iter().any(|&tile| wanted[tile as usize]))
        };
        let doubt = Doubt { inside: 0, least: 0.0, most: tree.diameter };
        let sources = 0..self.sources.len();
        self.pending.push(Pending { node: tree.nodes.len() - 1, sources, doubt });

        while let Some(pending) = self.pending.pop() {
            self.sources.truncate(pending.sources.end);
            let node = &tree.nodes[pending.node];
            let need = Need::new(leaves.weights.threshold - pending.doubt.inside);
            let (inside, [least, most]) = self.split(simd, node, &pending, need);
            let doubt = |child: usize| Doubt {
                inside: pending.doubt.inside + inside[child % LANES],
                least: least[transposed(child % LANES)],
                most: most[transposed(child % LANES)],
            };
            let in_doubt = |child| InDoubt::new(&self.seen, &self.doubts, transposed(child));
            for (child, &node) in node.children.iter().enumerate() {
                if is_wanted(tree.nodes[node].tiles.clone()) {
                    let start = self.sources.len();
                    in_doubt(child).for_each(|&source| self.sources.push(source));
                    let sources = start..self.sources.len();
                    self.pending.push(Pending { node, sources, doubt: doubt(child) });
                }
            }
            let tiles = if node.children.is_empty() { node.tiles.clone() } else { 0..0 };
            for (child, at) in tiles.enumerate().filter(|&(_, at)| is_wanted(at..at + 1)) {
                let (tile, need) = (tree.order[at] as usize, need.less(inside[child % LANES]));
                leaves.settle(simd, tile, doubt(child), need, in_doubt(child));
            }
        }
    }

    /// Finds the radius at each child's centre, and marks in `doubts` the sources that it leaves open.
    /// Gives the word of those inside, and bounds on the radius at any of the child's sites.
    #[inline(always)]
    fn split<S: Simd>(
        &mut self,
        simd: S,
        node: &Node,
        pending: &Pending,
        need: Need,
    ) -> ([i64; LANES], [[f32; LANES]; 2]) {
        let [xs, ys, radii] = &node.discs;
        let (xs, ys) = (f32x16::load_array_ref(simd, xs), f32x16::load_array_ref(simd, ys));
        let sources = &mut self.sources[pending.sources.clone()];
        sources.iter_mut().for_each(|source| need.round(source));
        self.seen.resize(sources.len(), Seen::default());
        let mut least = f32x16::splat(simd, pending.doubt.least);
        let mut most = f32x16::splat(simd, pending.doubt.most);
        let tips = loop {
            let radii = f32x16::load_array_ref(simd, radii) + most * ROUNDING;
            let fine = radii / f32::from(STEPS_PER_RADIUS);
            let step = fine.max((most - least) / MOST_STEPS);
            let per_step = step.recip();
            for (&source, seen) in sources.iter().zip(&mut self.seen) {
                let (x, y) = (xs - source.point[0], ys - source.point[1]);
                let steps = (((x * x + y * y).sqrt() - least) * per_step).min(f32::from(FARTHEST));
                let (low, high) = steps.to_int::<i32x16<S>>().split();
                *seen = Seen { distances: low.saturating_narrow(high).to_array(), source };
            }
            let steps = ((most - least) * per_step).reduce_max() as i16;
            let tips = need.tips(simd, &self.seen, steps).distances;
            let (low, high) = tips.widen();
            let radius = least + low.combine(high).to_float::<f32x16<S>>() * step;
            (least, most) = ((radius - radii).max(0.0), radius + step + radii);
            if step.simd_le(fine).all_true() {
                break tips;
            }
        };

        let (inner, outer) = (tips - 2 * STEPS_PER_RADIUS, tips + 2 * STEPS_PER_RADIUS);
        self.doubts.clear();
        self.doubts.resize(self.seen.len().div_ceil(WORDS * LANES), [[0; LANES]; WORDS]);
        for (chunk, doubts) in self.seen.chunks(LANES).zip(self.doubts.as_flattened_mut()) {
            let mut settled = i16x16::splat(simd, -1);
            for distances in chunk.iter().rev().map(|seen| seen.distances(simd)) {
                let known = distances.simd_lt(inner) | distances.simd_gt(outer);
                settled = settled + settled - known.to_vector();
            }
            (!settled).cast_unsigned().store_array(doubts);
        }
        let inside = flatten(&words_nearer(simd, &self.seen, [inner])[0]);
        (inside, [least.to_array(), most.to_array()])
    }
}

/// The sources that are in doubt for one child.
#[derive(Clone, Copy)]
pub(super) struct InDoubt<'a> {
    seen: &'a [Seen],
    doubts: &'a [Doubts],
    lane: usize,
}

impl<'a> InDoubt<'a> {
    #[inline(always)]
    fn new(seen: &'a [Seen], doubts: &'a [Doubts], lane: usize) -> Self {
        Self { seen, doubts, lane }
    }

    /// No fewer than the sources.
    pub(super) fn most(self) -> usize {
        self.seen.len()
    }

    #[inline(always)]
    pub(super) fn for_each(self, mut visit: impl FnMut(&Source)) {
        for (chunk, doubts) in self.doubts.iter().enumerate() {
            let words = doubts.iter().rev().map(|words| u64::from(words[self.lane % LANES]));
            let mut bits = words.fold(0, |bits, word| bits << LANES | word);
            while bits != 0 {
                visit(&self.seen[chunk * WORDS * LANES + bits.trailing_zeros() as usize].source);
                bits &= bits - 1;
            }
        }
    }
}
