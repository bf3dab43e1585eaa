//! Keyword arguments, parsed by the definitions that the command line uses.

use std::collections::BTreeMap;

use persist_topo::options::clap::{ArgMatches, Args, Command, FromArgMatches};
use persist_topo::options::{ClusterOptions, CompareOptions, SectionOptions, ShapeOptions};
use persist_topo::{Error, Result};
use pyo3::prelude::*;

/// Each option's values as text, by its name on the command line.
pub(crate) type Keywords = BTreeMap<String, Vec<String>>;

fn definition(command: &str) -> Command {
    let bare = Command::new("").no_binary_name(true).disable_help_flag(true);
    let defined = match command {
        "coss" => SectionOptions::augment_args(bare),
        "cluster" => ClusterOptions::augment_args(bare),
        "topology" => ShapeOptions::augment_args(ClusterOptions::augment_args(bare)),
        _ => CompareOptions::augment_args(bare),
    };
    // Python has lists, so a comma is part of a name.
    defined.mut_args(|arg| arg.value_delimiter(None))
}

/// The names of a command's options.
#[pyfunction]
pub(crate) fn option_names(command: &str) -> Vec<String> {
    definition(command).get_arguments().flat_map(|arg| arg.get_long()).map(String::from).collect()
}

pub(crate) struct Parsed(ArgMatches);

impl Parsed {
    pub(crate) fn new(command: &str, keywords: &Keywords) -> Result<Self> {
        let command = definition(command);
        let is_switch = |name: &str| {
            let mut all = command.get_arguments();
            all.any(|arg| arg.get_long() == Some(name) && !arg.get_action().takes_values())
        };
        let word = |name: &str, value: &str| match value {
            "true" | "1" if is_switch(name) => Some(format!("--{name}")),
            "false" | "0" if is_switch(name) => None,
            _ => Some(format!("--{name}={value}")),
        };
        let words: Vec<_> = (keywords.iter())
            .flat_map(|(name, values)| values.iter().filter_map(|value| word(name, value)))
            .collect();
        command.try_get_matches_from(words).map(Self).map_err(refusal)
    }

    pub(crate) fn get<T: FromArgMatches>(&self) -> Result<T> {
        T::from_arg_matches(&self.0).map_err(refusal)
    }
}

/// The first paragraph: the rest is on using a command line.
fn refusal(error: persist_topo::options::clap::Error) -> Error {
    let text = error.to_string();
    let lines = text.trim_start_matches("error: ").lines().take_while(|line| !line.is_empty());
    Error::Options(lines.map(str::trim).collect::<Vec<_>>().join(" "))
}
