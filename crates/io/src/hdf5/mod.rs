//! The only module that knows the HDF5 library.

mod file;
mod lzf;
mod records;
mod shuffle;
mod zstd;

pub(crate) use file::Hdf5;
pub(crate) use records::Records;
