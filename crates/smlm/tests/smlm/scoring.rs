use approx::assert_relative_eq;
use persist_topo_core::MeanSd;
use persist_topo_smlm::{Clusterer, Cut, Pattern, Scenario, Score, Simulation, Sweep};
use persist_topo_tomato::Tomato;
use proptest::prelude::*;

use crate::{labels, seeded};

/// The most detections that any one-to-one matching of clusters from `real` on gets right.
fn best_matching(table: &[[usize; 7]; 7], real: usize, taken: u8) -> usize {
    if real == 7 {
        return 0;
    }
    let free = (1..7).filter(|found| taken >> found & 1 == 0);
    let with =
        |found: usize| table[real][found] + best_matching(table, real + 1, taken | 1 << found);
    free.map(with).max().unwrap()
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn the_matching_is_the_best_there_is(
        pairs in prop::collection::vec((0..7usize, 0..7usize, 1..9usize), 1..40),
    ) {
        let mut table = [[0; 7]; 7];
        pairs.iter().for_each(|&(real, found, count)| table[real][found] += count);
        let each = || pairs.iter().flat_map(|&(real, found, count)| vec![(real, found); count]);
        let score = Score::of(&labels(each().map(|p| p.1)), &labels(each().map(|p| p.0))).unwrap();
        let percent = |count: usize| 100.0 * count as f64 / each().count() as f64;
        assert_eq!(score.correct, percent(table[0][0] + best_matching(&table, 1, 0)));
        assert_eq!(score.false_positive, percent(table[0][1..].iter().sum()));
        assert_eq!(score.false_negative, percent(table[1..].iter().map(|row| row[0]).sum()));
    }
}

#[test]
fn the_adjusted_rand_index_is_scikit_learns() {
    let (a, b) = (labels([0, 0, 1, 1, 1, 2, 2, 3, 3, 3]), labels([0, 1, 1, 1, 2, 2, 2, 2, 0, 3]));
    assert_relative_eq!(Score::of(&a, &b).unwrap().adjusted_rand, 0.03076923076923077);
    for same in [a, labels([1, 1]), labels([1]), labels([])] {
        assert_eq!(Score::of(&same, &same).unwrap().adjusted_rand, 1.0);
    }
}

#[test]
fn a_sweep_gives_what_single_runs_give() {
    let field = Scenario::MixedClose.simulation(2).unwrap().run().unwrap();
    let cut = |cut| Clusterer::Tomato { tomato: Tomato::new(19.0), cut };
    let methods = [
        cut(Cut::Prominence(6.0)),
        cut(Cut::Clusters(2)),
        cut(Cut::Gap),
        Clusterer::Dbscan { radius: 19.0, min_points: 30 },
        Clusterer::Components { radius: 19.0 },
        Clusterer::Ripley { radius: 15.0, threshold: 10.0, field: None },
        Clusterer::Voronoi { threshold: 0.02, first_rank: false },
        Clusterer::Voronoi { threshold: 0.02, first_rank: true },
    ];
    let result =
        Sweep::new(methods.clone()).run(&[(&field.detections, Some(&field.truth))]).unwrap();
    for (method, trial) in methods.iter().zip(&result.trials) {
        let clusters = method.run(&field.detections).unwrap().clusters;
        assert_eq!(trial.score, Score::of(clusters.labels(), &field.truth).ok());
    }
    assert_eq!(result.best().unwrap().clusterer.name(), "tomato");
    assert_eq!(result.to_table().numbers("clusters").unwrap()[1], 2.0);
}

#[test]
fn the_simulator_has_the_stated_distributions() {
    let point = Pattern::Gaussian { molecules: 10_000, sd: 0.0 };
    let simulation = Simulation::new(&[2000.0; 3]).with(point, &[1000.0; 3]);
    let field = simulation.run().unwrap();
    assert_eq!(field, simulation.run().unwrap());
    let real: Vec<usize> = (0..field.truth.len()).filter(|&at| field.truth[at].is_some()).collect();
    assert_relative_eq!(real.len() as f64, 35_000.0, max_relative = 0.02);
    assert_relative_eq!(field.truth.len() as f64, 1.1 * real.len() as f64, epsilon = 0.5);
    let precision = field.detections.uncertainty.as_ref().unwrap();
    let logs = MeanSd::of(precision.iter().map(|p| p.ln())).unwrap();
    let error = |&at: &usize| (field.detections.coordinates[[at, 2]] - 1000.0) / precision[at];
    let errors = MeanSd::of(real.iter().map(error)).unwrap();
    let found = [logs.mean, logs.sd.unwrap(), errors.mean, errors.sd.unwrap()];
    assert_relative_eq!(found[..], [2.8, 0.28, 0.0, 1.0][..], epsilon = 0.015);
}

#[test]
fn a_field_of_several_blocks_repeats_none_and_ignores_the_threads() {
    let simulation = Simulation::new(&[1e6; 2])
        .with(Pattern::Uniform { molecules: 30_000 }, &[0.0; 2])
        .labels_per_molecule(10.0);
    let [field, other] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| simulation.run().unwrap())
    });
    assert!(field == other);
    assert_relative_eq!(
        field.molecule.iter().flatten().count() as f64,
        210_000.0,
        max_relative = 0.01
    );
    let mut xs = field.detections.coordinates.column(0).to_vec();
    xs.sort_by(f64::total_cmp);
    assert!(xs.is_sorted_by(|a, b| a < b));
}

#[test]
fn the_simulator_refuses_what_it_cannot_make() {
    let message = |simulation: Simulation| simulation.run().unwrap_err().to_string();
    let with =
        |molecules| Simulation::new(&[9.0; 2]).with(Pattern::Uniform { molecules }, &[0.0; 2]);
    assert!(message(with(usize::MAX)).contains("molecules"));
    assert!(message(with(9).false_rate(1e30)).contains("expected detections"));
    assert!(message(with(9).detection_rate(f64::NAN)).contains("detection rate"));
    assert!(with(0).run().unwrap().detections.is_empty());
}
