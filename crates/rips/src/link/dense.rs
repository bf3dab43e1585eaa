//! The link algorithm with sets as wide as the whole cloud.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::bits::{Bits, with_bits};
use super::homology::Homology;
use super::shape::{Depth, Shape};
use super::table::{Dense, Table};
use super::walker::{MAX_WALKERS, Walker};
use crate::Error;
use crate::cloud::Cloud;
use crate::filtration::Filtration;
use crate::job::{Job, SWEEPING};
use crate::pairs::Intervals;
use crate::simd::vectorised;

/// Edges are swept in rounds, which grow while no deeper look becomes necessary. They grow slowly,
/// as screening done beyond that point is lost.
const ROUND: Range<usize> = 1 << 12..1 << 16;
/// Threads share a round if each gets this much work, as edges times points.
const WORK_PER_THREAD: usize = 1 << 22;
/// Threads take the edges of a round this many at a time.
const BLOCK: usize = 256;
/// From this many points, their positions settle an edge sooner than its link does.
const MIN_POINTS_FOR_SPINDLES: usize = 2049;

pub(super) fn run(
    filtration: Filtration,
    cloud: Option<&Cloud>,
    job: &Job,
) -> Result<Intervals, Error> {
    let points = filtration.points;
    let table = Table::new(filtration, cloud.filter(|_| points >= MIN_POINTS_FOR_SPINDLES));
    let absent = vec![0; points];
    let mut homology = Homology::new(Dense { table: &table, absent: &absent }, points, job);
    with_bits!(points, B => sweep::<B>(&table, &mut homology, job))?;
    homology.finish(points, job.link_bytes(points, table.filtration.edges.len()), job)
}

fn sweep<B: Bits>(table: &Table, homology: &mut Homology<Dense>, job: &Job) -> Result<(), Error> {
    let (points, edges) = (table.filtration.points, table.filtration.edges.len());
    let fixed = job.link_bytes(points, edges);
    let (mut walkers, mut shape) = (vec![Walker::<B>::new(&table.filtration)], Shape::default());
    let max_threads = job.threads(MAX_WALKERS, fixed, Walker::<B>::bytes(points));
    let (mut start, mut len) = (0, ROUND.start);
    while start < edges {
        job.report(SWEEPING, start, edges)?;
        let (round, depth) = (start..edges.min(start + len), homology.depth());
        (start, len) = (round.end, ROUND.end.min(len + len / 8));
        // Screening only narrows the round down, so the result does not depend on the threads.
        let threads = (round.len().saturating_mul(points) / WORK_PER_THREAD).min(max_threads);
        let ranges = if threads < 2 {
            vec![(round, None)]
        } else {
            let more = (walkers.len()..threads).into_par_iter();
            walkers.par_extend(more.map(|_| Walker::new(&table.filtration)));
            screen(table, &mut walkers[..threads], round, depth)
        };
        'round: for (mut range, screened) in ranges {
            while !range.is_empty() {
                let (rank, link) = match &screened {
                    Some(link) if homology.depth() == depth => (range.next(), link),
                    _ => (
                        next_event(
                            table,
                            &mut walkers[0],
                            &mut range,
                            homology.depth(),
                            &mut shape,
                        ),
                        &shape,
                    ),
                };
                let Some(rank) = rank else { break };
                homology.add_edge(rank as u32, link);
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

/// The edges of a round that matter at `depth`, each as a range of its own, with its link.
fn screen<B: Bits>(
    table: &Table,
    walkers: &mut [Walker<B>],
    round: Range<usize>,
    depth: Depth,
) -> Vec<(Range<usize>, Option<Shape>)> {
    let next_block = AtomicUsize::new(round.start);
    let events = walkers.par_iter_mut().flat_map_iter(|walker| {
        let (mut events, mut shape) = (Vec::new(), Shape::default());
        loop {
            let start = next_block.fetch_add(BLOCK, Ordering::Relaxed);
            let mut block = start..round.end.min(start + BLOCK);
            if block.is_empty() {
                return events;
            }
            while let Some(rank) = next_event(table, walker, &mut block, depth, &mut shape) {
                events.push((rank..rank + 1, Some(shape.copy())));
            }
        }
    });
    let mut events: Vec<_> = events.collect();
    events.sort_by_key(|(range, _)| range.start);
    events
}

/// Takes ranks off a range up to the first whose link matters, and leaves that link in `shape`.
fn next_event<B: Bits>(
    table: &Table,
    walker: &mut Walker<B>,
    range: &mut Range<usize>,
    depth: Depth,
    shape: &mut Shape,
) -> Option<usize> {
    let (ranks, edges) = (range.clone(), &table.filtration.edges);
    let spindles = table.spindles.as_ref().filter(|_| depth > Depth::Emptiness);
    let found = vectorised(
        #[inline(always)]
        || {
            for rank in ranks {
                if let Some(spindles) = spindles
                    && spindles.any(rank, &edges[rank], |_| true)
                {
                    continue;
                }
                let [a, b] = walker.stars_before(rank);
                if depth == Depth::Emptiness && a.meets(b) {
                    continue;
                }
                let lune = a.and(b);
                if shape.inspect(&lune, &mut &walker.stars[..], depth) {
                    return Some(rank);
                }
            }
            None
        },
    );
    range.start = found.map_or(range.end, |rank| rank + 1);
    found
}
