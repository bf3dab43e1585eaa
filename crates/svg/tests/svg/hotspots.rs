//! What the default workflow says of a pattern: its scale, effect and hotspots, on any wells.

use ndarray::{Array1, Array2, Axis};
use persist_topo_core::{Features, SpatialData};
use persist_topo_kernels::stream;
use persist_topo_svg::{Cutoff, Error, Method, Multiscale, Normalise, SpatialAnalysis};
use rand::RngExt;
use rand_distr::{Distribution, Gamma, Poisson};

type Mean<'a> = &'a dyn Fn(f64, f64) -> f64;

fn grid(side: usize) -> Array2<f64> {
    Array2::from_shape_fn((side * side, 2), |(well, axis)| [well % side, well / side][axis] as f64)
}

fn cells(count: usize, side: f64) -> Array2<f64> {
    let mut rng = stream(5, 0);
    Array2::from_shape_fn((count, 2), |_| side * rng.random::<f64>())
}

/// Overdispersed counts with these means, then 30 genes of noise.
fn section(points: &Array2<f64>, means: &[Mean]) -> SpatialData {
    let (mut rng, spread) = (stream(1, 0), Gamma::new(10.0, 0.1).unwrap());
    let counts = Array2::from_shape_fn((points.nrows(), means.len() + 30), |(well, gene)| {
        let mean = means.get(gene).map_or(1.0, |mean| mean(points[[well, 0]], points[[well, 1]]));
        Poisson::new(mean * spread.sample(&mut rng)).unwrap().sample(&mut rng)
    });
    SpatialData::new(points, &counts).unwrap()
}

fn discs(centres: &[[f64; 2]], radius: f64, fold: f64) -> impl Fn(f64, f64) -> f64 {
    move |x, y| {
        if centres.iter().any(|c| (x - c[0]).hypot(y - c[1]) <= radius) { fold } else { 1.0 }
    }
}

const SIX: [[f64; 2]; 6] =
    [[8.0, 9.0], [25.0, 7.0], [42.0, 12.0], [10.0, 36.0], [26.0, 27.0], [40.0, 41.0]];

#[test]
fn six_foci_give_six_hotspots_a_band_one_and_noise_none() {
    let band = |x: f64, y: f64| if (x - 0.4 * y - 15.0).abs() < 1.5 { 6.0 } else { 1.0 };
    for points in [grid(50), cells(4000, 50.0)] {
        let data = section(&points, &[&discs(&SIX, 1.5, 10.0), &discs(&SIX, 4.0, 4.0), &band]);
        let result = SpatialAnalysis::new().cutoff(Cutoff::default().fdr(0.001)).run(data).unwrap();
        let genes = &result.calls().features;
        let hotspots: Vec<usize> = genes.iter().map(|gene| gene.hotspots.unwrap()).collect();
        assert_eq!((&hotspots[..3], &hotspots[3..]), (&[6, 6, 1][..], &[0; 30][..]));
        assert!(
            genes[0].scale < genes[1].scale && genes.iter().all(|gene| !gene.possible_artefact)
        );

        let is_in = |mean: Mean, well: usize| mean(points[[well, 0]], points[[well, 1]]) > 1.0;
        let foci = result.inspect(1).unwrap();
        assert!(foci.hotspots.iter().all(|hotspot| is_in(&discs(&SIX, 4.0, 4.0), hotspot.peak)));
        let core = &result.inspect(2).unwrap().hotspots[0].core;
        let inside = core.iter().filter(|&&well| is_in(&band, well)).count() as f64;
        let planted = (0..points.nrows()).filter(|&well| is_in(&band, well)).count() as f64;
        assert!(
            inside > 0.8 * planted && inside > 0.6 * core.len() as f64,
            "{inside} {planted} {}",
            core.len()
        );
        assert!(result.inspect(3).unwrap().hotspots.is_empty());
    }
}

#[test]
fn only_a_call_that_rests_on_one_small_blob_is_a_possible_artefact() {
    let blob = discs(&SIX[4..5], 2.5, 8.0);
    let layer_and_blob = |x, y| blob(x, y) + if x < 10.0 { 2.0 } else { 0.0 };
    let data = section(&grid(50), &[&blob, &discs(&SIX[4..5], 9.0, 8.0), &layer_and_blob]);
    let result = SpatialAnalysis::new().run(data).unwrap();
    let verdicts =
        result.calls().features[..3].iter().map(|gene| (gene.svg, gene.possible_artefact));
    assert_eq!(verdicts.collect::<Vec<_>>(), [(true, true), (true, false), (true, false)]);
}

