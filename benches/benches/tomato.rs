//! Benchmarks of `tomato`.

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use persist_topo_benches::fields::{self, RADIUS, THRESHOLD};
use persist_topo_tomato::{Density, Tomato};

fn sizes(c: &mut Criterion) {
    let mut group = c.benchmark_group("tomato");
    group.sample_size(10);
    for len in [100, 10_000, 100_000, 1_000_000] {
        group.throughput(Throughput::Elements(len as u64));
        for dims in [2, 3] {
            let points = fields::clustered(len, dims, 1);
            let fit = || Tomato::new(RADIUS).fit(points.view()).unwrap();
            group.bench_function(BenchmarkId::new(format!("fit {dims}D"), len), |b| b.iter(fit));
            group.bench_function(BenchmarkId::new(format!("cut {dims}D"), len), |b| {
                let modes = fit();
                b.iter(|| modes.cut(THRESHOLD as f64).unwrap());
            });
        }
    }
}

fn awkward_fields(c: &mut Criterion) {
    let mut group = c.benchmark_group("tomato on 200000");
    group.sample_size(10);
    let usual = fields::clustered(200_000, 2, 2);
    let cases = [
        ("uniform", fields::uniform(200_000, 2, 2), RADIUS),
        ("uneven", fields::uneven(200_000, 2, 2), RADIUS),
        ("outlier", fields::with_outlier(&usual), RADIUS),
        ("tight fiducial", fields::with_fiducial(&usual, 0.01, 2), RADIUS),
        ("wide fiducial", fields::with_fiducial(&usual, 10.0, 2), RADIUS),
        ("radius of a tenth of the field", usual.clone(), 1400.0),
        ("radius that covers the field", usual, 1e6),
    ];
    for (name, points, radius) in cases {
        group.bench_function(name, |b| b.iter(|| Tomato::new(radius).fit(points.view()).unwrap()));
    }
}

fn variants(c: &mut Criterion) {
    let mut group = c.benchmark_group("tomato variants");
    group.sample_size(10);
    let variants = [
        ("ripley", Tomato::new(RADIUS).density(Density::Ripley { radius: RADIUS, field: None })),
        ("gaussian", Tomato::new(RADIUS).density(Density::Gaussian { bandwidth: RADIUS / 2.0 })),
        ("nearest", Tomato::nearest(10)),
        ("delaunay", Tomato::delaunay()),
    ];
    for len in [10_000, 200_000] {
        let points = fields::clustered(len, 2, 3);
        for (name, tomato) in &variants {
            let id = BenchmarkId::new(*name, len);
            group.bench_function(id, |b| b.iter(|| tomato.fit(points.view()).unwrap()));
        }
    }
}

criterion_group!(benches, sizes, awkward_fields, variants);
criterion_main!(benches);
