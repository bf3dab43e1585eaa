//! The options of `coss` that score and call features.

use super::require;
use crate::Result;
use crate::prelude::*;
use crate::svg::ModuleFinder;
use clap::{Args, ValueEnum};
use serde::{Serialize, Serializer};

const FDR: f64 = 0.05;

#[derive(Debug, Clone, Copy, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
enum MethodName {
    /// The evidence for a pattern at any scale, with CoSS beside it
    Multiscale,
    /// The paper's barcode, measured against each feature's noise
    #[value(alias = "standardized")]
    Standardised,
    /// Equation (2) of the paper as written
    Paper,
    /// What persist-spatial computes
    Package,
}

#[derive(Debug, Clone, Copy, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
enum NormaliseName {
    Auto,
    Total,
    None,
}

#[derive(Debug, Clone, Copy, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
enum LatticeName {
    Auto,
    Hex,
    Square,
}

#[derive(Debug, Args, Serialize)]
#[command(next_help_heading = "Scoring")]
pub(super) struct Scoring {
    /// What ranks the features
    #[arg(long, value_enum, default_value = "multiscale")]
    method: MethodName,
    /// The share of a feature that CoSS's smoothing gathers; lower it to see finer structure
    #[arg(long, default_value_t = 0.1)]
    mass: f64,
    /// p of the Lp norm over the bars: at least 1, or inf
    #[arg(long, default_value_t = 2.0, value_name = "P")]
    #[serde(serialize_with = "finite_or_text")]
    norm: f64,
    /// Scale wells to equal totals; auto does so for 8 or more features in the test, and 50 in CoSS
    #[arg(long, alias = "normalize", value_enum, default_value = "auto")]
    normalise: NormaliseName,
    /// The kind of lattice, or of bin
    #[arg(long, value_enum, default_value = "auto")]
    lattice: LatticeName,
    /// First sum the wells into bins this far apart, in the unit of the coordinates
    #[arg(long, value_name = "SIZE")]
    bin: Option<f64>,
    /// Skip the test: rank as standardised does, and call by the elbow alone
    #[arg(long)]
    no_p_values: bool,
    /// Call only CoSS ranks up to this multiple of the elbow [default without p-values: 1]
    #[arg(long, conflicts_with_all = ["top", "min_score"])]
    sensitivity: Option<f64>,
    /// Call only the best N ranks
    #[arg(long, value_name = "N", conflicts_with = "min_score")]
    top: Option<usize>,
    /// Call only scores of at least this
    #[arg(long, value_name = "SCORE")]
    min_score: Option<f64>,
    /// The largest q-value to call
    #[arg(long, default_value_t = FDR, value_name = "Q")]
    fdr: f64,
    /// Join called features into modules while their mean correlation is at least this
    #[arg(long, default_value_t = 0.5, value_name = "R")]
    module_correlation: f64,
    /// Cut the called features into this many groups instead
    #[arg(long, value_name = "N", conflicts_with = "module_correlation")]
    modules: Option<usize>,
}

/// JSON has no infinity.
fn finite_or_text<S: Serializer>(value: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    if value.is_finite() { serializer.serialize_f64(*value) } else { serializer.collect_str(value) }
}

impl Scoring {
    fn normalise(&self) -> Normalise {
        match self.normalise {
            NormaliseName::Auto => Normalise::Auto,
            NormaliseName::Total => Normalise::Total,
            NormaliseName::None => Normalise::None,
        }
    }

    fn method(&self) -> Method {
        match self.method {
            MethodName::Multiscale => Method::Multiscale,
            MethodName::Standardised => Method::Standardised,
            MethodName::Paper => Method::Paper,
            MethodName::Package => Method::Package,
        }
    }

    pub(super) fn analysis(&self) -> Result<SpatialAnalysis> {
        let tested =
            matches!(self.method(), Method::Multiscale | Method::Standardised) && !self.no_p_values;
        require(tested || self.fdr == FDR, "--fdr has no effect without p-values")?;
        let cutoff = self.top.map(Cutoff::top).or(self.min_score.map(Cutoff::score));
        let finder = ModuleFinder::new().correlation(self.module_correlation);
        let analysis = SpatialAnalysis::new()
            .method(self.method())
            .mass(self.mass)
            .norm(self.norm)
            .normalise(self.normalise())
            .p_values(!self.no_p_values)
            .cutoff(
                cutoff.or(self.sensitivity.map(Cutoff::elbow)).unwrap_or_default().fdr(self.fdr),
            )
            .modules(self.modules.into_iter().fold(finder, ModuleFinder::count));
        let analysis = match self.lattice {
            LatticeName::Auto => analysis,
            LatticeName::Hex => analysis.lattice(LatticeKind::Hexagonal),
            LatticeName::Square => analysis.lattice(LatticeKind::Square),
        };
        Ok(self.bin.into_iter().fold(analysis, SpatialAnalysis::bin).check()?)
    }
}
