use std::fmt;
use std::sync::{Arc, OnceLock};

use ndarray::Array2;
use persist_topo_core::{Column, Error as Input, FeatureColumn, Features, Progress, Table};
use persist_topo_lattice::{Aligned, Error as LatticeError, Lattice};

use crate::multiscale::{DepthRule, MIN_FEATURES_FOR_DEPTH, Model, Recovery, planar};
use crate::single_well::Exposure;
use crate::{Error, Method, Totals};

/// With fewer features than this, a well's total says more about those features than about its depth.
const MIN_FEATURES_TO_NORMALISE: usize = 50;
const DROPPED: u32 = u32::MAX;

/// Whether wells are scaled to equal totals. Without it, features that only follow sequencing depth
/// look spatial.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Normalise {
    /// `Total` for 50 or more features, or in the multiscale test for 8 or more; otherwise `None`.
    /// Always `None` for [`Method::Package`].
    #[default]
    Auto,
    /// Divide each well by its total. Wells whose total is 0 leave the lattice.
    Total,
    /// Take the values as they are.
    None,
}

impl fmt::Display for Normalise {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Auto => "auto",
            Self::Total => "total",
            Self::None => "none",
        })
    }
}

/// What a [`Tissue`] divides each well's values by.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Divisor {
    /// The well's sum over all features.
    Total,
    /// The number of points in the bin.
    Points,
}

/// A lattice with its wells' totals, fixed once, so that a feature scores the same alone, in a
/// block or in the whole matrix.
///
/// ```
/// use persist_topo::ndarray::array;
/// use persist_topo::lattice::Lattice;
/// use persist_topo::svg::{Method, Normalise, Section};
///
/// let lattice = Lattice::fit(array![[0, 0], [1, 0], [2, 0]].view())?;
/// let counts = array![[3, 1], [2, 2], [0, 0]];
/// let section = Section::normalised(lattice, &counts, Normalise::Total)?;
/// assert_eq!(section.tissue(Method::default()).wells(), [0, 1]);
/// # Ok::<(), persist_topo::svg::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Section {
    totals: Totals,
    normalise: Normalise,
    as_given: Tissue,
    normalised: Option<Tissue>,
    /// The number of points in each well, if the wells are bins.
    points: Option<Vec<usize>>,
    model: OnceLock<Arc<Model>>,
}

/// The wells of a [`Section`] that take part in scoring.
#[derive(Debug, Clone)]
pub struct Tissue {
    lattice: Lattice,
    wells: Vec<usize>,
    divisor: Option<Divisor>,
    /// For each input well, its index here and its divisor; empty if values are taken as they are.
    scaling: Vec<(u32, f64)>,
    /// For each connected component that is a fragment, its wells; for any other, none.
    pub(crate) fragments: Vec<Vec<usize>>,
}

impl Section {
    /// A section of this wells × features matrix, normalised automatically.
    ///
    /// # Errors
    /// If the matrix has other wells than the lattice, a value is negative or infinite, or
    /// normalising leaves no tissue.
    pub fn new(lattice: Lattice, values: &impl Features) -> Result<Self, Error> {
        Self::normalised(lattice, values, Normalise::Auto)
    }

    /// A section with the normalisation chosen.
    ///
    /// # Errors
    /// As [`new`](Self::new).
    pub fn normalised(
        lattice: Lattice,
        values: &impl Features,
        normalise: Normalise,
    ) -> Result<Self, Error> {
        Self::fitted(lattice, values, normalise, None)
    }

    /// The section of a file's data on its lattice.
    ///
    /// Where [`Normalise::Auto`] would leave sums over bins as they are, they are divided by each
    /// bin's number of points, or every feature would follow the density of the points.
    ///
    /// ```
    /// use persist_topo::lattice::Alignment;
    /// use persist_topo::svg::{Divisor, Method, Normalise, Pattern, Section, TissueSimulation};
    ///
    /// let panel = TissueSimulation::new(12, 12).plant(Pattern::Noise, 3).run()?.data;
    /// let section = Section::aligned(&Alignment::new().bin(3.0).apply(panel)?, Normalise::Auto)?;
    /// assert_eq!(section.tissue(Method::default()).divisor(), Some(Divisor::Points));
    /// # Ok::<(), persist_topo::svg::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`new`](Self::new).
    pub fn aligned(aligned: &Aligned, normalise: Normalise) -> Result<Self, Error> {
        Self::fitted(
            aligned.lattice.clone(),
            &aligned.data.matrix,
            normalise,
            aligned.points.clone(),
        )
    }

