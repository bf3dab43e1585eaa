//! One run's parameters and progress.

use std::ops::Range;

use persist_topo_core::Tracker;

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
    Whole(Tracker<'a>),
    /// One of many runs in a job. It can be cancelled, but does not count as progress.
    PartOf(&'a Job<'a>),
}

impl Job<'_> {
    pub(crate) fn part(&self) -> Job<'_> {
        Job { meter: Meter::PartOf(self), ..*self }
    }

    /// Reports that `done` of a stage's `total` units are done, and lets the caller cancel.
    pub(crate) fn report(
        &self,
        stage: Range<usize>,
        done: usize,
        total: usize,
    ) -> Result<(), Error> {
        let tracker = match &self.meter {
            Meter::Whole(tracker) => tracker,
            Meter::PartOf(whole) => return whole.report(LISTING, 0, 1),
        };
        let share = done as f64 / total.max(1) as f64;
        Ok(tracker.advance_to(stage.start + (share * stage.len() as f64) as usize)?)
    }

    pub(crate) fn finish(&self) -> Result<(), Error> {
        self.report(SWEEPING, 1, 1)
    }
}
