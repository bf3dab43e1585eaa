//! Selection by bit mask, and floats as sort keys.
//!
//! Testing a run of items into a mask and then acting on its bits has no branch on each item, and no
//! store whose address waits for a test. Either would stall the processor.

/// The mask of the tests that pass. There must be at most 64.
#[inline(always)]
pub fn mask(tests: impl DoubleEndedIterator<Item = bool>) -> u64 {
    let mut mask = 0;
    for passes in tests.rev() {
        mask = 2 * mask + u64::from(passes);
    }
    mask
}

/// The positions of the set bits.
#[inline(always)]
pub fn bits(mut mask: u64) -> impl Iterator<Item = usize> {
    (0..mask.count_ones()).map(move |_| {
        let bit = mask.trailing_zeros() as usize;
        mask &= mask.wrapping_sub(1);
        bit
    })
}

/// An integer that sorts as the float does, with -0 before 0.
#[inline(always)]
pub fn ordered_bits(value: f64) -> i64 {
    let bits = value.to_bits() as i64;
    bits ^ ((bits >> 63) & i64::MAX)
}

/// An unsigned integer that sorts as the float does, with both zeros equal.
#[inline]
pub fn sort_key(value: f64) -> u64 {
    ordered_bits(value + 0.0) as u64 ^ 1 << 63
}
