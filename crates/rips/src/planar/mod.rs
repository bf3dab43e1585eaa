//! H0 and H1 of points in the plane, after Clémot, Digne and Tierny, "Topological Autoencoders++".
//!
//! Holes are born at the edges of the relative neighbourhood graph outside its minimum spanning
//! tree. Each bounded face of that graph gives one death: the shortest length at which it can be
//! triangulated. Removing the edges from the longest down pairs the two.

mod boundaries;
mod faces;
mod large_face;
mod lunes;
mod plane;
mod small_face;

use persist_topo_kernels::bits::{bits, mask};
use persist_topo_kernels::delaunay::{Mesh, next};
use persist_topo_kernels::kd_tree::KdTree;
use persist_topo_kernels::memory::tabulate;
use persist_topo_kernels::{UnionFind, consecutive, split_lengths};
use rayon::prelude::*;

use self::boundaries::Boundaries;
use self::faces::{Faces, OUTSIDE, Tracer};
use self::lunes::{HALVES_PER_TASK, empty_lunes};
use self::plane::Plane;
use crate::Error;
use crate::cloud::Cloud;
use crate::edge::Edge;
use crate::job::{Job, LISTING, planar_bytes};
use crate::pairs::{Interval, Intervals};
use crate::sort::sorted;

const LEAF_SIZE: usize = 8;

pub(crate) fn applies(cloud: &Cloud, job: &Job) -> bool {
    cloud.dims == 2 && job.max_dim < 2
}

/// The intervals, and each of their points' row in the input. Holes that are dead at the length
/// `irrelevant` may be left out.
pub(crate) fn run(
    cloud: &Cloud,
    job: &Job,
    irrelevant: f64,
) -> Result<(Intervals, Vec<u32>), Error> {
    job.check_memory(planar_bytes(cloud.len()), planar_bytes(cloud.len()))?;
    let tree = cloud.kd_tree(LEAF_SIZE);
    let plane = Plane { cloud, points: &tree.points, job };
    let intervals = match Mesh::new(plane.points, |done| job.report(LISTING, done, cloud.len()))? {
        None => plane.components(plane.along_line()),
        Some(mesh) => plane.homology(mesh, &tree, irrelevant)?,
    };
    Ok((intervals, tabulate(cloud.len(), |slot| cloud.rows[tree.rows[slot] as usize])))
}

