//! Spatial omics: each format gives [`Counts`] and [`Wells`], which are then put together.

#[cfg(feature = "hdf5")]
mod anndata;
mod assemble;
mod folder;
#[cfg(feature = "hdf5")]
mod frame;
#[cfg(feature = "imzml")]
mod imzml;
mod mtx;
#[cfg(feature = "hdf5")]
mod tenx;
mod transpose;
mod vocabulary;
mod wells;
mod wide;

use std::path::{Path, PathBuf};
use std::str::FromStr;

pub(crate) use assemble::value_complaint;
use assemble::{Counts, Parts};
use persist_topo_core::{Error as CoreError, SpatialData};
use wells::Wells;

use crate::columns::categories;
use crate::error::{Error, Result};
use crate::source::{Kind, Source};
use crate::{Loaded, Reading};

/// How each mass spectrum is scaled. It parses from `none`, `tic` and `rms`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum SpectrumNorm {
    /// Intensities as they are stored.
    #[default]
    None,
    /// Divided by their sum, the total ion current.
    Tic,
    /// Divided by their root mean square.
    Rms,
}

impl FromStr for SpectrumNorm {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.to_lowercase().as_str() {
            "none" => Ok(Self::None),
            "tic" => Ok(Self::Tic),
            "rms" => Ok(Self::Rms),
            _ => Err(Error::Setting {
                setting: "spectrum normalisation",
                value: text.to_owned(),
                allowed: "none, tic or rms",
            }),
        }
    }
}

/// Reads one tissue section: a wide table, a matrix with a positions file, a Space Ranger, Xenium
/// or MERSCOPE folder, a 10x `.h5`, an AnnData `.h5ad` or an imzML file.
///
/// The format is recognised from the contents. Wells and features stay in the matrix's order,
/// positions are joined by name, and the matrix is never made dense. Values are finite and not
/// negative; missing ones are read as 0 and counted in the [`Reading`].
///
/// ```
/// use persist_topo_io::SpatialReader;
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("section.csv");
/// std::fs::write(&path, "barcode,x,y,total_counts,Mbp,Gfap\nA,0,0,5,5,0\nB,1,0,9,2,7\n")?;
/// let section = SpatialReader::new().read(&path)?.data;
/// assert_eq!(section.feature_names, ["Mbp", "Gfap"]);
/// assert_eq!(section.matrix.feature(1), (&[1][..], &[7.0][..]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct SpatialReader {
    coordinates: Option<[String; 2]>,
    positions: Option<PathBuf>,
    well_column: Option<String>,
    exclude: Vec<String>,
    include: Vec<String>,
    feature_types: Vec<String>,
    all_wells: bool,
    layer: Option<String>,
    sample_column: Option<String>,
    sample: Option<String>,
    bin_size: Option<u32>,
    ppm: Option<f64>,
    spectrum_norm: SpectrumNorm,
    encoding: Option<String>,
}

fn strings(items: impl IntoIterator<Item: Into<String>>) -> Vec<String> {
    items.into_iter().map(Into::into).collect()
}

impl SpatialReader {
    /// A reader that makes every choice from the input.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes the coordinates from these columns of the table, the positions file or `obs`.
    /// An AnnData file also has columns such as `obsm/spatial/0`.
    pub fn coordinates(mut self, x: impl Into<String>, y: impl Into<String>) -> Self {
        self.coordinates = Some([x.into(), y.into()]);
        self
    }

    /// Takes the coordinates from this table, joined to the matrix by well name.
    pub fn positions(mut self, path: impl Into<PathBuf>) -> Self {
        self.positions = Some(path.into());
        self
    }

    /// Takes the wells' names from this column of the positions file or the wide table.
    pub fn well_column(mut self, name: impl Into<String>) -> Self {
        self.well_column = Some(name.into());
        self
    }

    /// Leaves out the columns or features with these names or ids. An unknown one is an error.
    pub fn exclude(mut self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        self.exclude = strings(names);
        self
    }

    /// Keeps these columns of a wide table as features, though they look like metadata or text.
    pub fn include(mut self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        self.include = strings(names);
        self
    }

    /// Keeps features of these types, or every type for `all`. The default is `Gene Expression`.
    pub fn feature_types(mut self, types: impl IntoIterator<Item: Into<String>>) -> Self {
        self.feature_types = strings(types);
        self
    }

    /// Also keeps the wells whose `in_tissue` is 0. In a folder, prefers the raw matrix.
    pub fn all_wells(mut self, all: bool) -> Self {
        self.all_wells = all;
        self
    }

    /// Chooses the matrix: `X`, `raw` or a layer of an AnnData file; `filtered` or `raw` in a
    /// Space Ranger folder.
    pub fn layer(mut self, name: impl Into<String>) -> Self {
        self.layer = Some(name.into());
        self
    }

    /// Names the column that tells the samples of a merged file apart. By default it is the first
    /// of `library_id`, `sample`, `sample_id`, `section`, `slice`, `batch` and the like.
    pub fn sample_column(mut self, name: impl Into<String>) -> Self {
        self.sample_column = Some(name.into());
        self
    }

