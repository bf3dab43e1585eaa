//! Building tables from lists that are known to agree in length.

use persist_topo_core::{Column, Table};

pub(crate) fn table(columns: impl IntoIterator<Item = (&'static str, Column)>) -> Table {
    let add = |table: Table, (name, column)| table.with(name, column);
    let built = columns.into_iter().try_fold(Table::default(), add);
    built.expect("a result's lists have one entry for each detection or cluster")
}

pub(crate) fn optional_counts(counts: impl Iterator<Item = Option<usize>>) -> Column {
    Column::Integer(counts.map(|count| count.map(|count| count as i64)).collect())
}
