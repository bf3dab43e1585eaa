//! Messages and progress on standard error, and data on standard output.

use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::ops::ControlFlow;
use std::time::Duration;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use persist_topo::Error;
use persist_topo::topo_core::Progress;

/// Prints a message. Users' text in it cannot drive the terminal, and a closed pipe is ignored.
pub(crate) fn say(message: impl Display) {
    let text = message.to_string().replace(|c: char| c.is_control() && c != '\n', "\u{fffd}");
    let _ = writeln!(io::stderr(), "{text}");
}

/// Writes to standard output. A reader that stops early, as `head` does, is no error.
pub(crate) fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("standard output"),
    }
}

/// An error with its causes, and the option that answers it.
pub(crate) fn describe(error: anyhow::Error) -> String {
    let message = format!("{error:#}");
    let cause = (error.downcast::<Error>())
        .or_else(|error| error.downcast().map(Error::Io))
        .or_else(|error| error.downcast().map(Error::Svg))
        .or_else(|error| error.downcast().map(Error::Smlm));
    message + &cause.ok().and_then(|cause| cause.advice()).unwrap_or_default()
}

/// A line that shows work going on, on a terminal only. It is cleared when dropped.
pub(crate) struct Activity(ProgressBar);

impl Activity {
    pub(crate) fn new(task: &'static str) -> Self {
        let bar =
            ProgressBar::new_spinner().with_message(task).with_finish(ProgressFinish::AndClear);
        if !bar.is_hidden() {
            bar.set_style(style("{spinner} {msg} ({elapsed})"));
            bar.enable_steady_tick(Duration::from_millis(120));
        }
        Self(bar)
    }

    /// A callback that turns the line into a bar with the time left.
    pub(crate) fn progress(&self) -> Progress {
        if self.0.is_hidden() {
            return Progress::default();
        }
        let bar = self.0.clone();
        Progress::new(move |done, total| {
            if bar.length() != Some(total as u64) {
                bar.set_length(total as u64);
                bar.reset_eta();
                bar.set_style(style("{msg} {wide_bar} {percent}%, {eta} left"));
            }
            bar.set_position(done as u64);
            ControlFlow::Continue(())
        })
    }
}

impl Drop for Activity {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar())
}
