//! Every type that derives `Deserialize` reads back what it wrote.

#![cfg(feature = "serde")]

use persist_topo_smlm::{
    Analysis, Automatic, Basis, Clusterer, Comparison, Consensus, Cut, Pattern, Radial, Scenario,
    Simulation, SizeFilter, Skipped, Sweep,
};
use persist_topo_tomato::Tomato;

macro_rules! assert_round_trip {
    ($($value:expr),* $(,)?) => {$({
        let value = $value;
        let read = serde_json::from_str(&serde_json::to_string(&value).unwrap()).unwrap();
        let both = [value, read];
        assert!(both[0] == both[1], "{}", stringify!($value));
    })*};
}

#[test]
fn settings() {
    assert_round_trip!(
        [Cut::Gap, Cut::Clusters(3), Cut::Prominence(2.5)]
            .map(|cut| Clusterer::Tomato { tomato: Tomato::nearest(5), cut }),
        [Clusterer::default(), Clusterer::Automatic(Automatic::default().radius(30.0).blinks(2.0))],
        [Clusterer::Dbscan { radius: 20.0, min_points: 4 }, Clusterer::Groups],
        SizeFilter::default().detections(5..=50).area(1.0..=9.0),
        Radial::default().basis(Basis::Full).bin_width(2.0),
        Simulation::grid(Pattern::GAUSSIAN, 2, 3).unwrap().seed(4),
        Scenario::ALL,
        [Skipped::Fiducial, Skipped::TooLarge { detections: 9, limit: 5 }],
    );
}

#[test]
fn results() {
    let field = |seed| {
        Simulation::grid(Pattern::RING, 3 + seed as usize, 2).unwrap().seed(seed).run().unwrap()
    };
    let analysis =
        Analysis::new(Clusterer::tomato(40.0, 15.0)).topology(Consensus::default().replicates(3));
    let results = [0, 1, 2, 3].map(|seed| analysis.run(field(seed).detections).unwrap());
    let samples: Vec<_> = results
        .iter()
        .zip(["a", "a", "b", "b"])
        .map(|(one, group)| one.sample("", group))
        .collect();
    let (sweep, field) = (Sweep::grid(&[40.0], &[5.0, 15.0], Clusterer::tomato), field(0));
    let [first, ..] = results;
    assert_round_trip!(
        first.stats,
        first.topology,
        first.profiles,
        Comparison::between(&samples).unwrap(),
        sweep.run(&[(&field.detections, Some(&field.truth))]).unwrap(),
    );
}
