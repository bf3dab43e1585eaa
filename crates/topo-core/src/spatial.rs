use std::fmt;

use ndarray::Array2;

use crate::{Error, SparseMatrix};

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
    /// The features with this name or id; failing that, those that have it in another letter case.
    /// There is at least one.
    ///
    /// ```
    /// # use persist_topo_core::{SparseMatrix, SpatialData};
    /// let data = SpatialData {
    ///     feature_names: ["Mbp", "Gfap", "GFAP"].map(String::from).into(),
    ///     feature_ids: ["g1", "g2", "g3"].map(String::from).into(),
    ///     // ...
    /// #   coordinates: ndarray::Array2::zeros((0, 2)),
    /// #   sites: None,
    /// #   well_names: Vec::new(),
    /// #   matrix: SparseMatrix::from_entries(0, 3, [].into_iter())?,
    /// };
    /// assert_eq!(data.find_features("GFAP")?, [2]);
    /// assert_eq!(data.find_features("gfap")?, [1, 2]);
    /// assert_eq!(data.find_features("g1")?, [0]);
    /// assert!(data.find_features("Plp1").is_err());
    /// # Ok::<(), persist_topo_core::Error>(())
    /// ```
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
