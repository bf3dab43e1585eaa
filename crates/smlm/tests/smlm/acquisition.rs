//! Fiducials, dark frames, channels, edges and the way back to the input's rows.

use ndarray::{Array2, Axis, array};
use persist_topo_core::{Categories, Column, Detections, Table};
use persist_topo_kernels::stream;
use persist_topo_smlm::{
    Analysis, Basis, Blinks, Clusterer, Comparison, Consensus, Correlation, Error, Filter, Pattern,
    Region, ShapeKind, Simulation, Skipped,
};
use rand::RngExt;

fn rings() -> Detections {
    Simulation::grid(Pattern::RING, 9, 2).unwrap().seed(1).run().unwrap().detections
}

/// Adds a spot of this width, between the rings, that is seen in these frames.
fn with_spot(mut field: Detections, width: f64, frames: impl Iterator<Item = i64>) -> Detections {
    let mut rng = stream(2, 0);
    for frame in frames {
        let at = array![0.0, 0.0].mapv(|_: f64| 300.0 + width * (rng.random::<f64>() - 0.5));
        field.coordinates.push(Axis(0), at.view()).unwrap();
        field.rows.push(field.rows.len() as u32);
        field.frame.as_mut().unwrap().push(frame);
        field.uncertainty.as_mut().unwrap().push(3.0);
    }
    field
}

fn markers(analysis: &Analysis, field: Detections) -> Vec<usize> {
    let stats = analysis.run(field).unwrap().stats;
    stats.iter().filter(|stats| stats.fiducial).map(|stats| stats.detections).collect()
}

#[test]
fn a_bead_is_marked_and_left_out_of_the_statistics() {
    let analysis =
        Analysis::new(Clusterer::tomato(40.0, 15.0)).topology(Consensus::default().replicates(0));
    let [clean, beaded] =
        [rings(), with_spot(rings(), 10.0, 1..=4000)].map(|f| analysis.run(f).unwrap());
    let flags = beaded.clusters_table().flags("fiducial").unwrap().to_vec();
    let bead = flags.iter().position(|&flag| flag == Some(true)).unwrap();
    assert!(flags.len() == 10 && beaded.stats[bead].detections >= 4000);
    let topology = beaded.topology.as_ref().unwrap();
    assert_eq!(
        (&topology.shapes[bead], topology.shares().total(Basis::Full)),
        (&Err(Skipped::Fiducial), 9)
    );
    let shapes = beaded.shapes.as_ref().unwrap();
    assert_eq!(
        (shapes.calls[bead].hollow_p, ShapeKind::ALL.map(|kind| shapes.count(kind))),
        (None, [9, 0, 0, 0])
    );

    let found =
        Comparison::between(&[clean.sample("a", "clean"), beaded.sample("b", "beaded")]).unwrap();
    for name in ["clusters", "detections"] {
        let [a, b] = [0, 1].map(|at| found.measure(name).unwrap().conditions[at].values[0]);
        assert!((a / b - 1.0).abs() < 0.01, "{name}: {a}, {b}");
    }
}

#[test]
fn a_bead_alone_does_not_make_a_field_clustered() {
    let noise = Simulation::grid(Pattern::UNIFORM, 25, 2).unwrap().run().unwrap().detections;
    let field = with_spot(noise, 10.0, (1..=20_000).filter(|frame| frame % 4 > 0));
    assert_eq!(markers(&Analysis::default(), field.clone()).len(), 1);
    assert!(!Analysis::default().correlation(Correlation::new(), field).unwrap().is_clustered());
}

#[test]
fn beads_have_no_say_in_the_automatic_scale() {
    let radius =
        |field| Analysis::default().run(field).unwrap().clustering.estimates.unwrap().radius;
    for width in [2.0, 20.0] {
        let field = with_spot(rings(), width, 1..=12_000);
        assert!((radius(field.clone()) / radius(rings()) - 1.0).abs() < 0.05);
        let stats = Analysis::default().run(field).unwrap().stats;
        assert_eq!(
            [true, false].map(|is| stats.iter().filter(|one| one.fiducial == is).count()),
            [1, 9]
        );
    }
}

