//! A filtration as a table of all pairs.

use std::sync::atomic::{AtomicU32, Ordering};

use persist_topo_kernels::memory::tabulate;
use rayon::prelude::*;

use super::complex::{ABSENT, Complex};
use super::lists::Lists;
use super::spindles::Spindles;
use crate::cloud::Cloud;
use crate::edge::Edge;
use crate::filtration::Filtration;
use crate::simd::vectorised;

const EDGES_PER_TASK: usize = 1 << 16;
/// From this many points, two rows of ranks take longer to read than a short list.
const MIN_POINTS_FOR_LISTS: usize = 768;
/// Lists hold the first edges, this many for each point.
const LISTED_PER_POINT: usize = 24;

/// A filtration with the rank of every pair.
#[derive(Debug, Clone)]
pub(crate) struct Table {
    pub(super) filtration: Filtration,
    pub(super) spindles: Option<Spindles>,
    ranks: Vec<u32>,
    /// The edges before a rank, as lists. Most loops are rewritten through short edges.
    short: Option<(u32, Lists)>,
}

impl Table {
    /// The `cloud`, whose distances the lengths are, only saves time.
    pub(crate) fn new(filtration: Filtration, cloud: Option<&Cloud>) -> Self {
        let points = filtration.points;
        let ranks = tabulate(points * points, |_| AtomicU32::new(ABSENT));
        filtration.edges.par_chunks(EDGES_PER_TASK).with_max_len(1).enumerate().for_each(
            |(task, edges)| {
                let ranks = &ranks[..];
                for (rank, edge) in ((task * EDGES_PER_TASK) as u32..).zip(edges) {
                    let [a, b] = edge.indices();
                    ranks[a * points + b].store(rank, Ordering::Relaxed);
                    ranks[b * points + a].store(rank, Ordering::Relaxed);
                }
            },
        );
        let ranks = ranks.into_iter().map(AtomicU32::into_inner).collect();
        let short = (points >= MIN_POINTS_FOR_LISTS).then(|| {
            let listed = filtration.edges.len().min(LISTED_PER_POINT * points);
            (listed as u32, Lists::by_rank(points, &filtration.edges[..listed]))
        });
        let spindles = cloud.and_then(|cloud| Spindles::new(cloud, &filtration));
        Self { filtration, spindles, ranks, short }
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
        if let Some((listed, lists)) = &self.table.short {
            let [a, b] = self.ends(rank);
            let far = |vertex| self.rank(b, vertex) | self.absent[vertex as usize];
            let apex = lists.apex(a, rank.min(*listed), far);
            if apex.is_some() || rank <= *listed {
                return apex;
            }
        }
        let side = vectorised(
            #[inline(always)]
            || self.arrivals(rank).fold(ABSENT, u32::min),
        );
        let side = self.edges()[..rank as usize].get(side as usize)?;
        side.ends.into_iter().find(|end| !self.ends(rank).contains(end))
    }

    fn lune(&self, rank: u32) -> Vec<u32> {
        if let Some((_, lists)) = self.table.short.as_ref().filter(|(listed, _)| rank <= *listed) {
            let [a, b] = self.ends(rank);
            return lists
                .lune(a, rank, |vertex| self.rank(b, vertex) | self.absent[vertex as usize]);
        }
        let common = (0..).zip(self.arrivals(rank)).filter(|&(_, arrival)| arrival < rank);
        common.map(|(vertex, _)| vertex).collect()
    }
}
