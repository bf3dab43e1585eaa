//! The `simulate` command.

use anyhow::Result;
use clap::{Args, Subcommand, ValueEnum};
use persist_topo::smlm::{self, Scenario, Simulation};
use persist_topo::svg::{Pattern, SimulatedTissue, TissueSimulation};
use serde::Serialize;

use crate::run::{Output, Run};

/// Make a tissue or a localisation table, with its truth
#[derive(Args)]
#[command(after_help = "Examples:\n  persist-topo simulate tissue --genes 2000 --out tissue\n  \
                        persist-topo simulate field --pattern ring --count 25 --out rings")]
pub(crate) struct Simulate {
    #[command(subcommand)]
    what: What,
}

#[derive(Subcommand)]
enum What {
    Tissue(Tissue),
    #[command(aliases = ["smlm", "localisations"])]
    Field(Field),
}

/// Counts on a hexagonal lattice, with six kinds of pattern planted among noise
#[derive(Args, Serialize)]
#[command(after_help = "Example:\n  persist-topo simulate tissue --genes 2000 --out tissue")]
struct Tissue {
    /// Wells in a row
    #[arg(long, value_name = "N", default_value_t = 40)]
    columns: usize,
    /// Rows of wells
    #[arg(long, value_name = "N", default_value_t = 40)]
    rows: usize,
    /// Genes in all
    #[arg(long, value_name = "N", default_value_t = 1500)]
    genes: usize,
    /// Genes with each of the patterns: foci, one focus, layer, gradient, random field and void
    #[arg(long, value_name = "N", default_value_t = 3)]
    planted: usize,
    #[command(flatten)]
    #[serde(skip)]
    output: Output,
}

#[derive(Clone, Copy, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
enum Shape {
    /// 40 molecules on a circle, or in 3D a sphere, of radius 60 nm
    Ring,
    /// 40 molecules with a standard deviation of 40 nm
    Gaussian,
    /// 40 molecules anywhere in the field
    Uniform,
}

/// A dSTORM localisation table, in nanometres
#[derive(Args, Serialize)]
#[command(
    after_help = "Example:\n  persist-topo simulate field --pattern ring --count 25 --out rings"
)]
struct Field {
    /// How the molecules lie
    #[arg(long, value_enum, default_value = "ring")]
    pattern: Shape,
    /// Copies of the pattern
    #[arg(long, value_name = "N", default_value_t = 25)]
    count: usize,
    /// Four Gaussian clusters, for comparing clusterers, in place of a pattern
    #[arg(long, value_parser = Scenario::ALL.map(Scenario::name), conflicts_with_all = ["pattern", "count"])]
    scenario: Option<String>,
    /// 2 or 3
    #[arg(long, default_value_t = 2)]
    dims: usize,
    #[command(flatten)]
    #[serde(skip)]
    output: Output,
}

/// A tissue with `planted` genes of each of [`Pattern::BROAD`], and noise of any level for the rest.
pub(crate) fn tissue(
    layout: TissueSimulation,
    genes: usize,
    planted: usize,
) -> Result<SimulatedTissue> {
    let spatial = planted.saturating_mul(Pattern::BROAD.len());
    anyhow::ensure!(
        spatial <= genes,
        "{genes} genes are too few for {planted} of each of {} patterns",
        Pattern::BROAD.len()
    );
    let simulation = Pattern::BROAD
        .into_iter()
        .fold(layout, |simulation, pattern| simulation.plant(pattern, planted));
    Ok(simulation.means(0.01, 10.0).plant(Pattern::Noise, genes - spatial).run()?)
}

impl Simulate {
    pub(crate) fn run(&self, seed: u64) -> Result<()> {
        match &self.what {
            What::Tissue(tissue) => tissue.run(seed),
            What::Field(field) => field.run(seed),
        }
    }
}

impl Tissue {
    fn run(&self, seed: u64) -> Result<()> {
        let mut run = Run::start("simulate tissue", &self.output, self, seed)?;
        let layout = TissueSimulation::new(self.columns, self.rows).seed(seed);
        let tissue = run.compute("Simulating", |_| tissue(layout, self.genes, self.planted))?;
        run.save(&tissue)
    }
}

impl Field {
    fn run(&self, seed: u64) -> Result<()> {
        let mut run = Run::start("simulate field", &self.output, self, seed)?;
        let scenario =
            Scenario::ALL.into_iter().find(|known| Some(known.name()) == self.scenario.as_deref());
        let simulation = match (scenario, self.pattern) {
            (Some(scenario), _) => scenario.simulation(self.dims)?,
            (None, Shape::Ring) => Simulation::grid(smlm::Pattern::RING, self.count, self.dims)?,
            (None, Shape::Gaussian) => {
                Simulation::grid(smlm::Pattern::GAUSSIAN, self.count, self.dims)?
            }
            (None, Shape::Uniform) => {
                Simulation::grid(smlm::Pattern::UNIFORM, self.count, self.dims)?
            }
        };
        let field = run.compute("Simulating", |_| Ok(simulation.seed(seed).run()?))?;
        run.save(&field)
    }
}
