//! Refuses a file that is within every limit but too large for the memory allowed.

use std::path::Path;

use persist_topo_kernels::memory::has_room;

use crate::error::{Error, Result};

/// What a reader that cannot know its need leaves free between checks.
pub(crate) const HEADROOM: usize = 256 << 20;

/// Checks that reading a file may take this many more bytes.
pub(crate) fn check_memory(path: &Path, bytes: usize) -> Result<()> {
    let problem = "the file is too large for the memory allowed";
    if has_room(bytes) { Ok(()) } else { Err(Error::invalid(path, problem)) }
}
