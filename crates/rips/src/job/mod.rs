//! What every stage of one run shares: its parameters, progress and memory model.

mod memory;
mod run;

pub(crate) use self::memory::{MAX_EDGES, dense_bytes, planar_bytes};
pub(crate) use self::run::{Job, LISTING, Meter, STEPS, SWEEPING};
