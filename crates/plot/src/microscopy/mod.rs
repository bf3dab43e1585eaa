//! Figures of localisation microscopy.

mod cluster;
mod complex;
mod conditions;
mod correlation;
mod field;
mod hollow;
mod modes;
mod pooled;
mod profiles;
mod rendered;
mod scene;
mod shapes;
mod sweep;

use persist_topo_smlm::{Clusterer, Clusters, Configuration, FieldResult, Simulated};
use persist_topo_tomato::Tomato;

pub use self::cluster::cluster_filtration;
pub use self::complex::rips_complex;
pub use self::conditions::condition_figures;
pub use self::correlation::correlation_figures;
pub use self::rendered::rendered_image;
use self::scene::Scene;
pub use self::sweep::sweep_figures;
use crate::figure::{Job, distinct, draw_all, try_each};
use crate::text::{counted, name};
use crate::{Error, Figure, Input, LengthUnit};

/// The figures of one analysed field, and a close look at each cluster `named` by its name or number.
///
/// Every result gives the detections by cluster, the cluster sizes and a gallery. A method with a
/// density adds the detections by density, and ToMATo its diagram. A topology adds the persistence
/// diagrams, the configurations' shares and radial profiles, and a close look at a typical cluster.
/// The shape test adds a map, a gallery and radial profiles by shape, and the fitted radii.
///
/// ```
/// use persist_topo::plot::{LengthUnit, field_figures};
/// use persist_topo::smlm::{Analysis, Clusterer, Consensus, Pattern, Simulation};
///
/// let analysis = Analysis::new(Clusterer::tomato(40.0, 15.0)).topology(Consensus::new(15.0).replicates(0));
/// let result = analysis.run(Simulation::grid(Pattern::RING, 4, 2)?.run()?.detections)?;
/// let figures = field_figures(&result, LengthUnit::Nanometres, &["3"])?;
/// assert!(figures.iter().any(|figure| figure.stem() == "cluster-3"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If no cluster has one of the names, or the result's public lists have been changed to disagree
/// in length.
pub fn field_figures(
    result: &FieldResult,
    unit: LengthUnit,
    named: &[&str],
) -> Result<Vec<Figure>, Error> {
    check(result)?;
    let (clustering, topology) = (&result.clustering, result.topology.as_ref());
    let clusters = &clustering.clusters;
    let named = try_each(named, |wanted| {
        let found = clusters.find(wanted).map(|id| id.index());
        found.ok_or_else(|| Error::UnknownCluster { name: name(wanted), clusters: clusters.len() })
    })?;
    let scene = &Scene::new(result.detections.coordinates.view(), clusters, unit);
    let density = &density_label(&result.clusterer, unit);

    let mut jobs: Vec<Job> =
        vec![Box::new(|| Ok(vec![field::by_cluster(scene, "clusters", "Detections by cluster")]))];
    if let Some(shapes) = &result.shapes {
        jobs.push(Box::new(|| Ok(vec![hollow::map(scene, shapes)])));
        jobs.push(Box::new(move || {
            let gallery = cluster::Gallery::by_shape(result, shapes).draw(result, unit);
            let figures = [gallery, hollow::radial(&result.shape_profiles, unit)];
            Ok(figures.into_iter().chain(hollow::fits(shapes, unit)).collect())
        }));
    }
    if let Some(values) = &clustering.density {
        jobs.push(Box::new(|| Ok(vec![field::by_density(scene, values, density)])));
    }
    if let Some(diagram) = &clustering.diagram {
        jobs.push(Box::new(|| Ok(vec![modes::figure(diagram, clustering.threshold, density)])));
    }
    let structures: Vec<_> = result.stats.iter().copied().filter(|stats| !stats.fiducial).collect();
    jobs.push(Box::new(move || Ok(vec![field::sizes(&structures, unit)])));
    if let Some(topology) = topology {
        jobs.push(Box::new(|| {
            Ok(shapes::figures(topology, &result.profiles, result.detections.dims(), unit))
        }));
    }
    let gallery = cluster::Gallery::choose(result);
    let typical = gallery.typical();
    jobs.push(Box::new(move || Ok(vec![gallery.draw(result, unit)])));
    for index in distinct(typical.into_iter().chain(named)) {
        jobs.push(Box::new(move || Ok(vec![cluster::close_up(result, index, unit)?])));
    }
    draw_all(&jobs)
}

/// A simulated field's detections, coloured by the structure that each came from.
///
/// ```
/// use persist_topo::smlm::{Pattern, Simulation};
///
/// let field = Simulation::grid(Pattern::RING, 4, 2)?.run()?;
/// assert!(persist_topo::plot::simulated_field_figures(&field)?[0].caption().contains("4 clusters"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If the detections and their truth differ in length.
pub fn simulated_field_figures(field: &Simulated) -> Result<Vec<Figure>, Error> {
    field.detections.validate()?;
    Input::check_shape("labels", field.detections.len(), field.truth.len())?;
    let clusters = Clusters::from(field.truth.clone());
    let scene = Scene::new(field.detections.coordinates.view(), &clusters, LengthUnit::Nanometres);
    Ok(vec![field::by_cluster(&scene, "planted-structures", "Planted structures")])
}

/// A result's fields are public, so they may no longer agree.
fn check(result: &FieldResult) -> Result<(), Input> {
    let (detections, clusters) = (result.detections.len(), &result.clustering.clusters);
    result.detections.validate()?;
    Input::check_shape("labels", detections, clusters.labels().len())?;
    Input::check_shape(
        "densities",
        detections,
        result.clustering.density.as_ref().map_or(detections, Vec::len),
    )?;
    Input::check_shape("cluster measurements", clusters.len(), result.stats.len())?;
    let calls = result.shapes.as_ref().map_or(clusters.len(), |shapes| shapes.calls.len());
    Input::check_shape("shape calls", clusters.len(), calls)?;
    let shapes = result.topology.as_ref().map_or(clusters.len(), |topology| topology.shapes.len());
    Input::check_shape("cluster shapes", clusters.len(), shapes)
}

fn counts_neighbours(tomato: &Tomato) -> bool {
    tomato.radius().is_some_and(|radius| *tomato == Tomato::new(radius))
}

fn density_label(clusterer: &Clusterer, unit: LengthUnit) -> String {
    let radius = unit.length(clusterer.radius().unwrap_or_default());
    let (count, per_area) =
        (format!("Density (detections within {radius})"), unit.label("Voronoi density", -2));
    match clusterer {
        Clusterer::Tomato { tomato, .. } if counts_neighbours(tomato) => count,
        Clusterer::Automatic(_) => "Density (detections, weighted by distance)".into(),
        Clusterer::Dbscan { .. } | Clusterer::Components { .. } => count,
        Clusterer::Tomato { tomato, .. } if *tomato == Tomato::delaunay() => per_area,
        Clusterer::Voronoi { .. } => per_area,
        Clusterer::Ripley { .. } => unit.label("Ripley's L − r", 1),
        _ => "Density (the estimator's unit)".into(),
    }
}

/// Such as "1 hole" or "2 holes, 1 void".
fn describe(configuration: Configuration) -> String {
    let holes = counted(configuration.holes, "hole");
    if configuration.voids == 0 {
        holes
    } else {
        format!("{holes}, {}", counted(configuration.voids, "void"))
    }
}
