/// A file's decimal mark.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Decimal {
    /// A comma in a number is an error.
    Point,
    /// A point in a number is an error, since it may group thousands.
    Comma,
    /// Either mark; the first rows of a file with semicolons showed none.
    Either,
    /// A point, or a comma that cannot be grouping thousands; the first rows showed neither.
    Unknown,
}

/// Whether a cell is one of the ways in which R, pandas and databases write a missing value.
pub(crate) fn is_missing(cell: &[u8]) -> bool {
    ["", "na", "nan", "n/a", "<na>", "null", "none"]
        .iter()
        .any(|word| cell.eq_ignore_ascii_case(word.as_bytes()))
}

/// Whether the comma could be grouping thousands, as in `12,345` but not `0,345` or `12,34`.
pub(super) fn may_group_thousands(cell: &[u8]) -> bool {
    let digits = cell.strip_prefix(b"-").unwrap_or(cell);
    (5..=7).contains(&digits.len()) && digits[digits.len() - 4] == b',' && digits[0] != b'0'
}

/// Whether a cell is a number, even in a form that is refused, such as `1,234.5`. A column of those
/// must be an error, and not be left out as text.
pub(super) fn is_meant_as_number(cell: &str) -> bool {
    let digits = cell.trim_start_matches(['-', '\u{2212}']);
    let is_part = |c: char| c.is_numeric() || c.is_whitespace() || matches!(c, ',' | '.' | '\'');
    Decimal::Either.parse(cell.as_bytes()).is_some()
        || (digits.starts_with(char::is_numeric) && digits.chars().all(is_part))
}

impl Decimal {
    /// A cell's number, NaN if it is missing, or `None` if it is something else.
    pub(crate) fn parse(self, cell: &[u8]) -> Option<f64> {
        let cell = cell.trim_ascii();
        if self == Self::Comma && cell.contains(&b'.') {
            return None;
        }
        if let Ok(value) = fast_float2::parse(cell) {
            return Some(value);
        }
        let Some(comma) = cell.iter().position(|&byte| byte == b',') else {
            return is_missing(cell).then_some(f64::NAN);
        };
        if self == Self::Point || (self == Self::Unknown && may_group_thousands(cell)) {
            return None;
        }
        let mut buffer = [0; 64];
        let copy = buffer.get_mut(..cell.len())?;
        copy.copy_from_slice(cell);
        copy[comma] = b'.';
        fast_float2::parse(copy).ok()
    }
}
