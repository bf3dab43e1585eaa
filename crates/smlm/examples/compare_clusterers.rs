//! Reruns Figure 1e of Pike et al. 2020: the percentage of detections that each method assigns
//! correctly, at its best parameters, averaged over 20 simulations of each of six scenarios.

mod shared;

use persist_topo_smlm::{Error, Scenario};

fn main() -> Result<(), Error> {
    let radii: Vec<f64> = (0..13).map(|i| f64::from(3 + 4 * i)).collect();
    for dims in [2, 3] {
        for scenario in Scenario::ALL {
            let simulation = scenario.simulation(dims)?;
            let fields = (0..20).map(|seed| simulation.clone().seed(seed).run());
            let fields = fields.collect::<Result<Vec<_>, _>>()?;
            let with_truth: Vec<_> =
                fields.iter().map(|f| (&f.detections, Some(&f.truth))).collect();
            let total: usize = fields.iter().map(|field| field.detections.len()).sum();
            let mean_density = total as f64 / fields.len() as f64 / simulation.field_size();
            let sweeps = shared::sweeps(&radii, dims, simulation.field_size(), mean_density);
            if scenario == Scenario::ALL[0] {
                shared::print_header(&format!("{dims}D"), &sweeps);
            }
            print!("| {} |", scenario.name());
            for (_, sweep) in sweeps {
                let result = sweep.run(&with_truth)?;
                let best = result.best().expect("every field has a truth");
                let correct = best.score.unwrap_or_default().correct;
                print!(" {correct:.1} ({}) |", shared::parameters(best, mean_density));
            }
            println!();
        }
    }
    Ok(())
}
