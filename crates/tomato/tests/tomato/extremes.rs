use ndarray::{Array2, Axis, array, concatenate};
use persist_topo_tomato::{Density, Error, Graph, Modes, NeighbourGraph, Tomato};

use crate::properties::cloud;

fn message(result: Result<Modes, Error>) -> String {
    result.unwrap_err().to_string()
}

#[test]
fn scale_and_offset_change_no_label() {
    let points = cloud(3, 500, 2, Some(0.25));
    let by_radius = Tomato::new(2.0).fit(points.view()).unwrap();
    let by_nearest = Tomato::nearest(6).fit(points.view()).unwrap().cut_to(5).unwrap();
    for (scale, offset) in [(2f64.powi(990), 0.0), (2f64.powi(-990), 0.0), (1.0, 1e9)] {
        let moved = &points * scale + offset;
        assert_eq!(Tomato::new(2.0 * scale).fit(moved.view()).unwrap(), by_radius);
        assert_eq!(Tomato::nearest(6).fit(moved.view()).unwrap().cut_to(5).unwrap(), by_nearest);
    }
    assert!(message(Tomato::delaunay().fit((&points * 1e300).view())).contains("Voronoi tile"));
    assert!(message(Tomato::new(1e-300).fit((&points * 1e300).view())).contains("ratio"));
}

#[test]
fn a_far_outlier_is_noise_and_changes_nothing_else() {
    let points = cloud(4, 500, 3, None);
    let with_outlier = concatenate![Axis(0), points, array![[f64::MAX, f64::MIN, 0.0]]];
    let labels = Tomato::new(3.0).fit(with_outlier.view()).unwrap().cut(4.0).unwrap();
    assert_eq!(labels[..500], Tomato::new(3.0).fit(points.view()).unwrap().cut(4.0).unwrap()[..]);
    assert_eq!(labels[500], None);
}

#[test]
fn spacing_over_hundreds_of_orders_of_magnitude_works() {
    let points = Array2::from_shape_fn((1000, 1), |(row, _)| 2f64.powi(row as i32));
    let labels = Tomato::new(4.0).fit(points.view()).unwrap().cut(2.0).unwrap();
    assert_eq!(labels.sizes(), [4]);
}

#[test]
fn equal_points_and_a_covering_radius_give_one_cluster() {
    let equal = Array2::from_elem((50_000, 2), 7.0);
    for tomato in [Tomato::new(1.0), Tomato::nearest(5), Tomato::delaunay()] {
        assert_eq!(tomato.fit(equal.view()).unwrap().cut(0.0).unwrap().sizes(), [50_000]);
    }
    let modes = Tomato::new(1e300).fit(cloud(1, 100_000, 3, None).view()).unwrap();
    assert_eq!(modes.prominences(), [100_000.0]);
}

#[test]
fn collinear_points_have_voronoi_tiles() {
    let line = array![[0.0, 5.0], [4.0, 5.0], [4.0, 5.0], [10.0, 5.0]];
    let graph = NeighbourGraph::new(line.view(), &Graph::Delaunay).unwrap();
    let density = |first_rank| graph.density(&Density::Voronoi { first_rank }).unwrap();
    // The strip is 2 high, and the tiles are 3, 5 and 4 long.
    let expected = [[1.0 / 6.0, 0.2, 0.2, 0.125], [3.0 / 16.0, 4.0 / 24.0, 4.0 / 24.0, 3.0 / 18.0]];
    for (found, expected) in [density(false), density(true)].iter().zip(expected) {
        assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-14), "{found:?}");
    }
}

fn tile_areas(points: &Array2<f64>) -> Vec<f64> {
    let graph = NeighbourGraph::new(points.view(), &Graph::Delaunay).unwrap();
    let density = graph.density(&Density::Voronoi { first_rank: false }).unwrap();
    density.into_iter().map(f64::recip).collect()
}

#[test]
fn a_long_line_and_one_point_beside_it_have_tiles() {
    let mut points = Array2::from_shape_fn((30_001, 2), |(row, _)| row as f64);
    points[[9000, 0]] = 20_000.0;
    let covered: f64 = tile_areas(&points).iter().sum();
    assert!((covered / (1.44 * 9e8) - 1.0).abs() < 1e-10, "{covered}");
}

