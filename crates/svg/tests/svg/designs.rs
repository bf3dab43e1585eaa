//! Comparisons of effects between groups of sections.

use ndarray::Array2;
use persist_topo_core::{Features, SparseMatrix, SpatialData};
use persist_topo_kernels::stream;
use persist_topo_svg::{
    Cohort, CohortComparison, CombinedSections, Error, Quantity, Sample, SpatialAnalysis,
};
use rand::RngExt;
use rand::seq::SliceRandom;
use rand_distr::{Binomial, LogNormal, Poisson};

use crate::real_data::read;

const GENES: usize = 200;
/// The first genes are spatial, and the first of those are the ones that a test changes.
const SPATIAL: usize = 100;
const CHANGED: usize = 10;

/// Simulates a square section in which each spatial gene varies sinusoidally.
#[derive(Clone, Copy)]
struct Donor {
    seed: u64,
    side: usize,
    depth: f64,
    /// The standard deviation of the logarithm of a gene's amplitude between donors.
    variation: f64,
    /// The factor on the amplitudes of the changed genes.
    change: f64,
}

const DONOR: Donor = Donor { seed: 0, side: 24, depth: 1.0, variation: 0.15, change: 1.0 };

impl Donor {
    /// `section` numbers the sections of one donor, which differ only by counting noise.
    fn section(self, group: &str, section: u64) -> Sample {
        let (mut rng, spacing) = (stream(self.seed, 0), 24.0 / self.side as f64);
        let variation = LogNormal::new(0.0, self.variation).unwrap();
        let amplitudes: Vec<f64> = (0..GENES).map(|_| rng.sample(variation)).collect();
        let mut rng = stream(self.seed, 1 + section);
        let place = |(well, axis): (usize, usize)| {
            spacing * ([well % self.side, well / self.side][axis] as f64 + 0.5)
        };
        let coordinates = Array2::from_shape_fn((self.side * self.side, 2), place);
        let count = |(well, gene): (usize, usize)| {
            let (sin, cos) = (gene as f64).sin_cos();
            let phase = (coordinates[[well, 0]] * cos + coordinates[[well, 1]] * sin)
                * (0.25 + 0.05 * (gene % 7) as f64);
            let change = if gene < CHANGED { self.change } else { f64::from(gene < SPATIAL) };
            let wave = 0.6 * change * amplitudes[gene] * (phase + gene as f64).sin();
            let rate = self.depth * spacing * spacing * (1 << (gene % 4)) as f64 * wave.exp();
            rng.sample(Poisson::new(rate).unwrap())
        };
        let counts = Array2::from_shape_fn((self.side * self.side, GENES), count);
        let result =
            SpatialAnalysis::new().run(SpatialData::new(&coordinates, &counts).unwrap()).unwrap();
        result.sample(&format!("{}.{section}", self.seed), group)
    }

    fn group(self, name: &str, seeds: std::ops::Range<u64>) -> Vec<Sample> {
        seeds.map(|seed| Self { seed, ..self }.section(name, 0)).collect()
    }
}

fn compare(groups: &[&[Sample]]) -> CohortComparison {
    Cohort::new().compare(&groups.concat()).unwrap()
}

/// The numbers of significant features that pass `is_true`, and that do not.
fn hits(found: &CohortComparison, is_true: impl Fn(&str) -> bool) -> [usize; 2] {
    let significant = || found.features.iter().filter(|feature| feature.q_value <= 0.05);
    [true, false].map(|wanted| significant().filter(|f| is_true(&f.id) == wanted).count())
}

fn is_changed(id: &str) -> bool {
    id.parse::<usize>().unwrap() < CHANGED
}

fn share_below(runs: &[CohortComparison], level: f64) -> f64 {
    let features = || runs.iter().flat_map(|run| &run.features);
    features().filter(|feature| feature.p_value < level).count() as f64 / features().count() as f64
}

