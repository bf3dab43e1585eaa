//! Zstandard, as hdf5plugin and the HDF Group's filter write it: each chunk is one frame.

use std::io::Read;

pub(super) const FILTER_ID: u16 = 32015;

/// Inflates a chunk, or gives `None` if it is damaged or would be longer than `limit`.
pub(super) fn inflate(input: &[u8], limit: usize) -> Option<Vec<u8>> {
    let decoder = ::zstd::Decoder::with_buffer(input).ok()?.single_frame();
    let mut output = Vec::new();
    (decoder.take(limit as u64 + 1).read_to_end(&mut output).ok()? <= limit).then_some(output)
}
