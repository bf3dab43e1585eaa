use ndarray::{ArrayBase, Axis, Data, Ix1, Ix2};
use num_traits::ToPrimitive;

use crate::matrix::number;
use crate::{Error, SparseMatrix};

/// The values of one feature that are not 0, in increasing order of well.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct FeatureColumn {
    /// The wells.
    pub wells: Vec<u32>,
    /// The value in each of those wells.
    pub values: Vec<f64>,
}

impl FeatureColumn {
    /// Replaces the contents with these `(well, value)` pairs, leaving zeros out.
    pub fn fill(&mut self, entries: impl IntoIterator<Item = (usize, f64)>) {
        self.wells.clear();
        self.values.clear();
        for (well, value) in entries.into_iter().filter(|&(_, value)| value != 0.0) {
            self.wells.push(well as u32);
            self.values.push(value);
        }
    }

    /// The `(well, value)` pairs.
    pub fn iter(&self) -> impl Iterator<Item = (usize, f64)> + Clone {
        self.wells.iter().zip(&self.values).map(|(&well, &value)| (well as usize, value))
    }
}

/// A wells × features matrix that can be read one feature at a time.
///
/// It is implemented for [`SparseMatrix`], for 2D `ndarray` arrays of any number type (one row a
/// well), for 1D arrays (one feature) and, with the feature `sprs`, for that crate's matrices.
///
/// ```
/// use persist_topo::ndarray::array;
/// use persist_topo::topo_core::{FeatureColumn, Features};
///
/// let counts = array![[0, 7], [2, 0], [3, 0]];
/// let mut column = FeatureColumn::default();
/// counts.read_feature(0, &mut column);
/// assert_eq!((column.wells, column.values), (vec![1, 2], vec![2.0, 3.0]));
/// ```
pub trait Features: Sync {
    /// The number of wells.
    fn wells(&self) -> usize;

    /// The number of features.
    fn features(&self) -> usize;

    /// Replaces `column` with one feature's values. NaN is a missing value.
    fn read_feature(&self, feature: usize, column: &mut FeatureColumn);

    /// A sparse copy. Row-major types override this, as their features are slow to read one by one.
    ///
    /// # Errors
    /// If there are more wells or features than [`SparseMatrix::LIMIT`].
    fn to_sparse(&self) -> Result<SparseMatrix, Error> {
        Error::check_limit("features", self.features(), SparseMatrix::LIMIT)?;
        let (mut matrix, mut column) = (SparseMatrix::new(self.wells())?, FeatureColumn::default());
        for feature in 0..self.features() {
            self.read_feature(feature, &mut column);
            matrix.push_feature(column.iter())?;
        }
        Ok(matrix)
    }
}

/// What becomes a section's matrix: a reference to any [`Features`], which is copied, or a
/// [`SparseMatrix`] itself, which is not.
pub trait IntoMatrix {
    /// The matrix.
    ///
    /// # Errors
    /// As [`Features::to_sparse`].
    fn into_matrix(self) -> Result<SparseMatrix, Error>;
}

impl<F: Features> IntoMatrix for &F {
    fn into_matrix(self) -> Result<SparseMatrix, Error> {
        self.to_sparse()
    }
}

impl IntoMatrix for SparseMatrix {
    fn into_matrix(self) -> Result<SparseMatrix, Error> {
        Ok(self)
    }
}

impl Features for SparseMatrix {
    fn wells(&self) -> usize {
        self.well_count()
    }

    fn features(&self) -> usize {
        self.feature_count()
    }

    fn read_feature(&self, feature: usize, column: &mut FeatureColumn) {
        let (wells, values) = self.feature(feature);
        wells.clone_into(&mut column.wells);
        values.clone_into(&mut column.values);
    }

    fn to_sparse(&self) -> Result<Self, Error> {
        Ok(self.clone())
    }
}

impl<S: Data<Elem: ToPrimitive> + Sync> Features for ArrayBase<S, Ix2> {
    fn wells(&self) -> usize {
        self.nrows()
    }

    fn features(&self) -> usize {
        self.ncols()
    }

    fn read_feature(&self, feature: usize, column: &mut FeatureColumn) {
        column.fill(self.column(feature).iter().map(number).enumerate());
    }

    fn to_sparse(&self) -> Result<SparseMatrix, Error> {
        // Read along the axis that is contiguous in memory.
        let by_well = self.strides()[0].abs() >= self.strides()[1].abs();
        let lanes = if by_well { self.view() } else { self.t() };
        let entries = (0..lanes.nrows()).flat_map(|outer| {
            let values = lanes.index_axis_move(Axis(0), outer).into_iter().map(number);
            values.enumerate().filter(|&(_, value)| value != 0.0).map(move |(inner, value)| {
                if by_well { (outer, inner, value) } else { (inner, outer, value) }
            })
        });
        SparseMatrix::from_entries(self.nrows(), self.ncols(), entries)
    }
}

impl<S: Data<Elem: ToPrimitive> + Sync> Features for ArrayBase<S, Ix1> {
    fn wells(&self) -> usize {
        self.len()
    }

    fn features(&self) -> usize {
        1
    }

    fn read_feature(&self, _feature: usize, column: &mut FeatureColumn) {
        column.fill(self.iter().map(number).enumerate());
    }
}

/// One row a well. Features of row-major (CSR) storage are slow to read one by one, so convert it
/// with [`Features::to_sparse`], as [`SpatialData::new`](crate::SpatialData::new) does.
#[cfg(feature = "sprs")]
impl<N, I, P, Pointers, Indices, Values> Features
    for sprs::CsMatBase<N, I, Pointers, Indices, Values, P>
where
    N: ToPrimitive + Sync,
    I: sprs::SpIndex,
    P: sprs::SpIndex,
    Pointers: std::ops::Deref<Target = [P]> + Sync,
    Indices: std::ops::Deref<Target = [I]> + Sync,
    Values: std::ops::Deref<Target = [N]> + Sync,
{
    fn wells(&self) -> usize {
        self.rows()
    }

    fn features(&self) -> usize {
        self.cols()
    }

    fn read_feature(&self, feature: usize, column: &mut FeatureColumn) {
        match self.outer_view(feature).filter(|_| self.is_csc()) {
            Some(stored) => column.fill(stored.iter().map(|(well, value)| (well, number(value)))),
            None => column.fill(
                (0..self.rows()).filter_map(|well| Some((well, number(self.get(well, feature)?)))),
            ),
        }
    }

    fn to_sparse(&self) -> Result<SparseMatrix, Error> {
        let by_well = self.is_csr();
        let entries = (0..self.outer_dims()).flat_map(|outer| {
            self.indptr().outer_inds_sz(outer).map(move |at| {
                let (inner, value) = (self.indices()[at].index(), number(&self.data()[at]));
                if by_well { (outer, inner, value) } else { (inner, outer, value) }
            })
        });
        SparseMatrix::from_entries(self.rows(), self.cols(), entries)
    }
}
