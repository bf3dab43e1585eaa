//! From data values to fractions of an axis, and round values to mark on it.

use ndarray::ArrayView1;
use persist_topo_kernels::quantile;

use crate::text::{power_of_ten, typeset};

/// How many values are enough to estimate a quantile from.
pub(crate) const SAMPLE: usize = 20_000;

/// A range of finite values. Widths are halved so that none overflows.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Span {
    pub low: f64,
    pub high: f64,
}

impl Span {
    /// The range of the finite values; just 0 if there are none.
    pub(crate) fn of(values: impl IntoIterator<Item = f64>) -> Self {
        let (mut low, mut high) = (f64::INFINITY, f64::NEG_INFINITY);
        for value in values.into_iter().filter(|value| value.is_finite()) {
            low = if value < low { value } else { low };
            high = if value > high { value } else { high };
        }
        if low <= high { Self { low, high } } else { Self { low: 0.0, high: 0.0 } }
    }

    pub(crate) fn from_zero(values: impl IntoIterator<Item = f64>) -> Self {
        Self::of(values.into_iter().chain([0.0]))
    }

    /// The range of these values, less any strays so far out that the rest would be a speck.
    pub(crate) fn without_strays(values: ArrayView1<f64>) -> Self {
        let all = Self::of(values.iter().copied());
        let sample = (0..values.len()).step_by(values.len() / SAMPLE + 1);
        let mut sample: Vec<f64> = sample.map(|at| values[at]).collect();
        let bulk = Self::of([0.005, 0.995].map(|share| quantile(&mut sample, share)));
        if bulk.half() == 0.0 || bulk.half() >= all.half() / 8.0 {
            return all;
        }
        let near = bulk.padded(0.5);
        Self::of(values.iter().copied().filter(|&value| near.holds(value)))
    }

    pub(crate) fn around(middle: f64, half: f64) -> Self {
        Self { low: (middle - half).max(f64::MIN), high: (middle + half).min(f64::MAX) }
    }

    pub(crate) fn half(self) -> f64 {
        self.high / 2.0 - self.low / 2.0
    }

    pub(crate) fn middle(self) -> f64 {
        self.low.midpoint(self.high)
    }

    pub(crate) fn holds(self, value: f64) -> bool {
        value >= self.low && value <= self.high
    }

    /// Wider by this share of the width on each side.
    pub(crate) fn padded(self, share: f64) -> Self {
        let open = self.open();
        Self::around(open.middle(), open.half() * (1.0 + 2.0 * share))
    }

    /// The same but for room above the highest value.
    pub(crate) fn with_headroom(self) -> Self {
        Self { high: self.padded(0.05).high, ..self.open() }
    }

    /// Wide enough to divide by, and to hold distinct ticks.
    pub(crate) fn open(self) -> Self {
        let min = (self.middle().abs() * 1e-14).max(1e-305);
        match self.half() {
            half if half >= min => self,
            _ if self.low == 0.0 && self.high == 0.0 => Self { low: 0.0, high: 1.0 },
            0.0 => Self::around(self.middle(), (self.middle().abs() * 0.1).max(min)),
            _ => Self::around(self.middle(), min),
        }
    }
}

/// A positive value rounded up to two significant digits, the second of them even, so that its half
/// is round too.
pub(crate) fn round_up(value: f64) -> f64 {
    let step = 2.0 * 10f64.powf(value.log10().floor() - 1.0);
    Some((value / step - 1e-9).ceil() * step).filter(|rounded| rounded.is_finite()).unwrap_or(value)
}

