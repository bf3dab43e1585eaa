//! Benchmarks of the text readers and the writers, on seeded files.

use std::fs::File;
use std::hint::black_box;
use std::io::{BufWriter, Write, sink};
use std::path::Path;

use criterion::{BenchmarkId, Criterion, Throughput};
use ndarray::Array2;
use persist_topo_core::{Column, SparseMatrix, SpatialData, Table};
use persist_topo_io::{LocalisationReader, SpatialReader, read_csv, write_csv, write_wide_table};
use persist_topo_kernels::stream;
use rand::RngExt;

const FEATURES: usize = 2_000;

/// Lengths are rounded to `decimals`, as exporters round them.
fn localisation_table(rows: usize, decimals: i32) -> Table {
    let mut random = stream(1, 0);
    let mut table =
        Table::default().with("frame", Column::counts((0..rows).map(|row| row / 50))).unwrap();
    for (name, most) in [("x", 4e4), ("y", 4e4), ("sigma", 200.0), ("uncertainty", 20.0)] {
        let scale = 10_f64.powi(decimals);
        let values = (0..rows).map(|_| (random.random::<f64>() * most * scale).round() / scale);
        table = table.with(name, Column::floats(values)).unwrap();
    }
    table
}

fn section(wells: usize, density: f64) -> SpatialData {
    let mut random = stream(2, 0);
    let mut matrix = SparseMatrix::new(wells).unwrap();
    for _ in 0..FEATURES {
        let count = |well| {
            random.random_bool(density).then(|| (well, f64::from(random.random_range(1..20))))
        };
        matrix.push_feature((0..wells).filter_map(count)).unwrap();
    }
    let names: Vec<_> = (0..FEATURES).map(|feature| format!("gene{feature}")).collect();
    SpatialData {
        coordinates: Array2::from_shape_fn((wells, 2), |(well, axis)| {
            [well % 100, well / 100][axis] as f64
        }),
        sites: None,
        well_names: (0..wells).map(|well| format!("well{well}")).collect(),
        feature_ids: names.clone(),
        feature_names: names,
        matrix,
    }
}

fn write_mtx_folder(data: &SpatialData, folder: &Path) -> std::io::Result<()> {
    std::fs::write(folder.join("features.tsv"), data.feature_ids.join("\n"))?;
    std::fs::write(folder.join("barcodes.tsv"), data.well_names.join("\n"))?;
    let mut positions = BufWriter::new(File::create(folder.join("positions.csv"))?);
    for (name, point) in data.well_names.iter().zip(data.coordinates.rows()) {
        writeln!(positions, "{name},{},{}", point[0], point[1])?;
    }
    let mut entries = Vec::new();
    for feature in 0..FEATURES {
        let (wells, values) = data.matrix.feature(feature);
        entries
            .extend(wells.iter().zip(values).map(|(well, value)| (well + 1, feature + 1, value)));
    }
    entries.sort_by_key(|&(well, ..)| well);
    let mut matrix = BufWriter::new(File::create(folder.join("matrix.mtx"))?);
    writeln!(matrix, "%%MatrixMarket matrix coordinate integer general")?;
    writeln!(matrix, "{FEATURES} {} {}", data.well_names.len(), entries.len())?;
    entries
        .iter()
        .try_for_each(|(well, feature, value)| writeln!(matrix, "{feature} {well} {value}"))
}

fn tables(criterion: &mut Criterion) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("table.csv");
    let mut group = criterion.benchmark_group("table");
    group.sample_size(10);
    for (rows, decimals) in [(10, 3), (10_000, 3), (1_000_000, 3), (1_000_000, 12)] {
        let table = localisation_table(rows, decimals);
        write_csv(&table, File::create(&path).unwrap()).unwrap();
        let id = |name| BenchmarkId::new(name, format!("{rows} rows, {decimals} decimals"));
        group.throughput(Throughput::Elements(rows as u64));
        group.bench_function(id("read localisations"), |b| {
            b.iter(|| LocalisationReader::new().read(&path).unwrap())
        });
        group.bench_function(id("read result"), |b| b.iter(|| read_csv(&path, &[]).unwrap()));
        group.bench_function(id("write"), |b| {
            b.iter(|| write_csv(black_box(&table), sink()).unwrap())
        });
    }
}

fn sections(criterion: &mut Criterion) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("wide.csv");
    let mut group = criterion.benchmark_group("section");
    group.sample_size(10);
    for (wells, density) in [(10, 0.1), (3_000, 0.01), (3_000, 0.5), (30_000, 0.05)] {
        let data = section(wells, density);
        write_wide_table(&data, File::create(&path).unwrap()).unwrap();
        write_mtx_folder(&data, folder.path()).unwrap();
        let id = |name| BenchmarkId::new(name, format!("{wells} wells, density {density}"));
        let reader = SpatialReader::new();
        group.throughput(Throughput::Elements((wells * FEATURES) as u64));
        group.bench_function(id("read wide"), |b| b.iter(|| reader.read(&path).unwrap()));
        group.bench_function(id("read mtx"), |b| b.iter(|| reader.read(folder.path()).unwrap()));
        group.bench_function(id("write wide"), |b| {
            b.iter(|| write_wide_table(black_box(&data), sink()).unwrap())
        });
    }
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    tables(&mut criterion);
    sections(&mut criterion);
    criterion.final_summary();
}
