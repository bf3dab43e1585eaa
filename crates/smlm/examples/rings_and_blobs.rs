//! Reruns Figures 3e to 3g of Pike et al. 2020 on random molecules, Gaussian clusters and rings
//! (spheres in 3D): cluster sizes, how many have the wrong number of holes (voids in 3D), and the radial peak.

use persist_topo_core::MeanSd;
use persist_topo_smlm::{
    Analysis, Basis, Clusterer, Configuration, Consensus, Error, FieldResult, Pattern, Radial,
    Shares, Simulation,
};

const FIELDS: u64 = 20;
const STRUCTURES: usize = 9;
const BIN_WIDTH: f64 = 8.0;

fn main() -> Result<(), Error> {
    let large_sphere = Pattern::Ring { molecules: 80, radius: 100.0 };
    // The name, dimensions, pattern, whether it is hollow, and ToMATo's radius. That radius spans
    // the gaps in the labelling, so that each structure stays whole.
    let cases = [
        ("2D random", 2, Pattern::UNIFORM, false, 40.0),
        ("2D Gaussian", 2, Pattern::GAUSSIAN, false, 40.0),
        ("2D ring, 60 nm", 2, Pattern::RING, true, 40.0),
        ("3D random", 3, Pattern::UNIFORM, false, 60.0),
        ("3D Gaussian", 3, Pattern::GAUSSIAN, false, 60.0),
        ("3D sphere, 60 nm", 3, Pattern::RING, true, 60.0),
        ("3D sphere, 100 nm", 3, large_sphere, true, 100.0),
    ];
    println!("| Molecules | Clusters | Mean area | Wrong: full | Consensus | Confident | Peak |");
    println!("|---|---|---|---|---|---|---|");
    for (name, dims, pattern, is_hollow, radius) in cases {
        // In 3D few clusters are confident, so the profile takes every consensus.
        let basis = if dims == 2 { Basis::Confident } else { Basis::Consensus };
        let analysis = Analysis::new(Clusterer::tomato(radius, 25.0))
            .topology(Consensus::new(15.0))
            .radial(Radial::default().bin_width(BIN_WIDTH).basis(basis));
        let simulation = Simulation::grid(pattern, STRUCTURES, dims)?;
        let simulate = |seed| Ok(simulation.clone().seed(seed).run()?.detections);
        let results = analysis.batch(0..FIELDS, simulate).collect::<Result<Vec<_>, Error>>()?;
        let is_right = |found: Configuration| {
            usize::from(is_hollow) == if dims == 2 { found.holes } else { found.voids }
        };
        println!("| {name} | {} |", row(&results, is_right).join(" | "));
    }
    Ok(())
}

fn row(results: &[FieldResult], is_right: impl Fn(Configuration) -> bool) -> Vec<String> {
    let mean_area =
        |result: &FieldResult| Some(MeanSd::of(result.stats.iter().map(|s| s.area))?.mean);
    let mut cells = vec![
        mean_and_sd(MeanSd::of(results.iter().map(|result| result.stats.len() as f64)), 1),
        mean_and_sd(MeanSd::of(results.iter().filter_map(mean_area)), 0),
    ];
    let topologies = results.iter().flat_map(|result| &result.topology);
    let shares: Shares = topologies.flat_map(|topology| topology.shapes.iter().flatten()).collect();
    cells.extend(Basis::ALL.map(|basis| {
        let wrong = shares.configurations().filter(|&found| !is_right(found));
        let wrong: usize = wrong.map(|found| shares.count(found, basis)).sum();
        format!("{wrong} of {}", shares.total(basis))
    }));

    // The profiles of the clusters that came out right, pooled over the fields.
    let mut pooled: Vec<f64> = Vec::new();
    let profiles = results.iter().flat_map(|result| &result.profiles);
    for profile in profiles.filter(|profile| is_right(profile.configuration)) {
        pooled.resize(pooled.len().max(profile.share.len()), 0.0);
        let weight = profile.clusters as f64;
        pooled.iter_mut().zip(&profile.share).for_each(|(sum, share)| *sum += weight * share);
    }
    let peak = (0..pooled.len()).max_by(|&a, &b| pooled[a].total_cmp(&pooled[b]));
    cells.push(peak.map_or("none".into(), |bin| format!("{}", (bin as f64 + 0.5) * BIN_WIDTH)));
    cells
}

fn mean_and_sd(summary: Option<MeanSd>, digits: usize) -> String {
    summary.map_or("none".into(), |s| {
        format!("{:.digits$} ± {:.digits$}", s.mean, s.sd.unwrap_or(0.0))
    })
}
