//! Groups, attributes and datasets of an HDF5 file.

use std::ops::Range;
use std::path::{Path, PathBuf};

use hdf5_reader::error::Error as LibraryError;
use hdf5_reader::{
    Attribute, ByteOrder, Dataset, Datatype, FilterRegistry, H5Type, Hdf5File, OpenOptions,
    SliceInfo, SliceInfoElem,
};
use persist_topo_core::Progress;

use super::{lzf, shuffle, zstd};
use crate::error::{At, Error, Result, TRUNCATED};
use crate::scalar::{Class, Scalar};
use crate::store::{Store, Tiles};

const MAX_CHUNK_BYTES: usize = 1 << 30;
/// More than gzip can compress by, and than zstd does on anything but constant data.
const MAX_COMPRESSION_RATIO: usize = 1100;

pub(crate) struct Hdf5 {
    path: PathBuf,
    pub(super) file: Hdf5File,
    pub(super) progress: Progress,
    /// The most bytes that a file of this size could unpack to.
    max_bytes: usize,
}

pub(super) fn scalar(datatype: &Datatype) -> Option<Scalar> {
    let (class, size, order) = match datatype {
        Datatype::FixedPoint { size, signed: true, byte_order } => {
            (Class::Signed, size, byte_order)
        }
        Datatype::FixedPoint { size, byte_order, .. } => (Class::Unsigned, size, byte_order),
        Datatype::FloatingPoint { size, byte_order } => (Class::Float, size, byte_order),
        // h5py stores a boolean as an enumeration.
        Datatype::Enum { base, .. } => return scalar(base),
        _ => return None,
    };
    Some(Scalar { class, bytes: usize::from(*size), big_endian: *order == ByteOrder::BigEndian })
}

fn decode(raw: &[u8], datatype: &Datatype) -> Result<Vec<f64>, LibraryError> {
    scalar(datatype)
        .and_then(|scalar| scalar.decode(raw, scalar.bytes, 0))
        .ok_or_else(|| LibraryError::InvalidData("it does not hold numbers".to_owned()))
}

/// A number of any stored type.
#[derive(Clone)]
struct Number(f64);

impl H5Type for Number {
    fn hdf5_type() -> Datatype {
        f64::hdf5_type()
    }

    fn from_bytes(bytes: &[u8], datatype: &Datatype) -> Result<Self, LibraryError> {
        Ok(Self(decode(bytes, datatype)?.first().copied().unwrap_or(f64::NAN)))
    }

    fn element_size(datatype: &Datatype) -> usize {
        scalar(datatype).map_or(1, |scalar| scalar.bytes)
    }

    fn decode_vec(
        raw: &[u8],
        datatype: &Datatype,
        _: usize,
    ) -> Option<Result<Vec<Self>, LibraryError>> {
        Some(decode(raw, datatype).map(|values| values.into_iter().map(Self).collect()))
    }
}

impl Hdf5 {
    pub(crate) fn open(path: &Path, progress: &Progress) -> Result<Self> {
        let mut filters = FilterRegistry::new();
        filters.register(
            lzf::FILTER_ID,
            Box::new(|filter, packed, _| {
                // h5py notes the chunk's size, which is too small for variable-length strings.
                let noted = filter.client_data.get(2).map(|&size| 4 * size as usize);
                let limit = noted.filter(|&size| size > 0).unwrap_or(MAX_CHUNK_BYTES);
                lzf::inflate(packed, limit.min(MAX_CHUNK_BYTES))
                    .ok_or_else(|| LibraryError::DecompressionError("damaged LZF data".to_owned()))
            }),
        );
        filters.register(
            shuffle::FILTER_ID,
            Box::new(|_, planes, size| Ok(shuffle::undo(planes, size))),
        );
        let size = path.metadata().at(path)?.len();
        let max_bytes = (size as usize).saturating_mul(MAX_COMPRESSION_RATIO);
        filters.register(
            zstd::FILTER_ID,
            Box::new(move |_, packed, _| {
                zstd::inflate(packed, MAX_CHUNK_BYTES.min(max_bytes))
                    .ok_or_else(|| LibraryError::DecompressionError("damaged zstd data".to_owned()))
            }),
        );
        let options = OpenOptions::default()
            .with_filter_registry(filters)
            .with_chunk_cache_bytes(0)
            .with_max_chunk_bytes(MAX_CHUNK_BYTES.min(max_bytes))
            .with_max_read_bytes(max_bytes);
        let file = match Hdf5File::open_with_options(path, options) {
            Ok(file) if file.superblock().eof_address <= size => file,
            Ok(_)
            | Err(LibraryError::UnexpectedEof { .. } | LibraryError::OffsetOutOfBounds(_)) => {
                return Err(Error::invalid(path, TRUNCATED));
            }
            Err(error) => return Err(Error::invalid(path, format!("damaged HDF5 file: {error}"))),
        };
        Ok(Self { path: path.to_owned(), file, progress: progress.clone(), max_bytes })
    }

