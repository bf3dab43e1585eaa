//! Edges and triangles as integers, in the order of the filtration.

const POINT_BITS: u32 = 21;
/// Three points and a weight fit in a key.
pub(super) const MAX_POINTS: usize = 1 << POINT_BITS;

/// An edge's weight and ends. A triangle is its longest edge, followed by the opposite vertex.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Key(u128);

impl Key {
    /// The weight must not be NaN or negative, not even -0.
    #[inline(always)]
    pub(super) fn edge(weight: f64, a: usize, b: usize) -> Self {
        let ends = (a.max(b) as u64) << POINT_BITS | a.min(b) as u64;
        Self(u128::from(weight.to_bits()) << 64 | u128::from(ends << POINT_BITS))
    }

    /// The triangle of this edge and a vertex of its lune.
    #[inline(always)]
    pub(super) fn with_vertex(self, vertex: usize) -> Self {
        Self(self.0 | vertex as u128)
    }

    /// A triangle's longest edge and the opposite vertex.
    #[inline(always)]
    pub(super) fn split(self) -> (Self, usize) {
        (Self(self.0 >> POINT_BITS << POINT_BITS), self.point(0))
    }

    #[inline(always)]
    pub(super) fn weight(self) -> f64 {
        f64::from_bits((self.0 >> 64) as u64)
    }

    #[inline(always)]
    pub(super) fn ends(self) -> [usize; 2] {
        [self.point(1), self.point(2)]
    }

    #[inline(always)]
    pub(super) fn other_end(self, end: usize) -> usize {
        self.point(1) ^ self.point(2) ^ end
    }

    #[inline(always)]
    fn point(self, place: u32) -> usize {
        (self.0 as u64 >> (place * POINT_BITS)) as usize % MAX_POINTS
    }
}
