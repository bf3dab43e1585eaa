use std::fmt;

use persist_topo_core::{Error as Input, LatticeKind, Progress, SpatialData};

use crate::bins::explain;
use crate::placement::{Repeats, distinct_fit};
use crate::site::Site;
use crate::{Bins, Error, Lattice};

/// The smallest bin on a lattice: one spacing, less the error of fitting it.
const MIN_BIN_SPACINGS: f64 = 0.99;

/// How a file's wells get their lattice. By default it takes the file's own sites, or else fits.
///
/// ```
/// use persist_topo::ndarray::array;
/// use persist_topo::topo_core::{SparseMatrix, SpatialData};
/// use persist_topo::lattice::Alignment;
///
/// let beads = SpatialData {
///     coordinates: array![[0.0, 0.0], [3.0, 1.0], [14.0, 2.0]],
///     sites: None,
///     well_names: vec!["a".into(), "b".into(), "c".into()],
///     feature_names: vec!["MBP".into()],
///     feature_ids: vec!["MBP".into()],
///     matrix: SparseMatrix::from_entries(3, 1, (0..3).map(|bead| (bead, 0, 1.0)))?,
/// };
/// let aligned = Alignment::new().bin(10.0).apply(beads)?;
/// assert_eq!(aligned.data.matrix.feature(0).1, [2.0, 1.0]);
/// # Ok::<(), persist_topo::lattice::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default)]
pub struct Alignment {
    kind: Option<LatticeKind>,
    bin: Option<f64>,
}

/// A section on its lattice.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Aligned {
    /// The lattice, with a well for each of `data`'s.
    pub lattice: Lattice,
    /// The section; after binning, its wells are the bins.
    pub data: SpatialData,
    /// How the lattice was found.
    pub source: LatticeSource,
    /// After binning, the number of points in each bin.
    pub points: Option<Vec<usize>>,
}

/// How a lattice was found.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum LatticeSource {
    /// The file gave the sites.
    Sites,
    /// It was fitted to the coordinates.
    Fitted,
    /// This many points were binned.
    Binned(usize),
    /// Blocks of this many sites a side were pooled.
    Coarsened(usize),
}

impl fmt::Display for LatticeSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sites => write!(f, "the file's own sites"),
            Self::Fitted => write!(f, "fitted to the coordinates"),
            Self::Binned(points) => write!(f, "binned from {points} points"),
            Self::Coarsened(side) => write!(f, "blocks of {side} x {side} sites"),
        }
    }
}

impl Alignment {
    /// The automatic choice.
    pub fn new() -> Self {
        Self::default()
    }

    /// Asks for this kind of lattice or bin.
    #[must_use]
    pub fn kind(self, kind: LatticeKind) -> Self {
        Self { kind: Some(kind), ..self }
    }

    /// Sums the wells into bins whose centres are `size` apart, in the unit of the coordinates.
    ///
    /// Bins are hexagons by default. A square lattice is instead pooled into whole blocks of sites,
    /// of the nearest size, since bins that cut across it would hold uneven numbers of them.
    #[must_use]
    pub fn bin(self, size: f64) -> Self {
        Self { bin: Some(size), ..self }
    }

    /// Checks the parameters, as [`apply`](Self::apply) does.
    ///
    /// # Errors
    /// If the bin size is not finite and above 0.
    pub fn check(self) -> Result<Self, Error> {
        self.bin.map_or(Ok(()), |size| Input::check_positive("the bin size", size))?;
        Ok(self)
    }

    /// Puts a section on its lattice.
    ///
    /// # Errors
    /// Those of [`Lattice::from_sites`] or [`Lattice::fit`]. With bins, those of [`Bins::new`] and
    /// [`Bins::sum`], and if the bins are smaller than the wells' spacing.
    pub fn apply(&self, data: SpatialData) -> Result<Aligned, Error> {
        self.apply_with_progress(data, Progress::default())
    }

