//! What can be computed on a neighbour graph.

use std::fmt;

use ndarray::{ArrayView2, AsArray, Ix2};
use num_traits::ToPrimitive;
use persist_topo_core::{Cancelled, Error as Input, Progress};
use persist_topo_kernels::UnionFind;

use crate::basins::{Ascent, Basins, climb, meetings, merge};
use crate::order::Heights;
use crate::parallel::{scatter, scatter_reals, tabulate};
use crate::points::Points;
use crate::search::Search;
use crate::stage::Stage;
use crate::{Density, Error, Graph, Labels, Modes, NONE};

/// Points prepared for questions about their neighbours. Every answer is in input order.
///
/// DBSCAN, for one, is three lines:
///
/// ```
/// use persist_topo::ndarray::array;
/// use persist_topo::tomato::{Density, Graph, NeighbourGraph};
///
/// let points = array![[0.0, 0.0], [1.0, 0.0], [2.0, 0.0], [9.0, 0.0]];
/// let graph = NeighbourGraph::new(points.view(), &Graph::Radius(1.0))?;
/// let counts = graph.density(&Density::Count { radius: 1.0 })?;
/// let labels = graph.components_with_border(&counts.iter().map(|&n| n >= 3.0).collect::<Vec<_>>())?;
/// assert_eq!(labels.numbers().collect::<Vec<_>>(), [1, 1, 1, 0]);
/// # Ok::<(), persist_topo::tomato::Error>(())
/// ```
pub struct NeighbourGraph<'a> {
    points: Points<'a>,
    /// The graph that was asked for, unless it is a list of edges.
    kind: Option<Graph>,
    search: Search,
    progress: Progress,
}

impl fmt::Debug for NeighbourGraph<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("NeighbourGraph");
        fields.field("points", &self.points.len()).field("kind", &self.kind).finish_non_exhaustive()
    }
}

