//! The network distance to measure.
//!
//! # Definition
//!
//! A feature gives each well a weight. Grow a ball around a well until it holds a share `mass` of
//! the total weight, and let k be the number of wells in it. The value at that well is the mean
//! squared distance from a site of the infinite lattice to its k nearest sites. `by_definition` in
//! the tests does just this, by sorting. All else here gets the same k faster.
//!
//! # Terms
//!
//! | Term | Meaning |
//! |---|---|
//! | site, well | A point of the infinite lattice; a site that has data |
//! | expressing | Of a well, that its weight is above 0 |
//! | shell | The wells at one distance from a centre |
//! | boundary shell | The first shell with which the ball reaches the mass. [`ShellRule`] says how much of it counts towards k |
//! | radius | The distance to the boundary shell: a weighted quantile of the distances to the wells |
//! | tally | A fixed-point weight and a count of wells, packed in one integer ([`tally`]) |
//! | tile, lane, slot | A block of 4 × 4 sites; a position in it; the tile's index times 16 plus the lane ([`tiles`]) |
//! | grid, cell | A padded array in which each step between sites is a constant offset; an element of it ([`grid`]) |
//! | orbit | The 4 or 6 steps that the lattice's rotations exchange. A shell is one or more orbits |
//! | chord | The part of one row that lies in a ball |
//!
//! # Steps
//!
//! 1. [`weights`] turns the feature into tallies.
//! 2. A search, chosen by [`smoother`], fills in [`shells`]: for each well, the tallies of its ball
//!    without and with the boundary shell. Integer sums are exact, so all searches agree to the bit.
//!    - [`rows`] sums balls from prefix sums, for a dense feature on compact tissue.
//!    - [`descent`] finds the radii from the expressing wells alone, for a sparse feature.
//!      [`ranks`] or [`rings`] then counts the wells within them.
//!    - On thin or scattered tissue the descent takes all wells, and so counts them itself.
//!    - [`selection`] takes a few far outliers one by one.
//! 3. [`average`] turns the tallies into k, or [`expressing_sum`] into that rule's value.
//! 4. [`Field`] gives the values, and [`valleys`] their barcode.
//!
//! # Changing it
//!
//! Constants that choose between searches affect only speed. Those that keep a number within its
//! bits say so. A function that takes `simd` must be `#[inline(always)]`, or it is compiled without
//! the instructions found at run time. The tests hold every search to the definition and check
//! which one ran; `cargo bench --bench lattice` times them.

mod average;
mod candidates;
mod descent;
mod expressing_sum;
mod field;
mod grid;
mod leaf;
pub(crate) mod plan;
mod quantile;
mod ranks;
mod rings;
mod rows;
mod rule;
mod selection;
mod settings;
mod shells;
mod smoother;
mod tally;
#[cfg(test)]
mod tests;
mod tiles;
mod tree;
mod valleys;
mod weights;
mod window;

pub use self::{field::Field, rule::ShellRule, settings::Dtm, smoother::Smoother, valleys::Valley};
