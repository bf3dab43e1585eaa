//! Finding the lattice under measured coordinates.

mod checkerboard;
mod cloud;
mod survey;

use ndarray::{AsArray, Ix2};
use num_traits::ToPrimitive;
use persist_topo_core::{Error as Input, LatticeKind};

use self::cloud::Cloud;
pub(crate) use self::cloud::planar_points;
use self::survey::Survey;
use crate::frame::Frame;
use crate::site::{Geometry, Site, squared_gap};
use crate::{Error, Lattice};

/// The largest root-mean-square distance of wells from their sites, in spacings.
/// Scattered points give about 0.4, and uniform jitter of 0.27 on both axes gives 0.22.
const MAX_JITTER: f64 = 0.27;
/// The largest ratio between the stretches of two directions. A hexagonal lattice read as a square
/// one, or the reverse, needs 1.73.
const MAX_ANISOTROPY: f64 = 1.3;
/// How firmly the local estimate of the axes is held against the first few wells.
const INERTIA: f64 = 30.0;
/// A guess that fails on this many wells is not tried on more.
const EARLY_CHECK_WELLS: usize = 5000;

impl Lattice {
    /// Finds the kind, spacing, rotation and origin of the lattice under `x` and `y` coordinates,
    /// and puts each well on its nearest site.
    ///
    /// Jitter, slight shear, holes and several connected components are allowed. Whole numbers in a
    /// checkerboard, like Visium's `array_col` and `array_row`, are read as hexagonal, unless their
    /// ranges leave it open which is the column; [`fit_as`](Self::fit_as) then takes `x`.
    ///
    /// # Errors
    /// If the coordinates are not two finite columns, two wells share a site, or no two are
    /// adjacent. Scattered points are an error that suggests a size for [`Bins`](crate::Bins).
    ///
    /// ```
    /// use persist_topo::ndarray::array;
    /// use persist_topo::lattice::{Lattice, LatticeKind};
    ///
    /// let pixels = array![[0.0, 1.0], [101.0, 0.0], [50.0, 86.0], [149.0, 88.0]];
    /// let lattice = Lattice::fit(&pixels)?;
    /// assert_eq!((lattice.kind(), lattice.edges()), (LatticeKind::Hexagonal, 5));
    /// # Ok::<(), persist_topo::lattice::Error>(())
    /// ```
    pub fn fit<'a, T: ToPrimitive + 'a>(
        coordinates: impl AsArray<'a, T, Ix2>,
    ) -> Result<Self, Error> {
        fit(&planar_points(coordinates.into())?, None)
    }

    /// As [`fit`](Self::fit), for a lattice whose kind is known.
    ///
    /// # Errors
    /// As for `fit`, and if the wells lie on a lattice of the other kind.
    ///
    /// ```
    /// use persist_topo::ndarray::array;
    /// use persist_topo::lattice::{Lattice, LatticeKind};
    ///
    /// let turned = array![[0, 0], [1, 1], [2, 0], [1, -1]];
    /// assert_eq!(Lattice::fit_as(turned.view(), LatticeKind::Square)?.edges(), 4);
    /// # Ok::<(), persist_topo::lattice::Error>(())
    /// ```
    pub fn fit_as<'a, T: ToPrimitive + 'a>(
        coordinates: impl AsArray<'a, T, Ix2>,
        kind: LatticeKind,
    ) -> Result<Self, Error> {
        fit(&planar_points(coordinates.into())?, Some(kind))
    }

    /// The same lattice, with [`centres`](Self::centres), [`outline`](Self::outline) and
    /// [`spacing`](Self::spacing) in the frame of these coordinates, such as an image's pixels.
    /// Coordinates that are no regular picture of the sites leave the frame as it is.
    ///
    /// # Errors
    /// If the coordinates are not two finite columns with a row for each well.
    ///
    /// ```
    /// use persist_topo::lattice::{Lattice, LatticeKind};
    ///
    /// let sites = Lattice::rectangle(LatticeKind::Square, 3, 3, |_, _| true)?;
    /// let pixels = sites.centres() * 20.0 + 500.0;
    /// assert!((sites.located(pixels.view())?.spacing() - 20.0).abs() < 1e-9);
    /// # Ok::<(), persist_topo::lattice::Error>(())
    /// ```
    pub fn located<'a, T: ToPrimitive + 'a>(
        self,
        coordinates: impl AsArray<'a, T, Ix2>,
    ) -> Result<Self, Error> {
        let points = planar_points(coordinates.into())?;
        Input::check_shape("coordinates, one pair for each well", self.wells(), points.len())?;
        let Ok(cloud) = Cloud::new(&points) else { return Ok(self) };
        let ideal = self.wells.sites.iter().map(|site| self.kind().to_plane(site.axial()));
        let fitted = Frame::rotated(0.0, 0.0).refit(ideal.zip(cloud.points.iter().copied()), 0.0);
        let frame = if is_regular(&fitted) { cloud.restore(&fitted) } else { self.frame };
        Ok(Self { frame, ..self })
    }
}