    /// As [`apply`](Self::apply), with a callback that follows the summing of features into bins.
    ///
    /// # Errors
    /// Those of `apply`, and if the call is cancelled.
    pub fn apply_with_progress(
        &self,
        data: SpatialData,
        progress: Progress,
    ) -> Result<Aligned, Error> {
        self.check()?;
        let Some(size) = self.bin else {
            let (lattice, source) = self.lattice_of(&data)?;
            return Ok(Aligned { lattice, data, source, points: None });
        };
        let fine = self.lattice_under_bins(&data)?;
        if let Some(fine) = &fine {
            let allowed = "at least the spacing of the wells, in the unit of their coordinates";
            Input::check("the bin size", size, size >= MIN_BIN_SPACINGS * fine.spacing(), allowed)?;
        }
        let blocks = |fine: &Lattice| {
            fine.kind() == LatticeKind::Square && self.kind != Some(LatticeKind::Hexagonal)
        };
        let (bins, source) = match fine.filter(blocks) {
            Some(fine) => {
                let side = (size / fine.spacing()).round() as usize;
                let bins = Bins::coarsen(&fine, side.min(Site::LIMIT as usize));
                (bins.map_err(|error| explain(error, size))?, LatticeSource::Coarsened(side))
            }
            None => {
                let kind = self.kind.unwrap_or(LatticeKind::Hexagonal);
                let points = data.coordinates.nrows();
                (Bins::new(data.coordinates.view(), kind, size)?, LatticeSource::Binned(points))
            }
        };
        let points = Some(bins.sizes());
        let lattice = bins.lattice().clone();
        let data = SpatialData {
            coordinates: lattice.centres(),
            sites: None,
            well_names: (1..=lattice.wells()).map(|bin| format!("bin_{bin}")).collect(),
            matrix: bins.progress(progress).sum(&data.matrix)?,
            ..data
        };
        Ok(Aligned { lattice, data, source, points })
    }

    /// The lattice that the points lie on, if any. Points may repeat, but a lattice that is filled
    /// twice holds several samples, which bins would silently add up.
    fn lattice_under_bins(&self, data: &SpatialData) -> Result<Option<Lattice>, Error> {
        match Self::new().lattice_of(data) {
            Ok((lattice, _)) => Ok(Some(lattice)),
            Err(shared @ Error::SharedSite { .. }) if distinct_fit(data)? == Repeats::Samples => {
                Err(shared)
            }
            Err(ambiguous @ Error::Checkerboard) if self.kind.is_none() => Err(ambiguous),
            Err(_) => Ok(None),
        }
    }

    pub(crate) fn lattice_of(&self, data: &SpatialData) -> Result<(Lattice, LatticeSource), Error> {
        let coordinates = data.coordinates.view();
        let sites =
            data.sites.as_ref().filter(|sites| self.kind.is_none_or(|kind| kind == sites.kind));
        Ok(match (sites, self.kind) {
            (Some(sites), _) => {
                (Lattice::from_sites(sites)?.located(coordinates)?, LatticeSource::Sites)
            }
            (None, Some(kind)) => (Lattice::fit_as(coordinates, kind)?, LatticeSource::Fitted),
            (None, None) => (Lattice::fit(coordinates)?, LatticeSource::Fitted),
        })
    }
}

impl Alignment {
    /// The lattice that a section's wells lie on, if any, and how it was found. Cells and beads lie
    /// on none, and nor do wells of which a few repeat. The bin size plays no part.
    ///
    /// # Errors
    /// If the coordinates are not finite, they do not fit the kind of lattice that was asked for or
    /// the sites that the file gives, or several samples lie on one lattice.
    pub fn find(&self, data: &SpatialData) -> Result<Option<(Lattice, LatticeSource)>, Error> {
        match self.lattice_of(data) {
            Ok(found) => Ok(Some(found)),
            Err(Error::NoLattice { kind: None, .. }) => Ok(None),
            Err(shared @ Error::SharedSite { .. }) => match distinct_fit(data)? {
                Repeats::Harmless => Ok(None),
                Repeats::Near | Repeats::Samples => Err(shared),
            },
            Err(error) => Err(error),
        }
    }
}
