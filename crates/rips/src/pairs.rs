//! Results: the engines' intervals, and the caller's view of them.

use persist_topo_core::{Bar, Barcode, Direction, End};
use persist_topo_kernels::memory::tabulate;
use rayon::prelude::*;

use crate::edge::Edge;

/// From this many intervals, they are sorted in parallel.
const MIN_PARALLEL_SORT: usize = 1 << 15;

/// A bar and the points that make it. Points are the caller's indices, the smaller first.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Pair {
    /// The bar.
    pub bar: Bar,
    /// The edge whose arrival creates the class. A component has none.
    pub birth_edge: Option<[usize; 2]>,
    /// The edge whose arrival kills the class. A bar that stays open has none.
    pub death_edge: Option<[usize; 2]>,
    /// For a hole, with [`Rips::cycles`](crate::Rips::cycles): the edges of a cycle around it.
    pub cycle: Option<Vec<[usize; 2]>>,
}

impl Pair {
    /// The points on the cycle, in increasing order. Empty without a cycle.
    pub fn cycle_points(&self) -> Vec<usize> {
        let mut points: Vec<usize> = self.cycle.iter().flatten().flatten().copied().collect();
        points.sort_unstable();
        points.dedup();
        points
    }
}

/// Every bar with its edges, as [`Rips::pairs`](crate::Rips::pairs) gives them.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Pairs(#[cfg_attr(feature = "serde", serde(deserialize_with = "in_order"))] Vec<Pair>);

#[cfg(feature = "serde")]
fn in_order<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Vec<Pair>, D::Error> {
    let pairs: Vec<Pair> = serde::Deserialize::deserialize(input)?;
    let key = |Pair { bar, .. }: &Pair| (bar.dim, bar.birth, bar.death().unwrap_or(f64::INFINITY));
    if !pairs.is_sorted_by_key(key) {
        return Err(serde::de::Error::custom(
            "pairs must be ordered by dimension, birth and death",
        ));
    }
    Ok(pairs)
}

impl Pairs {
    /// Every pair, ordered by dimension, birth and death.
    pub fn as_slice(&self) -> &[Pair] {
        &self.0
    }

    /// The pairs of one dimension.
    pub fn in_dim(&self, dim: usize) -> impl Iterator<Item = &Pair> + Clone {
        self.0.iter().filter(move |pair| pair.bar.dim == dim)
    }

    /// The bars alone, in the same order.
    pub fn barcode(&self) -> Barcode {
        Barcode::new(Direction::Sublevel, self.0.iter().map(|pair| pair.bar).collect())
    }
}

/// A hole's or void's life, in the engine's numbering of points.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Interval {
    pub dim: u8,
    pub birth: Edge,
    pub death: Edge,
    /// For a hole, its place in [`Intervals::cycles`].
    pub cycle: u32,
}

/// The intervals, and the caller's index of each point if the engine's differs.
pub(crate) type Found = (Intervals, Option<Vec<u32>>);

#[derive(Debug, Default)]
pub(crate) struct Intervals {
    /// The edge that ends each component, in order of length.
    pub joins: Vec<Edge>,
    /// The components that stay open.
    pub components: usize,
    pub all: Vec<Interval>,
    /// Empty unless cycles were asked for.
    pub cycles: Vec<Vec<[u32; 2]>>,
}

impl Intervals {
    /// The intervals of H0, from the sorted edges of a spanning forest.
    pub(crate) fn of_forest(points: usize, joins: Vec<Edge>) -> Self {
        Self { components: points - joins.len(), joins, ..Self::default() }
    }

    /// Adds a hole or void, unless its length is 0.
    #[inline]
    pub(crate) fn push(&mut self, dim: u8, birth: Edge, death: Edge, cycle: u32) {
        if birth.length < death.length {
            self.all.push(Interval { dim, birth, death, cycle });
        }
    }

    /// The length by which every hole and void has died: infinity if one stays open.
    pub(crate) fn last_death(&self) -> f64 {
        self.all.iter().map(|interval| interval.death.length).fold(0.0, f64::max)
    }

    /// The holes and voids that last longer than `threshold` before the cap.
    pub(crate) fn count_above(&self, threshold: f64, cap: f64) -> [usize; 2] {
        let mut counts = [0; 2];
        for interval in &self.all {
            let persistence = interval.death.length.min(cap) - interval.birth.length;
            counts[usize::from(interval.dim) - 1] += usize::from(persistence > threshold);
        }
        counts
    }

    /// What `make` gives for each bar and its interval, in the bars' public order.
    fn map_bars<T: Send>(
        mut self,
        cap: Option<f64>,
        make: impl Fn(Bar, Interval) -> T + Sync,
    ) -> Vec<T> {
        let key = |i: &Interval| (i.dim, i.birth.length.to_bits(), i.death.length.to_bits());
        if self.all.len() < MIN_PARALLEL_SORT {
            self.all.sort_by_key(key)
        } else {
            self.all.par_sort_by_key(key)
        }
        let joins = &self.joins[self.joins.partition_point(|edge| edge.length == 0.0)..];
        let components = joins.len() + self.components;
        tabulate(components + self.all.len(), |index| {
            let interval = if index < components {
                let death = joins.get(index).copied().unwrap_or(Edge::NEVER);
                Interval { dim: 0, birth: Edge::START, death, cycle: 0 }
            } else {
                self.all[index - components]
            };
            let end = match cap {
                _ if interval.death.length.is_finite() => End::Finite(interval.death.length),
                // One component outlives any scale, so it is never censored.
                Some(cap) if index + 1 != components => End::Censored(cap),
                _ => End::Essential,
            };
            make(Bar { dim: interval.dim.into(), birth: interval.birth.length, end }, interval)
        })
    }

    pub(crate) fn into_barcode(self, cap: Option<f64>) -> Barcode {
        Barcode::new(Direction::Sublevel, self.map_bars(cap, |bar, _| bar))
    }

    /// `rows` gives the caller's index of each point, if the engine's differs.
    pub(crate) fn into_pairs(mut self, cap: Option<f64>, rows: Option<&[u32]>) -> Pairs {
        let callers = |ends: [u32; 2]| {
            let [a, b] = ends.map(|point| rows.map_or(point, |rows| rows[point as usize]) as usize);
            [a.min(b), a.max(b)]
        };
        let cycles = std::mem::take(&mut self.cycles);
        let pairs = self.map_bars(cap, |bar, interval| Pair {
            bar,
            birth_edge: (bar.dim > 0).then(|| callers(interval.birth.ends)),
            death_edge: matches!(bar.end, End::Finite(_)).then(|| callers(interval.death.ends)),
            cycle: (cycles.get(interval.cycle as usize).filter(|_| bar.dim == 1))
                .map(|cycle| cycle.iter().copied().map(callers).collect()),
        });
        Pairs(pairs)
    }
}
