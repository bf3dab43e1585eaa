use persist_topo_core::{AnnotatedData, Column, Region, Table};
use persist_topo_svg::{
    Error, Pattern, Selection, SpatialAnalysis, SpatialResult, TissueSimulation,
};

fn run(selection: Selection) -> Result<SpatialResult, Error> {
    let tissue = TissueSimulation::new(20, 20).plant(Pattern::Layer, 3).plant(Pattern::Noise, 57);
    let mut section = AnnotatedData::from(tissue.run()?.data);
    section.columns = Table::default()
        .with("half", Column::text((0..400).map(|well| ["top", "bottom"][well / 200])))?
        .with("column", Column::counts((0..400).map(|well| well % 20)))?;
    SpatialAnalysis::new().select(selection).run(section)
}

#[test]
fn chosen_features_keep_the_full_depths() {
    let all = run(Selection::new()).unwrap();
    let few =
        run(Selection::new().only_features(["LAYER*", "noise_4"]).skip_features(["*_2"])).unwrap();
    assert_eq!(few.data().feature_names, ["layer_1", "layer_3", "noise_4"]);
    for (call, row) in few.calls().features.iter().zip([0, 2, 3]) {
        let whole = &all.calls().features[row];
        assert_eq!(
            (call.p_value, call.effect, call.scores.coss),
            (whole.p_value, whole.effect, whole.scores.coss)
        );
    }
    assert_eq!((few.totals(), few.unselected()), (all.totals(), [0, 57]));
}

#[test]
fn wells_meet_every_condition() {
    let wells = |selection: Selection| run(selection).unwrap().data().well_names.len();
    let top = || Selection::new().values("half", ["top"]);
    assert_eq!(wells(top().values("column", 0..6)), 60);
    assert_eq!(wells(top().region(Region::rectangle([-1.0, -1.0], [9.7, 30.0]).unwrap())), 100);
    let totals = run(Selection::new()).unwrap().totals();
    let (least, most) = (totals[0].min(totals[1]) - 30.0, totals[0].max(totals[1]) + 30.0);
    let within = totals.iter().filter(|total| (least..=most).contains(total)).count();
    assert_eq!(wells(Selection::new().min_counts(least.max(0.0)).max_counts(most)), within);
}

#[test]
fn an_empty_selection_names_its_cause() {
    for (selection, cause) in [
        (Selection::new().values("half", ["Top"]), "include `top`, `bottom`"),
        (Selection::new().min_counts(1e9), "none of the 400 wells has a total"),
        (Selection::new().min_counts(f64::NAN), "least counts"),
        (Selection::new().only_features(["MT-*"]), "such as `layer_1`"),
    ] {
        assert!(run(selection).unwrap_err().to_string().contains(cause), "{cause}");
    }
}
