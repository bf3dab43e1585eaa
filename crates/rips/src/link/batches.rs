//! Births and deaths on neighbour lists, a batch of edges at a time.
//!
//! What a boundary is, as a sum of classes, does not depend on which of them have died. So threads
//! rewrite all the boundaries of a batch at once, each in its own region of the cloud, which also
//! keeps them in the cache. Only the choice of the class that dies is made in order of rank.

use std::ops::Range;
use std::sync::Mutex;

use rayon::prelude::*;

use super::classes::{Classes, Word};
use super::complex::Complex;
use super::holes::loop_around;
use super::homology::{Homology, Rewriter};
use super::neighbours::Neighbours;
use super::screening::{Event, Scratch};
use super::shape::Depth;
use super::walker::nth_part;
use crate::Error;
use crate::job::{Job, SWEEPING};

/// Fewer batches would leave more classes that die within one, and have to be followed for nothing.
const BATCHES: usize = 32;
const BOUNDARIES_PER_BATCH: Range<usize> = 16..1 << 15;
/// A thread is worth waking for this many edges.
const EDGES_PER_THREAD: usize = 64;
const EDGES_PER_CHUNK: usize = 16;

/// Adds the edges that matter, which are in order. The run holds `fixed` bytes beside its classes.
pub(super) fn add_in_batches<'a>(
    mut events: &[Event],
    graph: &'a Neighbours<'a>,
    homology: &mut Homology<&'a Neighbours<'a>>,
    fixed: usize,
    job: &Job,
) -> Result<(), Error> {
    let (total, boundaries) = (events.len(), events.iter().map(Event::boundaries).sum::<usize>());
    let limit = (boundaries / BATCHES).clamp(BOUNDARIES_PER_BATCH.start, BOUNDARIES_PER_BATCH.end);
    let threads = job.threads(total / EDGES_PER_THREAD, fixed, Scratch::bytes(graph));
    let mut team = Team { graph, workers: Vec::new(), threads, fixed, job };
    while !events.is_empty() {
        job.report(SWEEPING, 2 * total - events.len(), 2 * total)?;
        let mut boundaries = 0;
        let last = events.iter().position(|event| {
            boundaries += event.boundaries();
            boundaries >= limit
        });
        let batch;
        (batch, events) = events.split_at(last.map_or(events.len(), |last| last + 1));
        team.add_batch(batch, homology)?;
    }
    team.workers.into_par_iter().for_each(drop);
    homology.held_elsewhere = 0;
    Ok(())
}

struct Team<'a, 'j> {
    graph: &'a Neighbours<'a>,
    workers: Vec<Worker<'a>>,
    /// The most workers that there is memory for.
    threads: usize,
    fixed: usize,
    job: &'j Job<'j>,
}

