use approx::assert_relative_eq;
use persist_topo_core::{Categories, Detections};
use persist_topo_smlm::{Analysis, Clusterer, Error, Filter, Region, merge_blinks};
use proptest::prelude::*;

use crate::{detections, seeded};

fn sample() -> Detections {
    let mut sample =
        detections(&[[0.0, 0.0, 1.0], [10.0, 0.0, 1.0], [5.0, 0.0, 1.0], [90.0, 0.0, 1.0]]);
    sample.frame = Some(vec![2, 1, 2, 3]);
    sample.photons = Some(vec![100.0, 200.0, 300.0, 400.0]);
    sample.uncertainty = Some(vec![3.0, 4.0, 5.0, 6.0]);
    sample.channel =
        Some(Categories { names: vec!["red".into(), "blue".into()], codes: vec![0, 0, 1, 0] });
    sample
}

#[test]
fn each_filter_keeps_its_rows() {
    let rows = |filter: Filter| filter.apply(sample()).unwrap().rows;
    let all = Filter::default;
    assert_eq!(rows(all().max_uncertainty(4.0)), [0, 1]);
    assert_eq!(rows(all().frames(2..=3).min_photons(300.0)), [2, 3]);
    assert_eq!(rows(all().channel("blue")), [2]);
    assert_eq!(rows(all().region(Region::rectangle([10.0, 1.0], [5.0, 0.0]).unwrap())), [1, 2]);
    assert_eq!(all().dims(2).apply(sample()).unwrap().dims(), 2);
}

#[test]
fn filters_that_cannot_apply_say_why() {
    let bare = || detections(&[[0.0, 0.0]]);
    let message = |filter: Filter, input| filter.apply(input).unwrap_err().to_string();
    let all = Filter::default;
    assert!(message(all().min_photons(1.0), bare()).contains("photon count"));
    assert!(message(all().dims(3), bare()).contains("the z of"));
    assert!(message(all().channel("green"), sample()).contains("`red`, `blue`"));
    assert!(message(all().max_uncertainty(f64::NAN), sample()).contains("is NaN"));
    assert!(Region::rectangle([0.0, 0.0], [0.0, 5.0]).is_err());
}

#[test]
fn channels_are_not_pooled_unasked() {
    let analysis = || Analysis::new(Clusterer::tomato(20.0, 2.0));
    assert!(matches!(analysis().run(sample()), Err(Error::SeveralChannels { .. })));
    let sizes =
        |analysis: Analysis| analysis.run(sample()).unwrap().clustering.clusters.labels().sizes();
    assert_eq!(sizes(analysis().pool_channels(true)), [3]);
    assert_eq!(sizes(analysis().filter(Filter::default().channel("red"))), [2]);
}

#[test]
fn a_concave_region_holds_its_boundary() {
    let notched = [[0, 0], [4, 0], [4, 4], [2, 2], [0, 4], [0, 0]].map(|v| v.map(f64::from));
    let region = Region::polygon(notched.to_vec()).unwrap();
    for (x, y) in
        (-2..11).flat_map(|x| (-2..11).map(move |y| (0.5 * f64::from(x), 0.5 * f64::from(y))))
    {
        let inside = (0.0..=4.0).contains(&x) && y >= 0.0 && y <= 2.0 + (x - 2.0).abs();
        assert_eq!(region.contains([x, y]), inside, "({x}, {y})");
    }
    assert_eq!(region.area(), 12.0);
}

#[test]
fn a_merged_blink_is_the_weighted_mean_within_its_channel() {
    let merged = merge_blinks(&sample(), 75.0).unwrap();
    assert_eq!((&merged.rows, merged.frame), (&vec![1, 2, 3], Some(vec![1, 2, 3])));
    assert_relative_eq!(merged.coordinates[[0, 0]], 3.6, max_relative = 1e-14);
    assert_relative_eq!(merged.uncertainty.unwrap()[0], 2.4);
    assert_eq!(merged.photons, Some(vec![300.0, 300.0, 400.0]));
}

