//! Turning the shapes of links into births and deaths.

use persist_topo_core::UnionFind;

use super::Complex;
use super::classes::Classes;
use super::holes::Holes;
use super::open_cycles::Skeleton;
use super::shape::{Depth, Shape};
use super::voids::Voids;
use crate::Error;
use crate::filtration::Edge;
use crate::job::{Job, SWEEPING};
use crate::pairs::Intervals;

/// The homology of a growing complex.
pub(super) struct Homology<C> {
    complex: C,
    max_dim: usize,
    sets: UnionFind,

    holes: Holes,
    voids: Voids,
    cycles: Option<Cycles>,
    intervals: Intervals,
    /// The growing memory that was last found affordable.
    afforded: usize,
}

#[derive(Default)]
struct Cycles {
    /// For each hole, ranks from the largest down. Empty until it dies.
    of_hole: Vec<Vec<u32>>,
    total_len: usize,
    /// The edges with an empty link.
    skeleton: Vec<u32>,
}

impl<C: Complex> Homology<C> {
    pub(super) fn new(complex: C, points: usize, job: &Job) -> Self {
        Self {
            complex,
            max_dim: job.max_dim,
            sets: UnionFind::new(points),

            holes: Holes::default(),
            voids: Voids::default(),
            cycles: job.cycles.then(Cycles::default),
            intervals: Intervals::of_forest(points, Vec::with_capacity(points)),
            afforded: 0,
        }
    }

    /// How closely the next link must be looked at: nothing can die where nothing lives.
    #[inline]
    pub(super) fn depth(&self) -> Depth {
        if self.voids.classes.horizon().is_some() {
            Depth::Loops
        } else if self.max_dim == 2 || self.holes.classes.horizon().is_some() {
            Depth::Components
        } else {
            Depth::Emptiness
        }
    }

    /// Adds an edge whose link is empty.
    pub(super) fn add_bare_edge(&mut self, rank: u32) {
        let edge = self.complex.edges()[rank as usize];
        let joins = self.sets.union(edge.ends[0], edge.ends[1]).is_some();
        if joins {
            self.intervals.components -= 1;
            self.intervals.joins.push(edge);
        } else if self.max_dim > 0 {
            self.holes.create(rank);
        }
        if let Some(cycles) = &mut self.cycles {
            cycles.skeleton.push(rank);
            cycles.of_hole.extend((!joins).then(Vec::new));
        }
    }

    /// Adds an edge whose link has this shape.
    #[inline(never)]
    pub(super) fn add_edge(&mut self, rank: u32, shape: &Shape) {
        let Some((&first, others)) = shape.roots.split_first() else {
            return self.add_bare_edge(rank);
        };
        let edges = self.complex.edges();
        let edge = edges[rank as usize];
        let mut start = 0;
        for &end in &shape.loop_ends {
            let link_loop = &shape.loop_edges[std::mem::replace(&mut start, end)..end];
            if let Some(class) = self.voids.fill(edge.ends, link_loop, &self.complex) {
                self.intervals.push(2, edges[self.voids.classes.birth(class) as usize], edge, 0);
            }
        }

        let mut roots = Vec::new();
        for &root in others {
            let [a, b] = edge.ends;
            let sides = [(a, first), (b, first), (a, root), (b, root)];
            let sides = sides.map(|(end, vertex)| self.complex.rank(end, vertex));
            let filled = self.holes.fill(sides, &self.complex);
            if let Some(class) = filled {
                let birth = edges[self.holes.classes.birth(class) as usize];
                self.intervals.push(1, birth, edge, class);
                if let Some(cycles) = &mut self.cycles {
                    let cycle = self.holes.shrink(sides, class, &cycles.of_hole, &self.complex);
                    cycles.total_len += cycle.len();
                    cycles.of_hole[class as usize] = cycle;
                }
            }
            if self.max_dim == 2 {
                roots.push((root, filled.is_none().then(|| self.voids.classes.create(rank))));
            }
        }
        if !roots.is_empty() {
            self.voids.split(rank, first, roots);
        }
    }

    /// Checks the memory that grows with the classes on top of `fixed` bytes, and gives the sum.
    #[inline]
    pub(super) fn check_memory(&mut self, fixed: usize, job: &Job) -> Result<usize, Error> {
        let cycles = self.cycles.as_ref().map_or(0, |cycles| 32 * cycles.total_len);
        let held = self.holes.bytes() + self.voids.bytes() + cycles;
        if held > self.afforded {
            // A vector or map that grows holds its old and new storage at once.
            job.afford(fixed + held, 2 * held)?;
            self.afforded = held + held / 8;
        }
        Ok(fixed + held)
    }

    /// Ends the bars that are longer than `threshold` already, when only their number is wanted.
    /// Gives whether more can follow, given that none lasts beyond the length `end`.
    pub(super) fn retire_long_bars(&mut self, now: f64, end: f64, threshold: f64) -> bool {
        let edges = self.complex.edges();
        let mut retire = |dim: u8, classes: &mut Classes| {
            while let Some(birth) = classes.horizon().map(|rank| edges[rank as usize]) {
                if now - birth.length <= threshold {
                    return end - birth.length > threshold;
                }
                classes.retire();
                self.intervals.push(dim, birth, Edge { length: now, ..Edge::NEVER }, 0);
            }
            end - now > threshold
        };
        // Telling a void's birth from a hole's death needs every hole.
        if self.max_dim == 2 && retire(2, &mut self.voids.classes) {
            return true;
        }
        self.max_dim = 1;
        while self.voids.classes.retire().is_some() {}
        retire(1, &mut self.holes.classes)
    }

    pub(super) fn count_above(&self, threshold: f64) -> [usize; 2] {
        self.intervals.count_above(threshold, f64::INFINITY)
    }

    /// Ends the filtration: what still lives stays open.
    pub(super) fn finish(
        mut self,
        points: usize,
        fixed: usize,
        job: &Job,
    ) -> Result<Intervals, Error> {
        let complex = self.complex;
        let edges = complex.edges();
        while let Some(class) = self.voids.classes.retire() {
            self.intervals.push(2, edges[self.voids.classes.birth(class) as usize], Edge::NEVER, 0);
        }
        let mut skeleton = None;
        while let Some(class) = self.holes.classes.retire() {
            let birth = self.holes.classes.birth(class);
            self.intervals.push(1, edges[birth as usize], Edge::NEVER, class);
            if let Some(cycles) = &mut self.cycles {
                let new = || Skeleton::new(points, edges, &cycles.skeleton);
                let cycle = skeleton.get_or_insert_with(new).loop_through(birth);
                cycles.total_len += cycle.len();
                cycles.of_hole[class as usize] = cycle;
                self.check_memory(fixed, job)?;
                job.report(SWEEPING, 0, 1)?;
            }
        }
        for cycle in self.cycles.into_iter().flat_map(|cycles| cycles.of_hole) {
            self.intervals
                .cycles
                .push(cycle.iter().map(|&rank| edges[rank as usize].ends).collect());
        }
        Ok(self.intervals)
    }
}
