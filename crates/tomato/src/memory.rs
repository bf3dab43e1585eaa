//! Room for large arrays.

/// An empty vector. On Linux a large one asks for huge pages: arrays past the cache are read out of
/// order, and would otherwise spend much of their time on page faults and address translation.
pub(crate) fn with_capacity<T>(len: usize) -> Vec<T> {
    let values = Vec::<T>::with_capacity(len);
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        // From this size glibc gives a block its own mapping, so the advice ends with the block
        // and does not linger in the caller's heap.
        const LEAST: usize = 32 << 20;
        let (start, bytes) = (values.as_ptr().cast::<u8>().cast_mut(), len * size_of::<T>());
        if bytes >= LEAST {
            let skipped = start.align_offset(HUGE_PAGE);
            let whole = (bytes - skipped) / HUGE_PAGE * HUGE_PAGE;
            // SAFETY: the range lies within the vector's allocation, and this advice changes no
            // contents. If the system declines it, the pages are ordinary ones.
            unsafe { libc::madvise(start.add(skipped).cast(), whole, libc::MADV_HUGEPAGE) };
        }
    }
    values
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_large_array_holds_its_values() {
        let values = crate::parallel::tabulate(5_000_000, |i| i as u64);
        assert!(values.into_iter().eq(0..5_000_000));
    }
}
