use std::path::Path;

use ndarray::Array2;

use super::{LocalisationReader, Role};
use crate::Loaded;
use crate::error::{Error, Result};

impl LocalisationReader {
    /// Reads a polygon: a table with the `x` and `y` of each vertex, in order.
    ///
    /// The unit, pixel size and encoding apply as they do to detections; the other settings do
    /// not. A last vertex that repeats the first is dropped.
    ///
    /// # Errors
    /// As for [`read`](Self::read), and if there are fewer than 3 vertices.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("region.csv");
    /// std::fs::write(&path, "x [um],y [um]\n0,0\n2,0\n0,1\n0,0\n")?;
    /// let vertices = persist_topo_io::LocalisationReader::new().read_region(&path)?.data;
    /// assert_eq!(vertices, ndarray::array![[0.0, 0.0], [2000.0, 0.0], [0.0, 1000.0]]);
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
        let vertices = all.nrows() - usize::from(closed);
        if vertices < 3 {
            return Err(Error::invalid(path, format!("a region needs 3 vertices, not {vertices}")));
        }
        reading.format = "polygon";
        Ok(Loaded {
            data: all.slice_axis(ndarray::Axis(0), (..vertices).into()).to_owned(),
            reading,
        })
    }
}
