//! The shape test's power, level and invariances.

use std::ops::ControlFlow;

use approx::assert_relative_eq;
use ndarray::{Axis, concatenate};
use persist_topo_core::{Detections, Progress};
use persist_topo_smlm::ShapeKind::{Filled, Ring, Shell, Unclear};
use persist_topo_smlm::{
    Analysis, Clusterer, Clusters, Consensus, Pattern, Radial, ShapeCalls, ShapeKind, ShapeTest,
};

use crate::bodies::{Body, Outline, simulated};
use crate::{detections, labels, one_cluster};

fn run((detections, clusters): &(Detections, Clusters)) -> ShapeCalls {
    ShapeTest::new().run(detections, clusters).unwrap()
}

fn share(shapes: &ShapeCalls, kind: ShapeKind) -> f64 {
    shapes.count(kind) as f64 / shapes.calls.len() as f64
}

fn share_below(shapes: &ShapeCalls, level: f64) -> f64 {
    let small = shapes.calls.iter().filter(|call| call.hollow_p.is_some_and(|p| p <= level));
    small.count() as f64 / shapes.calls.len() as f64
}

#[test]
fn rings_and_spheres_of_60_nm_are_found() {
    for (dims, kind, power) in [(2, Ring, 0.95), (3, Shell, 0.8)] {
        let shapes = run(&simulated(Pattern::RING, dims, 300, 1));
        assert!(share(&shapes, kind) >= power && share_below(&shapes, 0.05) >= power);
        assert!((shapes.median_radius(kind).unwrap() - 60.0).abs() < 5.0);
        assert!(shapes.field_p() < 1e-9);
        for body in [Body::blinking, Body::single].map(|body| body(Outline::Ring, dims)) {
            assert!(share(&run(&body.field(200, 1)), kind) >= power, "{body:?}");
        }
    }
}

#[test]
fn imperfect_rings_are_found_and_measured() {
    let ring = Body::blinking(Outline::Ring, 2);
    for body in [
        Body { strays: 0.2, ..ring },
        Body { bright: (30, 2.2), precision: 10.0, ..ring },
        Body { outline: Outline::Oval, ..ring },
        Body { outline: Outline::Octagon, precision: 4.0, ..ring },
        Body { outline: Outline::Tilted, dims: 3, axial: 2.0, ..ring },
        Body { molecules: 1000, ..ring },
    ] {
        let shapes = run(&body.field(60, 2));
        assert!(share(&shapes, Ring) >= 0.9, "{body:?}");
        assert!((shapes.median_radius(Ring).unwrap() - 60.0).abs() < 4.0, "{body:?}");
    }
}

#[test]
fn few_filled_bodies_pass_for_hollow() {
    for outline in [
        Outline::Gaussian,
        Outline::Disc,
        Outline::Ellipse,
        Outline::Pair,
        Outline::Rod,
        Outline::HalfRing,
    ] {
        for dims in [2, 3] {
            for body in [Body::blinking, Body::single].map(|body| body(outline, dims)) {
                let shapes = run(&body.field(400, 3));
                assert!(shapes.hollow() <= 20 && shapes.borderline == 0, "{body:?}");
            }
        }
    }
}

/// Clumpy flat discs are the filled bodies that look most hollow.
#[test]
fn p_values_hold_their_level_among_clumpy_discs() {
    const COUNT: usize = 1500;
    for (molecules, dims) in [(8, 2), (20, 2), (20, 3)] {
        let body =
            Body { molecules, blinks: 8.0, precision: 8.0, ..Body::blinking(Outline::Disc, dims) };
        let shapes = run(&body.field(COUNT, 4));
        for level in [0.01, 0.05, 0.2] {
            let error = (level * (1.0 - level) / COUNT as f64).sqrt();
            assert!(share_below(&shapes, level) <= level + 3.0 * error, "{body:?} at {level}");
        }
        assert!(share_below(&shapes, 0.2) > 0.1, "{body:?}");
        assert_relative_eq!(shapes.hollow_by_chance, 0.05 * COUNT as f64, max_relative = 1e-9);
    }
}

