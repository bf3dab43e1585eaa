//! Turning the shapes of links into births and deaths.

use persist_topo_kernels::UnionFind;

use super::classes::{Classes, Sum};
use super::complex::Complex;
use super::holes::{LoopRewriter, loop_around};
use super::open_cycles::Skeleton;
use super::shape::{Depth, Shape};
use super::voids::{SurfaceRewriter, Voids};
use crate::Error;
use crate::edge::Edge;
use crate::job::{Job, SWEEPING};
use crate::pairs::Intervals;

/// The homology of a growing complex.
pub(super) struct Homology<C> {
    complex: C,
    max_dim: usize,
    sets: UnionFind,
    pub holes: Classes,
    pub voids: Voids,
    pub rewriter: Rewriter,
    cycles: Option<Cycles>,
    intervals: Intervals,
    /// The bytes of the rewriters that other threads use.
    pub held_elsewhere: usize,
    /// The memory of the classes may grow to this before it is checked again.
    checked_up_to: usize,
}

/// One thread's means to write boundaries as sums of classes.
#[derive(Default)]
pub(super) struct Rewriter {
    pub loops: LoopRewriter,
    pub surfaces: SurfaceRewriter,
    pub sum: Sum,
}

impl Rewriter {
    pub(super) fn bytes(&self) -> usize {
        self.loops.bytes() + self.surfaces.bytes()
    }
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
            holes: Classes::default(),
            voids: Voids::default(),
            rewriter: Rewriter::default(),
            cycles: job.cycles.then(Cycles::default),
            intervals: Intervals::of_forest(points, Vec::with_capacity(points)),
            held_elsewhere: 0,
            checked_up_to: 0,
        }
    }

    /// How closely the next link must be looked at: nothing can die where nothing lives.
    #[inline]
    pub(super) fn depth(&self) -> Depth {
        if self.voids.classes.horizon().is_some() {
            Depth::Loops
        } else if self.max_dim == 2 || self.holes.horizon().is_some() {
            Depth::Components
        } else {
            Depth::Emptiness
        }
    }

    /// Adds an edge whose link is empty.
    pub(super) fn add_edge_with_empty_link(&mut self, rank: u32) {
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
        if shape.roots.is_empty() {
            return self.add_edge_with_empty_link(rank);
        }
        for link_loop in shape.loops() {
            let Rewriter { surfaces, sum, .. } = &mut self.rewriter;
            surfaces.rewrite(self.complex.ends(rank), link_loop, &self.voids, &self.complex, sum);
            self.fill_void(rank);
        }
        for roots in shape.splits() {
            let Rewriter { loops, sum, .. } = &mut self.rewriter;
            loops.rewrite(loop_around(rank, roots, &self.complex), &self.holes, &self.complex, sum);
            self.fill_hole(rank, roots);
        }
    }

    /// Makes the rewriter's sum of voids a boundary, at an edge with a loop in its link.
    pub(super) fn fill_void(&mut self, rank: u32) {
        if let Some(class) = self.voids.classes.kill(&mut self.rewriter.sum) {
            let (edges, birth) = (self.complex.edges(), self.voids.classes.birth(class));
            self.intervals.push(2, edges[birth as usize], edges[rank as usize], 0);
        }
    }

    /// Makes the rewriter's sum of holes a boundary, at an edge whose link separates these roots.
    pub(super) fn fill_hole(&mut self, rank: u32, roots: [u32; 2]) {
        let filled = self.holes.kill(&mut self.rewriter.sum);
        if self.max_dim == 2 {
            self.voids.split(rank, roots, filled.is_some());
        }
        let Some(class) = filled else { return };
        let (complex, edges) = (&self.complex, self.complex.edges());
        self.intervals.push(
            1,
            edges[self.holes.birth(class) as usize],
            edges[rank as usize],
            class,
        );
        if let Some(cycles) = &mut self.cycles {
            let sides = loop_around(rank, roots, complex);
            let cycle =
                self.rewriter.loops.shrink(sides, class, &self.holes, &cycles.of_hole, complex);
            cycles.total_len += cycle.len();
            cycles.of_hole[class as usize] = cycle;
        }
    }

    /// Checks the memory that grows with the classes on top of `fixed` bytes, and gives the sum.
    #[inline]
    pub(super) fn check_memory(&mut self, fixed: usize, job: &Job) -> Result<usize, Error> {
        let cycles = self.cycles.as_ref().map_or(0, |cycles| 32 * cycles.total_len);
        let held = self.holes.bytes()
            + self.voids.classes.bytes()
            + self.rewriter.bytes()
            + self.held_elsewhere
            + cycles;
        if held > self.checked_up_to {
            // A vector or map that grows holds its old and new storage at once.
            job.check_memory(fixed + held, 2 * held)?;
            self.checked_up_to = held + held / 8;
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
        retire(1, &mut self.holes)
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
        while let Some(class) = self.holes.retire() {
            let birth = self.holes.birth(class);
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
