//! Results of other software on real inputs, in the folder that `PERSIST_TOPO_DATA` names.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use approx::assert_relative_eq;
use ndarray::Array2;
use persist_topo_core::{Bar, Barcode, Categories, Detections, Direction, End};
use persist_topo_smlm::{
    Analysis, Basis, Clusterer, Configuration, Consensus, Cut, Filter, Score, ShapeKind,
};
use persist_topo_tomato::{Density, Labels, Tomato};

use crate::fields::with_truth;

type Columns = HashMap<String, Vec<f64>>;

fn path(name: &str) -> PathBuf {
    let folder = std::env::var("PERSIST_TOPO_DATA").expect("PERSIST_TOPO_DATA names the data");
    Path::new(&folder).join(name)
}

fn read(name: &str) -> Columns {
    let mut reader = csv::Reader::from_path(path(name)).unwrap();
    let (header, mut columns) = (reader.headers().unwrap().clone(), Columns::new());
    for record in reader.records() {
        for (name, cell) in header.iter().zip(&record.unwrap()) {
            columns.entry(name.into()).or_default().push(cell.parse().unwrap());
        }
    }
    columns
}

fn field(name: &str) -> Detections {
    let mut columns = read(&format!("smlm/{name}.csv"));
    let axes: Vec<_> = ["x", "y", "z"].iter().filter_map(|&axis| columns.remove(axis)).collect();
    let points = Array2::from_shape_fn((axes[0].len(), axes.len()), |(row, axis)| axes[axis][row]);
    let mut detections = Detections::from_coordinates(points).unwrap();
    detections.uncertainty = columns.remove("uncertainty");
    detections.frame = columns.remove("frame").map(|all| all.iter().map(|&f| f as i64).collect());
    detections.group = columns.remove("particle").map(|particles| Categories {
        names: (0..1000).map(|number| number.to_string()).collect(),
        codes: particles.iter().map(|&number| number as u32).collect(),
    });
    detections
}

fn labels(numbers: &[f64]) -> Labels {
    crate::labels(numbers.iter().map(|&number| number as usize))
}

#[test]
#[ignore = "needs PERSIST_TOPO_DATA"]
fn tomato_gives_rsmlms_labels_and_modes() {
    let sets = [
        ("blobs", 19.0, 6.0),
        ("rings", 30.0, 20.0),
        ("pore_field", 60.0, 10.0),
        ("origami", 40.0, 20.0),
        ("fgfr1/region1", 20.0, 10.0),
    ];
    for (name, radius, prominence) in sets {
        let found = Clusterer::tomato(radius, prominence).run(&field(name)).unwrap();
        let expected = |kind| read(&format!("expected/{}.{kind}.csv", name.replace('/', "_")));
        let numbers: Vec<f64> = found.clusters.labels().numbers().map(|n| n as f64).collect();
        assert!(numbers == expected("labels")["cluster"], "{name}");
        let modes = expected("modes");
        let mode = |(&birth, &death)| Bar {
            dim: 0,
            birth,
            end: if death < 0.0 { End::Essential } else { End::Finite(death) },
        };
        let bars = modes["birth"].iter().zip(&modes["death"]).map(mode).collect();
        let diagram = Barcode::new(Direction::Superlevel, bars);
        assert_eq!(found.diagram.unwrap().sorted(), diagram.sorted(), "{name}");
    }
}

