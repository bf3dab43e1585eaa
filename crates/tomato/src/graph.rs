//! The kinds of neighbour graph.

use persist_topo_core::Error as Input;
use petgraph::visit::{EdgeRef, IntoEdgeReferences, NodeIndexable};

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
    /// use persist_topo::tomato::Graph;
    ///
    /// let path = persist_topo::petgraph::graph::UnGraph::<(), ()>::from_edges([(0, 1), (1, 2)]);
    /// assert_eq!(Graph::from_petgraph(&path), Graph::Edges(vec![[0, 1], [1, 2]]));
    /// ```
    pub fn from_petgraph<G: IntoEdgeReferences + NodeIndexable>(graph: G) -> Self {
        let ends = |edge: G::EdgeRef| [edge.source(), edge.target()].map(|end| graph.to_index(end));
        Self::Edges(graph.edge_references().map(ends).collect())
    }

    /// Checks all that does not depend on the points.
    pub(crate) fn check(&self) -> Result<(), Input> {
        match *self {
            Self::Radius(radius) => Input::check_positive("the radius", radius),
            Self::Nearest(k) => {
                Input::check("the number of neighbours", k as f64, k > 0, "at least 1")
            }
            Self::Delaunay | Self::Edges(_) => Ok(()),
        }
    }
}
