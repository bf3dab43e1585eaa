//! The link algorithm with a table of all pairs.

use super::bits::{Bits, with_bits};
use super::homology::Homology;
use super::shape::Shape;
use super::{ABSENT, Complex};
use crate::Error;
use crate::filtration::{Edge, Filtration};
use crate::job::{Job, SWEEPING};
use crate::pairs::Intervals;
use crate::simd::vectorised;

/// A filtration with the rank of every pair.
#[derive(Debug, Clone)]
pub(crate) struct Table {
    pub(super) filtration: Filtration,
    ranks: Vec<u32>,
}

impl Table {
    pub(crate) fn new(filtration: Filtration) -> Self {
        let points = filtration.points;
        let mut ranks = vec![ABSENT; points * points];
        for (rank, edge) in (0..).zip(&filtration.edges) {
            let [a, b] = edge.ends.map(|end| end as usize);
            ranks[a * points + b] = rank;
            ranks[b * points + a] = rank;
        }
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
        let [a, b] =
            self.ends(rank).map(|end| &self.table.ranks[end as usize * points..][..points]);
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

pub(super) fn run(filtration: Filtration, job: &Job) -> Result<Intervals, Error> {
    let points = filtration.points;
    let (table, absent) = (Table::new(filtration), vec![0; points]);
    let mut homology = Homology::new(Dense { table: &table, absent: &absent }, points, job);
    with_bits!(points, B => vectorised(#[inline(always)] || sweep::<B>(&table.filtration, &mut homology, job)))?;
    Ok(homology.finish(points))
}

/// The stars of a graph without edges.
pub(super) fn lone_stars<B: Bits>(points: usize) -> Vec<B> {
    let mut stars = vec![B::empty(points); points];
    stars.iter_mut().enumerate().for_each(|(vertex, star)| star.insert(vertex));
    stars
}

#[inline(always)]
fn sweep<B: Bits>(
    filtration: &Filtration,
    homology: &mut Homology<Dense>,
    job: &Job,
) -> Result<(), Error> {
    let mut stars = lone_stars::<B>(filtration.points);
    let mut shape = Shape::default();
    let mut depth = homology.depth();
    let fixed = super::bytes(filtration.points, filtration.edges.len(), job);
    for (rank, edge) in (0..).zip(&filtration.edges) {
        let [a, b] = edge.ends.map(|end| end as usize);
        if shape.inspect(&stars[a].and(&stars[b]), &mut &stars[..], depth) {
            homology.add_edge(rank, &shape);
            homology.check_memory(fixed, job)?;
            depth = homology.depth();
        }
        stars[a].insert(b);
        stars[b].insert(a);
        if rank % 4096 == 0 {
            job.report(SWEEPING, rank as usize, filtration.edges.len())?;
        }
    }
    Ok(())
}
