//! H0 and H1 of points in the plane, after Clémot, Digne and Tierny, "Topological Autoencoders++".
//!
//! Holes are born at the edges of the relative neighbourhood graph outside its minimum spanning
//! tree. Each bounded face of that graph gives one death: the shortest length at which it can be
//! triangulated. Taking the edges away from the longest down pairs the two.

mod graph;
mod large_face;
mod small_face;

use persist_topo_core::UnionFind;
use persist_topo_core::delaunay::Mesh;
use rayon::prelude::*;

use self::graph::{Face, Graph, OUTSIDE};
use crate::Error;
use crate::cloud::Cloud;
use crate::filtration::Edge;
use crate::job::{Job, LISTING, SWEEPING};
use crate::pairs::Intervals;
use crate::sort::sorted;
use crate::tree::Tree;

/// The most corners for which the cubic recurrence is the faster.
const SMALL_FACE: usize = 96;
/// A face's squared death is at least 3/4 of its longest squared Delaunay edge; less rounding.
const LEAST_DEATH: f64 = 0.7499;

#[inline(always)]
fn square(a: [f64; 2], b: [f64; 2]) -> f64 {
    (a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1])
}

pub(crate) fn applies(cloud: &Cloud, job: &Job) -> bool {
    cloud.dims == 2 && job.max_dim < 2
}

/// The peak memory of a run, but for the table of a very large face.
pub(crate) fn bytes(points: usize) -> usize {
    points.saturating_mul(260)
}

/// The intervals, and each of their points' row in the input. Holes that are dead at the length
/// `irrelevant` may be left out.
pub(crate) fn run(
    cloud: &Cloud,
    job: &Job,
    irrelevant: f64,
) -> Result<(Intervals, Vec<u32>), Error> {
    job.afford(bytes(cloud.len()), bytes(cloud.len()))?;
    let tree = Tree::new(cloud);
    let cloud = &tree.cloud;
    let points = cloud.axis(0).iter().zip(cloud.axis(1)).map(|(&x, &y)| [x, y]).collect();
    let plane = Plane { cloud, points, job };
    let intervals = match Mesh::new(&plane.points, |done| job.report(LISTING, done, cloud.len()))? {
        None => plane.components(plane.along_line()),
        Some(mesh) => {
            let graph = Graph::new(mesh, &plane.points, &tree);
            let (joins, births) = plane.spanning_tree(&graph);
            let mut intervals = plane.components(joins);
            if job.max_dim > 0 {
                let deaths = plane.deaths(&graph, irrelevant)?;
                plane.pair_holes(&graph, &births, deaths, &mut intervals)?;
            }
            intervals
        }
    };
    Ok((intervals, tree.cloud.rows))
}

struct Plane<'a> {
    cloud: &'a Cloud,
    points: Vec<[f64; 2]>,
    job: &'a Job<'a>,
}

