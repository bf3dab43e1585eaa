//! The test beyond covariates.

use ndarray::{Array2, Axis};
use persist_topo_core::{AnnotatedData, Column, SpatialData, Table};
use persist_topo_io::SpatialReader;
use persist_topo_kernels::stream;
use persist_topo_svg::{Calls, Error, SpatialAnalysis, SpatialResult};
use rand::RngExt;
use rand_distr::{Gamma, LogNormal, Poisson};

use crate::real_data::path;
use crate::{dense, share_below};

/// Negative binomial counts of these means, with a dispersion of 0.2 for odd genes.
fn counts(shape: (usize, usize), mean: impl Fn(usize, usize) -> f64, seed: u64) -> Array2<f64> {
    let (mut rng, spread) = (stream(seed, 1), Gamma::new(5.0, 0.2).unwrap());
    Array2::from_shape_fn(shape, |(well, gene)| {
        let mean = mean(well, gene) * if gene % 2 == 1 { rng.sample(spread) } else { 1.0 };
        rng.sample(Poisson::new(mean + 1e-12).unwrap())
    })
}

fn beyond(names: &[&str], data: SpatialData, columns: &Table) -> SpatialResult {
    let mut section = AnnotatedData::from(data);
    section.columns = columns.clone();
    SpatialAnalysis::new().covariates(names).run(section).unwrap()
}

fn assert_null(what: &str, calls: Calls) {
    let (called, runs) = (calls.called().len(), [calls]);
    let [five, tenth] = [0.05, 0.001].map(|level| share_below(&runs, level, |_, _| true));
    println!("{what}: {called} calls; {five:.3} of p below 0.05, {tenth:.4} below 0.001");
    assert!(called <= 3 && (0.015..0.07).contains(&five) && tenth <= 0.005, "{what}");
}

/// 1,500 scattered cells, in five layers and of four types that partly follow them.
fn cells() -> (Array2<f64>, Table) {
    let mut rng = stream(1, 0);
    let places = Array2::from_shape_simple_fn((1500, 2), || rng.random::<f64>());
    let rows = || places.rows().into_iter();
    let layers: Vec<_> = rows().map(|p| (5.0 * p[1] * p[1]) as usize).collect();
    let types = rows().map(|p| (2.0 * p[0] + 2.0 * rng.random::<f64>()) as usize);
    let columns = vec![
        ("layer".into(), Column::text(layers)),
        ("type".into(), Column::counts(types)),
        ("height".into(), Column::floats(rows().map(|p| p[1]))),
        ("distance".into(), Column::floats(rows().map(|p| (p[0] - 0.3).hypot(p[1] - 0.4)))),
    ];
    (places, Table::from_columns(columns).unwrap())
}

#[test]
fn genes_that_only_follow_the_covariates_are_calibrated() {
    let ((places, columns), genes) = (cells(), 1500);
    let layers: Vec<usize> =
        columns.text("layer").unwrap().iter().map(|l| l.parse().unwrap()).collect();
    let [types, distances] = ["type", "distance"].map(|name| columns.numbers(name).unwrap());
    let (mut rng, spread) = (stream(2, 0), LogNormal::new(0.0, 0.7).unwrap());
    let folds = Array2::from_shape_simple_fn((genes, 10), || rng.sample::<f64, _>(spread));
    let depths: Vec<f64> =
        layers.iter().map(|&layer| rng.sample(spread) * (1.0 + 0.3 * layer as f64)).collect();
    let term = |name: &str, well: usize, gene: usize| match name {
        // A third of the genes are confined to one layer.
        "layer" if gene.is_multiple_of(3) => f64::from(layers[well] == gene % 5),
        "layer" => folds[[gene, layers[well]]],
        "type" => folds[[gene, 5 + types[well] as usize]],
        "height" => folds[[gene, 0]].powf(2.0 * places[[well, 1]] - 1.0),
        _ => folds[[gene, 9]].powf(3.0 * distances[well] - 1.0),
    };
    for names in [
        &["layer"][..],
        &["distance"],
        &["layer", "type"],
        &["type", "distance"],
        &["height", "distance"],
    ] {
        let mean = |well: usize, gene: usize| {
            let level = [0.02, 0.1, 0.5, 1.0, 2.0, 0.05, 0.2][gene % 7];
            level * depths[well] * names.iter().map(|name| term(name, well, gene)).product::<f64>()
        };
        let data = SpatialData::new(&places, &counts((1500, genes), mean, 3)).unwrap();
        assert!(crate::analyse(data.clone()).called().len() > genes / 4);
        assert_null(&names.join(" and "), beyond(names, data, &columns).calls().clone());
    }
}