impl<'a> NeighbourGraph<'a> {
    /// Prepares the search. Each row of `points` is a point, of any numeric type.
    ///
    /// # Errors
    /// If a coordinate is not finite, if the graph's parameter is out of range or does not suit the
    /// points, or if the graph is past a size limit or the memory.
    pub fn new<T: ToPrimitive + Sync + 'static>(
        points: impl AsArray<'a, T, Ix2>,
        graph: &Graph,
    ) -> Result<Self, Error> {
        Self::with_progress(points, graph, Progress::default())
    }

    /// As [`new`](Self::new), with a callback that can cancel this call and each later one on the
    /// graph. Every call reports its own progress, in thousandths.
    ///
    /// # Errors
    /// As [`new`](Self::new), or if the callback asks to stop.
    pub fn with_progress<T: ToPrimitive + Sync + 'static>(
        points: impl AsArray<'a, T, Ix2>,
        graph: &Graph,
        progress: Progress,
    ) -> Result<Self, Error> {
        graph.check()?;
        let prepared = Stage::track(&progress, |stage| Self::prepare(points.into(), graph, stage))?;
        Ok(Self { progress, ..prepared })
    }

    /// The graph must have been checked.
    pub(crate) fn prepare<T: ToPrimitive + Sync + 'static>(
        points: ArrayView2<'a, T>,
        graph: &Graph,
        stage: Stage,
    ) -> Result<Self, Error> {
        let points = Points::new(points)?;
        let kind = (!matches!(graph, Graph::Edges(_))).then(|| graph.clone());
        let search = Search::new(&points, graph, stage)?;
        Ok(Self { points, kind, search, progress: Progress::default() })
    }

    /// The density at each point. It reuses this graph's search if it has the same parameter.
    ///
    /// # Errors
    /// If the density's parameters are out of range or do not suit the points, if its search is past
    /// a size limit or the memory, or if the callback asks to stop.
    pub fn density(&self, density: &Density) -> Result<Vec<f64>, Error> {
        density.check()?;
        Stage::track(&self.progress, |stage| {
            let heights = self.heights(density, stage)?;
            Ok(scatter_reals(self.search.rows(), |slot| heights.at(slot)))
        })
    }

    fn heights(&self, density: &Density, stage: Stage) -> Result<Heights, Error> {
        match (density.search(), density) {
            (Some(graph), _) if self.kind.as_ref() == Some(&graph) => {
                self.search.density(&self.points, density, stage)
            }
            (Some(graph), _) => {
                let [searching, summing] = stage.split();
                Error::check_memory(self.points.len(), self.points.bytes())?;
                let other = Search::new(&self.points, &graph, searching)?;
                let heights = other.density(&self.points, density, summing)?;
                let by_row = scatter_reals(&other.into_rows(), |slot| heights.at(slot));
                Ok(Heights::Reals(self.by_slot(&by_row)))
            }
            (None, Density::Given(values)) => {
                Input::check_shape("density values", self.points.len(), values.len())?;
                Ok(Heights::Reals(self.by_slot(values)))
            }
            (None, _) => unreachable!("only a given density needs no search"),
        }
    }

    fn by_slot<T: Copy + Send + Sync>(&self, by_row: &[T]) -> Vec<T> {
        let rows = self.search.rows();
        tabulate(rows.len(), |slot| by_row[rows[slot] as usize])
    }

    /// The modes of a checked density on this graph.
    pub(crate) fn modes(self, density: &Density, stages: [Stage; 3]) -> Result<Modes, Error> {
        let [estimating, climbing, meeting] = stages;
        let heights = self.heights(density, estimating)?;
        let order = self.search.order(&self.points, &heights);
        let ranking = heights.into_ranking(order);
        let (peak, meetings) = self.search.with_links(&self.points, |links| {
            let peak = climb(links, &ranking.rank, Ascent::Steepest, &climbing)?;
            meetings(links, &ranking.rank, &peak, &meeting).map(|meetings| (peak, meetings))
        })?;
        // The results take the room of the search, which is most of the memory in use.
        let rows = self.search.into_rows();
        drop(self.points);
        let basins = Basins::new(peak, &ranking.rank);
        let births = tabulate(basins.peaks.len(), |b| ranking.density(basins.peaks[b] as usize));
        let meetings = merge(meetings, &ranking.rank);
        let saddles = tabulate(meetings.len(), |at| {
            (basins.at(&meetings[at]), ranking.density(meetings[at].slot as usize))
        });
        drop(meetings);
        let basin = scatter(&rows, |slot| basins.of(slot));
        drop(basins);
        let density = scatter_reals(&rows, |slot| ranking.density(slot));
        drop((rows, ranking));
        Ok(Modes::new(density, basin, births, saddles))
    }

    /// The connected components of the graph on the kept points. The other points are noise.
    ///
    /// ```
    /// use persist_topo::tomato::{Graph, NeighbourGraph};
    ///
    /// let line = persist_topo::ndarray::array![[0], [1], [2], [3]];
    /// let graph = NeighbourGraph::new(&line, &Graph::Radius(1.0))?;
    /// assert_eq!(graph.components(&[true, false, true, true])?.sizes(), [1, 2]);
    /// # Ok::<(), persist_topo::tomato::Error>(())
    /// ```
    ///
    /// # Errors
    /// If `kept` does not have a flag for each point, or the callback asks to stop.
    pub fn components(&self, kept: &[bool]) -> Result<Labels, Error> {
        Stage::track(&self.progress, |stage| self.label_components(kept, false, stage))
    }

    /// As [`components`](Self::components), but a point that is not kept joins its nearest kept
    /// neighbour, if it has one. Of equally near ones it joins the first in the input.
    ///
    /// # Errors
    /// If `kept` does not have a flag for each point, or the callback asks to stop.
    pub fn components_with_border(&self, kept: &[bool]) -> Result<Labels, Error> {
        Stage::track(&self.progress, |stage| self.label_components(kept, true, stage))
    }

    fn label_components(
        &self,
        kept: &[bool],
        with_border: bool,
        stage: Stage,
    ) -> Result<Labels, Error> {
        let [climbing, meeting, bordering] = stage.split();
        Input::check_shape("flags of kept points", self.points.len(), kept.len())?;
        let kept = self.by_slot(kept);
        // Any order of the points gives basins that lie within components, and finding those is
        // parallel. That leaves only a few contacts between basins to be joined one by one.
        let rank = tabulate(kept.len(), |slot| if kept[slot] { slot as u32 } else { NONE });
        let (basins, contacts, nearest) = self.search.with_links(&self.points, |links| {
            let peak = climb(links, &rank, Ascent::Any, &climbing)?;
            let contacts = links.contacts(&rank, &peak, &meeting)?;
            let basins = Basins::new(peak, &rank);
            let nearest = with_border.then(|| links.nearest_kept(&kept, &bordering)).transpose()?;
            Ok::<_, Cancelled>((basins, contacts, nearest))
        })?;
        let mut sets = UnionFind::new(basins.peaks.len());
        for [a, b] in contacts.iter().flatten().map(|contact| basins.at(contact)) {
            sets.union(a, b);
        }
        let roots: Vec<u32> = (0..basins.peaks.len() as u32).map(|b| sets.find(b)).collect();
        let component = scatter(self.search.rows(), |slot| {
            let anchor = match &nearest {
                Some(nearest) if !kept[slot] => nearest[slot],
                _ => rank[slot],
            };
            if anchor == NONE { NONE } else { roots[basins.of(anchor as usize) as usize] }
        });
        drop((basins, nearest, rank));
        Ok(Labels::from_codes(&component, roots.len()))
    }
}
