//! Ready-made layouts for the simulator.

use crate::error::check_dims;
use crate::{Error, Input, Pattern, Simulation};

/// The minimum distance between the centres of separated structures, and the depth of a 3D field.
const SPACING: f64 = 300.0;

/// The maximum number of structures in a grid.
const MAX_STRUCTURES: usize = 1_000_000;

/// Four Gaussian clusters of 50 molecules, for comparing clusterers as in Figure 1e of Pike et al.
///
/// Clusters of low density have a standard deviation of 20 nm, those of high density 5 nm, and a
/// mixed field has two of each. Close clusters are 60 to 100 nm apart in a field 300 nm wide, and
/// separated ones 300 nm apart in a field 600 nm wide. `MixedClose` is the authors' own layout.
///
/// ```
/// use persist_topo::smlm::Scenario;
///
/// for scenario in Scenario::ALL {
///     assert_eq!(scenario.simulation(2)?.run()?.truth.clusters(), 4);
/// }
/// # Ok::<(), persist_topo::smlm::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Scenario {
    /// Low density, close together.
    LowClose,
    /// Mixed density, close together.
    MixedClose,
    /// High density, close together.
    HighClose,
    /// Low density, well separated.
    LowSeparated,
    /// Mixed density, well separated.
    MixedSeparated,
    /// High density, well separated.
    HighSeparated,
}

impl Scenario {
    /// The six scenarios.
    pub const ALL: [Self; 6] = [
        Self::LowClose,
        Self::MixedClose,
        Self::HighClose,
        Self::LowSeparated,
        Self::MixedSeparated,
        Self::HighSeparated,
    ];

    /// A name such as `mixed-close`.
    pub fn name(self) -> &'static str {
        match self {
            Self::LowClose => "low-close",
            Self::MixedClose => "mixed-close",
            Self::HighClose => "high-close",
            Self::LowSeparated => "low-separated",
            Self::MixedSeparated => "mixed-separated",
            Self::HighSeparated => "high-separated",
        }
    }

    /// The simulation in two or three dimensions. In three, the centres lie half way up the field.
    ///
    /// # Errors
    /// If `dims` is not 2 or 3.
    pub fn simulation(self, dims: usize) -> Result<Simulation, Error> {
        check_dims(dims)?;
        let sds = match self {
            Self::LowClose | Self::LowSeparated => [20.0; 4],
            Self::MixedClose | Self::MixedSeparated => [20.0, 20.0, 5.0, 5.0],
            Self::HighClose | Self::HighSeparated => [5.0; 4],
        };
        let (side, centres) = match self {
            Self::LowClose | Self::MixedClose | Self::HighClose => {
                (300.0, [[100.0, 100.0], [100.0, 200.0], [200.0, 120.0], [200.0, 180.0]])
            }
            _ => (600.0, [[150.0, 150.0], [150.0, 450.0], [450.0, 150.0], [450.0, 450.0]]),
        };
        let add = |simulation: Simulation, ([x, y], sd): ([f64; 2], f64)| {
            simulation.with(Pattern::Gaussian { molecules: 50, sd }, &[x, y, SPACING / 2.0][..dims])
        };
        Ok(centres.into_iter().zip(sds).fold(Simulation::new(&[side, side, SPACING][..dims]), add))
    }
}

impl Simulation {
    /// `count` copies of a pattern on a square grid, in two or three dimensions. Their centres are
    /// 300 nm apart, or five times the radius or standard deviation if that is more.
    ///
    /// ```
    /// use persist_topo::smlm::{Pattern, Simulation};
    ///
    /// let rings = Simulation::grid(Pattern::RING, 6, 2)?;
    /// assert_eq!((rings.field_size(), rings.run()?.truth.clusters()), (900.0 * 600.0, 6));
    /// # Ok::<(), persist_topo::smlm::Error>(())
    /// ```
    ///
    /// # Errors
    /// If `dims` is not 2 or 3, or there are over a million structures.
    pub fn grid(pattern: Pattern, count: usize, dims: usize) -> Result<Self, Error> {
        check_dims(dims)?;
        Input::check("the number of structures", 0.0, count > 0, "at least 1")?;
        Input::check_limit("structures", count, MAX_STRUCTURES)?;
        let spacing = SPACING.max(5.0 * pattern.size().1);
        let across = (count - 1).isqrt() + 1;
        let field = [across, count.div_ceil(across), 1].map(|cells| cells as f64 * spacing);
        Ok((0..count).fold(Self::new(&field[..dims]), |simulation, i| {
            let centre = [i % across, i / across, 0].map(|cell| (cell as f64 + 0.5) * spacing);
            simulation.with(pattern, &centre[..dims])
        }))
    }
}
