//! Both workflows through the library alone.

use std::ops::ControlFlow;

use persist_topo::ndarray::Array2;
use persist_topo::prelude::*;
use persist_topo::smlm::{self, Comparison, Field, Filter, Region, Simulation, Sweep};
use persist_topo::svg::{self, Cohort, Pattern, SpatialResult, TissueSimulation};
use persist_topo::tomato::Density;
use persist_topo::topo_core::Progress;

fn tissue(seed: u64) -> SpatialData {
    let simulation = TissueSimulation::new(14, 14).seed(seed).folds(8.0, 8.0);
    simulation.plant(Pattern::Focus, 2).plant(Pattern::Noise, 58).run().unwrap().data
}

fn rings(count: usize, seed: u64) -> Detections {
    Simulation::grid(smlm::Pattern::RING, count, 2).unwrap().seed(seed).run().unwrap().detections
}

/// NaN is a missing value, and equal to itself in this form.
#[cfg(feature = "io")]
fn text(value: impl std::fmt::Debug) -> String {
    format!("{value:?}")
}

#[test]
fn every_form_of_matrix_gives_the_same_section() {
    let coordinates = Array2::from_shape_fn((12, 2), |(well, axis)| [well % 4, well / 4][axis]);
    let dense = Array2::from_shape_fn((12, 5), |(well, gene)| (well * gene % 3) as f32);
    let (mut starts, mut indices, mut values) = (vec![0_i32], Vec::new(), Vec::new());
    for row in dense.rows() {
        // SciPy does not promise sorted indices.
        for (gene, &value) in row.iter().enumerate().rev().filter(|(_, value)| **value > 0.0) {
            indices.push(gene as i32);
            values.push(value);
        }
        starts.push(indices.len() as i32);
    }
    let expected = SpatialData::new(&coordinates, &dense).unwrap();
    assert_eq!(expected.matrix.feature(1).1, [1.0, 2.0].repeat(4));
    let rows = SparseMatrix::from_csr(5, &starts, &indices, &values).unwrap();
    assert_eq!(SpatialData::new(&coordinates, rows).unwrap(), expected);
    let by_gene = dense.t().as_standard_layout().into_owned();
    assert_eq!(SpatialData::new(&coordinates, &by_gene.t()).unwrap(), expected);

    let refusal = |starts: &[i32], indices: &[i32]| {
        SparseMatrix::from_csr(5, starts, indices, &[1.0]).unwrap_err().to_string()
    };
    assert!(refusal(&[0, 1], &[-1]).contains("feature index is -1"));
    assert!(refusal(&[0, 1], &[5]).contains("feature 5 is out of range"));
    assert!(refusal(&[0, 2], &[0]).contains("expected 2, found 1"));
    assert!(refusal(&[], &[0]).contains("first start"));
    assert!(SpatialData::new(&coordinates, &by_gene).is_err());
    assert!(expected.with_feature_names(["too few"]).is_err());
}

/// Genes that only follow a depth that rises threefold across the section.
fn depth_only(genes: usize) -> (Array2<usize>, Array2<f64>) {
    let depths = (0..400).map(|well| 1.0 + f64::from(well % 20) / 10.0).collect();
    let simulation =
        TissueSimulation::new(20, 20).depths(depths).means(0.5, 5.0).plant(Pattern::Noise, genes);
    let (matrix, mut counts) = (simulation.run().unwrap().data.matrix, Array2::zeros((400, genes)));
    for gene in 0..genes {
        let (wells, values) = matrix.feature(gene);
        wells.iter().zip(values).for_each(|(&well, &value)| counts[[well as usize, gene]] = value);
    }
    (Array2::from_shape_fn((400, 2), |(well, axis)| [well % 20, well / 20][axis]), counts)
}

fn calls_among(coordinates: &Array2<usize>, values: &Array2<f64>) -> usize {
    SpatialAnalysis::new()
        .run(SpatialData::new(coordinates, values).unwrap())
        .unwrap()
        .called_names()
        .len()
}

