//! The false discovery rate.

pub(crate) const DEFAULT_FDR: f64 = 0.05;

/// Benjamini and Hochberg's (1995) adjusted p-values.
pub(crate) fn q_values(p_values: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..p_values.len()).collect();
    order.sort_unstable_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
    let (mut q_values, mut min) = (vec![1.0; p_values.len()], 1.0);
    for (rank, &at) in order.iter().enumerate().rev() {
        min = f64::min(min, p_values[at] * p_values.len() as f64 / (rank + 1) as f64);
        q_values[at] = min;
    }
    q_values
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    #[test]
    fn q_values_are_the_running_minimum() {
        let q = q_values(&[0.04, 0.01, 0.9, 0.03]);
        assert_relative_eq!(q[..], [0.16 / 3.0, 0.04, 0.9, 0.16 / 3.0][..]);
    }
}
