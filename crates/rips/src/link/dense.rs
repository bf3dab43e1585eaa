//! The link algorithm with a table of all pairs.

use super::bits::{Bits, with_bits};
use super::homology::Homology;
use super::shape::Shape;
use super::{ABSENT, Complex};
use crate::Error;
use crate::filtration::{Edge, Filtration};
use crate::job::{Job, SWEEPING};
use crate::pairs::Intervals;

pub(super) fn rank_table(filtration: &Filtration) -> Vec<u32> {
    let points = filtration.points;
    let mut table = vec![ABSENT; points * points];
    for (rank, edge) in (0..).zip(&filtration.edges) {
        let [a, b] = edge.ends.map(|end| end as usize);
        table[a * points + b] = rank;
        table[b * points + a] = rank;
    }
    table
}

#[derive(Clone, Copy)]
pub(super) struct Dense<'a> {
    pub filtration: &'a Filtration,
    pub table: &'a [u32],
}

impl Dense<'_> {
    /// For each vertex, the rank at which it is a neighbour of both ends of an edge.
    #[inline(always)]
    fn arrivals(&self, rank: u32) -> impl Iterator<Item = u32> {
        let points = self.filtration.points;
        let [a, b] = self.ends(rank).map(|end| &self.table[end as usize * points..][..points]);
        a.iter().zip(b).map(|(&a, &b)| a.max(b))
    }
}

impl Complex for Dense<'_> {
    #[inline]
    fn edges(&self) -> &[Edge] {
        &self.filtration.edges
    }

    #[inline]
    fn rank(&self, a: u32, b: u32) -> u32 {
        self.table[a as usize * self.filtration.points + b as usize]
    }

    fn apex(&self, rank: u32) -> Option<u32> {
        let side = self.arrivals(rank).fold(ABSENT, u32::min);
        let side = self.edges()[..rank as usize].get(side as usize)?;
        side.ends.into_iter().find(|end| !self.ends(rank).contains(end))
    }

    fn lune(&self, rank: u32) -> Vec<u32> {
        (0..)
            .zip(self.arrivals(rank))
            .filter(|&(_, arrival)| arrival < rank)
            .map(|(v, _)| v)
            .collect()
    }
}

pub(super) fn run(filtration: &Filtration, job: &Job) -> Result<Intervals, Error> {
    let table = rank_table(filtration);
    let mut homology = Homology::new(Dense { filtration, table: &table }, filtration.points, job);
    with_bits!(filtration.points, B => sweep::<B>(filtration, &mut homology, job))?;
    Ok(homology.finish(filtration.points))
}

fn sweep<B: Bits>(
    filtration: &Filtration,
    homology: &mut Homology<Dense>,
    job: &Job,
) -> Result<(), Error> {
    let mut stars = vec![B::empty(filtration.points); filtration.points];
    stars.iter_mut().enumerate().for_each(|(vertex, star)| star.insert(vertex));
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
