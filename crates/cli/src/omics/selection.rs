//! The options of `coss` that choose wells and features, and name covariates.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use persist_topo::prelude::*;
use persist_topo::svg::Selection;
use persist_topo::topo_core::Region;
use serde::Serialize;

#[derive(Args, Serialize)]
#[command(next_help_heading = "Wells and features")]
pub(super) struct Choosing {
    /// Test for patterns beyond these columns of the wells, such as a layer or a cell type
    #[arg(long, value_name = "COLUMN,...", value_delimiter = ',')]
    covariates: Vec<String>,
    /// Keep the wells with this value in this column; repeat it for more values or columns
    #[arg(long = "where", value_name = "COLUMN=VALUE")]
    #[serde(rename = "where")]
    conditions: Vec<String>,
    /// Look for those columns in this table first, joined by well name
    #[arg(long, value_name = "FILE")]
    annotations: Option<PathBuf>,
    /// Keep the wells in these polygons: a table of x and y, in the unit of the coordinates
    #[arg(long, value_name = "FILE")]
    region: Option<PathBuf>,
    /// Keep the wells whose total is at least this
    #[arg(long, value_name = "TOTAL")]
    min_counts: Option<f64>,
    /// Keep the wells whose total is at most this
    #[arg(long, value_name = "TOTAL")]
    max_counts: Option<f64>,
    /// Test only these features, by name or id; * stands for any text. Depths still come from all
    #[arg(long, value_name = "PATTERN,...", value_delimiter = ',')]
    only_features: Vec<String>,
    /// The same from a file, one a line
    #[arg(long, value_name = "FILE")]
    only_features_file: Option<PathBuf>,
    /// Do not test these features, such as 'MT-*'. Depths still come from all
    #[arg(long, value_name = "PATTERN,...", value_delimiter = ',')]
    skip_features: Vec<String>,
    /// The same from a file, one a line
    #[arg(long, value_name = "FILE")]
    skip_features_file: Option<PathBuf>,
}

impl Choosing {
    pub(super) fn files(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.annotations, &self.region, &self.only_features_file, &self.skip_features_file]
            .into_iter()
            .flatten()
    }

    pub(super) fn apply(
        &self,
        analysis: SpatialAnalysis,
        reader: SpatialReader,
    ) -> Result<(SpatialAnalysis, SpatialReader)> {
        let mut selection =
            Selection::new().only_features(&self.only_features).skip_features(&self.skip_features);
        for condition in &self.conditions {
            let (column, value) = condition
                .split_once('=')
                .with_context(|| format!("--where needs COLUMN=VALUE, not {condition:?}"))?;
            selection = selection.values(column.trim(), [value.trim()]);
        }
        if let Some(path) = &self.region {
            let region = Region::polygons(reader.read_polygons(path)?);
            selection = selection.region(region.with_context(|| path.display().to_string())?);
        }
        if let Some(path) = &self.only_features_file {
            selection = selection.only_features(reader.read_feature_list(path)?);
        }
        if let Some(path) = &self.skip_features_file {
            selection = selection.skip_features(reader.read_feature_list(path)?);
        }
        selection = self.min_counts.into_iter().fold(selection, Selection::min_counts);
        selection = self.max_counts.into_iter().fold(selection, Selection::max_counts);
        let analysis = analysis.select(selection).covariates(&self.covariates).check()?;
        anyhow::ensure!(
            self.annotations.is_none() || !analysis.columns().is_empty(),
            "--annotations has no effect without --covariates or --where"
        );
        let reader = self
            .annotations
            .iter()
            .fold(reader.columns(analysis.columns()), SpatialReader::annotations);
        Ok((analysis, reader))
    }
}
