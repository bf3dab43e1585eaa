use persist_topo_core::{Error as Input, FeatureColumn, Features};
use persist_topo_lattice::Bins;
use rayon::prelude::*;

use crate::Error;
use crate::parallel::PARTS;

/// What a [`Section`](crate::Section) needs to know about its whole matrix, gathered block by block.
///
/// ```
/// use persist_topo::ndarray::array;
/// use persist_topo::svg::Totals;
///
/// let mut totals = Totals::new(2);
/// totals.add(&array![[1, 2], [0, 5]])?;
/// totals.add(&array![4, 0])?;
/// assert_eq!((totals.by_well(), totals.features()), (&[7.0, 5.0][..], 3));
/// # Ok::<(), persist_topo::svg::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Totals {
    by_well: Vec<f64>,
    features: usize,
    missing: usize,
    pub(crate) whole_numbers: bool,
    /// The least value above 0.
    pub(crate) smallest: f64,
}

impl Totals {
    /// The totals of no features.
    pub fn new(wells: usize) -> Self {
        Self {
            by_well: vec![0.0; wells],
            features: 0,
            missing: 0,
            whole_numbers: true,
            smallest: f64::INFINITY,
        }
    }

    pub(crate) fn of(values: &impl Features) -> Result<Self, Error> {
        let mut totals = Self::new(values.wells());
        totals.add(values)?;
        Ok(totals)
    }

    /// Adds the next block of features.
    ///
    /// # Errors
    /// If the block has another number of wells, or a value is negative or infinite.
    pub fn add(&mut self, block: &impl Features) -> Result<(), Error> {
        check_wells(self.by_well.len(), block)?;
        let size = block.features().div_ceil(PARTS).max(1);
        let parts: Vec<_> = (0..block.features())
            .into_par_iter()
            .step_by(size)
            .map(|start| self.of_features(block, start..block.features().min(start + size)))
            .collect();
        for part in parts.into_iter().collect::<Result<Vec<_>, _>>()? {
            self.by_well.iter_mut().zip(part.by_well).for_each(|(total, more)| *total += more);
            self.missing += part.missing;
            self.whole_numbers &= part.whole_numbers;
            self.smallest = self.smallest.min(part.smallest);
        }
        self.features += block.features();
        Ok(())
    }

    fn of_features(
        &self,
        block: &impl Features,
        features: std::ops::Range<usize>,
    ) -> Result<Self, Error> {
        let (mut part, mut column) = (Self::new(block.wells()), FeatureColumn::default());
        for feature in features {
            block.read_feature(feature, &mut column);
            part.missing += drop_missing(&mut column, self.features + feature)?;
            for (well, value) in column.iter() {
                part.by_well[well] += value;
                part.whole_numbers &= value as i64 as f64 == value;
                part.smallest = part.smallest.min(value);
            }
        }
        Ok(part)
    }

    /// Each well's sum over the features: its depth.
    pub fn by_well(&self) -> &[f64] {
        &self.by_well
    }

    /// The totals of the same matrix summed into bins.
    pub(crate) fn pooled(&self, bins: &Bins) -> Self {
        let mut by_well = vec![0.0; bins.lattice().wells()];
        bins.bin_of()
            .iter()
            .zip(&self.by_well)
            .for_each(|(&bin, total)| by_well[bin as usize] += total);
        Self { by_well, ..*self }
    }

    /// The wells' sums, unless a sum has overflowed.
    pub(crate) fn finite(&self) -> Result<&[f64], Input> {
        match self.by_well.iter().position(|total| total.is_infinite()) {
            Some(row) => {
                Err(Input::NotFinite { what: "the well's total", row, value: f64::INFINITY })
            }
            None => Ok(&self.by_well),
        }
    }

    /// Whether the values are whole numbers from 1 up, and so cannot have been normalised.
    pub(crate) fn are_plain_counts(&self) -> bool {
        self.whole_numbers && self.smallest == 1.0
    }

    /// The number of features added.
    pub fn features(&self) -> usize {
        self.features
    }

    /// The number of missing (NaN) values, which count as 0.
    pub fn missing(&self) -> usize {
        self.missing
    }
}

pub(crate) fn check_wells(wells: usize, values: &impl Features) -> Result<(), Input> {
    Input::check_shape("rows of the matrix, one for each well", wells, values.wells())
}

/// Leaves only the positive values, and gives the number that were missing.
pub(crate) fn drop_missing(column: &mut FeatureColumn, feature: usize) -> Result<usize, Error> {
    if column.values.iter().fold(true, |all, &value| all & (value > 0.0) & value.is_finite()) {
        return Ok(0);
    }
    if let Some((well, value)) = column.iter().find(|&(_, v)| v < 0.0 || v.is_infinite()) {
        return Err(Error::Value { feature, well, value });
    }
    let stored = column.clone();
    column.fill(stored.iter().filter(|(_, value)| !value.is_nan()));
    Ok(stored.values.iter().filter(|value| value.is_nan()).count())
}