    /// A section whose matrix has been passed through [`Totals`] in blocks. These must be counts, and
    /// the multiscale test takes their totals as they are: it cannot leave out the strong patterns.
    ///
    /// # Errors
    /// If the totals are of other wells than the lattice, or normalising leaves no tissue.
    pub fn from_totals(
        lattice: Lattice,
        totals: Totals,
        normalise: Normalise,
    ) -> Result<Self, Error> {
        Self::untested(lattice, totals, normalise, None)
    }

    fn fitted(
        lattice: Lattice,
        values: &impl Features,
        normalise: Normalise,
        points: Option<Vec<usize>>,
    ) -> Result<Self, Error> {
        crate::totals::check_wells(lattice.wells(), values)?;
        let section = Self::untested(lattice, Totals::of(values)?, normalise, points)?;
        let (recovery, silent) = (Recovery::find(values, &section.totals), Progress::default());
        let (centres, totals) = (section.centres()?, &section.totals);
        let model = Model::fit(
            &centres,
            values,
            totals,
            section.depth_rule(),
            recovery,
            &[],
            &silent.start(0),
        )?;
        Ok(section.with_model(Arc::new(model)))
    }

    /// A section that makes its model, from the plain totals, only if one is asked for.
    pub(crate) fn untested(
        lattice: Lattice,
        totals: Totals,
        normalise: Normalise,
        points: Option<Vec<usize>>,
    ) -> Result<Self, Error> {
        let depths = totals.by_well();
        Input::check_shape("totals, one for each well", lattice.wells(), depths.len())?;
        let by_total = match normalise {
            Normalise::Auto => totals.features() >= MIN_FEATURES_TO_NORMALISE,
            chosen => chosen == Normalise::Total,
        };
        let normalised = match &points {
            _ if by_total => Some(Tissue::normalised(&lattice, totals.finite()?, Divisor::Total)?),
            Some(points) if normalise == Normalise::Auto => {
                let points: Vec<f64> = points.iter().map(|&count| count as f64).collect();
                Some(Tissue::normalised(&lattice, &points, Divisor::Points)?)
            }
            _ => None,
        };
        let as_given = Tissue::new(lattice, (0..depths.len()).collect(), Vec::new());
        Ok(Self { totals, normalise, as_given, normalised, points, model: OnceLock::new() })
    }

    pub(crate) fn with_model(self, model: Arc<Model>) -> Self {
        Self { model: OnceLock::from(model), ..self }
    }

    fn centres(&self) -> Result<Vec<[f64; 2]>, Input> {
        planar(&self.as_given.lattice.centres())
    }

    fn depth_rule(&self) -> DepthRule<'_> {
        DepthRule { normalise: self.normalise, points: self.points.as_deref() }
    }

    pub(crate) fn model(&self) -> Result<&Model, Error> {
        if let Some(model) = self.model.get() {
            return Ok(model);
        }
        // Made outside the lock: it runs in parallel, and a waiting thread could be needed for it.
        let model = Model::new(&self.centres()?, &self.totals, self.depth_rule(), None)?;
        Ok(self.model.get_or_init(|| Arc::new(model)))
    }

    /// The wells' totals, and counts of features and missing values.
    pub fn totals(&self) -> &Totals {
        &self.totals
    }

    /// The wells that a method scores, and whether it normalises them.
    pub fn tissue(&self, method: Method) -> &Tissue {
        let declined = method == Method::Package && self.normalise == Normalise::Auto;
        self.normalised.as_ref().filter(|_| !declined).unwrap_or(&self.as_given)
    }

    /// None unless the values are counts. The totals of a few features are no measure of depth, so
    /// all wells then count alike.
    pub(crate) fn exposure(&self) -> Option<Exposure> {
        let (totals, is_depth) =
            (self.totals.by_well(), self.totals.features() >= MIN_FEATURES_FOR_DEPTH);
        let depths = totals.iter().map(|&total| if is_depth { total } else { 1.0 });
        self.totals.whole_numbers.then(|| Exposure::new(depths.collect()))
    }

    /// The median total of the wells that hold anything.
    pub fn depth(&self) -> f64 {
        let mut depths: Vec<f64> =
            self.totals.by_well().iter().copied().filter(|&d| d > 0.0).collect();
        persist_topo_kernels::median(&mut depths)
    }
}

