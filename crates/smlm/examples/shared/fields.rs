//! The fields on which automatic clustering is judged, for its benchmark and its tests.

use std::error::Error;
use std::fs::File;
use std::path::Path;

use flate2::read::GzDecoder;
use ndarray::Array2;
use persist_topo_core::Detections;
use persist_topo_kernels::Stream;
use persist_topo_smlm::{Pattern, Simulation};
use persist_topo_tomato::Labels;
use rand::RngExt;
use rand_distr::StandardNormal;

pub(crate) fn detections<const D: usize>(points: &[[f64; D]]) -> Detections {
    Detections::from_coordinates(Array2::from(points.to_vec())).unwrap()
}

pub(crate) fn uniform<const D: usize>(
    len: usize,
    sides: [f64; D],
    rng: &mut Stream,
) -> Vec<[f64; D]> {
    (0..len).map(|_| sides.map(|side| side * rng.random::<f64>())).collect()
}

/// About `len` points in the disc that touches the sides of a square.
pub(crate) fn disc(len: usize, side: f64, rng: &mut Stream) -> Vec<[f64; 2]> {
    let mut points = uniform(len * 14 / 11, [side; 2], rng);
    points.retain(|[x, y]| (2.0 * x - side).hypot(2.0 * y - side) < side);
    points
}

pub(crate) fn blob<const D: usize>(
    len: usize,
    centre: [f64; D],
    sd: f64,
    rng: &mut Stream,
) -> Vec<[f64; D]> {
    (0..len).map(|_| centre.map(|v| v + sd * rng.sample::<f64, _>(StandardNormal))).collect()
}

/// Each molecule seen a geometric number of times.
pub(crate) fn blinking<const D: usize>(
    molecules: Vec<[f64; D]>,
    mean: f64,
    rng: &mut Stream,
) -> Vec<[f64; D]> {
    let blinks = |molecule| {
        let count = (1..).find(|_| rng.random_bool(mean.recip())).unwrap();
        blob(count, molecule, 12.0, rng)
    };
    molecules.into_iter().flat_map(blinks).collect()
}

/// Fields that have no clusters, with their names.
pub(crate) fn noise(rng: &mut Stream) -> Vec<(&'static str, Detections)> {
    let simulation = Simulation::grid(Pattern::UNIFORM, 25, 2).unwrap().seed(rng.random());
    let mut gradient = uniform(8000, [3000.0; 2], rng);
    gradient.retain(|[x, _]| rng.random_bool(0.1 + 0.0003 * x));
    vec![
        ("square", detections(&uniform(10_000, [3000.0; 2], rng))),
        ("disc", detections(&disc(5000, 3000.0, rng))),
        ("cube", detections(&uniform(5000, [2000.0; 3], rng))),
        ("section", detections(&uniform(5000, [4000.0, 4000.0, 200.0], rng))),
        ("gradient", detections(&gradient)),
        ("cell", detections(&[disc(5000, 2500.0, rng), uniform(300, [6000.0; 2], rng)].concat())),
        ("doubled", detections(&uniform(2000, [3000.0; 2], rng).repeat(2))),
        ("blinking", detections(&blinking(uniform(1000, [2500.0; 2], rng), 4.0, rng))),
        ("long blinking", detections(&blinking(disc(500, 3000.0, rng), 12.0, rng))),
        (
            "3D blinking",
            detections(&blinking(uniform(1000, [2000.0, 2000.0, 600.0], rng), 4.0, rng)),
        ),
        ("crowded blinking", detections(&blinking(uniform(1500, [2000.0; 2], rng), 2.0, rng))),
        ("simulated", simulation.run().unwrap().detections),
    ]
}

/// Small fields of molecules that blink, in which the blinking is hard to measure.
pub(crate) fn scant_noise(rng: &mut Stream) -> Vec<(&'static str, Detections)> {
    let kinds = [
        ("600 molecules, 1.5 blinks", 600, 2000.0, 1.5),
        ("160 crowded molecules, 2 blinks", 160, 600.0, 2.0),
        ("100 molecules, 4 blinks", 100, 1000.0, 4.0),
        ("400 molecules, 4 blinks", 400, 2000.0, 4.0),
        ("120 molecules, 25 blinks", 120, 2000.0, 25.0),
    ];
    let field = |(name, molecules, side, mean)| {
        (name, detections(&blinking(uniform(molecules, [side; 2], rng), mean, rng)))
    };
    kinds.into_iter().map(field).collect()
}

/// The fields in a folder of gzipped tables of x, y and the true cluster, in order of their names.
pub(crate) fn with_truth(folder: &Path) -> Result<Vec<(Detections, Labels)>, Box<dyn Error>> {
    let mut paths =
        folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    paths.sort();
    let read = |path| {
        let mut reader = csv::Reader::from_reader(GzDecoder::new(File::open(path)?));
        let rows: Vec<(f64, f64, u64)> = reader.deserialize().collect::<Result<_, _>>()?;
        let points: Vec<_> = rows.iter().map(|&(x, y, _)| [x, y]).collect();
        Ok((detections(&points), rows.iter().map(|row| (row.2 > 0).then_some(row.2)).collect()))
    };
    paths.iter().map(read).collect()
}
