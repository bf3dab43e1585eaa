//! The `persist-topo` command line: arguments, progress and exit codes around the library.

#![forbid(unsafe_code)]

mod batch;
mod compare;
mod demo;
mod microscopy;
mod omics;
mod rips;
mod run;
mod simulate;
mod terminal;
#[cfg(windows)]
mod wildcards;

use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::{Parser, Subcommand};

/// Find and measure shape in spatial biology data.
#[derive(Parser)]
#[command(name = "persist-topo", version, after_help = "Example:\n  persist-topo demo")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Threads to use [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Seed of relabellings, resamples and simulations
    #[arg(long, global = true, value_name = "N", default_value_t = 0)]
    seed: u64,
}

#[derive(Subcommand)]
enum Command {
    Demo(demo::Demo),
    Coss(omics::CossCommand),
    Cluster(microscopy::Cluster),
    Topology(microscopy::Topology),
    Correlation(microscopy::CorrelationCommand),
    Sweep(microscopy::SweepCommand),
    Rips(rips::RipsCommand),
    Simulate(simulate::Simulate),
    Compare(compare::Compare),
}

fn execute(Cli { command, threads, seed }: Cli) -> Result<()> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.map_or(0, usize::from));
    if let Err(cause) = pool.build_global() {
        bail!("the threads could not start: {cause}; ask for fewer with --threads");
    }
    match command {
        Command::Demo(command) => command.run(seed),
        Command::Coss(command) => command.run(seed),
        Command::Cluster(command) => command.run(seed),
        Command::Topology(command) => command.run(seed),
        Command::Correlation(command) => command.run(seed),
        Command::Sweep(command) => command.run(seed),
        Command::Rips(command) => command.run(),
        Command::Simulate(command) => command.run(seed),
        Command::Compare(command) => command.run(seed),
    }
}

fn main() -> ExitCode {
    #[cfg(windows)]
    let arguments = wildcards::arguments(&<Cli as clap::CommandFactory>::command().get_matches());
    #[cfg(not(windows))]
    let arguments = std::env::args_os();
    match execute(Cli::parse_from(arguments)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::say(format_args!("error: {}", terminal::describe(error)));
            ExitCode::FAILURE
        }
    }
}
