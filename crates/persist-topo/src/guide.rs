//! A tutorial for each analysis, and advice on parameters.

#[doc = include_str!("../guide/spatial-omics.md")]
pub mod spatial_omics {}

#[doc = include_str!("../guide/microscopy.md")]
pub mod microscopy {}

#[doc = include_str!("../guide/parameters.md")]
pub mod parameters {}

#[cfg(doctest)]
#[doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]
mod readme {}
