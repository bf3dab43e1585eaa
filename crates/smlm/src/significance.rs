//! Tests for a difference between means.

use persist_topo_core::MeanSd;
use statrs::function::beta::checked_beta_reg;

/// The outcome of a test that assumes equal variances.
///
/// ```
/// use persist_topo::topo_core::MeanSd;
/// use persist_topo::smlm::Test;
///
/// let [a, b] = [[1.0, 3.0], [5.0, 7.0]].map(|values| MeanSd::of(values).unwrap());
/// let test = Test::student(a, b).unwrap();
/// assert!((test.statistic + 8f64.sqrt()).abs() < 1e-12);
/// assert!((test.p_value - (1.0 - 0.8f64.sqrt())).abs() < 1e-12);
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Test {
    /// Student's t, or the analysis of variance's F.
    pub statistic: f64,
    /// The degrees of freedom within groups.
    pub freedom: usize,
    /// The p-value; two-sided for t.
    pub p_value: f64,
}

impl Test {
    /// One-way analysis of variance. It is `None` with fewer than two groups, or if no group varies.
    pub fn anova(groups: &[MeanSd]) -> Option<Self> {
        let total: usize = groups.iter().map(|group| group.count).sum();
        let (between, within) = (groups.len().checked_sub(1)?, total.checked_sub(groups.len())?);
        // In units of the largest deviation, squares neither overflow nor underflow.
        let unit = groups.iter().filter_map(|group| group.sd).fold(0.0, f64::max);
        if between == 0 || within == 0 || unit == 0.0 {
            return None;
        }
        let sum = |term: &dyn Fn(&MeanSd, f64) -> f64| -> f64 {
            groups.iter().map(|group| term(group, group.count as f64)).sum()
        };
        let offset = |group: &MeanSd| (group.mean - groups[0].mean) / unit;
        let grand = sum(&|group, n| n * offset(group)) / total as f64;
        let explained = sum(&|group, n| n * (offset(group) - grand).powi(2));
        let residual = sum(&|group, n| (n - 1.0) * (group.sd.unwrap_or(0.0) / unit).powi(2));
        Self::of_squares([explained, residual], [between, within])
    }

    /// Student's two-sample t-test, whose statistic is positive if `a` has the greater mean.
    pub fn student(a: MeanSd, b: MeanSd) -> Option<Self> {
        Some(Self::anova(&[a, b])?.signed(a.mean - b.mean))
    }

    /// The F-test of two sums of squares with these degrees of freedom.
    pub(crate) fn of_squares([explained, residual]: [f64; 2], freedom: [usize; 2]) -> Option<Self> {
        let [d1, d2] = freedom.map(|degrees| degrees as f64);
        let p_value =
            checked_beta_reg(d2 / 2.0, d1 / 2.0, residual / (residual + explained)).ok()?;
        Some(Self { statistic: (explained / d1) / (residual / d2), freedom: freedom[1], p_value })
    }

    /// With one degree of freedom between groups, F is the square of t.
    pub(crate) fn signed(self, difference: f64) -> Self {
        Self { statistic: self.statistic.sqrt().copysign(difference), ..self }
    }
}
