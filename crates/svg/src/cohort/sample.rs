use persist_topo_core::{Error as Input, Parameters, Table};

use crate::effects::Effects;
use crate::{Error, FeatureCall, SpatialResult};

/// One scored section of a cohort, from [`SpatialResult::sample`], a stored folder or a table.
#[derive(Debug, Clone)]
pub struct Sample {
    pub(super) name: String,
    pub(super) group: String,
    pub(super) replicate: Option<String>,
    pub(super) pair: Option<String>,
    pub(super) batch: Option<String>,
    pub(super) wells: usize,
    pub(super) depth: f64,
    pub(super) parameters: Parameters,
    pub(super) features: Vec<Measure>,
    pub(super) effects: Option<Effects>,
    pub(super) micrometres_per_unit: Option<f64>,
}

#[derive(Debug, Clone)]
pub(super) struct Measure {
    pub(super) name: String,
    pub(super) id: String,
    pub(super) coss: f64,
    pub(super) called: bool,
    /// NaN if the feature was not tested.
    pub(super) p_value: f64,
    pub(super) effect: f64,
    pub(super) wells_expressed: usize,
}

impl SpatialResult {
    /// This section as a member of a cohort, with its settings but without its matrix.
    pub fn sample(&self, name: &str, group: &str) -> Sample {
        let data = self.data();
        let measure = |(at, call): (usize, &FeatureCall)| Measure {
            name: data.feature_names[at].clone(),
            id: data.feature_ids[at].clone(),
            coss: call.scores.coss,
            called: call.svg,
            p_value: call.p_value.unwrap_or(f64::NAN),
            effect: call.effect.unwrap_or(f64::NAN),
            wells_expressed: call.scores.wells_expressed,
        };
        Sample {
            name: name.into(),
            group: group.into(),
            replicate: None,
            pair: None,
            batch: None,
            wells: self.tissue().wells().len(),
            depth: self.section().depth(),
            parameters: self.parameters(),
            features: self.calls().features.iter().enumerate().map(measure).collect(),
            effects: self.effects.clone(),
            micrometres_per_unit: self.micrometres_per_unit(),
        }
    }
}

impl Sample {
    /// A section of `wells` scored wells and this [`depth`](crate::Section::depth), with its
    /// `features` from [`Calls::to_table`](crate::Calls::to_table) or read back from a file.
    /// A table does not say how it was scored, so give that with [`parameters`](Self::parameters).
    ///
    /// # Errors
    /// If there are no wells, a column is missing, or a CoSS is not finite.
    pub fn new(
        name: &str,
        group: &str,
        wells: usize,
        depth: f64,
        features: &Table,
    ) -> Result<Self, Error> {
        Input::check_positive("the number of wells", wells as f64)?;
        let (names, ids, called) =
            (features.text("feature")?, features.text("id")?, features.flags("svg")?);
        let (coss, expressed) = (features.numbers("coss")?, features.numbers("wells_expressed")?);
        if let Some(row) = coss.iter().position(|coss| !coss.is_finite()) {
            return Err(Input::NotFinite { what: "coss", row, value: coss[row] }.into());
        }
        let [p_values, effects] = ["p_value", "effect"]
            .map(|name| features.numbers(name).unwrap_or(vec![f64::NAN; features.rows()]));
        let measure = |row: usize| Measure {
            name: names[row].clone(),
            id: ids[row].clone(),
            coss: coss[row],
            called: called[row] == Some(true),
            p_value: p_values[row],
            effect: effects[row],
            wells_expressed: expressed[row] as usize,
        };
        Ok(Self {
            name: name.into(),
            group: group.into(),
            replicate: None,
            pair: None,
            batch: None,
            wells,
            depth,
            parameters: Parameters::default(),
            features: (0..features.rows()).map(measure).collect(),
            effects: None,
            micrometres_per_unit: None,
        })
    }

    /// Adds the features' effects at each scale, from [`SpatialResult::effects_table`]. Without them
    /// only CoSS can be compared.
    ///
    /// # Errors
    /// If the table is not such a table, or is of other features.
    pub fn with_effects(self, effects: &Table) -> Result<Self, Error> {
        if !effects.text("id")?.iter().eq(self.features.iter().map(|feature| &feature.id)) {
            return Err(Error::NoEffects { sample: self.name });
        }
        Ok(Self { effects: Some(Effects::from_table(effects)?), ..self })
    }

    /// States the length of one unit of its coordinates. Unless every sample does, all are taken to
    /// have the same unit.
    #[must_use]
    pub fn micrometres_per_unit(self, micrometres: f64) -> Self {
        Self { micrometres_per_unit: Some(micrometres), ..self }
    }

    /// States how the section was scored, as [`SpatialResult::parameters`] does.
    #[must_use]
    pub fn parameters(self, parameters: Parameters) -> Self {
        Self { parameters, ..self }
    }

    /// Names the donor or animal, whose sections within a group then count as one.
    #[must_use]
    pub fn replicate(self, replicate: &str) -> Self {
        Self { replicate: Some(replicate.into()), ..self }
    }

    /// Names what matches it to sections of other groups, such as a donor who gave tumour and margin.
    /// Unless it has a replicate, the pair's sections within a group count as one.
    #[must_use]
    pub fn pair(self, pair: &str) -> Self {
        Self { pair: Some(pair.into()), ..self }
    }

    /// Names the slide, day or run that it shares with other sections.
    #[must_use]
    pub fn batch(self, batch: &str) -> Self {
        Self { batch: Some(batch.into()), ..self }
    }
}
