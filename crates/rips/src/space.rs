//! The kinds of input, and their checks.

use std::borrow::Cow;
use std::fmt;

use ndarray::{Array2, ArrayView2, CowArray, Ix2};
use num_traits::ToPrimitive;
use persist_topo_core::{Error as CoreError, RipsInput};
use petgraph::visit::{EdgeRef, IntoEdgeReferences, NodeCompactIndexable};

use crate::Error;
use crate::edge::{Edge, pair_count};
use crate::filtration::list_rows;
use crate::job::{Job, LISTING};

/// Matrices made in single precision are symmetric to about this share of their entries.
const ROUNDING: f64 = 1e-6;

/// A finite set of points with distances, to take Rips homology of.
///
/// Coordinates of any numeric type and a [`RipsInput`] convert by themselves; the constructors cover the rest.
/// Distances need not obey the triangle inequality. An infinite one means that the pair is never
/// joined, and 0 is an edge like any other. The input is checked when it is used.
///
/// ```
/// use persist_topo::topo_core::Bar;
/// use persist_topo::rips::{Rips, Space};
///
/// // Four points in a ring: neighbours are 1 apart, and opposite points 2.
/// let listed = Space::condensed(4, &[1.0, 2.0, 1.0, 1.0, 2.0, 1.0]);
/// let computed = Space::metric(4, |a, b| if (a + b) % 2 == 1 { 1.0 } else { 2.0 });
/// let barcode = Rips::new(1).compute(listed)?;
/// assert!(barcode.in_dim(1).eq(&[Bar::finite(1, 1.0, 2.0)]));
/// assert_eq!(Rips::new(1).compute(computed)?, barcode);
/// # Ok::<(), persist_topo::rips::Error>(())
/// ```
pub struct Space<'a>(pub(crate) Source<'a>);

