//! Opens a table in whichever format its file has.

use crate::columns::ColumnSource;
use crate::error::Result;
use crate::source::{Kind, Source};
use crate::text::TextTable;

/// Opens a text or Parquet table. `is_header` recognises the row of names in a text file.
pub(crate) fn open_table(
    source: Source,
    is_header: &dyn Fn(&[String]) -> bool,
) -> Result<Box<dyn ColumnSource>> {
    match source.kind {
        #[cfg(feature = "parquet")]
        Kind::Parquet => Ok(Box::new(crate::parquet::ParquetTable::open(&source)?)),
        #[cfg(not(feature = "parquet"))]
        Kind::Parquet => Err(crate::Error::needs_feature(&source.path, "parquet")),
        _ => Ok(Box::new(TextTable::open(source, is_header)?)),
    }
}
