//! Decides where a quoted cell ends, and when a quote is an ordinary character.

use super::number::Decimal;

/// What follows an opening quote.
pub(super) enum Quoted {
    /// The place of the closing quote.
    Until(usize),
    /// The quote is a ditto or inch mark: taken as opening a cell, it would swallow whole rows.
    Stray,
    /// The bytes end before the cell does.
    Unclosed,
}

/// Follows the quote at `open`. `width` is the table's number of columns, or 0 for strict RFC 4180.
pub(super) fn follow(bytes: &[u8], open: usize, separator: u8, width: usize) -> Quoted {
    let (mut from, mut may_be_stray) = (open + 1, width > 1);
    loop {
        let found = match may_be_stray {
            true => memchr::memchr3(b'"', b'\n', b'\r', &bytes[from..]),
            false => memchr::memchr(b'"', &bytes[from..]),
        };
        let Some(at) = found.map(|offset| from + offset) else { return Quoted::Unclosed };
        from = match bytes[at] {
            b'"' if bytes.get(at + 1) != Some(&b'"') => return Quoted::Until(at),
            b'"' => at + 2,
            _ if parts_two_rows(bytes, at, separator, width) => return Quoted::Stray,
            _ => {
                may_be_stray = false;
                at + 1
            }
        };
    }
}

/// Whether the lines either side of a line end are both whole rows, alike in holding numbers.
#[cold]
fn parts_two_rows(bytes: &[u8], line_end: usize, separator: u8, width: usize) -> bool {
    let is_line_end = |&byte: &u8| byte == b'\n' || byte == b'\r';
    let numbers_if_row = |line: Option<&[u8]>| {
        let cells = line?.split(|&byte| byte == separator || (separator == b' ' && byte == b'\t'));
        let cells = cells.filter(|cell| separator != b' ' || !cell.is_empty());
        let numbers =
            cells.clone().filter(|cell| Decimal::Either.parse(cell).is_some_and(f64::is_finite));
        (cells.count() >= width).then(|| numbers.take(2).count())
    };
    let above = numbers_if_row(bytes[..line_end].rsplit(is_line_end).next());
    above.is_some()
        && numbers_if_row(bytes[line_end..].split(is_line_end).find(|line| !line.is_empty()))
            >= above
}
