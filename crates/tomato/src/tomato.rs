use ndarray::{Array2, AsArray, Ix2};
use num_traits::ToPrimitive;
use persist_topo_core::Progress;
use petgraph::visit::{IntoEdgeReferences, NodeIndexable};

use crate::stage::Stage;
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
/// use persist_topo::ndarray::Array2;
/// use persist_topo::tomato::Tomato;
///
/// // Two groups of five points in six dimensions.
/// let points = Array2::from_shape_fn((10, 6), |(row, axis)| 100 * (row / 5) + row * axis % 3);
/// let labels = Tomato::nearest(4).fit(points.view())?.cut_to(2)?;
/// assert_eq!(labels.sizes(), [5, 5]);
/// # Ok::<(), persist_topo::tomato::Error>(())
/// ```
#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Tomato {
    density: Density,
    graph: Graph,
    #[cfg_attr(feature = "serde", serde(skip))]
    progress: Progress,
}

/// Compares the density and the graph. The progress callback changes no result, and is left out.
impl PartialEq for Tomato {
    fn eq(&self, other: &Self) -> bool {
        (&self.density, &self.graph) == (&other.density, &other.graph)
    }
}

impl Tomato {
    fn of(density: Density, graph: Graph) -> Self {
        Self { density, graph, progress: Progress::default() }
    }

    /// Joins the points within `radius` of each other, and counts them as the density.
    pub fn new(radius: f64) -> Self {
        Self::of(Density::Count { radius }, Graph::Radius(radius))
    }

    /// Joins each point to its nearest `neighbours`, whose distance to measure gives the density.
    /// The points may have any dimension.
    pub fn nearest(neighbours: usize) -> Self {
        Self::of(Density::DistanceToMeasure { neighbours }, Graph::Nearest(neighbours))
    }

    /// Uses the Delaunay graph and the first-rank Voronoi density, which need no length scale.
    pub fn delaunay() -> Self {
        Self::of(Density::Voronoi { first_rank: true }, Graph::Delaunay)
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

    /// Reports each fit's progress in thousandths, and lets the callback cancel it.
    ///
    /// ```
    /// use std::ops::ControlFlow;
    /// use persist_topo::topo_core::Progress;
    /// use persist_topo::tomato::Tomato;
    ///
    /// let tomato = Tomato::new(1.0).progress(Progress::new(|_, _| ControlFlow::Break(())));
    /// assert!(tomato.fit(&persist_topo::ndarray::array![[0, 0]]).unwrap_err().is_cancelled());
    /// ```
    #[must_use]
    pub fn progress(self, progress: Progress) -> Self {
        Self { progress, ..self }
    }

    /// Checks the parameters before there are any points. [`fit`](Self::fit) checks them too.
    ///
    /// # Errors
    /// If a radius, bandwidth or field is not finite and above 0, a number of neighbours is 0, or a
    /// given density is not finite.
    pub fn check(self) -> Result<Self, Error> {
        self.check_parameters().map(|()| self)
    }

    fn check_parameters(&self) -> Result<(), Error> {
        self.graph.check()?;
        Ok(self.density.check()?)
    }

    /// The graph and the density.
    pub fn parts(&self) -> (&Graph, &Density) {
        (&self.graph, &self.density)
    }

    /// The graph's radius, if it is a radius graph.
    pub fn radius(&self) -> Option<f64> {
        if let Graph::Radius(radius) = self.graph { Some(radius) } else { None }
    }

    /// Finds the modes. Each row of `points` is a point, of any numeric type. An `f64` array in
    /// row-major order is read where it is, and any other is converted first.
    ///
    /// # Errors
    /// As [`check`](Self::check); if a coordinate is not finite; if the density or graph does not
    /// suit the points, or is past a size limit or the memory; or if the callback asks to stop.
    pub fn fit<'a, T: ToPrimitive + Sync + 'static>(
        &self,
        points: impl AsArray<'a, T, Ix2>,
    ) -> Result<Modes, Error> {
        self.check_parameters()?;
        Stage::track(&self.progress, |stage| {
            let [searching, rest @ ..] = stage.split::<4>();
            NeighbourGraph::prepare(points.into(), &self.graph, searching)?
                .modes(&self.density, rest)
        })
    }
}

impl Modes {
    /// The modes of a value on each node of a petgraph graph, with no coordinates.
    /// Ties go to the lower node index.
    ///
    /// # Errors
    /// If there is not one finite value for each node, or the graph is too large for the memory.
    pub fn of_graph<G: IntoEdgeReferences + NodeIndexable>(
        graph: G,
        density: &[f64],
    ) -> Result<Self, Error> {
        let nowhere = Array2::<f64>::zeros((graph.node_bound(), 0));
        Tomato::of(Density::Given(density.to_vec()), Graph::from_petgraph(graph)).fit(&nowhere)
    }
}
