use approx::assert_relative_eq;
use persist_topo_smlm::{ClusterStats, Error, SizeFilter, measure};
use proptest::prelude::*;

use crate::{detections, labels, one_cluster, seeded};

fn stats<const D: usize>(points: &[[f64; D]]) -> Result<ClusterStats, Error> {
    let detections = detections(points);
    Ok(measure(&detections, &one_cluster(&detections))?[0])
}

/// Turns a point about two axes, by angles that leave no coordinate exact.
fn rotated([x, y, z]: [f64; 3]) -> [f64; 3] {
    let ((s, c), (t, d)) = (0.7f64.sin_cos(), 1.9f64.sin_cos());
    let (x, y) = (c * x - s * y, s * x + c * y);
    [x, d * y - t * z, t * y + d * z]
}

/// Sums over the triples that have every point behind them; for points in general position.
fn naive_solid(points: &[[f64; 3]]) -> (f64, f64) {
    let (mut area, mut volume) = (0.0, 0.0);
    let len = points.len();
    for (i, j) in (0..len).flat_map(|i| (i + 1..len).map(move |j| (i, j))) {
        for k in (i + 1..len).filter(|&k| k != j) {
            let from_i = |p: usize| [0, 1, 2].map(|axis| points[p][axis] - points[i][axis]);
            let (u, v) = (from_i(j), from_i(k));
            let normal = [(1, 2), (2, 0), (0, 1)].map(|(a, b)| u[a] * v[b] - u[b] * v[a]);
            let along = |w: [f64; 3]| (0..3).map(|axis| normal[axis] * w[axis]).sum::<f64>();
            if (0..len).all(|p| p == j || p == k || along(from_i(p)) <= 0.0) {
                area += along(normal).sqrt() / 2.0;
                volume += along(points[i]) / 6.0;
            }
        }
    }
    (area, volume)
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn solid_hulls_match_the_definition(
        points in prop::collection::vec(prop::array::uniform3(-9.0..9.0), 4..40),
    ) {
        let (found, (area, volume)) = (stats(&points).unwrap(), naive_solid(&points));
        assert_relative_eq!(found.area, area, max_relative = 1e-10);
        assert_relative_eq!(found.volume.unwrap(), volume, max_relative = 1e-10);
    }

    /// Small whole numbers bring duplicate, collinear and coplanar points.
    #[test]
    fn a_prisms_volume_is_its_base_times_its_height(
        base in prop::collection::vec(prop::array::uniform2((0..6).prop_map(f64::from)), 1..30),
    ) {
        // Half the sum over the sides, each taken once and at its full length.
        let mut distinct = base.clone();
        distinct.sort_by(|a, b| a.partial_cmp(b).unwrap());
        distinct.dedup();
        let is_side = |a: [f64; 2], b: [f64; 2]| distinct.iter().all(|p| {
            let turn = (b[0] - a[0]) * (p[1] - a[1]) - (b[1] - a[1]) * (p[0] - a[0]);
            let between = (p[0] - a[0]) * (p[0] - b[0]) + (p[1] - a[1]) * (p[1] - b[1]) <= 0.0;
            turn > 0.0 || (turn == 0.0 && between)
        });
        let pairs = distinct.iter().flat_map(|&a| distinct.iter().map(move |&b| (a, b)));
        let sides = pairs.filter(|&(a, b)| is_side(a, b));
        let area = sides.map(|(a, b)| a[0] * b[1] - a[1] * b[0]).sum::<f64>() / 2.0;
        assert_eq!(stats(&base).unwrap().area, area);

        let prism = base.iter().flat_map(|&[x, y]| [0.0, 1.0, 3.0].map(|z| [x, y, z]));
        for points in [prism.clone().collect::<Vec<_>>(), prism.map(rotated).collect()] {
            assert_relative_eq!(stats(&points).unwrap().volume.unwrap(), 3.0 * area, max_relative = 1e-12);
        }
    }
}

#[test]
fn moments_have_their_textbook_values() {
    let mut square = detections(&[[0.0, 0.0], [6.0, 0.0], [0.0, 8.0], [6.0, 8.0]]);
    square.coordinates += 1e9;
    square.frame = Some(vec![1, 1, 1, 5]);
    let found = measure(&square, &one_cluster(&square)).unwrap()[0];
    assert_eq!(found.centroid, [1e9 + 3.0, 1e9 + 4.0, 0.0]);
    assert_eq!((found.radius_of_gyration, found.area, found.volume), (5.0, 48.0, None));
    assert_relative_eq!(found.sd.unwrap()[0], 12f64.sqrt());
    assert_eq!(found.frame.map(|frame| (frame.mean, frame.sd)), Some((2.0, Some(2.0))));
}

#[test]
fn degenerate_clusters_have_size_zero_and_no_density() {
    let shifted = |point| rotated(point).map(|v| v + 12_345.678);
    let plane: Vec<_> =
        (0..49).map(|i| shifted([f64::from(i / 7), f64::from(i % 7), 0.0])).collect();
    let line: Vec<_> = (0..9).map(|i| [0.1 * f64::from(i) + 700.0, 0.3 * f64::from(i)]).collect();
    let cases = [
        stats(&[[1.0, 2.0]]),
        stats(&[[1.0, 2.0, 3.0]]),
        stats(&[[1.0, 2.0]; 5]),
        stats(&[[1.0, 2.0, 3.0]; 5]),
        stats(&line),
        stats(&plane[..7]),
        stats(&plane),
    ];
    for found in cases.map(Result::unwrap) {
        assert_eq!((found.area, found.volume.unwrap_or(0.0), found.density), (0.0, 0.0, None));
        assert!(found.radius_of_gyration.is_finite());
        assert_eq!(found.sd.is_some(), found.detections > 1);
    }
}

#[test]
fn sizes_that_floating_point_cannot_hold_are_errors() {
    let triangle = |side: f64| stats(&[[0.0, 0.0], [side, 0.0], [0.0, side]]);
    assert_relative_eq!(triangle(1e150).unwrap().area, 0.5e300, max_relative = 1e-15);
    assert_relative_eq!(triangle(1e-150).unwrap().density.unwrap(), 6e300, max_relative = 1e-15);
    for found in [triangle(1e300), triangle(1e-300), stats(&[[f64::MAX; 3], [f64::MIN; 3]])] {
        assert_eq!(found, Err(Error::Range { cluster: "1".into() }));
    }
}

#[test]
fn the_size_filter_renumbers_what_it_keeps() {
    let points = detections(&[[9.0, 9.0], [0.0, 0.0], [2.0, 0.0], [0.0, 2.0]]);
    let apply = |filter: SizeFilter| {
        let mut clusters = labels([1, 2, 2, 2]).into();
        let mut stats = measure(&points, &clusters)?;
        filter.apply(&mut clusters, &mut stats)?;
        assert_eq!(stats, measure(&points, &clusters)?);
        Ok::<_, Error>(clusters.labels().clone())
    };
    assert_eq!(apply(SizeFilter::default().area(2.0..=2.0)), Ok(labels([0, 1, 1, 1])));
    assert_eq!(apply(SizeFilter::default().detections(0..=2)), Ok(labels([1, 0, 0, 0])));
    assert!(apply(SizeFilter::default().area(1.0..=f64::NAN)).is_err());
    assert!(apply(SizeFilter::default().volume(0.0..=1.0)).is_err());
}
