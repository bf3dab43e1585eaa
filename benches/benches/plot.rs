//! Benchmarks of `plot`: a whole report, from results to HTML.

use criterion::{BenchmarkId, Criterion, criterion_group, criterion_main};
use persist_topo_core::{Column, Table};
use persist_topo_lattice::Lattice;
use persist_topo_plot::{
    CossRun, LengthUnit, Order, Report, coss_figures, field_figures, rips_complex,
};
use persist_topo_smlm::{Analysis, Clusterer, Simulation};
use persist_topo_svg::{Coss, Cutoff, Pattern, Section, TissueSimulation};

fn tissue(criterion: &mut Criterion) {
    for side in [20, 55, 360] {
        let simulation =
            TissueSimulation::new(side, side).plant(Pattern::Foci, 6).plant(Pattern::Layer, 6);
        let data = simulation.seed(1).run().unwrap().data;
        let (coss, values) = (&Coss::new().p_values(false), &data.matrix);
        let section =
            &Section::new(Lattice::fit(data.coordinates.view()).unwrap(), values).unwrap();
        let calls = &coss.score(section, values).unwrap().call(Cutoff::top(12)).unwrap();

        let run =
            CossRun { coss, section, values, names: &data.feature_names, calls, modules: None };
        criterion.bench_function(&format!("tissue report/{}", side * side), |bencher| {
            bencher.iter(|| {
                Report::new("tissue").figures(&coss_figures(&run, &[]).unwrap()).to_html()
            });
        });
    }
}

fn rings(count: usize) -> persist_topo_core::Detections {
    Simulation::grid(persist_topo_smlm::Pattern::RING, count, 2)
        .unwrap()
        .seed(1)
        .run()
        .unwrap()
        .detections
}

fn field(criterion: &mut Criterion) {
    let clusterer = Clusterer::tomato(40.0, 15.0);
    for count in [4, 400, 6500] {
        let result = Analysis::new(clusterer.clone()).run(rings(count)).unwrap();
        let figures = || field_figures(&result, LengthUnit::Nanometres, &[]).unwrap();
        criterion.bench_function(&format!("field report/{}", result.detections.len()), |bencher| {
            bencher.iter(|| Report::new("field").figures(&figures()).to_html());
        });
    }
    let ring = rings(1).coordinates;
    criterion.bench_function("rips complex", |bencher| {
        bencher.iter(|| rips_complex(ring.view(), None, LengthUnit::Nanometres).unwrap());
    });
}

fn table(criterion: &mut Criterion) {
    for rows in [200, 20_000, 200_000] {
        let mut table = Table::default().with("name", Column::text(0..rows)).unwrap();
        for column in 1..12 {
            let values = (0..rows).map(|row| (20.0 * f64::from(row * column).sin()).exp());
            table = table.with(column.to_string(), Column::floats(values)).unwrap();
        }
        criterion.bench_with_input(BenchmarkId::new("table", rows), &table, |bencher, table| {
            bencher.iter(|| {
                Report::new("table").table_by("all", table, "1", Order::Descending).to_html()
            });
        });
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10);
    targets = tissue, field, table
}
criterion_main!(benches);
