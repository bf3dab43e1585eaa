//! Exact k nearest neighbours in any dimension.

use rayon::prelude::*;

use crate::adjacency::Adjacency;
use crate::order::{invert, tabulate};
use crate::points::Points;
use crate::tree::{Tree, distance2};
use crate::{Error, NONE};

/// The most neighbours of one point, and of all points together.
const MOST_EACH: usize = 10_000;
const MOST_IN_ALL: usize = 300_000_000;

pub(crate) struct Nearest {
    /// Neighbours of each point: as many as were asked for, or all the others if those are fewer.
    k: usize,
    /// Each row's `k` neighbours, as rows. Equally distant points are taken in input order.
    rows: Vec<u32>,
    /// The root mean square of each row's distances to them.
    pub(crate) rms_distance: Vec<f64>,
}

impl Nearest {
    pub(crate) fn new(points: &Points, k: usize) -> Result<Self, Error> {
        use persist_topo_core::Error as Input;
        Input::check("the number of neighbours", k as f64, k > 0, "at least 1")?;
        let k = k.min(points.len().saturating_sub(1));
        Input::check_limit("neighbours of each point", k, MOST_EACH)?;
        Input::check_limit("neighbours in all", k.saturating_mul(points.len()), MOST_IN_ALL)?;
        match points.dims() {
            0 => Err(Error::Dimensions { method: "a neighbour search", allowed: "some", found: 0 }),
            _ if k == 0 => Ok(Self { k, rows: Vec::new(), rms_distance: vec![0.0; points.len()] }),
            1 | 2 => Ok(Search::<2>::new(points).all(k)),
            3 => Ok(Search::<3>::new(points).all(k)),
            _ => Ok(Search::<8>::new(points).all(k)),
        }
    }

    /// Joins two points if either is among the other's nearest.
    pub(crate) fn graph(&self) -> Adjacency {
        let rows = self.rows.chunks(self.k.max(1)).zip(0..);
        let edges = rows.flat_map(|(nearest, from)| nearest.iter().map(move |&to| [from, to]));
        Adjacency::new(self.rms_distance.len(), edges)
    }
}

/// A tree on the `D` widest axes. Distance along those never exceeds the whole distance, so the
/// tree prunes correctly however many axes there are.
struct Search<'a, const D: usize> {
    points: &'a Points<'a>,
    scale: f64,
    tree: Tree<D>,
    first_row: Vec<u32>,
}

impl<'a, const D: usize> Search<'a, D> {
    fn new(points: &'a Points<'a>) -> Self {
        let scale = points.roomy_scale();
        let mut axes: Vec<usize> = (0..points.dims()).collect();
        if axes.len() > D {
            let spans = axes.iter().map(|&axis| points.span(axis));
            let widths: Vec<f64> = spans.map(|(low, high)| high - low).collect();
            axes.sort_by(|&a, &b| widths[b].total_cmp(&widths[a]));
            axes.truncate(D);
            // Summing in the same order as the whole distance keeps the bound true after rounding.
            axes.sort_unstable();
        }
        let tree = Tree::new(points.len(), |row| {
            std::array::from_fn(|k| axes.get(k).map_or(0.0, |&axis| points.row(row)[axis] * scale))
        });
        let first_row = tree.summarise(NONE, |slot| tree.items[slot].row, u32::min);
        Self { points, scale, tree, first_row }
    }

    fn all(&self, k: usize) -> Nearest {
        let len = self.points.len();
        let slots = invert(len, |slot| self.tree.items[slot].row);
        // Searching in slot order keeps the tree in cache.
        let mut found = vec![0; len * k];
        let search = |best: &mut Vec<_>, (slot, rows): (usize, &mut [u32])| {
            best.clear();
            best.resize(k, (f64::INFINITY, NONE));
            self.visit(0, slot, best);
            rows.iter_mut().zip(&*best).for_each(|(row, nearest)| *row = nearest.1);
            (best.iter().map(|nearest| nearest.0).sum::<f64>() / k as f64).sqrt() / self.scale
        };
        let queries = found.par_chunks_mut(k).enumerate().with_min_len(256);
        let rms: Vec<f64> = queries.map_init(Vec::new, search).collect();
        let mut rows = vec![0; len * k];
        rows.par_chunks_mut(k).zip(&slots).with_min_len(crate::GRAIN).for_each(|(rows, &slot)| {
            rows.copy_from_slice(&found[slot as usize * k..][..k]);
        });
        Nearest { k, rows, rms_distance: tabulate(len, |row| rms[slots[row] as usize]) }
    }

    /// Improves `best`, a sorted list of squared distances and rows, with the points of `node`.
    fn visit(&self, node: usize, slot: usize, best: &mut [(f64, u32)]) {
        let (query, last) = (&self.tree.items[slot], best.len() - 1);
        if let Some(children) = self.tree.children(node) {
            // The first row makes the bound strict among duplicates, which would all tie otherwise.
            let bound =
                |c: usize| (self.tree.nodes[c].bounds.distance2(&query.at), self.first_row[c]);
            let [a, b] = children.map(|child| (bound(child), child));
            for (bound, child) in if b.0 < a.0 { [b, a] } else { [a, b] } {
                if bound < best[last] {
                    self.visit(child, slot, best);
                }
            }
            return;
        }
        for item in &self.tree.items[self.tree.nodes[node].slots()] {
            let mut new = (distance2(&query.at, &item.at), item.row);
            if new.0 > best[last].0 || item.row == query.row {
                continue;
            }
            if self.points.dims() > D {
                new.0 = self.points.distance2(query.row as usize, item.row as usize, self.scale);
            }
            if new < best[last] {
                let mut place = last;
                while place > 0 && new < best[place - 1] {
                    best[place] = best[place - 1];
                    place -= 1;
                }
                best[place] = new;
            }
        }
    }
}
