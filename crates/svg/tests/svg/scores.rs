use std::ops::ControlFlow;

use approx::assert_relative_eq;
use ndarray::{Array1, Array2, Axis, array};
use persist_topo_core::{Norm, Progress};
use persist_topo_kernels::stream;
use persist_topo_lattice::Lattice;
use persist_topo_svg::{Coss, Cutoff, Error, Method, Normalise, Section};
use rand::RngExt;
use rand::seq::SliceRandom;

use crate::{call, hexagons};

const METHODS: [Method; 3] = [Method::Standardised, Method::Paper, Method::Package];

fn counts(wells: usize, features: usize) -> Array2<f64> {
    let mut rng = stream(7, 0);
    let count = |(_, feature): (usize, usize)| {
        let expressed = rng.random::<f64>() < 0.9f64.powi(feature as i32 % 40);
        f64::from(if expressed { rng.random_range(1..6) } else { 0 })
    };
    Array2::from_shape_fn((wells, features), count)
}

fn row(wells: usize) -> Lattice {
    Lattice::fit(Array2::from_shape_fn((wells, 2), |(i, axis)| [i, 0][axis]).view()).unwrap()
}

#[test]
fn a_worked_example() {
    // From the expressing end, k is 1, 2.1 and 2.1, so the dtm is 0, 1.1 / 2.1 and 1.1 / 2.1.
    let scores = call(&Coss::new(), &row(3), &array![5, 0, 0]).features[0].scores;
    assert_relative_eq!(scores.coss, 1.1 / 2.1, epsilon = 1e-12);
    let noise = (25.0f64 / 4.0).sqrt() / (5.0 / 3.0);
    assert_relative_eq!(scores.coss_score, (1.1f64 / 2.1).sqrt() / noise, epsilon = 1e-12);
    assert_eq!((scores.ratio, scores.wells_expressed), (1.0, 1));
}

#[test]
fn scores_ignore_order_rotation_reflection_and_scale() {
    let lattice = hexagons(14, 12, |c, r| (c * r) % 7 != 3 && r != 8);
    let values = counts(lattice.wells(), 60);
    let mut order: Vec<usize> = (0..lattice.wells()).collect();
    order.shuffle(&mut stream(1, 0));
    let (sin, cos) = 0.7f64.sin_cos();
    let moved = lattice.centres().select(Axis(0), &order).dot(&array![[cos, sin], [sin, -cos]])
        * 137.0
        + 1e9;
    let moved = Lattice::fit(moved.view()).unwrap();
    for method in METHODS {
        let coss = Coss::new().method(method).p_values(false);
        let before = call(&coss, &lattice, &values);
        let after = call(&coss, &moved, &(values.select(Axis(0), &order) * 1e-200));
        for (a, b) in before.features.iter().zip(&after.features) {
            assert_relative_eq!(a.scores.coss, b.scores.coss, max_relative = 1e-9);
            assert_relative_eq!(a.scores.score, b.scores.score, max_relative = 1e-9);
        }
    }

    let p_values = |lattice: &Lattice, values: &Array2<f64>| -> Vec<f64> {
        call(&Coss::new(), lattice, values).features.iter().map(|f| f.p_value.unwrap()).collect()
    };
    let reordered = p_values(&lattice.select(&order).unwrap(), &values.select(Axis(0), &order));
    assert_relative_eq!(p_values(&lattice, &values)[..], reordered[..], max_relative = 1e-4);
}

#[test]
fn a_feature_scores_the_same_alone_and_on_any_number_of_threads() {
    let lattice = hexagons(12, 12, |_, _| true);
    let values = counts(lattice.wells(), 60);
    let section = Section::new(lattice.clone(), &values).unwrap();
    let alone = |feature| Coss::new().score(&section, &values.column(feature)).unwrap();
    let alone: Vec<_> = (0..60).map(|feature| alone(feature).features()[0]).collect();
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| Coss::new().score(&section, &values).unwrap())
    };
    let together = on(1);
    assert_eq!(together.features(), alone);
    assert_eq!(together, on(3));
}

