use std::collections::BTreeSet;

use persist_topo_core::{Bar, Barcode, Direction, End, FeatureColumn, LatticeKind, graph_h0};
use persist_topo_kernels::simd::for_each_level;
use persist_topo_kernels::{Stream, stream};
use rand::RngExt;
use rand::seq::SliceRandom;

use super::smoother::{Fallback, Method};
use super::*;
use crate::frame::Frame;
use crate::site::{Geometry, Site};
use crate::{Error, Lattice};

fn agree(found: f64, expected: f64) -> bool {
    (found - expected).abs() <= 1e-6 * expected.max(1.0)
}

/// The definition at one well, with all the wells sorted by distance from it.
fn by_definition(
    lattice: &Lattice,
    values: &[f64],
    mass: f64,
    rule: ShellRule,
) -> impl Fn(usize) -> f64 {
    let (kind, sites) = (lattice.kind(), &lattice.wells.sites);
    let reach = sites.len().isqrt() as i32 * 3 / 4 + 2;
    let mut infinite: Vec<f64> = (-reach..=reach)
        .flat_map(|r| {
            (-reach..=reach).map(move |q| kind.squared_distance(Site { r, q }, Site::ORIGIN) as f64)
        })
        .collect();
    infinite.sort_by(f64::total_cmp);
    let sum: f64 = values.iter().sum();
    move |well| {
        let mut around: Vec<_> = sites
            .iter()
            .zip(values)
            .map(|(&s, v)| (kind.squared_distance(sites[well], s), v / sum))
            .collect();
        around.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
        let (mut wells, mut weight) = (0.0, 0.0);
        let mut k = f64::NAN;
        for step in around.chunk_by(|a, b| rule == ShellRule::Shared && a.0 == b.0) {
            let added: f64 = step.iter().map(|well| well.1).sum();
            if weight + added >= mass * (1.0 - 1e-9) {
                let share = if rule == ShellRule::Shared { (mass - weight) / added } else { 1.0 };
                k = (wells + step.len() as f64 * share.min(1.0)).max(1.0);
                break;
            }
            wells += step.len() as f64;
            weight += added;
        }
        let whole = k as usize;
        match rule {
            ShellRule::ExpressingSum => {
                (0..whole).filter(|&i| around[i].1 > 0.0).map(|i| infinite[i]).sum()
            }
            _ => (infinite[..whole].iter().sum::<f64>() + k.fract() * infinite[whole]) / k,
        }
    }
}

/// Holed blocks, strips and slanted strips, near one another or far apart, in random order.
fn tissue(rng: &mut Stream) -> Lattice {
    let kind = [LatticeKind::Hexagonal, LatticeKind::Square][rng.random_range(0..2)];
    let mut sites = vec![Site { r: 0, q: 0 }, Site { r: 0, q: 1 }];
    let spread = [1, 1, 15, 60, 5_000, 100_000_000][rng.random_range(0..6)];
    for _ in 0..rng.random_range(0..4) {
        let corner =
            Site { r: rng.random_range(-spread..spread), q: rng.random_range(-spread..spread) };
        let (width, height) =
            [(1, 1), (14, 12), (14, 12), (70, 1), (2, 50), (5, 5)][rng.random_range(0..6)];
        let (kept, slant) = (rng.random_range(0.4..1.2), rng.random_range(-1..2));
        for (r, q) in (0..height).flat_map(|r| (0..width).map(move |q| (r, q))) {
            if rng.random::<f64>() < kept {
                sites.push(corner + Site { r, q: q + slant * r });
            }
        }
    }
    sites.sort_unstable();
    sites.dedup();
    sites.shuffle(rng);
    Lattice::new(kind, sites, Frame::rotated(1.0, 0.0)).unwrap()
}

fn feature(rng: &mut Stream, wells: usize) -> Vec<f64> {
    let (share, style) = ([0.0, 0.03, 0.3, 1.0][rng.random_range(0..4)], rng.random_range(0..4));
    let certain = rng.random_range(0..wells);
    let value = |well| match style {
        _ if well != certain && rng.random::<f64>() >= share => 0.0,
        0 => 1.0,
        1 => rng.random_range(1..4).into(),
        2 => rng.random_range(0.01..1.0),
        _ => 10f64.powf(rng.random_range(-15.0..15.0)),
    };
    (0..wells).map(value).collect()
}

