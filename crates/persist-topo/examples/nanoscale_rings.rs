//! Clusters a simulated dSTORM field of rings, and counts each cluster's holes.

use persist_topo::prelude::*;
use persist_topo::smlm::{Pattern, Simulation};

fn main() -> persist_topo::Result<()> {
    let detections = Simulation::grid(Pattern::RING, 9, 2)?.seed(1).run()?.detections;

    let modes = Tomato::new(40.0).fit(&detections.coordinates)?;
    let clusters = Clusters::from(modes.cut(15.0)?);
    let topology = Consensus::new(15.0).seed(1).run(&detections, &clusters)?;

    for (index, shape) in topology.shapes.iter().enumerate() {
        let size = clusters.members(index).len();
        if let Some(vote) = shape.as_ref().ok().and_then(|shape| shape.consensus) {
            let (holes, agreement) = (vote.configuration.holes, 100.0 * vote.agreement);
            println!(
                "cluster {}: {size} detections, holes: {holes} in {agreement:.0}% of replicates",
                index + 1
            );
        }
    }
    Ok(())
}
