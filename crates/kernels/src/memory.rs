//! Large arrays, which threads fill together, as first touching them costs more than most loops.

use rayon::prelude::*;

/// Fewer values are not worth waking a thread for.
const MIN_PARALLEL_LEN: usize = 1 << 16;
/// From this many bytes glibc gives a block its own mapping.
const OWN_MAPPING: usize = 32 << 20;

/// An empty vector. On Linux a large one asks for huge pages: arrays past the cache are read out of
/// order, and would otherwise spend much of their time on page faults and address translation.
#[inline]
#[allow(unsafe_code, reason = "the standard library has no call that asks for huge pages")]
pub fn with_capacity<T>(len: usize) -> Vec<T> {
    let values = Vec::<T>::with_capacity(len);
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let (start, bytes) = (values.as_ptr().cast::<u8>().cast_mut(), len * size_of::<T>());
        // The advice then ends with the block, and does not linger in the caller's heap.
        if bytes >= OWN_MAPPING {
            let skipped = start.align_offset(HUGE_PAGE);
            let whole = (bytes - skipped) / HUGE_PAGE * HUGE_PAGE;
            // SAFETY: the range lies within the vector's allocation, and this advice changes no
            // contents. If the system declines it, the pages are ordinary ones.
            unsafe { libc::madvise(start.add(skipped).cast(), whole, libc::MADV_HUGEPAGE) };
        }
    }
    values
}

/// Whether the system would grant this many more bytes, within any limit of the process's
/// container or job. Small needs are not worth asking about.
///
/// ```
/// use persist_topo_kernels::memory::has_room;
///
/// assert!(has_room(1) && !has_room(usize::MAX));
/// ```
#[inline]
pub fn has_room(bytes: usize) -> bool {
    bytes < OWN_MAPPING || is_within_cgroup(bytes) && is_granted(bytes)
}

#[cfg(target_os = "linux")]
fn is_within_cgroup(bytes: usize) -> bool {
    crate::cgroup::free_bytes().is_none_or(|free| bytes as u64 <= free)
}

#[cfg(not(target_os = "linux"))]
fn is_within_cgroup(_: usize) -> bool {
    true
}

fn is_granted(bytes: usize) -> bool {
    // Untouched pages cost nothing. `black_box` keeps the request from being optimised away.
    let mut probe = Vec::<u8>::new();
    let is_granted = probe.try_reserve_exact(bytes).is_ok();
    std::hint::black_box(&mut probe);
    is_granted
}

/// Appends `value(0)`, `value(1)` and so on.
#[inline]
pub fn extend<T: Send>(values: &mut Vec<T>, len: usize, value: impl Fn(usize) -> T + Sync + Send) {
    if len < MIN_PARALLEL_LEN {
        values.extend((0..len).map(value));
    } else {
        values.par_extend((0..len).into_par_iter().with_min_len(MIN_PARALLEL_LEN / 8).map(value));
    }
}

/// `value(0)`, `value(1)` and so on.
///
/// ```
/// let values = persist_topo_kernels::memory::tabulate(5_000_000, |index| index as u64);
/// assert!(values.into_iter().eq(0..5_000_000));
/// ```
#[inline]
pub fn tabulate<T: Send>(len: usize, value: impl Fn(usize) -> T + Sync + Send) -> Vec<T> {
    let mut values = with_capacity(len);
    extend(&mut values, len, value);
    values
}

/// Whether no value is NaN or infinite.
///
/// ```
/// use persist_topo_kernels::memory::all_finite;
///
/// assert!(all_finite(&[0.0, f64::MAX]) && !all_finite(&[0.0, f64::NAN]));
/// ```
pub fn all_finite(values: &[f64]) -> bool {
    let finite = |values: &[f64]| values.iter().fold(true, |all, v| all & v.is_finite());
    values.par_chunks(MIN_PARALLEL_LEN).all(finite)
}
