//! Readers for spatial omics and localisation files, and result writers.
