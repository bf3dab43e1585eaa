use ndarray::{AsArray, Ix2};
use num_traits::ToPrimitive;

use crate::{Density, Error, Graph, Modes, NeighbourGraph};

/// The Topological Mode Analysis Tool: a density, and a graph along which points climb it.
///
/// Points are taken by falling density, with ties broken by coordinates. Each joins the basin of its
/// earliest neighbour or starts a mode, and [`Modes::cut`] then merges the basins that are not
/// prominent. The result is exact and the same on any number of threads.
///
/// Chazal, Guibas, Oudot and Skraba, "Persistence-based clustering in Riemannian manifolds", J. ACM
/// 2013, as applied by Pike et al., Bioinformatics 2020.
///
/// ```
/// use ndarray::Array2;
/// use persist_topo_tomato::Tomato;
///
/// // Two groups of five points in six dimensions.
/// let points = Array2::from_shape_fn((10, 6), |(row, axis)| 100 * (row / 5) + row * axis % 3);
/// let labels = Tomato::nearest(4).fit(points.view())?.cut_to(2)?;
/// assert_eq!(labels.sizes(), [5, 5]);
/// # Ok::<(), persist_topo_tomato::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Tomato {
    density: Density,
    graph: Graph,
}

impl Tomato {
    /// Joins the points within `radius` of each other, and counts them as the density.
    pub fn new(radius: f64) -> Self {
        Self { density: Density::Count { radius }, graph: Graph::Radius(radius) }
    }

    /// Joins each point to its nearest `neighbours`, whose distance to measure gives the density.
    /// The points may have any dimension.
    pub fn nearest(neighbours: usize) -> Self {
        Self {
            density: Density::DistanceToMeasure { neighbours },
            graph: Graph::Nearest(neighbours),
        }
    }

    /// Uses the Delaunay graph and the first-rank Voronoi density, which need no length scale.
    pub fn delaunay() -> Self {
        Self { density: Density::Voronoi { first_rank: true }, graph: Graph::Delaunay }
    }

    /// Uses another density.
    #[must_use]
    pub fn density(self, density: Density) -> Self {
        Self { density, ..self }
    }

    /// Uses another graph.
    #[must_use]
    pub fn graph(self, graph: Graph) -> Self {
        Self { graph, ..self }
    }

    /// The graph's radius, if it is a radius graph.
    pub fn radius(&self) -> Option<f64> {
        if let Graph::Radius(radius) = self.graph { Some(radius) } else { None }
    }

    /// Finds the modes. Each row of `points` is a point, of any numeric type. An `f64` array in
    /// row-major order is read where it is, and any other is converted first.
    pub fn fit<'a, T: ToPrimitive + Sync + 'static>(
        &self,
        points: impl AsArray<'a, T, Ix2>,
    ) -> Result<Modes, Error> {
        NeighbourGraph::new(points, &self.graph)?.modes(&self.density)
    }
}
