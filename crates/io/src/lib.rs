//! Readers for spatial omics and localisation files, and writers for results.
//!
//! | To | Use |
//! |---|---|
//! | read a tissue section: a table, a platform's folder, AnnData, imzML | [`SpatialReader`] |
//! | read localisations from any exporter | [`LocalisationReader`] |
//! | read such a file as it stands, with all its columns | [`LocalisationReader::read_table`] |
//! | read a region's polygons | [`LocalisationReader::read_polygons`] |
//! | read a point cloud or a distance matrix | [`RipsReader`] |
//! | read arrays that are in memory as their file would be | [`AnnDataObject`], [`LocalisationReader::read_columns`], [`RipsReader::read_array`] |
//! | see what a reader chose and left out | [`Reading`] |
//! | list result folders by group | [`read_sample_sheet`] |
//! | write a table, and read it back | [`write_csv`], [`read_csv`] |
//! | write a section as a wide table | [`write_wide_table`] |
//! | publish a run's files together, and open them later | [`ResultFolder`], [`StoredResults`] |
//!
//! Formats are recognised from their contents, and text may be gzipped. Large files are parsed in
//! the caller's rayon pool, with the same result at any thread count.
//!
//! | Cargo feature | Adds |
//! |---|---|
//! | `hdf5` | 10x `.h5`, AnnData `.h5ad` and Picasso `.hdf5` |
//! | `parquet` | positions (Visium HD, Xenium), transcripts and localisations in Parquet |
//! | `imzml` | mass spectrometry imaging |

#![forbid(unsafe_code)]

mod array;
mod columns;
mod entries;
mod error;
#[cfg(feature = "hdf5")]
mod hdf5;
mod localisations;
mod memory;
mod names;
mod output;
#[cfg(feature = "parquet")]
mod parquet;
mod reading;
mod rips;
mod row_numbers;
#[cfg(any(feature = "hdf5", feature = "imzml"))]
mod scalar;
mod sheet;
mod source;
mod spatial;
mod store;
mod table;
mod text;

pub use array::{Array, ArrayError, ArrayKind};
pub use error::Error;
pub use localisations::{LocalisationReader, Role, Unit};
pub use output::{
    FORMAT_VERSION, ResultFolder, StoredResults, read_csv, write_csv, write_wide_table,
};
pub use reading::{LeftOut, Loaded, Reading};
pub use rips::{RipsFormat, RipsReader};
pub use sheet::{SheetRow, check_sample_sheet, read_sample_sheet};
pub use spatial::{ImageSize, SpatialReader, SpectrumNorm};
pub use store::{AnnDataObject, Compression};
