//! Neighbour graphs, and what can be computed on one.

use ndarray::ArrayView2;
use persist_topo_core::{Error as Input, UnionFind};
use petgraph::visit::{EdgeRef, IntoEdgeReferences, NodeIndexable};

use crate::adjacency::{Adjacency, Embedded};
use crate::basins::{Basins, Links};
use crate::nearest::Nearest;
use crate::order::{by_falling_density, invert, tabulate};
use crate::points::Points;
use crate::radius::{RadiusGraph, radius_graph};
use crate::voronoi::Mesh;
use crate::{Density, Error, Labels, Modes, NONE, density};

/// Which points are neighbours.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Graph {
    /// Points at most this far apart, in up to three dimensions.
    Radius(f64),
    /// Points of which either is among this many nearest of the other, in any dimension.
    /// Equally distant points are taken in input order.
    Nearest(usize),
    /// Points whose Voronoi tiles touch, in two dimensions.
    Delaunay,
    /// The caller's pairs of rows.
    Edges(Vec<[usize; 2]>),
}

impl Graph {
    /// The edges of a petgraph graph whose node indices are rows. Direction is ignored.
    ///
    /// ```
    /// use persist_topo_tomato::Graph;
    ///
    /// let path = petgraph::graph::UnGraph::<(), ()>::from_edges([(0, 1), (1, 2)]);
    /// assert_eq!(Graph::from_petgraph(&path), Graph::Edges(vec![[0, 1], [1, 2]]));
    /// ```
    pub fn from_petgraph<G: IntoEdgeReferences + NodeIndexable>(graph: G) -> Self {
        let ends = |edge: G::EdgeRef| [edge.source(), edge.target()].map(|end| graph.to_index(end));
        Self::Edges(graph.edge_references().map(ends).collect())
    }
}

enum Search {
    Radius(Box<dyn RadiusGraph>),
    Nearest { edges: Adjacency, rms_distance: Vec<f64> },
    Delaunay(Mesh),
    Edges(Adjacency),
}

/// Points prepared for questions about their neighbours. Every answer is in input order.
///
/// DBSCAN, for one, is three lines:
///
/// ```
/// use ndarray::array;
/// use persist_topo_tomato::{Density, Graph, NeighbourGraph};
///
/// let points = array![[0.0, 0.0], [1.0, 0.0], [2.0, 0.0], [9.0, 0.0]];
/// let graph = NeighbourGraph::new(points.view(), &Graph::Radius(1.0))?;
/// let counts = graph.density(&Density::Count { radius: 1.0 })?;
/// let labels = graph.components_with_border(&counts.iter().map(|&n| n >= 3.0).collect::<Vec<_>>())?;
/// assert_eq!(labels.numbers().collect::<Vec<_>>(), [1, 1, 1, 0]);
/// # Ok::<(), persist_topo_tomato::Error>(())
/// ```
pub struct NeighbourGraph<'a> {
    points: Points<'a>,
    /// The graph that was asked for, unless it is a list of edges.
    kind: Option<Graph>,
    search: Search,
}

impl Search {
    fn new(points: &Points, graph: &Graph) -> Result<Self, Error> {
        Ok(match graph {
            Graph::Radius(radius) => Self::Radius(radius_graph(points, *radius)?),
            Graph::Nearest(k) => {
                let nearest = Nearest::new(points, *k)?;
                Self::Nearest { edges: nearest.graph(), rms_distance: nearest.rms_distance }
            }
            Graph::Delaunay => Self::Delaunay(Mesh::new(points)?),
            Graph::Edges(edges) => {
                let check = |&end| Input::check_index("point", end, points.len());
                edges.iter().flatten().try_for_each(check)?;
                let edges = edges.iter().map(|ends| ends.map(|end| end as u32));
                Self::Edges(Adjacency::new(points.len(), edges))
            }
        })
    }

    /// The density by slot. This must be the search that the density names.
    fn density(&self, points: &Points, density: &Density) -> Result<Vec<f64>, Error> {
        match (self, density) {
            (Self::Radius(graph), Density::Count { .. }) => Ok(graph.counts()),
            (Self::Radius(graph), Density::Gaussian { .. }) => density::gaussian(&**graph),
            (Self::Radius(graph), &Density::Ripley { radius, field }) => {
                density::ripley(graph.counts(), points, radius, field)
            }
            (Self::Nearest { rms_distance, .. }, _) => Ok(density::inverse_distance(rms_distance)),
            (Self::Delaunay(mesh), &Density::Voronoi { first_rank }) => {
                mesh.density(points, first_rank)
            }
            _ => unreachable!("`Density::search` pairs each density with its search"),
        }
    }

    fn by_row<T: Copy + Send + Sync>(&self, by_slot: Vec<T>) -> Vec<T> {
        let Self::Radius(graph) = self else { return by_slot };
        let slots = graph.slots();
        tabulate(slots.len(), |row| by_slot[slots[row] as usize])
    }

    fn by_slot<T: Copy + Send + Sync>(&self, by_row: Vec<T>) -> Vec<T> {
        let Self::Radius(graph) = self else { return by_row };
        tabulate(by_row.len(), |slot| by_row[graph.row(slot)])
    }
}

