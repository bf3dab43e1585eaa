//! Boundary shells from a list of wells, down the [`Tree`].
//!
//! The radius is 1-Lipschitz in its centre. So the radius at the centre of a disc splits the list
//! into wells inside the balls of all the disc's sites, wells outside all, and a few candidates for
//! the boundary. Only those are passed down.

use std::ops::Range;

use fearless_simd::{f32x16, i32x16, prelude::*};

use super::candidates::{BallBounds, CandidateMasks};
use super::leaf::Leaves;
use super::quantile::{Distances, MAX_DISTANCE, Source, Target, flatten, tallies_nearer};
use super::tally::Tally;
use super::tiles::{LANES, Tiles, transposed};
use super::tree::{Node, ROUNDING, Tree};

/// Distances to a disc's centre are counted in steps of this fraction of its radius.
const STEPS_PER_RADIUS: i16 = 8;
/// The largest number of steps searched at once. A wider range takes coarser steps first.
const MAX_STEPS: f32 = 4095.0;
/// A well's distance and the radius each change by up to the disc's radius within the disc.
const CANDIDATE_STEPS: i16 = 2 * STEPS_PER_RADIUS;

#[derive(Default)]
pub(super) struct Descent {
    /// The candidates of each pending node.
    sources: Vec<Source>,
    pending: Vec<Pending>,
    distances: Vec<Distances>,
    masks: CandidateMasks,
}

struct Pending {
    node: usize,
    sources: Range<usize>,
    bounds: BallBounds,
}

impl Descent {
    /// Takes the slots and tallies of the wells to search among.
    pub(super) fn load(
        &mut self,
        tiles: &Tiles,
        tree: &Tree,
        tallies: impl Iterator<Item = (usize, Tally)>,
    ) {
        self.sources.clear();
        self.sources.extend(tallies.map(|(slot, tally)| {
            Source::new(tiles.well_in[slot], tiles.wrapped[slot], tree.points[slot], tally)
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
        let bounds = BallBounds { inside: Tally::ZERO, min_radius: 0.0, max_radius: tree.diameter };
        let sources = 0..self.sources.len();
        self.pending.push(Pending { node: tree.nodes.len() - 1, sources, bounds });

        while let Some(pending) = self.pending.pop() {
            self.sources.truncate(pending.sources.end);
            let node = &tree.nodes[pending.node];
            let target = Target::new(leaves.weights.threshold - pending.bounds.inside);
            let (inside, [min, max]) = self.split(simd, node, &pending, target);
            let bounds = |child: usize| BallBounds {
                inside: pending.bounds.inside + inside[child % LANES],
                min_radius: min[transposed(child % LANES)],
                max_radius: max[transposed(child % LANES)],
            };
            let candidates = |child| self.masks.of_lane(&self.distances, transposed(child));
            for (child, &node) in node.children.iter().enumerate() {
                if is_wanted(tree.nodes[node].tiles.clone()) {
                    let start = self.sources.len();
                    candidates(child).for_each(|&source| self.sources.push(source));
                    let sources = start..self.sources.len();
                    self.pending.push(Pending { node, sources, bounds: bounds(child) });
                }
            }
            let tiles = if node.children.is_empty() { node.tiles.clone() } else { 0..0 };
            for (child, at) in tiles.enumerate().filter(|&(_, at)| is_wanted(at..at + 1)) {
                let (tile, target) = (tree.order[at] as usize, target.less(inside[child % LANES]));
                leaves.solve_tile(simd, tile, bounds(child), target, candidates(child));
            }
        }
    }

    /// Finds the radius at each child's centre, and marks the child's candidates.
    /// Gives the tally of the wells inside, and bounds on the radius at any of the child's sites.
    #[inline(always)]
    fn split<S: Simd>(
        &mut self,
        simd: S,
        node: &Node,
        pending: &Pending,
        target: Target,
    ) -> ([Tally; LANES], [[f32; LANES]; 2]) {
        let [xs, ys, radii] = &node.discs;
        let (xs, ys) = (f32x16::load_array_ref(simd, xs), f32x16::load_array_ref(simd, ys));
        let sources = &mut self.sources[pending.sources.clone()];
        sources.iter_mut().for_each(|source| target.round(source));
        self.distances.resize(sources.len(), Distances::default());
        let mut min = f32x16::splat(simd, pending.bounds.min_radius);
        let mut max = f32x16::splat(simd, pending.bounds.max_radius);
        let quantiles = loop {
            let radii = f32x16::load_array_ref(simd, radii) + max * ROUNDING;
            let fine = radii / f32::from(STEPS_PER_RADIUS);
            let step = fine.max((max - min) / MAX_STEPS);
            let per_step = step.recip();
            for (&source, distances) in sources.iter().zip(&mut self.distances) {
                let (x, y) = (xs - source.point[0], ys - source.point[1]);
                let steps =
                    (((x * x + y * y).sqrt() - min) * per_step).min(f32::from(MAX_DISTANCE));
                let (low, high) = steps.to_int::<i32x16<S>>().split();
                *distances = Distances { lanes: low.saturating_narrow(high).to_array(), source };
            }
            let steps = ((max - min) * per_step).reduce_max() as i16;
            let quantiles = target.quantiles(simd, &self.distances, steps).distances;
            let (low, high) = quantiles.widen();
            let radius = min + low.combine(high).to_float::<f32x16<S>>() * step;
            (min, max) = ((radius - radii).max(0.0), radius + step + radii);
            if step.simd_le(fine).all_true() {
                break quantiles;
            }
        };

        let (inner, outer) = (quantiles - CANDIDATE_STEPS, quantiles + CANDIDATE_STEPS);
        self.masks.mark(simd, &self.distances, [inner, outer]);
        let inside = flatten(&tallies_nearer(simd, &self.distances, [inner])[0]);
        (inside, [min.to_array(), max.to_array()])
    }
}