    fn attribute(&self, group: &str, name: &str) -> Option<Attribute> {
        self.file.group(group).ok()?.attribute(name).ok()
    }

    fn dataset(&self, name: &str, shape: &[usize]) -> Result<Dataset> {
        let dataset = self.file.dataset(name).map_err(|error| self.error(name, &error))?;
        self.check_shape(name, &shape_of(&dataset), shape)?;
        // Chunks that were never written read as zeros, so a tiny file can state any shape.
        if shape.iter().fold(1, |values: usize, &size| values.saturating_mul(size)) > self.max_bytes
        {
            return Err(
                self.error(name, &format!("the file is too small to hold {shape:?} values"))
            );
        }
        Ok(dataset)
    }

    fn slice(&self, dataset: &Dataset, ranges: &[Range<usize>]) -> Result<Vec<f64>> {
        let select = |range: &Range<usize>| SliceInfoElem::Slice {
            start: range.start as u64,
            end: range.end as u64,
            step: 1,
        };
        let selection = SliceInfo { selections: ranges.iter().map(select).collect() };
        let array = dataset.read_slice::<Number>(&selection);
        let array = array.map_err(|error| self.error(dataset.name(), &error))?;
        Ok(array.into_raw_vec_and_offset().0.into_iter().map(|number| number.0).collect())
    }
}

fn shape_of(dataset: &Dataset) -> Vec<usize> {
    dataset.shape().iter().map(|&size| size as usize).collect()
}

impl Store for Hdf5 {
    fn path(&self) -> &Path {
        &self.path
    }

    fn members(&self, group: &str) -> Result<Vec<String>> {
        let names = self.file.group(group).and_then(|group| group.member_names());
        let (mut names, datasets) = names.map_err(|error| self.error(group, &error))?;
        names.extend(datasets);
        names.sort();
        Ok(names)
    }

    fn is_group(&self, name: &str) -> bool {
        self.file.group(name).is_ok()
    }

    fn shape(&self, name: &str) -> Option<Vec<usize>> {
        Some(shape_of(&self.file.dataset(name).ok()?))
    }

    fn holds_numbers(&self, name: &str) -> bool {
        self.file.dataset(name).is_ok_and(|dataset| scalar(dataset.dtype()).is_some())
    }

    fn holds_codes(&self, name: &str) -> bool {
        self.file.dataset(name).is_ok_and(|set| matches!(set.dtype(), Datatype::FixedPoint { .. }))
    }

    fn text_attribute(&self, group: &str, name: &str) -> Vec<String> {
        self.attribute(group, name).and_then(|found| found.read_strings().ok()).unwrap_or_default()
    }

    fn number_attribute(&self, group: &str, name: &str) -> Vec<f64> {
        let found = self.attribute(group, name);
        found.and_then(|found| decode(&found.raw_data, &found.datatype).ok()).unwrap_or_default()
    }

    fn tiles(&self, name: &str, shape: &[usize]) -> Result<Tiles<'_>> {
        let dataset = self.dataset(name, shape)?;
        let chunks = dataset.chunks().iter().flatten().map(|&len| len as usize).collect();
        Ok(Tiles { chunks, read: Box::new(move |ranges| self.slice(&dataset, ranges)) })
    }

    fn numbers(&self, name: &str, shape: &[usize]) -> Result<Vec<f64>> {
        let dataset = self.dataset(name, shape)?;
        let numbers = dataset.read_raw_bytes().and_then(|raw| decode(&raw, dataset.dtype()));
        numbers.map_err(|error| self.error(name, &error))
    }

    fn texts(&self, name: &str, shape: &[usize]) -> Result<Vec<String>> {
        if self.holds_numbers(name) {
            return Ok(self.numbers(name, shape)?.into_iter().map(crate::columns::label).collect());
        }
        self.dataset(name, shape)?.read_strings().map_err(|error| self.error(name, &error))
    }
}
