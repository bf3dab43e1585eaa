//! The multiscale test on noise, and under changes that should not matter.

use std::ops::RangeInclusive;

use ndarray::{Array2, Axis, array, concatenate};
use persist_topo_core::{Features, LatticeKind, SparseMatrix, SpatialData};
use persist_topo_kernels::stream;
use persist_topo_lattice::Lattice;
use persist_topo_svg::{
    Calls, Method, Multiscale, Normalise, Pattern, SpatialAnalysis, TissueSimulation, Transform,
};
use rand::RngExt;
use rand::seq::SliceRandom;
use rand_distr::{Binomial, Distribution};

use crate::{analyse, dense, hexagons, share_below};

/// A tissue whose depth falls thirtyfold from one side to the other.
fn uneven(lattice: Lattice) -> TissueSimulation {
    let (centres, mut rng) = (lattice.centres(), stream(1, 0));
    let width = centres.column(0).fold(0.0, |widest: f64, &x| widest.max(x));
    let depths = centres.column(0).mapv(|x| 30f64.powf(x / width) * rng.random_range(0.5..2.0));
    TissueSimulation::on(lattice).depths(depths.to_vec())
}

fn with_patterns(layout: TissueSimulation) -> SpatialData {
    let noise = layout.means(0.05, 5.0).folds(1.5, 6.0).plant(Pattern::Noise, 300);
    Pattern::BROAD.into_iter().fold(noise, |all, one| all.plant(one, 30)).run().unwrap().data
}

/// Each well scaled to one total and then transformed, in single precision as files hold it.
pub(crate) fn normalised(data: &SpatialData, total: f64, transform: fn(f64) -> f64) -> SpatialData {
    let mut values = dense(&data.matrix);
    for mut well in values.rows_mut() {
        let factor = total / well.sum().max(1.0);
        well.mapv_inplace(|count| f64::from(transform(count * factor) as f32));
    }
    SpatialData::new(&data.coordinates, &values).unwrap()
}

pub(crate) fn assert_calibrated(what: &str, runs: &[Calls]) {
    const BELOW_FIVE_PERCENT: RangeInclusive<f64> = 0.025..=0.06;
    let [five, tenth] = [0.05, 0.001].map(|level| share_below(runs, level, |_, _| true));
    let called = runs.iter().map(|calls| calls.called().len()).max().unwrap();
    println!(
        "{what}: {:.2}% below 0.05, {:.3}% below 0.001, at most {called} called",
        100.0 * five,
        100.0 * tenth
    );
    assert!(BELOW_FIVE_PERCENT.contains(&five) && tenth <= 0.0025 && called <= 2, "{what}");
}

/// The share of the calls that differ.
pub(crate) fn changed(before: &Calls, after: &Calls) -> f64 {
    let differ = before.features.iter().zip(&after.features).filter(|(a, b)| a.svg != b.svg);
    differ.count() as f64 / before.called().len() as f64
}

/// The wells in another order, turned, mirrored, shifted and in another unit.
pub(crate) fn moved(data: &SpatialData) -> SpatialData {
    let mut order: Vec<usize> = (0..data.matrix.wells()).collect();
    order.shuffle(&mut stream(1, 0));
    let (sin, cos) = 0.7f64.sin_cos();
    let points = data.coordinates.select(Axis(0), &order).dot(&array![[cos, sin], [sin, -cos]]);
    SpatialData::new(&(points * 137.0 + 1e6), &dense(&data.matrix).select(Axis(0), &order)).unwrap()
}

/// The worst rank of the 100 best features, once 1% of the wells keep a hundredth of their counts.
pub(crate) fn worst_rank_when_starved(data: &SpatialData, before: &Calls) -> usize {
    let (mut counts, mut rng) = (dense(&data.matrix), stream(2, 0));
    for well in rand::seq::index::sample(&mut rng, counts.nrows(), counts.nrows().div_ceil(100)) {
        counts.row_mut(well).mapv_inplace(|count| {
            Binomial::new(count as u64, 0.01).unwrap().sample(&mut rng) as f64
        });
    }
    let after = analyse(SpatialData::new(&data.coordinates, &counts).unwrap());
    before.ranked()[..100].iter().map(|&gene| after.features[gene].rank).max().unwrap()
}

