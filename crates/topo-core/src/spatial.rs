use std::fmt;

use ndarray::{Array2, AsArray, Ix2};
use num_traits::ToPrimitive;

use persist_topo_kernels::make_unique;

use crate::{Error, Features, IntoMatrix, SparseMatrix, points_to_f64};

/// The shape of a lattice.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum LatticeKind {
    /// Six neighbours, as on Visium.
    Hexagonal,
    /// Four neighbours, as on Visium HD and in mass spectrometry imaging.
    Square,
}

impl fmt::Display for LatticeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Hexagonal => "hex",
            Self::Square => "square",
        })
    }
}

/// Wells' places on a lattice, as the platform numbers them.
#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Sites {
    /// The lattice that the numbers refer to.
    pub kind: LatticeKind,
    /// `[column, row]` for each well. Hexagonal columns are doubled, like Visium's `array_col`:
    /// neighbours in a row are 2 apart, and `column + row` has the same parity everywhere.
    pub positions: Vec<[i32; 2]>,
}

/// One tissue section: where its wells are and what was measured in them.
#[derive(Debug, Clone, PartialEq)]
pub struct SpatialData {
    /// `x` and `y` of each well.
    pub coordinates: Array2<f64>,
    /// The wells' lattice sites, if the file states them.
    pub sites: Option<Sites>,
    /// Each well's name, such as its barcode.
    pub well_names: Vec<String>,
    /// Each feature's name, such as a gene symbol. Names may repeat.
    pub feature_names: Vec<String>,
    /// An identifier for each feature, all of them different.
    pub feature_ids: Vec<String>,
    /// The values.
    pub matrix: SparseMatrix,
}

impl SpatialData {
    /// A section from a wells × 2 array of coordinates and a wells × features matrix, of any number
    /// types. Until they are named, wells and features are called by their index, from 0.
    ///
    /// ```
    /// use persist_topo::ndarray::array;
    /// use persist_topo::topo_core::{SparseMatrix, SpatialData};
    ///
    /// let coordinates = array![[0, 0], [1, 0]];
    /// let dense = SpatialData::new(&coordinates, &array![[0, 5], [7, 2]])?;
    /// let rows = SparseMatrix::from_csr(2, &[0_i32, 1, 3], &[1_i32, 0, 1], &[5.0_f32, 7.0, 2.0])?;
    /// assert_eq!(SpatialData::new(&coordinates, rows)?, dense);
    /// assert_eq!(dense.with_feature_names(["MBP", "MBP"])?.feature_ids, ["MBP", "MBP-1"]);
    /// # Ok::<(), persist_topo::topo_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a coordinate is not finite, or the two do not have a row for each well.
    pub fn new<'a, T: ToPrimitive + 'a>(
        coordinates: impl AsArray<'a, T, Ix2>,
        values: impl IntoMatrix,
    ) -> Result<Self, Error> {
        let (coordinates, matrix) = (points_to_f64(coordinates.into())?, values.into_matrix()?);
        let indices = |count: usize| (0..count).map(|index| index.to_string()).collect();
        let data = Self {
            sites: None,
            well_names: indices(coordinates.nrows()),
            feature_names: indices(matrix.features()),
            feature_ids: indices(matrix.features()),
            coordinates,
            matrix,
        };
        data.validate().map(|()| data)
    }

    /// Names the wells.
    ///
    /// # Errors
    /// If there is not one name for each.
    pub fn with_well_names(self, names: impl IntoIterator<Item: ToString>) -> Result<Self, Error> {
        let data = Self { well_names: texts(names), ..self };
        data.validate().map(|()| data)
    }

    /// Names the features. The names become their ids too, with `-1`, `-2` and so on after repeats.
    ///
    /// # Errors
    /// If there is not one name for each.
    pub fn with_feature_names(
        self,
        names: impl IntoIterator<Item: ToString>,
    ) -> Result<Self, Error> {
        let feature_names = texts(names);
        Self { feature_names: feature_names.clone(), ..self }.with_feature_ids(feature_names)
    }

    /// Gives the named features ids of their own, with `-1`, `-2` and so on after repeats.
    ///
    /// # Errors
    /// If there is not one id for each.
    pub fn with_feature_ids(self, ids: impl IntoIterator<Item: ToString>) -> Result<Self, Error> {
        let data = Self { feature_ids: make_unique(texts(ids)), ..self };
        data.validate().map(|()| data)
    }

    /// Checks that the parts agree in size.
    ///
    /// # Errors
    /// Naming the first part that does not.
    pub fn validate(&self) -> Result<(), Error> {
        let (wells, features) = (self.coordinates.nrows(), self.matrix.features());
        Error::check_shape("coordinates of each well", 2, self.coordinates.ncols())?;
        Error::check_shape("rows of the matrix, one for each well", wells, self.matrix.wells())?;
        Error::check_shape("well names", wells, self.well_names.len())?;
        let sites = self.sites.as_ref().map_or(wells, |sites| sites.positions.len());
        Error::check_shape("sites", wells, sites)?;
        Error::check_shape("feature names", features, self.feature_names.len())?;
        Error::check_shape("feature ids", features, self.feature_ids.len())
    }

    /// The features with this name or id; failing that, those that have it in another letter case.
    /// There is at least one.
    ///
    /// ```
    /// use persist_topo::ndarray::array;
    /// use persist_topo::topo_core::SpatialData;
    ///
    /// let data = SpatialData::new(&array![[0, 0]], &array![[3, 1, 4]])?
    ///     .with_feature_names(["Mbp", "Gfap", "GFAP"])?
    ///     .with_feature_ids(["g1", "g2", "g3"])?;
    /// assert_eq!(data.find_features("GFAP")?, [2]);
    /// assert_eq!(data.find_features("gfap")?, [1, 2]);
    /// assert_eq!(data.find_features("g1")?, [0]);
    /// assert!(data.find_features("Plp1").is_err());
    /// # Ok::<(), persist_topo::topo_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// If no feature has that name or id.
    pub fn find_features(&self, name: &str) -> Result<Vec<usize>, Error> {
        let matching = |same: fn(&str, &str) -> bool| -> Vec<usize> {
            let labels = self.feature_names.iter().zip(&self.feature_ids).enumerate();
            labels
                .filter(|(_, (own, id))| same(own, name) || same(id, name))
                .map(|(at, _)| at)
                .collect()
        };
        let mut found =
            [|a: &str, b: &str| a == b, str::eq_ignore_ascii_case].into_iter().map(matching);
        found
            .find(|found| !found.is_empty())
            .ok_or_else(|| Error::UnknownFeature { name: name.to_owned() })
    }
}

fn texts(names: impl IntoIterator<Item: ToString>) -> Vec<String> {
    names.into_iter().map(|name| name.to_string()).collect()
}