#[test]
fn constant_absent_and_missing_values() {
    let values = array![[2.0, 0.0, 1.0], [2.0, 0.0, f64::NAN], [2.0, 0.0, 0.0], [2.0, 0.0, 0.0]];
    let calls = call(&Coss::new(), &row(4), &values);
    for flat in &calls.features[..2] {
        assert_eq!(
            (flat.scores.coss, flat.scores.score, flat.p_value, flat.svg),
            (0.0, 0.0, Some(1.0), false)
        );
    }
    assert_eq!((calls.detected, calls.ranked()), (1, vec![2, 0, 1]));
    assert_eq!(Section::new(row(4), &values).unwrap().totals().missing(), 1);
    let zeroed = call(&Coss::new(), &row(4), &array![1, 0, 0, 0]);
    assert_eq!(calls.features[2].scores, zeroed.features[0].scores);
    assert!(call(&Coss::new(), &row(4), &Array2::<f64>::zeros((4, 0))).features.is_empty());
}

#[test]
fn a_fragment_is_no_hotspot_but_a_piece_is() {
    let lattice = hexagons(30, 20, |c, r| c < 12 || (15..26).contains(&c) || (c, r) == (29, 0));
    let stray =
        lattice.pieces().iter().position(|&piece| lattice.piece_sizes()[piece as usize] == 1);
    let gene =
        Array1::from_shape_fn(lattice.wells(), |well| u8::from(well == 0 || Some(well) == stray));
    let section = Section::new(lattice.clone(), &gene).unwrap();
    let detail = Coss::new().inspect(&section, &gene, 0).unwrap();
    assert!(detail.hotspots.iter().all(|hotspot| Some(hotspot.peak) != stray));
    assert_eq!(detail.hotspots.iter().filter(|hotspot| hotspot.death == 0.0).count(), 2);
    assert_relative_eq!(
        detail.barcode().norm(0, Norm::default()),
        detail.scores.coss,
        max_relative = 1e-12
    );
    for hotspot in &detail.hotspots {
        assert_eq!(detail.smoothed[hotspot.peak], hotspot.birth);
        assert!(hotspot.wells.iter().all(|&well| detail.smoothed[well] > hotspot.death));
        assert!(hotspot.core.iter().all(|well| hotspot.wells.contains(well)));
    }
}

#[test]
fn package_does_not_normalise_unless_told_to() {
    let values = counts(30, 60);
    let auto = Section::new(row(30), &values).unwrap();
    assert!(
        auto.tissue(Method::Paper).divisor().is_some()
            && auto.tissue(Method::Package).divisor().is_none()
    );
    let told = Section::normalised(row(30), &values, Normalise::Total).unwrap();
    assert!(told.tissue(Method::Package).divisor().is_some());
}

#[test]
fn bad_input_is_named() {
    let negative = Section::new(row(2), &array![[1.0, 1.0], [1.0, -0.5]]).unwrap_err();
    assert_eq!(negative, Error::Value { feature: 1, well: 1, value: -0.5 });
    assert!(
        Section::new(row(2), &array![1, 2, 3])
            .unwrap_err()
            .to_string()
            .contains("expected 2, found 3")
    );
    assert_eq!(
        Section::normalised(row(2), &array![0, 0], Normalise::Total).unwrap_err(),
        Error::NoCounts
    );

    let values = counts(30, 5000);
    let section = Section::new(row(30), &values).unwrap();
    let error = |coss: Coss| coss.score(&section, &values).unwrap_err().to_string();
    assert!(error(Coss::new().mass(f64::NAN)).starts_with("mass is NaN"));
    assert!(error(Coss::new().norm(0.5)).starts_with("norm is 0.5"));
    assert!(
        error(Coss::new().progress(Progress::new(|_, _| ControlFlow::Break(()))))
            .contains("cancelled")
    );

    let mut block = Coss::new().score_block(&section, &values.column(0)).unwrap();
    assert!(
        block.call(Cutoff::elbow(-1.0)).unwrap_err().to_string().starts_with("sensitivity is -1")
    );
    let other = Coss::new().mass(0.2).score_block(&section, &values.column(1)).unwrap();
    assert_eq!(block.append(other), Err(Error::MixedBlocks));
}

#[test]
fn a_lone_feature_can_be_high_in_one_well() {
    let spike = Array1::from_shape_fn(100, |well| if well == 7 { 500 } else { well % 3 });
    assert_eq!(call(&Coss::new().p_values(false), &row(100), &spike).single_wells(), [0]);
}

#[test]
fn a_long_row_needs_no_padded_grid() {
    let gene = Array1::from_shape_fn(100_000, |well| u8::from(well == 0));
    assert_eq!(
        call(&Coss::new().p_values(false), &row(100_000), &gene).features[0].scores.ratio,
        1.0
    );
}
