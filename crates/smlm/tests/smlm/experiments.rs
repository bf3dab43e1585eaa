//! Whole simulated experiments, under automatic settings.

use persist_topo_core::Detections;
use persist_topo_kernels::stream;
use persist_topo_smlm::{
    Analysis, Clusterer, Comparison, Consensus, Error, FieldSample, Pattern, Simulation, Sweep,
};
use rand::RngExt;
use rayon::prelude::*;

/// About `count` structures, each a ring with this chance and otherwise a blob.
fn field(count: usize, rings: f64, seed: u64) -> Detections {
    let mut rng = stream(seed, 7);
    let side = (count as f64 / 0.8).sqrt().ceil() as usize;
    let mut simulation = Simulation::new(&[350.0 * side as f64; 2]).seed(seed);
    for site in 0..side * side {
        let pattern = if rng.random_bool(rings) { Pattern::RING } else { Pattern::GAUSSIAN };
        if rng.random_bool(0.8) {
            simulation = simulation
                .with(pattern, &[site % side, site / side].map(|at| 350.0 * (at as f64 + 0.5)));
        }
    }
    simulation.run().unwrap().detections
}

/// Three fields of each condition, analysed as one batch.
fn experiment(count: usize, rings: [f64; 2], seed: u64) -> Comparison {
    let analysis = Analysis::default().topology(Consensus::default().replicates(0));
    let load = |at: usize| Ok::<_, Error>(field(count, rings[at / 3], 6 * seed + at as u64));
    let results = analysis.batch(0..6, load).zip(["a", "a", "a", "b", "b", "b"]);
    let samples: Vec<_> =
        results.map(|(result, group)| result.unwrap().sample("", group)).collect();
    Comparison::between(&samples).unwrap()
}

#[test]
#[ignore = "slow without optimisation"]
fn like_fields_differ_in_at_most_5_of_100_experiments() {
    let found: Vec<_> =
        (0..100).into_par_iter().map(|seed| experiment(20, [0.5; 2], seed)).collect();
    let differing = found.iter().filter(|one| one.differences(0.05).next().is_some()).count();
    let blinking = found.iter().filter(|one| one.unequal_blinking().is_some()).count();
    println!("{differing} differ, and {blinking} in blinking");
    assert!(differing <= 5 && blinking <= 5, "{differing}, {blinking}");
}

#[test]
#[ignore = "slow without optimisation"]
fn a_planted_change_in_the_share_of_rings_is_found() {
    let is_found = |&seed: &u64| {
        let comparison = experiment(50, [0.8, 0.3], seed);
        comparison.differences(0.05).any(|(measure, ..)| measure.name == "ring_share")
    };
    let found = (100..120).into_par_iter().filter(is_found).count();
    println!("found in {found} of 20");
    assert!(found >= 16, "{found}");
}

fn sample(analysis: &Analysis, detections: Detections, group: &str) -> FieldSample {
    analysis.run(detections).unwrap().sample(group, group)
}

#[test]
fn fields_with_settings_of_their_own_are_refused() {
    let given = |prominence| Analysis::new(Clusterer::tomato(40.0, prominence));
    for (analyses, parameter) in [
        ([given(15.0), given(16.0)], "prominence is 15"),
        ([(); 2].map(|()| Analysis::default()), "radius"),
    ] {
        let samples =
            [0, 1].map(|at| sample(&analyses[at], field(4, 1.0, at as u64), ["a", "b"][at]));
        let error = Comparison::between(&samples).unwrap_err();
        assert!(
            matches!(error, Error::Unlike(_)) && error.to_string().contains(parameter),
            "{error}"
        );
    }
}