#[test]
fn like_groups_do_not_differ_whatever_their_depth_spacing_and_size() {
    let quiet = Donor { variation: 0.0, ..DONOR };
    for (what, a, b, sizes) in [
        ("alike", DONOR, DONOR, [3, 3]),
        ("few shallow", Donor { depth: 0.2, ..quiet }, quiet, [2, 6]),
        ("many shallow", Donor { depth: 0.2, ..DONOR }, DONOR, [6, 2]),
        ("finer", Donor { side: 36, ..quiet }, quiet, [3, 3]),
    ] {
        let run = |run: u64| {
            let middle = 10 * run + sizes[0];
            compare(&[&a.group("a", 10 * run..middle), &b.group("b", middle..middle + sizes[1])])
        };
        let runs: Vec<_> = (0..5).map(run).collect();
        let (share, calls) = (
            share_below(&runs, 0.05),
            runs.iter().map(|run| hits(run, |_| false)[1]).sum::<usize>(),
        );
        println!("{what}: {share:.3} of p below 0.05, {calls} calls");
        assert!(share <= 0.08 && calls <= 2, "{what}");
    }
}

#[test]
fn three_replicates_find_a_halved_pattern_among_three_groups() {
    let [a, b] = [("a", 0..3), ("b", 3..6)].map(|(name, seeds)| DONOR.group(name, seeds));
    let halved = Donor { change: 0.5, ..DONOR }.group("c", 6..9);
    for found in [compare(&[&a, &halved]), compare(&[&a, &halved, &b])] {
        let [right, wrong] = hits(&found, is_changed);
        println!("{} groups: {right} found, {wrong} others", found.groups.len());
        assert!(right >= 8 && wrong <= 2 && found.features[0].higher != 1);
    }
}

#[test]
fn pairs_and_batches_enter_the_design() {
    let section = |seed: u64, group: u64| {
        let donor = Donor {
            seed,
            variation: 0.35,
            depth: 3.0,
            change: [1.0, 0.7][group as usize],
            ..DONOR
        };
        donor.section(["before", "after"][group as usize], group)
    };
    let plain: Vec<_> = (0..8).map(|at| section(at / 2, at % 2)).collect();
    let labelled = |label: fn(Sample, &str) -> Sample, of: fn(usize) -> usize| -> Vec<_> {
        plain
            .iter()
            .enumerate()
            .map(|(at, sample)| label(sample.clone(), &of(at).to_string()))
            .collect()
    };
    assert_eq!(hits(&compare(&[&plain]), is_changed), [0, 0]);
    for label in [Sample::pair, Sample::batch] {
        let [right, wrong] = hits(&compare(&[&labelled(label, |at| at / 2)]), is_changed);
        assert!(right >= 9 && wrong <= 2, "{right} {wrong}");
        for cohort in [Cohort::new(), Cohort::new().quantity(Quantity::Coss)] {
            assert!(matches!(
                cohort.compare(&labelled(label, |at| at % 2)),
                Err(Error::Confounded { .. })
            ));
        }
    }
    assert!(!compare(&[&labelled(Sample::pair, |_| 0)]).can_be_significant());
}

#[test]
fn coss_is_refused_between_unlike_depths() {
    let (deep, coss) = (DONOR.group("deep", 0..4), Cohort::new().quantity(Quantity::Coss));
    let against = |depth: f64| {
        coss.compare(&[deep.clone(), Donor { depth, ..DONOR }.group("b", 4..8)].concat())
    };
    assert!(matches!(against(0.8), Err(Error::UnlikeDepths { deep, .. }) if deep == "deep"));
    assert_eq!(against(1.0).unwrap().least_p_value, 2.0 / 70.0);
}

#[test]
fn sections_combine_by_fishers_method() {
    let combined = CombinedSections::new(&DONOR.group("", 0..2)).unwrap();
    assert!(
        combined.features[..SPATIAL]
            .iter()
            .all(|f| f.called == 2 && f.id.parse::<usize>().unwrap() < SPATIAL)
    );
    for feature in &combined.features[SPATIAL..] {
        let product: f64 = feature.p_values.iter().flatten().product();
        approx::assert_relative_eq!(
            feature.p_value.unwrap(),
            product * (1.0 - product.ln()),
            max_relative = 1e-9
        );
    }
    assert_eq!(combined.to_table().unwrap().columns().len(), 10);
}

