//! What every stage of one run shares: its parameters, memory budget and progress.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use persist_topo_core::Tracker;

use crate::Error;

/// Progress is reported in thousandths, as the number of edges is not known at the start.
pub(crate) const STEPS: usize = 1000;
/// The thousandths spent on listing edges.
pub(crate) const LISTING: Range<usize> = 0..200;
/// The thousandths spent on homology.
pub(crate) const SWEEPING: Range<usize> = 200..STEPS;

/// Smaller needs are not worth a system call to confirm.
const PROBED_BYTES: usize = 32 << 20;

pub(crate) struct Job<'a> {
    pub points: usize,
    pub max_dim: usize,
    /// The longest edge kept: `f64::MAX` without a cap, as an infinite distance is no edge.
    pub cap: f64,
    pub cycles: bool,
    pub memory_limit: usize,
    pub tracker: Tracker<'a>,
    pub reported: AtomicUsize,
}

impl Job<'_> {
    /// Checks that the run may hold `needed` bytes, of which it has yet to allocate `more`.
    pub(crate) fn afford(&self, needed: usize, more: usize) -> Result<(), Error> {
        let (points, limit) = (self.points, self.memory_limit);
        if needed > limit {
            return Err(Error::MemoryLimit { points, needed, limit });
        }
        if more < PROBED_BYTES {
            return Ok(());
        }
        // Untouched pages cost nothing. `black_box` keeps the request from being optimised away.
        let mut probe = Vec::<u8>::new();
        let granted = probe.try_reserve_exact(more);
        std::hint::black_box(&mut probe);
        granted.map_err(|_| Error::OutOfMemory { points, needed })
    }

    /// Reports that `done` of a stage's `total` units are done, and lets the caller cancel.
    pub(crate) fn report(
        &self,
        stage: Range<usize>,
        done: usize,
        total: usize,
    ) -> Result<(), Error> {
        let share = done as f64 / total.max(1) as f64;
        let now = stage.start + (share * stage.len() as f64) as usize;
        let before = self.reported.fetch_max(now, Ordering::Relaxed);
        Ok(self.tracker.advance(now.saturating_sub(before))?)
    }

    pub(crate) fn finish(&self) -> Result<(), Error> {
        self.report(SWEEPING, 1, 1)
    }
}
