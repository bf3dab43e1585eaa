//! An edge of the complex.

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Edge {
    /// Never NaN or negative, not even -0, so its bits order as it does.
    pub length: f64,
    pub ends: [u32; 2],
}

impl Edge {
    /// Stands for the birth of a component.
    pub(crate) const START: Self = Self { length: 0.0, ends: [0; 2] };
    /// Stands for the death of a class that stays open.
    pub(crate) const NEVER: Self = Self { length: f64::INFINITY, ends: [0; 2] };

    /// The two ends as indices.
    #[inline(always)]
    pub(crate) fn indices(&self) -> [usize; 2] {
        [self.ends[0] as usize, self.ends[1] as usize]
    }

    #[inline]
    pub(crate) fn other_end(self, end: u32) -> u32 {
        self.ends[0] ^ self.ends[1] ^ end
    }
}

pub(crate) fn pair_count(points: usize) -> usize {
    points.saturating_mul(points.saturating_sub(1)) / 2
}