#[test]
fn straight_bands_one_well_thick_are_called_and_are_no_artefacts() {
    let (sin, cos) = 0.4f64.sin_cos();
    for (side, high) in [(10, 12.0), (20, 8.0)] {
        let (wells, mut rng) = (grid(side), stream(1, 0));
        // Ten genes each along a row, a column and the two diagonals, then noise.
        let counts = Array2::from_shape_fn((side * side, 400), |(well, gene)| {
            let (x, y) = (well % side, well / side);
            let bands = [y == 3, x == 6, x == y, x + y + 1 == side];
            let mean = if bands.get(gene / 10) == Some(&true) { high } else { 2.0 };
            Poisson::new(mean).unwrap().sample(&mut rng)
        });
        let turned = wells.dot(&ndarray::array![[cos, sin], [-sin, cos]]);
        let jittered = turned.mapv(|v| v + rng.random_range(-0.05..0.05));
        for points in [wells, jittered] {
            let tests = Multiscale::new().run(&points, &counts).unwrap();
            let (bands, noise) = tests.split_at(40);
            assert!(
                bands.iter().all(|test| test.q_value <= 0.05 && !test.possible_artefact),
                "{side}: {bands:?}"
            );
            assert!(noise.iter().filter(|test| test.q_value <= 0.05).count() <= 6);
        }
    }
}

#[test]
fn the_effect_is_the_relative_spread_at_any_level() {
    let halves = |level: f64| move |x: f64, _| if x < 30.0 { 0.5 * level } else { 1.5 * level };
    let data = section(&grid(60), &[&halves(0.5), &halves(20.0)]);
    let tests = Multiscale::new().run(&data.coordinates, &data.matrix).unwrap();
    assert!(tests[..2].iter().all(|test| (test.effect - 0.5).abs() < 0.06), "{:?}", &tests[..2]);
    assert!(tests[2..].iter().all(|test| test.effect < 0.2));
}

#[test]
fn overdispersion_is_not_a_single_well() {
    let tail = [14, 7, 5, 4, 3, 3, 2, 2, 2, 2, 1, 1, 1, 1, 1, 1];
    let counts = Array2::from_shape_fn((256, 2), |(well, gene)| match (well, gene) {
        (0, 1) => 60,
        (_, 1) => u8::from(well % 16 == 1),
        _ => {
            if well % 16 == 0 {
                tail[well / 16]
            } else {
                0
            }
        }
    });
    let tests = Multiscale::new().run(&grid(16), &counts).unwrap();
    assert_eq!([tests[0].single_well, tests[1].single_well], [Some(false), Some(true)]);
}

#[test]
fn cells_in_far_cores_need_no_bins_and_keep_their_rows() {
    let mut points = cells(1800, 30.0);
    points
        .rows_mut()
        .into_iter()
        .enumerate()
        .for_each(|(cell, mut point)| point[0] += 1e5 * (cell % 3) as f64);
    let first = points.row(0).to_owned();
    points.row_mut(3).assign(&first);
    let core = |x: f64, _| if x < 100.0 { 4.0 } else { 1.0 };
    let result = SpatialAnalysis::new().run(section(&points, &[&core, &core])).unwrap();
    assert!(
        result.is_pooled() && result.lattice().is_none() && result.tissue().wells().len() < 600
    );
    assert_eq!(result.modules().modules[0].features, [0, 1]);
    let (pattern, detail) = (&result.modules().modules[0].pattern, result.inspect(0).unwrap());
    assert_eq!(
        (pattern.len(), detail.smoothed.len(), result.wells_table().rows()),
        (1800, 1800, 1800)
    );
    assert!((0..1800).filter(|&cell| (pattern[cell] > 0.0) != (cell % 3 == 0)).count() < 18);
    assert!(detail.hotspots[0].wells.iter().all(|cell| cell % 3 == 0));
    assert!(
        result.calls().features[..2].iter().all(|gene| gene.coss_rank <= 2 && gene.above_elbow)
    );
}