pub(crate) enum Source<'a> {
    Points(CowArray<'a, f64, Ix2>),
    Distances(usize, Distances<'a>),
}

pub(crate) enum Distances<'a> {
    Matrix(ArrayView2<'a, f64>),
    Condensed(&'a [f64]),
    Metric(Box<dyn Fn(usize, usize) -> f64 + 'a>),
    Listed { edges: Cow<'a, [(usize, usize, f64)]>, multigraph: bool },
}

impl<'a> Space<'a> {
    /// One row for each point, in any number of dimensions, with Euclidean distances.
    /// Unlike a conversion, this borrows the coordinates.
    ///
    /// ```
    /// use persist_topo::ndarray::array;
    /// use persist_topo::rips::{Rips, Space};
    ///
    /// let borrowed = Rips::new(0).compute(Space::points(array![[0.0, 0.0], [3.0, 4.0]].view()))?;
    /// assert_eq!(borrowed, Rips::new(0).compute(&array![[0u16, 0], [3, 4]])?);
    /// # Ok::<(), persist_topo::rips::Error>(())
    /// ```
    pub fn points(points: ArrayView2<'a, f64>) -> Self {
        Self(Source::Points(points.into()))
    }

    /// A square matrix of distances, of which the upper triangle is used.
    ///
    /// It must be symmetric with a zero diagonal, to one part in a million.
    ///
    /// ```
    /// use persist_topo::ndarray::array;
    /// use persist_topo::rips::{Rips, Space};
    ///
    /// let distances = array![[0.0, 1.0, 5.0], [1.0, 0.0, 2.0], [5.0, 2.0, 0.0]];
    /// let barcode = Rips::new(0).compute(Space::matrix(distances.view()))?;
    /// assert!(barcode.in_dim(0).map(|bar| bar.death()).eq([Some(1.0), Some(2.0), None]));
    /// # Ok::<(), persist_topo::rips::Error>(())
    /// ```
    pub fn matrix(distances: ArrayView2<'a, f64>) -> Self {
        Self(Source::Distances(distances.nrows(), Distances::Matrix(distances)))
    }

    /// All distances in SciPy's condensed order: (0, 1), (0, 2), ..., (1, 2), ...
    pub fn condensed(points: usize, distances: &'a [f64]) -> Self {
        Self(Source::Distances(points, Distances::Condensed(distances)))
    }

    /// The caller's distance, called once for each pair `a < b` of `0..points`.
    pub fn metric(points: usize, distance: impl Fn(usize, usize) -> f64 + 'a) -> Self {
        Self(Source::Distances(points, Distances::Metric(Box::new(distance))))
    }

    /// Some distances, as `(a, b, distance)`. Pairs that are not listed are never joined.
    ///
    /// A pair may be listed again, in either direction, with the same distance.
    ///
    /// ```
    /// use persist_topo::topo_core::Bar;
    /// use persist_topo::rips::{Rips, Space};
    ///
    /// let ring_and_chord = [(0, 1, 1.0), (1, 2, 1.0), (2, 3, 1.0), (3, 0, 2.0), (0, 2, 7.0)];
    /// let barcode = Rips::new(1).compute(Space::sparse(4, &ring_and_chord))?;
    /// assert!(barcode.in_dim(1).eq(&[Bar::finite(1, 2.0, 7.0)]));
    /// # Ok::<(), persist_topo::rips::Error>(())
    /// ```
    pub fn sparse(points: usize, edges: &'a [(usize, usize, f64)]) -> Self {
        Self(Source::Distances(
            points,
            Distances::Listed { edges: edges.into(), multigraph: false },
        ))
    }

    /// A petgraph whose edge weights are distances. Points are its node indices.
    ///
    /// Directions and loops are ignored, and the shortest of parallel edges counts.
    ///
    /// ```
    /// use persist_topo::rips::{Rips, Space};
    /// use persist_topo::petgraph::graph::UnGraph;
    ///
    /// let ring = UnGraph::<(), f32>::from_edges([(0, 1, 1.), (1, 2, 1.), (2, 3, 1.), (3, 0, 2.)]);
    /// let barcode = Rips::new(1).compute(Space::graph(&ring))?;
    /// assert!(barcode.in_dim(1).map(|bar| (bar.birth, bar.death())).eq([(2.0, None)]));
    /// # Ok::<(), persist_topo::rips::Error>(())
    /// ```
    pub fn graph<G>(graph: G) -> Self
    where
        G: IntoEdgeReferences + NodeCompactIndexable,
        G::EdgeWeight: Copy + Into<f64>,
    {
        let index = |node| graph.to_index(node);
        let edges = (graph.edge_references())
            .map(|edge| (index(edge.source()), index(edge.target()), (*edge.weight()).into()))
            .collect();
        Self(Source::Distances(graph.node_count(), Distances::Listed { edges, multigraph: true }))
    }

    pub(crate) fn len(&self) -> usize {
        match &self.0 {
            Source::Points(points) => points.nrows(),
            Source::Distances(points, _) => *points,
        }
    }
}

impl<T: ToPrimitive> From<ArrayView2<'_, T>> for Space<'_> {
    fn from(points: ArrayView2<'_, T>) -> Self {
        Self(Source::Points(points.map(|value| value.to_f64().unwrap_or(f64::NAN)).into()))
    }
}

impl<T: ToPrimitive> From<&Array2<T>> for Space<'_> {
    fn from(points: &Array2<T>) -> Self {
        points.view().into()
    }
}

impl<'a> From<&'a RipsInput> for Space<'a> {
    fn from(input: &'a RipsInput) -> Self {
        match input {
            RipsInput::Points(points) => Self::points(points.view()),
            RipsInput::Condensed { points, distances } => Self::condensed(*points, distances),
            RipsInput::Sparse { points, edges } => Self::sparse(*points, edges),
        }
    }
}

impl fmt::Debug for Space<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Space").field("points", &self.len()).finish_non_exhaustive()
    }
}