#[test]
fn noise_of_uneven_depth_is_calibrated() {
    for (kind, side) in [(LatticeKind::Hexagonal, 24), (LatticeKind::Square, 14)] {
        let noise = uneven(Lattice::rectangle(kind, side, side, |_, _| true).unwrap());
        let noise = noise.means(0.02, 10.0).plant(Pattern::Noise, 2000);
        let runs: Vec<_> =
            (0..3).map(|seed| analyse(noise.clone().seed(seed).run().unwrap().data)).collect();
        assert_calibrated(&kind.to_string(), &runs);
    }
}

#[test]
fn scattered_cells_are_calibrated_with_or_without_bins() {
    let cells = |seed| {
        let noise = TissueSimulation::new(50, 40).means(0.05, 3.0).plant(Pattern::Noise, 40);
        let (mut cells, mut rng) = (noise.seed(seed).run().unwrap().data, stream(seed, 99));
        cells.coordinates.mapv_inplace(|_| 100.0 * rng.random::<f64>().powi(2));
        cells
    };
    for analysis in [SpatialAnalysis::new(), SpatialAnalysis::new().bin(9.0)] {
        let runs: Vec<_> =
            (0..40).map(|seed| analysis.run(cells(seed)).unwrap().calls().clone()).collect();
        assert_calibrated("cells", &runs);
    }
}

#[test]
fn normalised_copies_give_the_result_of_their_counts() {
    let counts = with_patterns(uneven(hexagons(16, 16, |_, _| true)));
    let expected = analyse(counts.clone());
    let copies = [
        (Transform::Scaled, 1e6, (|v| v) as fn(f64) -> f64),
        (Transform::Log, 1e4, f64::ln_1p),
        (Transform::Log, 300.0, |v| (v.ln_1p() * 1e4).round() / 1e4),
        (Transform::Log2, 500.0, |v| (1.0 + v).log2()),
    ];
    for (transform, total, apply) in copies {
        let result = SpatialAnalysis::new().run(normalised(&counts, total, apply)).unwrap();
        assert_eq!(result.transform(), Some(transform));
        assert!(*result.calls() == expected, "{transform}");
    }
}

#[test]
fn counts_per_million_are_calibrated_without_normalising() {
    let noise = uneven(hexagons(20, 20, |_, _| true)).means(0.02, 10.0).plant(Pattern::Noise, 4000);
    let copy = normalised(&noise.run().unwrap().data, 1e6, |v| v);
    for method in [Method::Multiscale, Method::Standardised] {
        let result =
            SpatialAnalysis::new().method(method).normalise(Normalise::None).run(copy.clone());
        assert_calibrated("counts per million", &[result.unwrap().calls().clone()]);
    }
}

#[test]
fn intensities_are_not_taken_for_counts_and_have_no_unit() {
    let (data, mut rng) = (with_patterns(uneven(hexagons(12, 12, |_, _| true))), stream(1, 0));
    let values = dense(&data.matrix).mapv(|count| (count + 0.2) * rng.random_range(0.5..2.0));
    let run = |unit: f64| {
        SpatialAnalysis::new()
            .run(SpatialData::new(&data.coordinates, &(&values * unit)).unwrap())
            .unwrap()
    };
    let plain = run(1.0);
    for other in [run(1e-120), run(0.01), run(1e120)] {
        assert_eq!((other.transform(), changed(plain.calls(), other.calls())), (None, 0.0));
    }
}

