//! Edges in order of length. An edge's position is its *rank*; the engines compare only ranks.

use rayon::prelude::*;

use crate::Error;
use crate::job::{Job, LISTING};
use crate::link;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Edge {
    /// Never NaN or negative, not even -0, so its bits order as it does.
    pub length: f64,
    pub ends: [u32; 2],
}

impl Edge {
    /// Stands for the birth of a component.
    pub(crate) const START: Self = Self { length: 0.0, ends: [0; 2] };
    /// Stands for the death of a class that stays open.
    pub(crate) const NEVER: Self = Self { length: f64::INFINITY, ends: [0; 2] };

    /// Room for edges. Threads share the cost of first touching a large one.
    pub(crate) fn blanks(count: usize) -> Vec<Self> {
        rayon::iter::repeat_n(Self::START, count).with_min_len(1 << 17).collect()
    }

    #[inline]
    pub(crate) fn other_end(self, end: u32) -> u32 {
        self.ends[0] ^ self.ends[1] ^ end
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Filtration {
    pub points: usize,
    pub edges: Vec<Edge>,
}

impl Filtration {
    /// Orders edges by length. Ties keep the order given.
    pub(crate) fn new(points: usize, mut edges: Vec<Edge>) -> Self {
        sort(&mut edges);
        Self { points, edges }
    }
}

/// Every pair within the cap, unsorted, and the scale from which the complex is a cone.
pub(crate) struct AllPairs {
    pub edges: Vec<Edge>,
    pub cone: f64,
}

impl AllPairs {
    /// `fill(a, row)` writes the distances from `a` to each later point.
    #[inline(always)]
    pub(crate) fn list(
        points: usize,
        job: &Job,
        mut fill: impl FnMut(usize, &mut [f64]) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        let pairs = pair_count(points);
        let certain = if job.cap == f64::MAX { pairs } else { pairs.min(1 << 16) };
        link::afford(points, if job.cap == f64::MAX { pairs } else { 0 }, 0, job)?;
        let mut edges = Vec::with_capacity(certain);
        let mut row = vec![0.0; points];
        let mut kept = vec![Edge::default(); points];
        let mut farthest = vec![0.0; points];
        let mut cone = f64::INFINITY;
        for a in 0..points {
            let row = &mut row[a + 1..];
            fill(a, row)?;
            for (farthest, &length) in farthest[a + 1..].iter_mut().zip(&*row) {
                *farthest = if length > *farthest { length } else { *farthest };
            }
            let reach = row.iter().map(|length| length.to_bits() as i64).fold(0, i64::max);
            cone = cone.min(f64::from_bits(reach as u64).max(farthest[a]));
            // Writing every edge and counting only the short ones avoids an unpredictable branch.
            let mut count = 0;
            for (b, &length) in (a as u32 + 1..).zip(&*row) {
                kept[count] = Edge { length, ends: [a as u32, b] };
                count += usize::from(length <= job.cap);
            }
            if edges.len() + count > edges.capacity() {
                link::afford(points, edges.len() + count, edges.len(), job)?;
            }
            edges.extend_from_slice(&kept[..count]);
            if a % 64 == 63 {
                job.report(LISTING, pairs - pair_count(points - a), pairs)?;
            }
        }
        Ok(Self { edges, cone })
    }

    /// Drops the edges that arrive once the complex is a cone, as they change nothing.
    pub(crate) fn until_cone(mut self, cap: f64) -> Vec<Edge> {
        if self.cone < cap {
            let mut count = 0;
            for index in 0..self.edges.len() {
                let edge = self.edges[index];
                self.edges[count] = edge;
                count += usize::from(edge.length <= self.cone);
            }
            self.edges.truncate(count);
        }
        self.edges
    }
}

pub(crate) fn pair_count(points: usize) -> usize {
    points.saturating_mul(points.saturating_sub(1)) / 2
}

/// A stable sort by length: two radix passes on a rounded length, then the few ties in that.
pub(crate) fn sort(edges: &mut [Edge]) {
    let exact = |edge: &Edge| edge.length.to_bits();
    if edges.len() < 128 {
        return edges.sort_by_key(exact);
    }
    let bits = (edges.len().ilog2() / 2 + 3).min(14);
    let longest = f64::from_bits(edges.iter().map(exact).fold(0, u64::max));
    let scale = (f64::from((1 << (2 * bits)) - 1) / longest).min(f64::MAX);
    let rounded = |edge: &Edge| (edge.length * scale) as u32 as usize;
    let low_bits = (1 << bits) - 1;

    let mut starts = vec![0u32; 2 << bits];
    let (low, high) = starts.split_at_mut(1 << bits);
    for key in edges.iter().map(rounded) {
        low[key & low_bits] += 1;
        high[key >> bits] += 1;
    }
    let mut spare = vec![Edge::default(); edges.len()];
    scatter(edges, &mut spare, low, |edge| rounded(edge) & low_bits);
    scatter(&spare, edges, high, |edge| rounded(edge) >> bits);
    drop(spare);

    let mut next = 1;
    while let Some(found) = edges[next - 1..].windows(2).position(|w| w[0].length > w[1].length) {
        let at = next + found;
        let key = rounded(&edges[at]);
        let start = at - edges[..at].iter().rev().take_while(|edge| rounded(edge) == key).count();
        next = at + edges[at..].iter().take_while(|edge| rounded(edge) == key).count();
        edges[start..next].sort_by_key(exact);
    }
}

/// One pass of a radix sort, given how many edges have each digit.
#[inline(always)]
fn scatter(from: &[Edge], to: &mut [Edge], counts: &mut [u32], digit: impl Fn(&Edge) -> usize) {
    let mut start = 0;
    for count in counts.iter_mut() {
        start += std::mem::replace(count, start);
    }
    for edge in from {
        let place = &mut counts[digit(edge)];
        to[*place as usize] = *edge;
        *place += 1;
    }
}