#[test]
fn filled_needs_enough_sharp_detections() {
    let disc = Body::single(Outline::Disc, 2);
    assert!(share(&run(&Body { precision: 4.0, ..disc }.field(100, 5)), Filled) > 0.95);
    for dims in [2, 3] {
        let ring = Body::single(Outline::Ring, dims);
        let sizes = [(7, 60.0), (12, 60.0), (150, 8.0), (2000, 15.0), (150, 25.0)];
        let dominated = Body { bright: (200, 1.0), ..ring };
        assert!(share(&run(&dominated.field(100, 5)), Filled) <= 0.05, "{dominated:?}");
        for (molecules, radius) in sizes {
            let body = Body { molecules, radius, ..ring };
            assert!(share(&run(&body.field(100, 5)), Filled) <= 0.05, "{body:?}");
        }
    }
}

#[test]
fn near_misses_count_only_among_hollow_peers() {
    let faint = Body { radius: 38.0, ..Body::blinking(Outline::Ring, 2) };
    let alone = run(&faint.field(200, 6));
    assert!(alone.borderline > 5);

    let (rings, discs) =
        (faint.field(200, 6), Body { outline: Outline::Disc, radius: 55.0, ..faint }.field(300, 6));
    let both = concatenate![Axis(0), rings.0.coordinates, discs.0.coordinates];
    let numbers = rings.1.labels().numbers().chain(discs.1.labels().numbers().map(|n| n + 200));
    let mixed = run(&(Detections::new(&both).unwrap(), labels(numbers).into()));
    assert_eq!(mixed.borderline, 0);
    assert!(alone.calls.iter().zip(&mixed.calls).all(|(a, b)| a.hollow_p == b.hollow_p));
}

#[test]
fn the_unit_and_the_origin_do_not_matter() {
    for dims in [2, 3] {
        let (field, clusters) = Body::blinking(Outline::Ring, dims).field(20, 7);
        let expected = run(&(field.clone(), clusters.clone()));
        for scale in [1e-200, 1e-3, 7.0, 1e200] {
            let mut moved = Detections::new(&((&field.coordinates + 5e4) * scale)).unwrap();
            moved.uncertainty = Some(vec![12.0 * scale; moved.len()]);
            for (found, expected) in
                run(&(moved, clusters.clone())).calls.iter().zip(&expected.calls)
            {
                assert_eq!(found.kind, expected.kind);
                assert_relative_eq!(
                    found.hollow_p.unwrap(),
                    expected.hollow_p.unwrap(),
                    max_relative = 1e-4
                );
                assert_relative_eq!(
                    found.fit.unwrap().radius / scale,
                    expected.fit.unwrap().radius,
                    max_relative = 1e-6
                );
            }
        }
    }
}

#[test]
fn an_exact_arc_has_its_centre_radius_and_coverage() {
    let arc: Vec<_> = (0..270).map(|degree| f64::from(degree).to_radians().sin_cos()).collect();
    let flat = detections(&arc.iter().map(|(y, x)| [5.0 + 50.0 * x, 50.0 * y]).collect::<Vec<_>>());
    let upright =
        detections(&arc.iter().map(|(z, x)| [5.0 + 50.0 * x, 0.0, 50.0 * z]).collect::<Vec<_>>());
    for (field, normal) in [(flat, 2), (upright, 1)] {
        let call = run(&(field.clone(), one_cluster(&field))).calls[0];
        let fit = call.fit.unwrap();
        assert_eq!(call.kind, Ring);
        assert_relative_eq!(fit.centre[..], [5.0, 0.0, 0.0], epsilon = 0.1);
        assert_relative_eq!(fit.normal.unwrap()[normal].abs(), 1.0, epsilon = 1e-9);
        assert_relative_eq!(fit.radius, 50.0, epsilon = 0.1);
        assert!(fit.wall_width < 0.1 && (0.75..0.82).contains(&fit.coverage), "{fit:?}");
    }
}