#[test]
fn markers_are_told_from_bright_structures() {
    let analysis = Analysis::new(Clusterer::tomato(40.0, 15.0));
    let count = |width, frames: Vec<i64>| {
        markers(&analysis, with_spot(rings(), width, frames.into_iter())).len()
    };
    assert_eq!(count(10.0, (1..=20_000).filter(|frame| frame % 4 > 0).collect()), 1);
    // A dim marker is one point; a structure that is active as often is wider.
    assert_eq!(count(8.0, (1..=20_000).step_by(5).collect()), 1);
    assert_eq!(count(60.0, (1..=20_000).step_by(5).collect()), 0);
    // One long blink, and many emitters at once.
    assert_eq!(count(10.0, (100..300).collect()), 0);
    assert_eq!(count(60.0, (0..4000).map(|at| at / 4).collect()), 0);

    // Merging leaves only a detection for each unbroken run of frames.
    let flickering = with_spot(rings(), 10.0, (1..=20_000).filter(|frame| frame % 100 > 0));
    assert_eq!(markers(&analysis.clone().merge_blinks(20.0), flickering).len(), 1);

    let blobs = Array2::from_shape_fn((3000, 2), |(row, axis)| {
        row / 1000 * 500 + row * (3 + 4 * axis) % 31
    });
    let mut numbered = Detections::new(&blobs).unwrap();
    numbered.frame = Some((0..3000).collect());
    assert_eq!(markers(&analysis, numbered), [0; 0]);
}

#[test]
fn blinks_merge_across_dark_frames() {
    let mut detections = Detections::new(&array![[0, 0], [2, 0], [4, 0], [0, 0], [90, 0]]).unwrap();
    detections.frame = Some(vec![1, 2, 5, 9, 3]);
    let merged_into =
        |dark| Blinks::new(10.0).dark_frames(dark).merge(&detections).unwrap().merged_into;
    assert_eq!([0, 1].map(merged_into), [[0, 0, 1, 2, 3]; 2]);
    assert_eq!([2, 3].map(merged_into), [[0, 0, 0, 1, 2], [0, 0, 0, 0, 1]]);
    assert!(Blinks::new(10.0).dark_frames(1_000_000).check().is_err());

    // A simulated label's blinks lie a few frames apart.
    let field = rings();
    let left = |dark| Blinks::new(75.0).dark_frames(dark).merge(&field).unwrap().detections.len();
    assert!(field.len() > left(0) && 4 * left(0) > 5 * left(50));
}

#[test]
fn every_input_row_gets_its_cluster_back() {
    let points = array![[0, 0], [1, 0], [2, 0], [3, 0], [50, 50], [2, 1], [70, 0]];
    let mut detections = Detections::new(&points).unwrap();
    detections.frame = Some(vec![1, 2, 10, 20, 30, 40, 50]);
    detections.photons = Some(vec![9.0, 9.0, 9.0, 9.0, 9.0, 1.0, 9.0]);
    detections.channel =
        Some(Categories { names: vec!["a".into(), "b".into()], codes: vec![0, 0, 1, 0, 0, 0, 1] });
    let analysis = Analysis::new(Clusterer::Components { radius: 2.0 })
        .filter(Filter::default().min_photons(5.0))
        .pool_channels(true)
        .merge_blinks(1.5);
    let result = analysis.run(detections).unwrap();
    let input = Table::default().with("cluster", Column::counts(0..7)).unwrap();
    let table = result.annotate(input.clone()).unwrap();
    let [one, noise] = [Some(1), Some(0)];
    assert_eq!(
        table.column("cluster"),
        Some(&Column::Integer(vec![one, one, one, one, noise, None, noise]))
    );
    assert_eq!(table.column("input_cluster"), input.column("cluster"));
    assert!(result.annotate(Table::default().with("x", Column::counts(0..3)).unwrap()).is_err());

    let clusters = result.clusters_table();
    assert_eq!(
        ["detections_a", "detections_b"].map(|name| clusters.numbers(name).unwrap()),
        [[2.0], [1.0]]
    );
}

#[test]
fn clusters_that_the_region_cuts_are_flagged() {
    // The rings are 300 nm apart, from 150 nm. The region cuts through the third column.
    let region = Region::rectangle([0.0, 0.0], [750.0, 900.0]).unwrap();
    let analysis =
        Analysis::new(Clusterer::tomato(50.0, 15.0)).filter(Filter::default().region(region));
    let stats = analysis.run(rings()).unwrap().stats;
    assert_eq!(stats.len(), 9);
    assert!(stats.iter().all(|cluster| cluster.on_edge == (cluster.centroid[0] > 600.0)));
}

#[test]
fn a_filter_that_leaves_nothing_is_an_error() {
    let run = |filter: Filter| {
        Analysis::new(Clusterer::tomato(40.0, 15.0)).filter(filter).run(rings()).err()
    };
    let in_micrometres = Region::rectangle([0.0, 0.0], [0.9, 0.9]).unwrap();
    for (filter, words) in [
        (Filter::default().region(in_micrometres), ["the region", "unit"]),
        (Filter::default().max_uncertainty(0.02), ["maximum uncertainty", "none of"]),
        (Filter::default().frames(1..=400).max_uncertainty(8.0), ["filters together", "none of"]),
    ] {
        let error = run(filter).unwrap();
        assert!(matches!(error, Error::NothingKept { .. }), "{error}");
        assert!(words.iter().all(|word| error.to_string().contains(word)), "{error}");
    }
}
