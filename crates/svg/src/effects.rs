//! Each feature's effect at every scale, so that sections of different spacings can be compared.

use persist_topo_core::{Column, Error as Input, Table};

use crate::multiscale::{Measures, Model};

const SQUARE_AT: &str = "square_at_";
/// The kernels of the effect average noise over about this many wells.
const WELLS_AVERAGED: f64 = 20.0;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Effects {
    /// The kernels' widths, rising, in the unit of the coordinates. There are at least two.
    pub(crate) scales: Vec<f64>,
    /// For each scale, each feature's squared effect. Noise can take it below 0.
    pub(crate) squares: Vec<Vec<f64>>,
    /// The standard error of each feature's mean, over that mean.
    pub(crate) mean_errors: Vec<f64>,
    /// The standard error of its squared effect, if it has no pattern.
    pub(crate) square_errors: Vec<f64>,
}

impl Effects {
    pub(crate) fn new(model: &Model, features: &[Measures]) -> Self {
        let (scales, independent) = (model.scales(), model.wells() as f64 / WELLS_AVERAGED);
        let each = |value: &dyn Fn(&Measures) -> f64| features.iter().map(value).collect();
        Self {
            squares: (0..scales.len())
                .map(|kernel| each(&|of| of.squared_effects[kernel]))
                .collect(),
            mean_errors: each(&|of| of.mean_variance.sqrt()),
            square_errors: each(&|of| of.mean_variance * (2.0 * independent).sqrt()),
            scales,
        }
    }

    pub(crate) fn to_table(&self, ids: &[String]) -> Result<Table, Input> {
        let table = Table::default()
            .with("id", Column::text(ids))?
            .with("mean_error", Column::Float(self.mean_errors.clone()))?
            .with("square_error", Column::Float(self.square_errors.clone()))?;
        self.scales.iter().zip(&self.squares).try_fold(table, |table, (scale, squares)| {
            table.with(format!("{SQUARE_AT}{scale}"), Column::Float(squares.clone()))
        })
    }

    pub(crate) fn from_table(table: &Table) -> Result<Self, Input> {
        let finite = |name: &str| {
            let values = table.numbers(name)?;
            match values.iter().position(|value| !value.is_finite()) {
                Some(row) => Err(Input::NotFinite { what: "an effect", row, value: values[row] }),
                None => Ok(values),
            }
        };
        let (mut scales, mut squares) = (Vec::new(), Vec::new());
        for (name, _) in table.columns() {
            let Some(scale) = name.strip_prefix(SQUARE_AT) else { continue };
            let (scale, last) =
                (scale.parse().unwrap_or(f64::NAN), scales.last().copied().unwrap_or(0.0));
            Input::check(
                "the scale of an effect",
                scale,
                scale > last && scale.is_finite(),
                "above the one before",
            )?;
            scales.push(scale);
            squares.push(finite(name)?);
        }
        Input::check(
            "the number of scales of the effects",
            scales.len() as f64,
            scales.len() > 1,
            "at least 2",
        )?;
        Ok(Self {
            scales,
            squares,
            mean_errors: finite("mean_error")?,
            square_errors: finite("square_error")?,
        })
    }
}