impl Plane<'_> {
    /// The sorted edges between neighbours, for points on one line.
    fn along_line(&self) -> Vec<Edge> {
        let mut order: Vec<u32> = (0..self.points.len() as u32).collect();
        order.sort_unstable_by(|&a, &b| {
            let [a, b] = [a, b].map(|point| self.points[point as usize]);
            a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1]))
        });
        sorted(consecutive(&order).map(|ends| self.edge(ends)).collect())
    }

    fn homology(&self, mesh: Mesh, tree: &KdTree<2>, irrelevant: f64) -> Result<Intervals, Error> {
        let is_first = empty_lunes(&mesh, tree);
        let mut edges = sorted(self.edges_as_halves(&mesh, &is_first));
        let name_ends = |edges: &mut [Edge]| {
            let name =
                |edge: &mut Edge| edge.ends = edge.ends.map(|half| mesh.origin[half as usize]);
            edges.par_chunks_mut(HALVES_PER_TASK).for_each(|edges| edges.iter_mut().for_each(name));
        };
        if self.job.max_dim == 0 {
            name_ends(&mut edges);
            let mut sets = UnionFind::new(self.points.len());
            edges.retain(|edge| sets.union(edge.ends[0], edge.ends[1]).is_some());
            return Ok(self.components(edges));
        }
        let (twin, first) = (&mesh.twin[..], &is_first[..]);
        let is_wall = tabulate(twin.len(), |half| first[half.min(twin[half] as usize)]);
        let Faces { of_triangle, deaths } =
            Tracer { plane: self, mesh: &mesh, is_wall: &is_wall, irrelevant }.faces()?;
        let sides =
            tabulate(edges.len(), |rank| edges[rank].indices().map(|half| of_triangle[half / 3]));
        name_ends(&mut edges);
        drop(mesh);
        self.pair(edges, &sides, deaths)
    }

    /// The edges whose first halves are marked, each with its two halves in place of its ends.
    fn edges_as_halves(&self, mesh: &Mesh, is_first: &[bool]) -> Vec<Edge> {
        let tasks = is_first.par_chunks(HALVES_PER_TASK);
        let count =
            |marks: &[bool]| marks.iter().map(|&mark| u32::from(mark)).sum::<u32>() as usize;
        let counts: Vec<usize> = tasks.clone().map(count).collect();
        let mut edges = tabulate(counts.iter().sum(), |_| Edge::START);
        let parts: Vec<_> = split_lengths(&mut edges, counts).collect();
        tasks.zip(parts).enumerate().for_each(|(task, (marks, edges))| {
            let mut edges = edges.iter_mut();
            for (first, marks) in (task * HALVES_PER_TASK..).step_by(64).zip(marks.chunks(64)) {
                for (offset, edge) in bits(mask(marks.iter().copied())).zip(&mut edges) {
                    let half = (first + offset) as u32;
                    let ends = [mesh.origin[half as usize], mesh.origin[next(half) as usize]];
                    *edge = Edge { ends: [half, mesh.twin[half as usize]], ..self.edge(ends) };
                }
            }
        });
        edges
    }

    /// H0, from the sorted edges of a spanning tree.
    fn components(&self, mut joins: Vec<Edge>) -> Intervals {
        joins.truncate(joins.partition_point(|edge| edge.length <= self.job.cap));
        Intervals::of_forest(self.points.len(), joins)
    }

    /// Removes the sorted edges, from the longest down. One with the same region on both `sides`
    /// is in the spanning tree. Any other merges two regions, and the one to die sooner was born at it.
    fn pair(
        &self,
        mut edges: Vec<Edge>,
        sides: &[[u32; 2]],
        mut deaths: Vec<Edge>,
    ) -> Result<Intervals, Error> {
        let (mut regions, mut holes) = (UnionFind::new(deaths.len()), Intervals::default());
        let mut boundaries = self.job.cycles.then(|| Boundaries::new(&edges, sides, deaths.len()));
        let (mut held, mut first_join) = (planar_bytes(self.points.len()), edges.len());
        // Threads share the cost of first touching the room for the holes.
        let unused = Interval { dim: 1, birth: Edge::START, death: Edge::START, cycle: 0 };
        holes.all = tabulate(deaths.len(), |_| unused);
        holes.all.clear();
        for (rank, &[left, right]) in sides.iter().enumerate().rev() {
            let (birth, left, right) = (edges[rank], regions.find(left), regions.find(right));
            let (elder, younger) = (left.min(right), left.max(right));
            if elder == younger {
                first_join -= 1;
                edges[first_join] = birth;
                continue;
            }
            let mut dying = younger;
            if elder != OUTSIDE && deaths[elder as usize].length < deaths[younger as usize].length {
                deaths.swap(elder as usize, younger as usize);
                dying = elder;
            }
            let death = deaths[younger as usize];
            if birth.length <= self.job.cap && birth.length < death.length {
                holes.push(1, birth, death, holes.cycles.len() as u32);
                if let Some(cycle) =
                    boundaries.as_mut().map(|boundaries| boundaries.cycle(dying, &mut regions))
                {
                    held += 32 * cycle.len();
                    self.job.check_memory(held, 0)?;
                    holes.cycles.push(cycle);
                }
            }
            regions.union(elder, younger);
            boundaries.iter_mut().for_each(|boundaries| boundaries.merge(elder, younger));
        }
        edges.drain(..first_join);
        // Sorting is quickest on bars that are nearly in order.
        holes.all.reverse();
        Ok(Intervals { all: holes.all, cycles: holes.cycles, ..self.components(edges) })
    }
}
