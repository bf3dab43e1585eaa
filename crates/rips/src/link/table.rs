//! A filtration as a table of all pairs.

use std::sync::atomic::{AtomicU32, Ordering};

use rayon::prelude::*;

use super::{ABSENT, Complex};
use crate::filtration::{Edge, Filtration, filled};
use crate::simd::vectorised;

const EDGES_PER_TASK: usize = 1 << 18;

/// A filtration with the rank of every pair.
#[derive(Debug, Clone)]
pub(crate) struct Table {
    pub(super) filtration: Filtration,
    ranks: Vec<u32>,
}

impl Table {
    pub(crate) fn new(filtration: Filtration) -> Self {
        let points = filtration.points;
        let ranks: Vec<_> =
            filled(ABSENT, points * points).into_iter().map(AtomicU32::new).collect();
        filtration.edges.par_chunks(EDGES_PER_TASK).enumerate().for_each(|(task, edges)| {
            let ranks = &ranks[..];
            for (rank, edge) in ((task * EDGES_PER_TASK) as u32..).zip(edges) {
                let [a, b] = edge.indices();
                ranks[a * points + b].store(rank, Ordering::Relaxed);
                ranks[b * points + a].store(rank, Ordering::Relaxed);
            }
        });
        let ranks = ranks.into_iter().map(AtomicU32::into_inner).collect();
        Self { filtration, ranks }
    }
}

/// The complex on some of a table's points.
#[derive(Clone, Copy)]
pub(super) struct Dense<'a> {
    pub table: &'a Table,
    /// `ABSENT` for each point that is left out, and 0 for the others.
    pub absent: &'a [u32],
}

impl Dense<'_> {
    /// For each vertex, the rank at which it is a neighbour of both ends of an edge.
    #[inline(always)]
    fn arrivals(&self, rank: u32) -> impl Iterator<Item = u32> {
        let points = self.absent.len();
        let row = |end: u32| &self.table.ranks[end as usize * points..][..points];
        let (a, b) = (row(self.ends(rank)[0]), row(self.ends(rank)[1]));
        a.iter().zip(b).zip(self.absent).map(|((&a, &b), absent)| a.max(b) | absent)
    }
}

impl Complex for Dense<'_> {
    #[inline]
    fn edges(&self) -> &[Edge] {
        &self.table.filtration.edges
    }

    #[inline]
    fn rank(&self, a: u32, b: u32) -> u32 {
        self.table.ranks[a as usize * self.absent.len() + b as usize]
    }

    fn apex(&self, rank: u32) -> Option<u32> {
        let side = vectorised(
            #[inline(always)]
            || self.arrivals(rank).fold(ABSENT, u32::min),
        );
        let side = self.edges()[..rank as usize].get(side as usize)?;
        side.ends.into_iter().find(|end| !self.ends(rank).contains(end))
    }

    fn lune(&self, rank: u32) -> Vec<u32> {
        let common = (0..).zip(self.arrivals(rank)).filter(|&(_, arrival)| arrival < rank);
        common.map(|(vertex, _)| vertex).collect()
    }
}
