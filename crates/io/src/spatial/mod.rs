//! Spatial omics: each format gives counts and [`Wells`], which are then put together.

mod anndata;
mod annotations;
mod assemble;
mod cosmx;
mod folder;
mod frame;
mod geojson;
#[cfg(feature = "imzml")]
mod imzml;
mod layers;
mod lists;
mod long;
mod mtx;
mod non_features;
mod options;
mod overlay;
mod positions;
mod samples;
mod slide;
#[cfg(feature = "hdf5")]
mod tenx;
mod transpose;
mod vocabulary;
mod well_columns;
mod wells;
mod wide;

use std::path::Path;

use assemble::Parts;
use long::LongColumns;
pub use options::{SpatialReader, SpectrumNorm};
use persist_topo_core::{AnnotatedData, SpatialData};
pub use slide::ImageSize;
use wells::Wells;

use crate::columns::ColumnSource;
use crate::error::{Error, Result};
use crate::source::{Kind, Source};
use crate::store::{AnnDataObject, Store};
use crate::table::open_table;
use crate::text::TextTable;
use crate::{Loaded, Reading};

impl SpatialReader {
    /// Reads a file or folder.
    ///
    /// # Errors
    /// If a setting is invalid, a file is unreadable or damaged, or the input is ambiguous until a
    /// setting is stated ([`Error::Choose`], [`Error::Needs`]).
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Loaded<SpatialData>> {
        let mut reading = Reading::default();
        let data =
            self.checked_parts(path.as_ref(), &mut reading)?.assemble(self, &mut reading)?.data;
        Ok(Loaded { data, reading })
    }

