//! Where a writer's files go.

use std::borrow::Cow;
use std::io::Write;
use std::path::Path;

use crate::Result;
use crate::io::ResultFolder;
use crate::topo_core::Table;

#[derive(Debug)]
pub(super) enum Destination {
    Folder(ResultFolder),
    /// Keeps the tables by name, and no other file.
    Memory(Vec<(String, Table)>),
}

impl Destination {
    pub(super) fn path(&self) -> &Path {
        match self {
            Self::Folder(folder) => folder.path(),
            Self::Memory(_) => Path::new(""),
        }
    }

    pub(super) fn table(&mut self, name: &str, table: Cow<'_, Table>) -> Result<()> {
        match self {
            Self::Folder(folder) => folder.write_table(&format!("{name}.csv"), &table)?,
            Self::Memory(tables) => tables.push((name.to_owned(), table.into_owned())),
        }
        Ok(())
    }

    pub(super) fn write_with(
        &mut self,
        name: &str,
        write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>,
    ) -> Result<()> {
        match self {
            Self::Folder(folder) => Ok(folder.write_with(name, write)?),
            Self::Memory(_) => Ok(()),
        }
    }
}