#[test]
fn calls_ignore_order_unit_and_orientation() {
    let disc = |c: usize, r: usize| {
        (c as f64 + 0.5 * (r % 2) as f64 - 10.0).hypot(0.75f64.sqrt() * (r as f64 - 10.0)) < 8.2
    };
    let square = Lattice::rectangle(LatticeKind::Square, 16, 16, |_, _| true).unwrap();
    let mut sections =
        [hexagons(20, 14, |c, r| c * r % 7 != 3), hexagons(21, 21, disc), square.clone(), square]
            .map(|lattice| with_patterns(TissueSimulation::on(lattice)));
    // The last is cells, many of which share their coordinates.
    let mut rng = stream(3, 0);
    sections[3].coordinates.mapv_inplace(|v| {
        (v / 2.0).floor() + f64::from(rng.random_bool(0.2)) * rng.random::<f64>()
    });
    for data in sections {
        let [before, after] = [moved(&data), data]
            .map(|data| Multiscale::new().run(&data.coordinates, &data.matrix).unwrap());
        for (a, b) in before.iter().zip(&after) {
            assert!(
                (a.p_value.ln() - b.p_value.ln()).abs() < 1e-3 * (1.0 + a.score),
                "{a:?} {b:?}"
            );
            assert_eq!((a.q_value <= 0.05, a.hotspots), (b.q_value <= 0.05, b.hotspots));
        }
    }
}

#[test]
fn results_are_the_same_on_any_number_of_threads() {
    let data = with_patterns(uneven(hexagons(16, 16, |_, _| true)));
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| SpatialAnalysis::new().run(data.clone()).unwrap())
    });
    assert!(one.calls() == three.calls() && one.modules() == three.modules());
}

#[test]
fn one_more_gene_or_a_few_starved_wells_change_little() {
    let data = with_patterns(uneven(hexagons(24, 24, |_, _| true)));
    let before = analyse(data.clone());
    let strong =
        Array2::from_shape_fn(
            (data.matrix.wells(), 1),
            |(well, _)| if well < 100 { 10.0 } else { 1.0 },
        );
    let more = concatenate![Axis(1), dense(&data.matrix), strong];
    assert!(
        changed(&before, &analyse(SpatialData::new(&data.coordinates, &more).unwrap())) <= 0.02
    );
    assert!(worst_rank_when_starved(&data, &before) <= 150);
}

#[test]
fn a_panel_calls_its_markers_and_not_their_shadows() {
    for seed in 0..8 {
        let markers = uneven(hexagons(30, 30, |_, _| true))
            .means(5.0, 30.0)
            .folds(8.0, 30.0)
            .plant(Pattern::Layer, 5);
        let called = analyse(
            markers.means(0.3, 5.0).plant(Pattern::Noise, 35).seed(seed).run().unwrap().data,
        )
        .called();
        assert!((0..5).all(|marker| called.contains(&marker)) && called.len() <= 8, "{called:?}");
    }
}

#[test]
fn tiny_and_degenerate_sections_are_tested() {
    for wells in 1..12 {
        for spread in [0.0, 1.0, 1e300] {
            let points =
                Array2::from_shape_fn((wells, 2), |(well, axis)| spread * (well * axis) as f64);
            let counts = Array2::from_shape_fn((wells, 25), |(well, gene)| well * gene % 4);
            for test in Multiscale::new().run(&points, &counts).unwrap() {
                assert!(
                    test.score.is_finite() && test.effect.is_finite(),
                    "{wells} {spread}: {test:?}"
                );
                assert!(test.p_value > 0.0 && test.p_value <= 1.0, "{wells} {spread}: {test:?}");
            }
        }
    }
    let empty = SparseMatrix::new(0).unwrap();
    assert!(Multiscale::new().run(&Array2::<f64>::zeros((0, 2)), &empty).is_err());
    assert!(Multiscale::new().run(&array![[0.0, f64::NAN]], &array![1]).is_err());
    assert!(Multiscale::new().run(&array![[0.0, 1.0]], &array![1, 2]).is_err());
}
