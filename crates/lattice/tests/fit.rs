//! Fitting and binning, against lattices whose sites are known.

use ndarray::{Array2, array};
use persist_topo_core::Sites;
use persist_topo_kernels::{Stream, stream};
use persist_topo_lattice::LatticeKind::{Hexagonal, Square};
use persist_topo_lattice::{Bins, Error, Lattice, LatticeKind};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::RngExt;
use rand::seq::SliceRandom;

fn block(kind: LatticeKind, columns: i32, rows: i32) -> Vec<[i32; 2]> {
    let site = |c, r| if kind == Hexagonal { [2 * c + r % 2, r] } else { [c, r] };
    (0..rows).flat_map(|r| (0..columns).map(move |c| site(c, r))).collect()
}

fn lattice(kind: LatticeKind, positions: Vec<[i32; 2]>) -> Lattice {
    Lattice::from_sites(&Sites { kind, positions }).unwrap()
}

fn adjacency(lattice: &Lattice) -> Vec<Vec<usize>> {
    let sorted = |well| {
        let mut around: Vec<_> = lattice.neighbours(well).collect();
        around.sort_unstable();
        around
    };
    (0..lattice.wells()).map(sorted).collect()
}

fn scattered(rng: &mut Stream, points: usize) -> Array2<f64> {
    Array2::from_shape_simple_fn((points, 2), || rng.random_range(0.0..1000.0))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn fitting_recovers_the_sites(
        seed: u64,
        kind in prop::sample::select(&[Hexagonal, Square][..]),
        jitter in 0.0..0.27,
        angle in 0.0..6.3f64,
        shear in -0.04..0.04,
        stretch in 0.95..1.05,
        mirror in prop::sample::select(&[1.0, -1.0][..]),
        (scale, offset) in prop::sample::select(&[(1.0, 0.0), (55.0, 1e9), (1e-300, 0.0), (1e298, 1e300)][..]),
    ) {
        let rng = &mut stream(seed, 0);
        let mut positions = block(kind, 24, 20);
        positions.retain(|&[_, row]| !(8..11).contains(&row) && rng.random::<f64>() < 0.85);
        positions.shuffle(rng);
        let truth = lattice(kind, positions);
        let mut points = truth.centres();
        for mut point in points.rows_mut() {
            let (away, (dy, dx)) = (jitter * rng.random::<f64>().sqrt(), rng.random_range(0.0..6.3f64).sin_cos());
            let (x, y) = (point[0] + away * dx + shear * point[1], (point[1] + away * dy) * stretch * mirror);
            point[0] = offset + scale * (x * angle.cos() - y * angle.sin());
            point[1] = offset + scale * (x * angle.sin() + y * angle.cos());
        }
        let fitted = Lattice::fit(points.view()).unwrap();
        prop_assert_eq!(fitted.kind(), kind);
        prop_assert_eq!(adjacency(&fitted), adjacency(&truth));
        prop_assert!((fitted.spacing() / scale - 1.0).abs() < 0.04);
        prop_assert!((fitted.centres() - &points).iter().all(|gap| (gap / scale).abs() < 0.36));
    }

    #[test]
    fn each_point_goes_to_the_nearest_bin(
        seed: u64,
        kind in prop::sample::select(&[Hexagonal, Square][..]),
    ) {
        let points = scattered(&mut stream(seed, 0), 100);
        let bins = Bins::new(points.view(), kind, 170.0).unwrap();
        let centres = bins.lattice().centres();
        for (point, &bin) in points.rows().into_iter().zip(bins.bin_of()) {
            let gap = |bin: usize| (centres[[bin, 0]] - point[0]).hypot(centres[[bin, 1]] - point[1]);
            prop_assert!((0..centres.nrows()).all(|other| gap(bin as usize) <= gap(other) + 1e-9));
        }
        let sums = bins.sum(&ndarray::Array1::from_elem(100, 2)).unwrap();
        prop_assert_eq!(sums.feature(0).1.iter().sum::<f64>(), 200.0);
    }
}

#[test]
fn a_checkerboard_is_hexagonal_unless_told_otherwise() {
    let positions = block(Hexagonal, 50, 10);
    let truth = adjacency(&lattice(Hexagonal, positions.clone()));
    let swapped: Vec<_> = positions.iter().map(|&[column, row]| [row, column]).collect();
    for points in [Array2::from(positions), Array2::from(swapped)] {
        assert_eq!(adjacency(&Lattice::fit(points.view()).unwrap()), truth);
        assert_eq!(Lattice::fit_as(points.view(), Square).unwrap().edges(), 9 * 99);
    }
    let tall = block(Hexagonal, 5, 30);
    assert_eq!(Lattice::fit(Array2::from(tall.clone()).view()).unwrap_err(), Error::Checkerboard);
    let told = Lattice::fit_as(Array2::from(tall.clone()).view(), Hexagonal).unwrap();
    assert_eq!(adjacency(&told), adjacency(&lattice(Hexagonal, tall)));
    let low_on_a_large_slide = Array2::from(block(Hexagonal, 20, 12)) + array![0, 80];
    assert_eq!(Lattice::fit(low_on_a_large_slide.view()).unwrap_err(), Error::Checkerboard);

    let even = Array2::from(block(Square, 5, 5)) * 2;
    let fitted = Lattice::fit(even.view()).unwrap();
    assert_eq!((fitted.kind(), fitted.edges()), (Square, 40));
}

