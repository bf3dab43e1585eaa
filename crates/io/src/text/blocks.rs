//! Streams a file as blocks of whole rows, so that only a few blocks are in memory at once.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rayon::iter::{ParallelBridge, ParallelIterator};

use super::quotes::{self, Quoted};
use crate::error::{At, Error, Result};
use crate::memory::{HEADROOM, check_memory};
use crate::source::{Kind, Source};

/// Small enough to stay in a core's cache between reading and parsing.
const BLOCK_BYTES: usize = 256 << 10;
const MAX_ROW_BYTES: usize = 256 << 20;
/// Text states no size, so memory is checked after this many blocks, which take far less than [`HEADROOM`].
const BLOCKS_PER_CHECK: usize = 32;

#[derive(Debug)]
pub(crate) struct Block {
    pub(crate) bytes: Vec<u8>,
    first_line: usize,
}

impl Block {
    /// The line number, from 1, of the byte at `offset`.
    pub(crate) fn line_at(&self, offset: usize) -> usize {
        self.first_line + count_lines(&self.bytes[..offset])
    }

    /// An error in the cell that starts at `offset`.
    pub(crate) fn error(
        &self,
        path: &Path,
        offset: usize,
        column: impl ToString,
        problem: impl ToString,
    ) -> Error {
        let (column, problem) = (column.to_string(), problem.to_string());
        Error::Cell { path: path.to_owned(), line: self.line_at(offset), column, problem }
    }
}

fn count_lines(bytes: &[u8]) -> usize {
    let lone_returns =
        memchr::memchr_iter(b'\r', bytes).filter(|&at| bytes.get(at + 1) != Some(&b'\n'));
    memchr::memchr_iter(b'\n', bytes).count() + lone_returns.count()
}

pub(crate) struct Blocks {
    path: PathBuf,
    reader: Box<dyn Read + Send>,
    /// Read but not yet handed out. It starts at the start of a row.
    pending: Vec<u8>,
    line: usize,
    exhausted: bool,
    separator: Option<u8>,
    /// The number of columns, or 0 if that is unknown.
    pub(super) width: usize,
    /// Whether a line that starts with a NUL byte ends the file.
    pub(super) ends_at_nul: bool,
}

impl Blocks {
    pub(crate) fn new(source: Source) -> Self {
        Self {
            path: source.path,
            reader: source.bytes,
            pending: Vec::new(),
            line: 1,
            exhausted: false,
            separator: None,
            width: 0,
            ends_at_nul: false,
        }
    }

