//! The link algorithm with sets as wide as the whole cloud.

use std::ops::Range;

use rayon::prelude::*;

use super::bits::{Bits, with_bits};
use super::homology::Homology;
use super::shape::{Depth, Shape};
use super::table::{Dense, Table};
use crate::Error;
use crate::filtration::{Edge, Filtration};
use crate::job::{Job, SWEEPING};
use crate::pairs::Intervals;
use crate::simd::vectorised;

/// Edges are swept in rounds, whose length doubles while no deeper look becomes necessary.
const ROUND: Range<usize> = 1 << 12..1 << 20;
/// Threads share a round that gives each this many edges.
const EDGES_PER_THREAD: usize = 1 << 14;
/// Every thread replays all edges on its own stars, so more than these would gain little.
const MAX_THREADS: usize = 8;

pub(super) fn run(filtration: Filtration, job: &Job) -> Result<Intervals, Error> {
    let points = filtration.points;
    let (table, absent) = (Table::new(filtration), vec![0; points]);
    let mut homology = Homology::new(Dense { table: &table, absent: &absent }, points, job);
    with_bits!(points, B => sweep::<B>(&table.filtration, &mut homology, job))?;
    Ok(homology.finish(points))
}

fn sweep<B: Bits>(
    filtration: &Filtration,
    homology: &mut Homology<Dense>,
    job: &Job,
) -> Result<(), Error> {
    let edges = filtration.edges.len();
    let fixed = super::bytes(filtration.points, edges, job);
    let (mut walker, mut scouts) = (Walker::<B>::new(filtration), Vec::new());
    let (mut start, mut len) = (0, ROUND.start);
    while start < edges {
        job.report(SWEEPING, start, edges)?;
        let (round, depth) = (start..edges.min(start + len), homology.depth());
        (start, len) = (round.end, ROUND.end.min(2 * len));
        // Scouts only narrow the round down, so the result does not depend on their number.
        let threads =
            (round.len() / EDGES_PER_THREAD).min(MAX_THREADS).min(rayon::current_num_threads());
        let stretches = if threads < 2 {
            vec![round]
        } else {
            scouts.resize_with(threads.max(scouts.len()), || walker.clone());
            scout(&mut scouts[..threads], round, depth)
        };
        'round: for mut stretch in stretches {
            while let Some(rank) = walker.next_event(&mut stretch, homology.depth()) {
                homology.add_edge(rank as u32, &walker.shape);
                homology.check_memory(fixed, job)?;
                if homology.depth() > depth {
                    (start, len) = (rank + 1, ROUND.start);
                    break 'round;
                }
            }
        }
    }
    Ok(())
}

/// The edges of a round that matter at `depth`, each as a stretch of its own.
fn scout<B: Bits>(
    scouts: &mut [Walker<B>],
    round: Range<usize>,
    depth: Depth,
) -> Vec<Range<usize>> {
    let share = round.len().div_ceil(scouts.len());
    let events = scouts.par_iter_mut().enumerate().flat_map_iter(|(index, scout)| {
        let start = round.start + index * share;
        let mut stretch = start..round.end.min(start + share);
        std::iter::from_fn(move || scout.next_event(&mut stretch, depth))
    });
    events.map(|rank| rank..rank + 1).collect()
}

/// The stars of a graph without edges.
pub(super) fn lone_stars<B: Bits>(points: usize) -> Vec<B> {
    let mut stars = vec![B::empty(points); points];
    stars.iter_mut().enumerate().for_each(|(vertex, star)| star.insert(vertex));
    stars
}

/// The graph of the first `added` edges, which can move either way along the filtration.
#[derive(Clone)]
struct Walker<'a, B> {
    edges: &'a [Edge],
    stars: Vec<B>,
    added: usize,
    shape: Shape,
}

impl<'a, B: Bits> Walker<'a, B> {
    fn new(filtration: &'a Filtration) -> Self {
        let stars = lone_stars(filtration.points);
        Self { edges: &filtration.edges, stars, added: 0, shape: Shape::default() }
    }

    /// Takes ranks off a stretch up to the first whose link matters, and keeps that link's shape.
    fn next_event(&mut self, stretch: &mut Range<usize>, depth: Depth) -> Option<usize> {
        let Self { edges, stars, added, shape } = self;
        let stars = &mut stars[..];
        for edge in &edges[stretch.start.min(*added)..stretch.start.max(*added)] {
            toggle(stars, edge);
        }
        let found = vectorised(
            #[inline(always)]
            || {
                for (rank, edge) in stretch.clone().zip(&edges[stretch.clone()]) {
                    let [a, b] = edge.indices();
                    let matters = shape.inspect(&stars[a].and(&stars[b]), &mut &*stars, depth);
                    toggle(stars, edge);
                    if matters {
                        return Some(rank);
                    }
                }
                None
            },
        );
        stretch.start = found.map_or(stretch.end, |rank| rank + 1);
        *added = stretch.start;
        found
    }
}

/// Adds an edge that is absent, or takes away one that is present.
#[inline(always)]
pub(super) fn toggle<B: Bits>(stars: &mut [B], edge: &Edge) {
    let [a, b] = edge.indices();
    stars[a].toggle(b);
    stars[b].toggle(a);
}
