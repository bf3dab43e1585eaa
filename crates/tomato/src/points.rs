//! Checked access to the caller's coordinates.

use std::borrow::Cow;

use ndarray::ArrayView2;
use num_traits::ToPrimitive;
use persist_topo_core::{Detections, Error, points_to_f64};
use rayon::prelude::*;

use crate::GRAIN;
use crate::order::tabulate;

/// Finite coordinates in row-major order, borrowed where the caller's already are.
pub(crate) struct Points<'a> {
    values: Cow<'a, [f64]>,
    len: usize,
    dims: usize,
}

impl<'a> Points<'a> {
    pub(crate) fn new(points: ArrayView2<'a, f64>) -> Result<Self, Error> {
        Self::checked(points, || points.to_slice().map(Cow::Borrowed))
    }

    pub(crate) fn convert<T: ToPrimitive + Sync>(points: ArrayView2<'_, T>) -> Result<Self, Error> {
        Self::checked(points, || {
            let values = points.as_slice()?;
            Some(tabulate(values.len(), |i| values[i].to_f64().unwrap_or(f64::NAN)).into())
        })
    }

    /// Takes the values of a row-major array from `in_order`. Any other layout, and the search for
    /// a coordinate that is not finite, go through the general conversion.
    fn checked<T: ToPrimitive>(
        points: ArrayView2<'_, T>,
        in_order: impl FnOnce() -> Option<Cow<'a, [f64]>>,
    ) -> Result<Self, Error> {
        let (len, dims) = points.dim();
        Error::check_limit("points", len, Detections::LIMIT)?;
        let finite = |values: &[f64]| values.iter().fold(true, |all, v| all & v.is_finite());
        let values = match in_order() {
            Some(values) if values.par_chunks(16 * GRAIN).all(finite) => values,
            _ => points_to_f64(points)?.into_raw_vec_and_offset().0.into(),
        };
        Ok(Self { values, len, dims })
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn dims(&self) -> usize {
        self.dims
    }

    #[inline]
    pub(crate) fn row(&self, row: usize) -> &[f64] {
        &self.values[row * self.dims..][..self.dims]
    }

    /// The least and greatest coordinate on one axis.
    pub(crate) fn span(&self, axis: usize) -> (f64, f64) {
        let column = self.values.iter().skip(axis).step_by(self.dims);
        column.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), &v| (low.min(v), high.max(v)))
    }

    /// The largest absolute coordinate.
    pub(crate) fn magnitude(&self) -> f64 {
        self.values.iter().fold(0.0, |largest, v| v.abs().max(largest))
    }

    /// A factor that leaves squared distances the most room on either side.
    pub(crate) fn roomy_scale(&self) -> f64 {
        power_of_two_scale(self.magnitude(), 480)
    }

    /// The squared distance between two rows, once multiplied by `scale`.
    #[inline]
    pub(crate) fn distance2(&self, a: usize, b: usize, scale: f64) -> f64 {
        let differences = self.row(a).iter().zip(self.row(b)).map(|(a, b)| a * scale - b * scale);
        differences.map(|d| d * d).sum()
    }
}

/// The power of two that takes `value` near `2^exponent`. Multiplying by it rounds nothing.
pub(crate) fn power_of_two_scale(value: f64, exponent: i32) -> f64 {
    if value == 0.0 {
        return 1.0;
    }
    2f64.powi((f64::from(exponent) - value.log2().floor()).clamp(-1000.0, 1000.0) as i32)
}
