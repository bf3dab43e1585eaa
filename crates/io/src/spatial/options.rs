//! The settings of the spatial reader.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use persist_topo_core::{Error as CoreError, Progress};

use super::slide::ImageSize;
use super::vocabulary;
use crate::error::{Error, Result};
use crate::names::key;
use crate::reading::Reading;
use crate::source::{Source, check_encoding};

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

/// Reads one tissue section: a wide or long table, a matrix with a positions file, a Space Ranger,
/// Xenium, MERSCOPE or CosMx folder, a 10x `.h5`, an AnnData `.h5ad` or an imzML file.
///
/// The format is recognised from the contents. Wells and features stay in the matrix's order,
/// positions are joined by name, and the matrix is never made dense. Values are finite and not
/// negative; missing ones are read as 0 and counted in the [`Reading`].
///
/// ```
/// use persist_topo::io::SpatialReader;
///
/// let folder = std::env::temp_dir().join("persist-topo-spatial-options");
/// std::fs::create_dir_all(&folder)?;
/// let path = folder.join("section.csv");
/// std::fs::write(&path, "barcode,x,y,total_counts,Mbp,Gfap\nA,0,0,5,5,0\nB,1,0,9,2,7\n")?;
/// let section = SpatialReader::new().read(&path)?.data;
/// assert_eq!(section.feature_names, ["Mbp", "Gfap"]);
/// assert_eq!(section.matrix.feature(1), (&[1][..], &[7.0][..]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct SpatialReader {
    pub(super) coordinates: Option<[String; 2]>,
    pub(super) positions: Option<PathBuf>,
    pub(super) well_column: Option<String>,
    pub(super) feature_column: Option<String>,
    pub(super) count_column: Option<String>,
    pub(super) min_quality: Option<f64>,
    pub(super) exclude: Vec<String>,
    pub(super) include: Vec<String>,
    pub(super) feature_types: Vec<String>,
    pub(super) all_wells: bool,
    pub(super) layer: Option<String>,
    pub(super) sample_column: Option<String>,
    pub(super) sample: Option<String>,
    pub(super) bin_size: Option<u32>,
    pub(super) ppm: Option<f64>,
    pub(super) spectrum_norm: SpectrumNorm,
    pub(super) encoding: Option<String>,
    pub(super) columns: Vec<String>,
    pub(super) annotations: Option<PathBuf>,
    pub(super) micrometres_per_unit: Option<f64>,
    pub(super) image: ImageSize,
    pub(super) progress: Progress,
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

    /// Reads the table as a long one, in which this column names each row's feature.
    pub fn feature_column(mut self, name: impl Into<String>) -> Self {
        self.feature_column = Some(name.into());
        self
    }

    /// Takes the counts of a long table from this column. With `none`, each row counts once.
    pub fn count_column(mut self, name: impl Into<String>) -> Self {
        self.count_column = Some(name.into());
        self
    }

    /// Keeps the transcripts whose `qv` is at least this. The default is 20, as in Xenium's matrices.
    pub fn min_quality(mut self, quality: f64) -> Self {
        self.min_quality = Some(quality);
        self
    }

    /// Leaves out the columns or features with these names or ids. An unknown one is an error.
    pub fn exclude(mut self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        self.exclude = strings(names);
        self
    }

    /// Keeps these columns or features, though they look like metadata, measurements or controls.
    pub fn include(mut self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        self.include = strings(names);
        self
    }

    /// Keeps features of these types, or every type and the controls for `all`. The default is
    /// `Gene Expression`.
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
    /// Space Ranger folder. By default an AnnData file's counts are read, wherever it keeps them.
    pub fn layer(mut self, name: impl Into<String>) -> Self {
        self.layer = Some(name.into());
        self
    }

    /// Names the column that tells the samples of a merged file apart. By default they are found
    /// from columns such as `library_id` or `section`, from a third coordinate, and from any column
    /// whose groups of wells lie on top of each other.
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

    /// Has [`read_annotated`](Self::read_annotated) give these columns of `obs`, the wide table or the
    /// positions file. They are then not features.
    pub fn columns(mut self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        self.columns = strings(names);
        self
    }

    /// Looks for the [`columns`](Self::columns) in this table first, joined by well name. A well that
    /// it does not list has missing values.
    pub fn annotations(mut self, path: impl Into<PathBuf>) -> Self {
        self.annotations = Some(path.into());
        self
    }

    /// States the length of one unit of the coordinates. Visium, Xenium and MERSCOPE files tell it.
    pub fn micrometres_per_unit(mut self, micrometres: f64) -> Self {
        self.micrometres_per_unit = Some(micrometres);
        self
    }

    /// Chooses the histology image that [`read_annotated`](Self::read_annotated) gives.
    pub fn image(mut self, size: ImageSize) -> Self {
        self.image = size;
        self
    }

    /// States the text encoding, such as `windows-1252`. By default it is UTF-8, or UTF-16 by BOM.
    pub fn encoding(mut self, label: impl Into<String>) -> Self {
        self.encoding = Some(label.into());
        self
    }

    /// Reports how much of each file has been read, and lets the caller cancel.
    pub fn progress(mut self, progress: Progress) -> Self {
        self.progress = progress;
        self
    }

    /// Checks the settings, as [`read`](Self::read) does.
    ///
    /// # Errors
    /// If the tolerance or the quality is out of range or the encoding is unknown.
    pub fn check(self) -> Result<Self> {
        self.check_settings().map(|()| self)
    }

    pub(super) fn check_settings(&self) -> Result<()> {
        if let Some(ppm) = self.ppm {
            CoreError::check("ppm", ppm, (0.1..=1e5).contains(&ppm), "from 0.1 to 100000")?;
        }
        if let Some(quality) = self.min_quality {
            CoreError::check("the minimum quality", quality, quality.is_finite(), "finite")?;
        }
        CoreError::check_positive(
            "the micrometres in a unit",
            self.micrometres_per_unit.unwrap_or(1.0),
        )?;
        check_encoding(self.encoding.as_deref())
    }

    /// Whether a feature is a control that was not asked for, by its name or its type.
    pub(super) fn leaves_out_control(&self, name: &str) -> bool {
        vocabulary::is_control(name)
            && self.feature_types.iter().all(|kind| key(kind) == "geneexpression")
            && !self.include.iter().any(|included| key(included) == key(name))
    }

    pub(super) fn open(&self, path: &Path, reading: &mut Reading) -> Result<Source> {
        reading.add_file(path);
        Source::tracked(path, self.encoding.as_deref(), &self.progress)
    }

    pub(super) fn is_header(&self, names: &[String]) -> bool {
        match self.coordinates.as_ref().filter(|[x, _]| x.parse::<f64>().is_err()) {
            Some(pair) => pair.iter().all(|axis| names.iter().any(|name| key(name) == key(axis))),
            None => vocabulary::names_coordinates(names),
        }
    }
}