/// The size of a bin that holds about ten of these points, which must be distinct.
pub(crate) fn bin_size(points: &[[f64; 2]]) -> Result<f64, Error> {
    if points.len() < 2 {
        return Err(Error::NoEdges { wells: points.len() });
    }
    let cloud = Cloud::new(points)?;
    Ok(cloud.length(Survey::new(&cloud.points).bin_size))
}

fn fit(points: &[[f64; 2]], wanted: Option<LatticeKind>) -> Result<Lattice, Error> {
    Input::check_limit("wells", points.len(), Lattice::LIMIT)?;
    if points.len() < 2 {
        return Err(Error::NoEdges { wells: points.len() });
    }
    if wanted != Some(LatticeKind::Square)
        && let Some(lattice) = checkerboard::read(points, wanted.is_some())
    {
        return lattice;
    }
    let cloud = Cloud::new(points)?;
    let survey = Survey::new(&cloud.points);
    let mut outwards = cloud.points.clone();
    outwards.sort_by_cached_key(|&point| squared_gap(point, survey.seed).to_bits());

    let mut failure = Error::NoLattice { kind: wanted, bin_size: cloud.length(survey.bin_size) };
    for (kind, local) in survey.guesses().filter(|guess| wanted.is_none_or(|kind| kind == guess.0))
    {
        let Some(frame) = grow(kind, local, &outwards) else { continue };
        let inverse = frame.inverse();
        let sites = (cloud.points.iter().enumerate())
            .map(|(well, &point)| Site::checked(kind.nearest(inverse.place(point)), well))
            .collect::<Result<_, _>>()?;
        match Lattice::new(kind, sites, cloud.restore(&frame)) {
            Ok(lattice) if !is_unlinked_rows(&lattice) => return Ok(lattice),
            Err(shared @ Error::SharedSite { .. }) => failure = shared,
            _ => {}
        }
    }
    Err(failure)
}

/// Extends a local estimate outwards from the seed, refitting before its error can reach half a
/// spacing. Gives nothing if the wells turn out not to be on this lattice.
fn grow(kind: LatticeKind, local: Frame, outwards: &[[f64; 2]]) -> Option<Frame> {
    let mut frame = Frame { origin: outwards[0], ..local };
    let mut pairs = Vec::with_capacity(outwards.len());
    let mut count = 4;
    loop {
        let inverse = frame.inverse();
        let on_site = |&point| (kind.to_plane(kind.nearest(inverse.place(point))), point);
        pairs.clear();
        pairs.extend(outwards.iter().take(count).map(on_site));
        frame = Frame { axes: local.axes, ..frame }.refit(pairs.iter().copied(), INERTIA);
        // The last stage runs twice, so that every well is rounded by a frame that has seen it.
        let last = count >= outwards.len() * 3 / 2;
        if (last || count >= EARLY_CHECK_WELLS) && !fits(&frame, &pairs) {
            return None;
        }
        if last {
            return Some(frame);
        }
        count = count * 3 / 2;
    }
}

fn fits(frame: &Frame, pairs: &[([f64; 2], [f64; 2])]) -> bool {
    let inverse = frame.inverse();
    let squares: f64 =
        pairs.iter().map(|&(ideal, point)| squared_gap(ideal, inverse.place(point))).sum();
    squares <= MAX_JITTER.powi(2) * pairs.len() as f64 && is_regular(frame)
}

fn is_regular(frame: &Frame) -> bool {
    let (max, min) = frame.stretches();
    max.is_finite() && max < MAX_ANISOTROPY * min
}

/// Oblong pixels fit a finer lattice on which no row touches the next.
fn is_unlinked_rows(lattice: &Lattice) -> bool {
    let sites = &lattice.wells.sites;
    let mut steps = (0..lattice.wells()).flat_map(|well| {
        let later = lattice.neighbours(well).filter(move |&other| sites[other] > sites[well]);
        later.map(move |other| (sites[other].q - sites[well].q, sites[other].r - sites[well].r))
    });
    let Some((q, r)) = steps.next() else { return false };
    let line = |site: &Site| site.q * r - site.r * q;
    let mut lines: Vec<_> = sites.iter().map(line).collect();
    steps.all(|step| step == (q, r)) && {
        lines.sort_unstable();
        lines.chunk_by(|a, b| a == b).filter(|wells| wells.len() > 1).count() > 1
    }
}
