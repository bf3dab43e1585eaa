use ndarray::{AsArray, Ix2};
use num_traits::ToPrimitive;
use persist_topo_core::{
    Error as Input, FeatureColumn, Features, LatticeKind, Progress, SparseMatrix,
};
use rayon::prelude::*;

use crate::fit::planar_points;
use crate::frame::Frame;
use crate::site::{Geometry, Site};
use crate::{Error, Lattice};

/// Features summed between two writes to the result, which bounds the memory held twice.
const BLOCK: usize = 512;
/// Just short of half a bin, so that rounding cannot move gridded points across a border.
const INSET: f64 = 0.5 - 1e-7;

/// Points or wells pooled into hexagons or squares. Only bins that hold something exist.
///
/// ```
/// use persist_topo::ndarray::array;
/// use persist_topo::lattice::{Bins, LatticeKind};
///
/// let beads = array![[1.0, 1.0], [4.0, 7.0], [15.0, 2.0]];
/// let bins = Bins::new(beads.view(), LatticeKind::Square, 10.0)?;
/// let counts = bins.sum(&array![[1], [2], [5]])?;
/// assert_eq!(counts.feature(0).1, [3.0, 5.0]);
/// assert_eq!(bins.lattice().edges(), 1);
/// # Ok::<(), persist_topo::lattice::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Bins {
    lattice: Lattice,
    bin_of: Vec<u32>,
    progress: Progress,
}

impl Bins {
    /// Bins points by their `x` and `y`. `size` is the distance between adjacent bins' centres.
    ///
    /// # Errors
    /// If the coordinates are not two finite columns, or the size is not above 0, gives a single
    /// bin, or leaves most bins touching no other.
    pub fn new<'a, T: ToPrimitive + 'a>(
        coordinates: impl AsArray<'a, T, Ix2>,
        kind: LatticeKind,
        size: f64,
    ) -> Result<Self, Error> {
        Input::check_positive("the bin size", size)?;
        let points = planar_points(coordinates.into())?;
        let corner =
            [0, 1].map(|axis| points.iter().map(|p| p[axis]).fold(f64::INFINITY, f64::min));
        let site = |(point, p): (usize, &[f64; 2])| {
            Site::checked(kind.nearest([0, 1].map(|i| (p[i] - corner[i]) / size - INSET)), point)
        };
        let sites = points.iter().enumerate().map(site).collect::<Result<_, _>>()?;
        let frame = Frame::rotated(size, 0.0).then(1.0, corner.map(|v| v + INSET * size));
        let isolated =
            |lattice: &Lattice| lattice.piece_sizes().iter().filter(|&&bins| bins == 1).count();
        let bins = Self::of_sites(kind, sites, frame).map_err(|error| explain(error, size))?;
        if 2 * isolated(&bins.lattice) > bins.lattice.wells() {
            return Err(Error::SmallBins { size });
        }
        Ok(bins)
    }

    /// Pools blocks of `factor` × `factor` sites, which gives a lattice of the same kind.
    ///
    /// # Errors
    /// If the factor is 0, or no two blocks are adjacent.
    ///
    /// ```
    /// use persist_topo::lattice::{Bins, Lattice, LatticeKind};
    ///
    /// let fine = Lattice::rectangle(LatticeKind::Square, 5, 2, |_, _| true)?;
    /// assert_eq!(Bins::coarsen(&fine, 2)?.sizes(), [4, 4, 2]);
    /// # Ok::<(), persist_topo::lattice::Error>(())
    /// ```
    pub fn coarsen(lattice: &Lattice, factor: usize) -> Result<Self, Error> {
        let allowed = (1..=Site::LIMIT as usize).contains(&factor);
        Input::check("the coarsening factor", factor as f64, allowed, "from 1 to 250 million")?;
        let (kind, fine, step) = (lattice.kind(), &lattice.wells.sites, factor as i32);
        let first = fine.iter().fold(fine[0], |a, b| Site { r: a.r.min(b.r), q: a.q.min(b.q) });
        let block =
            |site: &Site| Site { r: (site.r - first.r) / step, q: (site.q - first.q) / step };
        let middle = first.axial().map(|v| v + (factor - 1) as f64 / 2.0);
        let origin = lattice.frame.place(kind.to_plane(middle));
        let frame = Frame { origin, ..lattice.frame.then(factor as f64, [0.0; 2]) };
        Self::of_sites(kind, fine.iter().map(block).collect(), frame)
    }

