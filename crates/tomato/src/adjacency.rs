//! Graphs whose edges are stored. Their slots are the input's rows.

use rayon::prelude::*;

use crate::basins::{Contact, Links};
use crate::order::tabulate;
use crate::points::Points;
use crate::{GRAIN, NONE};

/// Each point's neighbours, in compressed rows. A neighbour may be listed twice.
pub(crate) struct Adjacency {
    starts: Vec<usize>,
    targets: Vec<u32>,
}

impl Adjacency {
    /// Stores each edge in both directions. Ends must be below `len`.
    pub(crate) fn new(len: usize, edges: impl Iterator<Item = [u32; 2]> + Clone) -> Self {
        let mut starts = vec![0; len + 1];
        edges.clone().flatten().for_each(|end| starts[end as usize] += 1);
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        // Filling each row from its back leaves `starts` pointing at the fronts.
        let mut targets = vec![0; total];
        edges.for_each(|[a, b]| {
            for (from, to) in [(a, b), (b, a)] {
                starts[from as usize] -= 1;
                targets[starts[from as usize]] = to;
            }
        });
        Self { starts, targets }
    }

    #[inline]
    pub(crate) fn of(&self, point: usize) -> impl Iterator<Item = usize> + Clone {
        self.targets[self.starts[point]..self.starts[point + 1]].iter().map(|&to| to as usize)
    }
}

/// A stored graph with the points that give its edges their lengths.
pub(crate) struct Embedded<'a> {
    edges: &'a Adjacency,
    points: &'a Points<'a>,
    scale: f64,
}

impl<'a> Embedded<'a> {
    pub(crate) fn new(edges: &'a Adjacency, points: &'a Points<'a>) -> Self {
        Self { edges, points, scale: points.roomy_scale() }
    }
}

impl Links for Embedded<'_> {
    fn earliest(&self, rank: &[u32]) -> Vec<u32> {
        tabulate(rank.len(), |p| self.edges.of(p).map(|q| rank[q]).fold(rank[p], u32::min))
    }

    fn contacts(&self, rank: &[u32], basin: &[u32]) -> Vec<Contact> {
        let points = (0..rank.len()).into_par_iter().with_min_len(GRAIN);
        let contacts_of = |p: usize| {
            let mut last = basin[p];
            let across =
                self.edges.of(p).filter(move |&q| basin[q] != basin[p] && rank[q] < rank[p]);
            let fresh = across.filter(move |&q| std::mem::replace(&mut last, basin[q]) != basin[q]);
            fresh.map(move |q| Contact::new(basin[p], basin[q], rank[p]))
        };
        points.filter(|&p| rank[p] != NONE).flat_map_iter(contacts_of).collect()
    }

    fn neighbours(&self, slot: usize, visit: &mut dyn FnMut(usize, f64)) {
        self.edges.of(slot).for_each(|q| visit(q, self.points.distance2(slot, q, self.scale)));
    }

    fn nearest_kept(&self, kept: &[bool]) -> Vec<u32> {
        tabulate(kept.len(), |p| {
            let mut best = (f64::INFINITY, NONE);
            self.neighbours(p, &mut |q, distance2| {
                if kept[q] && (distance2, q as u32) < best {
                    best = (distance2, q as u32);
                }
            });
            best.1
        })
    }
}
