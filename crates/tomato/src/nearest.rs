//! The graph of exact k nearest neighbours, in any dimension.

use persist_topo_core::{Cancelled, Error as Input};
use persist_topo_kernels::kd_tree::{KdTree, MAX_LEAF, NearestSearch, Shortlist, distance2};
use persist_topo_kernels::memory::tabulate;
use rayon::prelude::*;

use crate::adjacency::Adjacency;
use crate::points::Points;
use crate::stage::Stage;
use crate::{Error, GRAIN};

/// The most neighbours of one point, and of all points together.
const MAX_NEIGHBOURS: usize = 10_000;
const MAX_TOTAL_NEIGHBOURS: usize = 300_000_000;

pub(crate) struct Nearest {
    /// Joins two points if either is among the other's nearest. Of equally distant points, the
    /// first in the input is the nearer.
    pub(crate) edges: Adjacency,
    /// The root mean square of each slot's distances to its nearest.
    pub(crate) rms_distance: Vec<f64>,
}

impl Nearest {
    /// Finds `k` neighbours of each point, or all the other points if those are fewer.
    pub(crate) fn new(points: &Points, k: usize, stage: Stage) -> Result<Self, Error> {
        let k = k.min(points.len().saturating_sub(1));
        let total = k.saturating_mul(points.len());
        Input::check_limit("neighbours of each point", k, MAX_NEIGHBOURS)?;
        Input::check_limit("neighbours in all", total, MAX_TOTAL_NEIGHBOURS)?;
        match points.dims() {
            0 => Err(Error::Dimensions { method: "a neighbour search", allowed: "some", found: 0 }),
            _ if k == 0 => Ok(Self {
                edges: Adjacency::of_edges(vec![0; points.len()], std::iter::empty())?,
                rms_distance: vec![0.0; points.len()],
            }),
            1 | 2 => Search::<2>::new(points, k).into_graph(stage),
            3 => Search::<3>::new(points, k).into_graph(stage),
            _ => Search::<8>::new(points, k).into_graph(stage),
        }
    }
}

/// What is kept of a point's query beside its list.
#[derive(Clone, Copy, Default)]
struct Summary {
    rms_distance: f64,
    /// The squared distance and row of its last neighbour.
    last: (f64, u32),
}

/// A tree on the `D` widest axes.
struct Search<'a, const D: usize> {
    points: &'a Points<'a>,
    k: usize,
    scale: f64,
    tree: KdTree<D>,
}

impl<'a, const D: usize> Search<'a, D> {
    fn new(points: &'a Points<'a>, k: usize) -> Self {
        let scale = points.distance_scale();
        let width = |axis| {
            let (low, high) = points.span(axis);
            high - low
        };
        let at = |row, axis| points.row(row)[axis] * scale;
        let tree = KdTree::on_widest_axes([points.len(), points.dims()], MAX_LEAF, width, at);
        Self { points, k, scale, tree }
    }

    /// Most neighbours are mutual, so the lists hold nearly all of the graph as they are. Only the
    /// other arcs are stored again, reversed.
    fn into_graph(self, stage: Stage) -> Result<Nearest, Error> {
        let (len, k) = (self.points.len(), self.k);
        Error::check_memory(len, len * (k * size_of::<u32>() + size_of::<Summary>()))?;
        let mut lists = tabulate(len * k, |_| 0);
        let summaries = self.query_all(&mut lists, &stage)?;
        let one_way = self.put_one_way_first(&mut lists, &summaries, &stage)?;
        let reversed = lists.chunks(k).zip(&one_way).zip(0..).flat_map(|((list, &count), from)| {
            list[..count as usize].iter().map(move |&to| [to, from])
        });
        let edges = Adjacency::of_arcs(self.tree.rows, reversed)?.with_lists(lists, k);
        Ok(Nearest { edges, rms_distance: tabulate(len, |slot| summaries[slot].rms_distance) })
    }

    /// The queries of one task.
    fn block(&self) -> usize {
        GRAIN.div_ceil(self.k + 16)
    }

    /// The squared distance of two slots on all axes, given that in the tree.
    #[inline]
    fn whole_distance2(&self, slots: [usize; 2], in_tree: f64) -> f64 {
        if self.points.dims() <= D {
            return in_tree;
        }
        let [a, b] = slots.map(|slot| self.tree.rows[slot] as usize);
        self.points.distance2(a, b, self.scale)
    }

    /// Fills each slot's list with the slots of its nearest.
    fn query_all(&self, lists: &mut [u32], stage: &Stage) -> Result<Vec<Summary>, Cancelled> {
        let (len, k, block) = (self.points.len(), self.k, self.block());
        let search = NearestSearch::new(&self.tree);
        let query = |slot: usize, list: &mut [u32], shortlist: &mut Shortlist| {
            let found = search.find_by(&self.tree.points[slot], shortlist, |other, in_tree| {
                (other != slot).then(|| self.whole_distance2([slot, other], in_tree))
            });
            list.iter_mut().zip(found).for_each(|(slot, near)| *slot = near.slot() as u32);
            let squares: f64 = found.iter().map(|near| near.distance2()).sum();
            let last = (found[k - 1].distance2(), found[k - 1].row() as u32);
            Summary { rms_distance: (squares / k as f64).sqrt() / self.scale, last }
        };
        let mut summaries = tabulate(len, |_| Summary::default());
        let tasks = lists.par_chunks_mut(block * k).zip(summaries.par_chunks_mut(block));
        tasks.enumerate().with_max_len(16).try_for_each_init(
            || Shortlist::new(k),
            |shortlist, (task, (lists, summaries))| {
                for (at, (list, summary)) in lists.chunks_mut(k).zip(&mut *summaries).enumerate() {
                    *summary = query(task * block + at, list, shortlist);
                }
                stage.advance(summaries.len(), len)
            },
        )?;
        Ok(summaries)
    }

    /// Moves to the front of each list the neighbours whose own lists lack the point, and counts them.
    fn put_one_way_first(
        &self,
        lists: &mut [u32],
        summaries: &[Summary],
        stage: &Stage,
    ) -> Result<Vec<u32>, Cancelled> {
        let KdTree { points, rows, .. } = &self.tree;
        let partition = |slot: usize, list: &mut [u32]| {
            let mut front = 0;
            for at in 0..list.len() {
                let other = list[at] as usize;
                let in_tree = distance2(&points[other], &points[slot]);
                let key = (self.whole_distance2([other, slot], in_tree), rows[slot]);
                list.swap(at, front);
                front += usize::from(key > summaries[other].last);
            }
            front as u32
        };
        let (mut counts, block) = (tabulate(points.len(), |_| 0), 8 * self.block());
        let tasks = lists.par_chunks_mut(block * self.k).zip(counts.par_chunks_mut(block));
        tasks.enumerate().try_for_each(|(task, (lists, counts))| {
            for (at, (list, count)) in lists.chunks_mut(self.k).zip(counts).enumerate() {
                *count = partition(task * block + at, list);
            }
            stage.advance(0, points.len())
        })?;
        Ok(counts)
    }
}