impl Tissue {
    fn new(lattice: Lattice, wells: Vec<usize>, scaling: Vec<(u32, f64)>) -> Self {
        let sizes = lattice.piece_sizes();
        let largest = sizes.iter().copied().max().unwrap_or(0);
        let mut fragments = vec![Vec::new(); sizes.len()];
        for (well, &component) in lattice.pieces().iter().enumerate() {
            let size = sizes[component as usize];
            if 100 * size < lattice.wells() && size < largest {
                fragments[component as usize].push(well);
            }
        }
        Self { lattice, wells, divisor: None, scaling, fragments }
    }

    fn normalised(lattice: &Lattice, depths: &[f64], divisor: Divisor) -> Result<Self, Error> {
        let wells: Vec<usize> = (0..depths.len()).filter(|&well| depths[well] > 0.0).collect();
        let mut scaling = vec![(DROPPED, 1.0); depths.len()];
        for (index, &well) in wells.iter().enumerate() {
            scaling[well] = (index as u32, depths[well]);
        }
        let lattice = match wells.len() {
            0 => return Err(Error::NoCounts),
            all if all == depths.len() => lattice.clone(),
            kept => lattice.select(&wells).map_err(|error| match error {
                LatticeError::NoEdges { .. } => Error::EmptyWells { empty: depths.len() - kept },
                other => other.into(),
            })?,
        };
        Ok(Self { divisor: Some(divisor), ..Self::new(lattice, wells, scaling) })
    }

    /// These wells and divisors as a model, to smooth `values` on.
    pub(crate) fn model(&self, values: &impl Features) -> Result<Model, Error> {
        self.check_rows(values)?;
        let (mut points, mut depths) = (vec![[0.0; 2]; values.wells()], vec![0.0; values.wells()]);
        for (&row, centre) in self.wells.iter().zip(planar(&self.lattice.centres())?) {
            (points[row], depths[row]) =
                (centre, self.scaling.get(row).map_or(1.0, |scaled| scaled.1));
        }
        Ok(Model::with_depths(&points, &Totals::of(values)?, depths, self.divisor))
    }

    /// The lattice of these wells.
    pub fn lattice(&self) -> &Lattice {
        &self.lattice
    }

    /// The input row of each of the lattice's wells.
    pub fn wells(&self) -> &[usize] {
        &self.wells
    }

    /// What each well's values are divided by, if anything.
    pub fn divisor(&self) -> Option<Divisor> {
        self.divisor
    }

    pub(crate) fn check_rows(&self, values: &impl Features) -> Result<(), Input> {
        crate::totals::check_wells(self.scaling.len().max(self.wells.len()), values)
    }

    /// A row for each well: `well` (its name among the input's `names`), and its site's `x` and `y`.
    ///
    /// # Errors
    /// If there is not one name for each input well.
    pub fn to_table(&self, names: &[String]) -> Result<Table, Error> {
        Input::check_shape("well names", self.scaling.len().max(self.wells.len()), names.len())?;
        Ok(wells_table(names, &self.wells, &self.lattice.centres())?)
    }

    /// Turns a feature's input values into those that are scored, on this tissue's wells.
    pub(crate) fn normalise(&self, column: &mut FeatureColumn) {
        if self.divisor.is_none() {
            return;
        }
        let mut kept = 0;
        for at in 0..column.wells.len() {
            let (well, total) = self.scaling[column.wells[at] as usize];
            let value = column.values[at] / total;
            (column.wells[kept], column.values[kept]) = (well, value);
            kept += usize::from(well != DROPPED && value > 0.0);
        }
        column.wells.truncate(kept);
        column.values.truncate(kept);
    }

    /// One feature's scored value in each of this tissue's wells.
    ///
    /// # Errors
    /// If `values` has other wells, `feature` is out of range, or a value is negative or infinite.
    pub fn values(&self, values: &impl Features, feature: usize) -> Result<Vec<f64>, Error> {
        self.check_rows(values)?;
        Input::check_index("feature", feature, values.features())?;
        let mut column = FeatureColumn::default();
        values.read_feature(feature, &mut column);
        crate::totals::drop_missing(&mut column, feature)?;
        self.normalise(&mut column);
        let mut dense = vec![0.0; self.wells.len()];
        column.iter().for_each(|(well, value)| dense[well] = value);
        Ok(dense)
    }
}

/// `well`, `x` and `y` for these input rows, which lie at these `centres`.
pub(crate) fn wells_table(
    names: &[String],
    rows: &[usize],
    centres: &Array2<f64>,
) -> Result<Table, Input> {
    Table::default()
        .with("well", Column::text(rows.iter().map(|&row| &names[row])))?
        .with("x", Column::Float(centres.column(0).to_vec()))?
        .with("y", Column::Float(centres.column(1).to_vec()))
}
