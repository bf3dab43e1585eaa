//! What every stage of one run shares: its parameters, memory budget and progress.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use persist_topo_core::Tracker;
use persist_topo_kernels::memory::has_room;

use crate::{Algorithm, Error};

/// Progress is reported in thousandths, as the number of edges is not known at the start.
pub(crate) const STEPS: usize = 1000;
/// The thousandths spent on listing edges.
pub(crate) const LISTING: Range<usize> = 0..200;
/// The thousandths spent on homology.
pub(crate) const SWEEPING: Range<usize> = 200..STEPS;

pub(crate) struct Job<'a> {
    pub points: usize,
    pub max_dim: usize,
    /// The longest edge kept: `f64::MAX` without a cap, as an infinite distance is no edge.
    pub cap: f64,
    pub cycles: bool,
    pub algorithm: Algorithm,
    pub memory_limit: usize,
    pub meter: Meter<'a>,
}

pub(crate) enum Meter<'a> {
    /// The tracker, and the thousandths reported to it.
    Whole(Tracker<'a>, AtomicUsize),
    /// One of many runs in a job. It can be cancelled, but does not count as progress.
    PartOf(&'a Job<'a>),
}

impl Job<'_> {
    pub(crate) fn part(&self) -> Job<'_> {
        Job { meter: Meter::PartOf(self), ..*self }
    }

    /// Checks that the run may hold `needed` bytes, of which it has yet to allocate `more`.
    pub(crate) fn afford(&self, needed: usize, more: usize) -> Result<(), Error> {
        let (points, limit) = (self.points, self.memory_limit);
        if needed > limit {
            return Err(Error::MemoryLimit { points, needed, limit });
        }
        has_room(more).then_some(()).ok_or(Error::OutOfMemory { points, needed })
    }

    /// Reports that `done` of a stage's `total` units are done, and lets the caller cancel.
    pub(crate) fn report(
        &self,
        stage: Range<usize>,
        done: usize,
        total: usize,
    ) -> Result<(), Error> {
        let (tracker, reported) = match &self.meter {
            Meter::Whole(tracker, reported) => (tracker, reported),
            Meter::PartOf(whole) => return whole.report(LISTING, 0, 1),
        };
        let share = done as f64 / total.max(1) as f64;
        let now = stage.start + (share * stage.len() as f64) as usize;
        let before = reported.fetch_max(now, Ordering::Relaxed);
        Ok(tracker.advance(now.saturating_sub(before))?)
    }

    pub(crate) fn finish(&self) -> Result<(), Error> {
        self.report(SWEEPING, 1, 1)
    }
}
