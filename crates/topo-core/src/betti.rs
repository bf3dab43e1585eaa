use crate::{Barcode, Direction, End};

/// The number of live classes of one dimension, as a step function of the scale.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "Unchecked"))]
pub struct BettiCurve {
    direction: Direction,
    steps: Vec<(f64, usize)>,
}

#[cfg(feature = "serde")]
#[derive(serde::Deserialize)]
struct Unchecked {
    direction: Direction,
    steps: Vec<(f64, usize)>,
}

#[cfg(feature = "serde")]
impl TryFrom<Unchecked> for BettiCurve {
    type Error = &'static str;

    fn try_from(Unchecked { direction, steps }: Unchecked) -> Result<Self, Self::Error> {
        let is_ordered = steps.is_sorted_by(|a, b| direction.sign() * a.0 < direction.sign() * b.0);
        let curve = is_ordered.then_some(Self { direction, steps });
        curve.ok_or("the steps of a Betti curve must follow the filtration's order")
    }
}

impl Barcode {
    /// The exact Betti curve of one dimension.
    ///
    /// A bar counts from its birth up to, but not at, its death. Essential and censored bars never
    /// stop counting, so the curve says nothing new beyond a cap.
    ///
    /// ```
    /// use persist_topo::topo_core::{Bar, Barcode, Direction};
    ///
    /// let bars = vec![Bar::finite(1, 1.0, 4.0), Bar::finite(1, 2.0, 6.0)];
    /// let curve = Barcode::new(Direction::Sublevel, bars).betti_curve(1);
    /// assert_eq!(curve.steps(), [(1.0, 1), (2.0, 2), (4.0, 1), (6.0, 0)]);
    /// assert_eq!([0.0, 3.0, 4.0].map(|scale| curve.at(scale)), [0, 2, 1]);
    /// ```
    pub fn betti_curve(&self, dim: usize) -> BettiCurve {
        let sign = self.direction().sign();
        let mut changes = Vec::new();
        for bar in self.in_dim(dim) {
            match bar.end {
                End::Finite(death) if sign * bar.birth < sign * death => {
                    changes.extend([(bar.birth, 1), (death, -1)]);
                }
                End::Finite(_) => {}
                End::Essential | End::Censored(_) => changes.push((bar.birth, 1)),
            }
        }
        changes.sort_unstable_by(|a, b| (sign * a.0).total_cmp(&(sign * b.0)));
        let (mut steps, mut live) = (Vec::new(), 0usize);
        for together in changes.chunk_by(|a, b| a.0 == b.0) {
            let change: isize = together.iter().map(|change| change.1).sum();
            live = live.saturating_add_signed(change);
            steps.extend((change != 0).then_some((together[0].0, live)));
        }
        BettiCurve { direction: self.direction(), steps }
    }
}

impl BettiCurve {
    /// Each scale at which the number changes, with the new number, in the filtration's order.
    pub fn steps(&self) -> &[(f64, usize)] {
        &self.steps
    }

    /// The Betti number at one scale.
    pub fn at(&self, scale: f64) -> usize {
        let sign = self.direction.sign();
        let passed = self.steps.partition_point(|step| sign * step.0 <= sign * scale);
        self.steps[..passed].last().map_or(0, |step| step.1)
    }
}
