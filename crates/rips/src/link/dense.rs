//! The link algorithm with sets as wide as the whole cloud.

use std::ops::Range;

use rayon::prelude::*;

use super::bits::{Bits, with_bits};
use super::homology::Homology;
use super::shape::{Depth, Shape};
use super::table::{Dense, Table};
use super::walker::{MAX_WALKERS, Walker, share};
use crate::Error;
use crate::filtration::Filtration;
use crate::job::{Job, SWEEPING};
use crate::pairs::Intervals;
use crate::simd::vectorised;

/// Edges are swept in rounds, whose length doubles while no deeper look becomes necessary.
const ROUND: Range<usize> = 1 << 12..1 << 20;
/// Threads share a round that gives each this many edges.
const EDGES_PER_THREAD: usize = 1 << 14;

pub(super) fn run(filtration: Filtration, job: &Job) -> Result<Intervals, Error> {
    let points = filtration.points;
    let (table, absent) = (Table::new(filtration), vec![0; points]);
    let mut homology = Homology::new(Dense { table: &table, absent: &absent }, points, job);
    with_bits!(points, B => sweep::<B>(&table.filtration, &mut homology, job))?;
    homology.finish(points, super::bytes(points, table.filtration.edges.len(), job), job)
}

fn sweep<B: Bits>(
    filtration: &Filtration,
    homology: &mut Homology<Dense>,
    job: &Job,
) -> Result<(), Error> {
    let edges = filtration.edges.len();
    let fixed = super::bytes(filtration.points, edges, job);
    let mut walker = Walker::<B>::new(filtration);
    let (mut shape, mut scouts) = (Shape::default(), Vec::new());
    let (mut start, mut len) = (0, ROUND.start);
    while start < edges {
        job.report(SWEEPING, start, edges)?;
        let (round, depth) = (start..edges.min(start + len), homology.depth());
        (start, len) = (round.end, ROUND.end.min(2 * len));
        // Scouts only narrow the round down, so the result does not depend on their number.
        let threads =
            (round.len() / EDGES_PER_THREAD).min(MAX_WALKERS).min(rayon::current_num_threads());
        let stretches = if threads < 2 {
            vec![round]
        } else {
            scouts.resize_with(threads.max(scouts.len()), || walker.clone());
            scout(&mut scouts[..threads], round, depth)
        };
        'round: for mut stretch in stretches {
            while let Some(rank) =
                next_event(&mut walker, &mut stretch, homology.depth(), &mut shape)
            {
                homology.add_edge(rank as u32, &shape);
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
    let parts = scouts.len();
    let events = scouts.par_iter_mut().enumerate().flat_map_iter(|(part, scout)| {
        let (mut stretch, mut shape) = (share(&round, part, parts), Shape::default());
        std::iter::from_fn(move || next_event(scout, &mut stretch, depth, &mut shape))
    });
    events.map(|rank| rank..rank + 1).collect()
}

/// Takes ranks off a stretch up to the first whose link matters, and leaves that link in `shape`.
fn next_event<B: Bits>(
    walker: &mut Walker<B>,
    stretch: &mut Range<usize>,
    depth: Depth,
    shape: &mut Shape,
) -> Option<usize> {
    let ranks = stretch.clone();
    let found = vectorised(
        #[inline(always)]
        || {
            for rank in ranks {
                let (_, lune) = walker.lune(rank);
                if shape.inspect(&lune, &mut &walker.stars[..], depth) {
                    return Some(rank);
                }
            }
            None
        },
    );
    stretch.start = found.map_or(stretch.end, |rank| rank + 1);
    found
}
