//! The numbering of half-edges.

/// The vertex at infinity. Joining the hull to it gives every half-edge a twin.
pub const GHOST: u32 = u32::MAX;

/// The half-edge that follows in the same triangle.
#[inline(always)]
pub fn next(half: u32) -> u32 {
    half + 1 - 3 * u32::from(half % 3 == 2)
}

/// The half-edge that comes before in the same triangle.
#[inline(always)]
pub fn previous(half: u32) -> u32 {
    half + 3 * u32::from(half.is_multiple_of(3)) - 1
}
