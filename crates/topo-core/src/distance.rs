use crate::matching::{Point, STEPS, best_matching};
use crate::{Barcode, Error, Norm, Progress};

/// The most bars of one dimension in a barcode that is compared.
const MAX_BARS: usize = 1_000_000;

/// A distance between barcodes that can be followed and cancelled, as large diagrams take long.
///
/// ```
/// use std::ops::ControlFlow;
/// use persist_topo::topo_core::{Bar, Barcode, DiagramDistance, Direction, Progress};
///
/// let [a, b] = [9.0, 7.0].map(|death| Barcode::new(Direction::Sublevel, vec![Bar::finite(1, 0.0, death)]));
/// assert_eq!(DiagramDistance::bottleneck().between(&a, &b, 1)?, 2.0);
/// let stopped = DiagramDistance::bottleneck().progress(Progress::new(|_, _| ControlFlow::Break(())));
/// assert!(stopped.between(&a, &b, 1).unwrap_err().is_cancelled());
/// # Ok::<(), persist_topo::topo_core::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct DiagramDistance {
    order: Norm,
    ground: Norm,
    progress: Progress,
}

impl DiagramDistance {
    /// The distance of [`Barcode::bottleneck`].
    pub fn bottleneck() -> Self {
        Self::wasserstein(Norm::MAXIMUM, Norm::MAXIMUM)
    }

    /// The distance of [`Barcode::wasserstein`].
    pub fn wasserstein(order: Norm, ground: Norm) -> Self {
        Self { order, ground, progress: Progress::default() }
    }

    /// Reports each call's progress in thousandths, and lets the callback cancel it.
    pub fn progress(self, progress: Progress) -> Self {
        Self { progress, ..self }
    }

    /// The distance between the bars of one dimension.
    ///
    /// # Errors
    /// As [`Barcode::wasserstein`], or if the callback asks to stop.
    pub fn between(&self, a: &Barcode, b: &Barcode, dim: usize) -> Result<f64, Error> {
        if a.direction() != b.direction() {
            return Err(Error::Directions);
        }
        let ((a, essential_a), (b, essential_b)) = (a.diagram(dim)?, b.diagram(dim)?);
        let (tracker, mut distance) = (self.progress.start(STEPS), f64::INFINITY);
        if essential_a.len() == essential_b.len() {
            let matched = best_matching([a, b], self.order, self.ground, &tracker)?;
            let essential = essential_a.iter().zip(&essential_b).map(|(a, b)| (a - b).abs());
            distance = self.order.of(essential.chain([matched]));
        }
        tracker.advance_to(STEPS)?;
        Ok(distance)
    }
}

impl Barcode {
    /// The exact bottleneck distance between the bars of one dimension.
    ///
    /// This is [`wasserstein`](Self::wasserstein) with both norms infinite. Moving every value of
    /// a filtration by at most ε moves its barcode by at most ε in this distance (Cohen-Steiner,
    /// Edelsbrunner and Harer, "Stability of Persistence Diagrams").
    ///
    /// ```
    /// use persist_topo::topo_core::{Bar, Barcode, Direction};
    ///
    /// let a = Barcode::new(Direction::Sublevel, vec![Bar::finite(1, 0., 9.), Bar::finite(1, 2., 3.)]);
    /// let b = Barcode::new(Direction::Sublevel, vec![Bar::finite(1, 1., 7.)]);
    /// assert_eq!(a.bottleneck(&b, 1)?, 2.0);
    /// # Ok::<(), persist_topo::topo_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`wasserstein`](Self::wasserstein).
    pub fn bottleneck(&self, other: &Self, dim: usize) -> Result<f64, Error> {
        DiagramDistance::bottleneck().between(self, other, dim)
    }

    /// The exact Wasserstein distance between the bars of one dimension.
    ///
    /// Each bar, as a point (birth, death), is matched with one of the other barcode or with the
    /// diagonal. The result is the least `order` norm of the distances in a matching, each taken
    /// in the `ground` norm. A censored bar ends at its cap. Essential bars match only each other,
    /// by birth, so the distance is infinite if their numbers differ.
    ///
    /// Memory is linear in the number of bars, of which each side may have a million. Equal bars
    /// count as one, and bars that all have one birth take near linear time. Otherwise time is
    /// usually under quadratic, and cubic at worst. The barcodes must run in the same direction.
    /// [`DiagramDistance`] can follow and cancel a long call.
    ///
    /// ```
    /// use persist_topo::topo_core::{Bar, Barcode, Direction, Norm};
    ///
    /// let a = Barcode::new(Direction::Sublevel, vec![Bar::finite(1, 0., 9.), Bar::finite(1, 2., 3.)]);
    /// let b = Barcode::new(Direction::Sublevel, vec![Bar::finite(1, 1., 7.)]);
    /// assert_eq!(a.wasserstein(&b, 1, Norm::new(1.0)?, Norm::new(f64::INFINITY)?)?, 2.0 + 0.5);
    /// # Ok::<(), persist_topo::topo_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the barcodes run in opposite directions, a birth or death is not finite, or a side has
    /// over a million bars.
    pub fn wasserstein(
        &self,
        other: &Self,
        dim: usize,
        order: Norm,
        ground: Norm,
    ) -> Result<f64, Error> {
        DiagramDistance::wasserstein(order, ground).between(self, other, dim)
    }

    /// The bars of one dimension that end, and the sorted births of those that do not.
    fn diagram(&self, dim: usize) -> Result<(Vec<Point>, Vec<f64>), Error> {
        Error::check_limit("bars", self.in_dim(dim).count(), MAX_BARS)?;
        let (mut points, mut essential) = (Vec::new(), Vec::new());
        for (row, bar) in self.bars().iter().enumerate().filter(|(_, bar)| bar.dim == dim) {
            if let Some(value) = bar.death().into_iter().chain([bar.birth]).find(|v| !v.is_finite())
            {
                return Err(Error::NotFinite { what: "birth or death of the bar", row, value });
            }
            match bar.death() {
                Some(death) => points.push([bar.birth, death]),
                None => essential.push(bar.birth),
            }
        }
        essential.sort_unstable_by(f64::total_cmp);
        Ok((points, essential))
    }
}
