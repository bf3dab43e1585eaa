//! Opens a localisation table in any of its formats.

use super::header::{self, Exporter, Header, Role};
use super::options::LocalisationReader;
use crate::Reading;
use crate::columns::ColumnSource;
use crate::error::Result;
use crate::source::{Kind, Source};
use crate::table::open_table;
use crate::text::TextTable;

impl LocalisationReader {
    pub(super) fn open(
        &self,
        source: Source,
        reading: &mut Reading,
    ) -> Result<Box<dyn ColumnSource>> {
        let path = &source.path.clone();
        let chosen_x = self.columns.get(&Role::X).and_then(Option::as_deref);
        let is_header = |names: &[String]| match chosen_x.filter(|x| x.parse::<f64>().is_err()) {
            Some(x) => Header::new(names, path).find_named(x).is_ok(),
            None => Header::recognises(names),
        };
        match source.kind {
            #[cfg(feature = "hdf5")]
            Kind::Hdf5 => Ok(Box::new(crate::hdf5::Records::open(path, &self.progress)?)),
            #[cfg(not(feature = "hdf5"))]
            Kind::Hdf5 => Err(crate::Error::needs_feature(path, "hdf5")),
            Kind::Parquet => open_table(source, &is_header),
            _ => {
                let mut table = TextTable::open(source, &is_header)?;
                let first_line = table.preamble().first().map_or("", String::as_str);
                match header::rapidstorm_names(first_line, path)? {
                    Some(names) => table.rename(names),
                    None => table.describe(reading),
                }
                if table.names() == ["1", "2"] {
                    table.rename(vec!["x".to_owned(), "y".to_owned()]);
                }
                if Header::new(table.names(), path).exporter() == Exporter::Elyra {
                    table.end_at_nul();
                }
                Ok(Box::new(table))
            }
        }
    }
}
