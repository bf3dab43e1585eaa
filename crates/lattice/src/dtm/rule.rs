//! The ways of counting the boundary shell.

/// How the wells of the shell at which the mass is reached are counted.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum ShellRule {
    /// In proportion to the share of the shell's weight that is needed, so that k is a fraction and
    /// no order among equidistant wells matters.
    #[default]
    Shared,
    /// Heaviest first, so that k is a whole number: equation (2) of Boyle et al.
    HeaviestFirst,
    /// Heaviest first, and the value is the sum (not the mean) of the squared distances at the
    /// positions that hold an expressing well, as in the authors' `persist-spatial`.
    ExpressingSum,
}