impl Plane<'_> {
    #[inline]
    fn edge(&self, ends: [u32; 2]) -> Edge {
        let (a, b) = (self.points[ends[0] as usize], self.points[ends[1] as usize]);
        Edge { length: self.cloud.length(square(a, b)), ends }
    }

    /// The sorted edges between neighbours, for points on one line.
    fn along_line(&self) -> Vec<Edge> {
        let mut order: Vec<u32> = (0..self.points.len() as u32).collect();
        order.sort_unstable_by(|&a, &b| {
            let [a, b] = [a, b].map(|point| self.points[point as usize]);
            a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1]))
        });
        sorted(order.array_windows().map(|&ends| self.edge(ends)).collect())
    }

    /// Kruskal's algorithm. Gives the tree's edges, and the others with their half-edges, in order.
    fn spanning_tree(&self, graph: &Graph) -> (Vec<Edge>, Vec<(Edge, u32)>) {
        // To be sorted, an edge carries its half-edge in place of its ends.
        let tagged = |&half: &u32| Edge { ends: [half, 0], ..self.edge(graph.ends(half)) };
        let mut edges = sorted(graph.edges.iter().map(tagged).collect());
        // In a loop of their own, these scattered reads overlap.
        let untag = |edge: &mut Edge| {
            let half = edge.ends[0];
            edge.ends = graph.ends(half);
            half
        };
        let mut halves =
            edges.par_iter_mut().with_min_len(1 << 14).map(untag).collect::<Vec<_>>().into_iter();
        let (mut sets, mut others) =
            (UnionFind::new(self.points.len()), Vec::with_capacity(graph.faces.len()));
        edges.retain(|&edge| {
            let joins = sets.union(edge.ends[0], edge.ends[1]).is_some();
            others.extend(halves.next().filter(|_| !joins).map(|half| (edge, half)));
            joins
        });
        (edges, others)
    }

    /// H0, from the sorted edges of a spanning tree.
    fn components(&self, mut joins: Vec<Edge>) -> Intervals {
        joins.truncate(joins.partition_point(|edge| edge.length <= self.job.cap));
        Intervals::of_forest(self.points.len(), joins)
    }

    /// The edge that fills each face, or `NEVER` if that is beyond the cap.
    fn deaths(&self, graph: &Graph, irrelevant: f64) -> Result<Vec<Edge>, Error> {
        let death = |(corners, table): &mut (Vec<[f64; 2]>, Vec<f64>),
                     (index, face): (usize, &Face)| {
            if index % 4096 == 0 {
                self.job.report(SWEEPING, index, graph.faces.len())?;
            }
            if self.cloud.length(LEAST_DEATH * face.longest) > self.job.cap {
                return Ok(Edge::NEVER);
            }
            if self.cloud.length(face.longest) <= irrelevant {
                return Ok(Edge::START);
            }
            let walk = &graph.walks[face.walk.clone()];
            let point = |half: u32| graph.mesh.origin[half as usize];
            corners.clear();
            corners.extend(walk.iter().map(|&half| self.points[point(half) as usize]));
            let chord = match corners.len() {
                ..=SMALL_FACE => small_face::longest_chord(corners, table),
                _ => large_face::longest_chord(corners, face.longest, self.job)?,
            };
            let edge = self.edge(chord.map(|corner| point(walk[corner])));
            Ok(if edge.length <= self.job.cap { edge } else { Edge::NEVER })
        };
        graph
            .faces
            .par_iter()
            .enumerate()
            .with_min_len(1024)
            .map_init(Default::default, death)
            .collect()
    }

    /// Taking away an edge outside the tree merges two regions. The one to die sooner was born at it.
    fn pair_holes(
        &self,
        graph: &Graph,
        births: &[(Edge, u32)],
        mut deaths: Vec<Edge>,
        intervals: &mut Intervals,
    ) -> Result<(), Error> {
        let mut regions = UnionFind::new(deaths.len());
        // Each region's faces, as a circular list.
        let mut following: Vec<u32> = (0..deaths.len() as u32).collect();
        let mut held = bytes(self.points.len());
        let faces = |half: u32| (graph.face(half), graph.face(graph.mesh.twin[half as usize]));
        let sides: Vec<_> = births.iter().map(|&(_, half)| faces(half)).collect();
        intervals.all.reserve(births.len());
        for (&(birth, _), &(left, right)) in births.iter().zip(&sides).rev() {
            let (left, right) = (regions.find(left), regions.find(right));
            let (elder, younger) = (left.min(right), left.max(right));
            let mut dying = younger;
            if elder != OUTSIDE && deaths[elder as usize].length < deaths[younger as usize].length {
                deaths.swap(elder as usize, younger as usize);
                dying = elder;
            }
            let death = deaths[younger as usize];
            if birth.length <= self.job.cap && birth.length < death.length {
                intervals.push(1, birth, death, intervals.cycles.len() as u32);
                if self.job.cycles {
                    let cycle = boundary(graph, dying, &following, &mut regions);
                    held += 32 * cycle.len();
                    self.job.afford(held, 0)?;
                    intervals.cycles.push(cycle);
                }
            }
            regions.union(elder, younger);
            following.swap(elder as usize, younger as usize);
        }
        Ok(())
    }
}

/// The edges between a region and the others.
fn boundary(
    graph: &Graph,
    region: u32,
    following: &[u32],
    regions: &mut UnionFind,
) -> Vec<[u32; 2]> {
    let next = |&face: &u32| Some(following[face as usize]).filter(|&next| next != region);
    std::iter::successors(Some(region), next)
        .flat_map(|face| &graph.walks[graph.faces[face as usize].walk.clone()])
        .filter(|&&half| regions.find(graph.face(graph.mesh.twin[half as usize])) != region)
        .map(|&half| graph.ends(half))
        .collect()
}
