//! CosMx numbers its cells afresh in each field of view, so a cell's key is `fov` with `cell_ID`.

use crate::Reading;
use crate::columns::{ColumnSource, Columns, Rule, Texts, Wanted};
use crate::error::Result;
use crate::names::key;

/// The columns of the cell's number and of its field's.
#[derive(Debug, Clone, Copy)]
pub(super) struct CellKey([usize; 2]);

impl CellKey {
    /// Newer exports also have a `cell_id` of text, which is passed over.
    pub(super) fn find(table: &dyn ColumnSource) -> Option<Self> {
        let names = table.names();
        let numbers = |wanted: &str| {
            let has_initial =
                |name: &str| name.get(..3).is_some_and(|s| s.eq_ignore_ascii_case(&wanted[..3]));
            (0..names.len())
                .find(|&c| has_initial(&names[c]) && key(&names[c]) == wanted && !table.is_text(c))
        };
        let field = numbers("fov")?;
        Some(Self([numbers("cellid")?, field]))
    }

    /// Asks for both columns, and gives their places.
    pub(super) fn want(
        self,
        table: &dyn ColumnSource,
        wanted: &mut Wanted,
        reading: &mut Reading,
    ) -> [usize; 2] {
        let [cell, field] = self.0.map(|column| &table.names()[column]);
        reading.columns.insert("well", format!("{cell} and {field}"));
        wanted.optional.retain(|column| !self.0.contains(column));
        self.0.map(|column| wanted.number(column, Rule::Whole))
    }

    /// Each row's name, `cell_field` as in squidpy, and the rows of cell 0: those hold the
    /// transcripts of a field that are in no cell.
    pub(super) fn names(places: [usize; 2], columns: &mut Columns) -> Result<(Texts, Vec<usize>)> {
        let [cells, fields] = places.map(|place| columns.take_numbers(place).valid());
        let (cells, fields) = (cells?, fields?);
        let names = cells
            .iter()
            .zip(fields)
            .map(|(&cell, field)| format!("{}_{}", cell as i64, field as i64));
        Ok((names.collect(), (0..cells.len()).filter(|&row| cells[row] == 0.0).collect()))
    }
}
