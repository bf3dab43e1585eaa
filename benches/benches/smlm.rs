//! Benchmarks of `smlm`.

mod settings;

use std::f64::consts::TAU;

use criterion::{Criterion, criterion_group, criterion_main};
use ndarray::Array2;
use persist_topo_benches::fields::{self, RADIUS, THRESHOLD};
use persist_topo_core::{Categories, Detections};
use persist_topo_smlm::{
    Analysis, Clusterer, Clusters, Comparison, Consensus, Field, Filter, Pattern, Radial, Region,
    Score, ShapeTest, Simulation, SizeFilter, Sweep, measure, merge_blinks,
};
use persist_topo_tomato::Labels;

const SIZES: [usize; 4] = [100, 10_000, 100_000, 1_000_000];
const DBSCAN: Clusterer = Clusterer::Dbscan { radius: RADIUS, min_points: THRESHOLD };

fn tomato() -> Clusterer {
    Clusterer::tomato(RADIUS, THRESHOLD as f64)
}

fn time<T>(c: &mut Criterion, step: &str, case: &str, work: impl Fn() -> T) {
    c.bench_function(&format!("{step}/{case}"), |b| b.iter(&work));
}

/// Detections with frames, photons and uncertainties. A frame has 20.
fn detections(points: Array2<f64>) -> Detections {
    let mut detections = Detections::from_coordinates(points).unwrap();
    let rows = 0..detections.len() as u32;
    detections.frame = Some(rows.clone().map(|row| i64::from(row / 20)).collect());
    detections.photons = Some(rows.clone().map(|row| f64::from(row * 37 % 2000)).collect());
    detections.uncertainty = Some(rows.clone().map(|row| f64::from(5 + row % 20)).collect());
    detections
}

/// Times the steps whose cost depends on where the points lie.
fn on_field(c: &mut Criterion, name: &str, points: Array2<f64>) {
    let field = &detections(points);
    let case = &format!("{}D {name}", field.dims());
    let mut clusterers = vec![
        tomato(),
        DBSCAN,
        Clusterer::Ripley { radius: RADIUS, threshold: 30.0, field: Some(1e8) },
        Clusterer::Components { radius: RADIUS },
    ];
    time(c, "automatic", case, || Clusterer::default().run(field).unwrap());
    let voronoi = Clusterer::Voronoi { threshold: 0.004, first_rank: true };
    clusterers.extend((field.dims() == 2).then_some(voronoi));
    for clusterer in clusterers {
        time(c, clusterer.name(), case, || clusterer.run(field).unwrap());
    }
    let [found, truth] = [tomato(), DBSCAN].map(|method| method.run(field).unwrap().clusters);
    time(c, "measure", case, || measure(field, &found).unwrap());
    time(c, "score", case, || Score::of(found.labels(), truth.labels()).unwrap());
    time(c, "merge blinks", case, || merge_blinks(field, 75.0).unwrap());
}

fn sizes_and_awkward_fields(c: &mut Criterion) {
    for dims in [2, 3] {
        for len in SIZES {
            on_field(c, &len.to_string(), fields::clustered(len, dims, 1));
        }
        for (name, points) in fields::awkward(100_000, dims, 2) {
            on_field(c, name, points);
        }
    }
}

