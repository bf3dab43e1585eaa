//! Values come back from JSON as they were.

#![cfg(feature = "serde")]

use std::fmt::Debug;

use persist_topo_core::{
    Bar, Barcode, BettiCurve, Categories, Column, Detections, Direction, End, LatticeKind, MeanSd,
    Sites,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

#[track_caller]
fn assert_round_trip<T: Serialize + DeserializeOwned + PartialEq + Debug>(value: T) {
    assert_eq!(serde_json::from_str::<T>(&serde_json::to_string(&value).unwrap()).unwrap(), value);
}

#[test]
fn barcodes_and_their_curves() {
    for (direction, death) in [(Direction::Sublevel, 0.7), (Direction::Superlevel, -0.7)] {
        let ends = [End::Finite(death), End::Censored(death), End::Essential];
        let barcode =
            Barcode::new(direction, ends.map(|end| Bar { dim: 1, birth: 0.1, end }).into());
        assert_round_trip(barcode.betti_curve(1));
        assert_round_trip(barcode);
    }
}

#[test]
fn a_curve_out_of_order_is_refused() {
    let json = r#"{"direction": "Sublevel", "steps": [[2.0, 1], [1.0, 0]]}"#;
    assert!(serde_json::from_str::<BettiCurve>(json).unwrap_err().to_string().contains("order"));
}

#[test]
fn detections_and_sites() {
    let mut detections = Detections::new(&ndarray::array![[0.1, 2.0], [3.0, 1e-300]]).unwrap();
    assert_round_trip(detections.clone());
    (detections.uncertainty, detections.photons) = (Some(vec![1.0, 2.5]), Some(vec![9.0, 0.0]));
    detections.frame = Some(vec![-1, i64::MAX]);
    detections.group = Some(Categories { names: vec!["a \"b\"".into()], codes: vec![0, 0] });
    assert_round_trip(detections);
    for kind in [LatticeKind::Hexagonal, LatticeKind::Square] {
        assert_round_trip(Sites { kind, positions: vec![[0, -2], [1, 1]] });
    }
}

#[test]
fn summaries_and_columns() {
    assert_round_trip([MeanSd::of([1.0]), MeanSd::of([1.0, 2.0, 4.0])]);
    assert_round_trip([
        Column::text(["007", ""]),
        Column::Integer(vec![Some(-3), None]),
        Column::floats([0.1, 1e300]),
        Column::flags([Some(true), None]),
    ]);
}

#[test]
fn missing_numbers_in_a_column() {
    let json = serde_json::to_string(&Column::floats([None, Some(1.5)])).unwrap();
    let Column::Float(values) = serde_json::from_str(&json).unwrap() else { panic!("{json}") };
    assert!(values[0].is_nan() && values[1..] == [1.5]);
}
