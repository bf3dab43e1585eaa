//! Scanning eight bytes at once in a `u64`, so that a cell's length costs no mispredicted branch.

const EACH: u64 = u64::from_le_bytes([1; 8]);
const POWERS_OF_TEN: [f64; 8] = [1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7];

#[inline(always)]
fn word(bytes: &[u8], at: usize) -> Option<u64> {
    Some(u64::from_le_bytes(*bytes.get(at..)?.first_chunk()?))
}

/// The value and number of the digits at `at`, if there are from 1 to 7.
#[inline(always)]
fn digits(bytes: &[u8], at: usize) -> Option<(f64, usize)> {
    let values = word(bytes, at)? ^ (EACH * u64::from(b'0'));
    // A byte's top bit ends up set if it is above 9. A carry can only spoil later bytes.
    let others = (values | values.wrapping_add(EACH * 0x76)) & (EACH * 0x80);
    let count = others.trailing_zeros() as usize / 8;
    if !(1..8).contains(&count) {
        return None;
    }
    // Pads with leading zeros, then joins neighbours into pairs, fours and the whole.
    let ones = values << (64 - 8 * count);
    let pairs = (ones.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    Some((f64::from((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as u32), count))
}

/// A number such as `-12.5` with at most 7 digits either side of `mark`, and where it ends.
///
/// Its digits and the power of ten are both exact floats, so one division rounds correctly
/// (Clinger, PLDI 1990).
#[inline(always)]
pub(super) fn short_number(bytes: &[u8], at: usize, mark: u8) -> Option<(f64, usize)> {
    let is_negative = bytes.get(at) == Some(&b'-');
    let start = at + usize::from(is_negative);
    let (mut value, count) = digits(bytes, start)?;
    let mut end = start + count;
    if bytes[end] == mark {
        let (fraction, count) = digits(bytes, end + 1)?;
        value = (value * POWERS_OF_TEN[count] + fraction) / POWERS_OF_TEN[count];
        end += 1 + count;
    }
    Some((if is_negative { -value } else { value }, end))
}

/// Moves on to the first `separator` or control character, stopping short near the end.
#[inline(always)]
pub(super) fn skip_plain(bytes: &[u8], mut at: usize, separator: u8) -> usize {
    let below = |word: u64, limit: u64| word.wrapping_sub(EACH * limit) & !word & (EACH * 0x80);
    while let Some(word) = word(bytes, at) {
        let stops = below(word ^ (EACH * u64::from(separator)), 1) | below(word, 14);
        if stops != 0 {
            return at + stops.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    at
}