/// Keeps each count with its gene's chance. The `erased` genes' counts are then spread over the wells
/// in proportion to depth.
fn thinned(
    data: &SpatialData,
    chance: impl Fn(usize) -> f64,
    erased: &[usize],
    seed: u64,
) -> SpatialData {
    let (mut rng, mut matrix) = (stream(seed, 0), SparseMatrix::new(data.matrix.wells()).unwrap());
    let depths = crate::dense(&data.matrix).sum_axis(ndarray::Axis(1));
    for gene in 0..data.matrix.features() {
        let (wells, values) = data.matrix.feature(gene);
        let entries: Vec<(usize, f64)> = if erased.contains(&gene) {
            let rate = chance(gene) * values.iter().sum::<f64>() / depths.sum();
            depths
                .iter()
                .map(|depth| rng.sample(Poisson::new(rate * depth + 1e-9).unwrap()))
                .enumerate()
                .collect()
        } else {
            let kept = values.iter().map(|&count| {
                rng.sample(Binomial::new(count as u64, chance(gene)).unwrap()) as f64
            });
            wells.iter().map(|&well| well as usize).zip(kept).collect()
        };
        matrix.push_feature(entries).unwrap();
    }
    SpatialData { matrix, ..data.clone() }
}

#[test]
#[ignore = "needs PERSIST_TOPO_DATA"]
fn thinned_sections_differ_only_in_erased_patterns() {
    for file in ["spatial/dlpfc", "benchmarks/genes/real_breast.h5ad"] {
        let (data, analysis) = (read(file), SpatialAnalysis::new());
        let group =
            |name: &str, chance: &dyn Fn(usize) -> f64, erased: &[usize], first: u64| -> Vec<_> {
                let run = |seed| {
                    analysis.run(thinned(&data, chance, erased, seed)).unwrap().sample(name, name)
                };
                (first..first + 5).map(run).collect()
            };
        let deep = group("deep", &|_| 0.8, &[], 0);
        let shallow = group("shallow", &|_| 0.4, &[], 5);
        let null = compare(&[&deep, &shallow]);
        let (calls, compared) = (hits(&null, |_| false)[1], null.features.len());
        println!(
            "{file}: half the depth gives {calls} of {compared}, {:.3} of p below 0.05",
            share_below(&[null], 0.05)
        );
        assert!(100 * calls <= compared);
        let coss = Cohort::new().quantity(Quantity::Coss).compare(&[&deep[..], &shallow].concat());
        assert!(matches!(coss, Err(Error::UnlikeDepths { .. })));

        // Of 40 of the best 100 genes, 20 lose their pattern and 20 half their level.
        let calls = analysis.run(data.clone()).unwrap().calls().clone();
        let mut best = calls.called();
        best.retain(|&gene| calls.features[gene].scores.wells_expressed >= 250);
        best.truncate(100);
        best.shuffle(&mut stream(1, 0));
        let (erased, halved) = (&best[..20], &best[20..40]);
        let changed =
            group("changed", &|gene| if halved.contains(&gene) { 0.2 } else { 0.4 }, erased, 10);
        let is_in =
            |genes: &[usize], id: &str| genes.iter().any(|&gene| data.feature_ids[gene] == id);
        for size in [3, 5] {
            let found = compare(&[&deep[..size], &changed[..size]]);
            let ([right, wrong], [levels, _]) =
                (hits(&found, |id| is_in(erased, id)), hits(&found, |id| is_in(halved, id)));
            println!(
                "{size} against {size}: {right} of 20 erased, and {wrong} others of which {levels} halved"
            );
            assert!(right >= 17 && wrong <= 4 && levels <= 1);
        }
    }
}

#[test]
#[ignore = "needs PERSIST_TOPO_DATA"]
fn another_bin_size_is_no_difference() {
    let cells = read("benchmarks/genes/real_xenium.h5ad");
    let group = |analysis: SpatialAnalysis, first: u64| -> Vec<_> {
        let run = |seed| analysis.run(thinned(&cells, |_| 0.5, &[], seed)).unwrap();
        (first..first + 3).map(|seed| run(seed).sample("", &first.to_string())).collect()
    };
    let plain = group(SpatialAnalysis::new(), 0);
    let [fine, coarse] =
        [(20.0, 3), (35.0, 6)].map(|(size, first)| group(SpatialAnalysis::new().bin(size), first));
    for found in [compare(&[&fine, &coarse]), compare(&[&plain, &fine])] {
        let mut ratios: Vec<f64> = found
            .features
            .iter()
            .map(|f| f.means[1] / f.means[0])
            .filter(|r| r.is_finite())
            .collect();
        let (ratio, calls) =
            (persist_topo_kernels::median(&mut ratios), hits(&found, |_| false)[1]);
        println!(
            "at {:?}: {calls} of {} differ, median ratio {ratio:.3}",
            found.scales,
            found.features.len()
        );
        assert!(20 * calls <= found.features.len());
    }
}
