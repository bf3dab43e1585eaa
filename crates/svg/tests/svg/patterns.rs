use ndarray::Array2;
use persist_topo_kernels::stream;
use persist_topo_lattice::Alignment;
use persist_topo_svg::{
    Coss, Cutoff, Method, ModuleFinder, Normalise, Pattern, Section, TissueSimulation,
};
use rand::RngExt;

use crate::{call, hexagons, share_below};

#[test]
fn each_of_the_papers_patterns_is_found_among_noise() {
    let lattice = hexagons(36, 24, |c, _| !(20..23).contains(&c));
    let tissue = TissueSimulation::on(lattice.clone())
        .means(2.0, 5.0)
        .folds(30.0, 40.0) // like a marker of glomeruli
        .plant(Pattern::SmallFoci, 3)
        .folds(10.0, 15.0)
        .plant(Pattern::Foci, 3)
        .plant(Pattern::Void, 3)
        .plant(Pattern::OnePiece, 3)
        .means(0.05, 0.1)
        .plant(Pattern::OneWell, 2)
        .means(0.01, 10.0)
        .plant(Pattern::Noise, 2000)
        .run()
        .unwrap();
    let calls = call(&Coss::new(), &lattice, &tissue.data.matrix);
    let called = calls.called();
    assert!((0..12).all(|planted| called.contains(&planted)), "{:?}", &calls.features[..12]);
    assert!(called.len() <= 14, "{called:?}");
    let mut single = calls.single_wells();
    single.sort_unstable();
    assert_eq!(single, [12, 13]);
}

#[test]
fn other_cutoffs_replace_the_elbow() {
    let lattice = hexagons(15, 15, |_, _| true);
    let simulation =
        TissueSimulation::on(lattice.clone()).plant(Pattern::Focus, 5).plant(Pattern::Noise, 95);
    let counts = simulation.run().unwrap().data.matrix;
    let section = Section::new(lattice, &counts).unwrap();
    let scores = Coss::new().p_values(false).score(&section, &counts).unwrap();
    let called = |cutoff| scores.call(cutoff).unwrap().called();
    let elbow = scores.call(Cutoff::default()).unwrap().elbow.unwrap();
    assert_eq!(
        (called(Cutoff::default()).len(), called(Cutoff::elbow(2.0)).len()),
        (elbow, 2 * elbow)
    );
    let top = called(Cutoff::top(3));
    assert_eq!(called(Cutoff::score(scores.features()[top[2]].score)), top);
}

#[test]
fn a_panel_and_a_single_feature_are_calibrated() {
    let lattice = hexagons(9, 9, |_, _| true);
    for (features, runs) in [(20, 30), (1, 300)] {
        let run = |seed| {
            let noise = TissueSimulation::on(lattice.clone())
                .means(0.05, 10.0)
                .plant(Pattern::Noise, features);
            call(&Coss::new(), &lattice, &noise.seed(seed).run().unwrap().data.matrix)
        };
        let calls: Vec<_> = (0..runs).map(run).collect();
        for level in [0.05, 0.5] {
            let three_sd = 3.0 * (level * (1.0 - level) / (features as f64 * runs as f64)).sqrt();
            let share = share_below(&calls, level, |_, _| true);
            assert!((share - level).abs() < three_sd, "{features} features: {share} below {level}");
        }
    }
}

#[test]
fn modules_gather_features_that_share_a_place() {
    let lattice = hexagons(20, 20, |_, _| true);
    let (centres, mut rng) = (lattice.centres(), stream(1, 0));
    let place = [0, 1, 0, 2, 1, 0];
    let inside = |well: usize, place: usize| {
        [centres[[well, 0]] < 5.0, centres[[well, 0]] > 15.0, centres[[well, 1]] < 3.0][place]
    };
    let counts = Array2::from_shape_fn((400, 6), |(well, gene)| {
        rng.random_range(0..if inside(well, place[gene]) { 10 } else { 2 })
    });
    let section = Section::new(lattice, &counts).unwrap();
    let find = |finder: ModuleFinder| {
        finder.find(section.tissue(Method::default()), &counts, &[0, 1, 2, 3, 4, 5]).unwrap()
    };
    let found = find(ModuleFinder::new());
    let members: Vec<_> = found.modules.iter().map(|module| module.features.clone()).collect();
    assert_eq!((members, &found.alone[..]), (vec![vec![0, 2, 5], vec![1, 4]], &[3][..]));
    assert!(found.modules[0].pattern[0] > 1.0 && found.modules[0].pattern[19] < 0.0);
    assert_eq!(find(ModuleFinder::new().count(3)), found);
    assert_eq!(find(ModuleFinder::new().count(1)).modules[0].features.len(), 6);
}

#[test]
fn a_dense_feature_among_sparse_ones_is_calibrated() {
    let lattice = hexagons(9, 9, |_, _| true);
    let run = |seed| {
        let mut rng = stream(seed, 0);
        let mut counts =
            Array2::from_shape_fn(
                (81, 400),
                |(_, gene)| if gene < 4 { rng.random_range(1..9) } else { 0 },
            );
        (4..400).for_each(|gene| counts[[rng.random_range(0..81), gene]] = 1);
        let section = Section::normalised(lattice.clone(), &counts, Normalise::None).unwrap();
        Coss::new().score(&section, &counts).unwrap().call(Cutoff::default()).unwrap()
    };
    let below_half = share_below(&(0..15).map(run).collect::<Vec<_>>(), 0.5, |_, gene| gene < 4);
    assert!((0.3..0.7).contains(&below_half), "{below_half}");
}

#[test]
fn a_panel_in_bins_does_not_follow_the_number_of_points() {
    let mut cells = TissueSimulation::new(30, 30).plant(Pattern::Noise, 5).run().unwrap().data;
    let mut rng = stream(1, 0);
    cells.coordinates.mapv_inplace(|_| 100.0 * rng.random::<f64>().powi(2));
    let aligned = Alignment::new().bin(10.0).apply(cells).unwrap();
    let called = |normalise| {
        let section = Section::aligned(&aligned, normalise).unwrap();
        Coss::new()
            .score(&section, &aligned.data.matrix)
            .unwrap()
            .call(Cutoff::default())
            .unwrap()
            .called()
            .len()
    };
    assert_eq!((called(Normalise::Auto), called(Normalise::None)), (0, 5));
}
