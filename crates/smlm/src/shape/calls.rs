//! What the shape test finds.

use std::fmt;

use persist_topo_core::Column;
use persist_topo_kernels::median;
use statrs::distribution::{Binomial, DiscreteCDF};

pub(super) const LEVEL: f64 = 0.05;
/// The p-values were fitted to simulations down to here, so one alone is not believed below it.
const MIN_TRUSTED_P: f64 = 1e-3;

/// A cluster's shape.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "lowercase"))]
#[non_exhaustive]
pub enum ShapeKind {
    /// A wall around an emptier middle, in one plane. A short tube is a ring too.
    Ring,
    /// A wall around an emptier middle, on all sides in three dimensions.
    Shell,
    /// A filled body fits clearly better than any hollow one, and a hole would have been resolved.
    Filled,
    /// The detections are too few, too clumped or too blurred to tell, or form only an arc.
    Unclear,
}

impl ShapeKind {
    /// Every kind, in order.
    pub const ALL: [Self; 4] = [Self::Ring, Self::Shell, Self::Filled, Self::Unclear];

    /// The name in lower case.
    pub fn name(self) -> &'static str {
        ["ring", "shell", "filled", "unclear"][self as usize]
    }

    /// Whether it is a ring or a shell.
    pub fn is_hollow(self) -> bool {
        matches!(self, Self::Ring | Self::Shell)
    }
}

impl fmt::Display for ShapeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A circle or a sphere fitted to a cluster without its strays, in the unit of the coordinates.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct RingFit {
    /// The centre, with z at 0 in two dimensions.
    pub centre: [f64; 3],
    /// The unit normal of a circle's plane; none for a sphere.
    pub normal: Option<[f64; 3]>,
    /// The wall's mean distance from the centre. For an oval, the geometric mean of its semi-axes.
    pub radius: f64,
    /// The standard deviation of that distance, localisation error included.
    pub wall_width: f64,
    /// The share of directions from the centre in which there is a wall, from 0 to 1.
    pub coverage: f64,
}

/// One cluster's shape.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct ShapeCall {
    /// The verdict.
    pub kind: ShapeKind,
    /// The chance that a filled cluster of this size, outline and clumping looks as hollow. None if
    /// the detections are too few, or most of them coincide.
    pub hollow_p: Option<f64>,
    /// The fit, unless the cluster is filled or has no p-value.
    pub fit: Option<RingFit>,
}

/// The shape of every cluster of a field.
#[derive(Debug, Clone, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct ShapeCalls {
    /// One call for each cluster.
    pub calls: Vec<ShapeCall>,
    /// How many would be called hollow on average if all were filled, and of the kind that most often
    /// looks hollow.
    pub hollow_by_chance: f64,
    /// How many of the hollow ones have a p-value above [`ShapeTest::LEVEL`](crate::ShapeTest::LEVEL).
    /// A p-value up to 0.2 counts where the clusters of that radius are mostly hollow, and near misses
    /// among them are three times as common as chance would make them.
    pub borderline: usize,
    /// How many of the unclear calls are fiducial markers, which are not tested.
    pub fiducials: usize,
}

impl ShapeCalls {
    /// The number of clusters of one kind, without the fiducial markers.
    pub fn count(&self, kind: ShapeKind) -> usize {
        let markers = if kind == ShapeKind::Unclear { self.fiducials } else { 0 };
        self.calls.iter().filter(|call| call.kind == kind).count().saturating_sub(markers)
    }

    /// The number of rings and shells.
    pub fn hollow(&self) -> usize {
        self.calls.iter().filter(|call| call.kind.is_hollow()).count()
    }

    /// The p-value of there being any hollow cluster in the field: by the number of small p-values, or
    /// by the smallest, with Bonferroni's correction.
    pub fn field_p(&self) -> f64 {
        let p_values = self.calls.iter().filter_map(|call| call.hollow_p);
        let (tested, small) =
            (p_values.clone().count(), p_values.clone().filter(|&p| p <= LEVEL).count());
        let Some(fewer) = small.checked_sub(1) else { return 1.0 };
        let by_count =
            Binomial::new(LEVEL, tested as u64).map_or(1.0, |null| null.sf(fewer as u64));
        let by_smallest = tested as f64 * p_values.fold(1.0, f64::min).max(MIN_TRUSTED_P);
        // With one cluster the two are the same test.
        (tested.min(2) as f64 * by_count.min(by_smallest)).min(1.0)
    }

    /// `shape,hollow_p,ring_radius,wall_width,coverage`.
    pub(crate) fn columns(&self) -> [(&'static str, Column); 5] {
        let calls = || self.calls.iter();
        let fitted = |of: fn(RingFit) -> f64| Column::floats(calls().map(|call| call.fit.map(of)));
        [
            ("shape", Column::text(calls().map(|call| call.kind.name()))),
            ("hollow_p", Column::floats(calls().map(|call| call.hollow_p))),
            ("ring_radius", fitted(|fit| fit.radius)),
            ("wall_width", fitted(|fit| fit.wall_width)),
            ("coverage", fitted(|fit| fit.coverage)),
        ]
    }

    /// The median fitted radius of one kind, if any cluster of it has a fit.
    pub fn median_radius(&self, kind: ShapeKind) -> Option<f64> {
        let fits = self.calls.iter().filter(|call| call.kind == kind).filter_map(|call| call.fit);
        let mut radii: Vec<f64> = fits.map(|fit| fit.radius).collect();
        (!radii.is_empty()).then(|| median(&mut radii))
    }
}
