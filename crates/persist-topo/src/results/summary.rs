//! What a run says of itself, and parameters to and from JSON.

use std::path::PathBuf;

use serde_json::{Map, Value};

use crate::topo_core::{Parameter, Table};

/// What a saved run found and chose, in words.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// The folder.
    pub folder: PathBuf,
    /// Sentences, of which the first is the headline.
    pub findings: Vec<String>,
    /// Each automatic choice, and its value.
    pub choices: Vec<(String, String)>,
    /// Whether the folder has a `report.html`.
    pub has_report: bool,
}

/// What a result folder would hold; see [`ResultWriter::gather`](super::ResultWriter::gather).
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Contents {
    /// The fields of `summary.json`, but for those about the folder itself.
    pub summary: Map<String, Value>,
    /// Sentences, of which the first is the headline.
    pub findings: Vec<String>,
    /// Each table, with its file's name short of `.csv`.
    pub tables: Vec<(String, Table)>,
    /// The figures, in the report's order.
    #[cfg(feature = "plot")]
    pub figures: Vec<crate::plot::Figure>,
}

pub(super) fn to_json(parameter: &Parameter) -> Value {
    match parameter {
        Parameter::Flag(flag) => (*flag).into(),
        Parameter::Integer(whole) => serde_json::Number::from_i128(*whole).into(),
        Parameter::Real(real) if real.is_finite() => (*real).into(),
        // JSON has no infinity.
        Parameter::Real(real) => real.to_string().into(),
        Parameter::Text(text) => text.as_str().into(),
        _ => Value::Null,
    }
}

pub(super) fn from_json(value: &Value) -> Parameter {
    match value {
        Value::Null => Parameter::Unset,
        Value::Bool(flag) => Parameter::Flag(*flag),
        Value::Number(number) => {
            number.as_i128().map_or(number.as_f64().into(), Parameter::Integer)
        }
        Value::String(text) if text == "inf" => Parameter::Real(f64::INFINITY),
        Value::Array(items) if items.is_empty() => Parameter::Unset,
        other => Parameter::Text(words(other)),
    }
}

fn words(value: &Value) -> String {
    match value {
        Value::Null | Value::Bool(false) => String::new(),
        Value::Bool(true) => "yes".to_owned(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(words).collect::<Vec<_>>().join(", "),
        other => other.to_string().trim_end_matches(".0").to_owned(),
    }
}

/// The fields that are set, as words.
pub(super) fn facts(fields: &Map<String, Value>) -> Vec<(String, String)> {
    let label = |key: &str| match key {
        "fdr" => "FDR".to_owned(),
        _ => {
            let mut letters = key.chars().map(|letter| if letter == '_' { ' ' } else { letter });
            letters
                .next()
                .map(|first| first.to_ascii_uppercase())
                .into_iter()
                .chain(letters)
                .collect()
        }
    };
    let all = fields.iter().map(|(key, value)| (label(key), words(value)));
    all.filter(|(_, words)| !words.is_empty()).collect()
}
