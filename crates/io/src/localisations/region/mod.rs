//! Regions of interest: one polygon or several.

mod imagej;
mod picks;
mod shapes;

use std::path::{Path, PathBuf};

use ndarray::Array2;
use persist_topo_core::{Categories, Detections};

use self::shapes::{Polygon, rings};
use super::header::Role;
use super::options::LocalisationReader;
use super::plan::Plan;
use super::unit::Unit;
use crate::columns::categories;
use crate::error::{At, Error, Result};
use crate::source::{Kind, Source, read_metadata};
use crate::{Loaded, Reading};

impl LocalisationReader {
    /// Reads a region of one polygon; see [`read_polygons`](Self::read_polygons).
    ///
    /// # Errors
    /// As for `read_polygons`, and if the file holds several polygons.
    ///
    /// ```
    /// let folder = std::env::temp_dir().join("persist-topo-localisations-region");
    /// std::fs::create_dir_all(&folder)?;
    /// let path = folder.join("region.csv");
    /// std::fs::write(&path, "x [um],y [um]\n0,0\n2,0\n0,1\n0,0\n")?;
    /// let vertices = persist_topo::io::LocalisationReader::new().read_region(&path)?.data;
    /// assert_eq!(vertices, persist_topo::ndarray::array![[0.0, 0.0], [2000.0, 0.0], [0.0, 1000.0]]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn read_region(&self, path: impl AsRef<Path>) -> Result<Loaded<Array2<f64>>> {
        let Loaded { data, reading } = self.polygons(path.as_ref(), None)?;
        match &data[..] {
            [polygon] => Ok(Loaded { data: ndarray::arr2(polygon), reading }),
            several => {
                let problem =
                    format!("there are {} polygons; read them with `read_polygons`", several.len());
                Err(Error::invalid(path.as_ref(), problem))
            }
        }
    }

    /// Reads the polygons of a region of this field, in the field's unit.
    ///
    /// The file is a table with the `x` and `y` of each vertex, in order. A polygon ends where it
    /// returns to its first vertex, or where a column that labels the polygons changes. Coordinates
    /// with no unit of their own have the [`region_unit`](Self::region_unit), or else the unit or
    /// pixel size that was stated for the detections.
    ///
    /// It may also be Picasso's picks (`.yaml`), or an ImageJ `.roi` file or a folder of them. Those
    /// of ImageJ need the [`region_pixel_size`](Self::region_pixel_size).
    ///
    /// # Errors
    /// If the file is unreadable, a polygon has fewer than 3 vertices, or the unit is in doubt
    /// ([`Error::Needs`]).
    ///
    /// ```
    /// let folder = std::env::temp_dir().join("persist-topo-localisations-region2");
    /// std::fs::create_dir_all(&folder)?;
    /// let [cell, region] = ["cell.csv", "region.csv"].map(|name| folder.join(name));
    /// std::fs::write(&cell, "x,y\n1,1\n6,1\n")?;
    /// std::fs::write(&region, "roi,x,y\na,0,0\na,3,0\na,0,3\nb,5,0\nb,8,0\nb,5,3\n")?;
    /// let reader = persist_topo::io::LocalisationReader::new();
    /// let polygons = reader.read_polygons(&region, &reader.read(&cell)?)?.data;
    /// assert_eq!(polygons[1], [[5.0, 0.0], [8.0, 0.0], [5.0, 3.0]]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn read_polygons(
        &self,
        path: impl AsRef<Path>,
        field: &Loaded<Detections>,
    ) -> Result<Loaded<Vec<Vec<[f64; 2]>>>> {
        let path = path.as_ref();
        let region = self.polygons(path, field.reading.pixel_size)?;
        if !region.reading.nanometres && self.region_unit.is_none() {
            check_unit(&region.data, field, path)?;
        }
        Ok(region)
    }

    pub(crate) fn polygons(
        &self,
        path: &Path,
        camera_pixel_size: Option<f64>,
    ) -> Result<Loaded<Vec<Polygon>>> {
        self.check_settings()?;
        let mut reading = Reading::default();
        let pixel_size = self.region_pixel_size.or(self.pixel_size).or(camera_pixel_size);
        let mut polygons = Vec::new();
        for file in if path.is_dir() { roi_files(path)? } else { vec![path.to_owned()] } {
            reading.add_file(&file);
            let source = Source::tracked(&file, self.encoding.as_deref(), &self.progress)?;
            polygons.extend(match source.kind {
                Kind::ImageJRoi => vec![self.imagej_roi(source, pixel_size, &mut reading)?],
                _ if has_extension(&file, "yaml") || has_extension(&file, "yml") => {
                    picasso_picks(source, pixel_size, &mut reading)?
                }
                _ => self.table(source, pixel_size, &mut reading)?,
            });
        }
        let fewest = polygons.iter().map(Vec::len).min().unwrap_or(0);
        if fewest < 3 {
            return Err(Error::invalid(path, format!("a polygon needs 3 vertices, not {fewest}")));
        }
        if !polygons.iter().flatten().flatten().all(|value| value.is_finite()) {
            return Err(Error::invalid(path, "the coordinates must be finite"));
        }
        reading.choose("polygons", polygons.len());
        Ok(Loaded { data: polygons, reading })
    }

    /// The image that it was drawn on is seldom the camera's, so that pixel size is not assumed.
    fn imagej_roi(
        &self,
        source: Source,
        pixel_size: Option<f64>,
        reading: &mut Reading,
    ) -> Result<Polygon> {
        let path = &source.path;
        let outline = imagej::outline(&read_metadata(source.bytes, path)?)
            .map_err(|problem| Error::invalid(path, problem))?;
        let scale = self.region_unit.map_or(self.region_pixel_size, |unit| unit.nanometres(pixel_size)).ok_or_else(|| {
            let problem = "the region is in pixels of the image that it was drawn on; state their size in nm";
            Error::needs(path, problem, "region pixel size")
        })?;
        (reading.format, reading.nanometres) = ("ImageJ ROI", true);
        Ok(outline.into_iter().map(|vertex| vertex.map(|value| value * scale)).collect())
    }

    fn table(
        &self,
        source: Source,
        pixel_size: Option<f64>,
        reading: &mut Reading,
    ) -> Result<Vec<Polygon>> {
        let path = &source.path.clone();
        let plain = Self {
            unit: self.region_unit,
            pixel_size: self.region_pixel_size,
            default_pixel_size: pixel_size,
            ..Self::new()
        };
        let mut polygons =
            plain.table_of_vertices(source, reading).map_err(|error| match error {
                Error::Needs { problem, setting, .. }
                    if ["unit", "pixel size"].contains(&&*setting) =>
                {
                    Error::needs(path, problem, format!("region {setting}"))
                }
                Error::Needs { .. } => {
                    Error::invalid(path, "a region needs the columns `x` and `y`")
                }
                error => error,
            })?;
        if !reading.nanometres
            && let Some(unit) = self.unit.or(self.pixel_size.map(|_| Unit::Pixel))
        {
            let scale = unit.nanometres(pixel_size).ok_or_else(|| {
                Error::needs(
                    path,
                    "the region is in pixels; state their size in nm",
                    "region pixel size",
                )
            })?;
            polygons.iter_mut().flatten().flatten().for_each(|value| *value *= scale);
            reading.choose("unit", unit);
            reading.nanometres = true;
        }
        Ok(polygons)
    }

    fn table_of_vertices(self, source: Source, reading: &mut Reading) -> Result<Vec<Polygon>> {
        let unused =
            [Role::Z, Role::Uncertainty, Role::Frame, Role::Photons, Role::Channel, Role::Valid];
        let options = unused.into_iter().fold(self, Self::ignore);
        let mut table = options.open(source, reading)?;
        let mut plan = Plan::new(&options, table.as_ref(), reading)?;
        reading.format = "polygon";
        let others: Vec<_> =
            (0..table.names().len()).filter(|&c| !plan.wanted.contains(c)).collect();
        plan.wanted.texts.extend(&others);
        plan.wanted.optional = others;
        let mut columns = table.read(&plan.wanted)?;
        let points = plan.detections(&mut columns, table.path(), reading)?.coordinates;
        let vertices: Polygon = points.rows().into_iter().map(|p| [p[0], p[1]]).collect();

        let mut groups = vec![(0..vertices.len()).collect::<Vec<_>>()];
        for texts in columns.texts.iter().filter(|texts| texts.len() == vertices.len()) {
            let labels = categories(texts.iter());
            groups = groups.into_iter().flat_map(|rows| split_by(rows, &labels)).collect();
        }
        let outline =
            |rows: &Vec<usize>| rings(&rows.iter().map(|&row| vertices[row]).collect::<Vec<_>>());
        Ok(groups.iter().flat_map(outline).collect())
    }
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