const RULES: [ShellRule; 3] =
    [ShellRule::Shared, ShellRule::HeaviestFirst, ShellRule::ExpressingSum];

/// Every way in which a feature can be smoothed.
const ROUTES: [(Method, Fallback); 9] = [
    (Method::Ranked, Fallback::None),
    (Method::Ringed, Fallback::None),
    (Method::Ringed, Fallback::Selection),
    (Method::Ringed, Fallback::Descent),
    (Method::Rows, Fallback::None),
    (Method::Rows, Fallback::Selection),
    (Method::Rows, Fallback::Descent),
    (Method::AllWells, Fallback::Selection),
    (Method::AllWells, Fallback::Descent),
];

#[test]
fn every_search_and_rule_matches_the_definition() {
    for_each_level(check_small_lattices);
}

fn check_small_lattices() {
    let mut taken = [const { BTreeSet::new() }; RULES.len()];
    for seed in 0..600 {
        let rng = &mut stream(seed, 0);
        let mass = [0.001, 0.01, 0.1, 0.1, 0.5, 1.0][rng.random_range(0..6)];
        let (rule, taken) = (RULES[seed as usize % 3], &mut taken[seed as usize % 3]);
        let lattice = tissue(rng);
        let twin = lattice.select(&(0..lattice.wells()).collect::<Vec<_>>()).unwrap();
        let mut plain = Dtm::new(&lattice, mass).unwrap().rule(rule).smoother();
        let mut with_ranks =
            Dtm::new(&twin, mass).unwrap().rule(rule).expecting(usize::MAX).smoother();
        let mut column = FeatureColumn::default();
        for _ in 0..2 {
            let values = feature(rng, lattice.wells());
            column.fill(values.iter().copied().enumerate());
            let mut field = plain.smooth(&column).unwrap();
            let found = field.to_vec();
            assert_eq!(&with_ranks.smooth(&column).unwrap().to_vec(), &found, "seed {seed}");
            let expected = by_definition(&lattice, &values, mass, rule);
            for (well, &found) in found.iter().enumerate() {
                assert!(agree(found, expected(well)), "seed {seed}: {found} {}", expected(well));
            }

            assert_eq!(field.highest(), found.iter().copied().fold(0.0, f64::max));
            let valleys = field.valleys();
            assert!(valleys.iter().all(|valley| found[valley.well] == valley.bottom));
            let bar = |v: &Valley| Bar {
                dim: 0,
                birth: v.bottom,
                end: v.spill.map_or(End::Essential, End::Finite),
            };
            assert_eq!(
                Barcode::new(Direction::Sublevel, valleys.iter().map(bar).collect()).sorted(),
                graph_h0(&lattice.to_graph(), &found, Direction::Sublevel).unwrap().sorted(),
                "seed {seed}"
            );
            taken.extend([plain.route.unwrap(), with_ranks.route.unwrap()]);
        }
    }
    for (rule, taken) in RULES.into_iter().zip(taken) {
        let applies =
            |route: &(Method, _)| rule != ShellRule::ExpressingSum || route.0 != Method::Ringed;
        assert_eq!(taken, ROUTES.into_iter().filter(applies).collect(), "{rule:?}");
    }
}

