//! Diagram distances and Betti curves against brute force and GUDHI.

use std::ops::ControlFlow;

use approx::assert_relative_eq;
use persist_topo_core::{Bar, Barcode, DiagramDistance, Direction, End, Error, Norm, Progress};
use persist_topo_kernels::stream;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use rand::RngExt;

const INFINITY: f64 = f64::INFINITY;

fn barcode(points: &[[f64; 2]]) -> Barcode {
    let bars = points.iter().map(|&[birth, death]| Bar::finite(1, birth, death));
    Barcode::new(Direction::Sublevel, bars.collect())
}

fn distance(a: &Barcode, b: &Barcode, order: f64, ground: f64) -> f64 {
    a.wasserstein(b, 1, Norm::new(order).unwrap(), Norm::new(ground).unwrap()).unwrap()
}

/// The best of all matchings, by recursion on the set of points of `b` that are taken.
fn brute_force(a: &[[f64; 2]], b: &[[f64; 2]], order: f64, ground: f64) -> f64 {
    let norm = |p: f64, x: f64, y: f64| Norm::new(p).unwrap().of([x.abs(), y.abs()].into_iter());
    let alone = |p: &[f64; 2]| norm(ground, (p[1] - p[0]) / 2.0, (p[1] - p[0]) / 2.0);
    let free = |taken: usize| (0..b.len()).filter(move |j| taken >> j & 1 == 0);
    let rest = |taken| free(taken).fold(0.0, |sum, j| norm(order, sum, alone(&b[j])));
    let mut best: Vec<f64> = (0..1 << b.len()).map(rest).collect();
    for p in a {
        let place = |taken: usize| {
            let pair = |j: usize| norm(ground, p[0] - b[j][0], p[1] - b[j][1]);
            let paired = free(taken).map(|j| norm(order, pair(j), best[taken | 1 << j]));
            paired.fold(norm(order, alone(p), best[taken]), f64::min)
        };
        best = (0..best.len()).map(place).collect();
    }
    best[0]
}

/// For points in order with one birth, the recurrence of an edit distance on the whole table.
fn whole_table(a: &[[f64; 2]], b: &[[f64; 2]], order: f64, ground: f64) -> f64 {
    let alone = |p: &[f64; 2]| (p[1].abs() / 2.0 * 2f64.powf(ground.recip())).powf(order);
    let mut costs = vec![0.0; b.len() + 1];
    (0..b.len()).for_each(|j| costs[j + 1] = costs[j] + alone(&b[j]));
    for p in a {
        let above = costs.clone();
        costs[0] += alone(p);
        for (j, q) in b.iter().enumerate() {
            let paired = above[j] + (p[1] - q[1]).abs().powf(order);
            costs[j + 1] = paired.min(above[j + 1] + alone(p)).min(costs[j] + alone(q));
        }
    }
    costs[b.len()].powf(order.recip())
}

