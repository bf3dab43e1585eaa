use ndarray::{Array2, ArrayView2, AsArray, Ix2};
use num_traits::{AsPrimitive, ToPrimitive};
use persist_topo_kernels::memory::{all_finite, tabulate};

use crate::Error;

/// Copies points of any numeric type into a row-major `f64` array, refusing NaN and infinity.
///
/// # Errors
/// If a coordinate is not finite.
pub fn points_to_f64<T: ToPrimitive>(points: ArrayView2<'_, T>) -> Result<Array2<f64>, Error> {
    let converted =
        Array2::from_shape_fn(points.dim(), |at| points[at].to_f64().unwrap_or(f64::NAN));
    check_finite("a coordinate", converted.iter(), converted.ncols())?;
    Ok(converted)
}

fn check_finite<'a>(
    what: &'static str,
    values: impl Iterator<Item = &'a f64>,
    per_row: usize,
) -> Result<(), Error> {
    match values.enumerate().find(|(_, value)| !value.is_finite()) {
        Some((at, &value)) => Err(Error::NotFinite { what, row: at / per_row, value }),
        None => Ok(()),
    }
}

/// A text column with few distinct values, such as a channel or a particle's name.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Categories {
    /// The distinct values, in order of first appearance.
    pub names: Vec<String>,
    /// For each row, its value's index in `names`.
    pub codes: Vec<u32>,
}

/// A localisation table. Every column that is present has one entry for each detection.
///
/// ```
/// use persist_topo::ndarray::array;
/// use persist_topo::topo_core::Detections;
///
/// let mut detections = Detections::new(&array![[0.0, 0.0], [30.0, 40.0]])?;
/// detections.uncertainty = Some(vec![8.0, 12.0]);
/// let second = detections.select(&[1]);
/// assert_eq!((second.rows, second.uncertainty), (vec![1], Some(vec![12.0])));
/// # Ok::<(), persist_topo::topo_core::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Detections {
    /// `x`, `y` and optionally `z` of each detection.
    pub coordinates: Array2<f64>,
    /// Each detection's row in the input, counted from 0 without the header. Filters keep it.
    pub rows: Vec<u32>,
    /// Lateral localisation precision, in the unit of the coordinates.
    pub uncertainty: Option<Vec<f64>>,
    /// Camera frame.
    pub frame: Option<Vec<i64>>,
    /// Photon count.
    pub photons: Option<Vec<f64>>,
    /// Colour channel.
    pub channel: Option<Categories>,
    /// A grouping that came with the data, such as picked particles or true clusters.
    pub group: Option<Categories>,
    /// Whether the lengths are known to be nanometres, so that no analysis doubts their unit.
    #[cfg_attr(feature = "serde", serde(default))]
    pub nanometres: bool,
}

impl Detections {
    /// The largest number of detections.
    pub const LIMIT: usize = 2_000_000_000;

    /// Detections at these points, which have 2 or 3 columns.
    ///
    /// # Errors
    /// If there are not 2 or 3 columns, a coordinate is not finite, or there are more rows than
    /// [`LIMIT`](Self::LIMIT).
    pub fn new<'a, T: ToPrimitive + 'a>(points: impl AsArray<'a, T, Ix2>) -> Result<Self, Error> {
        Self::from_coordinates(points_to_f64(points.into())?)
    }

    /// As [`new`](Self::new), without a copy.
    ///
    /// # Errors
    /// As [`new`](Self::new).
    pub fn from_coordinates(coordinates: Array2<f64>) -> Result<Self, Error> {
        Error::check_limit("detections", coordinates.nrows(), Self::LIMIT)?;
        let detections = Self {
            rows: (0..coordinates.nrows() as u32).collect(),
            coordinates,
            uncertainty: None,
            frame: None,
            photons: None,
            channel: None,
            group: None,
            nanometres: false,
        };
        detections.validate()?;
        Ok(detections)
    }

    /// The number of detections.
    pub fn len(&self) -> usize {
        self.coordinates.nrows()
    }

    /// Whether there are no detections.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of spatial dimensions.
    pub fn dims(&self) -> usize {
        self.coordinates.ncols()
    }

    /// Checks that the columns agree in length and that coordinates and uncertainties are finite.
    ///
    /// # Errors
    /// If they do not, if there are not 2 or 3 coordinates, or if a category code has no name.
    pub fn validate(&self) -> Result<(), Error> {
        let dims = self.dims();
        Error::check("the number of coordinates", dims as f64, matches!(dims, 2 | 3), "2 or 3")?;
        let lengths = [
            ("row numbers", Some(self.rows.len())),
            ("uncertainties", self.uncertainty.as_ref().map(Vec::len)),
            ("frames", self.frame.as_ref().map(Vec::len)),
            ("photon counts", self.photons.as_ref().map(Vec::len)),
            ("channel codes", self.channel.as_ref().map(|c| c.codes.len())),
            ("group codes", self.group.as_ref().map(|c| c.codes.len())),
        ];
        for (what, length) in lengths {
            Error::check_shape(what, self.len(), length.unwrap_or(self.len()))?;
        }
        for categories in self.channel.iter().chain(&self.group) {
            if let Some(&code) = categories.codes.iter().max() {
                Error::check_index("category", code as usize, categories.names.len())?;
            }
        }
        // Every step validates, so the search for the offending row is made only if there may be one.
        let columns =
            [self.coordinates.as_slice(), Some(self.uncertainty.as_deref().unwrap_or(&[]))];
        if columns.iter().all(|values| values.is_some_and(all_finite)) {
            return Ok(());
        }
        check_finite("a coordinate", self.coordinates.iter(), dims)?;
        check_finite("the uncertainty", self.uncertainty.iter().flatten(), 1)
    }

    /// The detections at these positions, such as a cluster's members, in this order.
    ///
    /// # Panics
    /// If a position is out of range, as indexing does.
    #[must_use]
    pub fn select(&self, positions: &[impl AsPrimitive<usize> + Sync]) -> Self {
        fn pick<T: Copy + Send + Sync>(
            values: &[T],
            positions: &[impl AsPrimitive<usize> + Sync],
        ) -> Vec<T> {
            tabulate(positions.len(), |i| values[positions[i].as_()])
        }
        let pick_categories = |c: &Categories| Categories {
            names: c.names.clone(),
            codes: pick(&c.codes, positions),
        };
        let (len, dims) = (positions.len(), self.dims());
        let values =
            tabulate(len * dims, |i| self.coordinates[[positions[i / dims].as_(), i % dims]]);
        Self {
            coordinates: Array2::from_shape_vec((len, dims), values)
                .expect("a value for each cell"),
            rows: pick(&self.rows, positions),
            uncertainty: self.uncertainty.as_ref().map(|v| pick(v, positions)),
            frame: self.frame.as_ref().map(|v| pick(v, positions)),
            photons: self.photons.as_ref().map(|v| pick(v, positions)),
            channel: self.channel.as_ref().map(pick_categories),
            group: self.group.as_ref().map(pick_categories),
            nanometres: self.nanometres,
        }
    }
}
