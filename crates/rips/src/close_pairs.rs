//! The pairs of a large cloud that lie within the cap, found without trying all pairs.

use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use crate::Error;
use crate::filtration::Edge;
use crate::job::{Job, LISTING};
use crate::simd::vectorised;
use crate::tree::{LEAF, Tree, gap};

const LEAVES_PER_TASK: usize = 64;

pub(crate) struct ClosePairs {
    pub tree: Tree,
    leaves: Vec<(usize, Range<usize>)>,
    /// The largest scaled square within the cap.
    limit: f64,
    /// The pairs that each task will find.
    counts: Vec<usize>,
}

impl ClosePairs {
    /// Counts the pairs, but gives up once there are `too_many`.
    pub(crate) fn count(
        tree: Tree,
        job: &Job,
        too_many: impl Fn(usize) -> bool + Sync,
    ) -> Result<Self, Error> {
        let (leaves, limit) = (tree.leaves(), tree.cloud.largest_square_within(job.cap));
        let mut pairs = Self { tree, leaves, limit, counts: Vec::new() };
        let total = AtomicUsize::new(0);
        let count_task = |leaves: &[(usize, Range<usize>)]| {
            let mut count = 0;
            for leaf in leaves.iter().take_while(|_| !too_many(total.load(Ordering::Relaxed))) {
                let before = count;
                pairs.scan(
                    leaf,
                    #[inline(always)]
                    |_, _, squares| {
                        count += squares.iter().filter(|&&square| square <= limit).count();
                    },
                );
                total.fetch_add(count - before, Ordering::Relaxed);
            }
            job.report(LISTING, 0, 1).map(|()| count)
        };
        pairs.counts =
            pairs.leaves.par_chunks(LEAVES_PER_TASK).map(count_task).collect::<Result<_, _>>()?;
        Ok(pairs)
    }

    pub(crate) fn len(&self) -> usize {
        self.counts.iter().sum()
    }

    /// The pairs, unsorted. Counting must have run to its end.
    pub(crate) fn list(&self, job: &Job) -> Result<Vec<Edge>, Error> {
        let mut edges = Edge::blanks(self.len());
        let mut rest = &mut edges[..];
        let parts: Vec<_> =
            self.counts.iter().filter_map(|&count| rest.split_off_mut(..count)).collect();
        let done = AtomicUsize::new(0);
        self.leaves.par_chunks(LEAVES_PER_TASK).zip(parts).try_for_each(|(leaves, part)| {
            let mut count = 0;
            for leaf in leaves {
                self.scan(
                    leaf,
                    #[inline(always)]
                    |a, first, squares| {
                        for (b, &square) in (first as u32..).zip(squares) {
                            // Writing every pair and counting only the close ones avoids a branch.
                            let Some(edge) = part.get_mut(count) else { return };
                            *edge = Edge { length: square, ends: [a as u32, b] };
                            count += usize::from(square <= self.limit);
                        }
                    },
                );
            }
            part.iter_mut().for_each(|edge| edge.length = self.tree.cloud.length(edge.length));
            job.report(LISTING, done.fetch_add(1, Ordering::Relaxed), self.counts.len())
        })?;
        Ok(edges)
    }

    /// Gives `take` each point of a leaf with the first of a run of later points that may be
    /// close, and the squares of the distances to them.
    #[inline(always)]
    fn scan(
        &self,
        (leaf, points): &(usize, Range<usize>),
        mut take: impl FnMut(usize, usize, &[f64]),
    ) {
        let own = self.tree.bounds(*leaf);
        let is_close = |bounds: &[[f64; 2]], others: &Range<usize>| {
            let gaps = own.iter().zip(bounds).map(|(&a, &b)| gap(a, b));
            others.end > points.start && gaps.map(|gap| gap * gap).sum::<f64>() <= self.limit
        };
        let mut runs: Vec<Range<usize>> = Vec::with_capacity(32);
        let _ = self.tree.search(is_close, |others| {
            match runs.last_mut() {
                Some(run) if run.end == others.start && run.len() <= 7 * LEAF => {
                    run.end = others.end
                }
                _ => runs.push(others),
            }
            ControlFlow::Continue(())
        });
        vectorised(
            #[inline(always)]
            || {
                let mut squares = [0.0; 8 * LEAF];
                for run in runs {
                    for a in points.clone() {
                        let first = run.start.max(a + 1);
                        let squares = &mut squares[..run.end - first];
                        self.tree.cloud.squares(a, first, squares);
                        take(a, first, squares);
                    }
                }
            },
        );
    }
}