    fn of_sites(kind: LatticeKind, sites: Vec<Site>, frame: Frame) -> Result<Self, Error> {
        let mut occupied = sites.clone();
        occupied.par_sort_unstable();
        occupied.dedup();
        let bin = |site| occupied.partition_point(|other| other < site) as u32;
        let bin_of = sites.par_iter().map(bin).collect();
        Ok(Self {
            lattice: Lattice::new(kind, occupied, frame)?,
            bin_of,
            progress: Progress::default(),
        })
    }

    /// Follows [`sum`](Self::sum), in features, and lets it be cancelled.
    #[must_use]
    pub fn progress(self, progress: Progress) -> Self {
        Self { progress, ..self }
    }

    /// The lattice whose wells are the bins.
    pub fn lattice(&self) -> &Lattice {
        &self.lattice
    }

    /// The bin of each point.
    pub fn bin_of(&self) -> &[u32] {
        &self.bin_of
    }

    /// The number of points in each bin.
    pub fn sizes(&self) -> Vec<usize> {
        let mut sizes = vec![0; self.lattice.wells()];
        self.bin_of.iter().for_each(|&bin| sizes[bin as usize] += 1);
        sizes
    }

    /// Adds up each feature within each bin. A missing value counts as 0, and a negative one is an
    /// error, since a sum would hide it.
    ///
    /// # Errors
    /// If there is not one row for each point, a value is negative or infinite, or the call is
    /// cancelled.
    pub fn sum(&self, values: &impl Features) -> Result<SparseMatrix, Error> {
        Input::check_shape(
            "rows of values, one for each point",
            self.bin_of.len(),
            values.wells(),
        )?;
        let (mut starts, mut bins, mut sums) = (vec![0], Vec::new(), Vec::new());
        let tracker = self.progress.start(values.features());
        for start in (0..values.features()).step_by(BLOCK) {
            let block: Vec<_> = (start..values.features().min(start + BLOCK))
                .into_par_iter()
                .map_init(
                    || (FeatureColumn::default(), vec![0.0; self.lattice.wells()]),
                    |(column, totals), feature| {
                        values.read_feature(feature, column);
                        self.sum_feature(column, totals)
                    },
                )
                .collect();
            tracker.advance(block.len()).map_err(Input::from)?;
            for summed in block {
                let FeatureColumn { wells, values } = summed?;
                bins.extend(wells);
                sums.extend(values);
                starts.push(sums.len());
            }
        }
        Ok(SparseMatrix::from_compressed(self.lattice.wells(), starts, bins, sums)?)
    }

    /// `totals` is all 0 before and after.
    fn sum_feature(
        &self,
        column: &FeatureColumn,
        totals: &mut [f64],
    ) -> Result<FeatureColumn, Error> {
        if let Some((well, value)) = column.iter().find(|&(_, v)| v < 0.0 || v.is_infinite()) {
            return Err(Error::Value { well, value });
        }
        let mut touched = Vec::new();
        for (point, value) in column.iter().filter(|&(_, value)| value > 0.0) {
            let bin = self.bin_of[point];
            if totals[bin as usize] == 0.0 {
                touched.push(bin);
            }
            totals[bin as usize] += value;
        }
        touched.sort_unstable();
        let values = touched.iter().map(|&bin| std::mem::take(&mut totals[bin as usize])).collect();
        Ok(FeatureColumn { wells: touched, values })
    }
}

/// Blames the bins' size for a lattice that has no edges.
pub(crate) fn explain(error: Error, size: f64) -> Error {
    match error {
        Error::NoEdges { wells: 2.. } => Error::SmallBins { size },
        Error::NoEdges { wells: 1 } => {
            let allowed = "small enough to give several bins, in the unit of the coordinates";
            Input::Parameter { name: "the bin size", value: size, allowed }.into()
        }
        other => other,
    }
}
