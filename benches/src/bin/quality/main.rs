//! Average precision of each ranking of genes, on simulated patterns among noise.
//!
//! With `PERSIST_TOPO_DATA` set, two real sections lend their wells and depths.

mod morans_i;

use std::error::Error;
use std::path::PathBuf;

use persist_topo_benches::sections;
use persist_topo_core::LatticeKind::Hexagonal;
use persist_topo_io::SpatialReader;
use persist_topo_lattice::{Alignment, Lattice};
use persist_topo_svg::{Coss, Method, Pattern, Section, TissueSimulation};

const SEEDS: u64 = 3;
const METHODS: [Method; 3] = [Method::Standardised, Method::Paper, Method::Package];

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    println!(
        "| Layout | Pattern | `standardised` | `paper` | `package` | Moran's I |\n|---|---|---|---|---|---|"
    );
    let broad = |layout: TissueSimulation| {
        let noise =
            layout.means(0.003, 10.0).plant(Pattern::Noise, 1500).means(0.03, 10.0).folds(2.0, 8.0);
        Pattern::BROAD.into_iter().fold(noise, |simulation, pattern| simulation.plant(pattern, 60))
    };
    if let Some(data) = std::env::var_os("PERSIST_TOPO_DATA") {
        for name in ["dlpfc", "placenta"] {
            let read =
                SpatialReader::new().read(PathBuf::from(&data).join("spatial").join(name))?;
            let real = Alignment::new().apply(read.data)?;
            let depths =
                Section::new(real.lattice.clone(), &real.data.matrix)?.totals().by_well().to_vec();
            report(
                name,
                &real.lattice,
                &broad(TissueSimulation::on(real.lattice.clone()).depths(depths)),
                &Pattern::BROAD,
            )?;
        }
    } else {
        let even = sections::square(Hexagonal, 3000);
        report("even square", &even, &broad(TissueSimulation::on(even.clone())), &Pattern::BROAD)?;
    }
    let strip = Lattice::rectangle(Hexagonal, 12, 54, |_, _| true)?;
    let noise = TissueSimulation::on(strip.clone()).means(0.003, 10.0).plant(Pattern::Noise, 5000);
    let glomeruli = noise.means(0.03, 10.0).folds(5.0, 15.0).plant(Pattern::SmallFoci, 100);
    report("strip", &strip, &glomeruli, &[Pattern::SmallFoci])
}

/// Prints a row for each pattern against the noise, and one for all together.
fn report(
    layout: &str,
    lattice: &Lattice,
    simulation: &TissueSimulation,
    patterns: &[Pattern],
) -> Result<()> {
    let mut rows: Vec<_> =
        patterns.chunks(1).map(|one| (one[0].to_string(), one, [0.0; 4])).collect();
    if patterns.len() > 1 {
        rows.push(("**all**".to_owned(), patterns, [0.0; 4]));
    }
    for seed in 0..SEEDS {
        let tissue = simulation.clone().seed(seed).run()?;
        let counts = &tissue.data.matrix;
        let section = Section::new(lattice.clone(), counts)?;
        let mut rankings = Vec::new();
        for method in METHODS {
            let scores = Coss::new().method(method).p_values(false).score(&section, counts)?;
            rankings.push(scores.features().iter().map(|feature| feature.score).collect());
        }
        rankings.push(morans_i::of_log_counts(lattice, counts, &section));
        for (_, wanted, means) in &mut rows {
            for (mean, scores) in means.iter_mut().zip(&rankings) {
                *mean += average_precision(scores, &tissue.truth, wanted) / SEEDS as f64;
            }
        }
    }
    for (name, _, means) in rows {
        println!("| {layout} | {name} | {} |", means.map(|mean| format!("{mean:.2}")).join(" | "));
    }
    Ok(())
}

/// The mean precision at each wanted gene, in a ranking of those and the noise.
fn average_precision(scores: &[f64], truth: &[Pattern], wanted: &[Pattern]) -> f64 {
    let mut genes: Vec<_> = scores
        .iter()
        .zip(truth)
        .filter(|(_, p)| **p == Pattern::Noise || wanted.contains(p))
        .collect();
    genes.sort_by(|a, b| b.0.total_cmp(a.0));
    let ranks: Vec<_> = (1..)
        .zip(genes)
        .filter(|(_, gene)| *gene.1 != Pattern::Noise)
        .map(|(rank, _)| rank)
        .collect();
    (1..)
        .zip(&ranks)
        .map(|(hits, &rank): (u32, &u32)| f64::from(hits) / f64::from(rank))
        .sum::<f64>()
        / ranks.len() as f64
}
