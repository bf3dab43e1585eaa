//! Clusters with no parameter, on simulated fields of every kind.

use std::f64::consts::TAU;
use std::ops::ControlFlow;

use ndarray::Array2;
use persist_topo_core::{Detections, Progress};
use persist_topo_kernels::{Stream, simd, stream};
use persist_topo_smlm::{
    Analysis, Automatic, Clusterer, Clustering, Error, Pattern, Scenario, Score, Simulation,
};
use rand::RngExt;

use crate::fields::{blinking, blob, detections, disc, noise, scant_noise, uniform};
use crate::labels;

fn cluster(detections: &Detections) -> Clustering {
    Clusterer::default().run(detections).unwrap()
}

/// Scores the automatic clusters of these structures among this noise, and counts them.
fn score<const D: usize>(structures: &[Vec<[f64; D]>], noise: Vec<[f64; D]>) -> (f64, usize) {
    let numbers =
        structures.iter().zip(1..).flat_map(|(points, number)| vec![number; points.len()]);
    let truth = labels(numbers.chain(vec![0; noise.len()]));
    let found = cluster(&detections(&[structures.concat(), noise].concat())).clusters;
    (Score::of(found.labels(), &truth).unwrap().adjusted_rand, found.len())
}

/// Sixteen blobs of 40 points, 300 apart, from 1,000 to 2,000 on x and y.
fn blobs<const D: usize>(rng: &mut Stream) -> Vec<Vec<[f64; D]>> {
    let centre =
        |i: u32| std::array::from_fn(|k| [1050 + i % 4 * 300, 1050 + i / 4 * 300, 300][k].into());
    (0..16).map(|i| blob(40, centre(i), 20.0, rng)).collect()
}

#[test]
fn noise_looks_random() {
    let rng = &mut stream(1, 0);
    let fields = noise(rng);
    let mut random = 0;
    for (name, field) in &fields {
        let found = cluster(field);
        assert!(50 * found.clusters.noise().len() >= 49 * field.len(), "{name}");
        random += usize::from(found.estimates.unwrap().looks_random);
    }
    // The test of a whole field has a false alarm now and then.
    assert!(random + 1 >= fields.len());
}

#[test]
fn blinking_is_measured() {
    let rng = &mut stream(2, 0);
    for mean in [1.0, 2.0, 5.0] {
        let field = detections(&blinking(uniform(1500, [4000.0; 2], rng), mean, rng));
        approx::assert_relative_eq!(
            cluster(&field).estimates.unwrap().blinks,
            mean,
            max_relative = 0.2
        );
    }
}

#[test]
fn crowded_or_bright_molecules_are_not_clusters() {
    let rng = &mut stream(12, 0);
    for (molecules, mean) in [(1500, 2.0), (400, 10.0)].repeat(4) {
        let field = detections(&blinking(uniform(molecules, [2000.0; 2], rng), mean, rng));
        let estimates = cluster(&field).estimates.unwrap();
        assert!(estimates.looks_random, "{molecules}: {estimates:?}");
        approx::assert_relative_eq!(estimates.blinks, mean, max_relative = 0.3);
    }
}

#[test]
fn few_molecules_that_blink_look_random() {
    let rng = &mut stream(21, 0);
    let fields = [scant_noise(rng), scant_noise(rng)].concat();
    let alarms = fields.iter().filter(|(_, field)| !cluster(field).clusters.is_empty());
    let names: Vec<_> = alarms.map(|(name, _)| name).collect();
    assert!(names.len() <= 1, "{names:?}");
}

#[test]
fn faint_blinking_is_told_from_small_clusters() {
    let rng = &mut stream(22, 0);
    for _ in 0..8 {
        let field = detections(&blinking(uniform(600, [2000.0; 2], rng), 1.5, rng));
        approx::assert_relative_eq!(cluster(&field).estimates.unwrap().blinks, 1.5, epsilon = 0.3);
    }
    let fours = uniform(100, [3000.0; 2], rng).into_iter().map(|at| blob(4, at, 10.0, rng));
    let (adjusted_rand, _) = score(&fours.collect::<Vec<_>>(), uniform(600, [3000.0; 2], rng));
    assert!(adjusted_rand > 0.8, "{adjusted_rand}");
}

