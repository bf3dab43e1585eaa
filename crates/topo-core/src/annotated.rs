use ndarray::Array3;

use crate::{Error, Features, SpatialData, Table};

/// A picture of the tissue, such as its stained histology.
#[derive(Debug, Clone, PartialEq)]
pub struct TissueImage {
    pixels: Array3<u8>,
    pixels_per_unit: f64,
}

impl TissueImage {
    /// From rows × columns × red, green and blue. A well at (x, y) lies in column
    /// `x * pixels_per_unit` and row `y * pixels_per_unit`.
    ///
    /// # Errors
    /// If there are not three channels, or the scale is not finite and above 0.
    pub fn new(pixels: Array3<u8>, pixels_per_unit: f64) -> Result<Self, Error> {
        Error::check_shape("channels of the image", 3, pixels.dim().2)?;
        Error::check_positive("the image's scale", pixels_per_unit)?;
        Ok(Self { pixels, pixels_per_unit })
    }

    /// Rows × columns × red, green and blue.
    pub fn pixels(&self) -> &Array3<u8> {
        &self.pixels
    }

    /// The number of pixels in one unit of the wells' coordinates.
    pub fn pixels_per_unit(&self) -> f64 {
        self.pixels_per_unit
    }
}

/// A section with what else is known of it. Plain [`SpatialData`] converts into one.
///
/// ```
/// use persist_topo::ndarray::array;
/// use persist_topo::topo_core::{AnnotatedData, Column, SpatialData, Table};
///
/// let mut section = AnnotatedData::from(SpatialData::new(&array![[0, 0], [1, 0]], &array![4, 0])?);
/// section.columns = Table::default().with("layer", Column::text(["L1", "L2"]))?;
/// section.micrometres_per_unit = Some(55.0);
/// section.validate()?;
/// # Ok::<(), persist_topo::topo_core::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct AnnotatedData {
    /// The wells and their values.
    pub data: SpatialData,
    /// A row for each well, such as its layer or cell type. Empty text is a missing value.
    pub columns: Table,
    /// The length of one unit of the coordinates.
    pub micrometres_per_unit: Option<f64>,
    /// A picture to draw the wells on.
    pub image: Option<TissueImage>,
}

impl From<SpatialData> for AnnotatedData {
    fn from(data: SpatialData) -> Self {
        Self { data, columns: Table::default(), micrometres_per_unit: None, image: None }
    }
}

impl AnnotatedData {
    /// Checks that the parts agree in size.
    ///
    /// # Errors
    /// Naming the first part that does not, or if the unit is not finite and above 0.
    pub fn validate(&self) -> Result<(), Error> {
        self.data.validate()?;
        if !self.columns.columns().is_empty() {
            let what = "rows of the annotations, one for each well";
            Error::check_shape(what, self.data.matrix.wells(), self.columns.rows())?;
        }
        Error::check_positive("the micrometres in a unit", self.micrometres_per_unit.unwrap_or(1.0))
    }
}
