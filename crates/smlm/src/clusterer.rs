//! ToMATo and the methods that it is compared with, behind one type.

use persist_topo_core::{Barcode, Detections, Progress};
use persist_topo_tomato::{Density, Graph, Labels, Modes, NeighbourGraph, Tomato};

use crate::error::required;
use crate::{Automatic, Clusters, Error, Estimates, Input, Region};

/// Where ToMATo's hierarchy is cut.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Cut {
    /// At this prominence.
    Prominence(f64),
    /// So as to leave this many clusters.
    Clusters(usize),
    /// In the clearest gap of the diagram; see [`Modes::suggest_threshold`].
    Gap,
}

/// A clustering method with its parameters.
///
/// The default is [`Automatic`]. The others are exact, and none depends on the number of threads.
///
/// ```
/// use persist_topo::ndarray::array;
/// use persist_topo::topo_core::Detections;
/// use persist_topo::smlm::Clusterer;
///
/// let detections = Detections::new(array![[0, 0], [1, 0], [2, 0], [50, 50]].view())?;
/// for method in [Clusterer::tomato(1.0, 2.0), Clusterer::Dbscan { radius: 1.0, min_points: 3 }] {
///     let clusters = method.run(&detections)?.clusters;
///     assert_eq!((clusters.members(0), clusters.noise()), (&[0, 1, 2][..], &[3][..]));
/// }
/// # Ok::<(), persist_topo::smlm::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(tag = "method", rename_all = "lowercase"))]
#[non_exhaustive]
pub enum Clusterer {
    /// ToMATo that chooses its own scale and leaves the background as noise.
    Automatic(Automatic),
    /// Persistence-based clustering, with any density and graph (Chazal et al. 2013).
    Tomato {
        /// The density and the graph.
        tomato: Tomato,
        /// Where to cut.
        cut: Cut,
    },
    /// DBSCAN (Ester et al. 1996). A border point joins the cluster of its nearest core point.
    Dbscan {
        /// The search radius.
        radius: f64,
        /// The fewest points within the radius of a core point, itself included.
        min_points: usize,
    },
    /// The components of the radius graph on points with a high Ripley's `L - r` (Owen et al. 2010).
    Ripley {
        /// The search radius `r`.
        radius: f64,
        /// The value that `L - r` must exceed.
        threshold: f64,
        /// The field's area or volume; by default that of the bounding box.
        field: Option<f64>,
    },
    /// The components of the Delaunay graph on points with small Voronoi tiles (Levet et al. 2015).
    Voronoi {
        /// The points per area that the density must exceed.
        threshold: f64,
        /// Whether to pool each tile with those that touch it.
        first_rank: bool,
    },
    /// The components of the radius graph. Single points are noise.
    Components {
        /// The search radius.
        radius: f64,
    },
    /// The groups that came with the detections, under their own names. An empty name is noise.
    Groups,
}

impl Default for Clusterer {
    fn default() -> Self {
        Self::Automatic(Automatic::default())
    }
}

/// Clusters, and what the method found on the way to them.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Clustering {
    /// The clusters.
    pub clusters: Clusters,
    /// Each detection's density, in the method's own unit. Groups have none.
    pub density: Option<Vec<f64>>,
    /// ToMATo's modes.
    pub diagram: Option<Barcode>,
    /// The prominence at which ToMATo cut, whether it was given or chosen. [`Automatic`] has no
    /// single one.
    pub threshold: Option<f64>,
    /// The scale and the blinking that [`Automatic`] worked with.
    pub estimates: Option<Estimates>,
}

/// The costly part of a method, which all thresholds share.
#[derive(PartialEq)]
pub(crate) enum Search<'a> {
    Automatic(Automatic),
    Modes(&'a Tomato),
    Density(Graph, Density),
    Groups,
}

pub(crate) enum Fit<'a> {
    Automatic(Clustering),
    Modes(Modes),
    Density(NeighbourGraph<'a>, Vec<f64>),
    Groups(Clusters),
}

