use std::ops::ControlFlow;

use approx::assert_relative_eq;
use persist_topo_core::{Categories, Detections, Progress, Table};
use persist_topo_smlm::{
    Analysis, Basis, Clusterer, Clusters, Configuration, Consensus, Cut, Error, Pattern, Radial,
    Simulation, SizeFilter,
};
use persist_topo_tomato::Tomato;

use crate::{detections, one_cluster};

const ONE_HOLE: Configuration = Configuration { holes: 1, voids: 0 };

fn circle(points: usize, radius: f64) -> Vec<[f64; 2]> {
    let angle = |i| std::f64::consts::TAU * i as f64 / points as f64;
    (0..points).map(|i| [radius * angle(i).cos(), radius * angle(i).sin()]).collect()
}

fn header(table: &Table) -> String {
    table.columns().iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(",")
}

#[test]
fn agreement_is_the_chance_that_the_weights_give() {
    // Only a replicate with all four corners has the hole. One corner has a tenth of the others'
    // weight, so that happens with probability 4! * 10^3 / 31^4; with equal weights, 4! / 4^4.
    let mut square = detections(&circle(4, 100.0));
    let agreement = |square: &Detections| {
        let topology = Consensus::new(15.0).replicates(20_000).run(square, &one_cluster(square));
        let shape = topology.unwrap().shapes.remove(0).unwrap();
        assert_eq!((shape.full, shape.consensus.unwrap().configuration.holes), (ONE_HOLE, 0));
        shape.consensus.unwrap().agreement
    };
    assert_relative_eq!(agreement(&square), 1.0 - 24.0 / 256.0, epsilon = 0.006);
    square.uncertainty = Some(vec![5.0, 5.0, 9.0, 5.0]);
    assert_relative_eq!(agreement(&square), 1.0 - 24_000.0 / 923_521.0, epsilon = 0.004);

    let evenly = Consensus::new(15.0).replicates(20_000).weighting(0.0);
    let topology = evenly.run(&square, &one_cluster(&square)).unwrap();
    let vote = topology.shapes[0].as_ref().unwrap().consensus.unwrap();
    assert_relative_eq!(vote.agreement, 1.0 - 24.0 / 256.0, epsilon = 0.006);
    let profiles = |least| {
        Radial::default().min_agreement(least).run(&square, &one_cluster(&square), &topology)
    };
    assert_eq!([0.85, 0.95].map(|least| profiles(least).unwrap().len()), [1, 0]);
}

#[test]
fn threads_and_other_clusters_change_nothing() {
    let field = Simulation::grid(Pattern::RING, 6, 2).unwrap().run().unwrap();
    let clusters = Clusters::from(field.truth);
    let run = |threads, clusters: &Clusters| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let consensus = Consensus::default().replicates(20).seed(4);
        pool.install(|| consensus.run(&field.detections, clusters).unwrap().shapes)
    };
    let shapes = run(1, &clusters);
    assert_eq!(shapes, run(3, &clusters));
    assert_eq!(shapes[4..], run(2, &clusters.retain(|index| index >= 4)));
}

#[test]
fn a_fiducial_is_skipped_and_the_rest_are_analysed() {
    let mut points = circle(80, 51.0);
    points.extend((0..50_000).map(|i| [900.0 + 1e-6 * f64::from(i), 1e-4 * f64::from(i % 97)]));
    let analysis = Analysis::new(Clusterer::tomato(20.0, 5.0)).topology(Consensus::default());
    let result = analysis.run(detections(&points)).unwrap();
    let clusters = result.clusters_table();
    let too_large = "too large: 50000 detections is more than the limit of 5000";
    assert_eq!(clusters.text("status").unwrap(), ["ok", too_large]);
    assert_eq!(result.topology.unwrap().shares().share(ONE_HOLE, Basis::Confident), Some(1.0));
    let ring = &result.profiles[0];
    assert_eq!((ring.share_peak(), ring.bin_width), (51.0, 2.0));
    let shell = std::f64::consts::PI * (52.0 * 52.0 - 50.0 * 50.0);
    assert_relative_eq!(ring.density[25], 80.0 / shell, max_relative = 1e-12);
}

#[test]
fn the_default_persistence_refuses_micrometres() {
    let ring = detections(&circle(30, 0.05));
    let run = |consensus: Consensus| consensus.run(&ring, &one_cluster(&ring));
    assert!(matches!(run(Consensus::default()), Err(Error::UnitUnknown { small: 1, .. })));
    assert_eq!(run(Consensus::new(0.015)).unwrap().shares().commonest(), Some(ONE_HOLE));
    let mut known = ring.clone();
    known.nanometres = true;
    assert!(Consensus::default().run(&known, &one_cluster(&known)).is_ok());
    assert!(run(Consensus::new(f64::NAN)).is_err());
    assert!(run(Consensus::new(1.0).max_dim(3)).is_err());
    let cancel = Progress::new(|_, _| ControlFlow::Break(()));
    assert!(
        run(Consensus::new(1.0).progress(cancel)).unwrap_err().to_string().contains("cancelled")
    );
}

#[test]
fn tables_have_their_columns_and_the_groups_names() {
    let mut points = detections(&[circle(20, 50.0), vec![[0.0, 0.0]]].concat());
    let codes = [vec![1; 20], vec![0]].concat();
    points.group = Some(Categories { names: vec!["speck".into(), "0".into()], codes });
    let analysis = Analysis::new(Clusterer::Groups)
        .sizes(SizeFilter::default().detections(2..=99))
        .topology(Consensus::new(15.0).max_scale(40.0));
    let tables = analysis.run(points).unwrap().tables();
    let headers: Vec<_> = tables.iter().map(|(name, t)| format!("{name}: {}", header(t))).collect();
    let expected = [
        "labels: row,x,y,cluster",
        "clusters: cluster,detections,area,volume,density,x,y,sd_x,sd_y,radius_of_gyration,\
         holes,voids,consensus_holes,consensus_voids,agreement,status,holes_agreement,\
         voids_agreement,shape,hollow_p,ring_radius,wall_width,coverage,fiducial,on_edge",
        "bars: cluster,dim,birth,death,censored",
        "radial: holes,voids,clusters,radius,share,density",
        "shares: holes,voids,full,full_share,consensus,consensus_share,confident,confident_share",
        "shape_radial: shape,clusters,radius,share,density",
    ];
    assert_eq!(headers, expected);
    assert_eq!(tables[0].1.text("cluster").unwrap()[19..], ["0", ""]);
    let bars = &tables[2].1;
    let hole = bars.numbers("dim").unwrap().iter().position(|&dim| dim == 1.0).unwrap();
    assert_eq!(bars.numbers("death").unwrap()[hole], 40.0);
    assert_eq!(bars.flags("censored").unwrap()[hole], Some(true));
}

#[test]
fn every_method_takes_empty_and_one_point_fields() {
    let methods = [
        Clusterer::Tomato { tomato: Tomato::new(5.0), cut: Cut::Gap },
        Clusterer::Dbscan { radius: 5.0, min_points: 1 },
        Clusterer::Ripley { radius: 5.0, threshold: -9.0, field: None },
        Clusterer::Voronoi { threshold: 0.0, first_rank: true },
    ];
    for (method, len) in methods.iter().flat_map(|method| [(method, 0), (method, 1)]) {
        let analysis = Analysis::new(method.clone()).topology(Consensus::default());
        let tables = analysis.run(detections(&vec![[3.0, 4.0]; len])).unwrap().tables();
        assert_eq!((tables[0].1.rows(), tables[1].1.rows()), (len, len), "{method:?}");
    }
}
