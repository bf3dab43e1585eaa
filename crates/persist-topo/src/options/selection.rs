//! The options of `coss` that choose wells and features, and name covariates.

use std::path::PathBuf;

use super::{refusal, region, require};
use crate::Result;
use crate::prelude::*;
use crate::svg::Selection;
use clap::Args;
use serde::Serialize;

#[derive(Debug, Args, Serialize)]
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
                .ok_or_else(|| refusal(format!("--where needs COLUMN=VALUE, not {condition:?}")))?;
            selection = selection.values(column.trim(), [value.trim()]);
        }
        if let Some(path) = &self.region {
            selection = selection.region(region(reader.read_polygons(path)?, path)?);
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
        require(
            self.annotations.is_none() || !analysis.columns().is_empty(),
            "--annotations has no effect without --covariates or --where",
        )?;
        let reader = self
            .annotations
            .iter()
            .fold(reader.columns(analysis.columns()), SpatialReader::annotations);
        Ok((analysis, reader))
    }
}
