//! Exact k nearest neighbours in any dimension.

use persist_topo_kernels::bits::{bits, mask};
use rayon::prelude::*;

use crate::adjacency::Adjacency;
use crate::parallel::tabulate;
use crate::points::Points;
use crate::tree::{LEAF, Tree, distance2};
use crate::{Error, GRAIN, NONE};

/// The most neighbours of one point, and of all points together.
const MOST_EACH: usize = 10_000;
const MOST_IN_ALL: usize = 300_000_000;

pub(crate) struct Nearest {
    /// Joins two points if either is among the other's nearest. Of equally distant points, the
    /// first in the input is the nearer.
    pub(crate) edges: Adjacency,
    /// The root mean square of each slot's distances to its nearest.
    pub(crate) rms_distance: Vec<f64>,
}

impl Nearest {
    /// Finds `k` neighbours of each point, or all the other points if those are fewer.
    pub(crate) fn new(points: &Points, k: usize) -> Result<Self, Error> {
        use persist_topo_core::Error as Input;
        Input::check("the number of neighbours", k as f64, k > 0, "at least 1")?;
        let k = k.min(points.len().saturating_sub(1));
        Input::check_limit("neighbours of each point", k, MOST_EACH)?;
        Input::check_limit("neighbours in all", k.saturating_mul(points.len()), MOST_IN_ALL)?;
        match points.dims() {
            0 => Err(Error::Dimensions { method: "a neighbour search", allowed: "some", found: 0 }),
            _ if k == 0 => Ok(Self {
                edges: Adjacency::new(vec![0; points.len()], std::iter::empty()),
                rms_distance: vec![0.0; points.len()],
            }),
            1 | 2 => Ok(Search::<2>::new(points).all(k)),
            3 => Ok(Search::<3>::new(points).all(k)),
            _ => Ok(Search::<8>::new(points).all(k)),
        }
    }
}

/// A point as a neighbour: its squared distance, row and slot, in one integer that orders by those.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Neighbour(u128);

impl Neighbour {
    #[inline]
    fn new(distance2: f64, row: u32, slot: usize) -> Self {
        Self(u128::from(distance2.to_bits()) << 64 | u128::from(row) << 32 | slot as u128)
    }

    #[inline]
    fn distance2(self) -> f64 {
        f64::from_bits((self.0 >> 64) as u64)
    }
}

/// The nearest points found so far. They are trimmed to `k` only now and then, so that taking one
/// in costs the same whatever `k` is.
struct Shortlist {
    k: usize,
    found: Vec<Neighbour>,
    /// No point past this one is among the nearest.
    limit: Neighbour,
}

impl Shortlist {
    fn trim(&mut self) {
        self.limit = *self.found.select_nth_unstable(self.k - 1).1;
        self.found.truncate(self.k);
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
        let first_row = tree.summarise(NONE, |slot| tree.rows[slot], u32::min);
        Self { points, scale, tree, first_row }
    }

    fn all(self, k: usize) -> Nearest {
        let mut nearest = tabulate(self.points.len() * k, |_| 0);
        let anywhere = Neighbour::new(f64::INFINITY, NONE, 0);
        let search = |list: &mut Shortlist, (slot, nearest): (usize, &mut [u32])| {
            list.found.clear();
            list.limit = anywhere;
            self.visit(0, slot, list);
            list.found.sort_unstable();
            nearest.iter_mut().zip(&list.found).for_each(|(slot, near)| *slot = near.0 as u32);
            let squares = list.found[..k].iter().map(|near| near.distance2());
            (squares.sum::<f64>() / k as f64).sqrt() / self.scale
        };
        let queries = nearest.par_chunks_mut(k).enumerate().with_min_len(GRAIN.div_ceil(k + 16));
        let list = || Shortlist { k, found: Vec::new(), limit: anywhere };
        let rms_distance = queries.with_max_len(GRAIN).map_init(list, search).collect();
        let lists = nearest.chunks(k).zip(0..);
        let edges = lists.flat_map(|(nearest, from)| nearest.iter().map(move |&to| [from, to]));
        Nearest { edges: Adjacency::new(self.tree.rows, edges), rms_distance }
    }

    /// Adds the points of `node` that may be among the nearest to the one in `slot`.
    fn visit(&self, node: usize, slot: usize, list: &mut Shortlist) {
        let Tree { points, rows, nodes } = &self.tree;
        let query = &points[slot];
        if let Some(children) = self.tree.children(node) {
            // The first row makes the bound strict among duplicates, which would all tie otherwise.
            let [a, b] = children.map(|child| {
                Neighbour::new(nodes[child].bounds.distance2(query), self.first_row[child], child)
            });
            for bound in [a.min(b), a.max(b)] {
                if bound < list.limit {
                    self.visit(bound.0 as u32 as usize, slot, list);
                }
            }
            return;
        }
        let (slots, before) = (nodes[node].slots(), list.found.len());
        let (mut squares, reach) = ([0.0; LEAF], list.limit.distance2());
        let squares = &mut squares[..slots.len()];
        squares
            .iter_mut()
            .zip(&points[slots.clone()])
            .for_each(|(d, at)| *d = distance2(query, at));
        for at in bits(mask(squares.iter().map(|&square| square <= reach))) {
            let (other, mut square) = (slots.start + at, squares[at]);
            if self.points.dims() > D {
                square =
                    self.points.distance2(rows[slot] as usize, rows[other] as usize, self.scale);
            }
            let new = Neighbour::new(square, rows[other], other);
            if new < list.limit && other != slot {
                list.found.push(new);
            }
        }
        let now = list.found.len();
        if now > list.k + list.k / 2 || (before < list.k && list.k <= now) {
            list.trim();
        }
    }
}