#[test]
#[ignore = "needs PERSIST_TOPO_DATA"]
fn the_other_methods_give_rsmlms_partitions() {
    let (blobs, expected) = (field("blobs"), read("expected/blobs.other.csv"));
    let (field, threshold) = (Some(90_000.0), 2.0 * 759.0 / 90_000.0);
    let on_ripley = Tomato::new(19.0).density(Density::Ripley { radius: 19.0, field });
    let methods = [
        ("ripley", Clusterer::Ripley { radius: 15.0, threshold: 10.0, field }),
        ("voronoi_tile", Clusterer::Voronoi { threshold, first_rank: false }),
        ("voronoi_first_rank", Clusterer::Voronoi { threshold, first_rank: true }),
        ("components", Clusterer::Components { radius: 10.0 }),
        ("tomato_ripley", Clusterer::Tomato { tomato: on_ripley, cut: Cut::Prominence(6.0) }),
    ];
    for (name, method) in methods {
        assert!(
            *method.run(&blobs).unwrap().clusters.labels() == labels(&expected[name]),
            "{name}"
        );
    }

    // A border point that touches two clusters may go to either.
    let dbscan = Clusterer::Dbscan { radius: 25.0, min_points: 50 }.run(&blobs).unwrap();
    let (counts, found) = (dbscan.density.unwrap(), dbscan.clusters.labels());
    let is_settled = |&p: &usize| {
        let offset = |q: usize| &blobs.coordinates.row(p) - &blobs.coordinates.row(q);
        let cores = (0..blobs.len()).filter(|&q| counts[q] >= 50.0);
        cores.filter(|&q| offset(q).dot(&offset(q)) <= 625.0).all(|q| found[q] == found[p])
    };
    let settled: Vec<usize> = (0..blobs.len()).filter(is_settled).collect();
    let on_settled = |labels: &Labels| settled.iter().map(|&p| labels[p]).collect::<Labels>();
    assert!(settled.len() > 740);
    assert!(on_settled(found) == on_settled(&labels(&expected["dbscan"])));
}

#[test]
#[ignore = "needs PERSIST_TOPO_DATA"]
fn hulls_are_qhulls() {
    for (name, radius, prominence) in [("blobs", 19.0, 6.0), ("origami", 40.0, 20.0)] {
        let result = Analysis::new(Clusterer::tomato(radius, prominence)).run(field(name)).unwrap();
        for (column, expected) in read(&format!("expected/{name}.hulls.csv")) {
            let found = result.clusters_table().numbers(&column).unwrap();
            assert_relative_eq!(found[..], expected[..], max_relative = 1e-8);
        }
    }
}

#[test]
#[ignore = "needs PERSIST_TOPO_DATA"]
fn the_tutorials_rings_have_one_hole_each() {
    let consensus = Consensus::new(10.0).max_scale(75.0);
    let result =
        Analysis::new(Clusterer::tomato(30.0, 20.0)).topology(consensus).run(field("rings"));
    assert_eq!(result.unwrap().clusters_table().numbers("holes").unwrap(), [1.0; 5]);
}

#[test]
#[ignore = "needs PERSIST_TOPO_DATA"]
fn nuclear_pores_have_gudhis_bars_and_counts() {
    let analysis = Analysis::new(Clusterer::Groups).topology(Consensus::default().replicates(0));
    let result = analysis.run(field("nup107")).unwrap();
    let (clusters, counts) = (result.clusters_table(), read("expected/nup107.counts.csv"));
    assert_eq!(clusters.numbers("holes").unwrap(), counts["holes_xyz"]);
    assert_eq!(clusters.numbers("voids").unwrap(), counts["voids_xyz"]);
    let bars = read("expected/nup107.bars.csv");
    for (shape, particle) in result.topology.unwrap().shapes.into_iter().zip(1..=40) {
        let bar = |row: usize| {
            let death = bars["death"][row];
            let end = if death.is_finite() { End::Finite(death) } else { End::Essential };
            Bar { dim: bars["dim"][row] as usize, birth: bars["birth"][row], end }
        };
        let rows =
            (0..bars["dim"].len()).filter(|&row| bars["particle"][row] == f64::from(particle));
        let expected = Barcode::new(Direction::Sublevel, rows.map(bar).collect()).sorted();
        approx::assert_abs_diff_eq!(shape.unwrap().barcode.sorted(), expected, epsilon = 1e-9);
    }
}

#[test]
#[ignore = "needs PERSIST_TOPO_DATA"]
fn nuclear_pores_are_rings_of_fifty_nanometres() {
    let analysis = Analysis::new(Clusterer::Groups).filter(Filter::default().dims(2));
    let result = analysis.topology(Consensus::default()).run(field("nup107")).unwrap();
    let holes = result.clusters_table().numbers("holes").unwrap();
    assert_eq!(holes, read("expected/nup107.counts.csv")["holes_xy"]);
    let (shares, one_hole) =
        (result.topology.unwrap().shares(), Configuration { holes: 1, voids: 0 });
    let [consensus, confident] =
        [Basis::Consensus, Basis::Confident].map(|basis| shares.share(one_hole, basis).unwrap());
    let ring = result.profiles.iter().find(|profile| profile.configuration == one_hole).unwrap();
    let (sure, peaks) = (shares.total(Basis::Confident), [ring.share_peak(), ring.density_peak()]);
    println!("one hole {consensus}; confident {sure}, of which {confident}; peaks {peaks:?}");
    assert_relative_eq!([consensus, confident][..], [0.85, 0.95][..], epsilon = 0.02);
    assert!(sure.abs_diff(195) <= 10);
    assert_relative_eq!(peaks[..], [51.0, 47.0][..], epsilon = 2.0);
}

