use approx::AbsDiffEq;

use crate::{Column, Error, Table};

/// Which way a filtration runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Direction {
    /// From low values to high: a bar's birth is below its death.
    Sublevel,
    /// From high values to low: a bar's birth is above its death.
    Superlevel,
}

impl Direction {
    /// The factor that makes scales increase along the filtration.
    pub(crate) fn sign(self) -> f64 {
        match self {
            Self::Sublevel => 1.0,
            Self::Superlevel => -1.0,
        }
    }
}

/// How a bar ends.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum End {
    /// The class dies at this value.
    Finite(f64),
    /// The class never dies.
    Essential,
    /// The class was still alive when the filtration was stopped at this value.
    Censored(f64),
}

/// The life of one homology class.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Bar {
    /// 0 for a component, 1 for a hole, 2 for a void.
    pub dim: usize,
    /// The value at which the class appears.
    pub birth: f64,
    /// How the class ends.
    pub end: End,
}

impl Bar {
    /// A bar that dies.
    pub fn finite(dim: usize, birth: f64, death: f64) -> Self {
        Self { dim, birth, end: End::Finite(death) }
    }

    /// The value at which the bar stops: its death, or the cap if it is censored.
    pub fn death(&self) -> Option<f64> {
        match self.end {
            End::Finite(value) | End::Censored(value) => Some(value),
            End::Essential => None,
        }
    }

    /// The bar's length: up to the cap if it is censored, infinite if it is essential.
    pub fn persistence(&self) -> f64 {
        self.death().map_or(f64::INFINITY, |death| (death - self.birth).abs())
    }
}

impl AbsDiffEq for Bar {
    type Epsilon = f64;

    fn default_epsilon() -> f64 {
        f64::EPSILON
    }

    fn abs_diff_eq(&self, other: &Self, epsilon: f64) -> bool {
        let death = |bar: &Self| bar.death().unwrap_or(0.0);
        self.dim == other.dim
            && std::mem::discriminant(&self.end) == std::mem::discriminant(&other.end)
            && self.birth.abs_diff_eq(&other.birth, epsilon)
            && death(self).abs_diff_eq(&death(other), epsilon)
    }
}

/// An Lp norm, with p at least 1. The default is L2.
///
/// ```
/// use persist_topo::topo_core::Norm;
///
/// assert_eq!(Norm::default().of([3.0, 4.0].into_iter()), 5.0);
/// assert_eq!(Norm::new(f64::INFINITY)?.of([3.0, 4.0].into_iter()), 4.0);
/// assert!(Norm::new(0.5).is_err());
/// # Ok::<(), persist_topo::topo_core::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Norm(f64);

impl Default for Norm {
    fn default() -> Self {
        Self(2.0)
    }
}

impl Norm {
    pub(crate) const MAXIMUM: Self = Self(f64::INFINITY);

    /// The norm with exponent `p`, which may be infinity.
    ///
    /// # Errors
    /// If `p` is below 1 or NaN.
    pub fn new(p: f64) -> Result<Self, Error> {
        Error::check("norm", p, p >= 1.0, "at least 1")?;
        Ok(Self(p))
    }

    /// The exponent.
    pub fn p(self) -> f64 {
        self.0
    }

    /// The norm of lengths that are not negative.
    pub fn of(self, lengths: impl Iterator<Item = f64> + Clone) -> f64 {
        let longest = lengths.clone().fold(0.0, f64::max);
        if longest == 0.0 || longest.is_infinite() || self.0.is_infinite() {
            return longest;
        }
        if self.0 == 1.0 {
            return lengths.sum();
        }
        // Powers of lengths relative to the longest cannot overflow.
        let relative = lengths.map(|length| length / longest);
        if self.0 == 2.0 {
            return longest * relative.map(|r| r * r).sum::<f64>().sqrt();
        }
        longest * relative.map(|r| r.powf(self.0)).sum::<f64>().powf(self.0.recip())
    }
}

/// The bars of a filtration, in the order that their producer gives.
///
/// ```
/// use persist_topo::topo_core::{Bar, Barcode, Direction, Norm};
///
/// let bars = vec![Bar::finite(1, 1.0, 4.0), Bar::finite(1, 2.0, 6.0)];
/// let barcode = Barcode::new(Direction::Sublevel, bars);
/// assert_eq!(barcode.norm(1, Norm::default()), 5.0);
/// assert_eq!(barcode.count_above(1, 3.0), 1);
/// ```
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Barcode {
    direction: Direction,
    bars: Vec<Bar>,
}

impl Barcode {
    /// A barcode of these bars, in this order.
    pub fn new(direction: Direction, bars: Vec<Bar>) -> Self {
        Self { direction, bars }
    }

    /// Which way the filtration runs.
    pub fn direction(&self) -> Direction {
        self.direction
    }

    /// Every bar.
    pub fn bars(&self) -> &[Bar] {
        &self.bars
    }

    /// The bars of one dimension.
    pub fn in_dim(&self, dim: usize) -> impl Iterator<Item = &Bar> + Clone {
        self.bars.iter().filter(move |bar| bar.dim == dim)
    }

    /// The number of bars of one dimension whose persistence is strictly above `threshold`.
    pub fn count_above(&self, dim: usize, threshold: f64) -> usize {
        self.in_dim(dim).filter(|bar| bar.persistence() > threshold).count()
    }

    /// The norm of the lengths of one dimension's bars. Essential bars are left out.
    pub fn norm(&self, dim: usize, norm: Norm) -> f64 {
        let ending = self.in_dim(dim).filter(|bar| bar.end != End::Essential);
        norm.of(ending.map(Bar::persistence))
    }

    /// A row for each bar: `dim`, `birth` and `death`. A bar that stays open dies at infinity, or at
    /// minus infinity in a superlevel barcode.
    ///
    /// ```
    /// use persist_topo::topo_core::{Direction, image_h0};
    ///
    /// let table = image_h0(&[9, 0, 4], Direction::Superlevel)?.sorted().to_table()?;
    /// assert_eq!(table.numbers("death")?, [0.0, f64::NEG_INFINITY]);
    /// # Ok::<(), persist_topo::topo_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// None in practice: its columns have one length.
    pub fn to_table(&self) -> Result<Table, Error> {
        let never = self.direction.sign() * f64::INFINITY;
        let death = |bar: &Bar| if let End::Finite(death) = bar.end { death } else { never };
        Table::default()
            .with("dim", Column::counts(self.bars.iter().map(|bar| bar.dim)))?
            .with("birth", Column::floats(self.bars.iter().map(|bar| bar.birth)))?
            .with("death", Column::floats(self.bars.iter().map(death)))
    }

    /// The same bars ordered by dimension, birth and persistence, so that barcodes can be compared.
    #[must_use]
    pub fn sorted(mut self) -> Self {
        self.bars.sort_by(|a, b| {
            (a.dim.cmp(&b.dim))
                .then(a.birth.total_cmp(&b.birth))
                .then(a.persistence().total_cmp(&b.persistence()))
        });
        self
    }
}

/// Compares bar by bar, in order; see [`Barcode::sorted`].
impl AbsDiffEq for Barcode {
    type Epsilon = f64;

    fn default_epsilon() -> f64 {
        f64::EPSILON
    }

    fn abs_diff_eq(&self, other: &Self, epsilon: f64) -> bool {
        self.direction == other.direction && self.bars[..].abs_diff_eq(&other.bars[..], epsilon)
    }
}