fn random_points(count: usize, levels: u32, seed: u64) -> Vec<[f64; 2]> {
    let mut rng = stream(seed, count as u64);
    let mut level = || f64::from(rng.random_range(0..levels));
    (0..count).map(|_| [level(), level()]).map(|[birth, length]| [birth, birth + length]).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn distances_match_brute_force(
        sizes in (0..30usize, 0..8usize), levels in select(&[4, 20, 10_000]), seed: u64,
        order in select(&[1.0, 2.0, 3.5, 400.0, INFINITY]), ground in select(&[1.0, 2.0, INFINITY]),
    ) {
        let (mut a, mut b) = (random_points(sizes.0, levels, seed), random_points(sizes.1, levels, !seed));
        if seed.is_multiple_of(3) {
            a.iter_mut().chain(&mut b).for_each(|point| point[0] = 0.0);
        }
        let expected = brute_force(&a, &b, order, ground);
        let (a, b) = (barcode(&a), barcode(&b));
        assert_relative_eq!(distance(&a, &b, order, ground), expected, max_relative = 1e-12);
        assert_relative_eq!(distance(&b, &a, order, ground), expected, max_relative = 1e-12);
    }

    /// The deaths lie in clumps, near enough to each other or too far to be worth matching.
    #[test]
    fn many_bars_with_one_birth_match_the_whole_table(
        sizes in (0..400usize, 0..400usize), levels in select(&[3, 30, 100_000]), seed: u64,
        order in select(&[1.0, 2.0, 7.5]), ground in select(&[1.0, INFINITY]),
    ) {
        let mut rng = stream(seed, 0);
        let (ratio, sign) = (rng.random_range(1.0..6.0f64), if seed % 3 == 1 { -1.0 } else { 1.0 });
        let [mut a, mut b] = [sizes.0, sizes.1].map(|size| {
            let clumps: [i32; 3] = std::array::from_fn(|_| rng.random_range(0..5));
            let mut death = |clump| {
                let spread = f64::from(rng.random_range(0..levels)) / f64::from(levels);
                sign * ratio.powi(clump) * (1.0 + spread)
            };
            let mut points: Vec<_> = (0..size).map(|i| [0.0, death(clumps[i % 5 % 3])]).collect();
            points.sort_by(|a, b| a[1].total_cmp(&b[1]));
            points
        });
        let expected = whole_table(&a, &b, order, ground);
        let on_line = distance(&barcode(&a), &barcode(&b), order, ground);
        assert_relative_eq!(on_line, expected, max_relative = 1e-12);
        // A far bar that both share changes nothing but the algorithm.
        if seed.is_multiple_of(4) {
            [&mut a, &mut b].into_iter().for_each(|points| points.push([1e9, 2e9]));
            let in_plane = distance(&barcode(&a), &barcode(&b), order, ground);
            assert_relative_eq!(in_plane, expected, max_relative = 1e-11);
        }
    }

    #[test]
    fn betti_curves_count_the_live_bars(size in 0..20usize, seed: u64) {
        let points = random_points(size, 5, seed);
        let mirrored = points.iter().map(|&[birth, death]| Bar::finite(1, -birth, -death));
        let falling = Barcode::new(Direction::Superlevel, mirrored.collect()).betti_curve(1);
        let rising = barcode(&points).betti_curve(1);
        for scale in (-1..20).map(|half| f64::from(half) / 2.0) {
            let live = points.iter().filter(|p| p[0] <= scale && scale < p[1]).count();
            prop_assert_eq!([rising.at(scale), falling.at(-scale)], [live; 2]);
        }
    }
}

/// The values are from GUDHI 3.13: `bottleneck_distance` with `e=0`, and `hera` with `delta=1e-11`.
#[test]
fn distances_match_gudhi_at_any_scale() {
    let expected = [
        (INFINITY, INFINITY, 2.0625),
        (1.0, INFINITY, 155.03125),
        (2.0, INFINITY, 14.73814406989564),
        (2.0, 2.0, 18.398263335162913),
        (3.0, 1.0, 11.267678609038695),
    ];
    for scale in [1.0, 1e300, 1e-300] {
        let [a, b] = [(150, 37), (120, 59)].map(|(count, step)| {
            let point = |i: u32| {
                let birth = f64::from(i * step % 101) / 8.0;
                [birth * scale, (birth + f64::from(i * i * step % 211 + 1) / 16.0) * scale]
            };
            barcode(&(0..count).map(point).collect::<Vec<_>>())
        });
        for (order, ground, value) in expected {
            assert_relative_eq!(
                distance(&a, &b, order, ground) / scale,
                value,
                max_relative = 1e-10
            );
        }
    }
}

#[test]
fn many_bars_with_one_birth_are_within_reach() {
    let [a, b] = [0.0, 0.25].map(|shift| {
        barcode(&(1..=300_000).map(|death| [0.0, f64::from(death) + shift]).collect::<Vec<_>>())
    });
    assert_eq!(a.bottleneck(&b, 1), Ok(0.25));
    assert_eq!(distance(&a, &b, 1.0, INFINITY), 75_000.0);
}

/// A norm of n distances is from 1 to `n^(1 / order)` times the largest.
#[test]
fn steep_orders_approach_the_bottleneck() {
    for seed in 0..20 {
        let [a, b] = [(300, seed), (400, !seed)].map(|(count, seed)| {
            let points = random_points(count, 30, seed);
            barcode(&points.iter().map(|p| [0.0, p[1] + count as f64 / 10.0]).collect::<Vec<_>>())
        });
        let bottleneck = a.bottleneck(&b, 1).unwrap();
        for order in [1e3, 1e9, 1e17, 1e18, 1e300] {
            let ratio = distance(&a, &b, order, INFINITY) / bottleneck;
            let most = 700f64.powf(order.recip()) + 1e-14;
            assert!((1.0..=most).contains(&ratio), "{seed} {order:e} {ratio}");
        }
    }
}

