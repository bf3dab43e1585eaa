//! Checks the sizes that a page states before the library allocates by them.

use std::fs::File;
use std::io::{BufRead, BufReader};

use bytes::Bytes;
use parquet::basic::Encoding;
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::{ChunkReader, Length};

const MAX_PAGE_BYTES: usize = 256 << 20;

/// The library starts a new read at each page's header, which it does not show to its caller.
pub(super) struct CheckedFile(pub(super) File);

impl Length for CheckedFile {
    fn len(&self) -> u64 {
        self.0.len()
    }
}

impl ChunkReader for CheckedFile {
    type T = BufReader<File>;

    fn get_read(&self, start: u64) -> Result<Self::T> {
        let mut reader = self.0.get_read(start)?;
        // In Thrift's compact form: the page's type, then its unpacked size, doubled.
        if let &[0x15, _, 0x15, ref size @ ..] = reader.fill_buf()?
            && varint(&mut { size }).is_none_or(|doubled| doubled / 2 > MAX_PAGE_BYTES)
        {
            let limit = MAX_PAGE_BYTES >> 20;
            return Err(ParquetError::General(format!(
                "a page is larger than the limit of {limit} MB"
            )));
        }
        Ok(reader)
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        self.0.get_bytes(start, length)
    }
}

pub(super) struct CheckedPages {
    pub(super) pages: Box<dyn PageReader>,
    /// The rows of the whole file.
    pub(super) rows: usize,
    pub(super) is_nullable: bool,
}

impl CheckedPages {
    /// `None` if the page states more values than it can have.
    fn check(&self, page: &Page) -> Option<()> {
        let (bytes, count) = (&page.buffer()[..], page.num_values() as usize);
        if page.is_dictionary_page() {
            // An entry takes at least a byte, unless it is one of the two booleans.
            return (count <= bytes.len().max(2)).then_some(());
        }
        let lists = match page.encoding() {
            Encoding::DELTA_LENGTH_BYTE_ARRAY => 1,
            Encoding::DELTA_BYTE_ARRAY => 2,
            _ => return Some(()),
        };
        let levels = match *page {
            Page::DataPageV2 { def_levels_byte_len, rep_levels_byte_len, .. } => {
                def_levels_byte_len as usize + rep_levels_byte_len as usize
            }
            Page::DataPage { def_level_encoding: Encoding::RLE, .. } if self.is_nullable => {
                4 + u32::from_le_bytes(*bytes.first_chunk()?) as usize
            }
            _ => (!self.is_nullable).then_some(0)?,
        };
        let mut rest = bytes.get(levels..)?;
        (0..lists).try_for_each(|_| skip_lengths(&mut rest, count.min(self.rows)))
    }
}

/// Passes over a list of at most `most` strings' lengths, in the encoding `DELTA_BINARY_PACKED`.
fn skip_lengths(bytes: &mut &[u8], most: usize) -> Option<()> {
    let (block, miniblocks, count) = (varint(bytes)?, varint(bytes)?, varint(bytes)?);
    let each = block.checked_div(miniblocks).filter(|&each| each > 0 && count <= most)?;
    let _first = varint(bytes)?;
    let mut left = count.saturating_sub(1);
    while left > 0 {
        let _least_step = varint(bytes)?;
        for &width in bytes.split_off(..miniblocks)?.iter().take(left.div_ceil(each)) {
            bytes.split_off(..each.checked_mul(width.into())? / 8)?;
            left = left.saturating_sub(each);
        }
    }
    Some(())
}

fn varint(bytes: &mut &[u8]) -> Option<usize> {
    let last = bytes.iter().take(10).position(|&byte| byte < 0x80)?;
    let digits = bytes.split_off(..=last)?.iter().rev();
    Some(digits.fold(0, |sum: usize, &byte| sum.saturating_mul(128) | usize::from(byte & 0x7f)))
}

impl PageReader for CheckedPages {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        match self.pages.get_next_page()? {
            Some(page) if self.check(&page).is_none() => {
                Err(ParquetError::General("a page states more values than it holds".to_owned()))
            }
            page => Ok(page),
        }
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.pages.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.pages.skip_next_page()
    }
}

impl Iterator for CheckedPages {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}