#[test]
fn coss_is_that_of_standardised_until_the_lattice_is_large() {
    let run = |side, method| {
        let data = section(&grid(side), &[&discs(&SIX, 4.0, 4.0)]);
        SpatialAnalysis::new().method(method).run(data).unwrap()
    };
    let (default, standardised) = (run(50, Method::Multiscale), run(50, Method::Standardised));
    for (a, b) in default.calls().features.iter().zip(&standardised.calls().features) {
        assert_eq!(
            (a.scores.coss, a.scores.coss_score, a.coss_rank),
            (b.scores.coss, b.scores.score, b.rank)
        );
        assert_eq!((a.p_value, a.above_elbow), (b.p_value, b.above_elbow));
    }
    let large = run(124, Method::Multiscale);
    assert_eq!((large.tissue().wells().len(), large.wells().len()), (62 * 62, 124 * 124));
    assert_eq!(large.inspect(0).unwrap().hotspots.len(), 6);
}

#[test]
fn cutoffs_narrow_the_significant_features() {
    let folds = [6.0, 4.0, 3.0, 2.5].map(|fold| discs(&SIX, 4.0, fold));
    let data = section(&grid(50), &[&folds[0], &folds[1], &folds[2], &folds[3]]);
    let run = |cutoff: Cutoff| {
        SpatialAnalysis::new().cutoff(cutoff.fdr(0.001)).run(data.clone()).unwrap().calls().clone()
    };
    let all = run(Cutoff::default());
    assert_eq!((all.called(), all.rule.to_string()), (vec![0, 1, 2, 3], "q at most 0.001".into()));
    assert_eq!(
        (run(Cutoff::top(2)).called(), run(Cutoff::top(20)).called()),
        (vec![0, 1], all.called())
    );
    assert_eq!(run(Cutoff::score(all.features[2].scores.score)).called(), [0, 1, 2]);
    assert_eq!(run(Cutoff::elbow(1.0 / all.elbow.unwrap() as f64)).called().len(), 1);
}

#[test]
fn a_repeated_site_is_kept_or_summed_but_a_second_sample_is_refused() {
    let with_repeats = |repeats: usize| {
        let rows: Vec<usize> = (0..144).chain(0..repeats).collect();
        SpatialData::new(&grid(12).select(Axis(0), &rows), &Array1::<f64>::ones(rows.len()))
            .unwrap()
    };
    assert_eq!(SpatialAnalysis::new().run(with_repeats(1)).unwrap().data().matrix.wells(), 145);
    let binned = SpatialAnalysis::new().bin(2.0).normalise(Normalise::None);
    assert_eq!(
        binned.run(with_repeats(1)).unwrap().data().matrix.feature(0).1.iter().sum::<f64>(),
        145.0
    );
    for analysis in [SpatialAnalysis::new(), binned] {
        assert!(matches!(analysis.run(with_repeats(100)), Err(Error::Wells { .. })));
    }
}

#[cfg(feature = "serde")]
#[test]
fn results_survive_json() {
    fn round_trip<T: serde::Serialize + serde::de::DeserializeOwned + PartialEq>(value: &T) {
        assert!(
            serde_json::from_str::<T>(&serde_json::to_string(value).unwrap()).unwrap() == *value
        );
    }
    let data = section(&grid(20), &[&discs(&SIX, 4.0, 4.0), &discs(&SIX, 4.0, 6.0)]);
    let result = SpatialAnalysis::new().cutoff(Cutoff::top(5)).run(data.clone()).unwrap();
    let scores = result.coss().score(result.section(), &data.matrix).unwrap();
    round_trip(&(result.calls().clone(), result.modules().clone(), result.inspect(0).unwrap()));
    round_trip(&(
        Multiscale::new().run(&data.coordinates, &data.matrix).unwrap(),
        persist_topo_svg::Transform::Log,
    ));
    round_trip(&scores);
    let samples = ["a", "b"].map(|name| result.sample(name, name));
    round_trip(&persist_topo_svg::Cohort::new().compare(&samples).unwrap());
    let mut short = serde_json::to_value(&scores).unwrap();
    short["measures"].as_array_mut().unwrap().pop();
    assert!(serde_json::from_value::<persist_topo_svg::Scores>(short).is_err());
}