#[test]
fn a_bead_among_molecules_that_blink_is_the_only_cluster() {
    let rng = &mut stream(24, 0);
    let noise = blinking(uniform(800, [2500.0; 2], rng), 4.0, rng);
    let (adjusted_rand, found) = score(&[blob(8000, [1200.0; 2], 10.0, rng)], noise);
    assert!(adjusted_rand > 0.99 && found == 1, "{adjusted_rand}, {found}");
}

#[test]
fn rods_that_touch_are_not_a_filament() {
    let rng = &mut stream(23, 0);
    let mut rod = |[x, y]: [f64; 2], [wide, tall]: [f64; 2]| -> Vec<_> {
        blob(80, [0.0; 2], 25.0, rng)
            .iter()
            .map(|at| [x + wide * at[0], y + tall * at[1]])
            .collect()
    };
    let mut rods: Vec<_> =
        (1..10).map(|i| rod([300.0 * f64::from(i), 1200.0], [1.0, 3.0])).collect();
    // Each three of these make an H.
    for x in [500.0, 1400.0, 2300.0] {
        rods.extend([x - 170.0, x + 170.0].map(|side| rod([side, 400.0], [1.0, 3.0])));
        rods.push(rod([x, 400.0], [3.0, 1.0]));
    }
    let (_, found) = score(&rods, uniform(1000, [3000.0, 2000.0], rng));
    assert!(found.abs_diff(18) <= 1, "{found}");
}

/// Rings of eight molecules among 300 lone ones, all of which blink eight times.
fn sparsely_labelled_rings(rng: &mut Stream) -> (Vec<Vec<[f64; 2]>>, Vec<[f64; 2]>) {
    let ring = |i: u32| {
        let centre = [i % 5, i / 5].map(|at| 400.0 + 800.0 * f64::from(at));
        let on_wall = |_| {
            let (y, x) = (TAU * rng.random::<f64>()).sin_cos();
            [centre[0] + 50.0 * x, centre[1] + 50.0 * y]
        };
        blinking((0..8).map(on_wall).collect(), 8.0, rng)
    };
    ((0..25).map(ring).collect(), blinking(uniform(300, [4000.0; 2], rng), 8.0, rng))
}

#[test]
fn several_faint_molecules_are_told_from_one_bright_one() {
    let (rings, noise) = sparsely_labelled_rings(&mut stream(15, 0));
    let (adjusted_rand, found) = score(&rings, noise);
    assert!(adjusted_rand > 0.75 && found.abs_diff(25) <= 3, "{adjusted_rand}, {found}");
}

#[test]
fn sampled_clusters_do_not_depend_on_the_unit_or_the_processor() {
    let (rings, noise) = sparsely_labelled_rings(&mut stream(16, 0));
    let field = detections(&[rings.concat(), noise].concat());
    let (expected, mut scaled) = (cluster(&field).clusters, field.clone());
    scaled.coordinates *= 1e-3;
    assert!(cluster(&scaled).clusters == expected);
    simd::for_each_level(|| assert!(cluster(&field).clusters == expected));
}

#[test]
fn a_flat_sample_with_errors_in_z_looks_random() {
    let rng = &mut stream(18, 0);
    for depth in [0.0, 30.0, 100.0] {
        let flat = blinking(uniform(500, [3000.0, 3000.0, depth], rng), 5.0, rng);
        assert!(cluster(&detections(&flat)).estimates.unwrap().looks_random, "{depth}");
    }
}

#[test]
fn a_distant_stray_does_not_tilt_a_gradient() {
    let rng = &mut stream(19, 0);
    let mut gradient = uniform(1400, [3000.0; 2], rng);
    gradient.retain(|[x, _]| rng.random_bool(x / 3000.0));
    let faint = |blob: Vec<_>| blinking(blob[..15].to_vec(), 4.0, rng);
    let structures: Vec<_> = blobs(&mut stream(20, 0)).into_iter().map(faint).collect();
    let noise = [blinking(gradient, 4.0, rng), vec![[25_000.0, 1500.0]]].concat();
    let (adjusted_rand, found) = score(&structures, noise);
    assert!(adjusted_rand > 0.7 && found.abs_diff(16) <= 3, "{adjusted_rand}, {found}");
}