#[test]
fn depth_is_no_pattern_in_small_panels_or_rounded_logarithms() {
    for genes in [8, 19] {
        let (coordinates, counts) = depth_only(genes);
        assert!(calls_among(&coordinates, &counts) <= 1, "{genes}");
    }
    let (coordinates, mut values) = depth_only(300);
    for mut well in values.rows_mut() {
        let total = well.sum();
        well.mapv_inplace(|count| (100.0 * (1e4 * count / total).ln_1p()).round() / 100.0);
    }
    assert!(calls_among(&coordinates, &values) <= 2);
}

#[test]
fn cells_on_a_grid_are_told_from_overlaid_sections() {
    let (coordinates, counts) = depth_only(30);
    let cells = Array2::from_shape_fn((400, 2), |(cell, axis)| {
        (cell * cell * 2_654_435_761 + cell) >> (9 + 7 * axis) & 15
    });
    assert!(calls_among(&cells, &counts) <= 1);
    let overlaid = SpatialData::new(&coordinates.mapv(|at| at % 10), &counts).unwrap();
    assert!(SpatialAnalysis::new().run(overlaid).is_err());
}

#[test]
fn sections_on_different_scales_are_not_compared() {
    let run = |analysis: SpatialAnalysis, seed| analysis.run(tissue(seed)).unwrap();
    let first = run(SpatialAnalysis::new(), 1);
    let compare = |other: &SpatialResult| {
        Cohort::new()
            .quantity(svg::Quantity::Coss)
            .compare(&[first.sample("a", "one"), other.sample("b", "two")])
    };
    for (analysis, parameter) in [
        (SpatialAnalysis::new().mass(0.2), "mass is 0.1 for `a` but 0.2 for `b`"),
        (SpatialAnalysis::new().norm(f64::INFINITY), "norm"),
        (SpatialAnalysis::new().method(Method::Paper), "method"),
        (SpatialAnalysis::new().normalise(Normalise::None), "normalisation"),
    ] {
        let error = compare(&run(analysis, 2)).unwrap_err();
        assert!(matches!(error, svg::Error::Unlike(_)) && error.to_string().contains(parameter));
    }
    assert_eq!(compare(&run(SpatialAnalysis::new(), 2)).unwrap().unlike, [""; 0]);
    let lenient = run(SpatialAnalysis::new().cutoff(Cutoff::default().fdr(0.2)), 2);
    assert_eq!(compare(&lenient).unwrap().unlike, ["fdr is 0.05 for `a` but 0.2 for `b`"]);
}

#[cfg(feature = "io")]
#[test]
fn a_comparison_of_sections_reads_back_from_json() {
    let sample = |(seed, group)| {
        SpatialAnalysis::new().run(tissue(seed)).unwrap().sample(&format!("s{seed}"), group)
    };
    let samples = [(1, "a"), (2, "a"), (3, "b"), (4, "b")].map(sample);
    let both = (
        Cohort::new().least_wells(5).compare(&samples).unwrap(),
        svg::CombinedSections::new(&samples).unwrap(),
    );
    assert!(!both.0.features.is_empty());
    assert!(both == serde_json::from_str(&serde_json::to_string(&both).unwrap()).unwrap());
}

#[test]
fn fields_compare_alike_as_results_and_as_tables() {
    let analysis =
        Analysis::new(Clusterer::tomato(40.0, 15.0)).topology(Consensus::default().replicates(10));
    let results =
        [(4, 1), (5, 2), (2, 3), (3, 4)].map(|(n, seed)| analysis.run(rings(n, seed)).unwrap());
    let groups = || results.iter().zip(["a", "a", "b", "b"]);
    let samples: Vec<_> = groups().map(|(result, group)| result.sample("", group)).collect();
    let tables: Vec<_> = groups()
        .map(|(result, group)| Field {
            group: group.into(),
            replicate: None,
            clusters: result.clusters_table(),
        })
        .collect();
    let found = Comparison::between(&samples).unwrap();
    assert_eq!(found.measure("clusters").unwrap().conditions[1].values, [2.0, 3.0]);
    // A table has no area and no noise, and so gives fewer measures.
    let from_tables = Comparison::of(&tables).unwrap().measures;
    assert_eq!(from_tables.len() + 2, found.measures.len());
    let numbers = |one: &smlm::Measure| {
        (one.conditions.iter().map(|c| c.values.clone()).collect::<Vec<_>>(), one.pairs[0].test)
    };
    assert!(
        from_tables.iter().all(|one| numbers(one) == numbers(found.measure(&one.name).unwrap()))
    );
}

