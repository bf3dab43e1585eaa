//! Benchmarks of `tomato`.

mod settings;

use criterion::{Criterion, criterion_group, criterion_main};
use ndarray::Array2;
use persist_topo_benches::fields::{self, RADIUS, THRESHOLD};
use persist_topo_tomato::{Density, Graph, Labels, Tomato};

const SIZES: [usize; 4] = [100, 10_000, 100_000, 1_000_000];

/// Times a fit with each density and graph.
fn fits(c: &mut Criterion, field: &str, points: &Array2<f64>) {
    let (len, dims) = points.dim();
    let with = |density| Tomato::new(RADIUS).density(density);
    let given = Density::Given(points.column(0).mapv(f64::sin).to_vec());
    let path = Graph::Edges((1..len).map(|row| [row - 1, row]).collect());
    let mut variants = vec![
        ("count", Tomato::new(RADIUS)),
        ("ripley", with(Density::Ripley { radius: RADIUS, field: Some(1e8) })),
        ("gaussian", with(Density::Gaussian { bandwidth: RADIUS / 2.0 })),
        ("nearest", Tomato::nearest(10)),
        ("given", with(given).graph(path)),
    ];
    variants.extend((dims == 2).then(|| ("delaunay", Tomato::delaunay())));
    for (name, tomato) in variants {
        let id = format!("tomato {name}/{dims}D {field}");
        c.bench_function(&id, |b| b.iter(|| tomato.fit(points.view()).unwrap()));
    }
}

fn sizes(c: &mut Criterion) {
    for dims in [2, 3] {
        for len in SIZES {
            fits(c, &len.to_string(), &fields::clustered(len, dims, 1));
        }
    }
}

fn awkward_fields(c: &mut Criterion) {
    for dims in [2, 3] {
        for (name, points) in fields::awkward(100_000, dims, 2) {
            fits(c, name, &points);
        }
    }
}

fn wide_searches(c: &mut Criterion) {
    let (flat, deep) = (fields::clustered(100_000, 2, 2), fields::uniform(10_000, 10, 2));
    for (name, tomato, points) in [
        ("count/radius of a tenth of the field", Tomato::new(1000.0), &flat),
        ("count/radius that covers the field", Tomato::new(1e6), &flat),
        ("nearest/100 neighbours", Tomato::nearest(100), &flat),
        ("nearest/1000 neighbours", Tomato::nearest(1000), &fields::clustered(5000, 2, 2)),
        ("nearest/10 dimensions", Tomato::nearest(10), &deep),
    ] {
        c.bench_function(&format!("tomato {name}"), |b| {
            b.iter(|| tomato.fit(points.view()).unwrap());
        });
    }
}

fn after_a_fit(c: &mut Criterion) {
    for len in SIZES {
        let modes = Tomato::new(RADIUS).fit(fields::clustered(len, 3, 1).view()).unwrap();
        let labels = modes.cut(THRESHOLD as f64).unwrap();
        let id = |name: &str| format!("{name}/{len}");
        c.bench_function(&id("cut"), |b| b.iter(|| modes.cut(THRESHOLD as f64).unwrap()));
        c.bench_function(&id("cut to"), |b| b.iter(|| modes.cut_to(len / 100).unwrap()));
        c.bench_function(&id("suggest"), |b| b.iter(|| modes.suggest_threshold()));
        c.bench_function(&id("diagram"), |b| b.iter(|| modes.diagram()));
        c.bench_function(&id("retain"), |b| b.iter(|| labels.retain(|index| index % 2 == 0)));
        c.bench_function(&id("labels"), |b| b.iter(|| labels.iter().copied().collect::<Labels>()));
    }
}

criterion_group! {
    name = benches;
    config = settings::brief();
    targets = sizes, awkward_fields, wide_searches, after_a_fit
}
criterion_main!(benches);
