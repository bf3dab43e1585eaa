//! Benchmarks of scoring, calling, modules, cohorts and simulation.

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use persist_topo_benches::sections;
use persist_topo_core::LatticeKind::Hexagonal;
use persist_topo_svg::{
    Cohort, Coss, Cutoff, Method, ModuleFinder, Pattern, Sample, Section, TissueSimulation,
};

fn scoring(c: &mut Criterion) {
    let mut group = c.benchmark_group("coss");
    group.sample_size(10);
    for (wells, genes) in [(400, 5_000), (4_000, 5_000), (40_000, 200)] {
        let lattice = sections::square(Hexagonal, wells);
        let counts = sections::counts(lattice.wells(), sections::transcriptome(genes, 0.05), 1);
        let section = Section::new(lattice, &counts).unwrap();
        let plain = Coss::new().p_values(false);
        group.throughput(Throughput::Elements((wells * genes) as u64));
        let mut time = |name: &str, coss: Coss| {
            group.bench_function(BenchmarkId::new(name, wells), |b| {
                b.iter(|| coss.score(&section, &counts).unwrap().call(Cutoff::default()).unwrap());
            });
        };
        time("scores", plain.clone());
        time("paper", Coss::new().method(Method::Paper));
        if genes >= 5_000 {
            time("with p-values", Coss::new());
            time("package", Coss::new().method(Method::Package));
        }

        let one = sections::counts(section.totals().by_well().len(), [0.2], 2);
        group.throughput(Throughput::Elements(wells as u64));
        group.bench_function(BenchmarkId::new("one feature", wells), |b| {
            b.iter(|| plain.score(&section, &one).unwrap())
        });
        group.bench_function(BenchmarkId::new("inspect", wells), |b| {
            b.iter(|| plain.inspect(&section, &one, 0).unwrap())
        });
    }
}

fn downstream(c: &mut Criterion) {
    let mut group = c.benchmark_group("svg");
    group.sample_size(10);
    let lattice = sections::square(Hexagonal, 3_000);
    for genes in [30, 300, 3_000] {
        let simulation = TissueSimulation::on(lattice.clone()).plant(Pattern::Focus, genes);
        group.bench_function(BenchmarkId::new("simulate", genes), |b| {
            b.iter(|| simulation.run().unwrap())
        });

        let data = simulation.run().unwrap().data;
        let section = Section::new(lattice.clone(), &data.matrix).unwrap();
        let (tissue, all): (_, Vec<_>) = (section.tissue(Method::default()), (0..genes).collect());
        group.bench_function(BenchmarkId::new("modules", genes), |b| {
            b.iter(|| ModuleFinder::new().find(tissue, &data.matrix, &all).unwrap());
        });

        let calls = Coss::new()
            .p_values(false)
            .score(&section, &data.matrix)
            .unwrap()
            .call(Cutoff::top(genes));
        let table = calls.unwrap().to_table(&data.feature_names, &data.feature_ids).unwrap();
        let sample = |i: usize| {
            Sample::new(&i.to_string(), ["a", "b"][i % 2], 3_000 + i, 1.0, &table).unwrap()
        };
        let samples: Vec<_> = (0..20).map(sample).collect();
        group.bench_function(BenchmarkId::new("compare 20 samples", genes), |b| {
            b.iter(|| Cohort::new().compare(&samples).unwrap());
        });
    }
}

criterion_group!(benches, scoring, downstream);
criterion_main!(benches);
