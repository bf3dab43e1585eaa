//! The `demo` command.

use anyhow::Result;
use persist_topo::prelude::*;
use persist_topo::smlm::{self, Configuration, ShapeKind, Simulation};
use persist_topo::svg::{Pattern, TissueSimulation};

use crate::run::{Output, Run};
use crate::{simulate, terminal};

const GENES: usize = 1500;
const PLANTED: usize = 3;
const RINGS: usize = 25;
const RADIUS: f64 = 40.0;
const PROMINENCE: f64 = 15.0;

/// Run both analyses on simulated data, and print what was found beside what was planted
#[derive(clap::Args)]
#[command(after_help = "Example:\n  persist-topo demo --out results")]
pub(crate) struct Demo {
    #[command(flatten)]
    output: Output,
}

/// What, as planted, as found.
type Line = [String; 3];

impl Demo {
    pub(crate) fn run(&self, seed: u64) -> Result<()> {
        let parameters = serde_json::json!({ "genes": GENES, "rings": RINGS, "radius": RADIUS, "prominence": PROMINENCE });
        let mut run = Run::start("demo", &self.output, &parameters, seed)?;
        let (genes, rings) = (genes(&mut run, seed)?, rings(&mut run, seed)?);
        terminal::print(|out| {
            for (title, lines) in [("Spatial genes", genes), ("Rings in dSTORM", rings)] {
                writeln!(out, "{title:28}{:>8}{:>8}", "planted", "found")?;
                for [what, planted, found] in lines {
                    writeln!(out, "  {what:26}{planted:>8}{found:>8}")?;
                }
                writeln!(out)?;
            }
            Ok(())
        })?;
        run.finish()
    }
}

fn genes(run: &mut Run, seed: u64) -> Result<Vec<Line>> {
    let layout = TissueSimulation::new(40, 40).seed(seed);
    let tissue = run.compute("Simulating", |_| simulate::tissue(layout, GENES, PLANTED))?;
    let result = run.compute("Scoring", |_| Ok(SpatialAnalysis::new().run(tissue.data)?))?;
    run.add(&result)?;
    let called = result.calls().called();
    let found =
        |pattern| called.iter().filter(|&&gene| tissue.truth[gene] == pattern).count().to_string();
    let mut lines: Vec<Line> =
        Pattern::BROAD.map(|p| [p.to_string(), PLANTED.to_string(), found(p)]).into();
    let noise = GENES - PLANTED * Pattern::BROAD.len();
    lines.push([format!("by chance, among {noise}"), "0".to_owned(), found(Pattern::Noise)]);
    Ok(lines)
}

fn rings(run: &mut Run, seed: u64) -> Result<Vec<Line>> {
    let result = run.compute("Analysing", |_| {
        let field = Simulation::grid(smlm::Pattern::RING, RINGS, 2)?.seed(seed).run()?;
        Ok(Analysis::new(Clusterer::tomato(RADIUS, PROMINENCE))
            .topology(Consensus::default().seed(seed))
            .run(field.detections)?)
    })?;
    run.add(&result)?;
    let ring = Configuration { holes: 1, voids: 0 };
    let with_hole = result
        .topology
        .as_ref()
        .map_or(0, |topology| topology.shares().count(ring, Basis::Consensus));
    let shapes = result.shapes.unwrap_or_default();
    let radius = shapes
        .median_radius(ShapeKind::Ring)
        .map_or("none".to_owned(), |radius| format!("{radius:.0}"));
    Ok(vec![
        ["clusters".to_owned(), RINGS.to_string(), result.stats.len().to_string()],
        ["rings".to_owned(), RINGS.to_string(), shapes.count(ShapeKind::Ring).to_string()],
        ["with one hole".to_owned(), RINGS.to_string(), with_hole.to_string()],
        ["radius (nm)".to_owned(), "60".to_owned(), radius],
    ])
}
