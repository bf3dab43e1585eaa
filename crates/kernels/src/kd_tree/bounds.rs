//! Boxes, and distances to and between them.

/// An axis-aligned box. Its distances round as those between points do, so they are exact bounds.
#[derive(Debug, Clone, Copy)]
pub struct Bounds<const D: usize> {
    /// The least corner.
    pub low: [f64; D],
    /// The greatest corner.
    pub high: [f64; D],
}

// Unlike `f64::max` and `f64::min`, these spend no instructions on NaN.
#[inline(always)]
fn larger(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

#[inline(always)]
fn smaller(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

#[inline(always)]
fn sum_of_squares<const D: usize>(along: impl Fn(usize) -> f64) -> f64 {
    let square = |axis| along(axis) * along(axis);
    (1..D).fold(square(0), |sum, axis| sum + square(axis))
}

/// The squared distance between two points.
#[inline(always)]
pub fn distance2<const D: usize>(a: &[f64; D], b: &[f64; D]) -> f64 {
    sum_of_squares::<D>(|k| a[k] - b[k])
}

impl<const D: usize> Bounds<D> {
    pub(super) const EMPTY: Self = Self { low: [f64::INFINITY; D], high: [f64::NEG_INFINITY; D] };

    pub(super) fn of(points: &[[f64; D]]) -> Self {
        // Four running boxes, so that each comparison need not wait for the one before.
        let (fours, rest) = points.as_chunks::<4>();
        let mut boxes = [Self::EMPTY; 4];
        for four in fours {
            for (bounds, &at) in boxes.iter_mut().zip(four) {
                *bounds = bounds.with(Self { low: at, high: at });
            }
        }
        let rest = rest.iter().map(|&at| Self { low: at, high: at });
        boxes.into_iter().chain(rest).fold(Self::EMPTY, Self::with)
    }

    /// The box around both.
    #[inline(always)]
    pub(super) fn with(mut self, other: Self) -> Self {
        for k in 0..D {
            self.low[k] = smaller(self.low[k], other.low[k]);
            self.high[k] = larger(self.high[k], other.high[k]);
        }
        self
    }

    /// The centre.
    pub fn middle(&self) -> [f64; D] {
        std::array::from_fn(|k| 0.5 * self.low[k] + 0.5 * self.high[k])
    }

    /// The squared distance to a point.
    #[inline(always)]
    pub fn distance2(&self, at: &[f64; D]) -> f64 {
        distance2(at, &self.clamp(at))
    }

    /// The place in the box that is nearest to a point.
    #[inline(always)]
    pub fn clamp(&self, at: &[f64; D]) -> [f64; D] {
        std::array::from_fn(|k| smaller(larger(at[k], self.low[k]), self.high[k]))
    }

    /// The least squared distance between points of the two boxes.
    #[inline(always)]
    pub fn nearest2(&self, other: &Self) -> f64 {
        sum_of_squares::<D>(|k| {
            larger(larger(self.low[k] - other.high[k], other.low[k] - self.high[k]), 0.0)
        })
    }

    /// The greatest squared distance between points of the two boxes.
    #[inline(always)]
    pub fn farthest2(&self, other: &Self) -> f64 {
        sum_of_squares::<D>(|k| larger(self.high[k] - other.low[k], other.high[k] - self.low[k]))
    }

    pub(super) fn widest_axis(&self) -> usize {
        let width = |k: usize| self.high[k] - self.low[k];
        (1..D).fold(0, |best, k| if width(k) > width(best) { k } else { best })
    }
}
