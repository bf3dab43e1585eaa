//! Benchmarks of fitting, binning and smoothing.

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use persist_topo_benches::{clouds, sections};
use persist_topo_core::LatticeKind::{Hexagonal, Square};
use persist_topo_core::{FeatureColumn, Features};
use persist_topo_lattice::{Bins, Dtm, Lattice};

const SIZES: [usize; 3] = [400, 4_000, 40_000];

fn fitting_and_binning(c: &mut Criterion) {
    let mut group = c.benchmark_group("lattice");
    for wells in SIZES.map(|size| 4 * size) {
        group.throughput(Throughput::Elements(wells as u64));
        let centres = sections::square(Hexagonal, wells).centres();
        let jittered = &centres + clouds::uniform(centres.nrows(), 2, 1) * 0.2;
        group.bench_function(BenchmarkId::new("fit", wells), |b| {
            b.iter(|| Lattice::fit(jittered.view()).unwrap())
        });

        let beads = clouds::uniform(wells, 2, 2) * (wells as f64).sqrt();
        let counts = sections::counts(wells, sections::transcriptome(200, 0.02), 3);
        group.bench_function(BenchmarkId::new("bin 200 genes", wells), |b| {
            b.iter(|| Bins::new(beads.view(), Hexagonal, 3.0).unwrap().sum(&counts).unwrap());
        });
    }
}

fn smoothing(c: &mut Criterion) {
    let mut group = c.benchmark_group("smooth");
    let mut time = |name: &str, lattice: &Lattice, share: f64, mass: f64| {
        // Many features in turn, or the processor would learn one feature's branches.
        let counts = sections::counts(lattice.wells(), [share; 64], 1);
        let mut features = (0..64).filter(|&f| !counts.feature(f).0.is_empty()).cycle();
        let mut smoother = Dtm::new(lattice, mass).unwrap().expecting(usize::MAX).smoother();
        let mut column = FeatureColumn::default();
        group.throughput(Throughput::Elements(lattice.wells() as u64));
        group.bench_function(BenchmarkId::new(name, lattice.wells()), |b| {
            b.iter(|| {
                counts.read_feature(features.next().unwrap(), &mut column);
                smoother.smooth(&column).unwrap().valleys()
            });
        });
    };
    for wells in SIZES {
        let (block, side) = (sections::square(Hexagonal, wells), wells.isqrt());
        time("dense", &block, 0.9, 0.1);
        time("very sparse", &block, 0.002, 0.1);
        time("mass 0.01", &block, 0.3, 0.01);
        time("mass 0.5", &block, 0.3, 0.5);
        time("squares", &sections::square(Square, wells), 0.3, 0.1);
        let thin = Lattice::rectangle(Hexagonal, 8, wells / 8, |_, _| true);
        time("thin", &thin.unwrap(), 0.3, 0.1);
        let slanted =
            Lattice::rectangle(Square, wells / 12, wells / 12, |c, r| (r..r + 12).contains(&c));
        time("thin and slanted", &slanted.unwrap(), 0.3, 0.1);
        let fragments =
            Lattice::rectangle(Hexagonal, 3 * side, 3 * side, |c, r| c % 15 < 5 && r % 15 < 5);
        time("fragments", &fragments.unwrap(), 0.3, 0.1);
        let mut far = block.centres();
        far.row_mut(0).assign(&ndarray::array![1e6, 0.0]);
        time("far outlier", &Lattice::fit(far.view()).unwrap(), 0.3, 0.1);
    }
}

criterion_group!(benches, fitting_and_binning, smoothing);
criterion_main!(benches);