#[test]
fn pairs_take_out_what_their_fields_share() {
    let analysis = Analysis::new(Clusterer::tomato(50.0, 20.0));
    let counts = [(4, "a"), (12, "a"), (25, "a"), (7, "b"), (16, "b"), (30, "b")];
    let samples = counts.map(|(count, group)| {
        let rings = Simulation::grid(Pattern::RING, count, 2).unwrap().seed(count as u64);
        sample(&analysis, rings.run().unwrap().detections, group)
    });
    let test = |samples: &[FieldSample]| {
        Comparison::between(samples).unwrap().measure("clusters").unwrap().pairs[0].test.unwrap()
    };
    assert!(test(&samples).p_value > 0.6);
    let paired: Vec<_> = samples
        .iter()
        .zip(["1", "2", "3"].repeat(2))
        .map(|(s, pair)| s.clone().block(pair))
        .collect();
    // The differences are -3, -4 and -5.
    let t = 4.0 * 3f64.sqrt();
    assert!((test(&paired).statistic + t).abs() < 1e-9 && test(&paired).freedom == 2);
    assert!((test(&paired).p_value - (1.0 - t / (2.0 + t * t).sqrt())).abs() < 1e-9);
    assert!(Comparison::between(&[paired[0].clone(), samples[3].clone()]).is_err());
}

#[test]
fn densities_shares_and_profiles_are_those_planted() {
    let analysis =
        Analysis::new(Clusterer::tomato(50.0, 20.0)).topology(Consensus::default().replicates(0));
    let rings =
        |seed| Simulation::grid(Pattern::RING, 25, 2).unwrap().seed(seed).run().unwrap().detections;
    let samples =
        [(1, "a"), (2, "a"), (3, "b")].map(|(seed, group)| sample(&analysis, rings(seed), group));
    let found = Comparison::between(&samples).unwrap();
    for (name, planted) in [
        ("clusters_per_um2", 1.0 / 0.09),
        ("clustered_share", 94.0),
        ("ring_share", 100.0),
        ("ring_radius", 61.0),
    ] {
        let mean = found.measure(name).unwrap().conditions[0].summary.unwrap().mean;
        assert!((mean / planted - 1.0).abs() < 0.06, "{name}: {mean}");
    }
    assert_eq!(found.replicates_table().rows(), 3 * (found.measures.len() + 1));
    let profile = &found.pooled[0].profiles[0];
    let peak =
        (0..40).max_by(|&a, &b| profile.share[a].mean.total_cmp(&profile.share[b].mean)).unwrap();
    assert!(profile.kind == "ring" && ((peak as f64 + 0.5) * profile.bin_width - 61.0).abs() < 6.0);
    assert!((profile.share.iter().map(|bin| bin.mean).sum::<f64>() - 1.0).abs() < 0.01);
}

#[test]
fn conditions_that_differ_in_blinking_are_named() {
    let analysis = Analysis::new(Clusterer::tomato(50.0, 20.0));
    let samples = |dim_rate: f64| {
        let rates = [
            (0.7, "bright"),
            (0.7, "bright"),
            (0.7, "bright"),
            (dim_rate, "dim"),
            (dim_rate, "dim"),
            (dim_rate, "dim"),
        ];
        let of = |(seed, (rate, group))| {
            let rings =
                Simulation::grid(Pattern::RING, 16, 2).unwrap().labels_per_molecule(3.5 / rate);
            sample(
                &analysis,
                rings.detection_rate(rate).seed(seed).run().unwrap().detections,
                group,
            )
        };
        Comparison::between(&(0..).zip(rates).map(of).collect::<Vec<_>>()).unwrap()
    };
    assert!(samples(0.7).unequal_blinking().is_none());
    let found = samples(0.2);
    let [high, low] =
        found.unequal_blinking().unwrap().map(|one| (&*one.group, one.summary.unwrap().mean));
    // A label that is seen at all is seen 1 + the detection rate times.
    assert!(
        high.0 == "bright" && (high.1 - 1.7).abs() < 0.1 && (low.1 - 1.2).abs() < 0.1,
        "{high:?} {low:?}"
    );
}

#[test]
fn a_sweep_recommends_a_setting_without_a_truth() {
    let fields =
        [1, 2].map(|seed| Simulation::grid(Pattern::RING, 9, 2).unwrap().seed(seed).run().unwrap());
    let sweep = Sweep::grid(&[10.0, 45.0, 400.0], &[1.0, 15.0], Clusterer::tomato);
    let result = sweep.run(&fields.each_ref().map(|field| (&field.detections, None))).unwrap();
    let best = result.recommended().unwrap();
    assert_eq!(
        (best.clusterer.radius(), best.clusterer.threshold(), best.clusters),
        (Some(45.0), Some(15.0), 9.0)
    );
}
