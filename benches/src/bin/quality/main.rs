//! How well each method ranks genes, on our own simulations and on benchmarks that others designed.
//!
//! The outside sets and the real layouts need `PERSIST_TOPO_DATA`. Any arguments are the command of
//! FlashS, which then gets a column; `benches/peers/run quality` gives it.

mod morans_i;
mod peer;

use std::error::Error;
use std::path::{Path, PathBuf};

use persist_topo_benches::outside::{NAMES, Set, to_median_depth};
use persist_topo_benches::ranking::average_precision;
use persist_topo_benches::sections;
use persist_topo_core::LatticeKind::{Hexagonal, Square};
use persist_topo_core::SpatialData;
use persist_topo_io::SpatialReader;
use persist_topo_lattice::{Alignment, Lattice};
use persist_topo_svg::{Calls, Method, Normalise, Pattern, SpatialAnalysis, TissueSimulation};

use self::peer::Peer;

const SEEDS: u64 = 3;
const METHODS: [Method; 4] =
    [Method::Multiscale, Method::Standardised, Method::Paper, Method::Package];

type Result<T> = std::result::Result<T, Box<dyn Error>>;

struct Bench {
    flashs: Option<Peer>,
}

fn main() -> Result<()> {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let flashs =
        words.split_first().map(|(program, rest)| Peer::start(program, rest)).transpose()?;
    let (mut bench, data) =
        (Bench { flashs }, std::env::var_os("PERSIST_TOPO_DATA").map(PathBuf::from));
    data.iter().try_for_each(|data| bench.outside_sets(data))?;
    bench.simulations(data.as_deref())
}

impl Bench {
    fn header(&self, before: &[&str], after: &[&str]) {
        let ours = METHODS.map(|method| format!("`{method}`"));
        let peers = ["Moran's I"].into_iter().chain(self.flashs.as_ref().map(|_| "FlashS"));
        let methods = ours.iter().map(String::as_str).chain(peers);
        let all: Vec<&str> =
            before.iter().copied().chain(methods).chain(after.iter().copied()).collect();
        println!("| {} |\n|{}", all.join(" | "), "---|".repeat(all.len()));
    }

    /// Each method's scores, and the default's calls. A peer has those of raw and of normalised values.
    fn rank(
        &mut self,
        data: &SpatialData,
        normalise: Normalise,
    ) -> Result<(Vec<Vec<Vec<f64>>>, Calls)> {
        let run = |method| {
            let analysis = SpatialAnalysis::new().method(method).normalise(normalise);
            Ok(analysis.p_values(method == Method::Multiscale).run(data.clone())?.calls().clone())
        };
        let mut calls = METHODS.into_iter().map(run).collect::<Result<Vec<Calls>>>()?;
        let scores =
            |calls: &Calls| vec![calls.features.iter().map(|gene| gene.scores.score).collect()];
        let mut rankings: Vec<_> = calls.iter().map(scores).collect();
        rankings
            .push([false, true].map(|normalised| morans_i::of_log_counts(data, normalised)).into());
        if let Some(peer) = &mut self.flashs {
            rankings.push(vec![peer.scores(data, false)?, peer.scores(data, true)?]);
        }
        Ok((rankings, calls.swap_remove(0)))
    }

    fn outside_sets(&mut self, data: &Path) -> Result<()> {
        self.header(&["Set"], &["True genes called", "False calls"]);
        let (mut rows, mut rates) = (Vec::new(), Vec::new());
        let percents = |rates: &[f64]| {
            rates.iter().map(|rate| format!("{:.1}%", 100.0 * rate)).collect::<Vec<_>>()
        };
        for name in NAMES {
            let set = Set::read(data, name)?;
            let (rankings, calls) = self.rank(&set.data, set.normalise)?;
            let row = best_of(&rankings, |scores| set.measure(scores));
            let called = set.power_and_fdr(&calls);
            let cells = called.map_or(" | ".to_owned(), |rates| percents(&rates).join(" | "));
            println!("| `{name}` | {} | {cells} |", figures(&row));
            rows.push(row);
            rates.extend(called.map(Vec::from));
        }
        println!(
            "| **mean** | {} | {} |\n",
            figures(&means(&rows)),
            percents(&means(&rates)).join(" | ")
        );
        Ok(())
    }

