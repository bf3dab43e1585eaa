//! The options of the commands, and the builders that they set.
//!
//! The command line and the Python package both parse these, so they take the same names, have the
//! same defaults and refuse the same combinations. Another [`clap`] program can flatten them into
//! its own arguments. Messages name an option as a command line does, as in `--radius`.
//!
//! ```
//! use persist_topo::options::SectionOptions;
//! use persist_topo::options::clap::{Args, Command, FromArgMatches};
//!
//! let parse = |words: [&str; 3]| {
//!     let matches = SectionOptions::augment_args(Command::new("coss")).get_matches_from(words);
//!     SectionOptions::from_arg_matches(&matches).unwrap().prepare(true)
//! };
//! assert!(parse(["coss", "--method=paper", "--mass=0.2"]).is_ok());
//! assert!(parse(["coss", "--method=paper", "--fdr=0.01"]).is_err());
//! ```

mod clustering;
mod comparison;
mod field;
mod localisations;
mod scoring;
mod section;
mod selection;

pub use clap;

pub use self::clustering::MethodOptions;
pub use self::comparison::{CompareOptions, Compared};
pub use self::field::{ClusterOptions, ShapeOptions, TruthOptions};
pub use self::localisations::LocalisationOptions;
pub use self::section::SectionOptions;
use crate::{Error, Result, io, lattice, smlm, svg, tomato};

impl Error {
    /// What to add to the message to name the option that answers this error, if one does.
    pub fn advice(&self) -> Option<String> {
        let option = match self {
            Self::Svg(svg::Error::Wells { cause: lattice::Error::SharedSite { .. }, .. }) => {
                return Some(" (--sample, --bin)".to_owned());
            }
            Self::Svg(svg::Error::Lattice(lattice::Error::Checkerboard)) => {
                return Some(" (--lattice hex)".to_owned());
            }
            Self::Svg(svg::Error::Lattice(lattice::Error::NoLattice { bin_size, .. })) => {
                return Some(format!("; leave out --lattice, or try --bin {bin_size}"));
            }
            Self::Io(io::Error::Choose { setting: "bin size", .. }) => "hd-bin",
            Self::Io(io::Error::Choose { setting: "set of columns", .. }) => "columns",
            Self::Io(io::Error::Choose { setting, .. }) => setting,
            Self::Io(io::Error::Needs { setting, .. }) if setting == "z unit or scale" => {
                return Some(" (with --z-unit or --z-scale)".to_owned());
            }
            Self::Io(io::Error::Needs { setting, .. }) => setting,
            Self::Smlm(smlm::Error::UnitUnknown { .. }) => {
                return Some(" (with --unit or --persistence)".to_owned());
            }
            Self::Smlm(smlm::Error::Clustering(tomato::Error::FlatField { .. })) => "field-size",
            _ => return None,
        };
        Some(format!(" (with --{})", option.replace(' ', "-")))
    }
}

fn refusal(problem: impl Into<String>) -> Error {
    Error::Options(problem.into())
}

fn require(holds: bool, problem: impl Into<String>) -> Result<()> {
    if holds { Ok(()) } else { Err(refusal(problem)) }
}

/// The region of the polygons in a file.
fn region(
    polygons: Vec<Vec<[f64; 2]>>,
    path: &std::path::Path,
) -> Result<crate::topo_core::Region> {
    let invalid = |cause| io::Error::Invalid { path: path.to_owned(), problem: format!("{cause}") };
    Ok(crate::topo_core::Region::polygons(polygons).map_err(invalid)?)
}