fn other_steps(c: &mut Criterion) {
    for len in SIZES {
        let (mut field, case) = (detections(fields::clustered(len, 2, 1)), &len.to_string());
        let photons = Filter::default().min_photons(500.0).max_uncertainty(20.0);
        time(c, "filter", case, || photons.apply(field.clone()).unwrap());
        let half = 0.5 * (len as f64 * 1000.0).sqrt();
        let outline = (0..2000).map(|i| TAU * f64::from(i) / 2000.0).map(|angle| {
            let radius = half * (0.8 + 0.2 * (9.0 * angle).sin());
            [half + radius * angle.cos(), half + radius * angle.sin()]
        });
        let region = Filter::default().region(Region::polygon(outline.collect()).unwrap());
        time(c, "region of 2000 sides", case, || region.apply(field.clone()).unwrap());

        let mut crowded = field.clone();
        crowded.frame = Some((0..len as i64).map(|row| row % 10).collect());
        time(c, "merge blinks in ten frames", case, || merge_blinks(&crowded, 20.0).unwrap());

        // Each molecule is seen in three frames running.
        let thrice: Vec<usize> = (0..len).map(|row| row / 300 * 100 + row % 100).collect();
        let mut blinking = field.select(&thrice);
        blinking.frame = Some((0..len as i64).map(|row| row / 100).collect());
        time(c, "merge blinks in chains", case, || merge_blinks(&blinking, 75.0).unwrap());

        let analysis = Analysis::new(tomato()).topology(Consensus::new(15.0).replicates(0));
        let result = analysis.run(field.clone()).unwrap();
        let (clusters, topology) = (&result.clustering.clusters, result.topology.as_ref().unwrap());
        time(c, "radial", case, || Radial::default().run(&field, clusters, topology).unwrap());
        time(c, "shape test", case, || ShapeTest::new().run(&field, clusters).unwrap());
        time(c, "shares", case, || topology.shares());
        time(c, "tables", case, || result.tables());
        time(c, "size filter", case, || {
            let (mut clusters, mut stats) = (clusters.clone(), result.stats.clone());
            SizeFilter::default().detections(100..=200).apply(&mut clusters, &mut stats).unwrap();
        });

        let truth = clusters.labels();
        let thresholds = [4.0, 6.0, 8.0, 10.0, 12.0];
        let sweep = Sweep::grid(&[RADIUS, 1.5 * RADIUS], &thresholds, Clusterer::tomato);
        time(c, "sweep of ten", case, || sweep.run(&[(&field, Some(truth))]).unwrap());
        let scrambled = (0..len).map(|row| Some(row * row / 7 % (len / 100 + 1))).collect();
        time(c, "score unrelated", case, || Score::of(&scrambled, truth).unwrap());

        let names = (0..=truth.clusters()).map(|number| number.to_string()).collect();
        field.group =
            Some(Categories { names, codes: truth.numbers().map(|n| n as u32).collect() });
        time(c, "groups", case, || Clusterer::Groups.run(&field).unwrap());

        let simulation = Simulation::grid(Pattern::RING, len.div_ceil(154), 2).unwrap();
        time(c, "simulate", case, || simulation.run().unwrap());
    }
}

/// One cluster, of which few points or all are on the hull.
fn hulls(c: &mut Criterion) {
    for len in [100, 10_000, 100_000] {
        let one = Clusters::from(Labels::from_codes(&vec![0; len], 1));
        for dims in [2, 3] {
            let solid = fields::uniform(len, dims, 1);
            let mut shell = &solid - solid.mean().unwrap();
            shell.rows_mut().into_iter().for_each(|mut row| row /= row.dot(&row).sqrt());
            for (name, points) in [("box", solid), ("shell", shell)] {
                let field = Detections::from_coordinates(points).unwrap();
                time(c, "hull", &format!("{dims}D {name} {len}"), || {
                    measure(&field, &one).unwrap()
                });
            }
        }
    }
}

fn comparisons(c: &mut Criterion) {
    let field = detections(fields::clustered(100_000, 2, 1));
    let clusters = Analysis::new(tomato()).run(field).unwrap().clusters_table();
    for (conditions, each) in [(2, 3), (5, 20), (50, 20)] {
        let field = |at: usize| {
            let area = (0..clusters.rows()).map(|row| ((row + 1) * (at + 1) % 1009) as f64);
            let area = persist_topo_core::Column::floats(area);
            Field {
                group: (at / each).to_string(),
                replicate: Some((at % 4).to_string()),
                clusters: clusters.clone().with("area", area).unwrap(),
            }
        };
        let fields: Vec<Field> = (0..conditions * each).map(field).collect();
        time(c, "compare", &format!("{} fields", fields.len()), || {
            let comparison = Comparison::of(&fields).unwrap();
            (comparison.conditions_table(), comparison.tests_table())
        });
    }
}

fn consensus(c: &mut Criterion) {
    for (dims, rings) in [(2, 1), (2, 10), (2, 100), (3, 1), (3, 16)] {
        let field = Simulation::grid(Pattern::RING, rings, dims).unwrap().run().unwrap();
        let clusters = field.truth.into();
        time(c, "consensus", &format!("{dims}D {rings}"), || {
            Consensus::default().run(&field.detections, &clusters).unwrap()
        });
    }
}

criterion_group! {
    name = benches;
    config = settings::brief();
    targets = sizes_and_awkward_fields, other_steps, hulls, comparisons, consensus
}
criterion_main!(benches);
