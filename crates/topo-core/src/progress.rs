use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

type Callback = dyn Fn(usize, usize) -> ControlFlow<()> + Send + Sync;

/// A callback that follows a long call and can cancel it. The default does nothing.
///
/// ```
/// use std::ops::ControlFlow;
/// use persist_topo_core::Progress;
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
        Tracker { callback: self.0.as_deref(), done: AtomicUsize::new(0), total }
    }
}

impl fmt::Debug for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Progress").finish_non_exhaustive()
    }
}

/// Counts one job's work across threads.
pub struct Tracker<'a> {
    callback: Option<&'a Callback>,
    done: AtomicUsize,
    total: usize,
}

impl Tracker<'_> {
    /// Reports `units` more of work done.
    pub fn advance(&self, units: usize) -> Result<(), Cancelled> {
        let Some(callback) = self.callback else { return Ok(()) };
        let done = self.done.fetch_add(units, Ordering::Relaxed) + units;
        callback(done, self.total).continue_value().ok_or(Cancelled)
    }
}

/// The progress callback asked to stop.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("cancelled by the caller")]
pub struct Cancelled;