#[test]
fn a_covariate_with_one_value_changes_nothing() {
    let (places, _) = cells();
    let mean = |well: usize, gene: usize| 0.5 + (gene % 20) as f64 * 0.02 * places[[well, 0]];
    let data = SpatialData::new(&places, &counts((1500, 15), mean, 4)).unwrap();
    let columns = Table::default().with("all", Column::text(vec!["a"; 1500])).unwrap();
    let adjusted = beyond(&["all"], data.clone(), &columns);
    for (plain, adjusted) in
        crate::analyse(data.clone()).features.iter().zip(&adjusted.calls().features)
    {
        approx::assert_relative_eq!(
            plain.p_value.unwrap().ln(),
            adjusted.p_value.unwrap().ln(),
            epsilon = 0.01,
            max_relative = 0.01
        );
    }
    let analysis = SpatialAnalysis::new().covariates(["all"]);
    assert_eq!(analysis.clone().bin(0.1).check().err(), Some(Error::UnusedCovariates));
    assert!(analysis.run(data).unwrap_err().to_string().contains("no column `all`"));
}

#[test]
fn a_focus_is_found_on_top_of_the_layers() {
    let (places, columns) = cells();
    let layers = columns.text("layer").unwrap();
    let from_focus = |well: usize| (places[[well, 0]] - 0.7).hypot(places[[well, 1]] - 0.2);
    let mean = |well: usize, gene: usize| {
        let level = if gene < 20 && layers[well] == "3" { 10.0 } else { 2.0 };
        level * if gene == 0 && from_focus(well) < 0.1 { 4.0 } else { 1.0 }
    };
    let data = SpatialData::new(&places, &counts((1500, 100), mean, 5)).unwrap();
    let result = beyond(&["layer"], data, &columns);
    assert_eq!(result.called_names(), ["0"]);
    let hotspots = result.inspect(0).unwrap().hotspots;
    assert!(hotspots.len() == 1 && from_focus(hotspots[0].peak) < 0.1);
    // The layer alone would give these genes an effect of about 0.8.
    let effects = result.calls().features[1..20].iter().map(|call| call.effect.unwrap());
    assert!(effects.sum::<f64>() / 19.0 < 0.1);
}

#[test]
#[ignore = "needs PERSIST_TOPO_DATA"]
fn the_layers_of_the_cortex_are_looked_beyond() {
    let reader = SpatialReader::new().columns(["label"]);
    let section = reader.read_annotated(path("benchmarks/genes/real_cortex.h5ad")).unwrap().data;
    let (real, labels) = (dense(&section.data.matrix), section.columns.text("label").unwrap());
    let (depths, genes) = (real.sum_axis(Axis(1)), 1500);
    let mut rates = std::collections::HashMap::new();
    for label in labels {
        rates.entry(label).or_insert_with(|| {
            let rows: Vec<usize> = (0..labels.len()).filter(|&row| labels[row] == *label).collect();
            real.select(Axis(0), &rows).sum_axis(Axis(0)) / depths.select(Axis(0), &rows).sum()
        });
    }
    let rates: Vec<_> = labels.iter().map(|label| &rates[label]).collect();
    let mut by_level: Vec<usize> = (0..real.ncols()).collect();
    let totals = real.sum_axis(Axis(0));
    by_level.sort_by(|&a, &b| totals[b].total_cmp(&totals[a]));
    let (places, all) = (&section.data.coordinates, totals.sum());
    let simulate = |foci: usize, is_layered: bool| {
        let mean = |well: usize, gene: usize| {
            let from_focus = || (&places.row(well) - &places.row(6 * gene)).pow2().sum().sqrt();
            let fold = if gene.is_multiple_of(15) && gene < 15 * foci && from_focus() < 30.0 {
                4.0
            } else {
                1.0
            };
            let flat = totals[by_level[gene]] / all;
            fold * depths[well] * if is_layered { rates[well][by_level[gene]] } else { flat }
        };
        SpatialData::new(places, &counts((labels.len(), genes), mean, 6)).unwrap()
    };
    println!("without covariates: {} calls", crate::analyse(simulate(0, true)).called().len());
    assert_null("layers", beyond(&["label"], simulate(0, true), &section.columns).calls().clone());
    let called = beyond(&["label"], simulate(40, true), &section.columns).calls().called();
    let foci =
        |called: &[usize]| called.iter().filter(|&&gene| gene % 15 == 0 && gene < 600).count();
    // A focus in a layer where its gene is low has fewer counts than on a flat background.
    let (found, findable) = (foci(&called), foci(&crate::analyse(simulate(40, false)).called()));
    println!("{found} of 40 foci, and {} others; {findable} without layers", called.len() - found);
    assert!(found >= 35 && called.len() - found <= 6);

    // Each real gene, shuffled with its well's others within the layers, keeps its real noise.
    let (mut order, mut rng): (Vec<usize>, _) = ((0..labels.len()).collect(), stream(7, 0));
    for row in 0..order.len() {
        let alike: Vec<usize> = (0..=row).filter(|&other| labels[other] == labels[row]).collect();
        order.swap(row, alike[rng.random_range(0..alike.len())]);
    }
    let shuffled = SpatialData::new(places, &real.select(Axis(0), &order)).unwrap();
    assert_null(
        "shuffled within layers",
        beyond(&["label"], shuffled, &section.columns).calls().clone(),
    );
}
