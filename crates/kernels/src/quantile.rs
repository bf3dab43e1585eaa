//! Order statistics in linear time. They reorder the values, and give 0 if there are none.

/// The value whose rank is nearest to this share, from 0 to 1, of the way from least to greatest.
/// Of two equally near ranks it takes the upper.
///
/// ```
/// use persist_topo_kernels::quantile;
///
/// let mut values = [4.0, 1.0, 3.0, 2.0];
/// assert_eq!([0.0, 0.4, 0.5, 1.0].map(|share| quantile(&mut values, share)), [1.0, 2.0, 3.0, 4.0]);
/// assert_eq!(quantile(&mut [], 0.5), 0.0);
/// ```
pub fn quantile(values: &mut [f64], share: f64) -> f64 {
    let Some(last) = values.len().checked_sub(1) else { return 0.0 };
    *values.select_nth_unstable_by((share * last as f64).round() as usize, f64::total_cmp).1
}

/// The middle value, or the mean of the two middle ones.
///
/// ```
/// use persist_topo_kernels::median;
///
/// assert_eq!((median(&mut [4.0, 1.0, 3.0, 2.0]), median(&mut [9.0, 1.0, 2.0])), (2.5, 2.0));
/// ```
pub fn median(values: &mut [f64]) -> f64 {
    let upper = quantile(values, 0.5);
    // Selection has left the lower half in front.
    let lower = values[..values.len().div_ceil(2)].iter().copied().max_by(f64::total_cmp);
    lower.map_or(upper, |lower| lower.midpoint(upper))
}