impl<'a> Team<'a, '_> {
    /// No class is touched by an edge before its birth, so a batch's births can all come first.
    fn add_batch(
        &mut self,
        batch: &[Event],
        homology: &mut Homology<&'a Neighbours<'a>>,
    ) -> Result<(), Error> {
        let (graph, wants_voids) = (self.graph, self.job.max_dim == 2);
        for event in batch.iter().filter(|event| event.components == 0) {
            homology.add_edge_with_empty_link(event.rank);
            homology.check_memory(self.fixed, self.job)?;
        }
        let may_kill = |classes: &Classes, event: &Event| {
            classes.horizon().is_some_and(|birth| birth < event.rank)
        };

        let holes = &homology.holes;
        let split = batch
            .iter()
            .filter(|event| event.components > 1 && (wants_voids || may_kill(holes, event)));
        self.distribute(split, |Worker { scratch, rewriter, found }, event| {
            scratch.revisit(event, Depth::Components, |shape| {
                for roots in shape.splits() {
                    rewriter.loops.rewrite(
                        loop_around(event.rank, roots, &graph),
                        holes,
                        &graph,
                        &mut rewriter.sum,
                    );
                    found.push(event.rank, roots, holes, rewriter);
                }
            });
        });
        self.in_order(homology, |homology, boundary| {
            homology.fill_hole(boundary.rank, boundary.roots)
        })?;

        let voids = &homology.voids;
        let looped =
            batch.iter().filter(|event| event.loops > 0 && may_kill(&voids.classes, event));
        self.distribute(looped, |Worker { scratch, rewriter, found }, event| {
            scratch.revisit(event, Depth::Loops, |shape| {
                for link_loop in shape.loops() {
                    rewriter.surfaces.rewrite(
                        graph.ends(event.rank),
                        link_loop,
                        voids,
                        &graph,
                        &mut rewriter.sum,
                    );
                    found.push(event.rank, [0; 2], &voids.classes, rewriter);
                    // Most loops are redundant, and are boundaries already.
                    found.boundaries.pop_if(|boundary| boundary.words.is_empty());
                }
            });
        });
        self.in_order(homology, |homology, boundary| homology.fill_void(boundary.rank))
    }

    /// Gives each worker the events of a range of owners, which stays much the same in each batch.
    /// One that is done steals from the others, at the far end of their ranges.
    fn distribute<'e>(
        &mut self,
        events: impl Iterator<Item = &'e Event>,
        work: impl Fn(&mut Worker<'a>, &Event) + Sync,
    ) {
        let mut events: Vec<Event> = events.copied().collect();
        events.sort_unstable_by_key(|event| event.owner);
        let threads = (events.len() / EDGES_PER_THREAD).clamp(1, self.threads);
        self.workers.resize_with(threads.max(self.workers.len()), || Worker {
            scratch: Scratch::new(self.graph),
            rewriter: Rewriter::default(),
            found: Found::default(),
        });
        let chunks: Vec<_> = events.chunks(EDGES_PER_CHUNK).collect();
        let shares: Vec<_> = (0..threads)
            .map(|thread| Mutex::new(nth_part(&(0..chunks.len()), thread, threads)))
            .collect();
        let take = |thread: usize, from: usize| {
            let mut left = shares[from % threads].lock().ok()?;
            if from == thread { left.next() } else { left.next_back() }
        };
        self.workers[..threads].par_iter_mut().enumerate().for_each(|(thread, worker)| {
            for from in thread..thread + threads {
                while let Some(chunk) = take(thread, from) {
                    chunks[chunk].iter().for_each(|event| work(worker, event));
                }
            }
            worker.found.boundaries.sort_by_key(|boundary| boundary.rank);
        });
    }

    /// Calls `fill` on each boundary found, in order of rank, with its sum in the rewriter.
    fn in_order<C: Complex>(
        &mut self,
        homology: &mut Homology<C>,
        fill: impl Fn(&mut Homology<C>, &Boundary),
    ) -> Result<(), Error> {
        homology.held_elsewhere = self.workers.iter().map(Worker::bytes).sum();
        let mut all = Vec::new();
        for Worker { found, .. } in &self.workers {
            all.extend(
                found
                    .boundaries
                    .iter()
                    .map(|boundary| (boundary, &found.words[boundary.words.clone()])),
            );
        }
        all.sort_by_key(|(boundary, _)| boundary.rank);
        for (boundary, words) in all {
            words.iter().for_each(|&word| homology.rewriter.sum.add_word(word));
            fill(homology, boundary);
            homology.check_memory(self.fixed, self.job)?;
        }
        for Worker { found, .. } in &mut self.workers {
            found.boundaries.clear();
            found.words.clear();
        }
        Ok(())
    }
}

/// Aligned so that no two threads write to one cache line.
#[repr(align(128))]
struct Worker<'a> {
    scratch: Scratch<'a>,
    rewriter: Rewriter,
    found: Found,
}

impl Worker<'_> {
    fn bytes(&self) -> usize {
        self.rewriter.bytes() + size_of::<Word>() * self.found.words.capacity()
    }
}

struct Boundary {
    rank: u32,
    /// For a loop, the two roots that it passes through.
    roots: [u32; 2],
    words: Range<usize>,
}

#[derive(Default)]
struct Found {
    boundaries: Vec<Boundary>,
    /// The boundaries as sums of the classes that lived as the batch began.
    words: Vec<Word>,
}

impl Found {
    /// Takes the rewriter's sum.
    fn push(&mut self, rank: u32, roots: [u32; 2], classes: &Classes, rewriter: &mut Rewriter) {
        let start = self.words.len();
        classes.reduce(&mut rewriter.sum, &mut self.words);
        self.boundaries.push(Boundary { rank, roots, words: start..self.words.len() });
    }
}
