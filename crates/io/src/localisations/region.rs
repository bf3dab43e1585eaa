use std::path::Path;

use ndarray::Array2;

use super::{LocalisationReader, Role};
use crate::Loaded;
use crate::error::{Error, Result};

impl LocalisationReader {
    /// Reads a polygon: a table with the `x` and `y` of each corner, in order.
    ///
    /// The unit, pixel size and encoding apply as they do to detections; the other settings do
    /// not. A last corner that repeats the first is dropped.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("region.csv");
    /// std::fs::write(&path, "x [um],y [um]\n0,0\n2,0\n0,1\n0,0\n")?;
    /// let corners = persist_topo_io::LocalisationReader::new().read_region(&path)?.data;
    /// assert_eq!(corners, ndarray::array![[0.0, 0.0], [2000.0, 0.0], [0.0, 1000.0]]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn read_region(&self, path: impl AsRef<Path>) -> Result<Loaded<Array2<f64>>> {
        let path = path.as_ref();
        let plain = Self {
            unit: self.unit,
            pixel_size: self.pixel_size,
            encoding: self.encoding.clone(),
            ..Self::new()
        };
        let unused = [Role::Z, Role::Uncertainty, Role::Frame, Role::Photons, Role::Channel];
        let Loaded { data, mut reading } =
            unused.into_iter().fold(plain, Self::ignore).read(path)?;
        let all = data.coordinates;
        let closed = all.nrows() > 1 && all.row(0) == all.row(all.nrows() - 1);
        let corners = all.nrows() - usize::from(closed);
        if corners < 3 {
            return Err(Error::invalid(path, format!("a region needs 3 corners, not {corners}")));
        }
        reading.format = "polygon";
        Ok(Loaded {
            data: all.slice_axis(ndarray::Axis(0), (..corners).into()).to_owned(),
            reading,
        })
    }
}
