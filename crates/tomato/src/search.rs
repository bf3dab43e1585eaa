//! The four kinds of graph behind one type. Each numbers the points in its own *slots*.

use persist_topo_core::Error as Input;

use crate::adjacency::{Adjacency, Embedded};
use crate::basins::Links;
use crate::nearest::Nearest;
use crate::order::Heights;
use crate::parallel::tabulate;
use crate::points::Points;
use crate::radius::{RadiusGraph, radius_graph};
use crate::stage::Stage;
use crate::voronoi::Mesh;
use crate::{Density, Error, Graph, density};

pub(crate) enum Search {
    Radius(Box<dyn RadiusGraph>),
    Nearest(Nearest),
    Delaunay(Mesh),
    Edges(Adjacency),
}

impl Search {
    pub(crate) fn new(points: &Points, graph: &Graph, stage: Stage) -> Result<Self, Error> {
        Ok(match graph {
            Graph::Radius(radius) => Self::Radius(radius_graph(points, *radius)?),
            Graph::Nearest(k) => Self::Nearest(Nearest::new(points, *k, stage)?),
            Graph::Delaunay => Self::Delaunay(Mesh::new(points, stage)?),
            Graph::Edges(edges) => {
                let last = edges.iter().flatten().max();
                last.map_or(Ok(()), |&end| Input::check_index("point", end, points.len()))?;
                let edges = edges.iter().map(|ends| ends.map(|end| end as u32));
                Self::Edges(Adjacency::of_edges(tabulate(points.len(), |row| row as u32), edges)?)
            }
        })
    }

    /// Each slot's row in the input.
    pub(crate) fn rows(&self) -> &[u32] {
        match self {
            Self::Radius(graph) => graph.rows(),
            Self::Nearest(Nearest { edges, .. })
            | Self::Delaunay(Mesh { edges, .. })
            | Self::Edges(edges) => &edges.rows,
        }
    }

    /// The same, with everything else freed.
    pub(crate) fn into_rows(self) -> Vec<u32> {
        match self {
            Self::Radius(graph) => graph.into_rows(),
            Self::Nearest(Nearest { edges, .. })
            | Self::Delaunay(Mesh { edges, .. })
            | Self::Edges(edges) => edges.rows,
        }
    }

    pub(crate) fn with_links<T>(&self, points: &Points, job: impl FnOnce(&dyn Links) -> T) -> T {
        match self {
            Self::Radius(graph) => job(&**graph),
            Self::Nearest(Nearest { edges, .. })
            | Self::Delaunay(Mesh { edges, .. })
            | Self::Edges(edges) => job(&Embedded::new(edges, points)),
        }
    }

    /// The density by slot. This must be the search that the density names.
    pub(crate) fn density(
        &self,
        points: &Points,
        density: &Density,
        stage: Stage,
    ) -> Result<Heights, Error> {
        Ok(Heights::Reals(match (self, density) {
            (Self::Radius(graph), Density::Count { .. }) => {
                return Ok(Heights::Counts(graph.counts(&stage)?));
            }
            (Self::Radius(graph), Density::Gaussian { .. }) => density::gaussian(&**graph, stage)?,
            (Self::Radius(graph), &Density::Ripley { radius, field }) => {
                density::ripley(&graph.counts(&stage)?, points, radius, field)?
            }
            (Self::Nearest(nearest), _) => density::inverse_distance(&nearest.rms_distance),
            (Self::Delaunay(mesh), &Density::Voronoi { first_rank }) => {
                mesh.density(points, first_rank, &stage)?
            }
            _ => unreachable!("`Density::search` pairs each density with its search"),
        }))
    }

    /// The slots by falling density, then by coordinates, then by row.
    pub(crate) fn order(&self, points: &Points, density: &Heights) -> Vec<u32> {
        if let Self::Radius(graph) = self {
            return graph.order(density);
        }
        let rows = self.rows();
        let key = |slot: usize| (points.row(rows[slot] as usize), rows[slot]);
        let tie_break = |a, b| key(a).partial_cmp(&key(b)).expect("coordinates are finite");
        density.order(|slot| key(slot).0.first().copied().unwrap_or(0.0), tie_break)
    }
}