impl<'a> NeighbourGraph<'a> {
    /// Prepares the search. Each row of `points` is a point.
    pub fn new(points: ArrayView2<'a, f64>, graph: &Graph) -> Result<Self, Error> {
        Self::of_points(Points::new(points)?, graph)
    }

    pub(crate) fn of_points(points: Points<'a>, graph: &Graph) -> Result<Self, Error> {
        let kind = (!matches!(graph, Graph::Edges(_))).then(|| graph.clone());
        Ok(Self { search: Search::new(&points, graph)?, points, kind })
    }

    /// The density at each point. It reuses this graph's search if it has the same parameter.
    pub fn density(&self, density: &Density) -> Result<Vec<f64>, Error> {
        Ok(self.search.by_row(self.density_by_slot(density)?))
    }

    fn density_by_slot(&self, density: &Density) -> Result<Vec<f64>, Error> {
        let by_row = match (density.search()?, density) {
            (Some(graph), _) if self.kind.as_ref() == Some(&graph) => {
                return self.search.density(&self.points, density);
            }
            (Some(graph), _) => {
                let other = Search::new(&self.points, &graph)?;
                other.by_row(other.density(&self.points, density)?)
            }
            (None, Density::Given(values)) => density::given(values, self.points.len())?,
            (None, _) => unreachable!("only a given density needs no search"),
        };
        Ok(self.search.by_slot(by_row))
    }

    fn with_links<T>(&self, job: impl FnOnce(&dyn Links) -> T) -> T {
        match &self.search {
            Search::Radius(graph) => job(&**graph),
            Search::Nearest { edges, .. }
            | Search::Delaunay(Mesh { edges, .. })
            | Search::Edges(edges) => job(&Embedded::new(edges, &self.points)),
        }
    }

    /// The modes of a density on this graph, as [`Tomato::fit`](crate::Tomato::fit) gives them.
    pub fn modes(self, density: &Density) -> Result<Modes, Error> {
        let density = self.density_by_slot(density)?;
        let by_rank = match &self.search {
            Search::Radius(graph) => graph.order(&density),
            _ => {
                let key = |row: usize| (self.points.row(row), row);
                let tie_break = |a, b| key(a).partial_cmp(&key(b)).expect("coordinates are finite");
                let x = |row| self.points.row(row).first().copied().unwrap_or(0.0);
                by_falling_density(&density, x, tie_break)
            }
        };
        let rank = invert(by_rank.len(), |rank| by_rank[rank]);
        let (basins, meetings) = self.with_links(|links| {
            let basins = Basins::climb(links, &rank, |rank| by_rank[rank as usize]);
            let meetings = basins.meetings(links, &rank, &by_rank);
            (basins, meetings)
        });
        let births = tabulate(basins.peaks.len(), |basin| density[basins.peaks[basin] as usize]);
        let meetings = tabulate(meetings.len(), |at| {
            (meetings[at].basins, density[by_rank[meetings[at].rank as usize] as usize])
        });
        drop((rank, by_rank));
        let basin = self.search.by_row(basins.of_slot);
        Ok(Modes::new(self.search.by_row(density), basin, births, meetings))
    }

    /// The connected components of the graph on the kept points. The other points are noise.
    pub fn components(&self, kept: &[bool]) -> Result<Labels, Error> {
        self.label_components(kept, false)
    }

    /// As [`components`](Self::components), but a point that is not kept joins its nearest kept
    /// neighbour, if it has one. Of equally near ones it joins the first in the input.
    pub fn components_with_border(&self, kept: &[bool]) -> Result<Labels, Error> {
        self.label_components(kept, true)
    }

    fn label_components(&self, kept: &[bool], with_border: bool) -> Result<Labels, Error> {
        Input::check_shape("flags of kept points", self.points.len(), kept.len())?;
        let kept = self.search.by_slot(kept.to_vec());
        // Any order of the points gives basins that lie within components, and finding those is
        // parallel. That leaves only a few contacts between basins to be joined one by one.
        let rank = tabulate(kept.len(), |slot| if kept[slot] { slot as u32 } else { NONE });
        let (component, count) = self.with_links(|links| {
            let Basins { of_slot, peaks } = Basins::climb(links, &rank, |rank| rank);
            let mut sets = UnionFind::new(peaks.len());
            for contact in links.contacts(&rank, &of_slot) {
                sets.union(contact.basins[0], contact.basins[1]);
            }
            let roots: Vec<u32> = (0..peaks.len() as u32).map(|basin| sets.find(basin)).collect();
            let nearest = with_border.then(|| links.nearest_kept(&kept));
            let component = tabulate(kept.len(), |slot| {
                let anchor = match &nearest {
                    Some(nearest) if !kept[slot] => nearest[slot],
                    _ => rank[slot],
                };
                if anchor == NONE { NONE } else { roots[of_slot[anchor as usize] as usize] }
            });
            (component, roots.len())
        });
        let component = self.search.by_row(component);
        Ok(Labels::from_codes(&component, count))
    }
}