/// The `.roi` files in a folder, such as an unpacked `RoiSet.zip`, in order of name.
fn roi_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = folder.read_dir().at(folder)?.map(|entry| entry.map(|entry| entry.path()));
    let mut files = entries.collect::<std::io::Result<Vec<_>>>().at(folder)?;
    // macOS leaves a `._name` beside each file in an archive.
    let is_hidden = |file: &Path| {
        file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
    };
    files.retain(|file| has_extension(file, "roi") && !is_hidden(file));
    files.sort();
    if files.is_empty() {
        Err(Error::invalid(folder, "the folder has no `.roi` files"))
    } else {
        Ok(files)
    }
}

fn picasso_picks(
    source: Source,
    pixel_size: Option<f64>,
    reading: &mut Reading,
) -> Result<Vec<Polygon>> {
    let path = &source.path;
    let problem = "Picasso's picks are in camera pixels; state their size in nm";
    let pixel_size = pixel_size.ok_or_else(|| Error::needs(path, problem, "region pixel size"))?;
    (reading.format, reading.nanometres) = ("Picasso picks", true);
    let yaml = read_metadata(source.bytes, path)?;
    picks::outlines(&String::from_utf8_lossy(&yaml), pixel_size)
        .map_err(|problem| Error::invalid(path, problem))
}

