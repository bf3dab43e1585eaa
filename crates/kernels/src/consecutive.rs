//! Pairs of consecutive values.

/// Each value with the next.
///
/// ```
/// assert!(persist_topo_kernels::consecutive(&[1, 2, 3]).eq([[1, 2], [2, 3]]));
/// ```
#[inline]
pub fn consecutive<T: Copy>(values: &[T]) -> impl Iterator<Item = [T; 2]> {
    values.windows(2).map(|pair| [pair[0], pair[1]])
}
