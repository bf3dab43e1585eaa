//! Result files: writing them safely, and reading them back.

mod durable;
mod folder;
mod guard;
mod listing;
mod manifest;
mod read;
mod stored;
mod swap;
mod write;

pub use folder::ResultFolder;
pub use read::read_csv;
pub use stored::{FORMAT_VERSION, StoredResults};
pub use write::{write_csv, write_wide_table};
