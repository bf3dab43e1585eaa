//! Long work without the GIL, while the calling thread shows progress and watches for Ctrl-C.

use std::ops::ControlFlow;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use persist_topo::topo_core::Progress;
use persist_topo::{Error, io};
use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

const TICK: Duration = Duration::from_millis(50);

/// `_calls.Run`.
#[derive(FromPyObject)]
pub(crate) struct Run {
    /// With 0, one for each core.
    threads: usize,
    pub(crate) seed: u64,
    tick: Py<PyAny>,
}

#[derive(Default)]
struct State {
    done: AtomicUsize,
    total: AtomicUsize,
    is_cancelled: AtomicBool,
}

impl Run {
    pub(crate) fn call<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(Progress) -> persist_topo::Result<T> + Send,
    ) -> PyResult<T> {
        let state = Arc::new(State::default());
        let shared = Arc::clone(&state);
        let progress = Progress::new(move |done, total| {
            shared.done.store(done, Relaxed);
            shared.total.store(total, Relaxed);
            match shared.is_cancelled.load(Relaxed) {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            }
        });
        let (sender, receiver) = mpsc::channel();
        let supervise = move |pool: &ThreadPool| {
            // The scope waits for the work, and passes on any panic of it.
            pool.in_place_scope(|scope| {
                scope.spawn(move |_| drop(sender.send(work(progress))));
                loop {
                    match receiver.recv_timeout(TICK) {
                        Err(mpsc::RecvTimeoutError::Timeout) => self.tick(&state)?,
                        ended => return ended.map_err(|e| PyOSError::new_err(e.to_string())),
                    }
                }
            })
        };
        py.detach(|| with_pool(self.threads, supervise))?.map_err(exception)
    }

    /// Cancels the work if a signal's handler or the callback raises an exception.
    fn tick(&self, state: &State) -> PyResult<()> {
        let counts = (state.done.load(Relaxed), state.total.load(Relaxed));
        Python::attach(|py| py.check_signals().and_then(|()| self.tick.call1(py, counts).map(drop)))
            .inspect_err(|_| state.is_cancelled.store(true, Relaxed))
    }
}

/// The global pool would have no threads in a process that `multiprocessing` forked. These end with
/// the call, so that the next call's inherit the memory that the allocator keeps for them.
fn with_pool<T>(threads: usize, work: impl FnOnce(&ThreadPool) -> PyResult<T>) -> PyResult<T> {
    let mut workers = Vec::new();
    let pool = ThreadPoolBuilder::new().num_threads(threads).spawn_handler(|worker| {
        std::thread::Builder::new().spawn(|| worker.run()).map(|handle| workers.push(handle))
    });
    let outcome = match pool.build() {
        Ok(pool) => work(&pool),
        Err(cause) => Err(PyOSError::new_err(format!("the threads could not start: {cause}"))),
    };
    workers.into_iter().for_each(|worker| drop(worker.join()));
    outcome
}

fn exception(error: Error) -> PyErr {
    let message = format!("{error}{}", error.advice().unwrap_or_default());
    match error {
        Error::Io(io::Error::Io { cause, .. }) => std::io::Error::new(cause.kind(), message).into(),
        _ => PyValueError::new_err(message),
    }
}
