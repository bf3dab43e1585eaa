//! Progress through the passes of one call.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use persist_topo_core::{Cancelled, Progress, Tracker};

use crate::Error;

/// Progress is reported in thousandths.
const STEPS: usize = 1000;

/// A part of a call, and the thousandths that it stands for.
pub(crate) struct Stage<'a> {
    tracker: &'a Tracker<'a>,
    steps: Range<usize>,
    done: AtomicUsize,
}

impl Stage<'_> {
    /// Runs a whole call, and reports its start and its end.
    pub(crate) fn track<T>(
        progress: &Progress,
        call: impl FnOnce(Stage) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let tracker = progress.start(STEPS);
        tracker.advance(0)?;
        let result = call(Stage { tracker: &tracker, steps: 0..STEPS, done: 0.into() })?;
        tracker.advance_to(STEPS)?;
        Ok(result)
    }

    /// Equal parts, to be run in order. Any may be skipped.
    pub(crate) fn split<const N: usize>(self) -> [Self; N] {
        let at = |part: usize| self.steps.start + self.steps.len() * part / N;
        std::array::from_fn(|part| Self { steps: at(part)..at(part + 1), done: 0.into(), ..self })
    }

    /// Reports `more` of the stage's `total` units as done, and lets the caller cancel.
    pub(crate) fn advance(&self, more: usize, total: usize) -> Result<(), Cancelled> {
        self.report(self.done.fetch_add(more, Relaxed) + more, total)
    }

    /// As [`advance`](Self::advance), given all the units that are done.
    pub(crate) fn report(&self, done: usize, total: usize) -> Result<(), Cancelled> {
        let share = done.min(total) as f64 / total.max(1) as f64;
        self.tracker.advance_to(self.steps.start + (share * self.steps.len() as f64) as usize)
    }
}