#[test]
fn many_equal_bars_are_within_reach() {
    let a = barcode(&[[1.0, 9.0], [1.0, 9.0], [20.0, 22.0]].repeat(100_000));
    let b = barcode(&[[2.0, 9.0], [20.0, 22.5]].repeat(150_000));
    assert_eq!(a.bottleneck(&b, 1), Ok(4.0));
    let expected = 150_000.0 * 1.0 + 50_000.0 * 4.0 + 100_000.0 * 0.5 + 50_000.0 * 1.25;
    assert_eq!(distance(&a, &b, 1.0, INFINITY), expected);
}

/// Moving every bar alike is the best matching of long bars, however they are mixed.
#[test]
fn a_large_diagram_is_as_far_from_its_shifted_copy_as_the_shift() {
    let a: Vec<_> = random_points(400, 60, 1).iter().map(|p| [p[0], p[1] + 1e4]).collect();
    let b: Vec<_> = a.iter().map(|p| [p[0] + 6.0, p[1] + 8.0]).collect();
    let (a, b) = (barcode(&a), barcode(&b));
    for (order, expected) in [(1.0, 4000.0), (2.0, 200.0), (INFINITY, 10.0)] {
        assert_relative_eq!(distance(&a, &b, order, 2.0), expected, max_relative = 1e-12);
    }
    assert_relative_eq!(
        distance(&a, &b, 300.0, 2.0),
        10.0 * 400f64.powf(1.0 / 300.0),
        max_relative = 1e-12
    );
}

#[test]
fn a_long_shared_bar_does_not_swamp_short_ones() {
    let (a, b) = (barcode(&[[0.0, 1e30], [0.0, 3.0]]), barcode(&[[0.0, 1e30], [0.0, 4.0]]));
    assert_eq!(distance(&a, &b, 20.0, 2.0), 1.0);
    assert_eq!(distance(&a, &a, 2.0, 2.0), 0.0);
}

#[test]
fn open_bars_have_their_own_rules() {
    let of = |bars: &[(f64, End)]| {
        let bars = bars.iter().map(|&(birth, end)| Bar { dim: 1, birth, end });
        Barcode::new(Direction::Sublevel, bars.collect())
    };
    let a = of(&[(9.0, End::Essential), (0.0, End::Essential), (0.0, End::Censored(8.0))]);
    let b = of(&[(1.0, End::Essential), (7.0, End::Essential), (0.0, End::Finite(7.5))]);
    assert_eq!(distance(&a, &b, 1.0, INFINITY), 1.0 + 2.0 + 0.5);
    assert_eq!(a.bottleneck(&of(&[]), 1), Ok(INFINITY));
    assert_eq!(a.bottleneck(&of(&[]), 0), Ok(0.0));
    assert_eq!(a.betti_curve(1).steps(), [(0.0, 2), (9.0, 3)]);
}

#[test]
fn bad_barcodes_are_refused() {
    let (good, bad) = (barcode(&[[0.0, 1.0]]), barcode(&[[0.0, 1.0], [f64::NAN, 1.0]]));
    assert!(matches!(good.bottleneck(&bad, 1), Err(Error::NotFinite { row: 1, .. })));
    let falling = Barcode::new(Direction::Superlevel, Vec::new());
    assert_eq!(good.bottleneck(&falling, 1), Err(Error::Directions));
}

#[test]
fn a_long_distance_can_be_followed_and_cancelled() {
    let mut rng = stream(5, 0);
    // Bars with one birth take another route than scattered ones.
    for births in [0.0, 1.0] {
        let mut bar = || [births * rng.random::<f64>(), 1.0 + rng.random::<f64>()];
        let [a, b] = [(); 2].map(|()| barcode(&(0..400).map(|_| bar()).collect::<Vec<_>>()));
        let two = Norm::default();
        for distance in [DiagramDistance::bottleneck(), DiagramDistance::wasserstein(two, two)] {
            let stopping = |stops: fn(usize, usize) -> bool| {
                distance.clone().progress(Progress::new(move |done, total| {
                    match stops(done, total) {
                        true => ControlFlow::Break(()),
                        false => ControlFlow::Continue(()),
                    }
                }))
            };
            let plain = distance.between(&a, &b, 1).unwrap();
            assert_eq!(stopping(|done, total| done > total).between(&a, &b, 1), Ok(plain));
            for stops in [|done, total| done < total, |done, total| done == total] {
                assert!(stopping(stops).between(&a, &b, 1).unwrap_err().is_cancelled());
            }
        }
    }
}
