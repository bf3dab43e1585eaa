//! Edges in order of length. An edge's position is its *rank*; the engines compare only ranks.

use crate::Error;
use crate::bounds::extent;
use crate::job::{Job, LISTING};
use crate::link;
use crate::sort::sorted;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Edge {
    /// Never NaN or negative, not even -0, so its bits order as it does.
    pub length: f64,
    pub ends: [u32; 2],
}

impl Edge {
    /// Stands for the birth of a component.
    pub(crate) const START: Self = Self { length: 0.0, ends: [0; 2] };
    /// Stands for the death of a class that stays open.
    pub(crate) const NEVER: Self = Self { length: f64::INFINITY, ends: [0; 2] };

    /// The two ends as indices.
    #[inline(always)]
    pub(crate) fn indices(&self) -> [usize; 2] {
        [self.ends[0] as usize, self.ends[1] as usize]
    }

    #[inline]
    pub(crate) fn other_end(self, end: u32) -> u32 {
        self.ends[0] ^ self.ends[1] ^ end
    }
}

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
    link::afford(points, expected, 0, job)?;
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
            link::afford(points, edges.len(), edges.len(), job)?;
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

pub(crate) fn pair_count(points: usize) -> usize {
    points.saturating_mul(points.saturating_sub(1)) / 2
}
