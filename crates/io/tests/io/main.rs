//! The readers and writers, tested through the public API in one binary.

mod annotated;
mod damage;
#[cfg(feature = "hdf5")]
mod hdf5;
#[cfg(feature = "imzml")]
mod imzml;
mod localisations;
mod long;
mod non_features;
mod output;
mod platforms;
mod plausibility;
mod progress;
#[cfg(all(feature = "hdf5", feature = "imzml", feature = "parquet"))]
mod real_data;
mod regions;
mod rips;
mod samples;
mod spatial;
mod support;
mod tables;
