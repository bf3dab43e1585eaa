//! A weight and a count of wells in one integer, so that one addition sums both.

use std::iter::Sum;
use std::ops::{Add, AddAssign, Sub};

use bytemuck::{Pod, Zeroable, must_cast_mut, must_cast_ref};
use fearless_simd::{f64x4, i64x4, prelude::*};

use super::tiles::SIDE;

/// The bits of a float's fraction. It holds whole numbers of this many bits exactly.
const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
/// An `i64` less its sign, and one bit for the rounding of weights.
const TALLY_BITS: u32 = i64::BITS - 2;

/// The fixed-point weight of some wells in the high bits, and their number in the low bits.
/// [`Packing`] says where the two meet. Tallies are ordered by weight first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct Tally(i64);

impl Tally {
    pub(super) const ZERO: Self = Self(0);
    /// One well with no weight.
    pub(super) const WELL: Self = Self(1);

    /// This many wells with no weight.
    #[inline(always)]
    pub(super) fn wells(count: u32) -> Self {
        Self(count.into())
    }

    /// The integer, for vector code. Sums and comparisons of these are those of the tallies.
    #[inline(always)]
    pub(super) fn bits(self) -> i64 {
        self.0
    }

    /// For the tally of one site, whether it counts a well.
    #[inline(always)]
    pub(super) fn is_well(self) -> bool {
        self.0 & Self::WELL.0 != 0
    }

    /// For the tally of one site, whether it has any weight.
    #[inline(always)]
    pub(super) fn is_expressing(self) -> bool {
        self > Self::WELL
    }

    /// For the tally of one well, the same with a count of 1.
    #[inline(always)]
    pub(super) fn counted(self) -> Self {
        Self(self.0 | Self::WELL.0)
    }

    #[inline(always)]
    pub(super) fn load_row<S: Simd>(simd: S, row: &[Self; SIDE]) -> i64x4<S> {
        i64x4::load_array_ref(simd, must_cast_ref(row))
    }

    #[inline(always)]
    pub(super) fn store_row<S: Simd>(bits: i64x4<S>, row: &mut [Self; SIDE]) {
        bits.store_array(must_cast_mut(row));
    }
}

impl Add for Tally {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl AddAssign for Tally {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        self.0 += other.0;
    }
}

impl Sub for Tally {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }
}

impl Sum for Tally {
    #[inline]
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        tallies.fold(Self::ZERO, Add::add)
    }
}

/// How a lattice's tallies divide their bits. A count of all its wells cannot carry into the weight.
#[derive(Clone, Copy)]
pub(super) struct Packing {
    count_bits: u32,
}

impl Packing {
    pub(super) fn new(wells: usize) -> Self {
        Self { count_bits: wells.ilog2() + 1 }
    }

    /// What a feature's weights are scaled to add up to. Twice this fits both a tally and a float.
    pub(super) fn total_weight(self) -> f64 {
        (1u64 << (FRACTION_BITS - 1).min(TALLY_BITS - self.count_bits)) as f64
    }

    /// A weight with a count of 0.
    #[inline(always)]
    pub(super) fn pack(self, weight: i64) -> Tally {
        Tally(weight << self.count_bits)
    }

    #[inline(always)]
    pub(super) fn count(self, tally: Tally) -> i64 {
        tally.0 & ((1 << self.count_bits) - 1)
    }

    /// The weights and the counts of a row of tallies.
    #[inline(always)]
    pub(super) fn unpack<S: Simd>(self, simd: S, row: i64x4<S>) -> (f64x4<S>, f64x4<S>) {
        // AVX2 cannot convert 64-bit integers. Written into the fraction of 2^52, one is added to it.
        let carrier = (1u64 << FRACTION_BITS) as f64;
        let (row, bits) = (row.cast_unsigned(), carrier.to_bits());
        let weight = ((row >> self.count_bits) | bits).bitcast::<f64x4<S>>();
        let count = ((row & ((1 << self.count_bits) - 1)) | bits).bitcast::<f64x4<S>>();
        (weight - f64x4::splat(simd, carrier), count - f64x4::splat(simd, carrier))
    }
}
