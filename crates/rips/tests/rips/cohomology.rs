//! Cohomology on inputs that outgrow the first lists of neighbours, and its handing over.

use ndarray::{Array2, Axis, concatenate};
use persist_topo_kernels::simd::for_each_level;
use persist_topo_kernels::stream;
use persist_topo_rips::{Algorithm, Rips, Space};

use crate::oracle::Oracle;
use crate::shapes::{SHAPES, Shape, distances, non_metric};
use crate::triples;

fn cohomology() -> Rips {
    Rips::new(1).algorithm(Algorithm::Cohomology)
}

fn link() -> Rips {
    Rips::new(1).algorithm(Algorithm::DenseLink)
}

#[test]
fn points_in_many_dimensions_match_the_oracle() {
    for (shape, dims) in SHAPES.iter().flat_map(|shape| [3, 8, 19].map(|dims| (shape, dims))) {
        let points = shape.draw(45, dims, 1);
        let expected = Oracle::new(&distances(&points), 1, f64::INFINITY).bars();
        for_each_level(|| assert_eq!(triples(&cohomology().compute(&points).unwrap()), expected));
    }
}

#[test]
fn clouds_and_matrices_match_the_link_algorithm() {
    let cases = SHAPES.iter().flat_map(|shape| [1, 2, 3, 4, 9, 33].map(|dims| (shape, dims)));
    for (seed, (shape, dims)) in cases.enumerate() {
        let points = shape.draw(200 + 7 * seed, dims, seed as u64);
        let matrix = distances(&points);
        for cap in [matrix[[0, 1]] / 2.0, matrix[[0, 1]], f64::INFINITY] {
            let (rips, expected) =
                (cohomology().max_scale(cap), link().max_scale(cap).compute(&points));
            assert_eq!(rips.compute(&points), expected, "{shape:?} in {dims}");
            assert_eq!(rips.compute(Space::matrix(matrix.view())), expected);
        }
    }
    for (size, levels) in [(40, 3), (60, 1000), (150, 10)] {
        let matrix = non_metric(size, levels, &mut stream(2, 0));
        let [found, expected] =
            [cohomology(), link()].map(|rips| rips.compute(Space::matrix(matrix.view())));
        assert_eq!(found, expected);
    }
}

#[test]
fn brief_holes_need_no_room_for_the_edges() {
    for (shape, dims) in [(Shape::Uniform, 3), (Shape::Grid, 3), (Shape::Uniform, 6)] {
        let (points, limit) = (shape.draw(2000, dims, 3), 12 << 20);
        assert!(link().memory_limit(limit).compute(&points).unwrap_err().lacks_memory());
        let (rips, expected) = (Rips::new(1).memory_limit(limit), link().compute(&points).unwrap());
        assert!(expected.in_dim(1).count() > 500);
        for_each_level(|| assert_eq!(rips.compute(&points).unwrap(), expected));
        assert_eq!(rips.compute(Space::matrix(distances(&points).view())).unwrap(), expected);
    }
}

/// A ring of radius 1 in the first two of three dimensions.
fn ring(points: usize) -> Array2<f64> {
    concatenate![Axis(1), Shape::Shell.draw(points, 2, 4), Array2::zeros((points, 1))]
}

#[test]
fn a_lasting_hole_needs_only_the_edges_before_its_death() {
    let points = concatenate![Axis(0), ring(500), ring(500) + 20.0, ring(500) - 20.0];
    let limit = link().memory_estimate(&points).unwrap() * 3 / 4;
    let barcode = Rips::new(1).memory_limit(limit).compute(&points).unwrap();
    assert_eq!(barcode.count_above(1, 1.0), 3);
    assert_eq!(barcode, link().compute(&points).unwrap());
}

#[test]
fn a_hole_that_the_sample_lacks_is_followed_to_its_death() {
    // A sample of a matrix takes every eighth point, and those are all in one far clump.
    let mut points = ring(600);
    points
        .rows_mut()
        .into_iter()
        .step_by(8)
        .for_each(|mut point| point.mapv_inplace(|at| 9.0 + at / 1e3));
    let barcode = cohomology().compute(Space::matrix(distances(&points).view())).unwrap();
    assert_eq!(barcode.count_above(1, 1.0), 1);
    assert_eq!(barcode, link().compute(&points).unwrap());
}
