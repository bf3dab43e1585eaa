//! What only the report shows.

use std::path::Path;

use crate::io::Reading;
use crate::plot::Figure;
use crate::topo_core::Table;

#[derive(Debug, Default)]
pub(super) struct Page {
    pub(super) title: String,
    pub(super) input: Vec<(String, String)>,
    pub(super) figures: Vec<Figure>,
    pub(super) tables: Vec<(String, Table)>,
}

impl Page {
    pub(super) fn new(title: String) -> Self {
        Self { title, ..Self::default() }
    }

    pub(super) fn describe_input(&mut self, path: &Path, reading: &Reading) {
        let described = reading.to_string();
        let facts = described.lines().filter_map(|line| line.split_once(": "));
        self.input.push(("Path".to_owned(), path.display().to_string()));
        self.input.extend(facts.map(|(key, value)| (key.to_owned(), value.to_owned())));
        let joint = if self.title.contains(':') { "," } else { ":" };
        self.title +=
            &format!("{joint} {}", path.file_name().unwrap_or(path.as_os_str()).display());
    }
}
