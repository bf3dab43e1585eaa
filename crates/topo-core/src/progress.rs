use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

type Callback = dyn Fn(usize, usize) -> ControlFlow<()> + Send + Sync;

/// A callback that follows a long call and can cancel it. The default does nothing.
///
/// ```
/// use std::ops::ControlFlow;
/// use persist_topo::topo_core::Progress;
///
/// let stop_half_way = Progress::new(|done, total| {
///     if 2 * done < total { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
/// });
/// let tracker = stop_half_way.start(10);
/// assert!(tracker.advance(4).is_ok());
/// assert!(tracker.advance(1).is_err());
/// ```
#[derive(Clone, Default)]
pub struct Progress(Option<Arc<Callback>>);

impl Progress {
    /// Calls `callback(done, total)` from worker threads as work ends. `Break` cancels the call.
    pub fn new(callback: impl Fn(usize, usize) -> ControlFlow<()> + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(callback)))
    }

    /// Starts counting a job of `total` units.
    pub fn start(&self, total: usize) -> Tracker<'_> {
        Tracker { counter: self.0.as_ref().map(|callback| (callback, Arc::default())), total }
    }
}

impl fmt::Debug for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Progress").finish_non_exhaustive()
    }
}

/// Counts one job's work across threads.
pub struct Tracker<'a> {
    /// The callback and the units done. Without a callback nothing is counted.
    counter: Option<(&'a Arc<Callback>, Arc<AtomicUsize>)>,
    total: usize,
}

impl Tracker<'_> {
    /// Reports `units` more of work done. With 0 it only asks whether to go on.
    ///
    /// # Errors
    /// If the callback asks to stop.
    pub fn advance(&self, units: usize) -> Result<(), Cancelled> {
        self.report(|done| done.fetch_add(units, Ordering::Relaxed) + units)
    }

    /// Reports that at least `units` are done in all. The count never falls.
    ///
    /// # Errors
    /// If the callback asks to stop.
    pub fn advance_to(&self, units: usize) -> Result<(), Cancelled> {
        self.report(|done| done.fetch_max(units, Ordering::Relaxed).max(units))
    }

    /// A callback for a long call within this job. It can cancel that call, whose own progress
    /// does not count.
    ///
    /// ```
    /// use std::ops::ControlFlow;
    /// use persist_topo::topo_core::Progress;
    ///
    /// let outer = Progress::new(|done, total| {
    ///     if (done, total) == (1, 2) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    /// });
    /// let tracker = outer.start(2);
    /// let inner = tracker.nested();
    /// assert!(inner.start(2).advance(1).is_ok());
    /// assert!(tracker.advance(1).is_err() && inner.start(9).advance(5).is_err());
    /// ```
    pub fn nested(&self) -> Progress {
        let Some((callback, done)) = &self.counter else { return Progress::default() };
        let (callback, done, total) = (Arc::clone(callback), Arc::clone(done), self.total);
        Progress::new(move |_, _| callback(done.load(Ordering::Relaxed), total))
    }

    fn report(&self, update: impl FnOnce(&AtomicUsize) -> usize) -> Result<(), Cancelled> {
        let Some((callback, done)) = &self.counter else { return Ok(()) };
        callback(update(done), self.total).continue_value().ok_or(Cancelled)
    }
}

impl fmt::Debug for Tracker<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tracker").field("total", &self.total).finish_non_exhaustive()
    }
}

/// The progress callback asked to stop.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("cancelled by the caller")]
pub struct Cancelled;
