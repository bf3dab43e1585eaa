//! Tables. The first page is HTML; every row is also kept as a hidden line of tab-separated text,
//! which costs a browser little, and from which `table.js` builds the other pages.

use persist_topo_core::{Column, Table};
use rayon::prelude::*;

use crate::text::{Digits, Escaped, count, shorten};

const PAGE: usize = 20;
const MAX_CHARACTERS: usize = 200;
/// Rows are formatted this many at a time, until the table's share of the bytes is spent.
const BATCH: usize = 4096;

/// Which end of a column comes first. Missing values always come last.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Order {
    /// The smallest.
    Ascending,
    /// The largest.
    Descending,
}

#[derive(Debug, Clone)]
pub(super) struct Listing<'a> {
    pub name: String,
    table: &'a Table,
    /// The columns that hold anything.
    columns: Vec<&'a (String, Column)>,
    order: Option<(String, Order)>,
}

/// Writes the tables with at most `bytes` of rows. What a small table does not need goes to the rest.
pub(super) fn write_all(html: &mut String, listings: &[Listing], mut bytes: usize) {
    let mut by_size: Vec<usize> = (0..listings.len()).collect();
    by_size.sort_by_key(|&at| listings[at].table.rows());
    let mut lines = vec![Vec::new(); listings.len()];
    for (done, at) in by_size.into_iter().enumerate() {
        lines[at] = listings[at].lines(bytes / (listings.len() - done));
        bytes -= lines[at].iter().map(|line| line.len() + 1).sum::<usize>();
    }
    for (at, (listing, lines)) in listings.iter().zip(lines).enumerate() {
        put!(*html, r#"<section class="listing" id="table-{at}" data-page="{PAGE}">"#);
        listing.write(html, &lines);
        put!(*html, "</section>\n");
    }
}

fn is_blank(column: &Column) -> bool {
    match column {
        Column::Text(cells) => cells.iter().all(String::is_empty),
        Column::Integer(cells) => cells.iter().all(Option::is_none),
        Column::Float(cells) => cells.iter().all(|cell| cell.is_nan()),
        Column::Boolean(cells) => cells.iter().all(Option::is_none),
    }
}

impl<'a> Listing<'a> {
    pub(super) fn new(name: String, table: &'a Table, order: Option<(String, Order)>) -> Self {
        let shown = |(_, column): &&(String, Column)| table.rows() == 0 || !is_blank(column);
        Self { name, table, columns: table.columns().iter().filter(shown).collect(), order }
    }

    fn rows_in_order(&self) -> Vec<usize> {
        let mut rows: Vec<usize> = (0..self.table.rows()).collect();
        if let Some((column, order)) = &self.order
            && let Ok(values) = self.table.numbers(column)
        {
            let sign = if *order == Order::Ascending { 1.0 } else { -1.0 };
            let key =
                |row: usize| if values[row].is_nan() { f64::NAN.abs() } else { sign * values[row] };
            rows.par_sort_by(|&a, &b| key(a).total_cmp(&key(b)));
        }
        rows
    }

    fn line(&self, row: usize) -> String {
        let mut line = String::with_capacity(8 * self.columns.len());
        for (_, column) in &self.columns {
            match column {
                Column::Text(cells) => {
                    put!(line, "{}", Escaped(&shorten(&cells[row], MAX_CHARACTERS)))
                }
                Column::Integer(cells) => cells[row].iter().for_each(|cell| put!(line, "{cell}")),
                Column::Boolean(cells) => cells[row].iter().for_each(|cell| put!(line, "{cell}")),
                Column::Float(cells) if cells[row].is_nan() => {}
                Column::Float(cells) => put!(line, "{}", Digits(cells[row], 4)),
            }
            line.push('\t');
        }
        line.pop();
        line
    }

    /// As many of the first rows as fit in `bytes`.
    fn lines(&self, mut bytes: usize) -> Vec<String> {
        let mut lines = Vec::new();
        for batch in self.rows_in_order().chunks(BATCH) {
            for line in batch.par_iter().map(|&row| self.line(row)).collect::<Vec<_>>() {
                let Some(left) = bytes.checked_sub(line.len() + 1) else { return lines };
                bytes = left;
                lines.push(line);
            }
        }
        lines
    }

    fn write(&self, html: &mut String, lines: &[String]) {
        let (name, rows) = (Escaped(&self.name), self.table.rows());
        put!(*html, "<h2>{name}</h2>");
        if lines.len() < rows {
            let (kept, rows) = (count(lines.len()), count(rows));
            put!(
                *html,
                r#"<p class="cut">This page holds the first {kept} of {rows} rows, and sorts "#
            );
            put!(*html, "and searches only those. The CSV file has them all.</p>");
        }
        put!(*html, "{}<div class=\"scroll\"><table><thead><tr>", include_str!("controls.html"));
        let class = |column: &Column| match column {
            Column::Integer(_) | Column::Float(_) => "number",
            Column::Text(_) | Column::Boolean(_) => "text",
        };
        for (name, column) in &self.columns {
            let sorted = match &self.order {
                Some((by, order)) if by == name && class(column) == "number" => {
                    format!("{order:?}")
                }
                _ => "none".into(),
            };
            put!(*html, r#"<th class="{}" aria-sort="{}">"#, class(column), sorted.to_lowercase());
            put!(*html, "<button>{}</button></th>", Escaped(&shorten(name, MAX_CHARACTERS)));
        }
        put!(*html, "</tr></thead><tbody>");
        for line in lines.iter().take(PAGE) {
            put!(*html, "<tr>");
            for (cell, (_, column)) in line.split('\t').zip(&self.columns) {
                put!(*html, r#"<td class="{}">{cell}</td>"#, class(column));
            }
            put!(*html, "</tr>\n");
        }
        put!(*html, r#"</tbody></table></div><div class="rows" hidden>"#);
        html.extend(lines.iter().flat_map(|line| [line, "\n"]));
        put!(*html, "</div>");
    }
}