#[test]
fn blinks_that_are_given_for_a_degenerate_field_give_a_result() {
    let rng = &mut stream(17, 0);
    let spread = uniform(300, [1000.0; 2], rng);
    let line: Vec<_> = spread.iter().map(|&[x, _]| [x, 0.0]).collect();
    let repeated = spread[..60].repeat(5);
    let with_bead = [blob(3000, [500.0; 2], 0.5, rng), spread.repeat(2)].concat();
    for points in
        [&[][..], &spread[..1], &spread[..3], &[[7.0; 2]; 40], &line, &repeated, &with_bead]
    {
        for (radius, blinks) in [(30.0, 5.0), (1e-300, 5.0), (1e300, 1e6)] {
            let automatic = Automatic::default().radius(radius).blinks(blinks);
            let found = Clusterer::Automatic(automatic).run(&detections(points)).unwrap();
            assert_eq!(found.clusters.labels().len(), points.len());
        }
    }
}

#[test]
fn a_field_cropped_to_one_ring_is_one_cluster() {
    let rng = &mut stream(13, 0);
    for len in [60, 100, 150, 400, 2000] {
        let on_wall = |_| {
            let (y, x) = (TAU * rng.random::<f64>()).sin_cos();
            blob(1, [55.0 * x, 55.0 * y], 7.0, rng)[0]
        };
        let found = cluster(&detections(&(0..len).map(on_wall).collect::<Vec<_>>())).clusters;
        assert!(found.len() == 1 && 4 * found.noise().len() < len, "{len}: {}", found.len());
    }
}

#[test]
fn strays_on_an_empty_background_are_noise() {
    let rng = &mut stream(14, 0);
    let strays = (0..8).flat_map(|i| blob(3, [300.0 * f64::from(i), 500.0], 5.0, rng)).collect();
    let found = cluster(&detections(&[strays, blobs(rng).concat()].concat())).clusters;
    assert!(found.len() == 16 && found.labels().numbers().take(24).all(|number| number == 0));
}

#[test]
fn frames_tell_bursts_from_clusters() {
    let rng = &mut stream(7, 0);
    let clumps = uniform(60, [3000.0; 2], rng).into_iter().flat_map(|at| blob(12, at, 10.0, rng));
    let mut field = detections(&[clumps.collect(), uniform(1000, [3000.0; 2], rng)].concat());
    let starts: Vec<i64> = (0..field.len()).map(|_| rng.random_range(0..20_000)).collect();
    let in_bursts =
        |row: usize| if row < 720 { starts[row / 12] + row as i64 % 12 } else { starts[row] };
    field.frame = Some((0..field.len()).map(in_bursts).collect());
    let bursts = cluster(&field);
    assert!(bursts.estimates.unwrap().blinks > 3.0 && bursts.clusters.len() < 6);
    field.frame = Some(starts);
    assert!(cluster(&field).clusters.len().abs_diff(60) < 6);
}

#[test]
fn rings_and_shells_stay_whole() {
    for (count, dims, seed) in [(25, 2, 0), (25, 2, 1), (25, 2, 2), (4, 2, 0), (1, 2, 0), (9, 3, 0)]
    {
        let field = Simulation::grid(Pattern::RING, count, dims).unwrap().seed(seed).run().unwrap();
        for automatic in [Automatic::default(), Automatic::default().radius(40.0)] {
            let found = Clusterer::Automatic(automatic).run(&field.detections).unwrap().clusters;
            assert_eq!(found.len(), count, "{dims}D, seed {seed}, {automatic:?}");
            assert!(Score::of(found.labels(), &field.truth).unwrap().correct > 85.0);
        }
    }
}

#[test]
fn close_clusters_are_told_apart() {
    for scenario in [Scenario::HighClose, Scenario::MixedClose, Scenario::LowSeparated] {
        let field = scenario.simulation(2).unwrap().run().unwrap();
        assert_eq!(cluster(&field.detections).clusters.len(), 4, "{scenario:?}");
    }
}

