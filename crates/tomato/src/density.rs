//! The densities that can drive the clustering.

use std::f64::consts::PI;

use persist_topo_core::Error as Input;

use crate::parallel::tabulate;
use crate::points::Points;
use crate::radius::{KERNEL_CUTOFF, RadiusGraph};
use crate::stage::Stage;
use crate::{Error, Graph};

/// The most pairs of points that a Gaussian density sums over.
const MAX_KERNEL_PAIRS: usize = 20_000_000_000u64 as usize;

/// How the density at each point is estimated. Prominences are in the density's unit.
///
/// ```
/// use persist_topo::tomato::{Density, Tomato};
///
/// let tomato = Tomato::new(2.0).density(Density::Gaussian { bandwidth: 1.0 });
/// let modes = tomato.fit(&persist_topo::ndarray::array![[0, 0], [1, 1], [9, 9]])?;
/// assert!((modes.density()[0] - (1.0 + (-1f64).exp())).abs() < 1e-14);
/// assert_eq!(modes.density()[2], 1.0);
/// # Ok::<(), persist_topo::tomato::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Density {
    /// The number of points within `radius`, the point itself included.
    Count {
        /// The search radius.
        radius: f64,
    },
    /// Ripley's local `L - r`, a length that is near 0 for uniformly random points.
    Ripley {
        /// The search radius `r`.
        radius: f64,
        /// The field's area or volume; by default that of the points' bounding box.
        field: Option<f64>,
    },
    /// The sum of `exp(-d² / 2h²)` over the points within `4h`, the point itself included.
    Gaussian {
        /// The kernel's standard deviation `h`.
        bandwidth: f64,
    },
    /// One over the root mean square distance to the nearest other points, in any dimension.
    /// Where that distance is 0, the density is the highest found elsewhere.
    DistanceToMeasure {
        /// How many other points.
        neighbours: usize,
    },
    /// Points per area of the point's Voronoi tile, in two dimensions. Duplicates share a tile, and
    /// tiles end at the bounding box widened by a tenth of its range on each side.
    Voronoi {
        /// Whether to pool the tile with those that touch it.
        first_rank: bool,
    },
    /// The caller's value for each point. See [`Modes::with_floor`](crate::Modes::with_floor) if
    /// its zero means nothing, as for a logarithm.
    Given(Vec<f64>),
}

impl Density {
    /// The graph whose search yields this density, if it needs one.
    pub(crate) fn search(&self) -> Option<Graph> {
        Some(match *self {
            Self::Count { radius } | Self::Ripley { radius, .. } => Graph::Radius(radius),
            Self::Gaussian { bandwidth } => Graph::Radius(KERNEL_CUTOFF * bandwidth),
            Self::DistanceToMeasure { neighbours } => Graph::Nearest(neighbours),
            Self::Voronoi { .. } => Graph::Delaunay,
            Self::Given(_) => return None,
        })
    }

    /// Checks all that does not depend on the points.
    pub(crate) fn check(&self) -> Result<(), Input> {
        match *self {
            Self::Gaussian { bandwidth } => Input::check_positive("the bandwidth", bandwidth)?,
            Self::Ripley { field: Some(field), .. } => {
                Input::check_positive("the field's size", field)?;
            }
            Self::Given(ref values) => {
                if let Some(row) = values.iter().position(|value| !value.is_finite()) {
                    return Err(Input::NotFinite { what: "the density", row, value: values[row] });
                }
            }
            _ => {}
        }
        self.search().map_or(Ok(()), |graph| graph.check())
    }
}

pub(crate) fn gaussian(graph: &dyn RadiusGraph, stage: Stage) -> Result<Vec<f64>, Error> {
    let [counting, summing] = stage.split();
    if graph.rows().len().saturating_pow(2) > MAX_KERNEL_PAIRS {
        let pairs = graph
            .counts(&counting)?
            .into_iter()
            .fold(0, |sum: usize, n| sum.saturating_add(n as usize));
        Input::check_limit("pairs of points within four bandwidths", pairs, MAX_KERNEL_PAIRS)?;
    }
    Ok(graph.kernel_sums(&summing)?)
}

/// Turns neighbour counts into `L - r`.
pub(crate) fn ripley(
    counts: &[u32],
    points: &Points,
    radius: f64,
    field: Option<f64>,
) -> Result<Vec<f64>, Error> {
    let (root, unit_ball): (fn(f64) -> f64, f64) = match points.dims() {
        1 => (|v| v, 2.0),
        2 => (f64::sqrt, PI),
        _ => (f64::cbrt, 4.0 * PI / 3.0),
    };
    // The side of a cube of the field's size, which cannot overflow as the size itself can.
    let mut side = 1.0;
    if let Some(field) = field {
        side = root(field);
    } else if points.len() > 1 {
        for axis in 0..points.dims() {
            let (low, high) = points.span(axis);
            if low == high {
                return Err(Error::FlatField { axis });
            }
            side *= root(high - low);
        }
    }
    if side.is_infinite() {
        return Err(Error::Range { what: "the width of the field" });
    }
    let others = points.len().saturating_sub(1).max(1) as f64;
    let l_minus_r =
        |count: usize| side * root((count as f64 - 1.0) / (others * unit_ball)) - radius;
    let by_count = tabulate(counts.iter().max().map_or(0, |&max| max as usize + 1), l_minus_r);
    Ok(tabulate(counts.len(), |slot| by_count[counts[slot] as usize]))
}

pub(crate) fn inverse_distance(distances: &[f64]) -> Vec<f64> {
    let inverses = distances.iter().map(|distance| distance.recip());
    let highest = inverses.clone().filter(|d| d.is_finite()).reduce(f64::max).unwrap_or(1.0);
    inverses.map(|density| density.min(highest)).collect()
}
