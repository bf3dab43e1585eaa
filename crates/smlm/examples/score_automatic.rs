//! Judges automatic clustering on noise and, given their folder, on the fields of Nieves et al. 2023.
//!
//! That folder has `molecules_02` to `molecules_10` and `blinking_02` to `blinking_10`, each with
//! gzipped tables of x, y and the true cluster.

#[path = "shared/fields.rs"]
mod fields;

use std::error::Error;
use std::path::Path;

use persist_topo_kernels::stream;
use persist_topo_smlm::{Clusterer, Score};

/// The fields of each kind of noise.
const REPEATS: u64 = 20;

fn noise() -> Result<(), Box<dyn Error>> {
    let mut rows: Vec<(&str, Vec<f64>)> = Vec::new();
    for seed in 0..REPEATS {
        let rng = &mut stream(seed, 1);
        let all = [fields::noise(rng), fields::scant_noise(rng)].concat();
        for (row, (name, field)) in all.iter().enumerate() {
            let noise = Clusterer::default().run(field)?.clusters.noise().len();
            rows.resize(rows.len().max(row + 1), (name, Vec::new()));
            rows[row].1.push(100.0 - 100.0 * noise as f64 / field.len() as f64);
        }
    }
    println!(
        "| Noise | Look random | Over 2% | Mean % in clusters | Worst % |\n|---|---|---|---|---|"
    );
    for (name, shares) in rows {
        let random = shares.iter().filter(|&&share| share == 0.0).count();
        let over = shares.iter().filter(|&&share| share > 2.0).count();
        let mean = shares.iter().sum::<f64>() / REPEATS as f64;
        let worst = shares.into_iter().fold(0.0, f64::max);
        println!("| {name} | {random} | {over} | {mean:.2} | {worst:.2} |");
    }
    Ok(())
}

/// Prints the mean adjusted Rand index of each scenario, and the mean of those.
fn nieves(folder: &Path) -> Result<(), Box<dyn Error>> {
    println!(
        "\n| Scenario | 2 | 3 | 4 | 5 | 6 | 7 | 8 | 9 | 10 | Mean |\n|---|{}",
        "---|".repeat(10)
    );
    for kind in ["molecules", "blinking"] {
        let mut means = Vec::new();
        for scenario in 2..=10 {
            let mut scores = Vec::new();
            for (field, truth) in fields::with_truth(&folder.join(format!("{kind}_{scenario:02}")))?
            {
                scores
                    .push(Score::of(Clusterer::default().run(&field)?.clusters.labels(), &truth)?);
            }
            means.push(Score::mean(&scores).ok_or("a scenario has no fields")?);
        }
        means.extend(Score::mean(&means));
        let cells: Vec<_> =
            means.iter().map(|score| format!("{:.3}", score.adjusted_rand)).collect();
        println!("| {kind} | {} |", cells.join(" | "));
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    noise()?;
    std::env::args_os().nth(1).map_or(Ok(()), |folder| nieves(Path::new(&folder)))
}
