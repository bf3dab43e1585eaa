//! Users' text and numbers, made fit to show.

use std::fmt::{self, Write};

/// Text that stays text in XML and HTML, in an element or a quoted attribute.
///
/// Characters that XML forbids, or that would reorder the text around them, become visible signs.
/// So no tab or line break is left, which the report's tables rely on.
pub(crate) struct Escaped<'a>(pub &'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| match c {
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '&' => f.write_str("&amp;"),
            '"' => f.write_str("&quot;"),
            '\'' => f.write_str("&#39;"),
            _ => f.write_char(visible(c)),
        })
    }
}

fn visible(c: char) -> char {
    match c {
        '\0'..='\x1f' => char::from_u32(0x2400 + c as u32).unwrap_or('\u{fffd}'),
        '\x7f'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => '\u{fffd}',
        '\u{fffe}' | '\u{ffff}' => '\u{fffd}',
        _ => c,
    }
}

/// At most `most` characters of a text, and an ellipsis for the rest.
pub(crate) fn shorten(text: &str, most: usize) -> String {
    let mut shown: String = text.chars().take(most).map(visible).collect();
    if text.chars().nth(most).is_some() {
        shown.push('…');
    }
    shown
}

/// A user's name as titles and captions quote it.
pub(crate) fn name(text: &str) -> String {
    shorten(text, 80)
}

/// A generous guess at a character's width in ems, since the reader's font is not known.
fn advance(c: char) -> f64 {
    match c {
        'i' | 'j' | 'l' | 'I' | ' ' | '.' | ',' | ':' | ';' | '/' | '\'' => 0.29,
        'f' | 'r' | 't' | '(' | ')' | '-' => 0.36,
        'm' | 'w' | 'M' | 'W' | '%' | '@' => 0.95,
        'A'..='Z' => 0.74,
        ' '..='\u{2ff}' | '−' | '⁰'..='⁻' => 0.59,
        _ => 1.0,
    }
}

pub(crate) fn width(text: &str, size: f64) -> f64 {
    text.chars().map(advance).sum::<f64>() * size
}

/// As much of a text as fits in `room`.
pub(crate) fn fit(text: &str, size: f64, room: f64) -> String {
    let fitting = |mut left: f64| {
        let fits = |&c: &char| {
            left -= advance(c) * size;
            left >= 0.0
        };
        text.chars().take_while(fits).count()
    };
    let is_whole = text.chars().nth(fitting(room)).is_none();
    shorten(text, fitting(if is_whole { room } else { room - size }))
}

/// A number to so many significant digits, or to a whole number if that keeps more.
pub(crate) fn digits(value: f64, significant: i32) -> String {
    if value == 0.0 || !value.is_finite() {
        return (value + 0.0).to_string();
    }
    let trim = |text: &str| {
        if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { text }
            .to_owned()
    };
    let power = value.abs().log10().floor() as i32;
    if (-3..12).contains(&power) {
        return trim(&format!("{value:.*}", (significant - 1 - power).max(0) as usize));
    }
    let scientific = format!("{value:.*e}", significant as usize - 1);
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or((&scientific, "0"));
    format!("{}e{exponent}", trim(mantissa))
}

/// [`digits`] as print sets it, with true minus signs and powers of ten.
pub(crate) fn typeset(value: f64, significant: i32) -> String {
    let plain = digits(value, significant);
    match plain.split_once('e') {
        Some(("1", exponent)) => power_of_ten(exponent),
        Some((mantissa, exponent)) => format!("{mantissa}×{}", power_of_ten(exponent)),
        None => plain,
    }
    .replace('-', "−")
}

/// A measurement in a label or caption.
pub(crate) fn number(value: f64) -> String {
    typeset(value, 3)
}

pub(crate) fn power_of_ten(exponent: impl ToString) -> String {
    let raise = |c: char| c.to_digit(10).and_then(|d| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(d as usize));
    "10".chars().chain(exponent.to_string().chars().map(|c| raise(c).unwrap_or('⁻'))).collect()
}

/// A count with commas between its thousands.
pub(crate) fn count(n: usize) -> String {
    if n < 1000 { n.to_string() } else { format!("{},{:03}", count(n / 1000), n % 1000) }
}

/// A count and a noun whose plural ends in s.
pub(crate) fn counted(n: usize, noun: &str) -> String {
    format!("{} {noun}{}", count(n), if n == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_their_digits() {
        let plain = [0.0, -0.0, 100.0, 12345.6, 0.012345, 1.5e-7, 1e300, 0.99999, f64::INFINITY];
        let shown = ["0", "0", "100", "12346", "0.0123", "1.5e-7", "1e300", "1", "inf"];
        assert_eq!(plain.map(|value| digits(value, 3)), shown);
        assert_eq!([-1.5e-7, 1e20].map(number), ["−1.5×10⁻⁷", "10²⁰"]);
        assert_eq!(counted(1_002_030, "well"), "1,002,030 wells");
    }

    #[test]
    fn long_text_is_cut_to_fit() {
        assert_eq!(fit("Prl3b1", 12.0, 100.0), "Prl3b1");
        let cut = fit(&"遺".repeat(1000), 10.0, 100.0);
        assert_eq!(cut, "遺".repeat(9) + "…");
    }
}