#[test]
fn rows_outliers_and_thinned_tissue_fit() {
    assert_eq!(Lattice::fit(Array2::from(block(Square, 30, 1)).view()).unwrap().edges(), 29);
    assert_eq!(Lattice::fit(array![[0.0, 0.0], [0.3, 0.4]].view()).unwrap().edges(), 1);

    let mut positions = block(Square, 10, 10);
    positions.push([3_000_000, -2_000_000]);
    let fitted = Lattice::fit(Array2::from(positions).view()).unwrap();
    assert_eq!((fitted.edges(), fitted.piece_sizes()), (180, &[100, 1][..]));

    let (mut positions, mut rng) = (block(Square, 60, 60), stream(1, 0));
    positions.retain(|_| rng.random::<f64>() < 0.25);
    let fitted = Lattice::fit(Array2::from(positions.clone()).view()).unwrap();
    assert_eq!(adjacency(&fitted), adjacency(&lattice(Square, positions)));
}

#[test]
fn coarsening_pools_whole_blocks() {
    let bins = Bins::coarsen(&lattice(Square, block(Square, 6, 4)), 2).unwrap();
    assert_eq!(bins.sum(&ndarray::Array1::from_elem(24, 1)).unwrap().feature(0).1, [4.0; 6]);
    assert_eq!(bins.lattice().centres().row(0).to_vec(), [0.5, 0.5]);
    assert_eq!(bins.lattice().edges(), 7);
}

#[test]
fn bad_coordinates_are_named() {
    let error = |points: Array2<f64>| Lattice::fit(points.view()).unwrap_err();
    let repeated = array![[0.0, 0.0], [1.0, 0.0], [-0.0, 0.0]];
    assert_eq!(error(repeated), Error::SharedSite { first: 0, second: 2 });
    assert!(error(array![[0.0, 0.0], [1.0, f64::NAN]]).to_string().contains("index 1 is NaN"));
    assert!(error(Array2::zeros((4, 3))).to_string().contains("expected 2, found 3"));
    assert_eq!(error(Array2::zeros((1, 2))), Error::NoEdges { wells: 1 });
    assert_eq!(error(Array2::zeros((0, 2))), Error::NoEdges { wells: 0 });

    let grid = Array2::from(block(Square, 8, 8)).mapv(f64::from);
    let with = |extra: [f64; 2]| ndarray::concatenate![ndarray::Axis(0), grid, array![extra]];
    assert_eq!(error(with([2.1, 0.0])), Error::SharedSite { first: 2, second: 64 });
    assert!(matches!(error(with([1e300, 0.0])), Error::TooFar { well: 64, .. }));
    assert!(matches!(error(&grid * &array![0.5, 1.0]), Error::NoLattice { .. }));

    let Error::NoLattice { bin_size, .. } = error(scattered(&mut stream(1, 0), 2000)) else {
        panic!("scattered points must be refused")
    };
    assert!((65.0..90.0).contains(&bin_size), "{bin_size}");

    let odd = Sites { kind: Hexagonal, positions: vec![[0, 0], [1, 0]] };
    assert_eq!(
        Lattice::from_sites(&odd).unwrap_err(),
        Error::Parity { well: 1, column: 1, row: 0 }
    );
}

#[test]
fn vast_bins_and_spans_are_named() {
    let lattice = Lattice::rectangle(Square, 4, 4, |_, _| true).unwrap();
    let mut matrix = persist_topo_core::SparseMatrix::new(16).unwrap();
    matrix.push_feature([(0, 1.0)]).unwrap();
    let data = persist_topo_core::SpatialData {
        coordinates: lattice.centres(),
        sites: None,
        well_names: (0..16).map(|well| well.to_string()).collect(),
        feature_ids: vec!["a".into()],
        feature_names: vec!["a".into()],
        matrix,
    };
    for size in [4.0, 1e300] {
        let error =
            persist_topo_lattice::Alignment::new().bin(size).apply(data.clone()).unwrap_err();
        assert!(error.to_string().contains("small enough to give several bins"), "{error}");
    }
    let error = Lattice::fit(&((lattice.centres() - 1.5) * 1e308)).unwrap_err();
    assert!(error.to_string().starts_with("the span of the coordinates"), "{error}");
}

#[test]
fn binning_is_checked_and_can_be_cancelled() {
    use persist_topo_core::{Progress, SparseMatrix};
    use persist_topo_lattice::Alignment;

    assert!(Alignment::new().bin(2.0).check().is_ok());
    assert!(!Alignment::new().bin(f64::NAN).check().unwrap_err().is_cancelled());
    let bins = Bins::coarsen(&lattice(Square, block(Square, 6, 4)), 2).unwrap();
    let counts = SparseMatrix::from_entries(24, 1, [(0, 0, 1.0)].into_iter()).unwrap();
    let stop = Progress::new(|_, _| std::ops::ControlFlow::Break(()));
    assert!(bins.progress(stop).sum(&counts).unwrap_err().is_cancelled());
}
