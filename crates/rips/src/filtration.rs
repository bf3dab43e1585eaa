//! Edges in order of length. An edge's position is its *rank*; the engines compare only ranks.

use crate::Error;
use crate::bounds::extent;
use crate::edge::{Edge, pair_count};
use crate::job::{Job, LISTING};
use crate::sort::sorted;

#[derive(Debug, Clone)]
pub(crate) struct Filtration {
    pub points: usize,
    pub edges: Vec<Edge>,
}

impl Filtration {
    /// Orders edges by length.
    pub(crate) fn new(points: usize, edges: Vec<Edge>) -> Self {
        Self { points, edges: sorted(edges) }
    }
}

/// The pairs that can matter, unsorted. `fill(a, row)` writes the distances from `a` to each later
/// point.
pub(crate) fn list_rows(
    job: &Job,
    mut fill: impl FnMut(usize, &mut [f64]) -> Result<(), Error>,
) -> Result<Vec<Edge>, Error> {
    let (points, pairs) = (job.points, pair_count(job.points));
    let expected = if job.cap == f64::MAX { pairs } else { 0 };
    job.check_link(points, expected, 0)?;
    let mut edges = Vec::with_capacity(expected);
    let (mut row, mut farthest) = (vec![0.0; points], vec![0.0; points]);
    // Once one point is joined to all, the complex is a cone, and later edges change nothing.
    let mut limit = job.cap;
    for a in 0..points {
        let row = &mut row[a + 1..];
        fill(a, row)?;
        for (farthest, &length) in farthest[a + 1..].iter_mut().zip(&*row) {
            *farthest = if length > *farthest { length } else { *farthest };
        }
        limit = limit.min(extent(row)[1].max(farthest[a]));
        if edges.len() + row.len() > edges.capacity() {
            job.check_link(points, edges.len(), edges.len())?;
            edges.reserve(row.len());
        }
        let kept = (a as u32 + 1..).zip(&*row).filter(|&(_, &length)| length <= limit);
        edges.extend(kept.map(|(b, &length)| Edge { length, ends: [a as u32, b] }));
        if a % 64 == 63 {
            job.report(LISTING, pairs - pair_count(points - a), pairs)?;
        }
    }
    edges.retain(|edge| edge.length <= limit);
    Ok(edges)
}
