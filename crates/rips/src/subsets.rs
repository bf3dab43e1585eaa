//! Counting long bars in many subsets of one cloud.

use ndarray::{Array2, ArrayView2, Axis};
use persist_topo_core::Error as CoreError;

use crate::{Error, Rips};

/// One cloud, prepared for counting the holes and voids of its subsets.
#[derive(Debug, Clone)]
pub struct Subsets {
    rips: Rips,
    points: Array2<f64>,
}

impl Rips {
    /// Prepares a cloud for [`Subsets::count_above`].
    pub fn subsets(&self, points: ArrayView2<f64>) -> Result<Subsets, Error> {
        self.job(points.nrows())?;
        crate::cloud::Cloud::new(points)?;
        Ok(Subsets { rips: self.clone(), points: points.to_owned() })
    }
}

impl Subsets {
    /// For each mask, the numbers of holes and voids with persistence strictly above `threshold`.
    pub fn count_above(
        &mut self,
        masks: &[Vec<bool>],
        threshold: f64,
    ) -> Result<Vec<[usize; 2]>, Error> {
        CoreError::check("threshold", threshold, threshold >= 0.0, "0 or more")?;
        let count = |mask: &Vec<bool>| {
            CoreError::check_shape("entries in a mask", self.points.nrows(), mask.len())?;
            let rows: Vec<usize> = (0..mask.len()).filter(|&row| mask[row]).collect();
            let barcode = self.rips.compute(&self.points.select(Axis(0), &rows))?;
            Ok([1, 2].map(|dim| barcode.count_above(dim, threshold)))
        };
        masks.iter().map(count).collect()
    }
}