#[test]
fn frames_that_are_not_a_cameras_are_refused() {
    let mut crowd = detections(&[[0.0, 0.0]; 1000]);
    crowd.frame = Some((0..1000).map(|row| row % 2).collect());
    assert!(matches!(merge_blinks(&crowd, 75.0), Err(Error::CrowdedFrame { row: 0, .. })));
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn a_region_follows_the_even_odd_rule(
        vertices in prop::collection::vec((0..20i64, 0..20i64), 3..40),
    ) {
        let corners = vertices.iter().map(|&(x, y)| [x as f64, y as f64]).collect();
        let Ok(region) = Region::polygon(corners) else { return Ok(()) };
        for (x, y) in (-1..21).flat_map(|x| (-1..21).map(move |y| (x, y))) {
            let (mut inside, mut on_a_side) = (false, false);
            for (a, b) in vertices.iter().zip(vertices.iter().cycle().skip(1)) {
                let turn = (b.0 - a.0) * (y - a.1) - (b.1 - a.1) * (x - a.0);
                on_a_side |= turn == 0 && (a.0 - x) * (b.0 - x) + (a.1 - y) * (b.1 - y) <= 0;
                inside ^= (a.1 > y) != (b.1 > y) && turn * (b.1 - a.1) > 0;
            }
            assert_eq!(region.contains([x as f64, y as f64]), inside || on_a_side, "({x}, {y})");
        }
    }

    #[test]
    fn blink_chains_match_the_definition(
        blinks in prop_oneof![
            9 => prop::collection::vec((0..12i32, 0..12i32, 0..7i64), 0..80),
            1 => prop::collection::vec((0..70i32, 0..70i32, 0..2i64), 500..700),
        ],
    ) {
        let mut chain: Vec<usize> = (0..blinks.len()).collect();
        for (i, a) in blinks.iter().enumerate() {
            for (j, b) in blinks.iter().enumerate() {
                if a.2 + 1 == b.2 && (a.0 - b.0).pow(2) + (a.1 - b.1).pow(2) <= 9 {
                    let (keep, lose) = (chain[i].min(chain[j]), chain[i].max(chain[j]));
                    chain.iter_mut().filter(|c| **c == lose).for_each(|c| *c = keep);
                }
            }
        }
        let sizes = crate::labels(chain.iter().map(|c| c + 1)).sizes();
        let points: Vec<_> = blinks.iter().map(|b| [b.0, b.1].map(f64::from)).collect();
        let mut input = detections(&points);
        input.frame = Some(blinks.iter().map(|b| b.2).collect());
        input.photons = Some(vec![1.0; blinks.len()]);
        let photons = merge_blinks(&input, 3.0).unwrap().photons.unwrap();
        assert_eq!(photons, sizes.into_iter().map(|size| size as f64).collect::<Vec<_>>());
    }
}

#[test]
fn a_crossed_region_has_the_area_of_what_it_contains() {
    let bow_tie = Region::polygon(vec![[0.0, 0.0], [4.0, 2.0], [4.0, 0.0], [0.0, 2.0]]).unwrap();
    assert_eq!(bow_tie.area(), 4.0);
    let corner = |at: u32| [at * at % 11, at * at * at % 13].map(f64::from);
    let scribble = Region::polygon((0..30).map(corner).collect()).unwrap();
    let samples = (0..400 * 400).map(|at| [at % 400, at / 400].map(f64::from));
    let inside = samples.filter(|[x, y]| scribble.contains([(x + 0.41) / 33.0, (y + 0.73) / 33.0]));
    let counted = inside.count() as f64 / 33f64.powi(2);
    assert!((scribble.area() / counted - 1.0).abs() < 0.005, "{} {counted}", scribble.area());
}

#[test]
fn a_region_must_enclose_something_and_have_its_corners_in_order() {
    let square = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]];
    assert!(Region::polygon(square.repeat(2)).unwrap_err().to_string().contains("area is 0"));
    let corners =
        |step: f64| (0..50_000).map(|at| (step * f64::from(at)).sin_cos().into()).collect();
    let disc = Region::polygon(corners(std::f64::consts::TAU / 50_000.0)).unwrap();
    assert!((disc.area() - std::f64::consts::PI).abs() < 1e-7);
    assert!(Region::polygon(corners(2.0)).unwrap_err().to_string().contains("in order"));
}

/// The oracle counts the unit squares that any of the rectangles covers.
#[test]
fn several_polygons_are_their_union() {
    for seed in 0..50_u32 {
        let number = |at: u32, range: u32| {
            f64::from((seed * 97 + at).wrapping_mul(2_654_435_761) >> 16) % f64::from(range)
        };
        let boxes: Vec<_> = (0..4)
            .map(|at| {
                [(0, 8), (1, 8), (2, 5), (3, 5)]
                    .map(|(part, range)| 1.0 + number(4 * at + part, range))
            })
            .collect();
        let polygon =
            |&[x, y, w, h]: &[f64; 4]| vec![[x, y], [x + w, y], [x + w, y + h], [x, y + h]];
        let region = Region::polygons(boxes.iter().map(polygon).collect()).unwrap();
        let mut covered = 0.0;
        for [a, b] in (0..196).map(|cell| [cell % 14, cell / 14].map(|at| f64::from(at) + 0.5)) {
            let inside = boxes
                .iter()
                .any(|&[x, y, w, h]| (x..x + w).contains(&a) && (y..y + h).contains(&b));
            assert_eq!(region.contains([a, b]), inside);
            covered += f64::from(inside);
        }
        assert_eq!(region.area(), covered);
    }
    assert!(Region::polygons(Vec::new()).is_err());
}