impl Search<'_> {
    pub(crate) fn fit<'a>(
        &self,
        detections: &'a Detections,
        progress: Option<Progress>,
    ) -> Result<Fit<'a>, Error> {
        let points = detections.coordinates.view();
        Ok(match self {
            Self::Automatic(automatic) => {
                Fit::Automatic(automatic.run(detections, &progress.unwrap_or_default())?)
            }
            Self::Modes(tomato) => Fit::Modes(
                progress.into_iter().fold((*tomato).clone(), Tomato::progress).fit(points)?,
            ),
            Self::Density(graph, density) => {
                let graph =
                    NeighbourGraph::with_progress(points, graph, progress.unwrap_or_default())?;
                let density = graph.density(density)?;
                Fit::Density(graph, density)
            }
            Self::Groups => {
                let groups = required(&detections.group, "grouping", "group")?;
                Fit::Groups(Clusters::from_groups(groups, &[""]))
            }
        })
    }
}

impl Clusterer {
    /// ToMATo as Pike et al. use it: neighbours within `radius` give both density and graph.
    pub fn tomato(radius: f64, prominence: f64) -> Self {
        Self::Tomato { tomato: Tomato::new(radius), cut: Cut::Prominence(prominence) }
    }

    /// The method's name in lower case.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Automatic(_) | Self::Tomato { .. } => "tomato",
            Self::Dbscan { .. } => "dbscan",
            Self::Ripley { .. } => "ripley",
            Self::Voronoi { .. } => "voronoi",
            Self::Components { .. } => "components",
            Self::Groups => "groups",
        }
    }

    /// The search radius, if the method has one.
    pub fn radius(&self) -> Option<f64> {
        match self.search() {
            Search::Automatic(automatic) => automatic.radius,
            Search::Modes(tomato) => tomato.radius(),
            Search::Density(Graph::Radius(radius), _) => Some(radius),
            _ => None,
        }
    }

    /// The prominence, minimum number of points or density threshold, if one was given.
    pub fn threshold(&self) -> Option<f64> {
        match *self {
            Self::Tomato { cut: Cut::Prominence(threshold), .. }
            | Self::Ripley { threshold, .. }
            | Self::Voronoi { threshold, .. } => Some(threshold),
            Self::Dbscan { min_points, .. } => Some(min_points as f64),
            _ => None,
        }
    }

    /// This method, with Ripley's statistic relative to the region's area unless it states a field.
    /// A region gives no volume, so in 3D the bounding box stays.
    pub(crate) fn within(&self, region: Option<&Region>, dims: usize) -> Self {
        let area = region.filter(|_| dims == 2).map(Region::area);
        let mut clusterer = self.clone();
        match &mut clusterer {
            Self::Ripley { field, .. } => *field = field.or(area),
            Self::Tomato { tomato, .. } => {
                if let (_, &Density::Ripley { radius, field: None }) = tomato.parts() {
                    *tomato = tomato.clone().density(Density::Ripley { radius, field: area });
                }
            }
            _ => {}
        }
        clusterer
    }

    /// Checks the parameters, so that a mistake can be reported before anything is read.
    ///
    /// # Errors
    /// If one is out of range or NaN.
    pub fn check(self) -> Result<Self, Error> {
        self.check_parameters().map(|()| self)
    }

    pub(crate) fn check_parameters(&self) -> Result<(), Error> {
        match self.search() {
            Search::Automatic(automatic) => return automatic.check().map(drop),
            Search::Modes(tomato) => drop(tomato.clone().check()?),
            Search::Density(graph, density) => {
                drop(Tomato::delaunay().graph(graph).density(density).check()?);
            }
            Search::Groups => {}
        }
        let Some(level) = self.threshold() else { return Ok(()) };
        Ok(match self {
            Self::Tomato { .. } => {
                Input::check("the prominence", level, level >= 0.0, "at least 0")
            }
            Self::Dbscan { .. } => {
                Input::check("the minimum number of points", level, level > 0.0, "at least 1")
            }
            _ => Input::check("the threshold", level, !level.is_nan(), "a number"),
        }?)
    }

    /// Clusters the detections.
    ///
    /// # Errors
    /// If a parameter is out of range, the detections are not valid, or they lack a column that the
    /// method needs.
    pub fn run(&self, detections: &Detections) -> Result<Clustering, Error> {
        self.run_tracked(detections, None)
    }

    /// As [`run`](Self::run), reporting the work done.
    ///
    /// # Errors
    /// As `run`, or if the call is cancelled.
    pub fn run_with_progress(
        &self,
        detections: &Detections,
        progress: Progress,
    ) -> Result<Clustering, Error> {
        self.run_tracked(detections, Some(progress))
    }

    /// Without a callback of the caller's, ToMATo keeps its own.
    pub(crate) fn run_tracked(
        &self,
        detections: &Detections,
        progress: Option<Progress>,
    ) -> Result<Clustering, Error> {
        self.check_parameters()?;
        detections.validate()?;
        let fit = self.search().fit(detections, progress)?;
        let (labels, threshold) = self.cut(&fit)?;
        let (clusters, density, diagram) = match fit {
            Fit::Automatic(clustering) => return Ok(clustering),
            Fit::Modes(modes) => {
                let (diagram, density) = (modes.diagram(), modes.into_density());
                (labels.into(), Some(density), Some(diagram))
            }
            Fit::Density(_, density) => (labels.into(), Some(density), None),
            Fit::Groups(clusters) => (clusters, None, None),
        };
        Ok(Clustering { clusters, density, diagram, threshold, estimates: None })
    }

    pub(crate) fn search(&self) -> Search<'_> {
        match *self {
            Self::Automatic(automatic) => Search::Automatic(automatic),
            Self::Tomato { ref tomato, .. } => Search::Modes(tomato),
            Self::Dbscan { radius, .. } | Self::Components { radius } => {
                Search::Density(Graph::Radius(radius), Density::Count { radius })
            }
            Self::Ripley { radius, field, .. } => {
                Search::Density(Graph::Radius(radius), Density::Ripley { radius, field })
            }
            Self::Voronoi { first_rank, .. } => {
                Search::Density(Graph::Delaunay, Density::Voronoi { first_rank })
            }
            Self::Groups => Search::Groups,
        }
    }

    /// The labels, and ToMATo's threshold, from a fit of this method's search.
    pub(crate) fn cut(&self, fit: &Fit) -> Result<(Labels, Option<f64>), Error> {
        match (self, fit) {
            (Self::Tomato { cut, .. }, Fit::Modes(modes)) => {
                let threshold = match *cut {
                    Cut::Prominence(threshold) => threshold,
                    Cut::Gap => modes.suggest_threshold().unwrap_or(0.0),
                    Cut::Clusters(count) => {
                        return Ok((modes.cut_to(count)?, Some(modes.threshold_for(count)?)));
                    }
                };
                Ok((modes.cut(threshold)?, Some(threshold)))
            }
            (_, Fit::Density(graph, density)) => {
                let above = |level: f64| density.iter().map(|&d| d > level).collect::<Vec<_>>();
                let labels = if let Self::Dbscan { min_points, .. } = *self {
                    graph.components_with_border(&above(min_points as f64 - 1.0))?
                } else {
                    // A count above 1 leaves out exactly the single points.
                    let level = self.threshold().unwrap_or(1.0);
                    graph.components(&above(level))?
                };
                Ok((labels, None))
            }
            (_, Fit::Automatic(Clustering { clusters, .. }) | Fit::Groups(clusters)) => {
                Ok((clusters.labels().clone(), None))
            }
            (_, Fit::Modes(_)) => unreachable!("only ToMATo's search gives modes"),
        }
    }
}
