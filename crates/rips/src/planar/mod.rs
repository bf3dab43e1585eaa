//! H0 and H1 of points in the plane, after Clémot, Digne and Tierny, "Topological Autoencoders++".
//!
//! Holes are born at the edges of the relative neighbourhood graph outside its minimum spanning
//! tree. Each bounded face of that graph gives one death: the shortest length at which it can be
//! triangulated. Taking the edges away from the longest down pairs the two.

mod delaunay;
mod graph;
mod large_face;
mod small_face;

use persist_topo_core::UnionFind;
use rayon::prelude::*;

use self::delaunay::Mesh;
use self::graph::{Face, Graph, OUTSIDE};
use crate::Error;
use crate::cloud::Cloud;
use crate::filtration::Edge;
use crate::job::{Job, SWEEPING};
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
    let intervals = match Mesh::new(&plane.points, job)? {
        None => plane.components(plane.along_line()),
        Some(mesh) => {
            let graph = Graph::new(mesh, &plane.points, &tree);
            // To be sorted, an edge carries its half-edge in place of its ends.
            let tagged = |&half: &u32| Edge { ends: [half, 0], ..plane.edge(graph.ends(half)) };
            let edges = sorted(graph.edges.iter().map(tagged).collect());
            let with_ends = |edge: &Edge| Edge { ends: graph.ends(edge.ends[0]), ..*edge };
            let mut intervals = plane.components(edges.iter().map(with_ends));
            if job.max_dim > 0 {
                let deaths = plane.deaths(&graph, irrelevant)?;
                plane.pair_holes(&graph, &edges, deaths, &mut intervals)?;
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

    /// H0, by Kruskal's algorithm on sorted edges.
    fn components(&self, edges: impl IntoIterator<Item = Edge>) -> Intervals {
        let mut intervals = Intervals::for_points(self.points.len());
        let mut sets = UnionFind::new(self.points.len());
        for edge in edges.into_iter().take_while(|edge| edge.length <= self.job.cap) {
            if sets.union(edge.ends[0], edge.ends[1]).is_some() {
                intervals.push(0, Edge::START, edge, 0);
            }
        }
        for _ in intervals.all.len()..self.points.len() {
            intervals.push(0, Edge::START, Edge::NEVER, 0);
        }
        intervals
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

    /// When taking an edge away merges two regions, the one that dies sooner was born at it.
    fn pair_holes(
        &self,
        graph: &Graph,
        edges: &[Edge],
        mut deaths: Vec<Edge>,
        intervals: &mut Intervals,
    ) -> Result<(), Error> {
        let mut regions = UnionFind::new(deaths.len());
        // Each region's faces, as a circular list.
        let mut following: Vec<u32> = (0..deaths.len() as u32).collect();
        let mut held = bytes(self.points.len());
        for &Edge { length, ends: [half, _] } in edges.iter().rev() {
            let sides =
                [half, graph.mesh.twin[half as usize]].map(|half| regions.find(graph.face(half)));
            let (elder, younger) = (sides[0].min(sides[1]), sides[0].max(sides[1]));
            if elder == younger {
                continue;
            }
            let mut dying = younger;
            if elder != OUTSIDE && deaths[elder as usize].length < deaths[younger as usize].length {
                deaths.swap(elder as usize, younger as usize);
                dying = elder;
            }
            let death = deaths[younger as usize];
            if length <= self.job.cap && length < death.length {
                intervals.push(
                    1,
                    Edge { length, ends: graph.ends(half) },
                    death,
                    intervals.cycles.len() as u32,
                );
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
