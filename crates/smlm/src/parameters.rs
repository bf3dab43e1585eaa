//! The settings of an analysis by name, as a result folder records them.

use persist_topo_core::Parameters;
use persist_topo_tomato::{Density, Graph};

use crate::{Clusterer, Cut};

impl Clusterer {
    /// Settings that are at their default are unset.
    pub(crate) fn parameters(&self) -> Parameters {
        let named = |name: &str| self.threshold().filter(|_| self.name() == name);
        let (graph, density) = match self {
            Self::Tomato { tomato, .. } => Some(tomato.parts()).unzip(),
            _ => (None, None),
        };
        let graph_name = graph.and_then(|graph| match graph {
            Graph::Radius(_) => None,
            Graph::Nearest(_) => Some("knn"),
            Graph::Delaunay => Some("delaunay"),
            _ => Some("given"),
        });
        let density_name = graph.zip(density).and_then(|parts| match parts {
            (Graph::Radius(_), Density::Count { .. })
            | (Graph::Nearest(_), Density::DistanceToMeasure { .. })
            | (Graph::Delaunay, Density::Voronoi { .. }) => None,
            (_, Density::Count { .. }) => Some("count"),
            (_, Density::Ripley { .. }) => Some("ripley"),
            (_, Density::Gaussian { .. }) => Some("gaussian"),
            (_, Density::DistanceToMeasure { .. }) => Some("knn"),
            (_, Density::Voronoi { .. }) => Some("voronoi"),
            _ => Some("given"),
        });
        let (mut radius, mut neighbours, mut bandwidth, mut first_rank) =
            (self.radius(), None, None, None);
        match density {
            Some(&(Density::Count { radius: own } | Density::Ripley { radius: own, .. })) => {
                radius = radius.or(Some(own));
            }
            Some(&Density::Gaussian { bandwidth: own }) => bandwidth = Some(own),
            Some(&Density::DistanceToMeasure { neighbours: own }) => neighbours = Some(own),
            Some(Density::Voronoi { first_rank: false }) => first_rank = Some(false),
            _ => {}
        }
        if let Some(&Graph::Nearest(count)) = graph {
            neighbours = Some(count);
        }
        if let Self::Voronoi { first_rank: true, .. } = self {
            first_rank = Some(true);
        }
        let clusters = match *self {
            Self::Tomato { cut: Cut::Clusters(count), .. } => Some(count),
            _ => None,
        };
        let blinks = if let Self::Automatic(automatic) = self { automatic.blinks } else { None };
        Parameters::default()
            .with("method", (*self != Self::Groups).then_some(self.name()))
            .with("radius", radius)
            .with("prominence", named("tomato"))
            .with("blinks", blinks)
            .with("clusters", clusters)
            .with("min_points", named("dbscan").map(|count| count as usize))
            .with("threshold", named("ripley").or(named("voronoi")))
            .with("graph", graph_name)
            .with("density", density_name)
            .with("neighbours", neighbours)
            .with("bandwidth", bandwidth)
            .with("first_rank", first_rank)
    }
}