#[test]
fn each_kind_of_input_takes_its_search() {
    let block = || Lattice::rectangle(LatticeKind::Hexagonal, 40, 40, |_, _| true).unwrap();
    let with_outliers = |count: i32| {
        let mut sites = block().wells.sites.clone();
        sites.extend((0..count).map(|q| Site { r: 50_000, q }));
        Lattice::new(LatticeKind::Hexagonal, sites, Frame::rotated(1.0, 0.0)).unwrap()
    };
    let thin = Lattice::rectangle(LatticeKind::Square, 2000, 1, |_, _| true).unwrap();
    let (dense, sparse, few, many) = (2, 100, 0, usize::MAX);
    for (lattice, every, features, route) in [
        (block(), dense, many, (Method::Rows, Fallback::None)),
        (block(), sparse, many, (Method::Ranked, Fallback::None)),
        (block(), sparse, few, (Method::Ringed, Fallback::None)),
        (with_outliers(3), dense, few, (Method::Rows, Fallback::Selection)),
        (with_outliers(40), dense, few, (Method::Rows, Fallback::Descent)),
        (with_outliers(3), sparse, many, (Method::Ringed, Fallback::Selection)),
        (thin, dense, many, (Method::AllWells, Fallback::Descent)),
    ] {
        let mut column = FeatureColumn::default();
        column.fill((0..lattice.wells()).step_by(every).map(|well| (well, 1.0)));
        let mut smoother = Dtm::new(&lattice, 0.1).unwrap().expecting(features).smoother();
        smoother.smooth(&column).unwrap();
        assert_eq!(smoother.route, Some(route));
    }
}

/// Deep trees, long rings, and radii that leave 16 bits.
#[test]
fn large_lattices_match_the_definition_at_sampled_wells() {
    for_each_level(check_large_lattices);
}

fn check_large_lattices() {
    type Keep = fn(usize, usize) -> bool;
    let shapes: [(usize, usize, Keep); 5] = [
        (110, 90, |q, r| (q * 7 + r * r) % 11 != 0),
        (30, 600, |_, _| true),
        (9000, 2, |q, r| r == 0 || q % 3 == 0),
        (700, 700, |q, r| q % 23 < 2 && r % 19 == 0),
        (50_000, 60, |q, _| !(60..49_990).contains(&q)),
    ];
    let mut taken = BTreeSet::new();
    for (seed, (width, height, keep)) in (0..).zip(shapes) {
        for kind in [LatticeKind::Hexagonal, LatticeKind::Square] {
            let lattice = Lattice::rectangle(kind, width, height, keep).unwrap();
            let rng = &mut stream(seed, kind.degree() as u64);
            for (share, mass) in [(0.0, 0.1), (0.002, 0.1), (0.02, 0.01), (0.02, 0.9), (0.5, 0.5)] {
                let rule = [ShellRule::Shared, ShellRule::HeaviestFirst][rng.random_range(0..2)];
                let value = |well| {
                    if well == 5 || rng.random_bool(share) {
                        rng.random_range(1..4).into()
                    } else {
                        0.0
                    }
                };
                let values: Vec<f64> = (0..lattice.wells()).map(value).collect();
                let mut column = FeatureColumn::default();
                column.fill(values.iter().copied().enumerate());
                let mut smoother = Dtm::new(&lattice, mass).unwrap().rule(rule).smoother();
                let (field, expected) = (
                    smoother.smooth(&column).unwrap(),
                    by_definition(&lattice, &values, mass, rule),
                );
                let sample = (0..10).map(|_| rng.random_range(0..lattice.wells()));
                for well in sample.chain([5, lattice.wells() - 1]) {
                    assert!(
                        agree(field.at(well), expected(well)),
                        "{width} {kind:?} {share} {well}"
                    );
                }
                taken.insert(smoother.route.unwrap().0);
            }
        }
    }
    assert_eq!(taken, [Method::Ringed, Method::Rows, Method::AllWells].into());
}

#[test]
fn bad_values_and_masses_are_named() {
    let lattice = Lattice::fit(ndarray::array![[0, 0], [1, 0]].view()).unwrap();
    for mass in [0.0, -1.0, 1.5, f64::NAN] {
        assert!(Dtm::new(&lattice, mass).err().unwrap().to_string().starts_with("mass is"));
    }
    let mut smoother = Dtm::new(&lattice, 0.1).unwrap().smoother();
    let mut error = |well, value| {
        smoother.smooth(&FeatureColumn { wells: vec![well], values: vec![value] }).err().unwrap()
    };
    assert_eq!(error(1, -2.0), Error::Value { well: 1, value: -2.0 });
    assert_eq!(error(1, 0.0), Error::NoWeight);
    assert!(error(2, 1.0).to_string().contains("well 2 is out of range"));
}
