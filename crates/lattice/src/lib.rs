//! Hexagonal and square lattices of wells, and the network distance to measure on them.
//!
//! | To | Use |
//! |---|---|
//! | find the lattice under measured coordinates | [`Lattice::fit`], [`Lattice::fit_as`] |
//! | take the sites that a platform gives | [`Lattice::from_sites`] |
//! | lay out wells of your own | [`Lattice::rectangle`] |
//! | pool beads or cells into hexagons or squares | [`Bins::new`] |
//! | coarsen a fine lattice | [`Bins::coarsen`] |
//! | do whichever of those a file needs | [`Alignment`] |
//! | smooth a feature and find its valleys | [`Dtm`], [`Smoother`], [`Field`] |
//!
//! Distances are in units of the spacing, so nothing depends on the unit, rotation, reflection or
//! order of the wells.

mod alignment;
mod bins;
mod dtm;
mod error;
mod fit;
mod frame;
mod lattice;
mod placement;
mod site;

pub use alignment::{Aligned, Alignment, LatticeSource};
pub use bins::Bins;
pub use dtm::{Dtm, Field, ShellRule, Smoother, Valley};
pub use error::Error;
pub use lattice::Lattice;
pub use persist_topo_core::LatticeKind;
