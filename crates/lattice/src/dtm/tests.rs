use persist_topo_core::{Bar, Barcode, Direction, End, LatticeKind, Stream, graph_h0, stream};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::RngExt;
use rand::seq::SliceRandom;

use super::*;
use crate::frame::Frame;
use crate::site::{Geometry, Site};

/// The definition, with every well sorted by distance from every other.
fn by_definition(lattice: &Lattice, values: &[f64], mass: f64, rule: ShellRule) -> Vec<f64> {
    let (kind, sites) = (lattice.kind(), &lattice.wells.sites);
    let mut infinite: Vec<f64> = (-20..=20)
        .flat_map(|r| {
            (-20..=20).map(move |q| kind.squared_distance(Site { r, q }, Site::ORIGIN) as f64)
        })
        .collect();
    infinite.sort_by(f64::total_cmp);
    let sum: f64 = values.iter().sum();
    let at = |&centre: &Site| {
        let mut around: Vec<_> = sites
            .iter()
            .zip(values)
            .map(|(&s, v)| (kind.squared_distance(centre, s), v / sum))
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
    };
    sites.iter().map(at).collect()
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

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn every_search_and_rule_matches_the_definition(
        seed: u64,
        mass in prop::sample::select(&[0.001, 0.01, 0.1, 0.1, 0.5, 1.0][..]),
        rule in prop::sample::select(
            &[ShellRule::Shared, ShellRule::Shared, ShellRule::HeaviestFirst, ShellRule::ExpressingSum][..]
        ),
    ) {
        let rng = &mut stream(seed, 0);
        let lattice = tissue(rng);
        let twin = lattice.select(&(0..lattice.wells()).collect::<Vec<_>>()).unwrap();
        let mut by_rows = Dtm::new(&lattice, mass).unwrap().rule(rule).smoother();
        let mut by_tables = Dtm::new(&twin, mass).unwrap().rule(rule).expecting(usize::MAX).smoother();
        let mut column = FeatureColumn::default();
        for _ in 0..2 {
            let values = feature(rng, lattice.wells());
            column.fill(values.iter().copied().enumerate());
            let mut field = by_rows.smooth(&column).unwrap();
            let found = field.to_vec();
            prop_assert_eq!(&by_tables.smooth(&column).unwrap().to_vec(), &found);
            for (found, expected) in found.iter().zip(by_definition(&lattice, &values, mass, rule)) {
                prop_assert!((found - expected).abs() <= 1e-6 * expected.max(1.0), "{found} {expected}");
            }

            prop_assert_eq!(field.highest(), found.iter().copied().fold(0.0, f64::max));
            let valleys = field.valleys();
            prop_assert!(valleys.iter().all(|valley| found[valley.well] == valley.bottom));
            let bar = |v: &Valley| Bar { dim: 0, birth: v.bottom, end: v.spill.map_or(End::Essential, End::Finite) };
            prop_assert_eq!(
                Barcode::new(Direction::Sublevel, valleys.iter().map(bar).collect()).sorted(),
                graph_h0(&lattice.to_graph(), &found, Direction::Sublevel).unwrap().sorted()
            );
        }
    }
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