    fn simulations(&mut self, data: Option<&Path>) -> Result<()> {
        self.header(&["Layout", "Pattern"], &[]);
        let noise = |layout: TissueSimulation, genes| {
            layout.means(0.003, 10.0).plant(Pattern::Noise, genes).means(0.03, 10.0).folds(2.0, 8.0)
        };
        let broad = |layout| {
            Pattern::BROAD.into_iter().fold(noise(layout, 1500), |all, one| all.plant(one, 60))
        };
        if let Some(data) = data {
            for name in ["dlpfc", "placenta"] {
                let real = Alignment::new()
                    .apply(SpatialReader::new().read(data.join("spatial").join(name))?.data)?;
                let depths = to_median_depth(&real.data.matrix)
                    .iter()
                    .map(|factor| factor.recip())
                    .collect();
                self.report(
                    name,
                    &broad(TissueSimulation::on(real.lattice).depths(depths)),
                    &Pattern::BROAD,
                )?;
            }
        } else {
            let even = TissueSimulation::on(sections::square(Hexagonal, 3000));
            self.report("even square", &broad(even), &Pattern::BROAD)?;
        }
        let strip = TissueSimulation::on(Lattice::rectangle(Hexagonal, 12, 54, |_, _| true)?);
        let glomeruli = noise(strip, 5000).folds(5.0, 15.0).plant(Pattern::SmallFoci, 100);
        self.report("strip", &glomeruli, &[Pattern::SmallFoci])?;
        // On so small an array, a layer is one to three wells thick.
        let array = noise(TissueSimulation::on(sections::square(Square, 144)), 1500);
        self.report("12 x 12 array", &array.plant(Pattern::Layer, 200), &[Pattern::Layer])
    }

    /// Prints a row for each pattern against the noise, and one for all together.
    fn report(
        &mut self,
        layout: &str,
        simulation: &TissueSimulation,
        patterns: &[Pattern],
    ) -> Result<()> {
        let mut rows: Vec<_> =
            patterns.chunks(1).map(|one| (one[0].to_string(), one, Vec::new())).collect();
        if patterns.len() > 1 {
            rows.push(("**all**".to_owned(), patterns, Vec::new()));
        }
        for seed in 0..SEEDS {
            let tissue = simulation.clone().seed(seed).run()?;
            let (rankings, _) = self.rank(&tissue.data, Normalise::Auto)?;
            for (_, wanted, runs) in &mut rows {
                runs.push(best_of(&rankings, |scores| {
                    let genes = scores.iter().zip(&tissue.truth);
                    let genes = genes.filter(|(_, p)| **p == Pattern::Noise || wanted.contains(p));
                    let (scores, truth): (Vec<f64>, Vec<_>) =
                        genes.map(|(s, p)| (*s, *p != Pattern::Noise)).unzip();
                    average_precision(&scores, &truth)
                }));
            }
        }
        rows.iter().for_each(|(name, _, runs)| {
            println!("| {layout} | {name} | {} |", figures(&means(runs)))
        });
        Ok(())
    }
}

/// Each method's measure, for the better of its rankings.
fn best_of(methods: &[Vec<Vec<f64>>], measure: impl Fn(&[f64]) -> f64) -> Vec<f64> {
    let best = |rankings: &Vec<Vec<f64>>| {
        rankings.iter().map(|scores| measure(scores)).fold(f64::NAN, f64::max)
    };
    methods.iter().map(best).collect()
}

fn means(rows: &[Vec<f64>]) -> Vec<f64> {
    (0..rows[0].len())
        .map(|at| rows.iter().map(|row| row[at]).sum::<f64>() / rows.len() as f64)
        .collect()
}

fn figures(row: &[f64]) -> String {
    row.iter().map(|value| format!("{value:.2}")).collect::<Vec<_>>().join(" | ")
}