#[test]
fn clusters_are_found_on_any_background() {
    let rng = &mut stream(3, 0);
    let with_bead = [blobs(rng), vec![blob(4000, [400.0, 400.0], 3.0, rng)]].concat();
    let mut gradient = uniform(4000, [3000.0; 2], rng);
    gradient.retain(|[x, _]| rng.random_bool(x / 3000.0));
    let cases = [
        ("none", 16, score::<2>(&blobs(rng), Vec::new())),
        ("even", 16, score(&blobs(rng), uniform(2000, [3000.0; 2], rng))),
        ("gradient", 16, score(&blobs(rng), gradient)),
        (
            "cell",
            16,
            score(&blobs(rng), [disc(2000, 3000.0, rng), uniform(100, [9000.0; 2], rng)].concat()),
        ),
        (
            "outlier",
            16,
            score(&blobs(rng), [uniform(2000, [3000.0; 2], rng), vec![[1e15; 2]]].concat()),
        ),
        ("bead", 17, score(&with_bead, uniform(2000, [3000.0; 2], rng))),
        ("3D", 16, score(&blobs(rng), uniform(2000, [3000.0, 3000.0, 600.0], rng))),
    ];
    for (name, planted, (adjusted_rand, found)) in cases {
        assert!(
            adjusted_rand > 0.85 && found.abs_diff(planted) <= 1,
            "{name}: {adjusted_rand}, {found}"
        );
    }
}

#[test]
fn a_focal_plane_is_not_blinking() {
    let rng = &mut stream(10, 0);
    for sd in [30.0, 150.0] {
        let at_depth = |[x, y]: [f64; 2]| [x, y, blob(1, [300.0], sd, rng)[0][0]];
        let noise: Vec<_> =
            uniform(4000, [3000.0; 2], &mut stream(11, 0)).into_iter().map(at_depth).collect();
        let estimates = cluster(&detections(&noise)).estimates.unwrap();
        assert!(estimates.looks_random && estimates.blinks == 1.0, "{sd}: {estimates:?}");
        let (adjusted_rand, found) = score(&blobs(rng), noise);
        assert!(adjusted_rand > 0.85 && found.abs_diff(16) <= 1, "{sd}: {adjusted_rand}, {found}");
    }
}

#[test]
fn a_lone_bright_cluster_is_not_a_cell() {
    let rng = &mut stream(8, 0);
    let (adjusted_rand, found) =
        score(&[blob(5000, [2000.0; 2], 50.0, rng)], uniform(2000, [4000.0; 2], rng));
    assert!(adjusted_rand > 0.95 && found == 1, "{adjusted_rand}, {found}");
}

#[test]
fn rounded_coordinates_do_not_set_the_scale() {
    let rng = &mut stream(9, 0);
    let round = |at: [f64; 2]| at.map(|v| (v / 20.0).round() * 20.0);
    let rounded = |points: Vec<_>| points.into_iter().map(round).collect();
    let structures: Vec<_> = blobs(rng).into_iter().map(rounded).collect();
    let (adjusted_rand, found) = score(&structures, rounded(uniform(1000, [3000.0; 2], rng)));
    assert!(adjusted_rand > 0.85 && found.abs_diff(16) <= 1, "{adjusted_rand}, {found}");
}

#[test]
fn filaments_and_wide_rings_are_kept() {
    let rng = &mut stream(4, 0);
    let mut along = |curve: &dyn Fn(f64) -> [f64; 2]| -> Vec<_> {
        (0..600).flat_map(|_| blob(1, curve(rng.random()), 12.0, rng)).collect()
    };
    let structures = [
        along(&|t| [200.0 + 2600.0 * t, 400.0 + 200.0 * (5.0 * t).sin()]),
        along(&|t| [200.0 + 2600.0 * t, 1000.0 + 600.0 * t]),
        along(&|t| [1500.0 + 400.0 * (TAU * t).cos(), 2300.0 + 400.0 * (TAU * t).sin()]),
    ];
    let (adjusted_rand, found) = score(&structures, uniform(1000, [3000.0; 2], rng));
    assert!(adjusted_rand > 0.8 && found <= 5, "{adjusted_rand}, {found}");
}

