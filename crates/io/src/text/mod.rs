//! Delimited text: cut into blocks of whole rows, which are parsed in parallel.

mod blocks;
mod cursor;
mod layout;
mod number;
mod quotes;
mod rows;
mod swar;
mod table;

pub(crate) use blocks::{Block, Blocks};
pub(crate) use cursor::{Cursor, Dialect, decode};
pub(crate) use number::{Decimal, is_missing};
pub(crate) use rows::MAX_SIGNED_COLUMNS;
pub(crate) use table::{Matrix, TextTable};
