//! Splits rows into cells, following RFC 4180 but forgiving spaces around a cell.

use std::borrow::Cow;

use super::quotes::{self, Quoted};
use super::{Decimal, swar};
use crate::error::shown;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Dialect {
    /// A space stands for any run of spaces and tabs.
    pub(crate) separator: u8,
    pub(crate) decimal: Decimal,
}

/// A cell as text, or why it is not.
pub(crate) fn decode(cell: &[u8]) -> Result<&str, String> {
    match std::str::from_utf8(cell) {
        // A decoder leaves U+FFFD where its encoding did not fit.
        Ok(text) if text.is_ascii() || !text.contains('\u{fffd}') => Ok(text),
        _ => Err(format!(
            "{} does not decode; save the file as UTF-8, or state its encoding (such as \
             windows-1252)",
            shown(&String::from_utf8_lossy(cell))
        )),
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Cursor<'a> {
    bytes: &'a [u8],
    dialect: Dialect,
    at: usize,
    in_row: bool,
    /// The number of columns, or 0 if that is unknown.
    width: usize,
}

impl<'a> Cursor<'a> {
    pub(crate) fn new(bytes: &'a [u8], dialect: Dialect) -> Self {
        Self { bytes, dialect, at: 0, in_row: false, width: 0 }
    }

    /// States the number of columns, by which a stray quote is told from one that opens a cell.
    pub(super) fn in_table(self, width: usize) -> Self {
        Self { width, ..self }
    }

    #[inline]
    pub(crate) fn offset(&self) -> usize {
        self.at
    }

    /// Whether the row has another cell.
    #[inline]
    pub(crate) fn in_row(&self) -> bool {
        self.in_row
    }

    /// The byte at `at`; the end of the input is the end of a line.
    #[inline]
    fn byte(&self, at: usize) -> u8 {
        self.bytes.get(at).copied().unwrap_or(b'\n')
    }

    #[inline]
    fn is_padding(&self, byte: u8) -> bool {
        byte == b' ' || (byte == b'\t' && self.dialect.separator != b'\t')
    }

    #[inline]
    fn ends_cell(&self, byte: u8) -> bool {
        let separator = self.dialect.separator;
        byte == separator || byte == b'\n' || byte == b'\r' || (byte == b'\t' && separator == b' ')
    }

    #[inline]
    fn skip_padding(&mut self) {
        while self.is_padding(self.byte(self.at)) {
            self.at += 1;
        }
    }

    /// Steps over the separator or line end at `end`.
    #[inline]
    fn leave_cell(&mut self, end: usize) {
        self.at = end;
        if self.dialect.separator == b' ' {
            self.skip_padding();
            self.in_row = !matches!(self.byte(self.at), b'\n' | b'\r');
        } else {
            self.in_row = self.byte(end) == self.dialect.separator;
            self.at += usize::from(self.in_row);
        }
    }

    /// Moves from the end of a row to the next one, even if its cells are all empty.
    #[inline]
    pub(crate) fn next_line(&mut self) -> bool {
        while matches!(self.bytes.get(self.at), Some(b'\n' | b'\r')) {
            self.at += 1;
        }
        self.in_row = self.at < self.bytes.len();
        self.in_row
    }

    /// Moves from the end of a row to the next one that has anything in it.
    #[inline]
    pub(crate) fn next_row(&mut self) -> bool {
        while self.next_line() {
            if self.byte(self.at).is_ascii_alphanumeric() || self.byte(self.at) == b'-' {
                return true;
            }
            let mut probe = *self;
            while probe.in_row {
                if !probe.cell().is_empty() {
                    return true;
                }
            }
            *self = probe;
        }
        false
    }

    /// The rest of the line as it stands, quotes and all.
    pub(crate) fn line(&mut self) -> &'a [u8] {
        let rest = &self.bytes[self.at..];
        let line = &rest[..memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())];
        self.at += line.len();
        self.in_row = false;
        line
    }

    /// Steps over a cell.
    #[inline(always)]
    pub(crate) fn skip_cell(&mut self) {
        let end = swar::skip_plain(self.bytes, self.at, self.dialect.separator);
        if self.byte(self.at) > b'"' && self.ends_cell(self.byte(end)) {
            self.leave_cell(end);
        } else {
            self.cell();
        }
    }

    /// The next cell, without its quotes or padding. Past the end of the row it is empty.
    #[inline]
    pub(crate) fn cell(&mut self) -> Cow<'a, [u8]> {
        self.skip_padding();
        let start = self.at;
        if self.byte(start) == b'"'
            && let Some(text) = self.quoted_cell()
        {
            return text;
        }
        let mut end = swar::skip_plain(self.bytes, start, self.dialect.separator);
        while !self.ends_cell(self.byte(end)) {
            end += 1;
        }
        self.leave_cell(end);
        Cow::Borrowed(self.bytes[start..end].trim_ascii_end())
    }

    /// `None` if the quotes do not enclose the cell, which makes them ordinary characters.
    fn quoted_cell(&mut self) -> Option<Cow<'a, [u8]>> {
        let Quoted::Until(close) =
            quotes::follow(self.bytes, self.at, self.dialect.separator, self.width)
        else {
            return None;
        };
        let text = &self.bytes[self.at + 1..close];
        let mut end = close + 1;
        while !self.ends_cell(self.byte(end)) {
            if !self.is_padding(self.byte(end)) {
                return None;
            }
            end += 1;
        }
        self.leave_cell(end);
        if !text.contains(&b'"') {
            return Some(Cow::Borrowed(text));
        }
        let mut after_quote = false;
        let single = text.iter().copied().filter(|&byte| {
            after_quote = byte == b'"' && !after_quote;
            byte != b'"' || after_quote
        });
        Some(Cow::Owned(single.collect()))
    }

    /// The next cell's number, NaN if it is missing, or else why it is not a number.
    #[inline(always)]
    pub(crate) fn number(&mut self) -> Result<f64, String> {
        let is_comma = self.dialect.decimal == Decimal::Comma && self.dialect.separator != b',';
        let mark = if is_comma { b',' } else { b'.' };
        if (is_comma || self.dialect.decimal != Decimal::Comma)
            && let Some((value, end)) = swar::short_number(self.bytes, self.at, mark)
            && self.ends_cell(self.byte(end))
        {
            self.leave_cell(end);
            return Ok(value);
        }
        self.any_number()
    }

    #[inline(never)]
    fn any_number(&mut self) -> Result<f64, String> {
        if self.dialect.decimal != Decimal::Comma
            && let Ok((value, length)) = fast_float2::parse_partial(&self.bytes[self.at..])
            && self.ends_cell(self.byte(self.at + length))
        {
            self.leave_cell(self.at + length);
            return Ok(value);
        }
        let cell = self.cell();
        self.dialect.decimal.parse(&cell).ok_or_else(|| {
            let text = shown(&String::from_utf8_lossy(&cell));
            if Decimal::Either.parse(&cell).is_some() {
                return format!(
                    "{text} is ambiguous; use one decimal mark throughout, and no mark between \
                     thousands"
                );
            }
            format!("{text} is not a number")
        })
    }

    /// Steps over up to `limit` cells that are `0` or `0.0`, eight bytes at a time, and counts them.
    #[inline]
    pub(crate) fn skip_zeros(&mut self, limit: usize) -> usize {
        let s = self.dialect.separator;
        if s == b' ' {
            return 0;
        }
        let short = self.skip_repeats::<2>([b'0', s, b'0', s, b'0', s, b'0', s], limit);
        if short > 0 || self.dialect.decimal == Decimal::Comma {
            return short;
        }
        self.skip_repeats::<4>([b'0', b'.', b'0', s, b'0', b'.', b'0', s], limit)
    }

    #[inline]
    fn skip_repeats<const WIDTH: usize>(&mut self, pattern: [u8; 8], limit: usize) -> usize {
        let start = self.at;
        let rest = &self.bytes[start..];
        let mut same = 0;
        for word in rest[..rest.len().min(limit * WIDTH)].as_chunks::<8>().0 {
            let difference = u64::from_le_bytes(*word) ^ u64::from_le_bytes(pattern);
            if difference != 0 {
                same += difference.trailing_zeros() as usize / 8;
                break;
            }
            same += 8;
        }
        self.at += same / WIDTH * WIDTH;
        same / WIDTH
    }
}
