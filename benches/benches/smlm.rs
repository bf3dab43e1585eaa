//! Benchmarks of `smlm`.

use criterion::{BenchmarkId, Criterion, criterion_group, criterion_main};
use persist_topo_benches::fields::{self, RADIUS, THRESHOLD};
use persist_topo_core::Detections;
use persist_topo_smlm::{Clusterer, Consensus, Pattern, Score, Simulation, measure, merge_blinks};

fn steps(c: &mut Criterion) {
    let mut group = c.benchmark_group("smlm");
    group.sample_size(10);
    let tomato = Clusterer::tomato(RADIUS, THRESHOLD as f64);
    let dbscan = Clusterer::Dbscan { radius: RADIUS, min_points: THRESHOLD };
    let others = [
        Clusterer::Ripley { radius: RADIUS, threshold: 30.0, field: None },
        Clusterer::Voronoi { threshold: 0.004, first_rank: true },
        Clusterer::Components { radius: RADIUS },
    ];
    for len in [1000, 100_000, 1_000_000] {
        let id = |name: &str| BenchmarkId::new(name, len);
        let [mut flat, solid] = [2, 3]
            .map(|dims| Detections::from_coordinates(fields::clustered(len, dims, 1)).unwrap());
        for clusterer in others.iter().chain([&tomato, &dbscan]) {
            group
                .bench_function(id(clusterer.name()), |b| b.iter(|| clusterer.run(&flat).unwrap()));
        }
        for (name, detections) in [("measure 2D", &flat), ("measure 3D", &solid)] {
            group.bench_function(id(name), |b| {
                let clusters = tomato.run(detections).unwrap().clusters;
                b.iter(|| measure(detections, &clusters).unwrap());
            });
        }
        group.bench_function(id("score"), |b| {
            let [found, truth] = [&tomato, &dbscan].map(|c| c.run(&flat).unwrap().clusters);
            b.iter(|| Score::of(found.labels(), truth.labels()).unwrap());
        });
        flat.frame = Some((0..len as i64).map(|row| row / 100).collect());
        group.bench_function(id("merge blinks"), |b| b.iter(|| merge_blinks(&flat, 75.0).unwrap()));
        let simulation = Simulation::grid(Pattern::RING, len / 154, 2).unwrap();
        group.bench_function(id("simulate"), |b| b.iter(|| simulation.run().unwrap()));
    }
}

fn consensus(c: &mut Criterion) {
    let mut group = c.benchmark_group("consensus");
    group.sample_size(10);
    for (dims, rings) in [(2, 1), (2, 100), (3, 1), (3, 16)] {
        let field = Simulation::grid(Pattern::RING, rings, dims).unwrap().run().unwrap();
        let clusters = field.truth.into();
        group.bench_function(BenchmarkId::new(format!("{dims}D"), rings), |b| {
            b.iter(|| Consensus::default().run(&field.detections, &clusters).unwrap());
        });
    }
}

criterion_group!(benches, steps, consensus);
criterion_main!(benches);
