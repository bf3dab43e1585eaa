//! The options that choose a clustering method.

use super::{refusal, require};
use crate::Result;
use crate::prelude::*;
use crate::smlm::{Automatic, Cut};
use crate::tomato::{Density, Graph};
use clap::{Args, ValueEnum};
use serde::Serialize;

#[derive(Debug, Clone, Copy, PartialEq, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
enum Name {
    Tomato,
    Dbscan,
    Ripley,
    Voronoi,
    Components,
}

#[derive(Debug, Clone, Copy, PartialEq, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
enum DensityName {
    Count,
    Ripley,
    Gaussian,
    Knn,
    Voronoi,
}

#[derive(Debug, Clone, Copy, PartialEq, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
enum GraphName {
    Radius,
    Knn,
    Delaunay,
}

/// A method, short of the radius and the level that a sweep varies.
#[derive(Debug, Args, Serialize)]
#[command(next_help_heading = "Clustering")]
pub struct MethodOptions {
    /// The clustering method
    #[arg(long, value_enum, default_value = "tomato")]
    method: Name,
    /// ToMATo's graph [default: radius]
    #[arg(long, value_enum)]
    graph: Option<GraphName>,
    /// ToMATo's density [default: count on the radius graph, knn on knn, voronoi on delaunay]
    #[arg(long, value_enum)]
    density: Option<DensityName>,
    /// The number of neighbours of the knn graph and density
    #[arg(long, value_name = "K")]
    neighbours: Option<usize>,
    /// The standard deviation of the Gaussian density's kernel
    #[arg(long, value_name = "LENGTH")]
    bandwidth: Option<f64>,
    /// Pool each Voronoi tile with those that touch it [default: true for tomato, false for voronoi]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    first_rank: Option<bool>,
    /// The field's area or volume, for Ripley's statistic [default: the region's, or the bounding box's]
    #[arg(long, value_name = "SIZE")]
    field_size: Option<f64>,
}

/// One setting of a method.
#[derive(Debug, Args, Serialize)]
#[command(next_help_heading = "Clustering")]
pub(super) struct Setting {
    /// The search radius; alone, the scale of the automatic clusters [default: from the field]
    #[arg(long, value_name = "LENGTH")]
    radius: Option<f64>,
    /// ToMATo: the height that a density peak needs above its saddle [default: keep what is significant]
    #[arg(long, value_name = "T")]
    prominence: Option<f64>,
    /// Automatic clusters: the mean detections of one molecule [default: from the background]
    #[arg(long, value_name = "MEAN")]
    blinks: Option<f64>,
    /// ToMATo: cut so as to leave this many clusters
    #[arg(long, value_name = "N", conflicts_with = "prominence")]
    clusters: Option<usize>,
    /// DBSCAN: the fewest points within the radius of a core point, itself included
    #[arg(long, value_name = "N")]
    min_points: Option<u32>,
    /// Ripley: the minimum L - r; Voronoi: the minimum points per area
    #[arg(long, value_name = "T")]
    threshold: Option<f64>,
    #[command(flatten)]
    #[serde(flatten)]
    family: MethodOptions,
}

impl Setting {
    pub(super) fn clusterer(&self) -> Result<Clusterer> {
        let method = self.family.method;
        refuse_unused(&[
            ("prominence", self.prominence.is_some(), method == Name::Tomato),
            ("clusters", self.clusters.is_some(), method == Name::Tomato),
            ("min-points", self.min_points.is_some(), method == Name::Dbscan),
            ("threshold", self.threshold.is_some(), matches!(method, Name::Ripley | Name::Voronoi)),
        ])?;
        let level = self.prominence.or(self.threshold).or(self.min_points.map(f64::from));
        // A number of clusters is a cut too, which replaces this level.
        let level = level.or(self.clusters.map(|_| 0.0));
        Ok(match (self.family.clusterer(self.radius, level)?, self.clusters, self.blinks) {
            (Clusterer::Automatic(automatic), _, Some(blinks)) => {
                Clusterer::Automatic(automatic.blinks(blinks))
            }
            (.., Some(_)) => {
                return Err(refusal("--blinks has no effect except on automatic clusters"));
            }
            (Clusterer::Tomato { tomato, .. }, Some(count), _) => {
                Clusterer::Tomato { tomato, cut: Cut::Clusters(count) }
            }
            (clusterer, ..) => clusterer,
        })
    }
}

