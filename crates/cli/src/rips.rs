//! The `rips` command.

use std::path::PathBuf;

use anyhow::{Context, Result};
use persist_topo::io::{RipsReader, write_csv};
use persist_topo::prelude::*;
use persist_topo::topo_core::{RipsInput, Table};

use crate::terminal::{Activity, print, say};

/// Print the Vietoris-Rips barcode of points or distances, as dim,birth,death
#[derive(clap::Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "Examples:\n  persist-topo rips cloud.txt --max-dim 2 > bars.csv\n  \
                  persist-topo rips edges.txt --format sparse --cycles"
)]
pub(crate) struct RipsCommand {
    /// A table of points of any dimension, or distances in one of Ripser's text formats
    input: PathBuf,
    /// The highest dimension of homology, at most 2
    #[arg(long, value_name = "D", default_value_t = 1)]
    max_dim: usize,
    /// Keep edges up to this length; bars still open there get the death inf [default: all]
    #[arg(long, value_name = "LENGTH")]
    max_scale: Option<f64>,
    /// What the file holds [default: points, unless its extension says otherwise]
    #[arg(long, value_parser = ["points", "distance", "lower-distance", "upper-distance", "sparse"])]
    format: Option<String>,
    /// Read only these columns of a table of points
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    columns: Vec<String>,
    /// Add the points, counted from 0, of the edges that start and end each bar
    #[arg(long)]
    edges: bool,
    /// Add those, and the points of a cycle around each hole
    #[arg(long)]
    cycles: bool,
    /// Refuse a run that needs more memory than this
    #[arg(long, value_name = "MB", default_value_t = Rips::DEFAULT_MEMORY_LIMIT >> 20)]
    memory_limit: usize,
    /// The text encoding, such as windows-1252 [default: UTF-8, or UTF-16 by its mark]
    #[arg(long, value_name = "LABEL")]
    encoding: Option<String>,
}

impl RipsCommand {
    pub(crate) fn run(&self) -> Result<()> {
        let mut reader = self.encoding.iter().fold(RipsReader::new(), RipsReader::encoding);
        if let Some(format) = &self.format {
            reader = reader.format(format.parse()?);
        }
        if !self.columns.is_empty() {
            reader = reader.columns(&self.columns);
        }
        let loaded = reader.read(&self.input)?;
        say(&loaded.reading);

        let rips = Rips::new(self.max_dim)
            .cycles(self.cycles)
            .memory_limit(self.memory_limit.saturating_mul(1 << 20));
        let rips = self.max_scale.into_iter().fold(rips, Rips::max_scale);
        let activity = Activity::new("Computing");
        let found = self.compute(&rips.progress(activity.progress()), &loaded.data);
        drop(activity);
        let (barcode, table) = found.with_context(|| self.input.display().to_string())?;

        print(|out| write_csv(&table, out))?;
        let in_dim = |dim| format!("{} in H{dim}", barcode.in_dim(dim).count());
        say(format_args!(
            "The bars are on standard output: {}.",
            (0..=self.max_dim).map(in_dim).collect::<Vec<_>>().join(", ")
        ));
        Ok(())
    }

    fn compute(&self, rips: &Rips, input: &RipsInput) -> Result<(Barcode, Table)> {
        let (barcode, edges) = if self.edges || self.cycles {
            let pairs = rips.pairs(input)?;
            (pairs.barcode(), Some(pairs.edges_table()?))
        } else {
            (rips.compute(input)?, None)
        };
        let table = edges.into_iter().try_fold(barcode.to_table()?, Table::join)?;
        Ok((barcode, table))
    }
}