/// Splits rows by a column that labels the polygons, or that numbers the vertices of each afresh.
/// Any other column leaves them together.
fn split_by(rows: Vec<usize>, labels: &Categories) -> Vec<Vec<usize>> {
    let code = |row: &usize| labels.codes[*row];
    let number = |row: &usize| labels.names[code(row) as usize].parse::<f64>().ok();
    // A label may be written on a polygon's first row only.
    let is_same =
        |a: &usize, b: &usize| code(a) == code(b) || labels.names[code(b) as usize].is_empty();
    let labelled: Vec<_> = rows.chunk_by(is_same).collect();
    let numbered: Vec<_> =
        rows.chunk_by(|a, b| number(a).is_some_and(|a| number(b) == Some(a + 1.0))).collect();
    let are_polygons = |runs: &[&[usize]]| runs.len() > 1 && runs.iter().all(|run| run.len() >= 3);
    let runs = match () {
        () if are_polygons(&labelled) => labelled,
        () if are_polygons(&numbered)
            && numbered.iter().all(|run| code(&run[0]) == code(&rows[0])) =>
        {
            numbered
        }
        () => vec![&rows[..]],
    };
    runs.into_iter().map(<[usize]>::to_vec).collect()
}

/// A region with no unit is taken as it stands, unless it then misses the field, or would also fit
/// in the unit that the field was converted from.
fn check_unit(polygons: &[Polygon], field: &Loaded<Detections>, path: &Path) -> Result<()> {
    fn bounds(values: impl Iterator<Item = f64>) -> [f64; 2] {
        values.fold([f64::INFINITY, f64::NEG_INFINITY], |[min, max], v| [min.min(v), max.max(v)])
    }
    let region = [0, 1].map(|axis| bounds(polygons.iter().flatten().map(|vertex| vertex[axis])));
    let points = [0, 1].map(|axis| bounds(field.data.coordinates.column(axis).iter().copied()));
    // The share of the region's bounding box that lies in the field's, along each axis.
    let overlap = |scale: f64| {
        let along = |axis: usize| {
            let ([low, high], [min, max]) = (region[axis].map(|end| end * scale), points[axis]);
            (high.min(max) - low.max(min)) / (high - low)
        };
        along(0).min(along(1))
    };
    let problem = match field.reading.scale {
        Some(scale) if scale != 1.0 && overlap(scale) > 0.1 => {
            format!("the detections were converted from {} to nm", field.reading.choices["unit"])
        }
        Some(_) if overlap(1.0) < 0.0 && !field.data.is_empty() => {
            "in nm it lies outside the detections".to_owned()
        }
        _ => return Ok(()),
    };
    Err(Error::needs(
        path,
        format!("the region states no unit, and {problem}; state its unit"),
        "region unit",
    ))
}
