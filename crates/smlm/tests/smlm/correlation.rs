//! The test for clustering, on noise of several outlines and on clusters.

use ndarray::Array2;
use persist_topo_core::Detections;
use persist_topo_kernels::{Stream, stream};
use persist_topo_smlm::{Correlation, Pattern, Region, Simulation};
use rand::RngExt;

type Density = fn([f64; 3]) -> f64;

/// Points spread evenly where `density` is 1, and more thinly where it is less.
fn noise(count: usize, dims: usize, rng: &mut Stream, density: Density) -> Detections {
    let proposals =
        std::iter::repeat_with(|| ([(); 3].map(|()| rng.random::<f64>()), rng.random::<f64>()));
    let kept: Vec<_> = proposals.filter(|&(at, chance)| chance < density(at)).take(count).collect();
    Detections::new(&Array2::from_shape_fn((count, dims), |(row, axis)| 5e3 * kept[row].0[axis]))
        .unwrap()
}

fn radius([x, y, _]: [f64; 3]) -> f64 {
    (x - 0.5).hypot(y - 0.5)
}

/// The p-values of 19 simulations are multiples of 0.05, and should be spread evenly.
fn assert_calibrated(name: &str, field: impl Fn(u64) -> Detections) {
    let test = |seed| Correlation::new().simulations(19).seed(seed).run(&field(seed)).unwrap();
    let p: Vec<_> = (0..40).map(|seed| test(seed).p_value).collect();
    let below = |level: f64| p.iter().filter(|&&p| p <= level).count();
    assert!(below(0.051) <= 5 && below(0.251) <= 17, "{name}: {p:?}");
}

#[test]
fn noise_is_not_clustered_whatever_its_outline() {
    let outlines: [(&str, usize, Density); 5] = [
        ("square", 2, |_| 1.0),
        ("disc", 2, |at| f64::from(radius(at) < 0.5)),
        ("cell on a sparse coverslip", 2, |at| if radius(at) < 0.3 { 1.0 } else { 0.03 }),
        ("bent cell", 2, |[x, y, _]| f64::from(x < 0.4 || y < 0.4)),
        ("focal plane", 3, |[_, _, z]| (-20.0 * (z - 0.5).powi(2)).exp()),
    ];
    for (name, dims, density) in outlines {
        assert_calibrated(name, |seed| noise(1500, dims, &mut stream(seed, 9), density));
    }
}

fn blinking(seed: u64) -> Detections {
    let molecules = Pattern::Uniform { molecules: 100_000 };
    let field = Simulation::new(&[4e3, 4e3]).with(molecules, &[0.0, 0.0]).labels_per_molecule(0.02);
    field.seed(seed).run().unwrap().detections
}

#[test]
fn blinks_are_discounted_where_there_are_frames() {
    assert_calibrated("blinking", blinking);
    let mut field = blinking(0);
    assert!(Correlation::new().run(&field).unwrap().blinks_discounted);
    field.frame = None;
    let undiscounted = Correlation::new().run(&field).unwrap();
    assert!(undiscounted.is_clustered() && undiscounted.p_value == 0.01);
}

#[test]
fn gaussian_clusters_give_the_correlation_of_a_thomas_process() {
    let (mut rng, side, sd) = (stream(3, 0), 2e4, 60.0);
    let cluster = Pattern::Gaussian { molecules: 2000, sd };
    let place =
        |field: Simulation, _| field.with(cluster, &[(); 2].map(|()| side * rng.random::<f64>()));
    let simulation = (0..600).fold(Simulation::new(&[side, side]), place).false_rate(0.0);
    let mut field = simulation.labels_per_molecule(0.02).run().unwrap().detections;
    let region = Region::rectangle([0.0, 0.0], [side, side]).unwrap();
    // Localisation adds about 18 nm to each cluster's width.
    let variance = 2.0 * (sd * sd + 18.0 * 18.0);
    let expected = |r: f64| {
        1.0 + (-r * r / (2.0 * variance)).exp() * side * side
            / (600.0 * std::f64::consts::TAU * variance)
    };
    for has_frames in [true, false] {
        let found = Correlation::new().max_radius(400.0).region(region.clone()).simulations(19);
        let found = found.run(&field).unwrap();
        assert!(found.is_clustered() && found.blinks_discounted == has_frames);
        for bin in [9, 15, 39] {
            let ratio = found.pair_correlation.observed[bin] / expected(found.radii[bin] - 5.0);
            assert!((ratio - 1.0).abs() < 0.12, "bin {bin}: {ratio}");
        }
        field.frame = None;
    }
}

#[test]
fn separate_clusters_are_not_taken_for_cells() {
    let discs =
        |[x, y, z]: [f64; 3]| f64::from(radius([(3.0 * x).fract(), (3.0 * y).fract(), z]) < 0.25);
    let mut field = noise(3000, 2, &mut stream(1, 0), discs);
    let found = Correlation::new().run(&field).unwrap();
    assert!(found.is_clustered() && found.pair_correlation.observed[2] > 2.5);
    field.coordinates *= 1.0 / 1024.0;
    assert_eq!(Correlation::new().run(&field).unwrap().pair_correlation, found.pair_correlation);
}

#[test]
fn degenerate_fields_are_refused() {
    let refusal = |points: Array2<usize>| {
        Correlation::new().run(&Detections::new(&points).unwrap()).unwrap_err().to_string()
    };
    assert!(refusal(Array2::zeros((5, 2))).contains("at least 20"));
    assert!(refusal(Array2::zeros((50, 2))).contains("extent"));
    assert!(
        refusal(Array2::from_shape_fn((50, 3), |(row, axis)| [row, row * row % 7, 0][axis]))
            .contains("extent")
    );
}
