//! Finds the genes that were planted in a simulated tissue, and where the best one's hotspots are.

use persist_topo::prelude::*;
use persist_topo::svg::{Pattern, TissueSimulation};

fn main() -> persist_topo::Result<()> {
    let simulation = TissueSimulation::new(40, 40).plant(Pattern::Foci, 3).plant(Pattern::Layer, 3);
    let data = simulation.plant(Pattern::Noise, 1500).run()?.data;

    let section = Section::new(Lattice::fit(&data.coordinates)?, &data.matrix)?;
    let coss = Coss::new().mass(0.1);
    let calls = coss.score(&section, &data.matrix)?.call(Cutoff::default())?;

    println!("Rule: {}", calls.rule);
    for gene in calls.called() {
        let hotspots = coss.inspect(&section, &data.matrix, gene)?.hotspots;
        println!(
            "{:10} score {:5.2}, main hotspot of {} wells around well {}",
            data.feature_names[gene],
            calls.features[gene].scores.score,
            hotspots[0].core.len(),
            hotspots[0].peak,
        );
    }
    Ok(())
}
