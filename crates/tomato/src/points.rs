//! Checked access to the caller's coordinates.

use std::borrow::Cow;

use ndarray::ArrayView2;
use num_traits::ToPrimitive;
use persist_topo_core::{Detections, Error as Input, points_to_f64};
use persist_topo_kernels::memory::all_finite;
use persist_topo_kernels::power_of_two_scale;
use rayon::prelude::*;

use crate::parallel::tabulate;
use crate::{Error, GRAIN};

/// Finite coordinates in row-major order, borrowed where the caller's already are.
pub(crate) struct Points<'a> {
    values: Cow<'a, [f64]>,
    len: usize,
    dims: usize,
}

impl<'a> Points<'a> {
    pub(crate) fn new<T: ToPrimitive + Sync + 'static>(
        points: ArrayView2<'a, T>,
    ) -> Result<Self, Error> {
        let (len, dims) = points.dim();
        Input::check_limit("points", len, Detections::LIMIT)?;
        // Room for a copy, which is made here or by a tree.
        Error::check_memory(len, points.len().saturating_mul(size_of::<f64>()))?;

        let values = match points.to_slice().map(as_f64) {
            Some(values) if all_finite(&values) => values,
            // The general conversion takes any layout, and names a coordinate that is not finite.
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

    /// The size of a copy.
    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&*self.values)
    }

    #[inline]
    pub(crate) fn row(&self, row: usize) -> &[f64] {
        &self.values[row * self.dims..][..self.dims]
    }

    /// The least and greatest coordinate on one axis.
    pub(crate) fn span(&self, axis: usize) -> (f64, f64) {
        let values = self.values.par_chunks(self.dims).with_min_len(GRAIN).map(|at| at[axis]);
        let nothing = || (f64::INFINITY, f64::NEG_INFINITY);
        values.map(|v| (v, v)).reduce(nothing, |a, b| (a.0.min(b.0), a.1.max(b.1)))
    }

    /// The largest absolute coordinate.
    pub(crate) fn magnitude(&self) -> f64 {
        let largest = |values: &[f64]| values.iter().fold(0.0, |largest, v| v.abs().max(largest));
        self.values.par_chunks(16 * GRAIN).map(largest).reduce(|| 0.0, f64::max)
    }

    /// A factor that keeps squared distances as far as can be from both overflow and underflow.
    pub(crate) fn distance_scale(&self) -> f64 {
        power_of_two_scale(self.magnitude(), 480)
    }

    /// The squared distance between two rows, once multiplied by `scale`.
    #[inline]
    pub(crate) fn distance2(&self, a: usize, b: usize, scale: f64) -> f64 {
        let differences = self.row(a).iter().zip(self.row(b)).map(|(a, b)| a * scale - b * scale);
        differences.map(|d| d * d).sum()
    }
}

/// Converts the values, or borrows them if they need no conversion.
fn as_f64<T: ToPrimitive + Sync + 'static>(values: &[T]) -> Cow<'_, [f64]> {
    if let Ok(values) = castaway::cast!(values, &[f64]) {
        return values.into();
    }
    tabulate(values.len(), |i| values[i].to_f64().unwrap_or(f64::NAN)).into()
}