#[test]
#[ignore = "needs PERSIST_TOPO_DATA"]
fn nup107_pores_are_rings() {
    for (dims, min_share) in [(2, 0.97), (3, 0.9)] {
        let analysis = Analysis::new(Clusterer::Groups).filter(Filter::default().dims(dims));
        let shapes = analysis.run(field("nup107")).unwrap().shapes.unwrap();
        let radius = shapes.median_radius(ShapeKind::Ring).unwrap();
        let counts = ShapeKind::ALL.map(|kind| shapes.count(kind));
        println!(
            "nup107 in {dims}D: {counts:?}, {} borderline, radius {radius:.1}",
            shapes.borderline
        );
        assert!(counts[0] as f64 >= min_share * 356.0 && (46.0..=54.0).contains(&radius));
    }
}

#[test]
#[ignore = "needs PERSIST_TOPO_DATA"]
fn automatic_clusters_are_the_structures() {
    for (name, structures) in [("blobs", 4), ("rings", 5), ("origami", 210)] {
        assert_eq!(Analysis::default().run(field(name)).unwrap().stats.len(), structures, "{name}");
    }
    let origami = Analysis::default().truth(true).run(field("origami")).unwrap();
    assert!(origami.score.unwrap().adjusted_rand > 0.99);
}

#[test]
#[ignore = "needs PERSIST_TOPO_DATA"]
fn each_clear_pore_is_one_automatic_cluster() {
    let result = Analysis::default().shapes(true).run(field("pore_field")).unwrap();
    let (points, clusters) = (&result.detections.coordinates, &result.clustering.clusters);
    let mut reader = csv::Reader::from_path(path("expected/pore_field.pores.csv")).unwrap();
    let pores = reader.deserialize().map(Result::<(f64, f64, f64, String), _>::unwrap);
    let clear: Vec<_> = pores.filter(|pore| pore.3 == "True").collect();
    // One cluster has most of the pore's detections, and few others.
    let own_cluster = |&(x, y, ..): &(f64, f64, f64, String)| {
        let within =
            |row: usize, radius| (points[[row, 0]] - x).hypot(points[[row, 1]] - y) < radius;
        let in_pore = (0..points.nrows()).filter(|&row| within(row, 75.0)).count();
        clusters.iter().position(|members| {
            let count =
                |radius| members.iter().filter(|&&row| within(row as usize, radius)).count();
            5 * count(75.0) > 4 * in_pore && 5 * count(100.0) > 4 * members.len()
        })
    };
    let (own, shapes): (Vec<_>, _) =
        (clear.iter().filter_map(own_cluster).collect(), result.shapes.unwrap());
    let rings = own.iter().filter(|&&index| shapes.calls[index].kind == ShapeKind::Ring).count();
    let radius = shapes.median_radius(ShapeKind::Ring).unwrap();
    println!(
        "{} of {} are one cluster, and {rings} a ring, of radius {radius:.1}",
        own.len(),
        clear.len()
    );
    assert!(10 * own.len() >= 9 * clear.len() && 4 * rings >= 3 * clear.len());
    assert!((46.0..=54.0).contains(&radius));
}

#[test]
#[ignore = "needs PERSIST_TOPO_DATA"]
fn automatic_clusters_agree_with_the_truth_of_nieves() {
    let mean = |scores: Vec<Score>| Score::mean(&scores).unwrap();
    for (kind, least) in [("molecules", 0.71), ("blinking", 0.57)] {
        let of_scenario = |scenario| {
            let fields =
                with_truth(&path(&format!("benchmarks/nieves/{kind}_{scenario:02}"))).unwrap();
            let found = |field| Clusterer::default().run(field).unwrap().clusters;
            mean(
                fields
                    .iter()
                    .map(|(field, truth)| Score::of(found(field).labels(), truth).unwrap())
                    .collect(),
            )
        };
        let adjusted_rand = mean((2..=10).map(of_scenario).collect()).adjusted_rand;
        assert!(adjusted_rand >= least, "{kind}: {adjusted_rand}");
    }
}
