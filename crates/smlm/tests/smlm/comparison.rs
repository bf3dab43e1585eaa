use approx::assert_relative_eq;
use persist_topo_core::{Column, MeanSd, Table};
use persist_topo_smlm::{Comparison, Field, Test};

fn field(group: &str, replicate: Option<&str>, areas: &[f64]) -> Field {
    let clusters = Table::default()
        .with("detections", Column::counts(areas.iter().map(|_| 10)))
        .and_then(|table| table.with("area", Column::Float(areas.to_vec())))
        .and_then(|table| table.with("volume", Column::text(areas.iter().map(|_| ""))));
    Field { group: group.into(), replicate: replicate.map(Into::into), clusters: clusters.unwrap() }
}

#[test]
fn the_tests_give_scipys_values() {
    let groups: [(&str, &[f64]); 3] = [
        ("a", &[12.1, 14.3, 11.8, 13.0]),
        ("b", &[15.2, 16.9, 14.4]),
        ("c", &[11.0, 19.5, 17.25, 16.0, 18.5]),
    ];
    let fields = groups.iter().flat_map(|(g, areas)| areas.iter().map(|&a| field(g, None, &[a])));
    let comparison = Comparison::of(&fields.collect::<Vec<_>>()).unwrap();
    let area = comparison.measure("area").unwrap();
    let precise = [[1.0, 1.001, 1.002], [9.0, 9.001, 9.003]].map(|v| MeanSd::of(v).unwrap());
    // From `f_oneway` and `ttest_ind`.
    let expected = [
        (area.anova, 2.6972071344685844, 0.12084211114743541),
        (area.pairs[0].test, -2.9792300495785278, 0.030827263533940132),
        (area.pairs[1].test, -2.081543240972183, 0.0759119780531491),
        (area.pairs[2].test, -0.46325849558852156, 0.6595066744618763),
        (Test::student(precise[0], precise[1]), -7589.782612169699, 1.8081474880306423e-15),
    ];
    for (test, statistic, p_value) in expected {
        assert_relative_eq!(test.unwrap().statistic, statistic, max_relative = 1e-10);
        assert_relative_eq!(test.unwrap().p_value, p_value, max_relative = 1e-10, epsilon = 0.0);
    }
    assert_relative_eq!(
        area.pairs[0].bonferroni.unwrap(),
        0.0924817906018204,
        max_relative = 1e-10
    );
    assert_eq!(area.pairs[2].bonferroni, Some(1.0));
    // At 0.1 the first pair passes its own test, but the ANOVA does not.
    let differing = |level| area.differing(level).map(|(pair, _)| pair).collect::<Vec<_>>();
    assert_eq!((differing(0.1), differing(0.15)), (vec![], vec![&area.pairs[0]]));
    // Every field has one cluster of ten detections, so there is nothing to test.
    assert_eq!(comparison.measure("detections").unwrap().pairs[0].test, None);
    assert_eq!((comparison.conditions_table().rows(), comparison.tests_table().rows()), (9, 10));
}

#[test]
fn a_replicate_pools_the_clusters_of_its_fields() {
    let fields = [
        field("a", Some("1"), &[1.0, 2.0, 3.0]),
        field("b", Some("1"), &[7.0]),
        field("a", Some("2"), &[]),
        field("a", Some("1"), &[10.0]),
    ];
    let comparison = Comparison::of(&fields).unwrap();
    let values = |name| &comparison.measure(name).unwrap().conditions[0].values;
    assert_eq!((values("area"), values("clusters")), (&vec![4.0], &vec![2.0, 0.0]));
    assert_eq!(comparison.measure("volume"), None);
}

#[test]
fn shares_of_one_hole_leave_out_clusters_without_an_answer() {
    let mut field = field("a", None, &[1.0; 4]);
    let columns = [
        ("consensus_holes", [1.0, 1.0, 0.0, f64::NAN]),
        ("consensus_voids", [0.0, 1.0, 0.0, f64::NAN]),
        ("agreement", [0.95, 0.9, 1.0, f64::NAN]),
    ];
    for (name, values) in columns {
        field.clusters = field.clusters.with(name, Column::floats(values)).unwrap();
    }
    let comparison = Comparison::of(&[field]).unwrap();
    let value = |name| comparison.measure(name).unwrap().conditions[0].values[0];
    assert_relative_eq!(value("one_hole_consensus"), 100.0 / 3.0, max_relative = 1e-14);
    assert_eq!(value("one_hole_confident"), 50.0);
}

#[test]
fn areas_and_surfaces_are_not_compared() {
    let mut solid = field("b", None, &[1.0]);
    solid.clusters = solid.clusters.with("z", Column::floats([0.0])).unwrap();
    let error = Comparison::of(&[field("a", None, &[1.0]), solid]).unwrap_err();
    assert!(error.to_string().contains("field 2 (group `b`) differs"));
}
