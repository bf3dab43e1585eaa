//! Picasso's table `locs`: a dataset of records.

use std::path::Path;

use hdf5_reader::{Dataset, Datatype};
use persist_topo_core::{Detections, Error as CoreError, Progress};

use super::file::{Hdf5, scalar};
use crate::columns::{ColumnSource, Columns, Numbers, Wanted, label};
use crate::error::{At, Error, Result, list};
use crate::scalar::Scalar;
use crate::store::Store;

const TABLE: &str = "locs";

pub(crate) struct Records {
    file: Hdf5,
    dataset: Dataset,
    record_bytes: usize,
    names: Vec<String>,
    /// Each numeric field's type and offset.
    fields: Vec<(Scalar, usize)>,
}

impl Records {
    pub(crate) fn open(path: &Path, progress: &Progress) -> Result<Self> {
        let file = Hdf5::open(path, progress)?;
        let members = file.members("/")?;
        if !members.iter().any(|name| name == TABLE) {
            let problem = format!("there is no Picasso table `{TABLE}`, only {}", list(&members));
            return Err(Error::invalid(path, problem));
        }
        let dataset = file.file.dataset(TABLE).map_err(|error| file.error(TABLE, &error))?;
        let (Datatype::Compound { size, fields }, &[rows]) = (dataset.dtype(), dataset.shape())
        else {
            return Err(file.error(TABLE, &"it is not a table"));
        };
        CoreError::check_limit("detections", rows as usize, Detections::LIMIT).at(path)?;
        let numeric = fields.iter().filter_map(|field| {
            Some((field.name.clone(), (scalar(&field.datatype)?, field.byte_offset as usize)))
        });
        let (names, fields) = numeric.unzip();
        Ok(Self { record_bytes: *size as usize, file, dataset, names, fields })
    }
}

impl ColumnSource for Records {
    fn path(&self) -> &Path {
        self.file.path()
    }

    fn names(&self) -> &[String] {
        &self.names
    }

    fn is_text(&self, _column: usize) -> bool {
        false
    }

    fn read(&mut self, wanted: &Wanted) -> Result<Columns> {
        let raw = self.dataset.read_raw_bytes().map_err(|error| self.file.error(TABLE, &error))?;
        let tracker = self.file.progress.start(wanted.len());
        let values = |column: usize| {
            tracker.advance(1)?;
            let (scalar, offset) = self.fields[column];
            let values = scalar.decode(&raw, self.record_bytes, offset);
            values.ok_or_else(|| self.file.error(&self.names[column], &"its type is unknown"))
        };
        wanted.read_each(
            |column, rule| {
                Ok(Numbers::checked(values(column)?, rule, &self.names[column], self.path()))
            },
            |column| Ok(values(column)?.into_iter().map(label).collect()),
        )
    }

    /// From version 0.11, Picasso also keeps the YAML file's documents here, as JSON.
    fn picasso_pixel_size(&self) -> Option<f64> {
        let text = self.file.texts("metadata", &[]).ok()?;
        let documents: Vec<serde_json::Value> = serde_json::from_str(text.first()?).ok()?;
        documents
            .iter()
            .rev()
            .find_map(|document| document["Pixelsize"].as_f64())
            .filter(|&s| s > 0.0)
    }
}