    /// As [`read`](Self::read), with the wells' [`columns`](Self::columns), and the length of a unit
    /// and the histology image where the input tells them.
    ///
    /// # Errors
    /// As `read`, or if the wells lack one of the columns.
    ///
    /// ```
    /// let folder = std::env::temp_dir().join("persist-topo-spatial");
    /// std::fs::create_dir_all(&folder)?;
    /// let path = folder.join("section.csv");
    /// std::fs::write(&path, "x,y,zone,Mbp\n0,0,cortex,4\n1,0,medulla,6\n")?;
    /// let section = persist_topo::io::SpatialReader::new().columns(["zone"]).read_annotated(&path)?.data;
    /// assert_eq!(section.columns.text("zone")?, ["cortex", "medulla"]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn read_annotated(&self, path: impl AsRef<Path>) -> Result<Loaded<AnnotatedData>> {
        let mut reading = Reading::default();
        let parts = self.checked_parts(path.as_ref(), &mut reading)?;
        let positions = parts.wells.path.clone();
        let mut data = parts.assemble(self, &mut reading)?;
        slide::describe(self, &positions, None, &mut data, &mut reading)?;
        Ok(Loaded { data, reading })
    }

    /// As [`read_annotated`](Self::read_annotated) would read the object's `.h5ad` file.
    ///
    /// # Errors
    /// As `read_annotated`.
    pub fn read_object(&self, object: &AnnDataObject<'_>) -> Result<Loaded<AnnotatedData>> {
        self.check_settings()?;
        let mut reading = Reading::default();
        let parts = anndata::read(self, object, &mut reading)?;
        self.check_all_applied(object.path(), &reading)?;
        let positions = parts.wells.path.clone();
        let mut data = parts.assemble(self, &mut reading)?;
        slide::describe(self, &positions, Some(object), &mut data, &mut reading)?;
        Ok(Loaded { data, reading })
    }

    /// As [`samples`](Self::samples), from the object's `obs` and `obsm`.
    ///
    /// # Errors
    /// As `samples`.
    pub fn samples_of(&self, object: &AnnDataObject<'_>) -> Result<Vec<String>> {
        self.check_settings()?;
        Ok(anndata::wells(self, object, &mut Reading::default())?.sample_names())
    }

    fn checked_parts(&self, path: &Path, reading: &mut Reading) -> Result<Parts> {
        self.check_settings()?;
        let parts = self.parts(path, reading)?;
        self.check_all_applied(path, reading).map(|()| parts)
    }

    /// The samples of a merged file, in order of first appearance; none if no column names them.
    ///
    /// # Errors
    /// As for [`read`](Self::read), except that several samples are no error.
    ///
    /// ```
    /// let folder = std::env::temp_dir().join("persist-topo-spatial2");
    /// std::fs::create_dir_all(&folder)?;
    /// let path = folder.join("merged.csv");
    /// std::fs::write(&path, "x,y,mouse,Mbp\n0,0,m1,4\n0,0,m2,6\n")?;
    /// let reader = persist_topo::io::SpatialReader::new().sample_column("mouse");
    /// assert_eq!(reader.samples(&path)?, ["m1", "m2"]);
    /// assert_eq!(reader.sample("m2").read(&path)?.data.matrix.feature(0).1, [6.0]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn samples(&self, path: impl AsRef<Path>) -> Result<Vec<String>> {
        self.check_settings()?;
        Ok(self.wells(path.as_ref(), &mut Reading::default())?.sample_names())
    }

    /// The wells alone, without reading an AnnData file's matrix.
    fn wells(&self, path: &Path, reading: &mut Reading) -> Result<Wells> {
        #[cfg(feature = "hdf5")]
        if path.is_file()
            && self.positions.is_none()
            && self.open(path, reading)?.kind == Kind::Hdf5
        {
            let file = crate::hdf5::Hdf5::open(path, &self.progress)?;
            if anndata::is_anndata(&file)? {
                return anndata::wells(self, &file, reading);
            }
        }
        Ok(self.parts(path, reading)?.wells)
    }

    fn parts(&self, path: &Path, reading: &mut Reading) -> Result<Parts> {
        let matrix =
            if path.is_dir() { folder::find(self, path, reading)? } else { path.to_owned() };
        let source = self.open(&matrix, reading)?;
        let counts = match source.kind {
            Kind::Text | Kind::Json | Kind::ImageJRoi => return self.text_table(source, reading),
            Kind::MatrixMarket => mtx::read(self, source, reading)?,
            #[cfg(feature = "hdf5")]
            Kind::Hdf5 => match crate::hdf5::Hdf5::open(&matrix, &self.progress)? {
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
                let mut table = open_table(source, &|_| true)?;
                let Some(long) = LongColumns::find(self, table.as_ref())? else {
                    let problem = "Parquet is read for positions and transcripts only; give the matrix or its folder";
                    return Err(Error::invalid(&matrix, problem));
                };
                return long.read(self, table.as_mut(), reading);
            }
        };
        let positions =
            self.positions.clone().map_or_else(|| folder::positions_near(&matrix), Ok)?;
        Ok(Parts { counts, wells: positions::read(self, &positions, reading)? })
    }

    fn text_table(&self, source: Source, reading: &mut Reading) -> Result<Parts> {
        let path = source.path.clone();
        let mut table = TextTable::open_named(source, &|names| self.is_header(names))?;
        table.describe(reading);
        let mut positions = self.positions.clone();
        if let Some(platform) =
            folder::platform_of(&path).filter(|_| !self.is_header(table.names()))
        {
            reading.format = platform;
            positions = Some(positions.map_or_else(|| folder::positions_near(&path), Ok)?);
        }
        if positions.is_none()
            && let Some(long) = LongColumns::find(self, &table)?
        {
            return long.read(self, &mut table, reading);
        }
        wide::read(self, table, positions.as_deref(), reading)
    }

    /// A setting that the format has no use for is an error: the user expects it to have acted.
    fn check_all_applied(&self, path: &Path, reading: &Reading) -> Result<()> {
        let settings = [
            ("layer", self.layer.is_some()),
            ("bin size", self.bin_size.is_some()),
            ("minimum quality", self.min_quality.is_some()),
            (
                "feature column",
                self.feature_column.is_some() && !reading.columns.contains_key("feature"),
            ),
            (
                "count column",
                self.count_column.is_some() && !reading.columns.contains_key("feature"),
            ),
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
