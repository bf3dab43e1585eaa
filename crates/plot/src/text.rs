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
pub(crate) fn shorten(text: &str, max: usize) -> String {
    let mut shown: String = text.chars().take(max).map(visible).collect();
    if text.chars().nth(max).is_some() {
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

/// As [`fit`], but cut in the middle, since names in a list often differ only at their ends.
pub(crate) fn fit_ends(text: &str, size: f64, room: f64) -> String {
    if width(text, size) <= room {
        return fit(text, size, room);
    }
    let tail = fit(&text.chars().rev().collect::<String>(), size, 0.5 * room);
    let tail: String = tail.chars().rev().skip(1).collect();
    fit(text, size, room - width(&tail, size)) + &tail
}

/// A number to so many significant digits, or to a whole number if that keeps more.
///
/// It rounds in whole numbers, which is several times faster than `{:.3}` and matters in a table.
pub(crate) struct Digits(pub f64, pub i32);

impl Digits {
    /// With an exponent below 0.001, and from 10 to the power `plain`.
    fn write(&self, f: &mut impl Write, plain: i32) -> fmt::Result {
        let Self(value, significant) = *self;
        if value == 0.0 || !value.is_finite() {
            return write!(f, "{}", value + 0.0);
        }
        let power = value.abs().log10().floor() as i32;
        let mut exponent = if (-3..plain).contains(&power) { 0 } else { power };
        let mut decimals = (significant - 1 - (power - exponent)).max(0);
        // In two steps, as the whole factor can overflow.
        let shift = decimals - exponent;
        let scaled = value.abs() * 10f64.powi(shift / 2) * 10f64.powi(shift - shift / 2);
        let mut whole = scaled.round() as u64;
        while decimals > 0 && whole.is_multiple_of(10) {
            (whole, decimals) = (whole / 10, decimals - 1);
        }
        if exponent != 0 && (whole, decimals) == (10, 0) {
            (whole, exponent) = (1, exponent + 1);
        }
        let one = 10u64.pow(decimals as u32);
        write!(f, "{}{}", if value < 0.0 { "-" } else { "" }, whole / one)?;
        if decimals > 0 {
            write!(f, ".{:01$}", whole % one, decimals as usize)?;
        }
        if exponent != 0 { write!(f, "e{exponent}") } else { Ok(()) }
    }
}

impl fmt::Display for Digits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, 12)
    }
}

/// [`Digits`] as print sets them, with true minus signs and powers of ten.
pub(crate) fn typeset(value: f64, significant: i32) -> String {
    let mut plain = String::new();
    let _ = Digits(value, significant).write(&mut plain, 6);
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
        assert_eq!(plain.map(|value| Digits(value, 3).to_string()), shown);
        assert_eq!([9.9999e-9, 5e-324].map(|v| Digits(v, 3).to_string()), ["1e-8", "4.94e-324"]);
        assert_eq!([-1.5e-7, 1e20].map(number), ["−1.5×10⁻⁷", "10²⁰"]);
        assert_eq!(counted(1_002_030, "well"), "1,002,030 wells");
    }

    #[test]
    fn long_text_is_cut_to_fit() {
        assert_eq!(fit("Prl3b1", 12.0, 100.0), "Prl3b1");
        assert_eq!(fit_ends("aaaaaaaaaaaaaaaa-10", 10.0, 60.0), "aaaaa…-10");
        let cut = fit(&"遺".repeat(1000), 10.0, 100.0);
        assert_eq!(cut, "遺".repeat(9) + "…");
    }
}
