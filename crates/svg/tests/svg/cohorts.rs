use ndarray::Array2;
use persist_topo_kernels::stream;
use persist_topo_svg::{Cohort, Coss, Error, Sample};
use rand_distr::{Distribution, Poisson};

use crate::{call, hexagons};

const NAMES: [&str; 4] =
    ["focal_or_diffuse", "sparse_in_one", "layer_in_both", "faint_layer_sparse_in_one"];

/// In the focal group gene 0 has tight foci. In the other it is diffuse, and genes 1 and 3 are sparse.
fn sample(focal: bool, side: usize, seed: u64) -> Sample {
    let lattice = hexagons(side, side, |_, _| true);
    let (centres, mut rng) = (lattice.centres() / side as f64, stream(seed, 0));
    let rate = |(well, gene): (usize, usize)| {
        let (x, y) = (centres[[well, 0]], centres[[well, 1]]);
        let to_focus = (x - 0.25).hypot(y - 0.25).min((x - 0.7).hypot(y - 0.6));
        let thinning = if focal { 1.0 } else { 0.06 };
        match gene {
            0 if focal => 0.3 + 20.0 * f64::from(to_focus < 0.1),
            0 => 2.0 + 1.0 * f64::from(to_focus < 0.25),
            1 => 2.0 * thinning,
            2 => 1.0 + 4.0 * f64::from(x < 0.3),
            3 => (2.0 + 1.5 * f64::from(x < 0.3)) * thinning,
            _ => 3.0,
        }
    };
    let counts = Array2::from_shape_fn((lattice.wells(), 60), |at| {
        Poisson::new(rate(at)).unwrap().sample(&mut rng)
    });
    let name = |gene: usize| {
        NAMES.get(gene).map_or(format!("noise_{gene}_{}", seed * (gene as u64 / 59)), |name| {
            (*name).to_owned()
        })
    };
    let names: Vec<_> = (0..60).map(name).collect();
    let table = call(&Coss::new(), &lattice, &counts).to_table(&names, &names).unwrap();
    Sample::new(
        &seed.to_string(),
        if focal { "focal" } else { "diffuse" },
        lattice.wells(),
        180.0,
        &table,
    )
    .unwrap()
}

#[test]
fn the_focal_gene_leads_whatever_the_size_of_the_sections() {
    let group = |focal, side, first: u64| {
        (first..first + 4).map(|seed| sample(focal, side, seed)).collect::<Vec<_>>()
    };
    let (focal, diffuse) = (group(true, 25, 0), group(false, 25, 4));
    let (large_focal, large_diffuse) = (group(true, 35, 8), group(false, 35, 12));
    for (a, b) in [(&focal, &diffuse), (&large_focal, &diffuse), (&focal, &large_diffuse)] {
        let found = Cohort::new().compare(&[&b[..], &a[..]].concat()).unwrap();
        let top = &found.features[0];
        assert_eq!(
            (top.name.as_str(), found.groups[top.higher].name.as_str()),
            (NAMES[0], "focal")
        );
        assert_eq!((top.p_value, found.shared), (2.0 / 70.0, 59));
        assert!(found.can_be_significant());
    }

    let one_donor: Vec<_> =
        focal.iter().chain(&diffuse).map(|sample| sample.clone().replicate("donor")).collect();
    let found = Cohort::new().compare(&one_donor).unwrap();
    assert_eq!(
        (found.groups[0].replicates, found.least_p_value, found.features[0].p_value),
        (1, 1.0, 1.0)
    );
    assert_eq!(Cohort::new().compare(&focal), Err(Error::TooFewGroups { groups: 1 }));
}