#[test]
fn the_unit_the_origin_and_the_threads_change_nothing() {
    let field = Simulation::grid(Pattern::GAUSSIAN, 36, 2).unwrap().run().unwrap().detections;
    let expected = cluster(&field);
    for (unit, origin) in [(1e-3, 0.0), (1e-9, 0.0), (1e200, 0.0), (1.0 / 160.0, 5e4)] {
        let mut moved = field.clone();
        moved.coordinates = &field.coordinates * unit + origin;
        let found = cluster(&moved);
        assert!(found.clusters == expected.clusters, "{unit}");
        let radii = [found.estimates.unwrap().radius / unit, expected.estimates.unwrap().radius];
        approx::assert_relative_eq!(radii[0], radii[1], max_relative = 1e-6);
    }
    let large = Simulation::grid(Pattern::RING, 500, 2).unwrap().run().unwrap().detections;
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| cluster(&large))
    });
    assert!(one == three && one.clusters.len().abs_diff(500) <= 5);
}

#[test]
fn what_is_reported_gives_the_same_clusters() {
    let rng = &mut stream(5, 0);
    let molecules = [blobs(rng).concat(), uniform(600, [3000.0; 2], rng)].concat();
    let field = detections(&blinking(molecules, 4.0, rng));
    let found = cluster(&field);
    let estimates = found.estimates.unwrap();
    let given = Automatic::default().radius(estimates.radius).blinks(estimates.blinks);
    assert!(estimates.blinks > 3.0 && !estimates.looks_random);
    assert!(Clusterer::Automatic(given).run(&field).unwrap() == found);
}

#[test]
fn tiny_and_degenerate_fields_give_a_result() {
    let rng = &mut stream(6, 0);
    for len in [0, 1, 2, 3, 10, 300] {
        let line = uniform(len, [1000.0, 0.0], rng);
        let diagonal: Vec<_> = line.iter().map(|&[x, _]| [x, x, x]).collect();
        let extreme: Vec<_> =
            line.iter().map(|&[x, _]| [(x - 500.0) * 3e305, x * 1e-320]).collect();
        for field in [
            detections(&vec![[7.0; 3]; len]),
            detections(&line),
            detections(&diagonal),
            detections(&extreme),
        ] {
            for radius in [None, Some(1e-300), Some(1e300)] {
                let automatic = radius.into_iter().fold(Automatic::default(), Automatic::radius);
                let found = Clusterer::Automatic(automatic).run(&field).unwrap();
                assert_eq!(found.clusters.labels().len(), len);
                assert!(found.estimates.unwrap().radius.is_finite());
            }
        }
        assert!(cluster(&detections(&uniform(len, [1000.0; 2], rng))).clusters.is_empty());
    }
    let flat = Simulation::grid(Pattern::RING, 4, 2).unwrap().run().unwrap().detections;
    let with_z = Array2::from_shape_fn((flat.len(), 3), |(row, k)| {
        *flat.coordinates.get((row, k)).unwrap_or(&0.0)
    });
    let mut raised = flat.clone();
    raised.coordinates = with_z;
    assert!(cluster(&raised) == cluster(&flat));
}

#[test]
fn a_batch_shares_the_radius_of_its_clustered_fields() {
    let patterns = [Pattern::RING, Pattern::UNIFORM, Pattern::UNIFORM];
    let load = |pattern| Ok::<_, Error>(Simulation::grid(pattern, 25, 2)?.run()?.detections);
    let results: Vec<_> = Analysis::default().batch(patterns, load).map(Result::unwrap).collect();
    let alone = cluster(&load(Pattern::RING).unwrap()).estimates.unwrap().radius;
    assert!(results.iter().all(|result| result.clusterer.radius() == Some(alone)));
    assert!(results.iter().map(|result| result.stats.len()).eq([25, 0, 0]));

    let cancelling = Analysis::default().progress(Progress::new(|_, _| ControlFlow::Break(())));
    let errors: Vec<_> = cancelling.batch(patterns, load).map(Result::unwrap_err).collect();
    assert!(errors.len() == 1 && errors[0].is_cancelled());
}

#[test]
fn bad_parameters_are_refused() {
    let automatic = Automatic::default();
    for bad in [
        automatic.radius(0.0),
        automatic.radius(f64::NAN),
        automatic.blinks(0.9),
        automatic.blinks(f64::NAN),
    ] {
        assert!(Clusterer::Automatic(bad).check().is_err());
    }
}
