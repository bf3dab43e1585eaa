//! Hexagonal and square lattice fitting, binning and network distance to measure.