    /// Keeps only this sample of a merged file; [`samples`](Self::samples) lists them.
    /// `all` keeps every sample.
    pub fn sample(mut self, name: impl Into<String>) -> Self {
        self.sample = Some(name.into());
        self
    }

    /// Chooses among the bin sizes of a Visium HD folder.
    pub fn bin_size(mut self, micrometres: u32) -> Self {
        self.bin_size = Some(micrometres);
        self
    }

    /// Bins mass spectra with this tolerance. The default is 10 where spectra have their own m/z
    /// values, and no binning where they share them.
    pub fn ppm(mut self, tolerance: f64) -> Self {
        self.ppm = Some(tolerance);
        self
    }

    /// Scales each mass spectrum.
    pub fn spectrum_norm(mut self, norm: SpectrumNorm) -> Self {
        self.spectrum_norm = norm;
        self
    }

    /// States the text encoding, such as `windows-1252`. By default it is UTF-8, or UTF-16 by BOM.
    pub fn encoding(mut self, label: impl Into<String>) -> Self {
        self.encoding = Some(label.into());
        self
    }

    /// Reads a file or folder.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Loaded<SpatialData>> {
        let path = path.as_ref();
        let mut reading = Reading::default();
        let parts = self.parts(path, &mut reading)?;
        self.check_all_applied(path, &reading)?;
        let data = parts.assemble(self, &mut reading)?;
        Ok(Loaded { data, reading })
    }

    /// The samples of a merged file, in order of first appearance; none if no column names them.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("merged.csv");
    /// std::fs::write(&path, "x,y,mouse,Mbp\n0,0,m1,4\n0,0,m2,6\n")?;
    /// let reader = persist_topo_io::SpatialReader::new().sample_column("mouse");
    /// assert_eq!(reader.samples(&path)?, ["m1", "m2"]);
    /// assert_eq!(reader.sample("m2").read(&path)?.data.matrix.feature(0).1, [6.0]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn samples(&self, path: impl AsRef<Path>) -> Result<Vec<String>> {
        let wells = self.wells(path.as_ref(), &mut Reading::default())?;
        Ok(wells.samples.map_or(Vec::new(), |samples| categories(samples.iter()).names))
    }

    /// The wells alone, without reading an AnnData file's matrix.
    fn wells(&self, path: &Path, reading: &mut Reading) -> Result<Wells> {
        #[cfg(feature = "hdf5")]
        if path.is_file()
            && self.positions.is_none()
            && self.open(path, reading)?.kind == Kind::Hdf5
        {
            let file = crate::hdf5::Hdf5::open(path)?;
            if anndata::is_anndata(&file)? {
                return anndata::wells(self, &file, reading);
            }
        }
        Ok(self.parts(path, reading)?.wells)
    }

    fn open(&self, path: &Path, reading: &mut Reading) -> Result<Source> {
        reading.add_file(path);
        Source::open(path, self.encoding.as_deref())
    }

    fn parts(&self, path: &Path, reading: &mut Reading) -> Result<Parts> {
        if let Some(ppm) = self.ppm {
            CoreError::check("ppm", ppm, (0.1..=1e5).contains(&ppm), "from 0.1 to 100000")?;
        }
        let (matrix, mut positions) = match path.is_dir() {
            true => folder::find(self, path, reading)?,
            false => (path.to_owned(), None),
        };
        positions = self.positions.clone().or(positions);
        let source = self.open(&matrix, reading)?;
        let counts = match source.kind {
            Kind::Text => return wide::read(self, source, positions.as_deref(), reading),
            Kind::MatrixMarket => mtx::read(self, source, reading)?,
            #[cfg(feature = "hdf5")]
            Kind::Hdf5 => match crate::hdf5::Hdf5::open(&matrix)? {
                file if anndata::is_anndata(&file)? => return anndata::read(self, &file, reading),
                file => tenx::read(self, &file, reading)?,
            },
            #[cfg(not(feature = "hdf5"))]
            Kind::Hdf5 => return Err(Error::needs_feature(&matrix, "hdf5")),
            #[cfg(feature = "imzml")]
            Kind::Xml => return imzml::read(self, &matrix, reading),
            #[cfg(not(feature = "imzml"))]
            Kind::Xml => return Err(Error::needs_feature(path, "imzml")),
            Kind::Parquet => {
                let problem = "Parquet is read for positions only; give the matrix or its folder";
                return Err(Error::invalid(&matrix, problem));
            }
        };
        let positions = positions.map_or_else(|| folder::positions_near(&matrix), Ok)?;
        Ok(Parts { counts, wells: Wells::read(self, &positions, reading)? })
    }

    /// A setting that the format has no use for is an error: the user expects it to have acted.
    fn check_all_applied(&self, path: &Path, reading: &Reading) -> Result<()> {
        let settings = [
            ("layer", self.layer.is_some()),
            ("bin size", self.bin_size.is_some()),
            ("ppm", self.ppm.is_some()),
            ("spectrum normalisation", self.spectrum_norm != SpectrumNorm::None),
        ];
        match settings.iter().find(|(name, set)| *set && !reading.choices.contains_key(name)) {
            Some((name, _)) => {
                let problem = format!("the {name} setting does not apply to {}", reading.format);
                Err(Error::invalid(path, problem))
            }
            None => Ok(()),
        }
    }
}