#[test]
fn degenerate_clusters_are_not_hollow() {
    let shapes: [fn(f64) -> [f64; 3]; 5] = [
        |_| [1.0, 2.0, 3.0],
        |i| [i, 2.0 * i, 0.0],
        |i| [0.0, 0.0, i],
        |i| [i % 2.0, 0.0, 0.0],
        |i| [f64::from(i % 3.0 == 0.0), f64::from(i % 3.0 == 1.0), 0.0],
    ];
    for (shape, count) in shapes.into_iter().flat_map(|shape| [1, 8, 90].map(|n| (shape, n))) {
        let points: Vec<_> = (0..count).map(|i| shape(f64::from(i))).collect();
        let flat: Vec<_> = points.iter().map(|p| [p[0], p[1]]).collect();
        for field in [detections(&points), detections(&flat)] {
            let call = run(&(field.clone(), one_cluster(&field))).calls[0];
            assert!(
                !call.kind.is_hollow() && call.hollow_p.is_none_or(|p| p > 0.05 && p <= 1.0),
                "{points:?}"
            );
            assert!(
                call.fit.is_none_or(|fit| (fit.radius + fit.wall_width).is_finite()),
                "{points:?}"
            );
            assert!(count > 1 || call.kind == Unclear);
        }
    }
}

#[test]
fn a_tilted_rings_profile_is_in_its_plane() {
    let body = Body { precision: 3.0, ..Body::single(Outline::Tilted, 3) };
    let field = Body { radius: 62.5, ..body }.field(20, 8);
    let profiles = Radial::default().bin_width(5.0).run_by_shape(&field.0, &field.1, &run(&field));
    let [found] = &profiles.unwrap()[..] else { panic!("all are rings") };
    assert_eq!((found.kind, found.dims, found.profile.clusters), (Ring, 2, 20));
    assert_eq!((found.profile.share_peak(), found.profile.density_peak()), (62.5, 62.5));
}

#[test]
fn a_clean_void_is_certain_though_its_holes_are_not() {
    let (field, _) = simulated(Pattern::Ring { molecules: 80, radius: 120.0 }, 3, 2, 9);
    let analysis =
        Analysis::new(Clusterer::tomato(120.0, 25.0)).topology(Consensus::default().replicates(30));
    let result = analysis.run(field).unwrap();
    let table = result.clusters_table();
    let column = |name| table.numbers(name).unwrap();
    assert_eq!(column("consensus_voids"), [1.0, 1.0]);
    assert!(column("voids_agreement").iter().all(|&share| share > 0.9));
    for (joint, holes) in column("agreement").iter().zip(column("holes_agreement").iter()) {
        assert!(joint <= holes && *holes < 0.9);
    }
    assert_eq!(result.shapes.unwrap().count(Shell), 2);
    assert!(column("ring_radius").iter().all(|radius| (radius - 120.0).abs() < 6.0));
}

#[test]
fn the_test_can_be_cancelled() {
    let (field, clusters) = Body::single(Outline::Ring, 2).field(3, 10);
    let test = ShapeTest::new().progress(Progress::new(|_, _| ControlFlow::Break(())));
    assert!(test.run(&field, &clusters).unwrap_err().is_cancelled());
}

#[cfg(feature = "serde")]
#[test]
fn calls_and_profiles_survive_serialisation() {
    let field = Body::single(Outline::Ring, 3).field(3, 11);
    let shapes = run(&field);
    let profiles = Radial::default().run_by_shape(&field.0, &field.1, &shapes).unwrap();
    let topology = Consensus::default().replicates(3).run(&field.0, &field.1).unwrap();
    let all = (shapes, profiles, topology.shapes[0].as_ref().unwrap().agreements);
    assert_eq!(all, serde_json::from_str(&serde_json::to_string(&all).unwrap()).unwrap());
}
