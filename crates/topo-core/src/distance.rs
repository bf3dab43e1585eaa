use crate::matching::{Point, best_matching};
use crate::{Barcode, Error, Norm};

/// The most bars of one dimension in a barcode that is compared.
const MAX_BARS: usize = 1_000_000;

impl Barcode {
    /// The exact bottleneck distance between the bars of one dimension.
    ///
    /// This is [`wasserstein`](Self::wasserstein) with both norms infinite. Moving every value of
    /// a filtration by at most ε moves its barcode by at most ε in this distance (Cohen-Steiner,
    /// Edelsbrunner and Harer, "Stability of Persistence Diagrams").
    ///
    /// ```
    /// use persist_topo_core::{Bar, Barcode, Direction};
    ///
    /// let a = Barcode::new(Direction::Sublevel, vec![Bar::finite(1, 0., 9.), Bar::finite(1, 2., 3.)]);
    /// let b = Barcode::new(Direction::Sublevel, vec![Bar::finite(1, 1., 7.)]);
    /// assert_eq!(a.bottleneck(&b, 1)?, 2.0);
    /// # Ok::<(), persist_topo_core::Error>(())
    /// ```
    pub fn bottleneck(&self, other: &Self, dim: usize) -> Result<f64, Error> {
        let largest = Norm::new(f64::INFINITY)?;
        self.wasserstein(other, dim, largest, largest)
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
    ///
    /// ```
    /// use persist_topo_core::{Bar, Barcode, Direction, Norm};
    ///
    /// let a = Barcode::new(Direction::Sublevel, vec![Bar::finite(1, 0., 9.), Bar::finite(1, 2., 3.)]);
    /// let b = Barcode::new(Direction::Sublevel, vec![Bar::finite(1, 1., 7.)]);
    /// assert_eq!(a.wasserstein(&b, 1, Norm::new(1.0)?, Norm::new(f64::INFINITY)?)?, 2.0 + 0.5);
    /// # Ok::<(), persist_topo_core::Error>(())
    /// ```
    pub fn wasserstein(
        &self,
        other: &Self,
        dim: usize,
        order: Norm,
        ground: Norm,
    ) -> Result<f64, Error> {
        if self.direction() != other.direction() {
            return Err(Error::Directions);
        }
        let ((a, lasting_a), (b, lasting_b)) = (self.diagram(dim)?, other.diagram(dim)?);
        if lasting_a.len() != lasting_b.len() {
            return Ok(f64::INFINITY);
        }
        let matched = best_matching([a, b], order, ground);
        let lasting = lasting_a.iter().zip(&lasting_b).map(|(a, b)| (a - b).abs());
        Ok(order.of(lasting.chain([matched])))
    }

    /// The bars of one dimension that end, and the sorted births of those that do not.
    fn diagram(&self, dim: usize) -> Result<(Vec<Point>, Vec<f64>), Error> {
        Error::check_limit("bars", self.in_dim(dim).count(), MAX_BARS)?;
        let (mut points, mut lasting) = (Vec::new(), Vec::new());
        for (row, bar) in self.bars().iter().enumerate().filter(|(_, bar)| bar.dim == dim) {
            if let Some(value) = bar.death().into_iter().chain([bar.birth]).find(|v| !v.is_finite())
            {
                return Err(Error::NotFinite { what: "birth or death of the bar", row, value });
            }
            match bar.death() {
                Some(death) => points.push([bar.birth, death]),
                None => lasting.push(bar.birth),
            }
        }
        lasting.sort_unstable_by(f64::total_cmp);
        Ok((points, lasting))
    }
}
