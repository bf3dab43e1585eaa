use persist_topo_core::{Error as Input, Table};

use crate::Error;

/// One scored section of a cohort.
#[derive(Debug, Clone)]
pub struct Sample {
    pub(super) name: String,
    pub(super) group: String,
    pub(super) replicate: Option<String>,
    pub(super) wells: usize,
    pub(super) depth: f64,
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

impl Sample {
    /// A section of `wells` scored wells and this [`depth`](crate::Section::depth), with its
    /// `features` from [`Calls::to_table`](crate::Calls::to_table) or read back from a file.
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
        Ok(Self { name: name.into(), group: group.into(), replicate: None, wells, depth, features })
    }

    /// Names the donor or animal, whose sections within a group then count as one.
    #[must_use]
    pub fn replicate(self, replicate: &str) -> Self {
        Self { replicate: Some(replicate.into()), ..self }
    }
}
