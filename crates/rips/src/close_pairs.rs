//! The pairs of a cloud that lie within a length.

use std::borrow::Cow;
use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicUsize, Ordering};

use persist_topo_kernels::kd_tree::Node;
use persist_topo_kernels::memory::tabulate;
use persist_topo_kernels::split_lengths;
use rayon::prelude::*;

use crate::Error;
use crate::cloud::{CHUNK, Cloud};
use crate::edge::{Edge, pair_count};
use crate::filtration::Filtration;
use crate::job::{Job, LISTING};
use crate::simd::vectorised;
use crate::tree::Tree;

/// From this many points, a tree can be worth building to skip distant pairs.
const MIN_POINTS_FOR_TREE: usize = 1500;
/// Up to this many points, room for all pairs is cheaper than counting the close ones.
const MAX_POINTS_UNCOUNTED: usize = 160;
/// In many dimensions the central points are hubs, joined early to most others. From this many
/// points they are numbered first, since a link is searched from its first vertex.
const MIN_POINTS_FOR_HUBS: usize = 512;
const LEAF_SIZE: usize = 16;
const POINTS_PER_TASK: usize = 256;
const PAIRS_PER_TASK: usize = 1 << 19;

pub(crate) struct ClosePairs<'a> {
    points: Points<'a>,
    /// The largest scaled square that is kept.
    limit: f64,
    /// For each task, how many pairs it will find at most.
    counts: Vec<usize>,
}

enum Points<'a> {
    Plain(Cow<'a, Cloud>),
    Sorted(Tree),
}

impl<'a> ClosePairs<'a> {
    /// Counts the pairs up to a scaled square, but only estimates them if there are `too_many`.
    pub(crate) fn count(
        cloud: &'a Cloud,
        limit: f64,
        job: &Job,
        too_many: impl Fn(usize) -> bool + Sync,
    ) -> Result<Self, Error> {
        // Walking the tree is faster only where it prunes most pairs.
        let prunes = cloud.len() >= MIN_POINTS_FOR_TREE && cloud.fraction_within(limit) < 0.1;
        let points = if prunes {
            Points::Sorted(Tree::new(cloud, LEAF_SIZE))
        } else if cloud.dims > 3 && cloud.len() >= MIN_POINTS_FOR_HUBS {
            Points::Plain(Cow::Owned(cloud.central_first()))
        } else {
            Points::Plain(Cow::Borrowed(cloud))
        };
        let mut pairs = Self { points, limit, counts: vec![pair_count(cloud.len())] };
        if cloud.len() <= MAX_POINTS_UNCOUNTED {
            return Ok(pairs);
        }
        let (total, mut counts) = (AtomicUsize::new(0), vec![0; pairs.tasks().len()]);
        let count_task = |(task, stored): (Range<usize>, &mut usize)| {
            let mut count = 0;
            pairs.scan(
                task,
                #[inline(always)]
                |_, _, _, close| count += close.count_ones() as usize,
            );
            *stored = count;
            let is_over = too_many(total.fetch_add(count, Ordering::Relaxed) + count);
            match job.report(LISTING, 0, 1) {
                Ok(()) if !is_over => ControlFlow::Continue(()),
                outcome => ControlFlow::Break(outcome),
            }
        };
        pairs.tasks().zip(&mut counts).try_for_each(count_task).break_value().transpose()?;
        pairs.counts = counts;
        if too_many(pairs.len()) {
            // Where counting stopped depends on the threads, and says little about the total.
            let mut guess =
                (cloud.fraction_within(limit) * pair_count(cloud.len()) as f64) as usize;
            while !too_many(guess) {
                guess += guess / 8 + 1;
            }
            pairs.counts = vec![guess];
        }
        Ok(pairs)
    }

    /// The cloud, in the order by which the edges name its points.
    pub(crate) fn cloud(&self) -> &Cloud {
        match &self.points {
            Points::Plain(cloud) => cloud,
            Points::Sorted(tree) => &tree.cloud,
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.counts.iter().sum()
    }

    /// The pairs in order. Counting must have run to its end.
    pub(crate) fn filtration(&self, job: &Job) -> Result<Filtration, Error> {
        let mut edges = tabulate(self.len(), |_| Edge::START);
        let parts: Vec<_> = split_lengths(&mut edges, self.counts.iter().copied()).collect();
        let (cloud, listed) = (self.cloud(), AtomicUsize::new(0));
        self.tasks().zip(parts).try_for_each(|(task, part)| {
            let mut count = 0;
            self.scan(
                task,
                #[inline(always)]
                |a, first, squares, mut close| {
                    while close != 0 {
                        let offset = close.trailing_zeros();
                        let length = cloud.length(squares[offset as usize % CHUNK]);
                        part[count] = Edge { length, ends: [a as u32, first as u32 + offset] };
                        count += 1;
                        close &= close - 1;
                    }
                },
            );
            job.report(LISTING, listed.fetch_add(count, Ordering::Relaxed), self.len())
        })?;
        edges.truncate(listed.into_inner());
        // The sort then fits in the room given back, and a small call need not grow the heap.
        edges.shrink_to_fit();
        Ok(Filtration::new(cloud.len(), edges))
    }

    fn tasks(&self) -> impl IndexedParallelIterator<Item = Range<usize>> + use<> {
        let points = self.cloud().len();
        let step = match self.points {
            Points::Sorted(_) => POINTS_PER_TASK,
            Points::Plain(_) => (PAIRS_PER_TASK / points.max(1)).max(1),
        };
        let task = move |index: usize| index * step..points.min((index + 1) * step);
        (0..points.div_ceil(step)).into_par_iter().with_max_len(1).map(task)
    }

    /// Gives `take` each point of a task, the first of a chunk of points that may be close to it,
    /// their squares, and a bit for each that is later and close.
    #[inline(always)]
    fn scan(&self, task: Range<usize>, mut take: impl FnMut(usize, usize, &[f64; CHUNK], u32)) {
        let cloud = self.cloud();
        let mut scan_block = |points: Range<usize>, others: Range<usize>| {
            vectorised(
                #[inline(always)]
                || {
                    for a in points {
                        for first in (others.start.max(a + 1)..others.end).step_by(CHUNK) {
                            let (squares, mut close) = (cloud.squares(a, first), 0);
                            for (bit, &square) in squares.iter().enumerate() {
                                close |= u32::from(square <= self.limit) << bit;
                            }
                            take(
                                a,
                                first,
                                &squares,
                                close & (!0 >> (first + CHUNK).saturating_sub(others.end)),
                            );
                        }
                    }
                },
            );
        };
        let Points::Sorted(tree) = &self.points else { return scan_block(task, 0..cloud.len()) };
        let in_task =
            |_, node: &Node<0>| node.slots().start < task.end && task.start < node.slots().end;
        let _ = tree.index.search(in_task, |own, leaf| {
            let points = leaf.slots().start.max(task.start)..leaf.slots().end.min(task.end);
            let is_close = |index, node: &Node<0>| {
                node.slots().end > points.start && tree.square_between(own, index) <= self.limit
            };
            // Leaves that nearly follow each other are scanned as one run.
            let mut run = points.clone();
            let _ = tree.index.search(is_close, |_, other| {
                let others = other.slots();
                if others.start > run.end + CHUNK {
                    scan_block(points.clone(), std::mem::replace(&mut run, others.clone()));
                }
                run.end = others.end;
                ControlFlow::Continue(())
            });
            scan_block(points, run);
            ControlFlow::Continue(())
        });
    }
}
