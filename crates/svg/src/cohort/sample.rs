use persist_topo_core::{Error as Input, Parameters, Table};

use crate::{Error, FeatureCall, SpatialResult};

/// One scored section of a cohort, from [`SpatialResult::sample`], a stored folder or a table.
#[derive(Debug, Clone)]
pub struct Sample {
    pub(super) name: String,
    pub(super) group: String,
    pub(super) replicate: Option<String>,
    pub(super) wells: usize,
    pub(super) depth: f64,
    pub(super) parameters: Parameters,
    pub(super) features: Vec<Measure>,
}

#[derive(Debug, Clone)]
pub(super) struct Measure {
    pub(super) name: String,
    pub(super) id: String,
    pub(super) coss: f64,
    pub(super) called: bool,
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
            wells_expressed: call.scores.wells_expressed,
        };
        Sample {
            name: name.into(),
            group: group.into(),
            replicate: None,
            wells: self.tissue().wells().len(),
            depth: self.section().depth(),
            parameters: self.parameters(),
            features: self.calls().features.iter().enumerate().map(measure).collect(),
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
        let measure = |row: usize| Measure {
            name: names[row].clone(),
            id: ids[row].clone(),
            coss: coss[row],
            called: called[row] == Some(true),
            wells_expressed: expressed[row] as usize,
        };
        let features = (0..features.rows()).map(measure).collect();
        let (name, group, parameters) = (name.into(), group.into(), Parameters::default());
        Ok(Self { name, group, replicate: None, wells, depth, parameters, features })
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
}
