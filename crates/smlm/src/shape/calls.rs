//! What the shape test finds.

use std::fmt;

use persist_topo_kernels::median;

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
    /// How many would be called hollow at the levels used, on average and at most, if all were filled.
    pub hollow_by_chance: f64,
    /// How many of the hollow ones have a p-value above [`ShapeTest::LEVEL`](crate::ShapeTest::LEVEL).
    /// A p-value up to 0.2 counts where most clusters of that radius are hollow, and near misses among
    /// them are three times as common as chance would make them.
    pub borderline: usize,
}

impl ShapeCalls {
    /// The number of clusters of one kind.
    pub fn count(&self, kind: ShapeKind) -> usize {
        self.calls.iter().filter(|call| call.kind == kind).count()
    }

    /// The number of rings and shells.
    pub fn hollow(&self) -> usize {
        self.calls.iter().filter(|call| call.kind.is_hollow()).count()
    }

    /// The median fitted radius of one kind, if any cluster of it has a fit.
    pub fn median_radius(&self, kind: ShapeKind) -> Option<f64> {
        let fits = self.calls.iter().filter(|call| call.kind == kind).filter_map(|call| call.fit);
        let mut radii: Vec<f64> = fits.map(|fit| fit.radius).collect();
        (!radii.is_empty()).then(|| median(&mut radii))
    }
}