#[test]
fn ripleys_statistic_is_relative_to_the_region() {
    let region = Region::rectangle([-1e3, -1e3], [4e3, 4e3]).unwrap();
    let methods = |field| {
        let tomato = Tomato::new(40.0).density(Density::Ripley { radius: 40.0, field });
        [
            Clusterer::Ripley { radius: 40.0, threshold: 500.0, field },
            Clusterer::Tomato { tomato, cut: smlm::Cut::Prominence(300.0) },
        ]
    };
    for (open, stated) in methods(None).into_iter().zip(methods(Some(25e6))) {
        let within = Analysis::new(open.clone()).filter(Filter::default().region(region.clone()));
        let expected = stated.run(&rings(4, 1)).unwrap();
        assert_eq!(within.run(rings(4, 1)).unwrap().clustering, expected);
        assert_ne!(open.run(&rings(4, 1)).unwrap().density, expected.density);
        let swept = within.sweep(Sweep::new([open]), [(rings(4, 1), None)]).unwrap();
        assert_eq!(swept.trials[0].clusterer, stated);
    }
}

#[test]
fn both_workflows_can_be_cancelled() {
    let stop = || Progress::new(|_, _| ControlFlow::Break(()));
    let is_cancelled = |error: persist_topo::Error| error.is_cancelled();
    assert!(is_cancelled(
        SpatialAnalysis::new().progress(stop()).run(tissue(1)).unwrap_err().into()
    ));
    assert!(!is_cancelled(SpatialAnalysis::new().mass(2.0).run(tissue(1)).unwrap_err().into()));
    for clusterer in [
        Clusterer::tomato(40.0, 15.0),
        Clusterer::Dbscan { radius: 40.0, min_points: 5 },
        Clusterer::Voronoi { threshold: 1e-3, first_rank: false },
    ] {
        let error = Analysis::new(clusterer).progress(stop()).run(rings(4, 1)).err();
        assert!(error.is_some_and(|error| is_cancelled(error.into())));
    }
}

#[cfg(feature = "io")]
#[test]
fn saved_results_compare_as_those_in_memory() {
    use persist_topo::results::StoredRun;

    let folder = tempfile::tempdir().unwrap();
    let store = |name: &str, save: &dyn Fn(&std::path::Path)| {
        save(&folder.path().join(name));
        StoredRun::open(folder.path().join(name)).unwrap()
    };
    let analysis = SpatialAnalysis::new().norm(f64::INFINITY);
    let [a, b] = [1, 2].map(|seed| analysis.run(tissue(seed)).unwrap());
    let stored = store("a", &|path| drop(a.save(path).unwrap()));
    let compare =
        |first| Cohort::new().least_wells(5).compare(&[first, b.sample("b", "two")]).unwrap();
    let found = compare(stored.section("a", "one").unwrap());
    assert!(found == compare(a.sample("a", "one")) && found.features.len() >= 2);
    assert!(found.unlike.is_empty() && stored.field("a", "one").is_err());
    let other = SpatialAnalysis::new().run(tissue(3)).unwrap().sample("c", "two");
    assert!(
        Cohort::new()
            .quantity(svg::Quantity::Coss)
            .compare(&[stored.section("a", "one").unwrap(), other])
            .is_err()
    );

    let analysis =
        Analysis::new(Clusterer::tomato(40.0, 15.0)).topology(Consensus::default().replicates(5));
    let [c, d] = [1, 2].map(|seed| analysis.run(rings(3, seed)).unwrap());
    let stored = store("c", &|path| drop(c.save(path).unwrap()));
    let compare = |first| text(Comparison::between(&[first, d.sample("d", "two")]).unwrap());
    assert_eq!(compare(stored.field("c", "one").unwrap()), compare(c.sample("c", "one")));
}