impl MethodOptions {
    /// The method at one setting. `level` is the prominence, the minimum number of points or the threshold.
    ///
    /// # Errors
    /// If the method lacks an option that it needs, or has one that it does not use.
    pub fn clusterer(&self, radius: Option<f64>, level: Option<f64>) -> Result<Clusterer> {
        let field = self.field_size;
        let is_tomato = self.method == Name::Tomato;
        let (graph, density) = self.graph_and_density();
        let with = |wanted: DensityName| is_tomato && density == wanted;
        let on = |wanted: GraphName| is_tomato && graph == wanted;
        let radial = on(GraphName::Radius) || with(DensityName::Count) || with(DensityName::Ripley);
        refuse_unused(&[
            ("graph", self.graph.is_some(), is_tomato),
            ("density", self.density.is_some(), is_tomato),
            ("radius", radius.is_some(), radial || !is_tomato && self.method != Name::Voronoi),
            ("neighbours", self.neighbours.is_some(), on(GraphName::Knn) || with(DensityName::Knn)),
            ("bandwidth", self.bandwidth.is_some(), with(DensityName::Gaussian)),
            (
                "first-rank",
                self.first_rank.is_some(),
                with(DensityName::Voronoi) || self.method == Name::Voronoi,
            ),
            (
                "field-size",
                self.field_size.is_some(),
                with(DensityName::Ripley) || self.method == Name::Ripley,
            ),
        ])?;

        if on(GraphName::Radius) && with(DensityName::Count) && level.is_none() {
            return Ok(Clusterer::Automatic(
                radius.into_iter().fold(Automatic::default(), Automatic::radius),
            ));
        }
        let radius = || {
            radius
                .ok_or_else(|| refusal("give --radius, a little under the size of the structures"))
        };
        let threshold = || level.ok_or_else(|| refusal("this method needs --threshold"));
        let neighbours = || self.neighbours.ok_or_else(|| refusal("knn needs --neighbours"));
        Ok(match self.method {
            Name::Tomato => {
                let graph = match graph {
                    GraphName::Radius => Graph::Radius(radius()?),
                    GraphName::Knn => Graph::Nearest(neighbours()?),
                    GraphName::Delaunay => Graph::Delaunay,
                };
                let density = match density {
                    DensityName::Count => Density::Count { radius: radius()? },
                    DensityName::Ripley => Density::Ripley { radius: radius()?, field },
                    DensityName::Gaussian => Density::Gaussian {
                        bandwidth: self
                            .bandwidth
                            .ok_or_else(|| refusal("the Gaussian density needs --bandwidth"))?,
                    },
                    DensityName::Knn => Density::DistanceToMeasure { neighbours: neighbours()? },
                    DensityName::Voronoi => {
                        Density::Voronoi { first_rank: self.first_rank.unwrap_or(true) }
                    }
                };
                let tomato = Tomato::delaunay().graph(graph).density(density);
                Clusterer::Tomato { tomato, cut: level.map_or(Cut::Gap, Cut::Prominence) }
            }
            Name::Dbscan => {
                let points = level.ok_or_else(|| refusal("DBSCAN needs --min-points"))?;
                require(
                    points >= 1.0 && points.fract() == 0.0,
                    format!(
                        "the minimum number of points is {points}, but must be a whole number above 0"
                    ),
                )?;
                Clusterer::Dbscan { radius: radius()?, min_points: points as usize }
            }
            Name::Ripley => Clusterer::Ripley { radius: radius()?, threshold: threshold()?, field },
            Name::Voronoi => Clusterer::Voronoi {
                threshold: threshold()?,
                first_rank: self.first_rank.unwrap_or(false),
            },
            Name::Components => {
                refuse_unused(&[("threshold", level.is_some(), false)])?;
                Clusterer::Components { radius: radius()? }
            }
        })
    }

    fn graph_and_density(&self) -> (GraphName, DensityName) {
        let graph = self.graph.unwrap_or(GraphName::Radius);
        let usual = match graph {
            GraphName::Radius => DensityName::Count,
            GraphName::Knn => DensityName::Knn,
            GraphName::Delaunay => DensityName::Voronoi,
        };
        (graph, self.density.unwrap_or(usual))
    }
}

/// Takes each option's name, whether it was given, and whether it would be used.
fn refuse_unused(options: &[(&str, bool, bool)]) -> Result<()> {
    match options.iter().find(|&&(_, given, used)| given && !used) {
        Some((name, ..)) => {
            Err(refusal(format!("--{name} has no effect with this method, graph and density")))
        }
        None => Ok(()),
    }
}
