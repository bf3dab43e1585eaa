//! A lattice for any points: their own, or else bins of a suitable size.

use ndarray::Array2;
use persist_topo_core::{LatticeKind, SpatialData};

use crate::fit::{bin_size, planar_points};
use crate::{Bins, Error, Lattice};

/// The points in a bin of the size that fitting suggests.
const POINTS_PER_BIN: f64 = 10.0;
/// A filled lattice on which more than this share of the wells repeat holds several samples.
const MAX_REPEATS: f64 = 0.02;
/// How often bins are doubled in search of a size at which they touch.
const MAX_DOUBLINGS: i32 = 30;

/// What it means that two wells share a site.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Repeats {
    /// Scattered points repeat, or a few wells do.
    Harmless,
    /// Wells share sites though their coordinates differ.
    Near,
    /// A lattice is filled more than once.
    Samples,
}

pub(crate) fn distinct_fit(data: &SpatialData) -> Result<Repeats, Error> {
    let wells = data.coordinates.nrows() as f64;
    let is_few = |distinct: usize| wells - distinct as f64 <= MAX_REPEATS * wells;
    if let Some(sites) = &data.sites {
        let mut positions = sites.positions.clone();
        positions.sort_unstable();
        positions.dedup();
        return Ok(if is_few(positions.len()) { Repeats::Harmless } else { Repeats::Samples });
    }
    let (points, copies) = distinct_points(data)?;
    Ok(match Lattice::fit(Array2::from(points).view()) {
        Ok(fit)
            if fit.edges() >= fit.wells() && !is_few(fit.wells()) && is_layered(&fit, &copies) =>
        {
            Repeats::Samples
        }
        Err(Error::SharedSite { .. }) => Repeats::Near,
        _ => Repeats::Harmless,
    })
}

/// Whether the neighbours of repeated sites are mostly repeated as often, as under overlaid sections.
/// Cells whose coordinates were rounded to a grid share its sites at random.
fn is_layered(lattice: &Lattice, copies: &[usize]) -> bool {
    let repeated = (0..copies.len()).filter(|&site| copies[site] > 1);
    let alike = repeated
        .flat_map(|site| lattice.neighbours(site).map(move |other| copies[other] == copies[site]));
    alike.map(|is_alike| if is_alike { 1 } else { -1 }).sum::<i64>() >= 0
}

/// The distinct points, and how often each occurs.
fn distinct_points(data: &SpatialData) -> Result<(Vec<[f64; 2]>, Vec<usize>), Error> {
    let mut points = planar_points(data.coordinates.view())?;
    points.sort_unstable_by_key(|point| point.map(f64::to_bits));
    Ok(points.chunk_by(|a, b| a == b).map(|run| (run[0], run.len())).unzip())
}

impl Bins {
    /// Hexagons of about ten points each, or larger ones if there would be more than about `limit`
    /// or they would not touch.
    ///
    /// ```
    /// use persist_topo::ndarray::Array2;
    /// use persist_topo::topo_core::SpatialData;
    /// use persist_topo::lattice::Bins;
    ///
    /// let cells = Array2::from_shape_fn((900, 2), |(cell, axis)| (cell as f64 * [0.755, 0.57][axis]).fract());
    /// let bins = Bins::automatic(&SpatialData::new(&cells, &Array2::<f64>::zeros((900, 1)))?, 5000)?;
    /// assert!((60..140).contains(&bins.lattice().wells()));
    /// # Ok::<(), persist_topo::lattice::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the coordinates are not finite, or no size of bin gives two that touch.
    pub fn automatic(data: &SpatialData, limit: usize) -> Result<Self, Error> {
        let points = distinct_points(data)?.0;
        let bins = points.len() as f64 / POINTS_PER_BIN;
        let size = bin_size(&points)? * (bins / limit.max(1) as f64).max(1.0).sqrt();
        let of_size = |doublings: i32| {
            Self::new(&data.coordinates, LatticeKind::Hexagonal, size * f64::from(doublings).exp2())
        };
        let mut tries = [0, -1].into_iter().chain(1..MAX_DOUBLINGS).map(of_size);
        tries.find_map(Result::ok).ok_or(Error::NoEdges { wells: data.coordinates.nrows() })
    }
}