/// The largest of 1, 2 and 5 times a power of ten that is at most `limit`.
pub(super) fn round_down(limit: f64) -> f64 {
    let decade = 10f64.powf(limit.log10().floor());
    [5.0, 2.0].into_iter().map(|step| step * decade).find(|&v| v <= limit).unwrap_or(decade)
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Kind {
    Linear,
    /// Linear, with ticks only at whole numbers.
    Whole,
    Log,
    /// The linear fraction to this power.
    Power(i32),
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Scale {
    kind: Kind,
    /// Of the logarithms, on a log scale.
    span: Span,
    slope: f64,
}

/// Labelled fractions of an axis, and what the axis label must add to make them true.
#[derive(Default)]
pub(crate) struct Ticks {
    pub marks: Vec<(f64, String)>,
    pub note: String,
}

impl Scale {
    fn new(kind: Kind, span: Span) -> Self {
        Self { kind, span: span.open(), slope: span.open().half().recip() }
    }

    pub(crate) fn linear(span: Span) -> Self {
        Self::new(Kind::Linear, span)
    }

    pub(crate) fn whole(span: Span) -> Self {
        Self::new(Kind::Whole, span)
    }

    /// From about 1 to at least 2, for counts and ranks.
    pub(crate) fn log(low: f64, high: f64) -> Self {
        Self::new(Kind::Log, Span::of([low.log10(), high.max(2.0).log10()]))
    }

    /// Stretched towards the high end until `median` is about halfway, for values that crowd there.
    pub(crate) fn stretched(span: Span, median: f64) -> Self {
        let power = 0.5f64.ln() / Self::linear(span).fraction(median).min(0.99).ln();
        Self::new(Kind::Power((power.round() as i32).max(1)), span)
    }

    /// The value at a fraction of a scale that is not logarithmic.
    pub(crate) fn value(&self, fraction: f64) -> f64 {
        let linear = if let Kind::Power(n) = self.kind {
            fraction.powf(f64::from(n).recip())
        } else {
            fraction
        };
        self.span.low * (1.0 - linear) + self.span.high * linear
    }

    /// 0 at the low end and 1 at the high.
    #[inline]
    pub(crate) fn fraction(&self, value: f64) -> f64 {
        let value = if self.kind == Kind::Log { value.log10() } else { value };
        let linear = (value * 0.5 - self.span.low * 0.5) * self.slope;
        if let Kind::Power(n) = self.kind { linear.powi(n) } else { linear }
    }

    /// Ticks for an axis with room for about `most` labels.
    pub(crate) fn ticks(&self, max: f64) -> Ticks {
        let mut ticks = if self.kind == Kind::Log { self.decades(max) } else { self.even(max) };
        ticks.marks.retain(|(at, _)| (-1e-6..=1.0 + 1e-6).contains(at));
        ticks
    }

    fn decades(&self, max: f64) -> Ticks {
        let decades = 2.0 * self.span.half();
        let steps: &[f64] = if 3.0 * decades <= max.max(3.0) { &[1.0, 2.0, 5.0] } else { &[1.0] };
        let powers = (0..=self.span.high as i32).step_by((decades / max).ceil().max(1.0) as usize);
        let values =
            powers.flat_map(|power| steps.iter().map(move |step| step * 10f64.powi(power)));
        Ticks {
            marks: values.map(|v| (self.fraction(v), typeset(v, 1))).collect(),
            note: String::new(),
        }
    }

    fn even(&self, max: f64) -> Ticks {
        let Span { low, high } = self.span;
        let step = round_down(self.span.half() / max.max(3.0) * 4.0 * 0.999);
        let step = if self.kind == Kind::Whole { step.max(1.0) } else { step };
        let first = (low / step - 1e-6).ceil();
        // Labels stay short: digits that they all share, and a far power of ten, go to the note.
        let skipped = if first.abs() > 1e4 { first } else { 0.0 };
        let largest = if skipped == 0.0 { low.abs().max(high.abs()) } else { self.span.half() };
        let power = Some(largest.log10().floor() as i32).filter(|power| !(-2..6).contains(power));
        let unit = power.map_or(1.0, |power| 10f64.powf(power.into()));
        let mut note = power.map_or(String::new(), |power| format!(", ×{}", power_of_ten(power)));
        if skipped != 0.0 {
            put!(note, ", from {}", typeset(skipped * step, first.abs().log10() as i32 + 2));
        }
        let mark = |n: f64| (self.fraction(n * step), typeset((n - skipped) * (step / unit), 6));
        Ticks {
            marks: (0..=3 * max as u32 + 8).map(|n| mark(first + f64::from(n))).collect(),
            note,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(low: f64, high: f64) -> (Vec<String>, String) {
        let ticks = Scale::linear(Span { low, high }).ticks(5.0);
        (ticks.marks.into_iter().map(|mark| mark.1).collect(), ticks.note)
    }

    #[test]
    fn ticks_are_round_and_short() {
        let expect =
            |all: &str, note: &str| (all.split(' ').map(String::from).collect(), note.into());
        assert_eq!(labels(-0.25, 0.65), expect("−0.2 0 0.2 0.4 0.6", ""));
        assert_eq!(labels(0.0, 3e-7), expect("0 1 2 3", ", ×10⁻⁷"));
        assert_eq!(labels(1e9, 1e9 + 300.0), expect("0 100 200 300", ", from 10⁹"));
    }

    #[test]
    fn any_finite_span_has_distinct_ticks() {
        let ends = [f64::MIN, -1e300, -1.0, 0.0, 5e-324, 1e-300, 1.0, 1.0 + 1e-15, 1e300, f64::MAX];
        for (a, b) in ends.iter().flat_map(|&a| ends.map(|b| (a, b))) {
            let (labels, _) = labels(a.min(b), a.max(b));
            assert!((2..12).contains(&labels.len()), "{a} to {b}: {labels:?}");
            assert!(labels.windows(2).all(|pair| pair[0] != pair[1]), "{a} to {b}: {labels:?}");
        }
    }
}
