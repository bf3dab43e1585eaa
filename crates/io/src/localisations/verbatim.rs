//! A localisation file as it stands, to be written out again with more columns.

use std::path::Path;

use persist_topo_core::{Column, Table};
use persist_topo_kernels::make_unique;

use super::options::LocalisationReader;
use crate::Reading;
use crate::columns::{ColumnSource, Texts, Wanted};
use crate::error::{At, Result};
use crate::memory::check_memory;
use crate::source::Source;

/// A float holds this many decimal digits exactly.
const MAX_EXACT_DIGITS: usize = 15;

impl LocalisationReader {
    /// Reads every row and column of a file, with nothing left out or converted to nanometres.
    ///
    /// A detection's [row number](persist_topo_core::Detections::rows) is its row here. A column is
    /// numbers unless that would lose something, as with `007` or a very long identifier. Repeated
    /// names gain `-1`, `-2` and so on.
    ///
    /// # Errors
    /// If the file is unreadable, or a row has the wrong length.
    ///
    /// ```
    /// let folder = std::env::temp_dir().join("persist-topo-localisations-verbatim");
    /// std::fs::create_dir_all(&folder)?;
    /// let path = folder.join("cell.csv");
    /// std::fs::write(&path, "x [um];y [um];pick\n1,5;2;007\n")?;
    /// let table = persist_topo::io::LocalisationReader::new().read_table(&path)?;
    /// assert_eq!(table.text("pick")?, ["007"]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn read_table(&self, path: impl AsRef<Path>) -> Result<Table> {
        let path = path.as_ref();
        let source = Source::tracked(path, self.encoding.as_deref(), &self.progress)?;
        let mut table = self.open(source, &mut Reading::default())?;
        let all: Vec<_> = (0..table.names().len()).collect();
        let wanted = Wanted { texts: all.clone(), optional: all, ..Wanted::default() };
        let texts = table.read(&wanted)?.texts;
        let rows = texts.iter().map(Texts::len).max().unwrap_or(0);
        check_memory(path, rows * texts.len() * size_of::<Option<f64>>())?;
        let named = make_unique(table.names().to_vec()).into_iter().zip(texts);
        // A binary file may have a column of a type that is not read.
        let read = named.filter(|(_, cells)| cells.len() == rows);
        Table::from_columns(
            read.map(|(name, cells)| (name, typed(&cells, table.as_ref()))).collect(),
        )
        .at(path)
    }
}

fn typed(cells: &Texts, table: &dyn ColumnSource) -> Column {
    let is_identifier = |cell: &str| {
        let digits = cell.strip_prefix('-').unwrap_or(cell);
        digits.bytes().all(|byte| byte.is_ascii_digit())
            && (digits.len() > MAX_EXACT_DIGITS || (digits.len() > 1 && digits.starts_with('0')))
    };
    let number = |cell| table.parse_number(cell).filter(|_| !is_identifier(cell));
    let Some(numbers) = cells.iter().map(number).collect::<Option<Vec<_>>>() else {
        return Column::text(cells.iter());
    };
    let integer = |(cell, number): (&str, &f64)| {
        if number.is_nan() { Some(None) } else { cell.parse().ok().map(Some) }
    };
    match cells.iter().zip(&numbers).map(integer).collect() {
        Some(integers) => Column::Integer(integers),
        None => {
            Column::floats(numbers.into_iter().map(|number| (!number.is_nan()).then_some(number)))
        }
    }
}
