//! Exact k nearest neighbours in any dimension.

use persist_topo_kernels::kd_tree::{KdTree, MAX_LEAF, NearestSearch, Shortlist};
use rayon::prelude::*;

use crate::adjacency::Adjacency;
use crate::parallel::tabulate;
use crate::points::Points;
use crate::{Error, GRAIN};

/// The most neighbours of one point, and of all points together.
const MOST_EACH: usize = 10_000;
const MOST_IN_ALL: usize = 300_000_000;

pub(crate) struct Nearest {
    /// Joins two points if either is among the other's nearest. Of equally distant points, the
    /// first in the input is the nearer.
    pub(crate) edges: Adjacency,
    /// The root mean square of each slot's distances to its nearest.
    pub(crate) rms_distance: Vec<f64>,
}

impl Nearest {
    /// Finds `k` neighbours of each point, or all the other points if those are fewer.
    pub(crate) fn new(points: &Points, k: usize) -> Result<Self, Error> {
        use persist_topo_core::Error as Input;
        Input::check("the number of neighbours", k as f64, k > 0, "at least 1")?;
        let k = k.min(points.len().saturating_sub(1));
        Input::check_limit("neighbours of each point", k, MOST_EACH)?;
        Input::check_limit("neighbours in all", k.saturating_mul(points.len()), MOST_IN_ALL)?;
        match points.dims() {
            0 => Err(Error::Dimensions { method: "a neighbour search", allowed: "some", found: 0 }),
            _ if k == 0 => Ok(Self {
                edges: Adjacency::new(vec![0; points.len()], std::iter::empty()),
                rms_distance: vec![0.0; points.len()],
            }),
            1 | 2 => Ok(search::<2>(points, k)),
            3 => Ok(search::<3>(points, k)),
            _ => Ok(search::<8>(points, k)),
        }
    }
}

/// Searches a tree on the `D` widest axes.
fn search<const D: usize>(points: &Points, k: usize) -> Nearest {
    let scale = points.roomy_scale();
    let width = |axis| {
        let (low, high) = points.span(axis);
        high - low
    };
    let at = |row, axis| points.row(row)[axis] * scale;
    let tree = KdTree::<D>::on_widest_axes([points.len(), points.dims()], MAX_LEAF, width, at);
    let (search, row) = (NearestSearch::new(&tree), |slot: usize| tree.rows[slot] as usize);
    let query = |list: &mut Shortlist, (slot, nearest): (usize, &mut [u32])| {
        let found = search.find_by(&tree.points[slot], list, |other, distance2| {
            let in_full = || points.distance2(row(slot), row(other), scale);
            (other != slot).then(|| if points.dims() > D { in_full() } else { distance2 })
        });
        nearest.iter_mut().zip(found).for_each(|(slot, near)| *slot = near.slot() as u32);
        (found.iter().map(|near| near.distance2()).sum::<f64>() / k as f64).sqrt() / scale
    };
    let mut nearest = tabulate(points.len() * k, |_| 0);
    let queries = nearest.par_chunks_mut(k).enumerate().with_min_len(GRAIN.div_ceil(k + 16));
    let rms_distance = queries.with_max_len(GRAIN).map_init(|| Shortlist::new(k), query).collect();
    let lists = nearest.chunks(k).zip(0..);
    let edges = lists.flat_map(|(nearest, from)| nearest.iter().map(move |&to| [from, to]));
    Nearest { edges: Adjacency::new(tree.rows, edges), rms_distance }
}