    /// As [`new`](Self::new), refusing a file of another kind than text.
    pub(crate) fn of_text(source: Source) -> Result<Self> {
        let format = match source.kind {
            Kind::Text | Kind::MatrixMarket => return Ok(Self::new(source)),
            Kind::Hdf5 => "HDF5",
            Kind::Parquet => "Parquet",
            Kind::Xml => "XML",
            Kind::Json => "JSON",
            Kind::ImageJRoi => "an ImageJ ROI",
        };
        Err(Error::invalid(
            &source.path,
            format!("this is {format}, not a text table; export it as CSV"),
        ))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Keeps line ends inside quoted cells from ending a row.
    pub(crate) fn quoted(self, separator: u8) -> Self {
        Self { separator: Some(separator), ..self }
    }

    /// Doubles what is pending, so that a long row is scanned only a few times.
    fn read_more(&mut self) -> Result<()> {
        if self.pending.len() >= MAX_ROW_BYTES {
            let (line, limit) = (self.line, MAX_ROW_BYTES >> 20);
            let problem = format!(
                "a row from line {line} on is longer than the limit of {limit} MB, or a quote is \
                 never closed"
            );
            return Err(Error::invalid(&self.path, problem));
        }
        let wanted = BLOCK_BYTES.max(self.pending.len()).min(MAX_ROW_BYTES - self.pending.len());
        self.pending.reserve_exact(wanted);
        let mut part = self.reader.by_ref().take(wanted as u64);
        self.exhausted = part.read_to_end(&mut self.pending).at(&self.path)? < wanted;
        Ok(())
    }

    /// The first whole lines, without consuming them: at least `lines` that are not comments,
    /// unless the file is shorter or they are very long.
    pub(crate) fn head(&mut self, lines: usize) -> Result<Block> {
        let enough = |bytes: &[u8]| {
            let rows = bytes.split(|&byte| byte == b'\n' || byte == b'\r');
            let mut rows = rows.filter(|row| row.first().is_some_and(|&byte| byte != b'#'));
            rows.nth(if bytes.len() > MAX_ROW_BYTES / 8 { 2 } else { lines }).is_some()
        };
        while !self.exhausted && !enough(&self.pending) && self.pending.len() < MAX_ROW_BYTES / 2 {
            self.read_more()?;
        }
        let end = self.whole_rows()?;
        Ok(Block { bytes: self.pending[..end].to_vec(), first_line: self.line })
    }

    /// Consumes the first bytes of what [`head`](Self::head) gave.
    pub(crate) fn skip(&mut self, bytes: usize) {
        let splits_line_end = bytes > 0 && self.pending[bytes - 1..].starts_with(b"\r\n");
        self.line += count_lines(&self.pending[..bytes]) - usize::from(splits_line_end);
        self.pending.drain(..bytes);
    }

    /// Reads until a row is complete, and gives the end of the last complete one.
    fn whole_rows(&mut self) -> Result<usize> {
        loop {
            if self.ends_at_nul
                && let Some(nul) = memchr::memchr(0, &self.pending)
                && self.pending[..nul].last().is_none_or(|byte| matches!(byte, b'\n' | b'\r'))
            {
                self.pending.truncate(nul);
                self.exhausted = true;
            }
            if self.exhausted {
                return Ok(self.pending.len());
            }
            match last_row_end(&self.pending, self.separator, self.width) {
                Some(end) => return Ok(end),
                None => self.read_more()?,
            }
        }
    }

    fn next(&mut self) -> Result<Option<Block>> {
        if !self.exhausted && self.pending.len() < BLOCK_BYTES {
            self.read_more()?;
        }
        let end = self.whole_rows()?;
        let rest = self.pending.split_off(end);
        let block =
            Block { bytes: std::mem::replace(&mut self.pending, rest), first_line: self.line };
        self.line += count_lines(&block.bytes);
        Ok((end > 0).then_some(block))
    }

    /// Parses every block, in file order. While one thread reads and inflates, the others parse.
    /// The error is the file's first, at any thread count.
    pub(crate) fn parse<T: Send>(
        &mut self,
        parse: impl Fn(&Block) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let is_small = self.exhausted;
        let (failed, mut count) = (AtomicBool::new(false), 0);
        let blocks = std::iter::from_fn(|| {
            if failed.load(Relaxed) {
                return None;
            }
            count += 1;
            let room = if count % BLOCKS_PER_CHECK == 0 {
                check_memory(&self.path, HEADROOM)
            } else {
                Ok(())
            };
            let block = room.and_then(|()| self.next());
            failed.fetch_or(block.is_err(), Relaxed);
            block.transpose()
        });
        let parse = |(index, block): (usize, Result<Block>)| {
            let part = block.and_then(|block| parse(&block));
            failed.fetch_or(part.is_err(), Relaxed);
            (index, part)
        };
        let mut parts: Vec<_> = if is_small {
            blocks.enumerate().map(parse).collect()
        } else {
            blocks.enumerate().par_bridge().map(parse).collect()
        };
        parts.sort_unstable_by_key(|&(index, _)| index);
        parts.into_iter().map(|(_, part)| part).collect()
    }
}

/// The place just after the last line end that is outside quotes.
fn last_row_end(bytes: &[u8], separator: Option<u8>, width: usize) -> Option<usize> {
    // A last carriage return may be half of a line end.
    let bytes = bytes.strip_suffix(b"\r").unwrap_or(bytes);
    let (mut outside, mut from, mut row_end) = (0, 0, None);
    loop {
        let quote =
            separator.and_then(|_| memchr::memchr(b'"', &bytes[from..])).map(|at| from + at);
        if let (Some(quote), Some(separator)) = (quote, separator) {
            let is_padding = |byte: u8| byte != separator && matches!(byte, b' ' | b'\t');
            let before = bytes[..quote].iter().rfind(|&&byte| !is_padding(byte));
            if before.is_some_and(|&byte| byte != separator && !matches!(byte, b'\n' | b'\r')) {
                from = quote + 1;
                continue;
            }
        }
        let unquoted = &bytes[outside..quote.unwrap_or(bytes.len())];
        row_end = memchr::memrchr2(b'\n', b'\r', unquoted).map(|at| outside + at + 1).or(row_end);
        let Some((quote, separator)) = quote.zip(separator) else { return row_end };
        from = match quotes::follow(bytes, quote, separator, width) {
            Quoted::Until(close) => close + 1,
            Quoted::Stray => quote + 1,
            Quoted::Unclosed => return row_end,
        };
        outside = from;
    }
}