#[test]
fn a_far_outlier_costs_inner_tiles_no_precision() {
    let grid = Array2::from_shape_fn((25, 2), |(row, axis)| 0.3 * [row / 5, row % 5][axis] as f64);
    let areas = tile_areas(&concatenate![Axis(0), grid, array![[1e15, 3e15]]]);
    assert!((areas[12] - 0.09).abs() < 1e-15, "{}", areas[12]);
}

#[test]
fn empty_and_one_point_inputs_work() {
    let ripley = Tomato::new(1.0).density(Density::Ripley { radius: 1.0, field: None });
    for tomato in [Tomato::new(1.0), Tomato::nearest(3), Tomato::delaunay(), ripley] {
        for len in [0, 1] {
            let modes = tomato.fit(Array2::<f32>::zeros((len, 2)).view()).unwrap();
            assert_eq!((modes.diagram().bars().len(), modes.cut(0.0).unwrap().len()), (len, len));
        }
    }
}

#[test]
fn the_suggestion_ignores_noise_and_one_towering_peak() {
    let noise = (0..3000).map(|i| f64::from(1 + i % 4));
    let peaks: Vec<f64> = noise.chain((40..90).map(f64::from)).chain([50_000.0]).collect();
    let mut apart = petgraph::graph::UnGraph::<(), ()>::default();
    peaks.iter().for_each(|_| _ = apart.add_node(()));
    assert_eq!(Modes::of_graph(&apart, &peaks).unwrap().suggest_threshold(), Some(22.0));

    let few_and_a_bead = [1.0, 1.0, 2.0, 2.0, 3.0, 30.0, 33.0, 35.0, 5000.0];
    apart.retain_nodes(|_, node| node.index() < few_and_a_bead.len());
    assert_eq!(Modes::of_graph(&apart, &few_and_a_bead).unwrap().suggest_threshold(), Some(16.5));
}

#[test]
fn bad_input_names_the_culprit() {
    let points = array![[0.0, 0.0], [1.0, 0.0]];
    let fit = |tomato: Tomato| message(tomato.fit(points.view()));
    assert!(fit(Tomato::new(f64::NAN)).contains("radius is NaN"));
    assert!(fit(Tomato::new(-1.0)).contains("radius is -1"));
    assert!(fit(Tomato::nearest(0)).contains("neighbours is 0"));
    let with = |density| fit(Tomato::new(1.0).density(density));
    assert!(with(Density::Gaussian { bandwidth: 0.0 }).contains("bandwidth is 0"));
    assert!(with(Density::Given(vec![1.0])).contains("expected 2, found 1"));
    assert!(with(Density::Given(vec![1.0, f64::NAN])).contains("index 1 is NaN"));
    assert!(with(Density::Ripley { radius: 1.0, field: None }).contains("axis 1"));
    assert!(fit(Tomato::new(1.0).graph(Graph::Edges(vec![[0, 2]]))).contains("point 2"));
    let nan = array![[0.0, 0.0], [0.0, f64::NAN]];
    assert!(message(Tomato::new(1.0).fit(nan.view())).contains("index 1 is NaN"));
    assert!(message(Tomato::new(1.0).fit(cloud(1, 5, 4, None).view())).contains("have 4"));
    assert!(message(Tomato::delaunay().fit(cloud(1, 5, 3, None).view())).contains("have 3"));
    let modes = Tomato::new(1.0).fit(points.view()).unwrap();
    assert!(modes.cut(f64::NAN).is_err() && modes.cut(-1.0).is_err() && modes.cut_to(0).is_err());
    assert_eq!(modes.cut_to(2), Err(Error::TooFewModes { wanted: 2, modes: 1 }));
}

#[test]
fn work_past_a_limit_is_refused() {
    let crowd = Array2::<f64>::zeros((200_000, 2));
    let gaussian = Tomato::new(1.0).density(Density::Gaussian { bandwidth: 1.0 });
    assert!(message(gaussian.fit(crowd.view())).contains("40000000000 pairs"));
    assert!(message(Tomato::nearest(5000).fit(crowd.view())).contains("neighbours in all"));
}
