use crate::Norm;

/// The mean and sample standard deviation of some numbers.
///
/// ```
/// use persist_topo::topo_core::MeanSd;
///
/// let summary = MeanSd::of([1.0, 2.0, 3.0]).unwrap();
/// assert_eq!((summary.mean, summary.sd), (2.0, Some(1.0)));
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct MeanSd {
    /// How many numbers there are.
    pub count: usize,
    /// Their mean.
    pub mean: f64,
    /// Their standard deviation, dividing by `count - 1`; none for one number.
    pub sd: Option<f64>,
}

impl MeanSd {
    /// Summarises `values`, or gives `None` if there are none.
    pub fn of<I: IntoIterator<Item = f64, IntoIter: Clone>>(values: I) -> Option<Self> {
        let values = values.into_iter();
        // Offsets from the first value keep equal values at a deviation of exactly 0.
        let first = values.clone().next()?;
        let (count, sum) = values.clone().fold((0, 0.0), |(n, sum), v| (n + 1, sum + (v - first)));
        let mean = first + sum / count as f64;
        let offsets = values.map(|v| (v - mean).abs());
        let squares: f64 = offsets.clone().map(|offset| offset * offset).sum();
        let sd = (count > 1).then(|| match (count - 1) as f64 {
            degrees if squares.is_normal() || squares.is_nan() => (squares / degrees).sqrt(),
            // The squares overflowed or vanished.
            degrees => Norm::default().of(offsets) / degrees.sqrt(),
        });
        Some(Self { count, mean, sd })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn deviations_hold_at_any_scale() {
        for scale in [0.0, 1e-300, 1e300] {
            let sd = super::MeanSd::of([0.0, scale, 2.0 * scale]).unwrap().sd.unwrap();
            assert!((sd - scale).abs() <= 1e-15 * scale, "{sd}");
        }
    }
}
