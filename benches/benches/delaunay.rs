//! The Delaunay triangulation against spade's, beside the two whole runs that use it.
//!
//! With spade, a run would take at least its own time, less ours, plus spade's.

#![expect(missing_docs, reason = "criterion_group! makes a public function")]

mod settings;

use std::convert::Infallible;

use criterion::{Criterion, criterion_group, criterion_main};
use persist_topo_benches::fields;
use persist_topo_kernels::delaunay::Mesh;
use persist_topo_kernels::kd_tree::KdTree;
use persist_topo_rips::Rips;
use persist_topo_tomato::Tomato;
use spade::{DelaunayTriangulation, Point2, Triangulation};

fn triangulations(c: &mut Criterion) {
    for len in [300, 100_000, 1_000_000] {
        let points = fields::clustered(len, 2, 1);
        // Both runs build a tree in any case, so both triangulations get its order.
        let sorted = KdTree::new(len, |row| [points[[row, 0]], points[[row, 1]]]).points;
        let mut group = c.benchmark_group(format!("delaunay/{len}"));
        group
            .bench_function("ours", |b| b.iter(|| Mesh::new(&sorted, |_| Ok::<_, Infallible>(()))));
        group.bench_function("spade", |b| {
            let vertices = || sorted.iter().copied().map(Point2::from).collect();
            b.iter(|| DelaunayTriangulation::<Point2<f64>>::bulk_load(vertices()).unwrap());
        });
        group.bench_function("planar Rips", |b| b.iter(|| Rips::new(1).compute(&points).unwrap()));
        group.bench_function("ToMATo", |b| b.iter(|| Tomato::delaunay().fit(&points).unwrap()));
    }
}

criterion_group! {
    name = benches;
    config = settings::brief();
    targets = triangulations
}
criterion_main!(benches);