impl Distances<'_> {
    /// The edges that can matter, unsorted.
    pub(crate) fn edges(&self, job: &Job) -> Result<Vec<Edge>, Error> {
        if let Self::Listed { edges, multigraph } = self {
            return distinct_edges(edges, *multigraph, job);
        }
        self.check_shape(job.points)?;
        list_rows(job, |a, row| self.fill(a, job.points, row))
    }

    /// At least as many as [`edges`](Self::edges) holds at any time.
    pub(crate) fn count_edges(&self, job: &Job) -> Result<usize, Error> {
        match self {
            Self::Listed { edges, .. } => Ok(edges.len()),
            _ if job.cap < f64::MAX => self.count_within_cap(job),
            _ => Ok(self.check_shape(job.points).map(|()| pair_count(job.points))?),
        }
    }

    /// Checks every distance of a space that has rows.
    pub(crate) fn count_within_cap(&self, job: &Job) -> Result<usize, Error> {
        self.check_shape(job.points)?;
        job.check_link(job.points, 0, 0)?;
        let mut row = vec![0.0; job.points];
        (0..job.points).try_fold(0, |count, a| {
            job.report(LISTING, a, job.points)?;
            self.fill(a, job.points, &mut row[a + 1..])?;
            Ok(count + row[a + 1..].iter().filter(|&&length| length <= job.cap).count())
        })
    }

    fn check_shape(&self, points: usize) -> Result<(), CoreError> {
        match self {
            Self::Matrix(matrix) => {
                CoreError::check_shape("columns of the distance matrix", points, matrix.ncols())
            }
            Self::Condensed(all) => {
                CoreError::check_shape("condensed distances", pair_count(points), all.len())
            }
            Self::Metric(_) | Self::Listed { .. } => Ok(()),
        }
    }

    /// Writes the checked distances from `a` to each later point.
    fn fill(&self, a: usize, points: usize, row: &mut [f64]) -> Result<(), Error> {
        let later = (a + 1..).zip(row.iter_mut());
        match self {
            Self::Matrix(matrix) => later.for_each(|(b, length)| *length = matrix[[a, b]]),
            Self::Metric(distance) => later.for_each(|(b, length)| *length = distance(a, b)),
            Self::Condensed(all) => {
                row.copy_from_slice(&all[all.len() - pair_count(points - a)..][..row.len()]);
            }
            Self::Listed { .. } => unreachable!("listed edges have no rows"),
        }
        for (b, length) in (a + 1..).zip(row.iter_mut()) {
            *length = checked(a, b, *length)?;
        }
        let Self::Matrix(matrix) = self else { return Ok(()) };
        let value = matrix[[a, a]];
        let is_rounding = |other: &f64| other.is_finite() && value.abs() <= ROUNDING * other;
        if value != 0.0 && !matrix.row(a).iter().any(is_rounding) {
            return Err(Error::Diagonal { point: a, value });
        }
        (a + 1..).zip(row).try_for_each(|(b, first)| agree(a, b, *first, matrix[[b, a]]))
    }
}

fn checked(a: usize, b: usize, value: f64) -> Result<f64, Error> {
    // Adding 0 turns -0 into 0.
    if value >= 0.0 { Ok(value + 0.0) } else { Err(Error::Distance { a, b, value }) }
}

fn agree(a: usize, b: usize, first: f64, second: f64) -> Result<(), Error> {
    if first == second || (first - second).abs() <= ROUNDING * first.min(second) {
        return Ok(());
    }
    Err(Error::Asymmetric { a, b, first, second })
}

fn distinct_edges(
    listed: &[(usize, usize, f64)],
    multigraph: bool,
    job: &Job,
) -> Result<Vec<Edge>, Error> {
    job.check_link(job.points, listed.len(), 0)?;
    let mut edges = Vec::with_capacity(listed.len());
    for &(a, b, value) in listed {
        CoreError::check_index("point", a.max(b), job.points)?;
        let length = checked(a, b, value)?;
        if a != b {
            edges.push(Edge { length, ends: [a.min(b) as u32, a.max(b) as u32] });
        } else if length != 0.0 && !multigraph {
            return Err(Error::Diagonal { point: a, value });
        }
    }
    edges.sort_unstable_by_key(|edge| (edge.ends, edge.length.to_bits()));
    for pair in edges.windows(2).filter(|pair| !multigraph && pair[0].ends == pair[1].ends) {
        let [a, b] = pair[0].ends;
        agree(a as usize, b as usize, pair[0].length, pair[1].length)?;
    }
    edges.dedup_by_key(|edge| edge.ends);
    edges.retain(|edge| edge.length <= job.cap);
    Ok(edges)
}
