//! The jobs, each through the public API.

use std::fs::File;
use std::io::Read;

use ndarray::{Array2, Array3, Axis};
use persist_topo_benches::{clouds, fields, sections};
use persist_topo_core::{Detections, Features, SpatialData};
use persist_topo_io::{LocalisationReader, SpatialReader};
use persist_topo_rips::{Rips, Space};
use persist_topo_smlm::{Basis, Clusterer, Consensus, measure};
use persist_topo_svg::{Method, SpatialAnalysis};

use crate::{Measured, Result, best_of, best_of_after_peak};

pub(crate) fn run(job: &[&str]) -> Result<Measured> {
    match *job {
        ["generate", kind, count, points, dims] => {
            generate(kind, count.parse()?, points.parse()?, dims.parse()?)
        }
        ["rips", file, points, dims, max_dim, cap] => rips(
            &stack(file, points.parse()?, dims.parse()?)?,
            Rips::new(max_dim.parse()?).max_scale(cap.parse()?),
        ),
        ["cluster", method, file, points, dims] => {
            let points = stack(file, points.parse()?, dims.parse()?)?.remove_axis(Axis(0));
            cluster(method, &Detections::from_coordinates(points)?)
        }
        ["consensus", path, dims] => consensus(path, dims.parse()?),
        ["coss", variant, path] => coss(variant, &SpatialReader::new().read(path)?.data),
        ["coss", variant, "visium-hd", wells, genes] => coss(variant, &bins(wells, genes)?),
        ["visium-hd", wells, genes] => Ok((0.0, sections::flattened(&bins(wells, genes)?, false))),
        ["slide", wells, genes, share] => {
            slide(sections::visium_hd(wells.parse()?, genes.parse()?, share.parse()?))
        }
        ["workflow", name, path, samples] => crate::workflows::run(name, path, samples.parse()?),
        ["read-section", path] => {
            let (seconds, matrix) = best_of(|| Ok(SpatialReader::new().read(path)?.data.matrix))?;
            Ok((seconds, vec![(0..matrix.features()).flat_map(|f| matrix.feature(f).1).sum()]))
        }
        ["read-localisations", path] => {
            let (seconds, detections) = best_of(|| Ok(LocalisationReader::new().read(path)?.data))?;
            Ok((seconds, vec![detections.coordinates.sum()]))
        }
        _ => Err(format!("unknown job {job:?}").into()),
    }
}

fn bins(wells: &str, genes: &str) -> Result<SpatialData> {
    Ok(sections::visium_hd(wells.parse()?, genes.parse()?, 0.02))
}

fn generate(kind: &str, count: u64, points: usize, dims: usize) -> Result<Measured> {
    let cloud = |seed| match kind {
        "ring" => Ok(clouds::ring(points, dims, seed)),
        "sphere" => Ok(clouds::sphere(points, seed)),
        "circle" => Ok(clouds::circle(points)),
        "uniform" => Ok(clouds::uniform(points, dims, seed)),
        "gaussian" => Ok(clouds::bead(points, dims, seed)),
        "field" => Ok(fields::clustered(points, dims, seed)),
        _ => Err(format!("unknown cloud {kind}")),
    };
    let all: Vec<Array2<f64>> =
        (100..100 + count).map(cloud).collect::<std::result::Result<_, _>>()?;
    Ok((0.0, all.iter().flatten().copied().collect()))
}

/// Clouds of one shape. A square one is a distance matrix.
fn stack(file: &str, points: usize, dims: usize) -> Result<Array3<f64>> {
    // In blocks, so that the process never holds the input twice.
    let (mut file, mut block) = (File::open(file)?, Vec::new());
    let mut values = Vec::with_capacity(file.metadata()?.len() as usize / 8);
    while file.by_ref().take(1 << 16).read_to_end(&mut block)? > 0 {
        values.extend(block.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes)));
        block.clear();
    }
    Ok(Array3::from_shape_vec((values.len() / (points * dims), points, dims), values)?)
}

/// The time for one cloud, and the first cloud's total persistence in each dimension.
fn rips(clouds: &Array3<f64>, rips: Rips) -> Result<Measured> {
    let compute = |cloud: ndarray::ArrayView2<f64>| {
        rips.compute(if cloud.is_square() { Space::matrix(cloud) } else { Space::points(cloud) })
    };
    let (seconds, barcodes) = best_of(|| {
        Ok(clouds.outer_iter().map(compute).collect::<std::result::Result<Vec<_>, _>>()?)
    })?;
    let total =
        |dim| barcodes[0].in_dim(dim).map(|bar| bar.persistence()).filter(|p| p.is_finite()).sum();
    Ok((seconds / barcodes.len() as f64, (0..3).map(total).collect()))
}

fn cluster(method: &str, detections: &Detections) -> Result<Measured> {
    let clusterer = match method {
        "dbscan" => Clusterer::Dbscan { radius: fields::RADIUS, min_points: fields::THRESHOLD },
        "automatic" => Clusterer::default(),
        _ => Clusterer::tomato(fields::RADIUS, fields::THRESHOLD as f64),
    };
    let work = || Ok(clusterer.run(detections)?.clusters);
    let (seconds, clusters) = if method == "tomato-and-measure" {
        // Once, since the allocator would keep the pages of a small run for the next but not of a large one.
        let started = std::time::Instant::now();
        let clusters = work()?;
        measure(detections, &clusters)?;
        (started.elapsed().as_secs_f64(), clusters)
    } else {
        best_of_after_peak(work)?
    };
    Ok((seconds, clusters.labels().numbers().map(|number| number as f64).collect()))
}

/// The time for the full diagrams and 100 replicates, and each full diagram's holes and voids.
fn consensus(path: &str, dims: usize) -> Result<Measured> {
    let detections = LocalisationReader::new().group_by("particle").dims(dims).read(path)?.data;
    let clusters = Clusterer::Groups.run(&detections)?.clusters;
    let (seconds, topology) = best_of(|| Ok(Consensus::new(15.0).run(&detections, &clusters)?))?;
    let counts = topology
        .configurations(Basis::Full)
        .flatten()
        .flat_map(|c| [c.holes as f64, c.voids as f64]);
    Ok((seconds, counts.collect()))
}

/// From the coordinates and the matrix to the calls and modules. The answer is the scores.
fn coss(variant: &str, data: &SpatialData) -> Result<Measured> {
    let analysis = match variant {
        "default" => SpatialAnalysis::new(),
        "scores" => SpatialAnalysis::new().p_values(false),
        "package" => SpatialAnalysis::new().method(Method::Package),
        _ => return Err(format!("unknown variant {variant}").into()),
    };
    // The analysis takes its input, so each run's copy is made outside the time.
    let mut seconds = f64::INFINITY;
    let (_, scores) = best_of(|| {
        let (copy, started) = (data.clone(), std::time::Instant::now());
        let result = analysis.run(copy)?;
        seconds = seconds.min(started.elapsed().as_secs_f64());
        Ok(result.calls().features.iter().map(|feature| feature.scores.score).collect())
    })?;
    Ok((seconds, scores))
}

/// One default analysis, with no copy of the input. The answer is the number of values above 0.
fn slide(data: SpatialData) -> Result<Measured> {
    let (non_zeros, started) = (data.matrix.non_zeros(), std::time::Instant::now());
    let _result = SpatialAnalysis::new().run(data)?;
    Ok((started.elapsed().as_secs_f64(), vec![non_zeros as f64]))
}
